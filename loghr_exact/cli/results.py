"""Print the given columns of a table of cases, then its outputs."""

import pickle
import sys
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import IO

from ..files.writing import aligned, as_csv, as_json, json_number, printed_width
from ..spec.selection import find_output
from ..tables.reading import Cases

Columns = dict[str, list[str]]


class Results:
    """Blocks of results, which wait in a file so that only one is in memory.

    Nothing is printed before the last block: it may add or widen a column, or hold a bad case that refuses the run.
    """

    def __init__(self, store: IO[bytes]) -> None:
        self._store, self._block_count, self._size = store, 0, 0
        self._inputs: set[str] = set()
        self._claims: set[str] = set()
        self._first: dict[str, str] = {}
        """The first cell of each given column."""
        self._varying: set[str] = set()
        self.outputs: set[str] = set()

    def add(self, cases: Cases, outputs: Columns) -> None:
        self._inputs, self._claims = set(cases.inputs), set(cases.claims)
        for name, cells in cases.columns.items():
            if cells.count(self._first.setdefault(name, cells[0])) < cases.size:
                self._varying.add(name)
        self.outputs.update(outputs)
        pickle.dump((cases.size, cases.columns, outputs), self._store)
        self._block_count += 1
        self._size += cases.size

    def _blocks(self, given: Sequence[str], outputs: Sequence[str], none: str = "") -> Iterator[Columns]:
        self._store.seek(0)
        for _ in range(self._block_count):
            size, columns, found = pickle.load(self._store)
            block = {name: columns[name] for name in given}
            for name in outputs:
                cells = found.get(name) or [""] * size
                block[name] = [cell or none for cell in cells] if none else cells
            yield block

    def print(self, outputs: Sequence[str], form: str, all_digits: bool = False) -> None:
        """`outputs` gives their order."""
        given = [name for name in self._first if name not in self.outputs]
        if form == "csv":
            blocks = enumerate(self._blocks(given, outputs))
            sys.stdout.writelines(as_csv(block, numeric=outputs, header=not index) for index, block in blocks)
        else:
            sys.stdout.writelines(
                self._json(given, outputs, all_digits) if form == "json" else self._table(given, outputs)
            )

    def _json(self, given: Sequence[str], outputs: Sequence[str], all_digits: bool) -> Iterator[str]:
        whole = {name for name in outputs if find_output(name).whole}

        def values(name: str, cells: list[str]) -> Sequence[object]:
            if name in whole:
                return [int(cell) if cell.isdigit() else cell or None for cell in cells]
            if name in self.outputs:
                return [json_number(cell, all_digits) for cell in cells]
            return [cell or None for cell in cells] if name in self._inputs else cells

        for index, block in enumerate(self._blocks(given, outputs)):
            rows = zip(*(values(name, cells) for name, cells in block.items()), strict=True)
            text = as_json([dict(zip(block, row, strict=True)) for row in rows])
            yield ("," if index else "[") + text.removeprefix("[").removesuffix("\n]\n")
        yield "\n]\n"

    def _table(self, given: Sequence[str], outputs: Sequence[str]) -> Iterator[str]:
        shown = [name for name in given if name not in self._inputs or name in self._varying]
        if self._size == 1:
            (block,) = self._blocks([name for name in shown if name not in self._claims], outputs, "none")
            yield aligned((name, cells[0]) for name, cells in block.items())
            return
        heading = [*shown, *outputs]
        widths = [printed_width([name]) for name in heading]
        for block in self._blocks(shown, outputs, "none"):
            widths = list(map(max, widths, map(printed_width, block.values())))
        yield aligned([heading], widths=widths)
        for block in self._blocks(shown, outputs, "none"):
            yield aligned(zip(*block.values(), strict=True), widths=widths)


def print_results(cases: Cases, outputs: Columns, form: str, all_digits: bool = False) -> None:
    """A table that is in memory whole."""
    results = Results(BytesIO())
    results.add(cases, outputs)
    results.print(list(outputs), form, all_digits)
