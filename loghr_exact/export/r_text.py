"""The spelling and layout of R: numbers, strings, indents and long lines."""

import json
import math
import re
import textwrap
from collections.abc import Iterable, Iterator

INDENT = "  "
WIDTH = 120
_LONGEST_STRING = 85
"""It leaves room for a name before it."""
_STRING_BRACKET_OR_BREAK = re.compile(r'"(?:\\.|[^"\\])*"|[()]|, | (?:\|\|?|&&?|\+) ')
"""R reads on past the end of a line after a comma or an operator."""


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def quoted(text: str) -> str:
    """A long text is pasted from pieces, so that its line can be broken."""
    pieces = textwrap.wrap(text, _LONGEST_STRING, drop_whitespace=False)
    return f"paste0({', '.join(map(json.dumps, pieces))})" if len(pieces) > 1 else json.dumps(text)


def number_text(number: float) -> str:
    if isinstance(number, bool):
        return str(number).upper()
    if math.isfinite(number):
        short = f"{float(number):g}"
        return short if float(short) == float(number) else repr(float(number))
    return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"


def wrapped(line: str) -> Iterator[str]:
    """A long line is broken as far outside its brackets as can be, and then as late as can be."""
    code = line.lstrip()
    margin = line.removesuffix(code)
    if code.startswith("#") and len(line) > WIDTH:
        yield from textwrap.wrap(line, WIDTH, subsequent_indent=margin + "# ")
        return
    while len(line) > WIDTH:
        depth, breaks = 0, []
        for token in _STRING_BRACKET_OR_BREAK.finditer(line):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if token[0].endswith(" ") and token.end() <= WIDTH:
                breaks.append((-depth, token.end()))
        if not breaks:
            break
        _, place = max(breaks)
        yield line[:place].rstrip()
        line = margin + INDENT + line[place:]
    yield line
