"""The oracle against reference values computed separately, and its independence from the package."""

import ast
import sys
from fractions import Fraction
from pathlib import Path

import mpmath
import oracle
import pytest
from support import CASES

HERE = Path(__file__).parent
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


@pytest.mark.parametrize("sign", [1, -1], ids=["lower", "upper"])
def test_shortest_interval_with_one_end_on_a_narrow_component(sign):
    components = [("3/7", "-2.04", "0.000113"), ("5/21", "0.7", "1.21"), ("1/3", "0.69", "0.0213")]
    components = [(Fraction(weight), sign * Fraction(mean), Fraction(sd)) for weight, mean, sd in components]
    inputs = {"level": "0.5"}
    for j, (weight, mean, sd) in enumerate(components, 1):
        inputs |= {f"prior_weight_{j}": weight, f"prior_mean_{j}": mean, f"prior_sd_{j}": sd}
    found = oracle.evaluate("mixture", inputs, ["shortest_lower", "shortest_upper"], 40)
    lower, upper = MP.mpf(found["shortest_lower"]), MP.mpf(found["shortest_upper"])

    def total(fn, x):
        rows = [[MP.mpf(value.numerator) / value.denominator for value in row] for row in components]
        return sum(weight * fn(x, mean, sd) for weight, mean, sd in rows)

    # Another local minimum, about 2.5 wide, also has this mass and equal densities at its ends.
    assert sorted([sign * float(lower), sign * float(upper)]) == pytest.approx([-2.0405, 0.107], abs=1e-3)
    assert_close(total(MP.ncdf, upper) - total(MP.ncdf, lower), "0.5", 35)
    assert_close(total(MP.npdf, lower), total(MP.npdf, upper), 34)


@pytest.mark.parametrize("true_hr", ["0.99", "0.99441", "0.99442"])
def test_events_needed_searches_up_to_a_million(true_hr):
    z = MP.sqrt(2) * (MP.erfinv("0.95") + MP.erfinv("0.6"))
    events = MP.ceil(4 * (z / MP.ln(true_hr)) ** 2)
    inputs = {"trial_loghr": "0", "trial_se": "1", "true_hr": true_hr}
    found = oracle.evaluate("no-borrowing", inputs, ["events_needed"], 20)["events_needed"]
    assert found == (events if events <= 1_000_000 else None)
