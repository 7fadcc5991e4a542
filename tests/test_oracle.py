"""The oracle against reference values computed separately, and its independence from the package."""

import ast
import json
import sys
from pathlib import Path

import mpmath
import oracle
import pytest

HERE = Path(__file__).parent
FILES = [HERE.parent / "loghr_exact" / "worked.json", *sorted((HERE / "cases").glob("*.json"))]
CASES = [case for path in FILES for case in json.loads(path.read_text())]
MP = mpmath.MPContext()
MP.dps = 80


def assert_close(value, expected, digits):
    expected = MP.mpf(expected)
    assert abs(MP.mpf(value) - expected) <= MP.mpf(10) ** -digits * (abs(expected) or 1)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_case(case):
    continuous = case["model"] in oracle.models.CONTINUOUS
    for name, expected in case["expected"].items():
        # The files give 22 digits for an integral, and for a few closed forms that sit beside one.
        short = expected is not None and 20 <= len(expected.lstrip("-0.").replace(".", "")) <= 22
        digits = 20 if continuous or short else 40
        value = oracle.evaluate(case["model"], case["inputs"], [name], digits)[name]
        if expected is None:
            assert value is None
        else:
            assert_close(value, expected, digits)


def test_imports_only_mpmath_and_the_standard_library():
    paths = sorted((HERE / "oracle").rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            names = []
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert node.level <= 1, path
                names = [] if node.level else [node.module]
            for name in names:
                assert name.split(".")[0] in {"mpmath", *sys.stdlib_module_names} - {"importlib"}, (path, name)
