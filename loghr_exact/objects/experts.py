"""Experts, each with a normal fitted to their judgements, and the pool of several."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, Self

from flint import fmpq

from ..errors import InputError, printable, within
from ..numeric.given import Given, as_fraction, spell
from ..spec import domains
from ..spec.models import MODELS
from .arguments import counted, expect_type
from .distribution import Distribution
from .feedback import Feedback, feedback_on, percent, warning_on
from .judgements import Judgement, Locate, of_chips, of_quantiles
from .priors import Mixture, elicit_quantiles, power_prior
from .rules import Benefit

POOLS = "linear", "log"
MOST_EXPERTS = MODELS["mixture"].most_groups


def _lists(name: str, **given: Iterable[object]) -> list[list[object]]:
    for keyword, values in given.items():
        if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
            raise InputError(f"expert {name}: {keyword} = {values!r}: must be a list")
    lists = [list(values) for values in given.values()]
    if len({*map(len, lists)}) > 1 or not lists[0]:
        sizes = ", ".join(f"{keyword} has {len(values)}" for keyword, values in zip(given, lists, strict=True))
        raise InputError(f"expert {name}: the lists must be of one length, and not empty; {sizes}")
    return lists


def _entry_of(name: str) -> Locate:
    return lambda index, keyword: f"expert {name}, {keyword}[{index}]"


def read_weight(weight: Given) -> Fraction:
    """A number, or text such as 25%."""
    if isinstance(weight, str) and weight.rstrip().endswith("%"):
        return read_weight(weight.rstrip()[:-1]) / 100
    number = domains.NOT_NEGATIVE.read("weight", weight)
    assert isinstance(number, fmpq)
    return as_fraction(number)


@dataclass(frozen=True, init=False, repr=False)
class Expert:
    """One who judges that the hazard ratio is below each `hr` with probability `p`. `weight` counts in a `pool`."""

    name: str
    judgements: tuple[Judgement, ...]
    """Exact pairs of hr and p, in rising order."""
    weight: Fraction | None
    prior: Distribution = field(compare=False)
    """The normal on the log hazard ratio whose cdf is nearest to the judgements in least squares."""

    def __init__(self, name: str, hr: Iterable[Given], p: Iterable[Given], *, weight: Given | None = None) -> None:
        expect_type("name", name, str, "text")
        ratios, chances = _lists(name, hr=hr, p=p)
        judgements = of_quantiles(ratios, chances, _entry_of(name))
        with within(f"expert {name}"):
            own_weight = None if weight is None else read_weight(weight)
            prior = elicit_quantiles(hr=[pair.hr for pair in judgements], p=[pair.p for pair in judgements])
        self.__dict__.update(name=name, judgements=judgements, weight=own_weight, prior=prior)

    @classmethod
    def of(cls, name: str, judgements: Sequence[Judgement], weight: Given | None = None) -> Self:
        return cls(name, [hr for hr, _ in judgements], [p for _, p in judgements], weight=weight)

    @classmethod
    def from_chips(
        cls,
        name: str,
        lower: Iterable[Given | None],
        upper: Iterable[Given | None],
        chips: Iterable[Given],
        *,
        weight: Given | None = None,
    ) -> Self:
        """From roulette bins of the hazard ratio. An open end is None, 0 or inf, and a gap is an empty bin.

        Each edge that has chips on both sides is a judgement, whose p is the share of the chips below it.
        """
        lows, highs, counts = _lists(name, lower=lower, upper=upper, chips=chips)
        return cls.of(name, of_chips(lows, highs, counts, _entry_of(name)), weight)

    def flip(self) -> Self:
        """The same with control over treatment."""
        return self.of(self.name, [Judgement(1 / hr, 1 - p) for hr, p in self.judgements], self.weight)

    @property
    def warning(self) -> str | None:
        """A sentence that names the worst judgement, if a normal fits badly."""
        return warning_on(self.name, self.prior, self.judgements)

    def feedback(self, threshold_hr: Given = 1, benefit: Benefit = "below") -> Feedback:
        """What the fit implies beside each judgement, with its quartiles, intervals and probability of benefit."""
        return feedback_on(self.name, self.prior, self.judgements, threshold_hr, benefit)

    def __repr__(self) -> str:
        hr, p = (", ".join(map(spell, numbers)) for numbers in zip(*self.judgements, strict=True))
        weight = "" if self.weight is None else f", weight={spell(self.weight)}"
        return f"Expert({self.name!r}, hr=[{hr}], p=[{p}]{weight})"


def shares(experts: Sequence[Expert]) -> list[Fraction]:
    """The weights, rescaled to a sum of 1. They are equal if no expert has one."""
    weights = [expert.weight for expert in experts if expert.weight is not None] or [Fraction(1)] * len(experts)
    if len(weights) < len(experts):
        lacking = next(expert.name for expert in experts if expert.weight is None)
        raise InputError(f"expert {lacking} has no weight, but others have: give each a weight, or none")
    if not any(weights):
        raise InputError("every expert's weight is 0: at least one must be above 0")
    return [weight / sum(weights) for weight in weights]


def describe_pool(experts: Sequence[Expert], how: str) -> str:
    """Who is in it with what share, and whether their weights were rescaled."""
    members = ", ".join(f"{one.name} ({percent(share)})" for one, share in zip(experts, shares(experts), strict=True))
    given = [expert.weight for expert in experts if expert.weight is not None]
    text = f"{'linear' if how == 'linear' else 'logarithmic'} pool of {members}"
    if given and not math.isclose(sum(given), 1):  # Doubles such as 0.1 and 0.9 miss 1 slightly.
        return f"{text}; the weights {', '.join(map(spell, given))} were rescaled to a sum of 1"
    return text


class Pool(Distribution):
    """A distribution that says whose opinions it pools."""

    _description: str

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; {printable(self._description)}>"


def pool(experts: Iterable[Expert], how: Literal["linear", "log"] = "linear") -> Distribution:
    """One prior from several experts. Their weights are rescaled to a sum of 1, and are equal if none is given.

    The "linear" pool is the mixture of the fitted normals, and so keeps their disagreement. The "log" pool is the
    normal whose density is in proportion to the product of theirs, each to the power of its weight.
    """
    if how not in POOLS:
        raise InputError(f'how = {how!r}: a pool is "linear" or "log"')
    expect_type("experts", experts, Iterable, "a list of Expert")
    listed = counted("experts", experts, MOST_EXPERTS)
    for j, expert in enumerate(listed, 1):
        expect_type(f"expert {j}", expert, Expert, "an Expert")
    priors, weights = [expert.prior for expert in listed], shares(listed)
    made = Mixture(zip(weights, priors, strict=True)) if how == "linear" else power_prior(priors, discount=weights)
    pooled = object.__new__(Pool)
    pooled.__dict__.update(made.__dict__, _description=describe_pool(listed, how))
    return pooled
