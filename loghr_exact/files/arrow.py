"""What pyarrow does for long tables: it holds their columns, and splits and joins CSV."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..lazy import lazy
from .columns import Column, Repeated

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")


class ArrowColumn(Column):
    """It answers as a `Column` does, without making a Python string of each cell."""

    def __init__(self, array: pa.StringArray) -> None:
        self.array = array

    @staticmethod
    def of(cells: Sequence[str]) -> "ArrowColumn":
        if isinstance(cells, Repeated):
            return ArrowColumn(pa.repeat(cells.cell, len(cells)))
        return cells if isinstance(cells, ArrowColumn) else ArrowColumn(pa.array(list(cells), pa.string()))

    def _shape_of_each(self) -> pa.StringArray:
        _, offsets, characters = self.array.buffers()
        zeroed = pa.py_buffer(characters.to_pybytes().translate(_DIGITS_TO_ZERO))
        return pa.StringArray.from_buffers(len(self), offsets, zeroed, offset=self.array.offset)

    @property
    def filled(self) -> bytes:
        return np.array(pc.not_equal(self.array, "")).tobytes()

    @lazy
    def shapes(self) -> set[str]:
        return set(self._shape_of_each().unique().to_pylist())

    def changed(self, change: Callable[[str], str], unless: Callable[[str], object]) -> "ArrowColumn":
        odd = [shape for shape in self.shapes if not unless(shape)]
        if not odd:
            return self
        chosen = pc.is_in(self._shape_of_each(), pa.array(odd))
        new = list(map(cache(change), self.array.filter(chosen).to_pylist()))
        return ArrowColumn(pc.replace_with_mask(self.array, chosen, pa.array(new)))

    def replaced(self, mark: str, by: str) -> "ArrowColumn":
        return ArrowColumn(pc.replace_substring(self.array, mark, by))

    def at(self, rows: Iterable[int]) -> list[str]:
        return list(self.array.take(np.fromiter(rows, int)).to_pylist())

    def count(self, cell: str) -> int:
        return int(pc.equal(self.array, cell).true_count)

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[str]:
        yield from self.array.to_pylist()

    def __getitem__(self, row: Any) -> Any:
        return ArrowColumn(pa.concat_arrays([self.array[row]])) if isinstance(row, slice) else self.array[row].as_py()


def split_lines(text: str, delimiter: str, width: int) -> list[Column] | None:
    """The columns, if each line is one row of so many cells, and quotes only enclose whole cells. Otherwise None."""
    names, content = list(map(str, range(width))), text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    arrays = [column.combine_chunks() for column in table.columns]
    if '"' in text:
        if not all(pc.match_substring_regex(array, '^("[^"]*"|[^"]*)$').false_count == 0 for array in arrays):
            return None
        arrays = [pc.ascii_trim(array, '"') for array in arrays]
    columns: list[Column] = [ArrowColumn(array).changed(str.strip, unless=_is_stripped) for array in arrays]
    may_have_blank_rows = all("" in column.shapes for column in columns)
    return None if may_have_blank_rows else columns


def _is_stripped(shape: str) -> bool:
    return shape == shape.strip()


def join_lines(columns: Iterable[Sequence[str]]) -> str:
    """The rows as CSV. No cell may need quotes, since pyarrow would then put them round the numbers too."""
    table = pa.table({str(index): ArrowColumn.of(cells).array for index, cells in enumerate(columns)})
    file = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
    return str(file.getvalue(), "utf-8")
