"""Which calculations are recorded and proved.

The engine knows a finite model only by the normals that it gives. So every output is proved for a general mixture, and
each other finite model by its normals. A continuous model is likewise proved by its density and its normal at each
value of the hyperparameter, and every output for one of them. The outputs of the decision rule are proved for designs
that are generated, so that every pair of settings meets.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

from ..derivations.designs import OF_THE_RULE
from ..spec.declaring import STUDIES
from ..spec.models import MODELS
from ..spec.outputs import OUTPUTS

_SETTINGS = {"level": 0.9, "threshold_hr": 0.95, "success_prob": 0.9, "true_hr": 0.6, "unit_sd": 2.5}
_SETTINGS |= {"target_power": 0.8, "trial_allocation": 0.6}
_TRIAL = {"trial_loghr": -0.25, "trial_se": 0.2}
_ROBUST = {"borrow_weight": 0.7, "vague_mean": 0.1, "vague_sd": 2.0}
_HISTORY = {"hist_mean": -0.5, "hist_sd": 0.1, "precision": 25.0}
_COMPONENTS = (0.5, -0.45, 0.15), (0.3, -0.35, 0.2), (0.2, -0.3, 0.25)
_OF_THE_PRIOR = "mean", "prob_below", "weight_j", "mean_j", "var_j"
_OF_THE_HYPERPARAMETERS = [
    f"{name}_{summary}"
    for name in ("link_sd", "precision", "discount", "heterogeneity")
    for summary in ("mean", "median", "lower", "upper")
]
_SLOW_AND_PROVED_ELSEWHERE = [
    *("shortest_lower", "shortest_upper", "log_prob_below", "log_prob_above"),
    *(f"{name}_{end}{j}" for name, j in (("effect", ""), ("shrunk", "_j")) for end in ("lower", "upper")),
    *_OF_THE_HYPERPARAMETERS,
]
"""For a continuous prior, these are proved without robustification only."""


class Example(NamedTuple):
    name: str
    model: str
    inputs: dict[str, float]
    only: Collection[str] | None = None
    but: Collection[str] = ()
    rising: Sequence[str] = ()
    """Inputs of which each is above the one before."""

    def covers(self, output: str) -> bool:
        return (self.only is None or output in self.only) and output not in self.but


def _own(model: str) -> dict[str, float]:
    return {name: float(value) for name, value in MODELS[model].example_inputs.items()}


def _mixture(count: int) -> dict[str, float]:
    total = sum(weight for weight, _, _ in _COMPONENTS[:count])
    return {
        f"prior_{part}_{j}": value
        for j, (weight, mean, sd) in enumerate(_COMPONENTS[:count], 1)
        for part, value in (("weight", weight / total), ("mean", mean), ("var", sd * sd))
    }


def _four_ways(name: str, model: str, own: dict[str, float]) -> Iterator[Example]:
    """With and without robustification and a trial."""
    for robust, trial in product((False, True), repeat=2):
        inputs = own | _SETTINGS | (_ROBUST if robust else {}) | (_TRIAL if trial else {})
        but = ["events_needed"] if trial else []  # It ignores the trial.
        but += ["bias", "mse", "coverage", "average_type_1_error"]  # The generated designs have them.
        if robust and MODELS[model].hyperparameters:
            but += _SLOW_AND_PROVED_ELSEWHERE
        yield Example(name + ", robust" * robust + ", with a trial" * trial, model, inputs, but=but)


def _other_forms() -> Iterator[Example]:
    published = {"hr": 0.75, "hr_lower": 0.6, "hr_upper": 0.94, "level": 0.9}
    p_value = {"logrank_p": 0.03, "sign": -1.0}
    for name, history, trial in (
        ("variances", {"mean": -0.3, "var": 0.01}, {"loghr": -0.25, "var": 0.04}),
        ("hazard ratios with limits", published, published),
        ("events", {"hr": 0.75, "sd": 0.1}, {"hr": 0.8, "events": 120.0}),
        ("O - E and z", {"o_minus_e": -12.0, "logrank_var": 40.0}, {"z": -1.5, "events": 120.0}),
        ("p-values", p_value | {"events": 300.0, "allocation": 0.7}, p_value | {"se": 0.2}),
    ):
        inputs = {f"hist_{part}": x for part, x in history.items()} | {f"trial_{part}": x for part, x in trial.items()}
        yield Example(name, "commensurate", inputs | {"precision": 25.0} | _SETTINGS, ("mean", "var"))
    studies = {"study_o_minus_e_1": -12.0, "study_logrank_var_1": 40.0, "study_z_2": -1.5, "study_se_2": 0.2}
    overall = {"overall_mean": 0.1, "overall_sd": 2.0, "heterogeneity": 0.2}
    yield Example("log-rank tests of studies", "map-fixed", studies | overall | _SETTINGS, ("mean", "var"))


Inputs = dict[str, float]
_OF_ANY_DESIGN: dict[str, dict[str, Inputs]] = {
    "prior": {"flat prior": {}, "normal prior": _HISTORY, "robust prior": _HISTORY | _ROBUST},
    "benefit": {"benefit below": {}, "benefit above": {"benefit": -1.0}},
    "criteria": {"one criterion": {}, "two criteria": {"threshold_hr_2": 0.8, "success_prob_2": 0.4}},
    "design prior": {"no design prior": {}, "design prior": {"design_mean": -0.3, "design_sd": 0.2}},
}
_OF_ONE_LOOK = _OF_ANY_DESIGN | {
    "size": {"se": {"trial_se": 0.2}, "events": {"trial_events": 100.0}},
    "cap": {"no cap": {}, "cap": {"max_type_1_error": 0.15}},
}
_FUTILITY = {"look_futility_prob_1": 0.2, "look_futility_prob_2": 0.4}
_OF_SEVERAL_LOOKS = _OF_ANY_DESIGN | {
    "looks": {
        "two looks by se": {"look_se_2": 0.15, "trial_se": 0.2, "look_se_1": 0.21},
        "three looks by events": {
            "look_events_1": 80.0,
            "trial_events": 85.0,
            "look_events_2": 160.0,
            "look_events_3": 240.0,
        },
    },
    "interim": {"one probability": {}, "stricter interim": {"look_success_prob_1": 0.97}},
    "futility": {
        "no futility": {},
        "futility": _FUTILITY,
        "futility threshold": _FUTILITY | {"futility_threshold_hr": 1.05},
    },
    "place": {"inferred look": {}, "named look": {"trial_look": 1.0}},
}
"""Each setting has choices, and each choice its inputs. The sizes of the looks are in rising order."""
_CAP = {"max_type_1_error": 0.05}
_OF_PLANS: dict[str, dict[str, Inputs]] = {
    "prior": _OF_ANY_DESIGN["prior"],
    "benefit": _OF_ANY_DESIGN["benefit"],
    "looks": {
        "data off the plan": {"look_se_2": 0.15, "trial_se": 0.2, "look_se_1": 0.21},
        "events off the plan": {"look_events_1": 80.0, "trial_events": 85.0, "look_events_2": 240.0},
        "an overrun": {
            "look_events_1": 80.0,
            "trial_events": 85.0,
            "look_events_2": 160.0,
            "look_observed_events_2": 170.0,
        },
        "observed events": {
            "look_events_1": 80.0,
            "trial_events": 85.0,
            "look_events_2": 160.0,
            "look_observed_events_2": 170.0,
            "look_events_3": 240.0,
            "look_observed_events_3": 250.0,
        },
    },
    "bars": {
        "stated bars": {},
        "O'Brien-Fleming": _CAP | {"spending": 1.0},
        "Pocock": _CAP | {"spending": 2.0},
        "Hwang-Shih-DeCani": _CAP | {"spending": 3.0, "spending_gamma": -4.0},
    },
    "futility": {
        "futility on the estimate": {"look_futility_hr_1": 1.1, "look_futility_hr_2": 1.05},
        "predictive futility": {"look_futility_predictive_1": 0.1, "look_futility_prob_2": 0.4},
        "every futility": {"look_futility_hr_1": 1.1, "look_futility_prob_1": 0.2, "look_futility_predictive_1": 0.1},
    },
}
_PLANS = [
    ("flat prior", "benefit below", "observed events", "Hwang-Shih-DeCani", "futility on the estimate"),
    ("flat prior", "benefit above", "events off the plan", "Pocock", "predictive futility"),
    ("normal prior", "benefit below", "data off the plan", "O'Brien-Fleming", "predictive futility"),
    ("normal prior", "benefit above", "an overrun", "stated bars", "every futility"),
    ("robust prior", "benefit below", "events off the plan", "stated bars", "every futility"),
    ("robust prior", "benefit above", "data off the plan", "O'Brien-Fleming", "futility on the estimate"),
]
"""Each choice is made at least once. For every two of them to meet would take three times as many."""

_TUNED = ["tipping_weight", "tipping_precision", "calibrated_weight", "calibrated_success_prob", "success_prob_needed"]
_WITNESSED_ONLY: dict[str, Sequence[str]] = {
    "two criteria": _TUNED,
    "flat prior": ["coverage"],
    "normal prior": ["coverage"],
}
_WITNESSED_ONLY |= dict.fromkeys(
    [*_OF_SEVERAL_LOOKS["looks"], *_OF_PLANS["looks"]],
    ("bias", "mse", "coverage", "events_needed", "success_prob_needed"),
)
"""What the algebra cannot prove under a choice. It cannot tell which of two criteria binds, and it finds the ends of
the covering estimates only where they are roots. Nor can it calibrate or size several looks, or follow
the posterior to the look where a trial ends."""
_SUITING_ALL = {"prior": "robust prior", "criteria": "one criterion", "cap": "cap"}
"""The choices under which all of those outputs exist and can be proved."""


def pairwise_choices(settings: Mapping[str, Collection[str]]) -> Iterator[tuple[str, ...]]:
    """Few ways to make one choice for each setting, in which any two choices meet. Each adds the most new pairs."""
    pairs = {way: set(combinations(way, 2)) for way in product(*settings.values())}
    unmet = set().union(*pairs.values())
    while unmet:
        yield (best := max(pairs, key=lambda way: len(pairs[way] & unmet)))
        unmet -= pairs[best]


def _mirrored(name: str, value: float) -> float:
    return 1 / value if "_hr" in name else -value if name.endswith(("_mean", "_loghr")) else value


def _design(settings: Mapping[str, Mapping[str, Inputs]], choices: Sequence[str], outputs: Collection[str]) -> Example:
    inputs = _SETTINGS | {"trial_loghr": -0.25}
    for setting, choice in zip(settings.values(), choices, strict=True):
        inputs |= setting[choice]
    if "benefit above" in choices:
        inputs = {name: _mirrored(name, value) for name, value in inputs.items()}
    model = "no-borrowing" if "flat prior" in choices else "commensurate"
    unprovable = [output for choice in choices for output in _WITNESSED_ONLY.get(choice, [])]
    rising = [name for name in inputs if "_events" in name or "_se" in name]
    return Example(", ".join(choices), model, inputs, outputs, unprovable, rising)


def _designs() -> Iterator[Example]:
    for settings in (_OF_ONE_LOOK, _OF_SEVERAL_LOOKS):
        ways = list(pairwise_choices(settings))
        yield from (_design(settings, way, OF_THE_RULE) for way in ways)
        # Again for the outputs that need certain choices, so that the other settings meet in them too.
        suited = [tuple(map(_SUITING_ALL.get, settings, way)) for way in ways]
        yield from (_design(settings, way, [*_TUNED, "coverage"]) for way in dict.fromkeys(suited) if way not in ways)
    yield from (_design(_OF_PLANS, way, OF_THE_RULE) for way in _PLANS)


def examples() -> Iterator[Example]:
    yield Example("no-borrowing", "no-borrowing", _SETTINGS | _TRIAL, but=["coverage"])
    yield from _designs()
    for count in (1, 2, 3):
        yield from _four_ways(f"mixture of {count}", "mixture", _mixture(count))
    yield from _other_forms()
    one_study = {name: value for name, value in _own("map").items() if not name.endswith("_2")}
    yield from _four_ways("map of one study", "map", one_study)
    yield Example("map-uniform", "map-uniform", _own("map-uniform") | _SETTINGS, ["hr_mean"])
    of_studies = [name for name, output in OUTPUTS.items() if STUDIES in output.needs]
    for name, trial in (("map-fixed", {}), ("map-fixed, with a trial", _TRIAL)):
        yield Example(name, "map-fixed", _own("map-fixed") | _SETTINGS | trial, of_studies)
    judged = _own("elicit-quantiles") | {"prior_p_1": 0.4} | _SETTINGS | _ROBUST | _TRIAL  # A median is a special case.
    of_fit = "mean", "fitted_p_j", "fitted_hr_j"
    yield Example("two judgements", "elicit-quantiles", judged, of_fit)
    yield Example("three judgements", "elicit-quantiles", judged | {"prior_hr_3": 0.6, "prior_p_3": 0.1}, of_fit)
    for name, model in MODELS.items():
        if model.own_inputs and name != "mixture":
            yield Example(name, name, _own(name) | _SETTINGS, _OF_THE_PRIOR)
        if model.hyperparameters:
            only = ["mean", "prob_below", *_OF_THE_HYPERPARAMETERS]
            yield Example(f"{name}, with a trial", name, _own(name) | _SETTINGS | _TRIAL, only)
