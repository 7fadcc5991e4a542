"""The known mistakes with a trial's size, its interim looks and `benefit`."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from ...engine.boundaries import Boundaries, Stops
from ...engine.looks import CLOSEST_LOOKS, Design, Rule, expected_events, look_of
from ...engine.mixture import Mixture, total
from ...generated import kernels
from ...lazy import lazy
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from ...spec.layout import Layout
from ...spec.placing import NEAR_PERCENT, Place
from ...spec.planning import look_size
from .changed_steps import Change, Mistake, Slip, in_shape_of, parts_to, true_output, variance_to
from .targets import has


def _has_interims(layout: Layout) -> bool:
    return len(layout.looks) > 1


def _has_interims_by_events(layout: Layout) -> bool:
    return _has_interims(layout) and f"look_events{layout.looks[0]}" in layout.given


class _Unconditional(Design):
    """Each look's chances as if it were the only one."""

    def alone(self, effect: Num) -> list[Stops]:
        return [
            {(index, side): chance for (_, side), chance in Design(self.ops, [look]).stops(effect).items()}
            for index, look in self.active.items()
        ]

    def stops(self, effect: Num) -> Stops:
        return {key: chance for stops in self.alone(effect) for key, chance in stops.items()}

    @lazy
    def without_futility(self) -> Design:
        return type(self)(self.ops, [look._replace(futility=None) for look in self.looks])


class _Independent(_Unconditional):
    def stops(self, effect: Num) -> Stops:
        found: Stops = {}
        running = self.ops.one
        for stops in self.alone(effect):
            found |= {key: running * chance for key, chance in stops.items()}
            running = running * (1 - total(stops.values()))
        return found


def _design_as(kind: type[Design]) -> dict[str, Change]:
    return {"design": lambda a, design: kind(a.ops, design.looks)}


def _added_up(_: Analysis, rules: Sequence[Rule]) -> list[Rule]:
    informations = accumulate(1 / rule.var for rule in rules)
    return [rule._replace(var=1 / information) for rule, information in zip(rules, informations, strict=True)]


def _events_of_the_rules(a: Analysis) -> Num:
    return expected_events(a.stops, [kernels.events_of_variance(a.ops, r.var, a["trial_allocation"]) for r in a.rules])


def _boundaries_from(analysed: Callable[[Analysis, int], tuple[Mixture, Num]]) -> dict[str, Change]:
    """`analysed` gives the prior and the estimate's variance that a look's posterior is made from."""

    def design(a: Analysis, _: Design) -> Design:
        def look(index: int, last: Boundaries | None = None) -> Boundaries:
            rule, (prior, var) = a.rules[index], analysed(a, index)
            return look_of(a.with_benefit_below(prior), rule._replace(var=var), index + 1, last)._replace(var=rule.var)

        last = look(interims := len(a.rules) - 1)
        return Design(a.ops, [*(look(index, last) for index in range(interims)), last])

    return {"design": design}


def _stage_alone(a: Analysis, index: int) -> tuple[Mixture, Num]:
    later = (kernels.new_data_variance(a.ops, one.var, other.var) for one, other in pairwise(a.rules))
    return a.prior, [a.rules[0].var, *later][index]


def _prior_repeated(a: Analysis, index: int) -> tuple[Mixture, Num]:
    return parts_to(variance_to(lambda _, var: var / (index + 1)))(a, a.prior), a.rules[index].var


def _last_reached(a: Analysis, _: Place) -> Place:
    """Data that have reached no look are judged as the first."""
    assert a.estimate
    var = a.estimate.var
    sizes = (look_size(a, j) for j in a.layout.looks)
    reached = sum(not a.ops.exceeds(CLOSEST_LOOKS * (var - size.var), size.var) for size in sizes)
    return Place(max(reached, 1), reached)


def _events_without_the_cap(a: Analysis) -> Num | None:
    uncapped = {name: value for name, value in a.values.items() if name != "max_type_1_error"}
    return true_output("events_needed")(type(a)(a.layout, uncapped, a.ops))


def _always(name: str, form: str, percent: int) -> Slip:
    return Slip(form, inputs={name: lambda a, given: in_shape_of(given, a.ops.one * percent / 100)})


DESIGN_MISTAKES = [
    Mistake(
        "target-power-ignored",
        "Size the trial for the target_power that is given, not for a fixed one.",
        *(_always("target_power", f"the target power is always {percent}%", percent) for percent in (80, 90)),
    ),
    Mistake(
        "allocation-ignored",
        "With a share r of the patients on treatment, the variance is 1 / (events · r · (1 - r)), not 4 / events.",
        _always("trial_allocation", "the allocation is always 1:1", 50),
    ),
    Mistake(
        "looks-independent",
        "The looks share their data: two estimates have the correlation sqrt(fewer events / more events).",
        Slip("the looks' own chances are multiplied", stages=_design_as(_Independent), when=_has_interims),
        Slip("each look is taken as the only one", stages=_design_as(_Unconditional), when=_has_interims),
    ),
    Mistake(
        "events-not-cumulative",
        "look_events_j counts all the events so far, and each look's posterior uses all of them.",
        *(
            Slip(
                f"the looks' {size} read as increments and added up",
                stages={"rules": _added_up},
                outputs={"expected_events": _events_of_the_rules},
                when=when,
            )
            for size, when in (("events are", _has_interims_by_events), ("information is", _has_interims))
        ),
        *(
            Slip("a look has only the events since the last", stages=_boundaries_from(_stage_alone), when=when)
            for when in (_has_interims, _has_interims_by_events)
        ),
    ),
    Mistake(
        "prior-counted-again",
        "Update the original prior with all the data so far, or the last posterior with the new data only.",
        Slip(
            "the prior's information is added again at each look",
            stages=_boundaries_from(_prior_repeated),
            when=lambda layout: _has_interims(layout) and not layout.continuous,
        ),
    ),
    Mistake(
        "futility-taken-as-binding",
        "type_1_error ignores the futility stops, since a trial may overrule them; type_1_error_binding obeys them.",
        Slip(
            "the type I error obeys the futility stops",
            outputs={"type_1_error": true_output("type_1_error_binding")},
            when=_has_interims,
        ),
    ),
    Mistake(
        "last-look-reached",
        f"The data are at the look that trial_look names, or else at one within {NEAR_PERCENT}% of their size. "
        "Between looks no decision is due.",
        Slip(
            "the data are at the last look whose information they have reached",
            stages={"place": _last_reached},
            when=lambda layout: layout.looks and layout.has_estimate,
        ),
    ),
    Mistake(
        "cap-ignored",
        "With max_type_1_error, raise success_prob at each size as far as the cap needs, and then take the power.",
        Slip(
            "the trial is sized without the cap on its type I error",
            outputs={"events_needed": _events_without_the_cap},
            when=lambda layout: "max_type_1_error" in layout.given and not layout.spends,
        ),
    ),
    Mistake(
        "benefit-ignored",
        "With benefit=above, success is prob_above > success_prob, and every boundary is on the other side.",
        Slip("benefit is always below", stages={"is_mirrored": lambda a, _: False}, when=has("benefit")),
    ),
]
