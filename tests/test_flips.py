"""A source that was reported as control over treatment, flipped on its own."""

import json

import pytest

import loghr_exact as lx
from loghr_exact.files.analysis_file import read_analysis

MAP = "eval map overall_mean=-0.1 overall_sd=2 heterogeneity_scale=0.3"
NORMAL = '[[priors]]\nmodel = "normal"\nprior_mean = 0\nprior_sd = 1\n'


def results(cli, line, *words):
    run = cli(line, *words, "--outputs=mean,sd", "--format=json")
    assert run.status == 0, run.err
    (row,) = json.loads(run.out)
    return row["mean"], row["sd"]


@pytest.fixture
def mixture_files(tmp_path):
    """As reported, and the right way round."""
    mixture = lx.Mixture([(0.75, lx.Normal(0.5, sd=0.25)), (0.25, lx.Normal(-0.125, sd=1))])
    lx.write_rbest(mixture, tmp_path / "reported.json")
    lx.write_rbest(mixture.flip(), tmp_path / "right.json")
    return tmp_path / "reported.json", tmp_path / "right.json"


@pytest.mark.parametrize("fast", ["", "--fast"])
@pytest.mark.parametrize("flips", [["trial"], ["history"], ["trial", "history"]])
def test_only_the_named_estimates_are_flipped(cli, flips, fast):
    texts = {"trial": ("0.8 (0.5-1.28)", "1.25 (0.78125-2)"), "history": ("0.5 (0.4-0.625)", "2 (1.6-2.5)")}
    reported = [word for name, pair in texts.items() for word in (f"--{name}", pair[name in flips])]
    right = [word for name, pair in texts.items() for word in (f"--{name}", pair[0])]
    line = f"eval commensurate precision=30 {fast}"
    assert results(cli, line, *reported, *(f"--flip={name}" for name in flips)) == results(cli, line, *right)


def test_studies_and_mixtures_are_flipped(cli, write, mixture_files):
    reported, right = write("yi,vi\n0.3,0.04\n-0.1,0.09\n", "a.csv"), write("yi,vi\n-0.3,0.04\n0.1,0.09\n", "b.csv")
    assert results(cli, f"{MAP} --flip studies --studies", reported) == results(cli, f"{MAP} --studies", right)
    assert "\n-0.3,0.04," in cli(f"{MAP} --outputs mean --format csv --flip studies --studies", reported).out
    line = "eval mixture trial_loghr=-0.2 trial_se=0.2"
    reported, right = mixture_files
    assert results(cli, f"{line} --flip mixture --mixture", reported) == results(cli, f"{line} --mixture", right)


@pytest.mark.parametrize(
    ("words", "message"),
    [("--flip history", "needs --history"), ("--flip trial --flip trial", "twice"), ("--flip prior", "invalid choice")],
)
def test_a_flip_that_would_do_nothing_is_refused(cli, words, message):
    run = cli(f"eval commensurate hist_mean=0.3 hist_sd=0.1 precision=9 {words} --trial", "0.8 (0.5-1.28)")
    assert run.status == 2 and message in run.err


def test_the_analysis_file_flips_a_source_and_the_report_says_so(cli, write, mixture_files):
    write("yi,vi\n0.3,0.04\n-0.1,0.09\n", "studies.csv")
    path = write(
        "[trial]\nloghr = -0.2\nse = 0.2\nflip = false\n[history]\nloghr = 0.4321\nse = 0.1\nflip = true\n"
        '[[studies]]\nfile = "studies.csv"\nflip = true\n'
        '[[priors]]\nmodel = "mixture"\nfile = "reported.json"\nflip = true\n',
        "analysis.toml",
    )
    plan = read_analysis(path)
    assert [source.estimate.loghr() for source in [plan.trial, *plan.past]] == [-0.2, -0.4321, -0.3, 0.1]
    right = lx.read_rbest(mixture_files[1]).update(lx.Estimate("-0.2", se="0.2"))
    assert lx.evaluate("mixture", "mean", **plan.priors[0].inputs) == {"mean": right.mean()}
    assert cli("report", path, "-o", path.with_suffix(".html")).status == 0
    page = path.with_suffix(".html").read_text(encoding="utf-8")
    assert page.count("<strong>flipped</strong>") == 3 and "<strong>Flipped</strong>" in page
    assert "log HR 0.4321" in page and "−0.432100" in page


@pytest.mark.parametrize(
    ("text", "message"), [(f'flip = "no"\n{NORMAL}', "true or false"), (f"{NORMAL}flip = true\n", "a prior's file")]
)
def test_a_flip_in_the_analysis_file_is_checked(write, text, message):
    with pytest.raises(lx.InputError, match=message):
        read_analysis(write(f"[trial]\nloghr = 0\nse = 1\n{text}", "analysis.toml"))
