"""Which moments of a continuous prior are finite. A margin is a kernel that is positive just where one is."""

import sympy as sp
from sympy import Expr, Symbol

from . import commensurate, hyperpriors, meta_analysis, normal
from .algebra import rational_limit, same, solved
from .hyperpriors import BY_NAME, offset, scale, value
from .proof import Proof
from .symbols import discount, estimate_var, hist_var, link_var, mean, order, precision, prior_var, var

proof = Proof(
    "Finite moments",
    "A quantity has the *tail index* i if the chance that it exceeds t falls as t to the power -1 / i. The index is 0 "
    "if the tail is thinner than any power, or ends. A hyperprior has two: `high_index` is that of its value, and "
    "`low_index` that of 1 / value.",
)
proof.define(
    "convergence",
    "An integral over the offset is finite where the slope of its log integrand stays away from 0 and points down, "
    "far out on both sides. An exponential outgrows every power.",
)

far = sp.Symbol("far", positive=True)


def far_out(expression: Expr, end: Expr) -> Expr:
    """The limit as the offset goes to an end, of a function that is rational in it and in its exp."""
    outgrowing = rational_limit(expression.subs(sp.exp(offset), far), far, sp.exp(end))
    return rational_limit(outgrowing, offset, end) if outgrowing.has(offset) else outgrowing


def elasticity(expression: Expr, x: Symbol) -> Expr:
    """The slope of one log against the other: in the limit, the power of x that the expression goes as."""
    return x * sp.diff(expression, x) / expression


# A hyperprior's indices: how far the log of its value moves for each unit that its log density falls.
slopes = {name: sp.diff(prior.log_density, offset) for name, prior in BY_NAME.items()}
indices = {}
for name, prior in BY_NAME.items():
    movement = sp.diff(prior.value, offset) / prior.value / slopes[name]
    indices[name] = {"low_index": far_out(movement, -sp.oo), "high_index": -far_out(movement, sp.oo)}
    proof.kernel(f"{name}_tails", "The tail indices of this hyperprior.", prior.parameters, indices[name])

low_index, high_index = sp.symbols("low_index high_index", nonnegative=True)


def index_of(expression: Expr) -> Expr:
    """The tail index of a function of the value, from the end at which the function grows without bound."""
    near_zero, upwards = (rational_limit(elasticity(expression, value), value, end) for end in (0, sp.oo))
    return max(-near_zero, 0) * low_index + max(upwards, 0) * high_index


# For each thing that a hyperprior can be the prior of: θ's variance, and the strength of borrowing.
precision_of_sd = hyperpriors.precision_of_sd.subs(hyperpriors.link_sd, value)
QUANTITIES = {
    "precision": (commensurate.marginal_var.subs(precision, value), value),
    "sd": (commensurate.marginal_var.subs(precision, precision_of_sd), precision_of_sd),
    "discount": (commensurate.power.var.subs(discount, value), value),
}
carried = {}
for name, (theta_var, strength) in QUANTITIES.items():
    carried[name] = {"sd_index": index_of(theta_var) / 2, "strength_index": index_of(strength)}
    proof.kernel(
        f"tails_by_{name}",
        f"The tail indices of θ's sd and of the precision or discount, under a hyperprior on the {name}.",
        [low_index, high_index],
        carried[name],
    )

sd_index, strength_index, comparisons, studies = sp.symbols(
    "sd_index strength_index comparisons studies", positive=True
)
evidence_slope = link_var * sp.diff(normal.posterior.log_mass.subs(prior_var, commensurate.prior.var), link_var)
evidence_power = proof.step(
    "As the link widens, the evidence of each estimate that meets a proper prior goes as this power of the sd.",
    "power",
    2 * rational_limit(evidence_slope, link_var, sp.oo),
)
tight_evidence_power = proof.step(
    "As the link tightens the evidence settles, so it goes as this power of the strength of borrowing.",
    "power",
    -rational_limit(evidence_slope, link_var, 0),
)


def margin(index: Expr, power: Expr) -> Expr:
    """For the mean of a quantity to a power. On the log scale the integrand has the slope power - 1 / index."""
    return sp.expand_mul(-index * (power - 1 / index))


sd_margin = margin(sd_index, order + comparisons * evidence_power)
excess = sp.Symbol("excess", real=True)
proof.kernel(
    "sd_moment_margin",
    "Positive where θ has a finite moment of this order, once this many estimates have met a proper prior.",
    [sd_index, order, comparisons],
    {"margin": sd_margin},
    # The whole numbers are taken from each other first, so that a margin of 0 is exactly 0 in floats.
    {"excess": order - comparisons, "margin": 1 - excess * sd_index},
)
strength_margin = margin(strength_index, 1 + comparisons * tight_evidence_power)
proof.kernel(
    "mean_strength_margin",
    "Positive where the precision or discount has a finite mean.",
    [strength_index],
    {"margin": strength_margin},
)


