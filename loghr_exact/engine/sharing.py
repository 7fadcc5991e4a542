"""Many rows under one continuous prior share a Gauss rule whose weight function is that prior.

The nodes then need only resolve what a row adds, its likelihood and its kernel, and a few dozen do the work of
several hundred. A row's error is estimated as a panel's is, by its two highest coefficients, and is held to the same
tolerance. A row that misses it comes out NaN, and is left to the adaptive panels.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ..lazy import lazy
from ..numeric.arrays import ARRAYS, Arrays
from ..numeric.floats import Floats
from ..numeric.gauss import gauss_rule
from ..numeric.ops import Num, Undecided
from ..numeric.quadrature import Rule
from ..numeric.wide import Array, RowsDiffer, WideOps
from .families import Family, Nodes
from .measure import Measure
from .parts import Normal

GAUSS_ORDERS = 48, 72, 120
"""The first serves most priors in use; heavy tails and precise studies need the others."""
_SMALLEST_SHARE = 1e-30
"""Of its greatest possible value. A smaller likelihood or tail might come from far beyond the outermost node."""
_SCALE_IN_SDS = 0.3
"""Where the rule's variable bends, in sd of θ at the prior's peak. Any value is right; this needs the fewest nodes."""
_FEWEST_ROWS_OF_A_PRIOR = 100
"""In a block with several priors. Fewer do not repay a rule of their own."""
_MOST_REMEMBERED = 256
"""Priors. It keeps the memory flat in a table that has very many."""


def fewest_rows(order: int) -> int:
    """From which a rule of this order saves more than it costs to find."""
    return order * order // 8


class _SharedRule(NamedTuple):
    nodes: Nodes
    """Before any trial. The rule's weights have the rest of each node's weight."""
    weights: Array


def _shared_rule(prior: Measure, order: int, for_trials: bool) -> _SharedRule:
    """The variable is 1 − √narrowness, where narrowness = 1 / √(1 + (spread / scale)²) falls as 1 / θ's sd does.

    A likelihood, a tail and a density are all smooth in that, from no spread to an infinite one. A likelihood also
    has the narrowness as a factor, so `for_trials` puts it into the weight, which tames the heaviest tail.
    """
    family, peak = prior.family, prior.peak
    power = 1 if family.quantity.is_sd else -1 / 2  # The spread is the hyperparameter to this power.
    spread_at_peak = np.asarray(peak.value) ** power
    link_var = np.asarray(family.link_var(ARRAYS, peak.value))
    scale = _SCALE_IN_SDS * spread_at_peak * np.where(link_var > 0, np.sqrt(np.asarray(peak.var) / link_var), 1)

    def columns(offset: Array, log_total: Num = 0) -> list[Array]:
        nodes = prior.nodes(offset)
        log_narrowness = -np.log1p((np.asarray(nodes.value) ** power / scale) ** 2) / 2
        return [np.asarray(nodes.log_weight - log_total + for_trials * log_narrowness), -np.expm1(log_narrowness / 2)]

    whole = Rule(ARRAYS, prior.rule.edges, columns, limits=prior.limits)
    log_total = whole.log_integral()
    rule = gauss_rule(Rule(ARRAYS, whole.edges, lambda at: columns(at, log_total), limits=prior.limits), order)
    log_narrowness = 2 * np.log1p(-rule.nodes)
    values = (scale * np.sqrt(np.expm1(-2 * log_narrowness))) ** (1 / power)
    nodes = family.at_value(ARRAYS, math.nan, values, 0)._replace(log_weight=log_total - for_trials * log_narrowness)
    return _SharedRule(Nodes(*np.broadcast_arrays(*map(np.asarray, nodes))), rule.weights)


class SharingArrays(Arrays):
    """Floats in which a continuous prior is integrated by its Gauss rule. One of these serves one table."""

    def __init__(self, gauss_order: int) -> None:
        self.gauss_order = gauss_order
        self._priors: dict[tuple[object, ...], _SharedPrior] = {}

    def shared(self, family: Family) -> "_SharedPrior":
        """Rows with different priors are evaluated apart, if enough of them have the first one."""
        numbers = [*family.parameters, *(x for normal in family.normals for x in (normal.mean, normal.var))]
        firsts = [_in_first_row(number) for number in numbers]
        same = reduce(np.logical_and, map(np.equal, map(np.asarray, numbers), firsts))
        if not same.all():
            raise RowsDiffer(same) if same.ndim == 1 and same.sum() >= _FEWEST_ROWS_OF_A_PRIOR else Undecided
        if len(self._priors) > _MOST_REMEMBERED:
            self._priors.clear()
        key = family.quantity, family.density, len(family.studies), *firsts
        return self._priors.get(key) or self._priors.setdefault(key, _SharedPrior(family, self.gauss_order))


def _in_first_row(number: Num) -> Array:
    return ARRAYS.cast(np.asarray(number).flat[0])


class _SharedPrior:
    """What all blocks of rows have in common. Threads that race to find it find the same."""

    def __init__(self, family: Family, order: int) -> None:
        self.family, self.order = family.converted(Floats(cast=_in_first_row)).converted(ARRAYS), order
        self._rules: dict[bool, _SharedRule | None] = {}

    @lazy
    def log_total(self) -> Array:
        return Measure(ARRAYS, self.family, None).log_total

    def rule(self, for_trials: bool) -> _SharedRule:
        if for_trials not in self._rules:
            try:
                self._rules[for_trials] = _shared_rule(Measure(ARRAYS, self.family, None), self.order, for_trials)
            except Undecided:
                self._rules[for_trials] = None
        if (rule := self._rules[for_trials]) is None:
            raise Undecided
        return rule


class _SharedMeasure(Measure):
    ops: SharingArrays

    @lazy
    def rule(self) -> Rule:
        raise Undecided  # What needs panels is left to them.

    @lazy
    def _prior(self) -> _SharedPrior:
        return self.ops.shared(self.family)

    @lazy
    def _shared(self) -> _SharedRule:
        return self._prior.rule(for_trials=self.estimate is not None)

    @lazy
    def _nodes(self) -> Nodes:
        """By node and row."""
        nodes = Nodes(*(np.reshape(np.asarray(c), (-1, *[1] * self.row_axes)) for c in self._shared.nodes))
        nodes = nodes._replace(log_weight=nodes.log_weight - self._prior.log_total)
        return nodes.updated(self.ops, self.estimate) if self.estimate else nodes

    @lazy
    def _likelihood(self) -> Array:
        return self.ops.exp(self._nodes.log_weight)

    def _integral(self, values: Array, least: Num, floor: Num = 0) -> Array:
        moments = (self._shared.weights @ values.reshape(len(values), -1)).reshape(3, *values.shape[1:])
        sizes = np.abs(moments)
        scale = sizes[0] + floor
        is_settled = (sizes[1] + sizes[2] <= scale * self.ops.tolerance) & (scale > least)
        return self.ops.where(is_settled, moments[0], math.nan)

    @lazy
    def _evidence(self) -> Array:
        if self.estimate is None:
            return np.ones(1)
        return self._integral(self._likelihood, _SMALLEST_SHARE / self.estimate.sd)

    @lazy
    def log_total(self) -> Array:
        log_total: Array = self._prior.log_total + np.log(self._evidence) if self.estimate else self._prior.log_total
        return log_total

    def expect(self, function: Callable[[Nodes], Any], extra_axes: int = 0, floor: Num = 0) -> Array:
        by_row = (slice(None), *[None] * extra_axes)
        nodes, evidence = Nodes(*(np.asarray(column)[by_row] for column in self._nodes)), self._evidence
        integrands = (self._likelihood[by_row] * values for values in function(nodes))
        integrals = [self._integral(each, _SMALLEST_SHARE * evidence, floor * evidence) for each in integrands]
        averages = np.stack(np.broadcast_arrays(*integrals)) / evidence
        # The results of a row fail together. A search that had a tail but no density would crawl on by bisection.
        return self.ops.where(np.isnan(averages).any(axis=0), math.nan, averages)

    def log_expect_bounded(self, log_function: Callable[[Nodes], Num]) -> Array:
        log: Array = self.ops.log(self.expect(lambda nodes: [self.ops.exp(log_function(nodes))])[0])
        return log

    @lazy
    def peak(self) -> Nodes:
        weights = self._shared.weights[0].reshape(-1, *[1] * self.row_axes) * self._likelihood
        index = np.argmax(weights, axis=0)
        nodes = Nodes(*(np.asarray(column)[index] for column in self._shared.nodes))
        return nodes.updated(self.ops, self.estimate) if self.estimate else nodes


def measure_of(ops: WideOps, family: Family, estimate: Normal | None) -> Measure:
    return (_SharedMeasure if isinstance(ops, SharingArrays) else Measure)(ops, family, estimate)
