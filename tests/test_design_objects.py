"""A design is the same by every way in, and benefit=above is its mirror image."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import loghr_exact as lx

VAGUE = lx.Normal("0.1", sd=2)
HISTORY = lx.Normal("-0.371", sd="0.081")
LINKED = lx.commensurate(HISTORY, precision=25)
ROBUST = LINKED.robustify(borrow_weight="0.6", vague=VAGUE)
PRIOR = {
    "hist_mean": "-0.371",
    "hist_sd": "0.081",
    "precision": 25,
    "borrow_weight": "0.6",
    "vague_mean": "0.1",
    "vague_sd": 2,
}
SCEPTIC = lx.Normal("-0.2", sd="0.15")
LOOKS = [lx.Look(events=120, success_prob=1, futility_prob="0.3"), lx.Look(events=240, futility_prob="0.6"), 360]
DESIGN = lx.Design(ROBUST, looks=LOOKS)


def percent(low, high):
    return st.integers(low, high).map(lambda count: Fraction(count, 100))


def by_methods(design, true_hr, truth, so_far):
    """Each output of a design, by its name."""
    found = {name: getattr(design, name)() for name in ("critical_hr", "type_1_error", "type_1_error_binding")}
    found |= {"power": design.power(true_hr), "expected_events": design.expected_events(true_hr)}
    for j in range(1, design.number_of_looks + 1):
        for name in ("critical_loghr", "critical_hr", "futility_loghr", "futility_hr"):
            found[f"{name}_{j}"] = getattr(design, name)(j)
        for name in ("stop_success", "stop_futility"):
            found[f"{name}_{j}"] = getattr(design, name)(true_hr, look=j)
    return found | {
        "assurance": design.assurance(truth),
        "conditional_power": design.conditional_power(true_hr, trial=so_far),
        "predictive_success": design.predictive_success(truth, trial=so_far),
        "success": design.success(so_far),
        "futility": design.futility(so_far),
    }


def assert_every_way_in_gives(cli, expected, inputs):
    assert lx.evaluate("commensurate", list(expected), **inputs) == expected
    arrays = lx.evaluate_arrays("commensurate", list(expected), **inputs)
    close = {name: x if x is None else pytest.approx(float(x), rel=1e-10, abs=0) for name, x in expected.items()}
    assert {name: None if np.isnan(value) else float(value) for name, value in arrays.items()} == close
    words = [f"{name}={value}" for name, value in inputs.items()]
    for option, wanted in (("", expected), ("--fast", close)):
        (row,) = json.loads(cli(f"eval commensurate {option} --format json --outputs {','.join(expected)}", *words).out)
        assert {name: row[name] for name in expected} == wanted


def assert_mirrored(found, mirror):
    for name, value in found.items():
        if value is not None and ("loghr" in name or name == "bias"):
            value = -value
        elif value is not None and "_hr" in name:
            value = 1 / value
        assert mirror[name] == (value if value is None else pytest.approx(value, rel=5e-16, abs=0)), name


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(40, 200), percent(5, 50), percent(60, 110), percent(-70, 40), percent(30, 70), st.booleans())
def test_looks_agree_by_every_way_in_and_with_their_mirror(cli, first, hopeless, true_hr, loghr, allocation, above):
    looks = [lx.Look(events=first, success_prob="0.995", futility_prob=hopeless), lx.Look(se="0.11")]
    so_far = lx.Estimate(loghr, events=first, allocation=allocation)
    sides = ("above", "below") if above else ("below", "above")
    threshold, further, futile = Fraction("1.02"), Fraction("0.97"), Fraction("1.01")

    def design(prior, power, benefit):
        criteria = [(threshold**power, "0.97"), (further**power, "0.5")]
        rule = {"criteria": criteria, "futility_threshold_hr": futile**power, "benefit": benefit}
        return lx.Design(prior, looks=looks, allocation=allocation, **rule)

    found = by_methods(design(ROBUST, 1, sides[0]), true_hr, SCEPTIC, so_far)
    inputs = PRIOR | {"look_events_1": first, "look_success_prob_1": "0.995", "look_futility_prob_1": hopeless}
    inputs |= {"look_se_2": "0.11", "trial_allocation": allocation, "trial_loghr": loghr, "trial_events": first}
    inputs |= {"threshold_hr": threshold, "success_prob": "0.97", "threshold_hr_2": further, "success_prob_2": "0.5"}
    inputs |= {
        "futility_threshold_hr": futile,
        "benefit": sides[0],
        "true_hr": true_hr,
        "design_mean": "-0.2",
        "design_sd": "0.15",
    }
    assert_every_way_in_gives(cli, found, inputs)
    assert_mirrored(found, by_methods(design(ROBUST.flip(), -1, sides[1]), 1 / true_hr, SCEPTIC.flip(), so_far.flip()))


def test_one_look_agrees_by_every_way_in_and_with_its_mirror(cli):
    def answers(turn, true_hr, benefit):
        design, trial = lx.Design(turn(ROBUST), events=60, benefit=benefit), turn(lx.Estimate("-0.3", events=60))
        rule = {"benefit": benefit}
        robust = {"vague": turn(VAGUE), **rule}
        return {
            "bias": design.bias(true_hr),
            "mse": design.mse(true_hr),
            "coverage": design.coverage(true_hr, level="0.9"),
            "average_type_1_error": design.average_type_1_error(),
            "calibrated_weight": design.calibrated_weight("0.1"),
            "calibrated_success_prob": design.calibrated_success_prob("0.1"),
            "events_needed": lx.events_needed(turn(ROBUST), true_hr=true_hr, **rule),
            "tipping_weight": lx.tipping_weight(turn(LINKED), trial, **robust),
            "tipping_precision": lx.tipping_precision(turn(HISTORY), trial, borrow_weight="0.6", **robust),
            "success": turn(ROBUST).update(trial).success(**rule),
        }

    found = answers(lambda same: same, "0.8", "below")
    assert found["tipping_weight"] and found["calibrated_weight"] and found["events_needed"]
    inputs = {"trial_loghr": "-0.3", "trial_events": 60, "true_hr": "0.8", "level": "0.9", "max_type_1_error": "0.1"}
    assert_every_way_in_gives(cli, found, PRIOR | inputs)
    assert_mirrored(found, answers(lambda item: item.flip(), "1.25", "above"))


@pytest.mark.parametrize("size", [{"events": 379}, {"var": Fraction(4, 379)}, {"looks": [379]}])
def test_a_design_without_interims_has_prospects_too(size):
    design, so_far = lx.Design(lx.Normal(0, sd=2), **size), lx.Estimate("-0.18633", events=162)
    assert design.conditional_power("0.75", trial=so_far) == pytest.approx(0.708782043368, rel=1e-11)
    assert design.predictive_success(trial=so_far) == pytest.approx(0.446572971684, rel=1e-11)
    assert (design.expected_events("0.75"), design.futility_hr(1)) == (379, None)


def test_any_distribution_is_a_design_prior():
    parts = lx.Normal("-0.3", sd="0.1"), lx.Normal(0, sd="0.3")
    mixed = DESIGN.assurance(lx.Mixture([("0.25", parts[0]), ("0.75", parts[1])]))
    assert mixed == pytest.approx(0.25 * DESIGN.assurance(parts[0]) + 0.75 * DESIGN.assurance(parts[1]), rel=1e-15)
    flat, so_far = lx.Design(lx.no_borrowing(), looks=[100, 200]), lx.Estimate("-0.2", events=100)
    assert flat.assurance(SCEPTIC) > 0
    assert DESIGN.predictive_success(lx.no_borrowing(), trial=so_far) == pytest.approx(
        DESIGN.predictive_success(lx.Normal(0, sd="1e8"), trial=so_far), rel=1e-14
    )
    for call in (flat.assurance, lambda: DESIGN.assurance(lx.no_borrowing())):
        with pytest.raises(lx.NotApplicableError, match="proper prior"):
            call()


def test_decisions_follow_the_boundaries():
    def at(loghr, events):
        trial = lx.Estimate(loghr, events=events)
        return DESIGN.success(trial), DESIGN.futility(trial)

    assert DESIGN.critical_hr(1) is None and at(-3, 120) == (False, False)
    low, high = DESIGN.critical_loghr(2), DESIGN.futility_loghr(2)
    assert [at(x, 240) for x in (low - 1e-14, low + 1e-14)] == [(True, False), (False, False)]
    assert [at(x, 240) for x in (high - 1e-14, high + 1e-14)] == [(False, False), (False, True)]
    assert not lx.Normal(0, sd=1).success(success_prob="0.5") and lx.Normal("-1e-30", sd=1).success(success_prob="0.5")


def test_a_design_is_a_value():
    assert pickle.loads(pickle.dumps(DESIGN)) == DESIGN == lx.Design(ROBUST, looks=iter(LOOKS))
    assert lx.Design(ROBUST, looks=np.array([100, 200])) == lx.Design(ROBUST, looks=[lx.Look(events=100), "200"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lx.Design(ROBUST, looks=[200, 100]), "must rise"),
        (lambda: lx.Design(ROBUST, looks=[100, -1]), "look 2: events = -1"),
        (lambda: lx.Design(ROBUST, looks=3), "must be a list"),
        (lambda: lx.Design(ROBUST, looks=[]), "one or more"),
        (lambda: lx.Design(ROBUST, looks=range(1, 52)), "50 at most"),
        (lambda: lx.Design(ROBUST, looks=[100], events=200), "exactly one"),
        (lambda: lx.Design(ROBUST, events=9, benefit=-1), "below or above"),
        (lambda: lx.Look(events=9, success_prob=95), "success_prob = 95"),
        (lambda: DESIGN.critical_hr(0), "from 1 to 3"),
        (lambda: DESIGN.stop_success(1, look=1.5), "from 1 to 3"),
        (lambda: DESIGN.predictive_success(trial=lx.Estimate(0, events=360)), "no look after it"),
        (lambda: DESIGN.success(0.3), "an Estimate"),
        (lambda: lx.Design(ROBUST, events=90, allocation="2/3").success(lx.Estimate(0, events=90)), "equal arms"),
        (lambda: lx.Design(LINKED, events=90).calibrated_weight("0.1"), "robustify"),
        (lambda: lx.plot_characteristics(DESIGN, [0.5, -1]), "true_hr = -1"),
        (lambda: lx.plot_boundaries(ROBUST), "a Design"),
    ],
)
def test_bad_designs_are_refused(call, message):
    with pytest.raises(lx.InputError, match=message):
        call()


def curves(figure):
    lines = [line for axes in figure.axes for line in axes.lines if not line.get_label().startswith("_")]
    return {line.get_label(): (list(line.get_xdata()), list(line.get_ydata())) for line in lines}


def test_the_plots_show_the_exact_values():
    drawn = curves(lx.plot_boundaries(DESIGN))
    assert drawn["Stop for success below"] == ([240, 360], pytest.approx([DESIGN.critical_hr(j) for j in (2, 3)]))
    assert drawn["Stop for futility above"] == ([120, 240], pytest.approx([DESIGN.futility_hr(j) for j in (1, 2)]))
    assert list(curves(lx.plot_boundaries(lx.Design(ROBUST, se=1, benefit="above")))) == ["Stop for success above"]
    ratios, single = [0.7, 1], lx.Design(ROBUST, events=60)
    assert curves(lx.plot_characteristics(DESIGN, ratios)) == {
        "Success": (ratios, pytest.approx(DESIGN.power(ratios))),
        "Early stop for success": (ratios, pytest.approx(DESIGN.stop_success(ratios, look=2))),
        "Early stop for futility": (ratios, pytest.approx(sum(DESIGN.stop_futility(ratios, look=j) for j in (1, 2)))),
        "Expected events": (ratios, pytest.approx(DESIGN.expected_events(ratios))),
        "Coverage of the 95% interval": (ratios, pytest.approx(DESIGN.coverage(ratios))),
        "Bias": (ratios, pytest.approx(DESIGN.bias(ratios))),
        "Root mean squared error": (ratios, pytest.approx([mse**0.5 for mse in DESIGN.mse(ratios)])),
    }
    assert curves(lx.plot_characteristics(single, [1])) == {
        "Success": ([1], pytest.approx([single.type_1_error()])),
        "Coverage of the 95% interval": ([1], pytest.approx([single.coverage(1)])),
        "Bias": ([1], pytest.approx([single.bias(1)])),
        "Root mean squared error": ([1], pytest.approx([single.mse(1) ** 0.5])),
    }
    ((_, power),) = curves(lx.plot_power({"above": lx.Design(VAGUE, events=60, benefit="above")})).values()
    assert power[0] < 0.01 and power[-1] > 0.99
