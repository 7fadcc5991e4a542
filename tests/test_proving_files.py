"""Formula files that were written without sight of the package, and automatic mutants of the right ones."""

import json
import math
import operator
import random
from dataclasses import replace
from fractions import Fraction
from statistics import NormalDist

import pytest
from support import ROOT

import loghr_exact as lx
from loghr_exact.proving import counterexamples
from loghr_exact.proving.run import prove_program
from loghr_exact.syntax.names import TheirNames
from loghr_exact.syntax.reading import read_program
from loghr_exact.syntax.tree import Call, Name, Number, names_in

FILES = ROOT / "tests" / "formula_files"
INDEX = json.loads((FILES / "index.json").read_text(encoding="utf-8"))
READABLE = [entry for entry in INDEX if entry["refused_at_line"] is None]
MUTANTS_A_FILE = 25


def file_name(entry):
    return entry["file"]


@pytest.mark.parametrize("entry", READABLE, ids=file_name)
def test_right_outputs_are_proved_and_wrong_ones_refuted(entry):
    report = lx.prove(entry["model"], FILES / entry["file"], entry["names"], **entry["pinned"])
    expected = dict.fromkeys(entry["right"], "proved") | dict.fromkeys(entry["wrong"], "refuted")
    assert {name: report.outputs[name].verdict for name in expected} == expected, str(report)


@pytest.mark.parametrize("entry", [entry for entry in INDEX if entry not in READABLE], ids=file_name)
def test_what_is_not_a_formula_is_refused_at_its_line(entry):
    with pytest.raises(lx.InputError, match=rf"line {entry['refused_at_line']}\b"):
        lx.prove(entry["model"], FILES / entry["file"], entry["names"], **entry["pinned"])


NORMAL = NormalDist()
IN_FLOATS = {
    **{name: getattr(math, name) for name in ("exp", "expm1", "log", "log1p", "sqrt")},
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": math.pow,
    "negate": operator.neg,
    "abs": abs,
    "minimum": min,
    "maximum": max,
    "pi": lambda: math.pi,
    "norm_pdf": NORMAL.pdf,
    "norm_cdf": NORMAL.cdf,
    "norm_ppf": NORMAL.inv_cdf,
    "missing": lambda: math.nan,
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": operator.eq,
    "negation": operator.not_,
    "both": operator.and_,
    "either": operator.or_,
    "where": lambda condition, yes, no: yes if condition else no,
    "positive": lambda x: x if x > 0 else math.nan,
}
SWAPS = {"add": "subtract", "subtract": "add", "multiply": "divide", "divide": "multiply", "exp": "expm1"}
SWAPS |= {"log": "log1p", "norm_cdf": "norm_pdf", "norm_pdf": "norm_cdf", "minimum": "maximum", "maximum": "minimum"}
CONDITIONS = "less", "less_equal", "equal", "both", "either", "negation"


def in_floats(expression, values):
    if isinstance(expression, Number):
        return float(expression.value)
    if isinstance(expression, Name):
        return values[expression.name]
    try:
        return IN_FLOATS[expression.function](*(in_floats(part, values) for part in expression.arguments))
    except (ArithmeticError, ValueError):
        return math.nan


def mutants(expression, names):
    if isinstance(expression, Number):
        yield from (Number(expression.value + step) for step in (1, Fraction(1, 1000)))
    elif isinstance(expression, Name):
        yield from (Name(other) for other in names if other != expression.name)
    else:
        function, arguments = expression.function, expression.arguments
        yield from [Call(SWAPS[function], arguments)] if function in SWAPS else []
        yield from [Call(function, arguments[::-1])] if len(arguments) == 2 else []
        for place, argument in enumerate(arguments):
            for changed in mutants(argument, names):
                yield Call(function, (*arguments[:place], changed, *arguments[place + 1 :]))
        if function in CONDITIONS:
            return
        yield from arguments[-1:]
    yield Call("sqrt", (Call("multiply", (expression, expression)),))
    yield Call("exp", (Call("log", (expression,)),))


def result(program, meanings, ours, name):
    """Their name's last value, in a plain run on floats."""
    known = {theirs: meaning for theirs, meaning in meanings.items() if set(names_in(meaning)) <= ours.keys()}
    given = ours | {theirs: in_floats(meaning, ours) for theirs, meaning in known.items()}
    values = dict(given)
    for parameter, default in (program.parameters or {}).items():
        if default and parameter not in values:
            values[parameter] = in_floats(default, values)
    for one in program.assignments:
        if names_in(one.value) or one.name not in given:
            values[one.name] = in_floats(one.value, values)
    return values[name]


@pytest.mark.parametrize("entry", [entry for entry in READABLE if entry["right"] and not entry["wrong"]], ids=file_name)
def test_the_algebra_proves_no_mutant_that_changes_a_value(entry, monkeypatch):
    monkeypatch.setattr(counterexamples.Search, "_first", lambda *_, **__: None)
    program, draw = read_program(FILES / entry["file"]), random.Random(1)
    meanings = TheirNames(entry["names"]).expressions
    meanings = {name.lower() if program.ignores_case else name: meaning for name, meaning in meanings.items()}
    changes = [
        (place, changed)
        for place, one in enumerate(program.assignments)
        if names_in(one.value)
        for changed in mutants(one.value, names_in(one.value)[:2])
    ]
    unproved = 0
    for place, changed in draw.sample(changes, min(MUTANTS_A_FILE, len(changes))):
        assignments = list(program.assignments)
        assignments[place] = replace(assignments[place], value=changed)
        mutant, output = replace(program, assignments=tuple(assignments)), draw.choice(entry["right"])
        try:
            report = prove_program(entry["model"], mutant, entry["names"], output, entry["pinned"])
        except lx.InputError:  # It no longer reads one of their names.
            continue
        unproved += not report.passed
        # Without an input, a mutant may be right for another question: with no trial, say.
        for _ in range(20 if report.passed and names_of(mutant) == names_of(program) else 0):
            ours = {name: float(draw.choice(counterexamples._typical(name))) for name in report.inputs}
            ours |= {name: float(value) for name, value in report.pinned.items() if value[-1].isdigit()}
            if (
                ours.get("prior_p_1")
                and (ours["prior_p_1"] - ours["prior_p_2"]) * (ours["prior_hr_1"] - ours["prior_hr_2"]) <= 0
            ):
                continue  # These are no legal inputs.
            right, found = (result(one, meanings, ours, report.outputs[output].their_name) for one in (program, mutant))
            assert math.isnan(right) or math.isclose(found, right, rel_tol=1e-7, abs_tol=1e-10), (place, changed, ours)
    assert unproved


def names_of(program):
    return {name for one in program.assignments for name in names_in(one.value)}
