"""What each output is, from prior × likelihood: a formula, an integral, or the equation that it solves."""

from collections.abc import Callable
from functools import reduce

import sympy as sp
from sympy import Expr

from . import normal
from .beliefs import ABOVE, BELOW, Belief, Normal, integral, larger, smaller
from .designs import OF_THE_RULE
from .hyperpriors import offset
from .setting import Definition, HazardRatio, Setting, Solves, distance, of
from .symbols import prior_mean, theta


def _quantile(belief: Belief, probability: Expr, side: int = BELOW) -> Solves:
    return Solves(lambda point: belief.tail(point, side) - probability)


def _local_information(belief: Belief, point: Expr) -> Expr:
    """−(log p)″."""
    density, slope, curvature = (belief.density(point, times) for times in range(3))
    return (slope / density) ** 2 - curvature / density


def _elir(belief: Belief) -> Expr:
    """E[−(log p)″]. The curvature of p integrates to 0, and for one normal there is nothing to average."""
    if belief.is_normal:
        return _local_information(belief, theta)
    return integral(theta, belief.density(theta, 1) ** 2 / belief.density(theta))


def _morita(belief: Belief) -> Expr:
    widest = reduce(larger, [component.normal.var for component in belief.components])
    return _local_information(belief, of("mode")) - 1 / (100 * widest)


def _hyperparameter_quantile(s: Setting, name: str, probability: Expr, side: int) -> Solves:
    """In logs, and with the tail's integral taken over the distance from its end."""
    value, density = s.informative.hyperparameters[name], s.continuum.density
    assert density is not None
    at_one = value.xreplace(dict.fromkeys(value.free_symbols - {offset}, sp.S.One))
    outward = side * sp.sign(at_one.diff(offset).subs(offset, 0))

    def log_excess(end: Expr) -> Expr:
        tail = integral(distance, density.xreplace({offset: end + outward * distance})) / integral(offset, density)
        return sp.log(tail) - sp.log(probability)

    return Solves(log_excess, lambda end: value.xreplace({offset: end}))


def _of_hyperparameter(name: str) -> dict[str, Callable[..., Definition]]:
    return {
        f"{name}_mean": lambda s: s.continuum.average(s.informative.hyperparameters[name]),
        f"{name}_median": lambda s: _hyperparameter_quantile(s, name, sp.S.Half, BELOW),
        f"{name}_lower": lambda s: _hyperparameter_quantile(s, name, s.outside, BELOW),
        f"{name}_upper": lambda s: _hyperparameter_quantile(s, name, s.outside, ABOVE),
    }


def _of_effect(name: str) -> dict[str, Callable[..., Definition]]:
    return {
        name.format("mean"): lambda s, *study: s.effect(*study).mean,
        name.format("sd"): lambda s, *study: sp.sqrt(s.effect(*study).var),
        name.format("lower"): lambda s, *study: _quantile(s.effect(*study), s.outside, BELOW),
        name.format("upper"): lambda s, *study: _quantile(s.effect(*study), s.outside, ABOVE),
    }


def _historical_weight(s: Setting) -> Expr:
    """How the posterior mean moves with the prior mean."""
    if not s.stated:
        return sp.S.Zero
    prior = Normal(prior_mean, s.prior.components[0].normal.var)
    return sp.diff(prior.update(Normal(theta, s.trial_var)).mean, prior_mean)


DEFINITIONS: dict[str, Callable[..., Definition]] = {
    "mean": lambda s: s.current.mean,
    "var": lambda s: s.current.var,
    "sd": lambda s: sp.sqrt(of("var")),
    "median": lambda s: _quantile(s.current, sp.S.Half),
    "lower": lambda s: _quantile(s.current, s.outside, BELOW),
    "upper": lambda s: _quantile(s.current, s.outside, ABOVE),
    "hr_median": lambda s: sp.exp(of("median")),
    "hr_lower": lambda s: sp.exp(of("lower")),
    "hr_upper": lambda s: sp.exp(of("upper")),
    "hr_mean": lambda s: s.current.expect(sp.exp(normal.log_hr_moment), order=1),
    "hr_of_mean": lambda s: sp.exp(of("mean")),
    "prob_below": lambda s: s.current.tail(s.threshold, BELOW),
    "prob_above": lambda s: s.current.tail(s.threshold, ABOVE),
    "log_prob_below": lambda s: sp.log(s.current.tail(s.threshold, BELOW)),
    "log_prob_above": lambda s: sp.log(s.current.tail(s.threshold, ABOVE)),
    "density": lambda s: s.current.density(s.threshold),
    "log_density": lambda s: sp.log(s.current.density(s.threshold)),
    "weight_j": lambda s, j: s.by_bayes_rule.weight(j),
    "mean_j": lambda s, j: s.by_bayes_rule.components[j].normal.mean,
    "var_j": lambda s, j: s.by_bayes_rule.components[j].normal.var,
    "fitted_p_j": lambda s, j: s.informative.belief.tail(sp.log(s.given.judgements[j][0]), BELOW),
    "fitted_hr_j": lambda s, j: HazardRatio(_quantile(s.informative.belief, s.given.judgements[j][1])),
    "borrow_prob": lambda s: 1 - s.by_bayes_rule.weight(-1),
    "hist_weight": _historical_weight,
    "predictive_mean": lambda s: s.predictive.mean,
    "predictive_sd": lambda s: sp.sqrt(s.predictive.var),
    "predictive_density": lambda s: s.predictive.density(s.estimate),
    "log_predictive_density": lambda s: sp.log(s.predictive.density(s.estimate)),
    "discrepancy": lambda s: (s.estimate - of("predictive_mean")) / of("predictive_sd"),
    "conflict_p": lambda s: 2 * smaller(s.predictive.tail(s.estimate, BELOW), s.predictive.tail(s.estimate, ABOVE)),
    "ess_moment": lambda s: s.sample_size(1 / of("var")),
    "ess_elir": lambda s: s.sample_size(_elir(s.current)),
    "ess_morita": lambda s: s.sample_size(_morita(s.current)),
    "mode": lambda s: Solves(lambda point: s.current.density(point, 1)),
    "shortest_lower": lambda s: Solves(
        lambda point: sp.log(s.current.density(point)) - sp.log(s.current.density(of("shortest_upper")))
    ),
    "shortest_upper": lambda s: Solves(
        lambda point: s.current.tail(point, BELOW) - s.current.tail(of("shortest_lower"), BELOW) - s.given["level"]
    ),
    **OF_THE_RULE,
    **_of_hyperparameter("link_sd"),
    **_of_hyperparameter("precision"),
    **_of_hyperparameter("discount"),
    **_of_hyperparameter("heterogeneity"),
    **_of_effect("effect_{}"),
    "effect_prob_below": lambda s: s.effect().tail(s.threshold, BELOW),
    "effect_prob_above": lambda s: s.effect().tail(s.threshold, ABOVE),
    **_of_effect("shrunk_{}_j"),
}
"""Each takes the setting; one whose name ends in _j also takes an index from 0."""
