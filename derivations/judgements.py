"""The normal that is nearest to three or more judgements, by least squares on the cumulative probabilities."""

import sympy as sp
from sympy import Expr

from .algebra import solved
from .functions import norm_cdf, norm_pdf
from .proof import Proof
from .symbols import mean, probability, sd, x, z
from .tails import score

proof = Proof(
    "Fitting a normal to judgements",
    "Each judgement says that P(hazard ratio < hr) = probability. The fit is the normal on θ = log hazard ratio "
    "that has the least sum of squared misses, where a miss is its own probability less the judged one.",
)


class least_squares_mean(sp.Function):  # type: ignore[misc]
    """least_squares_mean(hr_1, p_1, hr_2, p_2, ...): the mean at which `sum_of_squares` is least."""

    is_real = True


class least_squares_sd(sp.Function):  # type: ignore[misc]
    """The sd that goes with it."""

    is_positive = True


def miss_of(fit_mean: Expr, fit_sd: Expr, hazard_ratio: Expr, judged: Expr) -> Expr:
    return norm_cdf(score.xreplace({x: sp.log(hazard_ratio), mean: fit_mean, sd: fit_sd})) - judged


def sum_of_squares(fit_mean: Expr, fit_sd: Expr, *judgements: Expr) -> Expr:
    """The judgements are hr_1, p_1, hr_2, p_2 and so on."""
    pairs = zip(judgements[::2], judgements[1::2], strict=True)
    return sp.Add(*(miss_of(fit_mean, fit_sd, *pair) ** 2 for pair in pairs))


anchor_hr, slope = sp.symbols("anchor_hr slope", positive=True)
intercept, log_ratio, miss = sp.symbols("intercept log_ratio miss", real=True)
line = proof.step(
    "A normal's z is a straight line in θ. Measure θ from one judgement, the anchor: log_ratio = log(hr / anchor_hr).",
    "z",
    intercept + slope * log_ratio,
)
line_sd = proof.step("The line's slope gives the normal's", "sd", solved(sp.diff(score, x) - slope, sd))
at_anchor = score.xreplace({x: sp.log(anchor_hr), sd: line_sd})
line_mean = proof.step("and its intercept gives the", "mean", solved(at_anchor - intercept, mean))
proof.kernel(
    "normal_of_line",
    "The normal whose z is this line.",
    [anchor_hr, intercept, slope],
    {"mean": line_mean, "sd": line_sd},
    steps={"sd": 1 / slope, "mean": sp.log(anchor_hr) - intercept * sd},
)

line_miss = proof.step("One judgement is missed by", "miss", norm_cdf(line) - probability)
loss = line_miss**2 / 2


def _derivative(*by: sp.Symbol) -> Expr:
    """Of half the squared miss, written with the miss and z as symbols."""
    return sp.factor(sp.diff(loss, *by).subs(probability, norm_cdf(line) - miss).subs(line, z))


derivatives = {
    "by_intercept": _derivative(intercept),
    "by_slope": _derivative(slope),
    "by_intercept_twice": _derivative(intercept, intercept),
    "by_both": _derivative(intercept, slope),
    "by_slope_twice": _derivative(slope, slope),
}
proof.step("Half its square has this derivative by the intercept,", "by_intercept", derivatives["by_intercept"])
proof.step(
    "and this second derivative. Each derivative by the slope brings a factor log_ratio.",
    "by_intercept_twice",
    derivatives["by_intercept_twice"],
)
density = sp.Symbol("density", positive=True)
by_intercept, by_slope, by_intercept_twice, by_both, by_slope_twice = sums = sp.symbols(list(derivatives), real=True)
proof.kernel(
    "miss_derivatives",
    "The first and second derivatives of half a judgement's squared miss.",
    [z, log_ratio, miss],
    derivatives,
    steps={
        "density": norm_pdf(z),
        "by_intercept": miss * density,
        "by_slope": by_intercept * log_ratio,
        "by_intercept_twice": density * (density - miss * z),
        "by_both": by_intercept_twice * log_ratio,
        "by_slope_twice": by_both * log_ratio,
    },
)

curvature = sp.Matrix([[by_intercept_twice, by_both], [by_both, by_slope_twice]])
intercept_step, slope_step = map(sp.factor, -curvature.inv() * sp.Matrix([by_intercept, by_slope]))
proof.step(
    "Sum these over the judgements. At a minimum both first derivatives are 0, and Newton's method steps towards it by",
    "intercept_step",
    intercept_step,
)
proof.step("and", "slope_step", slope_step)
determinant = sp.Symbol("determinant", positive=True)
proof.kernel(
    "line_step",
    "Newton's step towards the least sum of squares. The sum curves upward only if the determinant is above 0.",
    sums,
    {"intercept_step": intercept_step, "slope_step": slope_step, "determinant": curvature.det()},
    steps={
        "determinant": by_intercept_twice * by_slope_twice - by_both**2,
        "intercept_step": (by_both * by_slope - by_slope_twice * by_intercept) / determinant,
        "slope_step": (by_both * by_intercept - by_intercept_twice * by_slope) / determinant,
    },
    nonzero=[determinant],
)

proof.define(
    "least-squares-fit",
    "The fit is the lowest of the sum's local minima. Of two that agree to 40 digits, it is that of the lower mean.",
)
proof.prove_equal(
    "line-is-the-normal",
    "The normal of a line has that line for its z, and so has the same misses.",
    score.xreplace({x: sp.log(anchor_hr) + log_ratio, mean: line_mean, sd: line_sd}),
    line,
)

if __name__ == "__main__":
    proof.show()
