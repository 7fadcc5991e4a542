"""The commensurate prior, and the power prior."""

import sympy as sp

from . import normal
from .algebra import complete_square, log_normal, positive, rational_limit, same
from .proof import Proof
from .symbols import (
    discount,
    estimate,
    estimate_var,
    hist_mean,
    hist_var,
    link_var,
    mean,
    precision,
    prior_mean,
    prior_var,
    sd,
    theta,
    x,
)
from .tails import score

proof = Proof(
    "Commensurate and power priors",
    "The historical effect is N(hist_mean, hist_var). Given it, θ is normal around it with variance "
    "link_var = 1 / precision. A power prior instead raises the historical likelihood to the power `discount`.",
)

hist_effect = sp.Symbol("hist_effect", real=True)
joint = proof.step(
    "Add the log densities of the historical effect and of the link.",
    "log_joint",
    log_normal(hist_effect, hist_mean, hist_var) + log_normal(theta, hist_effect, link_var),
)
prior = complete_square(complete_square(joint, hist_effect).log_mass, theta)
proof.step("Integrate the historical effect out. What is left is normal in θ, with mean", "prior_mean", prior.mean)
proof.step("and variance", "prior_var", prior.var)

link = -1 / sp.diff(-precision * (theta - hist_effect) ** 2 / 2, theta, 2)
marginal_var = prior.var.subs(link_var, link)
posterior = normal.update(prior.mean, marginal_var, estimate, estimate_var)
posterior_mean = proof.step("The normal update gives the posterior mean", "mean", sp.factor(posterior.mean))
posterior_var = proof.step("and variance,", "var", sp.factor(posterior.var))
weight = proof.step("the historical weight", "hist_weight", sp.factor(sp.diff(posterior_mean, hist_mean)))
predictive_var = normal.predictive.var.subs(prior_var, marginal_var)
discrepancy = proof.step(
    "and the discrepancy.",
    "discrepancy",
    score.xreplace(
        {x: estimate, mean: normal.predictive.mean.subs(prior_mean, prior.mean), sd: sp.sqrt(predictive_var)}
    ),
)

power = complete_square(discount * log_normal(hist_mean, theta, hist_var), theta)
proof.step("The discounted likelihood, normalised, is centred on hist_mean with variance", "prior_var", power.var)

proof.kernel("link_variance", "Variance of θ around the historical effect.", [precision], {"link_var": link})
proof.kernel(
    "marginal_variance",
    "Prior variance of θ once the historical effect is integrated out.",
    [hist_var, link_var],
    {"marginal_var": prior.var},
)
proof.kernel("power_variance", "Variance of a power prior.", [hist_var, discount], {"prior_var": power.var})

proof.prove(
    "centred-on-history",
    "Both priors are centred on the historical mean, and the commensurate one integrates to 1.",
    lambda: same(prior.mean, hist_mean) and same(power.mean, hist_mean) and same(prior.log_mass, 0),
)
proof.prove(
    "precision-zero",
    "As precision → 0 the posterior is the current estimate and its variance, and the weight and discrepancy are 0.",
    lambda: all(
        same(rational_limit(result, precision, 0), limit)
        for result, limit in (
            (posterior_mean, estimate),
            (posterior_var, estimate_var),
            (weight, 0),
            (discrepancy**2, 0),
        )
    ),
)
proof.prove(
    "precision-infinite",
    "As precision → ∞ the prior variance is the historical variance, not 0.",
    lambda: same(rational_limit(marginal_var, precision, sp.oo), hist_var),
)
proof.prove("weight-rises", "The historical weight rises with precision.", lambda: positive(sp.diff(weight, precision)))
proof.prove(
    "weight-ignores-gap",
    "The historical weight does not depend on the gap between history and estimate.",
    lambda: not weight.has(hist_mean, estimate),
)
proof.prove(
    "flip-negates-discrepancy",
    "A flip negates the posterior mean and the discrepancy, and keeps the variance and weight.",
    lambda: all(
        same(result.xreplace({hist_mean: -hist_mean, estimate: -estimate}), sign * result)
        for result, sign in ((posterior_mean, -1), (discrepancy, -1), (posterior_var, 1), (weight, 1))
    ),
)

if __name__ == "__main__":
    proof.show()
