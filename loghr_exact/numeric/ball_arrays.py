"""Balls in NumPy object arrays: the quadrature nodes of the exact path, or many estimates at once."""

from collections.abc import Callable
from typing import cast

import numpy as np
from flint import arb, arb_mat

from .ops import Condition, Num, Ops
from .wide import Array, ArrayFunction, WideOps

_HALF = arb(0.5)


def _each(function: Callable[..., object], arguments: int = 1) -> Callable[..., Array]:
    elementwise: Callable[..., Array] = np.frompyfunc(function, arguments, 1)
    return elementwise


class BallArrays(WideOps):
    """Every element is a ball, never a rational, so that Arb's own methods can run on it with no call between."""

    rigorous = True
    zero, one, tiny = arb(0), arb(1), 0
    log_range = 1e12
    """A ball's exponent has no limit, so this only ends a range that would grow for ever."""

    def __init__(self, balls: Ops, quadrature_bits: int, gauss_order: int) -> None:
        self.balls, self.gauss_order = balls, gauss_order
        self.pi, self.nan, self.epsilon, self.search_steps = balls.pi, balls.nan, balls.epsilon, balls.search_steps
        self.order = quadrature_bits // 2
        self.tolerance = arb(2) ** -quadrature_bits
        self.unit_error = arb(0, 1)
        self._root_half, self._peak_density = arb(0.5).sqrt(), balls.norm_pdf(self.zero)
        self.cast = _each(arb)
        self.exp, self.expm1, self.log, self.log1p, self.sqrt = map(
            _each, (arb.exp, arb.expm1, arb.log, arb.log1p, arb.sqrt)
        )
        self._erfc, self._least_size, self._midpoint = map(_each, (arb.erfc, arb.abs_lower, arb.mid))
        self.norm_logcdf = _each(balls.norm_logcdf)
        self.norm_ppf = self._as_balls(balls.norm_ppf)
        self.log_gamma_rest = _each(balls.log_gamma_rest)

    def _as_balls(self, function: Callable[[Num], Num]) -> ArrayFunction:
        """For a function of one ball that may give a rational."""
        return _each(lambda x: self.balls.cast(function(x)))

    def norm_pdf(self, z: Num) -> Array:
        return cast(Array, self.exp(z * z * -_HALF) * self._peak_density)

    def norm_cdf(self, z: Num) -> Array:
        return cast(Array, self._erfc(z * -self._root_half) * _HALF)

    def where(self, condition: Condition, yes: Num, no: Num) -> Array:
        return self.cast(super().where(condition, yes, no))

    def maximum(self, one: Num, other: Num) -> Array:
        return self.cast(_each(self.balls.maximum, 2)(one, other))

    def minimum(self, one: Num, other: Num) -> Array:
        return self.cast(_each(self.balls.minimum, 2)(one, other))

    def sign(self, x: Num) -> Array:
        return self._as_balls(self.balls.sign)(x)

    def is_nan(self, x: Num) -> Array:
        return np.asarray(_each(self.balls.is_nan)(x), bool)

    def point(self, x: Num) -> Array:
        return self._midpoint(x)

    def known_size(self, values: Num) -> Array:
        return np.asarray(self._least_size(values), float)

    def weighted_sums(self, weights: Array, values: Array) -> Array:
        """Arb's own product is several times as quick as NumPy's, which makes an object of every term."""
        count, order, results = values.shape
        by_node = arb_mat(count * results, order, values.transpose(0, 2, 1).ravel().tolist())
        sums = np.fromiter((by_node * arb_mat(weights.T.tolist())).entries(), object, count * results * len(weights))
        return sums.reshape(count, results, -1).transpose(0, 2, 1)

    def gauss_legendre(self) -> tuple[Array, Array]:
        pairs = [arb.legendre_p_root(self.order, k, weight=True) for k in reversed(range(self.order))]
        nodes, weights = np.array(pairs, dtype=object).T
        return nodes, weights
