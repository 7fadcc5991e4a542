"""Each model's prior, and each form of an estimate, from numbers that lie in their domains."""

import math
from collections.abc import Sequence
from fractions import Fraction

from ..generated import kernels
from ..numeric.ops import Num, Ops
from .families import Family, Hyperprior, Quantity
from .meta_analysis import pooled
from .mixture import Mixture, total
from .parts import Flat, Normal, Part

WEIGHT_SLACK = Fraction(1, 1000)
"""Weights printed to three decimals, such as 0.333 three times, miss 1 by this."""
DOUBLES_LEEWAY = 10**9
"""The slack is wider by one part in this, so that doubles pass where their decimals do."""
_WRONG_SUM = f"the weights (prior_weight_j) sum to {{}}: they must sum to 1, within {float(WEIGHT_SLACK)}"


def from_interval(
    ops: Ops, lower: Num, upper: Num, level: Num, names: Sequence[str] = ("prior_hr_lower", "prior_hr_upper")
) -> Normal:
    ops.require(lower < upper, f"{names[0]} = {{}} must be below {names[1]} = {{}}", lower, upper)
    return Normal(ops, *kernels.elicit_interval(ops, lower, upper, level))


def from_published(
    ops: Ops, hr: Num, lower: Num, upper: Num, level: Num, names: Sequence[str] = ("hr", "lower", "upper")
) -> Normal:
    """Centred on log hr, with the variance that the interval's log width implies."""
    var = from_interval(ops, lower, upper, level, names[1:]).var
    message = f"{names[0]} = {{}} must lie within its interval, {{}} to {{}}; is it a log hazard ratio?"
    ops.require((lower <= hr) & (hr <= upper), message, hr, lower, upper)
    return Normal(ops, ops.log(hr), var)


def from_z(ops: Ops, z: Num, var: Num) -> Normal:
    return Normal(ops, kernels.estimate_of_z(ops, z, var), var)


def commensurate(history: Normal, precision: Num) -> Part:
    ops = history.ops
    if ops.holds(precision == math.inf):
        return history
    if ops.holds(precision == 0):
        return Flat(ops, history.mean)
    return Normal(ops, history.mean, kernels.marginal_variance(ops, history.var, kernels.link_variance(ops, precision)))


def power(history: Normal, discount: Num) -> Part:
    ops = history.ops
    if ops.holds(discount == 0):
        return Flat(ops, history.mean)
    return Normal(ops, history.mean, kernels.power_variance(ops, history.var, discount))


def power_of_studies(ops: Ops, *studies_and_discounts: tuple[Normal, Num]) -> Part:
    studies = [study for study, _ in studies_and_discounts]
    terms = [
        kernels.discounted_terms(ops, study.mean, study.var, discount) for study, discount in studies_and_discounts
    ]
    if ops.holds(total([discount for _, discount in studies_and_discounts]) == 0):
        return Flat(ops, pooled(ops, studies).mean)  # The limit as equal discounts fall to 0.
    return pooled(ops, studies, terms)


def mixture(ops: Ops, *components: tuple[Num, Part]) -> Mixture:
    """Weights that miss a sum of 1 by no more than rounding explains are rescaled."""
    weights, parts = zip(*components, strict=True)
    given = total(weights)
    close = WEIGHT_SLACK.denominator * abs(given - 1) <= WEIGHT_SLACK.numerator + ops.one / DOUBLES_LEEWAY
    ops.require(close, _WRONG_SUM, given)
    return Mixture.weighted(ops, [kernels.normalised_weight(ops, weight, given) for weight in weights], parts)


def discrete(ops: Ops, history: Normal, *precisions_and_weights: tuple[Num, Num]) -> Mixture:
    return mixture(ops, *((weight, commensurate(history, precision)) for precision, weight in precisions_and_weights))


def continuous(
    quantity: Quantity,
    hyperprior: Hyperprior,
    anchor: Normal,
    parameters: Sequence[Num],
    studies: Sequence[Normal] = (),
) -> Mixture:
    """`anchor` is the historical effect; or the prior of the studies' overall effect, which may be flat."""
    from .continuum import Continuum  # It loads NumPy, which closed forms do without.

    ops = anchor.ops
    is_flat = bool(studies) and ops.holds(anchor.var == math.inf)
    width, proper = hyperprior.width(ops, *parameters), None if is_flat else anchor
    family = Family(quantity, hyperprior, hyperprior.density, tuple(parameters), width, proper, tuple(studies))
    return Mixture.of(Continuum(ops, family))
