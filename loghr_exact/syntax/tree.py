"""What a user's formulas are read into, whatever their language."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

ARGUMENT_COUNTS = {
    **dict.fromkeys(["pi", "missing"], 0),
    **dict.fromkeys(["negate", "exp", "expm1", "log", "log1p", "sqrt", "abs", "positive", "negation"], 1),
    **dict.fromkeys(["norm_pdf", "norm_cdf", "norm_ppf"], 1),
    **dict.fromkeys(["add", "subtract", "multiply", "divide", "power", "minimum", "maximum"], 2),
    **dict.fromkeys(["less", "less_equal", "equal", "both", "either"], 2),
    "where": 3,
}
"""Every function of a `Call`.

`positive(x)` is x where x > 0, and undefined elsewhere. `missing()` is undefined everywhere: it stands for a name that
one branch leaves unassigned. `where(condition, yes, no)` needs only the branch that it takes.
"""
CONDITIONS = frozenset(["less", "less_equal", "equal", "both", "either", "negation"])
"""These are true or false. They stand only as the first argument of `where`, or within each other."""


@dataclass(frozen=True)
class Number:
    value: Fraction


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Expression", ...] = ()


Expression: TypeAlias = Number | Name | Call


@dataclass(frozen=True)
class Assignment:
    name: str
    value: Expression
    line: int


@dataclass(frozen=True)
class Program:
    """Assignments in the order in which they run. A name may be assigned again; its last value is the result.

    A step that the reader invents has a `#` in its name, which no user's name has.
    """

    assignments: tuple[Assignment, ...]
    parameters: dict[str, Expression | None] | None = None
    """The parameters of the one function, with their defaults. None for bare assignments."""
    ignores_case: bool = False
    """If so, every name is in lower case."""


def occurrences(expression: Expression) -> Iterator[str]:
    """Each name, from left to right, as often as it stands there."""
    if isinstance(expression, Name):
        yield expression.name
    elif isinstance(expression, Call):
        for argument in expression.arguments:
            yield from occurrences(argument)


def names_in(expression: Expression) -> tuple[str, ...]:
    """The names that an expression reads, once each, from left to right."""
    return tuple(dict.fromkeys(occurrences(expression)))
