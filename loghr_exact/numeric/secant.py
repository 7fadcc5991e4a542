"""The root of a function whose slope is not known, within a bracket that a scan in floats has found."""

from collections.abc import Callable

import numpy as np
from flint import arb

from .balls import ball
from .floats import arrays_for
from .ops import Argument, Num, Ops, Undecided, convert
from .scan import Bracket
from .wide import Array

_MOST_STEPS = 80
_FALSE_POSITION_STEPS = 20
"""After these the function is more noise than line, and the bracket is simply halved."""
_FLOAT_STEP = 1e-13
"""The step at which the floats stop. The unknown is on a log-odds or normal scale, so this is relative too."""
_SLOPE_STEP = 1e-3
"""Of a central difference, which then has about six digits."""
_SPARE_WIDTH = 4
_STEP_OUT = 1.125
"""Small, since far beyond its root a function may cost many more bits."""


def solve_by_secant(ops: Ops, function: Callable[..., Num], bracket: Bracket, *arguments: Argument) -> Num:
    """Where `function(x, *arguments)` changes sign."""
    rough_arguments = [convert(arrays_for(ops), argument) for argument in arguments]

    def rough(x: Array) -> Array:
        return np.asarray(function(x, *rough_arguments))

    root = false_position(rough, *bracket)
    if ops.recorder:
        return ops.recorder.found_root(lambda x: function(x, *arguments), root)
    if not ops.rigorous:
        return root
    before, after = rough(root + np.array([[-_SLOPE_STEP], [_SLOPE_STEP]]))
    slope = (after - before) / (2 * _SLOPE_STEP)
    return _enclose(lambda x: ball(function(x, *arguments)), arb(root.item()), arb(slope.item()))


def solve_past(ops: Ops, rising: Callable[[Num], Num], start: float, most: float) -> Num | None:
    """In balls, the root of a function that floats have placed further from 0 than `start`. None if past `most`."""
    outward, near = 1 if start > 0 else -1, arb(start)
    while ops.sign(rising(far := (near * _STEP_OUT).mid())) != outward:
        if abs(far) > most:
            return None
        near = far
    while abs(far - near) > _SLOPE_STEP:
        middle = ((near + far) / 2).mid()
        near, far = (near, middle) if ops.sign(rising(middle)) == outward else (middle, far)
    slope = ball(rising(far) - rising(near)) / (far - near)
    return _enclose(lambda x: ball(rising(x)), near, slope.mid())


def false_position(
    function: Callable[[Array], Array], kept: Array, latest: Array, least_step: float = _FLOAT_STEP
) -> Array:
    """The Illinois method: an end that stays put has its value halved, so that both ends close in."""
    at_kept, at_latest = function(kept), function(latest)
    for count in range(_MOST_STEPS):
        step = (latest - kept) * (at_latest / (at_latest - at_kept) if count < _FALSE_POSITION_STEPS else 0.5)
        moving = np.abs(step) > least_step
        if not moving.any():
            return np.asarray(latest - step)
        x = np.where(moving, latest - step, latest)
        value = function(x)
        crossed = moving & (value * at_latest < 0)
        kept, at_kept = np.where(crossed, latest, kept), np.where(crossed, at_latest, at_kept / (1 + moving))
        latest, at_latest = x, value
    return np.where(moving, np.nan, latest)


def _enclose(function: Callable[[arb], arb], x: arb, slope: arb) -> arb:
    """Secant steps until the value is lost in its own error; then two points at which its signs differ for certain."""
    if not (x.is_finite() and slope.is_finite()):
        raise Undecided
    value = function(x)
    for _ in range(_MOST_STEPS):
        if value.contains(0) or not value.is_finite():
            break
        nearer = (x - value / slope).mid()
        at_nearer = function(nearer)
        if not at_nearer.contains(0):
            slope = ((at_nearer - value) / (nearer - x)).mid()
        x, value = nearer, at_nearer
    width = _SPARE_WIDTH * (value / slope).abs_upper()
    if not (width.is_finite() and function(x - width) * function(x + width) < 0):
        raise Undecided
    return arb(x, width)
