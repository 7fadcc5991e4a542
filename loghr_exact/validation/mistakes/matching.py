"""Whether a calculated value is the one that a program claimed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..verdicts.comparison import MISSING, WRONG, Comparison


def _sampling(comparison: Comparison) -> float:
    """A simulated share scatters about its program's own value, which may be far from the true one."""
    if not comparison.trials:
        return 0
    share = min(max(float(comparison.claimed or 0), 0), 1)
    return 4 * math.sqrt((share * (1 - share) + 1 / comparison.trials) / comparison.trials)


class Matching(NamedTuple):
    slack: float
    """What a program's own numerical methods may add to its error: absolute up to a size of 1, then relative."""

    def _noise(self, comparison: Comparison) -> float:
        size = abs(float(comparison.claimed or 0))
        return self.slack * max(size, 1) if math.isfinite(size) else 0

    def is_off(self, comparison: Comparison) -> bool:
        """Wrong by more than the slack, and than the digits that its column was written with."""
        error = comparison.error
        return comparison.verdict == WRONG and error > comparison.printing and error > self._noise(comparison)

    def margin(self, comparison: Comparison) -> float:
        """How closely a claim can be trusted to be what its program computed."""
        size = abs(float(comparison.claimed or 0))
        true_scale = float(comparison.truth.scale) if comparison.truth and comparison.truth.scale.is_finite() else 0.0
        # A wrong value may be far from the true one in size, and a wrong program less careful than the tolerance.
        closeness = min(1e-7 * max(size, true_scale), float(comparison.error) / 1000)
        printing = float(comparison.printing) + 1e-10 * size
        return max(float(comparison.allowed), printing, closeness, _sampling(comparison)) + self._noise(comparison)

    def reproduces(self, comparison: Comparison, value: float) -> bool:
        if comparison.claimed is None:
            return math.isnan(value)
        claimed = float(comparison.claimed)
        if comparison.bound:
            return value < claimed if comparison.bound == "<" else value > claimed
        if not (math.isfinite(claimed) and math.isfinite(value)):
            return claimed == value
        return abs(claimed - value) <= self.margin(comparison)

    def refutes(self, comparison: Comparison, value: float) -> bool:
        """Whether a slip changes this value, but not to the claimed one."""
        true, scale = comparison.truth or (None, 0)
        if true is None or math.isnan(value) or comparison.verdict == MISSING or self.reproduces(comparison, value):
            return False
        return not math.isclose(value, true, rel_tol=1e-9, abs_tol=1e-9 * float(scale))

    def evidence(self, explained: Sequence[Comparison]) -> float:
        """A value that many rows share counts once, and a saturated 0 or 1, which many mistakes give, not at all."""
        distinct = {c.claimed: c for c in explained if c.claimed not in (0, 1)}.values()
        ratios = [float(c.error) / self.margin(c) if c.error.is_finite() and self.margin(c) else 1000 for c in distinct]
        return sum(math.log10(min(max(ratio, 1), 1e6)) for ratio in ratios)


STRICT = Matching(0)
THROUGH_NOISE = Matching(5e-4)
"""R's uniroot stops at 1.2e-4 by default, and a power that is computed from its root is off by a few times that."""
