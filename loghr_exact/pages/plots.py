"""Plots of distributions, designs and sweeps."""

from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib.figure import Figure

from ..errors import InputError
from ..generated import kernels
from ..numeric.given import Given
from ..numeric.ops import Ops
from ..numeric.settle import at_first_precision
from ..numeric.wide import Array
from ..objects.arguments import expect_type, read
from ..objects.design import Design
from ..objects.distribution import Distribution
from ..objects.drawing import (
    boundaries_figure,
    characteristics_figure,
    curve_figure,
    density_figure,
    forest_figure,
    power_figure,
    power_range,
)
from ..objects.estimate import Estimate
from ..objects.priors import no_borrowing
from ..spec.inputs import DEFAULTS, declared_input

Shown = Distribution | Estimate
Item = TypeVar("Item")
_CURVE_POINTS = 61


def _named(argument: str, items: Mapping[str, Item], kind: type | UnionType, words: str) -> dict[str, Item]:
    if not isinstance(items, Mapping) or not items:
        raise InputError(f'{argument} must be a dictionary of one or more names, such as {{"a": {words}}}')
    for name, item in items.items():
        expect_type(f"{argument}[{name!r}]", item, kind, words)
    return {str(name): item for name, item in items.items()}


def _distributions(shown: Mapping[str, Shown]) -> dict[str, Distribution]:
    """An estimate stands for its likelihood, which is the posterior of a flat prior."""
    named = _named("shown", shown, Shown, "a distribution or an Estimate")
    return {name: no_borrowing().update(item) if isinstance(item, Estimate) else item for name, item in named.items()}


def plot_densities(shown: Mapping[str, Shown]) -> Figure:
    """Named distributions on a hazard-ratio axis. An `Estimate` shows as its likelihood."""
    return density_figure({name: item._in_floats() for name, item in _distributions(shown).items()})


def plot_forest(shown: Mapping[str, Shown], level: Given = DEFAULTS["level"]) -> Figure:
    """The median hazard ratio and equal-tailed interval of each. An `Estimate` shows with its Wald interval."""
    ratios = {name: item.hr for name, item in _distributions(shown).items()}
    return forest_figure([(name, ratio.median(), *ratio.interval(level)) for name, ratio in ratios.items()])


def plot_sweep(rows: Sequence[Mapping[str, object]], *, log: bool = False) -> Figure:
    """What `sweep` returned: each output against the input that was swept."""
    if not isinstance(rows, Sequence) or not rows or not all(isinstance(row, Mapping) for row in rows):
        raise InputError("rows must be what sweep returned: a list of one or more dictionaries")
    swept, *outputs = rows[0]
    if (declared := declared_input(swept)) and declared.domain.words:
        raise InputError(f"{swept} is a word: only a sweep over numbers can be drawn")
    columns = {name: np.array([row.get(name) for row in rows], dtype=float) for name in rows[0]}
    return curve_figure(
        {name: (columns[swept], columns[name]) for name in outputs}, swept, "", "log" if log else "linear"
    )


class _Outline(NamedTuple):
    """What the axes need to know of a design."""

    events: Array
    final_se: float
    thresholds: list[float]
    benefit_is_above: bool


def _outline(design: Design) -> _Outline:
    def outline(ops: Ops) -> _Outline:
        analysis = design._build(ops)
        variances = [rule.var for rule in analysis.rules]
        events = [float(kernels.events_of_variance(ops, var, analysis["trial_allocation"])) for var in variances]
        thresholds = [float(analysis["threshold_hr" + j]) for j in ("", *analysis.layout.further_criteria)]
        return _Outline(np.array(events), float(ops.sqrt(variances[-1])), thresholds, analysis.is_mirrored)

    expect_type("design", design, Design, "a Design")
    return at_first_precision(outline)


def _ratios(true_hr: Iterable[Given] | None, designs: Iterable[Design]) -> Array:
    """Those given, or a range that shows each design's power rise."""
    if true_hr is None:
        ends = [end for each in map(_outline, designs) for end in power_range(*each[1:])]
        return np.geomspace(min(ends), max(ends), _CURVE_POINTS)
    if isinstance(true_hr, str) or not isinstance(true_hr, Iterable) or not (given := list(true_hr)):
        raise InputError(f"true_hr = {true_hr!r}: must be a list or array of hazard ratios")
    return np.sort([float(read("true_hr", ratio)) for ratio in given])


def plot_power(designs: Mapping[str, Design], true_hr: Iterable[Given] | None = None) -> Figure:
    """The power curve of each named design."""
    designs = _named("designs", designs, Design, "a Design")
    ratios = _ratios(true_hr, designs.values())
    return power_figure(
        {name: (ratios, design._curves(["power"], ratios)["power"]) for name, design in designs.items()}
    )


def plot_boundaries(design: Design) -> Figure:
    """The estimated hazard ratios beyond which each look stops. A look given by its se stands at the events for it."""
    outline = _outline(design)
    looks = range(1, design.number_of_looks + 1)
    found = design._curves([f"{stop}_hr_{j}" for stop in ("critical", "futility") for j in looks], np.ones(1))
    success, futility = np.concatenate(list(found.values())).reshape(2, -1)
    good, bad = (("above", "^"), ("below", "v"))[:: 1 if outline.benefit_is_above else -1]
    return boundaries_figure(
        outline.events,
        {f"Stop for success {good[0]}": (success, good[1]), f"Stop for futility {bad[0]}": (futility, bad[1])},
    )


def _of_looks(design: Design, ratios: Array) -> dict[str, dict[str, Array]]:
    interims = range(1, design.number_of_looks)
    stops = {reason: [f"stop_{reason}_{j}" for j in interims] for reason in ("success", "futility")}
    found = design._curves(["power", "expected_events", *stops["success"], *stops["futility"]], ratios)
    early = {f"Early stop for {why}": np.sum([found[name] for name in names], axis=0) for why, names in stops.items()}
    return {
        "Probability": {"Success": found["power"]} | {name: curve for name, curve in early.items() if curve.any()},
        "Events": {"Expected events": found["expected_events"]},
    }


def _of_one_look(design: Design, ratios: Array) -> dict[str, dict[str, Array]]:
    found = design._curves(["power", "coverage"], ratios) | design._curves(["bias", "mse"], ratios)
    return {
        "Probability": {"Success": found["power"], "Coverage of the 95% interval": found["coverage"]},
        "Log hazard ratio": {"Bias": found["bias"], "Root mean squared error": np.sqrt(found["mse"])},
    }


def plot_characteristics(design: Design, true_hr: Iterable[Given] | None = None) -> Figure:
    """Against the true hazard ratio: power, with early stops and expected events if there are interim looks.

    With one look it has the coverage, bias and error of the posterior instead. Dotted lines mark the thresholds.
    """
    thresholds, ratios = _outline(design).thresholds, _ratios(true_hr, [design])
    panels = (_of_looks if design.number_of_looks > 1 else _of_one_look)(design, ratios)
    return characteristics_figure(ratios, panels, thresholds)
