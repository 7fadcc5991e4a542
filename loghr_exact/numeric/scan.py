"""Scans in floats that bracket every candidate of a global search. Grids are by point, then row."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .ops import Num
from .wide import Array

_ZOOM_POINTS = 16
_MOST_ZOOMS = 16
"""Each zoom narrows a cell 16 times, so these reach the resolution of a double."""
_SUSPECT_DIP = 0.7
"""A parabola or a kink that reaches 0 between two points is, at the nearer one, below half its farther neighbour."""
_FINEST_STEP = 1e-9
"""Whole numbers closer than this share of their size are not told apart."""
_LINGERING = 0.5
"""A function lingers in a cell if, at both ends, it is nearer to 0 than this times the log of the ends' ratio."""
_FINEST_CELL = 0.035
"""Where each point is dear, a cell is no longer split once the log of its ends' ratio is this small."""
_SLIGHT = 1e-9
"""Stands for a value of which only the sign is known."""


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
    columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(number)) for pair in landmarks for number in pair))
    means, sds = np.stack(columns[0::2]), np.stack(columns[1::2])
    step = np.exp2(np.floor(np.log2(sds * spacing)))
    count = int(np.ceil(2 * reach / spacing)) + 1
    offsets = np.arange(-count, count + 1).reshape(-1, 1, 1)
    # Half a step for the rounding of the mean, and a whole one so that the last point lies past the reach.
    points = np.where((np.abs(offsets) - 1.5) * step <= reach * sds, (np.round(means / step) + offsets) * step, np.nan)
    return merged(points.reshape(-1, means.shape[1]))


def _at(grid: Array, index: Array) -> Array:
    """Each row's point at that row's index."""
    rows = np.arange(len(index))
    points: Array = np.broadcast_to(grid, (len(grid), len(rows)))[np.clip(index, 0, len(grid) - 1), rows]
    return points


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
    lost = unknown | np.isnan(slope).any(axis=0) | ~cells.any(axis=0)
    grid = np.where(lost, np.nan, grid)
    return [Bracket(_at(grid, index), _at(grid, index + 1)) for index in _marked(cells)]


def _dips(values: Array, noise: float) -> Array:
    """The points where a function turns back so near 0 that it may have crossed between two of them."""
    size, above = np.abs(values), values >= 0
    nearer, farther = np.minimum(size[:-2], size[2:]), np.maximum(size[:-2], size[2:])
    same_sign = (above[:-2] == above[1:-1]) & (above[1:-1] == above[2:])
    inner = same_sign & (size[1:-1] <= nearer) & (size[1:-1] < _SUSPECT_DIP * farther) & (nearer > noise)
    return np.pad(inner, ((1, 1), (0, 0)))


def _places(values: Array) -> Array:
    return np.arange(len(values))[:, None]


class Crossing(NamedTuple):
    bracket: Bracket
    direction: Array
    """+1 rising, -1 falling, 0 if it never crosses, NaN if floats cannot tell."""
    first_sign: Array
    """Of the first value that is beyond the noise; 0 if none is."""


def first_crossing(function: Callable[[Array], Num], grid: Array, noise: float) -> Crossing:
    """Where a function first changes sign. Values within the noise at either end of the grid count for nothing."""
    for _ in range(_MOST_ZOOMS):
        values = np.broadcast_arrays(np.asarray(function(grid)), grid)[0]
        places, signs = _places(values), np.where(np.abs(values) <= noise, 0, np.sign(values))
        start = np.argmax(signs != 0, axis=0)
        first_sign = _at(signs, start)
        turned = signs * first_sign < 0
        end = np.where(turned.any(axis=0), np.argmax(turned, axis=0), len(values))
        suspects = _dips(values, noise) & (places < end)
        if not suspects.any():
            break
        grid = merged(grid, *(_zoom(grid, index) for index in _marked(suspects)))
    last_before = np.where((signs != 0) & (places < end), places, 0).max(axis=0)
    touches = ((signs == 0) & (start < places) & (places < last_before)).any(axis=0)
    unknown = np.isnan(values).any(axis=0) | touches | suspects.any(axis=0)
    direction = np.where(unknown, np.nan, np.where(end < len(values), -first_sign, 0))
    return Crossing(Bracket(_at(grid, last_before), _at(grid, end)), direction, first_sign)


