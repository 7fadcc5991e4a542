"""Continuous priors at their extremes, diverging moments, and densities with several modes."""

import math
from fractions import Fraction

import pytest
from support import CONTINUOUS, assert_matches_oracle, outputs_of

import loghr_exact as lx
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import find_output

HISTORY = {"hist_mean": "-0.6", "hist_sd": "0.1"}
TRIAL = {"trial_loghr": "-0.05", "trial_se": "0.14"}
PRECISE = {"hist_mean": "-0.6", "hist_sd": "1e-4", "trial_loghr": "0.4", "trial_se": "1e-4"}


def _studies(count, **overall):
    studies = {
        f"study_{name}_{j + 1}": x
        for j in range(count)
        for name, x in (("loghr", f"{j % 7 - 4}/10"), ("se", f"{j % 5 + 1}/10"))
    }
    return studies | {"overall_mean": 0, "overall_sd": 2, "heterogeneity_scale": "0.5"} | overall


@pytest.mark.parametrize(
    ("model", "inputs", "outputs"),
    [
        ("commensurate-gamma", HISTORY | {"precision_shape": "0.001", "precision_rate": "0.001"}, "prob_below upper"),
        (
            "commensurate-gamma",
            HISTORY | TRIAL | {"precision_shape": "1e6", "precision_rate": "1e3"},
            "mean precision_upper",
        ),
        ("commensurate-halfnormal", PRECISE | {"link_scale": "1e-5"}, "mean link_sd_median log_predictive_density"),
        ("commensurate-halfnormal", HISTORY | TRIAL | {"link_scale": "100", "threshold_hr": "60"}, "prob_above"),
        ("commensurate-halfcauchy", PRECISE | {"link_scale": "1e-5"}, "sd prob_below"),
        # Two sharp peaks of the hyperparameter: one where the prior is, one where the conflict is absorbed.
        (
            "commensurate-lognormal",
            PRECISE | {"hist_sd": "0.03", "log_precision_mean": 20, "log_precision_sd": "0.5"},
            "mean",
        ),
        (
            "power-beta",
            HISTORY | TRIAL | {"discount_alpha": "0.001", "discount_beta": "0.001"},
            "mean mode discount_mean",
        ),
        ("map", _studies(200), "sd"),
        ("map", _studies(2, heterogeneity_scale=1), "hr_mean"),
        ("map", _studies(3, overall_sd="inf") | TRIAL, "shrunk_upper_2 effect_lower heterogeneity_mean shortest_lower"),
        ("map-halfcauchy", _studies(3, overall_sd="inf"), "sd effect_sd"),
    ],
)
def test_extreme_continuous_priors(model, inputs, outputs):
    for name in outputs.split():
        assert_matches_oracle(model, inputs, find_output(name), 20)


def test_every_continuous_output_once():
    seen = set()
    for model in CONTINUOUS:
        inputs = (
            MODELS[model].example_inputs
            | TRIAL
            | {"true_hr": "0.7", "borrow_weight": "0.8", "vague_mean": 0, "vague_sd": 1}
        )
        for output in outputs_of(model, inputs):
            if output.name not in seen:
                seen.add(output.name)
                assert_matches_oracle(model, inputs, output, 16)


def test_an_integral_to_50_digits():
    assert_matches_oracle("commensurate-halfnormal", HISTORY | TRIAL | {"link_scale": "0.5"}, find_output("lower"), 50)
    assert_matches_oracle("mixture", MODELS["mixture"].example_inputs, find_output("ess_elir"), 50)


