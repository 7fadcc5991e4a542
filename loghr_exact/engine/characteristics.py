"""How an analysis behaves over repeated trials: bias, mean squared error, coverage and the average type I error."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.floats import has_rows
from ..numeric.ops import Num
from ..numeric.quadrature import rule_over
from ..numeric.scan import merged
from ..numeric.wide import Array, RowsDiffer
from .boundaries import Stops
from .continuum import Continuum
from .decisions import Criterion
from .looks import Design
from .mixture import ABOVE, BELOW, Mixture, total
from .parts import Normal
from .paths import Paths
from .quantiles import density_at
from .search import FADED, grid_over
from .together import critical_values

PANEL_SES, _PANELS_A_SIDE = 4, 3
_SCORE_EDGES = np.arange(-_PANELS_A_SIDE, _PANELS_A_SIDE + 1.0) * PANEL_SES
"""The first panels, in se from the true effect. The rule refines them where the borrowing changes quickly."""
_FARTHEST_SCORE = 500
"""In se from 0. Further out, scores are measured from the true effect, which keeps their digits."""
_WIDEST_CURVE = 64
"""In se. True effects that lie further apart have too little in common to be integrated together."""
LEAST_BIAS = 1 / 64
"""In se. The error of a smaller bias, whose integrand cancels, is judged against this."""
_LEAST_INTEGRAL = float(ARRAYS.tiny / ARRAYS.tolerance)
"""Below this, the terms of an integral in floats have begun to underflow."""
_FROM_THE_NULL = -np.array([[0], [2], [4], [8], [16]])
"""The first edges, in se of the last look: the power falls on that scale."""
_LEAST_USUAL_ERROR = 1e-6
"""True effects that cannot matter to an average type I error this large are at first left out."""


@np.errstate(all="ignore")
def bias_and_mse(prior: Mixture, estimate_var: Num, effect: Num, known: dict[object, Array]) -> tuple[Num, Num]:
    """Of the posterior mean. `known` has what other true effects have left, for this prior and variance."""
    ops = prior.ops
    if not prior.proper:
        return ops.zero, estimate_var
    if len(prior.proper) == 1 and type(normal := prior.parts[prior.proper[0]]) is Normal:
        return kernels.normal_error(ops, normal.mean, normal.var, effect, estimate_var)
    ops.check_resolves([effect], [estimate_var])
    wide = ops.wide
    sampling = Normal(ops, effect, estimate_var).converted(wide)
    common = _common_edges(prior, Normal(ops, effect, estimate_var))
    origin, shift = (sampling.mean, wide.zero) if common is None else (wide.zero, sampling.mean / sampling.sd)

    def posterior_means(score: Array) -> Array:
        return np.asarray(prior.converted(wide).update(Normal(wide, origin + sampling.sd * score, sampling.var)).mean)

    def columns(score: Array) -> list[Array]:
        is_remembered = ops.rigorous and common is not None
        means = remembered(posterior_means, score, known) if is_remembered else posterior_means(score)
        error, density = means - sampling.mean, wide.norm_pdf(score - shift)
        return [error * density, error * error * density / sampling.sd]

    rule = rule_over(wide, "score", (_SCORE_EDGES if common is None else common)[:, None], columns)
    bias = ops.from_wide(rule.integral(lambda at: at[:, :, 0], floor=sampling.sd * LEAST_BIAS))
    return bias, ops.from_wide(rule.integral(lambda at: at[:, :, 1]) * sampling.sd)


def shared_scores(prior: Mixture, sampling: Normal) -> tuple[int, int] | None:
    """Round numbers of se from 0 about the true effects, so that a curve shares its panels and their posteriors."""
    ops = prior.ops
    if ops.recorder or has_rows([prior, sampling.var]):
        return None
    if not ops.holds(abs(sampling.mean) < _FARTHEST_SCORE * sampling.sd):
        return None
    scores = np.asarray(sampling.mean / sampling.sd).astype(float)
    if np.ptp(scores) > _WIDEST_CURVE:
        raise RowsDiffer(scores < (scores.min() + scores.max()) / 2)
    return math.floor(scores.min() / PANEL_SES) * PANEL_SES, math.ceil(scores.max() / PANEL_SES) * PANEL_SES


def _common_edges(prior: Mixture, sampling: Normal) -> Array | None:
    """In se from 0."""
    if (scores := shared_scores(prior, sampling)) is None:
        return None
    return np.arange(scores[0] + _SCORE_EDGES[0], scores[1] + _SCORE_EDGES[-1] + 1, PANEL_SES)


def remembered(function: Callable[[Array], Array], nodes: Array, known: dict[object, Array]) -> Array:
    """The function of balls by panel, node and row. The exact path asks for one true effect after another."""
    keys = [(panel.flat[0].mid().man_exp(), panel.flat[-1].mid().man_exp()) for panel in nodes]
    if new := [index for index, key in enumerate(keys) if key not in known]:
        known.update(zip([keys[index] for index in new], function(nodes[new]), strict=True))
    return np.stack([known[key] for key in keys])


def covering_estimates(prior: Mixture, variances: Sequence[Num], effect: Num, level: Num) -> list[tuple[Num, Num]]:
    """The interval covers the effect between the estimate that puts its upper end there and that of its lower end."""
    ops, outside = prior.ops, kernels.central_tail(prior.ops, level)
    ends = critical_values(prior, [(var, Criterion(effect, p)) for var in variances for p in (1 - outside, outside)])
    intervals = list(zip(ends[::2], ends[1::2], strict=True))
    if ops.recorder:
        for low, high in intervals:
            ops.recorder.label(outside=outside, lowest_covering=low, highest_covering=high)
    return intervals


def chance_between(sampling: Normal, low: Num, high: Num) -> Num:
    ops = sampling.ops
    side = ops.where(low + high > 2 * sampling.mean, ABOVE, BELOW)  # The smaller tails keep their digits.
    tail_at_high, tail_at_low = sampling.tail(high, side), sampling.tail(low, side)
    if ops.recorder:
        ops.recorder.label(smaller_side=side, tail_at_highest=tail_at_high, tail_at_lowest=tail_at_low)
    return side * (tail_at_high - tail_at_low)


def coverage(prior: Mixture, estimate_var: Num, effect: Num, level: Num) -> Num:
    ((low, high),) = covering_estimates(prior, [estimate_var], effect, level)
    prior.ops.check_resolves([effect], [estimate_var])
    return chance_between(Normal(prior.ops, effect, estimate_var), low, high)


def _cut_at(edges: Array, cut: float) -> Array:
    """Those above the cut, and the cut. A sliver that this leaves joins the next panel."""
    kept = edges[edges > cut]
    is_sliver = len(kept) > 1 and 2 * (kept[0] - cut) < kept[1] - kept[0]
    return np.append(cut, kept[int(is_sliver) :])[:, None]


@np.errstate(all="ignore")
def average_type_1_error(design: Design, truth: Mixture, null: Num) -> Num:
    """The power, averaged over the true effects above the null."""
    ops, wide = truth.ops, truth.ops.wide
    on_null_side = truth.tail(null, ABOVE)
    if all(look.success is None for look in design.looks):
        return ops.zero
    truth.check_resolves(null)
    # Each node here sums over all the truth's panels, and a far quantile may have left it thousands.
    truth = truth.with_parts([part.rebuilt(ops) if isinstance(part, Continuum) else part for part in truth.parts])
    se = np.sqrt(ARRAYS.cast(design.looks[-1].var))
    landmarks = np.minimum(ARRAYS.cast(null) - grid_over(truth, math.sqrt(wide.order), FADED), 0)
    edges = merged(landmarks, _FROM_THE_NULL * 2 ** np.round(np.log2(se)))  # The landmarks are at powers of 2 as well.

    def averaged(edges: Array, goes_on: bool) -> Num:
        def compute(paths: Paths) -> Stops:
            def columns(distance: Array) -> list[Array]:
                effect = wide.cast(null) - distance
                density = density_at(effect, truth.converted(wide))
                return [np.asarray(paths.success(wide, effect, wide.zero) * density)]

            rule = rule_over(wide, "distance", edges, columns, (goes_on, False), (-math.inf, 0.0))
            false_success = ops.from_wide(rule.integral(lambda at: at[:, :, 0]))
            ops.check_sign(false_success, _LEAST_INTEGRAL)
            return {(0, BELOW): ops.quotient(false_success, on_null_side)}

        return design.power(design.established(truth, compute, null))

    if ops.rigorous:
        # Far from the null the power is dear to compute, and is less than the looks' own chances put together.
        reach = math.sqrt(-2 * math.log(float(wide.tolerance) * _LEAST_USUAL_ERROR))
        able = [(look.success, ops.sqrt(look.var)) for look in design.looks if look.success is not None]
        cut = min(float(null - boundary) - reach * float(sd) for boundary, sd in able)
        if cut < 0:
            near = averaged(_cut_at(edges, cut), goes_on=False)
            end = null - ops.cast(cut)
            left_out = total(Normal(ops, end, sd * sd).tail(boundary, BELOW) for boundary, sd in able)
            if left_out < wide.tolerance * near:
                return near + left_out * wide.unit_error
    return averaged(edges, goes_on=True)
