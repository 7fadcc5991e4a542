"""The outputs that describe the posterior over repeated trials. Integrals load NumPy, so they are imported late."""

from typing import Any

from ..numeric.ops import Num
from . import declaring
from .analysis import Analysis
from .declaring import SEARCH, Column, Table, location, probability, size


def _has_interims(a: Analysis) -> bool:
    return len(a.rules) > 1


def _bias_with_interims(a: Analysis) -> Num:
    """The exact path owes all its digits even to a bias that is 0, or nearly."""
    from ..engine import endings

    prior, effect = a.with_benefit_below(a.prior), a.true_effect
    is_symmetric = not prior.proper or (prior.is_proper and prior.is_symmetric_about(effect))
    if is_symmetric and endings.stops_symmetrically(a.design, a.rules, effect):
        return a.ops.zero
    if (not prior.proper or prior.only_normal) and len(endings.ending_looks(a.design)) > 1:
        return a.mirrored_if_above(endings.linear_bias(prior, a.design, effect, a.known_means))
    return a.bias_and_mse[0]


def _bias(a: Analysis) -> Num:
    if _has_interims(a):
        return _bias_with_interims(a) if a.ops.rigorous else a.bias_and_mse[0]
    # No integral can show that it is exactly 0.
    is_symmetric = a.prior.is_proper and a.prior.is_symmetric_about(a.log_of("true_hr"))
    return a.ops.zero if is_symmetric else a.bias_and_mse[0]


def _coverage(a: Analysis) -> Num:
    from ..engine import characteristics, endings

    if _has_interims(a):
        return endings.coverage(a.with_benefit_below(a.prior), a.design, a.true_effect, a["level"], a.known_means)
    return characteristics.coverage(a.prior, a.rules[0].var, a.log_of("true_hr"), a["level"])


_OF_THE_MEAN: dict[str, Any] = {**SEARCH, "nested": True, "over_estimates": True, "over_looks": True}
_OF_THE_MEAN |= {"needs": (declaring.SIZE, declaring.TRUE_HR)}
ESTIMATION = [
    location(
        "bias",
        "bias of the posterior mean of θ where the trial ends, at `true_hr`",
        _bias,
        column=Column(Table.DRIFT, 1, "Bias"),
        least_scale=lambda a: a.ops.sqrt(a.rules[-1].var),
        **_OF_THE_MEAN,
    ),
    size(
        "mse",
        "mean squared error of the posterior mean of θ where the trial ends, at `true_hr`",
        lambda a: a.bias_and_mse[1],
        column=Column(Table.DRIFT, 2, "MSE"),
        **_OF_THE_MEAN,
    ),
    probability(
        "coverage",
        "probability that the equal-tailed interval at `level` covers `true_hr` where the trial ends",
        _coverage,
        column=Column(Table.DRIFT, 3, "Coverage"),
        needs=(declaring.SIZE, declaring.TRUE_HR),
        shown="request",
        over_looks=True,
    ),
]
