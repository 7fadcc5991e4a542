"""Wrong programs that the vectors of version 2 let through, and runs that could not tell right from wrong."""

import csv
import io
import math
from functools import cache

import pytest

import loghr_exact as lx
from loghr_exact.pages.validation_page import validation_page
from loghr_exact.validation.reports.json_and_junit import as_dict
from loghr_exact.validation.verdicts.screening import SCREENED_FROM


@cache
def right(model, output, **case):
    try:
        value = lx.evaluate_arrays(model, output, **case)[output].item()
    except lx.LoghrError:  # The output does not apply to this case.
        return None
    return None if math.isnan(value) else value


def half_if_inside(model, output, case):
    value = right(model, output, **case)
    return 0.5 if value and value < 1 else value


def never(model, output, case):
    return right(model, output, **case) and 0


def ignoring(*prefixes):
    def program(model, output, case):
        return right(model, output, **{name: x for name, x in case.items() if not name.startswith(prefixes)})

    return program


def with_input(name, value):
    return lambda model, output, case: right(model, output, **(case | {name: value} if name in case else case))


SECOND_CRITERION = "threshold_hr_", "success_prob_"
WRONG = {
    **{
        f"{model} gives 0.5 for a calibrated weight": (model, "calibrated_weight", half_if_inside)
        for model in ("commensurate", "mixture", "power-fixed")
    },
    "never futile": ("mixture", "futility", never),
    **{
        f"{output} without {what}": ("commensurate", output, program)
        for output in ("calibrated_weight", "calibrated_success_prob")
        for what, program in {
            "the threshold": with_input("threshold_hr", 1.0),
            "further criteria": ignoring(*SECOND_CRITERION),
            "the looks' own probabilities": ignoring("look_success_prob"),
        }.items()
    },
    "a futility threshold of 1": ("commensurate", "conditional_power", with_input("futility_threshold_hr", 1.0)),
    "no futility threshold": ("commensurate", "futility", ignoring("futility_threshold_hr")),
    "success without the looks' own probabilities": ("normal", "success", ignoring("look_success_prob")),
    "success without further criteria": ("normal", "success", ignoring(*SECOND_CRITERION)),
}


@pytest.mark.parametrize(
    ("name", "tier"),
    # The tiers all-designs and everything hold these two.
    [(name, tier) for name in WRONG for tier in ("designs", "hard-designs")]
    + [("success without further criteria", "forms"), ("never futile", "everything")],
)
def test_a_wrong_program_fails(name, tier, monkeypatch):
    monkeypatch.setattr("loghr_exact.validation.reports.building.diagnose", lambda *_: [])  # It is slow.
    model, output, program = WRONG[name]
    report = lx.validate(model, lambda **case: {output: program(model, output, case)}, tier=tier, timeout=600)
    assert not report.passed and report.counts["agrees"] > 0 and not report.problems


@pytest.mark.parametrize(("model", "output"), sorted({wrong[:2] for wrong in WRONG.values()}))
def test_the_program_passes_without_its_fault(model, output):
    report = lx.assert_valid(model, lambda **case: {output: right(model, output, **case)}, tier="designs", timeout=600)
    assert report.scope.all_alike == []


def test_the_verdict_says_where_a_constant_would_pass(cli, write):
    answers = cli("vectors mixture --tier designs --vectors-version 2 --answers --outputs success,futility").out
    decided = [line for line in answers.splitlines() if line.endswith((",futility", ",0"))]
    report = lx.assert_valid("mixture", file=write("\n".join(decided)))
    assert report.headline.endswith("shows nothing for futility") and as_dict(report)["all_alike"] == ["futility"]
    for said in (report.summary, validation_page(report)):
        assert "True values all alike, so a constant would pass: futility." in said


@pytest.mark.parametrize(
    ("output", "rows", "is_alike"),
    [
        ("prob_below", [(-3, 1), (-2, 1)], True),
        ("prob_below", [(-3, 1), (0, 0.5)], False),
        ("success", [(-3, 1)], False),
        ("success", [(-3, 1)] * SCREENED_FROM + [(-2, 1)], True),
        ("success", [(-3, 1), (-2, 1)] * SCREENED_FROM + [(0, 0), (-2, 1), (-2, 1)], False),
    ],
    ids=["within the tolerance", "varied", "one case", "a big file", "a big file in which one row differs"],
)
def test_which_true_values_are_alike(write, output, rows, is_alike):
    text = "".join(f"{estimate},0.1,{claim}\n" for estimate, claim in rows)
    report = lx.assert_valid("no-borrowing", file=write(f"trial_loghr,trial_se,{output}\n{text}"))
    assert ("shows nothing" in report.headline) == is_alike


def test_a_released_vector_that_is_near_two_looks_is_not_judged_on_its_decision(cli, write):
    outputs = "--answers --outputs success,sd"
    rows = list(
        csv.DictReader(io.StringIO(cli(f"vectors power-beta --tier designs --vectors-version 2 {outputs}").out))
    )
    (in_doubt,) = [row for row in rows if row["id"] == "power-beta.designs.interim-11"]
    in_doubt["success"] = "1"
    text = "\n".join(f"{row['id']},{row['success']},{row['sd']}" for row in rows)
    report = lx.assert_valid("power-beta", file=write("id,success,sd\n" + text), tier="designs")
    assert report.vectors_version == 2
    assert "success in 1 of the cases: the data are near several looks" in report.not_compared


def test_a_decision_on_a_case_of_ones_own_that_is_near_two_looks_is_wrong(write):
    path = write("look_events_1,look_events_2,trial_events,trial_loghr,success\n200,220,210,-1,1\n")
    assert lx.validate("no-borrowing", file=path).counts["wrong"] == 1


def test_the_answers_at_a_last_look_have_no_conditional_power(cli, write):
    answers = cli("vectors no-borrowing --tier designs --answers --outputs current_look,conditional_power").out
    (final,) = [line for line in answers.splitlines() if ".close-final-over," in line]
    assert final.endswith(",3,")
    lx.assert_valid("no-borrowing", file=write(answers), tier="designs")
