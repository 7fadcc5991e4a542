"""A normal prior from judgements of the form P(hazard ratio < hr) = p."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from operator import or_

from ..generated import kernels
from ..numeric.ops import Num, Ops
from .parts import Normal

MOST_JUDGEMENTS = 50
_CLOSEST_RATIOS, _FARTHEST_TAIL = 10, 100
"""As powers of 1/10. The search for the best fit runs in doubles, which must tell the judgements apart."""
_PAIR = "prior_hr_{0} = {{}} with prior_p_{0} = {{}}, and prior_hr_{1} = {{}} with prior_p_{1} = {{}}: "
_FOR_A_SEARCH = "for a fit to three or more judgements, "


def _check(ops: Ops, judgements: Sequence[tuple[Num, Num]]) -> None:
    """Probabilities may tie, as those on the two sides of an empty roulette bin do."""
    is_searched = len(judgements) > 2
    for (i, (hr_i, p_i)), (j, (hr_j, p_j)) in combinations(enumerate(judgements, 1), 2):
        pair, values = _PAIR.format(i, j), (hr_i, p_i, hr_j, p_j)
        ops.require(hr_i != hr_j, pair + "each hazard ratio may be judged only once", *values)
        in_order = ((hr_i < hr_j) & (p_i <= p_j)) | ((hr_i > hr_j) & (p_i >= p_j))
        ops.require(in_order, pair + "the larger hazard ratio must have the larger probability", *values)
        if is_searched:
            apart = abs(hr_i - hr_j) * 10**_CLOSEST_RATIOS > hr_i
            message = f"the hazard ratios must differ within their first {_CLOSEST_RATIOS} digits"
            ops.require(apart, pair + _FOR_A_SEARCH + message, *values)
    first, *others = (p for _, p in judgements)
    ops.require(
        reduce(or_, [p != first for p in others]),
        "every probability is {}, which fixes no spread: the larger hazard ratio must have the larger probability",
        first,
    )
    for j, (_, p) in enumerate(judgements if is_searched else (), 1):
        message = f"prior_p_{j} = {{}}: {_FOR_A_SEARCH}each must be more than 1e-{_FARTHEST_TAIL} from 0 and 1"
        ops.require(p * (1 - p) > ops.one / 10**_FARTHEST_TAIL, message, p)


def fitted_normal(ops: Ops, *judgements: tuple[Num, Num]) -> Normal:
    """Each is a hazard ratio and its probability. A normal meets two exactly, and more as nearly as it can."""
    numbers = [number for judgement in judgements for number in judgement]
    if len(judgements) > 2 and ops.recorder:
        mean, sd = ops.recorder.least_squares(numbers)
        return Normal(ops, mean, sd * sd)
    _check(ops, judgements)
    if len(judgements) == 2:
        return Normal(ops, *kernels.elicit_quantiles(ops, *numbers))
    from .least_squares import best_fit  # It loads NumPy, which closed forms do without.

    mean, sd = best_fit(ops, judgements)
    return Normal(ops, mean, sd * sd)
