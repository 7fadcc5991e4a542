"""The values that trials give each input, and the extremes that strain a program.

Released vectors are drawn from these, so an entry never changes. A new input falls back on its domain's entry.
"""

import math
from typing import NamedTuple

from ...spec import domains
from ...spec.domains import Domain
from ...spec.inputs import INPUTS, split_index


def short(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


class Range(NamedTuple):
    low: float
    high: float
    extremes: tuple[float, ...] = ()
    choices: tuple[float, ...] = ()
    """If given, an ordinary value is one of these."""
    evenly: bool = False
    """Not on the log scale, although it is positive."""

    def at(self, fraction: float) -> float:
        """The ordinary value that far along, with three digits. Positive ranges are spread on the log scale."""
        if self.choices:
            return float(self.choices[int(fraction * len(self.choices))])
        if self.low <= 0 or self.evenly:
            return round(self.low + fraction * (self.high - self.low), 3) + 0.0
        return short(self.low * (self.high / self.low) ** fraction)


def one_of(*choices: float, extremes: tuple[float, ...] = ()) -> Range:
    return Range(min(choices), max(choices), extremes, choices)


_BY_DOMAIN: dict[Domain, tuple[Range, Range]] = {
    domains.REAL: (Range(-0.5, 0.1), Range(-1.2, 0.8)),
    domains.POSITIVE: (Range(0.12, 0.5, (1e-4, 1e4)), Range(0.05, 2.5)),
    domains.POSITIVE_OR_INFINITE: (one_of(1, 2, 4, 10, extremes=(1e-3, math.inf)), Range(0.2, 100)),
    domains.NOT_NEGATIVE: (Range(0.05, 0.5, (0, 1e-8, 100)), Range(0.01, 1.5)),
    domains.HAZARD_RATIO: (Range(0.55, 0.9), Range(0.3, 2)),
    domains.PRECISION: (Range(2, 400, (0, 1e-12, 1e12, math.inf)), Range(0.02, 5000)),
    domains.SHARE: (Range(0.1, 0.9, (0, 1e-12, 1)), Range(0.01, 0.99, evenly=True)),
    domains.WEIGHT: (Range(0.15, 0.85), Range(0.02, 1)),
    domains.PROBABILITY: (one_of(0.8, 0.9, 0.95, 0.975, 0.975, 0.99), Range(0.02, 0.98, evenly=True)),
    domains.LEVEL: (one_of(0.95, 0.95, 0.9, 0.8, 0.99), Range(0.4, 0.999, evenly=True)),
    domains.SHAPE: (Range(1.5, 8, (0.001, 0.5, 1, 1e4)), Range(0.4, 50)),
    domains.RATE: (Range(0.02, 0.5, (1e-6, 1000)), Range(0.005, 5)),
    domains.SCALE: (Range(0.1, 0.6, (1e-5, 1, 100)), Range(0.03, 2.5)),
    domains.LOG_MEAN: (Range(1, 5, (-10, 20)), Range(-2, 8)),
    domains.LOG_SD: (Range(0.4, 1.5, (1e-4, 10)), Range(0.15, 3)),
}
"""The typical range, and the real one."""
_BY_NAME = {
    "prior_hr_lower": Range(0.35, 0.8, (1e-6,)),
    "prior_hr_upper": Range(0.95, 1.8, (1e6,)),
    "prior_level": one_of(0.95, 0.95, 0.9, 0.8, 0.5, extremes=(0.001, 0.999999999999)),
    "prior_hr_1": Range(0.45, 0.8, (1e-6,)),
    "prior_p_1": one_of(0.025, 0.05, 0.1, 0.25, 0.5, extremes=(1e-15,)),
    "prior_hr_2": Range(0.95, 1.6, (1e6,)),
    "prior_p_2": one_of(0.75, 0.9, 0.95, 0.975, extremes=(0.999999999999,)),
    "heterogeneity_max": Range(0.3, 2, (1e-5, 0.01, 100)),
    "log_heterogeneity_mean": Range(-2.6, -0.7, (-12, 3)),
    "log_heterogeneity_sd": Range(0.4, 1, (1e-4, 5)),
    "borrow_weight": one_of(0.2, 0.3, 0.6, 0.7, 0.8, 0.9),
    "vague_mean": one_of(0, 0, 0, -0.1, 0.1),
    "vague_sd": one_of(1.5, 2, 2, 3),
    "trial_loghr": Range(-0.55, 0.15),
    "trial_se": Range(0.13, 0.4),
    "threshold_hr": one_of(1, 1, 1, 0.8, 0.9, 1.1),
    "unit_sd": one_of(2, 2, 2, 1.5),
}


def range_of(name: str) -> Range:
    template = split_index(name)[0]
    return _BY_NAME.get(name) or _BY_NAME.get(template) or _BY_DOMAIN[INPUTS[template].domain][0]


_REAL_BY_NAME = {
    "heterogeneity_max": Range(0.1, 5),
    "log_heterogeneity_mean": Range(-4, 0.5),
    "log_heterogeneity_sd": Range(0.15, 1.5),
    "trial_se": Range(0.07, 1.2),
    **dict.fromkeys(("trial_allocation", "hist_allocation", "study_allocation_j"), Range(0.15, 0.85, evenly=True)),
    "vague_sd": Range(0.5, 10),
    "threshold_hr": Range(0.6, 1.6),
    "success_prob": one_of(0.3, 0.45, 0.5, 0.6, 0.75, 0.85, 0.9, 0.95, 0.975, 0.98, 0.995, 0.999),
    "true_hr": Range(0.35, 1.3),
    "target_power": Range(0.4, 0.99, evenly=True),
    "unit_sd": Range(0.7, 4),
}


def real_range_of(name: str) -> Range:
    """All that real analyses give the input, of which `range_of` is the typical part."""
    template = split_index(name)[0]
    return _REAL_BY_NAME.get(template) or _BY_DOMAIN[INPUTS[template].domain][1]
