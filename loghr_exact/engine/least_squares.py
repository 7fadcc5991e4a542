"""The normal with the least sum of squared misses: a global search in doubles, then Newton's method to every digit.

A normal's z is a straight line in log hr. The sum may have several minima, since a line can follow one cluster of
judgements or another. At each minimum the misses change sign at least twice, so its line passes between judgements in
two places. The search therefore starts from the line through every two judgements, and goes downhill from each.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from flint import arb

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.balls import Balls, ball
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.wide import Array
from .mixture import total
from .search import lowest

_MOST_STEPS = 1000
"""Most lines need ten. In a far tail each step gains only a factor e in the sum."""
_LONGEST_STEP, _SHORTEST_STEP = 0.5, 1e-7
"""In z at the anchor, and as a share of the slope. A longer step could leave the valley that it starts in."""
_NEARLY_AS_GOOD = 1e-4
"""Doubles do not choose between sums within this share of each other, nor between lines that are this close."""
_TIE = 10**40
"""Sums within one part in this count as equal."""
_POINTS_AT_A_TIME = 2**17
_SPARE_NEWTON_STEPS = 6
_ROUNDING, _MOST_FLOAT_ERROR = 2.0**-53, 2e-14
"""A fit in doubles may be off by this share of its sd, which leaves the tails that follow from it 12 digits."""


class _Judgements(NamedTuple):
    """One judgement, or arrays of them. Each is stated by its smaller tail, which keeps its digits."""

    log_ratio: Num
    """From the anchor, which is the judgement that a line is measured from."""
    side: Num
    tail: Num

    def z_and_miss(self, ops: Ops, intercept: Num, slope: Num) -> tuple[Num, Num]:
        z = intercept + slope * self.log_ratio
        return z, self.side * (ops.norm_cdf(self.side * z) - self.tail)


class _Lines(NamedTuple):
    anchor: Array
    intercept: Array
    slope: Array
    sum_of_squares: Array


def _length(intercept_step: Num, slope_step: Num, slope: Num) -> Num:
    return abs(intercept_step) + abs(slope_step / slope)


def _downhill(log_hr: Array, side: Array, tail: Array) -> _Lines:
    """From arrays by judgement and row, the local minima by start and row."""
    first, second = np.triu_indices(len(log_hr), 1)
    shape, z = (len(first), log_hr.shape[1]), side * ARRAYS.norm_ppf(tail)
    slope = ((z[second] - z[first]) / (log_hr[second] - log_hr[first])).ravel()
    anchor = np.where(tail[first] > tail[second], first[:, None], second[:, None]).ravel()
    row = np.resize(np.arange(shape[1]), slope.size)
    intercept, least, reach = z[anchor, row], np.full(slope.size, np.inf), np.full(slope.size, _LONGEST_STEP)
    # The misses are taken from the tails that these very z give, so that rounding cannot swamp a far tail's miss.
    tail = ARRAYS.norm_cdf(side * z)
    moving = np.flatnonzero(slope > 0)
    for _ in range(_MOST_STEPS):
        rows, a, b = row[moving], intercept[moving], slope[moving]
        # The judgement nearest the median weighs most. Anchored there, the two unknowns are as good as independent.
        z = a + b * (log_hr[:, rows] - log_hr[anchor[moving], rows])
        anchor[moving] = nearest = abs(z).argmin(axis=0)
        a = z[nearest, np.arange(len(moving))]
        judged = _Judgements(log_hr[:, rows] - log_hr[nearest, rows], side[:, rows], tail[:, rows])
        z, miss = map(np.asarray, judged.z_and_miss(ARRAYS, a, b))
        a_step, b_step = _step_downhill(z, np.asarray(judged.log_ratio), miss)
        length = np.asarray(_length(a_step, b_step, b))
        share, before = np.minimum(1, reach[moving] / length), (miss * miss).sum(axis=0)
        new_a, new_b = a + share * a_step, b + share * b_step
        after = np.square(np.asarray(judged.z_and_miss(ARRAYS, new_a, new_b)[1])).sum(axis=0)
        is_better = after <= before
        intercept[moving], slope[moving] = np.where(is_better, new_a, a), np.where(is_better, new_b, b)
        least[moving] = np.where(is_better, after, before)
        reach[moving] = np.where(is_better, np.minimum(2 * reach[moving], _LONGEST_STEP), share * length / 4)
        moving = moving[share * length > _SHORTEST_STEP]
        if not moving.size:
            break
    return _Lines(*(column.reshape(shape) for column in (anchor, intercept, slope, least)))


def _step_downhill(z: Array, log_ratio: Array, miss: Array) -> tuple[Array, Array]:
    """Newton's step where the sum curves upward. Elsewhere Gauss's, whose curvature leaves the misses out."""
    sums = [np.sum(np.asarray(terms), axis=0) for terms in kernels.miss_derivatives(ARRAYS, z, log_ratio, miss)]
    *newton, determinant = kernels.line_step(ARRAYS, *sums)
    curves_up = (determinant > 0) & (sums[2] > 0)
    if not ARRAYS.every(curves_up):
        plain = [np.sum(np.asarray(terms), axis=0) for terms in kernels.miss_derivatives(ARRAYS, z, log_ratio, 0)[2:]]
        gauss = kernels.line_step(ARRAYS, *sums[:2], *plain)[:2]
        newton = [ARRAYS.where(curves_up, one, other) for one, other in zip(newton, gauss, strict=True)]
    return np.asarray(newton[0]), np.asarray(newton[1])


def _contenders(log_hr: Array, side: Array, tail: Array) -> Iterator[_Lines]:
    """The best line of each row, then any other that is nearly as good. A row that has no more has an infinite sum."""
    lines, rows = _downhill(log_hr, side, tail), np.arange(log_hr.shape[1])
    mean = log_hr[lines.anchor, rows] - lines.intercept / lines.slope
    left = lines.sum_of_squares
    left = np.where(left <= left.min(axis=0) * (1 + _NEARLY_AS_GOOD), left, np.inf)
    while True:
        best = left.argmin(axis=0), rows
        yield _Lines(lines.anchor[best], lines.intercept[best], lines.slope[best], left[best])
        distance = _length((mean - mean[best]) * lines.slope, lines.slope - lines.slope[best], lines.slope)
        left = np.where(np.asarray(distance > _NEARLY_AS_GOOD), left, np.inf)
        if np.isinf(left).all():
            return


def _sums(ops: Ops, judged: Sequence[_Judgements], intercept: Num, slope: Num) -> list[Num]:
    """The sum of squares, and then the five derivatives of half of it."""
    terms = []
    for one in judged:
        z, miss = one.z_and_miss(ops, intercept, slope)
        terms.append((miss * miss, *kernels.miss_derivatives(ops, z, one.log_ratio, miss)))
    return [total(column) for column in zip(*terms, strict=True)]


def _polished(ops: Ops, judged: Sequence[_Judgements], intercept: Num, slope: Num) -> tuple[Num, Num]:
    """In doubles. NaN where rounding could have moved the line too far."""
    for _ in range(2):
        _, *derivatives = _sums(ops, judged, intercept, slope)
        intercept_step, slope_step, determinant = kernels.line_step(ops, *derivatives)
        intercept, slope = intercept + intercept_step, slope + slope_step
    by_intercept_twice, by_slope_twice = derivatives[2], derivatives[4]
    amplification = by_intercept_twice * ops.sqrt(by_intercept_twice * by_slope_twice) / (determinant * slope)
    error = _ROUNDING * (1 + slope) * (1 + abs(amplification)) + _length(intercept_step, slope_step, slope)
    return intercept, ops.where((error < _MOST_FLOAT_ERROR) & (amplification > 0), slope, ops.nan)


def _enclosed(ops: Balls, judged: Sequence[_Judgements], intercept: arb, slope: arb) -> tuple[Num, Num]:
    """Balls that are proved, by the interval Newton test, to hold a local minimum."""
    for _ in range(ops.bits.bit_length() + _SPARE_NEWTON_STEPS):
        _, *derivatives = _sums(ops, judged, intercept, slope)
        intercept_step, slope_step, _ = map(ball, kernels.line_step(ops, *derivatives))
        length = ball(_length(intercept_step, slope_step, slope))
        if length < ops.newton_epsilon:
            radius = (2 * length + ball(ops.epsilon)).abs_upper()
            around = arb(intercept, radius), arb(slope, (radius * slope).abs_upper())
            curvatures = _sums(ops, judged, *around)[3:]
            intercept_step, slope_step, determinant = map(ball, kernels.line_step(ops, *derivatives[:2], *curvatures))
            if determinant > 0 and curvatures[0] > 0 and _length(intercept_step, slope_step, slope) < radius:
                return intercept + intercept_step, slope + slope_step
        intercept, slope = (intercept + intercept_step).mid(), (slope + slope_step).mid()
    raise Undecided


@np.errstate(all="ignore")
def best_fit(ops: Ops, judgements: Sequence[tuple[Num, Num]]) -> tuple[Num, Num]:
    """The mean and sd. They are NaN where these numbers cannot settle them, which asks for more precision."""
    ratios = [hr for hr, _ in judgements]
    sides = [ops.where(2 * p < 1, 1, -1) for _, p in judgements]
    tails = [ops.minimum(p, 1 - p) for _, p in judgements]

    def measured_from(anchor_hr: Num) -> list[_Judgements]:
        return [_Judgements(ops.log(hr / anchor_hr), *rest) for hr, *rest in zip(ratios, sides, tails, strict=True)]

    numbers = np.broadcast_arrays(*(ARRAYS.cast(number) for one in measured_from(ratios[0]) for number in one))
    rough = np.array(numbers, dtype=float).reshape(len(ratios), 3, -1).swapaxes(0, 1)
    if isinstance(ops, Balls):
        fits = []
        try:
            for line in _contenders(*rough):
                anchor_hr = ratios[line.anchor.item()]
                judged = measured_from(anchor_hr)
                found = _enclosed(ops, judged, arb(line.intercept.item()), arb(line.slope.item()))
                fits.append((_sums(ops, judged, *found)[0], *kernels.normal_of_line(ops, anchor_hr, *found)))
            fits.sort(key=lambda fit: ball(fit[1]).mid())
            _, mean, sd = lowest(ops, [(cost + rank * cost / _TIE, *fit) for rank, (cost, *fit) in enumerate(fits)])
        except Undecided:
            return ops.nan, ops.nan
        return mean, sd
    pieces = np.array_split(rough, min(rough.shape[2], 1 + len(ratios) ** 3 * rough.shape[2] // _POINTS_AT_A_TIME), 2)
    anchor, intercept, slope = (
        np.concatenate(column).reshape(numbers[0].shape) for column in zip(*map(_clearly_best, pieces), strict=True)
    )
    anchor_hr = np.take_along_axis(np.array(np.broadcast_arrays(*map(ARRAYS.cast, ratios), anchor)), anchor[None], 0)[0]
    return kernels.normal_of_line(ops, anchor_hr, *_polished(ops, measured_from(anchor_hr), intercept, slope))


def _clearly_best(rough: Array) -> tuple[Array, Array, Array]:
    """The slope is NaN in a row where two lines are nearly as good."""
    best, *others = _contenders(*rough)
    is_clear = np.isinf(others[0].sum_of_squares) if others else True
    return best.anchor, best.intercept, np.where(is_clear, best.slope, np.nan)
