"""Reports before the trial and at its looks. The trial is that of docs/designs.md, whose figures the objects gave."""

import re

import pytest
from report_support import NORMAL, example, report, rows_under, typed_final, words_of

import loghr_exact as lx

DESIGN = """
[history]
loghr = -0.37
se = 0.08
[[looks]]
events = 120
success_prob = 0.999
futility_prob = 0.3
[[looks]]
events = 240
success_prob = 0.995
futility_prob = 0.6
[[looks]]
events = 360
[settings]
success_prob = 0.987
true_hr = 0.75
design_mean = -0.25
design_sd = 0.15
max_type_1_error = 0.05
[[priors]]
name = "Ours"
model = "commensurate"
precision = 25
borrow_weight = 0.6
vague_mean = 0
vague_sd = 2
rationale = "The control arm is unchanged."
"""
USUAL = "No borrowing, at a type I error of 0.025"


def verdict(page):
    return words_of(page.select_one(".verdict"))


def cell(page, heading, row="Ours"):
    return rows_under(page, heading)[row][heading]


def value(page, output, row="Ours", **changes):
    """An output at the inputs of a row's own command."""
    _, _, model, *pairs = cell(page, "Command", row).split()
    return lx.evaluate(model, output, **dict(pair.split("=") for pair in pairs) | changes)[output]


def test_a_design(tmp_path):
    page = report(tmp_path, DESIGN)
    expected = {
        "Type I error (one-sided)": "0.04803",
        "At most 0.05?": "Yes",
        "Final HR needed": "below 0.8318",
        "Assurance": "0.6500",
        "The same, if futility binds": "0.04798",
        "Average type I error": "0.02000",
        "Success if HR is below": "0.6101",
        "Futility if HR is above": "1.286",
    }
    assert {heading: cell(page, heading) for heading in expected} == expected
    assert cell(page, "At most 0.05?", "Pooling") == "No"
    assert float(cell(page, "Bias").replace("−", "-")) == pytest.approx(value(page, "bias", true_hr=1), rel=1e-3)
    assert "The control arm is unchanged." in words_of(page.select_one("#methods"))
    assert "observed" not in words_of(page).lower()


def test_a_printed_calibration_keeps_the_cap(tmp_path):
    page = report(tmp_path, DESIGN.replace("success_prob = 0.987", ""))
    command = rows_under(page, "Command")["Ours"]["Command"]
    inputs = dict(pair.split("=") for pair in command.split()[3:])
    for name, heading in (
        ("borrow_weight", "Largest weight of the informative part"),
        ("success_prob", "Smallest probability for success"),
    ):
        changed = inputs | {name: cell(page, heading)}
        assert 0.0495 < lx.evaluate("commensurate", "type_1_error", **changed)["type_1_error"] <= 0.05


def test_a_design_of_one_look(tmp_path):
    page = report(tmp_path, f'[trial]\nevents = 300\n[settings]\ntrue_hr = 0.7\nallocation = "2/3"\n{NORMAL}')
    assert cell(page, "Events for 80% power at HR 0.7", USUAL) == "278"
    assert cell(page, "Type I error", "No borrowing") == "0.02500"


@pytest.mark.parametrize(
    ("hr", "events", "decision"),
    [
        (0.82, 120, "Continue"),
        (0.6, 120, "Stop for success"),
        (0.7, 120, "Continue"),  # It would meet the final rule.
        (1.3, 120, "Stop for futility"),
        (1.1, 240, "Stop for futility"),
        (0.5, 100, "None due"),
        (0.5, 180, "None due"),
        (0.72, 238, "Stop for success"),
        (0.55, 118, "Stop for success"),
    ],
)
def test_an_interim(tmp_path, hr, events, decision):
    page = report(tmp_path, f"[trial]\nhr = {hr}\nevents = {events}\n{DESIGN}")
    assert cell(page, "Decision") == decision
    if hr == 0.82:
        assert (cell(page, "Conditional power at HR 0.75"), cell(page, "Predictive probability")) == (
            "0.8134",
            "0.6301",
        )


