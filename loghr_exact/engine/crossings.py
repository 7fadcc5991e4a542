"""Where a decision first changes along precision or trial size. Neither need be monotone, so both are scanned."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.roots import solve_between
from ..numeric.scan import first_crossing, last_shortfall
from ..numeric.wide import Array
from . import priors
from .decisions import DECISION_NOISE, Criterion, least_margin
from .mixture import BELOW, Mixture
from .parts import Normal

MOST_EVENTS = 1_000_000
_MARGIN_NOISE = 1e-13
"""The rounding noise of a finite mixture's margin, as a share of the criterion's smaller tail."""
_EVENTS_GRID = np.unique(np.round(np.geomspace(1, MOST_EVENTS, 400)))[:, None]
"""Steps of 3.5%. The scan zooms in wherever power nears the target between two of them."""
_VAST_TRIALS = np.round(MOST_EVENTS * 10 ** np.linspace(0.05, 18, 360))[:, None]
"""Steps of 12%, over 18 further orders of magnitude."""
_DATA_PREVAIL = 1e-3
"""Once the estimate's variance is this share of every part's, and of the squared effect, power only rises."""
_LOG_PRECISION_GRID = 8 * np.sinh(np.linspace(-4.3, 4.3, 345))[:, None]
"""Steps of 0.2 around the data's own precision, widening out to 128 orders of magnitude on each side."""


class Linked(NamedTuple):
    """A commensurate analysis with its precision left open."""

    history: Normal
    estimate: Normal
    robustification: tuple[Num, Normal] | tuple[()]
    """The borrow weight and the vague part, if any."""

    def converted(self, ops: Ops) -> "Linked":
        history, estimate = self.history.converted(ops), self.estimate.converted(ops)
        if not self.robustification:
            return Linked(history, estimate, ())
        borrow_weight, vague = self.robustification
        return Linked(history, estimate, (ops.cast(borrow_weight), vague.converted(ops)))

    def posterior(self, precision: Num) -> Mixture:
        prior = Mixture.of(priors.commensurate(self.history, precision))
        return (prior.robustify(*self.robustification) if self.robustification else prior).update(self.estimate)


def _margin_along_precision(
    log_precision: Num, linked: Linked, criterion: Criterion, direction: Num
) -> tuple[Num, Num]:
    (history, estimate, _), ops = linked, linked.history.ops
    precision = ops.exp(log_precision)
    posterior = linked.posterior(precision)
    margin = criterion.margin(posterior)
    slope = kernels.precision_slope(
        ops,
        *(history.mean, history.var, precision, estimate.mean, estimate.var, criterion.threshold),
        *(posterior.weights.values[0], margin + criterion.probability),
    )
    return direction * margin, direction * slope


@np.errstate(all="ignore")
def tipping_precision(linked: Linked, criteria: Sequence[Criterion]) -> Num | None:
    """The smallest positive precision at which the decision changes, if there is one."""
    ops, rough = linked.history.ops, linked.converted(ARRAYS)
    rough_criteria = [criterion.converted(ARRAYS) for criterion in criteria]
    grid = _LOG_PRECISION_GRID - ARRAYS.log(rough.history.predictive(rough.estimate.var).var)
    bracket, directions, first_sign = first_crossing(
        lambda points: least_margin(rough.posterior(np.exp(points)), rough_criteria), grid, _MARGIN_NOISE
    )
    direction = ops.from_wide(directions)
    if ops.holds(ops.is_nan(direction)):
        raise Undecided
    # A margin whose limit is lost in the noise could still cross there, where no scan can place it.
    for end in [ops.zero, math.inf] if ops.holds(direction == 0) else [ops.zero]:
        limit = least_margin(linked.posterior(end), criteria)
        ops.check_sign(limit, DECISION_NOISE)
        if ops.holds(ops.sign(limit) * ops.from_wide(first_sign) < 0):
            raise Undecided
    if ops.holds(direction == 0):
        return None
    # Of the criteria that are not met at the bracket's failing end, the last to be met, or the first to fail.
    rising = ops.holds(direction > 0)
    failing_end = rough.posterior(np.exp(bracket.low if rising else bracket.high))
    roots = [
        solve_between(ops, _margin_along_precision, *map(ops.from_wide, bracket), linked, criterion, direction)
        for criterion, rough_criterion in zip(criteria, rough_criteria, strict=True)
        if ops.holds(ops.from_wide(np.asarray(rough_criterion.margin(failing_end))) < 0)
    ]
    return ops.exp(reduce(ops.maximum if rising else ops.minimum, roots))


