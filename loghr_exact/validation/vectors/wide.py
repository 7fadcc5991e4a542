"""Vectors that take every input over its real range, and models to one and to many components."""

import math

from ...spec import domains
from ...spec.inputs import domain_of
from ...spec.models import Model
from .drawing import (
    USUAL_GROUPS,
    Entries,
    Inputs,
    drawn,
    has_free_groups,
    in_conflict,
    input_names,
    numbered,
    own_names,
    stratified,
    stripped,
    takes_judgements,
    with_whole_weights,
)
from .ranges import real_range_of

MOST_GROUPS = 12
_SIZING = ["target_power", "trial_allocation"]
_WIDE = 24
_RISING = ("prior_hr_lower", "prior_hr_upper"), ("prior_hr_1", "prior_hr_2"), ("prior_p_1", "prior_p_2")
_MOST_CONFLICT = 4
"""In predictive sd. More belongs to the hard tier."""
_EDGES = {
    domains.PRECISION: (0.0, math.inf),
    domains.NOT_NEGATIVE: (0.0,),
    domains.SHARE: (0.0, 1.0),
    domains.POSITIVE_OR_INFINITE: (math.inf,),
    domains.SHAPE: (0.3, 0.5, 0.503, 0.75, 1.0, 1.25, 2.0),  # The mean exists above 0.5, the variance above 1.
}
"""Where a formula changes its kind."""
_DISCOUNTS = {
    "ordinary": [(1, 1, 1), (1, 0), (0, 0.5, 1), (1, 0.4, 0, 0)],
    "hard": [(0,), (0, 0, 0), (1e-12, 3e-12), (1e-12, 0, 1)],
}


def wide_names(model: Model, groups: int, robust: bool) -> list[str]:
    return input_names(model, groups, () if robust else ("robustification",)) + _SIZING


def drawn_widely(
    model: Model, series: str, number: int = 0, of: int = 1, groups: int = 2, robust: bool = False
) -> Inputs:
    """One of a series of `of` vectors that between them cover the real range of each input."""

    def value(name: str) -> float:
        return real_range_of(name).at(stratified(model, series, number, of, name))

    inputs = with_whole_weights({name: value(name) for name in wide_names(model, groups, robust)})
    for low, high in _RISING:
        if low in inputs:
            smaller, larger = sorted((inputs[low], inputs[high]))
            inputs |= {low: smaller, high: round(larger + 0.015, 3)}  # Never equal.
    if model.own_inputs:
        least, most = (in_conflict(model, inputs, side * _MOST_CONFLICT)["trial_loghr"] for side in (-1, 1))
        inputs["trial_loghr"] = min(max(inputs["trial_loghr"], least), most)
    return inputs


def real_ranges(model: Model) -> Entries:
    for number in range(_WIDE):
        groups, robust = 1 + number // 2 % USUAL_GROUPS, number % 2 == 1
        inputs = drawn_widely(model, "wide", number, _WIDE, groups, robust)
        yield f"wide-{number + 1:02}", "every input anywhere in its real range", inputs


def many_groups(model: Model) -> Entries:
    for groups in (5, 7, 10, MOST_GROUPS) if has_free_groups(model) else ():
        for robust in (False, True):
            key = f"{groups}-groups" + "-robust" * robust
            yield key, f"{groups} components or studies", drawn_widely(model, key, groups=groups, robust=robust)


def extreme_designs(model: Model) -> Entries:
    for name, extremes in (("target_power", (0.1, 0.9999)), ("trial_allocation", (0.02, 0.98))):
        for extreme in extremes:
            key = f"{name}={extreme}"
            inputs = drawn_widely(model, key, robust=extreme > 0.5)
            yield key, f"an extreme {name}", inputs | {"threshold_hr": 1.0, "true_hr": 0.7, name: extreme}
    if takes_judgements(model):
        inputs = drawn_widely(model, "falling")
        swapped = {name: inputs[other] for pair in _RISING[1:] for name, other in (pair, pair[::-1])}
        yield "falling", "the higher quantile comes first", inputs | swapped


def edges(model: Model) -> Entries:
    """Each edge of an input under a robust prior, and without a trial, where a program takes other branches."""
    for name in [*own_names(model, 1), "borrow_weight"] if model.own_inputs else ():
        for edge in _EDGES.get(domain_of(name), ()):
            is_flat = edge == 0 and name not in ("borrow_weight", "heterogeneity")
            for robust, alone in ((True, False), (True, True), (False, True)):
                if not robust and (is_flat or name == "borrow_weight"):
                    continue
                key = f"edge-{name}={edge:g}" + "-robust" * robust + "-alone" * alone
                inputs = drawn_widely(model, key, robust=robust) | {name: edge}
                if alone and is_flat:  # Proper only if the flat part has no weight.
                    inputs["borrow_weight"] = 0.0
                yield key, f"{name} at an edge" + ", with no trial" * alone, stripped(inputs, ["trial"] * alone)


def lone_study(model: Model) -> Entries:
    """One study and a flat overall effect leave a half-t as it is: θ has a mean above 1 df, and a variance above 2."""
    for df in (1.0, 1.5, 2.0, 2.5) if "heterogeneity_df" in model.inputs else ():
        for alone in (False, True):
            key = f"lone-study-df={df:g}" + "-alone" * alone
            inputs = drawn_widely(model, key, groups=1) | {"overall_sd": math.inf, "heterogeneity_df": df}
            purpose = "one study and a flat overall effect" + ", with no trial" * alone
            yield key, purpose, stripped(inputs, ["trial"] * alone)


def whole_discounts(model: Model, tier: str) -> Entries:
    """Studies that count in full or not at all. If none counts, the prior is flat."""
    for discounts in _DISCOUNTS[tier] if "discount_j" in model.inputs else ():
        for robust in (False, True):
            key = "discounts=" + "+".join(f"{discount:g}" for discount in discounts) + "-robust" * robust
            inputs = drawn(model, key, len(discounts), robust) | numbered("discount", discounts)
            yield key, "discounts at or near 0 and 1", inputs
