"""Continuous priors on how much is borrowed, as integrands on the log scale."""

from collections.abc import Sequence
from typing import NamedTuple

import mpmath
import sympy as sp
from sympy import Expr, Symbol

from . import commensurate
from .algebra import log_normal, same, solved
from .functions import expm1, log1p, log_blend, log_gamma_rest
from .proof import Proof
from .symbols import precision

proof = Proof(
    "Continuous hyperpriors",
    "A precision, link sd, heterogeneity or discount has a density of its own. Each is written as a function of "
    "`offset`, the distance on the log (or logit) scale from the peak of its density on that scale.",
)

offset = sp.Symbol("offset", real=True)
value, shape, rate, scale, log_sd, alpha, beta = sp.symbols("value shape rate scale log_sd alpha beta", positive=True)
df, maximum = sp.symbols("df maximum", positive=True)
log_mean = sp.Symbol("log_mean", real=True)


class Hyperprior(NamedTuple):
    value: Expr
    """At each offset."""
    log_density: Expr
    """Of the offset."""
    parameters: Sequence[Symbol]
    on: Sequence[str]
    """The quantities that it may be the prior of."""


BY_NAME: dict[str, Hyperprior] = {}
"""The kernel of each is `<name>_prior`. Their tails are derived in `moments`."""
SDS = "link_sd", "heterogeneity"


def hyperprior(
    title: str, parameters: Sequence[Symbol], on: Sequence[str], log_prior: Expr, transform: Expr, **steps: Expr
) -> Hyperprior:
    """Change the variable from `value` to `offset`, and emit the result as `steps` that keep their digits."""
    proof.step(f"**{title}.** The log density of the value,", "log_prior", log_prior)
    proof.step("the change of variable,", "value", transform)
    changed = log_prior.subs(value, transform) + sp.log(sp.factor(sp.diff(transform, offset)))
    proof.step("and the log density of the offset, which gains the log Jacobian.", "log_density", changed)
    proof.prove(
        f"{title.lower()}-peak",
        f"The {title} density of the offset peaks at 0.",
        lambda: same(sp.diff(changed, offset).subs(offset, 0), 0),
    )
    name, derived = title.lower().replace("-", ""), {"value": transform, "log_density": changed}
    meaning = f"{title} prior: its value, and the log density of its offset."
    proof.kernel(f"{name}_prior", meaning, [offset, *parameters], derived, steps)
    BY_NAME[name] = Hyperprior(transform, changed, parameters, on)
    return BY_NAME[name]


ratio, square, excess, total, down, up, power = sp.symbols("ratio square excess total down up power", positive=True)
log_scale = sp.Symbol("log_scale")
scaled = scale * sp.exp(offset)
scaled_steps = {"ratio": sp.exp(offset), "value": scale * ratio}
half_steps = {**scaled_steps, "square": ratio**2}

