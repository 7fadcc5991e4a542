"""The validator on interim looks, operating characteristics and `benefit`."""

import csv
import io
import re
import sys

import foreign
import pytest
from support import CONTINUOUS, FINITE

import loghr_exact as lx
from loghr_exact.spec.inputs import split_index

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
LOOKS = "look_events_1,look_events_2"


def careful(model, *outputs):
    return foreign.implement(foreign.Sequential, model, outputs)


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def test_the_careful_program_passes_on_every_output(write):
    every = foreign.implement(foreign.Sequential, "commensurate")
    chosen = lx.vectors("commensurate", "designs")[1::6]
    rows = [{"id": vector.id, **vector.inputs, **every(**vector.inputs)} for vector in chosen]
    judged = set()
    for is_sized in (True, False):  # It sizes, and estimates for, only a trial without interim looks.
        alike = table([row for row in rows if ("events_needed" in row) == is_sized])
        judged |= {split_index(name)[0] for name in lx.assert_valid("commensurate", file=write(alike)).outputs}
    assert {"calibrated_weight", "predictive_success", "futility_hr_j", "bias", "events_needed"} <= judged


def test_the_careful_program_passes_the_hard_designs():
    program = careful("normal", "power", "type_1_error", "conditional_power", "futility_loghr_j", "success")
    lx.assert_valid("normal", program, tier="hard-designs")


@pytest.mark.parametrize(("claim", "passes"), [("", True), ("1", False)])
def test_there_is_no_conditional_power_at_the_last_look(write, claim, passes):
    path = write(f"{LOOKS},trial_events,trial_loghr,true_hr,success,conditional_power\n100,200,200,-1,0.7,1,{claim}\n")
    assert lx.validate("no-borrowing", file=path).passed == passes


@pytest.mark.parametrize(
    ("mistake", "model", "description", "function"),
    foreign.WRONG_DESIGNS,
    ids=[" ".join(wrong[:2]) for wrong in foreign.WRONG_DESIGNS],
)
def test_a_mistake_is_caught_and_named_alone(write, mistake, model, description, function):
    if mistake == "cap-ignored":  # The program sizes only a trial without interim looks.
        rows = [vector.inputs | function(**vector.inputs) for vector in lx.vectors(model, "designs")]
        report = lx.validate(model, file=write(table([row for row in rows if "events_needed" in row])))
    else:
        report = lx.validate(model, function, tier="designs")
    assert not report.passed
    assert [diagnosis.mistake for diagnosis in report.diagnoses] == [mistake]


@pytest.mark.parametrize("model", ["no-borrowing", "mixture"])
def test_the_careful_program_passes_the_plans(model):
    outputs = "critical_loghr_j", "futility_loghr_j", "required_prob_j", "type_1_error", "power", "expected_events"
    lx.assert_valid(model, foreign.implement(foreign.Planned, model, outputs), tier="plans")


@pytest.mark.parametrize("wrong", foreign.WRONG_PLANS, ids=lambda wrong: wrong[0])
def test_a_mistake_with_a_plan_is_caught_and_named_alone(wrong):
    mistake, model, _, function = wrong
    report = lx.validate(model, function, tier="plans")
    assert not report.passed
    assert [diagnosis.mistake for diagnosis in report.diagnoses] == [mistake]


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_each_pair_of_plans_differs_in_one_decision(model):
    pairs = [vector for vector in lx.vectors(model, "plans") if ".close-" in vector.id]
    for vector in pairs:
        is_on_futility, is_good = "futile" in vector.id, vector.id.endswith("good")
        output = "futility" if is_on_futility else "success"
        assert lx.evaluate_arrays(model, output, **vector.inputs)[output] == (is_good != is_on_futility), vector.id


def test_the_plans_are_in_no_other_tier():
    names = {name for tier in ("all+forms", "all-designs") for v in lx.vectors("normal", tier) for name in v.inputs}
    assert not [name for name in names if re.search("spending|observed|futility_(hr|predictive)", name)]


@pytest.mark.parametrize(
    ("ignored", "output"),
    [
        ("look_success_prob", "critical_loghr_j"),
        ("look_futility_prob", "futility_loghr_j"),
        ("futility_threshold_hr", "futility_loghr_j"),
        ("design_", "assurance"),
    ],
)
def test_a_program_that_ignores_an_input_fails(ignored, output):
    def program(**case):
        return careful("normal", output)(**{name: x for name, x in case.items() if not name.startswith(ignored)})

    assert not lx.validate("normal", program, tier="designs").passed


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_designs_are_in_no_other_tier(model):
    names = {name for vector in lx.vectors(model, "all+forms") for name in vector.inputs}
    assert not [name for name in names if name.startswith(("look_", "design_", "benefit", "max_", "futility"))]


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_no_boundaries_cross(model):
    """Only a futility threshold beyond the threshold of success could make them."""
    for inputs in (vector.inputs for vector in lx.vectors(model, "all-designs")):
        beyond = inputs.get("futility_threshold_hr", inputs["threshold_hr"]) - inputs["threshold_hr"]
        if beyond * (1 if inputs.get("benefit") == "above" else -1) > 0:
            assert abs(lx.evaluate_arrays(model, "critical_loghr", **inputs)["critical_loghr"]) < 10


