"""What a formula needs beyond SymPy's own functions. Each can be evaluated, and Φ and its inverse lambdified."""

import math
from collections.abc import Callable
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr

_GUARD_BITS = 30
_FARTHEST = 1024
"""A search for a root gives up this far from 0."""


def _context(bits: int) -> Any:
    context = mpmath.mp.clone()
    context.prec = bits + _GUARD_BITS
    return context


class _Printable(sp.Function):  # type: ignore[misc]
    in_scipy: str
    in_latex: str

    def _pythoncode(self, printer: Any) -> str:
        return f"{printer._module_format(self.in_scipy)}({printer._print(self.args[0])})"

    _numpycode = _pythoncode

    def _latex(self, printer: Any, exp: str = "") -> str:
        return rf"{self.in_latex}\left({printer._print(self.args[0])}\right)" + (f"^{{{exp}}}" if exp else "")


class Phi(_Printable):
    """The standard normal distribution function. SymPy would turn erfc into 1 - erfc, which is 0 in a far tail."""

    in_scipy, in_latex = "scipy.special.ndtr", r"\Phi"

    def fdiff(self, argindex: int = 1) -> Expr:
        return normal_density(self.args[0])

    def _eval_rewrite_as_erf(self, z: Expr, **_: object) -> Expr:
        return (1 + sp.erf(z / sp.sqrt(2))) / 2

    def _eval_evalf(self, bits: int) -> Expr | None:
        context = _context(bits)
        z = self.args[0].evalf(context.dps)
        return sp.Float(context.ncdf(context.mpf(z)), precision=bits) if z.is_Number else None

    def _mpmathcode(self, printer: Any) -> str:
        return f"{printer._module_format('mpmath.ncdf')}({printer._print(self.args[0])})"


class PhiInverse(_Printable):
    """The standard normal quantile."""

    in_scipy, in_latex = "scipy.special.ndtri", r"\Phi^{-1}"

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / normal_density(self)

    def _eval_rewrite_as_erf(self, p: Expr, **_: object) -> Expr:
        return sp.sqrt(2) * sp.erfinv(2 * p - 1)

    def _eval_evalf(self, bits: int) -> Expr | None:
        context = _context(bits)
        tails = [tail.evalf(context.dps) for tail in (self.args[0], 1 - self.args[0])]
        if not all(tail.is_Number and tail > 0 for tail in tails):
            return None
        smaller = context.mpf(min(tails))
        context.prec -= context.mag(smaller)  # So that 1 - 2p keeps all the digits of a small p.
        size = context.sqrt(2) * context.erfinv(1 - 2 * smaller)
        return sp.Float(-size if tails[0] < tails[1] else size, precision=bits)

    def _mpmathcode(self, printer: Any) -> str:
        return f"({printer._print(self.rewrite(sp.erf, deep=False))})"


def normal_density(z: Expr) -> Expr:
    return sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)


class Root(sp.Expr):  # type: ignore[misc]
    """Root(x, f): an x at which f is 0. The output's definition says which, if there are several."""

    is_commutative = True

    @property
    def unknown(self) -> sp.Symbol:
        return self.args[0]

    @property
    def equation(self) -> Expr:
        return self.args[1]

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.equation.free_symbols - {self.unknown})


class Crossing(Root):
    """The root of an equation that is monotone on the whole line, such as a quantile. It can be evaluated."""

    def _eval_evalf(self, bits: int) -> Expr | None:
        if self.free_symbols:
            return None
        digits = _context(bits).dps
        return crossing(lambda x: self.equation.xreplace({self.unknown: x}).evalf(digits), sp.Float(1, digits), bits)

    def _pythoncode(self, printer: Any) -> str:
        unknown, equation = map(printer._print, self.args)
        return f"{printer._module_format(f'{__name__}.crossing')}(lambda {unknown}: {equation})"

    _numpycode = _pythoncode


class Least(sp.Expr):  # type: ignore[misc]
    """Least(x, f, value): the x of the point at which the step f is least. `value` is that x in the definitions."""

    is_commutative = True

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(self.args[2].free_symbols)


def crossing(function: Callable[[Any], Any], one: Any = 1.0, bits: int = 53) -> Any:
    """Where a monotone function changes sign, by bisection in the kind of number that `one` is. Else NaN."""
    low, high = -one, one
    while (low_is_positive := bool(function(low) > 0)) == bool(function(high) > 0):
        if high > _FARTHEST:
            return one * math.nan
        low, high = 2 * low, 2 * high
    for _ in range(bits + _GUARD_BITS):
        middle = (low + high) / 2
        low, high = (middle, high) if bool(function(middle) > 0) == low_is_positive else (low, middle)
    return (low + high) / 2


class is_positive(sp.Function):  # type: ignore[misc]
    """1 if its argument is above 0, and else 0."""
