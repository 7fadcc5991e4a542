"""What each output is, from prior × likelihood: a formula, an integral, or the equation that it solves."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy import Expr

from . import normal, tails
from .beliefs import ABOVE, BELOW, Belief, Component, Normal, integral, larger, smaller
from .functions import norm_ppf
from .hyperpriors import offset
from .models import PRIORS, Inputs, Prior, as_evidence_on_overall, linked, shrunk
from .symbols import prior_mean, theta

distance = sp.Symbol("distance", real=True)


class output(sp.Function):  # type: ignore[misc]
    """output(name): the value of another output, which has a definition of its own."""


class Solves(NamedTuple):
    """The output is `transform` of the number at which `equation` is 0."""

    equation: Callable[[Expr], Expr]
    transform: Callable[[Expr], Expr] | None = None


class Least(NamedTuple):
    solutions: Sequence[Solves]


class IsPositive(NamedTuple):
    """The output is 1 if this is above 0, and else 0."""

    value: Expr


Definition: TypeAlias = Expr | Solves | Least | IsPositive


def _of(name: str) -> Expr:
    return output(sp.Symbol(name))


class Criterion(NamedTuple):
    threshold: Expr
    probability: Expr

    def margin(self, belief: Belief) -> Expr:
        return belief.tail(self.threshold, BELOW) - self.probability


class Setting:
    """A model with the inputs that were given."""

    def __init__(self, model: str, names: Collection[str]) -> None:
        self.given = Inputs(names)
        self.stated = PRIORS[model](self.given)

    @property
    def informative(self) -> Prior:
        assert self.stated
        return self.stated

    def robustified(self, informative: Belief, borrow_weight: Expr | None = None) -> Belief:
        if borrow_weight is None and "borrow_weight" not in self.given.names:
            return informative
        weight = self.given["borrow_weight"] if borrow_weight is None else borrow_weight
        return informative.robustify(weight, self.given.normal("vague_mean", "vague_sd"))

    @cached_property
    def prior(self) -> Belief:
        return self.robustified(self.informative.belief)

    @cached_property
    def trial(self) -> Normal | None:
        has_estimate = "trial_loghr" in self.given.names or "trial_hr" in self.given.names
        return self.given.normal("trial_loghr", "trial_se") if has_estimate else None

    @property
    def estimate(self) -> Expr:
        assert self.trial
        return self.trial.mean

    @property
    def trial_var(self) -> Expr:
        return self.trial.var if self.trial else self.given.variance("trial_se")

    def after(self, data: Normal) -> Belief:
        """The posterior. Under the flat prior it is the likelihood."""
        return self.prior.update(data) if self.stated else Belief.of(data)

    def with_trial(self, prior: Belief) -> Belief:
        return prior.update(self.trial) if self.trial else prior

    @cached_property
    def by_bayes_rule(self) -> Belief:
        """What the outputs describe: the posterior if there is an estimate, else the prior."""
        return self.after(self.trial) if self.trial else self.prior

    @cached_property
    def current(self) -> Belief:
        """The same. A finite mixture is written in the outputs that give its components, which keeps proofs short."""
        components = self.by_bayes_rule.components
        if components[0].density is not None:
            return self.by_bayes_rule
        numbers = range(1, len(components) + 1)
        return Belief([Component(_of(f"weight_{j}"), Normal(_of(f"mean_{j}"), _of(f"var_{j}"))) for j in numbers])

    @cached_property
    def predictive(self) -> Belief:
        return self.prior.predictive(self.trial_var)

    @cached_property
    def criteria(self) -> list[Criterion]:
        given, suffixes = self.given, ["", *self.given.numbered("threshold_hr")]
        return [Criterion(sp.log(given["threshold_hr" + j]), given["success_prob" + j]) for j in suffixes]

    @property
    def threshold(self) -> Expr:
        return self.criteria[0].threshold

    @property
    def outside(self) -> Expr:
        """The probability on each side of an equal-tailed interval."""
        return tails.central_tail.xreplace({tails.level: self.given["level"]})

    def chance_of_success(self, true_effect: Expr) -> Expr:
        return Belief.of(Normal(true_effect, self.trial_var)).tail(_of("critical_loghr"), BELOW)

    def sample_size(self, information: Expr) -> Expr:
        return self.given["unit_sd"] ** 2 * information

    @property
    def continuum(self) -> Component:
        """The informative part, given that the trial borrows."""
        return self.current.components[0]

    def effect(self, study: int | None = None) -> Belief:
        """The overall effect, with the trial as one more study; or one study's own effect."""
        overall, link = self.informative.overall, self.informative.hyperparameters["heterogeneity"] ** 2
        assert overall
        if self.trial:
            overall = overall.update(as_evidence_on_overall(self.trial, link))
        part = overall if study is None else shrunk(self.given.studies[study], overall, link)
        return Belief.of(part, self.continuum.density)


def _quantile(belief: Belief, probability: Expr, side: int = BELOW) -> Solves:
    return Solves(lambda point: belief.tail(point, side) - probability)


def _critical(s: Setting, criterion: Criterion) -> Solves:
    return Solves(lambda estimate: criterion.margin(s.after(Normal(estimate, s.trial_var))))


