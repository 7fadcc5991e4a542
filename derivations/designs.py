"""What each output of the decision rule is: boundaries, chances of stopping, operating characteristics."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from . import characteristics, elicitation, looks, tails
from .beliefs import ABOVE, BELOW, Belief, Normal, integral, larger, smaller
from .functions import norm_pdf, norm_ppf
from .models import linked
from .setting import Criterion, Definition, IsPositive, Least, Setting, Solves, Using, distance, of
from .symbols import estimate, estimate_var, prior_mean, prior_var, theta

score = sp.Symbol("score", real=True)


class integral_between(sp.Function):  # type: ignore[misc]
    """integral_between(variable, integrand, low, high)."""


class Look(NamedTuple):
    var: Expr
    success: Expr
    futility: Expr = sp.oo
    """The boundaries on the estimate."""


def _numbers(s: Setting) -> list[str]:
    return s.given.numbered("look_events", "look_se")


def _variances(s: Setting) -> list[Expr]:
    def of_look(j: str) -> Expr:
        return (
            s.given[f"look_se{j}"] ** 2 if f"look_se{j}" in s.given.names else _of_events(s, s.given[f"look_events{j}"])
        )

    return [of_look(j) for j in _numbers(s)] or [s.trial_var]


def _of_events(s: Setting, events: Expr) -> Expr:
    counts = {elicitation.events: events, elicitation.allocation: s.given["trial_allocation"]}
    return elicitation.events_var.xreplace(counts)


def _criteria(s: Setting, look: int) -> list[Criterion]:
    own, (first, *further) = "look_success_prob" + (_numbers(s) or [""])[look], s.criteria
    return [first._replace(probability=s.given[own]) if own in s.given.names else first, *further]


def _futility(s: Setting, look: int) -> Criterion:
    name = "futility_threshold_hr" if "futility_threshold_hr" in s.given.names else "threshold_hr"
    return Criterion(sp.log(s.given[name]), s.given["look_futility_prob" + _numbers(s)[look]], s.benefit)


def _just_met(s: Setting, criterion: Criterion, look: int) -> Solves:
    return Solves(lambda at: criterion.margin(s.after(Normal(at, _variances(s)[look]))))


def _critical(s: Setting, look: int = -1) -> Least:
    return Least([_just_met(s, criterion, look) for criterion in _criteria(s, look)])


def _looks(s: Setting, obeying_futility: bool = True) -> list[Look]:
    if not _numbers(s):
        return [Look(s.trial_var, of("critical_loghr"))]
    return [
        Look(var, of(f"critical_loghr{j}"), of(f"futility_loghr{j}"))
        if obeying_futility and f"look_futility_prob{j}" in s.given.names
        else Look(var, of(f"critical_loghr{j}"))
        for j, var in zip(_numbers(s), _variances(s), strict=True)
    ]


def _stop(effect: Normal, plan: Sequence[Look], at: int, boundary: Expr, side: int) -> Expr:
    """The joint density of the estimates, integrated between the earlier looks' boundaries and beyond this one."""
    law, density = effect.predictive(plan[0].var), sp.S.One
    estimates = [sp.Symbol(f"estimate_{look + 1}", real=True) for look in range(at)]
    for look, x in enumerate(estimates):
        density *= law.at(tails.density, x=x)
        given = {prior_mean: effect.mean, prior_var: effect.var, estimate: x, estimate_var: plan[look].var}
        given[looks.next_var] = plan[look + 1].var
        law = Normal(looks.next_mean.xreplace(given), looks.next_spread.xreplace(given))
    chance = density * law.at(tails.tail, x=boundary, side=side)
    for x, earlier in zip(estimates, plan, strict=False):
        chance = integral_between(x, chance, earlier.success, earlier.futility)
    return chance


def _success(s: Setting, effect: Normal, plan: Sequence[Look]) -> Expr:
    return sp.Add(*(_stop(effect, plan, at, look.success, s.benefit) for at, look in enumerate(plan)))


def _under(s: Setting, belief: Belief, plan: Sequence[Look]) -> Expr:
    return belief.summed(lambda component: component.average(_success(s, component.normal, plan)))


def _exactly(effect: Expr) -> Normal:
    return Normal(effect, sp.S.Zero)


