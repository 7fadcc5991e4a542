"""Whole files as programs write them and papers publish them, by every way in."""

import json

import pytest
from support import ROOT

import loghr_exact as lx
from loghr_exact.files.analysis_sources import read_sources

FILES = ROOT / "tests" / "cases" / "estimates"
POOLED = "eval map-fixed overall_mean=0 overall_sd=inf heterogeneity=0 --outputs mean,sd --format json"


def figures(estimate):
    return estimate.loghr(), estimate.se()


def printed(run):
    (row,) = json.loads(run.out)
    return row["mean"], row["sd"]


@pytest.mark.parametrize(
    ("name", "term", "loghr", "se"),
    [
        ("gbsg_lifelines.csv", "hormon", -0.3693555, 0.1284702),
        ("frailty_broom.csv", "sex", -0.5322967, 0.1684848),
        ("firth_coxphf.csv", "trt", 1.2244388, 0.4916044),
        ("broom_hr_limits_only.csv", "trt", -0.5395681, 0.1656793),
        ("hr_ci_lower_upper.csv", "Weighted", -0.7329865, 0.4367163),
        ("stata_stcox.csv", "trt", -0.2888662, 0.0540283),
        ("gtsummary.csv", "treated", -0.5108256, 0.2011408),
        ("summary_coxph_printed.txt", "sex", -0.5310, 0.1672),
        ("phreg_ods.sas7bdat", "TRT", -0.53899, 0.16544),
        ("level_column.csv", "A", -0.5008753, 0.2156677),
    ],
)
def test_a_term(cli, name, term, loghr, se):
    path, options = FILES / name, f"--outputs mean,sd --format json --term {term}"
    (source,) = read_sources({"file": name, "term": term}, "Trial", FILES.joinpath)
    found = [figures(lx.read_estimate(path, term)), figures(source.estimate)]
    found += [printed(cli(f"eval no-borrowing {options} --trial", path))]
    assert found == [pytest.approx((loghr, se), abs=1e-7)] * 3
    flipped = cli(f"eval power-fixed discount=1 {options} --flip history --history", path)
    assert printed(flipped) == pytest.approx((-loghr, se), abs=1e-7)


@pytest.mark.parametrize(
    ("name", "count", "loghr", "se"),
    [
        ("study_hr_lower_upper.csv", 5, -0.4079682, 0.0318099),
        ("study_te_sete.csv", 2, -0.1393, 0.0966),
        ("study_deaths_hr.csv", 2, -0.3566749, 0.7071068),
    ],
)
def test_studies(cli, name, count, loghr, se):
    studies = lx.read_estimates(FILES / name)
    assert len(studies) == count and figures(studies[0]) == pytest.approx((loghr, se), abs=1e-7)
    assert [source.estimate for source in read_sources({"file": name}, "S", FILES.joinpath, True)] == studies
    precision = sum(1 / study.var() for study in studies)
    mean = sum(study.loghr() / study.var() for study in studies) / precision
    assert printed(cli(f"{POOLED} --flip studies --studies", FILES / name)) == pytest.approx((-mean, precision**-0.5))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("aft_survreg_broom.csv", "no intercept, scale or shape row"),
        ("aft_lifelines.csv", "no intercept, scale or shape row"),
        ("two_endpoints_per_study.csv", "study 1 is also in row 2"),
        ("one_asymmetric_study.csv", "add columns loghr and se"),
    ],
)
def test_refused_files(cli, name, words):
    with pytest.raises(lx.InputError, match=words):
        lx.read_estimates(FILES / name)
    run = cli(f"{POOLED} --studies", FILES / name)
    assert run.status == 2 and words in run.err


def test_the_advice_for_a_lopsided_study_works(write):
    path = write("study,HR,hr_lower,hr_upper,loghr,se\nS1,1.14,0.52,2.52,,\nS3,2.58,1.03,7.92,0.948,0.52")
    assert lx.read_estimates(path) == [lx.Estimate.from_hr("1.14", "0.52", "2.52"), lx.Estimate("0.948", se="0.52")]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("hazard ratio for progression, 0.58; 97.5% CI, 0.41 to 0.82", "0.58 0.41 0.82 0.975"),
        ("(hazard ratio, 0.71; 95% CI, 0.56 to 0.90; P<0.001)", "0.71 0.56 0.90"),
        ("an unadjusted HR of 1·22 [95% CI 1·01–1·47]; log-rank p=0·04", "1.22 1.01 1.47"),
        ("HR for OS at 5 years was 0.81 (CI 95% = 0.66 to 0.99)", "0.81 0.66 0.99"),
        ("HR 2.20, 95% CI 1.21 to 3.94", "2.20 1.21 3.94"),
    ],
)
def test_as_typed_in_papers(cli, text, numbers):
    expected = lx.Estimate.from_hr(*numbers.split())
    assert lx.parse_estimate(text) == read_sources({"text": text}, "Trial", FILES.joinpath)[0].estimate == expected
    assert printed(cli("eval no-borrowing --outputs mean,sd --format json --trial", text)) == figures(expected)


@pytest.mark.parametrize(
    ("table", "columns", "numbers"),
    [
        ("study,a,b\nA,-10,25", {"a": "o_minus_e", "b": "logrank_var"}, {"o_minus_e": -10, "logrank_var": 25}),
        ("study,Z,deaths\nA,-2,100", {"Z": "z"}, {"z": -2, "events": 100}),
        ("study,Z,se\nA,-2,0.2", {"Z": "z"}, {"z": -2, "se": "0.2"}),
        ("study,P,sign,events\nA,0.03,-1,90", {"P": "logrank_p"}, {"logrank_p": "0.03", "sign": -1, "events": 90}),
        (
            "study,HR,d,share\nA,0.7,90,2/3",
            {"d": "events", "share": "allocation"},
            {"hr": "0.7", "events": 90, "allocation": "2/3"},
        ),
    ],
)
def test_log_rank_forms_and_events_in_files(cli, write, table, columns, numbers):
    path = write(table)
    expected = read_sources(numbers, "Trial", FILES.joinpath)[0].estimate
    (source,) = read_sources({"file": path.name, "columns": columns}, "Trial", path.with_name)
    assert lx.read_estimate(path, columns=columns) == source.estimate == expected
    options = [f"--column={theirs}={ours}" for theirs, ours in columns.items()]
    for line in (f"{POOLED} --studies", "eval power-fixed discount=1 --outputs mean,sd --format json --history"):
        assert printed(cli(line, path, *options)) == figures(expected)