class Sizing(NamedTuple):
    """A design with its number of events left open."""

    prior: Mixture
    criteria: Sequence[Criterion]
    true_effect: Num
    target_power: Num
    allocation: Num

    def converted(self, ops: Ops) -> "Sizing":
        settings = map(ops.cast, (self.true_effect, self.target_power, self.allocation))
        return Sizing(self.prior.converted(ops), [criterion.converted(ops) for criterion in self.criteria], *settings)

    def estimate_var(self, events: Num) -> Num:
        return kernels.events_variance(self.prior.ops, events, self.allocation)

    def margin(self, events: Num) -> Num:
        """The power is reached exactly when the estimate at that quantile still succeeds: no root is needed."""
        sampling = Normal(self.prior.ops, self.true_effect, self.estimate_var(events))
        estimate = sampling.expect(kernels.normal_quantile, self.target_power, BELOW)
        return least_margin(self.prior.update(Normal(sampling.ops, estimate, sampling.var)), self.criteria)

    def fails_in_the_limit(self) -> bool:
        """As events grow, power tends to 0 past a threshold, and to 1 - success_prob on it."""
        ops = self.prior.ops
        for threshold, probability in self.criteria:
            beyond = ops.zero if ops.same(self.true_effect, threshold) else self.true_effect - threshold
            side = ops.sign(beyond)
            if ops.holds(side > 0) or (ops.holds(side == 0) and ops.exceeds(self.target_power + probability, 1)):
                return True
        return False

    def grid(self) -> Array:
        """Past the most events that we report too, while a very firm prior or a very small effect still tells."""
        gaps = [self.true_effect - criterion.threshold for criterion in self.criteria]
        variances = [self.prior.parts[index].typical.var for index in self.prior.proper]
        finest = reduce(ARRAYS.minimum, [*variances, *(ARRAYS.where(gap == 0, np.inf, gap * gap) for gap in gaps)])
        undecided = np.asarray(self.estimate_var(_VAST_TRIALS) > _DATA_PREVAIL * finest).any(axis=1)
        return np.concatenate([_EVENTS_GRID, _VAST_TRIALS[undecided]])


@np.errstate(all="ignore")
def events_needed(sizing: Sizing) -> Num | None:
    """The fewest events from which every larger number gives the target power, if that is MOST_EVENTS or fewer."""
    ops, rough = sizing.prior.ops, sizing.converted(ARRAYS)
    if sizing.fails_in_the_limit():
        return None
    shortfall, doubtful = last_shortfall(rough.margin, rough.grid(), DECISION_NOISE, MOST_EVENTS)
    last: Num
    if not ops.rigorous:
        last = np.where(np.isnan(doubtful).all(axis=0) | (shortfall >= MOST_EVENTS), shortfall, np.nan)
    elif np.isnan(shortfall).any():
        raise Undecided
    else:
        ties = [ops.one * int(events) for events in np.unique(doubtful[~np.isnan(doubtful)])[::-1]]
        last = next((events for events in ties if ops.sign(sizing.margin(events)) < 0), ops.one * int(shortfall.item()))
    if ops.holds(last >= MOST_EVENTS):
        return None
    return ops.recorder.found_root(sizing.margin, last + 1) if ops.recorder else last + 1
