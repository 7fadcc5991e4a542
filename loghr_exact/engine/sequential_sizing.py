"""The events that a design with looks needs at its last look. The other looks keep their shares of them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..errors import UndefinedError
from ..generated import kernels
from ..numeric.arrays import ARRAYS, RowsDiffer
from ..numeric.floats import arrays_for
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.scan import last_shortfall_if_dear
from ..numeric.secant import false_position
from ..numeric.wide import Array
from .boundaries import Boundaries
from .calibration import Capped, raised_probabilities, raised_success_prob, with_probability
from .looks import Design, Rule, look_of, solved_together
from .mixture import Mixture
from .parts import Normal
from .paths import LOOSER_VARIANCE
from .sizing import MOST_EVENTS, confirmed, vast_trials

_EVENTS_GRID = np.unique(np.round(np.geomspace(1, MOST_EVENTS, 36)))[:, None]
"""Steps of about a half."""
_VAST_STRIDE = 10
"""Past the most events that we report, each size is about three times the one before."""
_NOISE = 1e-9
"""A float power this near to the target is decided exactly: 10 times an integral's error."""
_SUREST = 1e-13
"""Powers nearer than this to 0 or 1 are not told apart, since their rounding errors would look like dips."""
_REACH = 10
"""In se from the true effect. Bringing a boundary in to here moves the power by under 1e-23."""
_DRIFT_STEP = 1e-9
"""In se. A search that would next move by less than this has placed even a million events to well within one."""


def _excess(power: Num, target: Num) -> Array:
    """On the normal scale, where power is nearly a straight line in the root of the events."""
    excess: Array = ARRAYS.norm_ppf(np.clip(np.asarray(power), _SUREST, 1 - _SUREST)) - ARRAYS.norm_ppf(target)
    return excess


def _unchecked_looks(prior: Mixture, rules: Sequence[Rule]) -> list[Boundaries]:
    """Each boundary is found apart, so they may cross."""
    rules = solved_together(prior, rules)
    looks = [look_of(prior, Rule(rule.var, rule.criteria, boundary=rule.boundary), 0) for rule in rules]
    futile = [look_of(prior, rule._replace(criteria=[], boundary=None), 0, looks[-1]) for rule in rules]
    return [look._replace(futility=other.futility) for look, other in zip(looks, futile, strict=True)]


def _success_first(prior: Mixture, rules: Sequence[Rule]) -> Design:
    """Boundaries that are apart at a sensible size may cross at others that the scan tries. Success then prevails."""
    looks = _unchecked_looks(prior, [*rules[:-1], rules[-1]._replace(futility=None, futility_estimate=None)])
    for index, (var, success, futility) in enumerate(looks):
        if success is not None and futility is not None:
            looks[index] = Boundaries(var, success, prior.ops.maximum(futility, success))
    return Design(prior.ops, looks)


def _within_reach(ops: Ops, look: Boundaries, effect: Num) -> Boundaries:
    """In a vast trial the boundaries may be thousands of se apart, and a grid between them as long."""
    reach = _REACH * ops.sqrt(look.var)
    ends = (x if x is None else ops.maximum(effect - reach, ops.minimum(x, effect + reach)) for x in look[1:])
    return Boundaries(look.var, *ends)


def _cross(prior: Mixture, rules: Sequence[Rule]) -> bool:
    """Whether some estimate would certainly stop the trial for both success and futility."""
    if not any(rule.can_be_futile for rule in rules):
        return False
    ends = [(look.success, look.futility) for look in _unchecked_looks(prior, rules)]
    return any(prior.ops.holds(one > other) for one, other in ends if one is not None and other is not None)


