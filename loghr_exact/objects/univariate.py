"""SciPy's methods, for θ and for the hazard ratio."""

import math
from collections.abc import Callable, Iterable

from ..engine import quantiles
from ..engine.mixture import ABOVE, BELOW, Mixture, standard_deviation
from ..errors import UndefinedError
from ..generated import kernels
from ..numeric.given import Exact, Given, refuse_masked
from ..numeric.given import exact as read_exact
from ..numeric.ops import Num
from ..numeric.settle import Result
from ..spec import domains
from .recipe import Recipe


def elementwise(function: Callable[[Given], Result], given: Given) -> Result:
    """The function of a number, or a NumPy array of it for each of several."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return function(given)
    import numpy as np

    refuse_masked("the value", given)
    points = np.asarray(given, dtype=object)
    return np.array([function(point) for point in points.flat]).reshape(points.shape)


class Univariate(Recipe):
    """Each method gives the nearest double; with `digits=`, a `Decimal`; with `exact=True`, a `Fraction`."""

    def _to_theta(self, mixture: Mixture, x: Exact) -> Num:
        return x

    def _from_theta(self, mixture: Mixture, theta: Num) -> Num:
        return theta

    def _log_density(self, mixture: Mixture, x: Exact) -> Num:
        return mixture.log_density(x)

    _least: Exact = -math.inf
    """The lower end of the support."""

    def _at(
        self, x: Given, inside: Callable[[Mixture, Exact], Num], ends: tuple[Num, Num], digits: int | None, exact: bool
    ) -> Result:
        def one(given: Given) -> Result:
            point = read_exact("x", given)
            if isinstance(point, float) or (self._least == 0 and point <= 0):
                return self._value(lambda _: ends[point > 0], digits, exact)
            return self._value(lambda mixture: inside(mixture, point), digits, exact)

        return elementwise(one, x)

    def pdf(self, x: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._at(x, lambda m, point: m.ops.exp(self._log_density(m, point)), (0, 0), digits, exact)

    def logpdf(self, x: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._at(x, self._log_density, (-math.inf, -math.inf), digits, exact)

    def cdf(self, x: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._at(x, lambda m, point: m.tail(self._to_theta(m, point), BELOW), (0, 1), digits, exact)

    def sf(self, x: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._at(x, lambda m, point: m.tail(self._to_theta(m, point), ABOVE), (1, 0), digits, exact)

    def logcdf(self, x: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._at(x, lambda m, point: m.log_tail(self._to_theta(m, point), BELOW), (-math.inf, 0), digits, exact)

    def logsf(self, x: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._at(x, lambda m, point: m.log_tail(self._to_theta(m, point), ABOVE), (0, -math.inf), digits, exact)

    def _quantile(self, probability: Given, side: int, digits: int | None, exact: bool) -> Result:
        def one(given: Given) -> Result:
            p = domains.SHARE.read("probability", given)
            if p == 0 or p == 1:
                return self._value(lambda _: self._least if (p == 0) == (side == BELOW) else math.inf, digits, exact)
            return self._value(lambda m: self._from_theta(m, quantiles.quantile(m, p, side)), digits, exact)

        return elementwise(one, probability)

    def ppf(self, probability: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._quantile(probability, BELOW, digits, exact)

    def isf(self, probability: Given, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._quantile(probability, ABOVE, digits, exact)

    def median(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda m: self._from_theta(m, quantiles.median(m)), digits, exact)

    def interval(
        self, level: Given = "0.95", *, digits: int | None = None, exact: bool = False
    ) -> tuple[Result, Result]:
        """The equal-tailed interval."""
        mass = domains.LEVEL.read("level", level)
        return (
            self._value(lambda m: self._from_theta(m, quantiles.lower(m, mass)), digits, exact),
            self._value(lambda m: self._from_theta(m, quantiles.upper(m, mass)), digits, exact),
        )

    def _mean(self, mixture: Mixture) -> Num:
        return mixture.mean

    def _var(self, mixture: Mixture) -> Num:
        return mixture.var

    def mean(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(self._mean, digits, exact)

    def var(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(self._var, digits, exact)

    def std(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda m: standard_deviation(m.ops, self._var(m)), digits, exact)

    def __repr__(self) -> str:
        try:
            lower, upper = self.interval()
            summary = f"median {self.median():.4g}, 95% interval {lower:.4g} to {upper:.4g}"
        except UndefinedError:
            summary = "improper"
        return f"<{type(self).__name__}: {summary}>"


class HazardRatio(Univariate):
    """The distribution of exp θ."""

    _least = 0

    def _to_theta(self, mixture: Mixture, x: Exact) -> Num:
        return mixture.ops.log(x)

    def _from_theta(self, mixture: Mixture, theta: Num) -> Num:
        return mixture.ops.hazard_ratio(theta)

    def _log_density(self, mixture: Mixture, x: Exact) -> Num:
        return kernels.hr_log_density(mixture.ops, mixture.log_density(mixture.ops.log(x)), x)

    def _mean(self, mixture: Mixture) -> Num:
        return mixture.hr_moment(1)

    def _var(self, mixture: Mixture) -> Num:
        second = mixture.hr_moment(2)
        return second if second is math.inf else kernels.variance_of_moments(mixture.ops, mixture.hr_moment(1), second)
