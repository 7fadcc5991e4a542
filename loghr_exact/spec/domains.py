"""The values that an input may take."""

import math
from functools import reduce
from operator import or_
from typing import NamedTuple

from flint import fmpq

from ..errors import InputError
from ..numeric.given import Exact, exact, spell
from ..numeric.ops import Condition, Num

MOST_LOOKS = 50
FLOAT_RANGE = 1e-50, 1e50
"""Sizes for which no product in a kernel leaves the range of a double. Other rows of an array are done exactly."""


class Domain(NamedTuple):
    allowed: str
    low: Exact | None = None
    high: Exact | None = None
    closed: tuple[bool, bool] = (False, False)
    takes_infinity: bool = False
    float_floor: float = FLOAT_RANGE[0]
    """Smaller nonzero values cost a double its digits."""
    words: tuple[tuple[str, int], ...] = ()
    """If given, the input is one of these words, and the calculation sees its number."""
    only: tuple[int, ...] = ()
    """If given, the input is one of these whole numbers."""

    def contains(self, x: Num) -> Condition:
        """For a rational, a float or an array of floats."""
        inside: Condition
        if type(x) is fmpq:
            inside, low, high = True, self.low, self.high
        else:
            inside = (abs(x) <= 1e300) | ((x == math.inf) & self.takes_infinity)
            low = None if self.low is None else float(self.low)
            high = None if self.high is None else float(self.high)
        if low is not None:
            inside = inside & (x >= low if self.closed[0] else x > low)
        if high is not None:
            inside = inside & (x <= high if self.closed[1] else x < high)
        return reduce(or_, [x == choice for choice in self.only]) if self.only else inside

    def read(self, name: str, value: object) -> Exact:
        if self.words:
            word = value.strip().lower() if isinstance(value, str) else None
            if (code := dict(self.words).get(word or "")) is None:
                raise InputError(f"{name} = {spell(value)}: must be {self.allowed}")
            return fmpq(code)
        number = exact(name, value)
        # A double stands for the decimal bound that it rounds from.
        if not (self.contains(number) or (isinstance(value, float) and self.contains(value))):
            raise InputError(f"{name} = {spell(value)}: must be {self.allowed}")
        return number


def _between(low: str, high: str) -> Domain:
    return Domain(f"from {low} to {high}", exact("low", low), exact("high", high), (True, True))


_ZERO, _ONE = fmpq(0), fmpq(1)
REAL = Domain("a finite number", float_floor=0)
POSITIVE = Domain("a finite number above 0", _ZERO)
NOT_NEGATIVE = Domain("a finite number, 0 or more", _ZERO, closed=(True, False))
HAZARD_RATIO = Domain("a hazard ratio above 0, not its log", _ZERO)
POSITIVE_OR_INFINITE = Domain("above 0, or inf", _ZERO, takes_infinity=True)
PRECISION = Domain("0 or more, or inf", _ZERO, closed=(True, False), takes_infinity=True)
SHARE = Domain("from 0 to 1", _ZERO, _ONE, (True, True))
WEIGHT = Domain("from 0 to 1", _ZERO, fmpq(1001, 1000), (True, True))
PROBABILITY = Domain("between 0 and 1, such as 0.95", _ZERO, _ONE)
UP_TO_CERTAINTY = Domain("above 0 and at most 1", _ZERO, _ONE, (False, True))
SHORT_OF_CERTAINTY = Domain("0 or more and below 1", _ZERO, _ONE, (True, False))
SIDE = Domain("below or above", -_ONE, _ONE, (True, True), words=(("below", 1), ("above", -1)))
SIGN = Domain("-1 (a lower hazard on treatment) or 1", -_ONE, _ONE, (True, True), only=(-1, 1))
LOOK_NUMBER = Domain(
    "the number of a look, from 1; final; or 0 between looks",
    _ZERO,
    fmpq(MOST_LOOKS),
    (True, True),
    float_floor=0,
    only=tuple(range(MOST_LOOKS + 1)),
)
OBRIEN_FLEMING, POCOCK, HWANG_SHIH_DECANI = 1, 2, 3
SPENDING = Domain(
    "obrien-fleming, pocock or hwang-shih-decani",
    _ONE,
    fmpq(3),
    (True, True),
    words=(("obrien-fleming", OBRIEN_FLEMING), ("pocock", POCOCK), ("hwang-shih-decani", HWANG_SHIH_DECANI)),
)
P_VALUE = Domain("a two-sided p-value, above 0 and at most 1", _ZERO, _ONE, (False, True), float_floor=1e-300)
LEVEL = PROBABILITY._replace(float_floor=1e-2)
# Quadrature is tested within these, which are far beyond any hyperprior in use.
SHAPE = _between("1e-6", "1e9")
RATE = _between("1e-15", "1e15")
SCALE = _between("1e-10", "1e10")
LOG_MEAN = _between("-50", "50")._replace(float_floor=0)
SPENDING_GAMMA = _between("-40", "40")
LOG_SD = _between("1e-8", "1e3")
LOG_VAR = _between("1e-16", "1e6")
