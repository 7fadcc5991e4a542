"""MAP priors with a log-normal, half-t, uniform or known heterogeneity."""

import math
import pickle
from fractions import Fraction

import pytest

import loghr_exact as lx
from loghr_exact.errors import UndefinedError

STUDIES = {"study_loghr_1": "-0.356675", "study_var_1": "0.5", "study_loghr_2": "-0.287682", "study_se_2": "0.21693"}
STUDIES |= {"overall_mean": "0", "overall_sd": "2"}
TRIAL = {"trial_loghr": "-0.21", "trial_se": "0.15"}
LONE = {"study_loghr_1": "-0.3", "study_se_1": "0.2", "overall_mean": "0", "overall_sd": "inf"}
TURNER = {"log_heterogeneity_mean": "-1.975", "log_heterogeneity_sd": "0.67"}


def exactly(model, outputs, inputs):
    return {name: float(value) for name, value in lx.evaluate(model, outputs, **inputs).items()}


def in_floats(model, outputs, inputs):
    results = lx.evaluate_arrays(model, outputs, **{name: [float(value)] for name, value in inputs.items()})
    return {name: float(column[0]) for name, column in results.items()}


both_paths = pytest.mark.parametrize("path", [exactly, in_floats])


@both_paths
@pytest.mark.parametrize(
    ("model", "own", "expected"),
    [
        ("map-lognormal", TURNER, (-2.29071155480e-01, -4.85865559373e-01, 2.92802145480e-02, 9.59114957062e-01)),
        (
            "map-uniform",
            {"heterogeneity_max": "1"},
            (-2.23174154450e-01, -4.91578261760e-01, 4.87654642551e-02, 9.46951757470e-01),
        ),
    ],
)
def test_reference_values(path, model, own, expected):
    found = path(model, "mean,lower,upper,prob_below", STUDIES | TRIAL | own)
    assert tuple(found.values()) == pytest.approx(expected, rel=1e-11)


@both_paths
@pytest.mark.parametrize(("df", "limit"), [("1", "map-halfcauchy"), ("1e9", "map")])
def test_the_half_t_runs_from_the_half_cauchy_to_the_half_normal(path, df, limit):
    inputs, outputs = STUDIES | {"heterogeneity_scale": "0.5"}, "mean,sd,upper,heterogeneity_median"
    assert path("map-halft", outputs, inputs | {"heterogeneity_df": df}) == pytest.approx(
        path(limit, outputs, inputs), rel=1e-10 if df == "1" else 1e-8
    )


@both_paths
@pytest.mark.parametrize(
    ("model", "own", "mean", "mean_square"),
    [
        ("map-halft", {"heterogeneity_scale": "0.5", "heterogeneity_df": "4"}, 0.5, 0.5),
        ("map-halft", {"heterogeneity_scale": "0.5", "heterogeneity_df": "2"}, math.sqrt(0.5), math.inf),
        ("map-uniform", {"heterogeneity_max": "3"}, 1.5, 3),
        ("map-exponential", {"heterogeneity_scale": "0.5"}, 0.5, 0.5),
        ("map-lognormal", TURNER, math.exp(-1.975 + 0.67**2 / 2), math.exp(-3.95 + 2 * 0.67**2)),
    ],
)
def test_one_study_and_a_flat_overall_effect_leave_the_hyperprior(path, model, own, mean, mean_square):
    found = path(model, "mean,var,heterogeneity_mean,effect_sd", LONE | own)
    expected = -0.3, 0.04 + 2 * mean_square, mean, math.sqrt(0.04 + mean_square)
    assert tuple(found.values()) == pytest.approx(expected, rel=1e-10)


def test_each_comparison_gives_a_half_t_one_more_moment():
    cauchy = LONE | {"heterogeneity_scale": "0.5", "heterogeneity_df": "1"}
    with pytest.raises(UndefinedError):
        exactly("map-halft", "mean", cauchy)
    anchored = cauchy | {"overall_sd": "2"}
    assert exactly("map-halft", "mean,var", anchored)["var"] == math.inf
    assert exactly("map-halft", "var", anchored | {"heterogeneity_df": "1.5"})["var"] < math.inf


@both_paths
def test_only_the_uniform_leaves_a_mean_hazard_ratio_before_a_trial(path):
    half_t = {"heterogeneity_scale": "0.1", "heterogeneity_df": "100"}
    for model, own in (("map-lognormal", TURNER), ("map-halft", half_t)):
        assert path(model, "hr_mean", STUDIES | own)["hr_mean"] == math.inf
        assert path(model, "hr_mean", STUDIES | own | TRIAL)["hr_mean"] < 1
    # The mean of exp(τ²) for τ from 0 to 3, term by term.
    series = sum(9**n / (math.factorial(n) * (2 * n + 1)) for n in range(80))
    found = path("map-uniform", "hr_mean", LONE | {"heterogeneity_max": "3"})
    assert found["hr_mean"] == pytest.approx(math.exp(-0.3 + 0.02) * series, rel=1e-10)


