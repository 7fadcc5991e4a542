"""Numbers as a page or a figure prints them."""

import math
from collections.abc import Collection
from decimal import Decimal

from .given import Given, exact

DIGITS = 4
_DIGITS_OF_A_DOUBLE = 17


def number(value: float | Decimal | None, digits: int = DIGITS) -> str:
    """A result, padded with zeros to that many digits. A `Decimal` keeps its own."""
    if value is None:
        return "none"
    if isinstance(value, Decimal) and value.is_finite():
        return f"{value:g}".replace("-", "−")
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{value:#.{digits}g}".rstrip(".").replace("-", "−") if value else "0"


def probability(value: float) -> str:
    """Never 1.000 for what may be less than 1."""
    return number(value) if value < 0.999 else f"{value:.6f}" if value < 0.9999995 else "> 0.999999"


def chosen(value: Given | float, digits: int = 12) -> str:
    """An input or another round number, without the zeros that a result is padded with."""
    double = value if isinstance(value, float) else float(exact("value", value))
    return f"{double:.{digits}g}".replace("-", "−").replace("inf", "∞")


def percent(share: Given | float) -> str:
    return chosen(100 * float(exact("value", share))) + "%"


def digits_to_tell_apart(values: Collection[float], least: int) -> int:
    """The fewest, from `least`, at which values that differ also print differently."""
    for digits in range(least, _DIGITS_OF_A_DOUBLE):
        if len({chosen(value, digits) for value in values}) == len(set(values)):
            return digits
    return _DIGITS_OF_A_DOUBLE
