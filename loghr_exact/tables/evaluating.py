"""Evaluate a table of cases, exactly or in floats. An error says which row it is in."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from ..errors import InputError, PrecisionError, within
from ..evaluation.exact import Case, read_input
from ..files.columns import Column
from ..files.writing import number_text
from ..spec.analysis import Analysis
from ..spec.inputs import domain_of, split_index
from ..spec.layout import Layout, final_look, layout_of, names_final_look
from ..spec.outputs import OUTPUTS
from ..spec.selection import Selection, are_named, find_output, numbered_names, select, unmet_need
from .reading import Cases

if TYPE_CHECKING:
    from ..evaluation.batch import Batch
    from ..numeric.wide import Array

Advance = Callable[[int], object]
_Part = tuple[Layout, Sequence[int], Selection]
"""Some rows of one layout, and what to compute for them."""
FAILED = "failed"
"""The cell of an output that could not be established. An empty cell would say "none"."""


def by_layout(model: str, cases: Cases) -> dict[Layout, Sequence[int]]:
    """The rows that have the same inputs present."""
    columns = {name: Column.of(cases.columns[name]) for name in cases.inputs}
    with_gaps = [column for column in columns.values() if 0 < column.count("") < cases.size]
    parts: dict[tuple[bool, ...], list[int]] = defaultdict(list)
    for row, present in enumerate(zip(*(column.filled for column in with_gaps), strict=True)):
        parts[present].append(row)
    groups: dict[Layout, Sequence[int]] = {}
    for rows in parts.values() or [range(cases.size)]:
        with within(cases.locate(rows[0])):
            given = frozenset(name for name, column in columns.items() if column[rows[0]])
            groups[layout_of(model, given)] = rows
    return groups


def exact_case(layout: Layout, cases: Cases, row: int) -> Case:
    with within(cases.locate(row)):
        return Case(layout, {name: read_input(name, cases.given(name, row)) for name in sorted(layout.given)})


def float_batch(layout: Layout, cases: Cases, rows: Sequence[int], kind: type[Analysis] = Analysis) -> "Batch":
    import numpy as np

    from ..evaluation.batch import Batch
    from ..files.doubles import as_doubles

    def number(name: str, cell: str) -> float:
        try:
            return float(read_input(name, final_look(layout.given) if names_final_look(name, cell) else cell))
        except InputError as error:
            row = next(row for row in rows if cases.columns[name][row] == cell)
            raise InputError(cases.locate(row) + str(error)) from None

    def given(name: str, index: int) -> str | float:
        return cases.given(name, rows[index])

    def column(name: str) -> "Array":
        cells, domain = Column.of(cases.columns[name]), domain_of(name)
        if cells.is_all(cells[0]):
            return cast("Array", np.float64(number(name, cells[0])))
        if name not in cases.parsed:
            cases.parsed[name] = np.full(cases.size, np.nan) if domain.words else as_doubles(cells)
        values = cases.parsed[name][places]
        # Words, fractions and the like are read one by one. So is what is outside its domain, may have been rounded
        # into it, or may have overflowed or underflowed. `read_input` alone refuses, and quotes the cell as typed.
        edges = [float(edge) for edge in (0, domain.low, domain.high, *domain.only) if edge is not None]
        others = np.flatnonzero(~np.isfinite(values) | np.isin(values, edges) | ~np.asarray(domain.contains(values)))
        texts = cells.at(places[others])
        numbers = {cell: number(name, cell) for cell in dict.fromkeys(texts)}
        values[others] = np.where(values[others] == 0, values[others], [numbers[cell] for cell in texts])  # Keeps -0.
        if (values == values[0]).all() and len(same := set(cells.at(rows))) == 1:
            return cast("Array", np.float64(number(name, same.pop())))
        return values

    places = index_of(rows)
    columns = {name: column(name) for name in sorted(layout.given)}
    batch = Batch(layout, columns, (len(rows),), lambda index: cases.locate(rows[index]), kind)
    batch.as_given = {name: partial(given, name) for name in columns}
    return batch


def index_of(rows: Sequence[int]) -> "Array":
    import numpy as np

    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else np.fromiter(rows, int, len(rows))


def declared_order(name: str) -> tuple[int, int]:
    template, index = split_index(name)
    return list(OUTPUTS).index(template), index or 0


class Evaluator:
    """Evaluates a table one block of rows at a time, and keeps the first reason for each output that failed."""

    def __init__(
        self, model: str, sample: Iterable[Cases], names: tuple[str, ...] | None, digits: int | None, fast: bool
    ) -> None:
        """`sample` has each layout that the blocks will have."""
        self.model, self.digits, self.fast = model, digits, fast
        self.failures: dict[str, str] = {}
        groups: dict[Layout, str] = {}  # With the place of its first row.
        for cases in sample:
            for layout, rows in by_layout(model, cases).items():
                groups.setdefault(layout, cases.locate(rows[0]))
                if len(rows) > 1000 and (not fast or layout.continuous or layout.looks):
                    float_batch(layout, cases, rows)  # A bad cell far down is refused before a long run, not after it.
        self.named = numbered_names(names, groups) if are_named(names) else []
        # A named output that applies to some rows is left empty in the others.
        spare = {name for name in self.named if any(not unmet_need(find_output(name), layout) for layout in groups)}
        self.selections: dict[frozenset[str], Selection] = {}
        for layout, place in groups.items():
            own = tuple(name for name in self.named if name not in spare or not unmet_need(find_output(name), layout))
            with within(place):
                self.selections[layout.given] = select(layout, own if self.named else names)
        self.has_estimate = any(layout.has_estimate for layout in groups)

    def in_order(self, outputs: Iterable[str]) -> list[str]:
        return self.named or sorted(outputs, key=declared_order)

    def columns(self, cases: Cases, advance: Advance) -> dict[str, Column]:
        """A column of text for each output that some of these rows have."""
        groups = by_layout(self.model, cases).items()
        parts = [(layout, rows, self.selections[layout.given]) for layout, rows in groups]
        return (self._in_floats if self.fast else self._exactly)(cases, [p for p in parts if p[2].outputs], advance)

    def _exactly(self, cases: Cases, parts: list[_Part], advance: Advance) -> dict[str, Column]:
        columns: dict[str, list[str]] = defaultdict(lambda: [""] * cases.size)
        for layout, row, selection in ((layout, row, chosen) for layout, rows, chosen in parts for row in rows):
            case, place = exact_case(layout, cases, row), cases.locate(row)
            try:
                with within(place):
                    found = case.results(selection, self.digits)
            except PrecisionError as error:
                if not error.failures:
                    raise
                found = error.results
                for name, reason in error.failures.items():
                    columns[name][row] = FAILED
                    self.failures.setdefault(name, place + reason)
            for name, value in found.items():
                columns[name][row] = number_text(value)
            advance(1)
        return {name: Column.of(cells) for name, cells in columns.items()}

    def _in_floats(self, cases: Cases, parts: list[_Part], advance: Advance) -> dict[str, Column]:
        import numpy as np

        from ..files.doubles import as_column

        arrays: dict[str, Array] = defaultdict(lambda: np.full(cases.size, np.nan))
        failed: dict[str, list[int]] = defaultdict(list)
        for layout, rows, selection in parts:
            batch, places = float_batch(layout, cases, rows), index_of(rows)
            for name, values in batch.established(selection, advance).items():
                if name not in batch.undefined or name in batch.failed or not np.isnan(values).all():
                    arrays[name][places] = values
                for index, reason in sorted(batch.failed.get(name, {}).items()):
                    failed[name].append(rows[index])
                    self.failures.setdefault(name, reason)
        columns = {name: as_column(values, find_output(name).whole) for name, values in arrays.items()}
        for name, rows in failed.items():
            cells = list(columns[name])
            for row in rows:
                cells[row] = FAILED
            columns[name] = Column.of(cells)
        return columns
