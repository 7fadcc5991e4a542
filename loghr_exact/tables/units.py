"""Columns as a table lists them: in other units, as complements, or with several numbers to a cell."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from flint import fmpq

from ..errors import InputError, PrecisionError, UndefinedError
from ..files.cells import FULL_WIDTH, MISSING, PLAIN, CellError, NumberReader, half_unit
from ..numeric.settle import settle
from ..syntax.evaluating import evaluate, inverse
from ..syntax.names import TheirNames
from ..syntax.tree import Call, Expression, Number, names_in

_DIGITS = 40
_MOST_PLACES = 400
_INFINITY = Decimal("Infinity")
_OUTER_COMMA = re.compile(r",(?![^()]*\))")
_NUMBER = r"((?:[<>≤≥]=?\s*)?[+\-−–]?(?:{digits})(?:[eE][+\-−]?[0-9]+)?(?:\s*%)?|[+\-−]?inf|n/?a|nan)"
_DASH = r"(?<!\s)[-–—−]|[-–—−](?=\s)"
"""One with a space before it and none after it is a minus sign."""
_BETWEEN = rf"\s*(?:[(\[]|[)\]]?\s*(?:[,;±]|to|{_DASH}|\+/-)|\s)\s*[(\[]?\s*(?:[0-9.]+\s*%\s*cr?i[:,]?\s*)?"
_SPELLINGS = r"[0-9]+\.?[0-9]*|\.[0-9]+", r"[0-9]+(?:,[0-9]+)?"
"""With decimal points, and with decimal commas."""
_LONGEST_CELL = 200


def parts_of(ours: str) -> list[str]:
    """The names or expressions in "hr_median,hr_lower,hr_upper"."""
    return [part.strip() for part in _OUTER_COMMA.split(ours)]


def split_cell(cell: str, count: int) -> list[str]:
    """The numbers of a cell such as 0.71 (0.55, 0.91), as they are written."""
    text = " ".join(cell.translate(FULL_WIDTH).split())
    if text.lower() in MISSING:
        return [""] * count
    for digits in _SPELLINGS if len(text) <= _LONGEST_CELL else ():
        numbers = _BETWEEN.join([_NUMBER.format(digits=digits)] * count)
        if found := re.fullmatch(rf"[(\[]?\s*{numbers}\s*[)\]]?", text, re.IGNORECASE):
            return list(found.groups())
    raise CellError(f"{cell} is not {count} numbers, one for each name in --column, as in 0.71 (0.55, 0.91)")


def _has_a_hundred(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return any(map(_has_a_hundred, expression.arguments))
    return expression in (Number(Fraction(100)), Number(Fraction(1, 100)))


def _value(expression: Expression, at: Decimal) -> Decimal | None:
    """None where it has no value."""
    if not at.is_finite():
        return None
    places = abs(int(at.as_tuple().exponent)) + len(at.as_tuple().digits)
    if places > _MOST_PLACES + _DIGITS:
        return None
    point = dict.fromkeys(names_in(expression), fmpq(*at.as_integer_ratio()))
    try:
        value = Decimal(str(settle(lambda ops: evaluate(expression, point, ops), _DIGITS + places)))
    except (UndefinedError, PrecisionError):
        return None
    digits, mark, exponent = str(value).partition("E")
    return Decimal((digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent)


@dataclass
class Unit:
    """A column that holds an expression in one of our names, such as 100*power."""

    text: str
    name: str
    theirs: Expression
    ours: Expression
    written: dict[str, Decimal] = field(default_factory=dict)
    """For inputs that are rounded: the number in the file from which each of our values came."""

    @staticmethod
    def read(heading: str, text: str) -> "Unit":
        expression = TheirNames({heading: text}).expressions[heading]
        if len(names := names_in(expression)) != 1:
            raise InputError(f'--column "{heading}={text}": must have one of our names, as 100*power has')
        return Unit(text, names[0], expression, inverse(expression, heading))

    def number_in(self, cell: str, numbers: NumberReader) -> str:
        """The cell in plain spelling. Where the expression already makes a percentage, a % sign adds nothing."""
        return numbers.read(cell.rstrip("%％ ") if _has_a_hundred(self.theirs) else cell)

    def to_ours(self, number: Decimal) -> Decimal | None:
        """None if no value of ours gives this number, as no variance gives a negative sqrt(var)."""
        value = _value(self.ours, number)
        back = None if value is None else _value(self.theirs, value)
        return value if back is not None and abs(back - number) <= (abs(number) + 1).scaleb(-20) else None

    def rounding(self, number: Decimal) -> tuple[Decimal, Decimal]:
        """How far below and above its own value lie those of ours that are printed as this number."""
        centre, half = self.to_ours(number), half_unit(number)
        assert centre is not None
        moves = [end - centre for step in (-half, half) if (end := self.to_ours(number + step)) is not None]
        below, above = (min((m * side for m in moves if m * side > 0), default=_INFINITY) for side in (-1, 1))
        return below, above

    def falls(self, number: Decimal) -> bool:
        """Whether ours goes down as theirs goes up, so that their < is our >."""
        centre, step = self.to_ours(number), half_unit(number)
        assert centre is not None
        if (after := self.to_ours(number + step)) is not None:
            return after < centre
        return (before := self.to_ours(number - step)) is not None and before > centre

    def as_input(self, cell: str, numbers: NumberReader, is_rounded: bool) -> str:
        if not (text := self.number_in(cell, numbers)):
            return ""
        if not PLAIN.fullmatch(text) or (value := self.to_ours(Decimal(text))) is None:
            raise CellError(f"{cell} is no value of {self.text}")
        if is_rounded:  # Of 0.3 and 0.30, the sharper holds for both.
            self.written[str(value)] = min(Decimal(text), self.written.get(str(value), Decimal(text)), key=half_unit)
        return str(value)
