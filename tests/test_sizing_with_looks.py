"""`events_needed` and `success_prob_needed` for designs with interim looks."""

import math

import numpy as np
import pytest

import loghr_exact as lx
from loghr_exact.engine.sequential_sizing import SequentialSizing
from loghr_exact.numeric.scan import last_shortfall_if_dear

SHARES = 0.5, 0.75, 1
ROBUST = {"prior_mean": -0.3, "prior_sd": 0.15, "vague_mean": 0, "vague_sd": 2, "borrow_weight": 0.7}
CAP = {"max_type_1_error": 0.04}
OWN = {"look_success_prob_1": 0.9995, "look_success_prob_2": 0.997}
PLANS = {
    "plain": {},
    "own probabilities": OWN | {"look_futility_prob_1": 0.4},
    "no success at the first look": CAP | {"look_success_prob_1": 1, "look_futility_hr_1": 0.95},
    "a cap on every look": CAP | {"look_futility_predictive_2": 0.2},
    "a cap on the last look": CAP | OWN | {"look_futility_hr_3": 0.95},
    "a cap with room": {"max_type_1_error": 0.4},
    "a cap and two criteria": CAP | {"threshold_hr_2": 0.85, "success_prob_2": 0.5},
    "spending": CAP | {"spending": "pocock", "look_futility_predictive_1": 0.1, "look_futility_prob_2": 0.6},
}


def looks(events):
    return {f"look_events_{j}": share * events for j, share in enumerate(SHARES, 1)}


def one(model, output, **inputs):
    return lx.evaluate(model, output, **inputs)[output]


def rows(model, output, true_hr, **inputs):
    return lx.evaluate_arrays(model, output, true_hr=np.array(true_hr), **inputs)[output]


def bar_and_power(events, true_hr, **inputs):
    """By the outputs of a design of that size."""
    inputs, bar = inputs | looks(events), 0.975
    if "max_type_1_error" in inputs and "spending" not in inputs:
        bar = max(bar, rows("normal", "calibrated_success_prob", [true_hr], **inputs)[0])
    return bar, rows("normal", "power", [true_hr], success_prob=bar, **inputs)[0]


@pytest.mark.parametrize("plan", PLANS)
def test_the_answer_has_the_power_and_one_event_fewer_has_not(plan):
    inputs, effects = ROBUST | PLANS[plan], [0.65, 0.75, 1.1]
    *found, harmful = rows("normal", "events_needed", effects, **inputs, **looks(100))
    assert math.isnan(harmful)
    for true_hr, events in zip(effects, found, strict=False):
        assert bar_and_power(events - 1, true_hr, **inputs)[1] < 0.8 <= bar_and_power(events, true_hr, **inputs)[1]
    turned = {name: 1 / x if "_hr" in name else -x if "_mean" in name else x for name, x in inputs.items()}
    assert one("normal", "events_needed", true_hr=1 / 0.75, benefit="above", **turned, **looks(40)) == found[1]


@pytest.mark.parametrize("plan", ["a cap on the last look", "a cap with room"])
def test_success_prob_needed_is_the_bar_at_that_size(plan):
    inputs = ROBUST | PLANS[plan]
    events = one("normal", "events_needed", true_hr=0.7, **inputs, **looks(100))
    bar = pytest.approx(bar_and_power(events, 0.7, **inputs)[0], rel=1e-10)
    assert one("normal", "success_prob_needed", true_hr=0.7, **inputs, **looks(100)) == bar
    assert rows("normal", "success_prob_needed", [0.7, 0.8], **inputs, **looks(100))[0] == bar


def test_a_map_prior_with_looks_and_a_cap():
    studies = {"study_loghr_1": -0.386, "study_se_1": 0.187, "study_loghr_2": -0.301, "study_se_2": 0.15}
    studies |= {"study_loghr_3": -0.211, "study_se_3": 0.103, "overall_mean": 0, "overall_sd": 2}
    prior = studies | {"heterogeneity_scale": 0.25, "vague_mean": 0, "vague_sd": 2, "borrow_weight": 0.7}
    plan = OWN | looks(100) | {"look_futility_prob_1": 0.4, "look_futility_prob_2": 0.7, "max_type_1_error": 0.05}
    assert one("map", "events_needed", true_hr=0.72, target_power=0.9, **prior, **plan) == 322
    together = rows("map", "events_needed", [0.6, 0.72, 0.8], target_power=0.9, **prior, **plan)
    assert together[1] == 322
    assert together[2] == rows("map", "events_needed", [0.8], target_power=0.9, **prior, **plan)[0]


def test_a_target_within_rounding_of_the_power_is_settled_exactly():
    plan = {"look_events_1": 100, "look_events_2": 200, "true_hr": "0.7"}
    power = one("no-borrowing", "power", digits=25, **plan)
    for nudge, events in ((-1, 200), (1, 201)):
        target = power + nudge * type(power)("1e-17")
        assert one("no-borrowing", "events_needed", target_power=target, **plan) == events


