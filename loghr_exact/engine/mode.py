"""The highest mode: scan in floats for every candidate, solve each, keep the best."""

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num
from ..numeric.roots import separate, solve_between
from ..numeric.scan import minima
from ..numeric.wide import Array
from .mixture import Mixture
from .search import FADED, grid_over, lowest

_MODE_SLACK = 0.05
"""More than the log density can rise between two points of the scan, which are at most 1/4 sd apart."""
_FLAT_TOP = 1e-3
"""A top with this share of a normal's curvature costs a float mode three digits."""


def _descent(x: Num, mixture: Mixture) -> tuple[Num, Num]:
    _, slope, curvature = mixture.expect(kernels.density_derivatives, x)
    return -slope, -curvature


@np.errstate(all="ignore")
def mode(mixture: Mixture) -> Num:
    if mixture.common_centre is not None:
        return mixture.common_centre
    ops, rough = mixture.ops, mixture.converted(ARRAYS)

    def survey(points: Array) -> tuple[Array, Array, Array]:
        density, slope = rough.sampled(points).expect(kernels.density_and_slope, points)
        depth = -ARRAYS.log(density)
        return -np.asarray(slope), depth, np.minimum(depth[:-1], depth[1:]) - _MODE_SLACK

    def modes_near(low: Num, high: Num) -> list[Num]:
        centre = mixture.symmetric_about
        # A top that is flat to second order defeats Newton's method, but symmetry places it.
        if centre is not None and low <= centre <= high and ops.sign(_descent(centre, mixture)[1]) >= 0:
            return [centre]
        return [solve_between(ops, _descent, *ends, mixture) for ends in separate(ops, _descent, low, high, mixture)]

    # The grid follows each component until it has faded, or a trough and a mode could share one cell.
    brackets = minima(grid_over(mixture, 1 / 4, FADED), survey)
    modes = [x for bracket in brackets for x in modes_near(*map(ops.from_wide, bracket))]
    for x in modes if not ops.rigorous else ():
        density, _, curvature = mixture.expect(kernels.density_derivatives, x)
        ops.check_sign(curvature * mixture.outline[0].var, _FLAT_TOP, density)
    return modes[0] if len(modes) == 1 else lowest(ops, [(1 / mixture.density(x), x) for x in modes])[1]
