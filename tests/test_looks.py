"""The laws that a design with looks must keep, and its refusals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import loghr_exact as lx

PRIOR = {"hist_mean": "-0.37", "hist_sd": "0.08", "precision": 25}
PRIOR |= {"borrow_weight": "0.6", "vague_mean": 0, "vague_sd": 2}
RATES = ["power", "type_1_error", "type_1_error_binding", "assurance"]
sizes = st.lists(st.integers(1, 150), min_size=2, max_size=5).map(np.cumsum)
effects = st.floats(0.4, 1.6)


def looks(*events, **others):
    return {f"look_events_{j}": int(count) for j, count in enumerate(events, 1)} | others


def answer(outputs, digits=None, **inputs):
    return lx.evaluate("commensurate", outputs, digits, **PRIOR | inputs)


def test_one_look_is_a_plain_trial_to_any_number_of_digits():
    names = [*RATES, "critical_hr", "coverage"]
    assert answer(names, 200, **looks(300), true_hr="0.7") == answer(names, 200, trial_events=300, true_hr="0.7")


@settings(max_examples=15)
@given(sizes, effects)
def test_the_stops_sum_to_one(events, true_hr):
    """With the last futility boundary on the efficacy boundary, every trial stops by then."""
    design = looks(*events, events[-1] + 1, look_futility_prob_1="0.2", true_hr=true_hr)
    design[f"look_futility_prob_{len(events)}"] = "0.975"
    stops = answer("stop_success_j,stop_futility_j", 25, **design)
    assert abs(sum(stops.values()) - 1) < 1e-24
    assert stops[f"stop_success_{len(events) + 1}"] == 0


@settings(max_examples=15)
@given(sizes, effects)
def test_a_look_that_can_hardly_stop_changes_nothing(events, true_hr):
    first, middle, *rest = (10 * events).tolist()
    rest = [*rest, 10 * int(events[-1]) + 7]
    without = answer(RATES, **looks(first, *rest), true_hr=true_hr)
    for never in ("1", "0." + "9" * 200):
        with_it = answer(RATES, **looks(first, middle, *rest), look_success_prob_2=never, true_hr=true_hr)
        assert with_it == pytest.approx(without, rel=3e-16, abs=0)


def test_the_predictive_probability_averages_to_the_assurance():
    design = looks(100, 200, 300, look_success_prob_1=1, look_futility_prob_2="0.4", design_mean=-0.3, design_sd=0.15)
    scores, weights = np.polynomial.hermite_e.hermegauss(60)
    interim = {"trial_loghr": -0.3 + np.hypot(0.15, 0.2) * scores, "trial_events": 100}
    predicted = lx.evaluate_arrays("commensurate", "predictive_success", **PRIOR, **design, **interim)
    average = predicted["predictive_success"] @ weights / weights.sum()
    assert average == pytest.approx(answer("assurance", **design)["assurance"], rel=1e-10, abs=0)


@pytest.mark.parametrize("design", [{"trial_events": 100}, looks(60, 120, 180, look_futility_prob_1="0.3")])
@pytest.mark.parametrize("name", ["borrow_weight", "success_prob"])
def test_a_calibration_spends_exactly_the_cap(design, name):
    output = "calibrated_" + name.removeprefix("borrow_")
    found = answer(output, 25, **design, max_type_1_error="0.08")[output]
    assert answer("type_1_error", **design, **{name: found})["type_1_error"] == 0.08


@pytest.mark.parametrize(
    ("inputs", "output", "right"),
    [
        (looks(60, 120, max_type_1_error="0.9"), "calibrated_weight", 1),
        (looks(60, 120, max_type_1_error="0.001"), "calibrated_weight", None),
        (looks(60, 120, look_success_prob_1="0.9", max_type_1_error="0.01"), "calibrated_success_prob", None),
        (
            looks(60, 120, threshold_hr_2="0.5", success_prob_2="0.9", max_type_1_error="0.1"),
            "calibrated_success_prob",
            0,
        ),
        (looks(60, 120, look_success_prob_1=1), "critical_hr_1", None),
        (looks(60, 120, look_success_prob_1=1, look_success_prob_2=1), "assurance", 0),
        (looks(60, 120, look_success_prob_1="0.9999", trial_loghr=-0.6, trial_events=62), "success", 0),
        (looks(60, 120, look_success_prob_1="0.9999", trial_loghr=-0.6, trial_events=120), "success", 1),
        (looks(60, 120, look_futility_prob_1="0.3", trial_loghr=0.9, trial_events=60), "futility", 1),
        (looks(100, 200, look_futility_prob_1="0.3", trial_loghr=0.9, trial_se=0.2), "futility", 1),
    ],
)
def test_edges(inputs, output, right):
    assert answer(output, **inputs)[output] == right
    fast = lx.evaluate_arrays("commensurate", output, **PRIOR, **inputs)[output]
    assert np.isnan(fast) if right is None else fast == right


@pytest.mark.parametrize("way_in", [lx.evaluate, lx.evaluate_arrays])
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (looks(200, 100), "the looks must rise"),
        (looks(100, 100), "the looks must rise"),
        (looks(10**8, 10**8 + 1), "one part in 10,000,000"),
        (looks(100, 200, look_futility_prob_1="0.99"), "the boundaries cross at look 1"),
        (looks(100, 200, look_futility_predictive_2="0.2"), "nothing is left to predict"),
        (looks(100, 200, trial_loghr=0, trial_events=200) | {"outputs": "predictive_success"}, "no look after it"),
        (looks(100, look_success_prob_2="0.9"), "look_events_2 is missing"),
        (looks(*range(1, 52)), "50 at most"),
        ({"benefit": "1"}, "must be below or above"),
    ],
)
def test_a_design_that_makes_no_sense_is_refused(way_in, inputs, message):
    with pytest.raises(lx.InputError, match=message):
        way_in("commensurate", **PRIOR, **inputs)


def test_a_very_small_cap_is_calibrated():
    design = looks(100, 200, max_type_1_error="1e-12")
    found = answer("calibrated_success_prob", 30, **design)["calibrated_success_prob"]
    assert answer("type_1_error", **design, success_prob=found)["type_1_error"] == pytest.approx(
        1e-12, rel=1e-15, abs=0
    )
