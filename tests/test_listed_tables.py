"""Result tables as they are listed, tolerances by output, and simulations judged as a whole."""

import math

import numpy as np
import pytest
from scipy.stats import binom, norm

import loghr_exact as lx
from loghr_exact.tables.units import split_cell
from loghr_exact.validation.verdicts.sampling import chance_of_total

PRIOR = {"prior_mean": "-0.3", "prior_sd": "0.2"}  # prob_below is 0.93319, and the HR 0.7408 (0.5006, 1.0964).
SES = np.linspace(0.1, 0.2, 24)


@pytest.fixture
def listed(write):
    def judge(cell, ours, **options):
        file = write(f'site,Result (%)\na,"{cell}"\n')
        return lx.validate("normal", file=file, inputs=PRIOR, columns={"Result (%)": ours}, **options)

    return judge


@pytest.mark.parametrize(
    ("ours", "right", "wrong"),
    [
        ("100*prob_below", "93.3", "93.4"),
        ("100*prob_below", "93.3%", "93.30%"),
        ("100*prob_below", "93", "94"),
        ("prob_below", "93.3 %", "93.2 %"),
        ("1-prob_below", "6.7%", "6.70%"),
        ("100*(1-prob_below)", "<7", "<6"),
        ("exp(mean)", "0.741", "0.740"),
        ("sqrt(var)", "0.200", "-0.200"),
        ("1/var", "25.0", "25.1"),
        ("hr_median,hr_lower,hr_upper", "0.74 (0.50, 1.10)", "0.74 (0.50, 1.09)"),
        ("exp(median),note,exp(upper)", "0,74 (0,99; 1,10)", "0,75 (0,50; 1,10)"),
    ],
)
def test_printed_cells_keep_their_rounding(listed, ours, right, wrong):
    assert listed(right, ours, printed=True)
    assert not listed(wrong, ours, printed=True)


def test_a_rounding_interval_need_not_be_symmetric(write):
    def passes(hr):
        file = write(f"prior_mean,prior_sd,HR\n{math.log(hr)},1,0.2\n")
        return lx.validate("normal", file=file, columns={"HR": "exp(mean)"}, printed=True).passed

    assert [passes(hr) for hr in (0.149, 0.151, 0.249, 0.251)] == [False, True, True, False]


@pytest.mark.parametrize(
    "cell",
    [
        "-0.3 (-0.5, -0.1)",
        "-0.3 [-0.5;-0.1]",
        "-0.3 (-0.5 -0.1)",
        "-0.3 (-0.5 to -0.1)",
        "-0.3(-0.5--0.1)",
        "-0.3 (95% CrI -0.5 – -0.1)",
    ],
)
def test_cells_of_several_numbers(cell):
    assert split_cell(cell, 3) == ["-0.3", "-0.5", "-0.1"]
    assert split_cell("0.71 (0.55 – 0.91)", 3) == split_cell("0.71 (0.55-0.91)", 3) == ["0.71", "0.55", "0.91"]


@pytest.mark.parametrize(
    ("ours", "words"),
    [("banana", "banana"), ("100*powr", "powr"), ("mean+sd", "one of our names"), ("mean,sd", "not 2 numbers")],
)
def test_a_column_that_cannot_be_read_is_an_error(listed, ours, words):
    with pytest.raises(lx.InputError, match=words):
        listed("0.7", ours)


def test_inputs_may_be_expressions_and_keep_their_rounding(write):
    def passes(mean, **options):
        file = write(f"HR,prior_sd,mean\n0.20,1,{mean!r}\n")
        return lx.validate("normal", file=file, columns={"HR": "exp(prior_mean)"}, **options).passed

    assert passes(math.log(0.2)) and not passes(math.log(0.204))
    assert passes(math.log(0.204), rounded_inputs=True) and not passes(math.log(0.206), rounded_inputs=True)


