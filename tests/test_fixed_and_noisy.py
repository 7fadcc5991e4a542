"""Failures that are no mistake of formula: an input that the program fixes, and numerical noise."""

import random
import re

import numpy as np
import pytest

import loghr_exact as lx

SUMMARY = "mean,lower,upper,prob_below,power"


def program(outputs, model="mixture", noisy=(), change=lambda case: {}, **fixed):
    """Right but for its fixed inputs, a change of others, and noise of a loose root finder in some outputs."""
    draws = random.Random(1)

    def run(**case):
        case |= {name: value for name, value in fixed.items() if name in case} | change(case)
        found = lx.evaluate(model, outputs, **case)
        return {
            n: v + (draws.uniform(-3e-5, 3e-5) * min(1, abs(v), abs(1 - v)) if n in noisy else 0)
            for n, v in found.items()
        }

    return run


def named(report):
    return {diagnosis.mistake: diagnosis for diagnosis in report.diagnoses}


def pins(report):
    return {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", named(report)["input-fixed"].advice)}


@pytest.mark.parametrize(
    "fixed",
    [
        {"threshold_hr": 1},
        {"level": 0.95},
        {"level": 0.83},
        {"vague_sd": 2},
        {"success_prob": 0.9},
        {"borrow_weight": 0.8},
        {"threshold_hr": 1, "level": 0.95, "success_prob": 0.975},
        {"threshold_hr": 0.87, "borrow_weight": 0.37, "vague_sd": 10},
    ],
    ids=str,
)
def test_fixed_inputs_are_named_with_their_values(fixed):
    report = lx.validate("mixture", program(SUMMARY, **fixed))
    assert list(named(report)) == ["input-fixed"] and pins(report) == fixed
    assert all(comparison.cause for comparison in report.comparisons if comparison.failed)


def test_a_fixed_robustification_also_explains_the_cases_that_have_none():
    fixed = {"borrow_weight": 0.8, "vague_mean": 0, "vague_sd": 2}
    report = lx.validate("normal", program("mean,sd,prob_below", "normal", change=lambda _: fixed))
    assert pins(report) == fixed and all(c.cause for c in report.comparisons if c.failed)


def test_fixed_inputs_are_found_through_noise():
    fixed = {"threshold_hr": 1, "success_prob": 0.9}
    report = lx.validate("mixture", program(SUMMARY, noisy=("lower", "upper", "power"), **fixed))
    assert set(named(report)) == {"input-fixed", "numerical-noise"} and pins(report) == fixed


def test_a_mistake_of_formula_is_found_through_noise():
    limits = "lower", "upper"
    run = program("lower,upper", noisy=limits, change=lambda case: {"trial_se": case["trial_se"] ** 0.5})
    exact = program("lower,upper", change=lambda case: {"trial_se": case["trial_se"] ** 0.5})
    assert list(named(lx.validate("mixture", run))) == list(named(lx.validate("mixture", exact))) != []


def test_noise_passes_at_the_tolerance_that_is_advised_and_not_at_a_tenth_of_it():
    def validate(**options):
        return lx.validate("mixture", program("mean,lower,power", noisy=("lower", "power")), **options)

    (diagnosis,) = validate().diagnoses
    advised = dict(re.findall(r"--rtol (\w+)=(\S+)", diagnosis.advice))
    assert diagnosis.mistake == "numerical-noise" and set(advised) == {"lower", "power"}
    assert validate(rtol=advised).passed
    assert not validate(rtol={name: float(rtol) / 10 for name, rtol in advised.items()}).passed


@pytest.mark.parametrize("name", ["trial_se", "trial_loghr", "prior_sd_1", "prior_mean_1"])
def test_a_slightly_wrong_input_is_not_noise(name):
    run = program(SUMMARY + ",sd", change=lambda case: {name: case[name] * 1.00001})
    report = lx.validate("mixture", run)
    assert not report.passed and not report.diagnoses


@pytest.mark.parametrize("bend", [lambda x: x + 1e-6, lambda x: x * 1.00001], ids=["shifted", "scaled"])
def test_a_slightly_wrong_output_is_not_noise(bend):
    report = lx.validate("mixture", lambda **case: {"upper": bend(lx.evaluate("mixture", "upper", **case)["upper"])})
    assert not report.passed and not report.diagnoses


def test_a_root_that_errs_to_one_side_does_not_bend_the_fixed_value():
    right = program("critical_loghr", success_prob=0.9)
    draws = random.Random(2)
    report = lx.validate(
        "mixture", lambda **case: {"critical_loghr": right(**case)["critical_loghr"] - draws.uniform(0, 1e-4)}
    )
    assert pins(report) == {"success_prob": 0.9}


def simulated(run):
    draws = np.random.default_rng(3)
    return lambda **case: {"power": draws.binomial(10_000, run(**case)["power"]) / 10_000, "power_nsim": 10_000}


def test_a_fixed_input_is_found_in_a_simulation():
    assert pins(lx.validate("normal", simulated(program("power", "normal", threshold_hr=1)))) == {"threshold_hr": 1}


def test_a_mistake_of_formula_is_found_in_a_simulation():
    wrong = program("power", "normal", change=lambda case: {"prior_sd": case["prior_sd"] ** 0.5})
    assert list(named(lx.validate("normal", simulated(wrong)))) == list(named(lx.validate("normal", wrong))) != []


def test_no_far_off_vague_mean_is_invented_for_a_program_without_robustification():
    def conjugate(prior_mean, prior_sd, trial_loghr, trial_se):
        given = {"prior_mean": prior_mean, "prior_sd": prior_sd, "trial_loghr": trial_loghr, "trial_se": trial_se}
        return lx.evaluate("normal", "mean,sd,prob_below", **given)

    report = lx.validate("normal", conjugate)
    assert "robustification-ignored" in [diagnosis.mistake for diagnosis in report.diagnoses]
    assert "vague_mean is always" not in str(report)
