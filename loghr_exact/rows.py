"""Evaluate a table of cases, exactly or in floats. An error says which row it is in."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .cases import Case, read_input
from .errors import within
from .files.case_table import Cases
from .files.cells import is_plain
from .files.writing import number_text
from .spec.analysis import Analysis
from .spec.inputs import split_index
from .spec.layout import Layout, layout_of
from .spec.outputs import OUTPUTS
from .spec.selection import Selection, are_named, find_output, select, unmet_need

if TYPE_CHECKING:
    from .blocks import Batch

Advance = Callable[[int], object]


def by_layout(model: str, cases: Cases) -> dict[Layout, Sequence[int]]:
    """The rows that have the same inputs present."""
    patchy = [name for name in cases.inputs if "" in cases.columns[name]]
    patterns: dict[tuple[bool, ...], Any] = {} if patchy else {(): range(cases.size)}
    for row, pattern in enumerate(zip(*(map(bool, cases.columns[name]) for name in patchy), strict=True)):
        patterns.setdefault(pattern, []).append(row)
    groups = {}
    for rows in patterns.values():
        with within(cases.locate(rows[0])):
            groups[layout_of(model, frozenset(cases.inputs_of(rows[0])))] = rows
    return groups


def exact_case(layout: Layout, cases: Cases, row: int) -> Case:
    with within(cases.locate(row)):
        return Case(layout, {name: read_input(name, cases.given(name, row)) for name in sorted(layout.given)})


def float_batch(layout: Layout, cases: Cases, rows: Sequence[int], kind: type[Analysis] = Analysis) -> "Batch":
    import numpy as np

    from .blocks import Batch

    def number(name: str, row: int) -> float:
        with within(cases.locate(row)):
            return float(read_input(name, cases.columns[name][row]))

    def column(name: str) -> Any:
        cells = cases.columns[name]
        cells = cells if rows == range(cases.size) else [cells[row] for row in rows]
        if cells.count(cells[0]) == len(cells):
            return np.float64(number(name, rows[0]))
        values = np.array(cells, dtype=float) if is_plain(cells) else None
        # Text that overflows must be refused, not read as inf.
        return values if values is not None and np.isfinite(values).all() else np.array([number(name, r) for r in rows])

    columns = {name: column(name) for name in sorted(layout.given)}
    return Batch(layout, columns, (len(rows),), lambda index: cases.locate(rows[index]), kind)


def _selections(
    groups: dict[Layout, Sequence[int]], cases: Cases, names: tuple[str, ...] | None
) -> dict[Layout, Selection]:
    """A named output that applies to some rows is left empty in the others."""
    named = [find_output(name) for name in names] if are_named(names) else []
    spare = {o.name for o in named if any(not unmet_need(o, layout) for layout in groups)}
    selections = {}
    for layout, rows in groups.items():
        own = tuple(o.name for o in named if o.name not in spare or not unmet_need(o, layout)) if named else names
        with within(cases.locate(rows[0])):
            selections[layout] = select(layout, own)
    return selections


def evaluate_rows(
    model: str, cases: Cases, names: tuple[str, ...] | None, digits: int | None, fast: bool, advance: Advance
) -> dict[str, list[str]]:
    """A column of text for each output."""
    groups = by_layout(model, cases)
    columns: dict[str, list[str]] = {}
    for layout, selection in _selections(groups, cases, names).items():
        rows = groups[layout]
        if not selection.outputs:
            continue
        found = (_in_floats if fast else _exactly)(layout, cases, rows, selection, digits, advance)
        for name, cells in found.items():
            if len(rows) == cases.size:
                columns[name] = cells
                continue
            column = columns.setdefault(name, [""] * cases.size)
            for row, cell in zip(rows, cells, strict=True):
                column[row] = cell
    order = list(names) if are_named(names) else sorted(columns, key=declared_order)
    return {name: columns[name] for name in order}


def declared_order(name: str) -> tuple[int, int]:
    template, index = split_index(name)
    return list(OUTPUTS).index(template), index or 0


def _exactly(
    layout: Layout, cases: Cases, rows: Sequence[int], selection: Selection, digits: int | None, advance: Advance
) -> dict[str, list[str]]:
    if len(rows) > 1000:
        float_batch(layout, cases, rows)  # A bad cell far down is refused before the long run, not after it.
    columns: dict[str, list[str]] = {}
    for index, row in enumerate(rows):
        case = exact_case(layout, cases, row)
        with within(cases.locate(row)):
            for name, value in case.results(selection, digits).items():
                if name not in columns:
                    columns[name] = [""] * len(rows)
                columns[name][index] = number_text(value)
        advance(1)
    return columns


def _in_floats(
    layout: Layout, cases: Cases, rows: Sequence[int], selection: Selection, _digits: int | None, advance: Advance
) -> dict[str, list[str]]:
    batch = float_batch(layout, cases, rows)
    columns = {name: list(map(repr, values.tolist())) for name, values in batch.results(selection, advance).items()}
    for name, cells in columns.items():
        if "nan" in cells:
            columns[name] = ["" if cell == "nan" else cell for cell in cells]
    return {name: cells for name, cells in columns.items() if name not in batch.undefined or any(cells)}
