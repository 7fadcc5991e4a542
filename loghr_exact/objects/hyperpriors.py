"""Continuous priors on a precision, an sd or a discount."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from ..engine import families
from ..numeric.given import Given, spell
from ..spec import domains
from .recipe import Recipe


class Chosen(NamedTuple):
    family: Callable[..., families.Family]
    parameters: tuple[Any, ...]


def _chosen(_ops: object, family: Callable[..., families.Family], *parameters: Any) -> Chosen:
    return Chosen(family, parameters)


class Hyperprior(Recipe):
    _names: ClassVar[dict[str, domains.Domain]]

    def _choose(self, family: Callable[..., families.Family], *given: Given) -> None:
        self._start(
            _chosen, family, *(d.read(name, x) for (name, d), x in zip(self._names.items(), given, strict=True))
        )

    def __repr__(self) -> str:
        pairs = zip(self._names, self._steps[0].arguments[1:], strict=True)
        return f"{type(self).__name__}({', '.join(f'{name}={spell(value)}' for name, value in pairs)})"


class Gamma(Hyperprior):
    """For a precision. Its mean is shape / rate."""

    _names: ClassVar = {"shape": domains.SHAPE, "rate": domains.RATE}

    def __init__(self, *, shape: Given, rate: Given) -> None:
        self._choose(families.gamma, shape, rate)


class LogNormal(Hyperprior):
    """For a precision whose log is normal."""

    _names: ClassVar = {"log_mean": domains.LOG_MEAN, "log_sd": domains.LOG_SD}

    def __init__(self, *, log_mean: Given, log_sd: Given) -> None:
        self._choose(families.lognormal, log_mean, log_sd)


class HalfNormal(Hyperprior):
    """For a link sd or a between-study sd."""

    _names: ClassVar = {"scale": domains.SCALE}

    def __init__(self, *, scale: Given) -> None:
        self._choose(families.halfnormal, scale)


class HalfCauchy(Hyperprior):
    """For a link sd or a between-study sd."""

    _names: ClassVar = {"scale": domains.SCALE}

    def __init__(self, *, scale: Given) -> None:
        self._choose(families.halfcauchy, scale)


class Beta(Hyperprior):
    """For a power prior's discount."""

    _names: ClassVar = {"alpha": domains.SHAPE, "beta": domains.SHAPE}

    def __init__(self, alpha: Given, beta: Given) -> None:
        self._choose(families.beta, alpha, beta)
