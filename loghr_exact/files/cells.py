"""Numbers as people and programs spell them, to one plain spelling with every digit kept."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import ROUND_HALF_EVEN, Context, Decimal, DivisionByZero, InvalidOperation, Overflow, localcontext

from .columns import Column
from .tables import Blocks, Table

MISSING = frozenset(["", ".", "na", "n/a", "#n/a", "<na>", "none", "null"])
PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?")
FULL_WIDTH = {code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~") + 1)}
"""As East Asian keyboards type digits and punctuation."""
_SPELLINGS = FULL_WIDTH | str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "‑": "-", "·": ".", "∞": "inf", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"}
)
_WHOLE = r"[+-]?[1-9][0-9]{0,2}"
_THOUSANDS = {mark: re.compile(rf"{_WHOLE}\{mark}[0-9]{{3}}") for mark in ",."}
"""What could be a fraction or a whole number with a thousands separator."""
_GROUPED = re.compile(rf"{_WHOLE}([ ',.])[0-9]{{3}}(?:\1[0-9]{{3}})*(?:(?!\1)[.,][0-9]+)?")


class CellError(ValueError):
    """A cell cannot be read; the message gives the cause but not the place."""


@contextmanager
def own_arithmetic() -> Iterator[None]:
    """Python's default decimal context, whatever the caller has set. Every way into the readers starts with it."""
    with localcontext(
        Context(28, ROUND_HALF_EVEN, -999_999, 999_999, 1, 0, traps=[InvalidOperation, DivisionByZero, Overflow])
    ):
        yield


def half_unit(number: Decimal) -> Decimal:
    """How far a value may be from the digits that were printed for it."""
    exponent = number.as_tuple().exponent
    return Decimal((0, (5,), exponent - 1)) if isinstance(exponent, int) else Decimal(0)


class NumberReader:
    """Reads the numeric columns of one table. Its unambiguous cells settle what `1,234` and `1.234` mean."""

    def __init__(self, table: Table | Blocks | None = None, columns: Sequence[int] = ()) -> None:
        self.decimal_comma = self.decimal_point = False
        for block in [table] if isinstance(table, Table) else table or ():
            numeric = [Column.of(block.columns[index]) for index in columns]
            self.decimal_comma = self.decimal_comma or _uses(",", numeric)
            self.decimal_point = self.decimal_point or _uses(".", numeric)
        # Semicolons go with decimal commas, unless a cell shows otherwise.
        if table and table.delimiter == ";" and len(table.header) > 1 and not self.decimal_point:
            self.decimal_comma = True

    def read_column(self, column: Column, read: Callable[[str], str]) -> Column:
        """What `read` makes of each cell. It is spared those that need nothing, or only a point for their comma."""
        if not self.decimal_comma:
            return column.changed(read, unless=lambda shape: not shape or PLAIN.fullmatch(shape))

        def is_usual(shape: str) -> bool:
            return not shape or ("." not in shape and bool(PLAIN.fullmatch(shape.replace(",", "."))))

        if self.decimal_point or not all(is_usual(shape) for shape in column.shapes if "," in shape):
            return column.changed(read, unless=lambda shape: not shape)
        return column.changed(read, unless=is_usual).replaced(",", ".")

    def read(self, cell: str, percent: bool = True) -> str:
        """The plain spelling; "" if missing. What is no number comes back as it is, for the caller to refuse."""
        if not self.decimal_comma and PLAIN.fullmatch(cell):
            return cell
        text = cell.translate(_SPELLINGS).strip()
        if text.lower() in MISSING:
            return ""
        if text.endswith("%") and percent:
            number = self.read(text[:-1], percent=False)
            if PLAIN.fullmatch(number):
                sign, digits, exponent = Decimal(number).as_tuple()
                return str(Decimal((sign, digits, int(exponent) - 2)))
            return cell
        if _THOUSANDS[","].fullmatch(text):
            if self.decimal_point or not self.decimal_comma:
                raise CellError(
                    f"{cell} could be {text.replace(',', '.')} or {text.replace(',', '')}; write one of those"
                )
        elif _THOUSANDS["."].fullmatch(text):
            if self.decimal_comma:
                raise CellError(f"{cell} is ambiguous, since semicolons or other cells suggest decimal commas")
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        pointed = text.replace(",", ".")
        return pointed if PLAIN.fullmatch(pointed) else text


def _uses(mark: str, columns: Iterable[Column]) -> bool:
    """Whether some cell has this as its decimal mark beyond doubt."""
    fraction = re.compile(rf"[<>]?\s*[+\-−–]?[0-9]*\{mark}[0-9]+(?:[eE][+\-−]?[0-9]+|\s*%)?")
    return any(
        mark in cell and fraction.fullmatch(cell) and not _THOUSANDS[mark].fullmatch(cell.translate(_SPELLINGS))
        for column in columns
        if any(mark in shape for shape in column.shapes)
        for cell in column
    )