def test_observed_events_do_not_change_the_size():
    plan = looks(100) | CAP | {"spending": "pocock"}
    as_run = rows("no-borrowing", "events_needed", [0.7], look_observed_events_1=70, **plan)
    assert as_run == rows("no-borrowing", "events_needed", [0.7], **plan)


def test_one_look_that_spends_ignores_the_prior():
    plan = {"look_events_1": 100, "spending": "pocock", "max_type_1_error": 0.025}
    assert one("normal", "events_needed", true_hr=0.7, **plan, **ROBUST) == 247


def test_no_size_will_do_if_the_looks_own_probabilities_break_the_cap():
    assert one("no-borrowing", "events_needed", true_hr=0.7, look_success_prob_1=0.9, **CAP, **looks(100)) is None


def test_boundaries_may_cross_at_larger_sizes_but_not_at_the_answer():
    """In a vast trial, the success boundary nears 1, and so passes any futility boundary below that."""
    assert one("no-borrowing", "events_needed", true_hr=0.6, look_futility_hr_1=0.9, **looks(100)) < 200
    with pytest.raises(lx.UndefinedError, match="the boundaries cross"):
        one("no-borrowing", "events_needed", true_hr=0.9, look_futility_hr_1=0.8, **looks(100))


@pytest.mark.parametrize(
    ("spending", "rpact", "gs_design"),
    [
        ({"spending": "obrien-fleming"}, [164.01224, 396.58850, 1620.36821], [164.01222, 396.58845, 1620.36798]),
        ({"spending": "pocock"}, [186.08501, 449.96138, 1838.43735], [186.08500, 449.96135, 1838.43724]),
        (
            {"spending": "hwang-shih-decani", "spending_gamma": -2},
            [168.77880, 408.11422, 1667.45963],
            [168.77878, 408.11418, 1667.45945],
        ),
    ],
)
def test_a_flat_prior_needs_the_events_that_peers_find(spending, rpact, gs_design):
    """From getSampleSizeSurvival of rpact 4.4.0, and from gsDesign 3.9.0 with n.fix from nEvents."""
    plan = spending | looks(100) | {"max_type_1_error": 0.025, "target_power": 0.9}
    found = rows("no-borrowing", "events_needed", [0.6, 0.72, 0.85], **plan).tolist()
    assert found == np.ceil(rpact).tolist() == np.ceil(gs_design).tolist()
    assert one("no-borrowing", "events_needed", true_hr=0.72, **plan) == found[1]


def test_the_search_finds_a_dip_between_its_points():
    grid = np.unique(np.round(np.geomspace(1, 1e6, 36)))[:, None]
    centres = np.arange(300, 500, 7)
    found = last_shortfall_if_dear(lambda n: (n - centres) ** 2 - 10.0, grid, 1e6, None)
    assert (found == centres + 3).all()


@pytest.mark.parametrize(
    ("prior", "further", "true_hr"),
    [
        ({"prior_mean": -0.3948, "prior_sd": 0.1562, "borrow_weight": 0.9, "look_success_prob_1": 0.995}, 0.9, 0.8702),
        ({"prior_mean": -0.5821, "prior_sd": 0.1084, "borrow_weight": 0.95}, 0.8, 0.7661),
    ],
)
def test_a_shallow_dip_in_power_after_the_target_is_first_reached(prior, further, true_hr):
    plan = prior | {"vague_mean": 0, "vague_sd": 1, "success_prob": 0.95, "look_futility_predictive_1": 0.1}
    plan |= {"threshold_hr_2": further, "success_prob_2": 0.5}
    sizes = np.arange(800, 2000)
    power = rows("normal", "power", true_hr, look_events_1=sizes / 2, look_events_2=sizes, **plan)
    target = power[np.argmax(np.diff(power) < 0) :].min() + 1e-5
    short = sizes[power < target]
    assert (np.diff(short) > 1).any()
    plan |= {"look_events_1": 150, "look_events_2": 300, "target_power": target}
    assert rows("normal", "events_needed", true_hr, **plan) == short[-1] + 1
    assert one("normal", "events_needed", true_hr=true_hr, **plan) == short[-1] + 1


@pytest.mark.parametrize("plan", ["plain", "own probabilities", "a cap on every look", "spending"])
def test_a_design_that_keeps_its_shape_is_sized_as_the_scan_sizes_it(plan, monkeypatch):
    inputs, effects = PLANS[plan] | looks(100) | {"threshold_hr": 1.1}, [0.001, 0.5, 0.9, 1.09, 1.099, 1.1]
    with monkeypatch.context() as patch:
        patch.setattr(SequentialSizing, "last_shortfall", None)
        by_one_root = rows("no-borrowing", "events_needed", effects, **inputs)
    monkeypatch.setattr(SequentialSizing, "keeps_its_shape", lambda _: False)
    np.testing.assert_array_equal(by_one_root, rows("no-borrowing", "events_needed", effects, **inputs))
