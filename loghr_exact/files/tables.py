"""CSV, TSV, xlsx and SAS data sets, as R, SAS and Excel save them, to columns of text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import IO, TYPE_CHECKING

from ..errors import InputError
from .columns import Column
from .number_formats import shown
from .sas import is_sas, sas_rows
from .storage import MOST_BYTES, PIECE, Spool, as_text

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell

MOST_ROWS, MOST_IN_A_LINE = 10_000_000, 20_000_000
_FIRST_PIECE = 100_000
"""Characters in which the header is sought. A file that is no longer is read without loading pyarrow."""
_HEADER_WITHIN = 50
_DELIMITERS = ";\t,|"
"""In order of preference. In a table of one column, a comma is a decimal mark."""
_QUOTED_WORDS = re.compile(r'"[^"]*" "')
"""How R's write.table begins. Only there is a space a delimiter."""
_LINE_END = re.compile(r"[\r\n]")
_NUMBER = re.compile(r"[-+−]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?")

Recognise = Callable[[str], bool]
Row = tuple[int, list[str]]
"""Its number in the file, and its cells."""
Arrange = Callable[[list[Row]], list[Row]]
"""Rewrites the first rows of a file before its header is sought."""
_Block = tuple[Sequence[int], list[Column]]
"""Some rows' numbers in the file, and their columns."""


@dataclass(frozen=True)
class Table:
    source: str
    header: list[str]
    columns: Sequence[Sequence[str]]
    row_numbers: Sequence[int]
    delimiter: str = ""
    title: str = ""
    """Whatever stands above the header."""
    sheet: str = ""

    def locate(self, row: int, column: int | None = None) -> str:
        place = f"{self.source}, row {self.row_numbers[row]}"
        return f"{place}: " if column is None else f"{place}, column {self.header[column]}: "


@dataclass(frozen=True)
class Blocks:
    """A table of any length. Each block of its rows is a `Table`, and only the one in hand is in memory."""

    source: str
    header: list[str]
    size: int
    delimiter: str
    title: str
    _spool: Spool[_Block]
    _kept: list[int]
    sheet: str = ""

    def whole(self) -> Table:
        blocks = list(self)
        columns = [list(chain(*parts)) for parts in zip(*(block.columns for block in blocks), strict=True)]
        numbers = [number for block in blocks for number in block.row_numbers]
        return replace(blocks[0], columns=columns, row_numbers=numbers, sheet=self.sheet)

    def __iter__(self) -> Iterator[Table]:
        for numbers, columns in self._spool:
            yield Table(self.source, self.header, [columns[i] for i in self._kept], numbers, self.delimiter, self.title)


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def has_number_formats(file: IO[bytes]) -> bool:
    return is_workbook(_start_of(file)) or is_sas(_start_of(file))


def _start_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(80)


def read_blocks(
    file: IO[bytes],
    source: str,
    recognise: Recognise,
    sheet: str | None = None,
    as_shown: bool = False,
    arrange: Arrange = list,
) -> Blocks:
    """The header is the first row with the most names that `recognise` knows; what is above it is a title.

    `as_shown` gives numbers the digits that their formats show, in a workbook or SAS file, not those stored.
    """
    if _start_of(file).startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source}: an .xls or encrypted workbook; save it as plain .xlsx or as CSV")
    if not has_number_formats(file):
        with as_text(file) as text:
            return _read_text(text, source, recognise, arrange)
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise InputError(f"{source}: larger than the limit of {MOST_BYTES:,} bytes")
    file.seek(0)
    data = file.read()
    if is_sas(data):
        return _table(source, list(enumerate(sas_rows(data, source, as_shown))))
    return _read_workbook(_sheets(data, source, as_shown), source, recognise, sheet, arrange)


def _read_text(text: IO[str], source: str, recognise: Recognise, arrange: Arrange) -> Blocks:
    _check_text(text, source)
    text.seek(0)
    lines = text.readlines(_FIRST_PIECE)
    lines += islice(text, _HEADER_WITHIN)
    delimiters = _DELIMITERS + " " * bool(_QUOTED_WORDS.match("".join(lines)))
    delimiter = max(delimiters, key=lambda candidate: _fit(_text_rows(lines, source, candidate, False), recognise))
    rows, lines_read = _rows_starting_in(lines, text, source, delimiter, 0)
    rows[: 2 * _HEADER_WITHIN] = arrange(rows[: 2 * _HEADER_WITHIN])
    start = _header_index(source, rows, recognise)
    # R's write.table gives its row names no heading. With commas, only their quotes tell them from a decimal comma.
    body = rows[start + 1 : 2 * _HEADER_WITHIN]
    if body and all(len(cells) == len(rows[start][1]) + 1 for _, cells in body):
        number, cells = body[0]
        is_quoted = number <= len(lines) and lines[number - 1].startswith('"')
        if cells[-1].strip() and (delimiter != "," or is_quoted):
            rows[start][1].insert(0, "")
    return _table(source, rows, start, delimiter, partial(_later_blocks, text, source, delimiter, lines_read))


