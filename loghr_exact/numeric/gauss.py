"""The Gauss rule of any weight function: n nodes that integrate weight × polynomial exactly, up to degree 2n − 1."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .ops import Undecided
from .quadrature import Rule
from .wide import Array, WideOps

_MOST_REFINEMENTS = 8
"""Two or three are usual."""
_ORTHOGONAL_WITHIN = 1e-12
"""What rounding may leave of the integral of a product of two different polynomials."""


class GaussRule(NamedTuple):
    nodes: Array
    weights: Array
    """Three rows, as for a panel: the integral, and the two highest coefficients in orthogonal polynomials."""
    recurrence: "_Recurrence"


class _Recurrence(NamedTuple):
    """Of the orthonormal polynomials: steps[k + 1] p[k + 1] = (x − centres[k]) p[k] − steps[k] p[k − 1]."""

    centres: Array
    steps: Array

    def polynomials(self, x: Array, factor: Array) -> Iterator[Array]:
        """Each times the factor. With the root of the weight as that, none overflows where the weight is tiny."""
        before, last = 0 * factor, factor
        yield last
        for centre, step, next_step in zip(self.centres, self.steps, self.steps[1:], strict=False):
            before, last = last, ((x - centre) * last - step * before) / next_step
            yield last


def _recurrence(points: Array, weights: Array, order: int) -> _Recurrence:
    """By Stieltjes's method, for weights that sum to 1. It is stable where the points resolve the polynomials."""
    centres, steps = np.empty(order), np.zeros(order + 1)
    before, last = np.zeros_like(weights), np.sqrt(weights)
    for degree in range(order):
        higher = points * last - steps[degree] * before
        centres[degree] = higher @ last
        higher -= centres[degree] * last
        steps[degree + 1] = np.sqrt(higher @ higher)
        before, last = last, higher / steps[degree + 1]
    return _Recurrence(centres, steps)


def gauss_rule(panels: Rule, order: int) -> GaussRule:
    """For one row of floats, whose two columns are the log of a density that integrates to 1, and the variable."""
    for _ in range(_MOST_REFINEMENTS):
        before = panels.panels
        weights = panels.weights * np.exp(before.columns[:, :, 0])
        points, weights = before.columns[:, :, 1].ravel(), weights.ravel()
        # Coarse panels have too few points for high degrees. Lower ones refine them first.
        degree = min(order, len(np.unique(points[weights > 0])) // 2)
        recurrence = _recurrence(points, weights, degree)

        def highest_square(columns: Array, recurrence: _Recurrence = recurrence) -> Array:
            *_, highest = recurrence.polynomials(columns[:, :, 1], np.exp(columns[:, :, 0] / 2))
            return highest * highest

        # Panels that integrate this also integrate the lower degrees, so they stand for the density itself.
        if not np.isfinite(panels.integral(highest_square)).all():
            break
        if panels.panels is before:
            if degree < order:
                break
            return _of_recurrence(recurrence)
    raise Undecided


def _of_recurrence(recurrence: _Recurrence) -> GaussRule:
    """The nodes are the eigenvalues of the recurrence. Its eigenvectors would round the smallest weights away."""
    from scipy.linalg import eigvalsh_tridiagonal  # It is slow to load, and closed forms do without it.

    nodes = eigvalsh_tridiagonal(recurrence.centres, recurrence.steps[1:-1])
    values = np.array(list(recurrence.polynomials(nodes, np.ones_like(nodes)))[:-1])
    degrees = [0, -2, -1]
    weights = values[degrees] / (values * values).sum(axis=0)
    if not np.abs(weights @ values.T - np.eye(len(nodes))[degrees]).max() < _ORTHOGONAL_WITHIN:
        raise Undecided
    return GaussRule(nodes, weights, recurrence)


def sharpened(rule: GaussRule, ops: WideOps, edges: Array, columns_at: Callable[[Array], list[Array]]) -> GaussRule:
    """The same nodes, with weights that have all the digits of these balls. The columns are as for `gauss_rule`.

    Each weight is the integral of the polynomial that is 1 at its node and 0 at the others. So the rule is exact up to
    degree n − 1, whatever rounding did to the nodes, and its error beyond that is what the highest coefficients show.
    """
    nodes, steps = ops.cast(rule.nodes), ops.cast(rule.recurrence.steps[1:])

    def factor(of_nodes: Array, at: Array) -> Array:
        """The polynomial that is 0 at these nodes, times the root of the density."""
        return np.asarray(at[:, :, 0] * np.prod(at[:, :, 1, ..., None] - of_nodes, axis=-1))

    def columns(at: Array) -> list[Array]:
        log_density, points = columns_at(at)
        return [ops.exp(log_density / 2), points]

    # The two factors are alike. A panel that resolves each of them integrates their product, as any Gauss rule does.
    panels = Rule(ops, edges, columns, limits=(-ops.log_range, ops.log_range))
    if ops.some(ops.is_nan(panels.integral(partial(factor, nodes[::2]), floor=ops.sqrt(np.prod(steps))))):
        raise Undecided
    at = panels.panels.columns
    masses = panels.weights * at[:, :, 0] * factor(nodes, at)
    gaps = nodes[:, None] - nodes
    np.fill_diagonal(gaps, ops.one)
    scales = 1 / np.prod(gaps, axis=1)
    weights = scales * (masses.reshape(-1, 1) / (at[:, :, 1].reshape(-1, 1) - nodes)).sum(axis=0)
    highest = scales * np.prod(steps[:-1])
    next_highest = highest * (nodes - rule.recurrence.centres[-1]) / steps[-2]
    return GaussRule(nodes, np.stack([weights, next_highest, highest]), rule.recurrence)
