"""SciPy's methods, for θ and for the hazard ratio."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, overload

from ..engine import quantiles
from ..engine.mixture import ABOVE, BELOW, Mixture, standard_deviation
from ..errors import InputError
from ..evaluation.result_types import (
    Points,
    Results,
    gives_number,
    gives_number_or_array,
    gives_pair,
)
from ..generated import kernels
from ..numeric.given import Exact, Given
from ..numeric.given import exact as read_exact
from ..numeric.ops import Num
from ..numeric.settle import Result, at_first_precision
from ..spec import domains
from ..spec.inputs import DEFAULTS
from .arguments import read
from .points import AtPoint, elementwise, is_fast
from .recipe import Recipe

if TYPE_CHECKING:
    from numpy.random import Generator

    from ..numeric.wide import Array

_MOST_DRAWS = 100_000_000
"""They need about 3 GB while they are made."""


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0


class Univariate(Recipe[Mixture]):
    """Each method gives the nearest double; with `digits=`, a `Decimal`; with `exact=True`, a `Fraction`.

    With `fast=True`, a method that takes an array goes by the array path: 12 digits, or 10 under a continuous prior.
    """

    def _to_theta(self, mixture: Mixture, x: Num) -> Num:
        return x

    def _from_theta(self, mixture: Mixture, theta: Num) -> Num:
        return theta

    def _log_density(self, mixture: Mixture, x: Num) -> Num:
        return mixture.log_density(x)

    _least: Exact = -math.inf
    """The lower end of the support."""

    def _at(
        self, x: Points, inside: AtPoint, ends: tuple[Num, Num], digits: int | None, exact: bool, fast: bool
    ) -> Results:
        def one(given: object) -> Result:
            point = read_exact("x", given)
            if isinstance(point, float) or (self._least == 0 and point <= 0):
                return self._value(lambda _: ends[point > 0], digits, exact)
            return self._value(lambda mixture: inside(mixture, point), digits, exact)

        def in_floats(mixture: Mixture, points: Num) -> Num:
            mixture.check_resolves(self._to_theta(mixture, points))
            return inside(mixture, points)

        if not is_fast(fast, digits, exact):
            return elementwise(one, x)
        from .fast import of_mixture  # Loads NumPy.

        return of_mixture(self._build, in_floats, one, x, domains.POSITIVE if self._least == 0 else domains.REAL)

    @gives_number_or_array
    def pdf(self, x: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False) -> Results:
        return self._at(x, lambda m, point: m.ops.exp(self._log_density(m, point)), (0, 0), digits, exact, fast)

    @gives_number_or_array
    def logpdf(self, x: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False) -> Results:
        return self._at(x, self._log_density, (-math.inf, -math.inf), digits, exact, fast)

    @gives_number_or_array
    def cdf(self, x: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False) -> Results:
        return self._at(x, self._tail(Mixture.tail, BELOW), (0, 1), digits, exact, fast)

    @gives_number_or_array
    def sf(self, x: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False) -> Results:
        return self._at(x, self._tail(Mixture.tail, ABOVE), (1, 0), digits, exact, fast)

    @gives_number_or_array
    def logcdf(self, x: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False) -> Results:
        return self._at(x, self._tail(Mixture.log_tail, BELOW), (-math.inf, 0), digits, exact, fast)

    @gives_number_or_array
    def logsf(self, x: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False) -> Results:
        return self._at(x, self._tail(Mixture.log_tail, ABOVE), (0, -math.inf), digits, exact, fast)

    def _tail(self, tail: Callable[[Mixture, Num, int], Num], side: int) -> AtPoint:
        return lambda mixture, point: tail(mixture, self._to_theta(mixture, point), side)

    def _quantile(self, probability: Points, side: int, digits: int | None, exact: bool, fast: bool) -> Results:
        def one(given: object) -> Result:
            p = domains.SHARE.read("probability", given)
            if p == 0 or p == 1:
                return self._value(lambda _: self._least if (p == 0) == (side == BELOW) else math.inf, digits, exact)
            return self._value(lambda m: self._from_theta(m, quantiles.quantile(m, p, side)), digits, exact)

        if not is_fast(fast, digits, exact):
            return elementwise(one, probability)
        from .fast import firm_quantile, of_mixture  # Loads NumPy.

        def in_floats(mixture: Mixture, probabilities: Num) -> Num:
            return self._from_theta(mixture, firm_quantile(mixture, probabilities, side))

        return of_mixture(self._build, in_floats, one, probability, domains.PROBABILITY)

    @gives_number_or_array
    def ppf(
        self, probability: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False
    ) -> Results:
        return self._quantile(probability, BELOW, digits, exact, fast)

    @gives_number_or_array
    def isf(
        self, probability: Points, *, digits: int | None = None, exact: bool = False, fast: bool = False
    ) -> Results:
        return self._quantile(probability, ABOVE, digits, exact, fast)

    @gives_number
    def median(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda m: self._from_theta(m, quantiles.median(m)), digits, exact)

    @gives_pair
    def interval(
        self, level: Given = DEFAULTS["level"], *, digits: int | None = None, exact: bool = False
    ) -> tuple[Result, Result]:
        """The equal-tailed interval."""
        mass = read("level", level)
        return (
            self._value(lambda m: self._from_theta(m, quantiles.lower(m, mass)), digits, exact),
            self._value(lambda m: self._from_theta(m, quantiles.upper(m, mass)), digits, exact),
        )

    def _from_draws(self, thetas: "Array") -> "Array":
        return thetas

    @overload
    def rvs(self, size: None = None, random_state: "int | Generator | None" = None) -> float: ...
    @overload
    def rvs(self, size: int | tuple[int, ...], random_state: "int | Generator | None" = None) -> "Array": ...
    def rvs(
        self, size: int | tuple[int, ...] | None = None, random_state: "int | Generator | None" = None
    ) -> "float | Array":
        """Independent draws: an array of this size or shape, or one float. `random_state` is a seed or a generator."""
        import numpy as np

        from ..engine.tabulated import tabulate

        shape = () if size is None else size if isinstance(size, tuple) else (size,)
        if not all(map(_is_count, shape)) or math.prod(map(int, shape)) > _MOST_DRAWS:
            raise InputError(f"size = {size!r}: must be an int or a tuple of them, for 0 to {_MOST_DRAWS:,} draws")
        is_generator = isinstance(random_state, np.random.Generator | np.random.RandomState | np.random.SeedSequence)
        if not (random_state is None or is_generator or _is_count(random_state)):
            raise InputError(f"random_state = {random_state!r}: must be an int, 0 or more, or a NumPy generator")
        table = at_first_precision(lambda ops: tabulate(self._build(ops), self._build(ops).live))
        draws = self._from_draws(table.draw(shape, np.random.default_rng(random_state)))
        return float(draws) if size is None else draws

    def _mean(self, mixture: Mixture) -> Num:
        return mixture.mean

    def _var(self, mixture: Mixture) -> Num:
        return mixture.var

    @gives_number
    def mean(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(self._mean, digits, exact)

    @gives_number
    def var(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(self._var, digits, exact)

    @gives_number
    def std(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda m: standard_deviation(m.ops, self._var(m)), digits, exact)

    def __repr__(self) -> str:
        summary = "improper"
        if at_first_precision(self._build).is_proper:
            lower, upper = self.interval()
            summary = f"median {self.median():.4g}, 95% interval {lower:.4g} to {upper:.4g}"
        return f"<{type(self).__name__}: {summary}>"


class HazardRatio(Univariate):
    """The distribution of exp θ."""

    _least = 0

    def _to_theta(self, mixture: Mixture, x: Num) -> Num:
        return mixture.ops.log(x)

    def _from_theta(self, mixture: Mixture, theta: Num) -> Num:
        return mixture.ops.hazard_ratio(theta)

    def _from_draws(self, thetas: "Array") -> "Array":
        import numpy as np

        with np.errstate(over="ignore"):  # Under a heavy tail, the nearest double may be inf.
            return np.asarray(np.exp(thetas))

    def _log_density(self, mixture: Mixture, x: Num) -> Num:
        return kernels.hr_log_density(mixture.ops, mixture.log_density(mixture.ops.log(x)), x)

    def _mean(self, mixture: Mixture) -> Num:
        return mixture.hr_moment(1)

    def _var(self, mixture: Mixture) -> Num:
        second = mixture.hr_moment(2)
        return second if second is math.inf else kernels.variance_of_moments(mixture.ops, mixture.hr_moment(1), second)
