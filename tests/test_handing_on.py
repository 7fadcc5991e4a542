"""Approximations, draws and exported priors, against the exact path and against SciPy."""

import json
import pickle
import re

import numpy as np
import pytest
from scipy import stats
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.export.r import r_source

STUDIES = [lx.Estimate("-0.36", se="0.12"), lx.Estimate("-0.22", se="0.15"), lx.Estimate("-0.45", se="0.2")]
VAGUE, TRIAL = lx.Normal(0, sd=2), lx.Estimate("0.2", se="0.15")
MAP = lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.HalfNormal(scale="0.5"))
ROBUST = MAP.robustify(borrow_weight="0.8", vague=VAGUE)
MANY = lx.Mixture(("1/12", lx.Normal(mean, sd=0.01 * 2 ** (mean % 7))) for mean in range(12))
BEYOND_FLOATS = lx.commensurate(STUDIES[0], precision=lx.Gamma(shape="0.001", rate="0.001"))
DISTRIBUTIONS = {
    "map": MAP,
    "robust": ROBUST.flip(),
    "posterior": ROBUST.update(TRIAL),
    "predictive": ROBUST.predictive(events=100),
    "study": MAP.study_effect(2),
    "cauchy": lx.commensurate(STUDIES[0], link_sd=lx.HalfCauchy(scale=1)),
    "gamma": lx.commensurate(STUDIES[0], precision=lx.Gamma(shape="0.1", rate="0.1")),
    "gamma posterior": BEYOND_FLOATS.update(TRIAL),
    "beta": lx.power_prior(STUDIES[0], discount=lx.Beta("0.5", "0.05")),
    "many": MANY,
}
EXPORT = "export map overall_mean=0 overall_sd=2 heterogeneity_scale=0.5 borrow_weight=0.8 vague_mean=0 vague_sd=2"


def scipy_cdf(mixture, points):
    pairs = zip(mixture.weights(), mixture.components, strict=True)
    return sum(weight * stats.norm.cdf(points, part.mean(), part.std()) for weight, part in pairs)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_the_error_is_a_bound_and_a_close_one(name):
    distribution = DISTRIBUTIONS[name]
    drawn = distribution.rvs(30, random_state=1)
    far_out = np.median(drawn) + np.ptp(drawn) * np.geomspace(0.3, 1000, 12)  # A heavy tail may hold the largest gap.
    points = np.concatenate([drawn, far_out])
    exact = distribution.cdf(points)
    for components in (1, 3, 8):
        mixture, error = distribution.approximate(components=components)
        assert error / 4 < np.abs(scipy_cdf(mixture, points) - exact).max() + 1e-9
        assert np.abs(scipy_cdf(mixture, points) - exact).max() <= error


def test_the_bound_sees_a_spike_between_any_grid_points():
    spiked = lx.Mixture([("0.5", lx.Normal(0, sd=1)), ("0.499", lx.Normal(0, sd=1)), ("0.001", lx.Normal(2, sd=1e-7))])
    points = np.concatenate([np.linspace(-6, 6, 100_001), 2 + np.linspace(-1e-6, 1e-6, 101)])
    mixture, error = spiked.approximate(components=1)
    assert error / 1.15 < np.abs(scipy_cdf(mixture, points) - scipy_cdf(spiked, points)).max() <= error


def test_a_tail_beyond_floats_is_in_the_error_and_is_not_drawn_from():
    mixture, error = BEYOND_FLOATS.approximate()
    # With an sd above 1e82, θ is below -1e80 in at least 49% of cases.
    beyond = 0.49 * stats.gamma.cdf(1e-164, 0.001, scale=1000)
    assert error >= beyond - scipy_cdf(mixture, -1e80) > 0.3
    with pytest.raises(lx.PrecisionError, match="too extreme for floats"):
        BEYOND_FLOATS.rvs(1)


@pytest.mark.parametrize("seed", range(8))
def test_ordinary_map_priors_meet_the_stated_errors(seed):
    generator = np.random.default_rng(seed)
    studies = [lx.Estimate(generator.normal(-0.3, 0.2), se=generator.uniform(0.07, 0.35)) for _ in range(seed + 1)]
    prior = lx.map_prior(studies, overall=VAGUE, heterogeneity=lx.HalfNormal(scale=2.0 ** -(seed % 4)))
    assert prior.approximate(components=4)[1] < 5e-4
    assert prior.approximate(components=8)[1] < 1e-5


@pytest.mark.parametrize(
    "robust", [ROBUST, ROBUST.flip(), ROBUST.update(TRIAL), ROBUST.update(lx.Estimate(-0.3, se=1))]
)
def test_the_vague_part_stays_exactly(robust):
    mixture, _ = robust.approximate(components=3)
    assert len(mixture.components) == 4
    assert mixture.borrow_prob(digits=25) == robust.borrow_prob(digits=25)
    for moment in ("mean", "var"):
        kept, given = (getattr(each.components[-1], moment)(exact=True) for each in (mixture, robust))
        assert kept == given
    assert pickle.loads(pickle.dumps(mixture)).median() == mixture.median()


def test_a_small_mixture_is_its_own_approximation():
    for small in (MANY, MANY.robustify(borrow_weight="0.5", vague=VAGUE).update(TRIAL), VAGUE):
        assert small.approximate(components=12) == (small, 0)


