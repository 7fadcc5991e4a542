"""What a figure is of: a prior with its trial and rule, given by a model's inputs or by objects."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from ..engine.looks import Design, Rule
from ..engine.mixture import Mixture
from ..engine.sharing import GAUSS_ORDERS, SharingArrays
from ..errors import LoghrError
from ..evaluation.batch import Batch
from ..evaluation.exact import Case
from ..generated import kernels
from ..lazy import lazy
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
_MOST_POINTS_AT_ONCE = 128


def _results(batch: Batch, outputs: Sequence[str | Output]) -> list[Array]:
    chosen = [find_output(output) if isinstance(output, str) else output for output in outputs]
    found = batch.results(Selection(chosen, True))
    return [found[output.name] for output in chosen]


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
        shape = np.broadcast_shapes((1,), *(values.shape for values in varied.values()))
        return _results(self._batch(varied, shape), outputs)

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


class _Curve(Batch):
    def rows_at_a_time(self, outputs: Sequence[Output], *nodes: int) -> int:
        """True effects in one block share the boundaries and the posterior means, which are nearly all the work."""
        usual = super().rows_at_a_time(outputs, *nodes)
        return max(usual, _MOST_POINTS_AT_ONCE) if self.is_curve else usual


class _AtOtherEffects(Analysis):
    """It differs from `planned` only in the true effect, so it has the same boundaries."""

    def __init__(self, planned: Analysis, layout: Layout, values: Mapping[str, Num], ops: Ops) -> None:
        super().__init__(layout, values, ops)
        self.planned = planned

    @lazy
    def rules(self) -> list[Rule]:
        return self.planned.rules

    @lazy
    def design(self) -> Design:
        return self.planned.design


class Row(Subject):
    """A model and its inputs, as in a row of the report. Its tables, figures and working share what is computed."""

    def __init__(self, name: str, model: str, inputs: Mapping[str, Given], like: "Row | None" = None) -> None:
        """`like` is a row with the same prior, whose Gauss rule then serves both."""
        self.name, self.model, self.inputs = name, model, inputs
        self.case = Case.read(model, inputs)
        self._by_gauss_rule: SharingArrays = like._by_gauss_rule if like else SharingArrays(GAUSS_ORDERS[-1])
        systems: list[Ops] = [ARRAYS, self._by_gauss_rule]
        self._doubles = {name: cast("Array", np.float64(float(value))) for name, value in self.case.values.items()}
        self._in_floats = {ops: Analysis(self.case.layout, self._doubles, ops) for ops in systems}

    def __reduce__(self) -> tuple[type["Row"], tuple[str, str, Mapping[str, Given]]]:
        """A copy, here or in another process, has nothing of what this one has computed."""
        return Row, (self.name, self.model, self.inputs)

    def _analysis(self, ops: Ops) -> Analysis:
        return self.case.analysis(ops)

    def _batch(self, varied: Mapping[str, Array], shape: tuple[int, ...], floats: Ops = ARRAYS) -> Batch:
        def at(layout: Layout, values: Mapping[str, Num], ops: Ops) -> Analysis:
            if ops is not ARRAYS or varied.keys() - {"true_hr"}:
                return Analysis(layout, values, ops)
            planned = self._in_floats[floats]
            return _AtOtherEffects(planned, layout, values, floats) if varied else planned

        fixed = {name: value for name, value in self._doubles.items() if name not in varied}
        batch = _Curve(layout_of(self.model, frozenset([*fixed, *varied])), fixed | dict(varied), shape, _anywhere, at)
        batch.as_given = {name: ([self.inputs[name]] * shape[0]).__getitem__ for name in fixed}
        return batch

    def curves(self, *outputs: str | Output, **varied: Array) -> list[Array]:
        """A design takes hundreds of posteriors, which repay a Gauss rule of a continuous prior."""
        found: dict[str | Output, Array] = {}
        if self.layout.continuous and varied.keys() <= {"true_hr"} and (self.layout.looks or varied):
            batch = self._batch(varied, varied["true_hr"].shape if varied else (1,), self._by_gauss_rule)
            batch.falls_back = False
            with suppress(LoghrError):
                curves = zip(outputs, _results(batch, outputs), strict=True)
                found = {output: curve for output, curve in curves if not np.isnan(curve).any()}
        if left := [output for output in outputs if output not in found]:  # They missed the tolerance, or are "none".
            found |= zip(left, super().curves(*left, **varied), strict=True)
        return [found[output] for output in outputs]

    def without(self, *prefixes: str, **instead: Given) -> "Row":
        kept = {name: value for name, value in self.inputs.items() if not name.startswith(prefixes)}
        return Row(self.name, self.model, kept | instead, self)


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

        return _Curve(self.layout, varied, shape, _anywhere, at)
