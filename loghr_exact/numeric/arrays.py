"""float64 arrays, one case a row. A row that floats cannot settle comes out NaN, and is redone exactly."""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np
from scipy import special

from .ops import PEAK_DENSITY, Num, Undecided
from .wide import Array, ArrayFunction, WideOps
from .wide import RowRefused as RowRefused
from .wide import RowsDiffer as RowsDiffer

MOST_SD = 500.0
"""A location this many sd from 0 is rounded by 1e-13 sd, and any more would spoil a tail's twelfth digit."""
_STIRLING_FROM = 25
"""From here the first term left out of Stirling's series, 1 / (1188 a⁹), is below the rounding of a double."""
_STRAIGHT_FROM = 600
"""Past this `log_blend` is a straight line to the last digit, and soon after it exp overflows."""
_LARGEST_REUSED_BYTES = 32_000_000
"""Just under 32 MiB, the largest block that glibc's allocator adapts to."""


def _largest_size(x: Num) -> float:
    return float(max(x.max(), -x.min()) if isinstance(x, np.ndarray) else abs(x))


def _surely_resolves(locations: Sequence[Num], variances: Sequence[Num]) -> bool:
    """By the extremes of a block, which are quick to find and nearly always clear all its rows."""
    size = sum(map(_largest_size, locations))
    return all(size * size <= MOST_SD**2 * (var.min() if isinstance(var, np.ndarray) else var) for var in variances)


class Arrays(WideOps):
    zero, one = np.float64(0), np.float64(1)
    order = 20
    tolerance = 2.0**-37
    """About 7e-12. The true error is far below the estimate that is held to this, so an integral keeps 10 digits."""
    unit_error = 0.0
    log_range = 300.0
    """The square of exp(300) is still a double."""

    exp: ArrayFunction = np.exp
    expm1, log, log1p, sqrt = np.expm1, np.log, np.log1p, np.sqrt
    norm_cdf, norm_logcdf, norm_ppf = special.ndtr, special.log_ndtr, special.ndtri
    maximum, minimum, sign, is_nan, known_size = np.maximum, np.minimum, np.sign, np.isnan, np.abs  # type: ignore[assignment]

    def __init__(self, gauss_order: int = 0) -> None:
        self.gauss_order = gauss_order

    def cast(self, x: Num) -> Array:
        number: Array = x if isinstance(x, np.ndarray) else np.float64(x)  # type: ignore[assignment]
        return number

    def norm_pdf(self, z: Num) -> Array:
        density: Array = self.exp(-0.5 * z * z) * PEAK_DENSITY
        return density

    def log_gamma_rest(self, shape: Num) -> Array:
        a = self.cast(shape)
        # For large a the terms cancel, and Stirling's series is what remains.
        r = 1 / (a * a)
        series = np.log(2 * np.pi / a) / 2 + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / a
        return self.where(a > _STIRLING_FROM, series, special.gammaln(a) - a * np.log(a) + a)

    def log_blend(self, share: Num, x: Num) -> Num:
        bend: Num = np.minimum(np.asarray(x), _STRAIGHT_FROM)
        return super().log_blend(share, bend) + (x - bend)

    def check_resolves(self, locations: Sequence[Num], variances: Sequence[Num]) -> None:
        if _surely_resolves(locations, variances):
            return
        size = sum(np.abs(np.asarray(x)) for x in locations)
        if self.holds(size * size > MOST_SD**2 * reduce(np.minimum, map(np.asarray, variances))):
            raise Undecided

    def probability(self, x: Num) -> Num:
        at_most_one: Num = np.minimum(np.asarray(x), 1.0)
        return at_most_one

    def gauss_legendre(self) -> tuple[Array, Array]:
        nodes, weights = special.roots_legendre(self.order)
        return nodes, weights


def _let_the_allocator_reuse_memory() -> None:
    """Reserve one large block and free it at once. It is never touched, so it takes no real memory.

    Until glibc has freed such a block, it hands the temporaries of each block of rows back to the system, and must
    fault them in again for the next. Other allocators take no notice.
    """
    np.empty(_LARGEST_REUSED_BYTES, np.uint8)


_let_the_allocator_reuse_memory()
with_gauss_order = cache(Arrays)
ARRAYS: WideOps = with_gauss_order(0)