def test_a_typed_result_a_little_short_of_the_plan_is_final(tmp_path):
    page = report(tmp_path, typed_final())
    assert words_of(page.select_one(".dateline")).startswith("Final analysis")
    assert verdict(page).startswith("The rule for success is met under “Robust MAP”, the primary prior.")
    assert "inferred that the data are at look 2, the final analysis" in words_of(page.select_one("#placing"))
    sizes = rows_under(page, "Events")
    assert [row["Standard error"] for row in sizes.values()] == ["0.1054", "0.1061"]


def test_a_final_analysis_short_of_its_events_keeps_the_methods_of_the_plan(tmp_path):
    page = report(tmp_path, f"[trial]\nhr = 0.8\nevents = 356\n{DESIGN}")
    assert cell(page, "Rule") == "Met" and [row["Events"] for row in rows_under(page, "Events").values()] == [
        "360",
        "356",
    ]
    assert words_of(page.select_one("#methods")) == words_of(report(tmp_path, DESIGN).select_one("#methods"))


def test_the_boundary_at_the_size_that_the_look_had(tmp_path):
    page = report(tmp_path, f"[trial]\nhr = 0.7645\nevents = 243\n{DESIGN}")
    planned, actual = (cell(page, "Succeeds at HR below", f"Look 2, as {x}") for x in ("planned", "it was"))
    assert cell(page, "Decision") == "Stop for success" and planned == "0.7639" and float(actual) > 0.7645


@pytest.mark.parametrize(
    ("look", "opening", "placing"),
    [
        ("1", "Look 1 of 3. The trial continues", "names look 1"),
        ("2", "Look 2 of 3. The trial stops for success", "names look 2"),
        ('"final"', "The rule for success is met", "names look 3"),
        ("0", "The data are between looks 1 and 2, so no decision is due", "at no look"),
    ],
)
def test_a_named_look_is_judged_by_its_rule_at_any_size(tmp_path, look, opening, placing):
    page = report(tmp_path, f"[trial]\nhr = 0.7\nevents = 180\nlook = {look}\n{DESIGN}")
    assert verdict(page).startswith(opening) and placing in words_of(page.select_one("#placing"))
    assert "inferred" not in words_of(page) and "could not" not in words_of(page)
    assert ("Sensitivity and tipping points" in words_of(page)) == (look != "0")


def test_data_near_several_looks_ask_for_the_look(tmp_path):
    page = report(tmp_path, f"[trial]\nhr = 0.7\nevents = 335\n{DESIGN.replace('events = 240', 'events = 320')}")
    assert "Write look = 2 or look = 3 in [trial]" in verdict(page) and cell(page, "Decision") == "Name the look"
    assert "There is none until the look is named" in words_of(page) and "could not" not in words_of(page)


def test_sensitivity_covers_futility(tmp_path):
    page = report(tmp_path, example("interim", ("hr = 0.81", "hr = 1.09")))
    text = words_of(page)
    assert "no tipping point" not in text and "no other decision" not in text
    found = re.findall(r"changes near ([\d.]+): just (\w+) it the trial stops for futility", text)
    inputs = dict(pair.split("=") for pair in cell(page, "Command", "Robust MAP").split()[3:])
    for over, (place, side) in zip(("borrow_weight", "heterogeneity_scale"), found, strict=True):
        stops = [
            lx.evaluate("map", "futility", **inputs | {over: float(place) * x})["futility"] for x in (0.995, 1.005)
        ]
        assert stops == [side == "below", side == "above"]


def test_a_look_for_futility_alone_has_its_sensitivity(tmp_path):
    design = DESIGN.replace("success_prob = 0.999", "success_prob = 1")
    text = words_of(report(tmp_path, f"[trial]\nhr = 1.22\nevents = 120\n{design}"))
    assert "just below it the trial stops for futility" in text and "could not" not in text


def test_an_interim_says_that_a_margin_shows_no_benefit(tmp_path):
    design = DESIGN.replace("[settings]", "[settings]\nthreshold_hr = 1.3")
    assert "non-inferiority margin" in words_of(report(tmp_path, f"[trial]\nhr = 0.9\nevents = 120\n{design}"))


