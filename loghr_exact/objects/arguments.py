"""From the keywords of a call to the inputs that spec/ declares. An error names the keyword."""

from collections.abc import Iterable
from types import UnionType
from typing import Any, TypeAlias, TypeGuard, TypeVar

from ..errors import InputError
from ..numeric.given import Exact, Given
from ..spec.inputs import DEFAULTS, domain_of

Inputs: TypeAlias = tuple[tuple[str, Exact], ...]
"""Pairs of an input's name and its value. Unlike a dictionary, they can be hashed."""
Item = TypeVar("Item")


def read(name: str, value: object, keyword: str = "") -> Exact:
    """The value of the input `name`, which the caller knows as `keyword` if that differs."""
    return domain_of(name).read(keyword or name, value)


def required(prefix: str = "", /, **given: object) -> Inputs:
    """The keywords as inputs: `se` with the prefix `trial_` is `trial_se`."""
    return tuple((prefix + keyword, read(prefix + keyword, value, keyword)) for keyword, value in given.items())


def named(prefix: str = "", /, **given: Given | None) -> Inputs:
    """The same, where None is absent."""
    return required(prefix, **{keyword: value for keyword, value in given.items() if value is not None})


def setting(name: str, value: Given | None) -> Exact:
    """An input that has a default, for which None stands."""
    return read(name, DEFAULTS[name] if value is None else value)


def one_of(**alternatives: Item | None) -> tuple[str, Item]:
    """The one keyword that was given."""
    given = [(name, value) for name, value in alternatives.items() if value is not None]
    if len(given) != 1:
        raise InputError(f"give exactly one of {', '.join(alternatives)}; got {' and '.join(dict(given)) or 'none'}")
    return given[0]


def variance(prefix: str, /, **spread: Given | None) -> Exact:
    """The variance, from the keyword for it or from the one for the sd."""
    keyword, value = one_of(**spread)
    number = read(prefix + keyword, value, keyword)
    return number if keyword.endswith("var") else number**2


def trial_size(se: Given | None, var: Given | None, events: Given | None, allocation: Given | None) -> Inputs:
    one_of(se=se, var=var, events=events)
    return named("trial_", se=se, var=var, events=events, allocation=allocation)


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    """Or a tuple, an array or the like. Text is one value."""
    return isinstance(value, Iterable) and not isinstance(value, str)


def counted(name: str, items: Iterable[Item], most: int) -> tuple[Item, ...]:
    if not is_list(items):
        raise InputError(f"{name} = {items!r}: must be a list")
    listed = tuple(items)
    if not 1 <= len(listed) <= most:
        raise InputError(f"{name} has {len(listed)} entries: it must have from 1 to {most}")
    return listed


def expect_type(name: str, value: object, kind: type | UnionType, words: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} = {value!r}: must be {words}")
