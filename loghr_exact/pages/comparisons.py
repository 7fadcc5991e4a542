"""Power and sample size, each with its type I error, against no borrowing at the same error."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from ..files.analysis_file import NO_BORROWING
from ..numeric.given import Given
from ..numeric.numerals import probability
from ..spec.forms import CRITERION
from .prior_results import Finding, design_outputs, over_true_effects, without, without_data
from .report_numbers import Outputs
from .stated_rules import null_hr

USUAL_ERROR = Fraction(1, 40)
"""One-sided."""
_LEAST_ERROR = 1e-9
"""Nothing is calibrated to an error rate nearer than this to 0 or 1."""
_FARTHEST_STOP = 1e20
"""A futility boundary beyond this hazard ratio, or its reciprocal, is not an input that can be given."""


class Reference(NamedTuple):
    """No borrowing, in the planned trial, calibrated to a type I error."""

    name: str
    main: Outputs
    is_reference: bool = True

    def at_each(self, true_hrs: Sequence[float]) -> list[Outputs]:
        return self.main.at_each(true_hrs, over_true_effects())


class Size(NamedTuple):
    """The events that the last look needs, with the others keeping their shares."""

    name: str
    is_reference: bool
    main: Outputs
    type_1_error: float | None
    """At that size. None where there is no such size."""
    decides_alone: bool = False
    shares: Sequence[float] = ()
    """Of the looks before the last."""

    @property
    def interims(self) -> list[str]:
        events = self.main.values.get("events_needed") or 0
        return [f"{events * share:,.1f}".removesuffix(".0") for share in self.shares if events > 1]

    @property
    def events(self) -> str:
        return "the prior decides" if self.main.values.get("events_needed") == 1 else self.main.text("events_needed")

    @property
    def error(self) -> str:
        return "–" if self.type_1_error is None else probability(self.type_1_error)


def _targets(primary: Finding, own_error: float | None) -> dict[str, Fraction]:
    """The error rates to calibrate no borrowing to, by the name of the row."""
    targets = {f"{NO_BORROWING}, at a type I error of {float(USUAL_ERROR)}": USUAL_ERROR}
    if primary.plan.spends:
        cap = Fraction(str(primary.main.case.values["max_type_1_error"]))
        return targets | ({} if cap == USUAL_ERROR else {f"{NO_BORROWING}, with the same spending": cap})
    if own_error is not None and _LEAST_ERROR < own_error < 1 - _LEAST_ERROR:
        targets[f"{NO_BORROWING}, at the type I error of “{primary.name}”"] = Fraction(own_error)
    return targets


def _unborrowed(primary: Finding, inputs: dict[str, Given], stops: Outputs) -> dict[str, Given]:
    """These inputs with one criterion, at the primary prior's null, and with the futility boundaries of `stops`.

    Further criteria could leave some error unspent. The plan's own futility rules would stop no borrowing sooner than
    a favourable prior, and cost it power that the type I error hides.
    """
    kept = without(inputs, *(form.name for form in CRITERION), "max_type_1_error", "futility_", "look_futility_")
    kept.pop(f"look_success_prob_{len(primary.plan.looks)}", None)
    for j in primary.plan.looks[:-1]:
        if (boundary := stops.values.get(f"futility_hr{j}")) and 1 / _FARTHEST_STOP < boundary < _FARTHEST_STOP:
            kept[f"look_futility_hr{j}"] = boundary
    return kept | {"threshold_hr": primary.subject.read(null_hr)}


def _with_bar_for(inputs: dict[str, Given], error: Fraction) -> dict[str, Given] | None:
    search = Outputs("no-borrowing", inputs | {"max_type_1_error": error}).in_floats("calibrated_success_prob")
    bar = search.values.get("calibrated_success_prob")
    return inputs | {"success_prob": bar} if bar is not None and 0 < bar < 1 else None


def _calibrated(primary: Finding, inputs: dict[str, Given], error: Fraction) -> dict[str, Given] | None:
    """The last look, and any other without a probability of its own, asks for what gives that type I error."""
    if primary.plan.spends:
        return inputs | {"max_type_1_error": error}
    if not primary.plan.looks[1:]:
        return inputs | {"success_prob": float(1 - error)}
    # If the interims' own probabilities alone spend more than this error, they are calibrated too.
    return _with_bar_for(inputs, error) or _with_bar_for(without(inputs, "look_success_prob"), error)


def calibrated_references(primary: Finding) -> list[Reference]:
    inputs = _unborrowed(primary, primary.plan.shared, primary.main)
    return [
        Reference(name, Outputs("no-borrowing", found).in_floats(design_outputs(primary.plan)))
        for name, error in _targets(primary, primary.values.get("type_1_error")).items()
        if (found := _calibrated(primary, inputs, error))
    ]


def _shares(finding: Finding) -> list[float]:
    *interims, last = finding.subject.planned_ses
    return [(last / se) ** 2 for se in interims]


def _plan_of(inputs: dict[str, Given]) -> dict[str, Given]:
    return without_data(inputs, "look_observed")


def _at_size(finding: Finding, needed: Outputs) -> Outputs | None:
    """The plan at the events that it needs, with the probability for success that goes with them."""
    if not (events := needed.values.get("events_needed")):
        return None
    inputs = without(needed.inputs, "look_events", "look_se_")
    if not finding.plan.looks:
        return finding.outputs_at(inputs | {"trial_events": int(events)}).quickly("type_1_error")
    for j, share in zip(finding.plan.looks, [*_shares(finding), 1], strict=True):
        inputs[f"look_events{j}"] = events * share
    if 0 < (bar := needed.values.get("success_prob_needed") or 0) < 1:
        inputs["success_prob"] = bar
    return finding.outputs_at(inputs).in_floats("type_1_error futility_hr_j")


def _size(finding: Finding) -> tuple[Size, Outputs | None]:
    needed = finding.outputs_at(_plan_of(finding.prior.inputs))
    if finding.plan.looks[1:]:
        needed.in_floats("events_needed success_prob_needed")
    else:
        needed.exactly("events_needed").quickly("success_prob_needed")
    sized = _at_size(finding, needed)
    error = sized.values.get("type_1_error") if sized else None
    if error is not None:  # The probability for success is raised just as far as a cap needs.
        error = min(error, float(needed.case.values.get("max_type_1_error", math.inf)))
    return Size(finding.name, finding.is_reference, needed, error, finding.decides_alone, _shares(finding)), sized


def sizes(findings: Sequence[Finding], primary: Finding) -> list[Size]:
    """No borrowing stands only calibrated: under a rule that was made for borrowing, it would need too many events."""
    own = {finding: _size(finding) for finding in findings if finding.is_proper or not finding.is_reference}
    (size, sized), references = own[primary], []
    stops = sized if sized and size.interims else primary.planned
    inputs = _unborrowed(primary, _plan_of(primary.plan.shared), stops)
    for name, error in _targets(primary, size.type_1_error).items():
        # Without borrowing, the type I error depends on the looks' shares alone, so one calibration serves every size.
        if calibrated := _calibrated(primary, inputs, error):
            outputs = Outputs("no-borrowing", calibrated).in_floats("events_needed")
            if "success_prob" in calibrated:
                outputs.values["success_prob_needed"] = float(calibrated["success_prob"])
            error_there = float(error) if outputs.values.get("events_needed") else None
            references.append(Size(name, True, outputs, error_there, shares=size.shares))
    return [*references, *(size for size, _ in own.values())]
