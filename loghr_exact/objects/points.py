"""Methods that take a number or an array of them."""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeGuard

from ..engine.mixture import Mixture
from ..errors import InputError
from ..evaluation.result_types import Points, Results
from ..numeric.given import refuse_masked
from ..numeric.ops import Num
from ..numeric.settle import Result

AtPoint: TypeAlias = Callable[[Mixture, Num], Num]
Exactly: TypeAlias = Callable[[object], Result]
"""A method on the exact path, at one point as the user gave it."""


def are_several(given: Points) -> TypeGuard[Iterable[object]]:
    if isinstance(given, (float, str)) or not isinstance(given, Iterable):
        return False
    refuse_masked("the value", given)
    return True


def elementwise(function: Exactly, given: Points) -> Results:
    """The function of a number, or a NumPy array of it for each of several."""
    if not are_several(given):
        return function(given)
    import numpy as np

    points = np.asarray(given, dtype=object)
    return np.array([function(point) for point in points.flat]).reshape(points.shape)


def is_fast(fast: bool, digits: int | None, exact: bool = False) -> bool:
    if fast and (digits is not None or exact):
        other = "exact=True" if exact else "digits"
        raise InputError(f"give fast=True or {other}, not both: the array path computes in doubles")
    return fast
