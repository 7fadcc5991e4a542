"""The value of each step in one case of the exact algebra."""

import copy
import math
from fractions import Fraction
from itertools import product
from typing import Any

from ..audit.exact_algebra import Ratio
from ..audit.signs import SignedAlgebra, check_size
from ..numeric.given import as_fraction
from ..recording.terms import Term
from ..spec.inputs import domain_of
from .scope import Point
from .values import Checked

_ANY_SIGN = {-1, 0, 1}
_SHORT = 8
"""Terms of a ratio whose sign is quick to look for."""


def length(x: Ratio) -> int:
    return len(x.above) + len(x.below)


class Long(Exception):
    """A step would multiply more pairs of terms than `most_products`."""


class InAlgebra(Checked):
    """With `splits_extremes`, a minimum or a maximum is each of its arguments in turn; else it is an unknown."""

    def __init__(self, algebra: SignedAlgebra, fixed: Point, splits_extremes: bool, deadline: float) -> None:
        super().__init__(deadline)
        self.algebra, self.fixed, self.splits_extremes = algebra, fixed, splits_extremes
        self.most_products = math.inf
        self.unsplit: set[Term] = set()
        """Maxima and conditions of ours that only guard against rounding. They cancel, so they stay unknowns."""
        self._conditions: dict[Term, Ratio] = {}
        self._signs: dict[Ratio, set[int]] = {}
        """The signs that a value may have, by how it was made. They are lost from sight once a square is expanded."""

    def in_case(self, script: list[int], deadline: float) -> "InAlgebra":
        """A copy of values that assume no sign, to go on with in one case."""
        other = self.starting_from(self.closed)
        other.algebra, other.deadline = self.algebra.in_case(script), deadline
        other.unsplit, other._conditions, other._signs = set(self.unsplit), dict(self._conditions), dict(self._signs)
        return other

    def starting_from(self, known: dict[Term, Any]) -> "InAlgebra":
        """The same case, with these steps taken as given."""
        other = copy.copy(self)
        other.closed = dict(known)
        return other

    def compute(self, term: Term) -> Any:
        if term.operation != "where" or term.arguments[0] not in self.unsplit:
            return super().compute(term)
        condition, yes, no = term.arguments
        if condition not in self._conditions:
            self._conditions[condition] = self.algebra.condition()
        return self._conditions[condition] * (self(yes) - self(no)) + self(no)

    def input(self, name: str) -> Any:
        if name in self.fixed:
            value = self.fixed[name]
            return value if isinstance(value, float) else self.constant(as_fraction(value))
        domain = domain_of(name)
        unknown = self.algebra.function(f"input {name}", positive=domain.low is not None and domain.low >= 0)
        return self.algebra.as_share(unknown) if (domain.low, domain.high) == (0, 1) else unknown

    def constant(self, value: Fraction) -> Ratio:
        return Ratio.of(value)

    def sign(self, x: Ratio) -> int:
        if len(self._signs.get(x, _ANY_SIGN)) > 1:
            self._signs[x] = {self.algebra.sign(x)}
        return min(self._signs[x])

    def may_be(self, x: Ratio) -> set[int]:
        if len(self._signs.get(x, _ANY_SIGN)) == 3 and length(x) <= _SHORT:
            sign = self.algebra.known_sign(x)
            return _ANY_SIGN if sign is None else {sign}
        return self._signs.get(x, _ANY_SIGN)

    def _signs_of(self, operation: str, *arguments: Ratio) -> set[int]:
        match operation, arguments:
            case (("exp" | "norm_pdf" | "norm_cdf"), _):
                return {1}
            case (("sqrt" | "positive" | "probability"), (x,)):
                return self.may_be(x)
            case "multiply", (one, other) if one is other:
                return {sign * sign for sign in self.may_be(one)}
            case "power", (base, exponent) if self.as_rational(exponent) == 2:
                return {sign * sign for sign in self.may_be(base)}
            case (("multiply" | "divide"), (one, other)):
                return {a * b for a in self.may_be(one) for b in self.may_be(other)}
            case "add", (one, other):
                pairs = list(product(self.may_be(one), self.may_be(other)))
                return _ANY_SIGN if any(a * b < 0 for a, b in pairs) else {a or b for a, b in pairs}
        return _ANY_SIGN

    def as_rational(self, x: Ratio) -> Fraction | None:
        x = self.algebra.simplified(x)
        above, below = (int(part.leading_coefficient()) for part in (x.above, x.below))
        return None if x.indices else Fraction(above, below)

    def is_plainly_zero(self, x: Ratio) -> bool:
        return self.algebra.known_sign(x) == 0

    def whole_power(self, base: Ratio, exponent: int) -> Ratio:
        return self.algebra.power(base, Fraction(exponent))

    def function(self, name: str, *arguments: Ratio) -> Ratio:
        result: Ratio = (
            self.algebra.function("pi", positive=True) if name == "pi" else getattr(self.algebra, name)(*arguments)
        )
        return result

    def finite(self, term: Term, *arguments: Any) -> Any:
        if len(arguments) == 2 and math.prod(map(length, arguments)) > self.most_products:
            raise Long
        if arguments:
            check_size(*arguments, to_add=term.operation in ("add", "subtract"))
        if term.operation in ("minimum", "maximum") and (not self.splits_extremes or term in self.unsplit):
            return (self.algebra.smaller if term.operation == "minimum" else self.algebra.larger)(*arguments)
        value = self.algebra.simplified(super().finite(term, *arguments))
        self._signs.setdefault(value, self._signs_of(term.operation, *arguments))
        return value
