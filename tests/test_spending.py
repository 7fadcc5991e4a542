"""Spending functions, observed events and the kinds of futility, by every way in."""

import json
import math

import numpy as np
import pytest
from flint import arb
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp
from support import ROOT

import loghr_exact as lx
from loghr_exact.evaluation.exact import Case
from loghr_exact.numeric.settle import at_first_precision

PEERS = json.loads((ROOT / "tests" / "cases" / "peers" / "plans.json").read_text())
ROBUST = {"hist_mean": -0.37, "hist_sd": 0.08, "precision": 25, "borrow_weight": 0.6, "vague_mean": 0, "vague_sd": 2}
MAP = {"study_loghr_1": -0.386, "study_se_1": 0.187, "study_loghr_2": -0.301, "study_se_2": 0.15}
MAP |= {"overall_mean": 0, "overall_sd": 2, "heterogeneity_scale": 0.25}
LOOKS = {"look_events_1": 120, "look_events_2": 240, "look_events_3": 360}
SPENDING = LOOKS | {"spending": "obrien-fleming", "max_type_1_error": 0.05}
FUTILITY = LOOKS | {"look_futility_hr_1": 1.1, "look_futility_predictive_2": 0.1, "look_futility_prob_3": 0.9}


def on_arrays(model, names, **inputs):
    return {name: float(value) for name, value in lx.evaluate_arrays(model, names, **inputs).items()}


both_paths = pytest.mark.parametrize("path", [lx.evaluate, on_arrays])


def prior():
    linked = lx.commensurate(lx.Normal(-0.37, sd=0.08), precision=25)
    return linked.robustify(borrow_weight=0.6, vague=lx.Normal(0, sd=2))


@both_paths
@pytest.mark.parametrize(
    ("function", "share"),
    [
        ({"spending": "obrien-fleming"}, lambda t: 2 * ndtr(ndtri(0.025) / math.sqrt(t)) / 0.05),
        ({"spending": "pocock"}, lambda t: math.log(1 + (math.e - 1) * t)),
        ({"spending": "hwang-shih-decani", "spending_gamma": -4}, lambda t: math.expm1(4 * t) / math.expm1(4)),
        ({"spending": "hwang-shih-decani", "spending_gamma": 0}, lambda t: t),
    ],
)
def test_the_looks_spend_the_function_of_their_observed_events(path, function, share):
    observed = {"look_observed_events_1": 131, "look_observed_events_2": 236, "look_observed_events_3": 330}
    inputs = ROBUST | SPENDING | function | observed | {"true_hr": 1.2, "threshold_hr": 1.2}
    spent = np.cumsum(list(path("commensurate", "stop_success_j", **inputs).values()))
    assert spent == pytest.approx([0.05 * share(131 / 360), 0.05 * share(236 / 360), 0.05], rel=1e-10)


@both_paths
def test_an_interim_past_the_planned_end_spends_everything(path):
    inputs = SPENDING | {"look_observed_events_2": 370, "look_observed_events_3": 400, "true_hr": 1}
    found = path("no-borrowing", "stop_success_3,required_prob_3,type_1_error", **inputs)
    assert found == pytest.approx({"stop_success_3": 0, "required_prob_3": 1, "type_1_error": 0.05}, rel=1e-10)


@both_paths
def test_the_required_probabilities_give_the_same_design_when_typed_in(path):
    names = "power,critical_hr_j,futility_hr_1,futility_hr_2,expected_events"
    rest = MAP | {"true_hr": 0.75, "look_futility_predictive_1": 0.2, "look_futility_hr_2": 1}
    bars = path("map", "required_prob_j", **rest, **SPENDING).values()
    typed = {f"look_success_prob_{j}": bar for j, bar in enumerate(bars, 1)}
    expected = path("map", names, **rest, **LOOKS, **typed)
    assert path("map", names, **rest, **SPENDING) == pytest.approx(expected, rel=1e-9)


@both_paths
def test_the_look_that_the_data_are_at_has_their_size(path):
    earlier = ROBUST | SPENDING | {"look_observed_events_1": 131}
    data = {"trial_loghr": -0.2821, "trial_events": 236}
    found = path("commensurate", "required_prob_2,current_critical_hr,success", **earlier, **data)
    expected = {"required_prob_2": 0.9959668863, "current_critical_hr": math.exp(-0.28214594061), "success": 0}
    assert found == pytest.approx(expected, rel=1e-10)
    assert path("commensurate", "success", **earlier, **data | {"trial_loghr": -0.2822}) == {"success": 1}


