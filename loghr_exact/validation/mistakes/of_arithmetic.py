"""Mistakes of arithmetic rather than of formula. Each says whether a claim is the true value with that loss."""

import math
import struct
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from ...errors import PrecisionError, UndefinedError
from ...spec.selection import find_output
from ..verdicts.comparison import Comparison
from ..verdicts.true_values import Reference

_NOISE = 8 * sys.float_info.epsilon
"""What a few operations on numbers near 1 lose."""
_LOG_UNDERFLOW = math.log(sys.float_info.min)
_LOG_SMALLEST = math.log(math.ulp(0)) - 1


class Loss(NamedTuple):
    """A way to lose digits, and the test of whether a claim shows it."""

    id: str
    advice: str
    form: str
    fits: Callable[[Reference, Comparison], bool]


def _other(reference: Reference, row: int, name: str) -> float:
    """Another output of the same case; NaN if it has none."""
    try:
        value = reference.case(row).value(find_output(name))
    except (UndefinedError, PrecisionError):
        return math.nan
    return math.nan if value is None else float(value)


def _pair(comparison: Comparison) -> tuple[float, float]:
    """The claimed and the true value; NaN for one that is no number."""
    claimed, true = comparison.claimed, comparison.truth.value if comparison.truth else None
    return math.nan if claimed is None else float(claimed), math.nan if true is None else float(true)


def _tail_lost(reference: Reference, comparison: Comparison) -> bool:
    (claimed, true), output = _pair(comparison), comparison.output
    if math.isnan(claimed):  # 0 / 0, once every component's predictive density has underflowed.
        layout = reference.layouts[comparison.row]
        if comparison.note != "NaN" or not layout.has_estimate or layout.components == 1:
            return False
        return _other(reference, comparison.row, "log_predictive_density") < _LOG_UNDERFLOW
    if output.is_log and true < _LOG_UNDERFLOW:
        return claimed == -math.inf or (claimed > _LOG_SMALLEST and abs(claimed - true) < 1)
    if output.is_log_probability and claimed < 1:
        return abs(math.exp(claimed) - math.exp(true)) <= _NOISE and _is_noise(
            claimed if true > -1 else math.exp(claimed)
        )
    return output.is_probability and abs(claimed - true) <= _NOISE and _is_noise(claimed)


def _is_noise(small: float) -> bool:
    """Whether it is 1 - p, or log p, for a double p: 1 - p is a whole multiple of 2^-53, up to the digits printed."""
    units = (math.expm1(small) if small < 0 else small) * 2**53
    return abs(units - round(units)) <= 1e-13 * abs(units)


def _variance_cancelled(reference: Reference, comparison: Comparison) -> bool:
    (claimed, true), name = _pair(comparison), comparison.output.name
    if name not in ("var", "sd") or abs(claimed) > 1 or true > 1:
        return False
    power = 2 if name == "sd" else 1
    lost = true**power if math.isnan(claimed) else abs(claimed**power - true**power)
    if lost > 1000 * _NOISE:  # This spares computing the mean for every wrong sd: no log hazard ratio is beyond ±30.
        return False
    mean = _other(reference, comparison.row, "mean")
    return lost <= _NOISE * mean * mean


def note_printing(claims: Sequence[Comparison]) -> None:
    """Programs drop trailing zeros, so a column's longest claim shows how many places, or digits, were kept."""
    numbers = [c.claimed.as_tuple() for c in claims if c.claimed and c.claimed.is_finite()]
    places = max([0, *(-int(number.exponent) for number in numbers)])
    digits = max((len(number.digits) for number in numbers), default=0)
    if not numbers:
        return
    for comparison in claims:
        if (claimed := comparison.claimed) is not None and claimed.is_finite():
            last_place = max(-places, claimed.adjusted() + 1 - digits) if claimed else -places
            comparison.printing = Decimal("0.500001").scaleb(last_place)


def _rounded(_: Reference, comparison: Comparison) -> bool:
    return comparison.error <= comparison.printing


def _single_precision(_: Reference, comparison: Comparison) -> bool:
    claimed, true = _pair(comparison)
    return 1e-37 < abs(true) < 1e38 and math.isclose(
        claimed, struct.unpack("f", struct.pack("f", true))[0], rel_tol=1e-14
    )


_ROUNDED_ADVICE = "The values look rounded: write them with all their digits, or judge printed numbers with --printed."
LOSSES = [
    Loss(
        "tail-underflow",
        "Compute each tail from its own side, and keep densities, tails and weights as logs until the end.",
        "a tail is taken as 1 - p, or a log of what has underflowed",
        _tail_lost,
    ),
    Loss(
        "variance-cancelled",
        "Sum the components' squared distances from the mean instead of taking E[θ²] - mean².",
        "E[θ²] - mean² cancels",
        _variance_cancelled,
    ),
    Loss("rounded-output", _ROUNDED_ADVICE, "the true values are rounded", _rounded),
    Loss("rounded-output", _ROUNDED_ADVICE, "the true values are held in single precision", _single_precision),
]
