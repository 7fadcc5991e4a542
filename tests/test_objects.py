"""The Python objects give what `evaluate` gives, and SciPy's methods mean what they mean there."""

import math
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats

import loghr_exact as lx
from loghr_exact.numeric.arrays import ARRAYS
from loghr_exact.spec.models import MODELS

HISTORY, TRIAL, VAGUE = lx.Normal("-0.3", sd="0.1"), lx.Estimate("-0.25", se="0.2"), lx.Normal(0, sd=2)
STUDIES = [lx.Estimate("-0.6", se="0.1"), lx.Estimate("-0.05", se="0.14")]
PRIORS = {
    "no-borrowing": lx.no_borrowing(),
    "normal": lx.Normal("-0.3", sd="0.2"),
    "elicit-interval": lx.elicit_interval("0.6", "1.4", level="0.95"),
    "elicit-quantiles": lx.elicit_quantiles(hr_1="0.85", p_1="0.5", hr_2="1.1", p_2="0.95"),
    "mixture": lx.Mixture([("0.8", lx.Normal("-0.4", sd="0.1")), ("0.2", VAGUE)]),
    "commensurate": lx.commensurate(HISTORY, link_sd="0.2"),
    "commensurate-discrete": lx.commensurate(HISTORY, precision={1: "0.5", 25: "0.5"}),
    "commensurate-gamma": lx.commensurate(HISTORY, precision=lx.Gamma(shape=2, rate="0.1")),
    "commensurate-lognormal": lx.commensurate(HISTORY, precision=lx.LogNormal(log_mean=3, log_sd=1)),
    "commensurate-halfnormal": lx.commensurate(HISTORY, link_sd=lx.HalfNormal(scale="0.5")),
    "commensurate-halfcauchy": lx.commensurate(HISTORY, link_sd=lx.HalfCauchy(scale="0.5")),
    "commensurate-halft": lx.commensurate(HISTORY, link_sd=lx.HalfT(scale="0.5", df=4)),
    "commensurate-exponential": lx.commensurate(HISTORY, link_sd=lx.Exponential(scale="0.5")),
    "commensurate-uniform": lx.commensurate(HISTORY, link_sd=lx.Uniform(max=1)),
    "map-exponential": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.Exponential(scale="0.5")),
    "power-fixed": lx.power_prior(HISTORY, discount="0.5"),
    "power-studies": lx.power_prior(STUDIES, discount=["0.5", "0.8"]),
    "power-beta": lx.power_prior(HISTORY, discount=lx.Beta(2, 2)),
    "map": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.HalfNormal(scale="0.5")),
    "map-halft": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.HalfT(scale="0.5", df=4)),
    "map-lognormal": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.LogNormal(log_mean=-2, log_sd="0.7")),
    "map-uniform": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.Uniform(max=1)),
    "map-fixed": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity="0.2"),
    "map-halfcauchy": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.HalfCauchy(scale="0.5")),
}


@pytest.mark.parametrize("model", MODELS)
def test_objects_match_evaluate(model):
    prior = PRIORS[model].robustify(borrow_weight="0.7", vague=VAGUE)
    posterior, design = prior.update(TRIAL), lx.Design(prior, se="0.2")
    found = {
        "sd": posterior.std(),
        "hr_upper": posterior.hr.interval()[1],
        "hr_mean": posterior.hr.mean(),
        "log_prob_above": posterior.logsf(0),
        "borrow_prob": posterior.borrow_prob(),
        "mode": posterior.mode(),
        "shortest_upper": posterior.shortest_interval()[1],
        "ess_moment": posterior.ess("moment"),
        "critical_hr": design.critical_hr(),
        "type_1_error": design.type_1_error(),
        "power": design.power("0.7"),
        "tipping_weight": lx.tipping_weight(PRIORS[model], TRIAL, vague=VAGUE),
    }
    if model != "no-borrowing":
        found |= {"conflict_p": prior.conflict_p(TRIAL), "assurance": design.assurance()}
        found["predictive_density"] = prior.predictive(se="0.2").pdf("-0.25")
    for name in MODELS[model].hyperparameters:
        found |= {
            f"{name}_lower": posterior.hyperparameter(name).interval()[0],
            f"{name}_mean": posterior.hyperparameter(name).mean(),
        }
    if model.startswith("map"):
        found |= {"effect_sd": posterior.overall_effect().std(), "shrunk_mean_2": posterior.study_effect(2).mean()}
    inputs = MODELS[model].example_inputs | {"borrow_weight": "0.7", "vague_mean": 0, "vague_sd": 2, "true_hr": "0.7"}
    expected = lx.evaluate(model, list(found), trial_loghr="-0.25", trial_se="0.2", **inputs)
    assert found.pop("tipping_weight") == expected.pop("tipping_weight")
    assert found == pytest.approx(expected, rel=3e-16, abs=0)


