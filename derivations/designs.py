"""What each output of the decision rule is: boundaries, chances of stopping, operating characteristics."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from . import characteristics, elicitation, looks, tails
from .beliefs import ABOVE, BELOW, Belief, Normal, integral, larger, smaller
from .functions import norm_pdf
from .models import linked
from .setting import (
    Definition,
    HazardRatio,
    IsPositive,
    Largest,
    Requirement,
    Setting,
    Smallest,
    Solves,
    Tuned,
    Using,
    distance,
    of,
    tuned,
)
from .symbols import estimate, estimate_var, prior_mean, prior_var

score = sp.Symbol("score", real=True)


class integral_between(sp.Function):  # type: ignore[misc]
    """integral_between(variable, integrand, low, high)."""


class Boundaries(NamedTuple):
    """Where the estimate of one look, which has the variance `var`, stops the trial."""

    var: Expr
    success: Expr
    futility: Expr | None = None


Plan = Sequence[Boundaries]

# The rule of each look, and its boundaries. Looks count from 0.


def _suffixes(s: Setting) -> list[str]:
    return s.given.numbered("look_events", "look_se")


def _variances(s: Setting) -> list[Expr]:
    def of_look(j: str) -> Expr:
        return (
            s.given[f"look_se{j}"] ** 2 if f"look_se{j}" in s.given.names else _of_events(s, s.given[f"look_events{j}"])
        )

    return [of_look(j) for j in _suffixes(s)] or [s.trial_var]


def _of_events(s: Setting, events: Expr) -> Expr:
    counts = {elicitation.events: events, elicitation.allocation: s.given["trial_allocation"]}
    return elicitation.events_var.xreplace(counts)


def _criteria(s: Setting, look: int, success_prob: Expr | None = None) -> list[Requirement]:
    """A look's own probability comes before `success_prob`, and that before the one given."""
    own, (first, *further) = "look_success_prob" + (_suffixes(s) or [""])[look], s.criteria
    probability = s.given[own] if own in s.given.names else success_prob
    return [first if probability is None else first._replace(probability=probability), *further]


def _futility(s: Setting, look: int) -> Requirement:
    name = "futility_threshold_hr" if "futility_threshold_hr" in s.given.names else "threshold_hr"
    return Requirement(sp.log(s.given[name]), s.given["look_futility_prob" + _suffixes(s)[look]], s.benefit)


def _least_margin(criteria: Sequence[Requirement], posterior: Belief) -> Expr:
    """Above 0 exactly where every criterion is met."""
    return reduce(smaller, [criterion.margin(posterior) for criterion in criteria])


def _just_met(s: Setting, criterion: Requirement, var: Expr) -> Solves:
    return Solves(lambda at: criterion.margin(s.after(Normal(at, var))))


def _critical(s: Setting, look: int = -1, var: Expr | None = None) -> Definition:
    """Of the estimates that just meet each criterion, the one that is furthest towards benefit."""
    var = _variances(s)[look] if var is None else var
    strictest = Smallest if s.benefit == BELOW else Largest
    return strictest([_just_met(s, criterion, var) for criterion in _criteria(s, look)])


def _plan(s: Setting, obeying_futility: bool = True) -> Plan:
    def futility(j: str) -> Expr | None:
        return of(f"futility_loghr{j}") if obeying_futility and f"look_futility_prob{j}" in s.given.names else None

    each_look = zip(_suffixes(s) or [""], _variances(s), strict=True)
    return [Boundaries(var, of(f"critical_loghr{j}"), futility(j)) for j, var in each_look]


# The chances of stopping.


def _going_on(s: Setting, look: Boundaries) -> tuple[Expr, Expr]:
    """The lowest and the highest estimate with which the trial goes on."""
    if s.benefit == BELOW:
        return look.success, sp.oo if look.futility is None else look.futility
    return -sp.oo if look.futility is None else look.futility, look.success


def _stop(s: Setting, effect: Normal, plan: Plan, at: int, boundary: Expr, side: int) -> Expr:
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
        chance = integral_between(x, chance, *_going_on(s, earlier))
    return chance


def _success(s: Setting, effect: Normal, plan: Plan) -> Expr:
    return sp.Add(*(_stop(s, effect, plan, at, look.success, s.benefit) for at, look in enumerate(plan)))


