"""Commands that are printed for the user to paste."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\=+-]+")


def command_line(words: Iterable[str]) -> str:
    """Quoted for this system's shell. cmd.exe knows only double quotes, which no Windows file name can hold."""
    if sys.platform == "win32":
        return " ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else f'"{word}"' for word in words)
    return shlex.join(words)
