"""Messages on standard error, and the progress of work that has lasted a few seconds."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from shutil import get_terminal_size

ON_A_TERMINAL, IN_A_LOG = (2.0, 0.25), (5.0, 10.0)
"""Seconds until progress first shows, and between updates. A terminal has one line redrawn, and a log gets new ones."""
_CLOCK = "{desc} [{elapsed} so far]"
_COUNT = "{desc}: {n:,} of {total:,} [{elapsed} so far, {remaining} left]"


@dataclass
class _Stage:
    what: str
    total: int
    done: int = 0
    start: float = field(default_factory=time.monotonic)

    def advance(self, count: int) -> None:
        self.done += count

    def __str__(self) -> str:
        from tqdm import tqdm  # Quick work never loads it.

        form = _COUNT if self.total > 1 else _CLOCK
        elapsed = time.monotonic() - self.start
        return str(tqdm.format_meter(self.done, self.total, elapsed, prefix=self.what, bar_format=form))


class _Display:
    """It runs on the clock, in a thread of its own, so one slow step shows as well as many quick ones."""

    def __init__(self) -> None:
        self.stages: list[_Stage] = []
        self._lock, self._drawn = threading.Lock(), 0

    def write(self, text: str, stays: bool) -> None:
        """A line that does not stay is rubbed out by the next."""
        with self._lock:
            blank = f"\r{' ' * self._drawn}\r" if self._drawn else ""
            self._drawn = 0 if stays else len(text)
            if blank or text:
                print(blank + text, end="\n" * stays, file=sys.stderr, flush=True)

    def _keep_showing(self, ended: threading.Event) -> None:
        with suppress(OSError):  # The work goes on even if its progress cannot be shown.
            is_terminal = sys.stderr.isatty()
            wait, between = ON_A_TERMINAL if is_terminal else IN_A_LOG
            while not ended.wait(wait):
                line, wait = str(self.stages[-1]), between
                self.write(line[: get_terminal_size().columns - 1] if is_terminal else line, stays=not is_terminal)
            self.write("", stays=False)

    @contextmanager
    def running(self) -> Iterator[None]:
        ended = threading.Event()
        thread = threading.Thread(target=self._keep_showing, args=[ended], daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()


_DISPLAY = _Display()


def say(message: str) -> None:
    _DISPLAY.write(message, stays=True)


@contextmanager
def progress(total: int, what: str) -> Iterator[Callable[[int], object]]:
    """Work of so many steps, which are counted by calling what this gives. Of work within work, the inner one shows.

    Print results after the block, since on a terminal they would run into its line.
    """
    _DISPLAY.stages.append(stage := _Stage(what, total))
    try:
        with nullcontext() if _DISPLAY.stages[1:] else _DISPLAY.running():
            yield stage.advance
    finally:
        _DISPLAY.stages.pop()


def working(what: str) -> AbstractContextManager[object]:
    """Work whose steps cannot be counted."""
    return progress(1, what)
