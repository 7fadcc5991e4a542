"""A few normals whose cdf is close to that of many. Nothing is random."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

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
_TRIAL_STEPS, _STEPS = 200, 1500
"""The most steps of least squares from each start, and then from the best of them."""
_LEVELLINGS, _LEVELLING_STEPS = 8, 60
_LONGEST_STEP = 10
"""Of one descent. It keeps weights and sds within the range of doubles."""
_STALLED = 1e-4
"""A step that lessens the sum of squares by less than this share ends the descent."""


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


def _moved(table: Table, step: Array) -> Table:
    """A step is in log weights, in means as multiples of their sds, and in log sds."""
    heavier, further, wider = step.clip(-_LONGEST_STEP, _LONGEST_STEP).reshape(3, -1)
    weights = table.weights * np.exp(heavier)
    return Table(weights / weights.sum(), table.means + further * table.sds, table.sds * np.exp(wider))


class _Target(NamedTuple):
    """The cdf to be matched, at a column of points."""

    points: Array
    cdf: Array

    def gaps(self, table: Table) -> Array:
        tails = kernels.normal_tail(ARRAYS, table.means, table.sds, self.points, BELOW)
        return np.asarray(np.asarray(tails) @ table.weights - self.cdf)

    def largest_gap(self, table: Table) -> float:
        return float(np.abs(self.gaps(table)).max())

    def least_squares(self, start: Table, steps: int, emphasis: Array) -> Table:
        """`emphasis` multiplies the gap at each point."""

        def residuals(step: Array) -> Array:
            return np.asarray(emphasis * self.gaps(_moved(start, step)))

        def jacobian(step: Array) -> Array:
            weights, means, sds = _moved(start, step)
            tails, densities = map(np.asarray, kernels.normal_tail_and_density(ARRAYS, means, sds, self.points, BELOW))
            slopes = [tails - (tails @ weights)[:, None], -densities * start.sds, densities * (means - self.points)]
            return np.asarray(emphasis[:, None] * np.hstack([slope * weights for slope in slopes]))

        no_step = np.zeros(3 * len(start.weights))
        # With fewer points than unknowns, Levenberg–Marquardt does not apply.
        method = "lm" if len(self.points) >= len(no_step) else "trf"
        found = optimize.least_squares(
            residuals, no_step, jacobian, method=method, x_scale=1.0, max_nfev=steps, ftol=_STALLED, gtol=1e-15
        )
        return _moved(start, found.x)

    def levelled(self, table: Table) -> Table:
        """Lawson's reweighting, which moves least squares towards the least largest difference."""
        best, emphasis = table, np.ones(len(self.points))
        for _ in range(_LEVELLINGS):
            emphasis = emphasis * np.sqrt(np.abs(self.gaps(table)) + self.largest_gap(best) / 10 + QUADRATURE_ERROR)
            emphasis /= emphasis.max()
            table = self.least_squares(table, _LEVELLING_STEPS, emphasis)
            best = min(best, table, key=self.largest_gap)
        return best


@np.errstate(all="ignore")
def fit(table: Table, count: int) -> Table:
    """This many normals, the heaviest first."""
    points = _points(table, _POINTS + _POINTS_PER_COMPONENT * count)
    # What floats do not reach is so wide that half of it lies on each side.
    target = _Target(points[:, None], table.cdf_and_density(points)[0] + table.missing / 2)
    evenly = np.ones(len(points))
    trials = [target.least_squares(start, _TRIAL_STEPS, evenly) for start in _starts(table, count)]
    best = target.levelled(target.least_squares(min(trials, key=target.largest_gap), _STEPS, evenly))
    return Table(*(column[np.argsort(-best.weights, kind="stable")] for column in best))
