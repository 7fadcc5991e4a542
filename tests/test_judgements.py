"""The normal fitted to judgements, and the power prior of several studies."""

import json
import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr
from support import ROOT

import loghr_exact as lx

SHELF, HARD = (
    json.loads((ROOT / "tests" / "cases" / "judgements" / name).read_text())["cases"]
    for name in ("shelf.json", "hard_judgements.json")
)
BY_ID = {"ids": lambda case: case["id"]}
MODEL = "elicit-quantiles"


def inputs_of(hr, p):
    return {f"prior_{key}_{j}": x for key, column in (("hr", hr), ("p", p)) for j, x in enumerate(column, 1)}


def fit(case, outputs="mean,sd", **options):
    return lx.evaluate(MODEL, outputs, **inputs_of(case["hr"], case["p"]), **options)


def sum_of_squares(hr, p, mean, sd):
    log_hr, p = np.log(np.array(hr, float)), np.array(p, float)
    return np.square(ndtr((log_hr - np.asarray(mean)[..., None]) / np.asarray(sd)[..., None]) - p).sum(axis=-1)


@pytest.mark.parametrize("case", SHELF, **BY_ID)
def test_the_fit_is_at_least_as_good_as_shelfs(case):
    ours, theirs = fit(case), {name: float(case[name]) for name in ("mean", "sd")}
    assert sum_of_squares(case["hr"], case["p"], **ours) <= sum_of_squares(case["hr"], case["p"], **theirs)
    assert ours == pytest.approx(theirs, abs=1e-3 * ours["sd"])


@pytest.mark.parametrize("case", HARD, **BY_ID)
def test_hard_judgements_have_the_oracles_fit(case):
    assert fit(case, digits=25) == {name: Decimal(case[name]) for name in ("mean", "sd")}


@pytest.mark.parametrize("case", HARD, **BY_ID)
def test_hard_judgements_have_the_same_fit_in_doubles_and_in_objects(case):
    hr, p = ([float(x) for x in case[key]] for key in ("hr", "p"))
    exact = fit({"hr": hr, "p": p})
    found = lx.evaluate_arrays(MODEL, "mean,sd", **inputs_of(hr, p))
    assert found == pytest.approx(exact, rel=1e-13, abs=1e-13 * exact["sd"])
    prior = lx.elicit_quantiles(hr=hr, p=p)
    assert {"mean": prior.mean(), "sd": prior.std()} == exact


def test_two_fits_that_tie_still_serve_a_robust_design():
    (case,) = (case for case in HARD if case["id"] == "exact-tie-about-1")
    fitted, stated = lx.elicit_quantiles(hr=case["hr"], p=case["p"]), lx.Normal(case["mean"], sd=case["sd"])

    def results(prior):
        robust = prior.robustify(borrow_weight="0.5", vague=lx.Normal(0, sd=2))
        posterior, design = robust.update(lx.Estimate("-0.5", se="0.3")), lx.Design(robust, looks=[100, 200])
        return posterior.median(), posterior.mode(), design.power("0.7")

    assert results(fitted) == pytest.approx(results(stated), rel=1e-15)


@st.composite
def judgements(draw):
    """In clusters, which give the sum of squares several minima."""
    count = draw(st.integers(3, 8))
    gaps = draw(st.lists(st.sampled_from([1, 2, 5, 20, 100, 300, 900]), min_size=count, max_size=count))
    percent = draw(st.lists(st.integers(1, 99), min_size=count, max_size=count).filter(lambda p: len(set(p)) > 1))
    return [Fraction(300 + int(x), 1000) for x in np.cumsum(gaps)], [Fraction(p, 100) for p in sorted(percent)]


@given(judgements())
def test_no_normal_on_a_fine_grid_fits_better(stated):
    hr, p = stated
    sd = np.geomspace(1e-5, 100, 300)[:, None, None]
    mean = np.log(np.array(hr, float)) + sd * np.linspace(-3, 3, 61)[:, None]
    ours = sum_of_squares(hr, p, **fit({"hr": hr, "p": p}))
    assert ours <= sum_of_squares(hr, p, mean, sd).min() + 1e-14


@pytest.mark.parametrize("case", SHELF[::10], **BY_ID)
def test_the_feedback_is_the_oracles_whatever_the_trial(case):
    names = [f"fitted_{key}_{j + 1}" for key in ("p", "hr") for j in range(len(case["p"]))]
    expected = oracle.evaluate(MODEL, inputs_of(case["hr"], case["p"]), names, 40)
    trial = {"trial_loghr": "0.3", "trial_se": "0.1", "borrow_weight": "0.5", "vague_mean": 0, "vague_sd": 2}
    for name, value in fit(case, "fitted_p_j,fitted_hr_j", digits=35, **trial).items():
        assert abs(Fraction(value) / Fraction(mpmath.nstr(expected[name], 40)) - 1) < 1e-34


