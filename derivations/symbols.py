"""The symbols that several derivations share. A symbol's name is its name in the generated code."""

import sympy as sp

theta, x, z, order = sp.symbols("theta x z order", real=True)
mean, prior_mean, hist_mean, estimate, threshold = sp.symbols("mean prior_mean hist_mean estimate threshold", real=True)
var, sd, prior_var, hist_var, estimate_var = sp.symbols("var sd prior_var hist_var estimate_var", positive=True)
precision, link_var, discount, probability = sp.symbols("precision link_var discount probability", positive=True)
gap = sp.Symbol("gap", real=True)
side = sp.Symbol("side", real=True)
"""+1 for the lower tail, -1 for the upper."""
