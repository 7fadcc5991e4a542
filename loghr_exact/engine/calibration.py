"""The borrowing weight, or the success probability, that holds the type I error to a cap. They ignore futility."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..errors import UndefinedError
from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.scan import first_crossing
from ..numeric.secant import false_position, solve_by_secant, solve_past
from ..numeric.wide import Array
from .decisions import DECISION_NOISE, null_effect, success, tipping_weight
from .looks import Design, Rule, look_of
from .mixture import BELOW, Mixture
from .parts import Normal

_LOG_ODDS_OF_VAGUE = 2 * np.sinh(np.linspace(-3.5, 3.5, 29))[:, None]
"""From a borrowing weight of 1 - 1e-14 down to 1e-14, in steps of 0.5 around even odds."""
_PROBITS = np.array([-8, -4, -2, 0, 1, 1.5, 2, 2.5, 3, 4, 6, 8.0])[:, None]
"""Of success probabilities from 1e-15 to 1 - 1e-15. The type I error only falls along them, so they can be few."""
_FARTHEST_PROBIT = 1e6
_FINEST_PROBIT = 5.2
"""Beyond this a float probability has fewer than nine digits of its tail, too few to judge a power by."""
_PROBIT_STEP = 1e-10
"""A search that would next move by less than this has settled a power to well within its noise."""
_FINITE_PROBITS = 1e-300, 1 - 1e-13
"""Chances are held within these, since a line through an infinite probit goes nowhere."""
_BEFORE, _AFTER = -math.inf, math.inf


class Capped(NamedTuple):
    """A design's rules and the cap on its type I error."""

    rules: Sequence[Rule]
    null: Num
    cap: Num

    @staticmethod
    def of(ops: Ops, rules: Sequence[Rule], cap: Num) -> "Capped":
        able = [Rule(rule.var, rule.criteria) for rule in rules if rule.criteria]
        return Capped(able, null_effect(ops, able[0].criteria) if able else ops.zero, cap)

    def converted(self, ops: Ops) -> "Capped":
        return Capped([rule.converted(ops) for rule in self.rules], ops.cast(self.null), ops.cast(self.cap))

    def room(self, prior: Mixture) -> Num:
        """The share of the cap that is unused: below 0 where the type I error exceeds it."""
        design = Design.of(prior, self.rules)
        return 1 - design.power(design.stops(self.null)) / self.cap

    def is_kept(self, prior: Mixture) -> bool:
        ops, room = prior.ops, self.room(prior)
        ops.check_sign(room, DECISION_NOISE)
        return ops.holds(ops.sign(room) >= 0)

    def boundary(self, ops: Ops) -> Normal:
        """With one look, the cap is kept exactly if this estimate does not succeed."""
        at_null = Normal(ops, self.null, self.rules[0].var)
        return Normal(ops, at_null.expect(kernels.normal_quantile, self.cap, BELOW), at_null.var)


def _first_with_room(ops: Ops, room: Callable[..., Num], grid: np.ndarray, *given: Capped | Mixture | Normal) -> Num:
    """Where `room` first rises above 0 along the grid: -inf if that is before the grid, and inf if not within it."""
    rough = [each.converted(ARRAYS) for each in given]
    bracket, directions, first_sign = first_crossing(lambda points: room(points, *rough), grid, DECISION_NOISE)
    direction, at_first = ops.from_wide(directions), ops.from_wide(first_sign)
    if ops.holds(ops.is_nan(direction) | (at_first == 0)):
        raise Undecided
    if ops.holds(at_first > 0):
        return _BEFORE
    return _AFTER if ops.holds(direction == 0) else solve_by_secant(ops, room, bracket, *given)


def _weight(ops: Ops, log_odds_of_vague: Num) -> Num:
    return 1 / (1 + ops.exp(log_odds_of_vague))


def _room_by_weight(log_odds: Num, capped: Capped, informative: Mixture, vague: Normal) -> Num:
    return capped.room(informative.robustify(_weight(vague.ops, log_odds), vague))


@np.errstate(all="ignore")
def calibrated_weight(informative: Mixture, vague: Normal, capped: Capped) -> Num | None:
    """The largest borrow weight that keeps the cap, if any does."""
    ops, at_zero = informative.ops, Mixture.of(vague)
    if not capped.rules:
        return ops.one
    if len(capped.rules) == 1:
        boundary, criteria = capped.boundary(ops), capped.rules[0].criteria
        if ops.holds(success(informative.update(boundary), criteria) == 0):
            return ops.one
        if informative.proper:
            return tipping_weight(informative, vague, boundary, criteria)
    elif capped.is_kept(informative):
        return ops.one
    elif informative.proper:
        log_odds = _first_with_room(ops, _room_by_weight, _LOG_ODDS_OF_VAGUE, capped, informative, vague)
        if log_odds is _BEFORE:  # The weight is too near 1 for the scan to place it.
            raise Undecided
        if log_odds is not _AFTER:
            return _weight(ops, log_odds)
    if not capped.is_kept(at_zero):
        return None
    if informative.proper:  # The weight is too near 0 for the scan to place it.
        raise Undecided
    raise UndefinedError("the informative part is flat, so every weight below 1 keeps the cap and none is the largest")


