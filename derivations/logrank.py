"""An estimate of the log hazard ratio from a log-rank test: from O − E and its variance, from z, or from p."""

import sympy as sp

from .algebra import same, solved
from .elicitation import allocation, events, information, log_hr, treated_share
from .proof import Proof
from .symbols import mean as normal_mean
from .symbols import probability, sd, side, var, x, z
from .tails import quantile, score, tail

proof = Proof(
    "Estimates from a log-rank test",
    "The log-rank test is the score test of θ = 0 in the Cox model. O is the number of events on treatment, E the "
    "number expected if θ = 0, and V the variance of O − E. The log likelihood is taken as quadratic in θ.",
)

observed, logrank_var, logrank_p = sp.symbols("observed logrank_var logrank_p", positive=True)
o_minus_e, sign = sp.symbols("o_minus_e sign", real=True)

log_likelihood = proof.step(
    "Each event adds the log chance that it falls in its arm. Where the share at risk on treatment is `allocation`,",
    "log_likelihood",
    observed * sp.log(treated_share) + (events - observed) * sp.log(1 - treated_share),
)
slope, curvature = (sp.factor(sp.diff(log_likelihood, log_hr, order).subs(log_hr, 0)) for order in (1, 2))
proof.step("Its slope at θ = 0 is the score.", "score", slope)
quadratic = proof.step(
    "Summed over the risk sets, the slope is O − E and the curvature is −V. To second order the log likelihood is",
    "quadratic",
    o_minus_e * log_hr - logrank_var * log_hr**2 / 2,
)
peak = proof.step("The estimate is where it peaks,", "estimate", solved(sp.diff(quadratic, log_hr), log_hr))
peak_var = proof.step("and its variance is the inverse of the curvature.", "var", -1 / sp.diff(quadratic, log_hr, 2))

from_z = proof.step(
    "z is the distance of the estimate from 0 in standard errors, so",
    "estimate",
    solved(score.xreplace({normal_mean: sp.S.Zero, sd: sp.sqrt(var)}) - z, x),
)
standard = {normal_mean: sp.S.Zero, sd: sp.S.One, side: -sign}
z_of_p = proof.step(
    "A two-sided p leaves p / 2 beyond z, on the side of its sign. That tail keeps the digits of a tiny p.",
    "z",
    quantile.xreplace(standard | {probability: logrank_p / 2}),
)

proof.kernel(
    "logrank_estimate",
    "The estimate and its variance, from O − E and the log-rank variance.",
    [o_minus_e, logrank_var],
    {"estimate": peak, "var": peak_var},
)
proof.kernel("estimate_of_z", "The estimate that has this z and this variance.", [z, var], {"estimate": from_z})
proof.kernel("z_of_p", "The z that has this two-sided p-value and this sign.", [logrank_p, sign], {"z": z_of_p})

proof.define("one-step", "A log-rank test stands for the quadratic log likelihood with its score and information.")
proof.prove(
    "score-is-o-minus-e",
    "At θ = 0 the slope of the log likelihood is observed less expected, and its curvature is minus the information.",
    lambda: same(slope, observed - events * allocation) and same(curvature, -information),
)
proof.prove(
    "z-agrees-with-o-minus-e",
    "The log-rank statistic (O − E) / √V, with the variance 1 / V, gives the same estimate as O − E.",
    lambda: same(from_z.xreplace({z: o_minus_e / sp.sqrt(logrank_var), var: peak_var}), peak),
)
proof.prove(
    "p-returned",
    "The z of a two-sided p-value has that p-value, with either sign.",
    lambda: all(same(2 * tail.xreplace(standard | {x: z_of_p}).subs(sign, one), logrank_p) for one in (1, -1)),
)

if __name__ == "__main__":
    proof.show()
