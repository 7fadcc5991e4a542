"""The typeset working: every line's arithmetic gives its value, and the steps end in the package's results."""

import math
import re
from statistics import NormalDist
from xml.etree import ElementTree

import pytest

import loghr_exact as lx
from loghr_exact.pages import working, worksheet
from loghr_exact.pages.subjects import Row
from loghr_exact.pages.typesetting import summands
from loghr_exact.spec.models import MODELS

ROBUST = {"borrow_weight": "0.7", "vague_mean": "0.1", "vague_sd": 2}
TRIAL = {"trial_hr": "0.76", "trial_hr_lower": "0.57", "trial_hr_upper": "1.02"}
LOOKS = {"look_events_1": 150, "look_events_2": 300, "look_futility_prob_1": "0.3", "true_hr": "0.7"}
STAGES = {
    "final": TRIAL,
    "robust": TRIAL | ROBUST,
    "design": ROBUST | LOOKS,
    "mirrored": {"trial_events": 200, "benefit": "above", "threshold_hr_2": "1.2", "success_prob_2": "0.5"},
    "interim": LOOKS | {"trial_loghr": "-0.2", "trial_events": 150},
}
_IN_PYTHON = [
    (r"\\left|\\right", ""),
    (r"\\times 10\^\{(-?\d+)\}", r"e\1"),
    (r"\\times", "*"),
    (r"\\Phi\^\{-1\}", "ppf"),
    (r"\\frac", "frac"),
    (r"\}\{", ","),
    (r"\^", "**"),
    (r"\\", ""),
    (r"\{", "("),
    (r"\}", ")"),
]
NORMAL = NormalDist()
FUNCTIONS = {"ppf": NORMAL.inv_cdf, "Phi": NORMAL.cdf, "varphi": NORMAL.pdf, "frac": lambda a, b: a / b}
FUNCTIONS |= {"ln": math.log, "exp": math.exp, "sqrt": math.sqrt}


def working_html(model, inputs, *labels):
    return working.working_html(Row("", model, inputs), *labels)


def calculated(latex):
    """As a reader with a calculator would; None if it is not all numbers."""
    for pattern, replacement in _IN_PYTHON:
        latex = re.sub(pattern, replacement, latex)
    is_numbers = set(re.findall(r"(?<![\d.])[A-Za-z_]+", latex)) <= FUNCTIONS.keys()
    return eval(latex, dict(FUNCTIONS)) if is_numbers else None


@pytest.fixture
def lines(monkeypatch):
    written, line = [], worksheet.Worksheet.line

    def keep(sheet, words, *sides, after=""):
        written.append((words, sides, after))
        line(sheet, words, *sides, after=after)

    monkeypatch.setattr(worksheet.Worksheet, "line", keep)
    return written


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("model", MODELS)
def test_each_line_adds_up_and_the_last_ones_are_the_results(lines, model, stage):
    inputs = MODELS[model].example_inputs | STAGES[stage]
    page = working_html(model, inputs)
    assert "<math" in page and "out of range" not in page and "\\" not in page
    ElementTree.fromstring(re.sub(r"<col[^>]*>", "", page))
    worked = [(words, sides) for words, sides, _ in lines if len(sides) > 2 and calculated(sides[-2]) is not None]
    assert len(worked) >= 4
    for words, sides in worked:
        assert calculated(sides[-2]) == pytest.approx(calculated(sides[-1]), rel=1e-3, abs=1e-5), (words, sides)
    if "trial_events" not in inputs and stage != "design":
        shown = {words: calculated(sides[-1]) for words, sides, _ in lines}
        true = lx.evaluate(model, "hr_median,hr_lower,hr_upper,prob_below", **inputs)
        ends = [shown[words] for words in ("Median", "Lower limit", "Upper limit", "Probability below the threshold")]
        assert ends == pytest.approx(list(true.values()), rel=1e-4)


def test_a_close_decision_shows_the_digits_that_decide_it(lines):
    inputs = {"trial_loghr": "-0.391993", "trial_se": "0.2"}
    working_html("no-borrowing", inputs)
    assert lines[-1][1][-1] == "0.9750001" and "criterion is met" in lines[-1][2]


