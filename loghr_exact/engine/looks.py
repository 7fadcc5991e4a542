"""A design's looks: their boundaries on the estimate, and the chance of stopping at each. Benefit is below."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError
from ..generated import kernels
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from .boundaries import Boundaries, Stops
from .decisions import DECISION_NOISE, Criterion, critical_value, falls_short
from .futility import Prospect, predictive_boundary
from .mixture import ABOVE, BELOW, Mixture, total
from .parts import Normal

if TYPE_CHECKING:
    from .paths import Paths

CLOSEST_LOOKS = 10**7
"""A look adds at least one part in this to the information. The work grows as the root of it."""


class Rule(NamedTuple):
    """What a look asks of the posterior. Without criteria it cannot stop for success."""

    var: Num
    criteria: Sequence[Criterion]
    futility: Criterion | None = None
    """The trial stops if even this is not met."""
    futility_estimate: Num | None = None
    """It also stops if the estimate is above this,"""
    futility_predictive: Num | None = None
    """or if the chance of success at the last look is below this."""
    boundary: Num | None = None
    """The success boundary, where a spending function has fixed it. The criteria then follow from it."""

    def converted(self, ops: Ops) -> "Rule":
        criteria = [criterion.converted(ops) for criterion in self.criteria]
        numbers = (x if x is None else ops.cast(x) for x in self[3:])
        return Rule(ops.cast(self.var), criteria, self.futility and self.futility.converted(ops), *numbers)

    @property
    def can_be_futile(self) -> bool:
        return any(stop is not None for stop in (self.futility, self.futility_estimate, self.futility_predictive))

    def has_one_bar(self, ops: Ops) -> bool:
        """Whether it stops for futility exactly where it does not succeed."""
        return bool(self.futility and len(self.criteria) == 1 and all(map(ops.same, self.futility, self.criteria[0])))

    def prospect(self, ops: Ops, last: Boundaries | None) -> Prospect | None:
        if self.futility_predictive is None:
            return None
        if last is None or last.success is None:
            raise InputError(
                "look_futility_predictive is the chance of success at the last look, but that look cannot succeed"
            )
        return Prospect(self.futility_predictive, last.success, last.var)

    def is_futile(self, posterior: Mixture, estimate: Normal, last: Boundaries | None) -> Num:
        """1 if any of its futility rules is met, else 0."""
        ops = posterior.ops
        met = [falls_short(posterior, self.futility)] if self.futility else []
        if (limit := self.futility_estimate) is not None and not ops.same(estimate.mean, limit):
            ops.check_sign(estimate.mean - limit, DECISION_NOISE)
            met.append(ops.where(ops.sign(estimate.mean - limit) > 0, ops.one, ops.zero))
        if prospect := self.prospect(ops, last):
            message = "the data have the last look's information, so there is no predictive probability to stop on"
            ops.require(estimate.var > prospect.last_var, message)
            met.append(falls_short(*prospect.of_new_data(posterior, estimate)))
        return reduce(ops.maximum, met) if met else ops.zero


def look_of(prior: Mixture, rule: Rule, number: int, last: Boundaries | None = None) -> Boundaries:
    """`last` is the last look, which only futility on the predictive probability needs."""
    ops, var, criteria = prior.ops, rule.var, rule.criteria
    success = rule.boundary
    if success is None and criteria:
        success = critical_value(prior, var, criteria)
    ends = [] if rule.futility_estimate is None else [rule.futility_estimate]
    if rule.futility:
        ends.append(
            success if rule.has_one_bar(ops) and success is not None else critical_value(prior, var, [rule.futility])
        )
    if prospect := rule.prospect(ops, last):
        ends.append(predictive_boundary(prior, var, prospect))
    futility = reduce(ops.minimum, ends) if ends else None
    if success is not None and futility is not None and futility is not success:
        message = (
            f"the boundaries cross at look {number}: some estimates would stop the trial for both success and "
            "futility. Ease its futility rule, or bring futility_threshold_hr nearer to threshold_hr"
        )
        ops.require((success > futility) == 0, message)
    return Boundaries(var, success, futility)


def solved_together(prior: Mixture, rules: Sequence[Rule]) -> Sequence[Rule]:
    """The same rules, with the boundaries of their probabilities already found, where one search for all is quicker."""
    if not prior.is_continuous_in_floats:
        return rules
    from .together import critical_values  # It loads NumPy, which closed forms do without.

    ops = prior.ops
    for_success = [rule.criteria if rule.boundary is None else [] for rule in rules]
    for_futility = [[rule.futility] if rule.futility and not rule.has_one_bar(ops) else [] for rule in rules]
    wanted = list(zip(rules, for_success, for_futility, strict=True))
    found = iter(critical_values(prior, [(rule.var, c) for rule, one, other in wanted for c in (*one, *other)]))
    solved = []
    for rule, criteria, futility in wanted:
        if criteria:
            rule = rule._replace(boundary=reduce(ops.minimum, [next(found) for _ in criteria]))
        if futility:
            ends = [end for end in (next(found), rule.futility_estimate) if end is not None]
            rule = rule._replace(futility=None, futility_estimate=reduce(ops.minimum, ends))
        solved.append(rule)
    return solved


class Design:
    def __init__(self, ops: Ops, looks: Sequence[Boundaries]) -> None:
        self.ops, self.looks = ops, looks
        self.active: dict[int, Boundaries] = {}
        """The looks that can be reached and can stop the trial. The others change nothing."""
        for index, look in enumerate(looks):
            if look.success is not None or look.futility is not None:
                self.active[index] = look
                if look.success is look.futility:
                    break
        self.known_paths: dict[object, Paths] = {}
        """What the recursion gave, which every true effect can use again."""

    @staticmethod
    def of(prior: Mixture, rules: Sequence[Rule]) -> "Design":
        rules = solved_together(prior, rules)
        last = [look_of(prior, rule, len(rules)) for rule in rules[-1:]]
        interims = [look_of(prior, rule, number, *last) for number, rule in enumerate(rules[:-1], 1)]
        return Design(prior.ops, interims + last)

    @lazy
    def without_futility(self) -> "Design":
        if all(look.futility is None for look in self.looks):
            return self
        return Design(self.ops, [look._replace(futility=None) for look in self.looks])

    def after(self, estimate: Normal, first: int) -> "Design":
        """The looks from `first` on, as a design for the data that are yet to come."""
        ops = self.ops

        def for_new_data(look: Boundaries) -> Boundaries:
            success, futility = (
                None if end is None else kernels.new_data_boundary(ops, estimate.mean, estimate.var, look.var, end)
                for end in (look.success, look.futility)
            )
            var = kernels.new_data_variance(ops, estimate.var, look.var)
            return Boundaries(var, success, success if look.futility is look.success else futility)

        return Design(ops, [for_new_data(look) for look in self.looks[first:]])

    def established(self, truth: Mixture, compute: Callable[["Paths"], Stops], *further_effects: Num) -> Stops:
        """What `compute` finds, on paths that suit the true effects that `truth` gives, and any further ones."""
        from .paths import on_paths  # It loads NumPy, which one look does without.

        return on_paths(self.ops, self.active, self.known_paths, truth, further_effects, compute)

    def _at_first_look(self, truth: Mixture, sides: Sequence[int]) -> Stops:
        stops = {}
        for index, look in self.active.items():
            estimate = truth.predictive(look.var)
            for side in sides:
                if (boundary := look.boundary(side)) is not None:
                    estimate.check_resolves(boundary)
                    stops[index, side] = estimate.tail(boundary, side)
        return stops

    def stops(self, effect: Num) -> Stops:
        """At a true effect."""
        ops = self.ops
        truth = Mixture.of(Normal(ops, effect, ops.zero))
        if len(self.active) <= 1:
            return self._at_first_look(truth, (BELOW, ABOVE))
        return self.established(truth, lambda paths: paths.stops(ops, effect, ops.zero))

    def power(self, stops: Stops) -> Num:
        successes = [chance for (_, side), chance in stops.items() if side == BELOW]
        return self.ops.probability(total(successes)) if successes else self.ops.zero

    def assurance(self, truth: Mixture) -> Num:
        if len(self.active) <= 1 or all(look.success is None for look in self.looks):
            return self.power(self._at_first_look(truth, (BELOW,)))

        def compute(paths: "Paths") -> Stops:
            return {(0, BELOW): truth.average([part.expect(paths.success) for _, part in truth.terms])}

        return self.power(self.established(truth, compute))


def expected_events(stops: Stops, events: Sequence[Num]) -> Num:
    """The most events, less what each early stop saves."""
    most = events[-1]
    savings = [(most - events[index]) * chance for (index, _), chance in stops.items() if index < len(events) - 1]
    return most - total(savings) if savings else most
