"""Bad input gets a message that names it, and exit status 2."""

import math

import pytest

import loghr_exact as lx

NORMAL = "eval normal prior_mean=0 prior_sd=1"
LINKED = "eval commensurate hist_mean=0 hist_sd=1"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("eval normal prior_mean=nan prior_sd=1", "prior_mean = nan"),
        ("eval normal prior_mean=inf prior_sd=1", "finite"),
        ("eval normal prior_mean=0 prior_sd=0", "prior_sd = 0: must be a finite number above 0"),
        ("eval normal prior_mean=0 prior_var=-1", "prior_var = -1"),
        ("eval normal prior_mean=1e999999999 prior_sd=1", "1e300"),
        ("eval normal prior_mean=1/0 prior_sd=1", "must be a number"),
        ("eval normal prior_mean=-0,3 prior_sd=1", "write -0.3"),
        ("eval normal prior_mean=0", "prior_sd is missing (or give prior_var)"),
        ("eval normal prior_mean=0 prior_sdd=1", "Did you mean prior_sd?"),
        ("eval nromal", "Did you mean normal?"),
        ("eval commensurate hist_loghr=-0.3", "Did you mean hist_mean?"),
        ("eval map study_mean_2=-0.3", "Did you mean study_loghr_2?"),
        (f"{NORMAL} trial_mean=-0.3", "Did you mean trial_loghr?"),
        (f"{LINKED} events=300", "Did you mean trial_events?"),
        (f"{NORMAL} alpha=0.025", "listed by `loghr-exact explain normal`"),
        (f"{NORMAL} --outputs hr", "Did you mean hr_median?"),
        (f"{NORMAL} --outputs mean sd", "join them with commas"),
        ("eval commensurate", "takes hist_mean, hist_sd, precision"),
        ("eval map --history 0.7(0.49-1)", "Use --studies instead"),
        ("explain trial_see", "Did you mean trial_se?"),
        (f"{NORMAL} prior_var=1", "not both"),
        (f"{NORMAL} prior_sd=2", "twice"),
        (f"{NORMAL} level=95", "between 0 and 1"),
        (f"{NORMAL} trial_loghr=0", "trial_se is missing"),
        (f"{NORMAL} trial_loghr=0 trial_se=1 trial_var=9", "not both"),
        (f"{NORMAL} trial_hr=-0.3 trial_se=1", "not its log"),
        (f"{NORMAL} trial_hr=2 trial_hr_lower=0.5 trial_hr_upper=0.9", "within its interval"),
        (f"{NORMAL} borrow_weight=0.5", "vague_mean is missing"),
        (f"{NORMAL} vague_mean=0 vague_sd=2", "borrow_weight is missing"),
        (f"{NORMAL} weight=0.5", "Use borrow_weight"),
        (f"{NORMAL} --outputs ess", "ess_moment, ess_elir or ess_morita"),
        (f"{NORMAL} --outputs discrepancy", "needs a trial estimate"),
        (f"{NORMAL} --outputs weight_2", "at least 2"),
        (f"{NORMAL} --digits 0", "from 1 to 1000"),
        (f"{NORMAL} --digits 1001", "from 1 to 1000"),
        (f"{NORMAL} --digits 5 --fast", "not both"),
        (f"{NORMAL} level=0.1:0.9:-1", "the step must lead"),
        (f"{NORMAL} level=0.1:0.9:1e-12", "fewer than"),
        (f"{NORMAL} nowhere.csv", "nowhere.csv"),
        (f"{LINKED} tau=1", "precision"),
        (f"{LINKED} precision=-1", "0 or more"),
        (f"{LINKED} precision=0", "improper"),
        ("eval no-borrowing", "improper"),
        ("eval elicit-interval prior_hr_lower=0.6 prior_hr_upper=1.4", "prior_level is missing"),
        ("eval elicit-interval prior_hr_lower=1.4 prior_hr_upper=0.6 prior_level=0.9", "1.4 must be below"),
        ("eval elicit-quantiles prior_hr_1=1 prior_p_1=0.9 prior_hr_2=2 prior_p_2=0.5", "larger probability"),
        ("eval mixture prior_weight_1=0.9 prior_mean_1=0 prior_sd_1=1", "sum to 0.9"),
        ("eval mixture prior_weight_1=1 prior_mean_1=0 prior_sd_1=1 prior_mean_2=0", "prior_weight_2 is missing"),
        ("eval commensurate-halfnormal hist_mean=0 hist_sd=1 link_scale=1 --digits 101", "100 at most"),
        ("explain tau", "ambiguous"),
        ("validate normal", "exactly one"),
        ("validate normal --python nowhere:f", "ModuleNotFoundError"),
        ("validate normal --command true --rtol -1", "rtol = -1"),
    ],
)
def test_the_command_line_names_the_fault(cli, line, words):
    run = cli(line)
    assert (run.status, run.out) == (2, "")
    assert words in run.err


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: lx.Normal(0), "exactly one of sd, var"),
        (lambda: lx.Normal(0, sd=1, var=1), "sd and var"),
        (lambda: lx.Normal(True, sd=1), "mean = True"),
        (lambda: lx.Normal(10**5000, sd=1), "1e300"),
        (lambda: lx.Normal("1_0", sd=1), "must be a number"),
        (lambda: lx.Normal(0, sd=math.nan), "sd = nan"),
        (lambda: lx.Normal(0, sd=1).ppf(2), "from 0 to 1"),
        (lambda: lx.Normal(0, sd=1).mean(digits=2.5), "whole number"),
        (lambda: lx.Normal(0, sd=1).ess(), "has three"),
        (lambda: lx.Normal(0, sd=1).update(0.3), "an Estimate"),
        (lambda: lx.Normal(0, sd=1).borrow_prob(), "robustified"),
        (lambda: lx.Normal(0, sd=1).hyperparameter(), "no continuous"),
        (lambda: lx.no_borrowing().mean(), "improper"),
        (lambda: lx.Estimate.from_hr(0.7, 0.9, 0.5), "lower = 0.9 must be below upper = 0.5"),
        (lambda: lx.Mixture([]), "from 1 to"),
        (lambda: lx.commensurate(lx.no_borrowing(), precision=1), "history must be one normal"),
        (lambda: lx.commensurate(lx.Normal(0, sd=1), precision=lx.HalfNormal(scale=1)), "precision = HalfNormal"),
        (lambda: lx.Gamma(shape=0, rate=1), "shape = 0"),
    ],
)
def test_python_names_the_fault(attempt, words):
    with pytest.raises(ValueError, match=words):
        attempt()


def test_a_spread_is_never_positional():
    with pytest.raises(TypeError):
        lx.Normal(0, 1)


def test_a_failed_command_is_quoted_even_if_it_complains_on_standard_output(cli):
    run = cli("validate normal --command", "echo cannot open mine.R && exit 2")
    assert "exit status 2: cannot open mine.R" in run.out


def test_weights_that_rounding_explains_are_rescaled():
    assert lx.Mixture([(0.333, lx.Normal(centre, sd=1)) for centre in (0, 1, 2)]).weights() == [1 / 3] * 3
