"""`fast=True`: a method of an object at many points, on the array path.

The object is built exactly, and then rounded to doubles. Whatever is out of the ordinary goes to the exact method: the
ends of the range, bad points, and what floats cannot settle. So the limits and the errors are the exact path's own.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import TypeAlias, TypeVar, cast

import numpy as np
from flint import arb, fmpq

from ..engine import quantiles
from ..engine.continuum import Continuum
from ..engine.mixture import Mixture, Weights
from ..engine.parts import Normal, Part
from ..errors import InputError, LoghrError
from ..evaluation.batch import ROWS_A_STRETCH, Batch, slices
from ..evaluation.result_types import Points, Results
from ..numeric.arrays import ARRAYS
from ..numeric.floats import numbers_in
from ..numeric.given import Exact, exact
from ..numeric.ops import Num, Ops, Undecided
from ..numeric.settle import Result, at_first_precision
from ..numeric.wide import Array
from ..spec.analysis import Analysis
from ..spec.declaring import Output
from ..spec.domains import FLOAT_RANGE, HAZARD_RATIO, POSITIVE, Domain
from ..spec.inputs import domain_of
from ..spec.layout import Layout
from ..spec.selection import Selection, find_output, select
from ..spec.supplied import SuppliedAnalysis, SuppliedPrior
from .points import AtPoint, Exactly, are_several

_MOST_ROUNDING = fmpq(1, 10**12)
"""Text that a double rounds by more than this share is taken exactly. For 0.999999 it is a share of 1 - 0.999999."""
_LEAST_BITS = 50
"""Each number of an exactly built object must be known to this many bits before it is rounded to a double."""
_MOST_LEVERAGE = 500
"""A quantile that moves this many times as far as its tail, in relative terms, has only 13 digits in floats."""

Built = TypeVar("Built")
Build: TypeAlias = Callable[[Ops], Built]
InFloats: TypeAlias = Callable[[Ops, Mapping[str, Num]], Num | None]
"""A result, from a system of floats and a block's columns."""


def _survives_rounding(number: Exact) -> bool:
    if isinstance(number, float):
        return True
    room = min(number, 1 - number) if 0 < number < 1 else abs(number)
    return bool(abs(fmpq(*float(number).as_integer_ratio()) - number) <= _MOST_ROUNDING * room)


def _check_fit_doubles(numbers: Iterable[Num], smallest: float = FLOAT_RANGE[0]) -> None:
    """Give up if one of these is too small, too large or too roughly known for a double to stand for it."""
    for x in numbers:
        is_rough = isinstance(x, arb) and x.rel_accuracy_bits() < _LEAST_BITS
        if is_rough or not (x == 0 or smallest <= abs(float(x)) <= FLOAT_RANGE[1]):
            raise Undecided


def _rounded(mixture: Mixture, ops: Ops) -> Mixture:
    """A new copy in floats, so that no result depends on earlier calls or on other threads."""

    def parts(system: Ops) -> list[Part]:
        return [p.rebuilt(system) if isinstance(p, Continuum) else p.converted(system) for p in mixture.parts]

    _check_fit_doubles(numbers_in(parts))
    _check_fit_doubles(mixture.weights.values, float(ARRAYS.tiny))
    weights = [ops.cast(weight) for weight in mixture.weights.values]
    rounded = Mixture(parts(ops), Weights(ops, weights), mixture.live, mixture.robust)
    # The means of a continuum's normals are averages of these, and may cancel.
    averaged = [mean for _, part in rounded.terms if isinstance(part, Continuum) for mean in part.extreme_means()]
    rounded.rounded_locations = [max(abs(float(mean)) for mean in averaged)] if averaged else []
    return rounded


class _Columns(Analysis):
    """The object has checked its own inputs."""

    def check(self) -> None:
        pass


class _PointBatch(Batch):
    def __init__(self, method: "_Method", points: Array, given: Array) -> None:
        self.method, self.given = method, given
        super().__init__(method.layout, {method.name: points}, points.shape, lambda _: "", _Columns)

    def domain_of(self, name: str) -> Domain:
        return self.method.domain

    def exact_results(self, row: int, selection: Selection) -> dict[str, Result]:
        return {selection.outputs[0].name: self.method.exactly(self.given[row])}


