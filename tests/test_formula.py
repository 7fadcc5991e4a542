"""`formula` and `lx.formula`: what they print runs to our values."""

import json
import math
import re
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
import sympy as sp
from latex2mathml.converter import convert
from scipy.stats import norm

import loghr_exact as lx
from loghr_exact.formulas.deriving import derive
from loghr_exact.formulas.functions import Phi, PhiInverse, Root
from loghr_exact.formulas.printer import Latex, Plain, Python, R, Sas, Text
from loghr_exact.formulas.spelling import Spelling
from loghr_exact.formulas.writing import written
from loghr_exact.spec.models import MODELS

TRIAL = {"trial_loghr": -0.25, "trial_se": 0.2}
ROBUST = {"borrow_weight": 0.7, "vague_mean": 0.1, "vague_sd": 2}
SETTINGS = {"level": 0.9, "threshold_hr": 0.95, "success_prob": 0.9, "true_hr": 0.6, "unit_sd": 2.5}
SETTINGS |= {"trial_allocation": 0.6, "target_power": 0.8}
HISTORY = {"hist_mean": -0.3, "hist_sd": 0.1, "precision": 25}
FINITE = [name for name, model in MODELS.items() if not model.hyperparameters]
CONTINUOUS = [name for name in MODELS if name not in FINITE]


def own(model):
    return {name: float(value) for name, value in MODELS[model].example_inputs.items()}


CASES = {
    **{model: (model, own(model) | TRIAL) for model in FINITE},
    **{f"{model}, robust": (model, own(model) | TRIAL | ROBUST) for model in FINITE if own(model)},
    "prior alone": ("commensurate", HISTORY | ROBUST),
    "design by events": ("commensurate", HISTORY | {"trial_events": 150}),
    "benefit above": ("commensurate", HISTORY | TRIAL | {"benefit": "above"}),
    "two criteria": ("commensurate", HISTORY | TRIAL | {"threshold_hr_2": 0.7, "success_prob_2": 0.5}),
    "published": (
        "power-fixed",
        {"hist_hr": 0.75, "hist_hr_lower": 0.6, "hist_hr_upper": 0.94, "hist_level": 0.9, "discount": 0.4}
        | {"trial_logrank_p": 0.03, "trial_sign": -1, "trial_events": 120},
    ),
    "three studies": (
        "power-studies",
        own("power-studies") | TRIAL | {"study_hr_3": 0.7, "study_var_3": 0.05, "discount_3": 0},
    ),
    "capped": ("commensurate", HISTORY | TRIAL | {"max_type_1_error": 0.15}),
    "interim": (
        "commensurate",
        HISTORY | TRIAL | {"look_se_1": 0.21, "look_se_2": 0.15, "look_futility_prob_1": 0.2, "trial_look": 1},
    ),
}

LOOKS = {"look_events_1": 80, "look_events_2": 240}
AT_FIRST_LOOK = {"trial_loghr": -0.05, "trial_events": 90, "trial_look": 1}
FUTILITY = {"look_futility_hr_1": 1.1, "look_futility_prob_1": 0.2, "look_futility_predictive_1": 0.6}
SPENDING = {"spending": "obrien-fleming", "max_type_1_error": 0.025}
CASES |= {
    "spending": ("commensurate", HISTORY | LOOKS | AT_FIRST_LOOK | SPENDING),
    "every futility": ("commensurate", HISTORY | LOOKS | AT_FIRST_LOOK | FUTILITY | {"look_observed_events_2": 250}),
}


def numbers_in(inputs):
    return {key: value for key, value in (inputs | SETTINGS).items() if not isinstance(value, str)}


@cache
def case(name):
    """Its formulas, its numbers, and our value of each output that has a closed form."""
    model, inputs = CASES[name]
    formulas = derive(model, "all", inputs | SETTINGS)
    closed = [output for output in formulas.outputs if formulas.is_closed(output)]
    ours = lx.evaluate(model, closed, **inputs | SETTINGS)
    numbers = numbers_in(inputs)
    return formulas, numbers, pytest.approx({output: float(ours[output]) for output in closed}, rel=1e-10, abs=1e-14)


