"""The adaptive rule, on integrals whose values are known."""

import math

import numpy as np
import pytest
from flint import arb, ctx

from loghr_exact.numeric.arrays import ARRAYS
from loghr_exact.numeric.balls import Balls
from loghr_exact.numeric.quadrature import Rule

CLOSED = False, False


def rule(function, edges=(-1, 0, 1), *reach, ops=ARRAYS):
    return Rule(ops, np.array(edges, float)[:, None], lambda x: [function(x)], *reach)


def first(columns):
    return columns[:, :, 0]


@pytest.mark.parametrize(
    ("function", "edges", "open_ends", "expected"),
    [
        (lambda x: x**7, (0, 2), CLOSED, 32),
        (lambda x: 1 / (1e-6 + x * x), (-1, 1), CLOSED, 2000 * math.atan(1000)),
        (lambda x: np.exp(-x), (0, 1), (False, True), 1),
        (np.exp, (-1, 0), (True, False), 1),
        (lambda x: np.exp(-x * x / 200), (-1, 1), (True, True), 10 * math.sqrt(2 * math.pi)),
    ],
    ids=["polynomial", "sharp peak", "grows to the right", "grows to the left", "grows both ways"],
)
def test_an_integral(function, edges, open_ends, expected):
    assert rule(function, edges, open_ends).integral(first) == pytest.approx([expected], rel=1e-11, abs=0)


@pytest.mark.parametrize(("centre", "sd", "height"), [(0, 1, -5000), (0.3, 1e-5, 5000), (40, 0.5, 0)])
def test_a_log_integral_finds_a_peak_of_any_height_width_and_place(centre, sd, height):
    found = rule(lambda x: height - ((x - centre) / sd) ** 2 / 2).log_integral()
    assert found == pytest.approx([height + math.log(sd * math.sqrt(2 * math.pi))], rel=0, abs=1e-10)


def test_a_row_that_diverges_is_nan_and_spoils_no_other():
    rates = np.array([1.0, 0.0, 2.0])
    found = rule(lambda x: np.exp(-rates * x), (0, 1), (False, True), (0, 1000)).integral(first)
    assert found == pytest.approx([1, math.nan, 0.5], rel=1e-11, abs=0, nan_ok=True)


def test_a_result_that_cancels_is_judged_against_the_floor():
    assert abs(rule(np.sin, (-3, 3), CLOSED).integral(first, floor=1).item()) < 1e-14


def test_later_integrals_start_from_the_refined_panels():
    peaked = rule(lambda x: 1 / (1e-4 + x * x), (-1, 1), CLOSED)
    total = peaked.integral(first)
    assert len(peaked.edges) > 2 and (np.diff(peaked.edges, axis=0) > 0).all()
    assert (peaked.weights * first(peaked.panels.columns)).sum() == pytest.approx(total.item(), rel=1e-14, abs=0)


def test_balls_enclose_the_true_value_narrowly():
    with ctx.workprec(160):
        ops = Balls(160, 120).wide
        (area,) = rule(lambda x: ops.exp(-x * x), ops=ops).integral(first)
        assert area.contains(arb.pi().sqrt()) and area.rad() < 2.0**-115
