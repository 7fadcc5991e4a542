"""The shortest interval: scan in floats for every candidate, solve each, keep the best."""

from bisect import bisect_left
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Condition, Num, Ops
from ..numeric.roots import Guess, separate, solve, solve_between
from ..numeric.scan import merged, minima
from ..numeric.wide import Array
from . import quantiles
from .mixture import ABOVE, BELOW, Mixture
from .parts import Normal
from .search import FADED, grid_over, lowest

_SHARES = np.array([[0.01], [0.3], [0.7], [0.99]])
"""Shares of the outside mass that may lie below the interval: lopsided either way, and nearly even."""
_LOST_WEIGHT = 4e-16
"""Two roundings of a sum of weights near 1."""
_FAR_SPACING, _FAR_REACH = 4, 30
"""In sd, a coarse grid out to where a normal density nears underflow."""


class _Mass(NamedTuple):
    """What an interval must hold. Whole parts may weigh so nearly that much that floats lose the difference."""

    level: Num
    shortfall: Num
    """The level less the weight of such parts, where the exact path has found some; else NaN."""

    @staticmethod
    def of(mixture: Mixture, level: Num) -> "_Mass":
        ops = mixture.ops
        if ops.rigorous:
            in_order = sorted(mixture.terms, key=lambda term: float(term[1].typical.mean))
            sums = list(accumulate((weight for weight, _ in in_order), initial=ops.zero))
            rough = list(map(float, sums))
            for start, before in zip(sums, rough, strict=True):
                end = bisect_left(rough, before + float(level) - _LOST_WEIGHT)
                if end < len(sums) and rough[end] < before + float(level) + _LOST_WEIGHT:
                    return _Mass(level, level - (sums[end] - start))
        return _Mass(level, ops.nan)

    def converted(self, ops: Ops) -> "_Mass":
        return _Mass(ops.cast(self.level), ops.cast(self.shortfall))

    def restored(self, ops: Ops, difference: Num) -> Num:
        """A level less some whole parts, as the exact path has it."""
        if ops.rigorous or ops.every(ops.is_nan(self.shortfall)):
            return difference
        return ops.where(abs(difference) < _LOST_WEIGHT, self.shortfall, difference)


def _mass_excess(x: Num, mixture: Mixture, whole: Num, remainder: Num, side: Num, mass: _Mass) -> tuple[Num, Num]:
    own_whole, own_remainder, density = mixture.split_tail(x, side)
    return side * (mass.restored(mixture.ops, own_whole - whole) + (own_remainder - remainder)), density


def _guess_other_end(mixture: Mixture, whole: Num, remainder: Num, side: Num, _: _Mass) -> Guess:
    return quantiles.guess_quantile(mixture, whole + remainder, side)


def _other_end(mixture: Mixture, end: Num, mass: _Mass, side: int) -> tuple[Num, Condition]:
    """The other end of the interval that leaves the tail on `side` of `end` outside; and whether there is one."""
    ops = mixture.ops
    whole, remainder, _ = mixture.split_tail(end, side)
    whole, remainder = -mass.restored(ops, whole - (1 - mass.level)), -remainder
    exists = whole + remainder > 0
    if not ops.some(exists):
        return ops.where(exists, end, ops.nan), exists
    remainder = ops.where(exists, remainder, ops.nan)
    return solve(ops, _mass_excess, _guess_other_end, mixture, whole, remainder, -side, mass), exists


def _imbalance(lower: Num, mixture: Mixture, mass: _Mass) -> tuple[Num, Num]:
    ops = mixture.ops
    upper, exists = _other_end(mixture, lower, mass, BELOW)
    if not ops.some(exists):
        return ops.one, ops.zero
    ends = [
        *mixture.expect(kernels.density_and_slope, lower),
        *mixture.expect(kernels.density_and_slope, upper),
    ]
    imbalance, slope = kernels.interval_imbalance(ops, *ends)
    return ops.where(exists, imbalance, 1), ops.where(exists, slope, 0)


def _guess_lower_end(mixture: Mixture, mass: _Mass, equal_tailed: Num, spread_of_means: Num) -> Guess:
    return Guess(equal_tailed, 2 * spread_of_means, abs(equal_tailed) + spread_of_means)


def _around_all_means(mixture: Mixture, mass: _Mass) -> tuple[Num, Num] | None:
    """The shortest interval under a heavy tail, which no scan in floats need reach, if it must cover every mean.

    Beyond the means the density is monotone, so one such interval has equal densities at its ends. It and the
    equal-tailed interval are both centred among the means, so their ends differ by twice the means' spread at most.
    """
    ops, means = mixture.ops, mixture.extreme_means()
    least, most = reduce(ops.minimum, means), reduce(ops.maximum, means)
    if not all(mixture.tail(end, side) > 1 - mass.level for end, side in ((least, BELOW), (most, ABOVE))):
        return None
    lower, slack = quantiles.lower(mixture, mass.level), 2 * (most - least)
    if slack < ops.epsilon * abs(lower):
        return lower + slack * ops.wide.unit_error, quantiles.upper(mixture, mass.level) + slack * ops.wide.unit_error
    lower = solve(ops, lambda x, *given: _imbalance(x, *given[:2]), _guess_lower_end, mixture, mass, lower, slack)
    return lower, _other_end(mixture, lower, mass, BELOW)[0]


@np.errstate(all="ignore")
def shortest_interval(mixture: Mixture, level: Num) -> tuple[Num, Num]:
    if mixture.common_centre is not None:
        return quantiles.lower(mixture, level), quantiles.upper(mixture, level)
    ops, mass = mixture.ops, _Mass.of(mixture, level)
    if ops.rigorous and not mixture.has_variance and (ends := _around_all_means(mixture, mass)):
        return ends
    rough, rough_mass = mixture.converted(ARRAYS), mass.converted(ARRAYS)

    def survey(lower: Array) -> tuple[Array, Array, Array]:
        upper, exists = _other_end(rough, lower, rough_mass, BELOW)
        heights = [rough.expect(kernels.density_and_slope, end)[0] for end in (lower, upper)]
        width = ARRAYS.where(exists, upper - lower, np.inf)
        return ARRAYS.where(exists, heights[0] - heights[1], 1), width, np.asarray(upper)[:-1] - lower[1:]

    # Either end may sit on a narrow feature, so the scan takes each point as a lower and as an upper end.
    points = grid_over(mixture, 1 / 2, FADED)
    if all(type(part) is Normal for _, part in mixture.terms):
        # Where a separate component weighs just the level, both ends lie far out in its tails.
        points = merged(points, grid_over(mixture, _FAR_SPACING, _FAR_REACH))
    # Under heavy tails the answer may lie beyond every landmark, so some shares of the outside mass join in.
    shares = solve(ARRAYS, quantiles.excess, quantiles.guess_quantile, rough, _SHARES * ARRAYS.cast(1 - level), BELOW)
    grid = merged(points, np.asarray(shares), np.asarray(_other_end(rough, points, rough_mass, ABOVE)[0]))
    lowers = [
        solve_between(ops, _imbalance, *ends, mixture, mass)
        for bracket in minima(grid, survey)
        for ends in separate(ops, _imbalance, *map(ops.from_wide, bracket), mixture, mass)
    ]
    intervals = [(lower, _other_end(mixture, lower, mass, BELOW)[0]) for lower in lowers]
    _, lower, upper = lowest(ops, [(upper - lower, lower, upper) for lower, upper in intervals])
    return lower, upper
