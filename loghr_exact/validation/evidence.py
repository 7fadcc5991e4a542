"""What identifies the program that was validated, for a report that is to be filed."""

import platform
import re
import sys
import sysconfig
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..files.storage import file_checksum

_PACKAGE = Path(__file__).parents[1]


class Software(NamedTuple):
    files: dict[str, str]
    """The SHA-256 of each of the program's own files."""
    interpreter: str | None = None
    packages: dict[str, str] | None = None
    """The version of each that was loaded."""


def checksums(paths: Iterable[str]) -> dict[str, str]:
    """Of those that are files."""
    found = {}
    for path in paths:
        try:
            if Path(path).is_file():
                with open(path, "rb") as file:
                    found[path] = file_checksum(file)
        except OSError:  # A word of a command need not be a name that the system allows.
            continue
    return found


def of_command(command: str) -> Software:
    """A command is opaque: only the files that it names are known."""
    words = re.findall(r""""([^"]+)"|'([^']+)'|([^\s;|&<>]+)""", command)
    return Software(checksums("".join(word) for word in words))


def of_this_python(files: Iterable[str]) -> Software:
    packages = {
        name: version
        for name, module in sorted(sys.modules.copy().items())
        if name.isidentifier() and not name.startswith("_") and name not in sys.stdlib_module_names
        if isinstance(version := getattr(module, "__dict__", {}).get("__version__"), str)
    }
    return Software(checksums(files), f"{platform.python_implementation()} {platform.python_version()}", packages)


def files_of_modules(names: Iterable[str]) -> list[str]:
    """Those that belong neither to Python, nor to an installed package, nor to the validator."""
    libraries = [*(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")), str(_PACKAGE)]
    files = (getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in sorted(names))
    return [file for file in files if file and not any(Path(file).is_relative_to(one) for one in libraries)]


def facts(software: Software) -> dict[str, object]:
    """As the JSON report has them. The command line adds `command` and `input_files`."""
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": None,
        "input_files": {},
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "program_files": software.files,
        "interpreter": software.interpreter,
        "packages": software.packages or {},
    }
