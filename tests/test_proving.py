"""What `prove` proves, and above all what it must not."""

import json
import math
import subprocess
import sys

import pytest
from support import ROOT

import loghr_exact as lx
from loghr_exact.cli.main import main
from loghr_exact.proving import counterexamples, run

NORMAL = """v <- 1 / (1 / prior_sd^2 + 1 / trial_se^2)
m <- v * (prior_mean / prior_sd^2 + trial_loghr / trial_se^2)
z <- (trial_loghr - prior_mean) / sqrt(prior_sd^2 + trial_se^2)
"""
ROBUST = """v0 <- hist_sd^2 + 1 / precision
s2 <- trial_se^2
v1 <- 1 / (1 / v0 + 1 / s2)
v2 <- 1 / (1 / vague_sd^2 + 1 / s2)
m1 <- v1 * (hist_mean / v0 + trial_loghr / s2)
m2 <- v2 * (vague_mean / vague_sd^2 + trial_loghr / s2)
f1 <- dnorm((trial_loghr - hist_mean) / sqrt(v0 + s2)) / sqrt(v0 + s2)
f2 <- dnorm((trial_loghr - vague_mean) / sqrt(vague_sd^2 + s2)) / sqrt(vague_sd^2 + s2)
w <- borrow_weight * f1 / (borrow_weight * f1 + (1 - borrow_weight) * f2)
m <- w * m1 + (1 - w) * m2
"""
CRITICAL = "c <- -trial_se^2 * (qnorm(success_prob) / sqrt(v) + prior_mean / prior_sd^2)\n"
PRIOR_MEAN = "mean <- prior_weight_1 * prior_mean_1 + "

