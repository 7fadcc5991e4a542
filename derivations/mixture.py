"""Mixtures of normals: robust priors, and a discrete prior on precision."""

import sympy as sp
from sympy import Expr

from . import commensurate, normal
from .algebra import complete_square, log_normal, numeric, positive, reduced, same, solved
from .proof import Proof
from .symbols import estimate, estimate_var, gap, hist_mean, mean, order, precision, theta, var

proof = Proof(
    "Mixtures",
    "The prior is a sum of weighted normals. Two components are written out; every step is a sum over "
    "components, so it holds for any number of them, and for a continuum.",
)

prior_weights = sp.symbols("prior_weight_1 prior_weight_2", positive=True)
prior_means = sp.symbols("prior_mean_1 prior_mean_2", real=True)
prior_vars = sp.symbols("prior_var_1 prior_var_2", positive=True)

parts = [normal.update(m, v, estimate, estimate_var) for m, v in zip(prior_means, prior_vars, strict=True)]
proof.step("The likelihood multiplies each component, and each square is completed alone:", "mean_1", parts[0].mean)
proof.step("with variance", "var_1", parts[0].var)

weight, total, scaled = sp.symbols("weight total scaled", positive=True)
log_weight, log_evidence, log_joint, largest = sp.symbols("log_weight log_evidence log_joint largest", real=True)
evidences = sp.symbols("evidence_1 evidence_2", positive=True)

weighted = complete_square(sp.log(weight) + normal.joint, theta)
evidence = sp.Symbol("evidence", positive=True)
mass = proof.step(
    "Integrate θ out of one term of prior times likelihood. The integral has the component's predictive density, "
    "its evidence, as a factor.",
    "mass",
    evidence * reduced(sp.exp(weighted.log_mass - normal.posterior.log_mass)),
)
masses = [mass.xreplace({weight: w, evidence: e}) for w, e in zip(prior_weights, evidences, strict=True)]
weights = [one / sum(masses) for one in masses]
proof.step(
    "Dividing by the total mass gives the posterior weight, which for a robust prior is the borrowing probability.",
    "weight_1",
    weights[0],
)

t, centre = sp.symbols("t centre", real=True)
generating = sp.exp(normal.log_hr_moment.xreplace({mean: mean - centre, order: t}))
first_moment, second_moment = (sp.diff(generating, t, times).subs(t, 0) for times in (1, 2))
spread = proof.step(
    "Differentiate E[exp t(θ - centre)] twice for a component's second moment about any centre.",
    "spread",
    second_moment,
)
share = sp.Symbol("weight_1", positive=True)
means, variances = sp.symbols("mean_1 mean_2", real=True), sp.symbols("var_1 var_2", positive=True)


def mixed(moment: Expr, about: Expr) -> Expr:
    one, two = (moment.xreplace({mean: m, var: v, centre: about}) for m, v in zip(means, variances, strict=True))
    return share * one + (1 - share) * two


mixture_mean = proof.step("Moments are weighted sums: the mean,", "mean", mixed(first_moment, sp.S.Zero))
mixture_var = proof.step("and the variance, centred so that nothing cancels.", "var", mixed(spread, mean))
mixture_var = mixture_var.subs(mean, mixture_mean)

precisions = sp.symbols("precision_1 precision_2", positive=True)
discrete = dict.fromkeys(prior_means, hist_mean) | {
    v: commensurate.marginal_var.subs(precision, value) for v, value in zip(prior_vars, precisions, strict=True)
}
proof.step(
    "A discrete prior on precision is such a mixture, with one commensurate prior for each value.",
    "mean_1",
    sp.factor(parts[0].mean.xreplace(discrete)),
)

log_odds = sp.expand_log(sp.log(weights[0] / weights[1])).xreplace(
    {sp.log(e): part.log_mass for e, part in zip(evidences, parts, strict=True)}
)
bend = proof.step(
    "The log odds of component 1 are quadratic in the estimate, with second derivative",
    "bend",
    sp.factor(sp.diff(log_odds, estimate, 2)),
)

