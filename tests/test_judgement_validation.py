"""The validator on three or more judgements, and on several discounted studies."""

import math
import os
import shutil

import foreign
import numpy as np
import oracle
import pytest
from foreign.judgements import FEEDBACK, OneStart
from hypothesis import given, settings
from scipy.optimize import minimize
from scipy.special import ndtr

import loghr_exact as lx
from loghr_exact.spec.models import MODELS
from loghr_exact.validation.search import judgements_of

MODEL = "elicit-quantiles"
RIGHT = foreign.implement(foreign.LeastSquares, MODEL, ("mean", "sd", "prob_below", *FEEDBACK))
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def named(report):
    return [diagnosis.mistake for diagnosis in report.diagnoses]


def prior_from(prior_hr, prior_p):
    mean, sd = foreign.LeastSquares(MODEL, {}).fit(np.log(prior_hr), np.array(prior_p))
    return {"mean": mean, "sd": sd, "fitted_p": ndtr((np.log(prior_hr) - mean) / sd)}


def test_a_least_squares_program_passes():
    report = lx.assert_valid(MODEL, RIGHT, tier="ordinary+judgements")
    assert {"fitted_p_12", "fitted_hr_12"} <= set(report.outputs) and "two judgements only" not in str(report)


@pytest.mark.parametrize("tier", ["judgements", "hard-judgements"])
def test_the_answers_are_the_oracles(tier):
    for vector in [vector for vector in lx.vectors(MODEL, tier) if "prior_p_8" not in vector.inputs][::3]:
        outputs = ["sd", "fitted_p_2", "fitted_hr_3"]
        expected = {name: float(x) for name, x in oracle.evaluate(MODEL, vector.inputs, outputs, digits=14).items()}
        assert lx.evaluate(MODEL, outputs, **vector.inputs) == pytest.approx(expected, rel=1e-9), vector.id


@pytest.mark.parametrize(
    ("mistake", "model", "description", "function"),
    foreign.WRONG_JUDGEMENTS,
    ids=[wrong[2] for wrong in foreign.WRONG_JUDGEMENTS],
)
def test_a_mistake_in_the_fit_is_named_alone(mistake, model, description, function):
    assert named(lx.validate(model, function, tier="judgements")) == [mistake]


def test_a_program_for_two_judgements_passes_and_the_verdict_says_what_that_covers():
    program = foreign.implement(foreign.Careful, MODEL, ("mean", "sd"))
    assert "two judgements only" in lx.assert_valid(MODEL, program, tier="all").headline
    report = lx.validate(MODEL, program, tier="ordinary+judgements")
    assert named(report) == ["two-judgements-used"] and "such as --tier all" in str(report)


def test_other_models_have_no_judgements_to_miss():
    assert "judgements" not in str(lx.validate("normal", foreign.RIGHT["normal"], outputs="mean"))
    with pytest.raises(lx.InputError, match="only the model elicit-quantiles"):
        lx.vectors("normal", "judgements")


def test_a_function_that_takes_lists_gets_many_judgements_by_default():
    report = lx.assert_valid(MODEL, prior_from, without=["trial", "robustification"])
    assert report.tier == "ordinary+judgements" and "fitted_p_12" in report.outputs


def test_a_function_with_arguments_for_two_gets_two_in_every_tier():
    def two(prior_hr_1, prior_p_1, prior_hr_2, prior_p_2):
        return prior_from([prior_hr_1, prior_hr_2], [prior_p_1, prior_p_2])

    report = lx.assert_valid(MODEL, two, tier="ordinary+judgements", without=["trial", "robustification"])
    assert "every case has 2 judgements" in str(report) and "two judgements only" in report.headline


@pytest.mark.parametrize(
    ("free", "pinned", "values"),
    [("hr", "p", (0.25, 0.5, 0.75)), ("hr", "p", (0.5, 0.9, 0.1)), ("p", "hr", (1, 0.8, 0.6))],
)
def test_pinning_one_half_of_three_judgements_leaves_every_case_legal(free, pinned, values):
    def three(a, b, c):
        return prior_from(**{f"prior_{free}": [a, b, c], f"prior_{pinned}": values})

    report = lx.assert_valid(
        MODEL,
        three,
        names={theirs: f"prior_{free}_{j}" for j, theirs in enumerate("abc", 1)},
        inputs={f"prior_{pinned}_{j}": value for j, value in enumerate(values, 1)},
        without=["trial", "robustification"],
    )
    assert report.cases.size == len(lx.vectors(MODEL)) and not report.scope.all_alike


@pytest.mark.parametrize("assumed", [(0.5, 0.95), (0.25, 0.5, 0.75)])
def test_probabilities_that_a_function_assumes_are_found(assumed):
    def assuming(a, b, c=None):
        return {name: prior_from([a, b, c][: len(assumed)], assumed)[name] for name in ("mean", "sd")}

    function = assuming if len(assumed) == 2 else lambda a, b, c: assuming(a, b, c)
    names = {theirs: f"prior_hr_{j}" for j, theirs in enumerate("abc"[: len(assumed)], 1)}
    report = lx.validate(MODEL, function, names=names, without=["trial", "robustification"])
    assert named(report) == ["input-fixed"]
    assert " ".join(f"prior_p_{j}={p}" for j, p in enumerate(assumed, 1)) in report.diagnoses[0].advice