RIGHT = [
    ("normal", NORMAL + "mean <- m\nvar <- v\nsd <- v^0.5\nhr_mean <- exp(m + v / 2)\nmedian <- m"),
    ("normal", NORMAL + "lower <- m - qnorm((1 + level) / 2) * sqrt(v)\nhr_lower <- exp(lower)"),
    ("normal", NORMAL + "upper <- m + qnorm(0.975) * sqrt(v)"),
    (
        "normal",
        NORMAL + "prob_above <- 1 - pnorm((log(threshold_hr) - m) / sqrt(v))\nlog_prob_above <- log(prob_above)",
    ),
    ("normal", NORMAL + "conflict_p <- 2 * pnorm(-abs(z))\ndiscrepancy <- z"),
    ("normal", NORMAL + "conflict_p <- 2 * min(pnorm(z), 1 - pnorm(z))"),
    ("normal", NORMAL + "conflict_p <- 2 * pnorm(-sqrt(z^2))"),
    ("normal", NORMAL + "conflict_p <- ifelse(z > 0, 2 * (1 - pnorm(z)), 2 * pnorm(z))"),
    ("normal", NORMAL + "success <- ifelse(pnorm(-m / sqrt(v)) > success_prob, 1, 0)"),
    ("normal", NORMAL + "success <- ifelse(m + qnorm(0.975) * sqrt(v) < 0, 1, 0)"),
    ("normal", NORMAL + "mean <- m * (1 + z^2) / (z^2 + 1)"),
    ("normal", "var <- 1 / (1 / prior_sd^2 + 1 / trial_se^2)"),
    ("normal", NORMAL + CRITICAL + "critical_hr <- exp(c)\npower <- pnorm((c - log(true_hr)) / trial_se)"),
    ("normal", NORMAL + "prob_below <- pnorm(-m / sqrt(v))\ndensity <- exp(-m^2 / (2 * v)) / sqrt(2 * pi * v)"),
    ("commensurate", ROBUST + "mean <- m\nvar <- w * (v1 + m1^2) + (1 - w) * (v2 + m2^2) - m^2\nsd <- sqrt(var)"),
    ("commensurate", ROBUST + "sd <- sqrt(w * v1 + (1 - w) * v2 + w * (1 - w) * (m1 - m2)^2)"),
    (
        "commensurate",
        ROBUST + "odds <- borrow_weight / (1 - borrow_weight) * f1 / f2\nborrow_prob <- odds / (1 + odds)",
    ),
    (
        "commensurate",
        ROBUST + "a <- log(borrow_weight) + log(f1)\nb <- log(1 - borrow_weight) + log(f2)\ntop <- max(a, b)\n"
        "borrow_prob <- exp(a - top) / (exp(a - top) + exp(b - top))",
    ),
    ("commensurate", ROBUST + "prob_below <- w * pnorm(-m1 / sqrt(v1)) + (1 - w) * pnorm(-m2 / sqrt(v2))"),
    ("commensurate", ROBUST + "hr_mean <- w * exp(m1 + v1 / 2) + (1 - w) * exp(m2 + v2 / 2)"),
    ("commensurate", ROBUST + "mean <- ifelse(borrow_weight == 0, m2, m)"),
    ("commensurate", "var <- hist_sd^2 + 1 / precision"),
    ("power-fixed", "var <- 1 / (discount / hist_var + trial_events / 4)"),
    ("no-borrowing", "sd <- log(trial_hr_upper / trial_hr_lower) / (2 * qnorm(0.975))\nmean <- log(trial_hr)"),
    ("no-borrowing", "mean <- -trial_sign * qnorm(trial_logrank_p / 2) * 2 / sqrt(trial_events)"),
    ("elicit-quantiles", "sd <- (log(prior_hr_1) - log(prior_hr_2)) / (qnorm(prior_p_1) - qnorm(prior_p_2))"),
    ("mixture", PRIOR_MEAN + "(1 - prior_weight_1) * prior_mean_2"),
    ("map-fixed", "effect_sd <- 1 / sqrt(1 / overall_sd^2 + 1 / (study_se_1^2 + heterogeneity^2))"),
]
WRONG = [
    ("normal", NORMAL + "mean <- sqrt(m^2)"),
    ("normal", NORMAL + "mean <- -sqrt(m^2)"),
    ("normal", NORMAL + "mean <- -exp(log(-m))"),
    ("normal", NORMAL + "mean <- (m^3)^(1 / 3)"),
    ("normal", NORMAL + "mean <- m * z / z"),
    ("normal", NORMAL + "mean <- m + 0 * log(trial_se - 0.001)"),
    ("normal", NORMAL + "mean <- m * (trial_se - 0.12345) / (trial_se - 0.12345)"),
    ("normal", NORMAL + "lower <- m - 1.96 * sqrt(v)"),
    ("normal", NORMAL + "lower <- m - 1.959963984540054 * sqrt(v)"),
    ("normal", NORMAL + "mean <- ifelse(abs(z) > 1e6, trial_loghr, m)"),
    ("normal", NORMAL + "mean <- ifelse(trial_loghr == 0.31415, 0, m)"),
    ("normal", NORMAL + "var <- max(v, 1e-40)"),
    ("normal", NORMAL + "mean <- m + 1e-200"),
    ("normal", "a <- trial_se\ntrial_se <- 0.2\n" + NORMAL + "mean <- m"),
    ("normal", "prior_sd <- 1\ntrial_se <- 1\nvar <- 1 / (1 / prior_sd + 1 / trial_se)"),
    ("normal", "level <- 0.9\n" + NORMAL + "upper <- m + qnorm(0.975) * sqrt(v)"),
    ("normal", NORMAL + "success <- ifelse(pnorm(-m / sqrt(v)) >= success_prob, 1, 0)"),
    ("commensurate", ROBUST + "mean <- ifelse(borrow_weight == 0, m1, m)"),
    ("commensurate", ROBUST + "mean <- ifelse(borrow_weight < 1, m, m2)"),
    ("commensurate", ROBUST + "mean <- ifelse(precision == 0, m1 * 0, m)"),
    ("commensurate", ROBUST + "mean <- ifelse(precision == 0, 0, m)"),
    ("commensurate", ROBUST + "mean <- ifelse(1 / precision == 0, 0, m)"),
    ("commensurate", ROBUST + "mean <- m * borrow_weight / borrow_weight"),
    ("mixture", PRIOR_MEAN + "prior_weight_2 * prior_mean_2"),
    ("commensurate-gamma", "mean <- hist_mean + trial_loghr"),
]
WITHOUT_A_COUNTEREXAMPLE = ">= success_prob", "m1 * 0"
"""The first is wrong only on a tie. The second has an infinite step at the one edge where it is wrong."""


@pytest.fixture
def prove(tmp_path):
    def of_text(model, text, names=None, **pinned):
        (tmp_path / "formulas.R").write_text(text + "\n")
        return lx.prove(model, tmp_path / "formulas.R", names, **pinned)

    return of_text


def last_line(value):
    return value.splitlines()[-1][:50]


@pytest.mark.parametrize(("model", "text"), RIGHT, ids=last_line)
def test_right_formulas_are_proved(prove, model, text):
    report = prove(model, text)
    assert report.passed, str(report)