class SequentialSizing(NamedTuple):
    prior: Mixture
    rules: Sequence[Rule]
    """At the planned sizes."""
    true_effect: Num
    target_power: Num
    allocation: Num
    cap: Num | None
    """On the type I error, unless a spending function already keeps it."""
    free: Sequence[bool]
    """For each look, whether it asks for `success_prob`, which the cap may raise."""
    success_prob: Num

    def converted(self, ops: Ops) -> "SequentialSizing":
        rules = [rule.converted(ops) for rule in self.rules]
        numbers = ops.cast(self.true_effect), ops.cast(self.target_power), ops.cast(self.allocation)
        cap = None if self.cap is None else ops.cast(self.cap)
        return SequentialSizing(self.prior.converted(ops), rules, *numbers, cap, self.free, ops.cast(self.success_prob))

    def resized(self, events: Num) -> list[Rule]:
        """A boundary that spending has fixed stays as many se from the null, whatever the size."""
        ops = self.prior.ops
        scale = kernels.events_variance(ops, events, self.allocation) / self.rules[-1].var

        def at_size(rule: Rule) -> Rule:
            if rule.boundary is None:
                return rule._replace(var=rule.var * scale)
            null = rule.criteria[0].threshold
            ops.check_resolves([null], [rule.var * LOOSER_VARIANCE])
            boundary = null + (rule.boundary - null) * ops.sqrt(scale)
            return rule._replace(var=rule.var * scale, criteria=[], boundary=boundary)

        return [at_size(rule) for rule in self.rules]

    def capped(self, events: Num) -> tuple[Capped, list[bool], Num]:
        """The looks that can stop for success, which of them are free, and what those ask for."""
        assert self.cap is not None
        free = [is_free for rule, is_free in zip(self.rules, self.free, strict=True) if rule.criteria]
        return Capped.of(self.prior.ops, self.resized(events), self.cap), free, self.success_prob

    def power(self, rules: Sequence[Rule]) -> Num:
        ops = self.prior.ops
        design = _success_first(self.prior, rules)
        if not (ops.rigorous or ops.recorder):
            design = Design(ops, [_within_reach(ops, look, self.true_effect) for look in design.looks])
        return design.assurance(Mixture.of(Normal(ops, self.true_effect, ops.zero)))

    def margin(self, events: Num) -> Num:
        """The power less its target. A size at which no probability keeps the cap has no power."""
        rules = self.resized(events)
        if self.cap is not None:
            if (probability := raised_success_prob(self.prior, *self.capped(events))) is None:
                return -self.target_power
            rules = with_probability(rules, self.free, probability)
        return self.power(rules) - self.target_power

    def rough_rules(self, events: Array) -> tuple[list[Rule], Array]:
        """In floats, at many sizes at once: the rules under the cap, and whether they keep it."""
        if self.cap is None:
            return self.resized(events), np.asarray(True)
        probability, is_kept = raised_probabilities(self.prior, *self.capped(events))
        return with_probability(self.resized(events), self.free, probability), is_kept

    def rough_powers(self, events: Array) -> Array:
        """By size, then row. A size that floats cannot do is NaN, and does not spoil the others."""
        try:
            rules, is_kept = self.rough_rules(events)
            return np.where(is_kept, np.asarray(self.power(rules)), 0)
        except (Undecided, RowsDiffer) as trouble:
            if len(events) > 1:
                halves = [self.rough_powers(half) for half in np.array_split(events, 2)]
                rows = max(half.shape[1] for half in halves)
                return np.concatenate([np.broadcast_to(half, (len(half), rows)) for half in halves])
            if isinstance(trouble, RowsDiffer):
                raise RowsDiffer(trouble.mask.ravel()) from None
            return np.full(events.shape, np.nan)

    def thresholds(self) -> list[Num]:
        return [criterion.threshold for rule in self.rules for criterion in rule.criteria]

    def vast_trials(self) -> Array:
        limits = [rule.futility_estimate for rule in self.rules if rule.futility_estimate is not None]
        limits += [rule.futility.threshold for rule in self.rules if rule.futility]
        gaps = [self.true_effect - limit for limit in self.thresholds() + limits]
        return vast_trials(self.prior, gaps, self.allocation)[::-_VAST_STRIDE][::-1]

    def last_shortfall(self, rough: "SequentialSizing", grid: Array) -> Array:
        ops = self.prior.ops

        def excess(events: Array) -> Array:
            powers, target = rough.rough_powers(events), np.asarray(rough.target_power)
            return np.where(np.abs(powers - target) > _NOISE, _excess(powers, target), np.nan)

        def falls_short(events: int) -> bool:
            return ops.holds(ops.sign(self.margin(ops.one * events)) < 0)

        return last_shortfall_if_dear(excess, grid, MOST_EVENTS, falls_short if ops.rigorous else None)

    def keeps_its_shape(self) -> bool:
        """Whether every boundary stays as many se from the null at any size. Power then only rises with the size."""
        futilities = [rule.futility for rule in self.rules if rule.futility]
        null, *others = self.thresholds() + [futility.threshold for futility in futilities]
        asks_the_prior = any(rule.can_be_futile or (rule.criteria and rule.boundary is None) for rule in self.rules)
        return (
            not (asks_the_prior and self.prior.proper)
            and all(rule.futility_estimate is None for rule in self.rules)
            and all(self.prior.ops.same(null, other) for other in others)
        )

    def shortfall_of_one_shape(self) -> Array:
        """In floats, the last size short of the power, or NaN if in doubt.

        Four times the events are as good as twice the effect. So one design, and one root, serve every true effect.
        """
        rules, is_kept = self.rough_rules(ARRAYS.cast(1))
        design, null, se = _success_first(self.prior, rules), self.thresholds()[0], ARRAYS.sqrt(rules[-1].var)
        target, gain = np.asarray(self.target_power), (null - self.true_effect) / se

        def power(drift: Num) -> Array:
            """Where the true effect is this many of the last look's se below the null."""
            return np.asarray(design.assurance(Mixture.of(Normal(ARRAYS, null - drift * se, ARRAYS.zero))))

        # Enough for any trial to pass every futility stop and then succeed, but for a share of the type II error each.
        spare = -ARRAYS.norm_ppf((1 - target) / (len(rules) + 1))
        ends = [(look.var, look.futility) for look in design.looks if look.futility is not None]
        ends += [(look.var, look.success) for look in design.looks if look.success is not None][-1:]
        enough = reduce(np.maximum, [np.asarray((null - end + spare * ARRAYS.sqrt(var)) / se) for var, end in ends])
        drift = false_position(lambda x: _excess(power(x), target), 0 * enough, enough, _DRIFT_STEP)
        events = np.minimum(np.floor(np.square(drift / gain)), MOST_EVENTS)
        is_short = power(gain * np.sqrt(events)) < target - _NOISE
        is_last = (power(gain * np.sqrt(events + 1)) > target + _NOISE) | (events == MOST_EVENTS)
        return np.where(is_kept & is_short & is_last, events, np.nan)

    def shortfall(self) -> Array:
        """The last size that falls short of the power, by row."""
        rough = self.converted(arrays_for(self.prior.ops))
        if self.keeps_its_shape():
            with suppress(Undecided):
                if not ARRAYS.holds(np.isnan(shortfall := rough.shortfall_of_one_shape())):
                    return shortfall
        shortfall = self.last_shortfall(rough, _EVENTS_GRID)
        if (shortfall < MOST_EVENTS).any() and len(vast := rough.vast_trials()):
            return np.where(shortfall < MOST_EVENTS, shortfall + self.last_shortfall(rough, vast), shortfall)
        return shortfall

    @np.errstate(all="ignore")
    def events_needed(self) -> Num | None:
        """The fewest events from which every larger number gives the target power, if that is MOST_EVENTS or fewer.

        The answer has the power, and one event fewer has not. Unless the design keeps its shape, larger sizes are
        scanned a half apart, and more closely where power stays near the target or turns back towards it. That can
        miss a dip too narrow to show at the sizes on either side.
        """
        ops = self.prior.ops
        strictest = reduce(ops.minimum, self.thresholds())
        if not ops.same(self.true_effect, strictest) and ops.exceeds(self.true_effect, strictest):
            return None
        shortfall = self.shortfall()
        if ARRAYS.holds(np.isnan(shortfall)):
            raise Undecided
        if ops.rigorous:
            criteria = [c for rule in self.resized(ops.one) for c in (*rule.criteria, rule.futility) if c]
            shortfall = np.asarray(confirmed(ops, self.margin, criteria, int(shortfall.item())))
        if ARRAYS.holds(shortfall >= MOST_EVENTS):
            return None
        events = ops.one * int(shortfall.item() + 1) if ops.rigorous else shortfall + 1
        if ops.recorder:
            return ops.recorder.found_root(self.margin, events)
        self.check_boundaries_apart(events)
        return events

    def check_boundaries_apart(self, events: Num) -> None:
        """A size is no answer if the design would be refused at it. A raised bar only moves the boundaries apart."""
        rules = self.resized(events)
        if not _cross(self.prior, rules):
            return
        raised = None if self.cap is None else raised_success_prob(self.prior, *self.capped(events))
        if raised is None or _cross(self.prior, with_probability(rules, self.free, raised)):
            raise UndefinedError("at the size that gives this power, the boundaries cross. Ease the futility rule")

    def success_prob_at(self, events: Num) -> Num | None:
        return raised_success_prob(self.prior, *self.capped(events))
