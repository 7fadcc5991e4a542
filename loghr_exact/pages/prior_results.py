"""Everything that the report computes for each prior, at the stage that the trial has reached."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ..errors import InputError, LoghrError, within
from ..evaluation.exact import Case
from ..files.analysis_file import NO_BORROWING, POOLING, Plan, Prior
from ..files.sources import study_inputs
from ..numeric.given import Exact, Given
from ..numeric.settle import at_first_precision
from ..spec.declaring import STUDIES, Output, Table
from ..spec.forms import CRITERION, HISTORY, STUDY
from ..spec.outputs import outputs_in
from .report_numbers import Outputs
from .stated_rules import JUDGED_PREDICTION, decision_in_words, judged_probability, planned_rules

_INTERVAL = "hr_median hr_lower hr_upper prob_below prob_above"
_BOUNDARIES = "required_prob_j critical_hr_j futility_hr_j stop_success_j stop_futility_j"
_STUDIES = "effect_mean effect_lower effect_upper shrunk_mean_j shrunk_lower_j shrunk_upper_j"


def names_in(table: Table, if_it: Callable[[Output], bool] = lambda output: True) -> str:
    return " ".join(output.name for output in outputs_in(table) if if_it(output))


def over_true_effects() -> str:
    return f"power expected_events {names_in(Table.DRIFT)}"


def design_outputs(plan: Plan) -> str:
    """Those of every stage. The ones that need a search are slow, and are left to the report of a design."""

    def is_shown(output: Output) -> bool:
        return not output.searched and (output.shown != "looks" or bool(plan.looks))

    return f"{_BOUNDARIES} {names_in(Table.ERROR_RATES, is_shown)}"


class OwnEstimate(NamedTuple):
    """Past data that a prior gives itself."""

    label: str
    loghr: float
    se: float
    given: dict[str, Given]
    """By the keywords of an `Estimate`."""


def without(inputs: Mapping[str, Given], *prefixes: str) -> dict[str, Given]:
    return {name: value for name, value in inputs.items() if not name.startswith(prefixes)}


def without_data(inputs: Mapping[str, Given], *prefixes: str) -> dict[str, Given]:
    """The allocation stays, since it is part of the plan."""
    allocation = {name: value for name, value in inputs.items() if name == "trial_allocation"}
    return without(inputs, "trial_", *prefixes) | allocation


class Judged:
    """A prior under the plan's rule. It computes only what it is asked for."""

    def __init__(self, plan: Plan, prior: Prior, is_reference: bool = False) -> None:
        self.plan, self.prior, self.name, self.is_reference = plan, prior, prior.name, is_reference
        self._all_outputs: list[Outputs] = []
        self.main = self.outputs_at(prior.inputs)
        self.subject = self.main.subject
        self.rule = self.subject.rule

    def outputs_at(self, inputs: Mapping[str, Given]) -> Outputs:
        first = self._all_outputs[0].subject if self._all_outputs else None
        self._all_outputs.append(Outputs(self.prior.model, inputs, self.name, first))
        return self._all_outputs[-1]

    def judged(self, event: str) -> str:
        """The probability of this event, with the digits that show its side of each bar that the rule puts on it."""
        bars = {index: bar.probability for index, bar in enumerate(self.rule.bars) if bar.event == event}
        if not bars:
            return self.main.text(self.plan.probability_of_benefit)
        output = judged_probability(min(bars))
        return self.main.also(output).apart(output.name, *bars.values())

    @property
    def outcome(self) -> tuple[bool, bool] | None:
        """Whether the rule for success holds, and that for futility. None if that is not due, or not established."""
        if self.values.get("success") is None or "futility" in self.main.failures:
            return None
        return bool(self.values["success"]), bool(self.values.get("futility"))

    @property
    def decision_in_words(self) -> str:
        if self.outcome is None:
            return "the decision could not be established"
        return decision_in_words(self.rule, self.plan.stage == "final", *self.outcome)

    @property
    def values(self) -> dict[str, float | None]:
        return self.main.values

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(reason for outputs in self._all_outputs for reason in outputs.failures.values()))