def test_a_prior_may_have_its_own_success_prob(tmp_path):
    page = report(tmp_path, f"[trial]\nhr = 0.8\nevents = 360\n{DESIGN}success_prob = 0.9995\n{NORMAL}")
    assert cell(page, "Rule") == "Not met" and "For “Ours”, success means P(HR < 1) > 0.9995." in words_of(page)
    assert "success_prob=0.987" in cell(page, "Command", "normal") and "exceeds 0.9995" in words_of(page)


CAPPED = """
studies = [{loghr = -0.386, se = 0.187}, {loghr = -0.301, se = 0.15}, {loghr = -0.211, se = 0.103}]
looks = [
  {events = 161, success_prob = 0.9995, futility_prob = 0.4},
  {events = 241.5, success_prob = 0.997, futility_prob = 0.7},
  {events = 322},
]
settings = {true_hr = 0.72, target_power = 0.9, max_type_1_error = 0.05}
[[priors]]
name = "Ours"
model = "map"
overall_mean = 0
overall_sd = 2
heterogeneity_scale = 0.25
borrow_weight = 0.7
vague_mean = 0
vague_sd = 2
"""


def test_no_comparison_flatters_borrowing(tmp_path):
    page, same = report(tmp_path, CAPPED), "No borrowing, at the type I error of “Ours”"
    events, error = "Events for 90% power at HR 0.72", "Type I error at that size"
    # Schoenfeld's formula gives 389.5 events at 0.025, and 317.4 at 0.05. Looks can only add to those.
    assert {name: (row[events], row[error]) for name, row in rows_under(page, events).items()} == {
        USUAL: ("391", "0.02500"),
        same: ("318", "0.05000"),
        "Pooling": ("7,120", "0.05000"),
        "Ours": ("322", "0.05000"),
    }
    assert cell(page, "Type I error", USUAL) == "0.02500"
    assert cell(page, "Type I error", same) == cell(page, "Type I error")
    assert "the gain comes from a higher type I error" in words_of(page)


@pytest.mark.parametrize("settings", ["", "threshold_hr_2 = 1.2\nsuccess_prob_2 = 0.999", 'benefit = "above"'])
def test_one_analysis_without_borrowing_has_the_same_power_at_the_same_error(tmp_path, settings):
    firm = '[[priors]]\nname = "Ours"\nmodel = "normal"\nprior_mean = -0.2\nprior_sd = 0.3\n'
    page = report(tmp_path, f"[trial]\nevents = 200\n[settings]\ntrue_hr = 0.8\n{settings}\n{firm}")
    rows = rows_under(page, "Type I error")
    ours, theirs = rows["Ours"], rows["No borrowing, at the type I error of “Ours”"]
    assert all(ours[column] == theirs[column] for column in ("Type I error", "Power at HR 0.8"))


def test_futility_stops_do_not_handicap_no_borrowing(tmp_path):
    page = report(tmp_path, DESIGN.replace("[settings]", "[settings]\nfutility_threshold_hr = 0.85"))
    same = "No borrowing, at the type I error of “Ours”"
    inputs = dict(pair.split("=") for pair in cell(page, "Command", same).split()[3:])
    stops = lx.evaluate("no-borrowing", "futility_hr_1", **inputs)["futility_hr_1"]
    assert stops == pytest.approx(float(cell(page, "Futility if HR is above")), abs=5e-4)
    ours, theirs = (float(rows_under(page, "Type I error")[row]["Power at HR 0.75"]) for row in ("Ours", same))
    assert theirs >= ours


@pytest.mark.parametrize("result", ['text = "0.79 (0.62-1.01)"', "hr = 0.79\nlower = 0.62\nupper = 1.01"])
def test_events_beside_an_interval_place_the_data(tmp_path, result):
    """By its information alone, this result would be at look 2."""
    design = DESIGN.replace("[settings]", "[settings]\nallocation = 0.55")
    page = report(tmp_path, f"[trial]\n{result}\nevents = 356\n{design}")
    actual = rows_under(page, "Events")["Look 3, as it was"]
    assert (actual["Events"], actual["Standard error"]) == ("356", "0.1245") and "could not" not in words_of(page)
