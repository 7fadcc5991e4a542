"""What passes and what does not, for one claimed value."""

import json
import math
from xml.etree import ElementTree

import pytest

import loghr_exact as lx

NORMAL = "prior_mean=-0.3 prior_sd=0.2"
CONFLICT = f"{NORMAL} borrow_weight=1 vague_mean=0 vague_sd=2 trial_loghr=9.1 trial_se=0.1"
LEVEL = "0.999999999999998"


@pytest.fixture
def judged(write):
    def judge(pairs, model="normal", **options):
        names, values = zip(*(pair.split("=") for pair in pairs.split()), strict=True)
        return lx.validate(model, file=write(f"{','.join(names)}\n{','.join(values)}\n"), **options)

    return judge


@pytest.mark.parametrize(
    ("claim", "options", "verdict"),
    [
        (f"{NORMAL} prob_below=0.9331927987311419", {}, "agrees"),
        (f"{NORMAL} prob_below=0.9331928", {}, "wrong"),
        (f"{NORMAL} prob_below=1", {}, "wrong"),
        (f"{NORMAL} prob_below=0.9331928", {"rtol": "1e-7"}, "agrees"),
        (f"{NORMAL} prob_below=0.93", {"atol": "0.01"}, "agrees"),
        (f"{NORMAL} prob_below=0.933", {"printed": True}, "agrees"),
        (f"{NORMAL} prob_below=93.3%", {"printed": True}, "agrees"),
        (f"{NORMAL} prob_below=0.9330", {"printed": True}, "wrong"),
        ("prior_mean=0.15 prior_sd=1 mean=0.1", {"printed": True}, "agrees"),
        ("prior_mean=0.15 prior_sd=1 mean=0.2", {"printed": True}, "agrees"),
        ("prior_mean=-1 prior_sd=0.2 prob_above=<.0001", {"printed": True}, "agrees"),
        ("prior_mean=-1 prior_sd=0.2 prob_above=<.0001", {}, "missing"),
        (f"{NORMAL} prob_above=<.0001", {"printed": True}, "wrong"),
        (f"{NORMAL} mean=-0.303 mean_mcse=0.001", {}, "agrees"),
        (f"{NORMAL} mean=-0.305 mean_mcse=0.001", {}, "wrong"),
        (f"{NORMAL} mean=5 mean_mcse=inf", {}, "missing"),
        *((f"{NORMAL} mean={text}", {}, "missing") for text in ("", "NA", "NaN", ".", "oops")),
        (f"{NORMAL} mean=Inf", {}, "wrong"),
        (f"{NORMAL} mean=1e999999999", {}, "wrong"),
        (f"{NORMAL} borrow_weight=1 vague_mean=0 vague_sd=2 borrow_prob=0.6", {"rounded_inputs": True}, "wrong"),
        # A location is judged against the sd, a tail against itself, and only an underflow may be 0.
        ("prior_mean=0 prior_sd=2 mean=1e-10", {}, "agrees"),
        ("prior_mean=-6 prior_sd=0.2 prob_above=0", {}, "wrong"),
        ("prior_mean=-10 prior_sd=0.2 prob_above=0", {}, "agrees"),
        ("prior_mean=-10 prior_sd=0.2 prob_above=1.0805979467616366e-545", {}, "agrees"),
        ("prior_mean=-10 prior_sd=0.2 prob_above=2e-545", {}, "wrong"),
        ("prior_mean=-0.25 prior_sd=1 hr_median=0.778800783071404868245170266978320647", {"rtol": "1e-30"}, "agrees"),
        ("prior_mean=-0.25 prior_sd=1 hr_median=0.778800783071404868245170267", {"rtol": "1e-30"}, "wrong"),
        # The double nearest this level moves the limit in its fifth digit.
        (f"{NORMAL} level={LEVEL} upper=1.2882888974831958", {}, "agrees"),
        (f"{NORMAL} level={LEVEL} upper=1.3", {}, "wrong"),
        # A weight of 1 is no rounded number, or the vague part could excuse anything.
        (f"{CONFLICT} mean=9.077306733167083", {}, "wrong"),
        (f"{NORMAL} vague_mean=0 vague_sd=2 trial_loghr=-1 trial_se=0.1 tipping_weight=", {}, "agrees"),
        (f"{NORMAL} vague_mean=0 vague_sd=2 trial_loghr=-1 trial_se=0.1 tipping_weight=0", {}, "wrong"),
        ("prior_mean=-0.30 prior_sd=0.20 prob_below=0.94", {"rounded_inputs": True}, "input-rounding"),
        ("prior_mean=-0.30 prior_sd=0.20 prob_below=0.95", {"rounded_inputs": True}, "wrong"),
        # The density peaks inside the box of inputs, above its value at every corner.
        ("prior_mean=0.0 prior_sd=0.020 threshold_hr=1.02 density=20.4", {"rounded_inputs": True}, "input-rounding"),
        ("prior_mean=0.0 prior_sd=0.020 threshold_hr=1.02 density=20.5", {"rounded_inputs": True}, "wrong"),
    ],
)
def test_verdict(judged, claim, options, verdict):
    report = judged(claim, **options)
    assert {name for name, count in report.counts.items() if count} == {verdict}
    assert report.passed == (verdict in ("agrees", "input-rounding"))


