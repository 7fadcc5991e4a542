"""A normal prior meets a normal estimate."""

import sympy as sp
from sympy import Expr

from .algebra import Square, complete_square, log_normal, rational_limit, same
from .proof import Proof
from .symbols import estimate, estimate_var, gap, mean, order, prior_mean, prior_var, theta, var

proof = Proof(
    "The normal update",
    "The log hazard ratio θ has the prior N(prior_mean, prior_var), and the trial's estimate is N(θ, estimate_var).",
)

joint = proof.step(
    "Add the log densities of prior and likelihood.",
    "log_joint",
    log_normal(theta, prior_mean, prior_var) + log_normal(estimate, theta, estimate_var),
)
posterior = complete_square(joint, theta)
proof.step("This is quadratic in θ. Its curvature gives the posterior variance,", "var", posterior.var)
proof.step("and its vertex the posterior mean.", "mean", posterior.mean)
weight = proof.step(
    "The mean is linear in the prior mean; the coefficient is the historical weight.",
    "hist_weight",
    sp.factor(sp.diff(posterior.mean, prior_mean)),
)

predictive = complete_square(posterior.log_mass, estimate)
proof.step("What is left without θ is quadratic in the estimate, with vertex", "predictive_mean", predictive.mean)
proof.step("and variance", "predictive_var", predictive.var)

tilted = complete_square(order * theta + log_normal(theta, mean, var), theta)
log_hr_moment = proof.step(
    "For a moment of the hazard ratio (the mean has order 1), multiply a normal density by exp(order θ) "
    "and complete the square again.",
    "log_hr_moment",
    sp.expand(tilted.log_mass),
)


def update(mean: Expr, var: Expr, new_estimate: Expr, new_var: Expr) -> Square:
    """The derived update, for the other derivations to apply."""
    values = {prior_mean: mean, prior_var: var, estimate: new_estimate, estimate_var: new_var}
    return Square(*(result.xreplace(values) for result in posterior))


total_var, hist_weight, trial_weight = sp.symbols("total_var hist_weight trial_weight", positive=True)
proof.kernel(
    "normal_update",
    "Posterior mean and variance of a normal prior after a normal estimate.",
    [prior_mean, prior_var, estimate, estimate_var],
    {"mean": posterior.mean, "var": posterior.var},
    # A weighted sum: prior_mean + k * gap would lose digits under a diffuse prior.
    steps={
        "total_var": prior_var + estimate_var,
        "hist_weight": estimate_var / total_var,
        "trial_weight": prior_var / total_var,
        "mean": hist_weight * prior_mean + trial_weight * estimate,
        "var": hist_weight * prior_var,
    },
)
proof.kernel(
    "historical_weight",
    "The prior mean's share in the posterior mean.",
    [prior_var, estimate_var],
    {"hist_weight": weight},
)
proof.kernel(
    "predictive_variance",
    "Variance of the estimate before it is seen.",
    [prior_var, estimate_var],
    {"predictive_var": predictive.var},
)
proof.kernel(
    "log_evidence",
    "Log predictive density of the estimate under a normal prior.",
    [prior_mean, prior_var, estimate, estimate_var],
    {"log_density": posterior.log_mass},
    steps={
        "total_var": prior_var + estimate_var,
        "gap": estimate - prior_mean,
        "deviance": sp.log(2 * sp.pi * total_var) + gap**2 / total_var,
        "log_density": -sp.Symbol("deviance") / 2,
    },
)
proof.kernel(
    "log_hr_moment", "Log of E[exp(order θ)] under a normal.", [mean, var, order], {"log_moment": log_hr_moment}
)


def updates_commute() -> bool:
    other, other_var = sp.Symbol("other", real=True), sp.Symbol("other_var", positive=True)
    first = update(prior_mean, prior_var, other, other_var)
    pooled = update(estimate, estimate_var, other, other_var)
    routes = [
        (posterior, update(posterior.mean, posterior.var, other, other_var)),
        (first, update(first.mean, first.var, estimate, estimate_var)),
        (pooled, update(prior_mean, prior_var, pooled.mean, pooled.var)),
    ]
    one, *others = [(end.mean, end.var, start.log_mass + end.log_mass) for start, end in routes]
    return all(same(a, b) for route in others for a, b in zip(one, route, strict=True))


def flip_negates_the_mean() -> bool:
    flipped = update(-prior_mean, prior_var, -estimate, estimate_var)
    return all(map(same, flipped, (-posterior.mean, posterior.var, posterior.log_mass)))


proof.define("normal-density", "The normal density integrates to 1. Every integral over θ is read off from this lemma.")
proof.prove("predictive-is-normal", "The predictive density integrates to 1.", lambda: same(predictive.log_mass, 0))
proof.prove(
    "weighted-average",
    "The posterior mean is the weighted average of prior mean and estimate.",
    lambda: same(posterior.mean, weight * prior_mean + (1 - weight) * estimate),
)
proof.prove(
    "flat-prior",
    "As the prior variance grows without bound, the posterior becomes the likelihood.",
    lambda: (
        same(rational_limit(posterior.mean, prior_var, sp.oo), estimate)
        and same(rational_limit(posterior.var, prior_var, sp.oo), estimate_var)
    ),
)
proof.prove(
    "updates-commute",
    "Two estimates give the same posterior and evidence in either order, or pooled first.",
    updates_commute,
)
proof.prove("flip", "A flip negates the posterior mean and keeps the variance and evidence.", flip_negates_the_mean)

if __name__ == "__main__":
    proof.show()
