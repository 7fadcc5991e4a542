"""How far right simulations stray, one value at a time and over all rows. Nothing here knows of files or outputs."""

import math
from statistics import NormalDist

import numpy as np

from ...numeric.wide import Array
from .comparison import MCSE_ALLOWED

FALSE_ALARMS = 4e-4
"""The chance that right simulations fail each of the two tests in a run. Together that is below 1 in 1,000."""
MOST_TRIALS = 10**9
_SKEW = 0.05
"""An estimated error moves with its estimate, so their ratio is off centre: by 0.045 for an mse of 1,000 trials."""
_NORMAL_FROM = 10_000
"""The variance from which a total count is taken to be normal. Its skewness is then below 0.01."""
_NEGLIGIBLE = 1e-18


def errors_allowed(values: int) -> float:
    """How many standard errors each of so many values may be off. Bonferroni's bound holds under any correlation."""
    return max(MCSE_ALLOWED, -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(values, 1)))


def count_limit(trials: Array | int, chance: Array | float, errors: float, side: int) -> Array:
    """The highest count (side 1) or the lowest (-1) that is no rarer than so many standard errors of a normal."""
    from scipy.stats import binom

    limit = binom.isf if side > 0 else binom.ppf
    return np.asarray(limit(NormalDist().cdf(-errors), trials, np.clip(chance, 0, 1)))


def chance_of_total(total: float, trials: Array, chances: Array) -> float:
    """The chance that independent binomial counts add up to this total or more."""
    from scipy.stats import binom

    means = trials * chances
    variances = means * (1 - chances)
    if variances.sum() >= _NORMAL_FROM:
        return NormalDist().cdf((means.sum() - total + 0.5) / math.sqrt(variances.sum()))
    law, least = np.ones(1), 0
    for size, chance, mean, reach in zip(trials, chances, means, 10 * np.sqrt(variances) + 20, strict=True):
        counts = np.arange(max(0, int(mean - reach)), min(size, int(mean + reach)) + 1)
        law = np.convolve(law, binom.pmf(counts, size, chance if chance > _NEGLIGIBLE**2 else 0))
        first, last = np.flatnonzero(law > _NEGLIGIBLE)[[0, -1]]
        law, least = law[first : last + 1], least + int(counts[0] + first)
    return float(law[max(0, int(total) - least) :].sum())


def chance_of_errors(errors: Array) -> float:
    """The chance that independent errors, each in units of its standard error, add up to as much as these or more."""
    return NormalDist().cdf(-(errors - _SKEW).sum() / math.sqrt(len(errors)))


def level_of_lean(tests: int) -> float:
    """For each direction of each of so many pooled tests."""
    return FALSE_ALARMS / 2 / tests
