"""Bayesian borrowing on the log hazard ratio, derived symbolically and exact to the last digit."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

_MODULES = {
    "evaluation.arrays": ["evaluate_arrays"],
    "evaluation.exact": ["evaluate", "sweep"],
    "errors": ["InputError", "LoghrError", "NotApplicableError", "PrecisionError", "UndefinedError"],
    "files.fits": ["estimate_from_fit"],
    "files.rbest": ["read_rbest", "write_rbest"],
    "files.regression": ["read_estimate", "read_estimates"],
    "files.typed": ["parse_estimate"],
    "objects.bridges": [
        "discount_of_precision",
        "heterogeneity_of_precision",
        "precision_of_discount",
        "precision_of_heterogeneity",
        "rbest_weight",
    ],
    "objects.design": ["Design", "events_needed", "tipping_precision", "tipping_weight"],
    "objects.distribution": ["Distribution"],
    "objects.estimate": ["Estimate"],
    "objects.hyperpriors": ["Beta", "Gamma", "HalfCauchy", "HalfNormal", "LogNormal"],
    "objects.priors": [
        "Mixture",
        "Normal",
        "commensurate",
        "elicit_interval",
        "elicit_quantiles",
        "map_prior",
        "no_borrowing",
        "power_prior",
    ],
    "pages.plots": ["plot_densities", "plot_forest", "plot_power", "plot_sweep"],
    "validation.run": ["assert_valid", "validate"],
    "validation.vectors.catalogue": ["vectors"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if TYPE_CHECKING:
    from .errors import InputError as InputError
    from .errors import LoghrError as LoghrError
    from .errors import NotApplicableError as NotApplicableError
    from .errors import PrecisionError as PrecisionError
    from .errors import UndefinedError as UndefinedError
    from .evaluation.arrays import evaluate_arrays as evaluate_arrays
    from .evaluation.exact import evaluate as evaluate
    from .evaluation.exact import sweep as sweep
    from .files.fits import estimate_from_fit as estimate_from_fit
    from .files.rbest import read_rbest as read_rbest
    from .files.rbest import write_rbest as write_rbest
    from .files.regression import read_estimate as read_estimate
    from .files.regression import read_estimates as read_estimates
    from .files.typed import parse_estimate as parse_estimate
    from .objects.bridges import discount_of_precision as discount_of_precision
    from .objects.bridges import heterogeneity_of_precision as heterogeneity_of_precision
    from .objects.bridges import precision_of_discount as precision_of_discount
    from .objects.bridges import precision_of_heterogeneity as precision_of_heterogeneity
    from .objects.bridges import rbest_weight as rbest_weight
    from .objects.design import Design as Design
    from .objects.design import events_needed as events_needed
    from .objects.design import tipping_precision as tipping_precision
    from .objects.design import tipping_weight as tipping_weight
    from .objects.distribution import Distribution as Distribution
    from .objects.estimate import Estimate as Estimate
    from .objects.hyperpriors import Beta as Beta
    from .objects.hyperpriors import Gamma as Gamma
    from .objects.hyperpriors import HalfCauchy as HalfCauchy
    from .objects.hyperpriors import HalfNormal as HalfNormal
    from .objects.hyperpriors import LogNormal as LogNormal
    from .objects.priors import Mixture as Mixture
    from .objects.priors import Normal as Normal
    from .objects.priors import commensurate as commensurate
    from .objects.priors import elicit_interval as elicit_interval
    from .objects.priors import elicit_quantiles as elicit_quantiles
    from .objects.priors import map_prior as map_prior
    from .objects.priors import no_borrowing as no_borrowing
    from .objects.priors import power_prior as power_prior
    from .pages.plots import plot_densities as plot_densities
    from .pages.plots import plot_forest as plot_forest
    from .pages.plots import plot_power as plot_power
    from .pages.plots import plot_sweep as plot_sweep
    from .validation.run import assert_valid as assert_valid
    from .validation.run import validate as validate
    from .validation.vectors.catalogue import vectors as vectors
else:
    __all__ = sorted(_HOMES)

    # Each name loads on first use: start-up stays quick, and `derive` runs while the kernels are missing.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
