"""The shape of a density: its modes, its shortest interval and the sample size that it is worth."""

import sympy as sp

from . import normal, tails
from .algebra import log_normal, same, solved
from .functions import norm_pdf
from .proof import Proof
from .symbols import estimate, estimate_var, mean, prior_var, sd, theta, var, x, z

proof = Proof(
    "Shape and effective sample size",
    "p is the density of θ. One observation has sd `unit_sd`; with `unit_sd` 2 an observation is one event.",
)

slope = proof.step("A mode is a zero of the summed slopes of the components,", "slope", sp.diff(tails.density, x))
curvature = proof.step("and Newton's method needs their curvature.", "curvature", sp.diff(slope, x))

p = sp.Function("p")(x)
density, unit_sd, information, size = sp.symbols("density unit_sd information size", positive=True)
p_slope, p_curvature = sp.symbols("slope curvature", real=True)
named = [(p.diff(x, 2), p_curvature), (p.diff(x), p_slope), (p, density)]
local = proof.step("The information at a point is -(log p)''.", "information", -sp.log(p).diff(x, 2).subs(named))
fisher = proof.step(
    "ELIR averages that over p. The curvature integrates to 0, which leaves an integrand that cannot cancel.",
    "integrand",
    sp.expand(density * local).subs(p_curvature, 0),
)
sample_size = proof.step(
    "A sample size is the number of observations whose likelihood has that much information.",
    "size",
    solved(-size * sp.diff(log_normal(estimate, theta, unit_sd**2), theta, 2) - information, size),
)
largest_var = sp.Symbol("largest_var", positive=True)
morita = proof.step(
    "Morita's version, as RBesT has it, takes off the information of a prior with 100 times the largest variance.",
    "information",
    information + sp.diff(log_normal(theta, mean, 100 * largest_var), theta, 2),
)

lower_density, upper_density = sp.symbols("lower_density upper_density", positive=True)
lower_slope, upper_slope, high_slope = sp.symbols("lower_slope upper_slope high_slope", real=True)
follows = solved(upper_density * high_slope - lower_density, high_slope)
proof.step("If an interval keeps its mass, its upper end follows its lower end at the rate", "rate", follows)
imbalance = proof.step("So its width is stationary where this is 0.", "imbalance", sp.log(follows))
imbalance_slope = imbalance.diff(lower_density) * lower_slope + imbalance.diff(upper_density) * upper_slope * follows

score = sp.Symbol("score", real=True)
to_slope = {**tails.standardised, "density": norm_pdf(z) / sd, "score": -z / sd, "slope": density * score}
proof.kernel(
    "density_and_slope",
    "A normal density at x, and its slope.",
    [mean, sd, x],
    {"density": tails.density, "slope": slope},
    to_slope,
)
proof.kernel(
    "density_derivatives",
    "A normal density at x, with its slope and curvature.",
    [mean, sd, x],
    {"density": tails.density, "slope": slope, "curvature": curvature},
    {**to_slope, "curvature": p_slope * score - density / sd**2},
)
proof.kernel("local_information", "-(log p)'' at a point.", [density, p_slope, p_curvature], {"information": local})
proof.kernel("information_integrand", "The integrand of E[-(log p)''].", [density, p_slope], {"integrand": fisher})
proof.kernel(
    "normal_information",
    "The information of a normal, which is the same at every point.",
    [var],
    {"information": -sp.diff(log_normal(theta, mean, var), theta, 2)},
)
proof.kernel(
    "morita_information", "Information beyond a vague baseline.", [information, largest_var], {"excess": morita}
)
proof.kernel("sample_size", "Observations worth this information.", [information, unit_sd], {"size": sample_size})
proof.kernel(
    "interval_imbalance",
    "Log ratio of the densities at an interval's ends, and its slope as the interval slides.",
    [lower_density, lower_slope, upper_density, upper_slope],
    {"imbalance": imbalance, "slope": imbalance_slope},
    steps={
        "rate": lower_density / upper_density,
        "imbalance": sp.log(sp.Symbol("rate")),
        "slope": lower_slope / lower_density - sp.Symbol("rate") * upper_slope / upper_density,
    },
)

proof.define(
    "sample-size", "A sample size is the number of observations, each with sd `unit_sd`, of equal information."
)
proof.define("morita-baseline", "Morita's baseline is a normal with 100 times the largest variance, as in RBesT.")
proof.prove(
    "elir-predictively-consistent",
    "An estimate adds its own information at every θ, whatever the prior; so on average ELIR grows by exactly that.",
    lambda: same(-(sp.log(p) + log_normal(estimate, x, estimate_var)).diff(x, 2).subs(named), local + 1 / estimate_var),
)
proof.prove(
    "sizes-agree-for-a-normal",
    "For one normal, the information at every point is 1 / var, and it adds up under an update.",
    lambda: (
        same(local.subs({density: tails.density, p_slope: slope, p_curvature: curvature}), 1 / sd**2)
        and same(1 / normal.posterior.var, 1 / prior_var + 1 / estimate_var)
    ),
)

if __name__ == "__main__":
    proof.show()
