"""From an enclosure to the digits that it establishes."""

import decimal
import math
from decimal import Decimal

from flint import arb, fmpq

from ..errors import RangeError

Rounded = float | Decimal
_ORDINARY_SIZE = 1e300
"""Within the range of a double, where the ends of a ball are short enough to use as rationals."""


def _context(digits: int) -> decimal.Context:
    return decimal.Context(digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=[])


def round_rational(value: fmpq, digits: int | None, scale: int = 0) -> Rounded:
    """value * 10^scale as the nearest double, or to so many significant digits. Ties go to even."""
    if digits is None:
        try:
            return int(value.p) / int(value.q) + 0.0
        except OverflowError:
            return math.inf if value > 0 else -math.inf
    if not value:
        return Decimal(0)
    context = _context(digits)
    rounded = context.scaleb(context.divide(Decimal(int(value.p)), Decimal(int(value.q))), scale)
    return context.quantize(rounded, Decimal((0, (1,), rounded.adjusted() - digits + 1)))


def _scaled(ball: arb) -> tuple[arb, int]:
    """The ball as x * 10^scale with x of ordinary size, so that 1e-1000000 needs no million-digit integer."""
    if 1 / _ORDINARY_SIZE < abs(float(ball)) < _ORDINARY_SIZE:
        return ball, 0
    scale = int((abs(ball.mid()).log() / arb.const_log10()).mid().floor().fmpz())
    if abs(scale) > decimal.MAX_EMAX // 2:
        raise RangeError("its exponent is beyond the range of a Decimal; ask for a double or for its log")
    return ball / arb(10) ** scale, scale


def round_ends(ball: arb, digits: int | None) -> tuple[Rounded, Rounded]:
    """Both ends of a ball, rounded. Where they agree, so does the true value."""
    if digits is None:
        return float(ball.lower()) + 0.0, float(ball.upper()) + 0.0
    if ball.contains(0):
        return (Decimal(0), Decimal(0)) if ball.is_zero() else (Decimal("-Infinity"), Decimal("Infinity"))
    ball, scale = _scaled(ball)
    return round_rational(ball.lower().fmpq(), digits, scale), round_rational(ball.upper().fmpq(), digits, scale)


def round_tie(low: Rounded, high: Rounded, digits: int | None) -> Rounded:
    """The even one of two neighbours."""
    if digits is None:
        return round_rational((fmpq(*low.as_integer_ratio()) + fmpq(*high.as_integer_ratio())) / 2, None)
    assert isinstance(low, Decimal)
    return high if low.as_tuple().digits[-1] % 2 else low