def test_results_do_not_depend_on_earlier_questions():
    prior = lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.HalfCauchy(scale=1))
    approximation, draws = prior.approximate(components=4), prior.rvs(5, random_state=3)
    prior.ppf("1e-9"), prior.mode()
    assert prior.approximate(components=4) == approximation
    assert list(prior.rvs(5, random_state=3)) == list(draws) != list(prior.rvs(5, random_state=4))


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_draws_follow_the_cdf_into_the_tails(name):
    draws = np.sort(DISTRIBUTIONS[name].rvs(1_000_000, random_state=2))
    ranks = np.array([20, 1000, 100_000, 300_000, 500_000, 700_000, 900_000, 999_000, 999_980])
    # The cdf at an order statistic has a beta distribution.
    levels = stats.beta.cdf(DISTRIBUTIONS[name].cdf(draws[ranks - 1]), ranks, len(draws) + 1 - ranks)
    assert np.abs(levels - 0.5).max() < 0.4999


def test_shapes_generators_and_hazard_ratios():
    assert type(MAP.rvs(random_state=1)) is type(MAP.hr.rvs()) is float
    assert MAP.rvs((2, 3)).shape == (2, 3)
    assert MAP.rvs(0).shape == (0,)
    assert list(MAP.hr.rvs(4, random_state=np.random.default_rng(1))) == list(np.exp(MAP.rvs(4, random_state=1)))


@pytest.mark.parametrize("bad", [-1, 2.5, True, "4", 10**10])
def test_bad_counts_are_refused(bad):
    with pytest.raises(lx.InputError, match="size"):
        MAP.rvs(bad)
    with pytest.raises(lx.InputError, match="components"):
        MAP.approximate(components=bad)


def test_a_flat_prior_is_refused():
    for method in (lx.no_borrowing().rvs, lx.no_borrowing().approximate):
        with pytest.raises(lx.UndefinedError, match="flat"):
            method()


def test_the_command_writes_the_mixture_of_the_objects_and_its_error(cli, tmp_path):
    run = cli(f"{EXPORT} --to rbest --components 4 unit_sd=3 --studies", EXAMPLES / "studies.csv", "-o", tmp_path / "a")
    mixture, error = ROBUST.approximate(components=4)
    content = json.loads((tmp_path / "a").read_text())
    assert f"at most {error:g}." in run.err
    assert f"at most {error:g}." in content["note"]
    assert content["meta"]["sigma"] == [3]
    assert [row[-1] for row in content["comp"]] == [0.2, 0, 2]
    assert lx.read_rbest(tmp_path / "a").cdf(0) == pytest.approx(mixture.cdf(0), rel=1e-14)
    with pytest.raises(lx.InputError, match="approximate"):
        lx.write_rbest(ROBUST, tmp_path / "b")


def test_a_mixture_that_is_far_from_the_prior_is_written_only_on_request(cli):
    line = "export commensurate-gamma hist_mean=-0.3 hist_sd=0.1 precision_shape=0.001 precision_rate=0.001 --to rbest"
    refused, chosen = cli(line), cli(f"{line} --components 2")
    assert (refused.status, refused.out) == (2, "") and "--components" in refused.err
    assert chosen.status == 0 and "off by at most 1." in json.loads(chosen.out)["note"]


def test_stan_gets_the_same_numbers_as_rbest(cli):
    stan, rbest = (cli(f"{EXPORT} --to {to} --studies", EXAMPLES / "studies.csv").out for to in ("stan", "rbest"))
    assert [json.loads(vector) for vector in re.findall(r"= (\[.*?\])'", stan, re.DOTALL)] == json.loads(rbest)["comp"]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (
            "elicit-quantiles",
            "prior_hr_1=0.6 prior_p_1=0.25 prior_hr_2=0.75 prior_p_2=0.5 prior_hr_3=0.85 prior_p_3=0.75",
        ),
        ("power-studies", "study_hr_1=0.6 study_se_1=0.1 discount_1=0.3 study_hr_2=0.9 study_se_2=0.2 discount_2=0"),
    ],
)
def test_judgements_and_discounted_studies_are_handed_on_as_one_normal(cli, model, words):
    mean, sd = lx.evaluate(model, ["mean", "sd"], **dict(word.split("=") for word in words.split())).values()
    stan, rbest = (cli(f"export {model} {words} --to {to}").out for to in ("stan", "rbest"))
    assert json.loads(rbest)["comp"] == [[1], [mean], [sd]]
    assert [json.loads(vector) for vector in re.findall(r"= (\[.*?\])'", stan, re.DOTALL)] == [[1], [mean], [sd]]


def test_a_finite_mixture_is_exported_whole_and_a_posterior_says_so(cli, tmp_path):
    lx.write_rbest(MANY, tmp_path / "many.json")
    run = cli("export mixture trial_loghr=3 trial_se=1 --to rbest --mixture", tmp_path / "many.json")
    assert re.search("posterior.*Exact", run.err)
    assert json.loads(run.out)["comp"][0] == pytest.approx(MANY.update(lx.Estimate(3, se=1)).weights(), rel=1e-13)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("normal prior_mean=0 --to r", "prior_mean=0"),
        ("normal --components 0 --to r", "--components"),
        ("normal prior_mean=0 prior_sd=1 --to stan --outputs sd", "--outputs"),
        ("normal prior_mean=0 prior_sd=1 --to stan --components 0", "components"),
        ("normal prior_mean=0 prior_sd=1,2 --to stan", "prior_sd"),
        ("no-borrowing --to rbest", "flat"),
        ("mixture --mixture a.json -o a.json --to rbest", "is an input"),
    ],
)
def test_the_command_refuses(cli, line, message):
    run = cli(f"export {line}")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_command_writes_the_r_source(cli, tmp_path):
    assert cli("export normal --to r --outputs sd,lower -o", tmp_path / "a.R").status == 0
    assert (tmp_path / "a.R").read_text(encoding="utf-8") == r_source("normal", ("sd", "lower"))
