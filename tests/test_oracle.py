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


def answer(model, text, name):
    return oracle.evaluate(model, dict(pair.split("=") for pair in text.split()), [name], 20)[name]


def test_events_needed_is_past_the_last_shortfall():
    robust = "prior_mean=-0.51 prior_sd=0.25 borrow_weight=0.71 vague_mean=0 vague_sd=1"
    design = "true_hr=0.67 threshold_hr_1=0.7 success_prob_1=0.5 target_power=0.734"
    assert answer("normal", f"{robust} {design}", "events_needed") == 311
    assert answer("commensurate", "hist_mean=-0.27 hist_sd=0.08 precision=100 true_hr=0.88", "events_needed") == 951


def test_events_needed_sees_a_dip_of_a_few_events():
    prior = "prior_mean=-0.27 prior_sd=0.128 true_hr=0.88"
    powers = {n: answer("normal", f"{prior} trial_events={n}", "power") for n in range(1, 200)}
    target = sum(sorted(powers.values())[1:3]) / 2
    short = [n for n, power in powers.items() if power < target]
    assert 30 < min(short) < max(short) < 190
    assert answer("normal", f"{prior} target_power={target}", "events_needed") == max(short) + 1


@pytest.mark.parametrize(("first", "second"), [("", "_2"), ("_2", "")])
def test_type_1_error_is_at_the_largest_threshold(first, second):
    rule = f"threshold_hr{first}=0.8 success_prob{first}=0.5 threshold_hr{second}=1 success_prob{second}=0.975"
    assert_close(answer("no-borrowing", f"trial_events=300 {rule}", "type_1_error"), "0.025", 20)


def test_mode_is_the_higher_of_two_nearly_equal_peaks():
    first = "prior_weight_1=0.50000000000001 prior_mean_1=0.19999999 prior_sd_1=.1"
    second = "prior_weight_2=0.49999999999999 prior_mean_2=0.40000001 prior_sd_2=.1"
    assert_close(answer("mixture", f"{first} {second}", "mode"), "0.2999225353378217", 15)


@pytest.mark.parametrize(("threshold", "expected"), [("0.81", 1), ("0.8", 0), ("0.79", 0)])
def test_success_needs_every_criterion_strictly(threshold, expected):
    inputs = f"trial_hr=0.8 trial_se=0.1 threshold_hr_1={threshold} success_prob_1=0.5"
    assert answer("no-borrowing", inputs, "success") == expected


@pytest.mark.parametrize(
    ("model", "inputs", "expected"),
    [
        ("normal", "prior_mean=0 prior_sd=1 success_prob=0.5", 0),
        ("normal", "prior_mean=-1 prior_sd=1 success_prob=0.5", 0),
        ("normal", "prior_mean=1 prior_sd=1 success_prob=0.5", 0),
        ("normal", "prior_mean=0 prior_sd=1 success_prob=0.5 threshold_hr_1=1 success_prob_1=0.6", None),
        ("commensurate-halfnormal", "hist_mean=-0.3 hist_sd=0.2 link_scale=0.5 success_prob=0.5", 0),
        ("power-fixed", "hist_mean=0 hist_sd=1 discount=0 trial_loghr=-2 trial_se=1", 1),
        ("power-fixed", "hist_mean=0 hist_sd=1 discount=0 trial_loghr=-3 trial_se=1", None),
    ],
)
def test_tipping_weight_on_the_edges(model, inputs, expected):
    assert answer(model, f"{inputs} borrow_weight=0.5 vague_mean=0 vague_sd=2", "tipping_weight") == expected


@pytest.mark.parametrize(("name", "free"), [("tipping_weight", "borrow_weight"), ("tipping_precision", "precision")])
def test_the_whole_rule_tips_at_the_tipping_point(name, free):
    one = "hist_mean=-0.4 hist_sd=0.1 precision=100 trial_loghr=-0.25 trial_se=0.15"
    one += " borrow_weight=0.5 vague_mean=0 vague_sd=2"
    both = f"{one} threshold_hr_1=0.74 success_prob_1=0.5"
    point = answer("commensurate", both, name)
    assert point > answer("commensurate", one, name)
    nearby = [point * (1 + MP.mpf(step)) for step in ("-1e-18", "1e-18")]
    assert [answer("commensurate", f"{both} {free}={x}", "success") for x in nearby] == [0, 1]
