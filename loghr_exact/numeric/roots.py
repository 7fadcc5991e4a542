"""Roots of increasing functions: a safeguarded Newton search in any number system, then an enclosure in balls."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from .balls import Balls, ball
from .floats import FLOATS, Floats, floats_for, has_rows
from .ops import Argument, Condition, Num, Ops, TooClose, Undecided, convert

Equation: TypeAlias = Callable[..., tuple[Num, Num]]
"""(x, *arguments) -> the value at x and its slope."""
_ZOOM, _BITS_A_ZOOM = 4, 8
"""Near a cluster of roots a function is cubic, so each fourfold zoom costs six bits of its value, and two to spare."""
_VAST_BRACKET = 16
"""A bracket whose far end is this many times as far from the start as its near end is halved on the log scale."""
_MOST_CORRECTION = 3.0
"""A curvature that would change a Newton step by more than this factor is too rough a guide."""
_ROUGHER = 256
"""A root that will be polished may be off by this many tolerances. One step in balls still gives it a double's bits."""
_POLISHED_BY_FLOATS = 100
"""Up to this many bits, the root that floats found nearly always needs no further step before it is enclosed."""
_SPARE_NEWTON_STEPS = 4
"""For a start that is not yet close enough for the steps to converge at full speed."""


class Guess(NamedTuple):
    start: Num
    scale: Num
    """How far from the start the root may well be."""
    resolution: Num
    """The width of the function's finest feature."""
    low: Num = -math.inf
    high: Num = math.inf


class Apart(NamedTuple):
    """An equation's value and its slope, where each is cheaper alone."""

    value: Callable[..., Num]
    slope: Callable[..., Num]


def solve(
    ops: Ops, equation: Equation, guess: Callable[..., Guess], *arguments: Argument, apart: Apart | None = None
) -> Num:
    """The root of `equation`. Every function gets `arguments`, in whichever number system is searching."""
    if ops.recorder:
        return ops.recorder.root(lambda x: equation(x, *arguments), guess(*arguments))
    if isinstance(ops, Balls):
        # Floats nearly always come close enough. Where they do not, the balls search for themselves.
        start = arb(_search_in_floats(ops, equation, guess, arguments, to_be_polished=True))
        root = _enclose(ops, equation, apart, start, arguments)
        if root is None:
            points = Guess(*(ball(number).mid() for number in guess(*arguments)))
            root = _enclose(ops, equation, apart, ball(_search(ops, equation, points, arguments)), arguments)
        if root is None:
            raise Undecided
        return root
    if ops.rigorous:
        raise NotImplementedError("roots are enclosed one at a time, not in an array of balls")
    if not isinstance(ops, Floats) and not has_rows(arguments):
        rough = _search_in_floats(ops, equation, guess, arguments)
        if not math.isnan(rough):
            return ops.cast(rough)
    return _search(ops, equation, guess(*arguments), arguments)


def _search_in_floats(
    ops: Ops,
    equation: Equation,
    guess: Callable[..., Guess],
    arguments: Sequence[Argument],
    to_be_polished: bool = False,
) -> float:
    """Python's floats are quickest for one root. NaN where they fail."""
    try:
        floats = floats_for(ops)
        rough = [convert(floats, argument) for argument in arguments]
        return float(_search(floats, equation, guess(*rough), rough, to_be_polished))
    except (OverflowError, ZeroDivisionError):
        # Python's way to report a number beyond the range of a double, where NumPy would go on with inf or NaN.
        return math.nan


def stretched(ops: Ops, u: Num, centre: Num, scale: Num) -> tuple[Num, Num]:
    """centre + scale · sinh u, and its slope. On the scale of u, a power-law tail is an exponential one."""
    up, down = ops.exp(u), ops.exp(-u)
    return centre + scale * (up - down) / 2, scale * (up + down) / 2


def solve_between(ops: Ops, equation: Equation, low: Num, high: Num, *arguments: Argument) -> Num:
    """The root within a bracket that a scan has found."""

    def within(low: Num, high: Num, *_: Argument) -> Guess:
        return Guess((low + high) / 2, high - low, high - low, low, high)

    root = solve(ops, lambda x, _low, _high, *rest: equation(x, *rest), within, low, high, *arguments)
    within_a_width_of_it = abs(2 * root - low - high) <= 3 * (high - low) if ops.rigorous else True
    if not within_a_width_of_it:
        raise Undecided  # The scan's floats saw another function, so it may have ruled out the wrong candidates.
    return root


