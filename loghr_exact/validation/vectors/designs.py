"""Vectors with interim looks, design priors, a cap on the type I error and `benefit`. Few programs offer these."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...spec.models import Model
from .drawing import Entries, Inputs, Worded, drawn, numbered, stratified, stripped
from .ranges import Range, one_of, short

Draw = Callable[[str], float]
"""The name of an input or a choice -> how far along its range to take it, from 0 to 1."""

# As for benefit below. Every success probability is far enough above every futility one that no boundaries cross.
_RANGES = {
    "looks": one_of(2, 3, 2, 4, 3, 5, 1),
    "final_events": Range(60, 900),
    "stage": Range(1, 4),
    "trial_allocation": Range(0.25, 0.75, evenly=True),
    "threshold_hr": one_of(1, 1, 1, 0.85, 0.95, 1.1, 1.3),
    "true_effect": Range(0.55, 1.15),
    "seen_effect": Range(-0.6, 0.25),
    "seen_share": Range(0.1, 0.9, evenly=True),
    "success_prob": one_of(0.975, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995),
    "success_prob_2": Range(0.4, 0.7, evenly=True),
    "target_power": Range(0.6, 0.95, evenly=True),
    "look_success_prob": one_of(0.999, 0.9, 0.96, 0.98, 0.99, 0.995, 0.9999),
    "look_futility_prob": Range(0.02, 0.6, evenly=True),
    "futility_shift": Range(0.92, 1.2),
    "design_mean": Range(-0.6, 0.2),
    "design_sd": Range(0.05, 0.8),
    "max_type_1_error": Range(0.005, 0.25),
}


def _value(draw: Draw, name: str, j: str = "") -> float:
    return _RANGES[name].at(draw(name + j))


def _sometimes(draw: Draw, choice: str, share: float) -> bool:
    return draw(choice) >= 1 - share


def _se(events: float) -> float:
    return short(2 / math.sqrt(events), 4)


def _events(draw: Draw) -> list[int]:
    stages = [_value(draw, "stage", f"_{j}") for j in range(int(_value(draw, "looks")))]
    return [round(_value(draw, "final_events") * sum(stages[: j + 1]) / sum(stages)) for j in range(len(stages))]


def _stopping_rules(draw: Draw, looks: int, threshold: float) -> Inputs:
    rules: Inputs = {}
    has_own, has_futility = _sometimes(draw, "own probabilities", 0.6), _sometimes(draw, "futility", 0.7)
    has_threshold = has_futility and looks > 1 and _sometimes(draw, "futility threshold", 0.45)
    if has_threshold:
        rules["futility_threshold_hr"] = short(threshold * _value(draw, "futility_shift"))
    for number in range(1, looks + 1):
        j, is_interim = f"_{number}", number < looks
        if has_own and _sometimes(draw, "own" + j, 0.8):
            cannot_stop = is_interim and _sometimes(draw, "no success stop" + j, 0.25)
            rules["look_success_prob" + j] = 1.0 if cannot_stop else _value(draw, "look_success_prob", j)
        if has_futility and is_interim:
            probability = _value(draw, "look_futility_prob", j) / (2 if has_threshold else 1)
            rules["look_futility_prob" + j] = 0.0 if _sometimes(draw, "no futility stop" + j, 0.15) else probability
    return rules


def _data_so_far(draw: Draw, events: Sequence[int], by_se: bool) -> Inputs:
    seen = round(events[-1] * _value(draw, "seen_share"))
    if len(events) > 1 and _sometimes(draw, "data at a look", 0.6):
        seen = events[int(draw("look reached") * (len(events) - 1))]
    return {"trial_se": _se(seen)} if by_se else {"trial_events": float(seen)}


def _mirrored(inputs: Inputs) -> Inputs:
    """The same question where a high hazard ratio is the good one. The prior is left as it is."""
    ratios = {name: short(1 / value) for name, value in inputs.items() if "threshold_hr" in name or name == "true_hr"}
    return inputs | ratios | {name: 0.0 - inputs[name] for name in ("trial_loghr", "design_mean") if name in inputs}


class Stage(NamedTuple):
    key: str
    purpose: str
    size: int
    has_looks: bool
    has_estimate: bool


STAGES = [
    Stage("looks", "a design with interim looks", 28, has_looks=True, has_estimate=False),
    Stage("interim", "data so far in a trial with looks", 14, has_looks=True, has_estimate=True),
    Stage("single", "one analysis, with its operating characteristics", 12, has_looks=False, has_estimate=True),
]


def designed(prior: Inputs, stage: Stage, draw: Draw) -> Worded:
    """An ordinary case, with its trial and its rule replaced by a design."""
    inputs = stripped(prior, ["trial"]) | {
        name: _value(draw, name) for name in ("threshold_hr", "success_prob", "target_power")
    }
    threshold, events = inputs["threshold_hr"], _events(draw)
    inputs["true_hr"] = short(threshold * _value(draw, "true_effect"))
    by_se = _sometimes(draw, "by se", 0.3)
    if _sometimes(draw, "unequal arms", 0.6):
        inputs["trial_allocation"] = _value(draw, "trial_allocation")
    if stage.has_looks:
        inputs |= numbered("look_se", list(map(_se, events))) if by_se else numbered("look_events", events)
        inputs |= _stopping_rules(draw, len(events), threshold)
    if stage.has_estimate:
        inputs["trial_loghr"] = round(math.log(threshold) + _value(draw, "seen_effect"), 3) + 0.0
        inputs |= _data_so_far(draw, events, by_se or not stage.has_looks)
    if _sometimes(draw, "second criterion", 0.2):
        inputs |= {"threshold_hr_2": short(0.8 * threshold), "success_prob_2": _value(draw, "success_prob_2")}
    if _sometimes(draw, "design prior", 0.5):
        sd = _value(draw, "design_sd")
        inputs["design_mean"] = _value(draw, "design_mean")
        inputs |= {"design_var": short(sd * sd)} if _sometimes(draw, "design variance", 0.3) else {"design_sd": sd}
    if _sometimes(draw, "cap", 0.25 if stage.has_looks else 0.8):
        inputs["max_type_1_error"] = _value(draw, "max_type_1_error")
    if _sometimes(draw, "benefit", 0.4):
        return {**_mirrored(inputs), "benefit": "above"}
    return {**inputs, **({"benefit": "below"} if _sometimes(draw, "benefit stated", 0.5) else {})}


def ordinary(model: Model) -> Entries:
    for stage in STAGES:
        for number in range(stage.size):
            key, draw = f"{stage.key}-{number + 1:02}", partial(stratified, model, stage.key, number, stage.size)
            yield key, stage.purpose, designed(drawn(model, key, 1 + number % 3, number % 2 == 1), stage, draw)


def _hard_designs() -> Iterator[tuple[str, str, Inputs]]:
    def looks(*events: float) -> Inputs:
        return numbered("look_events", events)

    futility, success = partial(numbered, "look_futility_prob"), partial(numbered, "look_success_prob")
    three, data = looks(100, 200, 300), {"trial_loghr": -0.17}
    near_certain = 0.999999999999999
    yield "one-event-apart", "the last two looks are one event apart", looks(150, 299, 300) | futility([0.2, 0.6])
    yield "three-in-a-row", "three interims one event apart", looks(120, 121, 122, 300) | futility([0.3, 0.3, 0.35])
    yield "first-event", "a look at the first event", looks(1, 200, 400)
    yield "strict", "a type I error near 1e-15", three | {"success_prob": near_certain}
    yield "strict-first", "a first look that needs near certainty", three | success([near_certain, 0.9999])
    yield "harmful", "a power near 1e-15", three | futility([0.1, 0.2]) | {"true_hr": 3.2}
    yield "overwhelming", "next to no trial gets past the first look", three | futility([0.1, 0.2]) | {"true_hr": 0.15}
    yield "faint-futility", "futility stops in tails of 1e-15", three | futility([1e-15, 1e-9])
    yield "narrow-corridor", "boundaries that nearly meet", three | futility([0.97, 0.9749])
    yield "no-stops", "interims that cannot stop", three | success([1, 1]) | futility([0, 0])
    yield "futility-only", "interims for futility only", three | success([1, 1]) | futility([0.3, 0.6])
    yield "12-looks", "12 looks", looks(*range(40, 520, 40)) | futility([0.04 * j for j in range(1, 12)])
    yield "50-looks", "50 looks", looks(*range(110, 610, 10)) | {"success_prob": 0.995}
    yield "just-before", "data one event before a look", three | data | {"trial_events": 199.0}
    yield "just-before-last", "data one event before the end", three | data | {"trial_events": 299.0}
    yield "hopeless", "a conditional power near 1e-15", three | {"trial_loghr": 0.5, "trial_events": 200.0}
    yield "sure-design", "a design prior that is nearly a point", three | {"design_mean": -0.001, "design_sd": 0.001}
    yield (
        "vague-design",
        "a very wide design prior",
        three | futility([0, 0.3]) | {"design_mean": 0.0, "design_sd": 50.0},
    )
    yield "tiny-cap", "a cap of 1e-6", three | {"max_type_1_error": 1e-6}
    yield "unreachable-cap", "own probabilities exceed the cap", three | success([0.6]) | {"max_type_1_error": 0.001}
    relevance = {"threshold_hr_2": 0.9, "success_prob_2": 0.999, "max_type_1_error": 0.5}
    yield "idle-cap", "a second criterion keeps within the cap alone", three | relevance


def hard(model: Model) -> Entries:
    rule = {"threshold_hr": 1.0, "success_prob": 0.975, "true_hr": 0.75}
    for number, (key, purpose, design) in enumerate(_hard_designs()):
        inputs = stripped(drawn(model, key, robust=number % 2 == 1), ["trial"]) | rule | design
        yield key, purpose, {**_mirrored(inputs), "benefit": "above"} if number % 3 == 2 else inputs


def just_before(model: Model) -> Entries:
    """Data one event short of a look are taken to be at it, unless they are said to be between looks."""
    for key, purpose, inputs in hard(model):
        if key.startswith("just-before"):
            yield f"{key}-named", f"{purpose}, and said to be between looks", {**inputs, "trial_look": 0.0}
