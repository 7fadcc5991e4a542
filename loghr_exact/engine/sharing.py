"""Many integrals over one continuous prior share a Gauss rule whose weight function is that prior.

They are the rows of a table, or the inner integrals of a nested one. The nodes then need only resolve what each adds,
its likelihood and its kernel, and a few dozen do the work of several hundred. The error is estimated as a panel's is,
by the two highest coefficients. A row of floats that misses the tolerance comes out NaN, and a ball comes out wide.
Either is then left to the adaptive panels.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from ..lazy import lazy
from ..numeric.arrays import ARRAYS, Arrays
from ..numeric.floats import Floats
from ..numeric.gauss import gauss_rule, sharpened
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
_MOST_TOLERANCES = 256
"""A ball with more error than this cannot give a double."""
_SCALE_IN_SDS = 0.3
"""Where the rule's variable bends, in sd of θ at the prior's peak. Any value is right; this needs the fewest nodes."""
_SCALE_IN_SES = 1.2
"""The same in se of the most precise study, which is better for thin tails and for more digits."""
MANY_NODES = 100
"""For the digits of balls, a smaller rule is not worth a try on a heavy-tailed MAP prior, or far out in any tail."""
_FEWEST_ROWS_OF_A_PRIOR = 100
"""In a block with several priors. Fewer do not repay a rule of their own."""
_MOST_REMEMBERED = 256
"""Priors. It keeps the memory flat in a table that has very many."""


def fewest_rows(order: int) -> int:
    """From which a rule of this order saves more than it costs to find."""
    return order * order // 8


class _SharedRule(NamedTuple):
    values: Array
    """Of the hyperparameter, at the nodes."""
    log_weights: Array
    """Before any trial. `weights` have the rest of each node's weight."""
    weights: Array


@np.errstate(all="ignore")
def _shared_rule(prior: Measure, rough: Measure, for_trials: bool) -> _SharedRule:
    """The variable is 1 − √narrowness, where narrowness = 1 / √(1 + (spread / scale)²) falls as 1 / θ's sd does.

    A likelihood, a tail and a density are all smooth in that, from no spread to an infinite one. A likelihood also
    has the narrowness as a factor, so `for_trials` puts it into the weight, which tames the heaviest tail.
    """
    ops, family = prior.ops, prior.family
    power = 2 if family.quantity.is_sd else -1  # The spread's square is the hyperparameter to this power.
    link_var = np.asarray(family.link_var(ARRAYS, rough.peak.value))
    bend = _SCALE_IN_SDS**2 * np.asarray(rough.peak.var)
    if ops.rigorous:
        bend = _SCALE_IN_SES**2 * min(np.asarray(normal.var) for normal in rough.family.normals)
    squared_scale = np.asarray(rough.peak.value) ** power * np.where(link_var > 0, bend / link_var, _SCALE_IN_SDS**2)

    def columns(measure: Measure, log_total: Num, offset: Array) -> list[Array]:
        nodes, wide = measure.nodes(offset), measure.ops
        log_narrowness = -wide.log1p(np.asarray(nodes.value) ** power / wide.cast(squared_scale)) / 2
        log_weight = nodes.log_weight - wide.cast(log_total) + for_trials * log_narrowness
        return [np.asarray(log_weight), -wide.expm1(log_narrowness / 2)]

    whole = Rule(ARRAYS, rough.rule.edges, partial(columns, rough, 0), limits=rough.limits)
    log_total = whole.log_integral()
    panels = Rule(ARRAYS, whole.edges, partial(columns, rough, log_total), limits=rough.limits)
    rule = gauss_rule(panels, ops.gauss_order)
    if ops.rigorous:
        rule = sharpened(rule, ops, whole.edges, partial(columns, prior, log_total))
    log_narrowness = 2 * ops.log1p(-rule.nodes)
    squared_spread = ops.cast(squared_scale) * ops.expm1(-2 * log_narrowness)
    values = ops.sqrt(squared_spread) if family.quantity.is_sd else 1 / squared_spread
    return _SharedRule(values, ops.cast(log_total - rough.log_total) - for_trials * log_narrowness, rule.weights)


class SharingArrays(Arrays):
    """Floats in which a continuous prior is integrated by its Gauss rule. One of these serves one table."""

    def __init__(self, gauss_order: int) -> None:
        super().__init__(gauss_order)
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
        if known := self._priors.get(key):
            return known
        return self._priors.setdefault(key, _SharedPrior(self, family.converted(Floats(cast=_in_first_row))))


def _in_first_row(number: Num) -> Array:
    return ARRAYS.cast(np.asarray(number).flat[0])


