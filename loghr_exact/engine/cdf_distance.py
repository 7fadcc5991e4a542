"""A bound on the largest difference between the cdfs of two tables of normals, over the whole line."""

import numpy as np

from ..numeric.wide import Array
from .tabulated import QUADRATURE_ERROR, Table

_REACH_SDS = 9
"""Beyond this a normal has 1e-19."""
_FIRST_POINTS, _MOST_HALVINGS, _MOST_CELLS = 65, 60, 2000
_SLACK = 1.01
"""A cell is halved until its bound is within this factor of a difference that does occur."""
_CRAMER = 1.062
"""By Cramér's inequality for Hermite functions, |φ‴(z)| ≤ 1.0865 √(3! / 2π) exp(−z² / 4)."""
_HERMITE = 384
"""The cubic with a function's values and slopes at both ends is within width⁴ max|f⁗| / 384 of it."""
_ROUNDING = 16 * np.finfo(float).eps


def _cubic_error(table: Table, low: Array, high: Array) -> Array:
    """In each cell, how far the cdf can be from its cubic."""
    nearest = np.maximum(0, np.maximum(low[:, None] - table.means, table.means - high[:, None])) / table.sds
    logs = 4 * (np.log(high - low)[:, None] - np.log(table.sds)) - nearest**2 / 4
    return np.asarray((np.exp(logs) * table.weights).sum(axis=1) * _CRAMER / _HERMITE)


def _in_cells(first: Table, second: Table, low: Array, high: Array) -> tuple[Array, float]:
    """A bound for each cell, and the largest difference at their ends."""
    points, places = np.unique([low, high], return_inverse=True)
    left, right = places.reshape(2, -1)
    (cdf, density), (other_cdf, other_density) = first.cdf_and_density(points), second.cdf_and_density(points)
    gap, slope, third = cdf - other_cdf, density - other_density, (high - low) / 3
    # A cubic stays between its Bézier control points.
    controls = [gap[left], gap[left] + third * slope[left], gap[right] - third * slope[right], gap[right]]
    smooth = np.abs(controls).max(axis=0) + _cubic_error(first, low, high) + _cubic_error(second, low, high)
    # Both cdfs rise, which is the better argument in a wide cell far out.
    rising = np.maximum(cdf[right] - other_cdf[left], other_cdf[right] - cdf[left])
    return np.fmin(smooth, rising), float(np.abs(gap).max())


@np.errstate(all="ignore")
def cdf_distance(first: Table, second: Table) -> float:
    """It includes what the tables leave out, and their own errors of quadrature and rounding."""
    weights, means, sds = map(np.concatenate, zip(first, second, strict=True))
    centre, scale = means[np.argmax(weights / sds)], sds[np.argmax(weights / sds)]
    # Even steps in u are even near the peak, and geometric in the tails.
    reach = np.arcsinh((np.abs(means - centre) + _REACH_SDS * sds).max() / scale)
    edges = np.linspace(-reach, reach, _FIRST_POINTS)
    cells, bound, seen = np.array([edges[:-1], edges[1:]]), 0.0, 0.0
    for halving in range(_MOST_HALVINGS + 1):
        bounds, at_ends = _in_cells(first, second, *(centre + scale * np.sinh(cells)))
        seen = max(seen, at_ends)
        loose = bounds > _SLACK * seen + QUADRATURE_ERROR
        if not loose.any() or loose.sum() > _MOST_CELLS or halving == _MOST_HALVINGS:
            break
        bound = max(bound, bounds[~loose].max(initial=0))
        low, high = cells[:, loose]
        cells = np.concatenate([[low, (low + high) / 2], [(low + high) / 2, high]], axis=1)
    rounding = _ROUNDING * (weights * np.abs(means) / sds).sum()
    return min(1.0, float(max(bound, bounds.max()) + first.missing + second.missing + QUADRATURE_ERROR + rounding))
