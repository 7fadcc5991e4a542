"""Fixed Gauss-Legendre panels, for integrands whose finest feature is known beforehand."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from .ops import Num, Undecided
from .wide import Array, WideOps

_PANEL_WIDTH = 1.6
"""In sd of the narrowest normal factor, times √order. The rule's error is then 2^(-2.4 order), which is enough."""
_MOST_PANELS = 20_000
EVERY_NODE = slice(None)


class Grid(Protocol):
    @property
    def nodes(self) -> Array:
        """By node, then row."""

    def weighted(self, factors: Array) -> "Grid":
        """The same grid, with these factors in every integrand."""

    def total(self, values: Array, window: slice = EVERY_NODE) -> Array:
        """The integral of what has these values at the nodes in the window, and is negligible outside it."""


def aligned(by_node: Array, axes: int) -> Array:
    """An array by node and row, with new axes between them until it has this many."""
    return by_node.reshape(len(by_node), *[1] * (axes - by_node.ndim), *by_node.shape[1:])


class RecordsGrids(Protocol):
    def grid(self, variable: str, ends: tuple[Num | None, Num | None], /, *layout: Any) -> Grid:
        """A grid whose integrals keep their integrands and their ends. An end of None is infinite."""


class Weighted(NamedTuple):
    nodes: Array
    weights: Array

    def weighted(self, factors: Array) -> "Weighted":
        return Weighted(self.nodes, self.weights * factors)

    def total(self, values: Array, window: slice = EVERY_NODE) -> Array:
        return np.asarray((aligned(self.weights[window], values.ndim) * values).sum(axis=0))


def largest(values: Num) -> float:
    """Over all rows, and at least 0. Rows that have failed do not count."""
    return float(np.fmax.reduce(np.asarray(values, dtype=float), axis=None, initial=0))


def halvings(ops: WideOps, slope: Num) -> int:
    """How often to halve the panel at an end where the log of the integrand falls by this much for each sd."""
    return math.ceil(math.log2(max(1, largest(slope) / math.sqrt(ops.order))))


def panels(ops: WideOps, low: Num, high: Num, sd: Num, finer: tuple[int, int]) -> Weighted:
    """From low to high, fine enough for a normal of this sd. The first and last panel are halved `finer` times."""
    count = largest((high - low) / sd) / (_PANEL_WIDTH * math.sqrt(ops.order))
    if count > _MOST_PANELS:
        raise Undecided
    count = max(1, math.ceil(count))
    first, last = (0.5 ** np.arange(1, times + 1) for times in finer)
    edges = ops.cast(np.unique(np.concatenate([np.arange(count + 1), first, count - last])))[:, None]
    nodes, weights = ops.panel_rule[0], ops.panel_rule[1][0]
    halves = (edges[1:] - edges[:-1]) / 2
    places, shares = ((edges[:-1] + halves * (1 + nodes)) / count).ravel(), (halves * weights / count).ravel()
    width = np.atleast_1d(ops.cast(high - low))
    return Weighted(low + aligned(places, 1 + width.ndim) * width, aligned(shares, 1 + width.ndim) * width)
