"""Reports of a trial with a spending function, looks that miss their plan, and each kind of futility."""

import re

import pytest
from report_support import NORMAL, example, report, rows_under, words_of

import loghr_exact as lx
from loghr_exact.errors import InputError
from loghr_exact.files.analysis_file import read_analysis

OURS = "Robust commensurate"
TRIAL = '[trial]\nlabel = "Phase III"\nhr = 0.79\nevents = 371\nlook = "final"\n'
UNOBSERVED = ("observed_events = 131\n", ""), ("observed_events = 228\n", "")


def inputs_of(page, row=OURS):
    return dict(pair.split("=") for pair in rows_under(page, "Command")[row]["Command"].split()[3:])


def verdict(page):
    return words_of(page.select_one(".verdict"))


@pytest.fixture(scope="module")
def final(tmp_path_factory):
    return report(tmp_path_factory.mktemp("final"), example("sequential"))


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return report(tmp_path_factory.mktemp("design"), example("sequential", (TRIAL, ""), *UNOBSERVED))


def test_a_design_answers_the_sizing_question_first(design):
    events = lx.evaluate("commensurate", "events_needed", **inputs_of(design))["events_needed"]
    assert verdict(design).startswith(f"For 80% power at a true HR of 0.74, “{OURS}” needs {events:.0f} events, with")
    rows = rows_under(design, "Events for 80% power at HR 0.74")
    assert {row["Events for 80% power at HR 0.74"] for row in list(rows.values())[::2]} == {f"{events:.0f}"}
    assert {row["Type I error at that size"] for row in rows.values()} == {"0.02500"}
    assert "could not" not in words_of(design)


def test_a_design_tabulates_each_true_effect(design):
    (table,) = [table for table in design.select("table") if "True HR" in words_of(table.thead or table)]
    groups = {
        words_of(body.th): [[words_of(cell) for cell in row.select("td")] for row in body.select("tr")]
        for body in table.select("tbody")
    }
    assert [row[0] for row in groups[OURS]] == ["1", "0.9", "0.8", "0.74"]
    names = ["type_1_error", "power", "expected_events", "bias", "mse", "coverage"]
    expected = lx.evaluate("commensurate", names, **inputs_of(design) | {"true_hr": 0.8})
    shown = [float(cell.replace("−", "-")) for cell in groups[OURS][2][1:]]
    assert shown == pytest.approx([expected[name] for name in names], rel=1e-3)
    # With the same spending and futility boundaries, borrowing gains no power.
    assert [row[:4] for row in groups["No borrowing, at a type I error of 0.025"]] == [row[:4] for row in groups[OURS]]


def test_a_final_report_has_the_looks_as_run_and_the_methods_of_the_plan(final, design):
    earlier = rows_under(final, "Observed events")
    assert [(row["Planned size"], row["Observed events"]) for row in earlier.values()] == [
        ("120 events", "131"),
        ("240 events", "228"),
    ]
    errors = rows_under(final, "Type I error as run")[OURS]
    assert errors["Type I error as planned"] == errors["Type I error as run"] == "0.02500"
    bar = lx.evaluate("commensurate", "required_prob_3", **inputs_of(final))["required_prob_3"]
    assert float(rows_under(final, "Rule")[OURS]["Bar for success"]) == pytest.approx(bar, abs=1e-5)
    assert words_of(final.select_one("#methods")) == words_of(design.select_one("#methods"))
    assert "could not" not in words_of(final)


def test_the_working_is_a_closed_appendix(final):
    assert all("open" not in sheet.find_parent("details").attrs for sheet in final.select(".worksheet"))
    assert "So the rule for success is met." in words_of(final.details)


def test_a_look_off_its_plan_changes_the_error_without_spending(tmp_path):
    looks = "[[looks]]\nevents = 100\n[[looks]]\nevents = 200\n"
    page = report(tmp_path, f'[trial]\nhr = 0.8\nevents = 400\nlook = "final"\n{looks}{NORMAL}')
    row = rows_under(page, "Type I error as run")["No borrowing"]
    for heading, last in ("Type I error as planned", 200), ("Type I error as run", 400):
        error = lx.evaluate("no-borrowing", "type_1_error", look_events_1=100, look_events_2=last)["type_1_error"]
        assert float(row[heading]) == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize(
    ("hr", "benefit", "result", "words"),
    [
        (0.7, "below", "Success", "the rule for success is met"),
        (0.9, "below", "Neither", "neither the rule for success nor that for futility is met"),
        (0.9, "above", "Futility", "the rule for futility is met"),
    ],
)
def test_the_last_look_has_three_results(tmp_path, hr, benefit, result, words):
    plan = f'[[looks]]\nevents = 200\nfutility_hr = 0.95\n[settings]\nbenefit = "{benefit}"\n'
    page = report(tmp_path, f"[trial]\nhr = {hr}\nevents = 200\n{plan}{NORMAL}")
    assert rows_under(page, "Rule")["normal"]["Rule"] == result
    assert verdict(page).lower().startswith(words) and f"So {words}." in words_of(page.details)


def test_sensitivity_covers_predictive_futility(tmp_path):
    page = report(tmp_path, example("sequential", (TRIAL, "[trial]\nhr = 0.905\nevents = 228\n")))
    place = re.search(r"changes near ([\d.]+): just below it the trial stops for futility", words_of(page))[1]
    near = [inputs_of(page) | {"borrow_weight": float(place) * x} for x in (0.995, 1.005)]
    assert [lx.evaluate("commensurate", "futility", **inputs)["futility"] for inputs in near] == [1, 0]
    row = rows_under(page, "Decision")["No borrowing"]
    assert float(row["Chance of success at the last look"]) < 0.1 and row["Decision"] == "Stop for futility"
    assert "could not" not in words_of(page)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.74, 0.8, 0.9]", "[]", "give from 1 to 12"),
        ("[0.74, 0.8, 0.9]", "[0.74, -1]", "true_hr"),
        ("max_type_1_error = 0.025", "", "spending needs"),
        ("obrien-fleming", "hwang-shih-decani", "spending_gamma"),
        ("futility_hr = 1.1", "success_prob = 0.999", "not both"),
        ("precision = 25", "precision = 25\nsuccess_prob = 0.99", "not both"),
        ("observed_events = 228", "observed_events = 100", "must rise"),
    ],
)
def test_a_plan_that_contradicts_itself_is_refused(tmp_path, old, new, message):
    (tmp_path / "plan.toml").write_text(example("sequential", (old, new)), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_analysis(tmp_path / "plan.toml")


def test_a_design_tells_no_borrowing_under_the_plan_from_the_calibrated_one(tmp_path):
    """Both have a type I error of 0.025, but they stop for futility at different hazard ratios."""
    looks = "looks = [{events = 100, success_prob = 1, futility_prob = 0.8}, {events = 300}]\n"
    page = report(
        tmp_path, looks + "settings = {true_hr = 0.7}\n" + NORMAL.replace("0\nprior_sd = 1", "-0.3\nprior_sd = 0.2")
    )
    planned = rows_under(page, "Final HR needed")["No borrowing"]
    calibrated = rows_under(page, "Average type I error")["No borrowing, at a type I error of 0.025"]
    assert (
        planned["Type I error (one-sided)"] == "0.02500" and planned["Power at HR 0.7"] != calibrated["Power at HR 0.7"]
    )
    (said,) = [words_of(p) for p in page.select("p") if "A fairer comparison is another design" in words_of(p)]
    assert "“No borrowing” follows the plan's own rule, futility stops included" in said
    assert f"same hazard ratios as “normal”. That design has a power of {calibrated['Power at HR 0.7']} at" in said
