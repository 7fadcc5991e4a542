"""The oracle's fit to judgements, against SHELF's figures and the stored hard sets, and its discounted studies."""

import json
from fractions import Fraction
from pathlib import Path

import mpmath
import oracle
import pytest
from oracle.judgements import best_fits

FOLDER = Path(__file__).parent / "cases" / "judgements"
SHELF, HARD = (json.loads((FOLDER / name).read_text())["cases"] for name in ("shelf.json", "hard_judgements.json"))
MP = mpmath.MPContext()
MP.dps = 60


def fits_of(case, digits):
    return best_fits(tuple(zip(map(Fraction, case["hr"]), map(Fraction, case["p"]), strict=True)), digits)


def inputs_of(case):
    return {f"prior_{part}_{j}": x for part in ("hr", "p") for j, x in enumerate(case[part], 1)}


@pytest.mark.parametrize("case", SHELF, ids=lambda case: case["id"])
def test_the_fit_is_shelfs_or_a_little_better(case):
    (fit,) = fits_of(case, 15)
    assert fit.squares <= float(case["sum_of_squares"])
    # SHELF's simplex search stops at about four digits.
    assert [float(case["mean"]), float(case["sd"])] == pytest.approx([fit.mean, fit.sd], abs=3e-4 * float(fit.sd))


@pytest.mark.parametrize("case", HARD, ids=lambda case: case["id"])
def test_the_stored_hard_fits_are_the_oracles(case):
    found = [x for fit in fits_of(case, 30) for x in (fit.mean, fit.sd)]
    stored = [MP.mpf(case[name]) for name in ("mean", "sd", "other_mean", "other_sd") if name in case]
    assert all(abs(x - y) <= 1e-24 * abs(y) for x, y in zip(found, stored, strict=True))


def test_of_two_equal_fits_that_of_the_lower_mean_is_taken():
    case = next(case for case in HARD if case.get("tie"))
    mean = oracle.evaluate("elicit-quantiles", inputs_of(case), ["mean"], 20)["mean"]
    assert float(mean) == float(case["mean"]) < float(case["other_mean"])


def test_feedback_is_of_the_fit_before_robustification_and_the_trial():
    case = next(case for case in HARD if case["id"] == "listed-out-of-order")
    rest = {"borrow_weight": "0.5", "vague_mean": "0", "vague_sd": "2", "trial_loghr": "0.1", "trial_se": "0.1"}
    found = oracle.evaluate("elicit-quantiles", inputs_of(case) | rest, ["fitted_p_2", "fitted_hr_2"], 25)
    mean, sd, hr, p = map(MP.mpf, (case["mean"], case["sd"], case["hr"][1], case["p"][1]))
    assert abs(found["fitted_p_2"] - MP.ncdf(MP.ln(hr), mean, sd)) < 1e-23
    assert abs(MP.ncdf(MP.ln(found["fitted_hr_2"]), mean, sd) - p) < 1e-23


@pytest.mark.parametrize("discount", ["0", "0.3", "1"])
def test_two_halves_of_a_study_are_the_whole(discount):
    trial = {"trial_loghr": "-0.1", "trial_se": "0.14"}
    halves = {"study_hr": "0.7", "study_events": "100", "discount": discount}
    halves = {f"{name}_{j}": x for name, x in halves.items() for j in (1, 2)}
    whole = {"hist_hr": "0.7", "hist_events": "200", "discount": discount}
    names = ["mean", "sd", "hist_weight", "predictive_mean", "predictive_sd", "conflict_p"]
    expected = oracle.evaluate("power-fixed", whole | trial, names, 20)
    found = oracle.evaluate("power-studies", halves | trial, names, 20)
    assert [MP.nstr(found[name], 20) for name in names] == [MP.nstr(expected[name], 20) for name in names]
