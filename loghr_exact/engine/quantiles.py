"""Quantiles of the full mixture."""

from ..generated import kernels
from ..numeric.ops import Num
from ..numeric.roots import Apart, Guess, solve, stretched
from .mixture import ABOVE, BELOW, Mixture


def excess(x: Num, mixture: Mixture, probability: Num, side: Num, with_density: bool = True) -> tuple[Num, Num]:
    """How far the tail at x is past `probability`, signed so that it rises with x; and the density."""
    whole, remainder, density = mixture.split_tail(x, side, with_density)
    return side * ((whole - probability) + remainder), density


def excess_alone(x: Num, mixture: Mixture, probability: Num, side: Num) -> Num:
    return excess(x, mixture, probability, side, False)[0]


def density_at(x: Num, mixture: Mixture, *_: Num) -> Num:
    return mixture.average([part.density(x) for _, part in mixture.terms])


_EXCESS_APART = Apart(excess_alone, density_at)


def guess_quantile(mixture: Mixture, probability: Num, side: Num) -> Guess:
    bulk, resolution = mixture.outline
    return Guess(bulk.expect(kernels.normal_quantile, probability, side), bulk.sd, resolution)


def _far_excess(u: Num, mixture: Mixture, probability: Num, side: Num, centre: Num, scale: Num) -> tuple[Num, Num]:
    """Under a heavy tail a quantile may lie hundreds of orders of magnitude out, so the search stretches its scale."""
    x, stretch = stretched(mixture.ops, u, centre, scale)
    value, density = excess(x, mixture, probability, side)
    return value, density * stretch


def _guess_far(mixture: Mixture, probability: Num, side: Num, centre: Num, scale: Num) -> Guess:
    return Guess(-side * mixture.ops.one, 4 * mixture.ops.one, mixture.outline[1] / scale)


def quantile(mixture: Mixture, probability: Num, side: int = BELOW) -> Num:
    """The point with this probability on that side."""
    if mixture.ops.holds(2 * probability > 1):
        probability, side = 1 - probability, -side
    return _in_smaller_tail(mixture, probability, side)


def _in_smaller_tail(mixture: Mixture, probability: Num, side: int) -> Num:
    ops = mixture.ops
    if ops.every(2 * probability == 1) and mixture.symmetric_about is not None:
        return mixture.symmetric_about
    if normal := mixture.only_normal:
        return normal.expect(kernels.normal_quantile, probability, side)
    if not mixture.has_variance and mixture.is_proper and ops.holds(4 * probability < 1):
        bulk = mixture.outline[0]
        place = ops.point(bulk.mean), ops.point(bulk.sd)
        return stretched(ops, solve(ops, _far_excess, _guess_far, mixture, probability, side, *place), *place)[0]
    return solve(ops, excess, guess_quantile, mixture, probability, side, apart=_EXCESS_APART)


def median(mixture: Mixture) -> Num:
    return quantile(mixture, mixture.ops.one / 2)


def lower(mixture: Mixture, level: Num) -> Num:
    return _in_smaller_tail(mixture, kernels.central_tail(mixture.ops, level), BELOW)


def upper(mixture: Mixture, level: Num) -> Num:
    return _in_smaller_tail(mixture, kernels.central_tail(mixture.ops, level), ABOVE)