def _success_under(s: Setting, belief: Belief, plan: Plan) -> Expr:
    return belief.summed(lambda component: component.average(_success(s, component.normal, plan)))


def _exactly(effect: Expr) -> Normal:
    return Normal(effect, sp.S.Zero)


def _truth(s: Setting) -> Expr:
    return sp.log(s.given["true_hr"])


def _null(s: Setting) -> Expr:
    return reduce(larger if s.benefit == BELOW else smaller, [criterion.threshold for criterion in s.criteria])


def _power(s: Setting, plan: Plan) -> Expr:
    return _success(s, _exactly(_truth(s)), plan)


def _type_1_error(s: Setting, plan: Plan) -> Expr:
    return _success(s, _exactly(_null(s)), plan)


def _stop_success(s: Setting, look: int) -> Expr:
    plan = _plan(s)
    return _stop(s, _exactly(_truth(s)), plan, look, plan[look].success, s.benefit)


def _stop_futility(s: Setting, look: int) -> Expr:
    plan = _plan(s)
    boundary = plan[look].futility
    return sp.S.Zero if boundary is None else _stop(s, _exactly(_truth(s)), plan, look, boundary, -s.benefit)


def _expected_events(s: Setting) -> Expr:
    """The trials that have not stopped at an interim run to the end."""
    counts = {elicitation.allocation: s.given["trial_allocation"]}
    *interim, most = (characteristics.events.xreplace(counts | {estimate_var: var}) for var in _variances(s))
    stopped = [of(f"stop_success{j}") + of(f"stop_futility{j}") for j in _suffixes(s)[:-1]]
    return sum(events * chance for events, chance in zip(interim, stopped, strict=True)) + most * (1 - sum(stopped))


def _design_prior(s: Setting) -> Belief:
    return Belief.of(s.given.normal("design_mean", "design_sd")) if "design_mean" in s.given.names else s.prior


def _average_type_1_error(s: Setting) -> Expr:
    effect, belief = _null(s) - s.benefit * distance, _design_prior(s)
    on_null_side = integral(distance, _success(s, _exactly(effect), _plan(s)) * belief.density(effect))
    return on_null_side / belief.tail(_null(s), -s.benefit)


# The data so far.


def _look_now(s: Setting) -> int:
    """The look that the data are at. Examples that name none are at the first: that is inferred, and only witnessed."""
    return int(s.example.get("trial_look", 1)) - 1


def _margin_now(s: Setting, posterior: Belief) -> Expr:
    return _least_margin(_criteria(s, _look_now(s)), posterior)


def _is_futile(s: Setting) -> Definition:
    can_stop = "look_futility_prob" + _suffixes(s)[_look_now(s)] in s.given.names
    return IsPositive(-_futility(s, _look_now(s)).margin(s.current)) if can_stop else sp.S.Zero


def _tipping_weight(s: Setting) -> Solves:
    return Solves(lambda weight: _margin_now(s, s.with_trial(s.robustified(s.informative.belief, weight))))


def _tipping_precision(s: Setting) -> Solves:
    def margin(precision: Expr) -> Expr:
        return _margin_now(s, s.with_trial(s.robustified(Belief.of(linked(s.given.history, 1 / precision)))))

    return Solves(margin)


def _rest_of_trial(s: Setting) -> Plan:
    """The later looks, for the estimate from the new data alone."""

    def for_new_data(look: Boundaries) -> Boundaries:
        given = {estimate: s.estimate, estimate_var: s.trial_var, looks.next_var: look.var}
        success, futility = (
            None if end is None else looks.new_boundary.xreplace(given | {looks.boundary: end})
            for end in (look.success, look.futility)
        )
        return Boundaries(looks.new_data_var.xreplace(given), success, futility)

    return [for_new_data(look) for look in _plan(s)[_look_now(s) + 1 :]]


def _predictive_success(s: Setting) -> Expr:
    updated = s.with_trial(_design_prior(s)) if "design_mean" in s.given.names else s.by_bayes_rule
    return _success_under(s, updated, _rest_of_trial(s))


# The posterior over repeated trials of one look.


def _error_moment(s: Setting, power: int) -> Expr:
    """Of the posterior mean, over the estimate, which lies `score` standard errors from the truth."""
    (var,) = _variances(s)
    error = s.after(Normal(_truth(s) + sp.sqrt(var) * score, var)).mean - _truth(s)
    return integral(score, error**power * norm_pdf(score))


