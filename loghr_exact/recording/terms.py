"""A recorded number: the operation that made it, and the numbers that it was made from."""

import math
import numbers
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, Protocol

from flint import fmpq

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
    "abs": abs,
}
CONDITIONS: dict[str, Callable[..., Any]] = {
    "less": operator.lt,
    "at_most": operator.le,
    "equal": operator.eq,
    "unequal": operator.ne,
    "and": operator.and_,
    "or": operator.or_,
}
BINDERS = "root", "found_root", "integral", "log_integral", "integral_between"
"""Operations whose first argument is a variable that the others are functions of."""
LEAST_SQUARES = "least_squares_mean", "least_squares_sd"
"""Operations on judgements: hr_1, p_1, hr_2, p_2 and so on."""
Constant = Fraction | float | bool
"""A float is infinite or NaN."""


class Graph(Protocol):
    def apply(self, operation: str, *arguments: object) -> "Term": ...
    def term_of(self, number: Any) -> "Term": ...
    def holds(self, condition: "Term") -> bool: ...
    def value(self, term: "Term") -> float: ...


def as_constant(number: object) -> Constant:
    if isinstance(number, bool):
        return number
    if isinstance(number, numbers.Rational | fmpq):
        return Fraction(int(number.numerator), int(number.denominator))
    real = float(number)  # type: ignore[arg-type]
    return Fraction(real) if math.isfinite(real) else real


def _operator(operation: str, swapped: bool = False) -> Callable[["Term", object], "Term"]:
    def method(self: "Term", other: object) -> Any:
        if getattr(other, "ndim", 0):  # An array applies the operation to each of its elements.
            return NotImplemented
        return self.graph.apply(operation, *((other, self) if swapped else (self, other)))

    return method


class Term:
    """`operation` is "input", "variable" or "constant", or names what was done to the `arguments`."""

    def __init__(self, graph: Graph, index: int, operation: str, arguments: tuple["Term", ...], detail: Any) -> None:
        self.graph, self.operation, self.arguments = graph, operation, arguments
        self.index = index
        """Its place in the order of calculation, which is after all its arguments."""
        self.detail = detail
        """The name of an input or variable, the value of a constant, or the range of an integral."""
        free: frozenset[Term] = frozenset().union(*(argument.free for argument in arguments))
        self.free: frozenset[Term] = (
            frozenset([self]) if operation == "variable" else free - {arguments[0]} if operation in BINDERS else free
        )
        """The variables of enclosing roots and integrals that it depends on."""

    @property
    def is_constant(self) -> bool:
        return self.operation == "constant"

    __add__, __radd__ = _operator("add"), _operator("add", swapped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", swapped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", swapped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", swapped=True)
    __lt__, __gt__ = _operator("less"), _operator("less", swapped=True)
    __le__, __ge__ = _operator("at_most"), _operator("at_most", swapped=True)
    __eq__, __ne__ = _operator("equal"), _operator("unequal")  # type: ignore[assignment]
    __and__, __rand__ = _operator("and"), _operator("and", swapped=True)
    __or__, __ror__ = _operator("or"), _operator("or", swapped=True)
    __hash__ = object.__hash__

    def __neg__(self) -> "Term":
        return self.graph.apply("negate", self)

    def __abs__(self) -> "Term":
        return self.graph.apply("abs", self)

    def __bool__(self) -> bool:
        return self.graph.holds(self)

    def __float__(self) -> float:
        """Its value at the example. Scans and first guesses run on these."""
        return self.graph.value(self)

    def __repr__(self) -> str:
        return f"<{self.operation} {self.index}>" if self.arguments else str(self.detail)


def in_order(results: Iterable[Term], enters: Callable[[Term], bool] = lambda term: True) -> list[Term]:
    """These terms and all that they were made from, each after its arguments. `enters` can stop the descent."""
    found, waiting = set(), list(results)
    while waiting:
        term = waiting.pop()
        if term not in found:
            found.add(term)
            waiting += term.arguments if enters(term) else ()
    return sorted(found, key=lambda term: term.index)