def test_a_known_heterogeneity_gives_exact_fractions():
    inputs = LONE | {"study_loghr_2": "0.1", "study_se_2": "0.1", "heterogeneity": "0.1"}
    # The weights are 1 / 0.05 and 1 / 0.02.
    expected = {"mean": Fraction(-1, 70), "var": Fraction(17, 700), "weight_1": 1, "effect_mean": Fraction(-1, 70)}
    expected |= {"shrunk_mean_2": Fraction(3, 70), "hist_weight": Fraction(28, 45)}
    assert lx.evaluate("map-fixed", list(expected), exact=True, trial_se="0.2", **inputs) == expected
    pooled = lx.evaluate("map-fixed", "mean,var,shrunk_mean_1", exact=True, **inputs | {"heterogeneity": "0"})
    assert list(pooled.values()) == [Fraction(1, 50), Fraction(1, 125), Fraction(1, 50)]


@both_paths
def test_a_known_heterogeneity_is_the_limit_of_a_narrow_prior(path):
    outputs = "mean,sd,borrow_prob,effect_mean,effect_upper,shrunk_sd_1,shrunk_lower_2"
    inputs = STUDIES | TRIAL | {"borrow_weight": "0.8", "vague_mean": "0", "vague_sd": "2"}
    narrow = exactly("map-lognormal", outputs, inputs | {"log_heterogeneity_mean": "0", "log_heterogeneity_sd": "1e-7"})
    assert path("map-fixed", outputs, inputs | {"heterogeneity": "1"}) == pytest.approx(narrow, rel=1e-10)


@pytest.mark.parametrize(
    ("heterogeneity", "model", "own"),
    [
        (lx.LogNormal(log_mean="-1.975", log_sd="0.67"), "map-lognormal", TURNER),
        (lx.HalfT(scale="0.5", df=4), "map-halft", {"heterogeneity_scale": "0.5", "heterogeneity_df": 4}),
        (lx.Uniform(max=1), "map-uniform", {"heterogeneity_max": 1}),
        ("0.2", "map-fixed", {"heterogeneity": "0.2"}),
    ],
)
def test_the_objects_give_what_evaluate_gives(heterogeneity, model, own):
    studies, vague = [lx.Estimate("-0.356675", var="0.5"), lx.Estimate("-0.287682", se="0.21693")], lx.Normal(0, sd=2)
    prior = lx.map_prior(studies, overall=vague, heterogeneity=heterogeneity)
    flipped = prior.robustify(borrow_weight=1, vague=vague).update(lx.Estimate("-0.21", se="0.15")).flip()
    flipped = pickle.loads(pickle.dumps(flipped))
    found = [-part.mean() for part in (flipped, flipped.overall_effect(), flipped.study_effect(2))]
    assert found == list(exactly(model, "mean,effect_mean,shrunk_mean_2", STUDIES | TRIAL | own).values())
    with pytest.raises(lx.InputError, match="from 1 to 2"):
        prior.study_effect(3)


@pytest.mark.parametrize("heterogeneity", [-1, math.inf, "wide", None, lx.Gamma(shape=1, rate=1)])
def test_a_bad_heterogeneity_is_refused_by_name(heterogeneity):
    with pytest.raises(lx.InputError, match="heterogeneity"):
        lx.map_prior([lx.Estimate(0, se=1)], overall=lx.no_borrowing(), heterogeneity=heterogeneity)


@pytest.mark.parametrize("model", ["map-lognormal", "map-halft", "map-uniform", "map-fixed"])
def test_their_vectors_begin_with_version_2(model):
    assert len(lx.vectors(model, version=2)) == len(lx.vectors("map", version=2))
    with pytest.raises(lx.InputError, match="begin with version 2"):
        lx.vectors(model, version=1)


@pytest.mark.parametrize(
    ("model", "own", "swept"),
    [
        ("map-lognormal", TURNER, "prior mean of the log of the between-study sd to −1.975"),
        ("map-uniform", {"heterogeneity_max": 1}, "upper end of the uniform prior on the between-study sd to 1"),
        ("map-fixed", {"heterogeneity": 0}, "between-study sd to 0"),
    ],
)
def test_the_report_sweeps_the_heterogeneity(cli, tmp_path, model, own, swept):
    lines = ["format = 1", "[trial]", "loghr = -0.21", "se = 0.15", "[[priors]]", 'name = "MAP"', f'model = "{model}"']
    lines += [f"{name} = {value}" for name, value in (STUDIES | own).items()]
    (tmp_path / "analysis.toml").write_text("\n".join(lines), encoding="utf-8")
    cli(f"report {tmp_path / 'analysis.toml'} -o {tmp_path / 'report.html'}")
    assert f"The analysis sets the {swept}," in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("model", "factors", "mistake"),
    [
        ("map-fixed", {"heterogeneity": math.sqrt(2)}, "heterogeneity-factor-2"),
        ("map-uniform", {"heterogeneity_max": math.sqrt(2)}, "heterogeneity-factor-2"),
        ("map-lognormal", dict.fromkeys(TURNER, 0.5), "sd-variance-confused"),
        ("map-lognormal", dict.fromkeys(TURNER, 2), "sd-variance-confused"),
    ],
)
def test_the_validator_names_a_slip_in_the_heterogeneity(model, factors, mistake):
    def program(**case):
        return in_floats(model, "mean,sd", case | {name: case[name] * factor for name, factor in factors.items()})

    report = lx.validate(model, program, outputs="mean,sd")
    assert mistake in str(report)
