"""A continuous prior is a hyperprior on a quantity. Each of those is declared here, once.

The models, their inputs, the Python classes, a report's wording and the reference page follow from these records.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..engine import families
from ..numeric.ops import Num, Ops
from . import domains
from .domains import Domain


class Quantity(NamedTuple):
    """What says how much is borrowed."""

    numerics: families.Quantity
    words: str
    prefix: str
    """Of the names of its hyperpriors' inputs."""
    stem: str
    """Of the names of its models."""
    summary: str
    """Of such a model, with {} for the hyperprior's name."""
    wording: str
    """For a methods text, with {hyperprior} for the hyperprior's own wording."""
    hyperparameters: tuple[str, ...]
    """Those that the outputs describe."""

    @property
    def name(self) -> str:
        return self.numerics.name


_LINKED = "a commensurate prior around {history}, with {hyperprior} for the "
_LINK = " of the difference between the current and historical log hazard ratios"
PRECISION = Quantity(
    families.PRECISION,
    "precision",
    prefix="precision",
    stem="commensurate",
    summary="commensurate, with {} prior on precision",
    wording=f"{_LINKED}precision{_LINK}",
    hyperparameters=("link_sd", "precision"),
)
LINK_SD = Quantity(
    families.LINK_SD,
    "link sd",
    prefix="link",
    stem="commensurate",
    summary="commensurate, with {} prior on the link sd, 1 / √precision",
    wording=f"{_LINKED}sd{_LINK}",
    hyperparameters=("link_sd", "precision"),
)
DISCOUNT = Quantity(
    families.DISCOUNT,
    "discount",
    prefix="discount",
    stem="power",
    summary="the normalised power prior, with {} prior on the discount",
    wording="a normalised power prior from {history}, with {hyperprior} for the power",
    hyperparameters=("discount",),
)
HETEROGENEITY = Quantity(
    families.HETEROGENEITY,
    "between-study sd",
    prefix="heterogeneity",
    stem="map",
    summary="meta-analytic predictive, with {} prior on the between-study sd",
    wording="a meta-analytic predictive (MAP) prior from {studies}, with {overall} for the overall log hazard ratio "
    "and {hyperprior} for the between-study sd",
    hyperparameters=("heterogeneity",),
)
QUANTITIES = PRECISION, LINK_SD, DISCOUNT, HETEROGENEITY


class Parameter(NamedTuple):
    pattern: str
    """Its input's name, with {} for the quantity's prefix."""
    domain: Domain
    meaning: str
    """With {} for the quantity's words."""
    example: str
    sets_borrowing: bool = False
    """Whether a report's sensitivity analysis varies it."""

    @property
    def keyword(self) -> str:
        return self.pattern.replace("{}_", "")

    def input_of(self, quantity: Quantity) -> str:
        return self.pattern.format(quantity.prefix)


def _half_unit(ops: Ops, *parameters: Num) -> Num:
    return ops.one / 2


@dataclass(frozen=True)
class Hyperprior:
    class_name: str
    """In lower case, it names its derivation, its kernels and its models."""
    words: str
    parameters: tuple[Parameter, ...]
    on: tuple[Quantity, ...]
    wording: str
    """For a methods text, with each parameter's keyword in braces."""
    width: Callable[..., Num] = _half_unit
    """Roughly, of its peak on the log or logit scale. It only places the first quadrature panels."""
    has_upper_bound: bool = False
    takes_positions: bool = False
    """Whether its class takes the parameters without their keywords, as all agree on their order."""

    @property
    def name(self) -> str:
        return self.class_name.lower()

    @property
    def numerics(self) -> families.Hyperprior:
        return families.Hyperprior.derived(self.name, self.width, self.has_upper_bound)

    def model_on(self, quantity: Quantity) -> str:
        name = f"{quantity.stem}-{self.name}"
        return "map" if name == "map-halfnormal" else name


_SDS = LINK_SD, HETEROGENEITY
_SCALE = Parameter("{}_scale", domains.SCALE, "scale of the prior on the {}", "0.5", sets_borrowing=True)
HYPERPRIORS = [
    Hyperprior(
        "Gamma",
        "a Gamma",
        (
            Parameter("{}_shape", domains.SHAPE, "shape of the Gamma prior on the {}", "2"),
            Parameter("{}_rate", domains.RATE, "rate of the Gamma prior on the {}", "0.1", sets_borrowing=True),
        ),
        on=(PRECISION,),
        wording="a gamma prior of shape {shape} and rate {rate}",
        width=lambda ops, shape, rate: 1 / ops.sqrt(shape),
    ),
    Hyperprior("HalfNormal", "a half-normal", (_SCALE,), on=_SDS, wording="a half-normal prior of scale {scale}"),
    Hyperprior("HalfCauchy", "a half-Cauchy", (_SCALE,), on=_SDS, wording="a half-Cauchy prior of scale {scale}"),
    Hyperprior(
        "HalfT",
        "a half-t",
        (_SCALE, Parameter("{}_df", domains.SHAPE, "degrees of freedom of the half-t prior on the {}", "4")),
        on=_SDS,
        wording="a half-t prior of scale {scale} and {df} degrees of freedom",
    ),
    Hyperprior("Exponential", "an exponential", (_SCALE,), on=_SDS, wording="an exponential prior of mean {scale}"),
    Hyperprior(
        "LogNormal",
        "a log-normal",
        (
            Parameter("log_{}_mean", domains.LOG_MEAN, "prior mean of the log of the {}", "-2", sets_borrowing=True),
            Parameter("log_{}_sd", domains.LOG_SD, "prior standard deviation of the log of the {}", "0.7"),
        ),
        on=(PRECISION, HETEROGENEITY),
        wording="a log-normal prior, of log mean {log_mean} and log sd {log_sd},",
        width=lambda ops, log_mean, log_sd: log_sd,
    ),
    Hyperprior(
        "Uniform",
        "a uniform",
        (Parameter("{}_max", domains.SCALE, "upper end of the uniform prior on the {}", "1", sets_borrowing=True),),
        on=_SDS,
        wording="a uniform prior from 0 to {max}",
        has_upper_bound=True,
    ),
    Hyperprior(
        "Beta",
        "a Beta",
        (
            Parameter("{}_alpha", domains.SHAPE, "first shape of the Beta prior on the {}", "2"),
            Parameter("{}_beta", domains.SHAPE, "second shape of the Beta prior on the {}", "2"),
        ),
        on=(DISCOUNT,),
        wording="a Beta({alpha}, {beta}) prior",
        width=lambda ops, alpha, beta: ops.sqrt(1 / alpha + 1 / beta),
        has_upper_bound=True,
        takes_positions=True,
    ),
]
CONTINUOUS = [(quantity, prior) for quantity in QUANTITIES for prior in HYPERPRIORS if quantity in prior.on]
PARAMETERS = {p.input_of(quantity): (quantity, p) for quantity, prior in CONTINUOUS for p in prior.parameters}
"""By the names of their inputs."""