def test_rows_of_an_array_each_get_their_own_fit():
    cases = [case for case in SHELF + HARD if len(case["p"]) == 3]
    hr, p = (np.array([case[key] for case in cases], float) for key in ("hr", "p"))
    found = lx.evaluate_arrays(MODEL, "sd", **inputs_of(np.tile(hr, (400, 1)).T, np.tile(p, (400, 1)).T[:, :1]))
    expected = [fit({"hr": row, "p": p[0]})["sd"] for row in hr]
    assert found["sd"] == pytest.approx(np.tile(expected, 400), rel=1e-13)


def test_the_feedback_is_a_usual_output_only_where_the_fit_can_miss():
    assert "fitted_hr_3" in fit({"hr": [0.6, 0.75, 0.87], "p": [0.25, 0.5, 0.75]}, None)
    assert "fitted_hr_1" not in fit({"hr": [0.6, 0.87], "p": [0.25, 0.75]}, None)


@pytest.mark.parametrize(
    ("hr", "p", "message"),
    [
        ([0.6], [0.25], "hr_2 is missing"),
        ([0.6, 0.7, 0.8], [0.25, 0.5], "p_3 is missing"),
        ([0.6, 0.7, 0.8], [0.25, 0.75, 0.5], r"hr_2 = 0.7 with \w*p_2 = 0.75, and \w*hr_3 .* larger probability"),
        ([0.6, 0.7, 0.6], [0.25, 0.5, 0.25], "judged only once"),
        ([0.6, 0.7, 0.8], [0.5, 0.5, 0.5], "fixes no spread"),
        ([0.6, 0.7], [0.5, 0.5], "fixes no spread"),
        ([0.6, 0.7, 0.8], [0.25, 0.5, 1], "p_3 = 1"),
        ([0.6, 0.7, 0.8], [1e-101, 0.5, 0.75], "1e-100"),
        ([0.6, 0.7, 0.70000000001], [0.25, 0.5, 0.75], "10 digits"),
        (np.linspace(0.5, 1.5, 51), np.linspace(0.1, 0.9, 51), "50"),
    ],
)
def test_judgements_that_fix_no_normal_are_refused_by_every_way_in(hr, p, message):
    with pytest.raises(lx.InputError, match=message):
        lx.elicit_quantiles(hr=hr, p=p)
    for way_in in (lx.evaluate, lx.evaluate_arrays):
        with pytest.raises(lx.InputError, match=message):
            way_in(MODEL, "mean", **inputs_of(hr, p))


def test_judgements_are_numbered_without_a_gap():
    with pytest.raises(lx.InputError, match="prior_hr_2 is missing"):
        lx.evaluate(MODEL, prior_hr_1=0.6, prior_p_1=0.25, prior_hr_3=0.9, prior_p_3=0.75)


STUDIES = [lx.Estimate("-0.386", se="0.187"), lx.Estimate("-0.301", se="0.15"), lx.Estimate("-0.211", se="0.103")]


def moments(prior):
    return prior.mean(exact=True), prior.var(exact=True)


def test_a_study_with_no_discount_left_drops_out():
    assert moments(lx.power_prior(STUDIES, discount=[0, "0.4", 0])) == moments(
        lx.power_prior(STUDIES[1], discount="0.4")
    )


def test_full_discounts_pool_the_studies():
    pooled = lx.map_prior(STUDIES, overall=lx.no_borrowing(), heterogeneity=0)
    assert moments(lx.power_prior(STUDIES, discount=1)) == moments(pooled)


def test_discounts_of_zero_borrow_nothing():
    trial, flat = lx.Estimate("-0.12", se="0.14"), lx.power_prior(STUDIES, discount=[0, 0, 0])
    assert moments(flat.update(trial)) == moments(lx.no_borrowing().update(trial))
    inputs = {"study_loghr_1": -0.3, "study_se_1": 0.1, "study_loghr_2": 0.2, "study_se_2": 0.2, "trial_se": 0.1}
    found = lx.evaluate_arrays("power-studies", "predictive_sd", discount_1=[0, 1], discount_2=0, **inputs)
    assert found["predictive_sd"] == pytest.approx([math.inf, math.sqrt(0.02)])


@pytest.mark.parametrize(
    ("discount", "message"), [([1, 1], "one for each of the 3"), ([1, 2, 1], "study 2"), (lx.Beta(1, 1), "study 1")]
)
def test_each_study_needs_a_discount_from_0_to_1(discount, message):
    with pytest.raises(lx.InputError, match=message):
        lx.power_prior(STUDIES, discount=discount)