@pytest.mark.parametrize("scale", ["log", "hr"])
def test_scipy_names_mean_what_they_do_in_scipy(scale):
    normal = lx.Normal(-0.3, sd=0.4)
    ours, theirs = (
        (normal, stats.norm(-0.3, 0.4)) if scale == "log" else (normal.hr, stats.lognorm(0.4, scale=math.exp(-0.3)))
    )
    for name in ("mean", "var", "std", "median"):
        assert getattr(ours, name)() == pytest.approx(getattr(theirs, name)(), rel=1e-14)
    points = np.array([-1, 0, 0.2, 0.9, 3])
    for name in ("pdf", "logpdf", "cdf", "sf", "logcdf", "logsf"):
        assert getattr(ours, name)(points) == pytest.approx(getattr(theirs, name)(points), rel=1e-13, abs=0)
    for name in ("ppf", "isf"):
        assert getattr(ours, name)([0, 1e-30, 0.3, 1]) == pytest.approx(
            getattr(theirs, name)([0, 1e-30, 0.3, 1]), rel=1e-13
        )
    assert ours.interval(0.9) == pytest.approx(theirs.interval(0.9), rel=1e-14)
    assert (ours.cdf(math.inf), ours.cdf(-math.inf)) == (1, 0)


@pytest.mark.parametrize("model", ["commensurate-gamma", "power-beta", "map"])
def test_a_continuous_prior_flips_and_updates_again(model):
    other, prior = lx.Estimate("0.1", se="0.3"), PRIORS[model].robustify(borrow_weight="0.6", vague=VAGUE)
    pooled = lx.no_borrowing().update(TRIAL).update(other)
    at_once = prior.update(lx.Estimate(pooled.mean(exact=True), var=pooled.var(exact=True)))
    in_turn = prior.update(TRIAL).flip().update(other.flip()).flip()
    assert in_turn.mean(digits=25) == at_once.mean(digits=25)
    assert in_turn.borrow_prob(digits=25) == at_once.borrow_prob(digits=25)


def test_the_bridges_give_the_same_prior():
    linked = lx.commensurate(HISTORY, precision=8)
    discount = lx.discount_of_precision(8, hist_sd="0.1", exact=True)
    assert lx.power_prior(HISTORY, discount=discount).var(exact=True) == linked.var(exact=True)
    assert lx.precision_of_discount(discount, hist_var="0.01", exact=True) == lx.precision_of_heterogeneity("0.25") == 8
    assert lx.heterogeneity_of_precision(8, exact=True) == lx.rbest_weight("0.75", exact=True) == Fraction(1, 4)
    assert (lx.precision_of_discount(1, hist_sd=1), lx.discount_of_precision("inf", hist_sd=1)) == (math.inf, 1)
    assert (lx.precision_of_heterogeneity(0), lx.heterogeneity_of_precision(math.inf)) == (math.inf, 0)
    one_study = lx.map_prior([HISTORY], overall=lx.no_borrowing(), heterogeneity=lx.HalfNormal(scale="0.5"))
    root_two_wider = lx.commensurate(HISTORY, link_sd=lx.HalfNormal(scale=lx.Normal(0, var="0.5").std(digits=60)))
    assert one_study.update(TRIAL).cdf(0, digits=30) == root_two_wider.update(TRIAL).cdf(0, digits=30)