class Finding(Judged):
    """One row of the report's tables.

    Its outputs are kept by the case that they are of: `main` is the analysis as the file has it, `before` is the prior
    alone, `planned` has the looks at their planned sizes, `as_run` has them at the sizes that they had, and `at_trend`
    takes the estimate so far to be true.
    """

    def __init__(self, plan: Plan, prior: Prior, is_reference: bool) -> None:
        super().__init__(plan, prior, is_reference)
        self.planned_rules = self.subject.read(planned_rules)
        self.layout = self.main.case.layout
        self.is_map = STUDIES.is_met(self.layout)
        if plan.looks and not is_reference:
            self._check_boundaries()
        self.before = self.outputs_at(without(prior.inputs, "trial_", "look_", "spending")) if plan.trial else self.main
        self._describe_prior()
        self._describe_design()
        if plan.trial:
            self._describe_posterior(plan.trial.estimate.loghr())

    def _check_boundaries(self) -> None:
        """Boundaries that cross are a fault in the file, not a gap in the page."""
        if self.layout.continuous:
            with suppress(LoghrError):  # The exact path has the last word on a refusal.
                self.subject.values("critical_hr")
                return
        self.subject.read(lambda analysis: analysis.design)

    def _meets_rule_without_data(self) -> bool:
        """Never under spending, which sets the bar by the trial's own estimate."""
        if self.plan.spends:
            return False
        inputs = without_data(self.prior.inputs, "look_")
        if final := self.planned_rules[-1].success:
            inputs["success_prob"] = final[0].probability
        return bool(self.outputs_at(inputs).exactly("success").values.get("success"))

    def _describe_prior(self) -> None:
        self.is_proper = at_first_precision(lambda ops: self.main.case.analysis(ops).prior.is_proper)
        self.decides_alone = False
        if self.is_proper:
            self.before.quickly(f"{_INTERVAL} {names_in(Table.PRIOR)}")
            self.decides_alone = self._meets_rule_without_data()
        for name in self.layout.model.hyperparameters:
            self.main.quickly(f"{name}_median {name}_lower {name}_upper")
        if not self.is_reference:
            self.main.quickly(f"{_STUDIES} effect_{self.plan.probability_of_benefit}")

    def _describe_design(self) -> None:
        self.main.quickly(design_outputs(self.plan))
        self.planned = self.main
        if self.layout.is_as_run and (plan := without_data(self.prior.inputs, "look_observed")) != self.prior.inputs:
            self.planned = self.outputs_at(plan).in_floats("type_1_error power critical_hr_j futility_hr_j")
        if self.plan.stage == "design":
            searched = names_in(Table.ERROR_RATES, lambda output: output.searched)
            self.main.in_floats(f"{searched} calibrated_weight calibrated_success_prob")

    @cached_property
    def as_run(self) -> Outputs | None:
        """None if the data have passed the size of a look that is still to come."""
        place, trial = self.plan.place, self.plan.trial
        if self.layout.is_as_run or not (trial and place.look) or place.is_exact:
            return self.main
        inputs, j = without_data(self.prior.inputs), self.plan.looks[place.look - 1]
        if "trial_events" in self.prior.inputs:
            inputs[f"look_observed_events{j}"] = self.prior.inputs["trial_events"]
        else:
            inputs.pop(f"look_events{j}", None)
            inputs[f"look_se{j}"] = trial.estimate.se()
        try:
            at_first_precision(lambda ops: Case.read(self.prior.model, inputs).analysis(ops).check())
        except InputError:
            return None
        return self.outputs_at(inputs).in_floats("type_1_error")

    def _describe_posterior(self, estimate: float) -> None:
        self.main.exactly(f"{_INTERVAL} {names_in(Table.POSTERIOR)}").quickly(names_in(Table.CONFLICT))
        if self.plan.place.look:
            self.main.exactly("success futility").quickly("current_critical_hr current_futility_hr")
        if self.values.get("predictive_sd") == math.inf:
            self.values.pop("discrepancy", None)  # It would be 0 whatever the estimate.
        if self.plan.goes_on:
            self.main.quickly("conditional_power predictive_success")
            trend = self.prior.inputs | {"true_hr": math.exp(min(max(estimate, -700), 700))}
            self.at_trend = self.outputs_at(trend).quickly("conditional_power")

    def at_each(self, true_hrs: Sequence[float]) -> list[Outputs]:
        self._all_outputs += (each := self.main.at_each(true_hrs, over_true_effects()))
        return each

    def judged_prediction(self) -> str:
        assert self.rule.futility_predictive
        return self.main.also(JUDGED_PREDICTION).apart(JUDGED_PREDICTION.name, self.rule.futility_predictive)

    @property
    def own_estimates(self) -> list[OwnEstimate]:
        forms = [("Historical estimate", HISTORY, "")] if HISTORY in self.layout.model.forms else []
        forms += [(f"Study {j[1:]}", STUDY, j) for j in self.layout.groups if self.layout.studies]
        estimates, own = [], self.prior.own
        for label, form, j in forms:
            if given := {keyword: own[name] for keyword, name in form.parts(j)._asdict().items() if name in own}:
                normal = at_first_precision(self.main.case.analysis).read(form, j)
                estimates.append(OwnEstimate(label, float(normal.mean), float(normal.sd), given))
        return estimates

    @property
    def repeats_reference(self) -> bool:
        """Whether it is a reference again under another rule, which changes only its decision and design outputs."""
        return self.is_reference and self.name not in (NO_BORROWING, POOLING)

    @property
    def study_labels(self) -> Sequence[str]:
        return self.prior.sources or [f"Study {j}" for j in range(1, self.layout.studies + 1)]


