"""What an expert said, as cumulative probabilities in rising order. An error says which entry is at fault."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from ..engine.judgements import MOST_JUDGEMENTS
from ..errors import InputError, within
from ..numeric.given import as_fraction, spell
from ..spec import domains

Number = Fraction | float
"""The only float is inf."""
Locate = Callable[[int, str], str]
"""The place of an entry for a message, from its index and its keyword, such as `hr`."""
_LOWER_EDGE = domains.NOT_NEGATIVE._replace(allowed="a hazard ratio, not its log, or 0 for an open end")
_UPPER_EDGE = domains.POSITIVE_OR_INFINITE._replace(allowed="a hazard ratio, not its log, or inf for an open end")
_PROBABILITY = domains.PROBABILITY._replace(
    allowed="above 0 and below 1, such as 0.95. A normal has no ends, so give a plausible limit 0.01 or 0.99"
)


class Judgement(NamedTuple):
    """The probability is `p` that the hazard ratio is below `hr`."""

    hr: Fraction
    p: Fraction


def _read(keyword: str, values: Sequence[object], domain: domains.Domain, locate: Locate) -> list[Number]:
    numbers: list[Number] = []
    for index, value in enumerate(values):
        with within(locate(index, keyword)):
            number = domain.read(keyword, value)
        numbers.append(as_fraction(number) if isinstance(number, fmpq) else number)
    return numbers


def _refuse_too_many(count: int, place: str) -> None:
    if count > MOST_JUDGEMENTS:
        raise InputError(f"{place}: {count} judgements, but at most {MOST_JUDGEMENTS} are fitted")


def of_quantiles(hr: Sequence[object], p: Sequence[object], locate: Locate) -> tuple[Judgement, ...]:
    """The pairs may come in any order."""
    _refuse_too_many(len(hr), locate(len(hr) - 1, "hr"))
    ratios, chances = _read("hr", hr, domains.HAZARD_RATIO, locate), _read("p", p, _PROBABILITY, locate)
    order = sorted(range(len(ratios)), key=ratios.__getitem__)
    for low, high in pairwise(order):
        if ratios[low] == ratios[high]:
            raise InputError(
                f"{locate(high, 'hr')}: the hazard ratio {spell(ratios[high])} is given twice, with p = "
                f"{spell(chances[low])} and {spell(chances[high])}; give each once"
            )
        if chances[high] < chances[low]:
            raise InputError(
                f"{locate(high, 'p')}: out of order: p = {spell(chances[high])} at hr = {spell(ratios[high])}, but "
                f"p = {spell(chances[low])} at the lower hr = {spell(ratios[low])} ({locate(low, 'p')}). "
                "p is the probability that the hazard ratio is below hr, so it cannot fall as hr rises"
            )
    if len(set(chances)) < 2:
        raise InputError(
            f"{locate(order[-1], 'p')}: too few judgements to fix a spread; give two or more with different p"
        )
    return tuple(Judgement(Fraction(ratios[index]), Fraction(chances[index])) for index in order)


def of_chips(
    lower: Sequence[object], upper: Sequence[object], chips: Sequence[object], locate: Locate
) -> tuple[Judgement, ...]:
    """At each edge of a bin, the share of the chips below it. None is an open end, and a gap is an empty bin.

    As in SHELF, an edge with no chips on one side is left out, since no normal gives a probability of 0 or 1.
    """
    lows = _read("lower", [0 if edge is None else edge for edge in lower], _LOWER_EDGE, locate)
    highs = _read("upper", [math.inf if edge is None else edge for edge in upper], _UPPER_EDGE, locate)
    counts = [Fraction(count) for count in _read("chips", chips, domains.NOT_NEGATIVE, locate)]

    def span(index: int) -> str:
        return f"the bin from {spell(lows[index])} to {spell(highs[index])}"

    order = sorted(range(len(lows)), key=lows.__getitem__)
    for index in order:
        if lows[index] >= highs[index]:
            raise InputError(f"{locate(index, 'upper')}: {span(index)} is out of order: upper must be above lower")
    for low, high in pairwise(order):
        if lows[high] < highs[low]:
            raise InputError(f"{locate(high, 'lower')}: {span(high)} overlaps {span(low)} ({locate(low, 'upper')})")
    if len(filled := [index for index in order if counts[index]]) < 3:
        raise InputError(
            f"{locate((filled or order)[-1], 'chips')}: too few bins have chips to fix a spread; "
            f"it takes 3 or more, not {len(filled)}. Ask again with narrower bins"
        )
    shares: dict[Number, Fraction] = {}
    below, total = Fraction(0), sum(counts)
    for index in order:
        shares[lows[index]] = below / total
        below += counts[index]
        shares[highs[index]] = below / total
    judgements = tuple(Judgement(Fraction(edge), share) for edge, share in shares.items() if 0 < share < 1)
    _refuse_too_many(len(judgements), locate(filled[-1], "chips"))
    return judgements