@pytest.mark.parametrize("name", CASES)
def test_python_runs_to_our_values(name):
    formulas, numbers, ours = case(name)
    names = dict(numbers)
    exec(written(formulas, "python", named=False), names)
    assert {output: names[output] for output in ours.expected} == ours
    assert {"mean", "sd", "prob_below"} <= ours.expected.keys()


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_runs_to_our_values(tmp_path):
    program = ""
    for name in CASES:
        formulas, numbers, ours = case(name)
        inputs = "".join(f"{key} <- {value}\n" for key, value in numbers.items())
        results = f'cat("[", paste(sprintf("%.17g", c({", ".join(ours.expected)})), collapse = ","), "]\\n")'
        program += f"local({{\n{inputs}{written(formulas, 'r', named=False)}{results}\n}})\n"
    (tmp_path / "all.R").write_text(program, encoding="utf-8")
    printed = subprocess.run(["Rscript", tmp_path / "all.R"], capture_output=True, text=True, check=True).stdout
    for name, line in zip(CASES, printed.splitlines(), strict=True):
        ours = case(name)[2]
        assert dict(zip(ours.expected, json.loads(line), strict=True)) == ours, name


@pytest.mark.parametrize("name", ["no-borrowing", "normal", "commensurate", "power-fixed", "map-fixed", "two criteria"])
def test_one_normal_has_intervals_and_power_in_closed_form(name):
    assert {"hr_lower", "hr_upper", "median", "power", "type_1_error"} <= case(name)[2].expected.keys()


@pytest.mark.parametrize("name", CASES)
def test_every_output_is_printed_for_people_and_for_sas(name):
    formulas = case(name)[0]
    text, latex = written(formulas, "text"), written(formulas, "latex")
    assert "#" not in text + latex and "output(" not in text
    assert latex.isascii()
    for line in latex.partition("\\begin{align*}\n")[2].partition("\n\\end{align*}")[0].split(" \\\\\n"):
        assert "\\" not in convert(line.replace("&=", "="))
    sas = written(formulas, "sas", named=False)
    assert max(map(len, sas.splitlines())) <= 120
    assert max(map(len, re.findall(r"\w+", sas))) <= 32


def value_of(model, output, inputs):
    numbers = numbers_in(inputs)
    expression = lx.formula(model, output, inputs)
    assert expression.free_symbols <= set(sp.symbols(list(numbers)))
    return expression, numbers, float(lx.evaluate(model, output, **inputs | SETTINGS)[output])


@pytest.mark.parametrize(
    ("name", "output"),
    [
        *(("commensurate", output) for output in ("mean", "hr_upper", "conflict_p", "success", "power", "mse")),
        *(("commensurate, robust", output) for output in ("sd", "borrow_prob", "prob_above", "hr_lower", "power")),
        ("two criteria", "critical_hr"),
        ("benefit above", "type_1_error"),
        ("interim", "conditional_power"),
    ],
)
def test_an_expression_gives_our_value_by_subs_and_by_lambdify(name, output):
    model, inputs = CASES[name]
    expression, numbers, ours = value_of(model, output, inputs)
    assert float(expression.subs(numbers).evalf()) == pytest.approx(ours, rel=1e-11)
    assert sp.lambdify(list(numbers), expression)(**numbers) == pytest.approx(ours, rel=1e-11)


@pytest.mark.parametrize("model", CONTINUOUS)
def test_a_continuous_prior_is_its_integral(model):
    expression, numbers, ours = value_of(model, "prob_below", own(model) | TRIAL | ROBUST)
    assert expression.has(sp.Integral)
    assert sp.lambdify(list(numbers), expression)(**numbers) == pytest.approx(ours, rel=1e-6)


def judged(*pairs):
    return {
        f"prior_{part}_{j}": x for j, pair in enumerate(pairs, 1) for part, x in zip(("hr", "p"), pair, strict=True)
    }


QUARTILES = judged((0.6, 0.25), (0.75, 0.5), (0.85, 0.75))
TWO_CLUSTERS = judged((0.4, 0.1), (0.42, 0.3), (0.9, 0.35), (0.95, 0.6), (1, 0.9))


@pytest.mark.parametrize("judgements", [own("elicit-quantiles"), QUARTILES, TWO_CLUSTERS])
@pytest.mark.parametrize("output", ["mean", "hr_lower", "fitted_p_2", "fitted_hr_1"])
def test_a_fit_evaluates_to_our_value(judgements, output):
    expression, numbers, ours = value_of("elicit-quantiles", output, judgements | TRIAL)
    assert float(expression.subs(numbers).evalf()) == pytest.approx(ours, rel=1e-11)
    assert sp.lambdify(list(numbers), expression)(**numbers) == pytest.approx(ours, rel=1e-11)


