"""Power and sample size, each with its type I error, against no borrowing at the same error."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from ..files.analysis_file import NO_BORROWING
from ..numeric.given import Given
from ..numeric.numerals import probability
from ..spec.forms import CRITERION
from .prior_results import Finding, design_outputs, without
from .report_numbers import Outputs
from .stated_rules import null_hr

USUAL_ERROR = Fraction(1, 40)
"""One-sided."""
_LEAST_ERROR = 1e-9
"""Nothing is calibrated to an error rate nearer than this to 0 or 1."""


class Reference(NamedTuple):
    """No borrowing, in the planned trial, calibrated to a type I error."""

    name: str
    main: Outputs
    is_reference: bool = True


class Size(NamedTuple):
    """The events that one analysis needs."""

    name: str
    is_reference: bool
    main: Outputs
    type_1_error: float | None
    """At that size. None where there is no such size."""
    decides_alone: bool = False

    @property
    def events(self) -> str:
        return "the prior decides" if self.main.values.get("events_needed") == 1 else self.main.text("events_needed")

    @property
    def error(self) -> str:
        return "–" if self.type_1_error is None else probability(self.type_1_error)


def _targets(primary: Finding, own_error: float | None) -> dict[str, Fraction]:
    """The error rates to calibrate no borrowing to, by the name of the row."""
    targets = {f"{NO_BORROWING}, at a type I error of {float(USUAL_ERROR)}": USUAL_ERROR}
    if own_error is not None and _LEAST_ERROR < own_error < 1 - _LEAST_ERROR:
        targets[f"{NO_BORROWING}, at the type I error of “{primary.name}”"] = Fraction(own_error)
    return targets


def _unborrowed(primary: Finding, inputs: dict[str, Given]) -> dict[str, Given]:
    """These inputs with one criterion, at the primary prior's null. Further ones could leave some error unspent."""
    kept = without(inputs, *(form.name for form in CRITERION), "max_type_1_error", "futility_", "look_futility_")
    return kept | {"threshold_hr": primary.subject.read(null_hr)}


def _same_futility_stops(primary: Finding, inputs: dict[str, Given]) -> dict[str, Given]:
    """The probabilities at which no borrowing stops on the primary prior's boundaries.

    Those of the plan would stop it sooner than a favourable prior, and cost it power that the type I error hides.
    """
    stops: dict[str, Given] = {}
    benefit = primary.plan.probability_of_benefit
    for j, se in zip(primary.plan.looks, primary.subject.planned_ses, strict=False):
        if boundary := primary.values.get(f"futility_hr{j}"):
            there = without(inputs, "trial_", "look_") | {"trial_hr": boundary, "trial_se": se}
            if (least := Outputs("no-borrowing", there).in_floats(benefit).values.get(benefit)) and least < 1:
                stops[f"look_futility_prob{j}"] = least
    return stops


def _calibrated(inputs: dict[str, Given], error: Fraction) -> dict[str, Given] | None:
    search = Outputs("no-borrowing", inputs | {"max_type_1_error": error}).in_floats("calibrated_success_prob")
    bar = search.values.get("calibrated_success_prob")
    return inputs | {"success_prob": bar} if bar is not None and 0 < bar < 1 else None


def calibrated_references(primary: Finding) -> list[Reference]:
    """The last look, and any other without a probability of its own, asks for what gives that type I error."""
    plan, references = primary.plan, []
    inputs = _unborrowed(primary, plan.shared)
    inputs |= _same_futility_stops(primary, inputs)
    inputs.pop(f"look_success_prob_{len(plan.looks)}", None)
    for name, error in _targets(primary, primary.values.get("type_1_error")).items():
        # If the interims' own probabilities alone spend more than this error, they are calibrated too.
        if found := _calibrated(inputs, error) or _calibrated(without(inputs, "look_success_prob"), error):
            references.append(Reference(name, Outputs("no-borrowing", found).in_floats(design_outputs(plan))))
    return references


def _size(finding: Finding) -> Size:
    single, error = finding.single.exactly("events_needed"), None
    cap = single.case.values.get("max_type_1_error")
    if cap is not None:
        single.quickly("success_prob_needed")
    if events := single.values.get("events_needed"):
        sized = finding.outputs_at(single.inputs | {"trial_events": int(events)}).quickly("type_1_error")
        error = sized.values.get("type_1_error")
    if cap is not None and error is not None:
        error = min(error, float(cap))  # The probability for success is raised just as far as the cap needs.
    return Size(finding.name, finding.is_reference, single, error, finding.decides_alone)


def sizes(findings: Sequence[Finding], primary: Finding) -> list[Size]:
    """No borrowing stands only calibrated: under a rule that was made for borrowing, it would need too many events."""
    own = {finding: _size(finding) for finding in findings if finding.is_proper or not finding.is_reference}
    settings = {name: x for name, x in primary.single.inputs.items() if name in primary.plan.shared}
    inputs, references = _unborrowed(primary, settings), []
    for name, error in _targets(primary, own[primary].type_1_error).items():
        calibrated = inputs | {"success_prob": 1 - error}
        outputs = Outputs("no-borrowing", calibrated).exactly("events_needed")
        outputs.values["success_prob_needed"] = float(1 - error)
        references.append(Size(name, True, outputs, float(error) if outputs.values.get("events_needed") else None))
    return [*references, *own.values()]
