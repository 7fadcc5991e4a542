"""What each output of the decision rule is: boundaries, chances of stopping, operating characteristics."""

from collections.abc import Callable, Sequence
from functools import reduce

import sympy as sp
from sympy import Expr

from . import characteristics, elicitation, plans, tails
from .beliefs import ABOVE, BELOW, Belief, Normal, integral, larger, smaller
from .functions import norm_pdf
from .models import linked
from .plans import Boundaries, Plan, criteria, exactly, least_margin, look_now, null, plan_of, spends, stop, suffixes
from .setting import (
    AnyOf,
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
from .symbols import estimate_var

score = sp.Symbol("score", real=True)

# The boundaries of each look. Looks count from 0.


def _just_met(s: Setting, criterion: Requirement, var: Expr) -> Solves:
    return Solves(lambda at: criterion.margin(s.after(Normal(at, var))))


def _strictest(s: Setting, ends: Sequence[Solves]) -> Definition:
    """The estimate that is furthest towards benefit."""
    return (Smallest if s.benefit == BELOW else Largest)(ends)


def _meeting_criteria(s: Setting, look: int, var: Expr) -> Definition:
    return _strictest(s, [_just_met(s, criterion, var) for criterion in criteria(s, look)])


def _critical(s: Setting, look: int = -1) -> Definition:
    """Under spending it does not depend on the prior, and the look's probability follows from it."""
    plan = plan_of(s)
    if not spends(s):
        return _meeting_criteria(s, look, plan[look].var)
    return Solves(lambda at: plans.overspending(s, plan, look % len(plan), at, plans.planned_variances(s)[-1]))


def _required_prob(s: Setting, look: int) -> Expr:
    if not spends(s):
        return criteria(s, look)[0].probability
    var, boundary, _ = plan_of(s)[look]
    return s.after(Normal(boundary, var)).tail(s.threshold, s.benefit)


def _futility_boundary(s: Setting, look: int, var: Expr) -> Definition:
    def just_met(margin: plans.Margin) -> Solves:
        return Solves(lambda at: margin(Normal(at, var)))

    if margins := plans.futility_margins(s, look, plan_of(s)[-1]):
        return _strictest(s, list(map(just_met, margins)))
    return s.given[f"look_futility_prob_{look + 1}"]  # There is no rule, so this names what is missing.


# The chances of stopping.


def _success(s: Setting, effect: Normal, plan: Plan) -> Expr:
    return sp.Add(*(stop(s, effect, plan, at, look.success, s.benefit) for at, look in enumerate(plan)))


def _success_under(s: Setting, belief: Belief, plan: Plan) -> Expr:
    return belief.summed(lambda component: component.average(_success(s, component.normal, plan)))


def _truth(s: Setting) -> Expr:
    return sp.log(s.given["true_hr"])


def _power(s: Setting, plan: Plan) -> Expr:
    return _success(s, exactly(_truth(s)), plan)


def _type_1_error(s: Setting, plan: Plan) -> Expr:
    return _success(s, exactly(null(s)), plan)


def _stop_success(s: Setting, look: int) -> Expr:
    plan = plan_of(s)
    return stop(s, exactly(_truth(s)), plan, look, plan[look].success, s.benefit)


def _stop_futility(s: Setting, look: int) -> Expr:
    plan = plan_of(s)
    boundary = plan[look].futility
    return sp.S.Zero if boundary is None else stop(s, exactly(_truth(s)), plan, look, boundary, -s.benefit)


def _expected_events(s: Setting) -> Expr:
    """The trials that have not stopped at an interim run to the end."""
    counts = {elicitation.allocation: s.given["trial_allocation"]}
    *interim, most = (characteristics.events.xreplace(counts | {estimate_var: var}) for var in plans.variances(s))
    stopped = [of(f"stop_success{j}") + of(f"stop_futility{j}") for j in suffixes(s)[:-1]]
    return sum(events * chance for events, chance in zip(interim, stopped, strict=True)) + most * (1 - sum(stopped))


def _design_prior(s: Setting) -> Belief:
    return Belief.of(s.given.normal("design_mean", "design_sd")) if "design_mean" in s.given.names else s.prior


def _average_type_1_error(s: Setting) -> Expr:
    effect, belief = null(s) - s.benefit * distance, _design_prior(s)
    on_null_side = integral(distance, _success(s, exactly(effect), plan_of(s)) * belief.density(effect))
    return on_null_side / belief.tail(null(s), -s.benefit)


# The data so far.


def _margin_now(s: Setting, posterior: Belief) -> Expr:
    return least_margin(criteria(s, look_now(s)), posterior)


def _is_futile(s: Setting) -> Definition:
    assert s.trial
    met = [IsPositive(-margin(s.trial)) for margin in plans.futility_margins(s, look_now(s), plan_of(s)[-1])]
    return AnyOf(met) if met else sp.S.Zero


def _tipping_weight(s: Setting) -> Solves:
    return Solves(lambda weight: _margin_now(s, s.with_trial(s.robustified(s.informative.belief, weight))))


def _tipping_precision(s: Setting) -> Solves:
    def margin(precision: Expr) -> Expr:
        return _margin_now(s, s.with_trial(s.robustified(Belief.of(linked(s.given.history, 1 / precision)))))

    return Solves(margin)


def _rest_of_trial(s: Setting) -> Plan:
    """The later looks, for the estimate from the new data alone."""
    return [plans.for_new_data(look, Normal(s.estimate, s.trial_var)) for look in plan_of(s)[look_now(s) + 1 :]]


def _predictive_success(s: Setting) -> Expr:
    updated = s.with_trial(_design_prior(s)) if "design_mean" in s.given.names else s.by_bayes_rule
    return _success_under(s, updated, _rest_of_trial(s))


# The posterior over repeated trials, at the look where each ends.


def _at_the_end(s: Setting, over: Callable[[int, Normal, Expr, Expr], Expr]) -> Expr:
    """The sum of `over(look, law of its estimate, low, high)`, for each range of estimates that ends a trial."""
    plan = plan_of(s)

    def ending_at(look: int) -> Expr:
        low, high = plans.going_on(s, plan[look])
        ranges = [(-sp.oo, low), (high, sp.oo)] if look < len(plan) - 1 else [(-sp.oo, sp.oo)]

        def of_law(law: Normal) -> Expr:
            return sp.Add(*(over(look, law, start, end) for start, end in ranges if start != end))

        return plans.on_reaching(s, exactly(_truth(s)), plan, look, of_law)

    return sp.Add(*map(ending_at, range(len(plan))))


def _error_moment(s: Setting, power: int) -> Expr:
    """Of the posterior mean. The estimate of a single look lies `score` standard errors from the truth."""
    variances = plans.variances(s)

    def error(look: int, at: Expr) -> Expr:
        return s.after(Normal(at, variances[look])).mean - _truth(s)

    def over(look: int, law: Normal, low: Expr, high: Expr) -> Expr:
        x = plans.estimate_at(look)
        return plans.integral_between(x, error(look, x) ** power * law.at(tails.density, x=x), low, high)

    if len(variances) > 1:
        return _at_the_end(s, over)
    return integral(score, error(0, _truth(s) + sp.sqrt(variances[0]) * score) ** power * norm_pdf(score))


def _coverage(s: Setting) -> Using:
    """At each look, between the estimates that put the interval's upper end, and its lower end, at the true effect."""
    at_truth = [Requirement(_truth(s), s.outside, side) for side in (ABOVE, BELOW)]

    def covered(*ends: Expr) -> Expr:
        def over(look: int, law: Normal, low: Expr, high: Expr) -> Expr:
            def below(end: Expr) -> Expr:
                within = larger(end, low) if low != -sp.oo else smaller(end, high) if high != sp.oo else end
                return law.at(tails.tail, x=within, side=BELOW)

            return below(ends[2 * look + 1]) - below(ends[2 * look])

        return _at_the_end(s, over)

    return Using([_just_met(s, end, var) for var in plans.variances(s) for end in at_truth], covered)


# Calibration and sizing: one setting is `tuned` until the type I error, or the power, is the one wanted.


def _open_plan(variances: Sequence[Expr]) -> Plan:
    """Looks whose success boundaries are still to be found."""
    return [Boundaries(var, sp.Symbol(f"boundary_{j}")) for j, var in enumerate(variances, 1)]


def _calibrated(
    s: Setting, variances: Sequence[Expr], posterior: Callable[[Normal], Belief], success_prob: Expr | None = None
) -> Tuned:
    plan = _open_plan(variances)
    margins = [
        least_margin(criteria(s, j, success_prob), posterior(Normal(look.success, look.var)))
        for j, look in enumerate(plan)
    ]
    return Tuned(_type_1_error(s, plan), s.given["max_type_1_error"], [look.success for look in plan], margins)


def _calibrated_weight(s: Setting) -> Tuned:
    return _calibrated(s, plans.variances(s), s.robustified(s.informative.belief, borrow_weight=tuned).update)


def _sized(s: Setting, events: Expr) -> list[Expr]:
    """The variances with so many events at the last look. The others keep their planned shares."""
    last = plans.of_events(s, events)
    planned = plans.planned_variances(s) if suffixes(s) else [sp.S.One]
    return [last * var / planned[-1] for var in planned]


def _success_prob_needed(s: Setting) -> Largest:
    calibrated = _calibrated(s, _sized(s, of("events_needed")), s.after, success_prob=tuned)
    return Largest([s.given["success_prob"], calibrated])


def _events_needed(s: Setting) -> Tuned:
    """Before it is rounded up. Under a cap, the boundaries must also keep the type I error within it."""
    plan = list(_open_plan(_sized(s, tuned)))

    def success_margin(look: int) -> Expr:
        var, boundary, _ = plan[look]
        if spends(s):
            return plans.overspending(s, plan, look, boundary, plan[-1].var)
        capped, posterior = "max_type_1_error" in s.given.names, s.after(Normal(boundary, var))
        if len(plan) > 1:
            return least_margin(criteria(s, look, of("success_prob_needed") if capped else None), posterior)
        margin = least_margin(criteria(s, look), posterior)
        return smaller(margin, s.given["max_type_1_error"] - _type_1_error(s, plan)) if capped else margin

    margins = {look.success: success_margin(j) for j, look in enumerate(plan)}
    for j, look in enumerate(plan[:-1]):
        if rules := plans.futility_margins(s, j, plan[-1]):
            boundary = sp.Symbol(f"futility_boundary_{j + 1}")
            margins[boundary] = reduce(smaller, [margin(Normal(boundary, look.var)) for margin in rules])
            plan[j] = look._replace(futility=boundary)
    return Tuned(_power(s, plan), s.given["target_power"], list(margins), list(margins.values()))


OF_THE_RULE: dict[str, Callable[..., Definition]] = {
    "critical_loghr": _critical,
    "critical_hr": lambda s: sp.exp(of("critical_loghr")),
    "critical_loghr_j": _critical,
    "critical_hr_j": lambda s, j: sp.exp(of(f"critical_loghr_{j + 1}")),
    "futility_loghr_j": lambda s, j: _futility_boundary(s, j, plans.variances(s)[j]),
    "futility_hr_j": lambda s, j: sp.exp(of(f"futility_loghr_{j + 1}")),
    "required_prob_j": _required_prob,
    "type_1_error": lambda s: _type_1_error(s, plan_of(s, obeying_futility=False)),
    "type_1_error_binding": lambda s: _type_1_error(s, plan_of(s)),
    "power": lambda s: _power(s, plan_of(s)),
    "stop_success_j": _stop_success,
    "stop_futility_j": _stop_futility,
    "expected_events": _expected_events,
    "assurance": lambda s: _success_under(s, _design_prior(s), plan_of(s)),
    "average_type_1_error": _average_type_1_error,
    "current_look": lambda s: sp.Integer(look_now(s) + 1),
    "success": lambda s: IsPositive(_margin_now(s, s.current)),
    "futility": _is_futile,
    "current_critical_hr": lambda s: HazardRatio(_meeting_criteria(s, look_now(s), s.trial_var)),
    "current_futility_hr": lambda s: HazardRatio(_futility_boundary(s, look_now(s), s.trial_var)),
    "tipping_weight": _tipping_weight,
    "tipping_precision": _tipping_precision,
    "conditional_power": lambda s: _power(s, _rest_of_trial(s)),
    "predictive_success": _predictive_success,
    "bias": lambda s: _error_moment(s, 1),
    "mse": lambda s: _error_moment(s, 2),
    "coverage": _coverage,
    "calibrated_weight": _calibrated_weight,
    "calibrated_success_prob": lambda s: _calibrated(s, plans.variances(s), s.after, success_prob=tuned),
    "events_needed": _events_needed,
    "success_prob_needed": _success_prob_needed,
}
