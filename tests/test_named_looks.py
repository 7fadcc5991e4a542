"""Which look the data are at, and sizing under a cap, by every way in."""

import csv
import json
import math
import time

import numpy as np
import oracle
import pytest
from scipy.special import ndtr
from support import PLAN_FILE

import loghr_exact as lx

PLANS = json.loads(PLAN_FILE.read_text())
PRIOR = {"hist_mean": "-0.37", "hist_sd": "0.08", "precision": "25"}
PRIOR |= {"borrow_weight": "0.6", "vague_mean": "0", "vague_sd": "2"}
THREE_LOOKS = PRIOR | {"look_events_1": "120", "look_events_2": "240", "look_events_3": "360", "success_prob": "0.987"}
THREE_LOOKS |= {"look_success_prob_1": "0.999", "look_success_prob_2": "0.995"}
THREE_LOOKS |= {"look_futility_prob_1": "0.3", "look_futility_prob_2": "0.6"}
CLOSE_LOOKS = {"look_events_1": 100, "look_events_2": 110, "look_events_3": 300, "look_success_prob_1": "0.999"}
DECISION = ["current_look", "success", "futility"]


def design():
    prior = lx.commensurate(lx.Normal("-0.37", sd="0.08"), precision=25)
    looks = [
        lx.Look(events=120, success_prob="0.999", futility_prob="0.3"),
        lx.Look(events=240, success_prob="0.995", futility_prob="0.6"),
        360,
    ]
    robust = prior.robustify(borrow_weight="0.6", vague=lx.Normal(0, sd=2))
    return lx.Design(robust, looks=looks, criteria=[(1, "0.987")])


def doubles(inputs):
    return {name: value if name == "spending" else float(value) for name, value in inputs.items()}


def on_arrays(model, names, inputs):
    found = lx.evaluate_arrays(model, names, **doubles(inputs))
    return {name: None if math.isnan(value) else float(value) for name, value in found.items()}


@pytest.mark.parametrize("case", PLANS, ids=lambda case: case["id"])
def test_reference_plan(case, cli):
    model, inputs, names = case["model"], case["inputs"], list(case["expected"])
    expected = pytest.approx(doubles(case["expected"]), rel=1e-9)
    assert lx.evaluate(model, names, **inputs) == expected
    assert on_arrays(model, names, inputs) == expected
    assert doubles(oracle.evaluate(model, inputs, names, 12)) == expected
    for how in ("", "--fast"):
        run = cli(f"eval {model} --outputs {','.join(names)} {how}", *(f"{k}={v}" for k, v in inputs.items()))
        assert doubles(dict(map(str.split, run.out.splitlines()[: len(names)]))) == expected


def test_the_objects_give_the_reference_plans():
    second = lx.Estimate("-0.3285", se="0.1312", events=238)
    for look in (2, None):
        assert (design().success(second, look=look), design().futility(second, look=look)) == (True, False)
        for fast in (False, True):
            found = design().conditional_power("0.75", trial=second, look=look, fast=fast)
            assert found == pytest.approx(0.98071812914, rel=1e-10)
    assert design().success(lx.Estimate("-0.2231", se="0.1071", events=356), look="final") is True
    studies = [lx.Estimate(y, se=se) for y, se in (("-0.386", "0.187"), ("-0.301", "0.15"), ("-0.211", "0.103"))]
    prior = lx.map_prior(studies, overall=lx.Normal(0, sd=2), heterogeneity=lx.HalfNormal(scale="0.25"))
    prior = prior.robustify(borrow_weight="0.7", vague=lx.Normal(0, sd=2))
    sizing = {"true_hr": "0.72", "target_power": "0.9"}
    assert lx.events_needed(prior, **sizing) == 222
    assert lx.events_needed(prior, **sizing, max_type_1_error="0.05") == 318
    needed = lx.success_prob_needed(prior, **sizing, max_type_1_error="0.05")
    assert lx.Design(prior, events=318, criteria=[(1, needed)]).type_1_error() == pytest.approx(0.05, rel=1e-12)


@pytest.mark.parametrize(
    ("hr", "events", "expected"),
    [
        ("0.80", 356, [3, 1, 0]),
        ("0.72", 238, [2, 1, 0]),
        ("0.55", 118, [1, 1, 0]),
        ("1.4", 102, [1, 0, 1]),
        ("1.4", 101, [0, None, None]),
        ("0.55", 138, [1, 1, 0]),
        ("0.55", 139, [0, None, None]),
        ("0.9", 900, [3, 0, 0]),
    ],
)
def test_a_look_is_inferred_within_15_percent(hr, events, expected):
    inputs = THREE_LOOKS | {"trial_hr": hr, "trial_events": events}
    assert list(lx.evaluate("commensurate", DECISION, **inputs).values()) == expected
    assert list(on_arrays("commensurate", DECISION, inputs).values()) == expected
    data = lx.Estimate.from_hr(hr, events=events)
    assert [design().current_look(data), design().success(data), design().futility(data)] == expected