def test_the_objects_give_the_same():
    looks = [lx.Look(events=120, observed_events=131), 240, 360]
    design = lx.Design(prior(), looks=looks, spending="obrien-fleming", max_type_1_error=0.05)
    assert design.required_prob(1) == pytest.approx(0.99962976383, rel=1e-10)
    assert [design.success(lx.Estimate(loghr, events=236)) for loghr in (-0.2821, -0.2822)] == [False, True]
    inputs = ROBUST | SPENDING | {"look_observed_events_1": 131, "true_hr": 0.75}
    data = {"trial_loghr": -0.2, "trial_events": 236}
    expected = lx.evaluate("commensurate", "conditional_power", **inputs, **data)["conditional_power"]
    for fast in (False, True):
        found = design.conditional_power(0.75, trial=lx.Estimate(-0.2, events=236), fast=fast)
        assert found == pytest.approx(expected, rel=1e-10)
        assert design.power(0.75, fast=fast) == pytest.approx(lx.evaluate("commensurate", "power", **inputs)["power"])


@both_paths
@pytest.mark.parametrize(("model", "own"), [("commensurate", ROBUST), ("map", MAP), ("no-borrowing", {})])
@pytest.mark.parametrize("look", [1, 2, 3])
def test_each_kind_of_futility_is_met_just_past_its_boundary(path, model, own, look):
    inputs = own | FUTILITY | {"trial_look": look, "trial_se": 2.02 / math.sqrt(120 * look + 3)}
    (boundary,) = path(model, "current_futility_hr", **inputs, trial_hr=1).values()
    decisions = [path(model, "futility,success", **inputs, trial_hr=boundary * side) for side in (0.999999, 1.000001)]
    assert decisions == [{"futility": 0, "success": 0}, {"futility": 1, "success": 0}]


def test_the_predictive_boundary_has_that_predictive_probability():
    inputs = ROBUST | {"look_events_1": 120, "look_events_2": 360, "look_futility_predictive_1": 0.15}
    (boundary,) = lx.evaluate("commensurate", "futility_loghr_1", **inputs).values()
    found = lx.evaluate("commensurate", "predictive_success", **inputs, trial_loghr=boundary, trial_events=120)
    assert found["predictive_success"] == pytest.approx(0.15, rel=1e-13)


def test_an_estimate_at_the_futility_hazard_ratio_goes_on():
    assert lx.evaluate("no-borrowing", "futility", **FUTILITY, trial_hr=1.1, trial_events=120) == {"futility": 0}


@both_paths
def test_benefit_above_is_the_mirror_image(path):
    names = "power,type_1_error_binding,required_prob_j,stop_futility_j,futility,success,conditional_power"
    rules = SPENDING | FUTILITY | {"look_observed_events_1": 131, "trial_events": 250}
    below = ROBUST | rules | {"true_hr": 0.8, "trial_loghr": -0.05}
    above = below | {"hist_mean": 0.37, "true_hr": 1.25, "trial_loghr": 0.05, "look_futility_hr_1": 1 / 1.1}
    expected = path("commensurate", names, **below)
    assert path("commensurate", names, **above, benefit="above") == pytest.approx(expected, rel=1e-10)


def test_rows_of_an_array_spend_each_for_itself():
    columns = {"max_type_1_error": np.array([0.01, 0.05, 0.1]), "look_events_1": np.array([2, 100, 239])}
    columns |= {"spending": np.array(["obrien-fleming", "pocock", "obrien-fleming"])}
    found = lx.evaluate_arrays("commensurate", "critical_loghr_j,required_prob_j", **ROBUST | SPENDING | columns)
    for row in range(3):
        own = {name: column[row].item() for name, column in columns.items()}
        expected = lx.evaluate("commensurate", list(found), **ROBUST | SPENDING | own)
        assert {name: column[row] for name, column in found.items()} == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("varied", ["look_events_1", "look_observed_events_4"])
def test_rows_may_differ_at_one_look_only(varied):
    plan, events = SPENDING | {"look_events_4": 480}, {"look_events_1": [60, 200]}.get(varied, [400, 600])
    found = lx.evaluate_arrays("no-borrowing", "critical_loghr_j", **plan | {varied: events})
    for row, own in enumerate(events):
        expected = lx.evaluate("no-borrowing", list(found), **plan | {varied: own})
        assert {name: column[row] for name, column in found.items()} == pytest.approx(expected, rel=1e-10)


