"""The precision loop: repeat a calculation with more bits until its digits are established."""

import math
import numbers
import os
import threading
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

from flint import arb, ctx, fmpq, fmpz

from ..errors import InputError, PrecisionError, UndefinedError
from .balls import Balls, FinalBalls
from .given import as_fraction, spell
from .ops import Num, TooClose, Undecided
from .rounding import round_ends, round_rational, round_tie

Result: TypeAlias = float | Decimal | Fraction | int | None
"""A `float`; a `Decimal` with `digits=`; a `Fraction` with `exact=True`; an `int` for a count; `None` for "none"."""
T = TypeVar("T")

MOST_DIGITS = 1000
MOST_SEARCHED_DIGITS = 100
"""Quadrature judges its errors in floats, which more digits would underflow."""
_DOUBLE_BITS = 53
_GUARD_BITS = 43
"""With these the first try at a double has 96 bits, and nearly always settles it."""
_QUADRATURE_GUARD_BITS = 11
"""Fewer, since every bit of an integral costs nodes, and it need only be right to one unit."""
_FINAL_BITS = 16384
"""Enough to tell the smallest input, 1e-1000, from 0 beside 1000 digits, with as much again to spare."""
_FINAL_SEARCHED_BITS = 4096
_GAUSS_ORDERS = 72, 128
"""A continuous prior's own Gauss rule of so many nodes usually has a double's digits, where its panels need 600."""
_MOST_GAUSS_BITS = 60
"""For more digits than that, such a rule saves too little."""
_SLOW_RUNG = 1100, 880
"""Tried only for an integral that is too close to call."""
# flint has one working precision for all threads.
_PRECISION_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A fork waits for the value in hand. Else the child would inherit a lock that no thread of its own can release.
    os.register_at_fork(
        before=_PRECISION_LOCK.acquire, after_in_parent=_PRECISION_LOCK.release, after_in_child=_PRECISION_LOCK.release
    )
_balls = lru_cache(maxsize=64)(Balls)


def check_digits(digits: object, exact: bool = False) -> None:
    if digits is None:
        return
    if not isinstance(digits, numbers.Integral) or isinstance(digits, bool) or not 1 <= int(digits) <= MOST_DIGITS:
        raise InputError(f"digits = {spell(digits)}: must be a whole number from 1 to {MOST_DIGITS}")
    if exact:
        raise InputError("give digits or exact=True, not both")


class _Rung(NamedTuple):
    """One try."""

    bits: int
    quadrature_bits: int
    is_retry: bool = True
    gauss_order: int = 0


@lru_cache
def _rungs(digits: int | None, searched: bool, nested: bool = False) -> tuple[int, list[_Rung]]:
    """The bits asked for, and the tries in their order."""
    goal = max(_DOUBLE_BITS, math.ceil((digits or 0) * math.log2(10)))
    rungs = [first := _Rung(goal + _GUARD_BITS, goal + _QUADRATURE_GUARD_BITS, is_retry=False)]
    if searched:
        if digits and digits > MOST_SEARCHED_DIGITS:
            raise InputError(f"digits = {digits}: an integral or a global search gives {MOST_SEARCHED_DIGITS} at most")
        orders = _GAUSS_ORDERS if nested and goal <= _MOST_GAUSS_BITS else ()
        # The highest precision does no integrals, so it is quick, and may find a symmetry that spares the slow tries.
        final = _FINAL_SEARCHED_BITS, _FINAL_SEARCHED_BITS
        later = (2 * goal + 100, 3 * goal // 2 + 30), final, (2 * goal + 400, 2 * goal + 100), _SLOW_RUNG
        return goal, [*(first._replace(gauss_order=n) for n in orders), first, *(_Rung(*bits) for bits in later)]
    while rungs[-1].bits < _FINAL_BITS:
        bits = min(3 * rungs[-1].bits, _FINAL_BITS)
        rungs.append(_Rung(bits, bits - _GUARD_BITS))
    return goal, rungs


def at_first_precision(work: Callable[[Balls], T]) -> T:
    """Run `work` as the first try at a double would."""
    first = _rungs(None, False)[1][0]
    with _PRECISION_LOCK, ctx.workprec(first.bits):
        return work(_balls(*first))


def settle(
    compute: Callable[[Balls], Num | None],
    digits: int | None = None,
    exact: bool = False,
    searched: bool = False,
    nested: bool = False,
) -> Result:
    """The value of `compute`, correctly rounded; within one unit if it is `searched` (an integral, a global search).

    It is `nested` if it integrates over a continuous prior many times, and so repays finding a small rule for that.
    """
    goal, rungs = _rungs(digits and int(digits), searched, nested)
    highest = _FINAL_SEARCHED_BITS if searched else _FINAL_BITS
    for rung in rungs:
        with _PRECISION_LOCK, ctx.workprec(rung.bits):
            ops = (FinalBalls if rung.bits == highest else _balls)(*rung)
            try:
                value = compute(ops)
                return _as_rational(value) if exact else _rounded(ops, value, digits, goal if searched else None)
            except Undecided as reason:
                if searched and rung is rungs[-2] and not isinstance(reason, TooClose):
                    break
    raise PrecisionError("its digits could not be established at the highest working precision")


def _rational(value: Num) -> fmpq:
    assert isinstance(value, fmpq | fmpz | int)
    return fmpq(value)


def _as_rational(value: Num | None) -> Fraction | float | None:
    if value is None or isinstance(value, float):
        return value
    if type(value) is arb:
        raise UndefinedError("exact=True: this value is not known to be rational; ask for digits instead")
    return as_fraction(_rational(value))


def _rounded(ops: Balls, value: Num | None, digits: int | None, enough_bits: int | None) -> Result:
    if type(value) is not arb:
        if value is None or isinstance(value, float):
            return value if value is None or digits is None else Decimal(value)
        return round_rational(_rational(value), digits)
    if not value.is_finite():
        raise Undecided
    low, high = round_ends(value, digits)
    if low == high:
        return low
    # Two bits beyond those asked for put the midpoint within one unit.
    if enough_bits and value.rel_accuracy_bits() >= enough_bits + 2:
        return round_ends(value.mid(), digits)[0]
    if isinstance(ops, FinalBalls):
        if value.contains(0) and ops.is_narrow(value) and not ops.met_faint_term:
            return round_rational(fmpq(0), digits)
        if value.rel_accuracy_bits() > ops.bits // 2:
            return round_tie(low, high, digits)
    raise TooClose
