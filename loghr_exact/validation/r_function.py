"""A function in a user's R script, called case by case in one R process."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, printable
from .evidence import Software, checksums
from .programs import (
    MOST_REPLY_BYTES,
    SECONDS_FOR_VERSIONS,
    TIMED_OUT,
    Answer,
    Argument,
    Arguments,
    Signature,
    as_outputs,
    end_with_all_it_started,
    last_lines,
)

_SERVER = Path(__file__).with_name("r_server.R")
_MEANS_ABSENT = "NULL", "NA", "NA_real_", "NA_integer_", "NA_character_", "NaN"
_SECONDS_BETWEEN_LOOKS = 0.001
_IF_TIMED_OUT = "; if it reads cases from standard input, use --command; if it is only slow, raise --timeout"


class _Stopped(Exception):
    """R is gone, and this is why."""


def _in_r(value: Argument) -> str:
    if isinstance(value, list):
        return f"c({', '.join(map(_in_r, value))})"
    # R may read a decimal one unit off in the last place, but reads hexadecimal exactly.
    return json.dumps(value) if isinstance(value, str) else value.hex().replace("inf", "Inf").replace("nan", "NaN")


class RFunction:
    def __init__(self, target: str) -> None:
        self.name = target
        self.script, _, self.function = target.rpartition(":")
        if not self.script or not self.function:
            raise InputError(f"--r {target}: must be FILE.R:FUNCTION")
        if not Path(self.script).is_file():
            raise InputError(f"--r {target}: no such file as {self.script}")
        if not shutil.which("Rscript"):
            raise InputError("--r needs R, and Rscript is not on the PATH")
        self.known = Software(checksums([self.script]))
        self.process: subprocess.Popen[bytes] | None = None

    def _start(self, seconds: float) -> list[list[str]]:
        """The function's arguments, with their defaults."""
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.replies, self.printed = Path(self.folder.name, "replies"), Path(self.folder.name, "printed")
        self.replies.touch()
        self.bytes_read = 0
        told = {"LOGHR_SCRIPT": self.script, "LOGHR_FUNCTION": self.function, "LOGHR_REPLIES": str(self.replies)}
        with self.printed.open("wb") as printed:
            self.process = subprocess.Popen(
                ["Rscript", str(_SERVER)],
                stdin=subprocess.PIPE,
                stdout=printed,
                stderr=printed,
                env=os.environ | told,
                start_new_session=True,
            )
        reply = self._reply(seconds)
        if reply and reply[0][0] == "error":
            raise InputError(printable(f"--r {self.name}: {reply[0][1]}"))
        return reply

    def _reply(self, seconds: float) -> list[list[str]]:
        assert self.process
        deadline, content = time.monotonic() + seconds, b""
        with self.replies.open("rb") as replies:
            replies.seek(self.bytes_read)
            while not (b"\n" + (content := content + replies.read())[-5:]).endswith(b"\nend\n"):
                if problem := self._problem(deadline):
                    self.stop()
                    raise _Stopped(problem)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        self.bytes_read += len(content)
        return [line.split("\t") for line in content.decode(errors="replace").split("\n")[:-2]]

    def _problem(self, deadline: float) -> str:
        assert self.process
        if self.process.poll() is not None:
            with self.printed.open("rb") as printed:
                return f"R stopped with exit status {self.process.returncode}: {last_lines(printed) or 'no message'}"
        if self.printed.stat().st_size > MOST_REPLY_BYTES:
            return f"R printed more than {MOST_REPLY_BYTES:,} bytes"
        return TIMED_OUT if time.monotonic() > deadline else ""

    def _ask(self, request: str, seconds: float) -> list[list[str]]:
        deadline = time.monotonic() + seconds
        if not self.process:
            self._start(seconds)
        assert self.process
        assert self.process.stdin
        with suppress(OSError):  # R has ended, which the wait for its reply finds and reports.
            self.process.stdin.write(f"{request}\n".encode())
            self.process.stdin.flush()
        return self._reply(deadline - time.monotonic())

    def signature(self, seconds: float) -> Signature:
        try:
            defaults = {name: default for _, name, default in self._start(seconds)}
        except _Stopped as stopped:
            advice = _IF_TIMED_OUT * (str(stopped) == TIMED_OUT)
            raise InputError(printable(f"--r {self.name}: while the script was loading, {stopped}{advice}")) from None
        self.software()  # A timeout may leave no R to ask later.
        has_dots = defaults.pop("...", None) is not None
        return Signature(
            names=list(defaults),
            required=[name for name, default in defaults.items() if not default],
            optional=[name for name, default in defaults.items() if default in _MEANS_ABSENT],
            takes_others=has_dots,
        )

    def call(self, arguments: Arguments, seconds: float) -> Answer:
        written = ", ".join(f"{json.dumps(name)} = {_in_r(value)}" for name, value in arguments.items())
        try:
            reply = self._ask(f"answer({written})", seconds)
        except _Stopped as stopped:
            return Answer({}, str(stopped))
        values: dict[str, list[object]] = defaultdict(list)
        for kind, *fields in reply:
            if kind == "error":
                return Answer({}, f"the function stopped with an error: {fields[0]}"[:300])
            values[fields[0]].append(float(fields[1]) if kind == "number" else fields[1])
        return Answer(as_outputs({name: some if some[1:] else some[0] for name, some in values.items()}))

    def software(self) -> Software:
        if self.process:
            with suppress(_Stopped):
                reply = self._ask("software()", SECONDS_FOR_VERSIONS)
                self.known = Software(
                    self.known.files | checksums(line[1] for line in reply if line[0] == "file"),
                    next((line[1] for line in reply if line[0] == "interpreter"), None),
                    {line[1]: line[2] for line in reply if line[0] == "package"},
                )
        return self.known

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            # At the end of its input an idle R leaves by itself, and removes its temporary files.
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.3)
            end_with_all_it_started(process)
            process.wait()
            self.folder.cleanup()
