"""The vectors of version 1: typical trials, and extremes that strain the arithmetic. Released, so they never change."""

import math

from ...spec import domains
from ...spec.inputs import split_index
from ...spec.models import Model
from .drawing import Entries, drawn, has_free_groups, in_conflict, own_names, own_of_domain, stripped
from .ranges import range_of, short

_ORDINARY = 60


def ordinary(model: Model) -> Entries:
    for number in range(1, _ORDINARY + 1):
        key, robust = f"{number:03}", number % 2 == 0 and bool(model.own_inputs)
        inputs = drawn(model, key, 2 + number % 3, robust)
        purpose = "a typical trial"
        if number > 56:
            purpose = "a large and decisive trial: one tail is tiny"
            inputs = drawn(model, key) | {
                "trial_se": 0.06,
                "trial_loghr": (-0.52, 0.56)[number % 2],
                "threshold_hr": 1.0,
            }
            robust = False
        elif number > 54 and model.own_inputs:
            purpose = "gross conflict as after a sign error"
            inputs = in_conflict(model, drawn(model, key) | {"trial_se": 0.13}, (-7, 7)[number % 2])
            inputs["threshold_hr"], robust = short(math.exp(0.7 * inputs["trial_loghr"]), 2), False
        elif number > 46 and model.own_inputs:
            purpose = "the trial disagrees with the prior"
            inputs = in_conflict(model, inputs, (-1.8, 2.2, 2.8, -1.5)[number % 4])
        yield key, purpose + (" under a robust prior" if robust else ""), inputs


def hard(model: Model) -> Entries:
    for key, purpose, change in (
        ("tails-1e-9", "interval ends in tails of 1e-9", {"level": 0.999999998}),
        ("tails-1e-15", "interval ends in tails of 1e-15", {"level": 0.999999999999998}),
        ("far-threshold", "a tail probability that 1 - p loses", {"threshold_hr": 20.0}),
        ("farther-threshold", "a tail probability that underflows", {"threshold_hr": 1e-9}),
        ("precise-trial", "a trial far more precise than the prior", {"trial_se": 1e-4}),
        ("empty-trial", "a trial with next to no information", {"trial_se": 100.0}),
        ("strict-success", "success needs near certainty", {"success_prob": 0.999999999}),
    ):
        yield key, purpose, drawn(model, key, robust=key.startswith("tails")) | change
    if not model.own_inputs:
        return
    for distance in (-60, -10, 0, 15, 40, 60):
        for robust in (False, True):
            key = f"conflict{distance:+}" + "-robust" * robust
            yield (
                key,
                f"the estimate is {distance} predictive sd away",
                in_conflict(model, drawn(model, key, 2, robust), distance),
            )
    for weight in (0.0, 1e-12, 0.999999999999, 1.0):
        key = f"borrow_weight={weight:.12g}"
        inputs = drawn(model, key, robust=True) | {"borrow_weight": weight}
        yield key, "a weight at or near its end", in_conflict(model, inputs, 12 if weight > 0.5 else 0.5)
    yield "flat-vague", "a very flat vague part", drawn(model, "flat-vague", robust=True) | {"vague_sd": 1e4}
    yield "no-trial", "the prior alone", stripped(drawn(model, "no-trial"), ["trial"])
    yield "no-trial-robust", "the robust prior alone", stripped(drawn(model, "no-trial-robust", robust=True), ["trial"])
    for name in own_names(model, 1):
        for extreme in range_of(name).extremes:
            key = f"{name}={extreme:.12g}"
            yield key, f"an extreme {name}", drawn(model, key) | {name: float(extreme)}
    if has_free_groups(model):
        yield from _hard_groups(model)
    base = drawn(model, "nearly-improper")
    if shapes := own_of_domain(model, base, domains.SHAPE) + own_of_domain(model, base, domains.RATE):
        yield "nearly-improper", "both hyperprior parameters 0.001", base | dict.fromkeys(shapes, 0.001)


def _hard_groups(model: Model) -> Entries:
    base = drawn(model, "groups")
    same = base | {name: base[name[:-1] + "1"] for name in base if name.endswith("_2")}
    weights, centres, spreads = (
        [name for name in own_of_domain(model, base, domain) if split_index(name)[1]]
        for domain in (domains.WEIGHT, domains.REAL, domains.POSITIVE)
    )
    same |= dict.fromkeys(weights, 0.5)
    yield "identical", "identical components", same
    yield "single", "one component only", drawn(model, "single", groups=1)
    for key, pair in (("weight-0", (1.0, 0.0)), ("weight-1e-12", (1e-12, 0.999999999999))) if weights else ():
        yield key, "a weight at or near 0", base | dict(zip(weights, pair, strict=True))
    if centres and spreads:
        narrow = (1e-4, 2e-4) if model.hyperparameters else (1e-9, 2e-9)
        yield "narrow", "very narrow components", same | dict(zip(spreads, narrow, strict=True))
        apart = same | dict(zip(centres + spreads, (-1.0, 1.0, 0.05, 0.1), strict=True))
        yield "far-apart", "components far apart", apart
        yield "far-apart-no-trial", "a quantile in the gap between two modes", stripped(apart, ["trial"])
