"""Numbers as users give them, read without rounding."""

import math
import numbers
import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import SupportsFloat, TypeAlias, cast

from flint import fmpq

from ..errors import InputError

Given: TypeAlias = str | float | Decimal | Fraction | SupportsFloat
"""Text, `Decimal`, `Fraction`, `int`, `float`, a NumPy scalar or `mpmath.mpf`."""
Exact: TypeAlias = fmpq | float
"""A flint rational, or the float inf."""

MOST_CHARACTERS = 1100
SMALLEST_EXPONENT, LARGEST_EXPONENT = -1000, 300
_SMALLEST, _LARGEST = fmpq(10) ** SMALLEST_EXPONENT, fmpq(10) ** LARGEST_EXPONENT
_MOST_BITS = 8000
"""Above the 7000 bits of the longest number allowed, at the smallest size allowed."""
_SURELY_WITHIN_BITS = 900
"""A ratio of integers this short lies between 1e-271 and 1e271."""
_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]+))?")
_INFINITY = re.compile(r"[+-]?(inf|infinity)", re.IGNORECASE)
_FORMS = "must be a number, such as 0.04, 4e-2 or 1/25"
_SIZES = (
    f"must be 0 or between 1e{SMALLEST_EXPONENT} and 1e{LARGEST_EXPONENT} in size, "
    f"and at most {MOST_CHARACTERS} characters long"
)


def exact(name: str, value: object) -> Exact:
    try:
        number = _read(value)
        # Nearly every number is too short to be out of range, and that is quicker to see.
        if type(number) is fmpq and number.height_bits() > _SURELY_WITHIN_BITS and not _within_limits(number):
            raise OverflowError
    except OverflowError:
        raise InputError(f"{name} = {spell(value)}: {_SIZES}") from None
    except (TypeError, ValueError, ZeroDivisionError):
        raise InputError(f"{name} = {spell(value)}: {_FORMS}") from None
    return number


def refuse_masked(name: str, values: object) -> None:
    """Converting a masked array, or a list of them, would uncover the values that it hides."""
    import numpy as np

    def masked_position(part: object) -> list[int] | None:
        if isinstance(part, np.ma.MaskedArray) and np.ma.is_masked(part):
            return [int(index) for index in np.argwhere(part.mask)[0]]
        if isinstance(part, list | tuple) and part and isinstance(part[0], list | tuple | np.ndarray):
            return next(([i, *at] for i, at in enumerate(map(masked_position, part)) if at is not None), None)
        return None

    if (position := masked_position(values)) is not None:
        raise InputError(f"at position {position}: {name} is masked; leave the masked values out, or fill them in")


def _within_limits(number: fmpq) -> bool:
    # The double 1e300 lies a little above 10^300.
    return number.height_bits() <= _MOST_BITS and _SMALLEST <= abs(number) <= _LARGEST + _LARGEST / 10**15


def _read(value: object) -> Exact:
    if isinstance(value, float):
        return float(value) if math.isinf(value) else fmpq(*value.as_integer_ratio())
    if isinstance(value, str | Decimal):
        above, slash, below = str(value).strip().replace("−", "-").partition("/")
        if _INFINITY.fullmatch(above) and not slash:
            return float(above)
        return _decimal(above.strip()) / _decimal(below.strip()) if slash else _decimal(above)
    if isinstance(value, bool):
        raise TypeError
    if isinstance(value, numbers.Rational | fmpq):
        return fmpq(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_"):
        negative, mantissa, exponent, _ = value._mpf_
        if not mantissa:
            return _read(float(cast(SupportsFloat, value)))
        if abs(exponent) > _MOST_BITS:
            raise OverflowError
        return fmpq(-int(mantissa) if negative else int(mantissa)) * fmpq(2) ** int(exponent)
    if isinstance(value, numbers.Real):
        return _read(float(value)) if not math.isfinite(value) else fmpq(*value.as_integer_ratio())  # type: ignore[attr-defined]
    raise TypeError


def _decimal(text: str) -> fmpq:
    if len(text) > MOST_CHARACTERS:
        raise OverflowError
    match = _DECIMAL.fullmatch(text)
    if not match:
        raise ValueError
    sign, whole, fraction, exponent = match.groups()
    shift = int(exponent or 0) - len(fraction)
    if abs(shift) > _MOST_BITS:
        raise OverflowError
    digits = int(sign + whole + fraction)
    return fmpq(digits * 10**shift) if shift >= 0 else fmpq(digits, 10**-shift)


def as_fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def spell(value: object) -> str:
    """A value as a message should show it: short, and as the user would recognise it."""
    if isinstance(value, int | Fraction | fmpq) and not isinstance(value, bool):
        wide = Context(prec=17)
        number = wide.divide(Decimal(int(value.numerator)), Decimal(int(value.denominator)))
        return repr(float(number)).removesuffix(".0") if abs(number.adjusted()) < 300 else f"{wide.normalize(number):e}"
    text = str(value)
    return (text if len(text) <= 40 else text[:37] + "...") or '""'
