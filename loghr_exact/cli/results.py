"""Print the given columns of a table of cases, then its outputs."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..files.columns import Column, Repeated
from ..files.storage import Spool
from ..files.writing import aligned, as_csv, json_number, json_objects, printable, side_by_side
from ..spec.declaring import Group, Output
from ..spec.inputs import split_index
from ..spec.outputs import OUTPUTS
from ..tables.reading import Cases

Columns = dict[str, Column]
_GROUPS = list(Group)
_USUAL_DOUBLE = re.compile(r"-?0+\.0+(e[+-]00)?")
"""The shape of a result that is JSON as it stands."""


def _declared(name: str) -> Output:
    """One record serves `weight_1` to `weight_10000`."""
    return OUTPUTS[split_index(name)[0]]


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
            yield block | {name: found.get(name) or Repeated("", size) for name in outputs}

    def print(self, outputs: Sequence[str], form: str, all_digits: bool = False, grouped: bool = False) -> None:
        """`outputs` gives their order. With `grouped`, a table has them by group, and one case under headings."""
        given = [name for name in self._first if name not in self.outputs]
        if form == "csv":
            blocks = enumerate(self._blocks(given, outputs))
            sys.stdout.writelines(as_csv(block, numeric=outputs, header=not index) for index, block in blocks)
        elif form == "json":
            for index, block in enumerate(self._blocks(given, outputs)):
                columns = {name: self._in_json(name, column, all_digits) for name, column in block.items()}
                sys.stdout.writelines([",\n" if index else "[\n", json_objects(columns)])
            sys.stdout.write("\n]\n")
        else:
            in_order = sorted(outputs, key=lambda name: _GROUPS.index(_declared(name).group))
            sys.stdout.writelines(self._table(given, in_order if grouped else outputs, grouped))

    def _in_json(self, name: str, column: Column, all_digits: bool) -> Iterable[str]:
        """Each cell as JSON. Outputs are numbers, as far as JSON has them. What was given stays text."""
        if name not in self.outputs:
            return (json.dumps(cell if cell or name not in self._inputs else None) for cell in column)
        if _declared(name).whole:
            return column.changed(lambda cell: json.dumps(cell or None), unless=str.isdigit)
        return column.changed(
            lambda cell: json.dumps(json_number(cell, all_digits)),
            unless=lambda shape: not all_digits and _USUAL_DOUBLE.fullmatch(shape),
        )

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
        sections: dict[str, list[str]] = defaultdict(list)
        for (name, _), line in zip(rows, aligned(rows, "  ").split("\n")[:-1], strict=True):
            sections[_declared(name).group if name in self.outputs else "Case"].append(line)
        return "\n".join("\n".join([heading, *lines, ""]) for heading, lines in sections.items())