@pytest.mark.parametrize(
    ("model", "inputs", "infinite", "finite"),
    [
        (
            "commensurate-gamma",
            HISTORY | {"precision_shape": 1, "precision_rate": 1},
            "var hr_mean",
            "mean link_sd_mean",
        ),
        ("commensurate-gamma", HISTORY | {"precision_shape": "1.001", "precision_rate": 1}, "hr_mean", "var"),
        ("commensurate-halfnormal", HISTORY | {"link_scale": 1}, "hr_mean precision_mean", "var"),
        ("commensurate-halfnormal", HISTORY | {"link_scale": "0.999"}, "precision_mean", "hr_mean"),
        ("commensurate-halfcauchy", HISTORY | {"link_scale": 1}, "var link_sd_mean", "median"),
        ("commensurate-halfcauchy", HISTORY | TRIAL | {"link_scale": 1}, "predictive_sd", "hr_mean link_sd_mean"),
        ("power-beta", HISTORY | {"discount_alpha": 1, "discount_beta": 1}, "sd", "mean"),
        ("map", _studies(1, heterogeneity_scale=1), "hr_mean", "var"),
        ("map", _studies(2, overall_sd="inf", heterogeneity_scale="0.82"), "hr_mean", "var"),
        ("map-halfcauchy", _studies(2, overall_sd="inf"), "var effect_sd", "mean effect_mean shrunk_sd_1"),
    ],
)
def test_diverging_moments_are_decided_by_analysis(model, inputs, infinite, finite):
    assert set(lx.evaluate(model, infinite.split(), **inputs).values()) == {math.inf}
    assert all(map(math.isfinite, lx.evaluate(model, finite.split(), **inputs).values()))


def test_a_slowly_converging_variance_has_its_closed_form():
    inputs = HISTORY | {"precision_shape": "1.001", "precision_rate": 1}
    assert lx.evaluate("commensurate-gamma", "var", **inputs)["var"] == 1000.01
    assert lx.evaluate_arrays("commensurate-gamma", "var", **inputs)["var"] == pytest.approx(1000.01, rel=1e-10)


def test_an_undefined_mean_is_an_error_when_named_and_left_out_when_not():
    with pytest.raises(lx.UndefinedError, match=r"mean.*undefined"):
        lx.evaluate("commensurate-halfcauchy", "mean", link_scale=1, **HISTORY)
    usual = lx.evaluate("commensurate-halfcauchy", link_scale=1, **HISTORY)
    assert "mean" not in usual and usual["median"] == -0.6


def test_a_flat_part_is_the_limit_of_a_wide_one():
    robust = HISTORY | TRIAL | {"borrow_weight": "0.5", "vague_mean": 0, "vague_sd": 2}
    names = "mean,upper,conflict_p,predictive_density,predictive_mean,critical_loghr,tipping_weight"
    flat, wide = (lx.evaluate("commensurate", names, precision=p, **robust) for p in (0, "1e-80"))
    assert flat == wide
    assert lx.evaluate("commensurate", "borrow_prob,predictive_sd", precision=0, **robust) == {
        "borrow_prob": 0,
        "predictive_sd": math.inf,
    }


def _mixture(*components):
    names = "prior_weight", "prior_mean", "prior_sd"
    return {f"{name}_{j}": x for j, part in enumerate(components, 1) for name, x in zip(names, part, strict=True)}


@pytest.mark.parametrize(
    "inputs",
    [
        _mixture(("0.01", 1, "1e-4"), ("0.99", 0, 1)),
        _mixture(("0.501", "-1.002", 1), ("0.499", "1.002", 1)),
        _mixture(("3/7", "-2.04", "0.000113"), ("5/21", "0.7", "1.21"), ("1/3", "0.69", "0.0213")) | {"level": "0.5"},
        _mixture(("0.95", 0, "0.1"), ("0.05", 3, "0.2")),
    ],
)
def test_several_modes(inputs):
    for name in ("mode", "shortest_lower", "shortest_upper", "ess_morita"):
        assert_matches_oracle("mixture", inputs, find_output(name), 30)


