"""Bayesian borrowing on the log hazard ratio, derived symbolically and exact to the last digit."""

from importlib import import_module

from ._hyperprior_names import CLASSES as _HYPERPRIORS

__version__ = "0.3.0"

# The public names of each module. `loghr-exact derive` writes them into __init__.pyi for type checkers.
_PUBLIC = {
    "errors": "InputError LoghrError NotApplicableError PrecisionError UndefinedError",
    "evaluation.arrays": "evaluate_arrays",
    "evaluation.exact": "evaluate sweep",
    "files.experts": "read_experts",
    "files.fits": "estimate_from_fit",
    "files.rbest": "read_rbest write_rbest",
    "files.regression": "read_discounts read_estimate read_estimates",
    "files.typed": "parse_estimate",
    "formulas.expressions": "formula",
    "objects.bridges": "discount_of_precision heterogeneity_of_precision precision_of_discount "
    "precision_of_heterogeneity rbest_weight",
    "objects.design": "Design events_needed success_prob_needed",
    "objects.distribution": "Distribution",
    "objects.estimate": "Estimate",
    "objects.experts": "Expert pool",
    "objects.hyperprior_classes": _HYPERPRIORS,
    "objects.priors": "Mixture Normal commensurate elicit_interval elicit_quantiles map_prior no_borrowing power_prior",
    "objects.rules": "Look",
    "objects.tipping": "tipping_precision tipping_weight",
    "pages.plots": "plot_boundaries plot_characteristics plot_densities plot_forest plot_power plot_studies "
    "plot_sweep plot_tipping",
    "proving.run": "prove",
    "validation.run": "assert_valid validate",
    "validation.vectors.catalogue": "vectors",
}
_HOMES = {name: f".{module}" for module, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_HOMES)


# Each name loads on first use: start-up stays quick, and `derive` runs while the kernels are missing.
def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
