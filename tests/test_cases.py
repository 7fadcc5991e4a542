"""The reference cases, in every form of result."""

from decimal import Context, Decimal

import pytest
from support import CASES

import loghr_exact as lx


def _digits(text):
    """Values with an integral behind them are stored with 22 digits, less any zeros at the end."""
    stored = len(Decimal(text).as_tuple().digits)
    return stored if 18 <= stored <= 22 else 40


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_case(case):
    for name, text in case["expected"].items():
        digits = _digits(text)
        assert lx.evaluate(case["model"], [name], digits, **case["inputs"])[name] == Context(digits).plus(Decimal(text))
    doubles = lx.evaluate(case["model"], list(case["expected"]), **case["inputs"])
    assert doubles == {name: float(text) for name, text in case["expected"].items()}


def test_the_real_analysis_from_the_command_line(cli):
    (case,) = [case for case in CASES if case["id"] == "breast-cancer"]
    run = cli("eval commensurate --digits 40", *(f"{name}={value}" for name, value in case["inputs"].items()))
    printed = dict(line.split() for line in run.out.splitlines() if line.startswith(" "))
    for name, text in case["expected"].items():
        assert Decimal(printed[name]) == Context(40).plus(Decimal(text))