@both_paths
def test_looks_that_spend_less_than_a_double_can_hold(path):
    """The first look spends 1e-836, so the second is as good as alone."""
    plan = SPENDING | {"look_events_1": 1, "look_events_2": 2, "look_events_3": 1000}
    found = path("no-borrowing", "critical_loghr_2,critical_loghr_3", **plan)
    z = ndtri_exp(math.log(2) + log_ndtr(ndtri(0.025) * math.sqrt(500)))
    assert list(found.values()) == pytest.approx([z * math.sqrt(2), ndtri(0.05) * math.sqrt(0.004)], rel=1e-10)


def test_each_boundary_is_enclosed_at_the_first_precision_however_many_came_before():
    plan = SPENDING | {"spending": "pocock"} | {f"look_events_{j}": 40 * j for j in range(1, 13)}
    closer = lx.evaluate("no-borrowing", "critical_loghr_j", digits=24, **plan).values()
    case = Case.read("no-borrowing", plan)

    def check(ops):
        for look, value in list(zip(case.analysis(ops).design.looks, closer, strict=True))[1:]:
            assert look.success.rel_accuracy_bits() >= 55
            assert look.success.contains(arb(str(value)))

    at_first_precision(check)


@pytest.mark.parametrize("count", [6, 15])
def test_many_looks_keep_their_digits(count):
    looks = {f"look_events_{j}": 40 * j for j in range(1, count + 1)}
    assert lx.evaluate("no-borrowing", "type_1_error", **SPENDING | looks)["type_1_error"] == pytest.approx(0.05, 1e-15)


@both_paths
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (SPENDING | {"look_success_prob_1": 0.999}, "spending or look_success_prob_1"),
        (SPENDING | {"threshold_hr_2": 0.8, "success_prob_2": 0.5}, "spending or success_prob_2"),
        (LOOKS | {"spending": "pocock"}, "max_type_1_error"),
        ({"spending": "pocock", "max_type_1_error": 0.05, "trial_events": 100}, "needs looks"),
        (SPENDING | {"spending": "hwang-shih-decani"}, "needs spending_gamma"),
        (SPENDING | {"spending_gamma": -4}, "no other function"),
        (LOOKS | {"spending_gamma": -4}, "needs spending="),
        (SPENDING | {"spending": "haybittle"}, "must be obrien-fleming"),
        (LOOKS | {"look_observed_events_1": 250}, "the looks must rise"),
        (LOOKS | {"look_observed_events_2": 236, "trial_hr": 0.8, "trial_events": 238}, "must be equal"),
        (LOOKS | {"look_futility_hr_1": 0.5}, "the boundaries cross at look 1"),
        (LOOKS | {"look_futility_predictive_1": 0.1, "look_success_prob_3": 1}, "that look cannot succeed"),
    ],
)
def test_inputs_that_contradict_each_other_are_refused(path, inputs, message):
    with pytest.raises(lx.InputError, match=message):
        path("no-borrowing", "type_1_error", **inputs)


@both_paths
@pytest.mark.parametrize("case", PEERS, ids=lambda case: case["id"])
def test_the_peers_agree_to_their_own_accuracy(path, case):
    inputs = {name: text if name in ("spending", "benefit") else float(text) for name, text in case["inputs"].items()}
    expected = {name: float(value) for name, value in case["expected"].items()}
    found = path(case["model"], list(expected), **inputs)
    assert found == pytest.approx(expected, rel=0, abs=float(case["tolerance"]))


@both_paths
def test_data_that_meet_both_rules_are_no_success(path):
    inputs = LOOKS | {"prior_mean": -0.37, "prior_sd": 0.08, "look_futility_hr_1": 1.1, "trial_events": 122}
    assert path("normal", "success,futility", **inputs, trial_hr=1.05) == {"success": 1, "futility": 0}
    with pytest.raises(lx.InputError, match="both success and futility"):
        path("normal", "success", **inputs, trial_hr=1.15)


@both_paths
def test_a_size_at_which_the_design_is_refused_is_no_answer(path):
    inputs = {"look_events_1": 150, "look_events_2": 300, "look_futility_hr_2": 0.85, "true_hr": 0.8}
    with pytest.raises(lx.UndefinedError, match="the boundaries cross"):
        path("no-borrowing", "events_needed", **inputs)
