"""What the looks of a design are: their sizes, their rules, their boundaries, and the chance of stopping at each.

Looks count from 0.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from . import elicitation, looks, tails
from .beliefs import BELOW, Belief, Normal, larger, smaller
from .setting import Requirement, Setting, of
from .symbols import estimate, estimate_var, prior_mean, prior_var


class integral_between(sp.Function):  # type: ignore[misc]
    """integral_between(variable, integrand, low, high)."""


class Boundaries(NamedTuple):
    """Where the estimate of one look, which has the variance `var`, stops the trial."""

    var: Expr
    success: Expr
    futility: Expr | None = None


Plan = Sequence[Boundaries]
Margin = Callable[[Normal], Expr]
"""Of a rule, given the data. It is below 0 where they fall short."""

# The sizes.


def suffixes(s: Setting) -> list[str]:
    return s.given.numbered("look_events", "look_se")


def spends(s: Setting) -> bool:
    return "spending" in s.given.names


def look_now(s: Setting) -> int:
    """The look that the data are at. Examples that name none are at the first: that is inferred, and only witnessed."""
    return int(s.example.get("trial_look", 1)) - 1


def of_events(s: Setting, events: Expr) -> Expr:
    counts = {elicitation.events: events, elicitation.allocation: s.given["trial_allocation"]}
    return elicitation.events_var.xreplace(counts)


def planned_variances(s: Setting) -> list[Expr]:
    def of_look(j: str) -> Expr:
        by_se = f"look_se{j}" in s.given.names
        return s.given[f"look_se{j}"] ** 2 if by_se else of_events(s, s.given[f"look_events{j}"])

    return [of_look(j) for j in suffixes(s)] or [s.trial_var]


def variances(s: Setting) -> list[Expr]:
    """As run: with spending or any observed events, the look that the data are at also has their size."""
    found, observed = planned_variances(s), s.given.numbered("look_observed_events")
    if (spends(s) or observed) and s.trial and look_now(s) >= 0:
        by_events = "trial_events" in s.given.names
        found[look_now(s)] = of_events(s, s.given["trial_events"]) if by_events else s.trial_var
    for look, j in enumerate(suffixes(s)):
        if j in observed and not (s.trial and look == look_now(s) and "trial_events" in s.given.names):
            found[look] = of_events(s, s.given[f"look_observed_events{j}"])
    return found


# The rules.


def criteria(s: Setting, look: int, success_prob: Expr | None = None) -> list[Requirement]:
    """What spending asks, or a look's own probability, comes before `success_prob`, and that before the one given."""
    j, (first, *further) = (suffixes(s) or [""])[look], s.criteria
    if spends(s):
        success_prob = of(f"required_prob{j}")
    elif f"look_success_prob{j}" in s.given.names:
        success_prob = s.given[f"look_success_prob{j}"]
    return [first if success_prob is None else first._replace(probability=success_prob), *further]


def least_margin(required: Sequence[Requirement], posterior: Belief) -> Expr:
    """Above 0 exactly where every criterion is met."""
    return reduce(smaller, [criterion.margin(posterior) for criterion in required])


def null(s: Setting) -> Expr:
    return reduce(larger if s.benefit == BELOW else smaller, [criterion.threshold for criterion in s.criteria])


def for_new_data(look: Boundaries, data: Normal) -> Boundaries:
    """A later look, for the estimate from the data that come after these."""
    given = {estimate: data.mean, estimate_var: data.var, looks.next_var: look.var}
    success, futility = (
        None if end is None else looks.new_boundary.xreplace(given | {looks.boundary: end})
        for end in (look.success, look.futility)
    )
    return Boundaries(looks.new_data_var.xreplace(given), success, futility)


