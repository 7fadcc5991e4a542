"""What all figures share: their size, ticks, line styles, legend and SVG. Lengths are in inches."""

import hashlib
import io
import itertools
import math
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from . import lettering

WIDTH, EDGE, BELOW_AXES = 7.2, 0.1, 0.5
TEXT: dict[str, Any] = {"fontsize": lettering.POINTS, "family": [lettering.FONT, "sans-serif"], "parse_math": False}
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
_TICKS_OF_A_DECADE = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)
_KEY, _COLUMN_GAP, _ENTRY_GAP = 3.6, 1.6, 0.45
"""Of a legend, in ems."""

Entry = tuple[Artist, str]


class Guide(NamedTuple):
    """Straight lines across a plot. With words, they have an entry in the legend."""

    places: Sequence[float]
    words: str = ""
    kind: Literal["plain", "threshold", "futility", "chosen", "tipping"] = "plain"


class Redrawable(Figure):
    """A figure that can lay out its numbers again for another width, with text of the same size."""

    def __init__(self, width: float, at_width: Callable[[float], Figure]) -> None:
        super().__init__(figsize=(width, 1))
        self.at_width = at_width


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


def _tick_labels(ticks: Sequence[float]) -> list[str]:
    """The fewest digits, from six, that tell them apart."""
    for digits in range(6, 18):
        labels = [f"{tick + 0:.{digits}g}".replace("-", "−") for tick in ticks]
        if len(set(labels)) == len(labels):
            break
    return labels


def _tick_choices(low: float, high: float, is_log: bool) -> Iterator[list[float]]:
    """From many to few."""
    if not is_log or high / low < 2.5:
        for count in (8, 6, 4, 3, 2, 1):
            ticks = MaxNLocator(count, steps=(1, 2, 5, 10)).tick_values(low, high)
            yield [0.0 if abs(tick) < 1e-9 * (high - low) else tick for tick in ticks]
        return
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in _TICKS_OF_A_DECADE:
        yield [step * 10.0**power for power in powers for step in steps]
    for stride in itertools.count(1):
        yield [10.0**power for power in powers if power % stride == 0]


def set_ticks(axis: Axis, length: float, preferred: Sequence[float] = ()) -> float:
    """Round numbers, as many as fit along an axis of this length. Returns the width of the widest label."""
    (low, high), is_log = map(float, axis.get_view_interval()), axis.get_scale() == "log"
    scaled = np.log if is_log else np.asarray
    for choice in itertools.chain([preferred] if len(preferred) else [], _tick_choices(low, high, is_log)):
        ticks = [tick for tick in choice if low <= tick <= high]
        labels = _tick_labels(ticks)
        widths = np.array([lettering.width(label) for label in labels])
        gaps = np.diff(scaled(ticks)) / (scaled(high) - scaled(low)) * length
        if np.all(gaps >= ((widths[1:] + widths[:-1]) / 2 + 0.14 if isinstance(axis, XAxis) else 0.24)):
            break
    axis.set_minor_locator(NullLocator())
    axis.set_ticks(ticks, labels, **TEXT)
    return float(widths.max(initial=0))


def place(axes: Axes, left: float, top: float, width: float, height: float) -> None:
    """`top` is measured down from the top of the figure."""
    across, down = axes.get_figure().bbox_inches.size  # type: ignore[union-attr]
    axes.set_position((left / across, 1 - (top + height) / down, width / across, height / down))


def new_axes(figure: Figure) -> Axes:
    axes = figure.add_axes((0, 0, 1, 1))
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def end_with_legend(figure: Figure, entries: Sequence[Entry], height: float) -> None:
    """Make the figure this high, with the legend below that in as many columns as fit."""
    em, room = lettering.POINTS / 72, figure.get_figwidth() - 2 * EDGE
    around = (_KEY + 0.6 + _COLUMN_GAP) * em
    names = [
        lettering.wrapped(name, room / (2 if len(entries) > 6 and room > WIDTH / 2 else 1) - around)
        for _, name in entries
    ]
    if names:
        for count in range(min(len(names), 4), 0, -1):
            columns = np.array_split(np.array(names, dtype=object), count)
            if sum(max(map(lettering.width, column)) + around for column in columns) <= room:
                break
        keys = [key for key, _ in entries]
        legend = figure.legend(
            keys,
            ["name"] * len(keys),  # matplotlib would hide a name that starts with an underscore.
            loc="upper center",
            ncols=count,
            frameon=False,
            fontsize=lettering.POINTS,
            handlelength=_KEY,
            handletextpad=0.6,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ENTRY_GAP,
            borderpad=0,
            borderaxespad=0,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **TEXT)
        below = max(sum(lettering.height(name) + _ENTRY_GAP * em for name in column) for column in columns)
        legend.set_bbox_to_anchor((0.5, below / (height + below)))
        height += below
    figure.set_figheight(height)


def svg(figure: Figure) -> str:
    """Markup to put inside a page. Text stays text, and its ids differ from those of other figures."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "figure"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    markup = text.getvalue()
    own = "f" + hashlib.sha256(markup.encode()).hexdigest()[:6]

    def renamed(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|href="#|url\(#)', rf"\1{own}-", tag[0])

    return re.sub("<[^>]+>", renamed, markup[markup.index("<svg") :])
