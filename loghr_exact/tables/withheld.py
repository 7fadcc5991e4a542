"""Decisions that were left out of the usual outputs, because the look that the data are at is in doubt."""

from collections.abc import Mapping

from ..files.columns import Column
from ..numeric.settle import at_first_precision
from ..spec.selection import find_output
from .evaluating import Evaluator, by_layout, exact_case
from .reading import Cases


def withheld_decision(evaluator: Evaluator, cases: Cases, found: Mapping[str, Column]) -> str | None:
    """The reason for the first such case. Only there is `current_look` left empty."""
    look = find_output("current_look")
    if not any(look in selection.outputs for selection in evaluator.selections.values()):
        return None
    cells = list(found.get(look.name) or [""] * cases.size)
    in_doubt = (
        (layout, cases, row)
        for layout, rows in by_layout(evaluator.model, cases).items()
        if look in evaluator.selections[layout.given].outputs
        for row in rows
        if not cells[row]
    )
    if not (first := next(in_doubt, None)):
        return None
    place = at_first_precision(lambda ops: exact_case(*first).analysis(ops).place)
    return f"{cases.locate(first[2])}no decision is given, since {place.doubt}"
