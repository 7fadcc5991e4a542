"""The same prior under other packages' conventions."""

import sympy as sp

from . import commensurate, meta_analysis, normal
from .algebra import rational_limit, same, solved
from .proof import Proof
from .symbols import discount, estimate_var, hist_mean, hist_var, link_var, precision, prior_mean, prior_var

proof = Proof(
    "Bridges between conventions",
    "A commensurate prior, a power prior and the MAP prior from one study with a flat overall mean are all normals "
    "centred on the historical mean. They are the same prior where their variances are equal.",
)

heterogeneity = sp.Symbol("heterogeneity", positive=True)
study_var = meta_analysis.study.var.subs({estimate_var: hist_var, link_var: heterogeneity**2})
overall = normal.update(prior_mean, prior_var, hist_mean, study_var)
overall_mean, overall_var = (rational_limit(result, prior_var, sp.oo) for result in overall[:2])
map_var = proof.step(
    "Heterogeneity enters twice: from the study to the overall effect, and from there to the new trial.",
    "map_var",
    commensurate.prior.var.subs({hist_var: overall_var, link_var: heterogeneity**2}),
)
precision_of_heterogeneity = proof.step(
    "Equate that with the commensurate variance.", "precision", solved(commensurate.marginal_var - map_var, precision)
)
heterogeneity_of_precision = solved(commensurate.marginal_var - map_var, heterogeneity)
discount_of_precision = proof.step(
    "Equate the power prior's variance with it.",
    "discount",
    solved(commensurate.marginal_var - commensurate.power.var, discount),
)
precision_of_discount = solved(commensurate.marginal_var - commensurate.power.var, precision)

borrow_weight, rbest_weight = sp.symbols("borrow_weight rbest_weight", positive=True)
vague_share = proof.step(
    "RBesT's `weight` is that of the vague part, and the two weights sum to 1.",
    "rbest_weight",
    solved(borrow_weight + rbest_weight - 1, rbest_weight),
)

proof.kernel(
    "precision_of_heterogeneity",
    "The commensurate precision equal to a one-study MAP prior.",
    [heterogeneity],
    {"precision": precision_of_heterogeneity},
)
proof.kernel(
    "heterogeneity_of_precision",
    "The one-study MAP heterogeneity equal to a commensurate precision.",
    [precision],
    {"heterogeneity": heterogeneity_of_precision},
    {"heterogeneity_var": 1 / (2 * precision), "heterogeneity": sp.sqrt(sp.Symbol("heterogeneity_var"))},
)
proof.kernel(
    "discount_of_precision",
    "The power prior's discount equal to a commensurate precision.",
    [hist_var, precision],
    {"discount": discount_of_precision},
)
withheld = sp.Symbol("withheld", positive=True)
proof.kernel(
    "precision_of_discount",
    "The commensurate precision equal to a power prior's discount.",
    [hist_var, discount],
    {"precision": precision_of_discount},
    {"withheld": 1 - discount, "precision": discount / (hist_var * withheld)},
    nonzero=[withheld],
)
proof.kernel("vague_weight", "The vague part's share of a robust prior.", [borrow_weight], {"vague_share": vague_share})

proof.define("rbest-weight", "RBesT's `weight` is 1 - borrow_weight.")
proof.prove(
    "map-is-commensurate",
    "With one study and a flat overall mean, MAP is the commensurate prior with 1 / precision = 2 heterogeneity².",
    lambda: same(overall_mean, hist_mean) and same(1 / precision_of_heterogeneity, 2 * heterogeneity**2),
)
proof.prove(
    "power-is-commensurate",
    "A power prior is the commensurate prior with discount = hist_var / (hist_var + 1 / precision).",
    lambda: same(discount_of_precision, hist_var / (hist_var + 1 / precision)),
)
proof.prove(
    "bridges-invert",
    "Each conversion undoes its inverse.",
    lambda: (
        same(precision_of_discount.subs(discount, discount_of_precision), precision)
        and same(precision_of_heterogeneity.subs(heterogeneity, heterogeneity_of_precision), precision)
    ),
)

if __name__ == "__main__":
    proof.show()
