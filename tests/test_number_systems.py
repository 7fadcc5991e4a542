"""Every number system offers the whole of `Ops`, and each function means the same in all of them."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from support import mp

from loghr_exact.engine.mixture import BELOW, Mixture
from loghr_exact.engine.parts import Normal
from loghr_exact.errors import InputError
from loghr_exact.numeric.arrays import ARRAYS
from loghr_exact.numeric.balls import Balls, FinalBalls
from loghr_exact.numeric.floats import FLOATS, has_rows
from loghr_exact.numeric.ops import Ops, TooClose
from loghr_exact.numeric.wide import RowsDiffer, WideOps
from loghr_exact.recording.recorder import Recorder

BITS = 96
SYSTEMS = {
    "floats": lambda: FLOATS,
    "arrays": lambda: ARRAYS,
    "balls": lambda: Balls(BITS, 64),
    "ball arrays": lambda: Balls(BITS, 64).wide,
    "recorder": lambda: Recorder({}),
}
ANY, POSITIVE, SHARES = [-20, -1.5, 0, 2**-30, 3], [2**-30, 0.25, 1, 3, 40], [2**-40, 0.25, 0.5, 0.875]
PAIRS = [(-1.5, 3), (3, -1.5), (0.25, 0.25)]
MEANINGS = {
    "cast": (lambda x: x, ANY),
    "point": (lambda x: x, ANY),
    "exp": (mp.exp, ANY),
    "expm1": (mp.expm1, ANY),
    "hazard_ratio": (mp.exp, ANY),
    "log": (mp.log, POSITIVE),
    "log1p": (mp.log1p, [-0.5, *POSITIVE]),
    "sqrt": (mp.sqrt, POSITIVE),
    "norm_pdf": (mp.npdf, ANY),
    "norm_cdf": (mp.ncdf, ANY),
    "norm_logcdf": (lambda z: mp.log(mp.ncdf(z)), [-50, *ANY]),
    "norm_ppf": (lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1), SHARES),
    "log_gamma_rest": (lambda a: mp.loggamma(a) - a * mp.log(a) + a, POSITIVE),
    "sign": (mp.sign, ANY),
    "probability": (lambda x: x, SHARES),
    "maximum": (max, PAIRS),
    "minimum": (min, PAIRS),
    "quotient": (lambda above, below: above / below, PAIRS),
    "log_blend": (lambda share, x: mp.log(1 - share + share * mp.exp(x)), [(0.25, -3), (0.5, 2**-30), (0.25, 800)]),
}


@pytest.fixture(autouse=True)
def working_precision():
    with ctx.workprec(BITS):
        yield


@pytest.fixture(params=SYSTEMS)
def ops(request, working_precision):
    return SYSTEMS[request.param]()


def numbers(ops, *values):
    return [ops.cast(value) for value in values]


def test_nothing_is_missing(ops):
    declared = {*Ops.__annotations__, *(name for name in vars(Ops) if not name.startswith("_"))}
    assert [name for name in declared if not hasattr(ops, name)] == []
    assert isinstance(ops, Ops) and isinstance(ops.wide, WideOps)
    assert (float(ops.zero), float(ops.one), float(ops.pi)) == (0, 1, math.pi)


def test_every_declared_function_has_a_meaning_here():
    assert {name for name, kind in Ops.__annotations__.items() if "Callable" in str(kind)} <= MEANINGS.keys()


@pytest.mark.parametrize("name", MEANINGS)
def test_a_function_has_its_meaning(ops, name):
    meaning, points = MEANINGS[name]
    rows = [point if isinstance(point, tuple) else (point,) for point in points]
    expected = pytest.approx([float(meaning(*map(mp.mpf, row))) for row in rows], rel=2e-13, abs=0)
    function = getattr(ops, name)
    assert [float(function(*numbers(ops, *row))) for row in rows] == expected
    if isinstance(ops, WideOps):
        assert list(map(float, function(*numbers(ops, *np.array(rows, float).T)))) == expected


def test_conditions_and_choices(ops):
    two, three = numbers(ops, 2, 3)
    for test in (ops.holds, ops.every, ops.some):
        assert (test(two < three), test(three < two)) == (True, False)
    assert (ops.exceeds(three, two), ops.exceeds(two, three), ops.exceeds(two, two)) == (True, False, False)
    assert ops.same(two, ops.cast(2)) and not ops.same(two, three)
    assert ops.is_nan(ops.nan) and not ops.is_nan(two)
    for condition, expected in ((two < three, 2), (three < two, 3)):
        assert float(ops.where(condition, two, three)) == expected
        assert float(ops.choose(condition, lambda: two, lambda: three)) == expected
    assert float(ops.from_wide(np.asarray(ops.wide.cast(2)))) == 2
    ops.require(two < three, "unused")
    with pytest.raises(InputError, match="is too large"):
        ops.require(three < two, "{} is too large", three)


@pytest.mark.parametrize("name", ["arrays", "ball arrays"])
def test_rows_keep_their_own_answers(name):
    ops = SYSTEMS[name]()
    x = ops.cast(np.array([-1.0, 4.0]))
    assert ops.some(x > 0) and not ops.every(x > 0)
    assert list(map(float, ops.sqrt(ops.where(x > 0, x, 9)))) == [3, 2]
    assert list(ops.is_nan(ops.where(x > 0, x, ops.nan))) == [True, False]
    with pytest.raises(RowsDiffer) as split:
        ops.holds(x > 0)
    assert list(split.value.mask) == [False, True]


@pytest.mark.parametrize("name", ["balls", "ball arrays"])
def test_overlapping_balls_are_not_ordered_by_guess(name):
    ops = SYSTEMS[name]()
    one, other = arb(1, 0.5), arb(1.25, 0.125)
    for pair in ((one, other), (other, one)):
        with pytest.raises(TooClose):
            ops.exceeds(*pair)
        assert ops.maximum(*pair).contains(arb(1.125).union(arb(1.5)).mid()) and ops.maximum(*pair).contains(1.5)
        assert ops.minimum(*pair).contains(0.5) and ops.minimum(*pair).contains(1.375)


def test_only_the_last_try_takes_a_narrow_ball_for_zero():
    narrow = arb(0, 2.0**-90)
    assert FinalBalls(BITS, BITS).sign(narrow) == 0
    for ops, x in ((Balls(BITS, BITS), narrow), (FinalBalls(BITS, BITS), arb(0, 0.5))):
        with pytest.raises(TooClose):
            ops.sign(x)


def robust_prior(ops):
    parts = [Normal(ops, fmpq(-2, 5), fmpq(1, 100)), Normal(ops, fmpq(0), fmpq(4))]
    return Mixture.weighted(ops, [fmpq(4, 5), fmpq(1, 5)], parts, robust=True)


def test_a_mixture_is_updated_at_an_array_of_balls():
    balls, estimates = Balls(BITS, 64), [-3.0, -0.25, 0.0, 1.5]

    def summaries(ops, estimate):
        posterior = robust_prior(balls).converted(ops).update(Normal(ops, estimate, ops.one / 25))
        at = ops.zero
        tails = posterior.tail(at, BELOW), posterior.log_tail(at, BELOW), posterior.split_tail(at, BELOW)[1]
        return posterior.mean, posterior.sd, posterior.borrow_prob(), posterior.density(at), *tails

    together = summaries(balls.wide, balls.wide.cast(np.array(estimates)))
    for row, estimate in enumerate(estimates):
        for column, alone in zip(together, summaries(balls, fmpq(*Fraction(estimate).as_integer_ratio())), strict=True):
            assert column[row].overlaps(arb(alone)) and column[row].rad() < 1e-24


def test_rows_are_found_within_objects():
    prior = robust_prior(Balls(BITS, 64)).converted(ARRAYS)
    assert not has_rows([prior, np.float64(1), np.array(1.0)])
    assert has_rows([1.0, prior.predictive(np.array([0.1]))])
