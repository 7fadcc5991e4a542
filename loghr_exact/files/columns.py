"""A column of text that is quick to check, respell and store, however long it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, overload

from ..lazy import lazy

BETWEEN = "\0"
"""What stands between two cells in a column's text. No table can hold it."""
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")


class Column(Sequence[str]):
    """Its cells as one text, which is split only when they are wanted.

    The *shape* of a cell has a 0 for each digit: -0.000 for -1.234. A million numbers have only a few shapes, so a
    question that does not turn on the digits, such as "is it a plain number?", is asked once for each shape.
    """

    def __init__(self, text: str, size: int) -> None:
        self.text, self.size = text, size

    @staticmethod
    def of(cells: Sequence[str]) -> "Column":
        if isinstance(cells, Column):
            return cells
        column = Column(BETWEEN.join(cells), len(cells))
        column.cells = cells
        return column

    @staticmethod
    def repeating(cell: str, size: int) -> "Column":
        column = Column(cell + (BETWEEN + cell) * (size - 1), size)
        column.shapes = Column(cell, 1).shapes
        return column

    @lazy
    def cells(self) -> Sequence[str]:
        return self.text.split(BETWEEN) if self.size else []

    @lazy
    def shapes(self) -> set[str]:
        return {shape.decode(errors="surrogatepass") for shape in set(self._shape_of_each())}

    @lazy
    def present(self) -> bytes:
        """For each cell, 0 if it is empty and else 1."""
        return bytes(map(bool, self.cells)) if "" in self.shapes else b"\1" * self.size

    def _shape_of_each(self) -> list[bytes]:
        return self.text.encode(errors="surrogatepass").translate(_DIGITS_TO_ZERO).split(BETWEEN.encode())

    @property
    def first(self) -> str:
        return self.text.partition(BETWEEN)[0]

    def is_all(self, cell: str) -> bool:
        return len(self.text) + 1 == (len(cell) + 1) * self.size and self.text == Column.repeating(cell, self.size).text

    def changed(self, change: Callable[[str], str], unless: Callable[[str], object]) -> "Column":
        """With `change` made to each cell, in their order, unless its shape passes the test."""
        odd = {shape.encode(errors="surrogatepass") for shape in self.shapes if not unless(shape)}
        if not odd:
            return self
        chosen = dict.fromkeys(compress(self.cells, map(odd.__contains__, self._shape_of_each())))
        new = {cell: change(cell) for cell in chosen}
        return Column.of(list(map(new.get, self.cells, self.cells)))

    def replaced(self, mark: str, by: str) -> "Column":
        """With one mark in place of another. Neither is a digit."""
        column = Column(self.text.replace(mark, by), self.size)
        column.shapes = {shape.replace(mark, by) for shape in self.shapes}
        return column

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> Sequence[str]: ...
    def __getitem__(self, row: int | slice) -> str | Sequence[str]:
        return self.cells[row]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "cells"}


def cells_at(column: Sequence[str], rows: Iterable[int]) -> list[str]:
    cells = column.cells if isinstance(column, Column) else column
    return [cells[row] for row in rows]
