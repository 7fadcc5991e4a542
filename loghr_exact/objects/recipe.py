"""An immutable object that remembers how it was made, so that it can be made again at any precision."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from ..errors import InputError
from ..numeric.balls import Balls, FinalBalls
from ..numeric.given import Exact, Given, spell
from ..numeric.ops import Num
from ..numeric.settle import Result, at_first_precision, check_digits, settle
from ..spec.domains import POSITIVE, Domain
from ..spec.inputs import INPUTS

_USUAL_UNIT_SD = frozenset([POSITIVE.read("unit_sd", INPUTS["unit_sd"].default)])


class Step(NamedTuple):
    """`function(subject, *arguments)`. The subject is what came before, or at first the number system."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    """Exact numbers, other recipes, or tuples of them."""

    def apply(self, subject: Any, ops: Balls) -> Any:
        return self.function(subject, *[_realised(argument, ops) for argument in self.arguments])


def _realised(argument: Any, ops: Balls) -> Any:
    if isinstance(argument, Recipe):
        return argument._build(ops)
    return tuple(_realised(item, ops) for item in argument) if type(argument) is tuple else argument


def _unit_sds_in(argument: object) -> frozenset[Exact]:
    if isinstance(argument, Recipe):
        return argument._unit_sds
    return frozenset().union(*map(_unit_sds_in, argument)) if type(argument) is tuple else frozenset()


class Recipe:
    _steps: tuple[Step, ...]
    _searched: bool
    """Whether its values need integrals."""
    _built: dict[Balls, Any]
    _unit_sds: frozenset[Exact] = frozenset()
    """The `sigma` of each RBesT file that went into it."""

    def _start(self, function: Callable[..., Any], *arguments: Any, searched: bool = False) -> Self:
        self.__dict__.update(_steps=(Step(function, arguments),), _searched=searched, _built={})
        self.__dict__["_unit_sds"] = _unit_sds_in(arguments)
        at_first_precision(self._build)  # Bad input is refused now, not at the first result.
        return self

    @classmethod
    def _made(cls, function: Callable[..., Any], *arguments: Any, searched: bool = False) -> Self:
        return object.__new__(cls)._start(function, *arguments, searched=searched)

    def _then(self, kind: type[Any], function: Callable[..., Any], *arguments: Any) -> Any:
        step, follower = Step(function, arguments), object.__new__(kind)
        built = at_first_precision(lambda ops: {ops: step.apply(self._build(ops), ops)})
        follower.__dict__.update(_steps=(*self._steps, step), _searched=self._searched, _built=built)
        follower.__dict__["_unit_sds"] = _unit_sds_in((self, arguments))
        return follower

    def _with_unit_sd(self, unit_sd: Given) -> Self:
        twin = copy.copy(self)
        twin.__dict__["_unit_sds"] = frozenset([POSITIVE.read("unit_sd", unit_sd)])
        return twin

    @property
    def _default_unit_sds(self) -> frozenset[Exact]:
        return self._unit_sds or _USUAL_UNIT_SD

    def _unit_sd(self, given: Given) -> Exact:
        """The user's `unit_sd`; else the `sigma` of the file that this came from; else the usual one."""
        if given is not None:
            return POSITIVE.read("unit_sd", given)
        if len(self._default_unit_sds) > 1:
            sigmas = " and ".join(map(spell, sorted(self._unit_sds)))
            raise InputError(f"unit_sd is missing: this was made from RBesT files whose sigma differs ({sigmas})")
        return min(self._default_unit_sds)

    def _build(self, ops: Balls) -> Any:
        if ops in self._built:
            return self._built[ops]
        built: Any = ops
        for step in self._steps:
            built = step.apply(built, ops)
        if not isinstance(ops, FinalBalls):
            self._built[ops] = built
        return built

    def _value(self, compute: Callable[[Any], Num], digits: int | None, exact: bool, searched: bool = False) -> Result:
        check_digits(digits, exact)
        return settle(lambda ops: compute(self._build(ops)), digits, exact, searched or self._searched)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_built": {}}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Recipe)
            and self._steps == other._steps
            and self._default_unit_sds == other._default_unit_sds
        )

    def __hash__(self) -> int:
        return hash(self._steps)


def one_of(**alternatives: Given) -> tuple[str, Given]:
    """The one keyword that was given."""
    given = [(name, value) for name, value in alternatives.items() if value is not None]
    if len(given) != 1:
        raise InputError(f"give exactly one of {', '.join(alternatives)}; got {' and '.join(dict(given)) or 'none'}")
    return given[0]


def variance(domain: Domain = POSITIVE, **spread: Given) -> Exact:
    """The variance, from `var=` or from the one other spread."""
    name, value = one_of(**spread)
    number = domain.read(name, value)
    return number if name.endswith("var") else number * number


def expect_type(name: str, value: object, kind: Any, words: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} = {value!r}: must be {words}")
