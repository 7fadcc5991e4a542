"""Exact rationals until the first transcendental step, then Arb balls, which enclose the true value."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from flint import arb, fmpq

from ..lazy import lazy
from .ops import Num, Ops, TooClose, Undecided

if TYPE_CHECKING:
    from .wide import WideOps

ball = cast(Callable[[Num], arb], arb)
"""A rational, a float or a ball, as a ball."""
_ZERO, _HALF, _ONE = fmpq(0), fmpq(1, 2), fmpq(1)
_NOISY_BITS = 12
"""The last bits of a value, which the roundings of an equation may have spoilt."""
_FAR_ERFC = 1000
"""Beyond this, Arb's bound for the effect of the argument's own radius swamps erfc."""


def is_one_exact_number(x: Num) -> bool:
    """A rational, or a ball with no radius. Only these can be sorted, or shown to be equal."""
    return x.is_exact() if type(x) is arb else not hasattr(x, "ndim")


class Balls(Ops):
    """Made, and used, only while flint's working precision is `bits`."""

    rigorous = True
    zero, one, tiny = _ZERO, _ONE, 0
    holds = some = every = bool  # type: ignore[assignment]

    def __init__(self, bits: int, quadrature_bits: int, is_retry: bool = False, gauss_order: int = 0) -> None:
        self.bits, self.is_retry = bits, is_retry
        self.quadrature_bits, self.gauss_order = quadrature_bits, gauss_order
        # Steps to find a bracket, and one halving for each bit. Newton's method takes over long before 2000 of those.
        self.search_steps = 400 + min(bits, 2000)
        self.epsilon = arb(2) ** (_NOISY_BITS - bits)
        self.newton_epsilon = arb(2) ** (_NOISY_BITS - bits // 2)
        """A Newton step doubles the correct bits, so one this small is the last that is needed."""
        self.pi = arb.pi()
        self.nan = arb.nan()
        self.minus_root_half = -arb(0.5).sqrt()
        self.peak_density = (2 * self.pi).rsqrt()

    @lazy
    def wide(self) -> "WideOps":
        from .ball_arrays import BallArrays

        return BallArrays(self, self.quadrature_bits, self.gauss_order)

    def cast(self, x: Num) -> Num:
        return ball(x)

    def exp(self, x: Num) -> Num:
        return _ONE if x == 0 else ball(x).exp()

    def log(self, x: Num) -> Num:
        if type(x) is arb:
            return x.log()
        return _ZERO if x == 1 else ball(x).log()

    def expm1(self, x: Num) -> Num:
        return ball(x).expm1()

    def log_gamma_rest(self, a: Num) -> Num:
        shape = ball(a)
        return shape.lgamma() - shape * shape.log() + shape

    def log1p(self, x: Num) -> Num:
        return ball(x).log1p()

    def sqrt(self, x: Num) -> Num:
        if type(x) is arb:
            return x.sqrt()
        return x.sqrt() if type(x) is fmpq and x.q.is_square() and x.p.is_square() else ball(x).sqrt()

    def norm_pdf(self, z: Num) -> Num:
        return ball(z * z / -2).exp() * self.peak_density

    def norm_cdf(self, z: Num) -> Num:
        if z == 0:
            return _HALF
        x: arb = self.minus_root_half * z  # type: ignore[assignment]
        # erfc is monotone, so its values at the two ends enclose it.
        return (x.lower().erfc().union(x.upper().erfc()) if x > _FAR_ERFC else x.erfc()) / 2

    def norm_logcdf(self, z: Num) -> Num:
        return self.log1p(-self.norm_cdf(-z)) if z > 0 else self.log(self.norm_cdf(z))

    def norm_ppf(self, p: Num) -> Num:
        if p == _HALF:
            return _ZERO
        return -self.norm_ppf(1 - p) if p > _HALF else ball(2 * p).erfcinv() / self.minus_root_half

    def maximum(self, one: Num, other: Num) -> Num:
        return one if one >= other else other if other > one else ball(one).max(ball(other))

    def minimum(self, one: Num, other: Num) -> Num:
        return -self.maximum(-one, -other)

    def sign(self, x: Num) -> Num:
        if x > 0 or x < 0 or x == 0:  # Not `is_zero`, which is false for every rational.
            return super().sign(x)
        raise TooClose

    def is_nan(self, x: Num) -> bool:
        return type(x) is arb and not x.is_finite()

    def point(self, x: Num) -> arb:
        around = ball(x)
        return arb(0) if around.is_finite() and around.contains(0) else around.mid()


class FinalBalls(Balls):
    """The last try. What still cannot be told from 0, or from a tie, is taken to be exactly that."""

    met_faint_term = False
    """Whether a term too small for this precision could be what separates a value from 0."""

    @property
    def wide(self) -> "WideOps":
        raise Undecided  # No quadrature reaches this precision, so an integral is never taken to be 0.

    def is_narrow(self, x: Num) -> bool:
        """Whether three quarters of the working bits have survived, counted from 1."""
        return bool(ball(x).rad() < arb(2) ** (-3 * self.bits // 4))

    def _watch(self, term: Num) -> Num:
        if abs(ball(term)) < arb(2) ** (-3 * self.bits // 4):
            self.met_faint_term = True
        return term

    def exp(self, x: Num) -> Num:
        return self._watch(super().exp(x))

    def norm_cdf(self, z: Num) -> Num:
        self._watch(super().norm_cdf(-abs(z)))
        return super().norm_cdf(z)

    def same(self, one: Num, other: Num) -> bool:
        return super().same(one, other) or (ball(one - other).contains(0) and self.is_narrow(one - other))

    def sign(self, x: Num) -> Num:
        return 0 if ball(x).contains(0) and self.is_narrow(x) else super().sign(x)
