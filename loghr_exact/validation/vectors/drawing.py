"""Drawing a vector's inputs. Each number comes from a hash of its vector and its name, so none ever moves."""

import hashlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from ...evaluation.exact import evaluate
from ...spec import domains
from ...spec.forms import JUDGEMENT, TRIAL, VAGUE
from ...spec.inputs import domain_of
from ...spec.models import Model
from .ranges import range_of

OPTIONAL_COLUMNS = {"robustification": ["borrow_weight", *VAGUE.names()], "trial": [*TRIAL.names(), "trial_look"]}
"""The steps that a program may lack, and their inputs in every form."""
_USUAL_OPTIONAL = {"robustification": ["borrow_weight", *VAGUE.usual_names()], "trial": TRIAL.usual_names()}
_SETTINGS = ["level", "threshold_hr", "success_prob", "true_hr", "unit_sd"]
USUAL_GROUPS = 4

Inputs = dict[str, float]
Worded = Mapping[str, float | str]
"""Inputs among which may be a word, as `benefit` is."""
Value = TypeVar("Value")
Entries = Iterator[tuple[str, str, Worded]]
"""The key, purpose and inputs of each vector of a group."""


def numbered(name: str, values: Sequence[float]) -> Inputs:
    return {f"{name}_{j}": float(value) for j, value in enumerate(values, 1)}


def takes_judgements(model: Model) -> bool:
    return model.group == JUDGEMENT


def has_free_groups(model: Model) -> bool:
    """Whether each group can be drawn without regard to the others. Judgements must rise together."""
    return bool(model.group) and not takes_judgements(model)


def own_names(model: Model, groups: int) -> list[str]:
    """Of judgements there are always two here. Any more are drawn as a set, in `judgements.py`."""
    groups = 2 if takes_judgements(model) else groups
    of_groups = [name for j in range(groups) for form in model.group for name in form.usual_names(f"_{j + 1}")]
    return of_groups + [name for form in model.forms for name in form.usual_names()]


def input_names(model: Model, groups: int = USUAL_GROUPS, without: Collection[str] = ()) -> list[str]:
    # A flat prior has no evidence to weigh against a vague normal's, so its vectors are never robust.
    left_out = {*without, *(() if model.own_inputs else ("robustification",))}
    optional = [name for part, names in _USUAL_OPTIONAL.items() if part not in left_out for name in names]
    return own_names(model, groups) + optional + _SETTINGS


def with_whole_weights(inputs: Inputs) -> Inputs:
    """The weights as hundredths that sum to 1."""
    names = [name for name in inputs if domain_of(name) is domains.WEIGHT]
    total = sum(inputs[name] for name in names)
    hundredths = [max(1, math.floor(100 * inputs[name] / total)) for name in names[1:]]
    return inputs | {
        name: share / 100 for name, share in zip(names, [100 - sum(hundredths), *hundredths], strict=False)
    }


def stripped(inputs: Mapping[str, Value], without: Collection[str]) -> dict[str, Value]:
    left_out = {name for part in without for name in OPTIONAL_COLUMNS[part]}
    return {name: value for name, value in inputs.items() if name not in left_out}


def fraction(model: Model, key: str, name: str) -> float:
    return int.from_bytes(hashlib.sha256(f"{model.name}.{key}.{name}".encode()).digest()[:6]) / 2**48


def stratified(model: Model, series: str, number: int, of: int, name: str) -> float:
    """A fraction from a Latin hypercube: the series has each name once in each of `of` equal parts of 0 to 1."""
    parts = sorted(range(of), key=lambda other: fraction(model, f"{series}-order-{other}", name))
    return (parts[number] + fraction(model, f"{series}-{number}", name)) / of


def drawn(model: Model, key: str, groups: int = 2, robust: bool = False) -> Inputs:
    names = input_names(model, groups, () if robust else ("robustification",))
    return with_whole_weights({name: range_of(name).at(fraction(model, key, name)) for name in names})


def own_of_domain(model: Model, inputs: Inputs, domain: domains.Domain) -> list[str]:
    names = [name for name in own_names(model, USUAL_GROUPS) if name in inputs]
    return [name for name in names if domain_of(name) is domain]


def true_double(model: Model, output: str, inputs: Worded) -> float:
    value = evaluate(model.name, output, None, False, **inputs)[output]
    assert value is not None
    return float(value)


def in_conflict(model: Model, inputs: Inputs, distance: float) -> Inputs:
    """The estimate that many predictive sd from the informative prior; for a continuous one, from its first source."""
    if model.hyperparameters:
        centre, spread = (
            inputs[own_of_domain(model, inputs, domain)[0]] for domain in (domains.REAL, domains.POSITIVE)
        )
        sd = math.hypot(spread, inputs["trial_se"])
    else:
        plain = stripped(inputs, ["robustification"])
        centre, sd = (true_double(model, name, plain) for name in ("predictive_mean", "predictive_sd"))
    return inputs | {"trial_loghr": round(centre + distance * sd, 3)}
