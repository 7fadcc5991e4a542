"""`fast=True` gives the exact path's values to the array path's digits, and its shapes, ends and errors."""

import math
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import loghr_exact as lx
from loghr_exact.objects import fast

VAGUE, TRIAL = lx.Normal(0, sd=2), lx.Estimate("-0.25", se="0.2")
STUDIES = [lx.Estimate("-0.6", se="0.1"), lx.Estimate("-0.05", se="0.14")]
MIXTURE = lx.Mixture([("0.8", lx.Normal("-0.4", sd="0.1")), ("0.2", VAGUE)])
MAP = lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=lx.HalfNormal(scale="0.5"))
FINITE = {
    "mixture": MIXTURE,
    "in conflict": MIXTURE.update(lx.Estimate(4, se="0.1")),
    "flat, updated": lx.no_borrowing().update(TRIAL),
    "known heterogeneity": lx.map_prior(STUDIES, overall=VAGUE, heterogeneity="0.2"),
}
CONTINUOUS = {
    "robust posterior": MAP.robustify(borrow_weight="0.7", vague=VAGUE).update(TRIAL).flip(),
    "heavy tail": lx.commensurate(STUDIES[0], link_sd=lx.HalfCauchy(scale=1)),
    "predictive": MAP.predictive(events=200),
    "study effect": MAP.update(TRIAL).study_effect(1),
}
AT_POINTS = "pdf", "logpdf", "cdf", "sf", "logcdf", "logsf"


@pytest.mark.parametrize("name", [*FINITE, *CONTINUOUS])
def test_each_function_has_its_digits_among_many_points(name):
    distribution, tolerance = (FINITE[name], 1e-12) if name in FINITE else (CONTINUOUS[name], 1e-10)
    thetas, shares = np.append(np.linspace(-1.5, 1, 399), 9), np.append(np.linspace(0.01, 0.99, 399), 1e-12)
    asked = [(distribution, m, thetas) for m in AT_POINTS] + [(distribution.hr, "pdf", np.exp(thetas))]
    asked += [(distribution, "ppf", shares), (distribution.hr, "isf", shares)]
    for of, method, points in asked:
        found, near_zero = getattr(of, method)(points, fast=True), tolerance if method in ("ppf", "logpdf") else 1e-300
        assert found[::133] == pytest.approx(getattr(of, method)(points[::133]), rel=tolerance, abs=near_zero), method


def test_ordinary_points_stay_off_the_exact_path(monkeypatch):
    monkeypatch.setattr(fast._PointBatch, "exact_results", lambda *_: pytest.fail("went by the exact path"))
    for distribution in (*FINITE.values(), *CONTINUOUS.values()):
        assert np.all(np.diff(distribution.ppf(np.linspace(0.01, 0.99, 30), fast=True)) > 0)
        assert np.all(distribution.hr.pdf(["0.9", 1, Fraction(3, 2)], fast=True) >= 0)
    assert np.all(np.diff(MAP.hyperparameter().ppf([0.1, 0.5, 0.9], fast=True)) > 0)
    assert 0 < lx.Design(MAP, looks=[100, 200]).power(0.7, fast=True) < 1


@pytest.mark.parametrize("method", [*AT_POINTS, "ppf", "isf"])
@pytest.mark.parametrize("of", [MIXTURE, MIXTURE.hr, MAP.hr], ids=["mixture", "hr", "map"])
def test_the_ends_are_those_of_the_exact_path(of, method):
    ends = [0, 1] if method in ("ppf", "isf") else [-math.inf, math.inf, *([-2, 0] if of is not MIXTURE else [])]
    for points in (ends, np.array(ends)):
        assert getattr(of, method)(points, fast=True).tolist() == getattr(of, method)(ends).tolist()


@pytest.mark.parametrize(
    "points",
    [0.3, "0.3", Decimal("0.3"), np.float32(0.3), np.array(0.3), [], [[0.1], [0.2]], np.full((2, 0), 0.5), (0, 1)],
    ids=repr,
)
def test_the_shape_and_type_are_kept(points):
    found, exact = MIXTURE.ppf(points, fast=True), MIXTURE.ppf(points)
    assert type(found) is type(exact) and np.shape(found) == np.shape(exact)
    assert found == pytest.approx(exact, rel=1e-12)


def test_a_transposed_array_keeps_its_order():
    points = np.arange(6).reshape(2, 3).T
    assert MIXTURE.sf(points, fast=True) == pytest.approx(MIXTURE.sf(points), rel=1e-12)


LOOKS = lx.Design(MIXTURE, looks=[lx.Look(events=100, futility_prob="0.3"), 200])


@pytest.mark.parametrize(
    ("method", "points"),
    [
        (MIXTURE.cdf, np.array([0, math.nan])),
        (MIXTURE.cdf, np.ma.array([0, 1], mask=[False, True])),
        (MIXTURE.cdf, [0.5, True]),
        (MIXTURE.cdf, np.array([True])),
        (MIXTURE.cdf, np.array([1j])),
        (MIXTURE.cdf, [0.5, "half"]),
        (MIXTURE.cdf, [[1, 2], [3]]),
        (MIXTURE.cdf, None),
        (MIXTURE.hr.cdf, np.array([-1e305])),
        (MIXTURE.ppf, np.array([0.5, 1.5, -1])),
        (MAP.hyperparameter().ppf, [0.5, 1]),
        (lx.no_borrowing().pdf, [0.5]),
        (lx.commensurate(STUDIES[0], precision=0).ppf, [0.3]),
        (LOOKS.power, np.array([0.5, 0])),
        (LOOKS.power, math.inf),
        (LOOKS.bias, [0.5, -1]),
        (lambda hr, **how: LOOKS.conditional_power(hr, trial=lx.Estimate(0, events=200), **how), [0.5]),
    ],
)
def test_the_errors_are_those_of_the_exact_path(method, points):
    with pytest.raises(lx.LoghrError) as exact:
        method(points)
    with pytest.raises(lx.LoghrError) as found:
        method(points, fast=True)
    assert (found.type, str(found.value)) == (exact.type, str(exact.value))


@pytest.mark.parametrize(
    ("method", "other"),
    [
        (MIXTURE.pdf, {"digits": 5}),
        (MIXTURE.ppf, {"exact": True}),
        (MAP.hyperparameter().ppf, {"digits": 5}),
        (LOOKS.power, {"digits": 5}),
    ],
)
def test_it_refuses_digits_and_exact(method, other):
    with pytest.raises(lx.InputError, match="give fast=True or"):
        method(0.5, fast=True, **other)


def test_a_design_and_a_hyperparameter_under_a_map_prior():
    design, ratios = lx.Design(MAP, events=200, benefit="above"), [0.8, 1.5]
    for method in (design.power, design.coverage, MAP.update(TRIAL).hyperparameter().ppf):
        points = [0.01, 0.8] if method.__name__ == "ppf" else ratios
        assert method(points, fast=True) == pytest.approx(method(points), rel=1e-10, abs=0)


def test_memory_is_flat():
    def overhead(count):
        points = np.linspace(-2, 2, count)
        tracemalloc.start()
        results = MIXTURE.cdf(points, fast=True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - results.nbytes

    assert overhead(4 * 10**6) < 1.5 * overhead(10**6)
