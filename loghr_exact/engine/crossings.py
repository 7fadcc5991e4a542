"""Where a decision first changes along precision or trial size. Neither need be monotone, so both are scanned."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops, Undecided, convert
from ..numeric.roots import solve_between
from ..numeric.scan import beyond_noise, first_crossing
from ..numeric.wide import Array
from . import priors
from .decisions import Criterion
from .mixture import BELOW, Mixture
from .parts import Normal

MOST_EVENTS = 1_000_000
_MARGIN_NOISE = 1e-13
_EVENTS_GRID = np.unique(np.round(np.geomspace(1, MOST_EVENTS, 400)))[:, None]
_LOG_PRECISION_GRID = 8 * np.sinh(np.linspace(-4.3, 4.3, 345))[:, None]
"""Steps of 0.2 around the data's own precision, widening out to 128 orders of magnitude on each side."""


class Linked(NamedTuple):
    """A commensurate analysis with its precision left open."""

    history: Normal
    estimate: Normal
    criterion: Criterion
    robustification: tuple[Num, ...]

    def converted(self, ops: Ops) -> "Linked":
        return Linked(*(convert(ops, field) for field in self[:3]), tuple(convert(ops, x) for x in self[3]))  # type: ignore[call-arg]

    def posterior(self, precision: Num) -> Mixture:
        prior = Mixture.of(priors.commensurate(self.history, precision))
        return (prior.robustify(*self.robustification) if self.robustification else prior).update(self.estimate)


def _margin_along_precision(log_precision: Num, linked: Linked, direction: Num) -> tuple[Num, Num]:
    (history, estimate, criterion, _), ops = linked, linked.history.ops
    precision = ops.exp(log_precision)
    posterior = linked.posterior(precision)
    margin = criterion.margin(posterior)
    slope = kernels.precision_slope(
        ops,
        *(history.mean, history.var, precision, estimate.mean, estimate.var, criterion.threshold),
        *(posterior.weights.values[0], margin + criterion.probability),
    )
    return direction * margin, direction * slope


@np.errstate(all="ignore")
def tipping_precision(linked: Linked) -> Num | None:
    """The smallest positive precision at which the criterion is just met, if there is one."""
    ops, rough = linked.history.ops, linked.converted(ARRAYS)
    grid = _LOG_PRECISION_GRID - np.log(rough.history.predictive(rough.estimate.var).var)
    noise = _MARGIN_NOISE * np.minimum(rough.criterion.probability, 1 - rough.criterion.probability)

    def margins(points: Array) -> Array:
        return beyond_noise(rough.criterion.margin(rough.posterior(np.exp(points))) + 0 * points, noise)

    bracket, direction = first_crossing(margins, grid)
    direction = ops.from_wide(direction)
    if ops.rigorous:
        # A margin whose limit is lost in the noise could still cross there, where no scan can place it.
        ends = [(ops.zero, 0), *([(math.inf, -1)] if direction == 0 else [])]
        scanned = margins(grid)
        if any(ops.sign(linked.criterion.margin(linked.posterior(end))) * scanned[i].item() < 0 for end, i in ends):
            raise Undecided
    if ops.holds(direction == 0):
        return None
    return ops.exp(solve_between(ops, _margin_along_precision, *map(ops.from_wide, bracket), linked, direction))


@np.errstate(all="ignore")
def events_needed(
    prior: Mixture, criteria: Sequence[Criterion], true_effect: Num, target_power: Num, allocation: Num
) -> Num | None:
    """The fewest events that give the target power, if any number up to MOST_EVENTS does."""

    def margin(ops: Ops, events: Num) -> Num:
        # The power is reached exactly when the estimate at that quantile still succeeds: no root is needed.
        effect, target, share = (
            x if ops is prior.ops else ops.cast(x) for x in (true_effect, target_power, allocation)
        )
        sampling = Normal(ops, effect, kernels.events_variance(ops, events, share))
        estimate = Normal(ops, sampling.expect(kernels.normal_quantile, target, BELOW), sampling.var)
        posterior = prior.converted(ops).update(estimate)
        return reduce(ops.minimum, [criterion.converted(ops).margin(posterior) for criterion in criteria])

    ops = prior.ops
    if ops.holds(ops.sign(margin(ops, ops.one)) >= 0):
        return ops.one
    for most in (1000, 30_000, MOST_EVENTS):  # Most answers are small, and large trials cost the most to scan.
        grid = _EVENTS_GRID[_EVENTS_GRID[:, 0] <= most]
        (low, high), direction = first_crossing(lambda events: margin(ARRAYS, events), grid)
        if direction.all():
            break
    if ops.holds(ops.from_wide(direction) == 0):
        return None
    while (high - low > 0.5).any():
        (low, high), found = first_crossing(lambda events: margin(ARRAYS, events), np.linspace(low, high, 9))
        direction = direction * found
    # Floats have placed the crossing; the caller's own numbers decide between the whole numbers around it.
    nearest = ops.from_wide(np.where(direction > 0, np.round(low), np.nan))
    if ops.rigorous and not ops.is_nan(nearest):
        nearest = ops.one * math.floor(float(nearest))
    return nearest + ops.where(ops.sign(margin(ops, nearest)) >= 0, 0, 1)
