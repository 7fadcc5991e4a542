"""Python floats. They find a root cheaply, so that the balls need only enclose it."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from statistics import NormalDist
from typing import TYPE_CHECKING

from ..lazy import lazy
from .ops import PEAK_DENSITY, Argument, Function, Num, Ops, convert

if TYPE_CHECKING:
    from .wide import WideOps

_ROOT_HALF = math.sqrt(0.5)
_STANDARD = NormalDist()


class Floats(Ops):
    """What the standard library lacks comes from the array system, which is loaded only then."""

    # Built-ins that do what the methods of `Ops` do, in a third of the time.
    holds = some = every = bool  # type: ignore[assignment]
    maximum, minimum, is_nan = max, min, math.isnan  # type: ignore[assignment]

    def __init__(self, cast: Function = float) -> None:
        """Converting an object to this system applies `cast` to each of its numbers."""
        self.cast = cast
        self.exp, self.expm1, self.log1p, self.sqrt = math.exp, math.expm1, math.log1p, math.sqrt

    def log(self, x: Num) -> float:
        return math.log(x) if x > 0.0 else -math.inf if x == 0 else math.nan

    def norm_pdf(self, z: Num) -> float:
        return math.exp(-0.5 * z * z) * PEAK_DENSITY

    def norm_cdf(self, z: Num) -> float:
        return 0.5 * math.erfc(-z * _ROOT_HALF)

    def norm_logcdf(self, z: Num) -> float:
        return float(self.wide.norm_logcdf(z))

    def norm_ppf(self, p: Num) -> float:
        if 0 < p < 1:
            return _STANDARD.inv_cdf(float(p))
        return -math.inf if p == 0 else math.inf if p == 1 else math.nan

    def log_gamma_rest(self, a: Num) -> float:
        return float(self.wide.log_gamma_rest(a))

    def log_blend(self, share: Num, x: Num) -> float:
        return float(self.wide.log_blend(share, x))

    def quotient(self, above: Num, below: Num) -> Num:
        return above / below if below else above * math.inf

    @lazy
    def wide(self) -> "WideOps":
        from .arrays import ARRAYS

        return ARRAYS


def numbers_in(convert_to: Callable[[Ops], object]) -> list[Num]:
    """The numbers that an object holds, given the function that converts it."""
    numbers: list[Num] = []

    def note(number: Num) -> Num:
        numbers.append(number)
        return number

    convert_to(Floats(cast=note))
    return numbers


def has_rows(values: Iterable[Argument]) -> bool:
    """Whether any of these is an array, or holds one, so that floats cannot stand for them."""
    numbers = numbers_in(lambda ops: [convert(ops, value) for value in values])
    return any(getattr(number, "ndim", 0) > 0 for number in numbers)


FLOATS = Floats()


def arrays_for(ops: Ops) -> "WideOps":
    """The arrays of floats that scan on behalf of this system. If it integrates by a Gauss rule, so do they."""
    from .arrays import with_gauss_order

    return with_gauss_order(ops.gauss_order) if ops.rigorous or ops.recorder else ops.wide


@lru_cache(maxsize=8)
def _beside(wide: "WideOps") -> Floats:
    floats = Floats()
    floats.wide, floats.gauss_order = wide, wide.gauss_order
    return floats


def floats_for(ops: Ops) -> Floats:
    """Likewise for one number at a time."""
    return _beside(arrays_for(ops)) if ops.gauss_order else FLOATS
