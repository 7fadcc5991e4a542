"""The Python objects: the stored values by that way in, and what only they offer against its definition."""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

import loghr_exact as lx

from ..spec.inputs import split_index
from ..spec.models import MODELS
from .by_objects import METHODS, Objects
from .checks import Check, witness
from .stored import StoredCase, differences, stored_cases

TOPIC = "Python objects"
_TOLERANCE = 1e-12
"""The definitions here are worked out in doubles."""
_DEAR = "events_needed", "ess_elir", "mode", "shortest_lower", "shortest_upper"

Pairs = Iterator[tuple[str, Any, Any]]
"""What is asked, what the objects give, and what it must be."""


def _stored_faults(case: StoredCase, names: list[str]) -> list[str]:
    objects = Objects(case.model, case.inputs)
    return differences(case, {name: objects.output(name) for name in names}, _TOLERANCE)


def _stored_checks() -> Iterator[Check]:
    """The engine is the same as on the exact path, so an integral or a search is asked for only once."""
    asked: set[str] = set()
    for case in stored_cases().values():
        continuous = bool(MODELS[case.model].hyperparameters)
        if continuous and case.topic in ("heavy tails", "hard shapes"):
            continue
        if case.topic == "looks":  # `Objects` builds no design with looks, a design prior or a benefit above.
            continue
        names = [name for name in case.values if split_index(name)[0] in METHODS]
        if not {"trial_loghr", "trial_hr"} & set(case.inputs):
            names = [name for name in names if name != "tipping_weight"]  # The function takes a trial.
        if continuous or case.topic == "every model":
            names = [name for name in names if name not in asked or not (continuous or name in _DEAR) or name == "sd"]
        asked.update(names)
        if names:
            statement = f"The objects give {len(names)} stored values of `{case.model}`."
            yield witness(TOPIC, case.name, statement, partial(_stored_faults, case, names))


def _stored(name: str) -> tuple[Objects, dict[str, float]]:
    case = stored_cases()[name]
    return Objects(case.model, case.inputs), {name: float(x) for name, x in case.values.items() if x is not None}


def bridges() -> Pairs:
    """Each bridge gives the same prior variance under the other convention."""
    yield "precision_of_heterogeneity", lx.precision_of_heterogeneity("0.3"), 1 / (2 * 0.3**2)
    yield "heterogeneity_of_precision", lx.heterogeneity_of_precision(7), math.sqrt(1 / 7 / 2)
    yield "discount_of_precision", lx.discount_of_precision(7, hist_sd="0.3"), 0.09 / (0.09 + 1 / 7)
    yield "precision_of_discount", lx.precision_of_discount("0.4", hist_var="0.3"), 1 / (0.3 / 0.4 - 0.3)
    yield "rbest_weight", lx.rbest_weight("0.7"), 0.3
    for bridge in (lx.precision_of_heterogeneity, lx.heterogeneity_of_precision):
        yield "heterogeneity at the ends", [bridge(0), bridge(math.inf)], [math.inf, 0]
    yield "discount at the ends", [lx.discount_of_precision(x, hist_var=3) for x in (0, math.inf)], [0, 1]
    yield "precision at the ends", [lx.precision_of_discount(x, hist_var=3) for x in (0, 1)], [0, math.inf]
    yield "link_sd", lx.commensurate(lx.Normal(0, var="0.3"), link_sd="0.4").var(), 0.3 + 0.4**2


def distribution_functions() -> Pairs:
    """A normal has the distribution functions of the standard library's, and its `.hr` those of the log-normal."""
    theta, true = lx.Normal("-0.3", sd="0.4"), NormalDist(-0.3, 0.4)
    for scale, of, x, to_theta, slope, least in (
        ("θ", theta, -0.8, float, 1, -math.inf),
        ("hr", theta.hr, 0.6, math.log, 1 / 0.6, 0),
    ):
        below, density, points = true.cdf(to_theta(x)), true.pdf(to_theta(x)) * slope, [least, x, math.inf]
        yield f"{scale} pdf", of.pdf(points), [0, density, 0]
        yield f"{scale} logpdf", of.logpdf(points), [-math.inf, math.log(density), -math.inf]
        yield f"{scale} cdf", of.cdf(points), [0, below, 1]
        yield f"{scale} sf", of.sf(points), [1, 1 - below, 0]
        yield f"{scale} logcdf", of.logcdf(points), [-math.inf, math.log(below), 0]
        yield f"{scale} logsf", of.logsf(points), [0, math.log(1 - below), -math.inf]
        yield f"{scale} ppf", of.ppf([0, below, 1]), points
        yield f"{scale} isf", of.isf([1, 1 - below, 0]), points
    yield "cdf at 0 and 1", theta.cdf([[0], [1]]), [[true.cdf(0)], [true.cdf(1)]]
    yield "hr cdf below 0", theta.hr.cdf(-1), 0
    var = math.expm1(0.16) * math.exp(2 * -0.3 + 0.16)
    yield "hr var and sd", [theta.hr.var(), theta.hr.std()], [var, math.sqrt(var)]


def hazard_ratio_moments() -> Pairs:
    """Under a half-normal link sd of scale s, E[exp kθ] is the history's, over √(1 − k²s²), or infinite."""

    def moment(k: int, scale: float) -> float:
        return math.exp(-0.3 * k + 0.04 * k * k / 2) / math.sqrt(1 - (k * scale) ** 2)

    for scale, var in ((0.45, moment(2, 0.45) - moment(1, 0.45) ** 2), (0.5, math.inf)):
        prior = lx.commensurate(lx.Normal("-0.3", var="0.04"), link_sd=lx.HalfNormal(scale=scale))
        yield f"var at scale {scale}", prior.hr.var(), var
    yield "the link sd by default", prior.hyperparameter().ppf(0.8), 0.5 * NormalDist().inv_cdf(0.9)
    prior = lx.commensurate(lx.Normal(0, sd=1), precision=lx.Gamma(shape=3, rate="0.2"))
    yield "the precision by default", prior.hyperparameter().mean(), 3 / 0.2


