"""What the package raises. Every error is a `ValueError`, and the command line exits 2 on it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff\ud800-\udfff]")


class LoghrError(ValueError):
    """Base of all errors of this package."""


class InputError(LoghrError):
    """An input is not allowed. The message names it, its value and what is allowed."""


class NotApplicableError(InputError):
    """An output needs inputs that were not given, or another model."""


class UndefinedError(LoghrError):
    """The quantity does not exist: a mean under too heavy a tail, or anything under an improper distribution."""


class NoLookLeftError(InputError, UndefinedError):
    """An output is about the rest of the trial, and nothing is still to come. Unless it was named, it is left out."""


class LookInDoubtError(InputError, UndefinedError):
    """An output needs the look that the data are at, and several are near. Unless it was named, it is left out."""


class PrecisionError(LoghrError):
    """The promised digits could not be established, so none are given.

    `results` has the other outputs, which were established. `failures` has the reason for each that was not.
    """

    def __init__(
        self, message: str, results: Mapping[str, Any] | None = None, failures: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.results, self.failures = dict(results or {}), dict(failures or {})


class RangeError(PrecisionError):
    """The value is too large or too small for a `Decimal`."""


def printable(text: str) -> str:
    """Users' text without the characters that steer a terminal or that XML cannot hold."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put where it happened, if that is known, in front of an error's message."""
    try:
        yield
    except LoghrError as error:
        if place:
            error.args = (f"{place.removesuffix(': ')}: {error}",)
        raise


@contextmanager
def renaming(names: Mapping[str, str]) -> Iterator[None]:
    """In the message of a bad input, put the names that the caller used in place of the declared ones."""
    try:
        yield
    except InputError as error:
        error.args = (re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(error)),)
        raise