def test_percentages_get_their_advice(listed):
    report = listed("93.3", "prob_below", printed=True)
    assert [d.mistake for d in report.diagnoses] == ["percent-for-probability"] and "100*prob_below" in str(report)
    assert "100 times" not in str(listed("50.0", "prob_below", printed=True))


def test_a_tolerance_holds_for_its_output_alone(cli, write):
    file = write("prior_mean,prior_sd,mean,sd\n-0.3,0.2,-0.3001,0.2001\n")
    assert lx.validate("normal", file=file, rtol={"mean": 1e-3}).counts["wrong"] == 1
    assert lx.validate("normal", file=file, rtol={"default": 1e-3, "sd": 1e-9}).counts["wrong"] == 1
    done = cli("validate", "normal", str(file), "--rtol", "mean=1e-3", "--atol", "sd=1e-3")
    assert done.status == 0 and "loosened by --rtol mean=0.001, --atol sd=0.001" in done.out
    assert " more\n" in done.out and "ess_morita" not in done.out
    with pytest.raises(lx.InputError, match="powr"):
        lx.validate("normal", file=file, rtol={"powr": 1e-3})


@pytest.fixture
def simulated(write):
    def judge(cut_off, beside="nsim", true_hr=1.0, trials=2000, **options):
        chances = norm.cdf(-math.log(true_hr) / SES - norm.ppf(cut_off))
        shares = np.random.default_rng(1).binomial(trials, chances) / trials
        extra = np.sqrt(shares * (1 - shares) / trials) if beside == "mcse" else [trials] * len(SES)
        rows = "".join(f"{se},{true_hr},{share},{x}\n" for se, share, x in zip(SES, shares, extra, strict=True))
        return lx.validate("no-borrowing", file=write(f"trial_se,true_hr,power,power_{beside}\n{rows}"), **options)

    return judge


@pytest.mark.parametrize("beside", ["nsim", "mcse"])
def test_errors_that_lean_fail_the_run(simulated, beside):
    assert simulated(0.975, beside) and simulated(0.975, beside, true_hr=1.15)
    for cut_off, side in ((0.97, "too high"), (0.98, "too low")):
        report = simulated(cut_off, beside)
        assert not report and [d.mistake for d in report.diagnoses] == ["simulation-biased"] and side in str(report)
    assert "--same-seed" in (report := simulated(0.971, beside, same_seed=True)).headline and report
    assert simulated(0.97, beside, atol={"power": 0.006})


@pytest.mark.parametrize(("share", "passes"), [("0", True), ("0.002", True), ("0.005", False)])
def test_a_share_is_judged_by_the_binomial_law(write, share, passes):
    file = write(f"trial_se,true_hr,power\n0.1,1.2076,{share}\n")  # The power is 6e-5.
    assert lx.validate("no-borrowing", file=file, inputs={"power_nsim": "1000"}).passed == passes


@pytest.mark.parametrize("trials", ["0", "1.5", "many", "1e99"])
def test_a_bad_number_of_trials_fails(write, trials):
    file = write(f"trial_se,true_hr,power,power_nsim\n0.1,1,0.025,{trials}\n")
    assert lx.validate("no-borrowing", file=file).counts["missing"] == 1


@pytest.mark.parametrize("shift", [0, 1.5])
def test_a_program_is_judged_as_a_whole_too(shift):
    random = np.random.default_rng(2)

    def program(prior_mean, prior_sd, **_):
        error = prior_sd / 1000
        return {"predictive_mean": prior_mean + error * random.normal(shift), "predictive_mean_mcse": error}

    report = lx.validate("normal", program, without=["robustification"])
    assert [d.mistake for d in report.diagnoses] == ["simulation-biased"] * bool(shift) and report.passed != bool(shift)


def test_the_law_of_a_total_is_binomial_where_the_chances_are_alike():
    for trials, total in ((1000, 300), (1000, 0), (100_000, 25_500)):
        found = chance_of_total(total, np.full(10, trials), np.full(10, 0.025))
        assert found == pytest.approx(binom.sf(total - 1, 10 * trials, 0.025), rel=0.05 if trials > 1000 else 1e-9)
