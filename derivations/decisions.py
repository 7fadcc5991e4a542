"""Where a decision changes: the critical estimate, and the tipping weight and precision."""

import sympy as sp

from . import commensurate, mixture, normal, tails
from .algebra import log_normal, numeric, positive, rational_limit, same, solved
from .functions import norm_cdf, norm_pdf, norm_ppf
from .proof import Proof
from .symbols import (
    estimate,
    estimate_var,
    gap,
    hist_mean,
    hist_var,
    mean,
    precision,
    prior_mean,
    prior_var,
    probability,
    sd,
    side,
    theta,
    threshold,
    var,
    x,
    z,
)

proof = Proof(
    "Decisions",
    "A trial succeeds when the posterior probability that θ is below `threshold` exceeds `probability`.",
)

posterior = normal.posterior
critical = proof.step(
    "Under one normal prior, set the posterior quantile equal to the threshold and solve for the estimate.",
    "critical",
    solved(posterior.mean + sp.sqrt(posterior.var) * norm_ppf(probability) - threshold, estimate),
)

likelihood_score = proof.step(
    "Under any prior, a posterior probability moves with the estimate as its covariance with the score",
    "score",
    sp.factor(sp.diff(log_normal(estimate, theta, estimate_var), estimate)),
)
centre, log_ratio = sp.symbols("centre log_ratio", real=True)
tail_moment = proof.step(
    "That covariance is a sum over components of the integral of (θ - centre) over one tail. "
    "Tilt the component by exp t(θ - centre), which shifts its mean, and differentiate at t = 0.",
    "moment",
    side
    * sp.diff(mixture.generating.subs(var, sd**2) * tails.tail.subs(mean, mean + mixture.t * sd**2), mixture.t).subs(
        mixture.t, 0
    ),
)

weight = sp.Symbol("weight", positive=True)
margins = informative_margin, vague_margin = sp.symbols("informative_margin vague_margin", real=True)
robust = dict(
    zip((*mixture.prior_weights, *mixture.evidences), (weight, 1 - weight, sp.exp(log_ratio), 1), strict=True)
)
margin = proof.step(
    "A margin is a probability less the one required. Under a robust prior it is the weighted sum of each "
    "part's margin; log_ratio is the log of the informative part's evidence over the vague part's.",
    "margin",
    sum(w.subs(robust) * part for w, part in zip(mixture.weights, margins, strict=True)),
)
tipping = proof.step("It is 0 at one prior weight.", "tipping_weight", solved(margin, weight))

borrow_prob, prob_below = sp.symbols("borrow_prob prob_below", positive=True)
linked = commensurate.posterior
informative_prob = tails.probability_below(threshold, linked.mean, linked.var)

own_prob, vague_prob = sp.symbols("own_prob vague_prob", positive=True)
own_evidence = mixture.evidences[0]
robust_prob = proof.step(
    "Under a robust prior, the posterior probability below the threshold mixes those of the two parts.",
    "prob_below",
    mixture.weights[0] * own_prob + mixture.weights[1] * vague_prob,
)


def in_posterior_terms(expression: sp.Expr) -> sp.Expr:
    """Write the prior weight and the vague part's probability by way of `borrow_prob` and `prob_below`."""
    prior_weight = mixture.prior_weights[0]
    expression = expression.subs(vague_prob, solved(robust_prob - prob_below, vague_prob))
    return sp.factor(expression.subs(prior_weight, solved(mixture.weights[0] - borrow_prob, prior_weight)))


by_probability = proof.step(
    "Precision moves it through the informative part's own probability, at the rate",
    "by_probability",
    in_posterior_terms(sp.diff(robust_prob, own_prob)),
)
by_log_evidence = proof.step(
    "and through the log of its evidence. The chain rule then gives the slope in log precision.",
    "by_log_evidence",
    in_posterior_terms(own_evidence * sp.diff(robust_prob, own_evidence)),
)
precision_slope = precision * (
    by_probability * sp.diff(informative_prob, precision) + by_log_evidence * sp.diff(linked.log_mass, precision)
).subs(own_prob, informative_prob)

