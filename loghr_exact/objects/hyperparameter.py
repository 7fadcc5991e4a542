"""The distribution of a continuous model's hyperparameter."""

from typing import Any

from ..engine import hyperparameters
from ..engine.mixture import ABOVE, BELOW
from ..generated import kernels
from ..numeric.given import Given
from ..numeric.settle import Result
from ..spec import domains
from .recipe import Recipe
from .univariate import elementwise


class Hyperparameter(Recipe):
    """Built as the continuous part of a mixture, and the hyperparameter's name."""

    def mean(self, *, digits: int | None = None) -> Result:
        return self._value(lambda named: hyperparameters.mean(*named), digits, False)

    def ppf(self, probability: Given, *, digits: int | None = None) -> Result:
        def one(given: Given) -> Result:
            p = domains.PROBABILITY.read("probability", given)
            return self._value(lambda named: hyperparameters.quantile(named[0], named[1], p), digits, False)

        return elementwise(one, probability)

    def median(self, *, digits: int | None = None) -> Result:
        return self.ppf("1/2", digits=digits)

    def interval(self, level: Given = "0.95", *, digits: int | None = None) -> tuple[Result, Result]:
        """The equal-tailed interval."""
        mass = domains.LEVEL.read("level", level)

        def end(named: Any, side: int) -> Any:
            part, name = named
            return hyperparameters.quantile(part, name, kernels.central_tail(part.ops, mass), side)

        return self._value(lambda n: end(n, BELOW), digits, False), self._value(lambda n: end(n, ABOVE), digits, False)
