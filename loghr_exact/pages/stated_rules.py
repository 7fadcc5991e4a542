"""The rules of an `Analysis` as a page states them: on the hazard ratio, and not mirrored."""

from collections.abc import Sequence
from typing import NamedTuple

from ..engine import quantiles
from ..engine.decisions import Criterion, null_effect
from ..engine.mixture import BELOW
from ..numeric.numerals import chosen
from ..numeric.ops import Num
from ..spec.analysis import Analysis
from ..spec.declaring import Output, probability


class Bar(NamedTuple):
    """A probability that the posterior must pass for success, or that it falls short of for futility."""

    threshold_hr: float
    probability: Num
    benefit_is_above: bool
    is_futility: bool = False

    @property
    def event(self) -> str:
        return f"P(HR {'>' if self.benefit_is_above else '<'} {chosen(self.threshold_hr)})"

    def __str__(self) -> str:
        return f"{self.event} {'<' if self.is_futility else '>'} {chosen(self.probability)}"


class StatedRule(NamedTuple):
    success: Sequence[Bar] = ()
    """Empty where the trial cannot stop for success."""
    futility: Bar | None = None

    @property
    def bars(self) -> list[Bar]:
        return [*self.success, self.futility] if self.futility else list(self.success)


def _hazard_ratio(analysis: Analysis, effect: Num) -> float:
    return float(analysis.ops.exp(analysis.mirrored_if_above(effect)))


def stated(analysis: Analysis, criteria: Sequence[Criterion], futility: Criterion | None = None) -> StatedRule:
    def bar(criterion: Criterion, is_futility: bool = False) -> Bar:
        threshold_hr = _hazard_ratio(analysis, criterion.threshold)
        return Bar(threshold_hr, criterion.probability, analysis.is_mirrored, is_futility)

    return StatedRule(tuple(map(bar, criteria)), bar(futility, is_futility=True) if futility else None)


def planned_rules(analysis: Analysis) -> list[StatedRule]:
    """One for each look."""
    return [stated(analysis, rule.criteria, rule.futility) for rule in analysis.rules]


def _judging(analysis: Analysis) -> tuple[Sequence[Criterion], Criterion | None]:
    if not analysis.layout.looks:
        return analysis.criteria, None
    if not analysis.estimate:
        return analysis.rules[-1].criteria, None
    rule = None if analysis.place.near else analysis.rule_now
    return (rule.criteria, rule.futility) if rule else ((), None)


def current_rule(analysis: Analysis) -> StatedRule:
    """The rule that judges the data, which is empty unless they are at a look. Before any data, the final rule."""
    return stated(analysis, *_judging(analysis))


def current_criterion(analysis: Analysis, index: int) -> Criterion:
    """The one behind `current_rule(analysis).bars[index]`."""
    criteria, futility = _judging(analysis)
    return [*criteria, futility][index] if futility else criteria[index]


def judged_probability(index: int) -> Output:
    """The posterior probability that this bar of the current rule judges."""

    def compute(analysis: Analysis) -> Num:
        posterior = analysis.with_benefit_below(analysis.current)
        threshold = current_criterion(analysis, index).threshold
        posterior.check_resolves(threshold)
        return posterior.tail(threshold, BELOW)

    return probability(f"the probability of criterion {index + 1}", "", compute)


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


def decision_in_words(is_final: bool, succeeds: bool, is_futile: bool) -> str:
    if is_final:
        return "the rule for success is met" if succeeds else "the rule for success is not met"
    if succeeds or is_futile:
        return f"the trial stops for {'success' if succeeds else 'futility'}"
    return "the trial continues"
