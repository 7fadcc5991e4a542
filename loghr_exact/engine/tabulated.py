"""Any mixture as a table of normals in floats, whose cdf is right everywhere at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import PrecisionError, RangeError
from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.quadrature import Rule
from ..numeric.wide import Array
from .continuum import Continuum
from .families import Nodes
from .measure import Measure
from .mixture import BELOW, Mixture
from .parts import Part, improper

QUADRATURE_ERROR = 1e-10
"""The array path's promise for an integral. It covers a table's cdf."""
_NEGLIGIBLE_WEIGHT = 1e-17
_MOST_CHANGE = 2.0
"""Over one panel, of the log sd and of the mean in sds. Its 20 nodes then integrate any tail to rounding."""
_MOST_HALVINGS = 40
_FARTHEST_OFFSET = 1e15
"""Where the range ends on a side that has no limit."""


class Table(NamedTuple):
    """The weights fall short of 1 by the share of a heavy tail that floats do not reach."""

    weights: Array
    means: Array
    sds: Array

    @property
    def missing(self) -> float:
        return abs(1 - float(self.weights.sum()))

    def cdf_and_density(self, points: Array) -> tuple[Array, Array]:
        tails, densities = kernels.normal_tail_and_density(ARRAYS, self.means, self.sds, points[:, None], BELOW)
        return (np.asarray(tails) * self.weights).sum(axis=1), (np.asarray(densities) * self.weights).sum(axis=1)

    def draw(self, size: int | tuple[int, ...], generator: np.random.Generator) -> Array:
        if self.missing > QUADRATURE_ERROR:
            raise RangeError(
                f"no draws: a share of {self.missing:.2g} of this prior has a hyperparameter too extreme for floats. "
                "Draw from its posterior, or give the hyperprior a thinner tail"
            )
        chosen = generator.choice(len(self.weights), size, p=self.weights / self.weights.sum())
        return np.asarray(generator.normal(self.means[chosen], self.sds[chosen]))


def _on_panels(part: Continuum, measure: Measure, edges: Array) -> tuple[Table, Array]:
    """The normals by panel and node, and the edges, once the panels are fine enough for the weights."""
    rule = Rule(ARRAYS, edges, lambda offset: list(map(np.asarray, measure.nodes(offset))), (False, False))
    total = rule.integral(lambda columns: np.exp(columns[:, :, :1] - measure.log_total))
    if np.isnan(total).any():
        raise PrecisionError("floats cannot integrate over this distribution's hyperparameter")
    nodes = Nodes(*np.moveaxis(rule.panels.columns, 2, 0))
    normal = part.view(measure, nodes)
    weights = rule.weights * np.exp(np.asarray(nodes.log_weight) - measure.log_total)
    columns = np.broadcast_arrays(weights, np.asarray(normal.mean), np.asarray(normal.sd))
    return Table(*(column[..., 0] for column in columns)), rule.edges


def _of_continuum(part: Continuum) -> Table:
    # A measure of its own: a shared one has the panels that earlier questions left, and a seed would not fix the draws.
    measure = Measure(ARRAYS, part.family, part.estimate)
    _ = measure.log_total  # This refines the panels.
    table, edges = _on_panels(part, measure, measure.rule.edges)
    if table.missing > QUADRATURE_ERROR / 100:
        low, high = measure.limits[0], min(measure.limits[1], _FARTHEST_OFFSET)
        further = np.geomspace(edges[-1, 0], high, 40)
        table, edges = _on_panels(part, measure, np.unique([low, *edges[:, 0], *further])[:, None])
    for _halving in range(_MOST_HALVINGS):
        change = np.ptp(np.log(table.sds), axis=1) + np.ptp(table.means, axis=1) / table.sds.min(axis=1)
        coarse = (change > _MOST_CHANGE) & (table.weights.sum(axis=1) > _NEGLIGIBLE_WEIGHT)
        if not coarse.any():
            return Table(*(column[table.weights > _NEGLIGIBLE_WEIGHT] for column in table))
        middles = (edges[:-1] + edges[1:])[coarse] / 2
        table, edges = _on_panels(part, measure, np.sort(np.concatenate([edges, middles]), axis=0))
    raise PrecisionError("floats cannot resolve this distribution: it is too narrow for its distance from 0")


def _of_part(part: Part) -> Table:
    if isinstance(part, Continuum):
        return _of_continuum(part)
    normal = part.typical.converted(ARRAYS)
    return Table(np.ones(1), np.array([normal.mean]), np.array([normal.sd]))


@np.errstate(all="ignore")
def tabulate(mixture: Mixture, indices: Sequence[int]) -> Table:
    """The distribution within these parts of the mixture."""
    if not mixture.is_proper:
        improper()
    share = sum(mixture.weights.values[index] for index in indices)
    tables = []
    for index in indices:
        table = _of_part(mixture.parts[index])
        tables.append(table._replace(weights=table.weights * float(mixture.weights.values[index] / share)))
    whole = Table(*map(np.concatenate, zip(*tables, strict=True)))
    if not (np.isfinite(whole).all() and (whole.sds > 0).all()):
        raise RangeError("a mean or variance of this distribution is outside the range of floats")
    return Table(*(column[whole.weights > 0] for column in whole))
