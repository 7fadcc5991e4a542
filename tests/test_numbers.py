"""The promises about numbers: what goes in exactly, how results round, and what is left undisturbed."""

import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal, localcontext
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import mp

import loghr_exact as lx
from loghr_exact.numeric.rounding import round_ends


def robust():
    return lx.Normal("-0.4", sd="0.1").robustify(borrow_weight="0.8", vague=lx.Normal(0, sd=2))


@pytest.mark.parametrize(
    ("given_value", "exact"),
    [
        *((form, Fraction(1, 25)) for form in ("0.04", " 4E-2 ", "1/25", ".04", Decimal("0.04"), Fraction(1, 25))),
        *((form, Fraction(0.04)) for form in (0.04, np.float64(0.04), mpmath.mpf(0.04))),
        (np.float32(0.1), Fraction(13421773, 2**27)),
        (np.int8(-3), -3),
        ("−0.5", Fraction(-1, 2)),
    ],
)
def test_an_input_is_exactly_its_number(given_value, exact):
    assert lx.Normal(given_value, sd=1).mean(exact=True) == exact


def test_rational_results():
    posterior = lx.commensurate(lx.Normal("-0.30", var="0.04"), precision=100).update(lx.Estimate("-0.25", se="0.20"))
    assert posterior.mean(exact=True) == posterior.median(exact=True) == Fraction(-49, 180)
    assert posterior.cdf("-49/180", exact=True) == Fraction(1, 2)
    twins = lx.Mixture([("0.3", lx.Normal(-1, sd=1)), ("0.7", lx.Normal(1, sd=1))]).update(lx.Estimate(0, se=1))
    assert twins.weights(exact=True) == [Fraction(3, 10), Fraction(7, 10)]
    with pytest.raises(ValueError, match="rational"):
        posterior.std(exact=True)


@given(st.fractions(Fraction(-4), Fraction(4)), st.integers(-1090, 1030))
def test_a_ball_rounds_to_the_nearest_double_down_to_the_subnormals(mantissa, power):
    number = mantissa * Fraction(2) ** power
    with flint.ctx.workprec(400):
        ends = round_ends(flint.arb(flint.fmpq(number.numerator, number.denominator)), None)
    nearest = float(number) if abs(number) < 2**1024 - 2**970 else math.copysign(math.inf, mantissa)
    assert ends == (nearest, nearest)


def test_a_thousand_digits_and_a_vast_exponent():
    wide = mpmath.mp.clone()
    wide.dps = 1030
    assert lx.Normal(0, sd=1).cdf("0.3", digits=1000) == Decimal(wide.nstr(wide.ncdf(wide.mpf("0.3")), 1000))
    assert lx.Normal(0, sd=1).sf(10**8, digits=30) == Decimal(mp.nstr(mp.ncdf(-(10**8)), 30))
    assert lx.Normal(0, sd="3e-9").logcdf("-0.1") == float(mp.log(mp.ncdf(mp.mpf(-(10**8)) / 3)))
    assert (lx.Normal(1000, sd=1).hr.median(), lx.Normal(-1000, sd=1).hr.median()) == (math.inf, 0)


def test_exact_zeros_get_their_answer():
    symmetric = lx.Mixture([("0.5", lx.Normal(-1, sd="1e-3")), ("0.5", lx.Normal(1, sd="1e-3"))])
    lopsided = lx.Mixture([("0.5", lx.Normal(-1, sd=1)), ("0.5", lx.Normal(2, sd=2))])
    for digits in (None, 30):
        assert symmetric.median(digits=digits) == lopsided.median(digits=digits) == 0
        assert lx.elicit_interval(1, 2, level="0.9").interval("0.9", digits=digits)[0] == 0
    studies = [lx.Estimate(centre, se="0.2") for centre in ("-0.3", "0.3")]
    balanced = lx.map_prior(studies, overall=lx.Normal(0, sd=2), heterogeneity=lx.HalfNormal(scale="0.5"))
    assert (balanced.mean(), balanced.median(digits=20), balanced.mode()) == (0, 0, 0)


def test_a_tiny_value_is_not_taken_for_zero():
    nearly = lx.Mixture([("1e-900", lx.Normal(-50, sd=1)), (1, lx.Normal(0, sd=1))])
    assert nearly.median(digits=5) == Decimal("-1.2533e-900")
    fainter = lx.Mixture([("0.5", lx.Normal(0, sd=1)), ("0.25", lx.Normal(-300, sd=1)), ("0.25", lx.Normal(301, sd=1))])
    assert fainter.median() == 0
    # Its true median is near -1e-19546, beyond the highest working precision. It must be refused, not called 0.
    with pytest.raises(lx.PrecisionError):
        fainter.median(digits=5)


def test_ties_go_to_even():
    assert lx.elicit_interval("0.75", "1.25", level="0.95").hr.interval(digits=1) == (Decimal("0.8"), Decimal(1))
    assert lx.elicit_interval("0.65", "1.25", level="0.95").hr.interval(digits=2)[1] == Decimal("1.2")
    assert lx.Normal("0.125", sd=1).mean(digits=2) == Decimal("0.12")
    # 0.2 + 0.8 / 2 in doubles is a tie, less a term of 1e-6000.
    tie = (1 + Fraction(0.2)) / 2
    above = lx.Normal(2, sd="0.012").robustify(borrow_weight=0.2, vague=lx.Normal(0, sd=2)).sf(0)
    assert abs(Fraction(above) - tie) <= Fraction(math.ulp(0.6)) / 2


def test_the_callers_settings_are_neither_used_nor_changed():
    expected = robust().ppf("0.3", digits=40)
    with flint.ctx.workprec(20), mpmath.workdps(5), localcontext(prec=3):
        assert robust().ppf("0.3", digits=40) == expected
        assert (flint.ctx.prec, mpmath.mp.dps) == (20, 5)


def test_threads_at_different_precisions():
    prior = robust()
    jobs = [(f"0.{n}", digits) for n in range(1, 40) for digits in (None, 30, 300)]
    alone = [robust().ppf(p, digits=digits) for p, digits in jobs]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda job: prior.ppf(job[0], digits=job[1]), jobs)) == alone


def test_distributions_are_immutable_and_can_be_pickled():
    studies = [lx.Estimate.from_hr(0.7, 0.5, 0.98), lx.Estimate(-0.1, events=200)]
    meta = lx.map_prior(studies, overall=lx.no_borrowing(), heterogeneity=lx.HalfCauchy(scale=0.3))
    elicited = lx.elicit_interval(0.5, 1.1, level=0.9)
    for prior in (robust(), meta, elicited, lx.commensurate(elicited, precision={1: 0.5, 9: 0.5})):
        posterior = prior.update(studies[0]).flip().hr
        copy = pickle.loads(pickle.dumps(posterior))
        assert copy == posterior and copy.mean() == posterior.mean()
        with pytest.raises(AttributeError):
            prior.mean = 0


def test_closed_forms_load_no_heavy_library():
    code = (
        "import sys, loghr_exact as lx; from loghr_exact.cli.main import main;"
        "lx.Normal(0, sd=1).robustify(borrow_weight=0.5, vague=lx.Normal(1, sd=2)).interval();"
        "main('eval normal prior_mean=0 prior_sd=1 trial_loghr=0 trial_se=1'.split());"
        "sys.exit(', '.join({'sympy', 'numpy', 'scipy', 'matplotlib', 'mpmath'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
