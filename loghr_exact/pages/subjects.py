"""What a figure is of: a prior with its trial and rule, given by a model's inputs or by objects."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..engine.looks import Rule
from ..engine.mixture import Mixture
from ..evaluation.batch import Batch
from ..evaluation.exact import Case
from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.given import Given
from ..numeric.ops import Num, Ops
from ..numeric.settle import at_first_precision
from ..numeric.wide import Array
from ..objects.question import Question
from ..spec.analysis import Analysis
from ..spec.declaring import Output
from ..spec.layout import Layout, layout_of
from ..spec.selection import Selection, find_output
from ..spec.supplied import SuppliedAnalysis
from .stated_rules import Bar, StatedRule, current_rule, stated

Found = TypeVar("Found")


class Subject:
    name: str

    def _analysis(self, ops: Ops) -> Analysis:
        raise NotImplementedError

    def _batch(self, varied: Mapping[str, Array], shape: tuple[int, ...]) -> Batch:
        raise NotImplementedError

    def read(self, find: Callable[[Analysis], Found]) -> Found:
        return at_first_precision(lambda ops: find(self._analysis(ops)))

    def curves(self, *outputs: str | Output, **varied: Array) -> list[Array]:
        """Each output along the inputs that are varied, on the array path. "none" is NaN."""
        chosen = [find_output(output) if isinstance(output, str) else output for output in outputs]
        shape = np.broadcast_shapes((1,), *(values.shape for values in varied.values()))
        found = self._batch(varied, shape).results(Selection(chosen, True))
        return [found[output.name] for output in chosen]

    def values(self, *outputs: str | Output) -> list[float]:
        return [float(curve[0]) for curve in self.curves(*outputs)]

    def setting(self, name: str) -> float:
        """An input, or its default."""
        return self.read(lambda analysis: float(analysis[name]))

    def in_floats(self, find: Callable[[Analysis], Mixture]) -> Mixture:
        return self.read(lambda analysis: find(analysis).converted(ARRAYS))

    @cached_property
    def layout(self) -> Layout:
        return self.read(lambda analysis: analysis.layout)

    @cached_property
    def benefit_is_above(self) -> bool:
        return self.read(lambda analysis: analysis.is_mirrored)

    @cached_property
    def criteria(self) -> Sequence[Bar]:
        """For success, before any look puts its own probability in."""
        return self.read(lambda analysis: stated(analysis, Rule(math.inf, analysis.criteria)).success)

    @cached_property
    def rule(self) -> StatedRule:
        return self.read(current_rule)

    @cached_property
    def planned_ses(self) -> list[float]:
        """At each look."""
        return self.read(lambda analysis: [float(analysis.ops.sqrt(rule.var)) for rule in analysis.planned_rules])

    @property
    def final_se(self) -> float:
        return self.planned_ses[-1]

    @cached_property
    def events(self) -> list[float]:
        """At each look. One that is given by its se has the events for that."""
        return self.read(
            lambda a: [float(kernels.events_of_variance(a.ops, rule.var, a["trial_allocation"])) for rule in a.rules]
        )

    @cached_property
    def look_now(self) -> int:
        """The look that the data are at, from 1; else 0."""
        return self.read(lambda analysis: analysis.place.look) if self.layout.has_estimate else 0

    @cached_property
    def events_now(self) -> float:
        """Those of the data, or else the events that would give their se."""
        if "trial_events" in self.layout.given:
            return self.setting("trial_events")
        return self.read(lambda a: float(kernels.events_of_variance(a.ops, a.estimate_var, a["trial_allocation"])))


def _anywhere(_row: int) -> str:
    return ""


class Row(Subject):
    """A model and its inputs, as in a row of the report."""

    def __init__(self, name: str, model: str, inputs: Mapping[str, Given]) -> None:
        self.name, self.model, self.inputs = name, model, inputs
        self._case = Case.read(model, inputs)

    def _analysis(self, ops: Ops) -> Analysis:
        return self._case.analysis(ops)

    def _batch(self, varied: Mapping[str, Array], shape: tuple[int, ...]) -> Batch:
        fixed = {name: np.asarray(float(value)) for name, value in self._case.values.items() if name not in varied}
        batch = Batch(layout_of(self.model, frozenset([*fixed, *varied])), fixed | dict(varied), shape, _anywhere)
        batch.as_given = {name: ([self.inputs[name]] * shape[0]).__getitem__ for name in fixed}
        return batch

    def without(self, *prefixes: str, **instead: Given) -> "Row":
        kept = {name: value for name, value in self.inputs.items() if not name.startswith(prefixes)}
        return Row(self.name, self.model, kept | instead)


class Asked(Subject):
    """A design, or another question that objects put."""

    def __init__(self, question: Question, name: str = "") -> None:
        self.name, self._question = name, question

    def _analysis(self, ops: Ops) -> SuppliedAnalysis:
        return self._question._build(ops)

    def _batch(self, varied: Mapping[str, Array], shape: tuple[int, ...]) -> Batch:
        def at(_: Layout, values: Mapping[str, Num], ops: Ops) -> Analysis:
            asked = self._analysis(ops)
            return SuppliedAnalysis(ops, asked.supplied_prior, {**asked.values, **values}, asked.normals)

        return Batch(self.layout, varied, shape, _anywhere, at)
