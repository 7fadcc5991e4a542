"""Running the implementation under test: a command, or a Python function."""

import importlib
import inspect
import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, NamedTuple, SupportsFloat

from ..errors import InputError
from .vectors.catalogue import Worded
from .verdicts.comparison import ARITHMETIC

MOST_REPLY_BYTES = 100_000_000
Function = Callable[..., Mapping[str, object]]


class Answer(NamedTuple):
    """What a function made of one case."""

    outputs: dict[str, str]
    failure: str = ""


Call = Callable[[Worded, float], Answer]
"""(inputs, seconds left) -> answer."""
TIMED_OUT = "the time limit passed"


def _last_lines(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - 500))
    return " | ".join(file.read().decode(errors="replace").strip().splitlines()[-3:])


def _end_with_all_it_started(process: subprocess.Popen[bytes] | BaseProcess) -> None:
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
            _end_with_all_it_started(process)
            process.wait()
        if process.returncode and not problem:
            last_words = _last_lines(errors) or _last_lines(reply)  # Rscript reports a missing script on its output.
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


def _answer(function: Function, inputs: Worded) -> Answer:
    try:
        parameters = inspect.signature(function).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        result = function(**{name: value for name, value in inputs.items() if takes_all or name in parameters})
        if not hasattr(result, "items"):
            return Answer({}, f"the function returned {type(result).__name__}, not a mapping of outputs")
        return Answer({str(name): _text(value) for name, value in result.items()})
    except BaseException as error:  # Even a call of exit() is that case's failure.
        return Answer({}, f"the function raised {type(error).__name__}: {error}"[:300])


def in_thread(function: Function) -> Call:
    """For a function that is already here. One that hangs is abandoned, since a thread cannot be stopped."""

    def call(inputs: Worded, seconds: float) -> Answer:
        answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        threading.Thread(target=lambda: answers.put(_answer(function, inputs)), daemon=True).start()
        try:
            return answers.get(timeout=max(seconds, 0))
        except queue.Empty:
            return Answer({}, TIMED_OUT)

    return call


def _serve(target: str, connection: Connection) -> None:
    if sys.platform != "win32":
        os.setsid()  # So that it can be ended with whatever the function starts.
    os.dup2(2, 1)  # What the function prints must not land in the report.
    module, _, name = target.rpartition(":")
    try:
        path = Path(module)
        sys.path.insert(0, str(path.parent.resolve()) if path.suffix == ".py" else os.getcwd())
        function = getattr(importlib.import_module(path.stem if path.suffix == ".py" else module), name)
        connection.send("" if callable(function) else f"{name} is not a function")
    except BaseException as error:
        connection.send(f"{type(error).__name__}: {error}")
        return
    with suppress(EOFError):  # The validator has no more cases.
        while True:
            connection.send(_answer(function, connection.recv()))


class _Worker:
    def __init__(self, target: str) -> None:
        self.target = target
        self.process: BaseProcess | None = None

    def _start(self, seconds: float) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(self.target, theirs))
        self.process.start()
        theirs.close()
        if problem := self._receive(seconds):
            raise InputError(f"--python {self.target}: {problem}")

    def _receive(self, seconds: float) -> object:
        if not self.connection.poll(max(seconds, 0)):
            raise TimeoutError
        return self.connection.recv()

    def call(self, inputs: Worded, seconds: float) -> Answer:
        try:
            if not self.process:
                self._start(seconds)
            self.connection.send(dict(inputs))
            answer = self._receive(seconds)
        except TimeoutError:
            self.stop()
            return Answer({}, TIMED_OUT)
        except (EOFError, OSError):
            return Answer({}, f"the function crashed its process, with exit status {self.stop(wait=1)}")
        assert isinstance(answer, Answer)
        return answer

    def stop(self, wait: float = 0) -> int | None:
        process, self.process = self.process, None
        if process:
            process.join(wait)
            _end_with_all_it_started(process)
            process.join()
        return process.exitcode if process else None


@contextmanager
def in_process(target: str) -> Iterator[Call]:
    """For MODULE:FUNCTION. It runs in a process of its own, so that a crash or a hang is only reported."""
    if not all(target.rpartition(":")):
        raise InputError(f"--python {target}: must be MODULE:FUNCTION or FILE.py:FUNCTION")
    worker = _Worker(target)
    try:
        yield worker.call
    finally:
        worker.stop()
