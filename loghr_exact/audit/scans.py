"""The scans of the global searches, where the answer lies in any cell of the grid, the first and the last included."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..numeric.scan import Bracket, first_crossing, minima
from ..numeric.wide import Array
from .checks import Check, witness

TOPIC = "Scans"
_GRID = np.linspace(0, 1, 9)[:, None]
_PLACES = np.array([0.0001, 0.13, 0.51, 0.88, 0.9999])
"""Of the minimum or the root, in each row."""


def _of_minimum() -> Bracket:
    def survey(points: Array) -> tuple[Array, Array, Array]:
        gap = points - _PLACES
        return gap, gap * gap, np.zeros_like(gap[1:])

    (bracket,) = minima(_GRID, survey)
    return bracket


def _of_crossing() -> Bracket:
    return first_crossing(lambda points: points - _PLACES, _GRID, 1e-12).bracket


def _faults(scan: Callable[[], Bracket]) -> list[str]:
    cell = _GRID[1, 0]
    return [
        f"{low} to {high} is no close bracket of {place}"
        for place, low, high in zip(_PLACES, *scan(), strict=True)
        if not low <= place <= high <= low + cell
    ]


def checks() -> Iterator[Check]:
    for what, scan in (("minimum", _of_minimum), ("change of sign", _of_crossing)):
        yield witness(TOPIC, what, f"A scan brackets a {what} in any cell of its grid.", partial(_faults, scan))