# Its steps are centred, so that a large shape does not cancel.
hyperprior(
    "Gamma",
    [shape, rate],
    on=["precision"],
    log_prior=shape * sp.log(rate) - sp.log(sp.gamma(shape)) + (shape - 1) * sp.log(value) - rate * value,
    transform=shape / rate * sp.exp(offset),
    value=shape / rate * sp.exp(offset),
    excess=expm1(offset) - offset,
    log_density=-shape * excess - log_gamma_rest(shape),
)
hyperprior(
    "Log-normal",
    [log_mean, log_sd],
    on=["precision", "heterogeneity"],
    log_prior=log_normal(sp.log(value), log_mean, log_sd**2) - sp.log(value),
    transform=sp.exp(log_mean + offset),
    value=sp.exp(log_mean + offset),
    log_density=log_normal(offset, 0, log_sd**2),
)
halfnormal = hyperprior(
    "Half-normal",
    [scale],
    on=SDS,
    log_prior=sp.log(2) + log_normal(value, 0, scale**2),
    transform=scaled,
    **half_steps,
    log_density=offset + sp.log(2 / sp.pi) / 2 - square / 2,
)
hyperprior(
    "Half-Cauchy",
    [scale],
    on=SDS,
    log_prior=sp.log(2 / (sp.pi * scale * (1 + value**2 / scale**2))),
    transform=scaled,
    **half_steps,
    log_density=offset + sp.log(2 / sp.pi) - log1p(square),
)
log_t_constant = sp.log(sp.gamma((df + 1) / 2)) - sp.log(sp.gamma(df / 2)) - sp.log(df * sp.pi) / 2
# Its steps do without the large terms of log Gamma, which cancel at many degrees of freedom.
hyperprior(
    "Half-t",
    [scale, df],
    on=SDS,
    log_prior=sp.log(2 / scale) + log_t_constant - (df + 1) / 2 * sp.log(1 + value**2 / (df * scale**2)),
    transform=scaled,
    **half_steps,
    power=df + 1,
    log_scale=log_gamma_rest(power / 2) - log_gamma_rest(df / 2) + sp.log(2 / sp.pi) / 2,
    excess=power * (log1p(square / df) - log1p(1 / df)) + 1,
    log_density=offset + log_scale - excess / 2,
)
hyperprior(
    "Exponential",
    [scale],
    on=SDS,
    log_prior=-sp.log(scale) - value / scale,
    transform=scaled,
    **scaled_steps,
    log_density=offset - ratio,
)
uniform_steps = {"ratio": sp.exp(-offset), "value": maximum / (1 + ratio), "log_density": -offset - 2 * log1p(ratio)}
uniform = hyperprior(
    "Uniform",
    [maximum],
    on=SDS,
    log_prior=-sp.log(maximum),
    transform=maximum * sp.exp(offset) / (sp.exp(offset) + 1),
    **uniform_steps,
)
log_beta_function = sp.log(sp.gamma(alpha)) + sp.log(sp.gamma(beta)) - sp.log(sp.gamma(alpha + beta))
hyperprior(
    "Beta",
    [alpha, beta],
    on=["discount"],
    log_prior=(alpha - 1) * sp.log(value) + (beta - 1) * sp.log(1 - value) - log_beta_function,
    transform=alpha * sp.exp(offset) / (alpha * sp.exp(offset) + beta),
    total=alpha + beta,
    value=alpha / (alpha + beta * sp.exp(-offset)),
    down=log_blend(beta / total, -offset),
    up=log_blend(alpha / total, offset),
    log_scale=log_gamma_rest(alpha) + log_gamma_rest(beta) - log_gamma_rest(total),
    log_density=-alpha * down - beta * up - log_scale,
)

link_sd = sp.Symbol("link_sd", positive=True)
sd_of_precision = solved(link_sd**2 * precision - 1, link_sd)
precision_of_sd = solved(link_sd - sd_of_precision, precision)

proof.kernel("link_sd_of_precision", "The link sd at a precision.", [precision], {"link_sd": sd_of_precision})
proof.kernel(
    "link_variance_of_sd",
    "Variance of θ around the effect that it is linked to, from a link sd or heterogeneity.",
    [link_sd],
    {"link_var": commensurate.link.subs(precision, precision_of_sd)},
)
proof.kernel("precision_of_link_sd", "The precision at a link sd.", [link_sd], {"precision": precision_of_sd})


def integrates_to_one() -> bool:
    context = mpmath.mp.clone()
    context.dps = 30
    point = {shape: 3, rate: 2, scale: 5, log_mean: 1, log_sd: 2, alpha: 2, beta: 3, df: 3, maximum: 2}
    for prior in BY_NAME.values():
        density = sp.lambdify(offset, sp.exp(sp.factor(prior.log_density.subs(point))), [vars(context), "math"])
        if abs(context.quad(density, [-40, -20, -8, -3, 0, 3, 8, 20, 40]) - 1) > 1e-15:
            return False
    return True


proof.define(
    "hyperprior-densities",
    "Each density of the value is the textbook one. A Gamma has a rate, and an exponential a scale, which is its mean.",
)
proof.check_numerically("densities-normalised", "Each density of the offset integrates to 1.", integrates_to_one)

if __name__ == "__main__":
    proof.show()