def _coverage(s: Setting) -> Using:
    """Between the estimates that put the interval's upper end, and its lower end, at the true effect."""
    (var,) = _variances(s)
    sampling = Belief.of(Normal(_truth(s), var))
    ends = [_just_met(s, Requirement(_truth(s), s.outside, side), var) for side in (ABOVE, BELOW)]
    return Using(ends, lambda low, high: sampling.tail(high, BELOW) - sampling.tail(low, BELOW))


# Calibration and sizing: one setting is `tuned` until the type I error, or the power, is the one wanted.


def _open_plan(variances: Sequence[Expr]) -> Plan:
    """Looks whose success boundaries are still to be found."""
    return [Boundaries(var, sp.Symbol(f"boundary_{j}")) for j, var in enumerate(variances, 1)]


def _calibrated(
    s: Setting, variances: Sequence[Expr], posterior: Callable[[Normal], Belief], success_prob: Expr | None = None
) -> Tuned:
    plan = _open_plan(variances)
    margins = [
        _least_margin(_criteria(s, j, success_prob), posterior(Normal(look.success, look.var)))
        for j, look in enumerate(plan)
    ]
    return Tuned(_type_1_error(s, plan), s.given["max_type_1_error"], [look.success for look in plan], margins)


def _calibrated_weight(s: Setting) -> Tuned:
    return _calibrated(s, _variances(s), s.robustified(s.informative.belief, borrow_weight=tuned).update)


def _success_prob_needed(s: Setting) -> Largest:
    calibrated = _calibrated(s, [_of_events(s, of("events_needed"))], s.after, success_prob=tuned)
    return Largest([s.given["success_prob"], calibrated])


def _events_needed(s: Setting) -> Tuned:
    """Before it is rounded up. Under a cap, the boundary must also keep the type I error within it."""
    (look,) = plan = _open_plan([_of_events(s, tuned)])
    margin = _least_margin(_criteria(s, 0), s.after(Normal(look.success, look.var)))
    if "max_type_1_error" in s.given.names:
        margin = smaller(margin, s.given["max_type_1_error"] - _type_1_error(s, plan))
    return Tuned(_power(s, plan), s.given["target_power"], [look.success], [margin])


OF_THE_RULE: dict[str, Callable[..., Definition]] = {
    "critical_loghr": _critical,
    "critical_hr": lambda s: sp.exp(of("critical_loghr")),
    "critical_loghr_j": _critical,
    "critical_hr_j": lambda s, j: sp.exp(of(f"critical_loghr_{j + 1}")),
    "futility_loghr_j": lambda s, j: _just_met(s, _futility(s, j), _variances(s)[j]),
    "futility_hr_j": lambda s, j: sp.exp(of(f"futility_loghr_{j + 1}")),
    "type_1_error": lambda s: _type_1_error(s, _plan(s, obeying_futility=False)),
    "type_1_error_binding": lambda s: _type_1_error(s, _plan(s)),
    "power": lambda s: _power(s, _plan(s)),
    "stop_success_j": _stop_success,
    "stop_futility_j": _stop_futility,
    "expected_events": _expected_events,
    "assurance": lambda s: _success_under(s, _design_prior(s), _plan(s)),
    "average_type_1_error": _average_type_1_error,
    "current_look": lambda s: sp.Integer(_look_now(s) + 1),
    "success": lambda s: IsPositive(_margin_now(s, s.current)),
    "futility": _is_futile,
    "current_critical_hr": lambda s: HazardRatio(_critical(s, _look_now(s), s.trial_var)),
    "current_futility_hr": lambda s: HazardRatio(_just_met(s, _futility(s, _look_now(s)), s.trial_var)),
    "tipping_weight": _tipping_weight,
    "tipping_precision": _tipping_precision,
    "conditional_power": lambda s: _power(s, _rest_of_trial(s)),
    "predictive_success": _predictive_success,
    "bias": lambda s: _error_moment(s, 1),
    "mse": lambda s: _error_moment(s, 2),
    "coverage": _coverage,
    "calibrated_weight": _calibrated_weight,
    "calibrated_success_prob": lambda s: _calibrated(s, _variances(s), s.after, success_prob=tuned),
    "events_needed": _events_needed,
    "success_prob_needed": _success_prob_needed,
}
