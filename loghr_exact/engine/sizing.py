"""The events that a trial needs. Power need not rise with them, so they are scanned."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Function, Num, Ops, Undecided
from ..numeric.scan import last_shortfall
from ..numeric.wide import Array
from .calibration import Capped, calibrated_success_prob
from .decisions import DECISION_NOISE, Criterion, least_margin, null_effect
from .looks import Rule
from .mixture import BELOW, Mixture
from .parts import Normal

MOST_EVENTS = 1_000_000
_EVENTS_GRID = np.unique(np.round(np.geomspace(1, MOST_EVENTS, 400)))[:, None]
"""Steps of 3.5%. The scan zooms in wherever power nears the target between two of them."""
_VAST_TRIALS = np.round(MOST_EVENTS * 10 ** np.linspace(0.05, 18, 360))[:, None]
"""Steps of 12%, over 18 further orders of magnitude."""
_DATA_PREVAIL = 1e-3
"""Once the estimate's variance is this share of every part's, and of the squared effect, power only rises."""
_BLURRED_TAIL = 10**6
"""A probability within one part in this of 1 keeps, as a double, fewer digits of its tail than a scan needs."""


def vast_trials(prior: Mixture, gaps: Sequence[Num], allocation: Num) -> Array:
    """The sizes past the most that we report, while a very firm prior or a very small gap to a threshold tells."""
    variances = [prior.parts[index].typical.var for index in prior.proper]
    finest = reduce(ARRAYS.minimum, [*variances, *(ARRAYS.where(gap == 0, np.inf, gap * gap) for gap in gaps)])
    undecided = kernels.events_variance(ARRAYS, _VAST_TRIALS, allocation) > _DATA_PREVAIL * finest
    sizes: Array = _VAST_TRIALS[np.asarray(undecided).any(axis=1)]
    return sizes


def confirmed(ops: Ops, margin: Function, criteria: Iterable[Criterion], last: int) -> int:
    """The last size that falls short, from the one that floats found. They blur a probability that is very near 1."""
    if not any(ops.holds((1 - criterion.probability) * _BLURRED_TAIL < 1) for criterion in criteria):
        return last

    def has_power(events: int) -> bool:
        return events > 0 and ops.holds(ops.sign(margin(ops.one * events)) >= 0)

    if last >= MOST_EVENTS and has_power(MOST_EVENTS):
        raise Undecided
    if last >= MOST_EVENTS or (has_power(last + 1) and not has_power(last)):
        return last
    nearby = range(last - last // 50 - 1, last + last // 50 + 3)
    if has_power(nearby[0]) or not has_power(nearby[-1]):
        raise Undecided
    return nearby[bisect_left(nearby, True, key=has_power)] - 1


class Sizing(NamedTuple):
    """A design of one analysis, with its number of events left open."""

    prior: Mixture
    criteria: Sequence[Criterion]
    true_effect: Num
    target_power: Num
    allocation: Num
    cap: Num | None
    """On the type I error. At each size, the first criterion's probability is raised as far as this needs."""

    def converted(self, ops: Ops) -> "Sizing":
        return Sizing(
            self.prior.converted(ops),
            [criterion.converted(ops) for criterion in self.criteria],
            ops.cast(self.true_effect),
            ops.cast(self.target_power),
            ops.cast(self.allocation),
            None if self.cap is None else ops.cast(self.cap),
        )

    def estimate_var(self, events: Num) -> Num:
        return kernels.events_variance(self.prior.ops, events, self.allocation)

    def margin(self, events: Num) -> Num:
        """The power is reached exactly when the estimate at that quantile still succeeds: no root is needed.

        Under a cap, that estimate must also be rarer at the null than the cap allows.
        """
        ops, var = self.prior.ops, self.estimate_var(events)
        estimate = Normal(ops, self.true_effect, var).expect(kernels.normal_quantile, self.target_power, BELOW)
        margin = least_margin(self.prior.update(Normal(ops, estimate, var)), self.criteria)
        if self.cap is None:
            return margin
        at_null = Normal(ops, null_effect(ops, self.criteria), var).tail(estimate, BELOW)
        return ops.minimum(margin, 1 - at_null / self.cap)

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
        gaps = [self.true_effect - criterion.threshold for criterion in self.criteria]
        return np.concatenate([_EVENTS_GRID, vast_trials(self.prior, gaps, self.allocation)])

    @np.errstate(all="ignore")
    def events_needed(self) -> Num | None:
        """The fewest events from which every larger number gives the target power, if that is MOST_EVENTS or fewer."""
        ops, rough = self.prior.ops, self.converted(ARRAYS)
        if self.fails_in_the_limit():
            return None
        shortfall, doubtful = last_shortfall(rough.margin, rough.grid(), DECISION_NOISE, MOST_EVENTS)
        last: Num
        if not ops.rigorous:
            last = np.where(np.isnan(doubtful).all(axis=0) | (shortfall >= MOST_EVENTS), shortfall, np.nan)
        elif np.isnan(shortfall).any():
            raise Undecided
        else:
            ties = [ops.one * int(events) for events in np.unique(doubtful[~np.isnan(doubtful)])[::-1]]
            last = next((tie for tie in ties if ops.sign(self.margin(tie)) < 0), ops.one * int(shortfall.item()))
            last = ops.one * confirmed(ops, self.margin, self.criteria, int(float(last)))
        if ops.holds(last >= MOST_EVENTS):
            return None
        return ops.recorder.found_root(self.margin, last + 1) if ops.recorder else last + 1

    def success_prob_at(self, events: Num) -> Num | None:
        assert self.cap is not None
        ops = self.prior.ops
        if ops.holds(ops.is_nan(events)):
            raise Undecided
        capped = Capped.of(ops, [Rule(self.estimate_var(events), self.criteria)], self.cap)
        calibrated = calibrated_success_prob(self.prior, capped, [True])
        assert calibrated is not None
        return ops.maximum(self.criteria[0].probability, calibrated)
