"""Continuous priors on how much is borrowed, as integrands on the log scale."""

import mpmath
import sympy as sp
from sympy import Expr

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
log_density = sp.Symbol("log_density")


def on_offset_scale(name: str, log_prior: Expr, transform: Expr) -> dict[str, Expr]:
    """Change the variable from `value` to `offset`: substitute, and add the log Jacobian."""
    proof.step(f"**{name}.** The log density of the value,", "log_prior", log_prior)
    proof.step("the change of variable,", "value", transform)
    changed = log_prior.subs(value, transform) + sp.log(sp.factor(sp.diff(transform, offset)))
    proof.step("and the log density of the offset.", "log_density", changed)
    proof.prove(
        f"{name.lower()}-peak",
        f"The {name} density of the offset peaks at 0.",
        lambda: same(sp.diff(changed, offset).subs(offset, 0), 0),
    )
    return {"value": transform, "log_density": changed}


gamma = on_offset_scale(
    "Gamma",
    shape * sp.log(rate) - sp.log(sp.gamma(shape)) + (shape - 1) * sp.log(value) - rate * value,
    shape / rate * sp.exp(offset),
)
lognormal = on_offset_scale(
    "Log-normal", log_normal(sp.log(value), log_mean, log_sd**2) - sp.log(value), sp.exp(log_mean + offset)
)
halfnormal = on_offset_scale("Half-normal", sp.log(2) + log_normal(value, 0, scale**2), scale * sp.exp(offset))
halfcauchy = on_offset_scale(
    "Half-Cauchy", sp.log(2 / (sp.pi * scale * (1 + value**2 / scale**2))), scale * sp.exp(offset)
)
log_t_constant = sp.log(sp.gamma((df + 1) / 2)) - sp.log(sp.gamma(df / 2)) - sp.log(df * sp.pi) / 2
halft = on_offset_scale(
    "Half-t",
    sp.log(2 / scale) + log_t_constant - (df + 1) / 2 * sp.log(1 + value**2 / (df * scale**2)),
    scale * sp.exp(offset),
)
uniform = on_offset_scale("Uniform", -sp.log(maximum), maximum * sp.exp(offset) / (sp.exp(offset) + 1))
log_beta_function = sp.log(sp.gamma(alpha)) + sp.log(sp.gamma(beta)) - sp.log(sp.gamma(alpha + beta))
beta_prior = on_offset_scale(
    "Beta",
    (alpha - 1) * sp.log(value) + (beta - 1) * sp.log(1 - value) - log_beta_function,
    alpha * sp.exp(offset) / (alpha * sp.exp(offset) + beta),
)

BY_NAME = {
    "gamma": gamma,
    "lognormal": lognormal,
    "halfnormal": halfnormal,
    "halfcauchy": halfcauchy,
    "halft": halft,
    "uniform": uniform,
    "beta": beta_prior,
}
"""The kernel of each is `<name>_prior`. Their tails are derived in `moments`."""

link_sd = sp.Symbol("link_sd", positive=True)
sd_of_precision = solved(link_sd**2 * precision - 1, link_sd)
precision_of_sd = solved(link_sd - sd_of_precision, precision)

ratio, square, excess, total, down, up = sp.symbols("ratio square excess total down up", positive=True)
half_steps = {"ratio": sp.exp(offset), "value": scale * ratio, "square": ratio**2}
proof.kernel(
    "gamma_prior",
    "A Gamma(shape, rate) precision and the log density of its offset.",
    [offset, shape, rate],
    gamma,
    # Centred, so that a large shape does not cancel.
    steps={
        "value": gamma["value"],
        "excess": expm1(offset) - offset,
        "log_density": -shape * excess - log_gamma_rest(shape),
    },
)
proof.kernel(
    "lognormal_prior",
    "A log-normal precision or sd, and the log density of its offset.",
    [offset, log_mean, log_sd],
    lognormal,
    {"value": lognormal["value"], "log_density": log_normal(offset, 0, log_sd**2)},
)
proof.kernel(
    "halfnormal_prior",
    "A half-normal sd and the log density of its offset.",
    [offset, scale],
    halfnormal,
    {**half_steps, "log_density": offset + sp.log(2 / sp.pi) / 2 - square / 2},
)
proof.kernel(
    "halfcauchy_prior",
    "A half-Cauchy sd and the log density of its offset.",
    [offset, scale],
    halfcauchy,
    {**half_steps, "log_density": offset + sp.log(2 / sp.pi) - log1p(square)},
)
power, log_scale = sp.Symbol("power", positive=True), sp.Symbol("log_scale")
proof.kernel(
    "halft_prior",
    "A half-t sd and the log density of its offset.",
    [offset, scale, df],
    halft,
    # Without the large terms of log Gamma, which cancel at many degrees of freedom.
    steps={
        **half_steps,
        "power": df + 1,
        "log_scale": log_gamma_rest(power / 2) - log_gamma_rest(df / 2) + sp.log(2 / sp.pi) / 2,
        "excess": power * (log1p(square / df) - log1p(1 / df)) + 1,
        "log_density": offset + log_scale - excess / 2,
    },
)
uniform_steps = {
    "ratio": sp.exp(-offset),
    "value": maximum / (1 + ratio),
    "log_density": -offset - 2 * log1p(ratio),
}
proof.kernel(
    "uniform_prior", "A uniform sd and the log density of its offset.", [offset, maximum], uniform, uniform_steps
)
proof.kernel(
    "beta_prior",
    "A Beta(alpha, beta) discount and the log density of its offset.",
    [offset, alpha, beta],
    beta_prior,
    steps={
        "total": alpha + beta,
        "value": alpha / (alpha + beta * sp.exp(-offset)),
        "down": log_blend(beta / total, -offset),
        "up": log_blend(alpha / total, offset),
        "log_scale": log_gamma_rest(alpha) + log_gamma_rest(beta) - log_gamma_rest(total),
        "log_density": -alpha * down - beta * up - log_scale,
    },
)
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
        density = sp.lambdify(offset, sp.exp(sp.factor(prior["log_density"].subs(point))), [vars(context), "math"])
        if abs(context.quad(density, [-40, -20, -8, -3, 0, 3, 8, 20, 40]) - 1) > 1e-15:
            return False
    return True


proof.define("hyperprior-densities", "Each density of the value is the textbook one; a Gamma has a rate, not a scale.")
proof.check_numerically("densities-normalised", "Each density of the offset integrates to 1.", integrates_to_one)

if __name__ == "__main__":
    proof.show()