@pytest.mark.parametrize("threshold", [{}, {"futility_threshold_hr": "0.9"}])
@pytest.mark.parametrize("prior", [{}, ROBUST])
@pytest.mark.parametrize(("hr", "decision"), [("1.4", "stops for futility"), ("0.85", "continues")])
def test_the_working_reaches_a_futility_decision(lines, threshold, prior, hr, decision):
    data = {"prior_mean": 0, "prior_sd": 1, "trial_hr": hr, "trial_events": 148} | prior
    page = working_html("normal", LOOKS | threshold | data)
    ((sides, after),) = [(sides, after) for words, sides, after in lines if words == "For futility"]
    true = lx.evaluate("normal", "prob_below", threshold_hr=threshold.get("futility_threshold_hr"), **data)
    assert calculated(sides[-1]) == pytest.approx(true["prob_below"], rel=1e-4)
    assert ("is below 0.3" in after) == (hr == "1.4") and f"So the trial {decision}." in page


def test_a_formula_is_cut_only_outside_its_brackets():
    assert summands(r"a + \frac{b - c}{d} - (e + f)") == ["a", r"{} + \frac{b - c}{d}", "{} - (e + f)"]
    assert summands(r"\left|a - b\right| + c") == [r"\left|a - b\right|", "{} + c"]


def test_many_studies_stay_short_and_their_names_stay_text():
    studies = {f"study_{part}_{j}": x for j in range(1, 9) for part, x in (("hr", 0.6 + j / 30), ("se", 0.2))}
    inputs = studies | {"overall_mean": 0, "overall_sd": "inf", "heterogeneity_scale": "0.5"} | TRIAL | ROBUST
    page = working_html("map", inputs, [f"<b>{j}$</b>" for j in range(8)])
    assert page.count('class="about"') <= 9 and "&lt;b&gt;7$" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("model", "own"),
    [
        ("commensurate", {"precision": 0}),
        ("commensurate", {"precision": "inf", "borrow_weight": 1}),
        ("commensurate", {"borrow_weight": 0}),
        ("commensurate", {"hist_mean": 90, "vague_sd": "0.01"}),
        ("commensurate-discrete", {"precision_1": 0}),
        ("commensurate-gamma", {"precision_shape": "0.001", "precision_rate": "0.001"}),
        (
            "mixture",
            {f"prior_{part}_{j}": x for j in range(3, 7) for part, x in (("weight", 0), ("mean", j), ("sd", 1))},
        ),
    ],
)
def test_edges(model, own):
    page = working_html(model, MODELS[model].example_inputs | TRIAL | ROBUST | own)
    assert "The decision" in page and "out of range" not in page


def test_a_fit_to_several_judgements_ends_in_its_least_sum_of_squares(lines):
    judged = {0.5: 0.1, 0.7: 0.6, 1: 0.9}
    inputs = {
        f"prior_{part}_{j}": x
        for j, pair in enumerate(judged.items(), 1)
        for part, x in zip(("hr", "p"), pair, strict=True)
    }
    working_html("elicit-quantiles", inputs | TRIAL | ROBUST)
    shown = {words: calculated(sides[-1]) for words, sides, _ in lines}

    def squares(mean, sd):
        return sum((NormalDist(mean, sd).cdf(math.log(hr)) - p) ** 2 for hr, p in judged.items())

    mean, sd = shown["Fitted mean"], shown["Fitted standard deviation"]
    assert shown["Least sum of squares"] == pytest.approx(squares(mean, sd), rel=1e-4)
    assert all(squares(mean + a, sd + b) > squares(mean, sd) for a, b in ((1e-3, 0), (-1e-3, 0), (0, 1e-3), (0, -1e-3)))


def test_many_discounted_studies_are_tabulated_with_their_discounts(lines):
    parts = {"study_loghr": -0.2, "study_se": 0.2, "discount": 0.375}
    page = working_html("power-studies", {f"{part}_{j}": x for j in range(1, 6) for part, x in parts.items()} | TRIAL)
    shown = {words: calculated(sides[-1]) for words, sides, _ in lines}
    assert page.count("<td>0.375</td>") == 5 and shown["Prior variance"] == pytest.approx(0.04 / 5 / 0.375, rel=1e-4)


@pytest.mark.parametrize("model", ["map", "commensurate"])
def test_a_limit_that_the_boundary_puts_at_no_effect_shows_no_rounding_error(model):
    page = working_html(model, MODELS[model].example_inputs | {"trial_events": 300})
    upper = page[page.index("Upper limit") :].partition("</tr>")[0]
    assert "<mn>0</mn>" in upper and "<mn>10</mn>" not in upper
