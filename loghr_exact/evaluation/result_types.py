"""Tell a type checker that a result is a float, a `Decimal` with `digits=`, or a `Fraction` with `exact=True`.

The decorators return their function untouched. Only its declared type changes.
"""

# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Concatenate, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload

from ..numeric.given import Given
from ..numeric.settle import Result

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FloatArray: TypeAlias = "NDArray[np.float64]"
ObjectArray: TypeAlias = "NDArray[np.object_]"
Results: TypeAlias = "Result | FloatArray | ObjectArray"
Points: TypeAlias = Given | Iterable[object]
"""A number, or a list or array of them."""

P = ParamSpec("P")
Owner = TypeVar("Owner")
AsFloat = TypeVar("AsFloat", covariant=True)
AsDecimal = TypeVar("AsDecimal", covariant=True)
AsFraction = TypeVar("AsFraction", covariant=True)
_Pair: TypeAlias = tuple[AsFloat, AsFloat]


class Typed(Protocol[P, AsFloat, AsDecimal, AsFraction]):
    """No keyword can be added to a `ParamSpec`, so the other arguments are checked only in a call with neither."""

    @overload
    def __call__(self, *args: object, digits: int, **kwargs: object) -> AsDecimal: ...
    @overload
    def __call__(self, *args: object, exact: Literal[True], **kwargs: object) -> AsFraction: ...
    @overload
    def __call__(self, *args: object, exact: Literal[False], **kwargs: object) -> AsFloat: ...
    @overload
    def __call__(self, *args: object, exact: bool, **kwargs: object) -> AsFloat | AsFraction: ...
    @overload
    def __call__(self, *args: object, digits: None, **kwargs: object) -> AsFloat: ...
    @overload
    def __call__(self, *args: object, digits: int | None, **kwargs: object) -> AsFloat | AsDecimal: ...
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> AsFloat: ...


class Elementwise(Protocol[P]):
    """Text is iterable and an array has `__float__`, so the order is: text, several numbers, one number."""

    @overload
    def __call__(self, x: str, /, *, fast: bool = False) -> float: ...
    @overload
    def __call__(self, x: str, /, *, digits: int) -> Decimal: ...
    @overload
    def __call__(self, x: str, /, *, exact: Literal[True]) -> Fraction: ...
    @overload
    def __call__(self, x: Iterable[object], /, *, fast: bool = False) -> FloatArray: ...
    @overload
    def __call__(self, x: Iterable[object], /, *, digits: int) -> ObjectArray: ...
    @overload
    def __call__(self, x: Iterable[object], /, *, exact: Literal[True]) -> ObjectArray: ...
    @overload
    def __call__(self, x: Given, /, *, fast: bool = False) -> float: ...
    @overload
    def __call__(self, x: Given, /, *, digits: int) -> Decimal: ...
    @overload
    def __call__(self, x: Given, /, *, exact: Literal[True]) -> Fraction: ...
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Results: ...


Method: TypeAlias = Callable[Concatenate[Owner, P], AsFloat]


def gives_number(method: Method[Owner, P, Result]) -> Typed[P, float, Decimal, Fraction]:
    return cast("Typed[P, float, Decimal, Fraction]", method)


def gives_number_or_none(method: Method[Owner, P, Result]) -> Typed[P, float | None, Decimal | None, Fraction | None]:
    return cast("Typed[P, float | None, Decimal | None, Fraction | None]", method)


def gives_pair(method: Method[Owner, P, _Pair[Result]]) -> Typed[P, _Pair[float], _Pair[Decimal], _Pair[Fraction]]:
    return cast("Typed[P, _Pair[float], _Pair[Decimal], _Pair[Fraction]]", method)


def gives_list(method: Method[Owner, P, list[Result]]) -> Typed[P, list[float], list[Decimal], list[Fraction]]:
    return cast("Typed[P, list[float], list[Decimal], list[Fraction]]", method)


def gives_number_or_array(method: Method[Owner, P, Results]) -> Elementwise[P]:
    return cast("Elementwise[P]", method)


def function_gives_number(function: Callable[P, Result]) -> Typed[P, float, Decimal, Fraction]:
    return cast("Typed[P, float, Decimal, Fraction]", function)


def function_gives_number_or_none(
    function: Callable[P, Result],
) -> Typed[P, float | None, Decimal | None, Fraction | None]:
    return cast("Typed[P, float | None, Decimal | None, Fraction | None]", function)


_Named: TypeAlias = dict[str, AsFloat | None]


def function_gives_outputs(
    function: Callable[P, dict[str, Result]],
) -> Typed[P, _Named[float], _Named[Decimal | int], _Named[Fraction | int]]:
    """A count is an `int` whatever was asked for."""
    return cast("Typed[P, _Named[float], _Named[Decimal | int], _Named[Fraction | int]]", function)
