"""A few normals whose cdf is close to that of many. Nothing is random."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.wide import Array
from .mixture import BELOW
from .tabulated import QUADRATURE_ERROR, Table

_POINTS, _POINTS_PER_COMPONENT = 60, 8
_OUTERMOST_SDS = 5.5
"""The points reach as far into the tails as this does under a normal: 2e-8."""
_SPREADS = 1.0, 1.7
"""For each start, how much it favours the light ends of the table with components of their own."""
_TRIAL_STEPS, _STEPS, _LEVELLINGS, _LEVELLING_STEPS = 20, 150, 8, 6
_FIRST_DAMPING, _MOST_DAMPING = 1e-3, 1e3
_STALLED = 1e-4
"""A step that lessens the sum of squares by less than this share ends the descent."""
_LONGEST_STEP = 2.0
_PROBE = 0.1
"""The share of a step over which the curvature along it is measured."""


def _points(table: Table, count: int) -> Array:
    """Roughly the quantiles at evenly spaced normal scores, so that every part with weight has points in it."""
    scores = np.linspace(-_OUTERMOST_SDS, _OUTERMOST_SDS, count)
    places = (table.means + table.sds * scores[:, None]).ravel()
    order = np.argsort(places, kind="stable")
    below = np.cumsum((table.weights * special.softmax(-(scores**2) / 2)[:, None]).ravel()[order])
    # Half the points are evenly spaced in probability, where the difference of the cdfs is largest.
    levels = np.concatenate([special.ndtr(scores[::2]), np.linspace(0, 1, count // 2 + 2)[1:-1]])
    return np.unique(places[order][np.searchsorted(below, levels * below[-1])])


def _merged(table: Table, order: Array, count: int, spread: float) -> Table:
    """Cut the table, in this order, into slices of given weights, and make one normal of each."""
    weights, means, sds = (column[order] for column in table)
    cuts = special.ndtr(spread * special.ndtri(np.linspace(0, 1, count + 1)))
    reached = np.concatenate([[0], np.cumsum(weights) / weights.sum()])
    shares = np.diff(np.clip(reached, cuts[:-1, None], cuts[1:, None]), axis=1) / np.diff(cuts)[:, None]
    centres = shares @ means
    # Averaging the logs keeps a heavy tail from deciding the sd.
    widths = np.exp((shares * np.log(np.hypot(sds, means - centres[:, None]))).sum(axis=1))
    return Table(np.diff(cuts), centres, widths)


def _starts(table: Table, count: int) -> Iterator[Table]:
    for key in (table.sds, table.means):
        for spread in _SPREADS:
            yield _merged(table, np.argsort(key, kind="stable"), count, spread)


class _Fit:
    """Least squares on the cdf, by Levenberg–Marquardt steps with geodesic acceleration (Transtrum and Sethna 2012)."""

    def __init__(self, points: Array, target: Array, start: Table) -> None:
        self.points, self.target, self.table = points[:, None], target, start
        self.emphasis, self.damping = np.ones(len(points)), _FIRST_DAMPING

    def gaps(self, table: Table) -> Array:
        tails = kernels.normal_tail(ARRAYS, table.means, table.sds, self.points, BELOW)
        return np.asarray(np.asarray(tails) @ table.weights - self.target)

    def largest_gap(self) -> float:
        return float(np.abs(self.gaps(self.table)).max())

    def _moved(self, step: Array) -> Table:
        """A step is in log weights, in means as multiples of their sds, and in log sds."""
        (weights, means, sds), (heavier, further, wider) = self.table, step.reshape(3, -1)
        weights = weights * np.exp(heavier)
        return Table(weights / weights.sum(), means + further * sds, sds * np.exp(wider))

    def _slopes(self) -> Array:
        weights, means, sds = self.table
        tails, densities = map(np.asarray, kernels.normal_tail_and_density(ARRAYS, means, sds, self.points, BELOW))
        slopes = [tails - (tails @ weights)[:, None], -densities * sds, densities * (means - self.points)]
        return np.concatenate([slope * weights for slope in slopes], axis=1)

    def descend(self, steps: int) -> "_Fit":
        gaps = self.emphasis * self.gaps(self.table)
        for _ in range(steps):
            slopes = self.emphasis[:, None] * self._slopes()
            curvatures, directions = np.linalg.eigh(slopes.T @ slopes)
            along, squares = directions.T @ slopes.T, gaps @ gaps
            while True:
                if self.damping > _MOST_DAMPING or squares < QUADRATURE_ERROR**2:
                    self.damping = _FIRST_DAMPING
                    return self
                solver = -directions / (np.abs(curvatures) + self.damping)
                step = solver @ (along @ gaps)
                bend = (self.emphasis * self.gaps(self._moved(_PROBE * step)) - gaps) / _PROBE - slopes @ step
                step += solver @ (along @ bend) / _PROBE
                table = self._moved(step)
                after = self.emphasis * self.gaps(table)
                if np.abs(step).max() < _LONGEST_STEP and after @ after < squares:
                    break
                self.damping *= 3
            self.table, gaps, self.damping = table, after, self.damping / 5
            if gaps @ gaps > (1 - _STALLED) * squares:
                break
        return self

    def levelled(self) -> Table:
        """Lawson's reweighting, which moves least squares towards the least largest difference."""
        best, least = self.table, self.largest_gap()
        for _ in range(_LEVELLINGS):
            self.emphasis = self.emphasis * np.sqrt(np.abs(self.gaps(self.table)) + least / 10 + QUADRATURE_ERROR)
            self.emphasis /= self.emphasis.max()
            if (gap := self.descend(_LEVELLING_STEPS).largest_gap()) < least:
                best, least = self.table, gap
        return best


@np.errstate(all="ignore")
def fit(table: Table, count: int) -> Table:
    """This many normals, the heaviest first."""
    points = _points(table, _POINTS + _POINTS_PER_COMPONENT * count)
    # What floats do not reach is so wide that half of it lies on each side.
    target = table.cdf_and_density(points)[0] + table.missing / 2
    trials = [_Fit(points, target, start).descend(_TRIAL_STEPS) for start in _starts(table, count)]
    best = min(trials, key=_Fit.largest_gap).descend(_STEPS).levelled()
    return Table(*(column[np.argsort(-best.weights, kind="stable")] for column in best))
