"""What passes and what does not, for one claimed value."""

import json
import math
from xml.etree import ElementTree

import openpyxl
import pytest

import loghr_exact as lx
from loghr_exact.files.number_formats import shown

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
    assert "only within 4 of the Monte Carlo errors" in str(judged(f"{NORMAL} mean=-0.31 mean_mcse=0.01"))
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


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("prior_mean=-10 prior_sd=0.2 prob_below=1.0000000005", {}),
        ("prior_mean=-10 prior_sd=0.2 prob_above=-1e-310", {}),
        ("prior_mean=-10 prior_sd=0.2 log_prob_below=1e-310", {}),
        (f"{NORMAL} var=-0.01", {"atol": 1}),
        (f"{NORMAL} hr_median=-0.1", {"atol": 1}),
        (f"{NORMAL} prob_below=7 prob_below_mcse=1e9", {}),
        ("prior_mean=0 prior_sd=100 true_hr=0.7 events_needed=247.0000000001", {}),
    ],
)
def test_no_allowance_covers_a_value_outside_its_range(judged, claim, options):
    report = judged(claim, **options)
    assert report.counts["wrong"] == 1 and report.comparisons[0].note == "outside the output's range"


@pytest.mark.parametrize(
    "claim",
    ["mean=5 mean_mcse=10", "mean=<1000", "mean=<0", "sd=<inf", "sd=>0", "sd=<5", "prob_below=1", "prob_below=>0.5"],
)
def test_a_claim_too_wide_to_be_wrong_is_not_compared(judged, claim):
    report = judged(f"{NORMAL} var=0.0400 {claim}", printed=True)
    assert report.counts["agrees"] == 1 and not report.passed and "too wide" in report.problems[0]


def test_sharp_bounds_count_and_a_few_wide_values_are_named(judged, write):
    claims = "hr_upper=>999.999 hr_lower=<0.001 density=0.0399 prob_below=0.5"
    assert judged(f"prior_mean=0 prior_sd=10 {claims}", printed=True).counts["agrees"] == 4
    path = write("prior_mean,prior_sd,prob_below\n0,1,0.50\n0,2,0.50\n-1,1,1\n")
    assert (
        "2 values agree; narrowed by 1 uncompared values" in lx.assert_valid("normal", file=path, printed=True).headline
    )


@pytest.mark.parametrize("mcse", [1e9, 10, 1, 0.3, 0.125, 0.02])
@pytest.mark.parametrize(("name", "value"), [("prob_below", 0.5), ("mean", 0), ("hr_median", 1), ("sd", 0.2)])
def test_no_constant_passes_on_the_vectors(name, value, mcse):
    assert not lx.validate("no-borrowing", lambda: {name: value, f"{name}_mcse": mcse})


def test_a_constant_does_not_pass_where_the_true_values_are_close_together(cli, write):
    header, *rows = cli("vectors no-borrowing --answers --outputs var").out.splitlines()
    close = [f"{row.rpartition(',')[0]},0.01,0.0025" for row in rows if float(row.rpartition(",")[2]) < 0.02]
    report = lx.validate("no-borrowing", file=write("\n".join([f"{header},var_mcse", *close])))
    assert not report.counts["wrong"] and "a constant would pass" in report.problems[0]


@pytest.mark.parametrize(
    ("number", "number_format", "text"),
    [
        (1, "0.0000", "1.0000"),
        (0.599, "General", "0.599"),
        (0.6, "0.0%", "0.600"),
        (0.00012345, "0.00E+00", "0.000123"),
        (2.675, "#,##0.00", "2.68"),
        (0.5, "0.0##", "0.5"),
        (-0.3, "0.0;[Red](0.000)", "-0.300"),
        (0.3, '_-* #,##0.00_-;-* #,##0.00_-;_-* "-"??_-;_-@_-', "0.30"),
        (1e-6, '[<0.0001]"<.0001";0.0000', "<.0001"),
        (0.5, '[<0.0001]"<.0001";0.0000', "0.5000"),
        (0.26, "# ?/?", "0.26"),
    ],
)
def test_the_digits_that_a_cell_shows(number, number_format, text):
    assert shown(number, number_format) == text


