"""Nested integrals go by a continuous prior's own Gauss rule where that has the digits, and else by its panels."""

import contextlib

import numpy as np
import pytest
from flint import arb, ctx

import loghr_exact as lx
from loghr_exact.evaluation.exact import Case
from loghr_exact.numeric.arrays import ARRAYS
from loghr_exact.numeric.balls import Balls
from loghr_exact.numeric.gauss import gauss_rule, sharpened
from loghr_exact.numeric.ops import Undecided
from loghr_exact.numeric.quadrature import Rule
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import find_output

ROBUST = {"borrow_weight": "0.7", "vague_mean": 0, "vague_sd": 2}
LOOKS = {"look_events_1": 90, "look_events_2": 200, "look_events_3": 310, "look_futility_prob_1": "0.2"}
MANY_STUDIES = {f"study_loghr_{j}": f"-0.{20 + 7 * j % 23}" for j in range(1, 13)}
MANY_STUDIES |= {f"study_se_{j}": f"0.{9 + j:02}" for j in range(1, 13)}


def ball(model, output, gauss_order, **inputs):
    case = Case.read(model, MODELS[model].example_inputs | inputs)
    with ctx.workprec(96):
        return find_output(output).compute(case.analysis(Balls(96, 64, gauss_order=gauss_order)))


def test_sharpened_weights_give_a_normals_moments_beyond_a_doubles_digits():
    def columns(ops):
        return lambda x: [-x * x / 2 - ops.log(2 * ops.pi) / 2, x]

    edges = np.linspace(-12, 12, 7)[:, None]
    with ctx.workprec(96):
        wide = Balls(96, 64).wide
        rule = sharpened(gauss_rule(Rule(ARRAYS, edges, columns(ARRAYS)), 30), wide, edges, columns(wide))
        for power, moment in ((0, 1), (2, 1), (6, 15), (12, 10395)):
            integral, *highest = rule.weights @ rule.nodes**power
            assert abs(integral / moment - 1) < 1e-20
            assert all(abs(coefficient / moment) < 1e-20 for coefficient in highest)
        # Of the orthonormal polynomials, that of degree 29 has the leading coefficient 1 / √29!.
        assert float((rule.weights[2] @ rule.nodes**29) ** 2 / arb.fac_ui(29)) == pytest.approx(1)
        assert float((rule.weights[1] @ rule.nodes**28) ** 2 / arb.fac_ui(28)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "output", "order", "inputs"),
    [
        ("map", "ess_elir", 128, ROBUST),
        ("map", "bias", 72, ROBUST | {"trial_events": 200}),
        ("map", "average_type_1_error", 72, ROBUST | LOOKS | {"benefit": "above"}),
        ("map", "calibrated_success_prob", 72, LOOKS | {"max_type_1_error": "0.03"}),
        ("map", "power", 128, MANY_STUDIES | LOOKS),
        ("map-halfcauchy", "assurance", 128, ROBUST | LOOKS),
        ("commensurate-gamma", "coverage", 72, ROBUST | LOOKS),
        ("power-beta", "mse", 72, {"trial_events": 200}),
    ],
)
def test_the_gauss_rule_has_a_doubles_digits_and_agrees_with_the_panels(model, output, order, inputs):
    by_gauss, by_panels = (ball(model, output, nodes, true_hr="0.8", **inputs) for nodes in (order, 0))
    assert by_gauss.rel_accuracy_bits() >= 55
    assert by_gauss.overlaps(by_panels)


@pytest.mark.parametrize("true_hr", ["0.8", "3", "40"])
def test_too_few_nodes_give_a_wide_ball_or_none_but_never_a_wrong_one(true_hr):
    inputs = MANY_STUDIES | {"trial_events": 200, "true_hr": true_hr}
    by_panels, found = ball("map", "bias", 0, **inputs), []
    for order in (12, 24, 48, 72, 128):
        with contextlib.suppress(Undecided):
            found.append(ball("map", "bias", order, **inputs))
    assert found
    assert all(by_gauss.overlaps(by_panels) for by_gauss in found)


def test_a_true_effect_beyond_the_gauss_rule_is_left_to_the_panels():
    inputs = MODELS["map"].example_inputs | {"heterogeneity_scale": "0.02", "trial_events": 2000, "true_hr": 1000}
    assert lx.evaluate("map", "bias", **inputs)["bias"] == float(
        lx.evaluate("map", "bias", digits=20, **inputs)["bias"]
    )


def test_an_average_type_1_error_from_far_beyond_the_null_keeps_its_digits():
    inputs = {"trial_events": 400, "design_mean": "1.5", "design_sd": "0.02"}
    found = lx.evaluate("no-borrowing", "average_type_1_error,assurance", **inputs)
    assert 0 < found["assurance"] < 1e-50
    assert found["average_type_1_error"] == pytest.approx(found["assurance"], rel=1e-15, abs=0)
