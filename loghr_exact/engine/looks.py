"""A design's looks: their boundaries on the estimate, and the chance of stopping at each. Benefit is below."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..generated import kernels
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from .boundaries import Boundaries, Stops
from .decisions import Criterion, critical_value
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

    def converted(self, ops: Ops) -> "Rule":
        criteria = [criterion.converted(ops) for criterion in self.criteria]
        return Rule(ops.cast(self.var), criteria, self.futility and self.futility.converted(ops))


def look_of(prior: Mixture, rule: Rule, number: int) -> Boundaries:
    ops, (var, criteria, hopeless) = prior.ops, rule
    success = critical_value(prior, var, criteria) if criteria else None
    if hopeless is None:
        return Boundaries(var, success, None)
    if len(criteria) == 1 and all(map(ops.same, hopeless, criteria[0])):
        return Boundaries(var, success, success)
    futility = critical_value(prior, var, [hopeless])
    if success is not None:
        message = (
            f"the boundaries cross at look {number}: some estimates would stop the trial for both success and "
            "futility. Lower its look_futility_prob, or bring futility_threshold_hr nearer to threshold_hr"
        )
        ops.require((success > futility) == 0, message)
    return Boundaries(var, success, futility)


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
        return Design(prior.ops, [look_of(prior, rule, number) for number, rule in enumerate(rules, 1)])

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
