"""Plots of distributions, designs and sweeps."""

from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import TypeVar

import numpy as np
from matplotlib.figure import Figure

from ..engine.continuum import Continuum
from ..engine.meta_analysis import KnownHeterogeneity
from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..errors import InputError, NotApplicableError
from ..numeric.given import Given
from ..numeric.wide import Array
from ..objects.arguments import expect_type, named, read
from ..objects.design import Design
from ..objects.distribution import Distribution, one_normal
from ..objects.drawing import Curve, Panel, chart, density_figure
from ..objects.estimate import Estimate, expect_estimate
from ..objects.priors import no_borrowing
from ..objects.question import Question
from ..objects.recipe import Recipe
from ..objects.rules import Benefit, Criteria, rule_inputs
from ..spec.analysis import Analysis
from ..spec.forms import TRIAL, VAGUE, Form
from ..spec.inputs import DEFAULTS, declared_input
from ..spec.outputs import studies_of
from . import figures
from .scans import Scan
from .subjects import Asked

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
    asked = [Asked(Question(item, named(level=level)), name) for name, item in _distributions(shown).items()]
    return figures.forest(asked, marks_rule=False)


def plot_tipping(
    informative: Distribution,
    trial: Estimate,
    *,
    vague: Distribution,
    borrow_weight: Given | None = None,
    threshold_hr: Given | None = None,
    success_prob: Given | None = None,
    criteria: Criteria | None = None,
    benefit: Benefit = "below",
    level: Given = DEFAULTS["level"],
) -> Figure:
    """The posterior hazard ratio against the weight of `informative`, with the threshold and `tipping_weight`.

    A `borrow_weight` is marked as the chosen one.
    """
    expect_type("informative", informative, Distribution, "a distribution")
    inputs = named(level=level, borrow_weight=1 if borrow_weight is None else borrow_weight)
    inputs += rule_inputs(benefit, criteria, threshold_hr, success_prob)
    question = Question(informative, inputs, {TRIAL: expect_estimate(trial), VAGUE: one_normal("vague", vague)})
    return figures.tipping(Scan(Asked(question), "borrow_weight"), marks_chosen=borrow_weight is not None)


def _number_of_studies(analysis: Analysis) -> int:
    part = analysis.informative.parts[0]
    has_studies = isinstance(part, Continuum) or isinstance(analysis.informative, KnownHeterogeneity)
    return len(studies_of(analysis)) if has_studies else 0


def plot_studies(
    prior: Distribution,
    trial: Estimate | None = None,
    *,
    labels: Iterable[str] | None = None,
    level: Given = DEFAULTS["level"],
) -> Figure:
    """A forest of a MAP prior's studies, alone and shrunken, with the overall effect and the prior.

    A `trial` is drawn too, and takes part in the shrinkage. Of more than 20 studies, the most precise are drawn.
    """
    expect_type("prior", prior, Distribution, "a MAP prior")
    inputs = named(level=level)
    normals: dict[Form, Recipe[Normal]] = {} if trial is None else {TRIAL: expect_estimate(trial)}
    if prior._steps[-1].function is Mixture.robustify:
        inputs += (("borrow_weight", read("borrow_weight", prior._steps[-1].arguments[0])),)
        prior, normals[VAGUE] = prior._robust_parts()
    asked = Asked(Question(prior, inputs, normals))
    if len(prior._steps) > 1 or not (count := asked.read(_number_of_studies)):
        raise NotApplicableError("prior must be as map_prior returned it, robustified or not; give a trial as trial=")
    given = [f"Study {j}" for j in range(1, count + 1)] if labels is None else labels
    if isinstance(given, str) or not isinstance(given, Iterable) or len(names := list(map(str, given))) != count:
        raise InputError(f"labels must be a list of {count} names, one for each study")
    return figures.studies(asked, names, marks_rule=False)


def plot_sweep(rows: Sequence[Mapping[str, object]], *, log: bool = False) -> Figure:
    """What `sweep` returned: each output against the input that was swept."""
    if not isinstance(rows, Sequence) or not rows or not all(isinstance(row, Mapping) for row in rows):
        raise InputError("rows must be what sweep returned: a list of one or more dictionaries")
    swept, *outputs = rows[0]
    if (declared := declared_input(swept)) and declared.domain.words:
        raise InputError(f"{swept} is a word: only a sweep over numbers can be drawn")
    columns = {name: np.array([row.get(name) for row in rows], dtype=float) for name in rows[0]}
    curves = [Curve(name, columns[swept], columns[name]) for name in outputs]
    return chart([Panel("", curves)], swept, is_log=log)


def _asked(design: Design) -> Asked:
    expect_type("design", design, Design, "a Design")
    return Asked(design)


def _ratios(true_hr: Iterable[Given] | None, designs: Sequence[Asked]) -> Array:
    """Those given, or a range that shows each design's power rise."""
    if true_hr is None:
        return figures.true_ratios(designs)
    if isinstance(true_hr, str) or not isinstance(true_hr, Iterable) or not (given := list(true_hr)):
        raise InputError(f"true_hr = {true_hr!r}: must be a list or array of hazard ratios")
    return np.sort([float(read("true_hr", ratio)) for ratio in given])


def plot_power(designs: Mapping[str, Design], true_hr: Iterable[Given] | None = None) -> Figure:
    """The power curve of each named design."""
    asked = [Asked(design, name) for name, design in _named("designs", designs, Design, "a Design").items()]
    return figures.against_true_hr(asked, "power", _ratios(true_hr, asked))


def plot_boundaries(design: Design) -> Figure:
    """The estimated hazard ratios beyond which each look stops. A look given by its se stands at the events for it."""
    return figures.boundaries([_asked(design)])


def _characteristics(design: Asked, ratios: Array) -> dict[str, dict[str, Array]]:
    """The curves of each panel."""
    power, coverage, bias, mse = design.curves("power", "coverage", "bias", "mse", true_hr=ratios)
    chances = {"Success": power, "Coverage of the 95% interval": coverage}
    panels = {"Probability": chances, "Log hazard ratio": {"Bias": bias, "Root mean squared error": np.sqrt(mse)}}
    if interims := range(1, len(design.events)):
        reasons = "success", "futility"
        names = [f"stop_{reason}_{j}" for reason in reasons for j in interims]
        events, *stops = design.curves("expected_events", *names, true_hr=ratios)
        early = zip(reasons, np.reshape(stops, (2, len(interims), -1)).sum(axis=1), strict=True)
        chances |= {f"Early stop for {why}": curve for why, curve in early if curve.any()}
        panels["Events"] = {"Expected events": events}
    return panels


def plot_characteristics(design: Design, true_hr: Iterable[Given] | None = None) -> Figure:
    """Against the true hazard ratio: power, and the coverage, bias and error of the posterior where the trial ends.

    With interim looks it also has the early stops and the expected events. The thresholds are marked.
    """
    asked = _asked(design)
    ratios = _ratios(true_hr, [asked])
    found = _characteristics(asked, ratios)
    panels = [Panel(label, [Curve(name, ratios, y) for name, y in curves.items()]) for label, curves in found.items()]
    return chart(panels, figures.TRUE_HR, [figures.thresholds([asked])])
