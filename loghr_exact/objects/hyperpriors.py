"""Continuous priors on a precision, an sd or a discount. Each chooses a model that spec/ declares."""

from collections.abc import Mapping
from typing import ClassVar

from ..engine.parts import Normal
from ..numeric.given import Given, spell
from ..numeric.ops import Num, Ops
from .arguments import Inputs, read
from .recipe import Recipe


def _values(_: Ops, _kind: str, parameters: Inputs) -> tuple[Num, ...]:
    return tuple(value for _, value in parameters)


class Hyperprior(Recipe[tuple[Num, ...]]):
    _models: ClassVar[Mapping[str, str]]
    """For each keyword that takes this hyperprior, the model that results."""
    _inputs: ClassVar[Mapping[str, str]]
    """The model's input for each parameter."""
    _parameters: Inputs

    def _choose(self, **given: Given) -> None:
        parameters = tuple((keyword, read(self._inputs[keyword], value, keyword)) for keyword, value in given.items())
        self.__dict__["_parameters"] = parameters
        self._start(_values, type(self).__name__, parameters)

    def _forms(self, keyword: str) -> tuple[object, ...]:
        """What it gives the model of this keyword: a value, or a recipe for one, for each of the model's forms."""
        return tuple(value for _, value in self._parameters)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={spell(value)}' for name, value in self._parameters)})"


class Gamma(Hyperprior):
    """For a precision. Its mean is shape / rate."""

    _models: ClassVar = {"precision": "commensurate-gamma"}
    _inputs: ClassVar = {"shape": "precision_shape", "rate": "precision_rate"}

    def __init__(self, *, shape: Given, rate: Given) -> None:
        self._choose(shape=shape, rate=rate)


class LogNormal(Hyperprior):
    """For a precision, or a between-study sd, whose log is normal."""

    _models: ClassVar = {"precision": "commensurate-lognormal", "heterogeneity": "map-lognormal"}
    _inputs: ClassVar = {"log_mean": "log_precision_mean", "log_sd": "log_precision_sd"}

    def __init__(self, *, log_mean: Given, log_sd: Given) -> None:
        self._choose(log_mean=log_mean, log_sd=log_sd)

    def _forms(self, keyword: str) -> tuple[object, ...]:
        if keyword == "heterogeneity":
            return super()._forms(keyword)
        (_, mean), (_, sd) = self._parameters
        return (Recipe._made(Normal, mean, sd**2),)


class HalfNormal(Hyperprior):
    """For a link sd or a between-study sd."""

    _models: ClassVar = {"link_sd": "commensurate-halfnormal", "heterogeneity": "map"}
    _inputs: ClassVar = {"scale": "link_scale"}

    def __init__(self, *, scale: Given) -> None:
        self._choose(scale=scale)


class HalfCauchy(Hyperprior):
    """For a link sd or a between-study sd."""

    _models: ClassVar = {"link_sd": "commensurate-halfcauchy", "heterogeneity": "map-halfcauchy"}
    _inputs: ClassVar = {"scale": "link_scale"}

    def __init__(self, *, scale: Given) -> None:
        self._choose(scale=scale)


class HalfT(Hyperprior):
    """For a between-study sd: `scale` times the size of a t with `df` degrees of freedom."""

    _models: ClassVar = {"heterogeneity": "map-halft"}
    _inputs: ClassVar = {"scale": "heterogeneity_scale", "df": "heterogeneity_df"}

    def __init__(self, *, scale: Given, df: Given) -> None:
        self._choose(scale=scale, df=df)


class Uniform(Hyperprior):
    """For a between-study sd, from 0 to `max`."""

    _models: ClassVar = {"heterogeneity": "map-uniform"}
    _inputs: ClassVar = {"max": "heterogeneity_max"}

    def __init__(self, *, max: Given) -> None:
        self._choose(max=max)


class Beta(Hyperprior):
    """For a power prior's discount."""

    _models: ClassVar = {"discount": "power-beta"}
    _inputs: ClassVar = {"alpha": "discount_alpha", "beta": "discount_beta"}

    def __init__(self, alpha: Given, beta: Given) -> None:
        self._choose(alpha=alpha, beta=beta)