def test_a_mode_that_jumps_over_the_claim_is_not_reached_by_rounding(judged):
    twins = (
        "prior_weight_1=0.50 prior_mean_1=-1.00 prior_sd_1=0.10 prior_weight_2=0.50 prior_mean_2=1.00 prior_sd_2=0.10"
    )
    assert judged(f"{twins} mode=1.002", "mixture", rounded_inputs=True).passed
    assert not judged(f"{twins} mode=0.3", "mixture", rounded_inputs=True).passed


def test_diverging_and_undefined_moments(judged):
    heavy = "hist_mean=0 hist_sd=0.1 link_scale=1"
    assert judged(f"{heavy} sd=Inf mean=NA", "commensurate-halfcauchy").counts["agrees"] == 1
    assert judged(f"{heavy} sd=1e9 mean=0", "commensurate-halfcauchy").counts["wrong"] == 2


@pytest.mark.parametrize(("error", "passed"), [(0.8e-9, True), (0.97e-9, True), (1.03e-9, False), (1.2e-9, False)])
def test_an_integral_is_judged_exactly_near_the_tolerance(judged, error, passed):
    true = lx.evaluate("commensurate-halfnormal", "sd", hist_mean=0, hist_sd="0.1", link_scale=1)["sd"]
    assert (
        judged(f"hist_mean=0 hist_sd=0.1 link_scale=1 sd={true * (1 + error)}", "commensurate-halfnormal").passed
        == passed
    )


def test_the_report_says_what_was_let_through(judged):
    assert "only within 4 of the Monte Carlo errors" in str(judged(f"{NORMAL} mean=5 mean_mcse=10"))
    assert "Set for all rows: level=0.9" in str(judged(f"{NORMAL} mean=-0.3", inputs={"level": "0.9"}))
    with pytest.raises(lx.InputError, match="has a column of that name"):
        judged(f"{NORMAL} level=0.9 mean=-0.3", inputs={"level": "0.95"})


def test_written_zeros_are_digits(judged):
    assert judged(f"{NORMAL} prob_below=1.0000").diagnoses == []
    assert [d.mistake for d in judged(f"{NORMAL} prob_below=0.9332").diagnoses] == ["rounded-output"]


def test_no_comparison_is_a_failure(judged):
    for report in (judged(NORMAL), judged(f"{NORMAL} borrow_prob=1"), judged(f"{NORMAL} mean=-0.3", outputs="mean,sd")):
        assert not report.passed and not report


def test_the_report_in_each_format(cli, write):
    path = write('id,prior_mean,prior_sd,mean,sd\n"<b>&\x01",-0.3,0.2,-0.3,0.04\n')
    data = json.loads(cli("validate normal --format json", path).out)
    assert (data["passed"], data["counts"]) == (False, {"agrees": 1, "input-rounding": 0, "wrong": 1, "missing": 0})
    assert data["diagnoses"][0]["mistake"] == "sd-variance-confused"
    assert data["outputs"]["sd"]["worst_digits"] == round(-math.log10(0.8), 1)
    (failure,) = data["failures"][0]["worst"]
    assert cli(failure["repeat"].removeprefix("loghr-exact")).out.split() == ["sd", failure["true"]]
    suite = ElementTree.fromstring(cli("validate normal --format junit", path).out)[0]
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert "<b>&" in suite.find("testcase/failure").text
    text = cli("validate normal", path)
    assert (
        text.status == 1 and text.out.startswith("FAILED") and data["sha256"] in text.out and "Not compared" in text.out
    )
