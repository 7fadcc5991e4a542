"""name=value on the command line, where the value may be a list or a range."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from itertools import repeat
from typing import cast

from flint import fmpq

from ..errors import InputError
from ..evaluation.exact import read_input
from ..files.cells import PLAIN, NumberReader
from ..files.columns import Column, Repeated
from ..numeric.given import MOST_CHARACTERS, exact
from ..spec.inputs import domain_of
from ..spec.layout import names_final_look
from ..tables.reading import Cases

MOST_CASES = 10_000_000
_WIDE = Context(MOST_CHARACTERS)
_DECIMAL_COMMA = re.compile(r"[-−]0,[0-9]+|[-−]?[0-9]+,0[0-9]+|0,(?!1$)[0-9]{1,2}")


@dataclass(frozen=True)
class _Range:
    """Its values are spelt out only when they are needed."""

    first: Decimal
    step: Decimal
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> str:
        return self.at([range(self.count)[index]])[0]

    def at(self, indices: Iterable[int]) -> list[str]:
        return list(map(str, map(_WIDE.fma, indices, repeat(self.step), repeat(self.first))))


Values = list[str] | _Range


def _range(name: str, text: str) -> _Range:
    parts = text.replace("−", "-").split(":")
    if len(parts) != 3 or not all(map(PLAIN.fullmatch, parts)):
        raise InputError(f"{name} = {text}: a range must be start:stop:step, such as 0:1:0.1")
    start, stop, step = (cast("fmpq", exact(name, part)) for part in parts)  # Plain numbers are finite.
    if step == 0 or (stop - start) / step < 0 or (stop - start) / step >= MOST_CASES:
        raise InputError(f"{name} = {text}: the step must lead from start to stop, in fewer than {MOST_CASES:,} steps")
    return _Range(Decimal(parts[0]), Decimal(parts[2]), int(((stop - start) / step).floor()) + 1)


def _spelt_out(name: str, text: str) -> Values:
    domain, items = domain_of(name), [item.strip() for item in text.split(",")]
    if domain.words:
        return [word.lower() for word in items]
    if _DECIMAL_COMMA.fullmatch(text) and not (
        name.startswith("precision") and text.startswith("0,") and text[2] != "0"
    ):
        pointed = text.replace(",", ".")
        raise InputError(
            f"{name} = {text}: write {pointed} for one number, or {text.replace(',', '.0,')} for a list of two"
        )
    if ":" in text:
        return _range(name, text)
    is_share = domain.low == 0 and domain.high is not None and domain.high < 2  # A weight may round to above 1.
    return [NumberReader().read(item) if is_share and item.endswith("%") else item for item in items]


def values_of(name: str, text: str) -> Values:
    values = _spelt_out(name, text)
    for value in (values[0], values[-1]) if isinstance(values, _Range) else values:
        if not names_final_look(name, value):
            read_input(name, value)
    return values


def _column(values: Sequence[str] | _Range, run: int, numbers: range) -> Column:
    """The cells of these cases, if each value lasts for `run` cases and the first follows the last."""
    count, first, last = len(values), numbers[0] // run, numbers[-1] // run
    if count == 1 or first == last:
        return Repeated(values[first % count], len(numbers))
    turns = range(first, min(last + 1, first + count))  # Each value that is needed, once.
    indices = [turn % count for turn in turns]
    spelt = (values if isinstance(values, _Range) else Column.of(values)).at(indices)
    if len(spelt) == len(numbers):
        return Column.of(spelt)
    return Column.of([spelt[(number // run - first) % count] for number in numbers])


class Sweep:
    """Each row of a table once for each combination of the settings' values. The last setting changes fastest."""

    def __init__(self, tables: Iterable[Cases], rows: int, settings: Mapping[str, Values]) -> None:
        """`tables` gives the blocks of the table each time it is gone through, and `rows` counts their rows."""
        self.tables, self.settings = tables, settings
        self.size = rows * math.prod(map(len, settings.values()))
        if self.size > MOST_CASES:
            raise InputError(f"the lists and ranges make more than the limit of {MOST_CASES:,} cases")
        self._runs: dict[str, int] = {}
        """For how many cases in a row a setting keeps its value."""
        self._per_row = 1
        for name in reversed(list(settings)):
            self._runs[name] = self._per_row
            self._per_row *= len(settings[name])
        self._varying = [name for name, values in settings.items() if len(values) > 1]

    def sample(self) -> Iterator[Cases]:
        """The table's rows at the first value of each setting."""
        for table in self.tables:
            firsts = {name: Repeated(values[0], table.size) for name, values in self.settings.items()}
            yield self._cases(table, range(0, table.size * self._per_row, self._per_row), {**table.columns, **firsts})

    def blocks(self, most_cells: int, outputs: int, most_rows: int = MOST_CASES) -> Iterator[Cases]:
        """Each has room for so many outputs beside its own columns."""
        for table in self.tables:
            size, width = table.size * self._per_row, len(table.columns.keys() | self.settings.keys())
            rows = max(1, min(most_rows, most_cells // (width + outputs)))
            for start in range(0, size, rows):
                numbers, columns = range(start, min(start + rows, size)), dict(table.columns)
                if self._per_row == 1 and len(numbers) < size:
                    columns = {name: cells[start : start + rows] for name, cells in columns.items()}
                elif self._per_row > 1:
                    columns = {name: _column(cells, self._per_row, numbers) for name, cells in columns.items()}
                columns |= {name: _column(values, self._runs[name], numbers) for name, values in self.settings.items()}
                yield self._cases(table, numbers, columns)

    def _cases(self, table: Cases, numbers: range, columns: dict[str, Sequence[str]]) -> Cases:
        def locate(row: int) -> str:
            number = numbers[row]
            return table.locate(number // self._per_row) + "".join(
                f"{name}={self.settings[name][number // self._runs[name] % len(self.settings[name])]}: "
                for name in self._varying
            )

        return Cases(len(numbers), columns, list(dict.fromkeys([*table.inputs, *self.settings])), table.claims, locate)
