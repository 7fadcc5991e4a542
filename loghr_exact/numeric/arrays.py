"""float64 arrays, one case a row. A row that floats cannot settle comes out NaN, and is redone exactly."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import special

from ..errors import InputError
from .given import spell
from .ops import PEAK_DENSITY, Num, Undecided
from .wide import Array, WideOps

_MOST_SD = 500.0
"""A location this many sd from 0 is rounded by 1e-13 sd, which is all that 12 digits of a tail can bear."""


class RowsDiffer(Exception):
    """Rows took different branches, and must be evaluated apart."""

    def __init__(self, mask: Array) -> None:
        self.mask = mask


class RowRefused(InputError):
    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


class Arrays(WideOps):
    zero, one = np.float64(0), np.float64(1)
    order = 20
    tolerance = 2.0**-37
    unit_error = 0.0
    log_range = 300.0

    exp, expm1, log, log1p, sqrt = np.exp, np.expm1, np.log, np.log1p, np.sqrt
    norm_cdf, norm_logcdf, norm_ppf = special.ndtr, special.log_ndtr, special.ndtri
    maximum, minimum, sign, is_nan, known_size = np.maximum, np.minimum, np.sign, np.isnan, np.abs  # type: ignore[assignment]

    def cast(self, x: Num) -> Num:
        return x if isinstance(x, np.ndarray) else np.float64(x)

    def norm_pdf(self, z: Num) -> Num:
        return np.exp(-0.5 * z * z) * PEAK_DENSITY

    def log_gamma_rest(self, a: Num) -> Num:
        # For large a the terms cancel, and Stirling's series is what remains.
        r = 1 / (a * a)
        series = np.log(2 * np.pi / a) / 2 + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / a
        return np.where(a > 25, series, special.gammaln(a) - a * np.log(a) + a)

    def log_blend(self, share: Num, x: Num) -> Num:
        # Past 600 the function is a straight line to the last digit, and soon after exp overflows.
        bend = np.minimum(x, 600)
        return super().log_blend(share, bend) + (x - bend)

    def holds(self, condition: Num) -> bool:
        if not np.any(condition):
            return False
        if self.every(condition):
            return True
        raise RowsDiffer(condition)

    def require(self, condition: Num, message: str, *values: Num) -> None:
        if not self.every(condition):
            row = int(np.argmin(condition))
            raise RowRefused(message.format(*(spell(value[row] if np.ndim(value) else value) for value in values)), row)

    def check_resolves(self, locations: Sequence[Num], variances: Sequence[Num]) -> None:
        # The extremes of a block are quick to find, and nearly always clear all its rows.
        if sum(max(np.max(x), -np.min(x)) for x in locations) ** 2 <= _MOST_SD**2 * min(map(np.min, variances)):
            return
        size = sum(map(np.abs, locations))
        if self.holds(size * size > _MOST_SD**2 * reduce(np.minimum, variances)):
            raise Undecided

    def probability(self, x: Num) -> Num:
        return np.minimum(x, 1.0)

    def gauss_legendre(self) -> tuple[Array, Array]:
        nodes, weights = special.roots_legendre(self.order)
        return nodes, weights


ARRAYS = Arrays()

# Until glibc has freed one large block, it hands each block's temporaries back to the system and faults them in
# again, which can double the time of a calculation. This memory is never touched.
np.empty(32_000_000, np.uint8)
