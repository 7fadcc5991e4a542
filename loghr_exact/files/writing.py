"""Columns of text as CSV, JSON or an aligned table."""

import csv
import io
import json
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Context, Decimal

from flint import fmpq

from ..errors import printable as printable
from ..numeric.given import MOST_CHARACTERS, Given
from ..numeric.settle import Result
from .cells import PLAIN
from .columns import Column

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_ARROW_PAYS_FROM = 5000
"""Rows."""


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


def as_csv(columns: Mapping[str, Sequence[str]], numeric: Collection[str] = (), header: bool = True) -> str:
    """`numeric` names the columns that hold only numbers, which spares looking at them."""
    texts = {
        name: Column.of(cells).changed(_inert, unless=lambda shape: _inert(shape) == shape)
        for name, cells in columns.items()
        if name not in numeric
    }
    body = list({**columns, **texts}.values())
    heading = _csv_lines([list(map(_inert, columns))]) if header else ""
    needs_quotes = any(_NEEDS_QUOTES.search(shape) for column in texts.values() for shape in column.shapes)
    if needs_quotes or len(body) < 2 or len(body[0]) < _ARROW_PAYS_FROM:
        return heading + _csv_lines(list(zip(*body, strict=True)))
    from .arrow import join_lines

    return heading + join_lines(body)


def _csv_lines(rows: Sequence[Sequence[str]], quote_all: bool = False) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(rows)
    # Before Python 3.13, a carriage return alone does not get its cell quoted.
    return _csv_lines(rows, quote_all=True) if "\r" in file.getvalue() and not quote_all else file.getvalue()


def json_number(text: str, all_digits: bool = False) -> float | str | None:
    """JSON has no inf, and its readers keep only a double's digits; those values stay text."""
    if not text:
        return None
    return float(text) if not all_digits and PLAIN.fullmatch(text) and math.isfinite(float(text)) else text


def json_objects(columns: Mapping[str, Iterable[str]]) -> str:
    """An object for each row, a line each, with commas between. The cells are JSON already."""
    line = "{" + ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns) + "}"
    return ",\n".join([line % row for row in zip(*columns.values(), strict=True)])


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False) + "\n"


def aligned(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Each column is as wide as its widest cell."""
    columns = [[printable(cell) for cell in column] for column in zip(*rows, strict=True)]
    return side_by_side(columns, [max(map(len, column)) for column in columns], indent)


def side_by_side(columns: Sequence[Sequence[str]], widths: Sequence[int], indent: str = "") -> str:
    """Printable columns, each padded to its width."""
    line = "  ".join(f"%-{width}s" for width in widths)
    return "".join([f"{indent}{(line % row).rstrip()}\n" for row in zip(*columns, strict=True)])
