"""Vectors in the other forms of input, which a program need not offer."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

from ...spec.forms import TRIAL, VAGUE, EstimateForm, NormalForm
from ...spec.inputs import INPUTS
from ...spec.models import Model
from .drawing import USUAL_GROUPS, Entries, Inputs, drawn, fraction, in_conflict, stripped, true_double
from .ranges import real_range_of, short
from .wide import drawn_widely

_EACH = 4
_short = partial(short, digits=4)


def _without(inputs: Inputs, *names: str) -> Inputs:
    return {name: value for name, value in inputs.items() if name not in names}


def _another(model: Model, inputs: Inputs, name: str) -> float:
    """A value for an input that is being added, which differs from case to case."""
    return real_range_of(name).at(fraction(model, repr(inputs["true_hr"] + inputs["level"]), name))


def _normals(model: Model, inputs: Inputs) -> Iterator[tuple[NormalForm, str]]:
    """Each normal that is given as a centre and an sd or se, with its suffix."""
    suffixes = ["", *(f"_{j + 1}" for j in range(len(inputs)))]
    for form in (*model.group, *model.forms, VAGUE, TRIAL):
        if isinstance(form, NormalForm):
            yield from ((form, j) for j in suffixes if set(form.usual_names(j)) <= inputs.keys())


def _variances(model: Model, inputs: Inputs, every: int = 1) -> Inputs:
    for form, j in list(_normals(model, inputs))[::every]:
        sd, var = form.spread.names(j)
        inputs = _without(inputs, sd) | {var: _short(inputs[sd] ** 2)}
    return inputs


def _estimates(model: Model, inputs: Inputs) -> list[tuple[EstimateForm, str]]:
    return [(form, j) for form, j in _normals(model, inputs) if isinstance(form, EstimateForm)]


def _hazard_ratios(model: Model, inputs: Inputs, limits: bool = False, levels: bool = False, every: int = 1) -> Inputs:
    for form, j in _estimates(model, inputs)[::every]:
        (centre, sd), (hr, lower, upper, level) = form.usual_names(j), form.published(j)
        published = {hr: _short(math.exp(inputs[centre]))}
        if levels:
            published[level] = _another(model, inputs, level)
        if limits:
            # Capped, since the search draws sds whose limits would overflow.
            half = min(inputs[sd] * NormalDist().inv_cdf((1 + published.get(level, 0.95)) / 2), 50)
            # Printed limits are seldom quite symmetric, so their midpoint is not the estimate.
            published[lower] = _short(math.exp(inputs[centre] - half))
            published[upper] = _short(math.exp(inputs[centre] + 1.01 * half))
        inputs = _without(inputs, centre, *[sd] * limits) | published
    return inputs


def _hazard_ratios_with_variances(model: Model, inputs: Inputs) -> Inputs:
    spread_as_variance = _variances(model, inputs)
    ratios = {name: value for name, value in _hazard_ratios(model, inputs).items() if name not in inputs}
    centres = [form.centre + j for form, j in _estimates(model, inputs)]
    return _without(spread_as_variance, *centres) | ratios


def _events(model: Model, inputs: Inputs, allocated: bool = True) -> Inputs:
    return _counted(model, inputs, _estimates(model, inputs), allocated)


def _counted(model: Model, inputs: Inputs, estimates: list[tuple[EstimateForm, str]], allocated: bool) -> Inputs:
    """Each of these estimates with events in place of its se."""
    for name in (form.parts(j) for form, j in estimates):
        size = {name.events: float(math.ceil(5 / inputs[name.se] ** 2))}
        if allocated:
            size[name.allocation] = inputs.get(name.allocation) or _another(model, inputs, name.allocation)
        inputs = _without(inputs, name.se, name.allocation) | size
    return inputs


def _o_minus_e(model: Model, inputs: Inputs) -> Inputs:
    for name in [form.parts(j) for form, j in _estimates(model, inputs)]:
        information = inputs[name.se] ** -2
        test = {name.o_minus_e: _short(inputs[name.loghr] * information), name.logrank_var: _short(information)}
        inputs = _without(inputs, name.loghr, name.se) | test
    return inputs


def _statistics(model: Model, inputs: Inputs, as_p: bool = False, events: bool = False, times: int = 1) -> Inputs:
    """Each estimate as its z or its p-value. With `times` it is that many times as precise, and its p is smaller."""
    estimates = _estimates(model, inputs)
    for name in (form.parts(j) for form, j in estimates):
        se = _short(inputs[name.se] / times)
        z = inputs[name.loghr] / se
        p_value = {name.logrank_p: _short(max(math.erfc(abs(z) / 2**0.5), 1e-250)), name.sign: math.copysign(1, z)}
        inputs = _without(inputs, name.loghr) | (p_value if as_p else {name.z: _short(z)}) | {name.se: se}
    return _counted(model, inputs, estimates, allocated=True) if events else inputs


def _design(model: Model, inputs: Inputs) -> Inputs:
    return _without(_events(model, inputs), "trial_loghr")


def _two_criteria(_model: Model, inputs: Inputs, order: int) -> Inputs:
    """Significance at one threshold and relevance at a lower one. The se decides which of them binds."""
    threshold = inputs["threshold_hr"]
    first, second = [(threshold, 0.975), (_short(0.7 * threshold), 0.55)][::order]
    names = "threshold_hr", "success_prob", "threshold_hr_2", "success_prob_2"
    return inputs | dict(zip(names, first + second, strict=True))


def _many_criteria(model: Model, inputs: Inputs) -> Inputs:
    names = [f"{name}_{j}" for j in (1, 2, 3) for name in ("threshold_hr", "success_prob")]
    return inputs | {name: _another(model, inputs, name) for name in names}


def _defaults(_model: Model, inputs: Inputs) -> Inputs:
    return _without(inputs, *(name for name, declared in INPUTS.items() if declared.default))


class InputForm(NamedTuple):
    key: str
    purpose: str
    rewrite: Callable[[Model, Inputs], Inputs]
    """Turns a case in the usual form into one in this form."""
    needs_prior: bool = False


FORMS = [
    InputForm("variances", "variances in place of sd and se", _variances),
    InputForm("hr", "hazard ratios with their se", _hazard_ratios),
    InputForm("hr-variances", "hazard ratios with variances", _hazard_ratios_with_variances),
    InputForm("limits", "hazard ratios with 95% limits", partial(_hazard_ratios, limits=True)),
    InputForm(
        "levels", "hazard ratios with limits at stated levels", partial(_hazard_ratios, limits=True, levels=True)
    ),
    InputForm(
        "mixed",
        "several forms in one case",
        lambda model, inputs: _variances(model, _hazard_ratios(model, inputs, True, True, every=2), every=2),
    ),
    InputForm("events", "events with an allocation", _events),
    InputForm("equal-arms", "events without an allocation", partial(_events, allocated=False)),
    InputForm("o-minus-e", "O - E with the log-rank variance", _o_minus_e),
    InputForm("z", "z with an se", _statistics),
    InputForm("p", "two-sided log-rank p-values with events", partial(_statistics, as_p=True, events=True)),
    InputForm("small-p", "small log-rank p-values with an se", partial(_statistics, as_p=True, times=8)),
    InputForm("design", "events without an estimate", _design, needs_prior=True),
    InputForm("design-se", "an se without an estimate", lambda _, inputs: _without(inputs, "trial_loghr"), True),
    InputForm("prior", "no trial", lambda _, inputs: stripped(inputs, ["trial"]), needs_prior=True),
    InputForm("criteria", "two criteria, the higher threshold first", partial(_two_criteria, order=1)),
    InputForm("criteria-swapped", "two criteria, the lower threshold first", partial(_two_criteria, order=-1)),
    InputForm("four-criteria", "four criteria in any order", _many_criteria),
    InputForm("defaults", "every input that has a default is left out", _defaults),
]


def other_forms(model: Model) -> Entries:
    for form in FORMS:
        for number in range(_EACH) if model.own_inputs or not form.needs_prior else ():
            inputs = drawn_widely(model, form.key, number, _EACH, USUAL_GROUPS - number, robust=number % 2 == 1)
            yield f"{form.key}-{number + 1}", form.purpose, form.rewrite(model, inputs)


def tipping_criteria(model: Model) -> Entries:
    """Two criteria that each tip at a weight of their own, so that the rule may hold only between the two, or never."""
    count = 3 * _EACH
    for number in range(count) if model.own_inputs else ():
        key = f"tipping-{number + 1}"
        inputs = drawn(model, key, robust=True)
        # An estimate near the prior's centre lets borrowing raise one tail probability and lower the other.
        inputs = in_conflict(model, inputs, (0, 0, 1.5)[number % 3])
        criteria: Inputs = {}
        for j, side, weight in zip(("", "_2"), (-1, 1), (0.3, 0.7)[:: (-1) ** number], strict=True):
            threshold = _short(math.exp(inputs["trial_loghr"] + side * (-1) ** (number // 6) * inputs["trial_se"]))
            at_weight = inputs | {"borrow_weight": weight, "threshold_hr": threshold}
            probability = true_double(model, "prob_below", at_weight)
            criteria |= {f"threshold_hr{j}": threshold, f"success_prob{j}": min(_short(probability), 0.9999)}
        yield key, "two criteria with different tipping points", inputs | criteria


def robust_flat(model: Model) -> Entries:
    """A flat prior beside a vague normal, which takes all the weight unless it has none. Few programs offer this."""
    for number, weight in enumerate(() if model.own_inputs else (0.0, 0.2, 0.6, 1.0)):
        # The vague normal alone meets the rule in one case of each pair, and the flat prior alone in the other.
        for name, vague_mean, estimate in (("hopeful", -1.5, 0.1), ("doubting", 1.5, -0.7)):
            key, sd = f"robust-{name}-{number + 1}", 0.1 + 0.03 * number
            spread = {"vague_sd": sd} if estimate > 0 else {"vague_var": _short(sd**2)}
            robust = {"borrow_weight": weight, "vague_mean": _short(vague_mean * (1 + sd)), **spread}
            trial = {"trial_loghr": estimate, "trial_se": 0.2, "threshold_hr": 1.0}
            yield key, "a flat prior beside a vague normal", drawn_widely(model, key) | robust | trial