@pytest.mark.parametrize(
    ("claim", "options", "verdict"),
    [
        (1, {"printed": True}, "wrong"),
        (0.6, {"printed": True}, "wrong"),
        (0.59871, {"printed": True}, "agrees"),
        (0.5987063256829237, {}, "agrees"),
        (0.6, {"rounded_inputs": True}, "wrong"),
    ],
)
def test_a_workbook_is_judged_by_the_digits_that_it_shows(tmp_path, claim, options, verdict):
    book = openpyxl.Workbook()
    book.active.append(["prior_mean", "prior_sd", "prob_below"])
    book.active.append([-0.25, 1, claim])
    for cell in book.active[2]:
        cell.number_format = "0.0000"
    book.save(tmp_path / "results.xlsx")
    assert lx.validate("normal", file=tmp_path / "results.xlsx", **options).counts[verdict] == 1


@pytest.mark.parametrize("form", ["table", "json", "junit", "html"])
def test_the_limits_of_a_pass_stand_beside_it(cli, write, form):
    body = "{'predictive_mean': prior_mean, 'predictive_mean_mcse': 1e-4, 'sd': 9, 'stdev': 9}"
    program = write(f"def f(prior_mean):\n    return {body}\n", "mine.py")
    options = "--without robustification --atol 1 --rtol 0.001 --outputs predictive_mean"
    run = cli(f"validate normal {options} --format {form} --python", f"{program}:f")
    verdict = next(line for line in run.out.splitlines() if "PASSED" in line)
    assert run.status == 0 and (
        "narrowed by --without robustification, --outputs predictive_mean; "
        "loosened by --rtol 0.001, --atol 1, mcse; columns not judged: stdev, sd" in verdict
    )
    assert (
        "the hard, forms, designs, hard-designs and plans vectors were not run" in run.out
        and "borrow_weight" in run.out
    )
    if form == "junit":
        assert ElementTree.fromstring(run.out)[0].get("errors") == "0"


def test_the_verdict_is_a_sentence_and_its_limits_fit_five_lines(write):
    path = write("prior_mean,prior_sd,mean,sd,stdev\n0,1,0,1,1\n1,1,1,2,1\n2,1,2,,1\n")
    report = lx.validate("normal", file=path, atol=0.001, rtol=0.001)
    assert report.headline.startswith("FAILED: normal, 3 cases; 4 values agree, 1 is wrong, 1 is missing;")
    top = str(report).split("\n\n")[0]
    labels = [line.split(":")[0] for line in top.splitlines()]
    assert labels == ["FAILED", "Narrowed", "Loosened", "Columns not judged", "Inputs never varied"]
    assert "target_power" in top and "trial_events" not in top and "trial_events" in report.left_out[-1]


def test_inputs_that_were_never_varied(write):
    path = write("prior_mean,prior_sd,level,mean\n0,1,0.9,0\n1,1.0,,1\n")
    unvaried = lx.assert_valid("normal", file=path).scope.never_varied
    assert {"prior_sd", "threshold_hr"} <= set(unvaried) and not {"prior_mean", "level"} & set(unvaried)


@pytest.mark.parametrize(
    ("claim", "atol", "passes"),
    [
        ("1.0000000000000002", {"prob_below": "1e-15"}, True),
        ("1.0000000000000002", "1e-6", False),
        ("1.0000000001", {"prob_below": "1e-6"}, False),
    ],
)
def test_only_its_own_atol_covers_a_probability_that_rounds_past_1(write, claim, atol, passes):
    results = write(f"prior_mean,prior_sd,prob_below\n-10,0.2,{claim}\n")
    assert lx.validate("normal", file=results, atol=atol).passed == passes