def with_probability(rules: Sequence[Rule], free: Sequence[bool], probability: Num) -> list[Rule]:
    """With this probability in the first criterion of the `free` looks."""

    def changed(rule: Rule) -> Rule:
        first, *further = rule.criteria
        return rule._replace(criteria=[first._replace(probability=probability), *further])

    return [changed(rule) if is_free else rule for rule, is_free in zip(rules, free, strict=True)]


@np.errstate(all="ignore")
def calibrated_success_prob(prior: Mixture, capped: Capped, free: Sequence[bool]) -> Num | None:
    """The smallest probability for the first criterion of the `free` looks that keeps the cap; 0 if any would do."""
    ops, looks = prior.ops, list(zip(capped.rules, free, strict=True))
    if len(looks) == 1 and free[0]:
        posterior, (first, *further) = prior.update(capped.boundary(ops)), capped.rules[0].criteria
        posterior.check_resolves(first.threshold)
        any_would_do = further and ops.holds(success(posterior, further) == 0)
        return ops.zero if any_would_do else posterior.tail(first.threshold, BELOW)
    # As the probability nears 1 the free looks never stop, and as it nears 0 only their further criteria are left.
    if not capped._replace(rules=[rule for rule, is_free in looks if not is_free]).is_kept(prior):
        return None
    laxest = [Rule(rule.var, rule.criteria[is_free:]) for rule, is_free in looks]
    if all(rule.criteria for rule in laxest) and capped._replace(rules=laxest).is_kept(prior):
        return ops.zero

    def room(probit: Num, capped: Capped, prior: Mixture) -> Num:
        return capped._replace(rules=with_probability(capped.rules, free, prior.ops.norm_cdf(probit))).room(prior)

    probit = _first_with_room(ops, room, _PROBITS, capped, prior)
    if probit is not _BEFORE and probit is not _AFTER:
        return ops.norm_cdf(probit)
    if not ops.rigorous:
        raise Undecided
    # A rule that is very lax or very strict, or a firm prior, needs a probability beyond those that floats can scan.
    if probit is _BEFORE:
        start, most = _PROBITS.min(), _FARTHEST_PROBIT
    else:  # Once 1 less the probability is below the last bit asked for, there is no need to place it.
        start, most = _PROBITS.max(), math.sqrt(-2 * math.log(float(ops.wide.tolerance)))
    if (beyond := solve_past(ops, lambda x: room(x, capped, prior), start, most)) is not None:
        return ops.norm_cdf(beyond)
    if probit is _BEFORE:
        raise Undecided
    return 1 + ops.wide.tolerance * ops.wide.unit_error


def raised_success_prob(prior: Mixture, capped: Capped, free: Sequence[bool], stated: Num) -> Num | None:
    """The `stated` probability of the `free` looks, raised as far as the cap needs. None if that cannot keep it."""
    if capped.is_kept(prior):
        return stated
    calibrated = calibrated_success_prob(prior, capped, free)
    return None if calibrated is None else prior.ops.maximum(stated, calibrated)


def raised_probabilities(prior: Mixture, capped: Capped, free: Sequence[bool], stated: Num) -> tuple[Array, Array]:
    """The same in floats, for an array of designs of any shape, and whether each can keep the cap.

    A guess that is sure to keep the cap takes the place of the scan: the free looks share what the others leave of it.
    """
    ops, truth = ARRAYS, Mixture.of(Normal(ARRAYS, capped.null, ARRAYS.zero))
    as_stated = Design.of(prior, capped.rules)
    looks = list(zip(as_stated.looks, free, strict=True))
    left = capped.cap - Design(ops, [look for look, is_free in looks if not is_free]).assurance(truth)
    ops.check_sign(left, DECISION_NOISE, capped.cap)
    can_keep = ~np.asarray(left < 0)
    is_raised = can_keep & np.asarray(as_stated.assurance(truth) > capped.cap)
    if not is_raised.any():
        return np.asarray(stated), can_keep

    def probability_at_its_share(rule: Rule) -> Num:
        boundary = Capped([rule], capped.null, abs(left) / (sum(free) + 1)).boundary(ops)
        return prior.update(boundary).tail(rule.criteria[0].threshold, BELOW)

    def overspending(probit: Array) -> Array:
        rules = with_probability(capped.rules, free, ops.norm_cdf(probit))
        anew = [
            look_of(prior, rule, 0) if is_free else look for rule, (look, is_free) in zip(rules, looks, strict=True)
        ]
        excess = ops.norm_ppf(np.clip(np.asarray(Design(ops, anew).assurance(truth)), *_FINITE_PROBITS))
        return np.where(is_raised, excess - ops.norm_ppf(capped.cap), probit - laxest)

    enough = [probability_at_its_share(rule) for rule, is_free in zip(capped.rules, free, strict=True) if is_free]
    laxest = ops.norm_ppf(stated) + np.zeros(is_raised.shape)
    strictest = np.where(is_raised, ops.norm_ppf(reduce(ops.maximum, enough)), laxest + 1)
    probit = false_position(overspending, np.minimum(strictest, _PROBITS.max()), laxest, _PROBIT_STEP)
    probit = np.where(probit < _FINEST_PROBIT, probit, np.nan)
    return np.where(is_raised, ops.norm_cdf(probit), np.asarray(stated)), can_keep
