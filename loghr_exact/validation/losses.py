"""Mistakes of arithmetic rather than of formula. Each says whether a claim is the true value with that loss."""

import math
import struct
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from ..errors import LoghrError
from ..spec.inputs import split_index
from ..spec.selection import find_output
from .judge import Comparison
from .reference import Reference

_NOISE = 8 * sys.float_info.epsilon
"""What a few operations on numbers near 1 lose."""
_LOG_UNDERFLOW = math.log(sys.float_info.min)
_TAILS = "prob_below", "prob_above", "conflict_p", "type_1_error", "power", "assurance", "borrow_prob", "weight_j"

Fits = Callable[[Comparison], bool]


class Loss(NamedTuple):
    id: str
    advice: str
    form: str
    test: Callable[[Reference, Sequence[Comparison]], Fits]
    """Given all claims of one output, the test of one of them."""


def _other(reference: Reference, row: int, name: str) -> float:
    """Another output of the same case; NaN if it has none."""
    try:
        return float(reference.case(row).value(find_output(name)))
    except LoghrError:
        return math.nan


def _pair(comparison: Comparison) -> tuple[float, float]:
    true = comparison.truth.value if comparison.truth else None
    return tuple(math.nan if number is None else float(number) for number in (comparison.claimed, true))  # type: ignore[return-value]


def _tail_lost(reference: Reference, _: Sequence[Comparison]) -> Fits:
    def fits(comparison: Comparison) -> bool:
        (claimed, true), name = _pair(comparison), split_index(comparison.output.name)[0]
        if math.isnan(claimed):  # 0 / 0, once every component's predictive density has underflowed.
            layout = reference.layouts[comparison.row]
            if comparison.note != "NaN" or not layout.has_estimate or layout.components == 1:
                return False
            return _other(reference, comparison.row, "log_predictive_density") < _LOG_UNDERFLOW
        if name.startswith("log_") and true < _LOG_UNDERFLOW:
            return claimed == -math.inf or abs(claimed - true) < 1
        if name.startswith("log_prob") and claimed < 1:
            return abs(math.exp(claimed) - math.exp(true)) <= _NOISE and _is_noise(math.exp(claimed), true > -1)
        return name in _TAILS and abs(claimed - true) <= _NOISE and _is_noise(claimed, False)

    return fits


def _is_noise(claimed: float, near_one: bool) -> bool:
    """1 - p is a whole multiple of 2^-53, give or take the digits that were printed."""
    units = claimed * 2**53
    return near_one or abs(units - round(units)) <= 1e-13 * abs(units)


def _variance_cancelled(reference: Reference, _: Sequence[Comparison]) -> Fits:
    def fits(comparison: Comparison) -> bool:
        (claimed, true), name = _pair(comparison), comparison.output.name
        if name not in ("var", "sd"):
            return False
        power, noise = 1 + (name == "sd"), _NOISE * _other(reference, comparison.row, "mean") ** 2
        return (
            true**power <= noise
            if math.isnan(claimed)
            else abs(claimed) < 1 and abs(claimed**power - true**power) <= noise
        )

    return fits


def _rounded(_: Reference, claims: Sequence[Comparison]) -> Fits:
    """Programs drop trailing zeros, so the longest claim shows how many places, or digits, were kept."""
    numbers = [c.claimed.normalize() for c in claims if c.claimed and c.claimed.is_finite()]
    places = max((-int(number.as_tuple().exponent) for number in numbers), default=0)
    digits = max((len(number.as_tuple().digits) for number in numbers), default=0)

    def fits(comparison: Comparison) -> bool:
        if comparison.claimed is None or not comparison.error.is_finite() or not numbers:
            return False
        last_place = max(-max(places, 0), comparison.claimed.adjusted() + 1 - digits if comparison.claimed else -999)
        return comparison.error <= Decimal("0.500001").scaleb(last_place)

    return fits


def _single_precision(_: Reference, __: Sequence[Comparison]) -> Fits:
    def fits(comparison: Comparison) -> bool:
        claimed, true = _pair(comparison)
        return 1e-37 < abs(true) < 1e38 and abs(claimed - struct.unpack("f", struct.pack("f", true))[0]) < 1e-14 * abs(
            true
        )

    return fits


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
