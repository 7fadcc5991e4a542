"""Scans in floats that bracket every candidate of a global search. Grids are by point, then row."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .ops import Num
from .wide import Array

_ZOOM_POINTS = 16


class Bracket(NamedTuple):
    low: Array
    high: Array


def merged(*grids: Array) -> Array:
    """The distinct finite points of each row, ascending. Shorter rows repeat their last point."""
    rows = np.broadcast_shapes(*(grid.shape[1:] for grid in grids))
    points = np.concatenate([np.broadcast_to(grid, (len(grid), *rows)) for grid in grids])
    points = np.sort(np.where(np.isfinite(points), points, np.nan), axis=0)
    points[1:][points[1:] == points[:-1]] = np.nan
    points = np.sort(points, axis=0)[: max(2, np.isfinite(points).sum(axis=0).max())]
    return np.fmax.accumulate(points, axis=0)


def lattice(landmarks: Sequence[tuple[Num, Num]], spacing: float, reach: float) -> Array:
    """Points within `reach` sd of each (mean, sd), at most `spacing` sd apart.

    They lie on powers of two, so components that overlap share them and the grid stays small.
    """
    means, sds = np.split(
        np.stack(np.broadcast_arrays(np.zeros(1), *(n for pair in zip(*landmarks, strict=True) for n in pair))[1:]), 2
    )
    step = np.exp2(np.floor(np.log2(sds * spacing)))
    count = int(np.ceil(2 * reach / spacing)) + 1
    offsets = np.arange(-count, count + 1).reshape(-1, 1, 1)
    points = np.where((np.abs(offsets) - 1.5) * step <= reach * sds, (np.round(means / step) + offsets) * step, np.nan)
    return merged(points.reshape(-1, means.shape[1]))


def _at(grid: Array, index: Array) -> Array:
    """Each row's point at that row's index."""
    return np.broadcast_to(grid, (len(grid), len(index)))[np.clip(index, 0, len(grid) - 1), np.arange(len(index))]


def _marked(cells: Array) -> Iterator[Array]:
    """The index of each row's first marked cell, then of its second, and so on. Rows with fewer repeat their first."""
    rank = np.cumsum(cells, axis=0)
    for count in range(1, max(1, rank[-1].max()) + 1):
        yield np.argmax(rank >= np.where(rank[-1] >= count, count, 1), axis=0)


def _zoom(grid: Array, index: Array) -> Array:
    return np.linspace(_at(grid, index - 1), _at(grid, index + 2), 3 * _ZOOM_POINTS + 1)


def minima(grid: Array, survey: Callable[[Array], tuple[Array, Array, Array]]) -> list[Bracket]:
    """Brackets of the local minima that could be the lowest, in order. NaN in a row that floats cannot survey.

    `survey` gives the sign of the slope at each point, the value there, and a lower bound for each cell.
    """
    for zoomed in (False, True):
        slope, value, bound = survey(grid)
        cells = (slope[:-1] < 0) & (slope[1:] >= 0) & (bound <= np.fmin.reduce(value, axis=0))
        # A second look, closer, separates twin minima within one cell.
        if not zoomed:
            unknown = np.isnan(slope).any(axis=0)
            grid = merged(*(_zoom(grid, index) for index in _marked(cells)))
    lost = np.where(unknown | np.isnan(slope).any(axis=0) | ~cells.any(axis=0), np.nan, 0)
    return [Bracket(_at(grid, index) + lost, _at(grid, index + 1) + lost) for index in _marked(cells)]


def beyond_noise(values: Array, noise: Array) -> Array:
    """Each value too small to trust gives way to the last one before it that is not; at the start, to the first."""
    trusted = ~(np.abs(values) <= noise)
    places = np.where(trusted, np.arange(len(values))[:, None], np.argmax(trusted, axis=0))
    return np.take_along_axis(values, np.maximum.accumulate(places, axis=0), axis=0) * trusted.any(axis=0)


def first_crossing(function: Callable[[Array], Array], grid: Array) -> tuple[Bracket, Array]:
    """The first cell in which a function changes sign, and how: +1 rising, -1 falling, 0 never, NaN unknown."""
    values = function(grid) + 0 * grid
    for _ in range(6):
        # Where the function turns back just short of 0, it may have crossed between two points.
        size, above = np.abs(values), values >= 0
        dips = (size[1:-1] <= np.minimum(size[:-2], size[2:])) & (above[:-2] == above[2:]) & (above[2:] == above[1:-1])
        depth = np.where(dips, size[1:-1] / np.maximum(size[:-2], size[2:]), 1)
        if not (depth < 0.7).any():
            break
        grid = merged(grid, _zoom(grid, np.argmin(depth, axis=0)))
        values = function(grid) + 0 * grid
    changes = np.diff((values >= 0).astype(float), axis=0)
    index = np.argmax(changes != 0, axis=0)
    direction = np.where(np.isnan(values).any(axis=0), np.nan, _at(changes, index))
    return Bracket(_at(grid, index), _at(grid, index + 1)), direction
