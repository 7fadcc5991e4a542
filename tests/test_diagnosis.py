"""Implementations written without sight of the package: right ones pass, and wrong ones are named."""

import math

import foreign
import pytest

import loghr_exact as lx
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable
from loghr_exact.tables.evaluating import by_layout, float_batch
from loghr_exact.validation.mistakes.changed_steps import Mistake, Slip
from loghr_exact.validation.mistakes.known import MISTAKES
from loghr_exact.validation.mistakes.of_arithmetic import LOSSES
from loghr_exact.validation.vectors.catalogue import as_cases, vectors
from loghr_exact.validation.verdicts.true_values import in_floats

Z = 1.959963984540054
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("model", foreign.RIGHT)
def test_a_right_implementation_passes(model):
    assert lx.assert_valid(model, foreign.RIGHT[model]).diagnoses == []


@pytest.mark.parametrize(
    ("mistake", "model", "description", "function"), foreign.WRONG, ids=[" ".join(w[:2]) for w in foreign.WRONG]
)
def test_a_listed_mistake_is_caught_and_named_alone(mistake, model, description, function):
    # Only at 38 sd does a density underflow, which no trial-like case reaches.
    tier = "all" if "log density" in description and mistake == "tail-underflow" else "ordinary"
    report = lx.validate(model, function, tier=tier)
    assert not report.passed
    assert [diagnosis.mistake for diagnosis in report.diagnoses] == [mistake]


@pytest.mark.parametrize(("model", "description", "function"), foreign.UNLISTED, ids=[u[1] for u in foreign.UNLISTED])
def test_an_unlisted_mistake_fails_without_a_diagnosis(model, description, function):
    report = lx.validate(model, function, tier="all")
    if "solved to a tolerance" in description:
        assert [diagnosis.mistake for diagnosis in report.diagnoses] == ["numerical-noise"]
        return
    assert not report.passed and report.diagnoses == []
    assert "No listed mistake reproduces" in str(report)


def test_every_mistake_has_a_wrong_implementation():
    assert {mistake.id for mistake in [*MISTAKES, *LOSSES]} == {
        wrong[0] for wrong in foreign.WRONG + foreign.WRONG_DESIGNS + foreign.WRONG_PLANS + foreign.WRONG_JUDGEMENTS
    } | {
        "variance-cancelled",
        "target-power-ignored",
        "allocation-ignored",
        "robustification-ignored",
        "trial-ignored",
    }


@pytest.mark.parametrize(
    ("ignored", "mistake"), [("target_power", "target-power-ignored"), ("trial_allocation", "allocation-ignored")]
)
def test_an_ignored_design_input_is_named(ignored, mistake):
    def sizing(**case):
        case.pop(ignored, None)
        return lx.evaluate("no-borrowing", "events_needed", **case)

    assert [diagnosis.mistake for diagnosis in lx.validate("no-borrowing", sizing).diagnoses] == [mistake]


def test_the_first_sufficient_size_fails_with_the_definition(write):
    """One event has the power here, since the prior succeeds alone, but 100 do not."""
    path = write("hist_mean,hist_sd,precision,true_hr,events_needed\n-0.27,0.08,100,0.88,1\n")
    report = lx.validate("commensurate", file=path)
    assert not report.passed and "from which every larger number has the power" in str(report)


@pytest.mark.parametrize("model", ["commensurate-discrete", "commensurate-gamma", "power-beta", "map"])
def test_every_changed_stage_runs_on_every_output(model):
    """A mistake may remove a component or a hyperparameter. Its outputs then have no value, and nothing raises."""
    cases = as_cases(MODELS[model], vectors(model))
    layout, rows = next((layout, rows) for layout, rows in by_layout(model, cases).items() if layout.robust)
    quick = [o for o in applicable(layout) if not (o.searched or o.shown == "design" or "upper" in o.name)]
    without_value = set()
    for slip in (slip for mistake in MISTAKES for slip in mistake.slips if slip.stages and slip.when(layout)):
        batch = float_batch(layout, cases, rows[:1], slip.analysis)
        batch.falls_back = False
        found = in_floats(batch, [slip.output(output) for output in quick])
        if slip.form == "the result is taken to be normal":
            assert math.isfinite(found["mean"][0])
            without_value = {name for name, values in found.items() if math.isnan(values[0])}
    assert "borrow_prob" in without_value and len(without_value) > 1


@pytest.mark.parametrize("bug", [lambda a: a.no_such_stage, lambda a: [][0]], ids=["attribute", "index"])
def test_a_bug_in_a_listed_mistake_surfaces(monkeypatch, bug):
    broken = Mistake("broken", "", Slip("broken", outputs={"mean": bug}))
    monkeypatch.setattr("loghr_exact.validation.mistakes.diagnosis.MISTAKES", [broken])
    with pytest.raises((AttributeError, IndexError)):
        lx.validate("no-borrowing", lambda trial_loghr: {"mean": trial_loghr + 1})


def test_a_cancelled_variance_is_named():
    def cancelling(**case):
        right = lx.evaluate("mixture", "mean,var", **case)
        return {"var": (right["var"] + right["mean"] ** 2) - right["mean"] ** 2}

    assert [d.mistake for d in lx.validate("mixture", cancelling, tier="hard").diagnoses] == ["variance-cancelled"]


def test_two_mistakes_in_different_outputs_are_both_named():
    def doubly_wrong(**case):
        right = lx.evaluate("normal", "hr_of_mean,prob_above", **case)
        return {"hr_mean": right["hr_of_mean"], "prob_below": right["prob_above"]}

    assert {d.mistake for d in lx.validate("normal", doubly_wrong).diagnoses} == {
        "hr-mean-confused",
        "orientation-flipped",
    }


def test_the_report_shows_where_an_unknown_error_lives():
    def wrong_for_small_trials(**case):
        return {"sd": lx.evaluate("normal", "sd", **case)["sd"] * (1.001 if case["trial_se"] > 0.25 else 1)}

    first = min(se for vector in vectors("normal") if (se := vector.inputs["trial_se"]) > 0.25)
    assert f"those where trial_se >= {first}." in str(lx.validate("normal", wrong_for_small_trials))


@pytest.mark.parametrize(("mistake", "model", "description", "function"), foreign.WRONG[::9])
def test_a_mistake_is_named_from_five_digits(mistake, model, description, function):
    def printing(**case):
        return {name: None if value is None else f"{value:.5g}" for name, value in function(**case).items()}

    named = [diagnosis.mistake for diagnosis in lx.validate(model, printing).diagnoses]
    # The difference that 1.96 makes, or a lost tail, is itself near the fifth digit.
    assert set(named) - {"rounded-output"} <= {mistake} and (
        mistake in named or mistake in ("z-1.96", "tail-underflow")
    )


@pytest.mark.parametrize(
    ("mistake", "mean", "sd"),
    [
        ("arithmetic-midpoint", math.log((0.57 + 1.02) / 2), math.log(1.02 / 0.57) / (2 * Z)),
        ("hr-not-logged", math.log(0.76), (1.02 - 0.57) / (2 * Z)),
        ("z-1.96", math.log(0.76), math.log(1.02 / 0.57) / 3.92),
    ],
)
def test_mistakes_in_reading_a_published_estimate(write, mistake, mean, sd):
    path = write(f"trial_hr,trial_hr_lower,trial_hr_upper,mean,sd\n0.76,0.57,1.02,{mean},{sd}\n")
    assert [diagnosis.mistake for diagnosis in lx.validate("no-borrowing", file=path).diagnoses] == [mistake]