def test_a_fit_takes_exact_numbers_and_arrays():
    sd, exact = lx.formula("elicit-quantiles", "sd", QUARTILES), {name: str(x) for name, x in QUARTILES.items()}
    ours = sp.Float(str(lx.evaluate("elicit-quantiles", "sd", digits=50, **exact)["sd"]), 50)
    assert abs(sd.subs({name: sp.Rational(x) for name, x in exact.items()}).evalf(40) - ours) < 1e-39
    both = QUARTILES | {"prior_hr_3": [0.85, 1.2]}
    ours = lx.evaluate_arrays("elicit-quantiles", "sd", **both)["sd"]
    assert sp.lambdify(list(both), sd)(**both) == pytest.approx(ours, rel=1e-11)


def test_the_printed_sum_of_squares_is_least_at_our_fit():
    formulas = derive("elicit-quantiles", ["mean", "sd"], TWO_CLUSTERS)
    (step,) = (step for step in formulas.steps.by_key.values() if step.name == "sum_of_squares")
    code = Spelling(Python(), Text)(step.value).text
    mean, sd = lx.evaluate("elicit-quantiles", ["mean", "sd"], **TWO_CLUSTERS).values()

    def total(mean, sd):
        return eval(code, TWO_CLUSTERS | {"fit_mean": mean, "fit_sd": sd, "log": math.log, "norm": norm})

    assert total(*np.meshgrid(np.linspace(-1, 0.2, 600), np.geomspace(0.01, 3, 600))).min() == pytest.approx(
        total(mean, sd), rel=1e-3
    )
    assert all(total(mean + a, sd + b) > total(mean, sd) for a, b in [(1e-6, 0), (-1e-6, 0), (0, 1e-6), (0, -1e-6)])


def test_a_fit_is_printed_with_its_sum_of_squares_once():
    formulas = derive("elicit-quantiles", "all", QUARTILES | TRIAL | ROBUST)
    text, latex = written(formulas, "text"), written(formulas, "latex")
    assert text.count("(Φ((ln(HR₃) - μ) / σ′) - p₃)²") == 1  # σ is unit_sd.
    assert text.count("at which S(μ, σ′) is least") == 2
    assert "#" not in text + latex and "_j" not in text and latex.isascii()


def test_the_prior_mean_keeps_its_letter():
    assert "= V (m₀ / v₀ + y / s²)" in written(derive("power-studies"), "text", named=False)


def test_several_looks_are_an_integral():
    expression, numbers, ours = value_of("commensurate", "power", CASES["interim"][1])
    assert sp.lambdify(list(numbers), expression)(**numbers) == pytest.approx(ours, rel=1e-7)


@pytest.mark.parametrize(
    ("output", "inputs"),
    [
        ("required_prob_1", SPENDING | AT_FIRST_LOOK | {"benefit": "above"}),
        ("required_prob_1", SPENDING | AT_FIRST_LOOK | {"trial_look": 0}),
        ("required_prob_1", SPENDING | {"spending": "hwang-shih-decani", "spending_gamma": -4}),
        ("required_prob_2", SPENDING | {"spending": "pocock", "look_observed_events_1": 70}),
        ("futility_hr_1", FUTILITY),
        ("stop_futility_2", {"look_futility_hr_2": 0.9}),
        ("bias", FUTILITY),
        ("mse", {"look_futility_hr_1": 0.8, "benefit": "above"}),
        ("coverage", FUTILITY),
    ],
)
def test_the_formulas_of_a_plan_give_our_values(output, inputs):
    expression, numbers, ours = value_of("commensurate", output, HISTORY | LOOKS | inputs)
    assert sp.lambdify(list(numbers), expression)(**numbers) == pytest.approx(ours, rel=1e-6)


def test_the_events_of_several_looks_solve_their_equation():
    expression, numbers, ours = value_of("commensurate", "events_needed", HISTORY | LOOKS | FUTILITY)
    (root,) = expression.args
    shortfall = sp.lambdify([root.unknown, *numbers], root.equation)
    assert shortfall(ours - 1, **numbers) < 0 < shortfall(ours, **numbers)


@pytest.mark.parametrize("inputs", [SPENDING, {"max_type_1_error": 0.025}])
def test_the_events_of_several_looks_depend_on_every_input_of_the_plan(inputs):
    given = HISTORY | LOOKS | FUTILITY | inputs
    text = written(derive("commensurate", "events_needed", given), "text")
    assert [name for name in given if name not in text] == []


