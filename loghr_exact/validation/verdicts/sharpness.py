"""Whether a claim's own Monte Carlo error, bound or last digit leaves it sharp enough to tell right from wrong."""

from collections.abc import Sequence
from decimal import Decimal

from ...spec.declaring import NOT_POSITIVE, ZERO_TO_ONE
from .comparison import ARITHMETIC, MCSE_ALLOWED, Comparison

TOO_WIDE = "the Monte Carlo error, bound or last digit is too wide to tell right from wrong"
_SHARE_OF_SCALE = ARITHMETIC.divide(1, 3)
_OF_A_PROBABILITY, _OF_ANY_VALUE = Decimal("0.1"), Decimal("0.01")
_FAR_OUT = 100
"""From here a bound that is open to infinity, such as SAS's >999.999, says as much as <0.01 does."""
_ENOUGH_VECTORS = 10
_DISTINCT = Decimal("1e-6")


def leeway(comparison: Comparison, printed: bool) -> Decimal:
    """How far from the claim a true value could lie by the claim's own account. The user's tolerance is not counted."""
    claimed, sampling = comparison.claimed, MCSE_ALLOWED * comparison.mcse
    if claimed is None or not (comparison.bound or claimed.is_finite()):
        return Decimal(0)
    if not comparison.bound:
        width = sampling + (max(comparison.rounding) if printed else 0)
        return Decimal(0) if comparison.output.whole and width < 1 else width
    end = Decimal(comparison.output.bounds[comparison.bound == ">"])
    if end.is_finite():
        return sampling + abs(claimed - end)
    return sampling if claimed * Decimal(1).copy_sign(end) >= _FAR_OUT else abs(end)


def is_too_wide(comparison: Comparison, printed: bool) -> bool:
    if not (printed or comparison.mcse):
        return False
    bounds, truth = comparison.output.bounds, comparison.truth
    widest = _OF_A_PROBABILITY if bounds in (ZERO_TO_ONE, NOT_POSITIVE) else _OF_ANY_VALUE
    if bounds != ZERO_TO_ONE and truth and truth.scale.is_finite():
        widest = max(widest, _SHARE_OF_SCALE * truth.scale)
    return leeway(comparison, printed) > widest


def admits_a_constant(comparisons: Sequence[Comparison], printed: bool) -> bool:
    """Whether one number would agree with all of an output's true values on the vectors, although they differ."""
    pairs = [
        (c.truth.value, leeway(c, printed))
        for c in comparisons
        if c.truth and c.truth.value is not None and c.truth.value.is_finite()
    ]
    if len(pairs) < _ENOUGH_VECTORS:
        return False
    least, most = min(true for true, _ in pairs), max(true for true, _ in pairs)
    differ = most - least > _DISTINCT * max(abs(least), abs(most))
    return differ and max(true - width for true, width in pairs) <= min(true + width for true, width in pairs)
