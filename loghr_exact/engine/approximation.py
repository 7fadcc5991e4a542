"""Put a few normals in the place of a mixture's informative part."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, Context

from ..numeric.ops import Num, Ops
from .mixture import Mixture, total
from .parts import Normal, improper

USUAL_COMPONENTS, MOST_COMPONENTS = 8, 20
Rows = Sequence[tuple[Num, ...]]
"""The weight, mean and sd of each normal."""


def is_finite(mixture: Mixture) -> bool:
    """Whether all its weight is on normals."""
    return all(type(part) is Normal for _, part in mixture.terms)


def _vague(mixture: Mixture) -> list[int]:
    """The parts that stay as they are. Beside a continuous part, every normal came from `robustify`."""
    if not is_finite(mixture):
        return [index for index, part in enumerate(mixture.parts) if type(part) is Normal]
    return [len(mixture.parts) - 1] if mixture.robust else []


def _informative(mixture: Mixture) -> list[int]:
    vague = _vague(mixture)
    return [index for index in mixture.live if index not in vague]


def _informative_weight(mixture: Mixture) -> Num:
    return total(mixture.weights.values[index] for index in _informative(mixture))


def is_small(mixture: Mixture, components: int) -> bool:
    if not mixture.is_proper:
        improper()
    return is_finite(mixture) and len(_informative(mixture)) <= components


def rounded_up(error: float) -> float:
    """To two digits, so that it is still a bound as it is printed."""
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(repr(error)))


def fitted(mixture: Mixture, components: int) -> tuple[Rows, float]:
    """Normals for the informative part, and a bound on what they change in the whole mixture's cdf."""
    from .cdf_distance import cdf_distance  # These load NumPy.
    from .fitting import fit
    from .tabulated import tabulate

    table = tabulate(mixture, _informative(mixture))
    few = fit(table, components)
    rows = [tuple(map(float, row)) for row in zip(*few, strict=True)]
    return rows, cdf_distance(table, few) * float(_informative_weight(mixture))


def of_rows(ops: Ops, rows: Rows) -> Mixture:
    whole = total(weight for weight, _, _ in rows)
    normals = [Normal(ops, mean, sd * sd) for _, mean, sd in rows]
    return Mixture.weighted(ops, [weight / whole for weight, _, _ in rows], normals)


def with_informative(mixture: Mixture, informative: Mixture) -> Mixture:
    """The mixture's vague parts and their weights, after another informative part."""
    share, vague = _informative_weight(mixture), _vague(mixture)
    weights = [share * weight for weight in informative.weights.values] + [mixture.weights.values[i] for i in vague]
    return Mixture.weighted(mixture.ops, weights, [*informative.parts, *(mixture.parts[i] for i in vague)], robust=True)
