"""What all figures share: their size, ticks, line styles, legend and SVG. Lengths are in inches."""

import hashlib
import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from ..errors import printable
from ..numeric.numerals import chosen

WIDTH, _POINTS = 4.9, 10
"""At this ratio, the text is still 10 px high when the figure is shrunk to fit a phone."""
LINE = 1.3 * _POINTS / 72
_FONT = "DejaVu Sans"
"""It comes with matplotlib, and is wider than the fonts that a browser would use in its place."""
TEXT: dict[str, Any] = {"fontsize": _POINTS, "family": [_FONT, "sans-serif"], "parse_math": False}
"""Without `parse_math`, a dollar sign in a user's name would start mathematics."""
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9"
"""Okabe and Ito's, which readers with any colour vision tell apart."""
_DASHES = "-", (0, (4, 1.5)), (0, (1, 1.2))
_MARKERS = "os^vD<>pPX"
_GUIDES: dict[str, dict[str, Any]] = {
    "plain": {"color": "#999999", "linewidth": 0.8, "linestyle": ":"},
    "threshold": {"color": "#333333", "linewidth": 0.9, "linestyle": (0, (8, 3))},
    "futility": {"color": "#333333", "linewidth": 0.9, "linestyle": (0, (2, 2))},
    "chosen": {"color": "#bbbbbb", "linewidth": 2.5},
    "tipping": {"color": "#a52a00", "linewidth": 1.1, "linestyle": (0, (6, 2, 1, 2))},
}
_KEY = 0.8
"""The room that a legend needs beside a name, for its sample of the line and the gaps."""

Entry = tuple[Artist, str]


class Guide(NamedTuple):
    """Straight lines across a plot. With words, they have an entry in the legend."""

    places: Sequence[float]
    words: str = ""
    kind: Literal["plain", "threshold", "futility", "chosen", "tipping"] = "plain"


def _width(text: str) -> float:
    """Of the longest line."""
    font = FontProperties(family=[_FONT], size=_POINTS)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")) / 72


def wrapped(text: str, room: float) -> str:
    """The whole text in lines that fit. matplotlib's own wrapping knows only the edge of the figure."""
    lines = text = printable(" ".join(text.split()))
    while (width := _width(lines)) > room:
        longest = max(map(len, lines.split("\n")))
        lines = textwrap.fill(text, int(longest * room / width), break_on_hyphens=False)
    return lines


def height_of(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def line_style(index: int, marked: bool) -> dict[str, Any]:
    """Dashes and markers alone tell 60 lines apart, as in a black-and-white print; markers alone, 20."""
    colour = COLOURS[index % len(COLOURS)]
    style = {"color": colour, "linestyle": _DASHES[index % len(_DASHES)], "linewidth": 1.3}
    is_open = index // len(_MARKERS) % 2
    marker = {"marker": _MARKERS[index % len(_MARKERS)], "markerfacecolor": "white" if is_open else colour}
    return style | marker | {"markersize": 5} if marked else style


def needs_markers(lines: int) -> bool:
    return lines > len(_DASHES)


def draw_guides(axes: Axes, guides: Sequence[Guide], upright: bool = True) -> list[Entry]:
    """They leave the limits as they are."""
    low, high = axes.get_xlim() if upright else axes.get_ylim()
    entries: list[Entry] = []
    for guide in guides:
        seen = [place for place in guide.places if low <= place <= high]
        for place in seen:
            (axes.axvline if upright else axes.axhline)(place, zorder=1, clip_on=False, **_GUIDES[guide.kind])
        if guide.words and guide.places:
            entries.append((Line2D([], [], **_GUIDES[guide.kind]), guide.words + ("" if seen else " (off the axis)")))
    return entries


def set_ticks(axis: Axis) -> None:
    """A few round numbers, written plainly even on a log scale."""
    low, high = map(float, axis.get_view_interval())
    axis.set_tick_params(labelsize=_POINTS, labelfontfamily=TEXT["family"])
    axis.set_minor_locator(NullLocator())
    if axis.get_scale() != "log" or high < 4 * low:
        axis.set_major_locator(MaxNLocator(5, steps=(1, 2, 2.5, 5, 10)))
        axis.set_major_formatter(ScalarFormatter(useOffset=False))
    else:
        in_a_decade = (1, 2, 5) if high < 40 * low else (1, 3) if high < 300 * low else (1,)
        axis.set_major_locator(LogLocator(subs=in_a_decade, numticks=5))
        axis.set_major_formatter(lambda tick, _: chosen(tick))


def new_figure(panels: int = 1) -> Figure:
    """Its axes stand one above another."""
    figure = Figure(figsize=(WIDTH, 1), layout="constrained")
    figure.subplots(panels, sharex=True)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title("", y=1)  # Else every pass of the layout measures both axes again, to place it.
    return figure


def end_with_legend(figure: Figure, entries: Sequence[Entry], height: float) -> None:
    """Make the figure this high, with the legend below that."""
    if entries:
        keys, names = [key for key, _ in entries], [wrapped(name, WIDTH - _KEY) for _, name in entries]
        columns = np.array_split(np.array(names, dtype=object), min(2, len(names)))
        if sum(_width("\n".join(column)) + _KEY for column in columns) > WIDTH:
            columns = [np.array(names, dtype=object)]
        stand_ins = ["name"] * len(keys)  # matplotlib would hide a name that starts with an underscore.
        legend = figure.legend(
            keys,
            stand_ins,
            loc="outside lower center",
            ncols=len(columns),
            frameon=False,
            fontsize=_POINTS,
            handlelength=3,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **TEXT)
        height += max(sum(height_of(name) + LINE / 4 for name in column) for column in columns)
    figure.set_figheight(height)


def svg(figure: Figure) -> str:
    """Markup to put inside a page. Text stays text, and its ids differ from those of other figures."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "figure"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        # `savefig` would draw it twice.
        FigureCanvasSVG(figure).print_svg(text, metadata=metadata)  # type: ignore[no-untyped-call]
    markup = text.getvalue()
    own = "f" + hashlib.sha256(markup.encode()).hexdigest()[:6]

    def renamed(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|href="#|url\(#)', rf"\1{own}-", tag[0])

    return re.sub("<[^>]+>", renamed, markup[markup.index("<svg") :])
