"""Draw figures from plain numbers, as matplotlib `Figure`s that need no display."""

import io
import itertools
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ..engine.mixture import Mixture
from ..engine.search import grid_over
from ..errors import printable
from ..generated import kernels
from ..numeric.wide import Array

# Okabe and Ito's colours, with dashes so that a black-and-white print keeps the lines apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
_DASHES = "-", "--", "-.", ":"
_GUIDE: dict[str, Any] = {"color": "#777777", "linewidth": 0.8, "linestyle": ":"}
_WIDEST_LOG_HR = 12.0
_LONGEST_LABEL = 48
_MOST_LABELLED_LOOKS = 8
_TICKS = {6: (1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8), 20: (1, 1.5, 2, 3, 5, 7), 500: (1, 2, 5)}
"""The ticks of each decade, for an axis whose ends have up to this ratio."""


def _axes(height: float = 2.9) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.2, height))
    axes = figure.add_axes((0.1, 0.55 / height, 0.87, 1 - 0.7 / height))
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _label(text: str) -> str:
    """Users' text stays text: `$` would start mathematics, and a leading `_` hide a legend entry."""
    short = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    return " " * text.startswith("_") + printable(short).replace("$", r"\$")


def _hazard_ratio_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    steps = next((steps for widest, steps in _TICKS.items() if high / low < widest), (1,))
    if high / low > 1.6:
        axis.set_major_locator(LogLocator(subs=steps))
    else:
        axis.set_ticks(np.linspace(low, high, 7)[1:-1].round(int(1.5 - np.log10(high - low))))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _hazard_ratio_axis(axes: Axes, label: str = "Hazard ratio (log scale)") -> None:
    axes.set_xscale("log")
    _hazard_ratio_ticks(axes.xaxis)
    axes.set_xlabel(label)


def _lines(axes: Axes, curves: Mapping[str, tuple[Array, Array]]) -> None:
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES), strict=False)
    for (name, (x, y)), (colour, dashes) in zip(curves.items(), styles, strict=False):
        axes.plot(x, y, color=colour, linestyle=dashes, label=_label(name))
    axes.legend(frameon=False, fontsize=9)


def density_figure(mixtures: Mapping[str, Mixture]) -> Figure:
    """Of mixtures in floats. The view leaves out the flanks of a very wide one, such as a vague part."""
    with np.errstate(all="ignore"):
        points = np.unique(np.concatenate([grid_over(mixture, 1 / 12, 4) for mixture in mixtures.values()]))
        points = np.unique(np.clip(points, -_WIDEST_LOG_HR, _WIDEST_LOG_HR))[:, None]
        heights = {
            name: np.asarray(m.sampled(points[::8]).expect(kernels.density_and_slope, points)[0])[:, 0]
            for name, m in mixtures.items()
        }
    seen = points[np.any([height >= 0.06 * height.max() for height in heights.values()], axis=0)]
    margin = 0.2 * (seen.max() - seen.min()) or 1.0
    figure, axes = _axes()
    _lines(axes, {name: (np.exp(points[:, 0]), height) for name, height in heights.items()})
    axes.axvline(1, **_GUIDE)
    axes.set(
        xlim=np.exp([seen.min() - margin, seen.max() + margin]), ylim=(0, None), ylabel="Density of log hazard ratio"
    )
    _hazard_ratio_axis(axes)
    return figure


def forest_figure(rows: Sequence[tuple[str, float, float, float]]) -> Figure:
    """Each row is a name, a hazard ratio and its limits."""
    figure, axes = _axes(0.9 + 0.3 * len(rows))
    axes.set_position(axes.get_position().from_extents(0.36, axes.get_position().y0, 0.78, axes.get_position().y1))
    for place, (name, centre, lower, upper) in enumerate(rows):
        ends = np.clip([lower, centre, upper], np.exp(-_WIDEST_LOG_HR), np.exp(_WIDEST_LOG_HR))
        axes.plot(ends, [-place] * 3, color=_COLOURS[0], marker="s", markevery=[1])
        beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center", "fontsize": 9}
        axes.text(-0.03, -place, _label(name), ha="right", **beside)
        axes.text(1.03, -place, f"{centre:#.3g} ({lower:#.3g} to {upper:#.3g})", **beside)
    axes.axvline(1, **_GUIDE)
    axes.spines["left"].set_visible(False)
    axes.set(yticks=[], ylim=(0.4 - len(rows), 0.6), xscale="log")
    _hazard_ratio_axis(axes)
    return figure


