"""Reports before the trial and at its looks. The trial is that of docs/designs.md, whose figures the objects gave."""

import pytest
from report_support import NORMAL, report, rows_under, words_of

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


def cell(page, heading, row="Ours"):
    return rows_under(page, heading)[row][heading]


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
    assert cell(page, "Bias at HR 1") == "−0.05167"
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
    assert cell(page, "Events for 80% power at HR 0.7", "No borrowing") == "278"
    assert cell(page, "Type I error", "No borrowing") == "0.02500"


@pytest.mark.parametrize(
    ("hr", "events", "decision"),
    [
        (0.82, 120, "Continue"),
        (0.6, 120, "Stop for success"),
        (0.7, 120, "Continue"),  # It would meet the final rule.
        (1.3, 120, "Stop for futility"),
        (1.1, 240, "Stop for futility"),
        (0.5, 100, "No look yet"),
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


def test_the_last_look_is_the_final_report_only_when_reached(tmp_path):
    assert cell(report(tmp_path, f"[trial]\nhr = 0.8\nevents = 360\n{DESIGN}"), "Rule") == "Met"
    short = words_of(report(tmp_path, f"[trial]\nhr = 0.8\nevents = 358\n{DESIGN}"))
    assert "Look 2 of 3" in short and "give that look the events or se that it really had" in short
