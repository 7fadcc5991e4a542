"""The meta-analytic predictive prior, at a given heterogeneity."""

import sympy as sp

from . import commensurate, normal
from .algebra import complete_square, log_normal, rational_limit, same
from .proof import Proof
from .symbols import discount, estimate, estimate_var, hist_var, link_var, prior_mean, prior_var, theta

proof = Proof(
    "Meta-analytic predictive priors",
    "Each study's effect, and the new trial's θ, is normal around an overall effect with variance "
    "link_var = heterogeneity². Everything here is at one heterogeneity; its prior is integrated over afterwards.",
)

effect, effect_mean = sp.symbols("effect effect_mean", real=True)
effect_var, hist_weight = sp.symbols("effect_var hist_weight", positive=True)

joint = proof.step(
    "For one study, add the log densities of its own effect θ and of its estimate.",
    "log_joint",
    log_normal(theta, effect, link_var) + log_normal(estimate, theta, estimate_var),
)
own = complete_square(joint, theta)
study = complete_square(own.log_mass, estimate)
proof.step(
    "Without θ, the estimate is normal around the overall effect. So each study is one normal update of the "
    "overall effect, with variance",
    "study_var",
    study.var,
)

given_studies = log_normal(effect, effect_mean, effect_var) + log_normal(theta, own.mean, own.var)
shrunk = complete_square(complete_square(given_studies, effect).log_mass, theta)
proof.step(
    "After all studies the overall effect is N(effect_mean, effect_var). Integrating it out of a study's own "
    "effect gives the shrinkage estimate",
    "mean",
    shrunk.mean,
)
proof.step("with variance", "var", shrunk.var)

total_var, study_weight = sp.symbols("total_var study_weight", positive=True)
proof.kernel(
    "shrunk_study",
    "Posterior mean and variance of one study's own effect.",
    [effect_mean, effect_var, link_var, estimate, estimate_var],
    {"mean": shrunk.mean, "var": shrunk.var},
    steps={
        "total_var": link_var + estimate_var,
        "hist_weight": estimate_var / total_var,
        "study_weight": link_var / total_var,
        "mean": hist_weight * effect_mean + study_weight * estimate,
        "var": hist_weight * link_var + hist_weight**2 * effect_var,
    },
)

# A normal's log density is a quadratic in the overall effect. Those of several add up, coefficient by coefficient.
log_study = log_normal(estimate, effect, estimate_var)


def _terms(log_factor: sp.Expr) -> dict[str, sp.Expr]:
    return {"information": -sp.diff(log_factor, effect, 2), "score": sp.diff(log_factor, effect).subs(effect, 0)}


information, score = sp.Symbol("information", positive=True), sp.Symbol("score", real=True)
pooled = complete_square(score * effect - information * effect**2 / 2, effect)
proof.kernel(
    "pooling_terms",
    "What one normal adds to the information on the overall effect, and to the sum of estimates weighted by it.",
    [estimate, estimate_var],
    _terms(log_study),
)
proof.kernel(
    "discounted_terms",
    "The same for a study in a power prior, whose likelihood is raised to the power `discount`.",
    [estimate, estimate_var, discount],
    _terms(discount * log_study),
)
proof.kernel(
    "pooled_effect",
    "Mean and variance of the overall effect, from the two sums over its prior and the studies.",
    [information, score],
    {"mean": pooled.mean, "var": pooled.var},
)


def updates_give_the_joint() -> bool:
    second, second_var = sp.Symbol("second", real=True), sp.Symbol("second_var", positive=True)
    first_var = sp.Symbol("first_var", positive=True)
    at_once = complete_square(
        log_normal(effect, prior_mean, prior_var)
        + log_normal(estimate, effect, first_var)
        + log_normal(second, effect, second_var),
        effect,
    )
    one = normal.update(prior_mean, prior_var, estimate, first_var)
    two = normal.update(one.mean, one.var, second, second_var)
    return all(map(same, at_once, (two.mean, two.var, one.log_mass + two.log_mass)))


proof.prove(
    "study-variance",
    "A study's variance around the overall effect is `marginal_variance` of its own.",
    lambda: same(study.var, commensurate.prior.var.subs(hist_var, estimate_var)) and same(study.mean, effect),
)
proof.prove(
    "studies-in-turn",
    "Updating with the studies in turn gives the overall effect and evidence of the joint model.",
    updates_give_the_joint,
)
proof.prove(
    "shrinkage-limits",
    "A study's effect is the overall effect at heterogeneity 0, and its own estimate as heterogeneity → ∞.",
    lambda: (
        same(shrunk.mean.subs(link_var, 0), effect_mean)
        and same(rational_limit(shrunk.mean, link_var, sp.oo), estimate)
        and same(rational_limit(shrunk.var, link_var, sp.oo), estimate_var)
    ),
)

if __name__ == "__main__":
    proof.show()
