"""Draw figures from plain numbers, as matplotlib `Figure`s that need no display. Lengths are in inches."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..engine.mixture import Mixture
from ..engine.search import grid_over
from ..errors import InputError
from ..generated import kernels
from ..numeric.numerals import chosen, number
from ..numeric.wide import Array
from . import canvas
from .canvas import COLOURS, LINE, TEXT, WIDTH, Entry, Guide, height_of, wrapped

HAZARD_RATIO = "Hazard ratio (log scale)"
NO_EFFECT = Guide([1])
WIDEST_LOG_HR = 100.0
"""Axes end here, well inside the range of doubles."""
_BELOW_AXES = 0.7
"""For the ticks and the label."""
_MARKERS_ON_A_LINE, _CROWDED = 6, 8
_CLOSEST_LOOKS = 0.12
"""As a share of the axis. Looks that are closer have no room for a tick each."""
_NAMES, _ROW_GAP = 0.42, 0.1
"""The share of a forest's width that its names may take, and the gap between its rows."""


class Curve(NamedTuple):
    name: str
    x: Array
    y: Array
    style: int | None = None
    """Curves of one style share an entry in the legend. By default, each has its own."""


class Band(NamedTuple):
    name: str
    x: Array
    lower: Array
    upper: Array


class Panel(NamedTuple):
    label: str
    curves: Sequence[Curve]
    guides: Sequence[Guide] = ()
    is_log: bool = False
    limits: tuple[float | None, float | None] = (None, None)
    band: Band | None = None


def _logs(ratios: ArrayLike) -> Array:
    within = np.clip(np.asarray(ratios, dtype=float), math.exp(-WIDEST_LOG_HR), math.exp(WIDEST_LOG_HR))
    return np.asarray(np.log(within))


