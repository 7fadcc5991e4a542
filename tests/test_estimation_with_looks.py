"""Bias, mean squared error and coverage at the look where the trial ends."""

import math

import pytest
from scipy.stats import norm

import loghr_exact as lx
from loghr_exact.evaluation.exact import Case
from loghr_exact.recording.recorder import Recorder
from loghr_exact.spec.analysis import Analysis
from loghr_exact.spec.estimation_outputs import ESTIMATION

NAMES = ["bias", "mse", "coverage"]
NORMAL = {"hist_mean": "-0.37", "hist_sd": "0.08", "precision": "25"}
ROBUST = NORMAL | {"borrow_weight": "0.6", "vague_mean": "0", "vague_sd": "2"}
SIZES = {"look_events_1": "120", "look_events_2": "240", "look_events_3": "360", "true_hr": "0.75"}
SUCCESS = {"look_success_prob_1": "0.999", "look_success_prob_2": "0.995", "success_prob": "0.987"}
FUTILITY = {"look_futility_prob_1": "0.3", "look_futility_prob_2": "0.6"}
DESIGN = SIZES | SUCCESS | FUTILITY
KNOWN = {"bias": -3.7998232862e-02, "mse": 1.3545628544e-02, "coverage": 9.6895345494e-01}
TWO_LOOKS = {"look_events_1": "100", "look_events_2": "400", "look_success_prob_1": "0.975"}


def close_to(values):
    return pytest.approx(values, rel=1e-10, abs=0)


def on_both_paths(model, inputs):
    exact, fast = lx.evaluate(model, NAMES, **inputs), lx.evaluate_arrays(model, NAMES, **inputs)
    assert {name: float(value) for name, value in fast.items()} == pytest.approx(exact, rel=1e-10, abs=1e-14)
    return exact


def test_a_robust_prior_with_three_looks():
    assert on_both_paths("commensurate", ROBUST | DESIGN) == close_to(KNOWN)


def test_benefit_above_turns_only_the_bias():
    mirrored = ROBUST | DESIGN | {"hist_mean": "0.37", "true_hr": "4/3", "benefit": "above"}
    assert on_both_paths("commensurate", mirrored) == close_to(KNOWN | {"bias": -KNOWN["bias"]})


@pytest.mark.parametrize("true_hr", [0.02, 0.7, 1, 20])
def test_a_flat_prior_has_the_closed_form_of_two_looks_however_small_the_bias(true_hr):
    z = norm.ppf(0.025) - math.log(true_hr) / 0.2
    found = on_both_paths("no-borrowing", TWO_LOOKS | {"true_hr": true_hr})
    assert found["bias"] == close_to(-0.75 * 0.2 * norm.pdf(z))
    below, above = norm.cdf(z) - z * norm.pdf(z), norm.sf(z) + z * norm.pdf(z)
    assert found["mse"] == close_to(0.04 * (below + above / 16 + 3 / 16 * norm.sf(z)))


def test_symmetric_stopping_has_no_bias():
    assert lx.evaluate("no-borrowing", ["bias"], **TWO_LOOKS, look_futility_prob_1="0.025", true_hr=1) == {"bias": 0}


@pytest.mark.parametrize(
    ("rules", "events"),
    [({"look_success_prob_2": "1"}, 360), ({"look_success_prob_2": "0.9", "look_futility_prob_2": "0.9"}, 240)],
)
def test_a_trial_that_always_ends_at_one_look_is_a_trial_of_that_size(rules, events):
    single = lx.evaluate("commensurate", NAMES, **ROBUST, trial_events=events, true_hr="0.75")
    assert on_both_paths("commensurate", ROBUST | SIZES | {"look_success_prob_1": "1"} | rules) == close_to(single)


def test_futility_at_the_last_look_changes_nothing():
    assert on_both_paths("commensurate", ROBUST | DESIGN | {"look_futility_prob_3": "0.7"}) == close_to(KNOWN)


def test_a_very_firm_prior_ends_the_trial_at_the_first_look():
    firm = {"hist_mean": "-0.37", "hist_sd": "0.0001", "precision": "inf"}
    single = lx.evaluate("commensurate", NAMES, **firm, trial_events=120, true_hr="0.75")
    assert on_both_paths("commensurate", firm | DESIGN) == close_to(single)


@pytest.mark.parametrize(("prior", "rules"), [(ROBUST, FUTILITY), (NORMAL, SUCCESS), (NORMAL, SUCCESS | FUTILITY)])
@pytest.mark.parametrize("varied", [{"true_hr": [0.3, 0.8, 2]}, {"look_events_1": [50, 230], "hist_sd": [0.05, 0.3]}])
def test_rows_have_the_values_of_single_cases(prior, rules, varied):
    inputs = prior | SIZES | rules
    rows = lx.evaluate_arrays("commensurate", NAMES, **inputs | varied)
    for row, values in enumerate(zip(*varied.values(), strict=True)):
        exact = lx.evaluate("commensurate", NAMES, **inputs | dict(zip(varied, values, strict=True)))
        assert {name: rows[name][row] for name in NAMES} == close_to(exact)


def test_the_recorded_calculation_gives_the_same_values():
    inputs = ROBUST | TWO_LOOKS | {"look_futility_prob_1": "0.3", "true_hr": "0.75"}
    recorder = Recorder({name: float(x) for name, x in inputs.items()})
    analysis = Analysis(Case.read("commensurate", inputs).layout, recorder.inputs, recorder)
    recorded = {output.name: float(output.compute(analysis)) for output in ESTIMATION}
    assert recorded == close_to(lx.evaluate("commensurate", NAMES, **inputs))
