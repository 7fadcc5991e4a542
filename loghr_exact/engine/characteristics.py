"""How an analysis behaves over repeated trials: bias, mean squared error, coverage and the average type I error."""

import math

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num
from ..numeric.quadrature import rule_over
from ..numeric.scan import merged
from ..numeric.wide import Array
from .decisions import Criterion, critical_value
from .looks import Design, Stops
from .mixture import ABOVE, BELOW, Mixture
from .parts import Normal
from .paths import Paths
from .search import FADED, grid_over

_SCORE_EDGES = np.linspace(-12, 12, 7)
"""The first panels, in se from the true effect. The rule refines them where the borrowing changes quickly."""
_LEAST_BIAS = 1 / 64
"""In se. The error of a smaller bias, whose integrand cancels, is judged against this."""
_FROM_THE_NULL = -np.array([[0], [1], [2], [4], [8], [16]])
"""The first edges, in se of the last look: the power falls on that scale."""


@np.errstate(all="ignore")
def bias_and_mse(prior: Mixture, estimate_var: Num, effect: Num) -> tuple[Num, Num]:
    """Of the posterior mean."""
    ops = prior.ops
    if not prior.proper:
        return ops.zero, estimate_var
    if len(prior.proper) == 1 and type(normal := prior.parts[prior.proper[0]]) is Normal:
        return kernels.normal_error(ops, normal.mean, normal.var, effect, estimate_var)
    ops.check_resolves([effect], [estimate_var])
    wide = ops.wide
    sampling = Normal(ops, effect, estimate_var).converted(wide)

    def columns(score: Array) -> list[Array]:
        estimate = sampling.mean + sampling.sd * score
        posterior = prior.converted(wide).update(Normal(wide, estimate, sampling.var))
        error, density = np.asarray(posterior.mean - sampling.mean), wide.norm_pdf(score)
        return [error * density, error * error * density / sampling.sd]

    rule = rule_over(wide, "score", _SCORE_EDGES[:, None], columns)
    bias = ops.from_wide(rule.integral(lambda at: at[:, :, 0], floor=sampling.sd * _LEAST_BIAS))
    return bias, ops.from_wide(rule.integral(lambda at: at[:, :, 1]) * sampling.sd)


def coverage(prior: Mixture, estimate_var: Num, effect: Num, level: Num) -> Num:
    """The interval covers the effect between the estimate that puts its upper end there and that of its lower end."""
    ops, outside = prior.ops, kernels.central_tail(prior.ops, level)
    low, high = (critical_value(prior, estimate_var, [Criterion(effect, p)]) for p in (1 - outside, outside))
    ops.check_resolves([effect], [estimate_var])
    sampling = Normal(ops, effect, estimate_var)
    side = ops.where(low + high > 2 * effect, ABOVE, BELOW)  # The smaller tails keep their digits.
    return side * (sampling.tail(high, side) - sampling.tail(low, side))


@np.errstate(all="ignore")
def average_type_1_error(design: Design, truth: Mixture, null: Num) -> Num:
    """The power, averaged over the true effects above the null."""
    ops, wide = truth.ops, truth.ops.wide
    on_null_side = truth.tail(null, ABOVE)
    if all(look.success is None for look in design.looks):
        return ops.zero
    truth.check_resolves(null)
    se = np.sqrt(ARRAYS.cast(design.looks[-1].var))
    landmarks = np.minimum(ARRAYS.cast(null) - grid_over(truth, math.sqrt(wide.order), FADED), 0)
    edges = merged(landmarks, _FROM_THE_NULL * se)

    def compute(paths: Paths) -> Stops:
        def columns(distance: Array) -> list[Array]:
            effect, spread = wide.cast(null) - distance, truth.converted(wide)
            density = spread.average([part.expect(kernels.normal_density, effect) for _, part in spread.terms])
            return [np.asarray(paths.success(wide, effect, wide.zero) * density)]

        rule = rule_over(wide, "distance", edges, columns, (True, False), (-math.inf, 0.0))
        return {(0, BELOW): ops.quotient(ops.from_wide(rule.integral(lambda at: at[:, :, 0])), on_null_side)}

    ops.check_sign(on_null_side, float(ARRAYS.tiny / ARRAYS.tolerance))
    return design.power(design.established([null, *truth.extreme_means()], compute))
