"""The distribution of a continuous prior's hyperparameter, and integrals over it by adaptive quadrature."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..lazy import lazy
from ..numeric.ops import Num
from ..numeric.quadrature import Rule, rule_over, stacked
from ..numeric.wide import Array, WideOps
from .families import Family, Nodes
from .parts import Normal

_FIRST_REACH = 100.0
"""The offsets that the first panels cover: 43 orders of magnitude or more on each side of the hyperprior's peak."""
_PANEL_GROWTH = 3.3
"""Each first panel ends at most this many times as far from the peak as the last, so a few cover the whole reach."""
_NOTHING = np.empty(0)


class Measure:
    """The distribution of the hyperparameter, given the studies and the estimate."""

    def __init__(self, ops: WideOps, family: Family, estimate: Normal | None) -> None:
        self.ops, self.family, self.estimate = ops, family.converted(ops), estimate and estimate.converted(ops)
        self._last_density = _NOTHING, _NOTHING

    @property
    def limits(self) -> tuple[float, float]:
        """Of the offset. A value with an upper bound only nears it, so nothing overflows on that side."""
        return -self.ops.log_range, math.inf if self.family.hyperprior.has_upper_bound else self.ops.log_range

    def nodes(self, offset: Array) -> Nodes:
        return self.family.nodes(self.ops, offset, self.estimate)

    @lazy
    def row_axes(self) -> int:
        numbers = [n for normal in (self.estimate, *self.family.normals) if normal for n in (normal.mean, normal.var)]
        return max(1, *(np.asarray(number).ndim for number in numbers))

    @lazy
    def rule(self) -> Rule:
        """Panels that widen geometrically on both sides of the hyperprior's peak, to be refined as needed."""
        width = np.minimum(np.asarray(self.family.width, dtype=float), 1.0)
        count = math.ceil(math.log(_FIRST_REACH / width.min(), _PANEL_GROWTH))
        steps = np.linspace(0, 1, count + 1).reshape(-1, *[1] * self.row_axes)
        right = width * (_FIRST_REACH / width) ** steps
        edges = np.concatenate([-right[::-1], np.zeros_like(right[:1]), right])
        return rule_over(
            self.ops, "offset", edges, lambda offset: list(map(np.asarray, self.nodes(offset))), limits=self.limits
        )

    @lazy
    def log_total(self) -> Array:
        # A hyperprior alone is normalised already, and its tail may be longer than floats reach.
        return self.rule.log_integral() if self.estimate or self.family.studies else self.ops.cast(0)

    def _density(self, columns: Array) -> Array:
        """At the nodes. One integral after another asks for it on the same panels."""
        known, density = self._last_density
        if columns is not known:
            density = self.ops.exp(columns[:, :, 0] - self.log_total)
            self._last_density = columns, density
        return density

    def expect(self, function: Callable[[Nodes], Any], extra_axes: int = 0, floor: Num = 0) -> Array:
        """The mean of each result of `function`, whose arguments may have axes in front of the rows."""
        _ = self.log_total  # This refines the panels, so it comes first.

        def integrand(columns: Array) -> Array:
            nodes = named_columns(columns, extra_axes)
            return stacked(function(nodes)) * self._density(columns)[:, :, *[None] * (1 + extra_axes)]

        return self.rule.integral(integrand, floor)

    def log_integral(self, log_density: Callable[[Array], Num], half_line: Array | None = None) -> Array:
        """The log of an integral, relative to the total: over the offset, or up to the last of some edges."""
        if half_line is None:
            edges, ends, limits = self.rule.edges, (True, True), self.limits
        else:
            edges, ends, limits = half_line, (True, False), (self.limits[0], 0.0)
        rule = rule_over(
            self.ops,
            "offset" if half_line is None else "distance",
            edges,
            lambda offset: [np.asarray(log_density(offset))],
            ends,
            limits,
        )
        return rule.log_integral(self.log_total)

    def log_expect(self, log_function: Callable[[Nodes], Num]) -> Array:
        def log_density(offset: Array) -> Num:
            nodes = self.nodes(offset)
            return nodes.log_weight + log_function(nodes)

        return self.log_integral(log_density)

    def log_expect_bounded(self, log_function: Callable[[Nodes], Num]) -> Array:
        """`log_expect` of a tail or a density, which cannot grow large where the measure has next to no weight."""
        return self.log_expect(log_function)

    def surveyed(self) -> tuple[Nodes, Array]:
        """The nodes, and in floats each one's log weight relative to the total."""
        log_total = self.log_total  # This refines the panels, so it comes first.
        nodes = named_columns(self.rule.panels.columns)
        return nodes, np.asarray(nodes.log_weight - log_total).astype(float)

    @lazy
    def peak(self) -> Nodes:
        """For each row, the node with the largest weight."""
        _, log_weight = self.surveyed()
        index = np.argmax(log_weight.reshape(1, -1, 1, *log_weight.shape[2:]), axis=1)
        columns = self.rule.panels.columns
        return Nodes(*np.take_along_axis(columns.reshape(-1, *columns.shape[2:]), index, 0)[0])


def named_columns(columns: Array, extra_axes: int = 0) -> Nodes:
    """Split a rule's array, whose axes are panel, node, column and then the rows, into its named columns."""
    by_column = columns.transpose(2, 0, 1, *range(3, columns.ndim))
    return Nodes(*by_column[:, :, :, *[None] * extra_axes])
