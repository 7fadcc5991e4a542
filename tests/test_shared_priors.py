"""Rows under one continuous prior share its Gauss rule, and lose no digit by it."""

import math

import numpy as np
import pytest
from scipy import special
from support import CONTINUOUS

import loghr_exact as lx
from loghr_exact.engine.measure import Measure
from loghr_exact.evaluation import batch
from loghr_exact.numeric.arrays import ARRAYS
from loghr_exact.numeric.gauss import gauss_rule
from loghr_exact.numeric.quadrature import Rule
from loghr_exact.spec.layout import layout_of
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable, select

ROWS = 900
RANDOM = np.random.default_rng(14)
ORDINARY = {"trial_loghr": RANDOM.normal(-0.3, 0.3, ROWS), "trial_se": RANDOM.uniform(0.1, 0.3, ROWS)}
ROBUST = {"borrow_weight": 0.8, "vague_mean": 0, "vague_sd": 2}
OUTPUTS = "mean", "sd", "lower", "prob_below", "log_prob_above", "success", "conflict_p"
HARD = [(-0.3, 0.2), (-0.3, 1e-3), (2, 10), (1.5, 0.1), (-3, 0.1), (8, 0.3), (-0.02, 1e-3)]


def example(model):
    return {name: float(text) for name, text in MODELS[model].example_inputs.items()}


@pytest.fixture
def rows_with_panels(monkeypatch):
    """The number of rows of each posterior that gets adaptive panels."""
    counts, rule = [], Measure.rule.compute

    def counted(measure):
        counts.extend([np.size(measure.estimate.mean)] if measure.estimate else [])
        return rule(measure)

    monkeypatch.setattr(Measure.rule, "compute", counted)
    return counts


def test_the_gauss_rule_of_a_normal_density_is_hermites():
    panels = Rule(ARRAYS, np.array([[-1.0], [1.0]]), lambda x: [-x * x / 2 - math.log(2 * math.pi) / 2, x])
    rule, (nodes, weights) = gauss_rule(panels, 48), special.roots_hermitenorm(48)
    assert rule.nodes == pytest.approx(nodes, rel=1e-12, abs=0)
    assert rule.weights[0] == pytest.approx(weights / weights.sum(), rel=1e-11, abs=0)


@pytest.mark.parametrize("model", CONTINUOUS)
def test_ordinary_rows_share_the_rule(model, rows_with_panels):
    trials = {name: np.tile(column, 3) for name, column in ORDINARY.items()}
    lx.evaluate_arrays(model, OUTPUTS, **example(model), **ROBUST, **trials)
    assert sum(rows_with_panels) < ROWS / 2


@pytest.mark.parametrize("number", range(len(CONTINUOUS)), ids=CONTINUOUS)
def test_hard_rows_among_ordinary_ones_have_the_exact_values(number):
    model = CONTINUOUS[number]
    inputs = example(model) | (ROBUST if number % 2 else {})
    trials = {name: np.append(hard, ORDINARY[name]) for name, hard in zip(ORDINARY, np.transpose(HARD), strict=True)}
    found = lx.evaluate_arrays(model, OUTPUTS, **inputs, **trials)
    for row, (estimate, se) in enumerate(HARD):
        exact = lx.evaluate(model, OUTPUTS, **inputs, trial_loghr=estimate, trial_se=se)
        for name in OUTPUTS:
            scale = exact["sd"] if name in ("mean", "lower") else 0
            assert found[name][row] == pytest.approx(exact[name], rel=1e-10, abs=1e-10 * scale), (name, estimate, se)


def test_weight_far_beyond_the_last_node_is_not_missed():
    """The likelihood is flat over the rule's nodes, and rises by exp(5000) where this prior has exp(-3500) left."""
    inputs = example("map-halft") | {"heterogeneity_scale": 1e-3, "heterogeneity_df": 1000, "trial_se": 0.1}
    estimates = np.append(15.0, ORDINARY["trial_loghr"])
    found = lx.evaluate_arrays("map-halft", "mean", **inputs, trial_loghr=estimates)["mean"][0]
    assert found == pytest.approx(lx.evaluate("map-halft", "mean", **inputs, trial_loghr=15)["mean"], rel=1e-10)


def test_every_output_is_what_it_is_without_sharing(monkeypatch):
    trials = {name: column[:3] for name, column in ORDINARY.items()}
    inputs = example("map") | ROBUST | {"true_hr": 0.7, "max_type_1_error": 0.03}
    inputs |= {"trial_loghr": np.append(trials["trial_loghr"], 4), "trial_se": np.append(trials["trial_se"], 0.2)}
    names = [output.name for output in applicable(layout_of("map", frozenset(inputs)))]
    apart = lx.evaluate_arrays("map", names, **inputs)
    monkeypatch.setattr(batch, "fewest_rows", lambda order: 1)
    for name, values in lx.evaluate_arrays("map", names, **inputs).items():
        assert values == pytest.approx(apart[name], rel=1e-10, abs=0, nan_ok=True), name


@pytest.mark.parametrize("scales", [[0.5], [0.5, 0.25, 0.125]])
def test_columns_that_repeat_a_prior_share_it(scales, rows_with_panels):
    inputs = {name: np.full(ROWS, value) for name, value in example("map").items()}
    found = lx.evaluate_arrays("map", "mean", **inputs | {"heterogeneity_scale": np.resize(scales, ROWS)}, **ORDINARY)
    assert sum(rows_with_panels) < ROWS / 10
    for row, scale in enumerate(scales):
        alone = example("map") | {"heterogeneity_scale": scale} | {name: c[row] for name, c in ORDINARY.items()}
        assert found["mean"][row] == pytest.approx(lx.evaluate("map", "mean", **alone)["mean"], rel=1e-10)


def test_the_first_bad_row_is_the_one_named():
    lower = np.full(5000, 0.5)
    lower[[7, 2500]] = 0.95
    with pytest.raises(lx.InputError, match=r"at position \[7\]"):
        lx.evaluate_arrays("map", "mean", **example("map"), trial_hr=0.7, trial_hr_lower=lower, trial_hr_upper=0.9)


def test_progress_adds_up_over_several_stretches(monkeypatch):
    monkeypatch.setattr(batch, "ROWS_A_STRETCH", 400)
    columns = {name: np.float64(value) for name, value in example("map").items()} | ORDINARY
    layout, told = layout_of("map", frozenset(columns)), []
    found = batch.Batch(layout, columns, (ROWS,), str).results(select(layout, ("mean", "hr_mean")), told.append)
    assert sum(told) == ROWS and all(np.isfinite(values).all() for values in found.values())


def test_a_curve_of_bias_has_the_values_of_its_points():
    inputs, ratios = example("map") | ROBUST | {"trial_events": 300}, [0.5, 0.9, 1.4, 1e-5]
    curve = lx.evaluate_arrays("map", ["bias", "mse"], **inputs, true_hr=ratios)
    own_panels = lx.evaluate_arrays("map", ["bias", "mse"], **inputs | {"trial_events": [300] * 4}, true_hr=ratios)
    for name, values in curve.items():
        assert values == pytest.approx(own_panels[name], rel=1e-10, abs=1e-12)
