"""What quadrature needs of a number system whose numbers are NumPy arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..lazy import lazy
from .ops import Num, Ops

Array: TypeAlias = Any


class WideOps(Ops):
    order: int
    """Gauss-Legendre nodes in a panel."""
    tolerance: Num
    """The estimated error that a panel may have, relative to the whole integral."""
    unit_error: Num
    """Zero with an error bound of 1, where numbers carry one."""
    log_range: float
    """How far from 0 the log of a hyperparameter may go."""

    def gauss_legendre(self) -> tuple[Array, Array]:
        """Nodes and weights on [-1, 1], ascending."""
        raise NotImplementedError

    def known_size(self, values: Array) -> Array:
        """As floats, the part of each absolute value that is not known to be rounding noise."""
        raise NotImplementedError

    def log_blend(self, share: Num, x: Num) -> Num:
        return self.log1p(share * self.expm1(x))

    @lazy
    def panel_rule(self) -> tuple[Array, Array]:
        """The nodes, and three rows of weights: the integral and the two highest Legendre coefficients."""
        nodes, weights = self.gauss_legendre()
        before, last = nodes * 0 + 1, nodes
        for degree in range(2, self.order):
            before, last = last, ((2 * degree - 1) * nodes * last - (degree - 1) * before) / degree
            before, last = self.point(before), self.point(last)
        return nodes, np.stack([weights, weights * before, weights * last])

    @property
    def wide(self) -> "WideOps":
        return self

    def from_wide(self, array: Array) -> Array:
        return array

    def every(self, condition: Num) -> bool:
        return bool(condition.all() if isinstance(condition, np.ndarray) else condition)

    def where(self, condition: Num, yes: Num, no: Num) -> Num:
        return np.where(condition, yes, no)

    def choose(self, condition: Num, yes: Callable[[], Num], no: Callable[[], Num]) -> Num:
        if self.every(condition):
            return yes()
        return np.where(condition, yes(), no()) if np.any(condition) else no()
