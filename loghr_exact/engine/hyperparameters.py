"""What a continuous model says of its other unknowns. Under robustification: given that the trial borrows."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..errors import NotApplicableError
from ..numeric.ops import Num, Ops
from ..numeric.roots import Guess, solve
from ..numeric.wide import Array
from .continuum import Continuum
from .families import Nodes
from .measure import Measure
from .meta_analysis import MetaAnalysis
from .mixture import BELOW, Mixture
from .parts import Normal

_FLOAT_REACH = 100.0
"""Past this offset a float quantile would integrate into overflow."""
_RESOLUTION_IN_WIDTHS = 100
"""A log tail is smoother than the density's peak, so its finest feature is taken as this many widths of the peak."""


def _unchanged(ops: Ops, value: Num) -> Num:
    return value


def _transform(part: Continuum, name: str) -> tuple[Callable[[Ops, Num], Num], int]:
    """From the hyperparameter that has the density to the one named, and whether that rises (1) or falls (-1)."""
    quantity = part.family.quantity
    if name == quantity.name:
        return _unchanged, 1
    if quantity.as_counterpart is None:
        raise NotApplicableError(f"this prior has a {quantity.name}, and no {name}")
    return quantity.as_counterpart, -1


def mean(part: Continuum, name: str) -> Num:
    ops, (transform, direction) = part.ops, _transform(part, name)
    # The counterpart of an sd is a strength of borrowing, and the reverse.
    is_sd = part.family.quantity.is_sd == (direction == 1)
    if not (part.has_moment(1) if is_sd else part.family.has_mean_strength(ops)):
        return math.inf
    wide = part.measure.ops
    return ops.exp(ops.from_wide(part.measure.log_expect(lambda nodes: wide.log(transform(wide, nodes.value)))))


def _edges_of_tail(measure: Measure, at: Array, turn: int) -> Array:
    """The rule's edges on one side of the offset `at`, as distances from it that rise to exactly 0."""
    distances = np.minimum(turn * (measure.rule.edges[::turn] - np.nan_to_num(at.astype(float))), 0)
    in_tail = distances[: 1 + (distances < 0).sum(axis=0).max()]
    # One more edge at each end leaves a panel even where `at` lies beyond all the rule's edges.
    return np.concatenate([in_tail[:1] - 1, in_tail, np.zeros_like(in_tail[:1])])


def _log_tail_excess(offset: Num, part: Continuum, probability: Num, side: int) -> tuple[Num, Num]:
    """Log of the tail at `offset` over the probability wanted, signed so that it rises; and its slope."""
    ops, measure = part.ops, part.measure
    at, turn = np.atleast_1d(measure.ops.cast(offset)), int(side)
    if ops.every(ops.is_nan(offset)):
        return offset, offset
    edges = _edges_of_tail(measure, at, turn)
    log_tail = measure.log_integral(lambda away: measure.nodes(at + turn * away).log_weight, edges)
    with np.errstate(all="ignore"):
        slope = measure.ops.exp(measure.nodes(at).log_weight - measure.log_total - log_tail)
    return side * (ops.from_wide(log_tail) - ops.log(probability)), ops.from_wide(slope)


def _rough_quantile(measure: Measure, probability: Num, side: Num) -> Array:
    """The offset of the node at which the weights, summed from that side, reach the probability."""
    nodes, log_weight = measure.surveyed()
    weights, offsets = np.broadcast_arrays(measure.rule.weights * np.exp(log_weight), np.asarray(nodes.offset))
    weights, offsets = (
        column.reshape(-1, *column.shape[2:])[:: 1 if side > 0 else -1] for column in (weights, offsets)
    )
    index = np.minimum((weights.cumsum(axis=0) < probability).sum(axis=0), len(weights) - 1)
    return np.asarray(np.take_along_axis(offsets, index[None], 0)[0])


def _guess(part: Continuum, probability: Num, side: Num) -> Guess:
    ops, measure = part.ops, part.measure
    width, in_floats = ops.minimum(part.family.width, ops.one), not (ops.rigorous or ops.recorder)
    start = _rough_quantile(measure, probability, side) if in_floats else np.asarray(measure.peak.offset)
    return Guess(ops.from_wide(start), width, _RESOLUTION_IN_WIDTHS * width)


def quantile(part: Continuum, name: str, probability: Num, side: int = BELOW) -> Num:
    ops, measure, (transform, direction) = part.ops, part.measure, _transform(part, name)
    if ops.holds(2 * probability > 1):  # The smaller tail keeps its digits.
        probability, side = 1 - probability, -side
    offset = solve(ops, _log_tail_excess, _guess, part, probability, side * direction)
    if not ops.rigorous:
        offset = ops.where(abs(offset) > _FLOAT_REACH, ops.nan, offset)
    return transform(ops, ops.from_wide(np.asarray(measure.nodes(np.atleast_1d(measure.ops.cast(offset))).value)))


def _effect(index: int | None, measure: Measure, nodes: Nodes) -> Normal:
    ops, family = measure.ops, measure.family
    overall, link_var = Normal(ops, nodes.anchor_mean, nodes.anchor_var), family.link_var(ops, nodes.value)
    return MetaAnalysis(overall, link_var, family.studies, measure.estimate).effect(index)


def overall_effect(part: Continuum) -> Mixture:
    bounded = part.family.anchor is not None or part.family.hyperprior.has_upper_bound
    return Mixture.of(part.viewed(partial(_effect, None), bounded))


def study_effect(part: Continuum, index: int) -> Mixture:
    return Mixture.of(part.viewed(partial(_effect, index), bounded=True, own=part.family.studies[index]))