class _SharedPrior:
    """What all blocks of rows have in common. Threads that race to find it find the same."""

    def __init__(self, ops: WideOps, family: Family) -> None:
        self.measure, self.rough = Measure(ops, family, None), Measure(ARRAYS, family, None)
        """The same prior in floats, which choose the nodes."""
        self._rules: dict[bool, tuple[Nodes, Array] | None] = {}

    def rule(self, for_trials: bool) -> tuple[Nodes, Array]:
        """The nodes before any trial, and the three rows of weights."""
        if for_trials not in self._rules:
            try:
                values, log_weights, weights = _shared_rule(self.measure, self.rough, for_trials)
                nodes = self.measure.family.at_value(self.measure.ops, math.nan, values, 0)
                columns = map(np.asarray, nodes._replace(log_weight=log_weights))
                self._rules[for_trials] = Nodes(*np.broadcast_arrays(*columns)), weights
            except Undecided:
                self._rules[for_trials] = None
        if (rule := self._rules[for_trials]) is None:
            raise Undecided
        return rule


class _SharedMeasure(Measure):
    @lazy
    def rule(self) -> Rule:
        raise Undecided  # What needs panels is left to them.

    @lazy
    def _prior(self) -> _SharedPrior:
        ops, family = self.ops, self.family
        if isinstance(ops, SharingArrays):
            return ops.shared(family)
        if ops not in family.known_rules:
            if family.studies and not family.has_thin_tails(ops) and ops.gauss_order < MANY_NODES:
                raise Undecided
            family.known_rules[ops] = _SharedPrior(ops, family)
        known: _SharedPrior = family.known_rules[ops]
        return known

    @lazy
    def _shared(self) -> tuple[Nodes, Array]:
        # A rule of balls is dear. Under thin tails, that for trials serves the prior as well.
        serves_all = self.ops.rigorous and self.family.has_thin_tails(self.ops)
        return self._prior.rule(for_trials=self.estimate is not None or serves_all)

    @lazy
    def _nodes(self) -> Nodes:
        """By node and row."""
        nodes = Nodes(*(np.reshape(np.asarray(c), (-1, *[1] * self.row_axes)) for c in self._shared[0]))
        return nodes.updated(self.ops, self.estimate) if self.estimate else nodes

    @lazy
    def _likelihood(self) -> Array:
        return self.ops.exp(self._nodes.log_weight)

    def _integral(self, values: Array, least: Num, floor: Num = 0) -> Array:
        ops = self.ops
        moments = ops.weighted_sums(self._shared[1], values.reshape(1, len(values), -1)).reshape(3, *values.shape[1:])
        sizes = np.abs(moments)
        scale, error = sizes[0] + floor, sizes[1] + sizes[2]
        if not ops.rigorous:
            return ops.where((error <= scale * ops.tolerance) & (scale > least), moments[0], math.nan)
        # Of many integrals, most count for little in the result. One alone that falls short is sure to spoil it.
        if error.size == 1 and ops.some(error > _MOST_TOLERANCES * ops.tolerance * scale):
            raise Undecided
        return np.asarray(moments[0] + (error + least * ops.tolerance) * ops.unit_error)

    @lazy
    def _evidence(self) -> Array:
        """Relative to the prior's total as floats have it, which balls must correct even without an estimate."""
        if self.estimate is None:
            return self._integral(self._likelihood, 0) if self.ops.rigorous else np.ones(1)
        return self._integral(self._likelihood, _SMALLEST_SHARE / self.estimate.sd)

    @lazy
    def log_total(self) -> Array:
        return np.asarray(self.ops.cast(self._prior.rough.log_total) + self.ops.log(self._evidence))

    def expect(self, function: Callable[[Nodes], Any], extra_axes: int = 0, floor: Num = 0) -> Array:
        by_row = (slice(None), *[None] * extra_axes)
        nodes, evidence = Nodes(*(np.asarray(column)[by_row] for column in self._nodes)), self._evidence
        integrands = (self._likelihood[by_row] * values for values in function(nodes))
        integrals = [self._integral(each, _SMALLEST_SHARE * evidence, floor * evidence) for each in integrands]
        averages = np.stack(np.broadcast_arrays(*integrals)) / evidence
        # The results of a row fail together. A search that had a tail but no density would crawl on by bisection.
        return averages if self.ops.rigorous else self.ops.where(np.isnan(averages).any(axis=0), math.nan, averages)

    def log_expect_bounded(self, log_function: Callable[[Nodes], Num]) -> Array:
        log: Array = self.ops.log(self.expect(lambda nodes: [self.ops.exp(log_function(nodes))])[0])
        return log

    @lazy
    def peak(self) -> Nodes:
        nodes, weights = self._shared
        by_node = np.asarray(weights[0], float).reshape(-1, *[1] * self.row_axes)
        index = np.argmax(by_node * np.asarray(self._likelihood, float), axis=0)
        nodes = Nodes(*(np.asarray(column)[index] for column in nodes))
        return nodes.updated(self.ops, self.estimate) if self.estimate else nodes


def measure_of(ops: WideOps, family: Family, estimate: Normal | None) -> Measure:
    return (_SharedMeasure if ops.gauss_order else Measure)(ops, family, estimate)
