"""An immutable object that remembers how it was made, so that it can be made again at any precision."""

import copy
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar, cast

from flint import fmpq

from ..errors import InputError
from ..evaluation.precisions import Built, Rebuildable
from ..numeric.given import Exact, Given, spell
from ..numeric.ops import Ops
from ..numeric.settle import at_first_precision
from .arguments import read, setting

_USUAL_UNIT_SD = frozenset([setting("unit_sd", None)])
Follower = TypeVar("Follower")


class Step(NamedTuple):
    """`function(subject, *arguments)`. The subject is what came before, or at first the number system."""

    function: Callable[..., object]
    arguments: tuple[object, ...]
    """Exact numbers, names, other recipes, or tuples of them."""

    def apply(self, subject: object, ops: Ops) -> object:
        return self.function(subject, *[_realised(argument, ops) for argument in self.arguments])


def _realised(argument: object, ops: Ops) -> object:
    """The argument in this number system."""
    if isinstance(argument, Recipe):
        return argument._build(ops)
    if type(argument) is tuple:
        return tuple([_realised(item, ops) for item in argument])
    return argument if ops.rigorous or not isinstance(argument, fmpq) else ops.cast(argument)


def _unit_sds_in(arguments: tuple[object, ...]) -> frozenset[Exact]:
    found: frozenset[Exact] = frozenset()
    for argument in arguments:
        if isinstance(argument, Recipe):
            found |= argument._unit_sds
        elif type(argument) is tuple:
            found |= _unit_sds_in(argument)
    return found


class Recipe(Rebuildable[Built]):
    _steps: tuple[Step, ...]
    _unit_sds: frozenset[Exact] = frozenset()
    """The `sigma` of each RBesT file that went into it."""

    def _start(self, function: Callable[..., Built], *arguments: object, searched: bool = False) -> Self:
        steps = (Step(function, arguments),)
        self.__dict__.update(_steps=steps, _searched=searched, _built={}, _unit_sds=_unit_sds_in(arguments))
        at_first_precision(self._build)  # Bad input is refused now, not later.
        return self

    @classmethod
    def _made(cls, function: Callable[..., Built], *arguments: object, searched: bool = False) -> Self:
        return object.__new__(cls)._start(function, *arguments, searched=searched)

    def _then(self, kind: type[Follower], function: Callable[..., object], *arguments: object) -> Follower:
        """A recipe of this kind with one more step. It starts from what this one has built."""
        step, follower = Step(function, arguments), object.__new__(kind)
        built = at_first_precision(lambda ops: {ops: step.apply(self._build(ops), ops)})
        unit_sds = self._unit_sds | _unit_sds_in(arguments)
        follower.__dict__.update(
            _steps=(*self._steps, step), _searched=self._searched, _built=built, _unit_sds=unit_sds
        )
        return follower

    def _without_last_step(self, kind: type[Follower]) -> Follower:
        earlier = object.__new__(kind)
        earlier.__dict__.update(self.__dict__, _steps=self._steps[:-1], _built={})
        return earlier

    def _with_unit_sd(self, unit_sd: Given) -> Self:
        twin = copy.copy(self)
        twin.__dict__["_unit_sds"] = frozenset([read("unit_sd", unit_sd)])
        return twin

    @property
    def _default_unit_sds(self) -> frozenset[Exact]:
        return self._unit_sds or _USUAL_UNIT_SD

    def _unit_sd(self, given: Given | None) -> Exact:
        """The user's `unit_sd`; else the `sigma` of the file that this came from; else the usual one."""
        if given is not None:
            return read("unit_sd", given)
        if len(self._default_unit_sds) > 1:
            sigmas = " and ".join(map(spell, sorted(self._unit_sds)))
            raise InputError(f"unit_sd is missing: this was made from RBesT files whose sigma differs ({sigmas})")
        return min(self._default_unit_sds)

    def _make(self, ops: Ops) -> Built:
        built: object = ops
        for step in self._steps:
            built = step.apply(built, ops)
        return cast("Built", built)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_built": {}}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Recipe)
            and self._steps == other._steps
            and self._default_unit_sds == other._default_unit_sds
        )

    def __hash__(self) -> int:
        return hash(self._steps)
