"""Estimates given as a log-rank test, and events for histories and studies."""

import pickle
from decimal import Decimal

import mpmath
import numpy as np
import oracle
import pytest

import loghr_exact as lx
from loghr_exact.spec.forms import HISTORY, STUDY, TRIAL

ESTIMATES = [
    lx.Estimate.from_logrank("-12.5", 41, allocation="2/3"),
    lx.Estimate.from_z("-2.3", events=170, allocation="0.7"),
    lx.Estimate.from_z("1.1", se="0.2"),
    lx.Estimate.from_logrank_p("0.03", -1, events=300),
    lx.Estimate.from_logrank_p("1e-30", 1, var="0.001"),
    lx.Estimate.from_hr("0.7", events=90, allocation="0.25"),
]
FLAT_OVERALL = {"overall_mean": 0, "overall_sd": "inf", "heterogeneity": 0}


@pytest.mark.parametrize("estimate", ESTIMATES, ids=repr)
def test_it_is_the_same_as_trial_history_and_study_and_by_every_way_in(estimate):
    expected = {"mean": estimate.loghr(), "var": estimate.var()}
    for model, inputs in (
        ("no-borrowing", estimate.as_inputs(TRIAL)),
        ("power-fixed", estimate.as_inputs(HISTORY) | {"discount": 1}),
        ("map-fixed", estimate.as_inputs(STUDY, "_1") | FLAT_OVERALL),
    ):
        assert lx.evaluate(model, "mean,var", **inputs) == expected
        assert lx.evaluate_arrays(model, "mean,var", **inputs) == pytest.approx(expected, rel=1e-13, abs=0)
        assert {name: float(x) for name, x in oracle.evaluate(model, inputs, ["mean", "var"], 25).items()} == expected


@pytest.mark.parametrize("estimate", ESTIMATES, ids=repr)
def test_a_flip_keeps_the_form_and_negates_the_estimate(estimate):
    flipped = pickle.loads(pickle.dumps(estimate)).flip()
    assert flipped.given.keys() == estimate.given.keys()
    assert (flipped.loghr(), flipped.var()) == (-estimate.loghr(), estimate.var())


def test_figures_worked_by_hand():
    assert (lx.Estimate.from_logrank(-10, 25).loghr(), lx.Estimate.from_logrank(-10, 25).se()) == (-0.4, 0.2)
    assert lx.Estimate.from_z(-3, events=400).loghr() == -0.3
    assert lx.Estimate.from_logrank_p(1, -1, se=1).loghr() == 0


@pytest.mark.parametrize("p", ["0.999999", "0.05", "1e-17", "1e-290", "1e-900"])
def test_a_p_value_comes_back_with_all_its_digits(p):
    found = lx.evaluate("no-borrowing", "prob_above", digits=40, trial_logrank_p=p, trial_sign=-1, trial_events=301)
    assert found["prob_above"] == Decimal(p) / 2


def test_tiny_p_values_keep_their_digits_in_arrays():
    p = np.array([0.3, 1e-17, 1e-200, 1e-305])
    z = lx.evaluate_arrays("no-borrowing", "mean", trial_logrank_p=p, trial_sign=-1, trial_se=1)["mean"]
    assert [float(2 * mpmath.ncdf(one)) for one in z] == pytest.approx(p, rel=1e-11, abs=0)


@pytest.mark.parametrize(("p", "success"), [("0.05", 0), ("0.04999999999999999999999", 1)])
def test_a_p_value_on_the_boundary_is_decided_exactly(p, success):
    inputs = {"trial_logrank_p": p, "trial_sign": -1, "trial_events": 301}
    assert lx.evaluate("no-borrowing", "success", **inputs) == {"success": success}


@pytest.mark.parametrize("way_in", [lx.evaluate, lx.evaluate_arrays])
@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ("logrank_p=0.1 sign=0 se=1", "trial_sign = 0.*must be -1"),
        ("logrank_p=0.1 sign=0.999 se=1", "must be -1"),
        ("logrank_p=0.1 sign=-2 se=1", "must be -1"),
        ("logrank_p=0 sign=1 se=1", "two-sided p-value, above 0"),
        ("logrank_p=0.1 se=1", "trial_sign is missing"),
        ("z=2 sign=-1 se=1", "trial_logrank_p is missing"),
        ("z=2", "trial_se is missing"),
        ("z=2 hr=0.7 se=1", "give trial_hr or trial_z, not both"),
        ("o_minus_e=2 events=40", "trial_logrank_var is missing"),
        ("o_minus_e=2 logrank_var=9 var=40", "not both"),
        ("loghr=0.1 logrank_var=9", "trial_o_minus_e is missing"),
    ],
)
def test_a_doubtful_estimate_is_refused(way_in, parts, message):
    inputs = dict(f"trial_{part}".split("=") for part in parts.split())
    with pytest.raises(lx.InputError, match=message):
        way_in("normal", "mean", prior_mean=0, prior_sd=1, **inputs)


@pytest.mark.parametrize(("mean", "passes"), [("-0.2", True), ("-0.25", False)])
def test_a_rounded_p_value_has_leeway_but_its_sign_and_events_have_none(write, mean, passes):
    file = write(f"hist_logrank_p,hist_sign,hist_events,discount,mean\n0.05,-1,400,1,{mean}\n")
    assert lx.validate("power-fixed", file=file, rounded_inputs=True).passed is passes


def test_a_rounded_sign_excuses_nothing(write):
    file = write("trial_logrank_p,trial_sign,trial_events,mean\n0.050000,-1,4,-1.9\n")
    assert not lx.validate("no-borrowing", file=file, rounded_inputs=True).passed


def test_labels_are_not_taken_for_the_short_names_but_slips_are(write):
    def validated(label):
        return lx.validate("no-borrowing", file=write(f"{label},trial_loghr,trial_se,mean\n7,0.5,1,0.5\n"))

    assert validated("trial_id").passed and validated("trial_design").passed
    for slip, meant in (("trial_zz", "trial_z"), ("trial_sing", "trial_sign")):
        with pytest.raises(lx.InputError, match=f"Did you mean {meant}"):
            validated(slip)
