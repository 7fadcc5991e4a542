"""Ways to change one step of the real calculation. The list of mistakes is made of these."""

import copy
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeVar

from ...engine.continuum import Continuum
from ...engine.families import Family
from ...engine.meta_analysis import KnownHeterogeneity
from ...engine.mixture import Mixture, Weights
from ...engine.parts import Flat, Normal, Part
from ...lazy import lazy
from ...numeric.ops import Num, Ops
from ...spec.analysis import Analysis
from ...spec.declaring import FINITE, ROBUST, STUDIES, Compute, Output
from ...spec.forms import HISTORY, SETTINGS, STUDY, TRIAL, Form, NormalForm
from ...spec.inputs import split_index
from ...spec.layout import Layout
from ...spec.outputs import OUTPUTS

Change = Callable[[Analysis, Any], Any]
"""(analysis, what the real calculation has at some point) -> what the mistaken one has there.

That is a number, a normal or a mixture, as the name of the input or stage decides."""
Subject = TypeVar("Subject")


@dataclass(frozen=True, eq=False)
class Slip:
    """One form of a mistake: the inputs, stages and outputs of the real calculation that it changes."""

    form: str
    """What the program does, in a few words."""
    inputs: Mapping[str, Change] = field(default_factory=dict)
    """By an input's name; a centre's name stands for its whole normal."""
    stages: Mapping[str, Change] = field(default_factory=dict)
    """By a stage of `Analysis`."""
    outputs: Mapping[str, Compute] = field(default_factory=dict)
    when: Callable[[Layout], object] = lambda layout: True

    def may_change(self, layout: Layout, output: Output) -> bool:
        reaches = self.stages or output.name in self.outputs or not _inputs_read(layout).isdisjoint(self.inputs)
        return bool(reaches and self.when(layout))

    def output(self, output: Output) -> Output:
        def compute(analysis: Analysis) -> Num | None:
            if _has_lost_its_subject(output, analysis):
                return math.nan
            return self.outputs.get(output.name, output.compute)(analysis)

        return replace(output, compute=compute)

    @lazy
    def analysis(self) -> type[Analysis]:
        inputs = self.inputs

        class Mistaken(Analysis):
            def __getitem__(self, name: str) -> Num:
                value, template = super().__getitem__(name), split_index(name)[0]
                return inputs[template](self, value) if template in inputs and not _is_centre(template) else value

            def read(self, form: Form, j: str = "") -> Any:
                value = super().read(form, j)
                template = split_index(form.centre + j)[0] if isinstance(form, NormalForm) else ""
                return inputs[template](self, value) if template in inputs else value

        for stage, change in self.stages.items():
            setattr(Mistaken, stage, _changed_stage(stage, change))
        return Mistaken


class Mistake:
    def __init__(self, id: str, advice: str, *slips: Slip) -> None:
        self.id, self.advice, self.slips = id, advice, slips


def _has_lost_its_subject(output: Output, mistaken: Analysis) -> bool:
    """Whether a slip has removed the component, the vague part or the hyperparameter that the output describes."""
    if FINITE in output.needs and (component := split_index(output.name)[1]):
        return component > len(mistaken.current.parts)
    if ROBUST in output.needs:
        return not mistaken.current.robust
    if STUDIES in output.needs and not mistaken.layout.continuous:
        return not isinstance(mistaken.informative, KnownHeterogeneity)
    if STUDIES in output.needs or output.hyperparameter:
        return not isinstance(mistaken.current.parts[0], Continuum)
    return False


@lru_cache(maxsize=64)
def _inputs_read(layout: Layout) -> set[str]:
    """Those given or defaulted. A published estimate brings in the centre that it stands for, and a ratio its level."""
    names = {split_index(name)[0] for name in layout.given} | set(SETTINGS)
    for form, j in ((TRIAL, ""), (HISTORY, ""), (STUDY, "_j")):
        if not names.isdisjoint(form.parts(j).centres[1:]):
            names.add(form.centre + j)
        if form.published(j)[0] in names:
            names.update(form.published(j))
    return names


def _is_centre(name: str) -> bool:
    return name.removesuffix("_j").endswith(("_mean", "_loghr"))


def _changed_stage(stage: str, change: Change) -> lazy[object]:
    def compute(analysis: Analysis) -> object:
        return change(analysis, getattr(Analysis, stage).compute(analysis))

    compute.__name__ = stage
    return lazy(compute)


def as_given(a: Analysis, name: str) -> list[Num]:
    """A numbered input in each group, before any slip has changed it."""
    return [Analysis.__getitem__(a, name + j) for j in a.layout.groups]


def each(names: Collection[str], change: Change) -> dict[str, Change]:
    return dict.fromkeys(names, change)


def true_output(name: str, change: Callable[[Num], Num] = lambda value: value) -> Compute:
    return lambda a: None if (value := OUTPUTS[name].compute(a)) is None else change(value)


def variance_to(change: Change) -> Change:
    return lambda a, normal: Normal(a.ops, normal.mean, change(a, normal.var))