def _draw_curves(axes: Axes, panel: Panel, styles: Sequence[int], count: int, at_looks: bool) -> dict[int, Entry]:
    entries: dict[int, Entry] = {}
    for curve, index in zip(panel.curves, styles, strict=True):
        style = canvas.line_style(index, at_looks or canvas.needs_markers(count) or len(curve.x) == 1)
        step = 1 if at_looks else max(1, len(curve.x) // _MARKERS_ON_A_LINE)
        # Staggered, so that lines which coincide all show their markers.
        (line,) = axes.plot(curve.x, curve.y, label=curve.name, markevery=(index * step // count, step), **style)
        entries[index] = line, curve.name
    return entries


def _set_heights(axes: Axes, panel: Panel) -> None:
    """The limits take in the guides, and do not magnify rounding error."""
    places = [place for guide in panel.guides for place in guide.places]
    heights = np.concatenate([places, *(curve.y for curve in panel.curves), *(panel.band or ())[2:]])
    heights = _logs(heights) if panel.is_log else heights
    heights = heights[np.isfinite(heights)]
    low, high = (heights.min(), heights.max()) if heights.size else (0, 1)
    margin = 0.06 * (high - low) if high - low > 1e-9 * max(abs(low), abs(high), 1e-3) else 0.05 * abs(high) or 0.05
    ends = np.array([low - margin, high + margin])
    axes.set_ylim(*(np.exp(ends) if panel.is_log else ends))
    axes.set_ylim(*panel.limits)


def chart(
    panels: Sequence[Panel],
    label: str,
    guides: Sequence[Guide] = (),
    *,
    is_log: bool = True,
    looks: Sequence[float] = (),
) -> Figure:
    """Panels one above another, over one axis with this label and one legend. With `looks`, each point is marked."""
    all_curves = [curve for panel in panels for curve in panel.curves]
    styles = [place if curve.style is None else curve.style for place, curve in enumerate(all_curves)]
    count, unused = max(styles, default=0) + 1, iter(styles)
    figure = canvas.new_figure(len(panels))
    height = 1.9 if panels[1:] else 3.2 if count > _CROWDED else 2.3
    across = np.concatenate([looks, *(curve.x for curve in all_curves)])
    across = across[np.isfinite(across) & ((across > 0) | (not is_log))]
    if not across.size:
        raise InputError(f"{label}: no value can be placed on {'a log' if is_log else 'the'} axis")
    ends = (0, 1.06 * across.max()) if len(looks) else (across.min(), across.max())
    keys: dict[int, Entry] = {}
    others: list[Entry] = []
    beyond: set[str] = set()
    for axes, panel in zip(figure.axes, panels, strict=True):
        axes.set_yscale("log" if panel.is_log else "linear")
        if is_log:
            axes.set_xscale("log", nonpositive="mask")
        keys |= _draw_curves(axes, panel, [next(unused) for _ in panel.curves], count, len(looks) > 0)
        if band := panel.band:
            others.append((axes.fill_between(*band[1:], color="#d5e6f2", linewidth=0, zorder=0), band.name))
        if ends[0] < ends[1]:
            axes.set_xlim(*ends)
        _set_heights(axes, panel)
        low, high = axes.get_ylim()
        beyond |= {curve.name for curve in panel.curves if np.any((curve.y < low) | (curve.y > high))}
        others += canvas.draw_guides(axes, panel.guides, upright=False) + canvas.draw_guides(axes, guides)
        axes.set_ylabel(wrapped(panel.label, height), **TEXT)
        canvas.set_ticks(axes.yaxis)
        canvas.set_ticks(axes.xaxis)
    if len(looks) and np.all(np.diff(looks) > _CLOSEST_LOOKS * ends[1]):
        axes.set_xticks(looks, map(chosen, looks))
    axes.set_xlabel(wrapped(label, 0.8 * WIDTH), **TEXT)
    entries = [
        (key, name + (" (runs off the axis)" if name in beyond else "")) for _, (key, name) in sorted(keys.items())
    ]
    entries += list({entry[1]: entry for entry in others}.values())
    canvas.end_with_legend(figure, entries, len(panels) * height + _BELOW_AXES)
    return figure


def _densities(mixture: Mixture, points: Array) -> Array:
    column = points[:, None]
    with np.errstate(all="ignore"):
        return np.asarray(mixture.sampled(column[::8]).expect(kernels.density_and_slope, column)[0])[:, 0]


def _bulk(mixture: Mixture) -> tuple[Array, float, float]:
    """The points where the density stands out, the length that they cover, and the peak."""
    with np.errstate(all="ignore"):
        points = np.unique(np.clip(grid_over(mixture, 1 / 4, 3), -WIDEST_LOG_HR, WIDEST_LOG_HR))
    heights = np.nan_to_num(_densities(mixture, points))
    is_peak = (np.diff(heights, prepend=0) > 0) & (np.diff(heights, append=0) <= 0)
    seen = heights >= np.where(is_peak, 0.001, 0.1) * heights.max()
    return points[seen], float(np.diff(points)[seen[1:] & seen[:-1]].sum()), float(points[heights.argmax()])


def _view(mixtures: Sequence[Mixture], marks: Sequence[float]) -> tuple[float, float]:
    """Log hazard ratios that take in every peak, but not the flanks of a very wide density."""
    bulks = list(map(_bulk, mixtures))
    reach = float(np.clip(min(length for _, length, _ in bulks), math.log(3), math.log(20)))
    around_peaks = [at if length <= 2 * reach else peak + np.array([-reach, reach]) for at, length, peak in bulks]
    seen = np.concatenate([_logs(marks), *around_peaks])
    margin = 0.2 * np.ptp(seen) or 1.0
    return seen.min() - margin, seen.max() + margin


def density_figure(mixtures: Mapping[str, Mixture], guides: Sequence[Guide] = ()) -> Figure:
    """Of mixtures in floats."""
    low, high = _view(list(mixtures.values()), [place for guide in guides for place in guide.places])
    curves = []
    for name, mixture in mixtures.items():
        with np.errstate(all="ignore"):
            points = np.union1d(np.clip(grid_over(mixture, 1 / 10, 4), low, high), np.linspace(low, high, 101))
        curves.append(Curve(name, np.exp(points), _densities(mixture, points)))
    return chart([Panel("Density of log hazard ratio", curves, limits=(0, None))], HAZARD_RATIO, [NO_EFFECT, *guides])


IntervalKind = Literal["posterior", "estimate", "summary"]


class Interval(NamedTuple):
    """A hazard ratio and its limits."""

    centre: float
    lower: float
    upper: float
    kind: IntervalKind = "posterior"
    key: str = ""
    """Its entry in the legend."""
    marks: Sequence[tuple[str, float]] = ()
    """Further points on its line, each with its entry."""

    def __str__(self) -> str:
        centre, lower, upper = (number(x, 3) for x in self[:3])
        return f"{centre} ({lower} to {upper})"


_KINDS: dict[str, dict[str, Any]] = {
    "posterior": {"color": COLOURS[0], "marker": "s", "markersize": 5},
    "estimate": {"color": "#555555", "marker": "o", "markersize": 5, "markerfacecolor": "white", "linewidth": 1},
    "summary": {"color": COLOURS[1], "marker": "D", "markersize": 6, "linewidth": 2},
}


def _forest_view(intervals: Sequence[Interval], marks: Sequence[float]) -> tuple[float, float]:
    """Every centre and mark is in view. An interval far wider than most runs off the axis."""
    centres, lowers, uppers = _logs([interval[:3] for interval in intervals]).T
    reach = np.clip(1.5 * np.median(uppers - lowers), math.log(2.5), math.log(100))
    seen = np.concatenate([_logs(marks), np.maximum(lowers, centres - reach), np.minimum(uppers, centres + reach)])
    margin = 0.05 * np.ptp(seen) or 0.1
    return math.exp(seen.min() - margin), math.exp(seen.max() + margin)


def _draw_interval(axes: Axes, interval: Interval, depth: float) -> Entry:
    (low, high), style = axes.get_xlim(), _KINDS[interval.kind]
    ends = np.clip([interval.lower, interval.centre, interval.upper], low, high)
    (line,) = axes.plot(ends, [depth] * 3, markevery=[1], **style)
    for end, arrow, runs_off in ((low, "<", interval.lower < low), (high, ">", interval.upper > high)):
        if runs_off:
            axes.plot(end, depth, marker=arrow, color=style["color"], markersize=5, clip_on=False)
    return line, interval.key


def forest_figure(rows: Sequence[tuple[str, Sequence[Interval]]], heading: str, guides: Sequence[Guide] = ()) -> Figure:
    """Each row is a name and its intervals, whose numbers stand under the name. `heading` says what they are."""
    figure, guides = canvas.new_figure(), [NO_EFFECT, *guides]
    axes, intervals = figure.axes[0], [interval for _, own in rows for interval in own]
    marks = [place for guide in guides for place in guide.places] + [at for each in intervals for _, at in each.marks]
    axes.set(xscale="log", xlim=_forest_view(intervals, marks))
    keys: dict[str, Entry] = {}
    shapes = dict(zip(dict.fromkeys(key for each in intervals for key, _ in each.marks), itertools.cycle("|x+12")))
    labels, depth = {}, 0.0
    for name, own in rows:
        label = "\n".join([wrapped(name, _NAMES * WIDTH), *map(str, own)])
        height = height_of(label) + _ROW_GAP
        labels[depth + height / 2] = label
        for place, interval in enumerate(own):
            at = depth + height - _ROW_GAP / 2 - LINE * (len(own) - place - 0.5)  # Level with its numbers.
            keys[interval.key] = _draw_interval(axes, interval, at)
            for key, mark in interval.marks:
                keys[key] = axes.plot(mark, at, color="black", linestyle="", marker=shapes[key], markersize=7)[0], key
        depth += height
    axes.spines["left"].set_visible(False)
    axes.set_yticks(list(labels), labels.values(), va="center", **TEXT)
    axes.tick_params(left=False)
    axes.set_ylim(depth, 0)
    axes.set_title(heading, y=1, **TEXT)
    axes.set_xlabel(HAZARD_RATIO, **TEXT)
    canvas.set_ticks(axes.xaxis)
    entries = [entry for key, entry in keys.items() if key] + canvas.draw_guides(axes, guides)
    canvas.end_with_legend(figure, entries, LINE + depth + _BELOW_AXES)
    return figure
