"""Columns of text as CSV, JSON or an aligned table."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context, Decimal

from flint import fmpq

from ..errors import printable as printable
from ..numeric.given import MOST_CHARACTERS, Given
from ..numeric.settle import Result
from .cells import PLAIN, is_plain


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


def as_csv(columns: Mapping[str, list[str]], numeric: Iterable[str] = (), header: bool = True) -> str:
    """`numeric` names the columns that hold only numbers, which spares looking at each cell."""
    trusted, text = set(numeric), io.StringIO()
    plain = {name for name, cells in columns.items() if name in trusted or is_plain(cells)}
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(map(_inert, columns))
    rows = zip(*(cells if name in plain else map(_inert, cells) for name, cells in columns.items()), strict=True)
    if len(plain) == len(columns) > 1:  # Nothing needs quotes.
        return text.getvalue() + "\n".join([*map(",".join, rows), ""])
    writer.writerows(rows)
    return text.getvalue()


def json_number(text: str, all_digits: bool = False) -> float | str | None:
    """JSON has no inf, and its readers keep only a double's digits; those values stay text."""
    if not text:
        return None
    return float(text) if not all_digits and PLAIN.fullmatch(text) and math.isfinite(float(text)) else text


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False) + "\n"


def aligned(rows: Iterable[Sequence[str]], indent: str = "", widths: Sequence[int] = ()) -> str:
    """Without `widths`, each column is as wide as its widest cell."""
    lines = [row if "".join(row).isprintable() else [printable(cell) for cell in row] for row in rows]
    widths = widths or [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join(indent + "  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def printed_width(cells: Sequence[str]) -> int:
    return max(map(len, cells if "".join(cells).isprintable() else map(printable, cells)))
