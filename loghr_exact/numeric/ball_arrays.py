"""Balls in NumPy object arrays: the quadrature nodes of the exact path."""

import numpy as np
from flint import arb

from .balls import Balls
from .ops import Num
from .wide import Array, WideOps


def _each(function: object) -> Array:
    return np.frompyfunc(function, 1, 1)  # type: ignore[call-overload]


class BallArrays(WideOps):
    rigorous = True
    tiny = 0
    log_range = 1e12

    def __init__(self, balls: Balls) -> None:
        self.balls = balls
        self.pi, self.nan = balls.pi, balls.nan
        self.order = balls.quadrature_bits // 2
        self.tolerance = arb(2) ** -balls.quadrature_bits
        self.unit_error = arb(0, 1)
        self.cast = _each(arb)
        self.exp, self.expm1, self.log, self.log1p, self.sqrt, self._erfc, self._lower = map(
            _each, (arb.exp, arb.expm1, arb.log, arb.log1p, arb.sqrt, arb.erfc, arb.abs_lower)
        )
        self.norm_logcdf = _each(balls.norm_logcdf)
        self._midpoint = _each(arb.mid)

    def norm_pdf(self, z: Num) -> Num:
        return self.exp(z * z / -2) * self.balls.peak_density

    def norm_cdf(self, z: Num) -> Num:
        return self._erfc(z * -self.balls.root_half) / 2

    def log_gamma_rest(self, a: Num) -> Num:
        return a.lgamma() - a * a.log() + a

    def point(self, x: Num) -> Num:
        return self._midpoint(x)

    def known_size(self, values: Array) -> Array:
        return self._lower(values).astype(float)

    def gauss_legendre(self) -> tuple[Array, Array]:
        pairs = [arb.legendre_p_root(self.order, k, weight=True) for k in reversed(range(self.order))]
        nodes, weights = np.array(pairs, dtype=object).T
        return nodes, weights