def separate(ops: Ops, equation: Equation, low: Num, high: Num, *arguments: Argument) -> list[tuple[Num, Num]]:
    """Brackets of one rising root each, from a scan's bracket, which may hold or adjoin a cluster of roots.

    Near a cluster the slope changes greatly across the bracket. Floats give up there, and balls zoom in.
    """

    def is_steady(system: Ops, low: Num, high: Num, given: Sequence[Argument]) -> Condition:
        slopes = [equation(system.cast(x), *given)[1] for x in (low, (low + high) / 2, high)]
        return 2 * reduce(system.minimum, slopes) > reduce(system.maximum, slopes)

    if not isinstance(ops, Balls):
        if ops.holds(is_steady(ops, low, high, arguments)):
            return [(low, high)]
        raise Undecided
    if ops.is_nan(low):
        raise Undecided
    rough = FLOATS.wide
    if rough.every(is_steady(rough, float(low), float(high), [convert(rough, argument) for argument in arguments])):
        return [(low, high)]
    settled: list[tuple[fmpq, fmpq]] = []
    starts, width = {ball(low).fmpq()}, ball(high).fmpq() - ball(low).fmpq()
    for _ in range(ops.bits // _BITS_A_ZOOM):
        width /= _ZOOM
        cells = sorted({start + step * width for start in starts for step in range(-_ZOOM, 2 * _ZOOM)})
        is_below = {x: equation(arb(x), *arguments)[0] < 0 for x in {*cells, *(cell + width for cell in cells)}}
        starts = {x for x in cells if is_below[x] and not is_below[x + width]}
        starts -= {x for x in starts for before, after in settled if before <= x < after}
        steady = {x for x in starts if is_steady(ops, x, x + width, arguments)}
        settled += [(x, x + width) for x in steady]
        starts -= steady
        if not starts and settled:
            return [(arb(before), arb(after)) for before, after in sorted(settled)]
    raise TooClose


def _search(
    ops: Ops, equation: Equation, guess: Guess, arguments: Sequence[Argument], to_be_polished: bool = False
) -> Num:
    """Newton's method while its steps shrink and stay in the bracket; else bisection. NaN where it fails.

    A root that is `to_be_polished` is returned as soon as the pace so far says that the next step would be tiny.
    """
    where, quotient = ops.where, ops.quotient
    x, scale, resolution, low, high = guess
    allowed = next_allowed = 2 * scale
    last_x = last_slope = x
    done: Condition = False
    for count in range(ops.search_steps):
        value, slope = equation(x, *arguments)
        if ops.rigorous:
            value, slope = ops.point(value), ops.point(slope)
        low, high = where(value < 0, x, low), where(value > 0, x, high)
        step = quotient(value, slope)
        if count and not ops.rigorous:
            # Halley's correction, from the curvature that the last two slopes show. In a tail it saves several steps.
            factor = 1.0 - 0.5 * step * quotient(ops.log(quotient(slope, last_slope)), x - last_x)
            step = step / where((factor * _MOST_CORRECTION > 1.0) & (factor < _MOST_CORRECTION), factor, 1.0)
        last_x, last_slope = x, slope
        target, size, tolerance = x - step, abs(step), ops.epsilon * (abs(x) + resolution)
        close = (size <= tolerance) | (value == 0) | ops.is_nan(value)
        trusted = close | done | ((low < target) & (target < high) & (size <= allowed))
        if not ops.every(trusted):
            target = where(trusted, target, _safe_step(ops, guess, x, value, low, high))
        elif to_be_polished and count and size * size * size < _ROUGHER * tolerance * next_allowed * next_allowed:
            close = True
        if ops.rigorous:
            target = ball(target).mid()
        allowed, next_allowed = next_allowed, abs(target - x) / 2
        now_done = done | close | (high - low <= tolerance)
        if not ops.some(now_done):
            x = target
            continue
        # Where the slope has underflowed, a value of 0 says nothing of the root's place.
        x, done = where(done, x, where(close & (slope * scale <= ops.tiny), ops.nan, target)), now_done
        if ops.every(done):
            return x
    return where(done, x, ops.nan)


def _safe_step(ops: Ops, guess: Guess, x: Num, value: Num, low: Num, high: Num) -> Num:
    """Halve the bracket, on the log scale if it is vast. While it is open, step out ever faster."""
    near = ops.minimum(abs(low - guess.start), abs(high - guess.start)) + guess.scale
    far = ops.maximum(abs(low - guess.start), abs(high - guess.start))
    outward = ops.where(low + high > 2 * guess.start, 1, -1)
    halved = ops.where(
        far > _VAST_BRACKET * near, guess.start + outward * ops.sqrt(near) * ops.sqrt(far), (low + high) / 2
    )
    return ops.where(high - low < math.inf, halved, x + ops.where(value < 0, 1, -1) * near * (near / guess.scale))


def _newton_test(x: arb, value: Num, around: arb, slopes: Num) -> arb | None:
    """A ball that is proved to hold a root, from the value at x and all the slopes around it; or None."""
    shift = ball(value) / ball(slopes)
    return x - shift if slopes > 0 and shift.abs_upper() <= around.rad() else None


def _enclose(ops: Balls, equation: Equation, apart: Apart | None, x: arb, arguments: Sequence[Argument]) -> arb | None:
    """Polish x, then prove by the interval Newton test that a root lies in the ball returned. None if it cannot."""
    if apart and ops.bits <= _POLISHED_BY_FLOATS and x.is_finite():
        around = arb(x, (ops.newton_epsilon * x).abs_upper())
        root = _newton_test(x, apart.value(x, *arguments), around, apart.slope(around, *arguments))
        if root is not None:
            return root
    # Each Newton step doubles the correct bits.
    for _ in range(ops.bits.bit_length() + _SPARE_NEWTON_STEPS):
        if not x.is_finite():
            break
        value, slope = equation(x, *arguments)
        step = ball(value) / ball(slope)
        if abs(step) < ops.newton_epsilon * abs(x) or (step.is_finite() and step.contains(0)):
            around = arb(x, 2 * step.abs_upper())
            slopes = apart.slope(around, *arguments) if apart else equation(around, *arguments)[1]
            if (root := _newton_test(x, value, around, slopes)) is not None:
                return root
            if step.contains(0):
                break
        x = ops.point(x - step)
    return None
