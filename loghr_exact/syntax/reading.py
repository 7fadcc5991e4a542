"""A user's file or Python function, as a `Program`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType

from ..errors import InputError, printable
from ..files.storage import decode, read_bytes
from .limits import MOST_BYTES, Unreadable
from .tree import Program

LANGUAGES = {".r": "r", ".sas": "sas", ".py": "python"}


def read_program(source: str | os.PathLike[str] | Callable[..., object]) -> Program:
    """Nothing of it is run."""
    if isinstance(source, FunctionType):
        from .python_objects import read_function

        with _pointing_to_validate(source.__name__):
            return read_function(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a file's path or a plain Python function is needed, not a {type(source).__name__}")
    name = printable(os.fspath(source))
    language = LANGUAGES.get(Path(source).suffix.lower())
    if not language:
        raise InputError(f"{name}: the name must end in .R, .sas or .py, to say which language it is")
    data = read_bytes(source)
    if len(data) > MOST_BYTES:
        raise InputError(f"{name}: larger than the limit of {MOST_BYTES:,} bytes")
    return read_text(decode(data), language, name)


def read_text(text: str, language: str, name: str = "the formulas") -> Program:
    """`language` is r, sas or python. Only that one's parser is loaded."""
    if language == "r":
        from .r import read_r as read
    elif language == "sas":
        from .sas import read_sas as read
    else:
        from .python import read_python as read
    with _pointing_to_validate(name):
        return read(text.replace("\r\n", "\n").replace("\r", "\n"))


@contextmanager
def _pointing_to_validate(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        advice = "Code that is more than formulas can be checked by its results, with `loghr-exact validate`"
        raise InputError(f"{name}, line {error.line}: {error}. {advice}") from None
