"""Python floats. They find a root cheaply, so that the balls need only enclose it."""

import math
from statistics import NormalDist
from typing import Any

from .ops import PEAK_DENSITY, Num, Ops

_ROOT_HALF = math.sqrt(0.5)


class Floats(Ops):
    exp = staticmethod(math.exp)
    sqrt = staticmethod(math.sqrt)
    norm_ppf = NormalDist().inv_cdf

    def cast(self, x: Num) -> float:
        if getattr(x, "ndim", 0):
            raise TypeError("an array is not one float")
        return float(x)

    def log(self, x: float) -> float:
        return math.log(x) if x else -math.inf

    def norm_pdf(self, z: float) -> float:
        return math.exp(-0.5 * z * z) * PEAK_DENSITY

    def norm_cdf(self, z: float) -> float:
        return 0.5 * math.erfc(-z * _ROOT_HALF)

    def quotient(self, above: Num, below: Num) -> Num:
        return above / below if below else above * math.inf

    @property
    def wide(self) -> Any:
        from .arrays import ARRAYS

        return ARRAYS


FLOATS = Floats()