def _references(plan: Plan) -> list[Prior]:
    references = [Prior(NO_BORROWING, "no-borrowing", {}, plan.shared)]
    labels = tuple(source.label for source in plan.past)
    own: dict[str, Given]
    if len(plan.past) > 1:
        own = {"overall_mean": 0, "overall_sd": "inf", "heterogeneity": 0}
        studies = study_inputs(source.estimate for source in plan.past)
        return [*references, Prior(POOLING, "map-fixed", own, studies | own | plan.shared, sources=labels)]
    histories = [source.estimate.as_inputs(HISTORY) for source in plan.past] or [
        own for prior in plan.priors if (own := {n: prior.own[n] for n in HISTORY.names() if n in prior.own})
    ]
    if histories and all(history == histories[0] for history in histories):
        own = histories[0] | {"precision": "inf"}
        references.append(Prior(POOLING, "commensurate", own, own | plan.shared, sources=labels))
    return references


def _references_for_each_rule(plan: Plan) -> list[Prior]:
    """Each prior is compared with references that follow its own rule. Those of the simplest rule come first."""
    rules: dict[frozenset[tuple[Exact, ...]], tuple[str, dict[str, Given]]] = {}
    for prior in plan.priors:
        case = Case.read(prior.model, prior.inputs)
        pairs = [[form.name + j for form in CRITERION] for j in case.layout.further_criteria]
        further = frozenset(tuple(case.values[name] for name in pair) for pair in pairs)
        rules.setdefault(further, (prior.name, {name: prior.inputs[name] for pair in pairs for name in pair}))
    usual, references = _references(plan), []
    for place, further in enumerate(sorted(rules, key=len)):
        owner, criteria = rules[further]
        suffix = f", by the rule of {owner}" if place else ""
        references += [r._replace(name=r.name + suffix, inputs=r.inputs | criteria) for r in usual]
    return references


def findings_of(plan: Plan, after_each: Callable[[int], object] | None = None) -> list[Finding]:
    """No borrowing, pooling where the past data allow it, and then each of the plan's priors."""
    findings = [Finding(plan, prior, is_reference=True) for prior in _references_for_each_rule(plan)]
    for prior in plan.priors:
        with within(prior.name):
            findings.append(Finding(plan, prior, is_reference=False))
        if after_each:
            after_each(1)
    return findings
