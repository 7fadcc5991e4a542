"""The trials that are still running after each look, by numerical integration from one look to the next.

Given its latest estimate, the chance that a trial has not stopped is the same for every true effect. So it is computed
once, at the nodes of a grid between each look's boundaries. Every sum has positive terms, so small chances keep their
digits.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from ..generated import kernels
from ..numeric.grids import Grid, RecordsGrids, Weighted, aligned, halvings, largest, panels
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.wide import Array, WideOps
from .boundaries import Boundaries, Stops
from .mixture import ABOVE, BELOW, Mixture, total
from .parts import Normal

SPARE_SHARE = 1e-3
"""A side without a boundary is cut off where the trials beyond it are this share of the tolerance."""
FARTHEST_CUT = 600
"""In sd. A chance that needs more is below 1e-78000."""
LOOSER_VARIANCE = 100**2
"""These integrals promise 10 digits, not 12, so a boundary may lie 100 times as many sd from 0 as in a closed form."""
_DENSE_PAIRS, _DENSE_PAIRS_OF_BALLS = 20_000, 2_000
"""With more pairs of nodes than this, it pays to find out which of them are negligible."""
VANISHING = 40
"""In sd. The chance of going further, 4e-350, is 0 in a double."""
_FAR_BEYOND = 8
"""Boundaries are brought in once one is this many times as far out as any trial goes."""


class Stage(NamedTuple):
    """A look that is not the last."""

    at: int
    """Its index among all the looks."""
    look: Boundaries
    sd: Num
    """Of the narrowest normal factor in its integrands: the bridges from the look before and to the look after."""
    far_ends: dict[int, Num]
    """On each side, the farthest boundary that draws the trials which count, or pushes them, that way."""


def stages_of(ops: Ops, looks: Mapping[int, Boundaries]) -> list[Stage]:
    listed, stages = list(looks.values()), []
    steps = [kernels.bridge_variance(ops, one.var, other.var) for one, other in pairwise(listed)]
    for place, index in enumerate(list(looks)[:-1]):
        var = 1 / total([1 / step for step in steps[max(0, place - 1) : place + 1]])
        later = [look.boundary(side) for look in listed[place + 1 :] for side in (BELOW, ABOVE)]
        far_ends = {}
        for side, extreme in ((BELOW, ops.minimum), (ABOVE, ops.maximum)):
            pushing = [look.boundary(-side) for look in listed[: place + 1]]
            far_ends[side] = reduce(extreme, [end for end in later + pushing if end is not None])
            ops.check_resolves([far_ends[side]], [var * LOOSER_VARIANCE])
        stages.append(Stage(index, listed[place], ops.sqrt(var), far_ends))
    return stages


def halvings_at(wide: WideOps, stage: Stage, side: int, effects: Sequence[Num]) -> int:
    """The integrand is steep at a boundary when a later boundary, or the true effect, lies far beyond it."""
    if (end := stage.look.boundary(side)) is None:
        return 0
    by_boundaries = largest(side * (end - stage.far_ends[side]) / stage.sd)
    by_effects = max(largest(side * (end - effect) * stage.sd / stage.look.var) for effect in effects)
    return halvings(wide, by_boundaries + by_effects)


def carried(wide: WideOps, before: Grid, points: Array, sd: Num, reach: float) -> Array:
    """The chance of having passed the look before, given each of these estimates at this one."""

    def over(window: slice, some: Array) -> Array:
        densities = kernels.normal_density(wide, some, sd, before.nodes[window, None])
        return before.total(np.asarray(densities), window)

    most_pairs = _DENSE_PAIRS_OF_BALLS if wide.rigorous else _DENSE_PAIRS
    if not isinstance(before, Weighted) or len(before.nodes) * points.size <= most_pairs:
        return over(slice(None), points)
    origin, log_weights = wide.point(points[:1]), wide.log(before.weights).astype(float)[:, None]
    nodes, targets = (np.asarray((x - origin) / sd, dtype=float) for x in (before.nodes, points))
    chances = []
    for start in range(0, len(points), wide.order):
        panel = slice(start, start + wide.order)
        logs = log_weights - (nodes[:, None] - targets[panel][[0, -1]]) ** 2 / 2
        matters = ~(logs < logs.max(axis=0) - reach * reach / 2).reshape(len(logs), -1).all(axis=1)
        chances.append(over(slice(matters.argmax(), len(matters) - matters[::-1].argmax()), points[panel]))
    return np.concatenate(chances)


class Paths:
    """`reach` is how many sd beyond every boundary a side that has none is cut off."""

    def __init__(
        self,
        ops: Ops,
        looks: Mapping[int, Boundaries],
        stages: list[Stage],
        finer: Sequence[tuple[int, int]],
        reach: float,
    ) -> None:
        self.ops, self.looks = ops, list(looks.values())
        self.exits: list[dict[tuple[int, int], Num]] = []
        """For each look: the boundary on each side, under the index of the look at which those trials stop."""
        self.grids: list[Grid] = []
        wide, last_var = ops.wide, self.looks[-1].var
        numbers = [x for look in self.looks for x in (look.var, *map(look.boundary, (BELOW, ABOVE))) if x is not None]
        rows = np.zeros(np.broadcast_shapes((1,), *(np.shape(np.asarray(x)) for x in numbers)), np.int64)
        for place, (index, look, sd, far_ends) in enumerate(stages):
            beyond = ops.sqrt(kernels.bridge_variance(ops, look.var, last_var)) * reach
            ends = {side: look.boundary(side) for side in (BELOW, ABOVE)}
            limits = {side: ops.point(far_ends[side] - side * beyond) if x is None else x for side, x in ends.items()}
            # A trial beyond a cut is as good as certain to stop at the next boundary on that side.
            stopping = {side: self._next_stop(looks, index, side) for side in limits}
            self.exits.append({(at, side): limits[side] for side, at in stopping.items() if at is not None})
            grid = self._grid(place, ends, (wide.cast(limits[BELOW]) + rows, limits[ABOVE], sd, finer[place]))
            if place:
                bridge_sd = ops.sqrt(kernels.bridge_variance(ops, self.looks[place - 1].var, look.var))
                grid = grid.weighted(carried(wide, self.grids[-1], grid.nodes, bridge_sd, reach))
            self.grids.append(grid)
        last = {side: self.looks[-1].boundary(side) for side in (BELOW, ABOVE)}
        self.exits.append({(max(looks), side): end for side, end in last.items() if end is not None})

    @staticmethod
    def _next_stop(looks: Mapping[int, Boundaries], first: int, side: int) -> int | None:
        return next((at for at, look in looks.items() if at >= first and look.boundary(side) is not None), None)

    def _grid(self, place: int, ends: dict[int, Num | None], layout: tuple[Num, Num, Num, tuple[int, int]]) -> Grid:
        recorder = self.ops.recorder
        if not recorder:
            return panels(self.ops.wide, *layout)
        return cast(RecordsGrids, recorder).grid(f"estimate_{place + 1}", (ends[BELOW], ends[ABOVE]), *layout)

    def stops(self, ops: Ops, mean: Num, var: Num, sides: Sequence[int] = (BELOW, ABOVE)) -> Stops:
        """Where θ is normal with this mean and variance, which may be arrays in `ops`."""
        wide, theta = ops.wide, Normal(ops, mean, var)
        first = theta.predictive(self.looks[0].var)
        stops = {key: first.tail(end, key[1]) for key, end in self.exits[0].items() if key[1] in sides}
        mean, var = wide.cast(mean), wide.cast(var)
        axes = 1 + max(np.ndim(mean), np.ndim(var), self.grids[0].nodes.ndim - 1) if self.grids else 0
        for grid, look, following, exits in zip(self.grids, self.looks, self.looks[1:], self.exits[1:], strict=False):
            x, look_var = aligned(grid.nodes, axes), wide.cast(look.var)
            density = Normal(wide, mean, var).predictive(look_var).expect(kernels.normal_density, x)
            then = Normal(wide, *kernels.next_look(wide, mean, var, x, look_var, wide.cast(following.var)))
            for key, end in exits.items():
                if key[1] in sides:
                    summed = grid.total(np.asarray(density * then.tail(wide.cast(end), key[1])))
                    chance = ops.from_wide(summed * (1 + wide.tolerance * wide.unit_error) if ops.rigorous else summed)
                    stops[key] = stops[key] + chance if key in stops else chance
        return stops

    def success(self, ops: Ops, mean: Num, sd: Num) -> Num:
        """The chance of success at any look. It has the form of a kernel, so that a prior can average it."""
        return total(self.stops(ops, mean, sd * sd, (BELOW,)).values())


def _brought_in(ops: Ops, look: Boundaries, limit: int) -> Boundaries:
    """With its boundaries held within ± `limit`."""

    def held(end: Num | None) -> Num | None:
        return None if end is None else ops.maximum(ops.cast(-limit), ops.minimum(end, ops.cast(limit)))

    return Boundaries(look.var, held(look.success), held(look.futility))


def _limit_of_trials(ops: Ops, looks: Collection[Boundaries], truth: Mixture, effects: Sequence[Num]) -> int | None:
    """How far from 0 any estimate goes, if some boundary is so far beyond it that a grid to there would be vast.

    A very firm prior gives such boundaries. Bringing them in changes only chances that are too small for a double.
    """
    if ops.is_retry or ops.recorder or not all(type(part) is Normal for _, part in truth.terms):
        return None
    widest = max(largest(part.var) for _, part in truth.terms), max(largest(look.var) for look in looks)
    farthest = max(largest(abs(effect)) for effect in effects) + VANISHING * sum(map(math.sqrt, widest))
    ends = [end for look in looks for side in (BELOW, ABOVE) if (end := look.boundary(side)) is not None]
    return math.ceil(farthest) if max(largest(abs(end)) for end in ends) > _FAR_BEYOND * farthest else None


def on_paths(
    ops: Ops,
    looks: Mapping[int, Boundaries],
    known: dict[object, Paths],
    truth: Mixture,
    further_effects: Sequence[Num],
    compute: Callable[[Paths], Stops],
) -> Stops:
    """Run `compute`. If a chance that takes in the trials beyond a cut is small, move the cut out and run it again."""
    effects = [*further_effects, *truth.extreme_means()]
    if limit := _limit_of_trials(ops, looks.values(), truth, effects):
        looks = {at: _brought_in(ops, look, limit) for at, look in looks.items()}
    wide, stages = ops.wide, stages_of(ops, looks)
    finer = tuple((halvings_at(wide, s, BELOW, effects), halvings_at(wide, s, ABOVE, effects)) for s in stages)
    reach = math.ceil(math.sqrt(-2 * math.log(float(wide.tolerance) * SPARE_SHARE)))
    cut_sides = {
        side
        for stage in stages
        for side in (BELOW, ABOVE)
        if stage.look.boundary(side) is None and Paths._next_stop(looks, stage.at, side) is not None
    }
    while reach <= FARTHEST_CUT:
        if (finer, reach, limit) not in known:
            known[finer, reach, limit] = Paths(ops, looks, stages, finer, reach)
        stops = compute(known[finer, reach, limit])
        if limit:  # The true effect, or any look's estimate, may have gone further on either side.
            beyond = 2 * (len(looks) + 2) * ops.norm_cdf(ops.cast(-VANISHING)) * wide.unit_error
            stops = {key: chance + beyond for key, chance in stops.items()}
        misplaced = ops.norm_cdf(ops.cast(-reach))
        if not any(ops.some(misplaced > wide.tolerance * x) for (_, side), x in stops.items() if side in cut_sides):
            return stops
        reach *= 2
    raise Undecided