def tail_rate(name: str, quantity: str, end: Expr) -> Expr:
    """The r for which the density falls as exp(-r v / 2), at the end where θ's variance v grows."""
    theta_var = QUANTITIES[quantity][0].subs(value, BY_NAME[name].value)
    return far_out(-2 * slopes[name] / sp.diff(theta_var, offset), end)


log_tilt = proof.step(
    "E[exp(order θ)] weighs each value by the exp of this, which outgrows every power of θ's variance.",
    "log_tilt",
    normal.log_hr_moment.subs(mean, 0),
)
halfnormal = hyperpriors.halfnormal
halfnormal_tail_var = proof.step(
    "Only a density that falls as a normal does can outweigh that. The half-normal's tail has the variance",
    "tail_var",
    1 / tail_rate("halfnormal", "sd", sp.oo),
)
tilted = proof.step(
    "and with the link's share of the weight its log density is",
    "log_density",
    halfnormal.log_density + log_tilt.subs(var, halfnormal.value**2),
)
proof.kernel(
    "halfnormal_tail_variance",
    "The variance of the normal that a half-normal's tail follows.",
    [scale],
    {"tail_var": halfnormal_tail_var},
)
proof.kernel(
    "tilted_halfnormal_prior",
    "A half-normal sd, and its log density times exp(order² sd² / 2), for a moment of the hazard ratio.",
    [offset, scale, order],
    {"value": halfnormal.value, "log_density": tilted},
    {
        **hyperpriors.half_steps,
        "excess": 1 - order**2 * scale**2,
        "log_density": offset + sp.log(2 / sp.pi) / 2 - hyperpriors.square * excess / 2,
    },
)

uniform = hyperpriors.uniform
proof.kernel(
    "uniform_tail_variance",
    "The same for a uniform, whose tail ends: the hazard ratio has every moment.",
    [hyperpriors.maximum],
    {"tail_var": 1 / tail_rate("uniform", "sd", sp.oo)},
)
proof.kernel(
    "tilted_uniform_prior",
    "A uniform sd, and its log density times exp(order² sd² / 2), for a moment of the hazard ratio.",
    [offset, hyperpriors.maximum, order],
    {"value": uniform.value, "log_density": uniform.log_density + log_tilt.subs(var, uniform.value**2)},
    {
        **hyperpriors.uniform_steps,
        "log_density": hyperpriors.uniform_steps["log_density"] + log_tilt.subs(var, value**2),
    },
)

tail_var = sp.Symbol("tail_var", positive=True)


def hr_margin(anchor_var: Expr) -> Expr:
    """How fast the log integrand falls in the link variance, far out, as a share of the density's own fall."""
    log_tail = -link_var / (2 * tail_var)
    log_integrand = log_tail + log_tilt.subs(var, commensurate.prior.var.subs(hist_var, anchor_var))
    return sp.expand(rational_limit(log_integrand / log_tail, link_var, sp.oo))


# A proper anchor's variance is bounded. With a flat prior, far out, each study adds the same information.
anchored_margin = hr_margin(hist_var)
flat_margin = sp.expand(studies * hr_margin(meta_analysis.study.var / studies))
proof.kernel(
    "hr_moment_margin",
    "Positive where E[exp(order θ)] is finite before any trial.",
    [tail_var, order],
    {"margin": anchored_margin},
)
proof.kernel(
    "flat_hr_moment_margin",
    "Positive where E[exp(order θ)] is finite before any trial, if the overall effect has a flat prior.",
    [tail_var, order, studies],
    {"margin": flat_margin},
)

first_order = {order: 1, tail_var: halfnormal_tail_var}
borderline_scale = solved(anchored_margin.subs(first_order), scale)
borderline_slope = proof.step(
    "Where the margin is 0 the exponentials cancel. The log integrand is left with the slope",
    "slope",
    sp.expand(sp.diff(tilted, offset).subs({order: 1, scale: borderline_scale})) + studies * evidence_power,
)
proof.kernel(
    "borderline_hr_moment_margin",
    "Positive where the studies make E[exp(order θ)] finite although `hr_moment_margin` is 0.",
    [studies],
    {"margin": -borderline_slope},
)


