"""CSV, TSV, xlsx and SAS data sets, as R, SAS and Excel save them, to columns of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from ..errors import InputError
from .number_formats import shown
from .sas import is_sas, sas_rows
from .storage import MOST_BYTES, MOST_LINES, decode

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell

_HEADER_WITHIN = 50
_DELIMITERS = ";\t,|"
"""In order of preference. In a table of one column, a comma is a decimal mark."""
_QUOTED_WORDS = re.compile(r'"[^"]*" "')
"""How R's write.table begins. Only there is a space a delimiter."""
_OVER_TWO_LIMITS = re.compile(r"(?i)(?:\bci|interval|limits)\W*$")
"""Such a heading may be merged over two columns, which leaves the second without one."""
_NUMBER = re.compile(r"[-+−]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?")

Recognise = Callable[[str], bool]
Row = tuple[int, list[str]]
"""Its number in the file, and its cells."""


@dataclass(frozen=True)
class Table:
    source: str
    header: list[str]
    columns: list[list[str]]
    row_numbers: Sequence[int]
    delimiter: str = ""
    title: str = ""
    """Whatever stands above the header."""

    def locate(self, row: int, column: int | None = None) -> str:
        place = f"{self.source}, row {self.row_numbers[row]}"
        return f"{place}: " if column is None else f"{place}, column {self.header[column]}: "


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def has_number_formats(data: bytes) -> bool:
    return is_workbook(data) or is_sas(data)


def read_table(
    data: bytes, source: str, recognise: Recognise, sheet: str | None = None, as_shown: bool = False
) -> Table:
    """The header is the first row with the most names that `recognise` knows; what is above it is a title.

    `as_shown` gives numbers the digits that their formats show, in a workbook or SAS file, not those stored.
    """
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source}: an .xls or encrypted workbook; save it as plain .xlsx or as CSV")
    if is_sas(data):
        return _table(source, list(enumerate(sas_rows(data, source, as_shown))))
    if is_workbook(data):
        return _read_workbook(_sheets(data, source, as_shown), source, recognise, sheet)
    text = decode(data)
    if "\0" in text:
        raise InputError(f"{source}: not a text table, or UTF-16 without a byte-order mark; save it as CSV in UTF-8")
    delimiters = _DELIMITERS + " " * bool(_QUOTED_WORDS.match(text))
    delimiter = max(delimiters, key=lambda candidate: _fit(_text_rows(text, source, candidate, False), recognise))
    rows = list(islice(_text_rows(text, source, delimiter, True), MOST_LINES + _HEADER_WITHIN + 1))
    start = _header_index(source, rows, recognise)
    # R's write.table gives its row names no heading. With commas, only their quotes tell them from a decimal comma.
    if len(rows) > start + 1 and all(len(cells) == len(rows[start][1]) + 1 for _, cells in rows[start + 1 :]):
        number, cells = rows[start + 1]
        if cells[-1].strip() and (delimiter != "," or text.splitlines()[number - 1].startswith('"')):
            rows[start][1].insert(0, "")
    return _table(source, rows, start, delimiter)


def _text_rows(text: str, source: str, delimiter: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield reader.line_num, cells
    except csv.Error as error:
        if strict:
            raise InputError(f"{source}, row {reader.line_num}: {error}; is a quotation mark unmatched?") from None


def _known(cells: list[str], recognise: Recognise) -> int:
    return sum(recognise(cell.strip()) for cell in cells)


def _fit(rows: Iterable[Row], recognise: Recognise) -> tuple[int, int]:
    """The most known names in one row, and that row's width."""
    return max(((_known(cells, recognise), len(cells)) for _, cells in islice(rows, _HEADER_WITHIN)), default=(0, 0))


def _header_index(source: str, rows: list[Row], recognise: Recognise) -> int:
    scores = [_known(cells, recognise) for _, cells in rows[:_HEADER_WITHIN]]
    start = scores.index(max(scores)) if scores else 0
    for (number, cells), score in zip(rows[:start], scores, strict=False):
        if score > 1 or sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) > 1:
            raise InputError(
                f"{source}, row {number}: another table stands above the header in row {rows[start][0]}; keep one"
            )
    return start


def _table(source: str, rows: list[Row], start: int = 0, delimiter: str = "") -> Table:
    """The header is the row at `start`."""
    title, rows = " ".join(cell for _, cells in rows[:start] for cell in cells), rows[start:]
    if len(rows) < 2:
        raise InputError(f"{source}: " + ("no rows below the header" if rows else "empty"))
    if len(rows) > MOST_LINES + 1:
        raise InputError(f"{source}: more than the limit of {MOST_LINES:,} rows")
    header, body = [name.strip() for name in rows[0][1]], rows[1:]
    while not header[-1] and not (_OVER_TWO_LIMITS.search(header[-2]) and all(len(c) >= len(header) for _, c in body)):
        header.pop()
    width = len(header)
    for number, cells in body:
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            hint = "; is a decimal comma unquoted?" if delimiter == "," and len(cells) > width else ""
            raise InputError(f"{source}, row {number}: {len(cells)} cells, but the header names {width}{hint}")
    columns = [[cells[index].strip() for _, cells in body] for index in range(width)]
    kept = [index for index in range(width) if header[index] or any(columns[index])]
    numbers = [number for number, _ in body]
    return Table(source, [header[i] for i in kept], [columns[i] for i in kept], numbers, delimiter, title)


def _read_workbook(sheets: dict[str, list[Row]], source: str, recognise: Recognise, sheet: str | None) -> Table:
    if sheet is None:
        fitting = [name for name, rows in sheets.items() if _fit(rows, recognise)[0] > 1]
        if len(fitting) > 1:
            raise InputError(f"{source}: several sheets could be meant ({', '.join(fitting)}); choose one with --sheet")
        sheet = max(sheets, key=lambda name: _fit(sheets[name], recognise))
    if sheet not in sheets:
        raise InputError(f"{source}: no sheet {sheet}; it has {', '.join(sheets)}")
    rows = sheets[sheet]
    width = max((len(cells) for _, cells in rows), default=0)
    padded = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
    return _table(source, padded, _header_index(source, rows, recognise))


def _sheets(data: bytes, source: str, as_shown: bool) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    def cells(values_only: bool) -> dict[str, list[tuple[object, ...]]]:
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=values_only)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some writers state them wrongly.
        return {
            sheet.title: [tuple(map(_as_shown, row)) for row in sheet.rows] if as_shown else list(sheet.values)
            for sheet in book.worksheets
        }

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MOST_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):
            written = cells(values_only=False)
            has_formulas = any(_is_formula(cell) for rows in written.values() for row in rows for cell in row)
            computed = cells(values_only=True) if has_formulas else written
    except Exception as error:  # A damaged workbook fails in many ways.
        raise InputError(f"{source}: not a readable .xlsx workbook ({error})") from None
    # A formula that was never calculated shows as itself, so that it is refused rather than read as empty.
    return {
        name: [
            (number, [_cell_text(formula if value is None else value) for value, formula in zip(*pair, strict=True)])
            for number, pair in enumerate(zip(computed[name], rows, strict=True), 1)
            if any(_cell_text(cell).strip() for cell in pair[1])
        ]
        for name, rows in written.items()
    }


def _as_shown(cell: "ReadOnlyCell") -> object:
    return shown(cell.value, cell.number_format) if type(cell.value) in (int, float) else cell.value


def _is_formula(cell: object) -> bool:
    return (
        cell is not None and not isinstance(cell, int | float) and (not isinstance(cell, str) or cell.startswith("="))
    )


def _cell_text(cell: object) -> str:
    return "" if cell is None else str(cell)
