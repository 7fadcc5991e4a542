"""SAS data sets (.sas7bdat) and transport files (.xpt), to rows of text."""

import io
import math
import re

from ..errors import InputError
from .number_formats import shown
from .storage import MOST_LINES, MOST_SEPARATORS

_DATA_SET = bytes(12) + bytes.fromhex("c2ea8160b31411cf")
_TRANSPORT, _CPORT = b"HEADER RECORD*******LIB", b"**COMPRESSED**"
_FIXED_DECIMALS = re.compile(r"(?:F|PVALUE)?[0-9]*\.([0-9]{1,2})")


def is_sas(data: bytes) -> bool:
    return data.startswith((_DATA_SET, _TRANSPORT, _CPORT))


def sas_rows(data: bytes, source: str, as_shown: bool) -> list[list[str]]:
    """The variables' names, then the observations. `as_shown` rounds numbers by formats such as 8.4."""
    if data.startswith(_CPORT):
        raise InputError(f"{source}: written by PROC CPORT, which only SAS reads; write it with the XPORT engine")
    if data.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError(f"{source}: holds several data sets; write one to a file")
    if data.startswith(_TRANSPORT) and len(data) % 80:
        raise InputError(f"{source}: cut short or altered, since a transport file has records of 80 bytes")
    import pyreadstat

    def read(most_rows: int) -> tuple[dict[str, list[object]], dict[str, str | None]]:
        file = io.BytesIO(data)
        if data.startswith(_TRANSPORT):
            columns, about = pyreadstat.read_xport(
                file, output_format="dict", disable_datetime_conversion=True, row_limit=most_rows
            )
        else:  # A special missing value, such as .I for infinity, comes as its letter and is not taken for absent.
            columns, about = pyreadstat.read_sas7bdat(
                file, output_format="dict", disable_datetime_conversion=True, row_limit=most_rows, user_missing=True
            )
        return {name: list(cells) for name, cells in columns.items()}, dict(about.original_variable_types)

    try:
        most_rows = min(MOST_LINES, MOST_SEPARATORS // max(1, len(read(1)[0])))
        columns, formats = read(most_rows + 1)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{source}: not a readable SAS file ({error}); export it as CSV") from None
    if any(len(cells) > most_rows for cells in columns.values()):
        raise InputError(f"{source}: more than the limit of {most_rows:,} rows; split it")
    texts = [[_text(cell, formats[name] if as_shown else None) for cell in cells] for name, cells in columns.items()]
    return [list(columns), *map(list, zip(*texts, strict=True))]


def _text(cell: object, sas_format: str | None) -> str:
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    if math.isnan(cell):
        return ""
    if math.isfinite(cell) and (decimals := _FIXED_DECIMALS.fullmatch(sas_format or "")):
        return shown(cell, "0." + "0" * int(decimals[1]))
    return str(cell).removesuffix(".0")