def emitted(name: str) -> dict[Symbol, Expr]:
    """The results of one of these kernels. Only their signs reach an output, so the claims must pin their sizes."""
    (kernel,) = (kernel for kernel in proof.kernels if kernel.name == name)
    known = {symbol.name: symbol for symbol in (low_index, high_index, sd_index, strength_index, tail_var)}
    return {known.get(result, Symbol(result)): expression for result, expression in kernel.derived.items()}


def margin_of(name: str) -> Expr:
    return emitted(name)[Symbol("margin")]


def under(name: str, quantity: str, expression: Expr) -> Expr:
    """A margin, in the parameters of one hyperprior on one quantity."""
    return expression.xreplace(emitted(f"tails_by_{quantity}")).xreplace(emitted(f"{name}_tails"))


WIDE_ENDS = [
    (name, "sd", sp.oo) if quantity in hyperpriors.SDS else (name, quantity, -sp.oo)
    for name, prior in BY_NAME.items()
    for quantity in prior.on
]
"""Each hyperprior, what it is the prior of, and the end of the offset at which θ's variance grows."""
TILTED = {"halfnormal", "uniform"}


def margin_is_the_fall(expression: Expr, name: str, quantity: str, end: Expr, weight: Expr) -> bool:
    """Check a margin against the integrand itself: the density, times a weight that is a function of the value."""
    at_value = BY_NAME[name].value
    weight_slope = weight.subs(value, at_value) * sp.diff(at_value, offset) / at_value
    return same(under(name, quantity, expression), 1 + far_out(weight_slope / slopes[name], end))


def sd_margins_hold() -> bool:
    # An estimate's density is that of a normal whose variance grows as θ's does, so it goes as 1 / sd.
    weights = {name: (order - comparisons) * elasticity(grows, value) / 2 for name, (grows, _) in QUANTITIES.items()}
    return all(
        margin_is_the_fall(margin_of("sd_moment_margin"), name, quantity, end, weights[quantity])
        for name, quantity, end in WIDE_ENDS
    )


def strength_margins_hold() -> bool:
    weights = {name: elasticity(strength, value) for name, (_, strength) in QUANTITIES.items()}
    return all(
        margin_is_the_fall(margin_of("mean_strength_margin"), name, quantity, -end, weights[quantity])
        for name, quantity, end in WIDE_ENDS
    )


def hr_margins_hold() -> bool:
    weight = value * sp.diff(log_tilt.subs(var, value**2), value)
    margins = {name: margin_of("hr_moment_margin").xreplace(emitted(f"{name}_tail_variance")) for name in TILTED}
    return all(margin_is_the_fall(margins[name], name, "sd", sp.oo, weight) for name in TILTED)


def flat_margin_follows_two_studies() -> bool:
    first, second = (meta_analysis.study.var.subs(estimate_var, own) for own in (hist_var, prior_var))
    pooled = normal.update(mean, first, mean, second)
    return same(margin_of("flat_hr_moment_margin").subs(studies, 2), 2 * hr_margin(pooled.var))


proof.prove(
    "sd-moments",
    "Under each hyperprior, `sd_moment_margin` is the share of the density's fall that a moment's integrand keeps. "
    "Before any estimate, the variance needs shape > 1 (Gamma) or alpha > 1 (Beta), and a half-Cauchy gives no mean. "
    "A half-t needs df + comparisons > order.",
    sd_margins_hold,
)
proof.prove(
    "mean-strength",
    "So is `mean_strength_margin`, for the mean precision or discount. That is infinite under any prior on the "
    "link sd whose density stays positive at 0.",
    strength_margins_hold,
)
proof.prove(
    "hr-mean-infinite",
    "Before any trial, only the half-normal and the uniform fall fast enough for the hazard ratio to have a mean.",
    lambda: {name for name, quantity, end in WIDE_ENDS if tail_rate(name, quantity, end) != 0} == TILTED,
)
proof.prove(
    "hr-moments",
    "Under those two, `hr_moment_margin` is the share of the density's fall that E[exp(order θ)] keeps.",
    hr_margins_hold,
)
proof.prove_equal(
    "hr-mean-converges",
    "Under a half-normal link, the integrand of E[exp θ] falls as a normal does just where the margin is positive, "
    "which is at scale < 1; at a margin of 0 it goes as a power of the sd, and needs two studies.",
    sp.diff(tilted.subs(order, 1), offset) - studies,
    -margin_of("borderline_hr_moment_margin") - anchored_margin.subs(first_order) * sp.exp(2 * offset),
)
proof.prove(
    "hr-mean-flat",
    "`flat_hr_moment_margin` is the margin that two studies of any variances give, when they are pooled in full.",
    flat_margin_follows_two_studies,
)

if __name__ == "__main__":
    proof.show()
