"""The highest mode and the shortest interval: scan in floats for every candidate, solve each, keep the best."""

from collections.abc import Sequence

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops
from ..numeric.roots import Guess, solve, solve_between
from ..numeric.scan import lattice, merged, minima
from ..numeric.wide import Array
from . import quantiles
from .mixture import ABOVE, BELOW, Mixture
from .parts import Normal

_MODE_SLACK = 0.05
"""More than the log density can rise between two points of the scan, which are at most 1/4 sd apart."""
_SHARES = np.array([[0.01], [0.3], [0.7], [0.99]])
_FADED = 9
"""The sd from its mean at which a component has fallen below what a double resolves."""
_FLOAT_TIE = 1e-14


def grid_over(mixture: Mixture, spacing: float, reach: float) -> Array:
    return lattice(
        [landmark for _, part in mixture.converted(ARRAYS).terms for landmark in part.landmarks()], spacing, reach
    )


def _lowest(ops: Ops, candidates: Sequence[tuple[Num, ...]]) -> tuple[Num, ...]:
    """The candidate whose first entry, a positive cost, is least. Of equals, the first."""
    best, *others = candidates
    for other in others:
        gain = best[0] - other[0]
        better = ops.sign(gain if ops.rigorous else gain - _FLOAT_TIE * best[0])
        best = tuple(
            ops.where(ops.is_nan(gain), ops.nan, ops.where(better > 0, new, old))
            for new, old in zip(other, best, strict=True)
        )
    return best


def _descent(x: Num, mixture: Mixture) -> tuple[Num, Num]:
    _, slope, curvature = mixture.expect(kernels.density_derivatives, x)
    return -slope, -curvature


@np.errstate(all="ignore")
def mode(mixture: Mixture) -> Num:
    ops, rough = mixture.ops, mixture.converted(ARRAYS)
    if mixture.common_centre is not None:
        return mixture.common_centre

    def survey(points: Array) -> tuple[Array, Array, Array]:
        density, slope = rough.sampled(points).expect(kernels.density_and_slope, points)
        depth = -np.log(density)
        return -slope, depth, np.minimum(depth[:-1], depth[1:]) - _MODE_SLACK

    def refined(low: Num, high: Num) -> Num:
        centre = mixture.symmetric_about
        # A top that is flat to second order defeats Newton's method, but symmetry places it.
        if centre is not None and low <= centre <= high and ops.sign(_descent(centre, mixture)[1]) >= 0:
            return centre
        return solve_between(ops, _descent, low, high, mixture)

    # The grid follows each component until it has faded, or a trough and a mode could share one cell.
    modes = [refined(*map(ops.from_wide, bracket)) for bracket in minima(grid_over(mixture, 1 / 4, _FADED), survey)]
    return modes[0] if len(modes) == 1 else _lowest(ops, [(1 / mixture.density(x), x) for x in modes])[1]


def _mass_excess(x: Num, mixture: Mixture, whole: Num, remainder: Num, side: Num) -> tuple[Num, Num]:
    own_whole, own_remainder, density = mixture.split_tail(x, side)
    return side * ((own_whole - whole) + (own_remainder - remainder)), density


def _guess_other_end(mixture: Mixture, whole: Num, remainder: Num, side: Num) -> Guess:
    return quantiles.guess_quantile(mixture, whole + remainder, side)


def _other_end(mixture: Mixture, end: Num, level: Num, side: int) -> tuple[Num, Num]:
    """The other end of the interval that leaves the tail on `side` of `end` outside; and whether there is one."""
    ops = mixture.ops
    whole, remainder, _ = mixture.split_tail(end, side)
    whole, remainder = (1 - level) - whole, -remainder
    exists = whole + remainder > 0
    if ops.every(exists == 0):
        return end + ops.nan, exists
    return solve(
        ops, _mass_excess, _guess_other_end, mixture, whole, ops.where(exists, remainder, ops.nan), -side
    ), exists


def _imbalance(lower: Num, mixture: Mixture, level: Num) -> tuple[Num, Num]:
    ops = mixture.ops
    upper, exists = _other_end(mixture, lower, level, BELOW)
    if ops.every(exists == 0):
        return ops.one, ops.zero
    ends = [
        *mixture.expect(kernels.density_and_slope, lower),
        *mixture.expect(kernels.density_and_slope, upper),
    ]
    imbalance, slope = kernels.interval_imbalance(ops, *ends)
    return ops.where(exists, imbalance, 1), ops.where(exists, slope, 0)


@np.errstate(all="ignore")
def shortest_interval(mixture: Mixture, level: Num) -> tuple[Num, Num]:
    if mixture.common_centre is not None:
        return quantiles.lower(mixture, level), quantiles.upper(mixture, level)
    ops, rough, rough_level = mixture.ops, mixture.converted(ARRAYS), ARRAYS.cast(level)

    def survey(lower: Array) -> tuple[Array, Array, Array]:
        upper, exists = _other_end(rough, lower, rough_level, BELOW)
        heights = [rough.expect(kernels.density_and_slope, end)[0] for end in (lower, upper)]
        width = np.where(exists, upper - lower, np.inf)
        return np.where(exists, heights[0] - heights[1], 1), width, upper[:-1] - lower[1:]

    # Either end may sit on a narrow feature, so the scan takes each point as a lower and as an upper end.
    points = grid_over(mixture, 1 / 2, _FADED)
    if all(type(part) is Normal for _, part in mixture.terms):
        # Where a separate component weighs just the level, both ends lie far out in its tails.
        points = merged(points, grid_over(mixture, 4, 30))
    # Under heavy tails the answer may lie beyond every landmark, so some shares of the outside mass join in.
    shares = solve(ARRAYS, quantiles.excess, quantiles.guess_quantile, rough, _SHARES * ARRAYS.cast(1 - level), BELOW)
    grid = merged(points, shares, _other_end(rough, points, rough_level, ABOVE)[0])
    lowers = [solve_between(ops, _imbalance, *map(ops.from_wide, b), mixture, level) for b in minima(grid, survey)]
    intervals = [(lower, _other_end(mixture, lower, level, BELOW)[0]) for lower in lowers]
    _, lower, upper = _lowest(ops, [(upper - lower, lower, upper) for lower, upper in intervals])
    return lower, upper
