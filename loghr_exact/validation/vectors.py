"""Test vectors for every model. Each number comes from a hash of its vector and its name, so none ever moves."""

import hashlib
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..cases import evaluate
from ..errors import InputError
from ..files.case_table import Cases
from ..spec import domains
from ..spec.forms import TRIAL, VAGUE
from ..spec.inputs import domain_of, split_index
from ..spec.layout import find_model
from ..spec.models import Model
from .ranges import range_of

VERSION = 1
TIERS = "ordinary", "hard", "all"
OPTIONAL_COLUMNS = {"robustification": ["borrow_weight", *VAGUE.usual_names()], "trial": TRIAL.usual_names()}
_SETTINGS = ["level", "threshold_hr", "success_prob", "true_hr", "unit_sd"]
_MOST_GROUPS = 4
_ORDINARY = 60

Inputs = dict[str, float]


class Vector(NamedTuple):
    id: str
    tier: str
    purpose: str
    inputs: Inputs
    """Doubles. An input that the case does not have is left out."""


def own_names(model: Model, groups: int) -> list[str]:
    numbered = [name for j in range(groups) for form in model.group for name in form.usual_names(f"_{j + 1}")]
    return numbered + [name for form in model.forms for name in form.usual_names()]


def input_names(model: Model, groups: int = _MOST_GROUPS, without: Collection[str] = ()) -> list[str]:
    # A flat prior has no evidence to weigh against a vague normal's, so its vectors are never robust.
    left_out = {*without, *(() if model.own_inputs else ("robustification",))}
    optional = [name for part, names in OPTIONAL_COLUMNS.items() if part not in left_out for name in names]
    return own_names(model, groups) + optional + _SETTINGS


def with_whole_weights(inputs: Inputs) -> Inputs:
    """The weights as hundredths that sum to 1."""
    names = [name for name in inputs if domain_of(name) is domains.WEIGHT]
    total = sum(inputs[name] for name in names)
    hundredths = [max(1, math.floor(100 * inputs[name] / total)) for name in names[1:]]
    return inputs | {
        name: share / 100 for name, share in zip(names, [100 - sum(hundredths), *hundredths], strict=False)
    }


def _drawn(model: Model, key: str, groups: int = 2, robust: bool = False) -> Inputs:
    def fraction(name: str) -> float:
        return int.from_bytes(hashlib.sha256(f"{model.name}.{key}.{name}".encode()).digest()[:6]) / 2**48

    names = input_names(model, groups, () if robust else ("robustification",))
    return with_whole_weights({name: range_of(name).at(fraction(name)) for name in names})


def _own(model: Model, inputs: Inputs, domain: domains.Domain) -> list[str]:
    names = [name for name in own_names(model, _MOST_GROUPS) if name in inputs]
    return [name for name in names if domain_of(name) is domain]


def _in_conflict(model: Model, inputs: Inputs, distance: float) -> Inputs:
    """The estimate that many predictive sd from the informative prior; for a continuous one, from its first source."""
    if model.hyperparameters:
        centre, spread = (inputs[_own(model, inputs, domain)[0]] for domain in (domains.REAL, domains.POSITIVE))
        sd = math.hypot(spread, inputs["trial_se"])
    else:
        plain = {name: x for name, x in inputs.items() if name not in OPTIONAL_COLUMNS["robustification"]}
        centre, sd = evaluate(model.name, "predictive_mean,predictive_sd", None, False, **plain).values()
    return inputs | {"trial_loghr": round(centre + distance * sd, 3)}


def _ordinary(model: Model) -> Iterator[tuple[str, str, Inputs]]:
    for number in range(1, _ORDINARY + 1):
        key, robust = f"{number:03}", number % 2 == 0 and bool(model.own_inputs)
        inputs = _drawn(model, key, 2 + number % 3, robust)
        purpose = "a typical trial"
        if number > 56:
            purpose = "a large and decisive trial: one tail is tiny"
            inputs = _drawn(model, key) | {
                "trial_se": 0.06,
                "trial_loghr": (-0.52, 0.56)[number % 2],
                "threshold_hr": 1.0,
            }
            robust = False
        elif number > 54 and model.own_inputs:
            purpose = "gross conflict as after a sign error"
            inputs = _in_conflict(model, _drawn(model, key) | {"trial_se": 0.13}, (-7, 7)[number % 2])
            inputs["threshold_hr"], robust = float(f"{math.exp(0.7 * inputs['trial_loghr']):.2g}"), False
        elif number > 46 and model.own_inputs:
            purpose = "the trial disagrees with the prior"
            inputs = _in_conflict(model, inputs, (-1.8, 2.2, 2.8, -1.5)[number % 4])
        yield key, purpose + (" under a robust prior" if robust else ""), inputs