def futility_margins(s: Setting, look: int, last: Boundaries) -> list[Margin]:
    """Of the futility rules that a look has. Any one of them stops the trial."""
    j, given = suffixes(s)[look], s.given

    def of_estimate(data: Normal) -> Expr:
        return s.benefit * (sp.log(given[f"look_futility_hr{j}"]) - data.mean)

    def of_posterior(data: Normal) -> Expr:
        threshold = given["futility_threshold_hr" if "futility_threshold_hr" in given.names else "threshold_hr"]
        return Requirement(sp.log(threshold), given[f"look_futility_prob{j}"], s.benefit).margin(s.after(data))

    def of_prospect(data: Normal) -> Expr:
        rest = for_new_data(last, data)
        asked = Requirement(rest.success, given[f"look_futility_predictive{j}"], s.benefit)
        return asked.margin(s.after(data).predictive(rest.var))

    kinds = {"hr": of_estimate, "prob": of_posterior, "predictive": of_prospect}
    return [margin for kind, margin in kinds.items() if f"look_futility_{kind}{j}" in given.names]


def plan_of(s: Setting, obeying_futility: bool = True) -> Plan:
    """Its boundaries are outputs, each with a definition of its own."""
    stopping = s.given.numbered("look_futility_(?:hr|prob|predictive)") if obeying_futility else []
    return [
        Boundaries(var, of(f"critical_loghr{j}"), of(f"futility_loghr{j}") if j in stopping else None)
        for j, var in zip(suffixes(s) or [""], variances(s), strict=True)
    ]


# The chances of stopping.


def exactly(effect: Expr) -> Normal:
    return Normal(effect, sp.S.Zero)


def going_on(s: Setting, look: Boundaries) -> tuple[Expr, Expr]:
    """The lowest and the highest estimate with which the trial goes on."""
    if s.benefit == BELOW:
        return look.success, sp.oo if look.futility is None else look.futility
    return -sp.oo if look.futility is None else look.futility, look.success


def estimate_at(look: int) -> sp.Symbol:
    return sp.Symbol(f"estimate_{look + 1}", real=True)


def on_reaching(s: Setting, effect: Normal, plan: Plan, at: int, value: Callable[[Normal], Expr]) -> Expr:
    """`value` of the law of this look's estimate, integrated over the earlier estimates with which trials go on."""
    law, density = effect.predictive(plan[0].var), sp.S.One
    estimates = [estimate_at(look) for look in range(at)]
    for look, x in enumerate(estimates):
        density *= law.at(tails.density, x=x)
        given = {prior_mean: effect.mean, prior_var: effect.var, estimate: x, estimate_var: plan[look].var}
        given[looks.next_var] = plan[look + 1].var
        law = Normal(looks.next_mean.xreplace(given), looks.next_spread.xreplace(given))
    total = density * value(law)
    for x, earlier in zip(estimates, plan, strict=False):
        total = integral_between(x, total, *going_on(s, earlier))
    return total


def stop(s: Setting, effect: Normal, plan: Plan, at: int, boundary: Expr, side: int) -> Expr:
    """The chance of reaching a look, and of being beyond this boundary there."""
    return on_reaching(s, effect, plan, at, lambda law: law.at(tails.tail, x=boundary, side=side))


# Spending.


def _spent_by(s: Setting, plan: Plan, look: int, planned_last_var: Expr) -> Expr:
    """The time is the look's share of the information that was planned. The last look spends all that is left."""
    cap = s.given["max_type_1_error"]
    if look == len(plan) - 1:
        return cap
    function = list(looks.SPENDING.values())[int(s.example["spending"]) - 1]
    given = {looks.cap: cap, looks.time: smaller(planned_last_var / plan[look].var, sp.S.One)}
    return function.xreplace(given | ({looks.gamma: s.given["spending_gamma"]} if function.has(looks.gamma) else {}))


def overspending(s: Setting, plan: Plan, look: int, boundary: Expr, planned_last_var: Expr) -> Expr:
    """0 where the chance of a first success at this look, at the null and without futility, is what it may spend."""
    without_futility = [each._replace(futility=None) for each in plan]
    chance = stop(s, exactly(null(s)), without_futility, look, boundary, s.benefit)
    before = _spent_by(s, plan, look - 1, planned_last_var) if look else 0
    return chance - (_spent_by(s, plan, look, planned_last_var) - before)
