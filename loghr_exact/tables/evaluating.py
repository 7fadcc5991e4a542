"""Evaluate a table of cases, exactly or in floats. An error says which row it is in."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from ..errors import PrecisionError, within
from ..evaluation.exact import Case, read_input
from ..files.cells import is_plain
from ..files.writing import number_text
from ..spec.analysis import Analysis
from ..spec.inputs import domain_of, split_index
from ..spec.layout import Layout, layout_of
from ..spec.outputs import OUTPUTS
from ..spec.selection import Selection, are_named, find_output, numbered_names, select, unmet_need
from .reading import Cases

if TYPE_CHECKING:
    from ..evaluation.arrays import Batch
    from ..numeric.wide import Array

Advance = Callable[[int], object]
FAILED = "failed"
"""The cell of an output that could not be established. An empty cell would say "none"."""


def by_layout(model: str, cases: Cases) -> dict[Layout, Sequence[int]]:
    """The rows that have the same inputs present."""
    patchy = [name for name in cases.inputs if "" in cases.columns[name]]
    patterns: dict[tuple[bool, ...], list[int]] = {}
    for row, pattern in enumerate(zip(*(map(bool, cases.columns[name]) for name in patchy), strict=True)):
        patterns.setdefault(pattern, []).append(row)
    groups: dict[Layout, Sequence[int]] = {}
    for rows in patterns.values() if patchy else [range(cases.size)]:
        with within(cases.locate(rows[0])):
            groups[layout_of(model, frozenset(cases.inputs_of(rows[0])))] = rows
    return groups


def exact_case(layout: Layout, cases: Cases, row: int) -> Case:
    with within(cases.locate(row)):
        return Case(layout, {name: read_input(name, cases.given(name, row)) for name in sorted(layout.given)})


def float_batch(layout: Layout, cases: Cases, rows: Sequence[int], kind: type[Analysis] = Analysis) -> "Batch":
    import numpy as np

    from ..evaluation.arrays import Batch

    def number(name: str, row: int) -> float:
        with within(cases.locate(row)):
            return float(read_input(name, cases.columns[name][row]))

    def given(name: str, index: int) -> str | float:
        return cases.given(name, rows[index])

    def column(name: str) -> "Array":
        cells = cases.columns[name]
        cells = cells if rows == range(cases.size) else [cells[row] for row in rows]
        if cells.count(cells[0]) == len(cells):
            return cast("Array", np.float64(number(name, rows[0])))
        if domain_of(name).words:
            numbers = {word: number(name, rows[cells.index(word)]) for word in dict.fromkeys(cells)}
            return np.array([numbers[word] for word in cells])
        values = np.array(cells, dtype=float) if is_plain(cells) else None
        # Text that overflows must be refused, not read as inf.
        return values if values is not None and np.isfinite(values).all() else np.array([number(name, r) for r in rows])

    columns = {name: column(name) for name in sorted(layout.given)}
    batch = Batch(layout, columns, (len(rows),), lambda index: cases.locate(rows[index]), kind)
    batch.as_given = {name: partial(given, name) for name in columns}
    return batch


def declared_order(name: str) -> tuple[int, int]:
    template, index = split_index(name)
    return list(OUTPUTS).index(template), index or 0


class Evaluator:
    """Evaluates a table one block of rows at a time, and keeps the first reason for each output that failed."""

    def __init__(
        self, model: str, sample: Cases, names: tuple[str, ...] | None, digits: int | None, fast: bool
    ) -> None:
        """`sample` has each layout that the blocks will have."""
        self.model, self.digits, self.fast = model, digits, fast
        self.failures: dict[str, str] = {}
        groups = by_layout(model, sample)
        self.named = numbered_names(names, groups) if are_named(names) else []
        # A named output that applies to some rows is left empty in the others.
        spare = {name for name in self.named if any(not unmet_need(find_output(name), layout) for layout in groups)}
        self.selections: dict[frozenset[str], Selection] = {}
        for layout, rows in groups.items():
            own = tuple(name for name in self.named if name not in spare or not unmet_need(find_output(name), layout))
            with within(sample.locate(rows[0])):
                self.selections[layout.given] = select(layout, own if self.named else names)
            if len(rows) > 1000:
                float_batch(layout, sample, rows)  # A bad cell far down is refused before the long run, not after it.
        self.has_estimate = any(layout.has_estimate for layout in groups)

    def in_order(self, outputs: Iterable[str]) -> list[str]:
        return self.named or sorted(outputs, key=declared_order)

    def columns(self, cases: Cases, advance: Advance) -> dict[str, list[str]]:
        """A column of text for each output that some of these rows have."""
        columns: dict[str, list[str]] = {}
        for layout, rows in by_layout(self.model, cases).items():
            selection = self.selections[layout.given]
            if not selection.outputs:
                continue
            found = (self._in_floats if self.fast else self._exactly)(layout, cases, rows, selection, advance)
            if len(rows) == cases.size:
                return found
            for name, cells in found.items():
                column = columns.setdefault(name, [""] * cases.size)
                for row, cell in zip(rows, cells, strict=True):
                    column[row] = cell
        return columns

    def _exactly(
        self, layout: Layout, cases: Cases, rows: Sequence[int], selection: Selection, advance: Advance
    ) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(rows))
        for index, row in enumerate(rows):
            case, place = exact_case(layout, cases, row), cases.locate(row)
            try:
                with within(place):
                    found = case.results(selection, self.digits)
            except PrecisionError as error:
                if not error.failures:
                    raise
                found = error.results
                for name, reason in error.failures.items():
                    columns[name][index] = FAILED
                    self.failures.setdefault(name, place + reason)
            for name, value in found.items():
                columns[name][index] = number_text(value)
            advance(1)
        return dict(columns)

    def _in_floats(
        self, layout: Layout, cases: Cases, rows: Sequence[int], selection: Selection, advance: Advance
    ) -> dict[str, list[str]]:
        batch = float_batch(layout, cases, rows)
        arrays, columns = batch.established(selection, advance), {}
        for output in selection.outputs:
            cells = list(map("{:.0f}".format if output.whole else repr, arrays[output.name].tolist()))
            if "nan" in cells:
                cells = ["" if cell == "nan" else cell for cell in cells]
            for index, reason in sorted(batch.failed.get(output.name, {}).items()):
                cells[index] = FAILED
                self.failures.setdefault(output.name, reason)
            if output.name not in batch.undefined or any(cells):
                columns[output.name] = cells
        return columns


def evaluate_rows(
    model: str, cases: Cases, names: tuple[str, ...] | None, digits: int | None, fast: bool, advance: Advance
) -> dict[str, list[str]]:
    """A column of text for each output, all at once."""
    evaluator = Evaluator(model, cases, names, digits, fast)
    found = evaluator.columns(cases, advance)
    columns = {name: found[name] for name in evaluator.in_order(found)}
    if evaluator.failures:
        raise PrecisionError("; ".join(evaluator.failures.values()), columns, evaluator.failures)
    return columns