proof.kernel(
    "log_joint_weight",
    "A component's log posterior weight, before normalising.",
    [log_weight, log_evidence],
    {"log_joint": sp.expand_log(sp.log(mass.subs({weight: sp.exp(log_weight), evidence: sp.exp(log_evidence)})))},
)
proof.kernel(
    "scaled_weight",
    "A weight relative to the largest, so that none underflows for no reason.",
    [log_joint, largest],
    {"scaled": sp.exp(log_joint) / sp.exp(largest)},
    {"log_ratio": log_joint - largest, "scaled": sp.exp(sp.Symbol("log_ratio"))},
)
proof.kernel(
    "normalised_weight",
    "A weight as a share of the total.",
    [scaled, total],
    {"weight": weights[0].subs(sum(masses), total).subs(masses[0], scaled)},
)
proof.kernel(
    "spread_about",
    "A component's second moment about the mixture's mean.",
    [mean, var, centre],
    {"spread": spread},
    {"gap": mean - centre, "spread": var + gap**2},
)
first_hr, second_hr = sp.symbols("first_moment second_moment", positive=True)
proof.kernel(
    "variance_of_moments",
    "A variance from the first two raw moments; only for numbers that carry their error, since it cancels.",
    [first_hr, second_hr],
    {"var": sp.expand(solved(spread.subs({mean: first_hr, centre: 0}) - second_hr, var))},
)

posterior_weight = weights[0].xreplace({e: sp.exp(part.log_mass) for e, part in zip(evidences, parts, strict=True)})


def is_bayes_rule() -> bool:
    likelihood = log_normal(estimate, theta, estimate_var)
    return all(
        same(log_normal(theta, m, v) + likelihood, part.log_mass + log_normal(theta, part.mean, part.var))
        for m, v, part in zip(prior_means, prior_vars, parts, strict=True)
    )


def weights_follow_bayes_rule() -> bool:
    """The likelihood is common to both terms, so at every θ they stand in the same ratio before and after."""
    before = [
        sp.log(w) + log_normal(theta, m, v) for w, m, v in zip(prior_weights, prior_means, prior_vars, strict=True)
    ]
    after = [log_normal(theta, part.mean, part.var) for part in parts]
    return same(log_odds + after[0] - after[1], before[0] - before[1])


EXAMPLE = dict(
    zip(
        (*prior_weights, *prior_means, *prior_vars, estimate_var),
        ("0.7", "0.3", "-0.6", "0", "0.0108", "2.2164", "0.02"),
        strict=True,
    )
)


def borrowing_fades() -> bool:
    for direction in ("", "-"):
        near, middle, far = (numeric(posterior_weight, EXAMPLE | {estimate: direction + y}) for y in ("2", "5", "20"))
        if not (near > middle > far > 0 and far < sp.Rational(1, 10**100)):
            return False
    return True


wider = sp.Symbol("wider", positive=True)
proof.prove("bayes-rule", "Prior times likelihood is evidence times posterior, in each component.", is_bayes_rule)
proof.prove(
    "posterior-weights",
    "With these weights, the mixture of updated components is proportional to prior times likelihood.",
    weights_follow_bayes_rule,
)
proof.prove_equal("weights-sum-to-one", "The posterior weights sum to 1.", sum(weights), sp.S.One)
proof.prove(
    "zero-weight-stays",
    "A prior weight of 0 gives a posterior weight of 0, and the other component gets 1.",
    lambda: [w.subs(prior_weights[0], 0) for w in weights] == [0, 1],
)
proof.prove(
    "total-variance",
    "The variance is the mean variance plus the variance of the means, and equals E[θ²] - E[θ]².",
    lambda: (
        same(mixture_var, mixed(var, mean) + share * (1 - share) * (means[0] - means[1]) ** 2)
        and same(mixture_var, mixed(spread, sp.S.Zero) - mixture_mean**2)
    ),
)
proof.prove(
    "flip-keeps-weights",
    "A flip keeps the posterior weights.",
    lambda: same(log_odds.xreplace({value: -value for value in (estimate, *prior_means)}), log_odds),
)
proof.prove(
    "vague-takes-over",
    "If the vague part is wider, the log odds of borrowing are a concave parabola in the estimate, so they → -∞.",
    lambda: positive(-bend.subs(prior_vars[1], prior_vars[0] + wider)) and not bend.has(estimate),
)
proof.check_numerically(
    "borrowing-fades",
    "The borrowing probability falls towards 0 as conflict grows in either direction.",
    borrowing_fades,
)

if __name__ == "__main__":
    proof.show()
