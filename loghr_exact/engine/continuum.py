"""A continuum of normals: once quadrature has chosen its nodes, a finite mixture like any other."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import NotApplicableError, UndefinedError
from ..generated import kernels
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from ..numeric.wide import Array, WideOps
from .families import Family, Nodes
from .measure import Measure, named_columns
from .parts import Kernel, Normal, Part
from .sharing import measure_of

_SURELY_REACHED = 10**15
"""The first panels hold normals this many times as wide as the typical one, if the hyperprior allows any."""
_MOST_WIDENINGS = 4
"""Each triples the range, so these reach an sd of 1e1700, which is beyond any input."""
_UNDERFLOWING = 1e-250
"""Below this, the terms of a tail's sum near the smallest float, 1e-308, so they are summed as logs."""
_BLOCK_POINTS = 32_768
"""Values computed at a time: few enough that a kernel's temporary arrays stay in the processor's cache."""
_MEAN_FLOOR_PARTS = 64
"""A mean may be 0, so one nearer to 0 than an sd over this has its error judged against that instead."""
_DENSITY_FLOOR_PARTS = 1024
"""Likewise a density below the peak's over this: a scan of the shape does not need it right in relative terms."""
_NODES_DROPPED = 1024
"""A node is left out of a sum if this many like it would together stay within the tolerance."""
_LEAST_LOG_HEIGHT = -25
"""A node whose density peaks below exp of this, 1e-11 of the typical peak, marks no place worth a scan."""

View = Callable[[Measure, Nodes], Normal]
"""The normal of some quantity at each node."""


def _theta(measure: Measure, nodes: Nodes) -> Normal:
    return Normal(measure.ops, nodes.mean, nodes.var)


