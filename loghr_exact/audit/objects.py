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

from ..engine.sharing import GAUSS_ORDERS, fewest_rows
from ..spec.inputs import split_index
from ..spec.models import MODELS
from ..spec.outputs import OUTPUTS
from .by_objects import Objects
from .checks import Check, witness
from .stored import StoredCase, differences, stored_cases

TOPIC = "Python objects"
_TOLERANCE = 1e-12
"""The definitions here are worked out in doubles."""
_DEAR = ["events_needed", "ess_elir", "mode", "shortest_lower", "shortest_upper", "bias", "mse", "coverage"]
_DEAR += ["average_type_1_error", "calibrated_weight", "calibrated_success_prob", "predictive_success"]
_SHARING_ROWS = fewest_rows(GAUSS_ORDERS[0])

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
        names = list(filter(Objects(case.model, case.inputs).can_ask, case.values))
        if continuous:
            names = [name for name in names if name not in asked or name == "sd"]
        elif "benefit" not in case.inputs:
            names = [name for name in names if name not in asked or name not in _DEAR]
        asked.update(names)
        if names:
            statement = f"The objects give {len(names)} stored values of `{case.model}`."
            yield witness(TOPIC, case.name, statement, partial(_stored_faults, case, names))
    missing = OUTPUTS.keys() - {split_index(name)[0] for name in asked}
    faults = [f"{name} is not" for name in sorted(missing)]
    yield witness(TOPIC, "every output", "Every output is asked of the objects.", lambda: faults)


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


def _normal_functions(**how: Any) -> Pairs:
    theta, true = lx.Normal("-0.3", sd="0.4"), NormalDist(-0.3, 0.4)
    for scale, of, x, to_theta, slope, least in (
        ("θ", theta, -0.8, float, 1, -math.inf),
        ("hr", theta.hr, 0.6, math.log, 1 / 0.6, 0),
    ):
        below, density, points = true.cdf(to_theta(x)), true.pdf(to_theta(x)) * slope, [least, x, math.inf]
        yield f"{scale} pdf", of.pdf(points, **how), [0, density, 0]
        yield f"{scale} logpdf", of.logpdf(points, **how), [-math.inf, math.log(density), -math.inf]
        yield f"{scale} cdf", of.cdf(np.array(points), **how), [0, below, 1]
        yield f"{scale} sf", of.sf(points, **how), [1, 1 - below, 0]
        yield f"{scale} logcdf", of.logcdf(points, **how), [-math.inf, math.log(below), 0]
        yield f"{scale} logsf", of.logsf(points, **how), [0, math.log(1 - below), -math.inf]
        yield f"{scale} ppf", of.ppf([0, below, 1], **how), points
        yield f"{scale} isf", of.isf([1, 1 - below, 0], **how), points
    yield "cdf at 0 and 1", theta.cdf([[0], [1]], **how), [[true.cdf(0)], [true.cdf(1)]]
    yield "hr cdf below 0", theta.hr.cdf(-1, **how), 0
    yield "hr cdf around 0", theta.hr.cdf(np.array([-1, 1, math.inf]), **how), [0, true.cdf(0), 1]


def distribution_functions() -> Pairs:
    """A normal has the distribution functions of the standard library's, and its `.hr` those of the log-normal."""
    yield from _normal_functions()
    theta = lx.Normal("-0.3", sd="0.4")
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
    predictive = NormalDist(-0.2, math.hypot(se, 0.3))
    yield "assurance", o.design.assurance(lx.Normal("-0.2", sd="0.3")), predictive.cdf(critical)


def fast_functions() -> Pairs:
    """With `fast=True` a distribution has the same functions, also where doubles alone would give other values."""
    yield from _normal_functions(fast=True)
    o, true = _stored("map, robust, with a trial")
    outside, many = (1 - float(o["level"])) / 2, np.ones(_SHARING_ROWS)
    for name, method, point in (
        ("prob_below", o.current.hr.cdf, float(o.threshold_hr)),
        ("log_prob_above", o.current.logsf, o.threshold),
        ("density", o.current.pdf, o.threshold),
        ("hr_upper", o.current.hr.isf, outside),
    ):
        yield name, method(point * many, fast=True), true[name] * many
    limits = o.current.hyperparameter().ppf([outside, 1 - outside], fast=True)
    yield "heterogeneity", limits, [true["heterogeneity_lower"], true["heterogeneity_upper"]]
    apart = lx.Mixture([("0.3", lx.Normal(-9, sd=1)), ("0.7", lx.Normal(9, sd=1))])
    faint = lx.Mixture([(1, lx.Normal(0, sd=1)), ("1e-400", lx.Normal(0, sd=9))])
    for what, method, points in (
        ("between components", apart.ppf, [0.1, 0.3]),
        ("a probability as text", apart.ppf, ["0.1", "0.999999999999"]),
        ("a weight below the doubles", faint.logpdf, [50]),
        ("far from 0", lx.Normal("1000000.1", sd="0.001").cdf, [1000000.101]),
        ("a variance below the doubles", lx.Normal(0, var="1e-400").ppf, [0.1]),
    ):
        yield what, method(points, fast=True), method(points)


def fast_designs() -> Pairs:
    """With `fast=True`, a design has the exact path's values. Along a curve, each true effect has its own."""
    o, true = _stored("mixture, robust, with a trial")
    for name in ("power", "bias", "mse"):
        curve = getattr(o.design, name)
        exactly = curve([1.3, 1e-9, o["true_hr"]])
        yield name, [*curve([1.3, 1e-9, o["true_hr"]], fast=True), exactly[-1]], [*exactly, true[name]]
    yield "coverage", o.design.coverage(o["true_hr"], **o.level, fast=True), true["coverage"]
    looks = lx.Design(o.prior, looks=[lx.Look(events=90, futility_prob="0.3"), 200], benefit="above")
    strict = lx.Design(o.prior, events=90, criteria=[(1, "0.999999999999")])
    for what, method in (
        ("expected_events", looks.expected_events),
        ("stop_success", partial(looks.stop_success, look=2)),
        ("stop_futility", partial(looks.stop_futility, look=1)),
        ("conditional_power", partial(looks.conditional_power, trial=lx.Estimate("0.2", events=100))),
        ("a probability as text", strict.power),
    ):
        yield what, method([0.4, 1.2], fast=True), method([0.4, 1.2])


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
    fast_functions,
    fast_designs,
    kinds_of_result,
    hazard_ratio_moments,
    flips,
    repeated_updates,
)


def checks() -> Iterator[Check]:
    for pairs in _DEFINITIONS:
        yield witness(TOPIC, pairs.__name__.replace("_", " "), pairs.__doc__ or "", partial(_faults, pairs))
    yield from _stored_checks()