def estimates() -> Pairs:
    """An estimate in each form has the right centre and spread, and so has its flip."""
    published = math.log(0.9 / 0.55) / (2 * NormalDist().inv_cdf(0.9))
    for estimate, centre, se in (
        (lx.Estimate("-0.3", se="0.2"), -0.3, 0.2),
        (lx.Estimate("-0.3", events=90), -0.3, math.sqrt(4 / 90)),
        (lx.Estimate.from_hr("0.7", events=90, allocation="0.7"), math.log(0.7), 1 / math.sqrt(90 * 0.7 * 0.3)),
        (lx.Estimate.from_hr("0.7", "0.55", "0.9", "0.8"), math.log(0.7), published),
        (lx.Estimate.from_logrank(-12, 25), -0.48, 0.2),
        (lx.Estimate.from_z("-2.5", events=400), -0.25, 0.1),
        (lx.Estimate.from_logrank_p("0.2", 1, se="0.3"), 0.3 * NormalDist().inv_cdf(0.9), 0.3),
    ):
        for sign, one in ((1, estimate), (-1, estimate.flip())):
            yield repr(one), [one.loghr(), one.se(), one.var()], [sign * centre, se, se * se]


_MODELS_WITH_ALL_PARTS = "no-borrowing", "mixture", "commensurate-gamma", "power-beta", "map"


def flips() -> Pairs:
    """A flip mirrors the posterior, whether it comes before the update or after."""
    for model in _MODELS_WITH_ALL_PARTS:
        o, true = _stored(f"{model}, robust, with a trial" if model != "no-borrowing" else f"{model}, with a trial")
        for flipped in (o.current.flip(), o.prior.flip().update(o.trial.flip())):
            yield model, [flipped.mean(), flipped.sf(-o.threshold)], [-true["mean"], true["prob_below"]]
            if "effect_mean" in true:
                effects = [flipped.overall_effect().mean(), flipped.study_effect(2).mean()]
                yield f"{model}, effects", effects, [-true["effect_mean"], -true["shrunk_mean_2"]]
        if model != "no-borrowing":
            yield f"{model}, predictive", o.predictive.flip().std(), true["predictive_sd"]


def repeated_updates() -> Pairs:
    """Two estimates in turn give the posterior of the one that pools them."""
    for model in _MODELS_WITH_ALL_PARTS:
        o, true = _stored(f"{model}, robust, with a trial" if model != "no-borrowing" else f"{model}, with a trial")
        centre, var = Fraction(o["trial_loghr"]), Fraction(o["trial_se"]) ** 2
        first, second = lx.Estimate(centre + Fraction(1, 5), var=3 * var), Fraction(1, 10)
        twice = o.prior.update(first).update(lx.Estimate(centre - second, var=3 * var / 2))
        yield model, [twice.mean(), twice.std()], [true["mean"], true["sd"]]
        if "borrow_prob" in true:
            yield f"{model}, borrow_prob", twice.borrow_prob(), true["borrow_prob"]
        if "effect_mean" in true:
            yield f"{model}, overall effect", twice.overall_effect().mean(), true["effect_mean"]


def designs() -> Pairs:
    """Power over several hazard ratios, and assurance under another prior, are normal tails at the critical value."""
    o, true = _stored("mixture, robust, with a trial")
    critical, se = true["critical_loghr"], float(o["trial_se"])
    yield "power", o.design.power([0.6, 1.1]), [NormalDist(math.log(hr), se).cdf(critical) for hr in (0.6, 1.1)]
    yield (
        "assurance",
        o.design.assurance(lx.Normal("-0.2", sd="0.3")),
        NormalDist(-0.2, math.hypot(se, 0.3)).cdf(critical),
    )


def kinds_of_result() -> Pairs:
    """A result comes as the exact fraction, or rounded to the nearest with ties to even."""
    for text, digits, rounded in (("2/3", 3, "0.667"), ("-1/8", 2, "-0.12"), ("3/8", 2, "0.38"), ("9.996", 3, "10.0")):
        normal = lx.Normal(text, sd=1)
        found = [normal.mean(exact=True), normal.mean(digits=digits), normal.mean()]
        yield text, found == [Fraction(text), Decimal(rounded), float(Fraction(text))], True
    for text, rounded in (("0.125", "0.12"), ("0.135", "0.14")):
        found = [lx.evaluate("no-borrowing", "hr_median", 2, trial_hr=text, trial_se=1)["hr_median"]]
        yield f"exp(log {text})", found == [Decimal(rounded)], True
    rows = lx.sweep("normal", "prior_sd", [2, 3], "var", prior_mean=0)
    yield "sweep", [[row["prior_sd"], row["var"]] for row in rows], [[2, 4], [3, 9]]


def _faults(pairs: Callable[[], Pairs]) -> list[str]:
    return [
        f"{what} is {found}, not {true}"
        for what, found, true in pairs()
        if np.shape(found) != np.shape(true) or not np.allclose(found, true, rtol=_TOLERANCE, atol=0)
    ]


_DEFINITIONS = (
    bridges,
    distribution_functions,
    estimates,
    designs,
    kinds_of_result,
    hazard_ratio_moments,
    flips,
    repeated_updates,
)


def checks() -> Iterator[Check]:
    for pairs in _DEFINITIONS:
        yield witness(TOPIC, pairs.__name__.replace("_", " "), pairs.__doc__ or "", partial(_faults, pairs))
    yield from _stored_checks()
