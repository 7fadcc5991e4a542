"""Which calculations are recorded and proved.

The engine knows a finite model only by the normals that it gives. So every output is proved for a general mixture, and
each other finite model by its normals. A continuous model is likewise proved by its density and its normal at each
value of the hyperparameter, and every output for one of them.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ..spec.declaring import LOOKS, STUDIES
from ..spec.models import MODELS
from ..spec.outputs import OUTPUTS

_SETTINGS = {"level": 0.9, "threshold_hr": 0.95, "success_prob": 0.9, "true_hr": 0.6, "unit_sd": 2.5}
_SETTINGS |= {"target_power": 0.8, "trial_allocation": 0.6}
_TRIAL = {"trial_loghr": -0.25, "trial_se": 0.2}
_ROBUST = {"borrow_weight": 0.7, "vague_mean": 0.1, "vague_sd": 2.0}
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
_OF_REPEATED_TRIALS = ["bias", "mse", "coverage", "average_type_1_error"]
_OF_THE_RULE = "success", "critical_loghr", "type_1_error", "power", "events_needed"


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
        if robust or len(own) > 3 or not trial:
            but += _OF_REPEATED_TRIALS  # Their own examples follow.
        else:
            but += ["coverage"]  # Under one normal its ends are closed forms, which `normal_critical` derives.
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


def _designs() -> Iterator[Example]:
    robust, capped = _mixture(1) | _SETTINGS | _ROBUST, {"trial_se": 0.2, "max_type_1_error": 0.15}
    calibrated = ["calibrated_weight", "calibrated_success_prob", "events_needed", "success_prob_needed"]
    yield Example("repeated trials", "mixture", robust | capped, [*_OF_REPEATED_TRIALS, *calibrated])
    above = robust | _TRIAL | capped | {"benefit": -1.0, "threshold_hr": 0.5, "true_hr": 0.8}
    mirrored = [*_OF_THE_RULE, "assurance", "tipping_weight", "average_type_1_error", *calibrated]
    yield Example("benefit above", "mixture", above, mirrored)
    looks = {"look_events_1": 80.0, "look_events_2": 160.0, "look_events_3": 240.0, "look_success_prob_1": 0.99}
    looks |= {"look_futility_prob_1": 0.2, "look_futility_prob_2": 0.4, "futility_threshold_hr": 1.05}
    over_looks = [name for name, output in OUTPUTS.items() if output.over_looks or LOOKS in output.needs]
    interim = {"trial_loghr": -0.25, "trial_events": 100.0, "trial_look": 1.0}
    rising = "look_events_1", "trial_events", "look_events_2", "look_events_3"
    yield Example(
        "three looks", "mixture", robust | looks | interim, ["success", *over_looks], _OF_REPEATED_TRIALS, rising
    )
    by_se = {"look_se_1": 0.2, "look_se_2": 0.15, "design_mean": -0.3, "design_sd": 0.2}
    yield Example("two looks, with a design prior", "no-borrowing", _SETTINGS | by_se, over_looks)


def examples() -> Iterator[Example]:
    yield Example("no-borrowing", "no-borrowing", _SETTINGS | _TRIAL, but=["coverage"])
    yield from _designs()
    for count in (1, 2, 3):
        yield from _four_ways(f"mixture of {count}", "mixture", _mixture(count))
    further = {"threshold_hr_2": 0.8, "success_prob_2": 0.4}
    yield Example("two criteria", "mixture", _mixture(1) | _SETTINGS | _ROBUST | _TRIAL | further, _OF_THE_RULE)
    for robust in ({}, _ROBUST):
        inputs = {"hist_mean": -0.5, "hist_sd": 0.1, "precision": 25.0} | _SETTINGS | _TRIAL | robust
        yield Example("commensurate" + ", robust" * bool(robust), "commensurate", inputs, ["tipping_precision"])
    yield from _other_forms()
    one_study = {name: value for name, value in _own("map").items() if not name.endswith("_2")}
    yield from _four_ways("map of one study", "map", one_study)
    yield Example("map-uniform", "map-uniform", _own("map-uniform") | _SETTINGS, ["hr_mean"])
    of_studies = [name for name, output in OUTPUTS.items() if STUDIES in output.needs]
    for name, trial in (("map-fixed", {}), ("map-fixed, with a trial", _TRIAL)):
        yield Example(name, "map-fixed", _own("map-fixed") | _SETTINGS | trial, of_studies)
    for name, model in MODELS.items():
        if model.own_inputs and name != "mixture":
            yield Example(name, name, _own(name) | _SETTINGS, _OF_THE_PRIOR)
        if model.hyperparameters:
            only = ["mean", "prob_below", *_OF_THE_HYPERPARAMETERS]
            yield Example(f"{name}, with a trial", name, _own(name) | _SETTINGS | _TRIAL, only)