def test_rows_of_an_array_are_placed_each_for_itself():
    events = np.arange(60, 420, 3)
    found = lx.evaluate_arrays("commensurate", DECISION, **doubles(THREE_LOOKS), trial_hr=0.7, trial_events=events)
    for row, count in enumerate(events):
        near = [j for j, planned in enumerate((120, 240, 360), 1) if 20 * abs(count - planned) <= 3 * planned]
        assert found["current_look"][row] == (near[0] if near else 3 if count > 360 else 0)
        assert math.isnan(found["success"][row]) == (found["current_look"][row] == 0)


def test_events_beside_a_spread_only_place_the_data():
    for spread in ({"trial_se": "0.2"}, {"trial_var": "0.04"}, {"trial_hr_lower": "0.5", "trial_hr_upper": "1.125"}):
        inputs = THREE_LOOKS | {"trial_hr": "0.75"} | spread
        alone, beside = (lx.evaluate("commensurate", "sd,current_look", **inputs, trial_events=n) for n in (None, 240))
        assert beside == {"sd": alone["sd"], "current_look": 2} != alone


def test_an_estimate_keeps_its_events_beside_a_spread():
    for make in (
        lambda **events: lx.Estimate.from_hr("0.75", "0.5", "1.125", **events),
        lambda **events: lx.Estimate.from_logrank(-7, 25, **events),
        lambda **events: lx.Estimate(0, se=1, **events),
    ):
        data, counted = make(), make(events=240)
        assert (counted.se(), design().current_look(counted.flip())) == (data.se(), 2)
    with pytest.raises(lx.InputError, match="events"):
        lx.Estimate(0, se=1, events=-3)


def test_doubt_is_refused_until_the_look_is_named():
    inputs = CLOSE_LOOKS | {"trial_hr": "0.62", "trial_events": 105, "true_hr": "0.7"}
    for way_in in (lx.evaluate, lambda model, names, **given: on_arrays(model, names, given)):
        with pytest.raises(lx.InputError, match=r"looks 1 and 2.*trial_look"):
            way_in("no-borrowing", ["success"], **inputs)
        decisions = [way_in("no-borrowing", ["success"], **inputs, trial_look=j)["success"] for j in (0, 1, 2)]
        assert decisions == [None, 0, 1]
        later = [way_in("no-borrowing", ["conditional_power"], **inputs, **n) for n in ({}, {"trial_look": 1})]
        assert later[0] == later[1]
    assert lx.evaluate("no-borrowing", "current_look", **inputs | {"trial_events": 110}) == {"current_look": 2}


@pytest.mark.parametrize("how", ["", "--fast"])
def test_doubt_withholds_only_the_decision_from_the_usual_outputs(cli, how):
    inputs = CLOSE_LOOKS | {"prior_mean": 0, "prior_sd": 1, "trial_hr": 0.62, "true_hr": 0.7}
    in_doubt, named = (lx.evaluate("normal", **inputs, trial_events=105, **n) for n in ({}, {"trial_look": 1}))
    withheld = {*DECISION, "current_critical_hr", "current_futility_hr"}
    assert in_doubt == {name: value for name, value in named.items() if name not in withheld}

    def run(events):
        done = cli(f"eval normal trial_events={events} --format json {how}", *(f"{k}={v}" for k, v in inputs.items()))
        assert done.status == 0
        return json.loads(done.out), done.err

    (alone,), message = run("105")
    assert alone["prob_below"] == pytest.approx(named["prob_below"], rel=1e-12) and withheld.isdisjoint(alone)
    assert "no decision is given" in message and "looks 1 and 2" in message and message.count("trial_look") == 1
    rows, message = run("110,105,200")
    assert [(row["current_look"], row["success"]) for row in rows] == [(2, 1), (None, None), (0, None)]
    assert "trial_events=105" in message and "trial_look" in message
    assert "no decision is given" not in run("110,200")[1]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (THREE_LOOKS | {"trial_look": 4}, "the design has 3 looks"),
        (THREE_LOOKS | {"trial_look": 1.5}, "the number of a look"),
        (PRIOR | {"trial_look": 2}, "no looks were given"),
        (THREE_LOOKS | {"trial_look": 1, "trial_events": 250}, "already have as much information"),
        (THREE_LOOKS | {"trial_events": 350}, "no look after it"),
    ],
)
def test_a_look_that_cannot_be_is_refused(inputs, message):
    inputs = {"trial_hr": 0.8, "trial_events": 120, "true_hr": 0.7} | inputs
    for way_in in (lx.evaluate, lx.evaluate_arrays):
        with pytest.raises(lx.InputError, match=message):
            way_in("commensurate", **doubles(inputs), outputs=["conditional_power" if len(inputs) > 12 else "mean"])


