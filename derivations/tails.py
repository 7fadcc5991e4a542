"""Probabilities, densities and quantiles of one normal."""

import sympy as sp
from sympy import Expr

from .algebra import log_normal, positive, reduced, same, solved
from .functions import norm_cdf, norm_logcdf, norm_pdf, norm_ppf
from .proof import Proof
from .symbols import gap, mean, probability, sd, side, theta, x, z

proof = Proof(
    "Tails, densities and quantiles",
    "θ is N(mean, sd²), and Φ is the integral of the standard normal density φ. "
    "`side` is +1 for the tail below x and -1 for the tail above it.",
)

log_density = proof.step("The log density at x.", "log_density", log_normal(x, mean, sd**2))
score = proof.step(
    "The distance of x from the mean in sd is z. For an estimate under its predictive distribution, "
    "z is the discrepancy.",
    "z",
    sp.factor(solved(mean + sd * z - x, z)),
)

# A tail is the integral of the density from far out on one side to x. With θ = mean + side sd u, either side is
# an integral over u from -∞, and side² = 1.
u = sp.Symbol("u", real=True)
theta_at_u = mean + side * sd * u
jacobian = sp.diff(theta_at_u, u) / side
integrand = proof.step(
    "A tail is the integral of the density up to x. Substitute θ = mean + side sd u, so that u starts at -∞ "
    "on either side. The integrand becomes",
    "integrand",
    reduced(sp.exp(log_density.subs(x, theta_at_u).subs(side**2, 1)) * jacobian),
)
multiple_of_phi = reduced(integrand / norm_pdf(u))
upper_limit = sp.factor(solved(theta_at_u - x, u) * side**2)
tail = proof.step(
    "That is φ(u), so its integral is Φ at the upper limit.", "tail", multiple_of_phi * norm_cdf(upper_limit)
)
density = sp.diff(tail.subs(side, 1), x)
quantile = proof.step(
    "Solve tail = probability for x, using side² = 1.",
    "quantile",
    solved(score - side * norm_ppf(probability), x),
)

level = sp.Symbol("level", positive=True)
central_tail = proof.step(
    "A central interval leaves the same probability on each side.",
    "tail_probability",
    solved(2 * probability + level - 1, probability),
)
hr = sp.Symbol("hr", positive=True)
hr_median = proof.step(
    "The hazard ratio exp θ rises with θ, so its median is where z = 0.",
    "hr_median",
    solved(score.subs(x, sp.log(hr)), hr),
)

standardised = {"gap": x - mean, "z": gap / sd}
proof.kernel("standard_score", "Distance from the mean in sd.", [mean, sd, x], {"z": score}, standardised)
proof.kernel(
    "normal_tail",
    "Probability on one side of x.",
    [mean, sd, x, side],
    {"tail": tail},
    {**standardised, "tail": norm_cdf(side * z)},
)
proof.kernel(
    "normal_log_tail",
    "Log probability on one side of x.",
    [mean, sd, x, side],
    {"log_tail": sp.log(tail)},
    {**standardised, "log_tail": norm_logcdf(side * z)},
)
proof.kernel(
    "normal_tail_and_density",
    "Probability on one side of x, and the density there.",
    [mean, sd, x, side],
    {"tail": tail, "density": density},
    {**standardised, "tail": norm_cdf(side * z), "density": norm_pdf(z) / sd},
)
proof.kernel(
    "normal_density",
    "Density at x.",
    [mean, sd, x],
    {"density": density},
    {**standardised, "density": norm_pdf(z) / sd},
)
proof.kernel(
    "normal_log_density",
    "Log density at x.",
    [mean, sd, x],
    {"log_density": log_density},
    {**standardised, "log_density": -sp.log(sd) - sp.log(2 * sp.pi) / 2 - z**2 / 2},
)
proof.kernel(
    "normal_quantile", "The point with this probability on one side.", [mean, sd, probability, side], {"x": quantile}
)
theta_log_density = sp.Symbol("log_density", real=True)
proof.kernel(
    "hr_log_density",
    "Log density of the hazard ratio, from that of θ at log hr.",
    [theta_log_density, hr],
    {"hr_log_density": theta_log_density + sp.expand_log(sp.log(sp.diff(sp.log(hr), hr)))},
)
proof.kernel(
    "central_tail",
    "Probability on each side of a central interval.",
    [level],
    {"tail": central_tail},
    {"outside": 1 - level, "tail": sp.Symbol("outside") / 2},
)


def probability_below(point: Expr, normal_mean: Expr, normal_var: Expr) -> Expr:
    return tail.subs(side, 1).xreplace({x: point, mean: normal_mean, sd: sp.sqrt(normal_var)})


proof.define("phi", "Φ is the integral of φ from -∞, Φ(-z) is 1 - Φ(z), and Φ⁻¹ is its inverse.")
proof.prove(
    "tail-integrates-density",
    "The lower tail's derivative is the density.",
    lambda: same(density, sp.exp(log_density)) and positive(density),
)
proof.prove_equal("tails-sum-to-one", "The two tails sum to 1.", tail.subs(side, 1) + tail.subs(side, -1), sp.S.One)
proof.prove(
    "quantile-round-trip",
    "The tail at a quantile is the probability asked for, on either side.",
    lambda: all(same(tail.subs(x, quantile).subs(side, sign), probability) for sign in (1, -1)),
)
proof.prove(
    "flip-swaps-tails",
    "A flip swaps the two tails.",
    lambda: same(tail.xreplace({x: -x, mean: -mean, side: -side}), tail),
)
proof.prove(
    "hr-median", "The median hazard ratio is exp(mean).", lambda: same(hr_median, sp.exp(theta).subs(theta, mean))
)

if __name__ == "__main__":
    proof.show()
