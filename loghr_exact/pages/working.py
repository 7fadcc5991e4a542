"""The working of one prior: its steps in order, and the decision that they end in."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from ..engine.decisions import falls_short, success
from ..engine.mixture import BELOW
from ..errors import LoghrError
from ..files.analysis_sources import Panel
from ..numeric.numerals import chosen, digits_to_tell_apart
from ..numeric.ops import Num
from ..numeric.settle import at_first_precision
from ..spec.analysis import Analysis
from ..spec.forms import TRIAL
from ..spec.placing import Place
from ..spec.selection import find_output
from .stated_rules import JUDGED_PREDICTION, current_criterion, decision_in_words, judged_probability
from .subjects import Row
from .typesetting import DIGITS, latex_number
from .working_design import write_error_rates, write_rest_of_trial
from .working_posterior import PosteriorSteps


def _judged_probability(steps: PosteriorSteps, index: int) -> tuple[list[str], float]:
    """For one bar of the rule: the sides of its equation before the number, and that number."""
    threshold_hr = steps.rule.bars[index].threshold_hr
    hr = latex_number(threshold_hr)
    event = rf"P(\mathrm{{HR}} {'<' if steps.side == BELOW else '>'} {hr})"
    if threshold_hr == float(steps.analysis["threshold_hr"]):
        sides = [event, r"\sum_k W_k\,P_k" if len(steps.posterior.parts) > 1 else "P_0"]
    elif only := steps.posterior.only_normal:
        if steps.rule.bars[index].is_futility:
            threshold = steps.analysis.log_of("futility_threshold_hr")
        else:
            threshold = steps.analysis.mirrored_if_above(steps.analysis.criteria[index].threshold)
        sides = [event, steps.sheet.symbol(only.tail(threshold, steps.side))]
    else:
        sides = [event, rf"{'' if steps.side == BELOW else '1 - '}F(\ln {hr})"]
    return sides, steps.value(judged_probability(index).compute)


def _judge(steps: PosteriorSteps, index: int) -> bool:
    """Write the line of one bar, and say whether its criterion holds."""
    bar, (sides, value) = steps.rule.bars[index], _judged_probability(steps, index)
    required = float(bar.probability)

    def is_met(analysis: Analysis) -> Num:
        posterior, criterion = analysis.with_benefit_below(analysis.posterior), current_criterion(analysis, index)
        return falls_short(posterior, criterion) if bar.is_futility else success(posterior, [criterion])

    holds = steps.value(is_met) == 1
    if bar.is_futility:
        words, compared, criterion = "For futility", "is below" if holds else "is not below", "rule for futility"
    else:
        words, compared, criterion = steps.tail_words, "exceeds" if holds else "does not exceed", "criterion"
    verdict = f"This {compared} {bar.asked}, so the {criterion} is {'met' if holds else 'not met'}."
    steps.sheet.line(words, *sides, latex_number(value, digits_to_tell_apart([value, required], DIGITS)), after=verdict)
    return holds


def _judge_estimate(steps: PosteriorSteps) -> None:
    def is_met(analysis: Analysis) -> Num:
        assert analysis.rule_now and analysis.estimate
        alone = analysis.rule_now._replace(futility=None, futility_predictive=None)
        posterior = analysis.with_benefit_below(analysis.posterior)
        return alone.is_futile(posterior, analysis.with_benefit_below(analysis.estimate), None)

    verdict = "met" if steps.value(is_met) == 1 else "not met"
    ratio = latex_number(math.exp(min(float(steps.trial.mean), 700)))
    after = f"The rule for futility that {steps.rule.futility_estimate} is {verdict}."
    steps.sheet.line("For futility", r"\widehat{\mathrm{HR}}", ratio, after=after)


def _judge_prediction(steps: PosteriorSteps, least: float) -> None:
    value = steps.value(JUDGED_PREDICTION.compute)
    steps.sheet.line(
        "For futility",
        r"P(\text{success at the last look} \mid y)",
        latex_number(value, digits_to_tell_apart([value, least], DIGITS)),
        after=f"The rule for futility is met if this is below {chosen(least)}. It ignores the looks between.",
    )


def write_decision(steps: PosteriorSteps, place: Place) -> None:
    steps.sheet.block("The decision")
    if not place.look:
        why = "until the look is named" if place.near else "between looks"
        steps.sheet.say("Decision", f"There is none {why}.")
        return
    if not steps.rule.success:
        steps.sheet.say("Success", "This look cannot stop the trial for success.")
    elif steps.layout.spends:
        bar = steps.rule.success[0].asked
        steps.sheet.say("The bar", f"At the spending function's boundary, the posterior probability would be {bar}.")
    met = [_judge(steps, index) for index in range(len(steps.rule.success))]
    if steps.rule.futility:
        _judge(steps, len(met))
    if steps.rule.futility_estimate:
        _judge_estimate(steps)
    if steps.rule.futility_predictive:
        _judge_prediction(steps, steps.rule.futility_predictive)
    is_futile = bool(steps.rule.futility_stops) and steps.value(find_output("futility").compute) == 1
    words = decision_in_words(steps.rule, place.look >= len(steps.layout.looks), bool(met) and all(met), is_futile)
    steps.sheet.say("Decision", f"So {words}.")


def write_rule_at_boundary(steps: PosteriorSteps) -> None:
    steps.sheet.block("The rule at that boundary")
    for index, bar in enumerate(steps.rule.success):
        sides, value = _judged_probability(steps, index)
        asked = f"The rule asks for more than {bar.asked}."
        steps.sheet.line(steps.tail_words, *sides, latex_number(value), after=asked)


def working_html(row: Row, study_labels: Sequence[str] = (), panel: Panel | None = None) -> Markup:
    """Before the trial has a result, the working is that of the estimate at which the final analysis just succeeds."""
    case = row.case
    given = {name: x for name, x in row.inputs.items() if x is not None}

    def value(name: str) -> float:
        return row.values(name)[0]  # Five digits of an integral need no exact path.

    if case.layout.has_estimate:
        steps = PosteriorSteps(row, given, study_labels, panel, is_real=True)
        place = at_first_precision(lambda ops: case.analysis(ops).place)
        goes_on = place.passed < len(case.layout.looks) and not place.near
        steps.to_the_hazard_ratio("The trial so far" if goes_on else "The trial")
        write_decision(steps, place)
        if goes_on:
            try:
                write_rest_of_trial(steps.sheet, case, value)
            except LoghrError as error:
                steps.sheet.say("Not established", str(error))
        return steps.sheet.html()
    if math.isnan(boundary := value("critical_loghr")):
        return Markup("<p>The final analysis cannot stop for success, so it has no boundary to work out.</p>")
    last = case.layout.looks[-1:]
    size = {
        f"trial_{part}": given[name] for j in last for part in ("events", "se") if (name := f"look_{part}{j}") in given
    }
    if last and (observed := f"look_observed_events{last[0]}") in given:
        size = {"trial_events": given[observed]}
    at_boundary = {name: x for name, x in given.items() if not (size and name in TRIAL.spread_names())} | size
    supposed = Row(row.name, row.model, at_boundary | {"trial_loghr": boundary}, like=row)
    steps = PosteriorSteps(supposed, at_boundary, study_labels, panel, is_real=False)
    steps.sheet.name("y", steps.trial.mean)
    steps.sheet.block("The boundary of the final analysis")
    steps.sheet.line(
        "The estimate that just succeeds",
        "y",
        latex_number(boundary),
        after="The spending function fixes it; the steps below give the bar that goes with it."
        if case.layout.spends
        else "It is found by search; the steps below confirm it.",
    )
    steps.to_the_hazard_ratio("The trial at its final analysis")
    write_rule_at_boundary(steps)
    write_error_rates(steps.sheet, case, value)
    return steps.sheet.html()
