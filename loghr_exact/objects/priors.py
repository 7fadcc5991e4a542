"""Making priors. Each is a model that spec/ declares, with objects for its history and its components."""

import math
from collections.abc import Iterable, Mapping
from typing import TypeVar

from ..engine import mixture, parts
from ..engine.judgements import MOST_JUDGEMENTS
from ..errors import InputError, renaming
from ..generated import kernels
from ..numeric.given import Given
from ..numeric.ops import Num, Ops
from ..numeric.settle import at_first_precision
from ..spec import domains
from ..spec.continuous import CONTINUOUS
from ..spec.models import MODELS, MOST_STUDIES
from .arguments import counted, expect_type, is_list, one_of, read, required, variance
from .distribution import Distribution, History, as_normal, one_normal
from .estimate import Estimate
from .hyperprior import Hyperprior
from .hyperprior_classes import DiscountPrior, HeterogeneityPrior, LinkSdPrior, PrecisionPrior
from .known_heterogeneity import FixedMap
from .recipe import Recipe

Precision = TypeVar("Precision", bound=Given)


def _build(ops: Ops, model: str, *forms: object) -> mixture.Mixture:
    return MODELS[model].build(ops, *forms)


def _prior(model: str, *forms: object) -> Distribution:
    """`forms` has a value, or a recipe for one, for each form of the model; then a tuple for each numbered group."""
    return Distribution._made(_build, model, *forms, searched=bool(MODELS[model].hyperparameters))


def _normal(ops: Ops, mean: Num, var: Num) -> mixture.Mixture:
    return _build(ops, "normal", parts.Normal(ops, mean, var))


class Normal(Distribution):
    """N(mean, sd²). Give `sd` or `var`."""

    def __init__(self, mean: Given, *, sd: Given | None = None, var: Given | None = None) -> None:
        self._start(_normal, read("prior_mean", mean, "mean"), variance("prior_", sd=sd, var=var))


class Mixture(Distribution):
    """A finite mixture, from pairs of a weight and a `Normal`."""

    def __init__(self, components: Iterable[tuple[Given, Distribution]]) -> None:
        groups = []
        for j, pair in enumerate(counted("components", components, MODELS["mixture"].most_groups), 1):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise InputError(f"component {j} = {pair!r}: must be a pair (weight, Normal)")
            normal = one_normal(f"component {j}", pair[1])
            groups.append((read("prior_weight_j", pair[0], f"the weight of component {j}"), normal))
        with renaming({"prior_weight_j": "of the components"}):
            self._start(_build, "mixture", *groups)


def no_borrowing() -> Distribution:
    """The flat prior. It can only be updated, or used in a design."""
    return _prior("no-borrowing")


def elicit_interval(hr_lower: Given, hr_upper: Given, *, level: Given) -> Distribution:
    """The normal prior whose central interval of probability `level` has these hazard ratios at its ends."""
    given = {"hr_lower": hr_lower, "hr_upper": hr_upper, "level": level}
    with renaming({f"prior_{keyword}": keyword for keyword in given}):
        return _prior("elicit-interval", *(value for _, value in required("prior_", **given)))


def elicit_quantiles(
    *, hr: Iterable[Given] | None = None, p: Iterable[Given] | None = None, **numbered: Given
) -> Distribution:
    """The normal prior that best fits 2 to 50 judgements of the form P(hazard ratio < hr) = p.

    Give the lists `hr` and `p`, or `hr_1`, `p_1`, `hr_2`, `p_2` and so on. Two judgements are met exactly, and more
    by least squares on the probabilities.
    """
    if numbered and (hr is not None or p is not None):
        raise InputError(f"give the lists hr and p, or numbered judgements such as {min(numbered)}, not both")
    for keyword, values in (("hr", hr), ("p", p)):
        listed = () if values is None else counted(keyword, values, MOST_JUDGEMENTS)
        numbered |= {f"{keyword}_{j}": value for j, value in enumerate(listed, 1)}
    count = max(2, math.ceil(len(numbered) / 2))
    keywords = [(f"hr_{j}", f"p_{j}") for j in range(1, count + 1)]
    for keyword in (keyword for pair in keywords for keyword in pair if keyword not in numbered):
        raise InputError(f"{keyword} is missing: give at least two judgements, each with its hr and its p")
    pairs = [tuple(read(f"prior_{key}", numbered[key], key) for key in pair) for pair in keywords]
    with renaming({f"prior_{keyword}": keyword for keyword in numbered}):
        return _prior("elicit-quantiles", *counted("hr", pairs, MOST_JUDGEMENTS))