def curve_figure(
    curves: Mapping[str, tuple[Array, Array]],
    x_label: str,
    y_label: str,
    scale: str = "linear",
    at_x: float | None = None,
    at_y: Iterable[float] = (),
) -> Figure:
    """`scale` is "linear", "log" or "hazard ratio". `at_x` and `at_y` place guide lines."""
    figure, axes = _axes(2.6)
    _lines(axes, curves)
    if at_x is not None:
        axes.axvline(at_x, **_GUIDE)
    for height in at_y:
        axes.axhline(height, **_GUIDE)
    axes.set(xlabel=x_label, ylabel=y_label, xscale="linear" if scale == "linear" else "log")
    axes.ticklabel_format(axis="y", useOffset=False)
    if scale == "hazard ratio":
        _hazard_ratio_axis(axes, x_label)
    elif scale == "log":
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    return figure


def power_range(se: float, thresholds: Sequence[float], benefit_is_above: bool) -> tuple[float, float]:
    """Hazard ratios between which power rises. They reach further on the side of benefit."""
    left, right = np.exp(min(se, 2) * np.array((1.5, 5.5) if benefit_is_above else (5.5, 1.5)))
    return min(thresholds) / left, max(thresholds) * right


def power_figure(curves: Mapping[str, tuple[Array, Array]], threshold_hr: float | None = None) -> Figure:
    return curve_figure(curves, "True hazard ratio (log scale)", "Probability of success", "hazard ratio", threshold_hr)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(7.2, 0.9 + 2.0 * count), layout="constrained")
    panels = list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def characteristics_figure(
    ratios: Array, panels: Mapping[str, Mapping[str, Array]], thresholds: Iterable[float]
) -> Figure:
    """One panel above another, each with its label and its named curves against the true hazard ratio."""
    figure, all_axes = _panels(len(panels))
    for axes, (label, curves) in zip(all_axes, panels.items(), strict=True):
        _lines(axes, {name: (ratios, curve) for name, curve in curves.items()})
        axes.set_ylabel(label)
        axes.ticklabel_format(axis="y", useOffset=False)
    for threshold, axes in itertools.product(thresholds, all_axes):
        axes.axvline(threshold, **_GUIDE)
    _hazard_ratio_axis(all_axes[-1], "True hazard ratio (log scale)")
    return figure


def boundaries_figure(events: Array, boundaries: Mapping[str, tuple[Array, str]]) -> Figure:
    """Each boundary has a hazard ratio at each look, NaN for none, and a marker that points to where it stops."""
    figure, (axes,) = _panels(1)
    figure.set_figheight(3.4)
    for (name, (ratios, marker)), colour in zip(boundaries.items(), _COLOURS, strict=False):
        if not (stops := np.isfinite(ratios)).any():
            continue
        # The line only leads the eye: between looks there is no boundary.
        axes.plot(events[stops], ratios[stops], color=colour, linestyle=":", marker=marker, label=name)
        if len(events) <= _MOST_LABELLED_LOOKS:
            offset = 0, 7 if marker == "^" else -14
            for place in zip(events[stops], ratios[stops], strict=True):
                axes.annotate(f"{place[1]:#.3g}", place, offset, textcoords="offset points", ha="center", fontsize=9)
    if len(events) <= _MOST_LABELLED_LOOKS:
        axes.set_xticks(events, [f"{count:.0f}" for count in events])
    axes.axhline(1, **_GUIDE)
    axes.set(yscale="log", xlim=(0, 1.08 * events[-1]), xlabel="Events", ylabel="Estimated hazard ratio (log scale)")
    axes.margins(y=0.15)
    _hazard_ratio_ticks(axes.yaxis)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize=9)
    return figure


def svg(figure: Figure, prefix: str = "figure") -> str:
    """Markup to put inside a page. Text stays text, and `prefix` keeps the ids of several figures apart."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": prefix}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    markup = text.getvalue()
    return re.sub(r'<g id="', f'<g id="{prefix}-', markup[markup.index("<svg") :])