class _Method:
    """`domain` has the ordinary points, `name` is that of their column, and `output` says what one costs."""

    def __init__(
        self, layout: Layout, output: Output, name: str, domain: Domain, in_floats: InFloats, exactly: Exactly
    ) -> None:
        def compute(block: Analysis) -> Num | None:
            try:
                return in_floats(block.ops, block.values)
            except LoghrError:
                raise Undecided from None

        self.layout, self.name, self.domain, self.exactly = layout, name, domain, exactly
        self.output = replace(output, compute=compute)

    def __call__(self, given: Points) -> Results:
        if not are_several(given):
            alone = np.empty(1, object)
            alone[0] = given
            return float(self._of_stretch(alone)[0])
        points = np.asarray(given, dtype=None if hasattr(given, "dtype") else object)
        results = np.empty(points.size)
        for stretch in slices(points.size, ROWS_A_STRETCH):
            results[stretch] = self._of_stretch(points.flat[stretch])
        return results.reshape(points.shape)

    def _of_stretch(self, given: Array) -> Array:
        is_plain = given.dtype.kind in "fiu" and np.can_cast(given.dtype, float)
        given = given if is_plain else given.astype(object)
        points = given.astype(float) if is_plain else np.array(list(map(_as_double, given)))
        is_ordinary, results = np.asarray(self.domain.contains(points)), np.empty(len(points))
        others = given[~is_ordinary]
        if is_plain and self.domain is POSITIVE:  # Below the support one point is as good as another.
            others = np.where((others < 0) & (others > -FLOAT_RANGE[1]), 0, others)
        results[~is_ordinary] = list(map(cache(self.exactly) if is_plain else self.exactly, others.tolist()))
        batch = _PointBatch(self, points[is_ordinary], given[is_ordinary])
        results[is_ordinary] = batch.results(Selection([self.output], True))[self.output.name]
        return results


def _as_double(given: object) -> float:
    """NaN for a point that is to be left to the exact method."""
    if isinstance(given, float):
        return given
    try:
        number = exact("", given)
    except InputError:
        return math.nan
    return float(number) if _survives_rounding(number) else math.nan


def of_mixture(build: Build[Mixture], in_floats: AtPoint, exactly: Exactly, given: Points, domain: Domain) -> Results:
    mixture = at_first_precision(build)
    layout = SuppliedAnalysis(ARRAYS, SuppliedPrior.of(mixture), {}, {}).layout

    def at_points(ops: Ops, columns: Mapping[str, Num]) -> Num:
        return in_floats(_rounded(mixture, ops), columns["point"])

    return _Method(layout, Output("value", "", at_points), "point", domain, at_points, exactly)(given)


def firm_quantile(mixture: Mixture, probability: Num, side: int) -> Num:
    """NaN in a gap between components, where the rounding of their weights would move it."""
    ops, x = mixture.ops, quantiles.quantile(mixture, probability, side)
    if len(mixture.terms) == 1:
        return x
    shift = ops.minimum(probability, 1 - probability) / quantiles.density_at(x, mixture)
    return ops.where(shift <= _MOST_LEVERAGE * ops.maximum(abs(x), mixture.outline[0].sd), x, ops.nan)


def of_design(
    build: Build[SuppliedAnalysis],
    name: str,
    further: Mapping[str, Exact],
    build_data: Build[Normal] | None,
    exactly: Exactly,
    true_hr: Points,
) -> Results:
    """The output of this name, given further inputs and the data so far."""
    planned, output = at_first_precision(build), find_output(name)
    so_far = at_first_precision(build_data) if build_data else None
    layout = at_first_precision(lambda _: planned.under({**further, "true_hr": fmpq(1)}, None, so_far).layout)

    @cache
    def rounded_plan(ops: Ops) -> SuppliedAnalysis:
        """All blocks share its boundaries."""
        for key, value in {**planned.values, **further}.items():
            _check_fit_doubles([value], domain_of(key).float_floor)
            if not _survives_rounding(cast("Exact", value)):
                raise Undecided
        prior = planned.supplied_prior._replace(built=_rounded(planned.informative, ops))
        return SuppliedAnalysis(ops, prior, {key: ops.cast(value) for key, value in planned.values.items()}, {})

    def in_floats(ops: Ops, columns: Mapping[str, Num]) -> Num | None:
        select(layout, (name,))  # Refuses an output whose needs are not met.
        values = {**{key: ops.cast(value) for key, value in further.items()}, **columns}
        _check_fit_doubles([so_far.mean, so_far.var] if so_far else [])
        data = so_far and so_far.converted(ops)
        return output.compute(rounded_plan(ops).under(values, None, data))

    return _Method(layout, output, "true_hr", HAZARD_RATIO, in_floats, exactly)(true_hr)
