"""The highest mode: scan in floats for every candidate, solve each, keep the best."""

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num
from ..numeric.roots import solve_between
from ..numeric.scan import minima
from ..numeric.wide import Array
from .mixture import Mixture
from .search import FADED, grid_over, lowest

_MODE_SLACK = 0.05
"""More than the log density can rise between two points of the scan, which are at most 1/4 sd apart."""


def _descent(x: Num, mixture: Mixture) -> tuple[Num, Num]:
    _, slope, curvature = mixture.expect(kernels.density_derivatives, x)
    return -slope, -curvature


@np.errstate(all="ignore")
def mode(mixture: Mixture) -> Num:
    ops, rough = mixture.ops, mixture.converted(ARRAYS)
    if mixture.common_centre is not None:
        return mixture.common_centre

    def survey(points: Array) -> tuple[Array, Array, Array]:
        density, slope = rough.sampled(points).expect(kernels.density_and_slope, points)
        depth = -np.log(density)
        return -slope, depth, np.minimum(depth[:-1], depth[1:]) - _MODE_SLACK

    def refined(low: Num, high: Num) -> Num:
        centre = mixture.symmetric_about
        # A top that is flat to second order defeats Newton's method, but symmetry places it.
        if centre is not None and low <= centre <= high and ops.sign(_descent(centre, mixture)[1]) >= 0:
            return centre
        return solve_between(ops, _descent, low, high, mixture)

    # The grid follows each component until it has faded, or a trough and a mode could share one cell.
    modes = [refined(*map(ops.from_wide, bracket)) for bracket in minima(grid_over(mixture, 1 / 4, FADED), survey)]
    return modes[0] if len(modes) == 1 else lowest(ops, [(1 / mixture.density(x), x) for x in modes])[1]