class NodeSum(Part):
    """A continuum's weights, means and sds, by node and row. Nothing is refined, and no error is estimated."""

    def __init__(self, ops: WideOps, columns: list[Array], typical: Normal) -> None:
        self.ops, self.columns, self.typical = ops, columns, typical

    def expect(self, kernel: Kernel, *arguments: Num) -> Any:
        shape = np.broadcast_shapes(self.columns[0].shape[1:], *(np.asarray(x).shape for x in arguments))
        by_node = (slice(None), *[None] * (len(shape) + 1 - self.columns[0].ndim))
        step, sums = max(1, _BLOCK_POINTS // math.prod(shape)), 0
        for start in range(0, len(self.columns[0]), step):
            weights, means, sds = (column[start : start + step][by_node] for column in self.columns)
            sums += np.stack([(weights * values).sum(axis=0) for values in kernel(self.ops, means, sds, *arguments)])
        return sums


class Continuum(Part):
    """θ under a continuous prior, or another `view` of the same model."""

    def __init__(
        self,
        ops: Ops,
        family: Family,
        estimate: Normal | None = None,
        view: View = _theta,
        bounded: bool | None = None,
        measure: Measure | None = None,
        own: Normal | None = None,
    ) -> None:
        self.ops, self.family, self.estimate, self.view = ops, family, estimate, view
        self.bounded = estimate is not None if bounded is None else bounded
        """Whether the variance has a bound over the nodes, so that every moment is finite."""
        self.own = own
        """For the view of one study's effect, that study."""
        self._shared_measure = measure
        self._twins: dict[Ops, Continuum] = {}

    @lazy
    def measure(self) -> Measure:
        return self._shared_measure or measure_of(self.ops.wide, self.family, self.estimate)

    def viewed(self, view: View, bounded: bool, own: Normal | None = None) -> "Continuum":
        return Continuum(self.ops, self.family, self.estimate, view, bounded, self.measure, own or self.own)

    def rebuilt(self, ops: Ops, measure: Measure | None = None) -> "Continuum":
        """In another number system, with none of the panels that earlier questions have left, unless given them."""
        estimate, own = (normal and normal.converted(ops) for normal in (self.estimate, self.own))
        return Continuum(ops, self.family.converted(ops), estimate, self.view, self.bounded, measure, own)

    def converted(self, ops: Ops) -> "Continuum":
        if ops not in self._twins:
            twin_measures = (part.measure for part in (self, *self._twins.values()) if part.ops.wide is ops.wide)
            self._twins[ops] = self.rebuilt(ops, next(twin_measures, None))
        return self._twins[ops]

    def has_moment(self, order: int) -> bool:
        return self.family.has_moment(self.ops, order, estimates=int(self.estimate is not None))

    def _average(self, function: Callable[[Normal], Num], floor: Num = 0) -> Num:
        measure = self.measure
        return self.ops.from_wide(measure.expect(lambda nodes: [function(self.view(measure, nodes))], floor=floor)[0])

    def _reach(self, x: Num = 0, *_others: Num) -> None:
        """Widen the range until it holds a normal as wide as x is far. Short of that, a tail would look like 0.

        x is a kernel's first argument. Floats see that their tail has underflowed, and turn to logs.
        """
        if self.bounded or not self.ops.rigorous or np.ndim(np.asarray(x)):
            return
        measure, distance = self.measure, abs(x - self.typical.mean)
        for _ in range(_MOST_WIDENINGS if self.ops.some(distance > _SURELY_REACHED * self.typical.sd) else 0):
            at_ends = named_columns(measure.rule.panels.columns[[0, -1]])
            if measure.ops.some(self.view(measure, at_ends).sd > measure.ops.cast(distance)):
                return
            measure.rule.widen()

    def expect(self, kernel: Kernel, *arguments: Num, floor: Num = 0) -> Any:
        self._reach(*arguments)
        measure = self.measure
        cast = [measure.ops.cast(argument) for argument in arguments]
        extra_axes = max(0, max(map(np.ndim, cast), default=0) - measure.row_axes)

        def results(nodes: Nodes) -> Any:
            values = self.view(measure, nodes).expect(kernel, *cast)
            return values if isinstance(values, tuple) else [values]

        averages = [self.ops.from_wide(average) for average in measure.expect(results, extra_axes, floor)]
        return averages if len(averages) > 1 else averages[0]

    def log_expect(self, log_kernel: Kernel, *arguments: Num) -> Num:
        self._reach(*arguments)
        measure = self.measure
        cast = [measure.ops.cast(argument) for argument in arguments]
        log = measure.log_expect_bounded(lambda nodes: self.view(measure, nodes).expect(log_kernel, *cast))
        return self.ops.from_wide(log)

    def tail(self, x: Num, side: Num) -> Num:
        direct = super().tail(x, side)
        if self.ops.rigorous:
            return direct
        return self.ops.choose(
            direct < _UNDERFLOWING,
            lambda: self.ops.exp(self.log_expect(kernels.normal_log_tail, x, side)),
            lambda: direct,
        )

    @lazy
    def symmetric_about(self) -> Num | None:
        """The mean that every node has, if the studies of each variance average to that of the prior and the trial."""
        ops, studies = self.ops, self.family.studies
        groups: list[list[Normal]] = []
        for study in sorted(studies, key=lambda study: float(study.var)) if ops.rigorous else studies:
            if ops.rigorous and groups and ops.same(groups[-1][0].var, study.var):
                groups[-1].append(study)
            else:
                groups.append([study])
        averages = [sum(study.mean for study in group) / len(group) for group in groups]
        centres = [normal.mean for normal in (self.family.anchor, self.estimate, self.own) if normal] + averages
        return centres[0] if all(ops.same(centres[0], other) for other in centres) else None

    @lazy
    def typical(self) -> Normal:
        peak = self.view(self.measure, self.measure.peak)
        return Normal(self.ops, self.ops.from_wide(np.asarray(peak.mean)), self.ops.from_wide(np.asarray(peak.var)))

    @lazy
    def has_variance(self) -> bool:
        return self.bounded or self.has_moment(2)

    @lazy
    def mean(self) -> Num:
        if not (self.bounded or self.has_moment(1)):
            raise UndefinedError("the mean is undefined: the tails of this prior are too heavy; use the median")
        if self.symmetric_about is not None:
            return self.symmetric_about
        return self._average(
            lambda normal: normal.mean, floor=self.measure.ops.cast(self.typical.sd) / _MEAN_FLOOR_PARTS
        )

    @lazy
    def var(self) -> Num:
        wide = self.measure.ops
        centre = wide.cast(self.mean)
        return self._average(lambda normal: kernels.spread_about(wide, normal.mean, normal.var, centre))

    def log_hr_moment(self, order: int) -> Num:
        measure = self.measure
        if self.bounded:
            return self.ops.from_wide(measure.log_expect(lambda nodes: self.view(measure, nodes).log_hr_moment(order)))
        self._check_is_theta("the mean hazard ratio")
        # The link's share of exp(variance / 2) goes into the density, where it cancels on paper.
        density = self.family.tilted(self.ops, order)
        if density is None:
            return math.inf
        tilted = replace(measure.family, density=density, parameters=(*measure.family.parameters, order))

        def log_density(offset: Array) -> Num:
            nodes = tilted.nodes(measure.ops, offset, None)
            return nodes.log_weight + kernels.log_hr_moment(measure.ops, nodes.anchor_mean, nodes.anchor_var, order)

        return self.ops.from_wide(measure.log_integral(log_density))

    def sampled(self, points: Num) -> Part:
        if self.ops.recorder or (self.ops.rigorous and self.ops.wide.gauss_order):  # That rule is small already.
            return self
        ops, measure, typical = self.measure.ops, self.measure, self.typical
        # Integrating the density at the points refines the panels until they serve there.
        densities = self.expect(kernels.normal_density, points, floor=1 / (_DENSITY_FLOOR_PARTS * typical.sd))
        # A row whose integral failed has NaN in it. This is 1 for every other row, and hands the NaN on.
        one_or_nan = 1 + 0 * densities.reshape(-1, densities.shape[-1]).sum(axis=0)
        nodes, _ = measure.surveyed()
        normal = self.view(measure, nodes)
        weights = measure.rule.weights * ops.exp(nodes.log_weight - measure.log_total)
        # A narrow node adds to the density as 1 / sd, and to its slope as 1 / sd².
        sharpness = typical.sd / normal.sd
        influence = ops.known_size(_NODES_DROPPED * weights * sharpness * (1 + sharpness) / ops.tolerance)
        negligible = (influence <= 1).reshape(*influence.shape[:2], -1).all(axis=2)
        columns = np.broadcast_arrays(weights * one_or_nan, np.asarray(normal.mean), np.asarray(normal.sd))
        return NodeSum(ops, [column[~negligible] for column in columns], typical)

    def extreme_means(self) -> list[Num]:
        return [normal.mean for normal in (*self.family.normals, self.estimate) if normal]

    def landmarks(self) -> list[tuple[Num, Num]]:
        nodes, log_weight = self.measure.surveyed()
        normal, typical, middle = self.view(self.measure, nodes), self.typical, log_weight.shape[1] // 2
        node_means, node_sds = np.asarray(normal.mean)[:, middle], np.asarray(normal.sd)[:, middle]
        height = log_weight[:, middle] - np.log(node_sds / np.asarray(typical.sd))
        matters = height > _LEAST_LOG_HEIGHT
        means = np.where(matters, node_means, np.asarray(typical.mean))
        return [*typical.landmarks(), *zip(means, np.where(matters, node_sds, np.asarray(typical.sd)), strict=True)]

    def _check_is_theta(self, what: str) -> None:
        if self.view is not _theta:
            raise NotApplicableError(f"{what} is offered for θ, not for this distribution derived from its model")

    def update(self, estimate: Normal) -> "Continuum":
        self._check_is_theta("an update")
        # Estimates of the same θ pool, so any number of updates costs as much as one.
        return Continuum(self.ops, self.family, self.estimate.update(estimate) if self.estimate else estimate)

    def log_evidence(self, estimate: Normal, posterior: "Continuum") -> Num:
        gained = self.ops.from_wide(posterior.measure.log_total - self.measure.log_total)
        return gained + self.estimate.log_evidence(estimate) if self.estimate else gained

    def predictive(self, estimate_var: Num) -> "Continuum":
        def view(measure: Measure, nodes: Nodes) -> Normal:
            return self.view(measure, nodes).predictive(measure.ops.cast(estimate_var))

        return self.viewed(view, self.bounded)

    def flip(self) -> "Continuum":
        family, estimate = self.family.flipped, self.estimate and self.estimate.flip()
        return Continuum(self.ops, family, estimate, self.view, self.bounded, own=self.own and self.own.flip())