def test_a_report_says_that_the_designs_were_left_out():
    report = lx.validate("no-borrowing", lambda trial_loghr: {"mean": trial_loghr}, tier="all+forms")
    assert "the designs, hard-designs and plans vectors were not run" in report.summary


def test_a_command_gets_the_word_and_a_file_carries_it(cli, write):
    command = f'"{sys.executable}" -m loghr_exact eval normal - --outputs critical_loghr --format csv'
    assert lx.assert_valid("normal", command=command, tier="designs").counts["agrees"] == len(
        lx.vectors("normal", "designs")
    )
    answers = cli("vectors normal --tier designs --answers --outputs critical_loghr").out
    assert ",above," in answers
    lx.assert_valid("normal", file=write(answers), tier="designs")
    assert not lx.validate("normal", file=write(answers.replace(",above,", ",below,")), tier="designs").passed


@pytest.mark.parametrize(("claims", "passes"), [(",", True), ("none,none", True), ("-9,", False), (",1", False)])
def test_a_look_without_a_stop_has_no_boundary(write, claims, passes):
    path = write(f"{LOOKS},look_success_prob_1,critical_loghr_1,futility_loghr_1\n100,200,1,{claims}\n")
    assert lx.validate("no-borrowing", file=path).passed == passes


@pytest.mark.parametrize(("sd", "passes"), [("", True), ("inf", True), ("1", False)])
def test_a_flat_prior_need_not_be_described_before_the_data(write, sd, passes):
    path = write(f"{LOOKS},success_prob,critical_loghr,sd\n100,200,0.5,0,{sd}\n")
    assert lx.validate("no-borrowing", file=path).passed == passes


def test_a_boundary_cannot_be_left_empty(write):
    assert lx.validate("no-borrowing", file=write(f"{LOOKS},critical_loghr_1\n100,200,\n")).counts["missing"] == 1


def test_data_at_a_look_earn_no_allowance_for_the_jump_there(write):
    """Just short of two looks that are near each other, both are still to come."""
    design = {"look_se_1": "0.2", "look_se_2": "0.195", "look_se_3": "0.1"}
    design |= {"trial_loghr": "-0.5", "true_hr": "0.9", "trial_se": "0.2"}
    just_before = lx.evaluate("no-borrowing", "conditional_power", **design | {"trial_se": "0.2000001"})
    path = write(table([design | just_before]))
    assert lx.validate("no-borrowing", file=path).counts["wrong"] == 1
    assert lx.validate("no-borrowing", file=path, rounded_inputs=True).counts["wrong"] == 1


@pytest.mark.parametrize(
    ("actual", "verdict"),
    [
        ({"prior_sd": "0.304"}, "input-rounding"),
        ({"look_futility_prob_1": "0.34"}, "wrong"),
        ({"look_events_1": "10.4"}, "wrong"),
    ],
)
def test_a_design_is_chosen_and_not_rounded(write, actual, verdict):
    stated = {"prior_sd": "0.30", "look_events_1": "10", "look_events_2": "200", "look_futility_prob_1": "0.3"}
    stated |= {"benefit": "above"}
    claim = lx.evaluate("normal", "futility_loghr_1", prior_mean=0, **stated | actual)
    exact = {"prior_mean": "0"}
    if verdict == "wrong":  # Then only the design could be the excuse.
        exact["prior_sd"] = stated.pop("prior_sd")
    report = lx.validate("normal", file=write(table([stated | claim])), inputs=exact, rounded_inputs=True)
    assert report.counts[verdict] == 1


def test_a_named_look_is_not_rounded(write):
    """Look 1 does not stand for 0.5 to 1.5, where no analysis could be run."""
    case = {"look_events_1": "100", "look_events_2": "200", "trial_events": "100", "trial_look": "1"}
    claim = lx.evaluate("no-borrowing", "mean", **case, trial_loghr="-0.304")
    path = write(table([case | {"trial_loghr": "-0.30"} | claim]))
    assert lx.validate("no-borrowing", file=path, rounded_inputs=True).counts["input-rounding"] == 1


def test_the_search_tries_designs():
    known = {vector.inputs["true_hr"] * vector.inputs["target_power"] for vector in lx.vectors("normal", "designs")}

    def right_only_on_the_vectors(**case):
        is_known = case["true_hr"] * case["target_power"] in known
        return careful("normal", "critical_loghr")(**case if is_known else case | {"benefit": "below"})

    report = lx.validate("normal", right_only_on_the_vectors, tier="designs", search=2)
    assert not report.passed and "benefit=above" in report.notes[-1]


def test_the_search_tries_plans():
    known = [vector.inputs for vector in lx.vectors("no-borrowing", "plans")]
    caps = {inputs.get("max_type_1_error") for inputs in known}

    def wrong_under_other_spending(**inputs):
        error = 0.01 * ("spending" in inputs and inputs["max_type_1_error"] not in caps)
        return {"critical_hr_1": lx.evaluate_arrays("no-borrowing", "critical_hr_1", **inputs)["critical_hr_1"] + error}

    assert lx.validate("no-borrowing", wrong_under_other_spending, tier="plans").passed
    report = lx.validate("no-borrowing", wrong_under_other_spending, tier="plans", search=3)
    assert not report.passed
    assert "spending=" in report.notes[-1]
