"""A SymPy expression, handed to the printer. Terms are ordered here, so the text does not depend on SymPy's version."""

from collections.abc import Callable
from functools import reduce

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from .functions import Least, Root
from .printer import Mathematics, Printer, Text

_FUNCTIONS = {"smaller": "min", "larger": "max", "Abs": "abs"}


def _is_negative(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_negative)


def _is_difference(factor: Expr) -> bool:
    return bool(factor.is_Add and any(map(_is_negative, factor.args)) and not (1 - factor).is_Symbol)


class Spelling:
    """`name` gives the text of a symbol, or of a step that is a function."""

    def __init__(self, printer: Printer, name: Callable[[str], Text]) -> None:
        self.printer, self.name = printer, name

    def __call__(self, value: Expr) -> Text:
        printer = self.printer
        if value.is_Symbol:
            return self.name(value.name)
        if value == -sp.oo:
            return printer.negate(self(sp.oo))
        if value.is_Add:
            return self._sum(value)
        if value.is_Mul or _is_negative(value) or (value.is_Pow and _is_negative(value.exp)):
            return self._product(value)
        if value.is_Rational:
            return Text(str(value)) if value.is_Integer else self._product(value)
        if value in (sp.pi, sp.oo):
            return Text(printer.pi if value == sp.pi else printer.infinity)
        if value == sp.E:
            return printer.call("exp", Text("1"))
        if value.is_Pow:
            base = self(value.base)
            return printer.call("sqrt", base) if value.exp == sp.S.Half else printer.power(base, self(value.exp))
        if isinstance(value, Root | Least | sp.Integral | AppliedUndef):
            return self._for_people(value)
        if value.is_Function:
            return printer.call(_FUNCTIONS.get(value.func.__name__, value.func.__name__), *map(self, value.args))
        raise ValueError(f"no spelling for {value}")

    def _for_people(self, value: Expr) -> Text:
        printer = self.printer
        assert isinstance(printer, Mathematics)
        if isinstance(value, Root):
            right, left = value.equation.as_independent(value.unknown, as_Add=True)
            return printer.root(self(value.unknown), self(left), self(-right))
        if isinstance(value, Least):
            unknown, function, _ = value.args
            return printer.least(self(unknown), self(function), [self(variable) for variable in function.args])
        if isinstance(value, sp.Integral):
            return reduce(
                lambda inner, over: printer.integral(inner, *map(self, over)), value.limits, self(value.function)
            )
        return printer.apply(self.name(value.name), [self(argument) for argument in value.args])

    def _sum(self, value: Expr) -> Text:
        texts = {term: self(term) for term in value.args}
        terms = sorted(((text.text.startswith("-"), text, term) for term, text in texts.items()), key=lambda t: t[:2])
        total = terms[0][1]
        for is_negative, text, term in terms[1:]:
            total = self.printer.subtract(total, self(-term)) if is_negative else self.printer.add(total, text)
        return total

    def _product(self, value: Expr) -> Text:
        coefficient, rest = value.as_coeff_Mul()
        factors = [factor for factor in sp.Mul.make_args(rest) if factor != 1]
        below = [factor.base**-factor.exp for factor in factors if factor.is_Pow and _is_negative(factor.exp)]
        above = [factor for factor in factors if not (factor.is_Pow and _is_negative(factor.exp))]
        is_negative = coefficient.is_negative
        for side in (above, below):
            for place, factor in enumerate(side):
                if factor.is_Add and (factor + 1).is_Symbol:  # A share: 1 - r reads better than r - 1.
                    side[place], is_negative = -factor, not is_negative
        for side in (above, below):
            side.sort(key=lambda factor: (not factor.is_Symbol, self(factor).text))
            for place, factor in enumerate(side):
                if is_negative and _is_difference(factor):  # b - a reads better than -(a - b).
                    side[place], is_negative = -factor, False
        top, bottom = (
            [Text(str(number))] * (number != 1) + [self(factor) for factor in side]
            for number, side in ((abs(coefficient.p), above), (coefficient.q, below))
        )
        text = self.printer.multiply(*top or [Text("1")])
        text = self.printer.divide(text, self.printer.multiply(*bottom)) if bottom else text
        return self.printer.negate(text) if is_negative else text
