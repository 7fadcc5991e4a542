"""Print the given columns of a table of cases, then its outputs."""

import json
import sys
from collections.abc import Iterator, Sequence

from ..files.columns import Column
from ..files.storage import Spool
from ..files.writing import aligned, as_csv, json_number, printable, side_by_side
from ..spec.declaring import Group
from ..spec.selection import find_output
from ..tables.reading import Cases

Columns = dict[str, Column]


class Results:
    """Blocks of results, which wait in a file so that only one is in memory.

    Nothing is printed before the last block: it may add or widen a column, or hold a bad case that refuses the run.
    """

    def __init__(self) -> None:
        self._spool, self._size = Spool[tuple[int, Columns, Columns]](), 0
        self._inputs: set[str] = set()
        self._claims: set[str] = set()
        self._first: dict[str, str] = {}
        """The first cell of each given column."""
        self._varying: set[str] = set()
        self.outputs: set[str] = set()

    def add(self, cases: Cases, outputs: Columns) -> None:
        self._inputs, self._claims = set(cases.inputs), set(cases.claims)
        given = {name: Column.of(cells) for name, cells in cases.columns.items()}
        for name, column in given.items():
            if not column.is_all(self._first.setdefault(name, column[0])):
                self._varying.add(name)
        self.outputs.update(outputs)
        self._spool.append((cases.size, given, outputs))
        self._size += cases.size

    @property
    def constants(self) -> dict[str, str | None]:
        """Each input that was given, with the value that every case has; None if they differ."""
        cells = {name: None if name in self._varying else self._first[name] for name in self._inputs}
        return {name: cell for name, cell in cells.items() if cell != ""}

    def _blocks(self, given: Sequence[str], outputs: Sequence[str]) -> Iterator[Columns]:
        for size, columns, found in self._spool:
            block = {name: columns[name] for name in given}
            yield block | {name: found.get(name) or Column([""] * size) for name in outputs}

    def print(self, outputs: Sequence[str], form: str, all_digits: bool = False, grouped: bool = False) -> None:
        """`outputs` gives their order. With `grouped`, a table has them by group, and one case under headings."""
        given = [name for name in self._first if name not in self.outputs]
        if form == "csv":
            blocks = enumerate(self._blocks(given, outputs))
            sys.stdout.writelines(as_csv(block, numeric=outputs, header=not index) for index, block in blocks)
        elif form == "json":
            for index, block in enumerate(self._blocks(given, outputs)):
                columns = [self._in_json(name, column, all_digits) for name, column in block.items()]
                rows = [dict(zip(block, row, strict=True)) for row in zip(*columns, strict=True)]
                sys.stdout.writelines([",\n" if index else "[\n", ",\n".join(map(json.dumps, rows))])
            sys.stdout.write("\n]\n")
        else:
            in_order = sorted(outputs, key=lambda name: list(Group).index(find_output(name).group))
            sys.stdout.writelines(self._table(given, in_order if grouped else outputs, grouped))

    def _in_json(self, name: str, column: Column, all_digits: bool) -> Sequence[object]:
        """Outputs are numbers, as far as JSON has them. What was given stays text."""
        if name not in self.outputs:
            return [cell or None for cell in column] if name in self._inputs else column
        if find_output(name).whole:
            return [int(cell) if cell.isdigit() else cell or None for cell in column]
        return [json_number(cell, all_digits) for cell in column]

    def _printable(self, block: Columns) -> list[Column]:
        return [
            column.changed(lambda _: "none", unless=bool)
            if name in self.outputs
            else column.changed(printable, unless=str.isprintable)
            for name, column in block.items()
        ]

    def _table(self, given: Sequence[str], outputs: Sequence[str], grouped: bool) -> Iterator[str]:
        shown = [name for name in given if name not in self._inputs or name in self._varying]
        if self._size == 1:
            (block,) = self._blocks([name for name in shown if name not in self._claims], outputs)
            rows = [(name, cell) for name, (cell,) in zip(block, self._printable(block), strict=True)]
            yield self._under_headings(rows) if grouped else aligned(rows)
            return
        heading = [printable(name) for name in [*shown, *outputs]]
        widths = list(map(len, heading))
        for block in self._blocks(shown, outputs):
            widths = list(map(max, widths, (max(map(len, column.shapes)) for column in self._printable(block))))
        yield side_by_side([[name] for name in heading], widths)
        for block in self._blocks(shown, outputs):
            yield side_by_side(self._printable(block), widths)

    def _under_headings(self, rows: Sequence[tuple[str, str]]) -> str:
        sections: dict[str, str] = {}
        for (name, _), line in zip(rows, aligned(rows, "  ").split("\n")[:-1], strict=True):
            heading = find_output(name).group if name in self.outputs else "Case"
            sections[heading] = sections.get(heading, f"{heading}\n") + f"{line}\n"
        return "\n".join(sections.values())
