"""Futility on the predictive probability: the chance of success at the last look, ignoring the looks between."""

from typing import NamedTuple

from ..generated import kernels
from ..numeric.ops import Num, Ops
from ..numeric.roots import Guess, solve
from .decisions import Criterion, shortfall_with_slope
from .mixture import ABOVE, Mixture
from .parts import Normal


class Prospect(NamedTuple):
    """The trial stops if its chance of passing `boundary` at the last look is below `least`."""

    least: Num
    boundary: Num
    last_var: Num

    def converted(self, ops: Ops) -> "Prospect":
        return Prospect(*map(ops.cast, self))

    def of_new_data(self, posterior: Mixture, estimate: Normal) -> tuple[Mixture, Criterion]:
        """What is predicted of the estimate from the data still to come, and what is asked of that."""
        ops = posterior.ops
        needed = kernels.new_data_boundary(ops, estimate.mean, estimate.var, self.last_var, self.boundary)
        new_var = kernels.new_data_variance(ops, estimate.var, self.last_var)
        return posterior.predictive(new_var), Criterion(needed, self.least)


def _shortfall(at: Num, prior: Mixture, var: Num, prospect: Prospect) -> tuple[Num, Num]:
    """The slope has a posterior probability's form: what is needed moves too, but that cancels the new data's noise."""
    if prior.ops.every(prior.ops.is_nan(at)):
        return at, at
    estimate = Normal(prior.ops, at, var)
    new_data, criterion = prospect.of_new_data(prior.update(estimate), estimate)
    return shortfall_with_slope(new_data, var, criterion)


def _without_borrowing(prior: Mixture, var: Num, prospect: Prospect) -> Guess:
    around = Normal(prior.ops, prospect.boundary, kernels.bridge_variance(prior.ops, var, prospect.last_var))
    return Guess(around.expect(kernels.normal_quantile, prospect.least, ABOVE), around.sd, around.sd)


def predictive_boundary(prior: Mixture, var: Num, prospect: Prospect) -> Num:
    """The estimate above which the trial stops."""
    if not prior.proper:
        return _without_borrowing(prior, var, prospect).start
    boundary = solve(prior.ops, _shortfall, _without_borrowing, prior, var, prospect)
    if not prior.ops.rigorous:
        prior.update(Normal(prior.ops, boundary, var)).check_weights()
    return boundary
