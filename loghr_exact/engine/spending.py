"""Success boundaries that spend the type I error look by look. They do not depend on the prior.

The trials that are still running are carried forward once, as in `paths`. So each step of the search for a boundary is
one sum. The grids are laid out before the later boundaries are known, from the limits within which those must lie.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.grids import Grid, RecordsGrids, Weighted, largest, panels
from ..numeric.ops import Num, Ops
from ..numeric.roots import Guess, solve
from .boundaries import Boundaries
from .mixture import BELOW, total
from .parts import Normal
from .paths import SPARE_SHARE, Stage, carried, halvings_at, stages_of

_BRACKET_PARTS = 100
"""A bracket is widened by an se over this, or its ends would meet where earlier looks spend next to nothing."""
_LEAST_SHARE = 1e-4
"""A look that adds less than this share of what is spent by then has lost four of a float's digits."""
_RISE_TO_THE_EDGE = 1.25
"""The panels are fine enough that an integrand at a boundary is less than this many times that at the nearest node."""


class _Look(NamedTuple):
    """A look whose boundary is to be found."""

    var: Num
    to_spend: Num
    by_then: Num
    low: Num
    """The boundary if the earlier stops took none of the trials beyond it,"""
    high: Num
    """and if they took all that they spent."""

    def guess(self, ops: Ops) -> Guess:
        sd = ops.sqrt(self.var)
        low, high = self.low - sd / _BRACKET_PARTS, self.high + sd / _BRACKET_PARTS
        return Guess((low + high) / 2, high - low, sd, low, high)


class _Arrivals(NamedTuple):
    """The trials that reach a look at the null, by their estimate at the look before."""

    ops: Ops
    look: _Look
    grid: Grid
    """Its weights include the density of those trials."""
    estimate: Normal
    """At this look, from each node."""

    def converted(self, ops: Ops) -> "_Arrivals":
        def in_floats(numbers: Num) -> np.ndarray:
            return np.asarray(numbers, dtype=float)

        grid = Weighted(*map(in_floats, cast(Weighted, self.grid)))
        estimate = Normal(ops.wide, in_floats(self.estimate.mean), in_floats(self.estimate.var))
        return _Arrivals(ops, _Look(*map(ops.cast, self.look)), grid, estimate)

    def spent(self, boundary: Num) -> tuple[Num, Num]:
        """The chance of a first success at this look, and its slope in the boundary."""
        ops, wide = self.ops, self.ops.wide
        at_nodes = self.estimate.tail_and_density(wide.cast(boundary), BELOW)
        chance, slope = (self.grid.total(np.asarray(values)) for values in at_nodes)
        chance = chance * (1 + wide.tolerance * wide.unit_error) if ops.rigorous else chance
        return ops.from_wide(chance), ops.from_wide(slope)


def _overspending(boundary: Num, arrivals: _Arrivals) -> tuple[Num, Num]:
    """And its slope. On the log scale, where a tail is nearly a straight line."""
    chance, slope = arrivals.spent(boundary)
    return arrivals.ops.log(chance / arrivals.look.to_spend), slope / chance


def _boundary(arrivals: _Arrivals, in_floats: Num | None) -> Num:
    """The recorder keeps the equation without its slope, since the audit cannot differentiate an integral."""
    ops = arrivals.ops
    if ops.recorder and in_floats is not None:
        return ops.recorder.found_root(lambda boundary: arrivals.spent(boundary)[0] - arrivals.look.to_spend, in_floats)
    return solve(ops, _overspending, lambda given: given.look.guess(given.ops), arrivals)


def _looks(ops: Ops, variances: Sequence[Num], spent: Sequence[Num], null: Num) -> list[_Look]:
    looks = []
    for var, before, by_then in zip(variances, [ops.zero, *spent], spent, strict=False):
        chances = by_then - before, by_then
        ops.check_sign(chances[0], _LEAST_SHARE, ops.maximum(by_then, ops.tiny))
        looks.append(_Look(var, *chances, *(null + ops.sqrt(var) * ops.norm_ppf(chance) for chance in chances)))
    return looks


def _reach(ops: Ops, looks: Sequence[_Look]) -> int:
    """How many sd above every boundary the trials are too few to matter to what any look spends."""
    log_share = max(largest(ops.log(look.by_then / look.to_spend)) for look in looks)
    return math.ceil(math.sqrt(2 * (log_share - math.log(float(ops.wide.tolerance) * SPARE_SHARE))))


def _grid(ops: Ops, stage: Stage, cut: Num, null: Num) -> Grid:
    """From a look's boundary up to the cut.

    The boundary's error goes into the nearest weight. Were it in every node, it would grow by some bits at each look.
    """
    wide, boundary = ops.wide, stage.look.success
    assert boundary is not None
    start = ops.point(boundary)
    layout = wide.cast(start), ops.point(cut), stage.sd, (halvings_at(wide, stage, BELOW, [null]), 0)
    if ops.recorder:
        return cast(RecordsGrids, ops.recorder).grid(f"estimate_{stage.at + 1}", (boundary, None), *layout)
    grid = panels(wide, *layout)
    grid.weights[0] += _RISE_TO_THE_EDGE * wide.cast(boundary - start)
    return grid


@np.errstate(all="ignore")
def spent_boundaries(ops: Ops, variances: Sequence[Num], spent: Sequence[Num], null: Num) -> list[Num]:
    """`spent` is the type I error by each look, and rises."""
    if not (ops.rigorous or ops.recorder):  # Rows that differ at one look have different grids at all of them.
        null = null + 0 * total([*variances, *spent])
    looks = _looks(ops, variances, spent, null)
    boundaries = [looks[0].low]
    if len(looks) == 1:
        return boundaries
    wide, reach, highest = ops.wide, _reach(ops, looks), reduce(ops.maximum, [look.high for look in looks])
    in_floats = ops.recorder and spent_boundaries(
        ARRAYS, list(map(ARRAYS.cast, variances)), list(map(ARRAYS.cast, spent)), ARRAYS.cast(null)
    )
    running: Grid | None = None
    for stage in stages_of(ops, {at: Boundaries(look.var, look.low, None) for at, look in enumerate(looks)}):
        at, var = stage.at, stage.look.var
        cut = highest + ops.sqrt(kernels.bridge_variance(ops, var, variances[-1])) * reach
        grid = _grid(ops, stage._replace(look=Boundaries(var, boundaries[-1], None)), cut, null)
        if running:
            bridge_sd = ops.sqrt(kernels.bridge_variance(ops, variances[at - 1], var))
            grid = grid.weighted(carried(wide, running, grid.nodes, bridge_sd, reach))
        running, (mean, var, next_var) = grid, map(wide.cast, (null, var, variances[at + 1]))
        at_null = grid.weighted(np.asarray(Normal(wide, mean, var).density(grid.nodes)))
        estimate = Normal(wide, *kernels.next_look(wide, mean, wide.zero, grid.nodes, var, next_var))
        arrivals = _Arrivals(ops, looks[at + 1], at_null, estimate)
        boundaries.append(_boundary(arrivals, in_floats[at + 1] if in_floats else None))
    return boundaries
