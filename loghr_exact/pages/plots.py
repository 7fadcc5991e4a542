"""Plots of distributions, designs and sweeps."""

from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure

from ..errors import InputError
from ..numeric.given import Given
from ..objects.arguments import expect_type
from ..objects.design import Design
from ..objects.distribution import Distribution
from ..objects.drawing import curve_figure, density_figure, forest_figure, power_figure
from ..objects.estimate import Estimate
from ..objects.priors import no_borrowing
from ..spec.inputs import DEFAULTS

Shown = Distribution | Estimate
Item = TypeVar("Item")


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
    columns = {name: np.array([row.get(name) for row in rows], dtype=float) for name in rows[0]}
    return curve_figure(
        {name: (columns[swept], columns[name]) for name in outputs}, swept, "", "log" if log else "linear"
    )


def plot_power(designs: Mapping[str, Design], true_hr: Iterable[float]) -> Figure:
    """The power curve of each named design."""
    designs = _named("designs", designs, Design, "a Design")
    ratios = np.array(list(true_hr), dtype=float)
    return power_figure({name: (ratios, design.power(ratios)) for name, design in designs.items()})
