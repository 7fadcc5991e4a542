"""The outputs that follow from the decision rule: decisions, tipping points, boundaries and operating characteristics.

The searches and integrals load NumPy, which closed forms do without. So each is imported where it is used.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ..engine import decisions, looks
from ..engine.boundaries import Boundaries
from ..engine.mixture import ABOVE, BELOW
from ..generated import kernels
from ..numeric.ops import Num
from . import declaring
from .analysis import Analysis
from .declaring import SEARCH, Column, Group, Output, Table, location, probability, ratio, size, under
from .estimation_outputs import ESTIMATION
from .forms import HISTORY
from .planning import Size
from .sizing_outputs import SIZING


def _success(a: Analysis) -> Num | None:
    if not (rule := a.rule_now):
        return None
    success = decisions.success(a.with_benefit_below(a.current), rule.criteria) if rule.criteria else a.ops.zero
    if a.estimate and rule.criteria and rule.can_be_futile:
        message = (
            f"the boundaries cross at look {a.place.look}: these data meet the rules for both success and futility"
        )
        a.ops.require(success * a.futility == 0, message)
    return success


def _tipping_weight(a: Analysis) -> Num | None:
    if not (a.rule_now and a.rule_now.criteria):
        return None
    estimate = a.with_benefit_below(a.estimate) if a.estimate else None
    return decisions.tipping_weight(
        a.with_benefit_below(a.informative), a.with_benefit_below(a.vague), estimate, a.rule_now.criteria
    )


def _tipping_precision(a: Analysis) -> Num | None:
    from ..engine.crossings import Linked, tipping_precision

    assert a.estimate
    if not (a.rule_now and a.rule_now.criteria):
        return None
    robustification = (a["borrow_weight"], a.with_benefit_below(a.vague)) if a.layout.robust else ()
    linked = Linked(a.with_benefit_below(a.read(HISTORY)), a.with_benefit_below(a.estimate), robustification)
    return tipping_precision(linked, a.rule_now.criteria)


def _boundary_of(a: Analysis, look: Boundaries | None, side: int) -> Num | None:
    boundary = look.boundary(side) if look else None
    return None if boundary is None else a.mirrored_if_above(boundary)


def _boundary(a: Analysis, index: int = -1, side: int = BELOW) -> Num | None:
    """By default, that for success at the final analysis."""
    return _boundary_of(a, a.design.looks[index], side)


def _se(a: Analysis, index: int = -1) -> Num:
    return a.ops.sqrt(a.rules[index].var)


def _null(a: Analysis) -> Num:
    return decisions.null_effect(a.ops, a.criteria)


def _power_at(design: looks.Design, effect: Num) -> Num:
    return design.power(design.stops(effect))


def _expected_events(a: Analysis) -> Num:
    def events(size: Size) -> Num:
        return (
            kernels.events_of_variance(a.ops, size.var, a["trial_allocation"]) if size.events is None else size.events
        )

    return looks.expected_events(a.stops, list(map(events, a.sizes)))


def _predictive_success(a: Analysis) -> Num:
    assert a.estimate
    rest, updated = a.rest_of_trial, a.design_prior.update(a.estimate)
    updated.check_weights()
    return rest.assurance(a.with_benefit_below(updated))


def _average_type_1_error(a: Analysis) -> Num:
    from ..engine.characteristics import average_type_1_error

    return average_type_1_error(a.design, a.with_benefit_below(a.design_prior), _null(a))


def _calibrated_weight(a: Analysis) -> Num | None:
    from ..engine.calibration import Capped, calibrated_weight

    capped = Capped.of(a.ops, a.rules, a["max_type_1_error"])
    return calibrated_weight(a.with_benefit_below(a.informative), a.with_benefit_below(a.vague), capped)


def _calibrated_success_prob(a: Analysis) -> Num | None:
    from ..engine.calibration import Capped, calibrated_success_prob

    named = zip(a.layout.looks or [""], a.rules, strict=True)
    free = [f"look_success_prob{j}" not in a for j, rule in named if rule.criteria]
    return calibrated_success_prob(
        a.with_benefit_below(a.prior), Capped.of(a.ops, a.rules, a["max_type_1_error"]), free
    )


_STOPS = ("critical", "success", BELOW), ("futility", "futility", ABOVE)
_DESIGN: dict[str, Any] = {"flipped": None, "shown": "design"}
_OVER_LOOKS: dict[str, Any] = {**_DESIGN, "over_looks": True}
_TIPPING: dict[str, Any] = {"flipped": None, "shown": "request", "may_be_none": True}
_SCAN = _TIPPING | SEARCH
_CALIBRATED: dict[str, Any] = {**_OVER_LOOKS, "may_be_none": True, "cost": 32}


def _boundaries() -> Iterator[Output]:
    each: dict[str, Any] = {"needs": (declaring.LOOKS,), "may_be_none": True, **_DESIGN}
    final: dict[str, Any] = each | {"needs": (declaring.SIZE,)}
    meaning = "the estimated log hazard ratio beyond which every success criterion is met, at the final analysis"
    yield location("critical_loghr", meaning, _boundary, least_scale=_se, **final)
    yield ratio(
        "critical_hr",
        "the success boundary of the final analysis as a hazard ratio, exp `critical_loghr`",
        _boundary,
        column=Column(Table.ERROR_RATES, 1, "Critical HR"),
        **final,
    )
    for name, stop, side in _STOPS:
        compute = partial(_boundary, side=side)
        meaning = f"the estimated log hazard ratio beyond which look j stops for {stop}, if it can"
        yield location(f"{name}_loghr_j", meaning, compute, least_scale=_se, **each)
        yield ratio(
            f"{name}_hr_j", f"the {stop} boundary of look j as a hazard ratio, exp `{name}_loghr_j`", compute, **each
        )


_AT_A_LOOK: dict[str, Any] = {"flipped": None, "needs": (declaring.LOOKS, declaring.ESTIMATE), "by_look": True}
DECISIONS = [
    size(
        "current_look",
        "the look that the data are at, named or inferred; 0 between looks",
        lambda a: a.ops.one * a.place.certain_look,
        needs=(declaring.LOOKS, declaring.ESTIMATE),
        whole=True,
    ),
    probability(
        "success",
        "1 if every success criterion is met, else 0; none between looks",
        _success,
        None,
        whole=True,
        may_be_none=True,
        by_look=True,
    ),
    probability(
        "futility",
        "1 if the futility rule of the look that the data are at is met, else 0; none between looks",
        lambda a: a.futility,
        whole=True,
        may_be_none=True,
        **_AT_A_LOOK,
    ),
    *(
        ratio(
            f"current_{name}_hr",
            f"the {stop} boundary of the look that the data are at, as a hazard ratio, at the size that they have",
            lambda a, side=side: _boundary_of(a, a.look_now, side),
            may_be_none=True,
            **_AT_A_LOOK,
        )
        for name, stop, side in _STOPS
    ),
]
OF_THE_DESIGN = [
    *under(
        Group.BORROWING,
        probability(
            "tipping_weight",
            "the smallest `borrow_weight` at which the decision changes, if any",
            _tipping_weight,
            needs=(declaring.VAGUE, declaring.STATED_BARS),
            by_look=True,
            **_TIPPING,
        ),
        size(
            "tipping_precision",
            "the smallest positive `precision` at which the decision changes, if any",
            _tipping_precision,
            needs=(declaring.COMMENSURATE, declaring.ESTIMATE, declaring.STATED_BARS),
            by_look=True,
            **_SCAN,
        ),
    ),
    *under(
        Group.DESIGN,
        *_boundaries(),
        probability(
            "required_prob_j",
            "the posterior probability of benefit that look j asks for; 1 if it cannot stop for success",
            lambda a, j: a.rules[j].criteria[0].probability if a.rules[j].criteria else a.ops.one,
            needs=(declaring.LOOKS,),
            **_DESIGN | {"shown": "spending"},
        ),
        probability(
            "type_1_error",
            "probability of success at the null (the criteria's least beneficial threshold), ignoring futility stops",
            lambda a: _power_at(a.design.without_futility, _null(a)),
            column=Column(Table.ERROR_RATES, 2, "Type I error"),
            needs=(declaring.SIZE,),
            **_OVER_LOOKS,
        ),
        probability(
            "type_1_error_binding",
            "probability of success at the null, if the futility stops are obeyed",
            lambda a: _power_at(a.design, _null(a)),
            column=Column(Table.ERROR_RATES, 3, "The same, if futility binds"),
            needs=(declaring.SIZE,),
            **_OVER_LOOKS | {"shown": "looks"},
        ),
        probability(
            "power",
            "probability of success if the hazard ratio is `true_hr`",
            lambda a: a.design.power(a.stops),
            column=Column(Table.ERROR_RATES, 5, "Power"),
            needs=(declaring.SIZE, declaring.TRUE_HR),
            **_OVER_LOOKS,
        ),
        *(
            probability(
                f"stop_{reason}_j",
                f"probability of stopping for {reason} at look j, at `true_hr`",
                lambda a, j, side=side: a.stops.get((j, side), a.ops.zero),
                needs=(declaring.LOOKS, declaring.TRUE_HR),
                **_OVER_LOOKS,
            )
            for _, reason, side in _STOPS
        ),
        size(
            "expected_events",
            "mean number of events when the trial ends, at `true_hr`",
            _expected_events,
            column=Column(Table.ERROR_RATES, 7, "Expected events"),
            needs=(declaring.LOOKS, declaring.TRUE_HR),
            **_OVER_LOOKS,
        ),
        probability(
            "assurance",
            "probability of success under the design prior, which by default is the analysis prior",
            lambda a: a.design.assurance(a.with_benefit_below(a.design_prior)),
            column=Column(Table.ERROR_RATES, 6, "Assurance"),
            needs=(declaring.SIZE, declaring.TRUTH),
            **_OVER_LOOKS,
        ),
    ),
    *under(
        Group.REST_OF_TRIAL,
        probability(
            "conditional_power",
            "probability of success at a later look, given the data so far, at `true_hr`",
            lambda a: _power_at(a.rest_of_trial, a.true_effect),
            needs=(declaring.LOOKS, declaring.ESTIMATE, declaring.TRUE_HR),
            by_look=True,
            **_OVER_LOOKS,
        ),
        probability(
            "predictive_success",
            "probability of success at a later look, under the design prior updated by the data so far",
            _predictive_success,
            needs=(declaring.LOOKS, declaring.ESTIMATE),
            by_look=True,
            **_OVER_LOOKS,
        ),
    ),
    *under(
        Group.DESIGN,
        *SIZING,
        *ESTIMATION,
        probability(
            "average_type_1_error",
            "probability of success under the design prior, given that θ is on the null side",
            _average_type_1_error,
            nested=True,
            column=Column(Table.ERROR_RATES, 4, "Average type I error"),
            needs=(declaring.SIZE, declaring.TRUTH),
            **_OVER_LOOKS | SEARCH,
        ),
        probability(
            "calibrated_weight",
            "the largest `borrow_weight` whose `type_1_error` is at most `max_type_1_error`, if any",
            _calibrated_weight,
            needs=(declaring.SIZE, declaring.VAGUE, declaring.CAP, declaring.STATED_BARS),
            **_CALIBRATED,
        ),
        probability(
            "calibrated_success_prob",
            "the smallest `success_prob` whose `type_1_error` is at most `max_type_1_error`, if any",
            _calibrated_success_prob,
            needs=(declaring.SIZE, declaring.CAP, declaring.STATED_BARS),
            **_CALIBRATED,
        ),
    ),
]
