"""Whole files, in and out."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError

PathLike = str | os.PathLike[str]
MOST_BYTES, MOST_LINES, MOST_SEPARATORS = 200_000_000, 2_000_000, 16_000_000
"""A table is held in memory whole, where each row and each cell costs far more than its text. These fit in 4 GB."""


def read_bytes(path: PathLike) -> bytes:
    """A file's content; `-` is standard input."""
    if path == "-" and not sys.stdin:
        raise InputError("-: standard input is closed")
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            too_large = os.fstat(file.fileno()).st_size > MOST_BYTES
            data = b"" if too_large else file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    if too_large or len(data) > MOST_BYTES:
        raise InputError(f"{path}: larger than the limit of {MOST_BYTES:,} bytes")
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise InputError(f"{path}: more than the limit of {MOST_LINES:,} lines; split it")
    if max(map(data.count, b",;\t|")) > MOST_SEPARATORS:
        raise InputError(f"{path}: more than the limit of {MOST_SEPARATORS:,} separators between cells; split it")
    return data


def decode(data: bytes) -> str:
    """By its byte-order mark, else as UTF-8, else as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike]) -> None:
    if any(Path(output).resolve() == Path(path).resolve() for path in inputs):
        raise InputError(f"{output} is an input of this run; choose another file for the output")


def write_whole(path: PathLike, text: str) -> None:
    """Replace a file in one step, so that a failure leaves the earlier one as it was."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
            target.write_text(text, encoding="utf-8")
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            draft = Path(folder, target.name)
            draft.write_text(text, encoding="utf-8", newline="\n")
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
