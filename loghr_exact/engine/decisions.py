"""Success criteria: the critical estimate, operating characteristics and the tipping weight."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ..generated import kernels
from ..numeric.ops import Num, Ops
from ..numeric.roots import Guess, solve
from .mixture import ABOVE, BELOW, Mixture
from .parts import Normal
from .quantiles import excess


class Criterion(NamedTuple):
    """Success is P(θ < threshold) > probability."""

    threshold: Num
    probability: Num

    def converted(self, ops: Ops) -> "Criterion":
        return Criterion(ops.cast(self.threshold), ops.cast(self.probability))

    def side(self, ops: Ops) -> int:
        """The tail that is small at the boundary, and so keeps its digits."""
        return ABOVE if ops.holds(2 * self.probability > 1) else BELOW

    def margin(self, mixture: Mixture) -> Num:
        """P(θ < threshold) less the probability required."""
        if mixture.is_symmetric_about(self.threshold):
            return mixture.tail(self.threshold, BELOW) - self.probability
        side = self.side(mixture.ops)
        return excess(self.threshold, mixture, self.probability if side == BELOW else 1 - self.probability, side)[0]


def _shortfall(estimate: Num, prior: Mixture, estimate_var: Num, criterion: Criterion) -> tuple[Num, Num]:
    ops = prior.ops
    if ops.every(ops.is_nan(estimate)):
        return estimate, estimate
    posterior = prior.update(Normal(ops, estimate, estimate_var))
    arguments = criterion.threshold, posterior.mean, criterion.side(ops)
    covariance = posterior.average([part.expect(kernels.tail_moment, *arguments) for _, part in posterior.terms])
    return -criterion.margin(posterior), -kernels.probability_slope(ops, covariance, estimate_var)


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


def power(ops: Ops, critical: Num, estimate_var: Num, true_effect: Num) -> Num:
    return Normal(ops, true_effect, estimate_var).tail(critical, BELOW)


def assurance(design_prior: Mixture, critical: Num, estimate_var: Num) -> Num:
    return design_prior.predictive(estimate_var).tail(critical, BELOW)


def tipping_weight(informative: Mixture, vague: Normal, estimate: Normal | None, criterion: Criterion) -> Num | None:
    """The borrow weight at which the criterion is just met, if there is one. If all weights are, 0."""
    ops = informative.ops
    parts, log_ratio = [informative, Mixture.of(vague)], ops.zero
    if estimate:
        parts = posteriors = [part.update(estimate) for part in parts]  # type: ignore[assignment]
        log_ratio = posteriors[0].log_evidence - posteriors[1].log_evidence if informative.proper else None
    informative_margin, vague_margin = map(criterion.margin, parts)
    if ops.holds(ops.sign(vague_margin) == 0):
        return ops.zero
    if ops.holds(ops.sign(informative_margin) == 0):
        return ops.one
    if log_ratio is None or ops.holds(ops.sign(informative_margin) == ops.sign(vague_margin)):
        return None
    return kernels.tipping_weight(ops, informative_margin, vague_margin, log_ratio)
