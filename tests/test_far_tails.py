"""Under a heavy tail, all of a far probability comes from hyperparameters beyond the first panels."""

import math

import pytest
from scipy import stats

import loghr_exact as lx
from loghr_exact.engine.measure import Measure

HISTORY = lx.Estimate("-0.36", se="0.12")


@pytest.mark.parametrize("x", [1e50, 1e60, 1e150])
def test_a_half_cauchy_link(x):
    """Far out the link sd has the density 2 / (π sd²), and E[Z; Z > 0] is 1 / √(2π)."""
    tail = 2 / math.pi / math.sqrt(2 * math.pi) / x
    for method, point, right in (("cdf", -x, tail), ("sf", x, tail), ("pdf", x, tail / x)):
        prior = lx.commensurate(HISTORY, link_sd=lx.HalfCauchy(scale=1))
        assert getattr(prior, method)(point) == pytest.approx(right, rel=1e-15, abs=0)


def test_a_nearly_improper_gamma():
    """With a history this small beside the point, θ is Student's t."""
    prior = lx.commensurate(HISTORY, precision=lx.Gamma(shape="0.001", rate="0.001"))
    assert prior.cdf(-1e50) == pytest.approx(stats.t(0.002).cdf(-1e50), rel=1e-12, abs=0)


def test_a_far_tail_leaves_no_work_for_the_average_type_1_error(monkeypatch):
    """Its integrand sums over the prior's panels at every node, so those of an earlier question would slow it."""
    expect, panels = Measure.expect, []

    def counting(measure, function, extra_axes=0, floor=0):
        if extra_axes:
            panels.append(len(measure.rule.panels.low))
        return expect(measure, function, extra_axes, floor)

    monkeypatch.setattr(Measure, "expect", counting)

    def work_after(*earlier):
        panels.clear()
        inputs = {
            "hist_mean": "-0.3",
            "hist_sd": "0.2",
            "precision_shape": "0.2",
            "precision_rate": "0.01",
            "trial_events": 300,
        }
        lx.evaluate_arrays("commensurate-gamma", [*earlier, "average_type_1_error"], level=1 - 2**-40, **inputs)
        return panels[-1]

    assert work_after("lower") == work_after()


def test_an_average_type_1_error_near_underflow_keeps_its_digits_in_arrays():
    inputs = {"prior_mean": 0.7, "prior_sd": 0.0817, "trial_se": 0.347, "threshold_hr": 1.17}
    true = lx.evaluate("normal", "average_type_1_error", **inputs)
    assert 1e-308 < true["average_type_1_error"] < 1e-290
    assert lx.evaluate_arrays("normal", "average_type_1_error", **inputs) == pytest.approx(true, rel=1e-12, abs=0)
