"""Running the implementation under test: a command, or a Python function."""

import importlib
import inspect
import math
import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, NamedTuple, Protocol, SupportsFloat

from ..errors import InputError
from ..spec.selection import is_output
from .evidence import Software, files_of_modules, of_this_python
from .vectors.catalogue import Worded
from .verdicts.comparison import ARITHMETIC

MOST_REPLY_BYTES = 100_000_000
SECONDS_FOR_VERSIONS = 10
Function = Callable[..., Mapping[str, object]]


class Answer(NamedTuple):
    """What a function made of one case."""

    outputs: dict[str, str]
    failure: str = ""


Call = Callable[[Worded, float], Answer]
"""(inputs, seconds left) -> answer."""
TIMED_OUT = "the time limit passed"
Argument = float | str | list[float]
Arguments = Mapping[str, Argument]


class Signature(NamedTuple):
    """A function's arguments."""

    names: Sequence[str] = ()
    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    """Those whose default, such as None or NULL, says that they are absent. Any other default is a value."""
    takes_others: bool = False
    wants_every_input: bool = False
    """As Python's **keywords does. R's ... is usually passed on, so it gets only what is named for it."""


class Program(Protocol):
    """A function under test, in any language."""

    name: str

    def signature(self, seconds: float) -> Signature: ...

    def call(self, arguments: Arguments, seconds: float) -> Answer: ...

    def software(self) -> Software: ...

    def stop(self) -> None: ...


def last_lines(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - 500))
    return " | ".join(file.read().decode(errors="replace").strip().splitlines()[-3:])


def end_with_all_it_started(process: subprocess.Popen[bytes] | BaseProcess) -> None:
    """On Windows these are the tree below it. Elsewhere they are its process group, which it must lead."""
    assert process.pid
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):  # All of it has ended already.
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def run_command(command: str, stdin: str, seconds: float) -> tuple[bytes, str]:
    """The output of the user's command line in their shell, and any problem. Whatever it started ends with it."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as reply, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(
            command, shell=True, stdin=given, stdout=reply, stderr=errors, start_new_session=True
        )
        deadline, problem = time.monotonic() + seconds, ""
        try:
            while process.poll() is None and not problem:
                with suppress(subprocess.TimeoutExpired):  # Still running: look at its size and the time.
                    process.wait(0.02)
                if sum(os.fstat(file.fileno()).st_size for file in (reply, errors)) > MOST_REPLY_BYTES:
                    problem = f"the command printed more than {MOST_REPLY_BYTES:,} bytes"
                elif process.returncode is None and time.monotonic() > deadline:
                    problem = f"the command timed out: it was still running after the time limit of {seconds:g} s"
        finally:
            end_with_all_it_started(process)
            process.wait()
        if process.returncode and not problem:
            last_words = last_lines(errors) or last_lines(reply)  # Rscript reports a missing script on its output.
            problem = f"the command crashed with exit status {process.returncode}: {last_words or 'no message'}"
        reply.seek(0)
        return b"" if problem.startswith("the command printed") else reply.read(), problem


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Fraction):
        return str(ARITHMETIC.divide(value.numerator, value.denominator))
    if isinstance(value, str | Decimal | bool) or hasattr(value, "_mpf_"):
        return str(value)
    try:
        number = value.item() if hasattr(value, "item") else value  # An array or series of one element.
        return repr(float(number)) if isinstance(number, SupportsFloat) else repr(value)[:40]
    except (TypeError, ValueError, OverflowError):  # The user's object is no single number: it is reported as missing.
        return repr(value)[:40]


def as_outputs(result: Mapping[str, object]) -> dict[str, str]:
    """Each value as text. Several under one name are numbered from 1, unless that name is an output of one value."""
    outputs: dict[str, str] = {}
    for name, value in result.items():
        several = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(several, list | tuple) and not is_output(str(name)):
            outputs |= {f"{name}_{j}": _text(one) for j, one in enumerate(several, 1)}
        else:
            outputs[str(name)] = _text(value)
    return outputs


_UNKNOWN_SIGNATURE = Signature(takes_others=True, wants_every_input=True)


def _signature(function: Function) -> Signature:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Some built-in functions do not tell.
        return _UNKNOWN_SIGNATURE
    defaults = {p.name: p.default for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    return Signature(
        names=list(defaults),
        required=[name for name, default in defaults.items() if default is inspect.Parameter.empty],
        optional=[name for name, x in defaults.items() if x is None or (isinstance(x, float) and math.isnan(x))],
        takes_others=takes_all,
        wants_every_input=takes_all,
    )


def _answer(function: Function, arguments: Arguments) -> Answer:
    try:
        result = function(**arguments)
        if not hasattr(result, "items"):
            return Answer({}, f"the function returned {type(result).__name__}, not a mapping of outputs")
        return Answer(as_outputs(result))
    except BaseException as error:  # Even a call of exit() is that case's failure.
        return Answer({}, f"the function raised {type(error).__name__}: {error}"[:300])


def _file_of(function: Function) -> list[str]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return [code.co_filename] if code else []


class InThread:
    """For a function that is already here. One that hangs is abandoned, since a thread cannot be stopped."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.name: str = getattr(function, "__qualname__", type(function).__name__)

    def signature(self, seconds: float) -> Signature:
        return _signature(self.function)

    def call(self, arguments: Arguments, seconds: float) -> Answer:
        answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        threading.Thread(target=lambda: answers.put(_answer(self.function, arguments)), daemon=True).start()
        try:
            return answers.get(timeout=max(seconds, 0))
        except queue.Empty:
            return Answer({}, TIMED_OUT)

    def software(self) -> Software:
        return of_this_python(_file_of(self.function))

    def stop(self) -> None:
        """There is no process to end."""