@pytest.mark.parametrize(
    ("model", "output", "inputs"),
    [
        ("mixture", "mode", own("mixture") | TRIAL),
        ("commensurate", "tipping_weight", HISTORY | ROBUST | {"trial_loghr": -0.22, "trial_se": 0.2}),
        ("commensurate", "calibrated_success_prob", HISTORY | TRIAL | {"max_type_1_error": 0.03}),
        ("commensurate-halfnormal", "link_sd_upper", own("commensurate-halfnormal") | TRIAL),
        ("commensurate-gamma", "link_sd_lower", own("commensurate-gamma") | TRIAL),
    ],
)
def test_our_value_solves_the_equation(model, output, inputs):
    root, numbers, ours = value_of(model, output, inputs)
    assert isinstance(root, Root)
    equation = sp.lambdify([root.unknown, *numbers], root.equation)
    assert equation(ours * 0.9999, **numbers) * equation(ours * 1.0001, **numbers) < 0


def test_tails_keep_their_digits():
    assert float(Phi(-30).evalf()) == pytest.approx(math.erfc(30 / math.sqrt(2)) / 2, rel=1e-12, abs=0)
    tiny = sp.Rational(1, 10**60)
    assert abs(Phi(PhiInverse(tiny)).evalf(30) / tiny - 1) < 1e-25
    assert abs((PhiInverse(1 - tiny) + PhiInverse(tiny)).evalf(30)) < 1e-25
    expression, numbers, ours = value_of("commensurate", "borrow_prob", HISTORY | ROBUST | TRIAL | {"trial_loghr": 4})
    assert sp.lambdify(list(numbers), expression)(**numbers) == pytest.approx(ours, rel=1e-11, abs=0)


a, b, c = sp.symbols("a b c")


@pytest.mark.parametrize(
    ("printer", "expression", "text"),
    [
        (Python(), -((a - b) ** 2) / (2 * c), "-(a - b)**2 / (2 * c)"),
        (Python(), -(a - b) / c, "(b - a) / c"),
        (R(), (-a) ** b - 1 / (b * c), "(-a)^b - 1 / (b * c)"),
        (Sas(), sp.sqrt(sp.pi) / a**2, "sqrt(constant('pi')) / a**2"),
        (Plain(), a * (b + c) ** 2, "a (b + c)²"),
        (Latex(), (a / b + c) ** 2, r"{\left(\frac{a}{b} + c\right)}^{2}"),
    ],
)
def test_brackets(printer, expression, text):
    assert Spelling(printer, Text)(expression).text == text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mixture median --to r", "root of an equation"),
        ("map mean --to sas", "an integral"),
        ("map --to python", "`--to text`"),
        *(
            (f"elicit-quantiles --given {','.join(QUARTILES)} --to {to}", "a global search")
            for to in ("r", "sas", "python")
        ),
        ("normal meen", "Did you mean mean?"),
        ("normal borrow_prob", "needs borrow_weight"),
        ("normal mean --given prior_mean", "prior_sd is missing"),
        ("normal mean --given prior_mean=0,prior_sd", "give its name alone"),
        ("normal power --given prior_mean,prior_sd,trial_se,benefit", "benefit=VALUE"),
        ("no-borrowing mean --given trial_se", "needs a trial"),
        ("no-borrowing mean --given trial_loghr,trial_se,borrow_weight,vague_mean,vague_sd", "model normal"),
        ("no-borrowing success --given trial_loghr,trial_se,look_se_1,look_se_2", "trial_look=1"),
        ("no-borrowing power --given trial_loghr,trial_se,look_se_1,look_se_2,look_observed_events_2", "trial_look=1"),
        ("no-borrowing power --given look_se_1,look_se_2,max_type_1_error,spending", "spending=VALUE"),
        ("no-borrowing power --given look_se_1,max_type_1_error,spending=hwang-shih-decani", "needs spending_gamma"),
        ("no-borrowing power --given look_se_1,max_type_1_error,spending=pocock,spending_gamma", "no other function"),
        ("no-borrowing current_look --given trial_loghr,trial_se,look_se_1,look_se_2", "trial_look=1"),
        ("no-borrowing conditional_power --given trial_loghr,trial_se,look_se_1,look_se_2,trial_look=2", "the last"),
    ],
)
def test_refusals_say_what_to_do(cli, line, message):
    run = cli(f"formula {line}")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_code_names_what_it_left_out(cli, tmp_path):
    assert cli("formula mixture --to python -o", str(tmp_path / "f.py")).status == 0
    assert "no closed form: median, lower, upper" in (tmp_path / "f.py").read_text(encoding="utf-8")
