"""What quadrature needs of a number system whose numbers are NumPy arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..lazy import lazy
from .given import spell
from .ops import Condition, Num, Ops

Array: TypeAlias = NDArray[Any]
"""Of floats, balls, recorded terms, conditions or indices. A NumPy scalar counts as one with no dimensions."""
ArrayFunction: TypeAlias = Callable[[Any], Array]
"""NumPy applies it to each element of an array, or to a lone number."""


class RowsDiffer(Exception):
    """Rows took different branches, and must be evaluated apart."""

    def __init__(self, mask: Array) -> None:
        self.mask = mask


class RowRefused(InputError):
    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


class WideOps(Ops):
    order: int
    """Gauss-Legendre nodes in a panel."""
    tolerance: Num
    """The estimated error that a panel may have, relative to the whole integral."""
    unit_error: Num
    """Zero with an error bound of 1, where numbers carry one."""
    log_range: float
    """How far from 0 the log of a hyperparameter may go."""

    cast: ArrayFunction
    exp: ArrayFunction
    expm1: ArrayFunction
    log: ArrayFunction
    log1p: ArrayFunction
    sqrt: ArrayFunction
    norm_pdf: ArrayFunction
    norm_cdf: ArrayFunction
    norm_logcdf: ArrayFunction
    norm_ppf: ArrayFunction
    log_gamma_rest: ArrayFunction

    def gauss_legendre(self) -> tuple[Array, Array]:
        """Nodes and weights on [-1, 1], ascending."""
        raise NotImplementedError

    def known_size(self, values: Num) -> Array:
        """As floats, the part of each absolute value that is not known to be rounding noise."""
        raise NotImplementedError

    def point(self, x: Num) -> Array:
        return cast(Array, x)

    @lazy
    def panel_rule(self) -> tuple[Array, Array]:
        """The nodes, and three rows of weights: the integral and the two highest Legendre coefficients."""
        nodes, weights = self.gauss_legendre()
        before, last = np.ones_like(nodes), nodes  # The Legendre polynomials of degrees 0 and 1.
        for degree in range(2, self.order):
            before, last = last, ((2 * degree - 1) * nodes * last - (degree - 1) * before) / degree
            before, last = self.point(before), self.point(last)
        return nodes, np.stack([weights, weights * before, weights * last])

    def weighted_sums(self, weights: Array, values: Array) -> Array:
        """From weights by sum and node, and values by panel, node and result: the sums by panel, sum and result."""
        sums: Array = weights @ values
        return sums

    @property
    def wide(self) -> "WideOps":
        return self

    def from_wide(self, array: Array) -> Array:
        return array

    def holds(self, condition: Condition) -> bool:
        if not self.some(condition):
            return False
        if self.every(condition):
            return True
        raise RowsDiffer(np.asarray(condition))

    def require(self, condition: Condition, message: str, *values: Num) -> None:
        if not self.every(condition):
            row = int(np.argmin(np.asarray(condition)))
            in_row = [value[row] if isinstance(value, np.ndarray) and value.ndim else value for value in values]
            raise RowRefused(message.format(*map(spell, in_row)), row)

    def some(self, condition: Condition) -> bool:
        return bool(condition.any() if isinstance(condition, np.ndarray) else condition)

    def every(self, condition: Condition) -> bool:
        return bool(condition.all() if isinstance(condition, np.ndarray) else condition)

    def where(self, condition: Condition, yes: Num, no: Num) -> Array:
        return np.where(np.asarray(condition), np.asarray(yes), np.asarray(no))

    def choose(self, condition: Condition, yes: Callable[[], Num], no: Callable[[], Num]) -> Num:
        if self.every(condition):
            return yes()
        return self.where(condition, yes(), no()) if self.some(condition) else no()
