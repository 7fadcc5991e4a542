"""The same prior under other conventions."""

import math
from collections.abc import Callable

from ..evaluation.result_types import function_gives_number
from ..generated import kernels
from ..numeric.given import Exact, Given
from ..numeric.ops import Num
from ..numeric.settle import Result, check_digits, settle
from ..spec import domains
from .arguments import read, variance


def _convert(
    kernel: Callable[..., Num], arguments: list[Exact], limits: dict[Exact, Num], digits: int | None, exact: bool
) -> Result:
    """`limits` has the values at those ends of the last argument's range where the kernel would divide by 0."""
    check_digits(digits, exact)
    limit = [value for end, value in limits.items() if arguments[-1] == end]
    return settle(lambda ops: limit[0] if limit else kernel(ops, *arguments), digits, exact)


_RECIPROCAL: dict[Exact, Num] = {0: math.inf, math.inf: 0}


@function_gives_number
def precision_of_heterogeneity(heterogeneity: Given, *, digits: int | None = None, exact: bool = False) -> Result:
    """The commensurate precision equal to a MAP prior from one study with a flat overall mean."""
    arguments = [domains.PRECISION.read("heterogeneity", heterogeneity)]
    return _convert(kernels.precision_of_heterogeneity, arguments, _RECIPROCAL, digits, exact)


@function_gives_number
def heterogeneity_of_precision(precision: Given, *, digits: int | None = None, exact: bool = False) -> Result:
    """The inverse of `precision_of_heterogeneity`."""
    arguments = [read("precision", precision)]
    return _convert(kernels.heterogeneity_of_precision, arguments, _RECIPROCAL, digits, exact)


@function_gives_number
def discount_of_precision(
    precision: Given,
    *,
    hist_sd: Given | None = None,
    hist_var: Given | None = None,
    digits: int | None = None,
    exact: bool = False,
) -> Result:
    """The power prior's discount equal to a commensurate precision."""
    arguments = [variance("", hist_sd=hist_sd, hist_var=hist_var), read("precision", precision)]
    return _convert(kernels.discount_of_precision, arguments, {math.inf: 1}, digits, exact)


@function_gives_number
def precision_of_discount(
    discount: Given,
    *,
    hist_sd: Given | None = None,
    hist_var: Given | None = None,
    digits: int | None = None,
    exact: bool = False,
) -> Result:
    """The inverse of `discount_of_precision`."""
    arguments = [variance("", hist_sd=hist_sd, hist_var=hist_var), read("discount", discount)]
    return _convert(kernels.precision_of_discount, arguments, {1: math.inf}, digits, exact)


@function_gives_number
def rbest_weight(borrow_weight: Given, *, digits: int | None = None, exact: bool = False) -> Result:
    """The `weight` that RBesT's `robustify` needs for this `borrow_weight`; the reverse is the same sum."""
    return _convert(kernels.vague_weight, [read("borrow_weight", borrow_weight)], {}, digits, exact)
