"""Everything that the report computes for each prior, at the stage that the trial has reached."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..errors import within
from ..evaluation.exact import Case, read_input
from ..files.analysis_file import NO_BORROWING, POOLING, Plan, Prior
from ..files.sources import study_inputs
from ..numeric.given import Exact, Given
from ..numeric.settle import at_first_precision
from ..spec.forms import CRITERION, HISTORY
from ..spec.inputs import DEFAULTS
from .report_numbers import Outputs, chosen

_SUMMARY = "hr_median hr_lower hr_upper hr_mean mean sd"
_CONFLICT = "predictive_mean predictive_sd discrepancy conflict_p hist_weight borrow_prob"
_DESIGN = (
    "critical_hr critical_hr_j futility_hr_j type_1_error power assurance stop_success_j stop_futility_j "
    "expected_events"
)
_SHRINKAGE = "effect_mean effect_lower effect_upper shrunk_mean_j shrunk_lower_j shrunk_upper_j"


class Criterion(NamedTuple):
    threshold_hr: Given
    bar: Given
    """The probability that must be passed."""
    benefit_is_above: bool

    @property
    def output(self) -> str:
        """The output that it judges."""
        return "prob_above" if self.benefit_is_above else "prob_below"

    @property
    def bar_value(self) -> float:
        return float(read_input("success_prob", self.bar))

    @property
    def probability(self) -> str:
        return f"P(HR {'>' if self.benefit_is_above else '<'} {chosen(self.threshold_hr)})"

    def __str__(self) -> str:
        return f"{self.probability} > {chosen(self.bar)}"


def rule_of(plan: Plan, inputs: Mapping[str, Given], look: int | None = None) -> list[Criterion]:
    """The criteria for success at that look, of which there are none if it cannot stop for success."""
    given = {**DEFAULTS, **inputs}
    bar = given.get(f"look_success_prob_{look}", given["success_prob"])
    if read_input("look_success_prob_1", bar) == 1:
        return []
    further = [name.removeprefix("threshold_hr") for name in sorted(inputs) if name.startswith("threshold_hr_")]
    pairs = [(given["threshold_hr"], bar), *((given["threshold_hr" + j], given["success_prob" + j]) for j in further)]
    return [Criterion(*pair, plan.benefit_is_above) for pair in pairs]


def futility_rule_of(plan: Plan, look: int) -> Criterion | None:
    """The look stops for futility if this probability is below its bar."""
    given, name = {**DEFAULTS, **plan.shared}, f"look_futility_prob_{look}"
    if name not in given or read_input(name, given[name]) == 0:
        return None
    return Criterion(given.get("futility_threshold_hr", given["threshold_hr"]), given[name], plan.benefit_is_above)


def look_now(plan: Plan) -> int:
    """The look whose rule the page leads with: the final one in a design, else the last that the data have reached."""
    return len(plan.looks) if plan.stage == "design" else max(1, plan.looks_reached)


def _without(inputs: Mapping[str, Given], *prefixes: str) -> dict[str, Given]:
    return {name: value for name, value in inputs.items() if not name.startswith(prefixes)}


class Finding:
    """One row of the report's tables."""

    def __init__(self, plan: Plan, prior: Prior, is_reference: bool) -> None:
        self.plan, self.prior, self.name, self.is_reference = plan, prior, prior.name, is_reference
        self.rule = rule_of(plan, prior.inputs, look_now(plan))
        self._all_outputs: list[Outputs] = []
        self.main = self.outputs_at(prior.inputs)
        self.layout = self.main.case.layout
        if plan.looks and not is_reference:  # Boundaries that cross are a fault in the file, not a gap in the page.
            at_first_precision(lambda ops: self.main.case.analysis(ops).design)
        self.before = self.outputs_at(_without(prior.inputs, "trial_", "look_")) if plan.trial else self.main
        self.single = self.outputs_at(self._single_analysis()) if plan.looks else self.main
        self._describe_prior()
        self._describe_design()
        if plan.trial:
            self._describe_posterior(plan.trial.estimate.loghr())

    def outputs_at(self, inputs: Mapping[str, Given]) -> Outputs:
        self._all_outputs.append(Outputs(self.prior.model, inputs))
        return self._all_outputs[-1]

    def _single_analysis(self) -> dict[str, Given]:
        """The design with its final look alone."""
        inputs, last = self.prior.inputs, self.plan.looks[-1]
        kept = {"trial_events": "look_events" + last, "trial_se": "look_se" + last}
        kept |= {"trial_allocation": "trial_allocation", "success_prob": "look_success_prob" + last}
        final = {name: inputs[old] for name, old in kept.items() if old in inputs}
        if not rule_of(self.plan, inputs, len(self.plan.looks)):
            del final["success_prob"]
        return _without(inputs, "trial_", "look_") | final

    @property
    def inputs_now(self) -> dict[str, Given]:
        """The inputs without the looks, and with the rule of the look that the data have reached."""
        return _without(self.prior.inputs, "look_") | ({"success_prob": self.rule[0].bar} if self.rule else {})

    def _describe_prior(self) -> None:
        self.is_proper = at_first_precision(lambda ops: self.main.case.analysis(ops).prior.is_proper)
        self.decides_alone = False
        if self.is_proper:
            self.before.quickly("hr_median hr_lower hr_upper prob_below prob_above ess_moment ess_elir ess_morita")
            alone = self.outputs_at(_without(self.single.inputs, "trial_")).exactly("success")
            self.decides_alone = bool(alone.values.get("success"))
        for name in self.layout.model.hyperparameters:
            self.main.quickly(f"{name}_median {name}_lower {name}_upper")
        if not self.is_reference:
            self.main.quickly(_SHRINKAGE)

    def _describe_design(self) -> None:
        self.main.quickly(_DESIGN + (" type_1_error_binding" if self.plan.looks else ""))
        self.single.exactly("events_needed")
        if self.plan.stage == "design":
            self.main.in_floats("average_type_1_error calibrated_weight calibrated_success_prob")

    def _describe_posterior(self, estimate: float) -> None:
        self.main.exactly(f"success futility prob_below prob_above {_SUMMARY}").quickly(_CONFLICT)
        if self.values.get("predictive_sd") == math.inf:
            self.values.pop("discrepancy", None)  # It would be 0 whatever the estimate.
        if self.plan.stage == "interim":
            self.main.quickly("conditional_power predictive_success")
            trend = self.prior.inputs | {"true_hr": math.exp(min(max(estimate, -700), 700))}
            self.at_trend = self.outputs_at(trend).quickly("conditional_power")

    def estimation_at(self, true_hr: Given) -> Outputs:
        return self.outputs_at(self.single.inputs | {"true_hr": true_hr}).in_floats("bias mse coverage")

    def judged(self, criterion: Criterion, other: Criterion | None = None) -> str:
        """The probability that a criterion judges, with the digits that show its side of each bar on it."""
        outputs = self.main
        if criterion.threshold_hr != self.prior.inputs.get("threshold_hr", DEFAULTS["threshold_hr"]):
            outputs = self.outputs_at(self.inputs_now | {"threshold_hr": criterion.threshold_hr})
        bars = [each for each in (criterion, other) if each and each.probability == criterion.probability]
        value = outputs.exactly(criterion.output).values.get(criterion.output)
        if value and value > 0.9999 and all(each.bar_value <= 0.999 for each in bars):
            return outputs.text(criterion.output)
        if value == 1 and all(each.bar_value < 1 - 1e-14 for each in bars):
            return "> 0.999999999999999"
        return outputs.apart(criterion.output, 1, *(each.bar for each in bars))

    @property
    def values(self) -> dict[str, float | None]:
        return self.main.values

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(reason for outputs in self._all_outputs for reason in outputs.failures.values()))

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
