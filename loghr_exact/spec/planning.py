"""The sizes and rules of a design's looks, read from the inputs. Thresholds come mirrored where benefit is above."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..engine.decisions import Criterion
from ..engine.looks import CLOSEST_LOOKS, Rule
from ..engine.mixture import BELOW, Mixture
from ..engine.parts import Normal
from ..generated import kernels
from ..numeric.ops import Num
from .domains import HWANG_SHIH_DECANI, OBRIEN_FLEMING, POCOCK, SPENDING
from .forms import Values


class Size(NamedTuple):
    """Of a look, with the input that gave it."""

    name: str
    given: Num
    var: Num

    @property
    def events(self) -> Num | None:
        return self.given if "_events" in self.name else None


def size_from(values: Values, name: str) -> Size:
    """From an input that holds events or an se."""
    given = values[name]
    if "_events" not in name:
        return Size(name, given, given * given)
    return Size(name, given, kernels.events_variance(values.ops, given, values["trial_allocation"]))


def planned_size(values: Values, j: str) -> Size:
    return size_from(values, f"look_events{j}" if f"look_events{j}" in values else f"look_se{j}")


def look_size(values: Values, j: str) -> Size:
    """What the look really had, if that was given."""
    observed = f"look_observed_events{j}"
    return size_from(values, observed) if observed in values else planned_size(values, j)


def size_of_data(values: Values, j: str, estimate_var: Num) -> Size:
    """Of the look that the data are at."""
    observed = f"look_observed_events{j}"
    if observed not in values:
        by_se = Size("the trial's se", values.ops.sqrt(estimate_var), estimate_var)
        return size_from(values, "trial_events") if "trial_events" in values else by_se
    if "trial_events" in values:
        message = f"trial_events = {{}} and {observed} = {{}}: the data are at that look, so these must be equal"
        events = values["trial_events"], values[observed]
        values.ops.require(events[0] == events[1], message, *events)
    return size_from(values, observed)


def check_sizes_rise(values: Values, sizes: Sequence[Size]) -> None:
    for earlier, later in pairwise(sizes):
        pair, given = f"{earlier.name} = {{}} and {later.name} = {{}}", (earlier.given, later.given)
        rise = (
            "the looks must rise. Events are cumulative, so each look has more, and a smaller se, than the one before"
        )
        if not earlier.name.startswith("look_") or "observed" in earlier.name:
            rise += ". If a look overran the next, record the next look's events too, or name it as that look"
        values.ops.require(later.var < earlier.var, f"{pair}: {rise}", *given)
        too_close = f"{pair}: a look must add at least one part in {CLOSEST_LOOKS:,} to the information"
        values.ops.require(CLOSEST_LOOKS * (earlier.var - later.var) >= earlier.var, too_close, *given)


def rule_of(
    values: Values, j: str, criteria: Sequence[Criterion], futility_threshold: Num, mirrored: Callable[[Num], Num]
) -> Rule:
    """At the look's planned size, and before any spending."""
    ops, (first, *further) = values.ops, criteria
    if (own := f"look_success_prob{j}") in values:
        criteria = [] if ops.holds(values[own] == 1) else [first._replace(probability=values[own]), *further]

    def unless_zero(name: str) -> Num | None:
        return values[name] if name in values and not ops.holds(values[name] == 0) else None

    least, hr = unless_zero(f"look_futility_prob{j}"), f"look_futility_hr{j}"
    return Rule(
        planned_size(values, j).var,
        criteria,
        futility=None if least is None else Criterion(futility_threshold, least),
        futility_estimate=mirrored(ops.log(values[hr])) if hr in values else None,
        futility_predictive=unless_zero(f"look_futility_predictive{j}"),
    )


def spending_function(values: Values) -> int:
    function = next(code for _, code in SPENDING.words if values.ops.holds(values["spending"] == code))
    if (function == HWANG_SHIH_DECANI) != ("spending_gamma" in values):
        message = "spending=hwang-shih-decani needs spending_gamma, such as -4, and no other function takes it"
        values.ops.require(False, message)
    return function


def _spent_by(values: Values, time: Num) -> Num:
    """The type I error that may be spent once this share of the planned information is in."""
    ops, cap, function = values.ops, values["max_type_1_error"], spending_function(values)
    if function == OBRIEN_FLEMING:
        return kernels.obrien_fleming_spent(ops, cap, time)
    if function == POCOCK:
        return kernels.pocock_spent(ops, cap, time)
    gamma = values["spending_gamma"]
    return cap * time if ops.holds(gamma == 0) else kernels.hwang_shih_decani_spent(ops, cap, time, gamma)


def with_spending(values: Values, prior: Mixture, rules: Sequence[Rule], planned_last_var: Num) -> list[Rule]:
    """Each look asks for the posterior probability at its boundary. One that has nothing left to spend asks nothing."""
    from ..engine.spending import spent_boundaries  # It loads NumPy, which closed forms do without.

    ops, null = values.ops, rules[0].criteria[0].threshold
    early = [rule for rule in rules[:-1] if ops.exceeds(rule.var, planned_last_var)]
    spent = [*(_spent_by(values, planned_last_var / rule.var) for rule in early), values["max_type_1_error"]]
    boundaries = spent_boundaries(ops, [rule.var for rule in rules[: len(spent)]], spent, null)

    def asking(rule: Rule, boundary: Num) -> Rule:
        posterior = prior.update(Normal(ops, boundary, rule.var))
        posterior.check_weights()
        posterior.check_resolves(null)
        return rule._replace(criteria=[Criterion(null, posterior.tail(null, BELOW))], boundary=boundary)

    return [*map(asking, rules, boundaries), *(rule._replace(criteria=[]) for rule in rules[len(spent) :])]
