"""What the report says of the decision as one input of a prior moves."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..errors import LoghrError
from ..evaluation.arrays import evaluate_arrays
from ..numeric.wide import Array
from .prior_results import Finding
from .prose import listed
from .report_numbers import chosen, number

SWEPT = {
    "borrow_weight": "prior weight of the informative part",
    "precision": "precision of the link",
    "discount": "power of the historical likelihood",
    "link_scale": "scale of the prior for the link sd",
    "heterogeneity_scale": "scale of the prior for the between-study sd",
    "heterogeneity_max": "upper end of the prior for the between-study sd",
    "heterogeneity": "between-study sd",
    "log_heterogeneity_mean": "prior mean of the log between-study sd",
    "precision_rate": "rate of the prior for the precision",
}
SOLVED = {"borrow_weight": "tipping_weight", "precision": "tipping_precision"}
_POINTS, _POINTS_OF_AN_INTEGRAL, _POINTS_IN_A_CELL = 101, 21, 9


class Swept(NamedTuple):
    over: str
    words: str
    statement: str


def is_on_log_scale(over: str) -> bool:
    return over not in ("borrow_weight", "discount", "heterogeneity", "log_heterogeneity_mean")


def grid(over: str, marks: list[float], count: int) -> Array:
    if over in ("borrow_weight", "discount"):
        return np.linspace(0, 1, count)
    if over == "heterogeneity":
        return np.linspace(0, max(1, 2 * marks[0]), count)
    if over == "log_heterogeneity_mean":
        return np.linspace(max(marks[0] - 2.5, -50), min(marks[0] + 2.5, 50), count)
    marks = [mark for mark in marks if 0 < mark < math.inf] or [100.0]
    reach = 1000 if over == "precision" else 10
    return np.geomspace(max(min(marks) / reach, 1e-10), min(max(marks) * reach, 1e10), count)


def _margins(finding: Finding, over: str, points: Array) -> Array:
    """By how much the worst criterion passes its bar."""
    margins = []
    for criterion in finding.rule:
        inputs = {**finding.inputs_now, "threshold_hr": criterion.threshold_hr, over: points}
        found = evaluate_arrays(finding.prior.model, criterion.output, **inputs)
        margins.append(found[criterion.output] - criterion.bar_value)
    return np.asarray(np.min(margins, axis=0))


def crossings(finding: Finding, over: str, points: Array, known: float | None = None) -> list[float]:
    """Roughly where among those points the decision changes, other than at the `known` place."""
    places = []
    for i in np.flatnonzero(np.diff(_margins(finding, over, points) > 0)):
        if known is None or not points[i] <= known <= points[i + 1]:
            cell = np.linspace(points[i], points[i + 1], _POINTS_IN_A_CELL)
            margins = _margins(finding, over, cell)
            for k in np.flatnonzero(np.diff(margins > 0)):
                places.append(float(cell[k] + (cell[k + 1] - cell[k]) * margins[k] / (margins[k] - margins[k + 1])))
    return places


def _met(success: float | None) -> str:
    return "not decided" if success is None else "met" if success else "not met"


def _tipping(finding: Finding, over: str, output: str) -> str:
    """The exact tipping point, and which way the decision goes."""
    main = finding.main.exactly(output)
    if output not in main.values:
        return "The tipping point could not be established."
    if (point := main.values[output]) is None:
        every = "every positive value" if over == "precision" else "every weight"
        # Precision 0 is outside the search, and may decide otherwise.
        inside = finding.outputs_at(finding.inputs_now | {over: 0.5}).exactly("success")
        return f"There is no tipping point: the rule is {_met(inside.values.get('success'))} at {every}."
    marks = [finding.prior.inputs[over], *([1] if over == "borrow_weight" else [])]
    shown = main.apart(output, *marks)
    if over == "borrow_weight" and shown == "1":
        shown = "1, or too near 1 to print"
    sentence = f"The {'smallest ' * (over == 'precision')}tipping point is {shown}"
    if point == 0:
        return sentence + "."
    below = finding.outputs_at(finding.inputs_now | {over: point / 2}).exactly("success")
    return f"{sentence}: below it the rule is {_met(below.values.get('success'))}."


def _statement(finding: Finding, over: str) -> str:
    value, met = float(finding.main.case.values[over]), _met(finding.values.get("success"))
    sentences = [f"The analysis sets the {SWEPT[over]} to {chosen(value)}, where the rule for success is {met}."]
    if over in SOLVED:
        sentences.append(_tipping(finding, over, SOLVED[over]))
    known = finding.values.get(SOLVED.get(over, ""))
    points = grid(over, [value, known or 0], _POINTS_OF_AN_INTEGRAL if finding.layout.continuous else _POINTS)
    try:
        places = crossings(finding, over, points, known)
    except LoghrError as error:
        return " ".join([*sentences, f"Other values could not be scanned: {error}"])
    if places:
        near = listed(number(place, 3) for place in places)
        sentences.append(f"The decision {'also ' * (known is not None)}changes near {near}.")
    elif over not in SOLVED:
        sentences.append(f"A scan from {chosen(points[0], 3)} to {chosen(points[-1], 3)} finds no other decision.")
    return " ".join(sentences)


def sweeps_of(finding: Finding) -> Iterator[Swept]:
    """There are none unless a decision on success is due."""
    plan = finding.plan
    if plan.trial and finding.rule and (plan.stage == "final" or plan.looks_reached):
        for over, words in SWEPT.items():
            if over in finding.prior.inputs:
                yield Swept(over, words, _statement(finding, over))
