"""Pick the command, and turn errors into a message and an exit status."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..errors import LoghrError

_COMMANDS = {
    "audit": "re-derive and re-prove every formula, and check the shipped code against them",
    "derive": "regenerate the kernels and the formula pages from the derivations",
    "explain": "describe the models and outputs, with their formulas",
    "eval": "evaluate a model, for one case or a table of them",
    "vectors": "print a model's test vectors",
    "validate": "judge another implementation, and name its mistake",
    "report": "write an analysis as one HTML page",
}
_EXAMPLE = """example:
  loghr-exact eval commensurate hist_mean=-0.3 hist_sd=0.2 precision=100 trial_loghr=-0.25 trial_se=0.2

exit status: 0 all well, 1 a check failed, 2 bad input or usage"""
_OBJECTS_PER_COLLECTION = 200_000
"""At the default, a large table spends half its time being searched for cycles."""
_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


def _parser(prog: str, description: str, epilog: str) -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(
        prog, description=description, epilog=epilog, formatter_class=raw, allow_abbrev=False
    )


def _run(arguments: Sequence[str]) -> int:
    commands = "\n".join(f"  {name:9} {summary}" for name, summary in _COMMANDS.items())
    top = _parser("loghr-exact", f"Bayesian borrowing on the log hazard ratio.\n\ncommands:\n{commands}", _EXAMPLE)
    top.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help="each has its own --help")
    top.add_argument("--version", action="version", version=f"loghr-exact {__version__}")
    name = top.parse_args(arguments[:1]).command
    command = import_module(f".{name}", __package__)
    parser = _parser(
        f"loghr-exact {name}",
        _COMMANDS[name].capitalize().replace("html", "HTML") + ".",
        f"examples:{command.EXAMPLES}",
    )
    command.add_arguments(parser)
    status: int = command.run(parser.parse_intermixed_args(arguments[1:]))
    sys.stdout.flush()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except LoghrError as error:
        from ..files.writing import printable

        print(f"loghr-exact: error: {printable(str(error))}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Else the flush at exit complains too.
        return _PIPE_CLOSED
