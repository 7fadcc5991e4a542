"""What each step means, and where it has no value. The algebra and the balls share these rules."""

import math
import time
from abc import abstractmethod
from fractions import Fraction
from typing import Any

from flint import fmpq

from ..numeric.balls import Balls, ball
from ..numeric.given import as_fraction
from ..numeric.ops import Num, Undecided
from ..recording.replay import Replay
from ..recording.terms import ARITHMETIC, CONDITIONS, Term
from .scope import Point
from .steps import NoValue

COMPARISONS = "less", "at_most", "equal", "unequal"
_LONGEST_RATIONAL, _HIGHEST_EXACT_POWER = 4_000, 64
"""In bits. Past these a rational becomes a ball, which takes no more room however large it is."""


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError("the time allowed ran out")


class Checked(Replay[Any]):
    """A value is a number of the system, a truth value, or an infinite float."""

    our_output: Any = None

    def __init__(self, deadline: float) -> None:
        super().__init__()
        self.deadline = deadline

    @abstractmethod
    def input(self, name: str) -> Any: ...
    @abstractmethod
    def constant(self, value: Fraction) -> Any: ...
    @abstractmethod
    def sign(self, x: Any) -> int: ...
    @abstractmethod
    def is_plainly_zero(self, x: Any) -> bool: ...
    @abstractmethod
    def as_rational(self, x: Any) -> Fraction | None: ...
    @abstractmethod
    def whole_power(self, base: Any, exponent: int) -> Any: ...
    @abstractmethod
    def function(self, name: str, *arguments: Any) -> Any:
        """pi, exp, log, sqrt, norm_pdf, norm_cdf or norm_ppf, within its domain."""

    def is_opaque(self, term: Term) -> bool:
        return term.operation in ("where", "and", "or", *COMPARISONS)

    def compute(self, term: Term) -> Any:
        check_time(self.deadline)
        match term.operation, term.arguments:
            case "input", _:
                return self.input(term.detail)
            case "output", _:
                return self.our_output
            case "constant", _:
                return term.detail if isinstance(term.detail, bool | float) else self.constant(term.detail)
            case "missing", _:
                raise NoValue(term, "a name that this branch does not assign")
            case "where", (condition, yes, no):
                return self(yes if self(condition) else no)
            case "and", (one, other):
                return self(one) and self(other)
            case "or", (one, other):
                return self(one) or self(other)
            case "negation", (condition,):
                return not self(condition)
            case comparison, (one, other) if comparison in COMPARISONS:
                return CONDITIONS[comparison](self._order(self(one), self(other)), 0)
        arguments = self.arguments(term)
        if not any(isinstance(argument, float) for argument in arguments):
            return self.finite(term, *arguments)
        if term.operation == "divide" and not isinstance(arguments[0], float):
            return self.constant(Fraction(0))
        raise NoValue(term, "arithmetic on inf", is_infinite=True)

    def _order(self, one: Any, other: Any) -> float:
        one, other = (self.constant(Fraction(x)) if isinstance(x, bool) else x for x in (one, other))
        if isinstance(one, float) or isinstance(other, float):
            first, second = (x if isinstance(x, float) else 0 for x in (one, other))
            return (first > second) - (first < second)
        return self.sign(one - other)

    def finite(self, term: Term, *arguments: Any) -> Any:
        match term.operation, arguments:
            case "divide", (above, below) if self.sign(below) == 0:
                is_infinite = not self.is_plainly_zero(above)
                raise NoValue(term, "a division by 0" if is_infinite else "0 / 0", is_infinite)
            case "abs", (x,):
                return x * self.sign(x)
            case "sign", (x,):
                return self.constant(Fraction(self.sign(x)))
            case (("minimum" | "maximum") as extreme, (one, other)):
                return one if (self.sign(one - other) < 0) == (extreme == "minimum") else other
            case "probability", (x,):
                return x
            case "positive", (x,):
                if (sign := self.sign(x)) <= 0:
                    raise NoValue(term, "a normal whose sd is not above 0", is_infinite=sign == 0)
                return x
            case "power", (base, exponent):
                return self._power(term, base, exponent)
            case "sqrt", (x,):
                if (sign := self.sign(x)) < 0:
                    raise NoValue(term, "the root of a negative number")
                return self.function("sqrt", x) if sign else x * 0
            case "log", (x,):
                return self._log(term, x)
            case "log1p", (x,):
                return self._log(term, x + 1)
            case "norm_logcdf", (z,):
                return self.function("log", self.function("norm_cdf", z))
            case "expm1", (x,):
                return self.function("exp", x) - 1
            case "hazard_ratio", (x,):
                return self.function("exp", x)
            case "norm_ppf", (p,) if (sign := min(self.sign(p), -self.sign(p - 1))) <= 0:
                raise NoValue(term, "the quantile of a probability that is not between 0 and 1", sign == 0)
        arithmetic = ARITHMETIC.get(term.operation)
        return arithmetic(*arguments) if arithmetic else self.function(term.operation, *arguments)

    def _log(self, term: Term, x: Any) -> Any:
        if (sign := self.sign(x)) <= 0:
            raise NoValue(term, "the log of a negative number" if sign else "the log of 0", is_infinite=sign == 0)
        return self.function("log", x)

    def _power(self, term: Term, base: Any, exponent: Any) -> Any:
        rational = self.as_rational(exponent)
        is_whole = rational is not None and rational.denominator == 1
        if not (is_whole and rational is not None and rational >= 0) and self.sign(base) == 0:
            if (sign := self.sign(exponent)) < 0:
                raise NoValue(term, "a division by 0", is_infinite=True)
            return self.constant(Fraction(1 - sign))
        if rational is not None and is_whole:
            return self.whole_power(base, int(rational))
        if self.sign(base) < 0:
            if rational is None:  # The exponent may yet be whole.
                raise Undecided
            raise NoValue(term, "a fractional power of a negative number")
        if rational is not None and rational.denominator == 2:
            return self.whole_power(self.function("sqrt", base), rational.numerator)
        return self.function("exp", exponent * self.function("log", base))


class InBalls(Checked):
    """At one point. A sign that the balls leave open raises `Undecided`."""

    def __init__(self, ops: Balls, point: Point, deadline: float = math.inf) -> None:
        super().__init__(deadline)
        self.ops, self.point = ops, point

    def input(self, name: str) -> Any:
        return self.point[name]

    def constant(self, value: Fraction) -> fmpq:
        return fmpq(value.numerator, value.denominator)

    def sign(self, x: Num) -> int:
        if not (x > 0 or x < 0 or x == 0):
            raise Undecided
        return (x > 0) - (x < 0)  # type: ignore[operator, no-any-return]

    def is_plainly_zero(self, x: Num) -> bool:
        return bool(x == 0)

    def as_rational(self, x: Num) -> Fraction | None:
        return as_fraction(x) if isinstance(x, fmpq) else None

    def whole_power(self, base: Any, exponent: int) -> Any:
        if exponent == 2:  # The power of a ball around 0 is NaN.
            return base * base
        return (base if abs(exponent) <= _HIGHEST_EXACT_POWER else ball(base)) ** exponent

    def function(self, name: str, *arguments: Num) -> Any:
        return self.ops.pi if name == "pi" else getattr(self.ops, name)(*arguments)

    def finite(self, term: Term, *arguments: Any) -> Any:
        if term.operation in ("minimum", "maximum"):  # These need no sign.
            return self.function(term.operation, *arguments)
        value = super().finite(term, *arguments)
        return ball(value) if isinstance(value, fmpq) and value.height_bits() > _LONGEST_RATIONAL else value