def mean_to(change: Change) -> Change:
    return lambda a, normal: Normal(a.ops, change(a, normal.mean), normal.var)


def parts_to(change: Change, kind: type[Part] = Normal) -> Change:
    """Change each part of that kind in a mixture, or a lone normal."""

    def changed(a: Analysis, subject: Mixture | Part) -> object:
        if isinstance(subject, Part):
            return change(a, subject) if isinstance(subject, kind) else subject
        return subject.with_parts([change(a, part) if isinstance(part, kind) else part for part in subject.parts])

    return changed


def patched(subject: Subject, **attributes: object) -> Subject:
    """A copy with some attributes or methods replaced."""
    twin = copy.copy(subject)
    vars(twin).update(attributes)
    return twin


def evidence_from(stand_in: Callable[[Analysis, Normal, Normal], tuple[Normal, Normal]]) -> Change:
    """Weigh and predict with another prior and estimate than the update uses."""

    def changed(a: Analysis, part: Normal) -> Normal:
        def log_evidence(estimate: Normal, _posterior: object = None) -> Num:
            prior, seen = stand_in(a, part, estimate)
            return prior.log_evidence(seen)

        def predictive(estimate_var: Num) -> Normal:
            prior, seen = stand_in(a, part, Normal(a.ops, part.mean, estimate_var))
            return prior.predictive(seen.var)

        return patched(part, log_evidence=log_evidence, predictive=predictive)

    return parts_to(changed)


def reweighted(mixture: Mixture, weights: list[Num]) -> Mixture:
    return Mixture(mixture.parts, Weights(mixture.ops, weights), range(len(weights)), mixture.robust)


def as_normal(a: Analysis, mixture: Mixture) -> Mixture:
    return Mixture.of(Normal(a.ops, mixture.mean, mixture.var))


def likeliest(mixture: Mixture, weights: list[Num]) -> Mixture:
    """The one part with the largest of those weights."""
    best = 0
    for index, weight in enumerate(weights):
        best = index if mixture.ops.holds(weight > weights[best]) else best
    return Mixture.of(mixture.parts[best])


def averaged(mixture: Mixture, kernel: Callable[..., Num], *arguments: Num | int) -> Num:
    """A component's own result, averaged as if that commuted with mixing."""
    return mixture.average([part.expect(kernel, *arguments) for _, part in mixture.terms])


def family_to(change: Callable[[Analysis, Family], Family]) -> Change:
    return parts_to(lambda a, part: Continuum(a.ops, change(a, part.family)), Continuum)


def hyperparameter_to(change: Callable[[Ops, Num], Num]) -> Change:
    """Use a function of the hyperparameter where it should stand itself."""

    def changed(_: Analysis, family: Family) -> Family:
        def density(ops: Ops, offset: Num, *parameters: Num) -> tuple[Num, Num]:
            value, log_density = family.density(ops, offset, *parameters)
            return change(ops, value), log_density

        return replace(family, density=density)

    return family_to(changed)


def theta_variance_to(variance: Callable[[Num, Num], Num]) -> Change:
    """`variance` takes the anchor's and the link's variance to that of θ."""

    class Bent(Family):
        def theta_var(self, ops: Ops, anchor_var: Num, value: Num, link_var: Num) -> Num:
            return variance(anchor_var, link_var)

    def changed(a: Analysis, prior: Mixture) -> object:
        if not isinstance(prior, KnownHeterogeneity):
            return family_to(lambda _, family: Bent(**vars(family)))(a, prior)
        overall, link_var = prior.meta_analysis.overall, prior.meta_analysis.link_var
        return patched(prior, **vars(Mixture.of(Normal(a.ops, overall.mean, variance(overall.var, link_var)))))

    return changed


def updated_apart(a: Analysis, part: Part) -> Part:
    """Each normal of a continuum updated alone, so that the hyperparameter learns nothing."""
    assert a.estimate
    if not isinstance(part, Continuum):
        return part.update(a.estimate)
    apart = part.viewed(lambda measure, nodes: part.view(measure, nodes).update(a.estimate), bounded=True)  # type: ignore[arg-type]
    return patched(apart, symmetric_about=None)


def hyperprior_of(a: Analysis, part: Continuum) -> Continuum:
    """The hyperparameter before any study."""
    return Continuum(a.ops, replace(part.family, anchor=part.family.normals[0], studies=()))


def plugged_in(value_of: Callable[[Analysis, Continuum], Num]) -> Change:
    def changed(a: Analysis, part: Continuum) -> Part:
        value = value_of(a, part)
        if a.ops.holds(value == float("inf")):
            return Flat(a.ops)
        nodes = replace(part.family, density=lambda *_: (value, a.ops.zero)).nodes(a.ops, a.ops.zero, None)
        return Normal(a.ops, nodes.mean, nodes.var)

    return parts_to(changed, Continuum)


def in_shape_of(rows: Num, constant: Num) -> Num:
    """The constant, once for each row."""
    return 0 * rows + constant
