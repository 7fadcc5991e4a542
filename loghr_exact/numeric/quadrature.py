"""Adaptive Gauss-Legendre quadrature on panels, for balls and for rows of floats alike.

A panel is halved until its two highest Legendre coefficients are negligible against the whole integral. That
is far more than the rule's true error, which falls as their square. The range grows until its ends are negligible.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from .ops import Num
from .wide import Array, WideOps

_MOST_ROUNDS = 80
"""Each round may halve a panel, and after about 60 halvings its float edges meet."""
_MOST_GROWTH, _MOST_NEW_PANELS = 8, 400
"""An integral that needs so many times its panels, and so many more, is chasing noise. It is given up as NaN."""
_MOST_IN_ALL = 8
"""The errors of all panels together may be this many times what one panel is allowed."""
_UNDERFLOWING_LOG = 750
"""exp of minus this is 0 as a double."""
_UNDERFLOW_FLOOR = 1e-15
"""Values below this share of the system's `tiny` are subnormal, or nearly, and their shape is rounding."""
_NEAR_ZERO, _NEAR_INFINITY = 1e-300, 1e300
"""Stand-ins that keep logs, and differences of logs, finite."""
_STILL_RISING = 1e-3
"""A rise in the log towards an end that is more than rounding. However low the values, a peak may lie beyond."""
_UNRESOLVED_JUMP = 8.0
"""A step between the log values of two nodes that could hide a peak."""


class Panels(NamedTuple):
    low: Array
    high: Array
    """Float edges, by panel and row."""
    columns: Array
    """What is known at the nodes, by panel, node, column and row."""


class _Assessment(NamedTuple):
    total: Array
    rough: Array
    """By panel and result: whether the panel must be halved."""
    short: Array
    """By end and result: whether the range must grow there."""


def stacked(columns: list[Array]) -> Array:
    """Arrays by panel, node and row, as one array by panel, node, column and row."""
    if len(columns) == 1:
        return columns[0][:, :, None]
    shape = np.broadcast(*columns).shape
    result = np.empty((*shape[:2], len(columns), *shape[2:]), columns[0].dtype)
    for index, column in enumerate(columns):
        result[:, :, index] = column
    return result


class Rule:
    """Panels and the values at their nodes. Each integral refines them, and later ones start from there."""

    def __init__(
        self,
        ops: WideOps,
        edges: Array,
        columns_at: Callable[[Array], list[Array]],
        open_ends: tuple[bool, bool] = (True, True),
        limits: tuple[float, float] = (-np.inf, np.inf),
    ) -> None:
        self.ops, self.columns_at, self.open_ends, self.limits = ops, columns_at, np.array(open_ends), limits
        self.panels = Panels(edges[:-1], edges[1:], self._columns(edges[:-1], edges[1:]))

    @property
    def edges(self) -> Array:
        return np.concatenate([self.panels.low, self.panels.high[-1:]])

    @property
    def weights(self) -> Array:
        """By panel, node and row."""
        low, high = self.ops.cast(self.panels.low), self.ops.cast(self.panels.high)
        on_unit_panel = self.ops.panel_rule[1][0].reshape(-1, *[1] * (low.ndim - 1))
        weights: Array = (high - low)[:, None] / 2 * on_unit_panel
        return weights

    def integral(self, integrand: Callable[[Array], Array], floor: Num = 0) -> Array:
        """Integrate a function of the columns. The error is judged against `floor` too, if the result may cancel."""
        return self._converge(integrand, lambda panels, values: self._assess(panels, values, floor))

    def widen(self) -> None:
        """Add a panel at each end, as wide as the whole range so far."""
        panels = self.panels
        source, fresh, low, high = _refined(panels, np.zeros(len(panels.low), bool), self.open_ends, self.limits)
        columns = panels.columns[source]
        columns[fresh] = self._columns(low[fresh], high[fresh])
        self.panels = Panels(low, high, columns)

    def log_integral(self, unit: Array | None = None) -> Array:
        """The log of the integral of exp(first column), however far outside the range of a float, less `unit`."""
        ops = self.ops

        def assess(panels: Panels, logs: Array) -> _Assessment:
            top = ops.point(logs.max(axis=(0, 1)))
            shifted = logs - top
            level = top if unit is None else top - unit
            # A float result this far below the unit is of use only as a log, whose own rounding is then the limit.
            slack = 1 if unit is None or ops.rigorous else np.maximum(1, -level / _UNDERFLOWING_LOG)
            total, rough, short = self._assess(panels, ops.exp(shifted), 0, shifted.astype(float), slack)
            return _Assessment(level + ops.log(total), rough, short)

        return self._converge(lambda columns: columns[:, :, 0], assess)

    @np.errstate(all="ignore")
    def _columns(self, low: Array, high: Array) -> Array:
        nodes = self.ops.panel_rule[0].reshape(-1, *[1] * (low.ndim - 1))
        low, high = self.ops.cast(low)[:, None], self.ops.cast(high)[:, None]
        return stacked(self.columns_at((low + high) / 2 + (high - low) / 2 * nodes))

    @np.errstate(all="ignore")
    def _converge(self, integrand: Callable[[Array], Array], assess: Callable[[Panels, Array], _Assessment]) -> Array:
        panels = self.panels
        values = integrand(panels.columns)
        most_panels = _MOST_GROWTH * len(panels.low) + _MOST_NEW_PANELS
        for _ in range(_MOST_ROUNDS):
            total, rough, short = assess(panels, values)
            if not (np.count_nonzero(rough) or np.count_nonzero(short)):
                self.panels = panels
                return total
            halve = np.asarray(rough.reshape(len(rough), -1).any(axis=1))
            grow = np.asarray(short.reshape(2, -1).any(axis=1))
            if grow.any():
                grow &= [np.min(panels.low[0]) > self.limits[0], np.max(panels.high[-1]) < self.limits[1]]
            if not (halve.any() or grow.any()):
                self.panels = panels
                break
            if len(halve) > most_panels:
                break
            source, fresh, low, high = _refined(panels, halve, grow, self.limits)
            columns, values = panels.columns[source], values[source]
            columns[fresh] = new_columns = self._columns(low[fresh], high[fresh])
            values[fresh] = integrand(new_columns)
            panels = Panels(low, high, columns)
        return np.where(rough.any(axis=0) | short.any(axis=0), np.asarray(self.ops.nan), total)

    def _assess(
        self, panels: Panels, values: Array, floor: Num, logs: Array | None = None, slack: Num = 1
    ) -> _Assessment:
        ops = self.ops
        count, order, *shape = values.shape
        by_result = (slice(None), *[None] * (len(shape) + 1 - panels.low.ndim))
        half = ((ops.cast(panels.high) - ops.cast(panels.low)) / 2)[by_result]
        moments = ops.weighted_sums(ops.panel_rule[1], values.reshape(count, order, -1))
        moments = moments.reshape(count, 3, *shape) * half[:, None]
        sizes = np.abs(moments)
        errors = sizes[:, 1] + sizes[:, 2]
        scale = ops.point(sizes[:, 0].sum(axis=0) + floor + ops.tiny)
        allowed = np.where(scale == 0, 1, scale) * (slack * ops.tolerance)
        shares = ops.known_size(errors / allowed)
        # Halving spreads rounding noise over more panels without lessening it, so the sum has a limit too.
        rough = (shares > 1) | ((shares.sum(axis=0) > _MOST_IN_ALL) & (shares * count > _MOST_IN_ALL))

        # Each node's value as if it held over the whole range, in units of the allowed error.
        span = panels.high[-1] - panels.low[0]
        flat = values.reshape(count * order, *shape)
        ends = slice(None, None, len(flat) - 1)
        if logs is None:
            sizes = ops.known_size(flat * (1 / allowed) if ops.rigorous else flat / allowed) * span
            short = sizes[ends] > 1
            # The small terms level the cliff where values underflow, which would look like a sharp peak.
            reach = np.log(sizes + ops.known_size(ops.tiny / allowed) * _UNDERFLOW_FLOOR * span + _NEAR_ZERO)
        else:
            reach = np.maximum(logs.reshape(flat.shape), -_NEAR_INFINITY) + np.log(span / ops.known_size(allowed))
            short = (reach[ends] > 0) | (reach[ends] > reach[[1, -2]] + _STILL_RISING)
        short[~self.open_ends] = False
        if np.count_nonzero(sharp := _sharp_peaks(reach)):
            rough |= _with_neighbours(sharp).reshape(values.shape).any(axis=1)

        total = moments[:, 0].sum(axis=0)
        if ops.rigorous:
            beyond = np.abs(flat[ends][self.open_ends]).sum(axis=0) * span
            total = total + (errors.sum(axis=0) + beyond) * ops.unit_error
        return _Assessment(total, rough, short)