def _tipping_weight(s: Setting) -> Solves:
    return Solves(lambda weight: s.criteria[0].margin(s.with_trial(s.robustified(s.informative.belief, weight))))


def _tipping_precision(s: Setting) -> Solves:
    def margin(precision: Expr) -> Expr:
        return s.criteria[0].margin(s.with_trial(s.robustified(Belief.of(linked(s.given.history, 1 / precision)))))

    return Solves(margin)


def _events_needed(s: Setting) -> Solves:
    """Power reaches its target when the estimate at that quantile succeeds. The divisor only sets the scale."""

    def least_margin(events: Expr) -> Expr:
        sampling_var = Inputs(["trial_events", "trial_allocation"]).variance("trial_se")
        sampling_var = sampling_var.xreplace({sp.Symbol("trial_events"): events})
        estimate = sp.log(s.given["true_hr"]) + sp.sqrt(sampling_var) * norm_ppf(s.given["target_power"])
        posterior = s.after(Normal(estimate, sampling_var))
        return reduce(smaller, [c.margin(posterior) / smaller(c.probability, 1 - c.probability) for c in s.criteria])

    return Solves(least_margin)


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
    return _local_information(belief, _of("mode")) - 1 / (100 * widest)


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
    "sd": lambda s: sp.sqrt(_of("var")),
    "median": lambda s: _quantile(s.current, sp.S.Half),
    "lower": lambda s: _quantile(s.current, s.outside, BELOW),
    "upper": lambda s: _quantile(s.current, s.outside, ABOVE),
    "hr_median": lambda s: sp.exp(_of("median")),
    "hr_lower": lambda s: sp.exp(_of("lower")),
    "hr_upper": lambda s: sp.exp(_of("upper")),
    "hr_mean": lambda s: s.current.expect(sp.exp(normal.log_hr_moment), order=1),
    "hr_of_mean": lambda s: sp.exp(_of("mean")),
    "prob_below": lambda s: s.current.tail(s.threshold, BELOW),
    "prob_above": lambda s: s.current.tail(s.threshold, ABOVE),
    "success": lambda s: IsPositive(reduce(smaller, [criterion.margin(s.current) for criterion in s.criteria])),
    "log_prob_below": lambda s: sp.log(s.current.tail(s.threshold, BELOW)),
    "log_prob_above": lambda s: sp.log(s.current.tail(s.threshold, ABOVE)),
    "density": lambda s: s.current.density(s.threshold),
    "log_density": lambda s: sp.log(s.current.density(s.threshold)),
    "weight_j": lambda s, j: s.by_bayes_rule.weight(j),
    "mean_j": lambda s, j: s.by_bayes_rule.components[j].normal.mean,
    "var_j": lambda s, j: s.by_bayes_rule.components[j].normal.var,
    "borrow_prob": lambda s: 1 - s.by_bayes_rule.weight(-1),
    "hist_weight": _historical_weight,
    "predictive_mean": lambda s: s.predictive.mean,
    "predictive_sd": lambda s: sp.sqrt(s.predictive.var),
    "predictive_density": lambda s: s.predictive.density(s.estimate),
    "log_predictive_density": lambda s: sp.log(s.predictive.density(s.estimate)),
    "discrepancy": lambda s: (s.estimate - _of("predictive_mean")) / _of("predictive_sd"),
    "conflict_p": lambda s: 2 * smaller(s.predictive.tail(s.estimate, BELOW), s.predictive.tail(s.estimate, ABOVE)),
    "tipping_weight": _tipping_weight,
    "tipping_precision": _tipping_precision,
    "critical_loghr": lambda s: Least([_critical(s, criterion) for criterion in s.criteria]),
    "critical_hr": lambda s: sp.exp(_of("critical_loghr")),
    "type_1_error": lambda s: s.chance_of_success(reduce(larger, [criterion.threshold for criterion in s.criteria])),
    "power": lambda s: s.chance_of_success(sp.log(s.given["true_hr"])),
    "assurance": lambda s: s.predictive.tail(_of("critical_loghr"), BELOW),
    "events_needed": _events_needed,
    "ess_moment": lambda s: s.sample_size(1 / _of("var")),
    "ess_elir": lambda s: s.sample_size(_elir(s.current)),
    "ess_morita": lambda s: s.sample_size(_morita(s.current)),
    "mode": lambda s: Solves(lambda point: s.current.density(point, 1)),
    "shortest_lower": lambda s: Solves(
        lambda point: sp.log(s.current.density(point)) - sp.log(s.current.density(_of("shortest_upper")))
    ),
    "shortest_upper": lambda s: Solves(
        lambda point: s.current.tail(point, BELOW) - s.current.tail(_of("shortest_lower"), BELOW) - s.given["level"]
    ),
    **_of_hyperparameter("link_sd"),
    **_of_hyperparameter("precision"),
    **_of_hyperparameter("discount"),
    **_of_hyperparameter("heterogeneity"),
    **_of_effect("effect_{}"),
    **_of_effect("shrunk_{}_j"),
}
"""Each takes the setting; one whose name ends in _j also takes an index from 0."""
