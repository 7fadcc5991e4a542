"""What several commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..spec.selection import is_output
from .progress import progress as progress
from .progress import say as say
from .progress import working as working


def add_repeatable(parser: argparse.ArgumentParser, option: str, metavar: str, meaning: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar=metavar, help=meaning)


def add_column_option(parser: argparse.ArgumentParser) -> None:
    meaning = "read the file's column HEADING as our NAME, or set it aside with HEADING=note; may be repeated"
    add_repeatable(parser, "--column", "HEADING=NAME", meaning)


def add_sheet_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sheet", help="which sheet of an Excel workbook to read")


def pairs(items: Iterable[str], form: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items:
        name, _, value = (part.strip() for part in item.rpartition("="))
        if not name or not value:
            raise InputError(f"{item}: must be {form}")
        if name in found:
            raise InputError(f"{name} is given twice")
        found[name] = value
    return found


def file_and_settings(words: Iterable[str]) -> tuple[str | None, dict[str, str]]:
    """Tell the one FILE from the name=value words."""
    words = list(words)
    files = [word for word in words if "=" not in word or (len(word) < 250 and Path(word).is_file())]
    if len(files) > 1:
        raise InputError(
            f"{' and '.join(files[:2])}: give one FILE at most, and each input as name=value without spaces"
        )
    if files and is_output(files[0]) and not Path(files[0]).exists():
        raise InputError(f"{files[0]}: no such file. To ask for several outputs, join them with commas: --outputs a,b")
    return next(iter(files), None), pairs((word for word in words if word not in files), "name=value")
