"""What a fitted prior implies, to show to the expert beside what they said."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ..errors import printable
from ..numeric.given import Given
from .arguments import read
from .distribution import Distribution
from .judgements import Judgement
from .rules import Benefit

MOST_MISFIT, MOST_TAIL_FACTOR = 0.05, 3
"""A normal fits badly if it misses a judgement's probability by more than this, or its tail by a greater factor."""


class Fitted(NamedTuple):
    """A judgement, with the fit's probability below its `hr`, and the fit's hazard ratio at its `p`."""

    hr: float
    p: float
    fitted_p: float
    fitted_hr: float


def percent(probability: float | Fraction) -> str:
    """Three digits, but never 100% for what is short of it."""
    text = f"{float(100 * probability):.3g}%"
    return "over 99.9%" if text == "100%" and probability != 1 else text


@dataclass(frozen=True, repr=False)
class Feedback:
    """All on the scale of the hazard ratio. `warning` is None unless a normal fits badly."""

    name: str
    judgements: tuple[Fitted, ...]
    quartiles: tuple[float, float, float]
    interval_90: tuple[float, float]
    interval_95: tuple[float, float]
    threshold_hr: float
    benefit: Benefit
    prob_benefit: float
    warning: str | None

    @property
    def table(self) -> str:
        """As it prints, without the warning."""
        rows = [
            ("hr", "p", "fitted p", "fitted hr"),
            *((f"{j.hr:.4g}", percent(j.p), percent(j.fitted_p), f"{j.fitted_hr:#.3g}") for j in self.judgements),
        ]
        implied = {
            "quartiles": ", ".join(f"{hr:#.3g}" for hr in self.quartiles),
            "90% interval": " to ".join(f"{hr:#.3g}" for hr in self.interval_90),
            "95% interval": " to ".join(f"{hr:#.3g}" for hr in self.interval_95),
            "probability of benefit": f"{percent(self.prob_benefit)} (hr {self.benefit} {self.threshold_hr:g})",
        }
        lines = [
            *("  ".join(f"{cell:10}" for cell in row).rstrip() for row in rows),
            *(f"{what:24}{value}" for what, value in implied.items()),
        ]
        return "\n  ".join([f"Feedback for {printable(self.name)}", *lines])

    def __repr__(self) -> str:
        return f"{self.table}\n  {printable(self.warning)}" if self.warning else self.table


def _misfit(prior: Distribution, judgement: Judgement) -> float:
    """Above 1 where the fit is bad."""
    said, tail = (judgement.p, prior.hr.cdf) if 2 * judgement.p <= 1 else (1 - judgement.p, prior.hr.sf)
    low, high = sorted([float(said), tail(judgement.hr)])
    return max((high - low) / MOST_MISFIT, high / max(MOST_TAIL_FACTOR * low, 1e-300))


def warning_on(name: str, prior: Distribution, judgements: Iterable[Judgement]) -> str | None:
    misfit, (hr, p) = max((_misfit(prior, judgement), judgement) for judgement in judgements)
    if misfit <= 1:
        return None
    side, said, fitted = ("below", p, prior.hr.cdf(hr)) if 2 * p <= 1 else ("above", 1 - p, prior.hr.sf(hr))
    return (
        f"A normal fits badly for {name}: the judgement puts {percent(said)} {side} a hazard ratio of {float(hr):.4g}, "
        f"but the fit puts {percent(fitted)} there."
    )


def feedback_on(
    name: str, prior: Distribution, judgements: tuple[Judgement, ...], threshold_hr: Given, benefit: Benefit
) -> Feedback:
    threshold, is_below, ratio = read("threshold_hr", threshold_hr), read("benefit", benefit) == 1, prior.hr
    return Feedback(
        name,
        tuple(Fitted(float(hr), float(p), ratio.cdf(hr), ratio.ppf(p)) for hr, p in judgements),
        (ratio.ppf("0.25"), ratio.median(), ratio.ppf("0.75")),
        ratio.interval("0.9"),
        ratio.interval("0.95"),
        float(threshold),
        "below" if is_below else "above",
        ratio.cdf(threshold) if is_below else ratio.sf(threshold),
        warning_on(name, prior, judgements),
    )