def test_the_usual_outputs_of_a_final_analysis_leave_out_the_rest_of_the_trial(cli):
    words = [f"{name}={value}" for name, value in THREE_LOOKS.items()]
    for how in ("", "--fast"):
        run = cli(f"eval commensurate {how} --format csv trial_hr=0.8 trial_events=240,356 true_hr=0.75", *words)
        interim, final = csv.DictReader(run.out.splitlines())
        assert (final["success"], final["conditional_power"], bool(interim["conditional_power"])) == ("1", "", True)


def test_the_objects_refuse_a_look_past_the_last():
    with pytest.raises(lx.InputError, match="the design has 3 looks"):
        design().success(lx.Estimate(0, events=100), look=4)


def test_a_design_of_one_analysis_judges_data_of_any_size():
    assert lx.Design(lx.no_borrowing(), events=300).success(lx.Estimate.from_hr("0.5", events=100)) is True


def test_the_decision_agrees_with_the_boundary_at_the_size_that_the_look_had():
    data = lx.Estimate.from_hr("0.7645", events=243)
    assert design().success(data)
    assert design().critical_hr(2) < 0.7645 < design().current_critical_hr(data)


def test_eval_says_what_it_inferred(cli):
    words = [f"{name}={value}" for name, value in THREE_LOOKS.items()]
    line = "eval commensurate --outputs success trial_hr=0.8"
    assert "taken to be at look 3" in cli(line, "trial_events=356", *words).err
    assert "before look 2" in cli(line, "trial_events=180", *words).err
    assert "current_look" in cli(line, "trial_events=180,356", *words).err
    assert not cli(line, "trial_events=356", "trial_look=3", *words).err


def cox_fit(times, treated, events):
    """The maximum of Cox's partial likelihood and its se, with follow-up cut at so many events."""
    treated = treated[np.argsort(times)]
    on_treatment, at_risk = np.cumsum(treated[::-1])[::-1][:events], np.arange(len(times), 0, -1)[:events]
    loghr = 0.0
    for _ in range(20):
        share = on_treatment * math.exp(loghr) / (on_treatment * math.expm1(loghr) + at_risk)
        information = (share * (1 - share)).sum()
        loghr += (treated[:events] - share).sum() / information
    return loghr, information**-0.5


def simulated_trials(count):
    rng = np.random.default_rng(17)
    for trial in range(count):
        look, treated = 1 + trial % 3, np.arange(600) % 2
        events = round(120 * look * rng.uniform(0.93, 1.07))
        times = rng.exponential(1 / rng.choice([0.6, 0.75, 1, 1.2]) ** treated)
        yield look, events, times, treated


def test_the_cox_fit_of_these_tests_is_that_of_statsmodels():
    hazards = pytest.importorskip("statsmodels.duration.hazard_regression")
    for _, events, times, treated in simulated_trials(3):
        cut = np.sort(times)[events - 1]
        fit = hazards.PHReg(np.minimum(times, cut), treated[:, None], status=times <= cut).fit()
        assert cox_fit(times, treated, events) == pytest.approx((fit.params[0], fit.bse[0]), rel=1e-6)


def test_simulated_trials_off_their_plan_get_the_statisticians_decision():
    seen = set()
    for look, events, times, treated in simulated_trials(150):
        loghr, se = cox_fit(times, treated, events)
        means, variances = np.array([-0.37, 0]), np.array([0.08**2 + 1 / 25, 4])
        spread = variances + se**2
        weights = np.array([0.6, 0.4]) * np.exp(-((loghr - means) ** 2) / spread / 2) / np.sqrt(spread)
        z = -(means * se**2 + loghr * variances) / np.sqrt(variances * se**2 * spread)
        benefit = weights @ ndtr(z) / weights.sum()
        expected = [look, benefit > (0.999, 0.995, 0.987)[look - 1], benefit < (0.3, 0.6, 0)[look - 1]]
        seen.add(tuple(expected))
        for known in ({}, {"trial_events": events}, {"trial_look": look}):
            found = lx.evaluate("commensurate", DECISION, **THREE_LOOKS, trial_loghr=loghr, trial_se=se, **known)
            # With only an se to go by, a look that is far short of its information cannot be told from no look.
            is_unplaced = not known and se**-2 < 0.85 * 30 * look
            assert list(found.values()) == ([0, None, None] if is_unplaced else expected)
    assert len(seen) == 8  # Each decision that each look can give.


