"""Private mpmath contexts, and the account of digits lost to ill-conditioning."""

import math
from fractions import Fraction
from functools import cache

import mpmath


class Undefined(ValueError):
    """The output does not exist for this model."""


class NotConverged(ArithmeticError):
    """An integral or a root did not reach the accuracy asked for."""


class Imprecise(Exception):
    """The output must be computed again with `lost` digits to spare."""

    def __init__(self, lost):
        super().__init__(lost)
        self.lost = lost


@cache
def _context(dps):
    ctx = mpmath.MPContext()
    ctx.dps = dps
    ctx.root_two_pi = ctx.sqrt(2 * ctx.pi)
    ctx.root_half = ctx.sqrt(0.5)
    return ctx


class Budget:
    """Roots and integrals are found to `goal` digits, in the arithmetic of `ctx`."""

    def __init__(self, digits, spare, guard):
        self.digits, self.spare = digits, spare
        self.goal = digits + spare + 1
        self.ctx = _context(10 * math.ceil((self.goal + guard) / 10))
        self.tolerance = self.ctx.mpf(10) ** -self.goal

    def number(self, value):
        if isinstance(value, Fraction):
            return self.ctx.mpf(value.numerator) / value.denominator
        return self.ctx.mpf(value)

    def lose(self, factor):
        """Declare that the output magnifies relative errors by `factor`."""
        if factor > 10**self.spare:
            raise Imprecise(int(self.ctx.log10(factor)) + 1)

    def located(self, value, scale):
        """Return `value`, whose error is relative to `scale`. The cap lets a true zero finish."""
        if value:
            self.lose(min(scale / abs(value), 10**self.digits))
        return value