def _later_blocks(text: IO[str], source: str, delimiter: str, lines_read: int, width: int) -> Iterator[_Block]:
    """pyarrow splits each piece that is regular. The csv module reads the others, and knows the line of an error."""
    while piece := text.read(PIECE) + text.readline():
        from .arrow import ArrowColumn, split_lines

        if delimiter != " " and (columns := split_lines(piece, delimiter, width)):
            yield range(lines_read + 1, lines_read + 1 + len(columns[0])), columns
            lines_read += len(columns[0])
            continue
        lines = io.StringIO(piece, newline="").readlines()
        rows, lines_read = _rows_starting_in(lines, text, source, delimiter, lines_read)
        if rows:
            numbers, columns = _block(source, rows, width, delimiter)
            yield numbers, list(map(ArrowColumn.of, columns))


def _check_text(text: IO[str], source: str) -> None:
    in_line = 0
    for piece in iter(partial(text.read, PIECE), ""):
        if "\0" in piece:
            raise InputError(
                f"{source}: not a text table (R's .rds and .RData files are not read), "
                "or UTF-16 without a byte-order mark; save it as CSV in UTF-8"
            )
        end = _LINE_END.search(piece)
        in_line += end.start() if end else len(piece)
        if in_line > MOST_IN_A_LINE:
            raise InputError(f"{source}: a line has more than the limit of {MOST_IN_A_LINE:,} characters")
        if end:
            in_line = len(piece) - 1 - max(piece.rfind("\n"), piece.rfind("\r"))


def _text_rows(lines: Iterable[str], source: str, delimiter: str, strict: bool, lines_read: int = 0) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield lines_read + reader.line_num, cells
    except csv.Error as error:
        if strict:
            row = lines_read + reader.line_num
            raise InputError(f"{source}, row {row}: {error}; is a quotation mark unmatched?") from None


def _rows_starting_in(
    lines: list[str], rest: IO[str], source: str, delimiter: str, lines_read: int
) -> tuple[list[Row], int]:
    """These lines' rows, and the number of the last line read. A quoted cell may run on into the rest of the file."""
    rows, end = [], lines_read + len(lines)
    for number, cells in _text_rows(chain(lines, rest), source, delimiter, True, lines_read):
        rows.append((number, cells))
        if number >= end:
            return rows, number
    return rows, end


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


def _table(
    source: str,
    rows: list[Row],
    start: int = 0,
    delimiter: str = "",
    more: Callable[[int], Iterable[_Block]] = lambda width: (),
) -> Blocks:
    """The header is the row at `start`. `more` gives the blocks that follow these rows."""
    title, rows = " ".join(cell for _, cells in rows[:start] for cell in cells), rows[start:]
    if len(rows) < 2:
        raise InputError(f"{source}: " + ("no rows below the header" if rows else "empty"))
    header, body = [name.strip() for name in rows[0][1]], rows[1:]
    while not header[-1]:
        header.pop()
    spool, size, used = Spool[_Block](), 0, set[int]()
    for numbers, columns in chain([_block(source, body, len(header), delimiter)], more(len(header))):
        size += len(numbers)
        if size > MOST_ROWS:
            raise InputError(f"{source}: more than the limit of {MOST_ROWS:,} rows; split it")
        used.update(index for index, column in enumerate(columns) if any(column.shapes) or header[index])
        spool.append((numbers, columns))
    return Blocks(source, [header[index] for index in sorted(used)], size, delimiter, title, spool, sorted(used))


def _block(source: str, rows: list[Row], width: int, delimiter: str) -> _Block:
    even = [
        cells if len(cells) == width else _trimmed(source, number, cells, width, delimiter) for number, cells in rows
    ]
    columns = [Column(list(map(str.strip, cells))) for cells in zip(*even, strict=True)]
    unbroken = range(rows[0][0], rows[-1][0] + 1)  # It takes no memory.
    return unbroken if len(unbroken) == len(rows) else [number for number, _ in rows], columns


def _trimmed(source: str, number: int, cells: list[str], width: int, delimiter: str) -> list[str]:
    """A row may go on beyond the header, if only with empty cells."""
    if len(cells) < width or "".join(cells[width:]).strip():
        hint = "; is a decimal comma unquoted?" if delimiter == "," and len(cells) > width else ""
        raise InputError(f"{source}, row {number}: {len(cells)} cells, but the header names {width}{hint}")
    return cells[:width]


def _read_workbook(
    sheets: dict[str, list[Row]], source: str, recognise: Recognise, sheet: str | None, arrange: Arrange
) -> Blocks:
    if sheet is None:
        fitting = [name for name, rows in sheets.items() if _fit(rows, recognise)[0] > 1]
        if len(fitting) > 1:
            raise InputError(f"{source}: several sheets could be meant ({', '.join(fitting)}); choose one with --sheet")
        sheet = max(sheets, key=lambda name: _fit(sheets[name], recognise))
    if sheet not in sheets:
        raise InputError(f"{source}: no sheet {sheet}; it has {', '.join(sheets)}")
    rows = sheets[sheet]
    width = max((len(cells) for _, cells in rows), default=0)
    rows = arrange([(number, cells + [""] * (width - len(cells))) for number, cells in rows])
    return replace(_table(source, rows, _header_index(source, rows, recognise)), sheet=sheet)


def hidden_rows(data: bytes, sheet: str) -> set[int]:
    """The numbers of the rows that a workbook does not show, as under a filter."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        return {number for number, row in load_workbook(io.BytesIO(data))[sheet].row_dimensions.items() if row.hidden}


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
