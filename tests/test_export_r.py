"""The exported R, run by R itself and judged by the validator."""

import csv
import io
import os
import re
import shutil
import subprocess
import sysconfig

import pytest
from support import FINITE, ROOT

import loghr_exact as lx
from loghr_exact.export.r import r_source
from loghr_exact.spec.inputs import INPUTS
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS
from loghr_exact.tables.reading import read_cases

needs_r = pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
EACH_ROW_ALONE = """
source("{program}"); analyse <- get(ls(pattern = "^loghr_"))
cases <- read.csv("{cases}", colClasses = "character")
rows <- lapply(seq_len(nrow(cases)), function(i) tryCatch(analyse(cases[i, ]), error = function(e) message(e$message)))
for (row in Filter(Negate(is.null), rows)) for (name in names(row)[-1])
  cat(row$id, name, sprintf("%.17g\\n", row[[name]]))
"""


def run_r(code):
    return subprocess.run(["Rscript", "-"], input=code, capture_output=True, text=True, timeout=120)


@pytest.fixture
def exported(write):
    return lambda model, outputs=None: write(r_source(model, outputs), f"{model}.R")


@needs_r
@pytest.mark.parametrize("model", FINITE)
def test_it_is_its_own_adapter_and_passes_the_ordinary_tier(exported, model):
    report = lx.assert_valid(model, command=f"Rscript {exported(model)}", rtol="1e-11")
    assert {"mean", "lower", "prob_below", "success", "critical_hr", "power", "coverage"} <= set(report.outputs)


@needs_r
@pytest.mark.parametrize("tier", ["hard", "forms", "designs"])
@pytest.mark.parametrize("model", FINITE)
def test_on_other_vectors_it_agrees_or_stops_with_a_reason(cli, write, exported, model, tier):
    vectors = cli(f"vectors {model} --tier {tier}").out
    run = run_r(EACH_ROW_ALONE.format(program=exported(model), cases=write(vectors)))
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(vectors))}
    answered = {}
    for case, name, value in map(str.split, run.stdout.splitlines()):
        answered.setdefault(case, dict(rows[case]))[name] = value
    reasons = run.stderr.splitlines()
    assert len(answered) + len(reasons) == len(rows), run.stderr
    assert all("loghr-exact itself" in reason or "not exported" in reason for reason in reasons), run.stderr
    assert len(answered) >= (5 if tier == "designs" else len(rows) // 2)
    table = io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys(name for row in answered.values() for name in row)))
    writer.writeheader()
    writer.writerows(answered.values())
    lx.assert_valid(model, file=write(table.getvalue(), "results.csv"), rtol="1e-11")


@needs_r
def test_sourced_it_takes_a_data_frame_and_leaves_one_name_behind(exported):
    run = run_r(f"""
source("{exported("commensurate", ("mean", "tipping_weight"))}")
cases <- data.frame(site = c("a", "b"), hist_mean = -0.3, hist_sd = 0.2, precision = c(100, Inf), trial_loghr = -0.25,
                    trial_se = 0.2)
found <- loghr_commensurate(cases)
cat(names(found), sprintf("%.12f", found$mean), setdiff(ls(), c("cases", "found")))""")
    assert run.stdout == "mean -0.272222222222 -0.275000000000 loghr_commensurate"


@needs_r
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("prior_sd = -1", "row 1: prior_sd = -1: must be a finite number above 0"),
        ("prior_sd = NaN", "must be a finite number above 0"),
        ("prior_sd = '0,2'", "must be a finite number above 0"),
        ("prior_sd = 1, prior_var = 1", "give prior_sd or prior_var, not both"),
        ("level = 0.9", "prior_sd is missing"),
        ("prior_sd = 1, treshold_hr = 0.8", "Did you mean threshold_hr?"),
        ("prior_sd = 1, spending = 'pocock'", "spending is not exported"),
        ("prior_sd = 1, look_futility_hr_1 = 1", "look_futility_hr_1 is not exported"),
        ("prior_sd = 1, look_events_1 = 100", "look_events_1 is not exported"),
        ("prior_sd = 1, threshold_hr_2 = 0.8", "threshold_hr_2 is not exported"),
        ("prior_sd = 1, vague_mean = 0, vague_sd = 2", "borrow_weight is missing"),
        ("prior_sd = 1, benefit = 'up'", "must be below or above"),
        ("prior_sd = 1, trial_z = -2, trial_loghr = -0.3, trial_se = 0.2", "give trial_loghr or trial_z, not both"),
        ("prior_sd = 1, trial_o_minus_e = -2, trial_logrank_var = 9, trial_se = 0.3", "not both"),
        ("prior_sd = 1, trial_se = 0.2, trial_events = 40", "give trial_se or trial_events, not both"),
        ("prior_sd = 1, trial_loghr = 0, trial_se = 0.2, trial_look = 1", "trial_look is not exported"),
        ("prior_sd = 1, trial_loghr = -0.3, trial_logrank_var = 9", "trial_o_minus_e is missing"),
        ("prior_sd = 1, trial_z = 2, trial_sign = -1, trial_se = 0.2", "trial_logrank_p is missing"),
        ("prior_sd = 1, trial_logrank_p = 0.1, trial_sign = 0.5, trial_se = 0.2", "trial_sign = 0.5: must be -1"),
        ("prior_sd = 1e-80", "too extreme for doubles"),
    ],
)
def test_bad_input_stops_it(exported, columns, message):
    run = run_r(f'source("{exported("normal")}"); loghr_normal(data.frame(prior_mean = 0, {columns}))')
    assert run.returncode and message in run.stderr


@pytest.mark.parametrize(
    ("model", "outputs", "message"),
    [
        ("map", None, "map cannot be exported to R: its prior is an integral"),
        ("normal", ("mean", "mode"), "mode cannot be exported to R"),
        ("normal", ("required_prob_1",), "required_prob_1 cannot be exported to R: it needs looks"),
        ("normal", ("stop_success_1",), "stop_success_1 cannot be exported to R: it needs looks"),
        ("normal", ("maen",), "Did you mean mean"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(model, outputs, message):
    with pytest.raises(lx.InputError, match=message):
        r_source(model, outputs)


def test_the_file_is_plain_text_with_its_version_at_the_top():
    source = r_source("mixture", None)
    assert source.isascii() and lx.__version__ in source.splitlines()[0]
    assert "library(" not in source and "# Posterior mean and variance of a normal prior" in source


@pytest.mark.parametrize(
    "model", ["no-borrowing", "commensurate-discrete", "map-fixed", "elicit-quantiles", "power-studies"]
)
def test_its_lines_are_short_and_its_steps_and_constants_have_names(model):
    source = r_source(model, None)
    assert max(map(len, source.splitlines())) <= 120
    calculation = source[source.index("---- Stages") : source.index("---- Inputs")]
    assert not re.findall(r"\b(?:other_\w+|\w+_\d+) <-", calculation)
    assert set(re.findall(r"\b\d[\d.e+-]*", re.sub(r'".*"|#.*', "", calculation))) <= {"0", "0.5", "1", "2", "4"}


@needs_r
def test_the_r_of_the_manual_prints_what_it_shows(exported, monkeypatch):
    monkeypatch.chdir(exported("commensurate").parent)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    code = "".join(re.findall(r"```r\n(.*?)```", (ROOT / "docs" / "from-r.md").read_text(encoding="utf-8"), re.DOTALL))
    run = run_r(code)
    assert run.stdout.splitlines() == re.findall(r"^#> (.*)$", code, re.MULTILINE), run.stderr


@needs_r
def test_it_stops_on_every_column_that_eval_refuses(write, exported):
    ours = [name.replace("_j", "_2") for name in [*INPUTS, *OUTPUTS]]
    changed = [form for name in ours for form in (name[1:], f"{name}s", *name.split("_", 1), f"{name}_x")]
    slips = ["loghr", "se", "threshold", "trial_mean", "trial.coef", "trialEstimate", "tau", "hist_mean_j"]
    labels = ["id", "site", "purpose", "trial_id", "study_name", "design", "hist_mean", "ess_elir", "mean_mcse"]

    def is_refused(heading):
        try:
            read_cases(MODELS["normal"], io.BytesIO(f"{heading},prior_sd\n1,1\n".encode()), "table")
        except lx.InputError:
            return True
        return False

    refused = [name for name in {*ours, *changed, *slips, *labels} - {"prior_sd"} if is_refused(name)]
    assert set(slips) <= set(refused) and set(labels).isdisjoint(refused) and len(refused) > 300
    run = run_r(f"""
source("{exported("normal", ("mean",))}")
for (name in readLines("{write(chr(10).join([*refused, *labels, ""]))}")) {{
  cases <- setNames(data.frame(0, 1, 0.5), c("prior_mean", "prior_sd", name))
  tryCatch({{ loghr_normal(cases); cat(name, "") }}, error = function(e) stopifnot(grepl("not an input", e$message)))
}}""")
    assert run.stdout.split() == labels, run.stderr


@needs_r
def test_it_stops_on_an_argument_that_it_does_not_take(exported):
    program = exported("normal", ("mean",))
    run = run_r(f'source("{program}"); loghr_normal(data.frame(prior_mean = 0, prior_sd = 1), threshold_hr = 0.8)')
    assert run.returncode and "threshold_hr" in run.stderr
    cases = "prior_mean,prior_sd\n0,1\n"
    run = subprocess.run(["Rscript", program, "level=0.9"], input=cases, capture_output=True, text=True, timeout=120)
    assert run.returncode and "level=0.9: this file takes no arguments" in run.stderr


@needs_r
@pytest.mark.parametrize("model", FINITE)
def test_the_users_own_names_change_nothing(cli, write, exported, model):
    """Every word of the file becomes a function of the user's, before the file is read."""
    program, cases = exported(model), "\n".join(cli(f"vectors {model}").out.splitlines()[:12]) + "\n"
    names = set(re.findall(r"[A-Za-z][\w.]*", program.read_text())) - {"if", "for", "function"}
    profile = write("".join(f"`{name}` <- function(...) 1\n" for name in names), "profile.R")

    def answers(**environment):
        run = subprocess.run(
            ["Rscript", program], input=cases, capture_output=True, text=True, env=os.environ | environment, timeout=120
        )
        assert run.returncode == 0, run.stderr
        return run.stdout

    assert answers(R_PROFILE_USER=str(profile)) == answers() != ""


POOLING = (
    "hist_mean=-0.3 hist_sd=0.2 trial_loghr=0.1 trial_se=0.2 prior_weight_1=0.3 prior_weight_2=0.7 precision_1=Inf"
)
WITH_EVENTS = "prior_mean=-0.3 prior_sd=0.2 trial_events=40"


@needs_r
@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("commensurate-discrete", f"{POOLING} precision_2=4"),
        ("commensurate-discrete", f"{POOLING} precision_2=Inf"),
        ("normal", f"{WITH_EVENTS} trial_loghr=0.1 trial_se=0.2"),
        ("normal", f"{WITH_EVENTS} trial_hr=0.79 trial_hr_lower=0.64 trial_hr_upper=0.97"),
        ("normal", f"{WITH_EVENTS} trial_o_minus_e=-2 trial_logrank_var=9"),
    ],
)
def test_a_component_may_pool_and_events_may_stand_beside_a_spread(exported, model, words):
    outputs = "mean", "lower", "prob_below", "critical_hr"
    run = run_r(f"""source("{exported(model, outputs)}")
cat(sprintf("%.17g", unlist(loghr_{model.replace("-", "_")}(data.frame({", ".join(words.split())})))))""")
    true = lx.evaluate(model, outputs, **dict(word.split("=") for word in words.split()))
    assert list(map(float, run.stdout.split())) == pytest.approx(list(true.values()), rel=1e-11), run.stderr


TWO_JUDGEMENTS = "prior_hr_1=1.1 prior_p_1=0.95 prior_hr_2=0.7 prior_p_2=0.2"
STUDIES = " ".join(f"study_loghr_{j}={-j / 10} study_se_{j}={j / 20} discount_{j}={j % 3 / 2}" for j in range(1, 13))


def call(model, words):
    return f"loghr_{model.replace('-', '_')}(data.frame({', '.join(words.split())}))"


@needs_r
@pytest.mark.parametrize("more", ["", "trial_loghr=0.1 trial_se=0.2 borrow_weight=0.7 vague_mean=0 vague_sd=2"])
@pytest.mark.parametrize(
    ("model", "words", "expected"),
    [
        ("elicit-quantiles", TWO_JUDGEMENTS, {"fitted_p_1", "fitted_p_2", "fitted_hr_1", "fitted_hr_2"}),
        ("power-studies", "study_loghr_1=-0.3 study_se_1=0.1 discount_1=0.4", {"mean"}),
        (
            "power-studies",
            "study_z_2=-2 study_events_2=90 discount_2=0 study_hr_5=0.7 study_var_5=0.1 discount_5=1",
            {"mean"},
        ),
        ("power-studies", STUDIES, {"mean"}),
    ],
)
def test_judgements_and_discounted_studies_give_our_values(exported, model, words, expected, more):
    words = f"{words} {more}"
    run = run_r(f"""source("{exported(model)}"); found <- unlist({call(model, words)})
cat(sprintf("%s %.17g\\n", names(found), found)[!is.na(found)], sep = "")""")
    found = {name: float(value) for name, value in map(str.split, run.stdout.splitlines())}
    assert found.keys() >= expected, run.stderr
    true = lx.evaluate(model, list(found), **dict(word.split("=") for word in words.split()))
    assert found == pytest.approx(true, rel=1e-11, abs=1e-15)


@needs_r
@pytest.mark.parametrize(
    ("model", "words", "message"),
    [
        ("elicit-quantiles", f"{TWO_JUDGEMENTS} prior_hr_3=0.8 prior_p_3=0.5", "prior_hr_3: .* global search.* eval"),
        ("elicit-quantiles", f"{TWO_JUDGEMENTS} prior_p_12=0.5", "prior_p_12: .* global search"),
        ("elicit-quantiles", f"{TWO_JUDGEMENTS} prior_hr_0=0.5 prior_p_0=0.1", "prior_hr_0 is not an input"),
        ("elicit-quantiles", "prior_hr_1=0.8 prior_p_1=0.5", "prior_hr_2 is missing"),
        ("elicit-quantiles", "prior_hr_1=0.8 prior_p_1=0.5 prior_hr_2=1 prior_p_2=0.4", "the larger probability"),
        ("power-studies", "study_loghr_1=0 study_se_1=1 discount_1=0", "flat.* not exported"),
        ("power-studies", "study_loghr_1=0 study_se_1=1 discount_1=1 discount_2=1", "_2 is missing"),
    ],
)
def test_it_never_ignores_a_judgement_or_a_discount(exported, model, words, message):
    run = run_r(f'source("{exported(model, ("mean",))}"); {call(model, words)}')
    assert run.returncode and re.search(message, run.stderr), run.stderr
