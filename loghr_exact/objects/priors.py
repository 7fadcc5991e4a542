"""Making priors."""

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ..engine import families, mixture, parts, priors
from ..errors import InputError
from ..generated import kernels
from ..numeric.given import Given
from ..numeric.ops import Num, Ops
from ..spec import domains
from ..spec.models import MOST_COMPONENTS, MOST_STUDIES
from .distribution import Distribution, as_normal, expect_normal
from .estimate import Estimate
from .hyperpriors import Beta, Chosen, Gamma, HalfCauchy, HalfNormal, LogNormal
from .recipe import expect_type, one_of, variance

History = Distribution | Estimate


def _single(ops: Ops, part: Any, *arguments: Any) -> mixture.Mixture:
    return mixture.Mixture.of(part(ops, *arguments))


def _counted(name: str, items: Iterable[Any], most: int) -> tuple[Any, ...]:
    listed = tuple(items)
    if not 1 <= len(listed) <= most:
        raise InputError(f"{name} has {len(listed)} entries: it must have from 1 to {most}")
    return listed


class Normal(Distribution):
    """N(mean, sd²). Give `sd` or `var`."""

    def __init__(self, mean: Given, *, sd: Given = None, var: Given = None) -> None:
        self._start(_single, parts.Normal, domains.REAL.read("mean", mean), variance(sd=sd, var=var))


def _mixture(ops: Ops, *components: tuple[Num, Any]) -> mixture.Mixture:
    return priors.mixture(ops, *((weight, as_normal("each component", built)) for weight, built in components))


class Mixture(Distribution):
    """A finite mixture, from pairs of a weight and a `Normal`."""

    def __init__(self, components: Iterable[tuple[Given, Distribution]]) -> None:
        pairs = []
        for j, pair in enumerate(_counted("components", components, MOST_COMPONENTS), 1):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise InputError(f"component {j} = {pair!r}: must be a pair (weight, Normal)")
            expect_normal(f"component {j}", pair[1])
            pairs.append((domains.WEIGHT.read(f"the weight of component {j}", pair[0]), pair[1]))
        self._start(_mixture, *pairs)


def no_borrowing() -> Distribution:
    """The flat prior. It can only be updated, or used in a design."""
    return Distribution._made(_single, parts.Flat)


def elicit_interval(hr_lower: Given, hr_upper: Given, *, level: Given) -> Distribution:
    """The normal prior whose central interval of probability `level` has these hazard ratios at its ends."""
    names = "hr_lower", "hr_upper"
    bounds = map(domains.HAZARD_RATIO.read, names, (hr_lower, hr_upper))
    return Distribution._made(_single, priors.from_interval, *bounds, domains.LEVEL.read("level", level), names)


def elicit_quantiles(*, hr_1: Given, p_1: Given, hr_2: Given, p_2: Given) -> Distribution:
    """The normal prior with P(hazard ratio < hr_1) = p_1 and P(hazard ratio < hr_2) = p_2."""
    ratio, probability = domains.HAZARD_RATIO.read, domains.PROBABILITY.read
    numbers = ratio("hr_1", hr_1), probability("p_1", p_1), ratio("hr_2", hr_2), probability("p_2", p_2)
    return Distribution._made(_single, priors.from_quantiles, *numbers)


def _linked(ops: Ops, link: Any, history: Any, strength: Num) -> mixture.Mixture:
    return mixture.Mixture.of(link(as_normal("history", history), strength))


def _by_link_sd(history: parts.Normal, link_sd: Num) -> parts.Part:
    return priors.commensurate(history, kernels.precision_of_link_sd(history.ops, link_sd))


def _discrete(ops: Ops, history: Any, *values: tuple[Num, Num]) -> mixture.Mixture:
    return priors.discrete(ops, as_normal("history", history), *values)


def _continuous(ops: Ops, history: Any, chosen: Chosen) -> mixture.Mixture:
    return priors.continuous(chosen.family, ops, as_normal("history", history), *chosen.parameters)


def commensurate(history: History, *, precision: Given = None, link_sd: Given = None) -> Distribution:
    """θ is normal around the historical effect, with variance 1 / precision = link_sd².

    `precision` is a number (0 borrows nothing, inf pools), a mapping from precisions to weights, `Gamma` or
    `LogNormal`. `link_sd` is a number, `HalfNormal` or `HalfCauchy`.
    """
    expect_normal("history", history)
    name, link = one_of(precision=precision, link_sd=link_sd)
    if isinstance(link, Gamma | LogNormal if name == "precision" else HalfNormal | HalfCauchy):
        return Distribution._made(_continuous, history, link, searched=True)
    if name == "link_sd":
        return Distribution._made(_linked, _by_link_sd, history, domains.POSITIVE.read(name, link))
    if isinstance(link, Mapping):
        values = [
            (domains.PRECISION.read(name, value), domains.WEIGHT.read(f"the weight of precision {value}", weight))
            for value, weight in _counted(name, link.items(), MOST_COMPONENTS)
        ]
        return Distribution._made(_discrete, history, *values)
    return Distribution._made(_linked, priors.commensurate, history, domains.PRECISION.read(name, link))


def power_prior(history: History, *, discount: Given) -> Distribution:
    """The historical likelihood to the power `discount`, a number from 0 to 1 or `Beta` (normalised)."""
    expect_normal("history", history)
    if isinstance(discount, Beta):
        return Distribution._made(_continuous, history, discount, searched=True)
    return Distribution._made(_linked, priors.power, history, domains.SHARE.read("discount", discount))


def _meta_analytic(ops: Ops, overall: mixture.Mixture, chosen: Chosen, *studies: Any) -> mixture.Mixture:
    effect = as_normal("overall", overall) if overall.proper else parts.Normal(ops, ops.zero, math.inf)
    normals = [as_normal("each study", study) for study in studies]
    return priors.continuous(partial(families.meta_analytic, chosen.family), ops, effect, *chosen.parameters, *normals)


def map_prior(
    studies: Iterable[Estimate], *, overall: Distribution, heterogeneity: HalfNormal | HalfCauchy
) -> Distribution:
    """The meta-analytic predictive prior. `overall` is the overall effect's prior: a `Normal`, or `no_borrowing()`."""
    listed = _counted("studies", studies, MOST_STUDIES)
    for j, study in enumerate(listed, 1):
        expect_normal(f"study {j}", study)
    expect_type("overall", overall, Distribution, "a Normal, or no_borrowing() for a flat one")
    expect_type("heterogeneity", heterogeneity, HalfNormal | HalfCauchy, "HalfNormal or HalfCauchy")
    return Distribution._made(_meta_analytic, overall, heterogeneity, *listed, searched=True)