def _truth(s: Setting) -> Expr:
    return sp.log(s.given["true_hr"])


def _null(s: Setting) -> Expr:
    return reduce(larger if s.benefit == BELOW else smaller, [criterion.threshold for criterion in s.criteria])


def _stop_for(s: Setting, at: int, side: int) -> Expr:
    plan = _looks(s)
    boundary = plan[at].success if side == BELOW else plan[at].futility
    return sp.S.Zero if boundary is sp.oo else _stop(_exactly(_truth(s)), plan, at, boundary, side * s.benefit)


def _expected_events(s: Setting) -> Expr:
    """The trials that have not stopped at an interim run to the end."""
    counts = {elicitation.allocation: s.given["trial_allocation"]}
    *interim, most = (characteristics.events.xreplace(counts | {estimate_var: var}) for var in _variances(s))
    stopped = [of(f"stop_success{j}") + of(f"stop_futility{j}") for j in _numbers(s)[:-1]]
    return sum(events * chance for events, chance in zip(interim, stopped, strict=True)) + most * (1 - sum(stopped))


def _design_prior(s: Setting) -> Belief:
    return Belief.of(s.given.normal("design_mean", "design_sd")) if "design_mean" in s.given.names else s.prior


def _look_now(s: Setting) -> int:
    """The look that the data are at, from 1. The examples name it; that it is inferred rightly is only checked."""
    return int(s.example.get("trial_look", 1))


def _boundary_now(s: Setting, criteria: Sequence[Criterion]) -> Solves:
    """The hazard ratio at which data of this size just meet a rule of one criterion."""
    (criterion,) = criteria
    return Solves(lambda at: criterion.margin(s.after(Normal(at, s.trial_var))), sp.exp)


def _rest_of_trial(s: Setting) -> list[Look]:
    """The later looks, for the estimate from the new data alone."""

    def for_new_data(look: Look) -> Look:
        given = {estimate: s.estimate, estimate_var: s.trial_var, looks.next_var: look.var}
        ends = (end if end is sp.oo else looks.new_boundary.xreplace(given | {looks.boundary: end}) for end in look[1:])
        return Look(looks.new_data_var.xreplace(given), *ends)

    return [for_new_data(look) for look in _looks(s)[_look_now(s) :]]


def _predictive_success(s: Setting) -> Expr:
    return _under(s, s.with_trial(_design_prior(s)), _rest_of_trial(s))


def _error_moment(s: Setting, power: int) -> Expr:
    """Of the posterior mean, over the estimate. For one normal prior the derivation has done the integral."""
    (var,) = _variances(s)
    if not s.stated:
        return (sp.S.Zero, var)[power - 1]
    if s.prior.is_normal:
        mean, spread = s.prior.components[0].normal
        given = {prior_mean: mean, prior_var: spread, theta: _truth(s), estimate_var: var}
        return (characteristics.bias, characteristics.mse)[power - 1].xreplace(given)
    error = s.after(Normal(_truth(s) + sp.sqrt(var) * score, var)).mean - _truth(s)
    return integral(score, error**power * norm_pdf(score))


def _coverage(s: Setting) -> Using:
    """Between the estimates that put the interval's upper end, and its lower end, at the true effect."""
    sampling = Belief.of(Normal(_truth(s), _variances(s)[0]))
    ends = [_just_met(s, Criterion(_truth(s), s.outside, side), 0) for side in (ABOVE, BELOW)]
    return Using(ends, lambda low, high: sampling.tail(high, BELOW) - sampling.tail(low, BELOW))


def _average_type_1_error(s: Setting) -> Expr:
    effect, belief = _null(s) - s.benefit * distance, _design_prior(s)
    on_null_side = integral(distance, _success(s, _exactly(effect), _looks(s)) * belief.density(effect))
    return on_null_side / belief.tail(_null(s), -s.benefit)


def _at_the_cap(s: Setting, var: Expr | None = None) -> Normal:
    """With one look, the type I error equals the cap when this estimate just succeeds."""
    var = _variances(s)[0] if var is None else var
    return Normal(_null(s) + s.benefit * sp.sqrt(var) * norm_ppf(s.given["max_type_1_error"]), var)


