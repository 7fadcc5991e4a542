"""Φ for very long arrays: SciPy's value at the nearest point of a grid, plus the integral from there.

SciPy's Φ branches on each element. These steps are the same for all, so they take half the time, for the same digits.
"""

from functools import cache

import numpy as np
from scipy import special

from .ops import PEAK_DENSITY
from .wide import Array

_POINTS_A_UNIT = 4096
"""The integral's first neglected term is then below 2e-15 of Φ at the lowest point, and far less elsewhere."""
_LOWEST, _HIGHEST = -37, 9
"""Below the one Φ is about to underflow, and above the other it rounds to 1."""


@cache
def _table() -> Array:
    return np.asarray(special.ndtr(np.arange(_LOWEST * _POINTS_A_UNIT, _HIGHEST * _POINTS_A_UNIT + 1) / _POINTS_A_UNIT))


def tabled_norm_cdf(z: Array) -> Array:
    if not z.min() >= _LOWEST:  # Or NaN.
        return np.asarray(special.ndtr(z))
    width = np.minimum(z, _HIGHEST)
    width *= _POINTS_A_UNIT
    middle = np.rint(width)
    index = middle.astype(np.intp)
    index -= _LOWEST * _POINTS_A_UNIT
    width -= middle
    width *= 1 / _POINTS_A_UNIT
    middle *= 1 / _POINTS_A_UNIT
    middle += 0.5 * width
    # The midpoint rule and its first correction: width · φ(middle) · (1 + (middle² − 1) · width² / 24).
    square = np.square(middle, out=middle)
    integral: Array = square - 1
    integral *= width
    integral *= width
    integral += 24
    integral *= width
    square *= -0.5
    integral *= np.exp(square, out=square)
    integral *= PEAK_DENSITY / 24
    integral += _table().take(index, mode="clip", out=square)
    return integral
