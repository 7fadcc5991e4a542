"""Files in and out, and a place on disk for what need not stay in memory."""

import codecs
import io
import json
import os
import pickle
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Generic, TypeVar, cast

from ..errors import InputError

PathLike = str | os.PathLike[str]
T = TypeVar("T")
MOST_BYTES, MOST_LINES, MOST_SEPARATORS = 200_000_000, 2_000_000, 16_000_000
"""For a file that is held in memory whole, where each row and cell costs far more than its text. These fit in 4 GB."""
MOST_STREAMED_BYTES = 1_000_000_000
PIECE = 1_000_000
"""How many bytes are read at a time. No more than this are kept in memory rather than in a temporary file."""


def _pieces(path: PathLike, most_bytes: int) -> Iterator[bytes]:
    if path == "-" and not sys.stdin:
        raise InputError("-: standard input is closed")
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            stated, done = os.fstat(file.fileno()).st_size, 0
            for piece in iter(partial(file.read, PIECE), b""):
                done += len(piece)
                if max(stated, done) > most_bytes:
                    raise InputError(f"{path}: larger than the limit of {most_bytes:,} bytes")
                yield piece
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def read_bytes(path: PathLike) -> bytes:
    """A file's content; `-` is standard input."""
    data = b"".join(_pieces(path, MOST_BYTES))
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise InputError(f"{path}: more than the limit of {MOST_LINES:,} lines; split it")
    if max(map(data.count, b",;\t|")) > MOST_SEPARATORS:
        raise InputError(f"{path}: more than the limit of {MOST_SEPARATORS:,} separators between cells; split it")
    return data


@contextmanager
def copy_of(path: PathLike) -> Iterator[IO[bytes]]:
    """A file's content, of any size, to be read more than once. A pipe cannot be, and a file might change meanwhile."""
    with tempfile.SpooledTemporaryFile(PIECE) as copy:
        for piece in _pieces(path, MOST_STREAMED_BYTES):
            copy.write(piece)
        yield copy


def _encoding_of(file: IO[bytes]) -> str:
    """The kind of Unicode that it starts as. What is not Unicode throughout was saved by Windows."""
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    try:
        for _ in codecs.iterdecode(iter(partial(file.read, PIECE), b""), encoding):
            pass
    except UnicodeDecodeError:
        return "windows-1252" if encoding == "utf-8" else encoding
    return encoding


@contextmanager
def as_text(file: IO[bytes]) -> Iterator[IO[str]]:
    """Line ends stay as they are."""
    encoding = _encoding_of(file)
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
    try:
        yield text
    finally:
        text.detach()  # Or it would close the file.


def decode(data: bytes) -> str:
    with as_text(io.BytesIO(data)) as text:
        return text.read()


class Spool(Generic[T]):
    """A list whose items wait in a temporary file, so that only the one in hand takes memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(PIECE)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []

    def append(self, item: T) -> None:
        self._starts.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(item, self._file)

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)


def checksum(data: bytes) -> str:
    return file_checksum(io.BytesIO(data))


def file_checksum(file: IO[bytes]) -> str:
    import hashlib  # It loads OpenSSL, which `eval` does without.

    file.seek(0)
    return hashlib.file_digest(cast("io.BufferedIOBase", file), "sha256").hexdigest()


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike]) -> None:
    if any(Path(output).resolve() == Path(path).resolve() for path in inputs):
        raise InputError(f"{output} is an input of this run; choose another file for the output")


def write_whole(path: PathLike, content: str | bytes) -> None:
    """Replace a file in one step, so that a failure leaves the earlier one as it was."""
    target, encoded = Path(path).resolve(), content.encode() if isinstance(content, str) else content
    try:
        if target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
            target.write_bytes(encoded)
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(encoded)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