@pytest.mark.parametrize("prior_sd", ["0.001", "0.0001", "1e-8"])
@pytest.mark.parametrize(("prior_mean", "power", "events"), [("-0.3", 1, 100), ("0.3", 0, 300)])
def test_a_very_firm_prior_with_looks_is_answered_quickly(prior_mean, prior_sd, power, events):
    inputs = {"prior_mean": prior_mean, "prior_sd": prior_sd, "true_hr": "0.75"}
    inputs |= {f"look_events_{j}": 100 * j for j in (1, 2, 3)}
    expected = {"power": power, "type_1_error": power, "assurance": power, "expected_events": events}
    started = time.process_time()
    assert lx.evaluate("normal", list(expected), **inputs) == on_arrays("normal", list(expected), inputs) == expected
    assert time.process_time() - started < 5


def test_a_chance_too_small_for_a_double_still_has_its_digits():
    inputs = {"prior_mean": "0.3", "prior_sd": "0.008", "true_hr": "0.75"}
    looks = lx.evaluate("normal", "power", 8, **inputs, look_events_1=200, look_events_2=300)
    assert looks == lx.evaluate("normal", "power", 8, **inputs, trial_events=300)
    assert looks["power"] > 0


@pytest.mark.parametrize(
    "rule",
    [
        {"prior_sd": "0.2", "threshold_hr": "0.25", "threshold_hr_2": "1", "success_prob_2": "0.5"},
        {"prior_sd": "0.2", "threshold_hr": "0.001", "threshold_hr_2": "1", "success_prob_2": "0.5"},
        {"prior_sd": "0.038"},
    ],
)
def test_a_calibrated_probability_may_be_very_near_0_or_1(rule):
    inputs = {"prior_mean": "-0.3", "look_events_1": 150, "look_events_2": 300} | rule
    (found,) = lx.evaluate("normal", "calibrated_success_prob", 35, **inputs, max_type_1_error="0.05").values()
    assert min(found, 1 - found) < 1e-15
    assert lx.evaluate("normal", "type_1_error", **inputs, success_prob=found)["type_1_error"] == pytest.approx(0.05)
    assert on_arrays("normal", ["calibrated_success_prob"], inputs | {"max_type_1_error": 0.05}) == pytest.approx(
        {"calibrated_success_prob": float(found)}, rel=1e-10, abs=0
    )


LATE_DATA = {"trial_hr": "0.8", "trial_events": "250"}
"""By their size they are at the second of the three looks."""


@pytest.mark.parametrize(
    ("looks", "number"),
    [(THREE_LOOKS, 3), (PRIOR | {"look_events_2": "240", "look_events_7": "360"}, 2), (PRIOR, 1)],
)
def test_the_final_look_may_be_named_by_that_word(looks, number):
    outputs = ["success", "current_look"] if number > 1 else ["success"]
    inputs = looks | LATE_DATA
    expected = lx.evaluate("commensurate", outputs, **inputs, trial_look=number)
    assert expected.get("current_look", 1) == number
    assert lx.evaluate("commensurate", outputs, **inputs, trial_look=" Final") == expected
    assert lx.evaluate_arrays("commensurate", outputs, **inputs, trial_look="final") == expected
    both = lx.evaluate_arrays("commensurate", outputs, **inputs, trial_look=[["final"], [number]])
    assert {name: found.tolist() for name, found in both.items()} == {name: [[x], [x]] for name, x in expected.items()}


@pytest.mark.parametrize("path", [[], ["--fast"]])
def test_the_final_look_of_each_row_counts_the_looks_of_file_and_command_line(cli, write, path):
    file = write("trial_look,look_events_3\nfinal,360\nFINAL,\n1,360\n")
    words = ["look_events_1=120", "look_events_2=240", "trial_hr=0.8", "trial_events=130", "--format", "csv"]
    printed = cli("eval no-borrowing", file, *words, "--outputs", "current_look", *path).out
    assert [row["current_look"] for row in csv.DictReader(printed.splitlines())] == ["3", "2", "1"]
    swept = cli("eval no-borrowing", "trial_look=1,final", *words, "--outputs", "current_look", *path).out
    assert [row["current_look"] for row in csv.DictReader(swept.splitlines())] == ["1", "2"]
    assert lx.validate("no-borrowing", file=write(printed)).passed
    assert not lx.validate("no-borrowing", file=write(printed.replace(",3\n", ",1\n"))).passed


def test_the_final_look_may_be_pinned_and_has_a_formula():
    def last_look(**inputs):
        assert inputs["trial_look"] == max(1, sum(name.startswith(("look_events", "look_se")) for name in inputs))
        return lx.evaluate("no-borrowing", "success", **inputs)

    assert lx.validate("no-borrowing", last_look, tier="designs", inputs={"trial_look": "final"}).passed
    given = "look_events_1,look_events_2,trial_loghr,trial_events,trial_look="
    assert str(lx.formula("no-borrowing", "success", given=given + "final")) == str(
        lx.formula("no-borrowing", "success", given=given + "2")
    )