def test_equal_modes_give_the_lowest_and_a_flat_top_its_centre():
    apart = lx.Mixture([("0.5", lx.Normal(-1, sd="0.1")), ("0.5", lx.Normal(1, sd="0.1"))])
    assert apart.mode() == -1 and apart.shortest_interval("0.4")[1] < 0
    assert lx.Mixture([("0.5", lx.Normal(0, sd=1)), ("0.5", lx.Normal(2, sd=1))]).mode() == 1


def test_a_shortest_interval_far_out_in_heavy_tails():
    inputs = _studies(3, overall_sd="inf") | {"level": "0.999999"}
    found = lx.evaluate("map-halfcauchy", "lower,upper,shortest_lower,shortest_upper", **inputs)
    assert 0.99 < (found["shortest_upper"] - found["shortest_lower"]) / (found["upper"] - found["lower"]) <= 1


def test_a_mode_that_shares_a_stretch_with_the_trough_beside_a_spike():
    for vague_mean in (0, "-0.01", "0.07"):
        inputs = {
            "prior_mean": "-0.3",
            "prior_sd": "0.02",
            "borrow_weight": "1e-4",
            "vague_mean": vague_mean,
            "vague_sd": 2,
        }
        assert lx.evaluate("normal", "mode", **inputs)["mode"] == pytest.approx(float(vague_mean), abs=1e-15)


@pytest.mark.parametrize(("level", "rest"), [("0.75", "0.25"), ("0.95", "0.05"), (0.9, 0.1)])
@pytest.mark.parametrize("far", [-4, 2])
def test_a_shortest_interval_around_a_component_that_weighs_just_the_level(level, rest, far):
    prior = lx.Mixture([(level, lx.Normal(-1, sd="0.1")), (rest, lx.Normal(far, sd="0.1"))])
    lower, upper = prior.shortest_interval(level, digits=60)
    assert prior.pdf(lower) == prior.pdf(upper) and upper - lower < 3.1
    assert abs(Fraction(prior.cdf(upper, digits=70)) - Fraction(prior.cdf(lower, digits=70)) - Fraction(level)) < 1e-65


@pytest.mark.parametrize(
    "trial",
    [
        {"trial_loghr": 0, "trial_se": 0.2, "success_prob": 0.5},
        {"trial_hr": "0.8", "trial_hr_lower": "0.64", "trial_hr_upper": 1},
    ],
)
def test_a_trial_exactly_on_the_bar_has_no_tipping_precision(trial):
    inputs = {"hist_mean": 0.3, "hist_sd": 0.2, "precision": 1, **trial}
    assert lx.evaluate("commensurate", "tipping_precision", **inputs) == {"tipping_precision": None}
    assert math.isnan(lx.evaluate_arrays("commensurate", "tipping_precision", **inputs)["tipping_precision"])


def test_an_integral_near_zero_is_not_taken_for_zero():
    def median(hist_mean):
        prior = lx.commensurate(lx.Normal(hist_mean, sd="0.2"), precision=lx.Gamma(shape=1, rate=1))
        return prior.update(lx.Estimate(0, se="0.2")).median(digits=10)

    assert median("1e-60") == median("1e-20").scaleb(-40) != 0


def test_a_study_off_the_centre_of_a_balanced_meta_analysis():
    inputs = _studies(0) | {"study_loghr_1": "-0.3", "study_se_1": "0.2", "study_loghr_2": "0.3", "study_se_2": "0.2"}
    assert_matches_oracle("map", inputs, find_output("shrunk_mean_1"), 20)


def test_no_number_of_events_suffices_under_a_long_tailed_discount():
    assert (
        lx.events_needed(lx.power_prior(lx.Normal("-0.3", sd="0.2"), discount=lx.Beta(1, "0.001")), true_hr="1.1")
        is None
    )


def test_a_usual_output_that_no_decimal_holds_is_left_out():
    usual = lx.evaluate("normal", digits=5, prior_mean=0, prior_sd="1e30")
    assert "upper" in usual and not {"hr_lower", "hr_upper"} & usual.keys()
