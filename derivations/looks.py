"""Interim looks: the law of the estimates from one look to the next, and the recursion that it gives."""

import sympy as sp
from sympy import Expr

from . import normal, tails
from .algebra import complete_square, log_normal, positive, rational_limit, same, solved
from .functions import expm1, log1p, norm_cdf, norm_ppf
from .proof import Proof
from .symbols import estimate, estimate_var, gap, mean, prior_mean, prior_var, sd, side, theta, x

proof = Proof(
    "Interim looks",
    "The estimate at a look has variance estimate_var. The data that come in before the next look give an independent "
    "estimate of θ, with variance new_var, and the next estimate pools the two.",
)

new_var, next_var = sp.symbols("new_var next_var", positive=True)
new_estimate, next_estimate, boundary = sp.symbols("new_estimate next_estimate boundary", real=True)
pooled = normal.update(estimate, estimate_var, new_estimate, new_var)
new_at_next = solved(pooled.mean - next_estimate, new_estimate)
log_joint = proof.step(
    "Change the variable from the new data's estimate to the next look's. The joint log density of two looks is",
    "log_joint",
    log_normal(estimate, theta, estimate_var)
    + log_normal(new_at_next, theta, new_var)
    + sp.log(sp.factor(sp.diff(new_at_next, next_estimate))),
)
in_next_var = {new_var: solved(pooled.var - next_var, new_var)}

bridge = complete_square(log_joint, estimate)
bridge_var = proof.step(
    "Given the next estimate, this one is normal around it, whatever θ is, with variance",
    "bridge_var",
    sp.factor(bridge.var.subs(in_next_var)),
)

over_prior = complete_square(log_joint + log_normal(theta, prior_mean, prior_var), theta).log_mass
forward = complete_square(over_prior, next_estimate)
next_mean = proof.step(
    "Let θ be N(prior_mean, prior_var), with variance 0 for a true effect. Given this estimate, the next has mean",
    "mean",
    sp.factor(forward.mean.subs(in_next_var)),
)
next_spread = proof.step("and variance", "var", sp.factor(forward.var.subs(in_next_var)))

new_boundary = proof.step(
    "After an interim, the new data are a trial of their own. A later boundary, on the scale of their estimate, is",
    "boundary",
    sp.factor(new_at_next.subs(next_estimate, boundary).subs(in_next_var)),
)
new_data_var = proof.step("and their variance is", "var", sp.factor(in_next_var[new_var]))

total_var, shrinkage, stretch, step_var = sp.symbols("total_var shrinkage stretch step_var", positive=True)
proof.kernel(
    "bridge_variance", "Variance of a look's estimate, given the next.", [estimate_var, next_var], {"var": bridge_var}
)
proof.kernel(
    "next_look",
    "Mean and variance of the next look's estimate, given this look's.",
    [prior_mean, prior_var, estimate, estimate_var, next_var],
    {"mean": next_mean, "var": next_spread},
    steps={
        "total_var": prior_var + estimate_var,
        "step_var": estimate_var - next_var,
        "shrinkage": step_var / total_var,
        "gap": prior_mean - estimate,
        "mean": estimate + shrinkage * gap,
        "var": shrinkage * (prior_var + next_var),
    },
)
proof.kernel(
    "new_data_variance",
    "Variance of the estimate from the data between an interim and a later look.",
    [estimate_var, next_var],
    {"var": new_data_var},
    {"step_var": estimate_var - next_var, "var": estimate_var * next_var / step_var},
    nonzero=[step_var],
)
proof.kernel(
    "new_data_boundary",
    "A later look's boundary, for the estimate from the new data alone.",
    [estimate, estimate_var, next_var, boundary],
    {"new_boundary": new_boundary},
    steps={
        "step_var": estimate_var - next_var,
        "stretch": estimate_var / step_var,
        "gap": boundary - estimate,
        "new_boundary": estimate + stretch * gap,
    },
    nonzero=[step_var],
)

cap, time = sp.symbols("cap time", positive=True)
gamma = sp.Symbol("gamma", real=True)
SPENDING = {
    "obrien_fleming": 2 * norm_cdf(norm_ppf(cap / 2) / sp.sqrt(time)),
    "pocock": cap * log1p(expm1(1) * time),
    "hwang_shih_decani": cap * expm1(-gamma * time) / expm1(-gamma),
}
"""The type I error that may be spent at a time, which is a share of the planned information."""
proof.define(
    "spending-functions",
    "The O'Brien–Fleming and Pocock spending functions are Lan and DeMets' forms, for a one-sided cap.",
)
for name, spent in SPENDING.items():
    proof.kernel(
        f"{name}_spent",
        "The type I error that may be spent once this share of the planned information is in.",
        [cap, time, *[gamma] * spent.has(gamma)],
        {"spent": spent},
        nonzero=[expm1(-gamma)],
    )
