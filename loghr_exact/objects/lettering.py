"""Measure and wrap the text of a figure, so that there is room for all of it. Lengths are in inches."""

import re
from functools import cache

from matplotlib.font_manager import findfont, get_font

from ..errors import printable

FONT = "DejaVu Sans"
"""It comes with matplotlib, and is wider than the fonts that a browser would use in its place."""
POINTS = 8.5
_EMS_OF_A_DIGIT = 0.6362
LINE = 1.3 * POINTS / 72


@cache
def _ems(character: str) -> float:
    font = get_font(findfont(FONT))
    if not font.get_char_index(ord(character)):
        return 1.25  # The reader's own font will draw it: allow for the widest.
    font.set_size(100, 72)
    own, digit = (font.load_char(ord(each)).linearHoriAdvance for each in (character, "0"))
    return _EMS_OF_A_DIGIT * own / digit


def width(text: str) -> float:
    """Of the longest line."""
    return max(sum(map(_ems, line)) for line in text.split("\n")) * POINTS / 72


def height(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def wrapped(text: str, room: float) -> str:
    """The whole text in lines that fit. A word is broken only if it is longer than a line."""
    lines = [""]
    for word in re.findall(r"\S+ ?", printable(" ".join(text.split()))):
        for piece in [word] if width(word.rstrip()) <= room else word:
            if lines[-1] and width((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)
