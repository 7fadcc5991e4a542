"""A column of text. `arrow.py` has a quicker kind for long tables; this one needs no library to be loaded."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

_DIGITS_TO_ZERO = str.maketrans("123456789", "000000000")


class Column(Sequence[str]):
    """The *shape* of a cell has a 0 for each digit: -0.000 for -1.234.

    A million numbers have only a few shapes, so a question that does not turn on the digits, such as "is it a plain
    number?", is asked of the shapes.
    """

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells

    @staticmethod
    def of(cells: Sequence[str]) -> "Column":
        return cells if isinstance(cells, Column) else Column(cells)

    @property
    def filled(self) -> bytes:
        """For each cell, 0 if it is empty, else 1."""
        return bytes(map(bool, self))

    @property
    def shapes(self) -> set[str]:
        return set("\0".join(set(self.cells)).translate(_DIGITS_TO_ZERO).split("\0"))

    def changed(self, change: Callable[[str], str], unless: Callable[[str], object]) -> "Column":
        """With `change` made to each cell, in their order, unless its shape passes the test."""
        odd = {shape for shape in self.shapes if not unless(shape)}
        if not odd:
            return self
        return Column([change(cell) if cell.translate(_DIGITS_TO_ZERO) in odd else cell for cell in self])

    def replaced(self, mark: str, by: str) -> "Column":
        return Column([cell.replace(mark, by) for cell in self])

    def at(self, rows: Iterable[int]) -> list[str]:
        return [self.cells[row] for row in rows]

    def count(self, cell: str) -> int:
        return self.cells.count(cell)

    def is_all(self, cell: str) -> bool:
        return self[-1] == cell and self.count(cell) == len(self)

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __getitem__(self, row: Any) -> Any:
        return self.cells[row]


class Repeated(Column):
    """One cell in every row, which is held once."""

    def __init__(self, cell: str, size: int) -> None:
        self.cell, self.size = cell, size

    @property
    def shapes(self) -> set[str]:
        return {self.cell.translate(_DIGITS_TO_ZERO)}

    def at(self, rows: Iterable[int]) -> list[str]:
        return [self.cell for _ in rows]

    def count(self, cell: str) -> int:
        return self.size if cell == self.cell else 0

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[str]:
        return repeat(self.cell, self.size)

    def __getitem__(self, row: Any) -> Any:
        rows = range(self.size)[row]
        return Repeated(self.cell, len(rows)) if isinstance(rows, range) else self.cell
