"""The distribution of a continuous model's hyperparameter."""

from ..engine import hyperparameters
from ..engine.continuum import Continuum
from ..engine.mixture import ABOVE, BELOW
from ..evaluation.result_types import Points, Results, gives_number, gives_number_or_array, gives_pair
from ..generated import kernels
from ..numeric.given import Given
from ..numeric.ops import Num
from ..numeric.settle import Result
from ..spec import domains
from ..spec.inputs import DEFAULTS
from .arguments import read
from .recipe import Recipe
from .univariate import elementwise


class Hyperparameter(Recipe[tuple[Continuum, str]]):
    """Built as the continuous part of a mixture, and the hyperparameter's name."""

    @gives_number
    def mean(self, *, digits: int | None = None) -> Result:
        return self._value(lambda named: hyperparameters.mean(*named), digits, False)

    @gives_number_or_array
    def ppf(self, probability: Points, *, digits: int | None = None) -> Results:
        def one(given: object) -> Result:
            p = domains.PROBABILITY.read("probability", given)
            return self._value(lambda named: hyperparameters.quantile(named[0], named[1], p), digits, False)

        return elementwise(one, probability)

    @gives_number
    def median(self, *, digits: int | None = None) -> Result:
        return self._value(lambda named: hyperparameters.quantile(*named, named[0].ops.one / 2), digits, False)

    @gives_pair
    def interval(self, level: Given = DEFAULTS["level"], *, digits: int | None = None) -> tuple[Result, Result]:
        """The equal-tailed interval."""
        mass = read("level", level)

        def end(named: tuple[Continuum, str], side: int) -> Num:
            part, name = named
            return hyperparameters.quantile(part, name, kernels.central_tail(part.ops, mass), side)

        return self._value(lambda n: end(n, BELOW), digits, False), self._value(lambda n: end(n, ABOVE), digits, False)