def _calibrated_weight(s: Setting) -> Solves:
    return Solves(
        lambda weight: s.criteria[0].margin(s.robustified(s.informative.belief, weight).update(_at_the_cap(s)))
    )


def _least_margin_now(s: Setting) -> Expr:
    criteria = _criteria(s, _look_now(s) - 1)
    return reduce(smaller, [criterion.margin(s.current) for criterion in criteria])


def _tipping_weight(s: Setting) -> Solves:
    return Solves(lambda weight: s.criteria[0].margin(s.with_trial(s.robustified(s.informative.belief, weight))))


def _tipping_precision(s: Setting) -> Solves:
    def margin(precision: Expr) -> Expr:
        return s.criteria[0].margin(s.with_trial(s.robustified(Belief.of(linked(s.given.history, 1 / precision)))))

    return Solves(margin)


def _events_needed(s: Setting) -> Solves:
    """Power reaches its target when the estimate at that quantile succeeds. The divisor only sets the scale."""

    def least_margin(events: Expr) -> Expr:
        sampling_var = _of_events(s, events)
        at_quantile = sp.log(s.given["true_hr"]) + s.benefit * sp.sqrt(sampling_var) * norm_ppf(s.given["target_power"])
        posterior = s.after(Normal(at_quantile, sampling_var))
        margins = [c.margin(posterior) / smaller(c.probability, 1 - c.probability) for c in s.criteria]
        if "max_type_1_error" in s.given.names:
            at_null = Belief.of(Normal(_null(s), sampling_var)).tail(at_quantile, s.benefit)
            margins.append(1 - at_null / s.given["max_type_1_error"])
        return reduce(smaller, margins)

    return Solves(least_margin)


def _success_prob_needed(s: Setting) -> Expr:
    at_the_cap = _at_the_cap(s, _of_events(s, of("events_needed")))
    return larger(s.given["success_prob"], s.after(at_the_cap).tail(s.threshold, s.benefit))


OF_THE_RULE: dict[str, Callable[..., Definition]] = {
    "success": lambda s: IsPositive(_least_margin_now(s)),
    "futility": lambda s: IsPositive(-_futility(s, _look_now(s) - 1).margin(s.current)),
    "current_look": lambda s: sp.Integer(_look_now(s)),
    "current_critical_hr": lambda s: _boundary_now(s, _criteria(s, _look_now(s) - 1)),
    "current_futility_hr": lambda s: _boundary_now(s, [_futility(s, _look_now(s) - 1)]),
    "tipping_weight": _tipping_weight,
    "tipping_precision": _tipping_precision,
    "critical_loghr": _critical,
    "critical_hr": lambda s: sp.exp(of("critical_loghr")),
    "critical_loghr_j": _critical,
    "critical_hr_j": lambda s, j: sp.exp(of(f"critical_loghr_{j + 1}")),
    "futility_loghr_j": lambda s, j: _just_met(s, _futility(s, j), j),
    "futility_hr_j": lambda s, j: sp.exp(of(f"futility_loghr_{j + 1}")),
    "type_1_error": lambda s: _success(s, _exactly(_null(s)), _looks(s, obeying_futility=False)),
    "type_1_error_binding": lambda s: _success(s, _exactly(_null(s)), _looks(s)),
    "power": lambda s: _success(s, _exactly(_truth(s)), _looks(s)),
    "stop_success_j": lambda s, j: _stop_for(s, j, BELOW),
    "stop_futility_j": lambda s, j: _stop_for(s, j, ABOVE),
    "expected_events": _expected_events,
    "assurance": lambda s: _under(s, _design_prior(s), _looks(s)),
    "conditional_power": lambda s: _success(s, _exactly(_truth(s)), _rest_of_trial(s)),
    "predictive_success": _predictive_success,
    "events_needed": _events_needed,
    "success_prob_needed": _success_prob_needed,
    "bias": lambda s: _error_moment(s, 1),
    "mse": lambda s: _error_moment(s, 2),
    "coverage": _coverage,
    "average_type_1_error": _average_type_1_error,
    "calibrated_weight": _calibrated_weight,
    "calibrated_success_prob": lambda s: s.after(_at_the_cap(s)).tail(s.threshold, s.benefit),
}