def _continuous(quantity: str, hyperprior: Hyperprior, anchor: object, *studies: object) -> Distribution:
    if not (model := hyperprior._model_on(quantity)):
        allowed = ", ".join(record.class_name for on, record in CONTINUOUS if on.name == quantity)
        raise InputError(f"{quantity} = {hyperprior!r}: must be a number, or one of {allowed}")
    return _prior(model, anchor, *(value for _, value in hyperprior._parameters), *studies)


def commensurate(
    history: History,
    *,
    precision: Given | Mapping[Precision, Given] | PrecisionPrior | None = None,
    link_sd: Given | LinkSdPrior | None = None,
) -> Distribution:
    """θ is normal around the historical effect, with variance 1 / precision = link_sd².

    `precision` is a number (0 borrows nothing, inf pools), a mapping from precisions to weights, or a hyperprior
    such as `Gamma`. `link_sd` is a number, or a hyperprior such as `HalfNormal`.
    """
    past = one_normal("history", history)
    keyword, link = one_of(precision=precision, link_sd=link_sd)
    if isinstance(link, Hyperprior):
        return _continuous(keyword, link, past)
    if keyword == "link_sd":
        sd = domains.POSITIVE.read(keyword, link)
        return _prior("commensurate", past, at_first_precision(lambda ops: kernels.precision_of_link_sd(ops, sd)))
    if not isinstance(link, Mapping):
        return _prior("commensurate", past, read("precision", link))
    groups = [
        (read("precision_j", value, keyword), read("prior_weight_j", weight, f"the weight of precision {value}"))
        for value, weight in counted(keyword, link.items(), MODELS["commensurate-discrete"].most_groups)
    ]
    with renaming({"prior_weight_j": "of the precisions"}):
        return _prior("commensurate-discrete", past, *groups)


def power_prior(
    history: "History | Iterable[History]", *, discount: Given | DiscountPrior | Iterable[Given]
) -> Distribution:
    """The historical likelihood to the power `discount`, a number from 0 to 1 or `Beta` (normalised).

    With a list of studies it is the product of their likelihoods. `discount` is then a list, or one number for all.
    """
    if isinstance(history, Iterable):
        studies = counted("history", history, MOST_STUDIES)
        discounts = tuple(discount) if is_list(discount) else (discount,) * len(studies)
        if len(discounts) != len(studies):
            raise InputError(f"discount has {len(discounts)} entries: give one for each of the {len(studies)} studies")
        groups = [
            (one_normal(f"study {j}", study), read("discount_j", power, f"the discount of study {j}"))
            for j, (study, power) in enumerate(zip(studies, discounts, strict=True), 1)
        ]
        return _prior("power-studies", *groups)
    past = one_normal("history", history)
    if isinstance(discount, Hyperprior):
        return _continuous("discount", discount, past)
    return _prior("power-fixed", past, read("discount", discount))


def _overall_effect(ops: Ops, overall: mixture.Mixture) -> parts.Normal:
    """The model takes a flat prior as a normal of infinite variance."""
    return as_normal(ops, "overall", overall) if overall.proper else parts.Normal(ops, ops.zero, math.inf)


def map_prior(
    studies: Iterable[Estimate],
    *,
    overall: Distribution,
    heterogeneity: Given | HeterogeneityPrior,
) -> Distribution:
    """The meta-analytic predictive prior. `overall` is the overall effect's prior: a `Normal`, or `no_borrowing()`.

    `heterogeneity` is the between-study sd: a number (0 pools), or a hyperprior such as `HalfNormal`.
    """
    expect_type("overall", overall, Distribution, "a Normal, or no_borrowing() for a flat one")
    effect = Recipe._made(_overall_effect, overall)
    listed = counted("studies", studies, MOST_STUDIES)
    groups = [(one_normal(f"study {j}", study),) for j, study in enumerate(listed, 1)]
    if isinstance(heterogeneity, Hyperprior):
        return _continuous("heterogeneity", heterogeneity, effect, *groups)
    return FixedMap._made(_build, "map-fixed", effect, read("heterogeneity", heterogeneity), *groups)._keeping()