def test_elir_is_predictively_consistent():
    prior = lx.Normal(-0.4, sd=0.15).robustify(borrow_weight=0.7, vague=lx.Normal(0, sd=1))
    estimates = np.linspace(-8, 8, 641)
    inputs = {"prior_mean": -0.4, "prior_sd": 0.15, "borrow_weight": 0.7, "vague_mean": 0, "vague_sd": 1}
    after = lx.evaluate_arrays(
        "normal", "ess_elir,predictive_density", trial_loghr=estimates, trial_events=100, **inputs
    )
    expected = integrate.trapezoid(after["ess_elir"] * after["predictive_density"], estimates)
    assert expected == pytest.approx(prior.ess("elir") + 100, rel=1e-10)


def test_several_criteria_take_the_stricter_boundary():
    prior, criteria = PRIORS["mixture"], [(1, "0.975"), ("0.7", "0.5")]
    for events in (50, 2000):
        alone = [lx.Design(prior, events=events, criteria=[one]).critical_loghr() for one in criteria]
        assert lx.Design(prior, events=events, criteria=criteria).critical_loghr() == min(alone)
        by_name = {"threshold_hr_2": "0.7", "success_prob_2": "0.5", **MODELS["mixture"].example_inputs}
        assert lx.evaluate("mixture", "critical_loghr", trial_events=events, **by_name)["critical_loghr"] == min(alone)


@pytest.mark.parametrize("model", ["no-borrowing", "normal", "commensurate-halfnormal"])
def test_events_needed_is_the_first_that_suffices(model):
    events = lx.events_needed(PRIORS[model], true_hr="0.75", target_power="0.9")
    before, at = (lx.Design(PRIORS[model], events=n).power("0.75") for n in (events - 1, events))
    assert before < 0.9 <= at
    assert lx.events_needed(PRIORS[model], true_hr="1.2") is None


def test_assurance_under_a_narrow_design_prior_is_the_power():
    design = lx.Design(PRIORS["mixture"], events=200)
    assert design.assurance(lx.Normal(0, sd="1e-30")) == design.type_1_error()


def test_the_tipping_precision_tips():
    options = {"borrow_weight": "0.8", "vague": VAGUE}
    precision = lx.tipping_precision(HISTORY, TRIAL, digits=40, **options)
    assert lx.commensurate(HISTORY, precision=precision).robustify(**options).update(TRIAL).cdf(0) == 0.975
    assert lx.tipping_precision(HISTORY, lx.Estimate(-1, se="0.2")) is None
    assert lx.tipping_precision(HISTORY, TRIAL, borrow_weight=0, vague=VAGUE) is None


def test_a_sweep_is_evaluate_at_each_value():
    rows = lx.sweep(
        "commensurate", "precision", [0, 4, "inf"], "var", hist_mean=0, hist_sd=1, trial_loghr=0, trial_se=1
    )
    assert rows == [{"precision": 0, "var": 1}, {"precision": 4, "var": 5 / 9}, {"precision": "inf", "var": 0.5}]


def test_a_notebook_shows_a_summary_and_a_figure():
    assert repr(HISTORY) == "<Normal: median -0.3, 95% interval -0.496 to -0.104>"
    assert PRIORS["map"]._repr_svg_().startswith("<svg")
    assert (repr(lx.no_borrowing()), lx.no_borrowing()._repr_svg_()) == ("<Distribution: improper>", None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lx.elicit_quantiles(hr_1=1, p_1="0.9", hr_2=2, p_2="0.1"), "hr_1 = 1 with p_1 = 0.9, and hr_2 = 2 "),
        (lambda: lx.elicit_interval(2, 1, level="0.9"), "hr_lower = 2 must be below hr_upper = 1"),
        (lambda: lx.Estimate.from_hr(1, 3, 2), "lower = 3 must be below upper = 2"),
        (lambda: lx.Estimate.from_hr(5, 1, 2), "hr = 5 must lie within"),
        (lambda: lx.Design(HISTORY, events=-1), "events = -1"),
        (lambda: lx.Design(HISTORY, se=1, criteria=[(1, "0.9"), (1, 2)]), "success_prob = 2"),
        (lambda: lx.Gamma(shape=0, rate=1), "shape = 0"),
        (lambda: lx.Mixture([("0.5", HISTORY)]), r"the weights \(of the components\) sum to 0.5"),
    ],
)
def test_an_error_names_the_argument_as_the_caller_wrote_it(call, message):
    with pytest.raises(lx.InputError, match=f"^{message}"):
        call()