def test_a_local_search_passes_the_ordinary_judgements_and_fails_each_set_with_several_minima():
    program = foreign.implement(OneStart, MODEL, ("sd",))
    lx.assert_valid(MODEL, program, tier="judgements")
    traps = [v for v in lx.vectors(MODEL, "hard-judgements") if "minima, with no trial" in v.purpose]
    errors = {v.id: program(**v.inputs)["sd"] / lx.evaluate(MODEL, "sd", **v.inputs)["sd"] for v in traps}
    assert len(traps) >= 5 and all(abs(math.log(ratio)) > 0.5 for ratio in errors.values()), errors


def test_an_optimiser_that_stops_early_is_noise():
    def simplex(prior_hr, prior_p):
        x = np.log(prior_hr)

        def squares(point):
            return np.sum((ndtr((x - point[0]) / np.exp(point[1])) - prior_p) ** 2)

        options = {"xatol": 1e-5}
        mean, log_sd = minimize(squares, [x.mean(), np.log(x.std())], method="Nelder-Mead", options=options).x
        return {"mean": mean, "sd": math.exp(log_sd), "fitted_p": ndtr((x - mean) / math.exp(log_sd))}

    report = lx.validate(MODEL, simplex, tier="judgements", without=["trial", "robustification"])
    assert named(report) == ["numerical-noise"] and "--rtol fitted_p_j=" in report.diagnoses[0].advice
    assert len(report.diagnoses[0].explained) == report.counts["wrong"]
    assert len(report.not_compared) < 5


@settings(max_examples=30, deadline=None, derandomize=True)
@given(judgements_of(MODELS[MODEL]))
def test_the_search_draws_legal_judgements(case):
    assert 0 <= lx.evaluate(MODEL, "fitted_p_3", **case)["fitted_p_3"] <= 1


@pytest.mark.parametrize(
    ("model", "tier", "name"), [(MODEL, "judgements", "prior_p_2"), ("power-studies", None, "discount_2")]
)
def test_the_search_finds_what_the_vectors_lack(model, tier, name):
    seen = {vector.inputs.get(name) for vector in lx.vectors(model, tier or "ordinary")}

    def knows_the_vectors(**case):
        return {"sd": lx.evaluate(model, "sd", **case)["sd"] * (1 if case.get(name) in seen else 2)}

    report = lx.validate(model, knows_the_vectors, tier=tier, search=3)
    assert report.counts["wrong"] == 1 and "the smallest failing one is" in str(report)


def test_rounded_judgements_may_overlap(write):
    """1 stands for 0.5 to 1.5, which reaches past both its neighbours."""
    heading = "prior_hr_1,prior_p_1,prior_hr_2,prior_p_2,prior_hr_3,prior_p_3,sd,fitted_hr_1"
    true = prior_from([0.74, 0.96, 1.16], [0.25, 0.5, 0.75])
    low = math.exp(true["mean"] - 0.67449 * true["sd"])
    row = f"0.7,0.25,1,0.5,1.2,0.75,{true['sd']:.3f},"
    right, wrong = f"{heading}\n{row}{low:.3f}\n", f"{heading}\n{row}0.950\n"
    assert not lx.validate(MODEL, file=write(right), printed=True).passed
    assert lx.assert_valid(MODEL, file=write(right), printed=True, rounded_inputs=True).counts["input-rounding"] == 2
    assert lx.validate(MODEL, file=write(wrong), printed=True, rounded_inputs=True).counts["wrong"] == 1


@pytest.mark.parametrize(("model", "tier"), [(MODEL, "all+judgements"), ("power-studies", "all+forms")])
def test_the_answers_pass_as_a_table(cli, write, model, tier):
    outputs = "mean,sd" + ",fitted_p_j,fitted_hr_j" * (model == MODEL)
    table = cli(f"vectors {model} --tier {tier} --answers --outputs {outputs}").out
    assert lx.assert_valid(model, file=write(table), tier=tier).cases.size == len(lx.vectors(model, tier))


def test_the_careful_power_prior_passes_in_every_form():
    lx.assert_valid("power-studies", foreign.RIGHT["power-studies"], tier="forms", outputs="mean,sd")


@pytest.mark.skipif(not (shutil.which("Rscript") or os.environ.get("CI")), reason="R is not installed")
def test_r_functions_take_vectors_of_judgements_and_of_discounts(tmp_path):
    script = tmp_path / "priors.R"
    script.write_text(
        "line <- function(hr, p) { b <- unname(coef(lm(log(hr) ~ qnorm(p)))); list(q = exp(b[1] + b[2] * qnorm(p))) }\n"
        "pool <- function(y, s, a0) list(mean = weighted.mean(y, a0 / s^2), var = 1 / sum(a0 / s^2))\n"
    )
    without = ["trial", "robustification"]
    names = {"hr": "prior_hr_j", "p": "prior_p_j", "q": "fitted_hr_j"}
    assert named(lx.validate(MODEL, r=f"{script}:line", names=names, without=without)) == ["quantiles-regressed"]
    names = {"y": "study_loghr_j", "s": "study_se_j", "a0": "discount_j"}
    lx.assert_valid("power-studies", r=f"{script}:pool", names=names, without=without)
