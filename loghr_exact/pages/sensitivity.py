"""What the report says of the decision as one input of a prior moves."""

from collections.abc import Iterator

from ..errors import LoghrError
from ..numeric.numerals import chosen, number
from .prior_results import Finding
from .scans import SOLVED, SWEPT, Change, Scan
from .stated_rules import decision_in_words


def _met(success: float | None) -> str:
    return "not decided" if success is None else "met" if success else "not met"


def _success_at(finding: Finding, over: str, value: float) -> float | None:
    return finding.outputs_at(finding.prior.inputs | {over: value}).exactly("success").values.get("success")


def _tipping_point(finding: Finding, over: str) -> str:
    """Exactly where success first changes, and which way."""
    output = SOLVED[over]
    main, rule = finding.main.exactly(output), "the rule" if finding.plan.stage == "final" else "the rule for success"
    if output not in main.values:
        return "The tipping point could not be established."
    if (point := main.values[output]) is None:
        # Precision 0 is outside the search, and may decide otherwise.
        if (success := _success_at(finding, over, 0.5)) is None:
            return "The tipping point could not be established."
        where = f"at {'every' if success else 'no'} {'positive value' if over == 'precision' else 'weight'}"
        if finding.rule.futility_stops:
            return f"The rule for success is met {where}."
        return f"There is no tipping point: {rule} is met {where}."
    marks = [finding.prior.inputs[over], *([1] if over == "borrow_weight" else [])]
    shown = main.apart(output, *marks)
    if over == "borrow_weight" and shown == "1":
        shown = "1, or too near 1 to print"
    of_what = " for success" if finding.rule.futility_stops else ""
    sentence = f"The {'smallest ' if over == 'precision' else ''}tipping point{of_what} is {shown}"
    if point == 0:
        return sentence + "."
    return f"{sentence}: below it {rule} is {_met(_success_at(finding, over, point / 2))}."


def _change(finding: Finding, change: Change, also: bool) -> str:
    is_final = finding.plan.stage == "final"
    decision = decision_in_words(finding.rule, is_final, not change.is_of_futility, change.is_of_futility)
    side = "above" if change.holds_above else "below"
    return f"The decision {'also ' if also else ''}changes near {number(change.place, 3)}: just {side} it {decision}."


def statement(finding: Finding, scan: Scan) -> str:
    sentences = [f"The analysis sets the {scan.words} to {chosen(scan.chosen)}, where {finding.decision_in_words}."]
    is_solved = scan.is_solved and bool(finding.rule.success)
    if is_solved:
        sentences.append(_tipping_point(finding, scan.over))
    try:
        changes = scan.changes
    except LoghrError as error:
        return " ".join([*sentences, f"Other values could not be scanned: {error}"])
    sentences += [_change(finding, change, bool(scan.solved or count)) for count, change in enumerate(changes)]
    if not changes and (finding.rule.futility_stops or not is_solved):
        span = f"from {chosen(scan.points[0], 3)} to {chosen(scan.points[-1], 3)}"
        sentences.append(f"A scan {span} finds no {'further change' if scan.solved else 'other decision'}.")
    return " ".join(sentences)


def scans_of(finding: Finding) -> Iterator[Scan]:
    """There are none unless a decision is due."""
    if finding.plan.trial and (finding.rule.bars or finding.rule.futility_stops):
        yield from (Scan(finding.subject, over) for over in SWEPT if over in finding.prior.inputs)
