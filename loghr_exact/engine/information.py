"""The information in a distribution, by each definition of an effective sample size."""

import math
from functools import reduce

import numpy as np

from ..errors import NotApplicableError
from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Undecided
from ..numeric.quadrature import rule_over
from ..numeric.roots import stretched
from ..numeric.wide import Array
from .continuum import Continuum
from .mixture import Mixture
from .mode import mode
from .parts import Normal, improper
from .search import grid_over
from .sharing import MANY_NODES

_PANEL_SDS = 5
"""The widest first panel, in sd of a part. Balls on a Gauss rule have dear nodes, and start from twice this."""
_SPARE_SDS = 2
"""The integrand is z² times a density, and so fades a little later than the density does."""


def _check_proper(mixture: Mixture) -> None:
    if not mixture.is_proper:
        improper()


def moment(mixture: Mixture) -> Num:
    ops = mixture.ops
    return ops.zero if mixture.var is math.inf else kernels.normal_information(ops, mixture.var)


@np.errstate(all="ignore")
def elir(mixture: Mixture) -> Num:
    if mixture.only_normal or not mixture.proper:
        return moment(mixture)
    _check_proper(mixture)
    wide = mixture.ops.wide
    if wide.rigorous and wide.gauss_order:  # This integral reaches far out, where few Gauss rules hold.
        families = [part.family for _, part in mixture.terms if isinstance(part, Continuum)]
        if wide.gauss_order < MANY_NODES or not all(family.has_thin_tails(wide) for family in families):
            raise Undecided
    spread = mixture.converted(wide)

    mixture.check_resolves(mixture.outline[0].mean)
    bulk = mixture.converted(ARRAYS).outline[0]
    centre, scale = (wide.cast(np.asarray(x)) for x in (bulk.mean, bulk.sd))
    # A power-law tail takes a panel for each doubling of θ, and only a few on a stretched scale.
    stretches = not mixture.has_variance

    def integrand(u: Array) -> list[Array]:
        points, stretch = stretched(wide, u, centre, scale) if stretches else (u, 1)
        three_a_panel = np.asarray(points)[:, :: wide.order // 3]
        density, slope = spread.sampled(three_a_panel).expect(kernels.density_and_slope, points)
        if wide.rigorous:  # Far out, a density that is too small to count cannot be told from 0.
            density = wide.where(density > 0, density, wide.point(wide.maximum(density, wide.zero)))
        return [np.asarray(kernels.information_integrand(wide, density + wide.tiny, slope) * stretch)]

    # Past this many sd a normal adds nothing at the tolerance asked for.
    reach = math.sqrt(-2 * math.log(float(wide.tolerance))) + _SPARE_SDS
    edges = grid_over(mixture, _PANEL_SDS * (2 if wide.rigorous and wide.gauss_order else 1), reach)
    rule = rule_over(wide, "theta", np.arcsinh((edges - bulk.mean) / bulk.sd) if stretches else edges, integrand)
    return mixture.ops.from_wide(rule.integral(lambda columns: columns[:, :, 0]))


def morita(mixture: Mixture) -> Num:
    ops = mixture.ops
    _check_proper(mixture)
    if not all(type(part) is Normal for _, part in mixture.terms):
        raise NotApplicableError("it needs a finite mixture: a continuous prior has no widest component")
    if mixture.only_normal:
        at_mode = moment(mixture)
    else:
        peak = mode(mixture)
        mixture.check_resolves(peak)
        at_mode = kernels.local_information(ops, *mixture.expect(kernels.density_derivatives, peak))
    # A weight that has underflowed is still there; one that is 0 has a log of -inf.
    present = [ops.rigorous or mixture.weights.log(index) > -math.inf for index in mixture.live]
    variances = [ops.where(there, part.var, 0) for there, (_, part) in zip(present, mixture.terms, strict=True)]
    return kernels.morita_information(ops, at_mode, reduce(ops.maximum, variances))
