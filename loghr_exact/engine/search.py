"""What the global searches share: where to scan, and how to choose among the candidates."""

from collections.abc import Sequence

from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops
from ..numeric.scan import lattice
from ..numeric.wide import Array
from .mixture import Mixture

FADED = 9
"""The sd from its mean at which a component has fallen below what a double resolves."""
_FLOAT_TIE = 1e-14
"""Float costs within this share of each other differ by rounding alone, and count as equal."""


def grid_over(mixture: Mixture, spacing: float, reach: float) -> Array:
    return lattice(
        [landmark for _, part in mixture.converted(ARRAYS).terms for landmark in part.landmarks()], spacing, reach
    )


def lowest(ops: Ops, candidates: Sequence[tuple[Num, ...]]) -> tuple[Num, ...]:
    """The candidate whose first entry, a positive cost, is least. Of equals, the first."""
    best, *others = candidates
    for other in others:
        gain = best[0] - other[0]
        better = ops.sign(gain if ops.rigorous else gain - _FLOAT_TIE * best[0])
        best = tuple(
            ops.where(ops.is_nan(gain), ops.nan, ops.where(better > 0, new, old))
            for new, old in zip(other, best, strict=True)
        )
    return best
