"""How large a file of formulas may be, and the error for whatever is not read."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

from ..errors import InputError, printable
from .tree import Call, Expression, Name, Number

MOST_BYTES = 50_000
MOST_DEPTH = 100
"""Of operations, brackets and `if`s within each other. A sum of n terms is n deep."""
MOST_TERMS = 20_000
"""Of numbers, names and operations, once the functions are expanded."""
MOST_CHARACTERS_IN_NUMBER = 100
LARGEST_POWER_OF_TEN = 300
LARGEST_EXPONENT = 1000

Node = TypeVar("Node")

_ARITHMETIC: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "power": math.pow,
    "exp": math.exp,
    "abs": abs,
}


class Unreadable(InputError):
    """Something that is not read. The caller adds whose line it is, and what to do instead."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(printable(reason))
        self.line = line


def quoted(text: str) -> str:
    """The start of some of a user's code, for a message."""
    start = text.strip().partition("\n")[0]
    return f"`{start}`" if len(start) <= 40 else f"`{start[:40]}...`"


def too_deep(line: int) -> Unreadable:
    return Unreadable(line, f"nested more deeply than the limit of {MOST_DEPTH}; split it into steps")


def check_depth(root: Node, children: Callable[[Node], Iterable[Node]], line_of: Callable[[Node], int]) -> None:
    """Refuse a parse tree on which a recursive reader would overflow."""
    level = [root]
    for _ in range(MOST_DEPTH):
        level = [child for node in level for child in children(node)]
    if level:
        raise too_deep(max(map(line_of, level)))


def written_number(text: str, line: int) -> Number:
    """The decimal that is written, not the double nearest to it."""
    if len(text) > MOST_CHARACTERS_IN_NUMBER:
        raise Unreadable(line, f"{quoted(text)} is longer than the limit of {MOST_CHARACTERS_IN_NUMBER} characters")
    try:
        decimal = Decimal(text)
    except ArithmeticError:
        raise Unreadable(line, f"{quoted(text)} is not read as a decimal number") from None
    if not decimal.is_finite() or abs(decimal.adjusted()) > LARGEST_POWER_OF_TEN:
        raise Unreadable(line, f"{quoted(text)} is outside 1e-{LARGEST_POWER_OF_TEN} to 1e{LARGEST_POWER_OF_TEN}")
    return Number(Fraction(decimal))


def count_terms(expression: Expression, line: int, counted: int = 0) -> int:
    """Add an expression's terms to those counted so far, and refuse it if it is too large or too deep."""
    waiting = [(expression, 1)]
    while waiting:
        term, depth = waiting.pop()
        counted += 1
        if depth > MOST_DEPTH:
            raise too_deep(line)
        if counted > MOST_TERMS:
            raise Unreadable(line, f"the formulas have more than the limit of {MOST_TERMS:,} terms")
        if isinstance(term, Call):
            waiting += [(argument, depth + 1) for argument in term.arguments]
    return counted


def checked_constant(expression: Expression, constants: Mapping[str, float], line: int) -> float:
    """Roughly the value of plain arithmetic on numbers, and NaN for anything else. Refuses the likes of 9^9^9."""
    if isinstance(expression, Number):
        return float(expression.value)
    if isinstance(expression, Name):
        return constants.get(expression.name, math.nan)
    arguments = [checked_constant(argument, constants, line) for argument in expression.arguments]
    if expression.function == "power" and abs(arguments[1]) > LARGEST_EXPONENT:
        raise Unreadable(line, f"an exponent is larger than the limit of {LARGEST_EXPONENT}")
    try:
        value = _ARITHMETIC[expression.function](*arguments)
    except (KeyError, ValueError, ZeroDivisionError):
        return math.nan
    except OverflowError:
        value = math.inf
    if abs(value) >= 10 ** (LARGEST_POWER_OF_TEN + 1):
        raise Unreadable(line, f"a constant is larger than the limit of 1e{LARGEST_POWER_OF_TEN}")
    return value
