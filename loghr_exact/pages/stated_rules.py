"""The rules of an `Analysis` as a page states them: on the hazard ratio, and not mirrored."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ..engine import quantiles
from ..engine.decisions import Criterion, null_effect
from ..engine.looks import Rule
from ..engine.mixture import BELOW
from ..numeric.numerals import chosen, digits_to_tell_apart
from ..numeric.ops import Num
from ..spec.analysis import Analysis
from ..spec.declaring import Output, probability

_SPENT_DIGITS, _LEAST_PRINTED_TAIL = 5, 1e-9


class Bar(NamedTuple):
    """A probability that the posterior must pass for success, or that it falls short of for futility."""

    threshold_hr: float
    probability: Num
    benefit_is_above: bool
    is_futility: bool = False
    spent_digits: int = 0
    """The digits to print, if a spending function set the probability. One that was typed is printed as typed."""

    @property
    def asked(self) -> str:
        if not self.spent_digits:
            return chosen(self.probability)
        if (tail := 1 - float(self.probability)) < _LEAST_PRINTED_TAIL:
            return f"a bar within {chosen(_LEAST_PRINTED_TAIL)} of 1"
        return chosen(self.probability, max(self.spent_digits, 2 - Decimal(tail).adjusted()))

    @property
    def event(self) -> str:
        return f"P(HR {'>' if self.benefit_is_above else '<'} {chosen(self.threshold_hr)})"

    def __str__(self) -> str:
        return f"{self.event} {'<' if self.is_futility else '>'} {self.asked}"


class StatedRule(NamedTuple):
    success: Sequence[Bar] = ()
    """Empty where the trial cannot stop for success."""
    futility: Bar | None = None
    futility_estimate: str = ""
    futility_predictive: float | None = None

    @property
    def futility_stops(self) -> list[str]:
        """In words. Any one of them is enough."""
        least = self.futility_predictive
        prediction = least and f"the predictive probability of success at the last look is below {chosen(least)}"
        return [str(stop) for stop in (self.futility, self.futility_estimate, prediction) if stop]

    @property
    def bars(self) -> list[Bar]:
        return [*self.success, self.futility] if self.futility else list(self.success)


def _hazard_ratio(analysis: Analysis, effect: Num) -> float:
    return float(analysis.ops.exp(analysis.mirrored_if_above(effect)))


def stated(analysis: Analysis, rule: Rule, spent_digits: int = _SPENT_DIGITS) -> StatedRule:
    def bar(criterion: Criterion, is_futility: bool = False) -> Bar:
        threshold_hr = _hazard_ratio(analysis, criterion.threshold)
        if analysis.layout.spends and not is_futility:
            return Bar(threshold_hr, float(criterion.probability), analysis.is_mirrored, spent_digits=spent_digits)
        return Bar(threshold_hr, criterion.probability, analysis.is_mirrored, is_futility)

    limit, least, bad = rule.futility_estimate, rule.futility_predictive, "below" if analysis.is_mirrored else "above"
    return StatedRule(
        tuple(map(bar, rule.criteria)),
        bar(rule.futility, is_futility=True) if rule.futility else None,
        "" if limit is None else f"the estimated HR is {bad} {chosen(_hazard_ratio(analysis, limit))}",
        None if least is None else float(least),
    )


def planned_rules(analysis: Analysis) -> list[StatedRule]:
    """One for each look, at its planned size."""
    return [stated(analysis, rule) for rule in analysis.planned_rules]


def _judging(analysis: Analysis) -> Rule:
    if not analysis.layout.looks:
        return Rule(math.inf, analysis.criteria)
    if not analysis.estimate:
        return analysis.rules[-1]
    return (None if analysis.place.near else analysis.rule_now) or Rule(math.inf, ())


def current_rule(analysis: Analysis) -> StatedRule:
    """The rule that judges the data, which is empty unless they are at a look. Before any data, the final rule."""
    rule = _judging(analysis)
    if not (analysis.layout.spends and analysis.estimate and rule.criteria):
        return stated(analysis, rule)
    compared = [float(_judged(analysis, 0)), float(rule.criteria[0].probability)]
    return stated(analysis, rule, digits_to_tell_apart(compared, _SPENT_DIGITS))


def current_criterion(analysis: Analysis, index: int) -> Criterion:
    """The one behind `current_rule(analysis).bars[index]`."""
    rule = _judging(analysis)
    return [*rule.criteria, rule.futility][index] if rule.futility else rule.criteria[index]


def _prediction(analysis: Analysis) -> Num:
    prospect = _judging(analysis).prospect(analysis.ops, analysis.look_predicted)
    assert prospect and analysis.estimate
    posterior, estimate = analysis.with_benefit_below(analysis.current), analysis.with_benefit_below(analysis.estimate)
    new_data, needed = prospect.of_new_data(posterior, estimate)
    return new_data.tail(needed.threshold, BELOW)


JUDGED_PREDICTION = probability("the chance of success at the last look", "", _prediction)
"""What a rule for futility on the predictive probability judges."""
SPENT_BAR = probability("the bar of this look", "", lambda analysis: current_criterion(analysis, 0).probability)


def _judged(analysis: Analysis, index: int) -> Num:
    posterior = analysis.with_benefit_below(analysis.current)
    threshold = current_criterion(analysis, index).threshold
    posterior.check_resolves(threshold)
    return posterior.tail(threshold, BELOW)


def judged_probability(index: int) -> Output:
    """The posterior probability that this bar of the current rule judges."""
    return probability(f"the probability of criterion {index + 1}", "", lambda analysis: _judged(analysis, index))


def judged_limit(index: int) -> Output:
    """The one-sided limit that is on the good side of this bar's threshold just where the bar is passed."""

    def compute(analysis: Analysis) -> Num:
        level = current_criterion(analysis, index).probability
        return analysis.ops.exp(
            analysis.mirrored_if_above(quantiles.quantile(analysis.with_benefit_below(analysis.current), level, BELOW))
        )

    return Output(f"the limit of criterion {index + 1}", "", compute)


def null_hr(analysis: Analysis) -> float:
    """Where the type I error is taken."""
    return _hazard_ratio(analysis, null_effect(analysis.ops, analysis.criteria))


def decision_in_words(rule: StatedRule, is_final: bool, succeeds: bool, is_futile: bool) -> str:
    if is_final:
        if succeeds or is_futile:
            return f"the rule for {'success' if succeeds else 'futility'} is met"
        if rule.futility_stops:
            return "neither the rule for success nor that for futility is met"
        return "the rule for success is not met"
    if succeeds or is_futile:
        return f"the trial stops for {'success' if succeeds else 'futility'}"
    return "the trial continues"