@pytest.mark.parametrize(("model", "text"), WRONG, ids=last_line)
def test_wrong_formulas_are_refuted_at_legal_inputs(prove, model, text):
    report = prove(model, text)
    ((output, found),) = report.outputs.items()
    assert not report.passed
    if not any(mark in text for mark in WITHOUT_A_COUNTEREXAMPLE) or found.verdict == "refuted":
        assert found.verdict == "refuted", str(report)
        ours = lx.evaluate(model, output, **{name: str(value) for name, value in found.counterexample.items()})
        assert math.isclose(float(found.ours), ours[output], rel_tol=1e-5)
        assert found.theirs != found.ours


@pytest.mark.parametrize(("model", "text"), WRONG, ids=last_line)
def test_the_algebra_alone_proves_no_wrong_formula(prove, monkeypatch, model, text):
    monkeypatch.setattr(counterexamples.Search, "_first", lambda *_, **__: None)
    assert [one.verdict for one in prove(model, text).outputs.values()] == ["unproved"]


def test_a_mistake_has_its_name_and_line(prove):
    found = prove("commensurate", ROBUST.replace("hist_sd^2", "hist_sd") + "mean <- m").outputs["mean"]
    assert (found.mistake, found.line) == ("sd-variance-confused", 1)
    assert prove("commensurate", ROBUST.replace("(1 - w) * m2", "w * m2") + "mean <- m").outputs["mean"].line == 10
    assert prove("normal", NORMAL + "q <- log(m)\nmean <- exp(q)").outputs["mean"].line == 4


def test_the_verdict_says_what_it_covers(prove):
    report = prove("normal", NORMAL + "upper <- m + qnorm(0.975) * sqrt(v)\nprob_below <- pnorm(-m / sqrt(v))")
    assert report.defaults == {"level": "0.95", "threshold_hr": "1"}
    assert report.inputs == ["prior_mean", "prior_sd", "trial_loghr", "trial_se"]
    report = prove("commensurate", ROBUST + "mean <- m")
    assert report.outputs["mean"].limits == ["precision = 0"]
    assert "At precision = 0" in str(report)


def test_a_pinned_value_narrows_the_claim(prove):
    text = "mean <- trial_loghr * prior_sd^2 / (prior_sd^2 + trial_se^2)"
    assert prove("normal", text).outputs["mean"].verdict == "refuted"
    report = prove("normal", text, prior_mean=0)
    assert (report.passed, report.pinned) == (True, {"prior_mean": "0"})
    assert prove("commensurate", ROBUST + "mean <- m", precision=0).outputs["mean"].limits == ["precision = 0"]
    assert not prove("commensurate", ROBUST + "mean <- m1", precision=0).passed
    assert not prove("normal", "prior_mean <- 1\n" + NORMAL + "mean <- m", prior_mean=0).passed


def test_a_setting_that_the_file_assigns_is_pinned_and_data_are_examples(prove):
    report = prove("normal", "level <- 0.9\ntrial_se <- 0.2\n" + NORMAL + "upper <- m + qnorm(0.95) * sqrt(v)")
    assert (report.passed, report.pinned) == (True, {"level": "0.9"})
    assert "trial_se" in report.inputs


def test_their_names_may_be_expressions(prove):
    names = {"w_rob": "1-borrow_weight", "percent": "100*borrow_prob"}
    assert prove("normal", "percent <- 100 - 100 * w_rob", names).passed
    assert not prove("normal", "percent <- 100 * w_rob", names).passed


def test_an_expression_in_an_output_is_said_to_be_one(prove):
    assert "not as mean itself" in prove("normal", NORMAL + "x <- m^2", {"x": "mean^2"}).notes[0]


def test_a_number_for_a_second_name_of_an_input_is_no_example(prove):
    text = "borrow_weight <- 0.8\nw_rob <- 0.3\nmean <- borrow_weight * prior_mean + w_rob * vague_mean"
    assert prove("normal", text, {"w_rob": "1-borrow_weight"}).outputs["mean"].verdict == "refuted"


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("mean <- m\nif (abs(z) > 10) return(0)\nreturn(mean)", "refuted"),
        ("mean <- m\nif (abs(z) > 10) trial_loghr else mean", "refuted"),
        ("if (trial_loghr == prior_mean) return(prior_mean)\nmean <- m\nmean", "proved"),
    ],
)
def test_each_branch_of_a_function_returns_the_output(prove, ending, verdict):
    text = f"f <- function(prior_mean, prior_sd, trial_loghr, trial_se) {{\n{NORMAL}{ending}\n}}"
    assert prove("normal", text).outputs["mean"].verdict == verdict