def _serve(target: str, connection: Connection) -> None:
    if sys.platform != "win32":
        os.setsid()  # So that it can be ended with whatever the function starts.
    os.dup2(2, 1)  # What the function prints must not land in the report.
    module, _, name = target.rpartition(":")
    ours = set(sys.modules)
    try:
        path = Path(module)
        sys.path.insert(0, str(path.parent.resolve()) if path.suffix == ".py" else os.getcwd())
        function = getattr(importlib.import_module(path.stem if path.suffix == ".py" else module), name)
        connection.send(_signature(function) if callable(function) else f"{name} is not a function")
    except BaseException as error:
        connection.send(f"{type(error).__name__}: {error}")
        return
    with suppress(EOFError):  # The validator has no more cases.
        while True:
            if (arguments := connection.recv()) is None:
                connection.send(of_this_python([*_file_of(function), *files_of_modules(sys.modules.keys() - ours)]))
            else:
                connection.send(_answer(function, arguments))


class InProcess:
    """For MODULE:FUNCTION. It runs in a process of its own, so that a crash or a hang is only reported."""

    def __init__(self, target: str) -> None:
        if not all(target.rpartition(":")):
            raise InputError(f"--python {target}: must be MODULE:FUNCTION or FILE.py:FUNCTION")
        self.name, self.known = target, Software({})
        self.process: BaseProcess | None = None

    def _start(self, seconds: float) -> Signature:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(self.name, theirs))
        self.process.start()
        theirs.close()
        if not isinstance(reply := self._receive(seconds), Signature):
            raise InputError(f"--python {self.name}: {reply}")
        return reply

    def _receive(self, seconds: float) -> object:
        if not self.connection.poll(max(seconds, 0)):
            raise TimeoutError
        return self.connection.recv()

    def signature(self, seconds: float) -> Signature:
        try:
            signature = self._start(seconds)
        except (EOFError, OSError):  # It hangs or crashes as it loads, which the first case reports.
            self.stop()
            return _UNKNOWN_SIGNATURE
        self.software()  # A timeout may leave no process to ask later.
        return signature

    def call(self, arguments: Arguments, seconds: float) -> Answer:
        try:
            if not self.process:
                self._start(seconds)
            self.connection.send(dict(arguments))
            answer = self._receive(seconds)
        except TimeoutError:
            self.stop()
            return Answer({}, TIMED_OUT)
        except (EOFError, OSError):
            return Answer({}, f"the function crashed its process, with exit status {self._end(wait=1)}")
        assert isinstance(answer, Answer)
        return answer

    def software(self) -> Software:
        if self.process:
            try:
                self.connection.send(None)
                software = self._receive(SECONDS_FOR_VERSIONS)
                assert isinstance(software, Software)
                self.known = software
            except (EOFError, OSError):
                self.stop()
        return self.known

    def _end(self, wait: float) -> int | None:
        process, self.process = self.process, None
        if process:
            process.join(wait)
            end_with_all_it_started(process)
            process.join()
        return process.exitcode if process else None

    def stop(self) -> None:
        self._end(wait=0)
