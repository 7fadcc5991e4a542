"""Success criteria: the decision, the critical estimate and the tipping weight."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ..generated import kernels
from ..numeric.ops import Num, Ops
from ..numeric.roots import Guess, solve
from .mixture import ABOVE, BELOW, Mixture
from .parts import Normal
from .quantiles import excess_alone

DECISION_NOISE = 1e-9
"""A float margin within this share of its criterion's smaller tail is decided exactly: 10 times an integral's error."""
TIPPING_NOISE = 1e-3
"""A tipping weight is a ratio of margins, and one within this share has cancelled three of its digits."""


class Criterion(NamedTuple):
    """Success is P(θ < threshold) > probability."""

    threshold: Num
    probability: Num

    def converted(self, ops: Ops) -> "Criterion":
        return Criterion(ops.cast(self.threshold), ops.cast(self.probability))

    def side(self, ops: Ops) -> Num:
        """The tail that is small at the boundary, and so keeps its digits."""
        return ops.choose(2 * self.probability > 1, lambda: ABOVE, lambda: BELOW)

    def smaller_tail(self, ops: Ops) -> Num:
        return ops.minimum(self.probability, 1 - self.probability)

    def margin(self, mixture: Mixture) -> Num:
        """P(θ < threshold) less the probability required."""
        if mixture.is_symmetric_about(self.threshold):
            return mixture.tail(self.threshold, BELOW) - self.probability
        ops, probability = mixture.ops, self.probability
        tail = ops.choose(2 * probability > 1, lambda: 1 - probability, lambda: probability)
        side = self.side(ops)
        margin = excess_alone(self.threshold, mixture, tail, side)
        if ops.recorder:
            ops.recorder.label(threshold=self.threshold, side=side, tail_required=tail, margin=margin)
        return margin

    def clear_margin(self, mixture: Mixture, noise: float) -> Num:
        """The margin, where its sign is beyond doubt."""
        mixture.check_resolves(self.threshold)
        margin = self.margin(mixture)
        mixture.ops.check_sign(margin, noise, self.smaller_tail(mixture.ops))
        return margin


def least_margin(mixture: Mixture, criteria: Sequence[Criterion]) -> Num:
    """Above 0 exactly where every criterion is met. Each margin is a share of its smaller tail, as its noise is."""
    ops = mixture.ops
    return reduce(ops.minimum, [criterion.margin(mixture) / criterion.smaller_tail(ops) for criterion in criteria])


def success(mixture: Mixture, criteria: Sequence[Criterion]) -> Num:
    ops = mixture.ops
    least = reduce(ops.minimum, [criterion.clear_margin(mixture, DECISION_NOISE) for criterion in criteria])
    return ops.where(ops.sign(least) > 0, ops.one, ops.zero)


def falls_short(mixture: Mixture, criterion: Criterion) -> Num:
    """1 if the probability is below the criterion's, else 0."""
    ops = mixture.ops
    return ops.where(ops.sign(-criterion.clear_margin(mixture, DECISION_NOISE)) > 0, ops.one, ops.zero)


def null_effect(ops: Ops, criteria: Sequence[Criterion]) -> Num:
    """The least beneficial threshold, where the type I error is taken."""
    return reduce(ops.maximum, [criterion.threshold for criterion in criteria])


def _shortfall(estimate: Num, prior: Mixture, estimate_var: Num, criterion: Criterion) -> tuple[Num, Num]:
    ops = prior.ops
    if ops.every(ops.is_nan(estimate)):
        return estimate, estimate
    return shortfall_with_slope(prior.update(Normal(ops, estimate, estimate_var)), estimate_var, criterion)


def shortfall_with_slope(belief: Mixture, estimate_var: Num, criterion: Criterion) -> tuple[Num, Num]:
    """How far a belief that follows from an estimate is from meeting a criterion, and how that rises with it."""
    arguments = criterion.threshold, belief.mean, criterion.side(belief.ops)
    covariance = belief.average([part.expect(kernels.tail_moment, *arguments) for _, part in belief.terms])
    return -criterion.margin(belief), -kernels.probability_slope(belief.ops, covariance, estimate_var)


def _without_borrowing(prior: Mixture, estimate_var: Num, criterion: Criterion) -> Guess:
    likelihood = Normal(prior.ops, criterion.threshold, estimate_var)
    return Guess(likelihood.expect(kernels.normal_quantile, criterion.probability, ABOVE), likelihood.sd, likelihood.sd)


def _critical(prior: Mixture, estimate_var: Num, criterion: Criterion) -> Num:
    if not prior.proper:
        return _without_borrowing(prior, estimate_var, criterion).start
    if len(prior.proper) == 1 and type(normal := prior.parts[prior.proper[0]]) is Normal:
        return kernels.normal_critical(prior.ops, normal.mean, normal.var, estimate_var, *criterion)
    critical = solve(prior.ops, _shortfall, _without_borrowing, prior, estimate_var, criterion)
    if not prior.ops.rigorous:
        prior.update(Normal(prior.ops, critical, estimate_var)).check_weights()
    return critical


def critical_value(prior: Mixture, estimate_var: Num, criteria: Sequence[Criterion]) -> Num:
    """The estimate below which every criterion is met."""
    return reduce(prior.ops.minimum, [_critical(prior, estimate_var, criterion) for criterion in criteria])


def tipping_weight(
    informative: Mixture, vague: Normal, estimate: Normal | None, criteria: Sequence[Criterion]
) -> Num | None:
    """The smallest borrow weight at which the whole rule is just met, if there is one.

    Each margin moves one way with the weight. So a criterion bounds the weights that meet it from below if the vague
    part fails it, and from above if the informative part does.
    """
    ops = informative.ops
    at_one, at_zero, log_ratio = informative, Mixture.of(vague), ops.zero
    if estimate:
        at_one, at_zero = at_one.update(estimate), at_zero.update(estimate)
        if not informative.proper:  # A flat part has no posterior weight until it has all the prior weight.
            return ops.one if ops.holds(success(at_one, criteria) != success(at_zero, criteria)) else None
        log_ratio = at_one.log_evidence - at_zero.log_evidence
    at_least, at_most = [], []
    for criterion in criteria:
        margins = criterion.clear_margin(at_one, TIPPING_NOISE), criterion.clear_margin(at_zero, TIPPING_NOISE)
        informative_sign, vague_sign = map(ops.sign, margins)
        if ops.holds(vague_sign == 0):
            at_least.append(ops.zero)
            at_most += [ops.zero] if ops.holds(informative_sign < 0) else []
        elif ops.holds(informative_sign != vague_sign):
            weight = ops.one if ops.holds(informative_sign == 0) else kernels.tipping_weight(ops, *margins, log_ratio)
            (at_most if ops.holds(vague_sign > 0) else at_least).append(weight)
        elif ops.holds(vague_sign < 0):
            return None
    if not (at_least and at_most):
        return reduce(ops.maximum, at_least) if at_least else reduce(ops.minimum, at_most) if at_most else None
    least, most = reduce(ops.maximum, at_least), reduce(ops.minimum, at_most)
    ops.check_sign(most - least, DECISION_NOISE, most)
    return least if ops.holds(ops.sign(most - least) >= 0) else None
