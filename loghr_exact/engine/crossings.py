"""The precision at which a decision first changes. It may change back, so the precisions are scanned."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.roots import solve_between
from ..numeric.scan import first_crossing
from . import priors
from .decisions import DECISION_NOISE, Criterion, least_margin
from .mixture import Mixture
from .parts import Normal

_MARGIN_NOISE = 1e-13
"""The rounding noise of a finite mixture's margin, as a share of the criterion's smaller tail."""
_LOG_PRECISION_GRID = 8 * np.sinh(np.linspace(-4.3, 4.3, 345))[:, None]
"""Steps of 0.2 around the data's own precision, widening out to 128 orders of magnitude on each side."""


class Linked(NamedTuple):
    """A commensurate analysis with its precision left open."""

    history: Normal
    estimate: Normal
    robustification: tuple[Num, Normal] | tuple[()]
    """The borrow weight and the vague part, if any."""

    def converted(self, ops: Ops) -> "Linked":
        history, estimate = self.history.converted(ops), self.estimate.converted(ops)
        if not self.robustification:
            return Linked(history, estimate, ())
        borrow_weight, vague = self.robustification
        return Linked(history, estimate, (ops.cast(borrow_weight), vague.converted(ops)))

    def posterior(self, precision: Num) -> Mixture:
        prior = Mixture.of(priors.commensurate(self.history, precision))
        return (prior.robustify(*self.robustification) if self.robustification else prior).update(self.estimate)


def _margin_along_precision(
    log_precision: Num, linked: Linked, criterion: Criterion, direction: Num
) -> tuple[Num, Num]:
    (history, estimate, _), ops = linked, linked.history.ops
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
def tipping_precision(linked: Linked, criteria: Sequence[Criterion]) -> Num | None:
    """The smallest positive precision at which the decision changes, if there is one."""
    ops, rough = linked.history.ops, linked.converted(ARRAYS)
    rough_criteria = [criterion.converted(ARRAYS) for criterion in criteria]
    grid = _LOG_PRECISION_GRID - ARRAYS.log(rough.history.predictive(rough.estimate.var).var)
    bracket, directions, first_sign = first_crossing(
        lambda points: least_margin(rough.posterior(np.exp(points)), rough_criteria), grid, _MARGIN_NOISE
    )
    direction = ops.from_wide(directions)
    if ops.holds(ops.is_nan(direction)):
        raise Undecided
    # A margin whose limit is lost in the noise could still cross there, where no scan can place it.
    for end in [ops.zero, math.inf] if ops.holds(direction == 0) else [ops.zero]:
        limit = least_margin(linked.posterior(end), criteria)
        ops.check_sign(limit, DECISION_NOISE)
        if ops.holds(ops.sign(limit) * ops.from_wide(first_sign) < 0):
            raise Undecided
    if ops.holds(direction == 0):
        return None
    # Of the criteria that are not met at the bracket's failing end, the last to be met, or the first to fail.
    rising = ops.holds(direction > 0)
    failing_end = rough.posterior(np.exp(bracket.low if rising else bracket.high))
    roots = [
        solve_between(ops, _margin_along_precision, *map(ops.from_wide, bracket), linked, criterion, direction)
        for criterion, rough_criterion in zip(criteria, rough_criteria, strict=True)
        if ops.holds(ops.from_wide(np.asarray(rough_criterion.margin(failing_end))) < 0)
    ]
    return ops.exp(reduce(ops.maximum if rising else ops.minimum, roots))
