"""Simulated claims: what each may be off by, and whether an output's errors lean one way."""

import math
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...spec.declaring import ZERO_TO_ONE, Output
from ..grouping import grouped
from . import sampling
from .comparison import Comparison
from .tolerance import Tolerance

_ONE_EVENT = Decimal("0.8")
"""The least count that a rounded error may imply."""


def is_share(output: Output) -> bool:
    return output.bounds == ZERO_TO_ONE and not output.whole


def implied_trials(column: Sequence[Comparison]) -> dict[int, int]:
    """By row, the n at which a probability's stated error is sqrt(p(1 - p)/n).

    That error shrinks with the share, to nothing for 0 of 1,000, so it cannot be taken at its word.
    """
    stated = [c for c in column if c.claimed is not None and not (c.trials or c.is_out_of_range) and c.states_error]
    if len(stated) > 1 and len({c.mcse for c in stated}) == 1:
        return {}  # One error for all rows did not come from that formula.
    found, at_an_end = {}, []
    for comparison in stated:
        rarer = min(comparison.claimed or Decimal(0), 1 - (comparison.claimed or Decimal(0)))
        if not (rarer or comparison.mcse):
            at_an_end.append(comparison.row)
        elif comparison.mcse and not comparison.bound:
            trials = rarer * (1 - rarer) / comparison.mcse**2
            if trials * rarer >= _ONE_EVENT and trials <= sampling.MOST_TRIALS:
                found[comparison.row] = round(trials)
    return found | (dict.fromkeys(at_an_end, sorted(found.values())[len(found) // 2]) if found else {})


def allow_for_sampling(comparison: Comparison, true: Decimal, slack: Decimal, errors: float) -> None:
    """Set how far chance may carry the claim beyond `true` and its `slack`, on the side where it lies."""
    if not comparison.trials:
        comparison.sampling = Decimal(errors) * comparison.mcse
        return
    side = 1 if (comparison.claimed or 0) > true else -1
    chance = true + side * slack
    count = float(sampling.count_limit(comparison.trials, float(chance), errors, side))
    comparison.sampling = max(Decimal(0), side * (Decimal(count + side / 2) / comparison.trials - chance))
    if not comparison.states_error:
        comparison.mcse = (max(true * (1 - true), Decimal(0)) / comparison.trials).sqrt()


class Lean(NamedTuple):
    output: Output
    side: int
    """1 if the claims are too high, -1 if too low."""
    chance: float
    values: list[Comparison]
    """All that were pooled."""


Furthest = Callable[[Comparison, int], float]
"""(a claim, a side) -> the true value that lies furthest to that side."""


def as_given(comparison: Comparison, _side: int) -> float:
    assert comparison.truth and comparison.truth.value is not None
    return float(comparison.truth.value)


def _can_be_pooled(comparison: Comparison) -> bool:
    numbers = comparison.claimed, comparison.truth.value if comparison.truth else None
    return all(number is not None and number.is_finite() for number in numbers) and not comparison.is_out_of_range


def leans(simulated: Sequence[Comparison], tolerance: Tolerance, errors: float, furthest: Furthest) -> Iterator[Lean]:
    """Each output is pooled alone, since the outputs of one row come from the same trials."""
    groups = grouped(list(filter(_can_be_pooled, simulated)), lambda c: (c.output, bool(c.trials)))
    for (output, _), values in groups.items():
        # One value that is far out is a failure of its own, and no sign of bias.
        worst = max((c for c in values if c.failed), key=lambda c: c.error - c.allowed, default=None)
        pooled = [comparison for comparison in values if comparison is not worst]
        level, its_tolerance = sampling.level_of_lean(len(groups)), tolerance.of(output.name)
        for side in (1, -1) if len(pooled) > 1 else ():
            # Rounded inputs are dear to allow for, so they are tried only where there seems to be a lean.
            if _chance(pooled, side, its_tolerance, errors, as_given) < level and (
                (chance := _chance(pooled, side, its_tolerance, errors, furthest)) < level
            ):
                yield Lean(output, side, chance, values)


def _chance(values: Sequence[Comparison], side: int, tolerance: Tolerance, errors: float, furthest: Furthest) -> float:
    """Of errors that lean as far to this side. Rounding and the tolerance count in the claims' favour."""
    true = np.array([furthest(c, side) + side * float(tolerance.allowance(c.truth.scale)) for c in values if c.truth])
    claimed = np.array([float(c.claimed or 0) for c in values])
    is_open = [c.bound == ("<" if side > 0 else ">") for c in values]
    rounding = np.where(is_open, math.inf, [float(c.rounding[side < 0]) for c in values])
    if not values[0].trials:
        scaled = (side * (claimed - true) - rounding) / [float(c.mcse) for c in values]
        return sampling.chance_of_errors(np.clip(scaled, -errors, errors))
    trials = np.array([c.trials for c in values])
    if side < 0:  # Too few successes are too many failures.
        true, claimed = 1 - true, 1 - claimed
    true = np.clip(true, 0, 1)
    fewest = np.minimum(np.ceil(trials * (claimed - rounding) - 1e-6), np.round(trials * claimed))
    counts = np.clip(fewest, 0, sampling.count_limit(trials, true, errors, 1))
    return sampling.chance_of_total(counts.sum(), trials, true)
