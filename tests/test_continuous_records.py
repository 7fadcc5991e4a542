"""What follows from the records of the hyperpriors, for each quantity that they are put on."""

import json
import math
from decimal import Decimal

import pytest
from support import ROOT, assert_matches_oracle, outputs_of

import loghr_exact as lx
from loghr_exact.spec.models import MODELS

BAYESMETA = json.loads((ROOT / "tests" / "cases" / "bayesmeta" / "further_priors.json").read_text())
TRIAL = {"trial_loghr": "-0.12", "trial_se": "0.14"}


@pytest.mark.parametrize("case", BAYESMETA, ids=lambda case: case["id"])
def test_bayesmeta_agrees_to_its_last_digit(case):
    found = lx.evaluate(case["model"], list(case["expected"]), **case["inputs"])
    for name, text in case["expected"].items():
        assert found[name] == pytest.approx(float(text), abs=10.0 ** Decimal(text).as_tuple().exponent), name


@pytest.mark.parametrize("trial", [{}, TRIAL], ids=["prior", "posterior"])
@pytest.mark.parametrize(
    "model", ["map-exponential", "commensurate-exponential", "commensurate-halft", "commensurate-uniform"]
)
def test_moments_tails_and_hyperparameters_match_the_oracle(model, trial):
    inputs = MODELS[model].example_inputs | trial | {"threshold_hr": "0.9"}
    for output in outputs_of(model, inputs):
        if output.name.endswith(("mean", "var", "prob_below", "prob_above", "_median")):
            assert_matches_oracle(model, inputs, output, 13)


@pytest.mark.parametrize(
    ("link_sd", "mean", "mean_square", "has_hr_mean"),
    [
        (lx.Exponential(scale="0.5"), 0.5, 0.5, False),
        (lx.HalfT(scale="0.5", df=4), 0.5, 0.5, False),
        (lx.HalfT(scale="0.5", df=2), math.sqrt(0.5), math.inf, False),
        (lx.Uniform(max=3), 1.5, 3, True),
    ],
    ids=repr,
)
def test_a_link_has_its_textbook_moments(link_sd, mean, mean_square, has_hr_mean):
    prior = lx.commensurate(lx.Normal("-0.3", sd="0.1"), link_sd=link_sd)
    assert (prior.hyperparameter("link_sd").mean(), prior.var()) == pytest.approx((mean, 0.01 + mean_square))
    assert math.isfinite(prior.hr.mean()) == has_hr_mean
    assert prior.hyperparameter("precision").mean() == math.inf


def test_a_hyperprior_on_the_wrong_quantity_is_refused_with_the_right_ones():
    with pytest.raises(lx.InputError, match=r"precision = Exponential.*Gamma, LogNormal"):
        lx.commensurate(lx.Normal(0, sd=1), precision=lx.Exponential(scale=1))