def test_work_shared_between_outputs_proves_no_wrong_one(prove, monkeypatch):
    monkeypatch.setattr(counterexamples.Search, "_first", lambda *_, **__: None)
    report = prove("normal", NORMAL + "var <- v\nmean <- abs(m)\nsd <- sqrt(v)\nmedian <- -abs(m)\ndiscrepancy <- z")
    assert [name for name, one in report.outputs.items() if one.verdict != "proved"] == ["mean", "median"]


def test_a_value_past_the_range_of_doubles_fits_no_mistake(prove):
    found = prove("normal", NORMAL + "x <- 1 + v\n" + "x <- x * x\n" * 40 + "mean <- x").outputs["mean"]
    assert (found.verdict, found.mistake) == ("refuted", None)


def test_an_integral_is_unproved_even_where_the_formula_is_right(prove):
    found = prove("commensurate-halfnormal", "mean <- hist_mean").outputs["mean"]
    assert found.verdict == "unproved"
    assert "No counterexample" in found.reason
    assert "validate" in found.reason


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("mean <- m0", {}, 'line 1: .*--name "m0=OURS"'),
        ("m <- prior_mean", {}, "assigns none of our outputs"),
        ("mean <- prior_mean", {"outputs": "sd"}, "does not assign sd"),
        ("mean <- prior_mean", {"names": {"m0": "prior_mean"}}, "no such name"),
        ("mean <- prior_mean", {"prior_sd": -1}, "prior_sd = -1"),
        ("mean <- prior_mean", {"trial_hr": 1, "trial_hr_lower": 2, "trial_hr_upper": 0.5}, "must be below"),
    ],
)
def test_what_cannot_be_judged_is_refused(prove, text, options, message):
    with pytest.raises(lx.InputError, match=message):
        prove("normal", text, **options)


@pytest.mark.parametrize(
    "growth",
    [
        "x <- (1 + m + v)^1000",
        "x <- exp(1e9 * log(v))",
        "x <- ((9 * v)^150)^150",
        "x <- m + v\n" + "x <- x * x + v\n" * 60,
    ],
    ids=last_line,
)
def test_algebra_that_explodes_is_given_up(prove, monkeypatch, growth):
    monkeypatch.setattr(run, "SEARCH_SECONDS", 0.2)
    report = prove("normal", NORMAL + growth + "\nmean <- m + 0 * x")
    assert report.outputs["mean"].verdict == "unproved"
    assert "limit of size" in report.outputs["mean"].reason


def test_the_time_allowed_ends_a_proof(prove, monkeypatch):
    monkeypatch.setattr(run, "PROOF_SECONDS", -1)
    monkeypatch.setattr(run, "SEARCH_SECONDS", 0.1)
    assert "time allowed" in prove("normal", NORMAL + "mean <- m").outputs["mean"].reason


def test_the_command_has_three_statuses_and_json(tmp_path, capsys):
    path = tmp_path / "formulas.R"
    path.write_text(NORMAL + "post <- m\nsd <- v\n")
    command = ["prove", "normal", str(path), "--name", "post=mean"]
    assert main([*command, "--format", "json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert report["passed"] is False
    assert [report["outputs"]["mean"][key] for key in ("verdict", "counterexample", "mistake")] == [
        "proved",
        None,
        None,
    ]
    assert set(report["outputs"]["sd"]["counterexample"]) == {"prior_mean", "prior_sd", "trial_loghr", "trial_se"}
    assert main([*command, "--outputs", "mean", "trial_se=0.2"]) == 0
    assert "PASSED" in capsys.readouterr().out
    assert main(["prove", "normal", str(tmp_path / "absent.R")]) == 2


def test_the_example_is_proved_without_sympy():
    command = [sys.executable, "-X", "importtime", "-m", "loghr_exact", "prove", "commensurate"]
    done = subprocess.run([*command, ROOT / "examples" / "formulas.R"], check=True, capture_output=True, text=True)
    assert "flint" in done.stderr
    assert "sympy" not in done.stderr


def test_a_look_with_both_boundaries_can_be_judged(write):
    path = write("futility_hr_1 <- look_futility_hr_1 + 0 * look_events_1 + 0 * look_events_2\n", "look.R")
    assert lx.prove("no-borrowing", path).passed
