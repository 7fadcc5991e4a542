"""name=value on the command line, where the value may be a list or a range."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import cast

from flint import fmpq

from ..errors import InputError
from ..evaluation.exact import read_input
from ..files.cells import PLAIN, NumberReader
from ..numeric.given import MOST_CHARACTERS, exact
from ..spec.inputs import domain_of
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
        return str(_WIDE.fma(range(self.count)[index], self.step, self.first))


Values = list[str] | _Range


def _range(name: str, text: str) -> _Range:
    parts = text.replace("−", "-").split(":")
    if len(parts) != 3 or not all(map(PLAIN.fullmatch, parts)):
        raise InputError(f"{name} = {text}: a range must be start:stop:step, such as 0:1:0.1")
    start, stop, step = (cast("fmpq", exact(name, part)) for part in parts)  # Plain numbers are finite.
    if step == 0 or (stop - start) / step < 0 or (stop - start) / step >= MOST_CASES:
        raise InputError(f"{name} = {text}: the step must lead from start to stop, in fewer than {MOST_CASES:,} steps")
    return _Range(Decimal(parts[0]), Decimal(parts[2]), int(((stop - start) / step).floor()) + 1)


def values_of(name: str, text: str) -> Values:
    if domain_of(name).words:
        words = [word.strip().lower() for word in text.split(",")]
        for word in words:
            read_input(name, word)
        return words
    if _DECIMAL_COMMA.fullmatch(text) and not (
        name.startswith("precision") and text.startswith("0,") and text[2] != "0"
    ):
        pointed = text.replace(",", ".")
        raise InputError(
            f"{name} = {text}: write {pointed} for one number, or {text.replace(',', '.0,')} for a list of two"
        )
    if ":" in text:
        steps = _range(name, text)
        for end in (0, -1):
            read_input(name, steps[end])
        return steps
    values = [
        NumberReader().read(value)
        if value.endswith("%") and name.endswith(("level", "prob", "weight", "power"))
        else value
        for value in map(str.strip, text.split(","))
    ]
    for value in values:
        read_input(name, value)
    return values


class Sweep:
    """Each row of a table once for each combination of the settings' values. The last setting changes fastest."""

    def __init__(self, table: Cases, settings: Mapping[str, Values]) -> None:
        self.table, self.settings = table, settings
        self.inputs = list(dict.fromkeys([*table.inputs, *settings]))
        self.width = len(table.columns.keys() | settings.keys())
        self.size = table.size * math.prod(map(len, settings.values()))
        if self.size > MOST_CASES:
            raise InputError(f"the lists and ranges make more than the limit of {MOST_CASES:,} cases")
        self._runs: dict[str, int] = {}
        """For how many cases in a row a setting keeps its value."""
        self._per_row = 1
        for name in reversed(list(settings)):
            self._runs[name] = self._per_row
            self._per_row *= len(settings[name])
        self._varying = [name for name, values in settings.items() if len(values) > 1]

    def sample(self) -> Cases:
        """The table's rows at the first value of each setting."""
        return self._cases(range(0, self.size, self._per_row))

    def blocks(self, rows: int) -> Iterator[Cases]:
        for start in range(0, self.size, rows):
            yield self._cases(range(start, min(start + rows, self.size)))

    def _cases(self, numbers: range) -> Cases:
        def column(values: Values, run: int) -> list[str]:
            count = len(values)
            if count == 1:
                return [values[0]] * len(numbers)
            return [values[number // run % count] for number in numbers]

        def locate(row: int) -> str:
            number = numbers[row]
            return self.table.locate(number // self._per_row) + "".join(
                f"{name}={self.settings[name][number // self._runs[name] % len(self.settings[name])]}: "
                for name in self._varying
            )

        columns = {name: column(cells, self._per_row) for name, cells in self.table.columns.items()}
        columns |= {name: column(values, self._runs[name]) for name, values in self.settings.items()}
        return Cases(len(numbers), columns, self.inputs, self.table.claims, locate)