class RecordsRules(Protocol):
    def rule(self, variable: str, edges: Array, columns_at: Callable[[Array], list[Array]], /, *reach: Any) -> Rule:
        """A quadrature rule whose integrals keep their integrands."""


def rule_over(
    ops: WideOps,
    variable: str,
    edges: Array,
    columns_at: Callable[[Array], list[Array]],
    open_ends: tuple[bool, bool] = (True, True),
    limits: tuple[float, float] = (-np.inf, np.inf),
) -> Rule:
    """A rule for integrals over the variable of that name."""
    if ops.recorder:
        return cast(RecordsRules, ops.recorder).rule(variable, edges, columns_at, open_ends, limits)
    return Rule(ops, edges, columns_at, open_ends, limits)


def _sharp_peaks(reach: Array) -> Array:
    """For each inner node, whether it is a local maximum so sharp that a peak which matters could lie beside it."""
    rise = reach[1:] - reach[:-1]
    jump = np.maximum(rise[:-1], -rise[1:])
    sharp: Array = (rise[:-1] > 0) & (rise[1:] <= 0) & (jump > _UNRESOLVED_JUMP) & (reach[1:-1] + jump > 0)
    return sharp


def _with_neighbours(inner: Array) -> Array:
    around = np.zeros((len(inner) + 2, *inner.shape[1:]), bool)
    around[:-2] = inner
    around[1:-1] |= inner
    around[2:] |= inner
    return around


def _refined(
    panels: Panels, halve: Array, grow: Array, limits: tuple[float, float]
) -> tuple[Array, Array, Array, Array]:
    """The next panels: which old one each comes from, whether it is new, and its edges."""
    copies = 1 + halve
    # One end at a time, since the first panel may also be the last.
    copies[0] += grow[0]
    copies[-1] += grow[1]
    source = np.repeat(np.arange(len(halve)), copies)
    low, high, fresh = panels.low[source], panels.high[source], halve[source]
    second = np.cumsum(copies)[halve] - 1
    if grow[1] and halve[-1]:
        second[-1] -= 1
    high[second - 1] = low[second] = (low[second] + high[second]) / 2
    span = panels.high[-1] - panels.low[0]
    if grow[0]:
        low[0], high[0], fresh[0] = np.maximum(panels.low[0] - span, limits[0]), panels.low[0], True
    if grow[1]:
        low[-1], high[-1], fresh[-1] = panels.high[-1], np.minimum(panels.high[-1] + span, limits[1]), True
    return source, fresh, low, high
