"""The estimate as the prior predicted it. Where a part is flat, each result is its limit as that part widens."""

import math

from ..generated import kernels
from ..numeric.ops import Num
from .mixture import ABOVE, BELOW, Mixture, Posterior
from .parts import Flat, Normal, Part, improper


def _centre(part: Part) -> Num:
    if isinstance(part, Flat):
        return improper() if part.centre is None else part.centre
    return part.mean


def predictive_mean(prior: Mixture) -> Num:
    if prior.is_proper:
        return prior.mean
    return prior.average([_centre(part) for _, part in prior.terms])


def predictive_density(posterior: Posterior) -> Num:
    ops = posterior.ops
    return ops.zero if not posterior.prior.proper else ops.exp(posterior.log_evidence)


def discrepancy(predictive: Mixture, estimate: Normal) -> Num:
    centre = predictive_mean(predictive)
    if predictive.var is math.inf:
        return predictive.ops.zero
    return kernels.standard_score(predictive.ops, centre, predictive.sd, estimate.mean)


def conflict_p(predictive: Mixture, estimate: Normal) -> Num:
    ops = predictive.ops
    if predictive.is_proper:
        predictive.check_resolves(estimate.mean)

    def tail(side: int) -> Num:
        halves = [
            ops.one / 2 if isinstance(part, Flat) else part.tail(estimate.mean, side) for _, part in predictive.terms
        ]
        return predictive.average(halves)

    return ops.probability(2 * ops.minimum(tail(BELOW), tail(ABOVE)))


def historical_weight(prior: Part, estimate_var: Num) -> Num:
    return prior.ops.zero if isinstance(prior, Flat) else kernels.historical_weight(prior.ops, prior.var, estimate_var)
