"""Very many rows go by a straight run of the recorded steps. Each row must get the bits that the engine gives it."""

import mpmath
import numpy as np
import pytest
from scipy import special
from support import FINITE

import loghr_exact as lx
from loghr_exact.evaluation import batch
from loghr_exact.numeric.tabled_cdf import tabled_norm_cdf
from loghr_exact.recording import straight
from loghr_exact.recording.straight import StraightRun
from loghr_exact.spec.layout import layout_of
from loghr_exact.spec.selection import applicable

ROBUST = {"prior_mean": -0.4, "prior_sd": 0.1, "borrow_weight": 0.8, "vague_mean": 0, "vague_sd": 2}


@pytest.fixture
def filled(monkeypatch):
    """For each block that a straight run was tried on, whether it served."""
    verdicts, fill = [], StraightRun.fill
    monkeypatch.setattr(StraightRun, "fill", lambda *given: verdicts.append(fill(*given)) or verdicts[-1])
    return verdicts


def outcome(monkeypatch, fewest_rows, model, output, inputs):
    monkeypatch.setattr(batch, "FEWEST_ROWS_TO_RECORD", fewest_rows)
    try:
        return lx.evaluate_arrays(model, output, **inputs)[output].tobytes()
    except lx.LoghrError as error:
        return repr(error)


@pytest.mark.parametrize("model", FINITE)
def test_every_closed_form_has_the_engines_bits_on_the_vectors(model, monkeypatch, filled):
    monkeypatch.setattr(straight, "tabled_norm_cdf", special.ndtr)
    for vector in lx.vectors(model, "everything")[::11]:
        layout = layout_of(model, frozenset(vector.inputs))
        inputs = {name: np.array([value, value]) for name, value in vector.inputs.items()}
        for output in applicable(layout) if layout.components < 5 and not layout.looks else ():
            if not output.is_searched(layout):
                recorded, engine = (outcome(monkeypatch, rows, model, output.name, inputs) for rows in (1, 3))
                assert recorded == engine, (vector.id, output.name)
    assert sum(filled) > 50


@pytest.mark.parametrize(
    "odd_row",
    [{"trial_loghr": 95.0, "trial_se": 0.01}, {"trial_loghr": 1e-9, "trial_se": 1e-9}, {"borrow_weight": 1.0}],
    ids=str,
)
def test_a_row_that_takes_another_branch_sends_its_block_to_the_engine(odd_row, filled):
    size, random = batch.FEWEST_ROWS_TO_RECORD, np.random.default_rng(1)
    columns = {"trial_loghr": random.normal(-0.3, 0.3, size), "trial_se": random.uniform(0.1, 0.3, size)}
    columns["borrow_weight"] = random.uniform(0.1, 0.9, size)
    for name, value in odd_row.items():
        columns[name][-5] = value
    before = {name: column.copy() for name, column in columns.items()}
    found = lx.evaluate_arrays("normal", "mean,prob_below", **ROBUST | columns)
    assert filled.count(False) == 1 < len(filled)
    assert all((columns[name] == before[name]).all() for name in columns)
    for row in (0, 1, -5, -1):
        true = lx.evaluate("normal", "mean,prob_below", **ROBUST | {name: x[row] for name, x in columns.items()})
        assert {name: x[row] for name, x in found.items()} == pytest.approx(true, rel=1e-12, abs=0)


@pytest.mark.parametrize("row", [0, 99_998])
def test_a_bad_row_is_still_refused_by_its_place(row):
    upper = np.full(batch.FEWEST_ROWS_TO_RECORD, 0.9)
    upper[row] = 0.5
    with pytest.raises(lx.InputError, match=rf"at position \[{row}\]"):
        lx.evaluate_arrays("elicit-interval", "mean", prior_level=0.9, prior_hr_lower=0.6, prior_hr_upper=upper)


@pytest.mark.parametrize(("low", "high", "rtol"), [(-37, -20, 3e-13), (-20, -5, 1e-13), (-5, 0, 1e-14), (0, 12, 3e-16)])
def test_the_tabled_cdf_has_the_digits_of_scipys(low, high, rtol):
    z = np.random.default_rng(1).uniform(low, high, 500)
    with mpmath.workdps(40):
        true = [float(mpmath.ncdf(point)) for point in z]
    for cdf in (tabled_norm_cdf, special.ndtr):
        assert cdf(z) == pytest.approx(true, rel=rtol, abs=0)


@pytest.mark.parametrize("z", [[-37, 0, 9, 1e300, np.inf], [-37.2, 0], [-np.inf, 0], [np.nan, 0]], ids=str)
def test_the_ends_of_the_tabled_cdf(z):
    np.testing.assert_array_equal(tabled_norm_cdf(np.array(z)), special.ndtr(z))
