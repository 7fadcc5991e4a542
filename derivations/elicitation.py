"""A normal prior, or a published estimate, from statements about the hazard ratio."""

import sympy as sp

from .algebra import same, solved
from .functions import norm_ppf
from .proof import Proof
from .symbols import mean, probability, side, var
from .symbols import sd as normal_sd
from .tails import central_tail, level, quantile

proof = Proof(
    "Elicitation and published estimates",
    "θ is normal, and two of its quantiles are stated as hazard ratios. A confidence interval is read the same way.",
)

hr_1, hr_2, p_1, p_2, hr_lower, hr_upper = sp.symbols("hr_1 hr_2 p_1 p_2 hr_lower hr_upper", positive=True)
sd, z_1, z_2, z_tail, log_width, z_width = sp.symbols("sd z_1 z_2 z_tail log_width z_width", real=True)
point = quantile.xreplace({normal_sd: sd, side: sp.S.One})

conditions = [point.subs(probability, p) - sp.log(hr) for p, hr in ((p_1, hr_1), (p_2, hr_2))]
proof.step("Each statement sets a quantile equal to a log hazard ratio, so this is 0.", "condition", conditions[0])
from_quantiles = sp.solve(conditions, [mean, sd])
proof.step("The two conditions are linear in the mean", "mean", from_quantiles[mean])
proof.step("and the sd.", "sd", from_quantiles[sd])

central = {
    hr_1: hr_lower,
    hr_2: hr_upper,
    norm_ppf(p_1): norm_ppf(central_tail),
    norm_ppf(p_2): -norm_ppf(central_tail),
}
from_interval = {name: sp.factor(solution.xreplace(central)) for name, solution in from_quantiles.items()}
proof.step("A central interval has opposite normal scores at its ends. Then", "mean", from_interval[mean])
proof.step("and", "sd", from_interval[sd])

events, allocation = sp.symbols("events allocation", positive=True)
log_hr = sp.Symbol("log_hr", real=True)
treated_share = allocation * sp.exp(log_hr) / (allocation * sp.exp(log_hr) + 1 - allocation)
information = proof.step(
    "Each event adds to the Cox partial likelihood the log chance that it falls in its arm. "
    "With the arms at risk in the ratio of allocation, the curvature at θ = 0 is",
    "information",
    sp.factor(-events * sp.diff(sp.log(treated_share), log_hr, 2).subs(log_hr, 0)),
)
events_var = proof.step("and its inverse is the variance of the estimate.", "var", solved(var * information - 1, var))

proof.kernel(
    "elicit_quantiles",
    "The normal with two given quantiles of the hazard ratio.",
    [hr_1, p_1, hr_2, p_2],
    {"mean": from_quantiles[mean], "var": from_quantiles[sd] ** 2},
    steps={
        "z_1": norm_ppf(p_1),
        "z_2": norm_ppf(p_2),
        "z_width": z_2 - z_1,
        "mean": (z_2 * sp.log(hr_1) - z_1 * sp.log(hr_2)) / z_width,
        "sd": sp.log(hr_2 / hr_1) / z_width,
        "var": sd**2,
    },
    nonzero=[z_width],
)
proof.kernel(
    "elicit_interval",
    "The normal with a given central interval of the hazard ratio.",
    [hr_lower, hr_upper, level],
    {"mean": from_interval[mean], "var": from_interval[sd] ** 2},
    # One log of the product, so that reciprocal bounds give exactly 0.
    steps={
        "mean": sp.log(hr_lower * hr_upper) / 2,
        "outside": 1 - level,
        "z_tail": -norm_ppf(sp.Symbol("outside") / 2),
        "log_width": sp.log(hr_upper / hr_lower),
        "sd": log_width / (2 * z_tail),
        "var": sd**2,
    },
    nonzero=[z_tail],
)
control_share = sp.Symbol("control_share", positive=True)
proof.kernel(
    "events_variance",
    "Variance of a log hazard ratio estimated from this many events.",
    [events, allocation],
    {"var": events_var},
    {"control_share": 1 - allocation, "var": 1 / (events * allocation * control_share)},
    nonzero=[control_share],
)

proof.define("events-variance", "Events stand for the inverse of the Cox information at θ = 0, as Schoenfeld has it.")
proof.prove(
    "quantiles-returned",
    "A prior elicited from two quantiles has those quantiles.",
    lambda: all(same(condition.xreplace(from_quantiles), 0) for condition in conditions),
)
proof.prove(
    "interval-returned",
    "A prior elicited from an interval has that interval.",
    lambda: all(
        same(point.xreplace(from_interval).subs(probability, p), sp.log(bound))
        for p, bound in ((central_tail, hr_lower), (1 - central_tail, hr_upper))
    ),
)
proof.prove(
    "geometric-midpoint",
    "The median hazard ratio is the geometric midpoint of the bounds.",
    lambda: same(sp.exp(from_interval[mean]), sp.sqrt(hr_lower * hr_upper)),
)
proof.prove(
    "flip-inverts-bounds",
    "Reciprocal bounds negate the mean and keep the sd.",
    lambda: all(
        same(from_interval[name].xreplace({hr_lower: 1 / hr_upper, hr_upper: 1 / hr_lower}), sign * from_interval[name])
        for name, sign in ((mean, -1), (sd, 1))
    ),
)

if __name__ == "__main__":
    proof.show()