def _hard(model: Model) -> Iterator[tuple[str, str, Inputs]]:
    for key, purpose, change in (
        ("tails-1e-9", "interval ends in tails of 1e-9", {"level": 0.999999998}),
        ("tails-1e-15", "interval ends in tails of 1e-15", {"level": 0.999999999999998}),
        ("far-threshold", "a tail probability that 1 - p loses", {"threshold_hr": 20.0}),
        ("farther-threshold", "a tail probability that underflows", {"threshold_hr": 1e-9}),
        ("precise-trial", "a trial far more precise than the prior", {"trial_se": 1e-4}),
        ("empty-trial", "a trial with next to no information", {"trial_se": 100.0}),
        ("strict-success", "success needs near certainty", {"success_prob": 0.999999999}),
    ):
        yield key, purpose, _drawn(model, key, robust=key.startswith("tails")) | change
    if not model.own_inputs:
        return
    for distance in (-60, -10, 0, 15, 40, 60):
        for robust in (False, True):
            key = f"conflict{distance:+}" + "-robust" * robust
            yield (
                key,
                f"the estimate is {distance} predictive sd away",
                _in_conflict(model, _drawn(model, key, 2, robust), distance),
            )
    for weight in (0.0, 1e-12, 0.999999999999, 1.0):
        key = f"borrow_weight={weight:.12g}"
        inputs = _drawn(model, key, robust=True) | {"borrow_weight": weight}
        yield key, "a weight at or near its end", _in_conflict(model, inputs, 12 if weight > 0.5 else 0.5)
    yield "flat-vague", "a very flat vague part", _drawn(model, "flat-vague", robust=True) | {"vague_sd": 1e4}
    yield "no-trial", "the prior alone", _without_trial(_drawn(model, "no-trial"))
    yield "no-trial-robust", "the robust prior alone", _without_trial(_drawn(model, "no-trial-robust", robust=True))
    for name in own_names(model, 1):
        for extreme in range_of(name).extremes:
            key = f"{name}={extreme:.12g}"
            yield key, f"an extreme {name}", _drawn(model, key) | {name: float(extreme)}
    if model.group:
        yield from _hard_groups(model)
    base = _drawn(model, "nearly-improper")
    if shapes := _own(model, base, domains.SHAPE) + _own(model, base, domains.RATE):
        yield "nearly-improper", "both hyperprior parameters 0.001", base | dict.fromkeys(shapes, 0.001)


def _without_trial(inputs: Inputs) -> Inputs:
    return {name: value for name, value in inputs.items() if name not in OPTIONAL_COLUMNS["trial"]}


def _hard_groups(model: Model) -> Iterator[tuple[str, str, Inputs]]:
    base = _drawn(model, "groups")
    same = base | {name: base[name[:-1] + "1"] for name in base if name.endswith("_2")}
    weights, centres, spreads = (
        [name for name in _own(model, base, domain) if split_index(name)[1]]
        for domain in (domains.WEIGHT, domains.REAL, domains.POSITIVE)
    )
    same |= dict.fromkeys(weights, 0.5)
    yield "identical", "identical components", same
    yield "single", "one component only", _drawn(model, "single", groups=1)
    for key, pair in (("weight-0", (1.0, 0.0)), ("weight-1e-12", (1e-12, 0.999999999999))) if weights else ():
        yield key, "a weight at or near 0", base | dict(zip(weights, pair, strict=True))
    if centres and spreads:
        narrow = (1e-4, 2e-4) if model.hyperparameters else (1e-9, 2e-9)
        yield "narrow", "very narrow components", same | dict(zip(spreads, narrow, strict=True))
        apart = same | dict(zip(centres + spreads, (-1.0, 1.0, 0.05, 0.1), strict=True))
        yield "far-apart", "components far apart", apart
        yield "far-apart-no-trial", "a quantile in the gap between two modes", _without_trial(apart)


def vectors(model: str, tier: str = "ordinary", without: Collection[str] = ()) -> list[Vector]:
    """A model's vectors. `without` strips "robustification" or the "trial" from them, and says so in their ids."""
    declared = find_model(model)
    if tier not in TIERS:
        raise InputError(f"tier = {tier}: must be one of {', '.join(TIERS)}")
    for part in set(without) - OPTIONAL_COLUMNS.keys():
        raise InputError(f"without = {part}: must be {' or '.join(OPTIONAL_COLUMNS)}")
    kept, suffix = input_names(declared, without=without), "".join(f".no-{part}" for part in sorted(set(without)))
    return [
        Vector(f"{model}.{name}.{key}{suffix}", name, purpose, {n: inputs[n] for n in kept if n in inputs})
        for name, cases in (("ordinary", _ordinary), ("hard", _hard))
        if tier in (name, "all")
        for key, purpose, inputs in cases(declared)
    ]


def as_cases(model: Model, chosen: list[Vector], without: Collection[str] = ()) -> Cases:
    """In the model's one set of columns, each double spelt so that it reads back exactly."""
    names = input_names(model, without=without)
    columns = {name: [repr(v.inputs[name]) if name in v.inputs else "" for v in chosen] for name in names}
    ids = [vector.id for vector in chosen]
    return Cases(len(chosen), {"id": ids, **columns}, names, locate=lambda row: f"{ids[row]}: ", doubles=True)
