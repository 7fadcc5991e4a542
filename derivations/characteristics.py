"""How the posterior mean behaves over repeated trials, under one normal prior."""

import sympy as sp

from . import elicitation, mixture, normal
from .algebra import rational_limit, same, solved
from .proof import Proof
from .symbols import estimate, estimate_var, gap, mean, prior_mean, prior_var, theta, var

proof = Proof(
    "Operating characteristics",
    "The true effect is θ, so the estimate is N(θ, estimate_var). Under one normal prior the posterior mean is linear "
    "in the estimate, and so is normal too. Under any other prior, bias and mean squared error are integrals.",
)

posterior_mean = normal.posterior.mean
bias = proof.step("Its mean less θ is the bias.", "bias", sp.factor(posterior_mean.subs(estimate, theta) - theta))
sampling = {mean: posterior_mean.subs(estimate, theta), var: sp.diff(posterior_mean, estimate) ** 2 * estimate_var}
mse = proof.step(
    "Its second moment about θ is the mean squared error.",
    "mse",
    mixture.spread.xreplace(sampling | {mixture.centre: theta}),
)
events = proof.step(
    "A look that is given by its variance has this many events.",
    "events",
    sp.factor(solved(elicitation.events_var - estimate_var, elicitation.events)),
)

total_var, hist_weight, trial_weight = sp.symbols("total_var hist_weight trial_weight", positive=True)
proof.kernel(
    "normal_error",
    "Bias and mean squared error of the posterior mean under one normal prior.",
    [prior_mean, prior_var, theta, estimate_var],
    {"bias": bias, "mse": mse},
    steps={
        "total_var": prior_var + estimate_var,
        "hist_weight": estimate_var / total_var,
        "trial_weight": prior_var / total_var,
        "gap": prior_mean - theta,
        "bias": hist_weight * gap,
        "mse": sp.Symbol("bias") ** 2 + trial_weight**2 * estimate_var,
    },
)
proof.kernel(
    "events_of_variance",
    "The number of events that gives an estimate this variance.",
    [estimate_var, elicitation.allocation],
    {"events": events},
    {
        "control_share": 1 - elicitation.allocation,
        "events": 1 / (estimate_var * elicitation.allocation * elicitation.control_share),
    },
    nonzero=[elicitation.control_share],
)

proof.prove(
    "unbiased-without-borrowing",
    "As the prior widens, the bias vanishes and the mean squared error becomes the estimate's variance.",
    lambda: (
        same(rational_limit(bias, prior_var, sp.oo), 0) and same(rational_limit(mse, prior_var, sp.oo), estimate_var)
    ),
)

if __name__ == "__main__":
    proof.show()