def last_shortfall(function: Callable[[Array], Num], grid: Array, noise: float, most: float) -> tuple[Array, Array]:
    """The last whole number at which a function is below 0 beyond doubt (0 if none, NaN if floats cannot tell).

    Also, by point and row, the later numbers at which it is within the noise of 0; the other points are NaN.
    A shortfall at `most` or beyond is not placed exactly.
    """
    for _ in range(_MOST_ZOOMS):
        values, grid = np.broadcast_arrays(np.asarray(function(grid)), grid)
        scanned, places = grid, _places(values)
        last = np.where(values < -noise, places, -1).max(axis=0)
        shortfall = np.where(last < 0, 0, _at(grid, last))
        doubtful = (np.abs(values) <= noise) & (places > last)
        turns_clear = doubtful & ~np.roll(doubtful, -1, axis=0)
        around = (_dips(values, noise) & (places > last)) | (places == last) | turns_clear
        steps = np.diff(grid, axis=0, prepend=grid[:1], append=grid[-1:])
        has_room = np.maximum(steps[:-1], steps[1:]) > np.maximum(1, _FINEST_STEP * grid)
        suspects = around & has_room & (shortfall < most)
        if not suspects.any():
            break
        kept = np.where(places < last, np.nan, grid)
        grid = merged(kept, *(np.round(_zoom(grid, index)) for index in _marked(suspects)))
    unknown = (np.isnan(values) & (places > last)).any(axis=0) | suspects.any(axis=0)
    return np.where(unknown & (shortfall < most), np.nan, shortfall), np.where(doubtful, scanned, np.nan)


def _suspect_cells(grid: Array, values: Array, last: Array) -> Array:
    """From `last` on: those beside a dip, and those so near 0 that a dip would not show at their ends."""
    width, dips = np.log(grid[1:] / grid[:-1]), _dips(values, 0) & (_places(values) > last)
    lingers = np.maximum(np.abs(values[:-1]), np.abs(values[1:])) < _LINGERING * width
    lingers &= (width > _FINEST_CELL) & (_places(width) >= last)
    cells: Array = (dips[:-1] | dips[1:] | lingers) & (np.diff(grid, axis=0) > 1)
    return cells


def _split(function: Callable[[Array], Array], grid: Array, values: Array, cells: Array) -> tuple[Array, Array]:
    """The grid and its values, with these cells cut in four at whole numbers. Only the new points are evaluated."""
    low, high = grid[:-1], grid[1:]
    cuts = (np.clip(np.round(low + (high - low) * quarters / 4), low + 1, high - 1) for quarters in (1, 2, 3))
    new = merged(*(np.where(cells, cut, np.nan) for cut in cuts))
    at_new = function(np.where(np.isnan(new), np.nanmin(new), new))
    points, values = np.concatenate([grid, new]), np.concatenate([values, at_new])
    finer = merged(points)
    return finer, np.stack([_at(values, np.argmax(points == point, axis=0)) for point in finer])


def last_shortfall_if_dear(
    function: Callable[[Array], Array], grid: Array, most: float, falls_short: Callable[[int], bool] | None
) -> Array:
    """The last whole number at which a function is below 0 (0 if none), with few evaluations after a coarse grid.

    The function is NaN where floats cannot tell its sign. Then `falls_short` decides for a lone row, and without it
    the row is NaN. A shortfall at `most` or beyond is not placed exactly.
    """

    def survey(points: Array, values: Array) -> tuple[Array, Array, Array, Array]:
        """The points, the values, each row's last index below 0, and whether a later one is in doubt."""
        values, points = map(np.array, np.broadcast_arrays(values, points))
        for place in reversed(range(len(values))):
            if falls_short is None or values[place].item() < 0:
                break
            if np.isnan(values[place].item()) and falls_short(int(points[place].item())):
                values[place] = -_SLIGHT
                break
            values[place] = np.nan_to_num(values[place], nan=_SLIGHT)
        last = np.where(values < 0, _places(values), -1).max(axis=0)
        return points, values, last, (np.isnan(values) & (_places(values) > last)).any(axis=0)

    values = function(grid)
    for _ in range(_MOST_ZOOMS):
        grid, values, last, unknown = survey(grid, values)
        low = np.where(last < 0, 0, _at(grid, last))
        suspects = _suspect_cells(grid, values, last) & (grid[:-1] < most)
        if not suspects.any():
            break
        grid, values = _split(function, grid, values, suspects)
    unknown |= suspects.any(axis=0)
    high, at_low, at_high = _at(grid, last + 1), _at(values, last), _at(values, last + 1)
    rounds = 0
    while (is_open := (high - low > 1) & (low > 0) & (low < most) & ~unknown).any():
        # Two neighbours, where a line in the root of the number crosses. Every third round halves, to be sure to end.
        rounds += 1
        share = at_low / (at_low - at_high) if rounds % 3 else 0.5
        guess = np.clip(np.floor((np.sqrt(low) + share * (np.sqrt(high) - np.sqrt(low))) ** 2), low, high - 1)
        pair = np.where(is_open, guess, np.clip(low, 1, most)) + np.array([[0], [1]])
        pair, values, last, in_doubt = survey(pair, function(pair))
        rises, falls = is_open & (last >= 0), is_open & (last < 1)
        low, at_low = np.where(rises, _at(pair, last), low), np.where(rises, _at(values, last), at_low)
        high, at_high = np.where(falls, _at(pair, last + 1), high), np.where(falls, _at(values, last + 1), at_high)
        unknown |= is_open & in_doubt
    return np.where(unknown & (low < most), np.nan, low)