post_sd, total_var, link_var, pull = sp.symbols("post_sd total_var link_var pull", positive=True)
marginal_var, post_var, post_mean, z_slope, evidence_slope = sp.symbols(
    "marginal_var post_var post_mean z_slope evidence_slope", real=True
)
proof.kernel(
    "normal_critical",
    "The estimate at which a normal prior just gives success.",
    [prior_mean, prior_var, estimate_var, threshold, probability],
    {"critical": critical},
    steps={
        "pull": estimate_var / prior_var,
        "gap": threshold - prior_mean,
        "total_var": estimate_var * (1 + pull),
        "critical": threshold + pull * gap - norm_ppf(probability) * sp.sqrt(total_var),
    },
)
proof.kernel(
    "tail_moment",
    "A component's part in the covariance of θ with the event θ < x.",
    [mean, sd, x, centre, side],
    {"moment": tail_moment},
    steps={
        **tails.standardised,
        "shift": mean - centre,
        "moment": side * sp.Symbol("shift") * norm_cdf(side * z) - side**2 * sd * norm_pdf(side * z),
    },
)
covariance = sp.Symbol("covariance", real=True)
proof.kernel(
    "probability_slope",
    "How a posterior probability moves with the estimate.",
    [covariance, estimate_var],
    {"slope": covariance * sp.diff(likelihood_score, theta)},
)
swing = sp.Symbol("swing", real=True)
proof.kernel(
    "tipping_weight",
    "The prior weight of the informative part at which the margin is 0.",
    [informative_margin, vague_margin, log_ratio],
    {"weight": tipping},
    {"swing": vague_margin - informative_margin * sp.exp(log_ratio), "weight": vague_margin / swing},
    nonzero=[swing],
)
proof.kernel(
    "precision_slope",
    "How the posterior probability below the threshold moves with log precision.",
    [hist_mean, hist_var, precision, estimate, estimate_var, threshold, borrow_prob, prob_below],
    {"slope": precision_slope},
    steps={
        "link_var": 1 / precision,
        "marginal_var": hist_var + link_var,
        "total_var": marginal_var + estimate_var,
        "post_var": marginal_var * estimate_var / total_var,
        "post_sd": sp.sqrt(post_var),
        "post_mean": (hist_mean * estimate_var + estimate * marginal_var) / total_var,
        "z": (threshold - post_mean) / post_sd,
        "z_slope": ((threshold - hist_mean) * post_sd - z * post_var / 2) / marginal_var**2,
        "gap": estimate - hist_mean,
        "evidence_slope": (total_var - gap**2) / (2 * total_var**2),
        "slope": borrow_prob * link_var * (norm_pdf(z) * z_slope + (norm_cdf(z) - prob_below) * evidence_slope),
    },
)


def slope_is_covariance() -> bool:
    below = tails.probability_below(x, posterior.mean, posterior.var)
    moment = tail_moment.xreplace({mean: posterior.mean, sd: sp.sqrt(posterior.var), side: sp.S.One})
    # A component's weight moves with its evidence; centring on the estimate takes that in.
    moved = sp.diff(below, estimate) + below * sp.diff(posterior.log_mass, estimate)
    return same(moved, moment.subs(centre, estimate) / estimate_var)


def precision_slope_is_the_derivative() -> bool:
    evidence = sp.Function("evidence", positive=True)(precision)
    whole = robust_prob.xreplace({own_evidence: evidence, own_prob: informative_prob})
    probability_slope, evidence_slope = sp.diff(informative_prob, precision), sp.diff(linked.log_mass, precision)
    derivative = sp.diff(whole, precision).xreplace({evidence.diff(precision): evidence * evidence_slope})
    claimed = precision_slope.xreplace({borrow_prob: mixture.weights[0], prob_below: whole})
    # The identity holds whatever the long factors are, so they need not be multiplied out.
    long_factors = [evidence_slope, *(factor for factor in probability_slope.args if not factor.is_number)]
    shortened = {factor: sp.Dummy() for factor in (informative_prob, *long_factors)} | {evidence: own_evidence}
    return same((precision * derivative).xreplace(shortened), claimed.xreplace(shortened))


def falls_with_the_estimate() -> bool:
    below = [tails.probability_below(sp.S.Zero, part.mean, part.var) for part in mixture.parts]
    total = mixture.posterior_weight * below[0] + (1 - mixture.posterior_weight) * below[1]
    values = [numeric(total, mixture.EXAMPLE | {estimate: f"{step}/4"}) for step in range(-4, 5)]
    return values == sorted(set(values), reverse=True)


proof.prove(
    "critical-gives-probability",
    "At the critical estimate the posterior probability is the one required.",
    lambda: same(
        tails.probability_below(threshold, posterior.mean.subs(estimate, critical), posterior.var), probability
    ),
)
proof.prove(
    "critical-exists",
    "The posterior mean rises with the estimate without bound, so every probability is reached.",
    lambda: positive(sp.diff(posterior.mean, estimate)) and rational_limit(posterior.mean, estimate, sp.oo) == sp.oo,
)
proof.prove(
    "critical-unique",
    "The likelihood ratio is monotone in θ, so under any prior P(θ < threshold) falls strictly with the estimate "
    "and the critical value is unique.",
    lambda: positive(sp.diff(likelihood_score, theta)),
)
proof.check_numerically(
    "probability-falls", "Under a robust prior, P(θ < 0) falls at every step of a grid.", falls_with_the_estimate
)
proof.prove("slope-is-covariance", "The slope in the estimate is that covariance.", slope_is_covariance)
proof.prove(
    "tipping-weight-tips", "The margin is 0 at the tipping weight.", lambda: same(margin.subs(weight, tipping), 0)
)
proof.prove(
    "tipping-weight-unique",
    "The margin moves one way with the weight, so there is at most one tipping weight.",
    lambda: positive(sp.diff(margin, weight).subs(weight, 1 / (1 + pull)) / (informative_margin - vague_margin)),
)
proof.prove(
    "precision-slope",
    "`precision_slope` is the derivative of the robust posterior probability in log precision.",
    precision_slope_is_the_derivative,
)

if __name__ == "__main__":
    proof.show()
