"""The root finder, on equations whose roots are known."""

import math

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from loghr_exact.numeric.arrays import ARRAYS
from loghr_exact.numeric.balls import Balls
from loghr_exact.numeric.floats import FLOATS
from loghr_exact.numeric.ops import Undecided
from loghr_exact.numeric.roots import Guess, separate, solve, solve_between

BITS = 200


@pytest.fixture
def balls():
    with ctx.workprec(BITS), np.errstate(all="ignore"):
        yield Balls(BITS, BITS)


def cube(x, target):
    return x * x * x - target, 3 * x * x


def near_one(*_):
    return Guess(1.0, 1.0, 1.0)


@pytest.mark.parametrize("ops", [FLOATS, ARRAYS], ids=["floats", "arrays"])
@pytest.mark.parametrize("root", [1.25, -3.0, 1e30, -1e30])
def test_a_root_near_or_far_from_the_guess(ops, root):
    assert solve(ops, cube, near_one, ops.cast(root**3)) == pytest.approx(root, rel=1e-15, abs=0)


@np.errstate(all="ignore")
def test_each_row_gets_its_own_root_or_nan():
    def arctan(x, target):
        return np.arctan(x) - target, 1 / (1 + x * x)

    # From this far out, Newton's method alone runs away. No angle is as large as 2.
    found = solve(ARRAYS, arctan, lambda _: Guess(ARRAYS.cast(30), 1, 1), np.array([0.5, -1.5, 2]))
    assert found == pytest.approx([math.tan(0.5), math.tan(-1.5), math.nan], rel=1e-13, abs=0, nan_ok=True)


def test_balls_enclose_the_root_narrowly(balls):
    root = solve(balls, cube, near_one, fmpq(2))
    assert (root * root * root).contains(2) and root.rel_accuracy_bits() > BITS - 20


def test_balls_find_a_root_beyond_the_range_of_floats(balls):
    root = solve(balls, cube, lambda target: Guess(target / 10**799, target / 10**799, 1), fmpq(10) ** 1200)
    assert root.overlaps(arb(10) ** 400) and root.rel_accuracy_bits() > BITS - 20


def test_a_root_that_cannot_be_proved_is_not_returned(balls):
    with pytest.raises(Undecided):
        solve(balls, cube, near_one, fmpq(0))


@pytest.mark.parametrize("bug", [TypeError, ValueError, AttributeError])
def test_a_bug_that_only_floats_meet_surfaces(balls, bug):
    def faulty(x, target):
        if type(target) is float:
            raise bug
        return cube(x, target)

    for ops in (balls, ARRAYS):
        with pytest.raises(bug):
            solve(ops, faulty, near_one, ops.cast(2))


def test_a_root_far_from_its_bracket_is_refused(balls):
    assert solve_between(balls, cube, arb(1), arb(3), fmpq(8)).contains(2)

    def seen_otherwise_by_floats(x):
        return x - (1.5 if type(x) is float else 50), 1

    with pytest.raises(Undecided):
        solve_between(balls, seen_otherwise_by_floats, arb(1), arb(2))


def cluster(x, gap):
    """It rises through 0.3 ± gap, and falls through 0.3."""
    offset = (10 * x - 3) / 10
    return offset * (offset * offset - gap * gap), 3 * offset * offset - gap * gap


def test_a_bracket_with_a_steady_slope_is_left_whole(balls):
    for ops in (balls, ARRAYS):
        low, high = ops.cast(2), ops.cast(2.25)
        assert separate(ops, cube, low, high, ops.cast(9)) == [(low, high)]


@pytest.mark.parametrize("gap", [fmpq(1, 10), fmpq(1, 10**9)], ids=str)
def test_balls_separate_a_cluster_that_floats_give_up(balls, gap):
    roots = [solve_between(balls, cluster, *ends, gap) for ends in separate(balls, cluster, arb(0), arb(1), gap)]
    assert len(roots) == 2
    assert roots[0].overlaps(arb(fmpq(3, 10) - gap)) and roots[1].overlaps(arb(fmpq(3, 10) + gap))
    with pytest.raises(Undecided):
        separate(ARRAYS, cluster, ARRAYS.zero, ARRAYS.one, ARRAYS.cast(gap))