proof.prove(
    "spends-the-cap",
    "Each spending function has spent the whole cap at time 1.",
    lambda: all(same(spent.subs(time, 1), cap) for spent in SPENDING.values()),
)


def factors_without_theta() -> bool:
    at_next_look = log_normal(next_estimate, theta, pooled.var)
    return same(log_joint, at_next_look + log_normal(estimate, next_estimate, bridge_var.subs(next_var, pooled.var)))


def _law(of_theta: tuple[Expr, Expr], now: Expr, now_var: Expr, later_var: Expr) -> tuple[Expr, Expr]:
    """The mean and variance of a later estimate, given this one."""
    values = {prior_mean: of_theta[0], prior_var: of_theta[1], estimate: now, estimate_var: now_var}
    values[next_var] = later_var
    return next_mean.xreplace(values), next_spread.xreplace(values)


def stops_sum_to_one() -> bool:
    """By induction over the looks: what is running at a look is shared among the next look's three outcomes."""
    low, high = sp.symbols("low high", real=True)
    below, above = (tails.tail.subs({x: end, side: sign}) for end, sign in ((low, 1), (high, -1)))
    antiderivative = tails.tail.subs(side, 1)
    going_on = antiderivative.subs(x, high) - antiderivative.subs(x, low)
    density_is_passed_on = same(forward.log_mass, log_normal(estimate, prior_mean, prior_var + estimate_var))
    return (
        density_is_passed_on and same(sp.diff(antiderivative, x), tails.density) and same(below + going_on + above, 1)
    )


def idle_look_changes_nothing() -> bool:
    """Two steps of the recursion, with nothing cut off between them, are one step."""
    first, second = sp.symbols("first second", positive=True)
    variances = next_var + first + second, next_var + second, next_var
    one, other, both = (
        bridge_var.xreplace({estimate_var: variances[early], next_var: variances[late]})
        for early, late in ((0, 1), (1, 2), (0, 2))
    )
    through = complete_square(log_normal(estimate, x, one) + log_normal(x, next_estimate, other), x)
    return same(through.log_mass, log_normal(estimate, next_estimate, both))


def one_look_is_a_plain_trial() -> bool:
    """Start the recursion from a look with no information."""
    start = _law((prior_mean, prior_var), estimate, estimate_var, next_var)
    plain = normal.predictive.mean, normal.predictive.var.subs(estimate_var, next_var)
    return all(same(rational_limit(one, estimate_var, sp.oo), other) for one, other in zip(start, plain, strict=True))


def prediction_averages_to_assurance() -> bool:
    """The new data under the updated prior, weighted by the interim estimate's density, have the joint law."""
    updated = normal.posterior
    in_two_steps = updated.log_mass + normal.update(updated.mean, updated.var, new_estimate, new_var).log_mass
    at_once = log_normal(estimate, theta, estimate_var) + log_normal(new_estimate, theta, new_var)
    at_once = complete_square(at_once + log_normal(theta, prior_mean, prior_var), theta).log_mass
    same_event = same(pooled.mean.subs(new_estimate, new_boundary.subs(next_var, pooled.var)), boundary)
    return same_event and positive(sp.diff(pooled.mean, new_estimate)) and same(in_two_steps, at_once)


def flip_mirrors() -> bool:
    flipped = {value: -value for value in (estimate, prior_mean, boundary)}
    below = tails.tail.xreplace({x: boundary, mean: next_mean, sd: sp.sqrt(next_spread)})
    return same(below.xreplace(flipped).subs(side, -1), below.subs(side, 1)) and same(
        new_boundary.xreplace(flipped), -new_boundary
    )


proof.prove(
    "recursion-ignores-theta",
    "The joint density is the next estimate's own, times a bridge that does not depend on θ. So the chance of still "
    "running, given the latest estimate, follows one recursion for every true effect and every design prior.",
    factors_without_theta,
)
proof.prove("one-look", "A first look has the law of a trial without looks.", one_look_is_a_plain_trial)
proof.prove(
    "stops-sum-to-one",
    "Success, futility and going on share out the trials that reach a look, so the stopping probabilities sum to 1.",
    stops_sum_to_one,
)
proof.prove("idle-look", "A look that cannot stop changes nothing.", idle_look_changes_nothing)
proof.prove(
    "looks-flip", "A flip mirrors each step of the recursion, and each boundary after an interim.", flip_mirrors
)
proof.prove(
    "prediction-averages",
    "Averaged over the interim estimate, the predictive probability of success is the assurance of the later looks.",
    prediction_averages_to_assurance,
)

if __name__ == "__main__":
    proof.show()
