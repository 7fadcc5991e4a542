"""Pick the command, and turn errors into a message and an exit status."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TextIO

from .. import __version__
from ..errors import LoghrError, printable

_COMMANDS = {
    "explain": "list the models and outputs, or describe one name with its formulas",
    "eval": "compute a posterior, a decision or a design, for one case or a table of them",
    "report": "write the report of a design, an interim or a final analysis, as HTML or Word",
    "export": "hand a calculation on to R, or a prior to RBesT or Stan",
    "audit": "prove the formulas again, and check this installation against them",
    "formula": "print the formula of an output: for an analysis plan, or as R, SAS or Python",
    "prove": "prove or refute the formulas in your own R, SAS or Python, for all inputs",
    "validate": "compare your program's results with the true values, and name its mistake",
    "vectors": "print a model's test cases, for your own program to answer",
    "derive": "regenerate the code and the pages that come from the derivations (for developers)",
}
_EXAMPLE = """examples:
  loghr-exact explain
  loghr-exact eval commensurate hist_mean=-0.3 hist_sd=0.2 precision=100 trial_loghr=-0.25 trial_se=0.2

exit status:
  0  all is well
  1  a check failed, in audit, prove, validate or derive --check
  2  bad input or usage, or a result could not be computed or written"""
_OBJECTS_PER_COLLECTION = 200_000
"""At the default, a large table spends half its time being searched for cycles."""
_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141
_SECONDS_TO_TIDY_UP = 0.5
_parser = partial(argparse.ArgumentParser, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False)


def _run(arguments: Sequence[str]) -> int:
    commands = "\n".join(f"  {name:9} {summary}" for name, summary in _COMMANDS.items())
    about = f"Bayesian borrowing on the log hazard ratio.\n\ncommands:\n{commands}"
    top = _parser("loghr-exact", description=about, epilog=_EXAMPLE)
    top.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help="each has its own --help")
    top.add_argument("--version", action="version", version=f"loghr-exact {__version__}")
    name = top.parse_args(arguments[:1]).command
    command = import_module(f".{name}", __package__)
    summary = f"{_COMMANDS[name][0].upper()}{_COMMANDS[name][1:]}."
    parser = _parser(f"loghr-exact {name}", description=summary, epilog=f"examples:{command.EXAMPLES}")
    command.add_arguments(parser)
    status: int = command.run(parser.parse_intermixed_args(arguments[1:]))
    return status


def _discard(stream: TextIO) -> None:
    """Drop what could not be written. Else the flush at exit complains too, and changes the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _refuse(message: str) -> int:
    try:
        print(f"loghr-exact: error: {printable(message)}", file=sys.stderr, flush=True)
    except OSError:  # Only the exit status is left to tell.
        _discard(sys.stderr)
    return _BAD_INPUT


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _discard(sys.stdout)
        raise


def _interrupt(_signal: int, _frame: object) -> None:
    """Ctrl-C. The command may tidy up, but nothing waits for the threads and processes that are still computing."""
    import multiprocessing
    import threading

    last_resort = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [_INTERRUPTED])
    last_resort.daemon = True
    last_resort.start()
    for child in multiprocessing.active_children():
        child.kill()
    raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None) -> int:
    """Without `arguments` it is the program itself, and Ctrl-C ends the whole process."""
    if arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    sys.stderr = sys.stderr or io.StringIO()  # If it is closed, `print` would put messages among the results.
    if not sys.stdout:
        return _refuse("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Buffered even under `python -u`, since argparse ignores a failed write of --help; the flush does not.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", write_through=False)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # A last search for cycles would be a tenth of a short run.
    try:
        try:
            return _run(sys.argv[1:] if arguments is None else arguments)
        finally:
            _flush_output()
    except LoghrError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        return _refuse(f"{error.filename or 'the output could not be written'}: {error.strerror or error}")
    except MemoryError:
        return _refuse("out of memory; split the job into smaller ones")
