"""The scans, on functions whose minima and crossings are known. Each column of a grid is a row of its own."""

import math

import numpy as np
import pytest

from loghr_exact.numeric.scan import first_crossing, last_shortfall, lattice, merged, minima

GRID = np.linspace(0, 10, 11)[:, None]
EVENTS = np.array([1.0, 10, 100, 200, 300, 400, 1000])[:, None]


def is_within(bracket, x):
    return bool(np.all((bracket.low <= x) & (x <= bracket.high)))


def test_merged_grids_are_sorted_distinct_and_finite():
    points = merged(np.array([[3.0, 1], [1, 1], [np.inf, np.nan]]), np.array([[2.0], [1]]))
    assert points.T.tolist() == [[1, 2, 3], [1, 2, 2]]


@pytest.mark.parametrize(("mean", "sd"), [(0.3, 0.01), (-7, 3)])
def test_a_lattice_covers_each_landmark_finely(mean, sd):
    points = lattice([(0.3, 0.01), (-7, 3)], spacing=0.5, reach=4)[:, 0]
    start, end = np.searchsorted(points, [mean - 4 * sd, mean + 4 * sd])
    assert start > 0 and end < len(points)
    assert np.diff(points[start - 1 : end + 1]).max() <= 0.5 * sd


def wells(left, right, tilt=0.0):
    def survey(x):
        value = ((x - left) * (x - right)) ** 2 + tilt * x
        slope = 2 * (x - left) * (x - right) * (2 * x - left - right) + tilt
        return slope, value, np.minimum(value[:-1], value[1:]) - 10

    return survey


@pytest.mark.parametrize("places", [(2.3, 7.7), (4.2, 4.7)], ids=["apart", "within one cell"])
def test_every_minimum_that_could_be_lowest_is_bracketed(places):
    for bracket, place in zip(minima(GRID, wells(*places)), places, strict=True):
        assert is_within(bracket, place) and bracket.high - bracket.low < 0.1


def test_a_minimum_that_cannot_be_lowest_is_left_out():
    (bracket,) = minima(GRID, wells(2.3, 7.7, tilt=5))
    assert bracket.high < 2.3


def test_a_row_that_cannot_be_surveyed_is_nan():
    first, _ = minima(GRID, wells(np.array([2.3, np.nan]), 7.7))
    assert np.isnan(first.low).tolist() == [False, True]


@pytest.mark.parametrize(
    ("function", "place", "direction"),
    [
        (lambda x: x - 3.5, 3.5, 1),
        (np.cos, math.pi / 2, -1),
        (lambda x: (x - 4.3) ** 2 - 1e-8, 4.2999, -1),
        (lambda x: np.where(x < 2, 1e-15, x - 5.5), 5.5, 1),
    ],
    ids=["rising", "first of three", "a dip between two points", "noise at the start"],
)
def test_the_first_crossing(function, place, direction):
    found = first_crossing(function, GRID, 1e-13)
    assert is_within(found.bracket, place)
    assert (found.direction.item(), found.first_sign.item()) == (direction, -direction)


def test_no_crossing_is_told_from_one_that_floats_cannot_see():
    found = first_crossing(lambda x: (x - 4) ** 2 + np.array([1e-6, 0, np.nan]), GRID, 1e-13)
    np.testing.assert_equal(found.direction, [0, np.nan, np.nan])


@pytest.mark.parametrize(
    ("function", "last", "doubtful"),
    [
        (lambda n: n - 137.5, 137, []),
        (lambda n: n - 137, 136, [137]),
        (lambda n: n, 0, []),
        (lambda n: np.minimum((n - 20.5) * 1e3, (n - 270) ** 2 - 10), 273, []),
    ],
    ids=["rising", "a tie", "never short", "short again between two points"],
)
def test_the_last_shortfall(function, last, doubtful):
    shortfall, ties = last_shortfall(function, EVENTS, 1e-9, 1000)
    assert (shortfall.item(), np.unique(ties[~np.isnan(ties)]).tolist()) == (last, doubtful)
