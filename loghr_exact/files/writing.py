"""Columns of text as CSV, JSON or an aligned table."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Context, Decimal
from itertools import repeat

from flint import fmpq

from ..errors import printable as printable
from ..numeric.given import MOST_CHARACTERS, Given
from ..numeric.settle import Result
from .cells import PLAIN
from .columns import Column

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def number_text(value: Result) -> str:
    """Every digit of a result; "" for none."""
    if value is None or value != value:
        return ""
    if isinstance(value, Decimal):
        return str(value).lower() if value.is_finite() else repr(float(value))
    return repr(value)


def given_text(value: Given) -> str:
    """An input with every digit: a fraction is written as a decimal if that ends soon enough."""
    if isinstance(value, fmpq) and 10**100 % int(value.q) == 0:
        return str(Context(MOST_CHARACTERS).divide(int(value.p), int(value.q)))
    return str(value)


def _inert(cell: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not PLAIN.fullmatch(cell) and cell != "-inf"
    return f"'{cell}" if is_formula and not re.fullmatch(r"[+-][0-9.]+/[0-9.]+", cell) else cell


def _csv_cell(cell: str) -> str:
    return '"' + _inert(cell).replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else _inert(cell)


def _csv_cells(cells: Sequence[str]) -> Column:
    column = Column.of(cells)
    return column.changed(_csv_cell, unless=lambda shape: _csv_cell(shape) == shape)


def as_csv(columns: Mapping[str, Sequence[str]], numeric: Collection[str] = (), header: bool = True) -> str:
    """`numeric` names the columns that hold only numbers, which spares looking at them."""
    written = [cells if name in numeric else _csv_cells(cells) for name, cells in columns.items()]
    lines = [",".join(map(_csv_cell, columns))] * header + list(map(",".join, zip(*written, strict=True)))
    if len(columns) == 1:  # An empty line would be no row at all.
        lines = [line or '""' for line in lines]
    return "\n".join([*lines, ""])


def json_number(text: str, all_digits: bool = False) -> float | str | None:
    """JSON has no inf, and its readers keep only a double's digits; those values stay text."""
    if not text:
        return None
    return float(text) if not all_digits and PLAIN.fullmatch(text) and math.isfinite(float(text)) else text


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False) + "\n"


def json_objects(columns: Mapping[str, Sequence[str]]) -> str:
    """The rows as `as_json` lays out the objects of a list. The cells are JSON already."""
    keys = [f"  {json.dumps(name)}: " for name in columns]
    before = [f" {{\n{keys[0]}", *(f",\n{key}" for key in keys[1:])]
    parts = [part for pair in zip(map(repeat, before), columns.values(), strict=True) for part in pair]
    return "\n },\n".join(map("".join, zip(*parts, strict=False))) + "\n }"


def aligned(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Each column is as wide as its widest cell."""
    columns = [[printable(cell) for cell in column] for column in zip(*rows, strict=True)]
    return side_by_side(columns, [max(map(len, column)) for column in columns], indent)


def side_by_side(columns: Sequence[Sequence[str]], widths: Sequence[int], indent: str = "") -> str:
    """Printable columns, each padded to its width."""
    line = "  ".join(f"%-{width}s" for width in widths)
    return "".join([f"{indent}{(line % row).rstrip()}\n" for row in zip(*columns, strict=True)])
