"""Vectors with three or more judgements, which take a least-squares fit. A program need not offer that."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import NormalDist

from ...spec.forms import JUDGEMENT
from ...spec.inputs import split_index
from ...spec.models import Model
from . import close_calls
from .drawing import Entries, Inputs, Value, fraction, in_conflict, stripped, takes_judgements
from .ranges import Range, short
from .wide import drawn_widely

_MEDIAN, _SD = Range(-0.6, 0.15), Range(0.12, 0.5)
_STRETCH = Range(0.6, 1.6)
"""The gap between two judgements, over the one that a normal would give them."""
_LEAST_GAP = 0.15
"""In sd. It keeps apart the two ends of an empty bin, which have one probability."""
_EACH = 4
_QUANTILES = {
    "quartiles": ("the quartiles", (0.25, 0.5, 0.75)),
    "tertiles": ("the tertiles and the median", (0.33, 0.5, 0.67)),
    "interval": ("a median and a 90% interval", (0.05, 0.5, 0.95)),
    "five": ("five quantiles", (0.05, 0.25, 0.5, 0.75, 0.95)),
    "median-first": ("the median, then the quartiles", (0.5, 0.25, 0.75)),
    "unsorted": ("six quantiles in no order", (0.9, 0.4, 0.025, 0.6, 0.99, 0.2)),
    "falling": ("four quantiles, the highest first", (0.95, 0.7, 0.35, 0.1)),
}
_ROULETTE = {
    "roulette": ("roulette chips", (1, 3, 6, 5, 3, 2)),
    "empty-bin": ("roulette chips with an empty bin", (1, 0, 4, 7, 5, 2, 1)),
    "many-bins": ("roulette chips in 13 bins, two of them empty", (1, 1, 2, 4, 7, 9, 8, 5, 0, 2, 0, 1, 1)),
}
_FIRST_EDGE, _BIN_WIDTH = Range(0.35, 0.6), Range(0.06, 0.14)
_MINIMA = "the sum of squares has several minima"
_HARD = {
    "far-upper": (_MINIMA, (0.7, 0.72, 0.74, 6), (0.3, 0.5, 0.7, 0.8)),
    "far-lower": (_MINIMA, (0.05, 0.8, 0.83, 0.85), (0.2, 0.3, 0.55, 0.75)),
    "far-ends": (_MINIMA, (0.1, 0.79, 0.8, 0.81, 5), (0.1, 0.25, 0.5, 0.75, 0.88)),
    "two-clusters": (_MINIMA, (0.5, 0.505, 0.51, 1.3, 1.35), (0.05, 0.4, 0.8, 0.85, 0.9)),
    "close-pair": (_MINIMA, (0.3, 0.9, 0.901), (0.15, 0.3, 0.8)),
    "far-tails": ("probabilities within 1e-12 of 0 and 1", (0.1, 0.7, 0.9, 6), (1e-12, 0.4, 0.7, 0.999999999999)),
    "lower-tail": ("every probability is tiny", (0.2, 0.25, 0.3, 0.36), (1e-9, 1e-7, 2e-6, 1e-5)),
    "upper-tail": ("every probability is near 1", (1.5, 1.8, 2.1), (0.999, 0.9999, 0.99998)),
    "narrow": ("hazard ratios that agree to four digits", (0.80001, 0.80002, 0.80004), (0.25, 0.5, 0.75)),
    "wide": ("hazard ratios from 1e-6 to 1e5", (1e-6, 0.5, 1e5), (0.1, 0.5, 0.8)),
    "exact": ("a normal meets all three", (0.25, 0.5, 1), (0.25, 0.5, 0.75)),
    "one-step": ("all bins but one are empty", (0.5, 0.7, 0.9, 1.2), (0.3, 0.3, 0.8, 0.8)),
}


def as_inputs(ratios: Sequence[float], probabilities: Sequence[float]) -> Inputs:
    pairs = enumerate(zip(ratios, probabilities, strict=True), 1)
    return {f"prior_{name}_{j}": float(x) for j, pair in pairs for name, x in zip(("hr", "p"), pair, strict=True)}


def without_judgements(inputs: Mapping[str, Value]) -> dict[str, Value]:
    templates = [name for form in JUDGEMENT for name in form.names("_j")]
    return {name: value for name, value in inputs.items() if split_index(name)[0] not in templates}


def judged(model: Model, key: str, probabilities: Sequence[float]) -> Inputs:
    """An expert's quantiles at these probabilities, in their order. No normal meets them all."""
    order = sorted(range(len(probabilities)), key=probabilities.__getitem__)
    z = [NormalDist().inv_cdf(probabilities[j]) for j in order]
    gaps = [
        max(high - low, _LEAST_GAP) * _STRETCH.at(fraction(model, key, f"gap-{j}"))
        for j, (low, high) in enumerate(pairwise(z))
    ]
    median, sd = _MEDIAN.at(fraction(model, key, "median")), _SD.at(fraction(model, key, "sd"))
    stretched = dict(zip(order, accumulate(gaps, initial=z[0]), strict=True))
    return as_inputs([short(math.exp(median + sd * stretched[j]), 4) for j in sorted(order)], probabilities)


def _from_chips(model: Model, key: str, chips: Sequence[int]) -> Inputs:
    """A judgement at each edge between two bins."""
    first, width = (round(one.at(fraction(model, key, str(one.low))), 2) for one in (_FIRST_EDGE, _BIN_WIDTH))
    shares = [round(below / sum(chips), 4) for below in accumulate(chips[:-1])]
    return as_inputs([round(first + j * width, 2) for j in range(len(shares))], shares)


def _around(model: Model, key: str, judgements: Inputs, number: int, of: int = 1) -> Inputs:
    """The rest of a case: every second one is robust, and the estimate is within reach of the prior."""
    rest = without_judgements(drawn_widely(model, key, number % of, of, robust=number % 2 == 1))
    return in_conflict(model, judgements | rest, 5 * fraction(model, key, f"conflict-{number}") - 2.5)


class _Builder(close_calls.Builder):
    def prior(self) -> close_calls.Case:
        return judged(self.model, self.key, _QUANTILES["quartiles" if "lone" in self.has else "five"][1])


def ordinary(model: Model) -> Entries:
    if not takes_judgements(model):
        return
    for number in range(_EACH):
        for kind, (purpose, probabilities) in _QUANTILES.items():
            key = f"{kind}-{number + 1}"
            yield key, purpose, _around(model, kind, judged(model, key, probabilities), number, _EACH)
        for kind, (purpose, chips) in _ROULETTE.items():
            key = f"{kind}-{number + 1}"
            yield key, purpose, _around(model, kind, _from_chips(model, key, chips), number, _EACH)
    yield from close_calls.pairs(model, "ordinary", _Builder)


def hard(model: Model) -> Entries:
    if not takes_judgements(model):
        return
    sets = {key: (purpose, as_inputs(*columns)) for key, (purpose, *columns) in _HARD.items()}
    for count in (20, 50):
        evenly = [round((j + 0.5) / count, 3) for j in range(count)]
        sets[f"{count}-pairs"] = f"{count} judgements", judged(model, f"{count}-pairs", evenly)
    for number, (key, (purpose, judgements)) in enumerate(sets.items()):
        yield key, purpose, _around(model, key, judgements, number)
        yield f"{key}-alone", f"{purpose}, with no trial", stripped(_around(model, key, judgements, 0), ["trial"])
    yield from close_calls.pairs(model, "hard", _Builder)