def test_the_predictive_mean_at_precision_0_is_the_limit_that_evaluate_gives():
    predictive = lx.commensurate(HISTORY, precision=0).predictive(se="0.2")
    named = lx.evaluate("commensurate", "predictive_mean", hist_mean="-0.3", hist_sd="0.1", precision=0, trial_se="0.2")
    assert predictive.mean() == named["predictive_mean"] == -predictive.flip().mean() == -0.3


def test_a_design_prior_changes_the_truth_but_not_the_boundary():
    design = pickle.loads(pickle.dumps(lx.Design(HISTORY, se="0.2")))
    expected = stats.norm.cdf(design.critical_loghr(), 0.1, math.hypot(0.3, 0.2))
    assert design.assurance(lx.Normal("0.1", sd="0.3")) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("model", ["mixture", "commensurate", "elicit-interval", "commensurate-halfnormal"])
def test_an_object_can_be_built_in_floats(model):
    posterior = PRIORS[model].robustify(borrow_weight="0.7", vague=VAGUE).update(TRIAL)
    with np.errstate(all="ignore"):
        assert posterior._build(ARRAYS).mean == pytest.approx(posterior.mean(), rel=1e-10)


def test_closed_forms_load_no_numpy():
    program = (
        "import sys, loghr_exact as lx; prior = lx.commensurate(lx.Normal(0, sd=1), precision=4); "
        "lx.Design(prior, se=1).power(0.5); prior.conflict_p(lx.Estimate(0, se=1)); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


USER_PROGRAM = """
from decimal import Decimal
from fractions import Fraction
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import loghr_exact as lx

trial = lx.Estimate("-0.25", se=0.2)
prior = lx.commensurate(lx.Normal(0, sd=1), precision={1: 0.5, 25: 0.5})
assert_type(prior.update(trial).flip(), lx.Distribution)
assert_type(prior.mean(), float)
assert_type(prior.hr.mean(digits=30), Decimal)
assert_type(trial.var(exact=True), Fraction)
assert_type(prior.conflict_p(trial, digits=5), Decimal)
assert_type(prior.interval(level=0.9), tuple[float, float])
assert_type(prior.weights(exact=True), list[Fraction])
assert_type(prior.cdf(0.1), float)
assert_type(prior.cdf("0.1", digits=5), Decimal)
assert_type(prior.cdf(np.zeros(3)), NDArray[np.float64])
assert_type(lx.Design(prior, events=300).power([0.6, 0.7]), NDArray[np.float64])
assert_type(prior.ppf(0.1, fast=True), float)
assert_type(prior.hr.pdf([0.5, 1], fast=True), NDArray[np.float64])
assert_type(lx.Design(prior, events=300).power([0.6, 0.7], fast=True), NDArray[np.float64])
assert_type(lx.tipping_weight(prior, trial, vague=prior, digits=6), Decimal | None)
assert_type(lx.rbest_weight("0.8", exact=True), Fraction)
assert_type(lx.evaluate("normal", prior_mean=0, prior_sd=1)["mean"], float | None)
# In strict mode, each of these fails if mypy does not see the mistake.
prior.conflict_p(0.2)  # type: ignore[call-overload]
prior.mean(digts=3)  # type: ignore[call-overload]
lx.Normal([0], sd=1)  # type: ignore[arg-type]
"""


def test_a_type_checker_follows_digits_and_exact():
    pytest.importorskip("mypy")
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--follow-imports=silent",
        "--config-file=",
        "-c",
        USER_PROGRAM,
    ]
    checked = subprocess.run(command, cwd=Path(lx.__file__).parents[1], capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr
