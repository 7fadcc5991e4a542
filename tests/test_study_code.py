"""Functions are validated as they are written: under their own names, with what they fix pinned."""

import hashlib
import json
import math
import shlex
import shutil
from pathlib import Path

import pytest
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.errors import InputError

needs_r = pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
PLANTED = Path(__file__).with_name("planted")
INDEX = json.loads((PLANTED / "index.json").read_text(encoding="utf-8"))
MISTAKES = json.loads((PLANTED / "mistakes.json").read_text(encoding="utf-8"))
FLAT = {"y": "trial_loghr", "se": "trial_se"}


def study(script, **changes):
    options = {"names": INDEX["arguments"] | INDEX["results"], "inputs": INDEX["fixed"]} | changes
    return lx.validate(INDEX["model"], r=f"{script}:{INDEX['function']}", **options)


def in_r(tmp_path, code, model="no-borrowing", names=FLAT, **options):
    (tmp_path / "mine.R").write_text(code, encoding="utf-8")
    return lx.validate(model, r=f"{tmp_path / 'mine.R'}:f", names=names, **options)


@needs_r
def test_study_code_passes_unedited():
    report = study(PLANTED / "study.R")
    assert report.passed, str(report)
    assert set(report.outputs) == {"mean", "hr_median", "hr_lower", "hr_upper", "prob_below", "power"}
    assert "every case has threshold_hr=1 " in report.summary
    assert all(report.cases.columns["borrow_weight"])
    assert all(float(events).is_integer() for events in report.cases.columns["trial_events"])


@needs_r
@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake["what"])
def test_each_planted_mistake_fails(tmp_path, mistake):
    right, (old, new) = (PLANTED / "study.R").read_text(encoding="utf-8"), mistake["base"]
    assert old in right
    (tmp_path / "study.R").write_text(right.replace(old, new), encoding="utf-8")
    report = study(tmp_path / "study.R")
    assert not report.passed
    assert report.counts["missing"] == 0


@needs_r
def test_an_error_or_a_crash_fails_only_its_case(tmp_path):
    report = in_r(
        tmp_path,
        """rm(list = ls()); c <- paste <- list(); print("loading")
        f <- function(y, se) {
          cat("end\\n")
          if (y == -0.52) stop("too good\\nto be true")
          if (y == 0.56) base::quit(status = 3)
          data.frame(mean = y, sd = se)
        }
        quit(status = 0)""",
    )
    assert (report.counts["missing"], report.counts["wrong"]) == (8, 0)
    assert "on 2 of 96 cases: the function stopped with an error: too good to be true" in report.problems
    assert any("exit status 3" in problem for problem in report.problems)


@needs_r
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("g <- function() 1", "no function f; it has: g"),
        ("stop('no data')", "no data"),
        ("f <- function(y, se, n) 1", "needs n"),
        ("f <- function(y, s = 1) 1", "no such argument"),
        ("Sys.sleep(60)", "while the script was loading"),
    ],
)
def test_a_script_that_cannot_be_called_is_refused(tmp_path, code, message):
    with pytest.raises(InputError, match=message):
        in_r(tmp_path, code, timeout=2 if "sleep" in code else 60)


@needs_r
def test_vectors_go_in_and_come_out(tmp_path):
    code = """f <- function(w, m, s, y, se) {
      p <- w * dnorm(y, m, sqrt(s^2 + se^2))
      list(post = p / sum(p))
    }"""
    names = FLAT | {"w": "prior_weight_j", "m": "prior_mean_j", "s": "prior_sd_j", "post": "weight_j"}
    report = in_r(tmp_path, code, "mixture", names, without=["robustification"])
    assert report.passed, str(report)
    assert {"weight_1", "weight_4"} <= set(report.outputs)


@needs_r
def test_the_evidence(cli, tmp_path):
    helper, script = tmp_path / "helper.R", tmp_path / "mine.R"
    helper.write_text("same <- function(x) x\n")
    script.write_text(f"source('{helper.as_posix()}')\nf <- function(trial_loghr) c(mean = same(trial_loghr))\n")
    command, target = "validate no-borrowing --r", f"{script}:f"
    report = json.loads(cli(command, target, "--format=json").out)
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (script, helper)]
    assert list(report["program_files"].values()) == digests
    assert report["interpreter"].startswith("R ")
    assert report["packages"]["stats"] in report["interpreter"]
    assert len(report["case_values"]) == report["cases"] == 96
    again = json.loads(cli("", *shlex.split(report["command"])[1:]).out)
    assert again["case_values"] == report["case_values"]
    page, last = cli(command, target, "--format=html").out, report["case_values"][-1]
    assert all(fact in page for fact in [*digests, report["interpreter"], last["id"], last["values"][0]["true"]])
    assert cli(command, target, "-o", helper).status == 2


def fixed_threshold(hr, events):
    return {"pct": 50 * math.erfc(math.log(hr) * math.sqrt(events / 8))}


NAMES = {"hr": "trial_hr", "events": "trial_events", "pct": "100*prob_below"}


def test_a_fixed_input_fails_until_it_is_pinned():
    assert not lx.validate("no-borrowing", fixed_threshold, names=NAMES, inputs={"trial_allocation": 0.5})
    pins = {"threshold_hr": 1, "trial_allocation": 0.5}
    assert lx.validate("no-borrowing", fixed_threshold, names=NAMES, inputs=pins, search=0.5)
    assert not lx.validate("no-borrowing", fixed_threshold, names=NAMES, inputs=pins | {"threshold_hr": 0.9})


def test_a_name_that_matches_no_result_fails():
    report = lx.validate("no-borrowing", lambda y, se: {"mean": y, "s": se}, names=FLAT | {"spread": "sd"})
    assert report.problems == ["--name spread: the function returned no such result. It returned mean, s"]


@pytest.mark.parametrize(("cut", "passes"), [(0.975, True), (0.9745, False), (0.9755, False)])
def test_close_calls_stay_close_under_pins(cut, passes):
    def decide(y, se):
        return {"success": math.erfc(y / se / math.sqrt(2)) / 2 > cut}

    pins = {"threshold_hr": 1, "success_prob": 0.975}
    assert lx.validate("no-borrowing", decide, names=FLAT, inputs=pins).passed == passes


def test_two_components_as_scalars():
    def prior(w, prior_mean_1, prior_mean_2):
        return {"mean": w * prior_mean_1 + (1 - w) * prior_mean_2}

    report = lx.validate("mixture", prior, names={"w": "prior_weight_1"}, without=["trial", "robustification"])
    assert report.passed, str(report)


def test_sources_pin_their_inputs(cli, tmp_path):
    script = tmp_path / "pooled.py"
    script.write_text("def f(hist_mean, hist_sd):\n    return {'mean': hist_mean, 'sd': hist_sd}\n")
    options = "--without trial --without robustification --format json"
    run = cli(f"validate power-fixed discount=1 {options}", "--python", f"{script}:f", "--history", "0.7 (0.5-0.98)")
    report = json.loads(run.out)
    assert report["passed"]
    assert {case["inputs"]["hist_hr"] for case in report["case_values"]} == {"0.7"}
    assert list(report["program_files"]) == [str(script.resolve())]


def test_studies_replace_those_of_the_vectors(cli, tmp_path):
    script = tmp_path / "count.py"
    script.write_text("def f(study_loghr):\n    return {'mean': len(study_loghr)}\n")
    studies = EXAMPLES / "studies.csv"
    words = ["validate", "map-fixed", "--python", f"{script}:f", "--studies", str(studies), "--format", "json"]
    report = json.loads(cli("", *words).out)
    rows = len(studies.read_text(encoding="utf-8").splitlines()) - 1
    assert {float(case["values"][0]["claimed"]) for case in report["case_values"]} == {rows}
    assert list(report["input_files"]) == [str(studies)]
