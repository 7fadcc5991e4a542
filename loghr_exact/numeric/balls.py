"""Exact rationals until the first transcendental step, then Arb balls, which enclose the true value."""

from typing import Any

from flint import arb, fmpq

from ..lazy import lazy
from .ops import Num, Ops, TooClose, Undecided

_ZERO, _HALF, _ONE = fmpq(0), fmpq(1, 2), fmpq(1)


class Balls(Ops):
    """Made, and used, only while flint's working precision is `bits`."""

    rigorous = True
    zero, one, tiny = _ZERO, _ONE, 0

    def __init__(self, bits: int, quadrature_bits: int) -> None:
        self.bits = bits
        self.quadrature_bits = quadrature_bits
        self.search_steps = 400 + min(bits, 2000)
        self.epsilon = arb(2) ** (12 - bits)
        self.newton_epsilon = arb(2) ** (12 - bits // 2)
        self.pi = arb.pi()
        self.nan = arb.nan()
        self.root_half = arb(0.5).sqrt()
        self.peak_density = (2 * self.pi).rsqrt()

    @lazy
    def wide(self) -> Any:
        from .ball_arrays import BallArrays

        return BallArrays(self)

    def cast(self, x: Num) -> Num:
        return arb(x)

    def exp(self, x: Num) -> Num:
        return _ONE if x == 0 else arb(x).exp()

    def log(self, x: Num) -> Num:
        if type(x) is arb:
            return x.log()
        return _ZERO if x == 1 else arb(x).log()

    def log1p(self, x: Num) -> Num:
        return arb(x).log1p()

    def sqrt(self, x: Num) -> Num:
        if type(x) is arb:
            return x.sqrt()
        return x.sqrt() if x.q.is_square() and x.p.is_square() else arb(x).sqrt()

    def norm_pdf(self, z: Num) -> Num:
        return arb(z * z / -2).exp() * self.peak_density

    def norm_cdf(self, z: Num) -> Num:
        if z == 0:
            return _HALF
        x = -self.root_half * z
        # Far out, Arb's bound for the effect of x's own radius swamps the value. erfc is monotone, so the ends do.
        return (x.lower().erfc().union(x.upper().erfc()) if x > 1000 else x.erfc()) / 2

    def norm_logcdf(self, z: Num) -> Num:
        return self.log1p(-self.norm_cdf(-z)) if z > 0 else self.log(self.norm_cdf(z))

    def norm_ppf(self, p: Num) -> Num:
        if p == _HALF:
            return _ZERO
        return -self.norm_ppf(1 - p) if p > _HALF else -arb(2 * p).erfcinv() / self.root_half

    def maximum(self, one: Num, other: Num) -> Num:
        return one if one >= other else other if other > one else arb(one).max(arb(other))

    def minimum(self, one: Num, other: Num) -> Num:
        return -self.maximum(-one, -other)

    def sign(self, x: Num) -> Num:
        if x > 0 or x < 0 or x == 0:  # Not `is_zero`, which is false for every rational.
            return super().sign(x)
        raise TooClose

    def is_nan(self, x: Num) -> bool:
        return type(x) is arb and not x.is_finite()

    def point(self, x: Num) -> Num:
        ball = arb(x)
        return arb(0) if ball.is_finite() and ball.contains(0) else ball.mid()


class FinalBalls(Balls):
    """The last try. What still cannot be told from 0, or from a tie, is taken to be exactly that."""

    met_faint_term = False
    """Whether a term too small for this precision could be what separates a value from 0."""

    @property
    def wide(self) -> Any:
        raise Undecided  # No quadrature reaches this precision, so an integral is never taken to be 0.

    def is_narrow(self, x: Num) -> bool:
        return bool(x.rad() < arb(2) ** (-3 * self.bits // 4))

    def _watch(self, term: Num) -> Num:
        if abs(arb(term)) < arb(2) ** (-3 * self.bits // 4):
            self.met_faint_term = True
        return term

    def exp(self, x: Num) -> Num:
        return self._watch(super().exp(x))

    def norm_cdf(self, z: Num) -> Num:
        self._watch(super().norm_cdf(-abs(z)))
        return super().norm_cdf(z)

    def same(self, one: Num, other: Num) -> bool:
        return super().same(one, other) or (arb(one - other).contains(0) and self.is_narrow(arb(one - other)))

    def sign(self, x: Num) -> Num:
        return 0 if arb(x).contains(0) and self.is_narrow(arb(x)) else super().sign(x)
