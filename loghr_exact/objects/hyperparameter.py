"""The distribution of a continuous model's hyperparameter."""

from typing import cast

from ..engine import hyperparameters
from ..engine.continuum import Continuum
from ..engine.mixture import ABOVE, BELOW, Mixture
from ..evaluation.result_types import Points, Results, gives_number, gives_number_or_array, gives_pair
from ..generated import kernels
from ..numeric.given import Given
from ..numeric.ops import Num
from ..numeric.settle import Result, at_first_precision
from ..spec import domains
from ..spec.inputs import DEFAULTS
from .arguments import read
from .fast import of_mixture
from .points import elementwise, is_fast
from .recipe import Recipe


class Hyperparameter(Recipe[tuple[Continuum, str]]):
    """Built as the continuous part of a mixture, and the hyperparameter's name."""

    @gives_number
    def mean(self, *, digits: int | None = None) -> Result:
        return self._value(lambda named: hyperparameters.mean(*named), digits, False)

    @gives_number_or_array
    def ppf(self, probability: Points, *, digits: int | None = None, fast: bool = False) -> Results:
        def one(given: object) -> Result:
            p = domains.PROBABILITY.read("probability", given)
            return self._value(lambda named: hyperparameters.quantile(named[0], named[1], p), digits, False)

        if not is_fast(fast, digits):
            return elementwise(one, probability)
        name = at_first_precision(self._build)[1]

        def in_floats(mixture: Mixture, probabilities: Num) -> Num:
            return hyperparameters.quantile(cast("Continuum", mixture.parts[0]), name, probabilities)

        return of_mixture(lambda ops: Mixture.of(self._build(ops)[0]), in_floats, one, probability, domains.PROBABILITY)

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
