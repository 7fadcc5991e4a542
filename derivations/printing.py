"""A kernel's steps as Python that is exact in every number system. The order of terms does not depend on SymPy."""

import sympy as sp
from sympy import Expr


class Python:
    def atom(self, atom: Expr) -> str:
        return "ops.pi" if atom == sp.pi else str(atom)

    def call(self, function: str, argument: str) -> str:
        return f"ops.{function}({argument})"

    def power(self, base: Expr, exponent: Expr) -> str:
        # `**` is NaN for a ball around zero.
        if not (base.is_Symbol and exponent.is_Integer):
            raise ValueError(f"give the base of {base**exponent} a step of its own")
        return " * ".join([self(base)] * int(exponent))

    def fraction(self, above: list[Expr], below: list[Expr]) -> str:
        if below and all(factor.is_Integer for factor in above + below):
            raise ValueError("a quotient of two integers would be a float")
        top, bottom = (" * ".join(map(self.factor, factors)) for factors in (above, below))
        if not below:
            return top
        is_product = len(below) > 1 or (below[0].is_Pow and below[0].exp.is_Integer)
        return f"{top} / {self.bracket(bottom) if is_product else bottom}"

    def bracket(self, text: str) -> str:
        return f"({text})"

    def factor(self, expression: Expr) -> str:
        return self.bracket(self(expression)) if expression.is_Add else self(expression)

    def __call__(self, expression: Expr) -> str:
        if expression.is_Float:
            raise ValueError(f"a float literal is not exact: {expression}")
        if expression.is_Add:
            return self._sum(expression)
        if expression.as_coeff_Mul()[0].is_negative:
            return "-" + self.factor(-expression)
        if expression.is_Mul or (expression.is_Rational and not expression.is_Integer) or _is_reciprocal(expression):
            return self._product(expression)
        if expression.is_Pow:
            if expression.exp == sp.S.Half:
                return self.call("sqrt", self(expression.base))
            return self.power(expression.base, expression.exp)
        if expression.is_Function:
            return self.call(expression.func.__name__, ", ".join(map(self, expression.args)))
        return self.atom(expression)

    def _sum(self, expression: Expr) -> str:
        first, *rest = sorted(map(self, expression.args), key=lambda term: (term.startswith("-"), term))
        return first + "".join(f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in rest)

    def _product(self, expression: Expr) -> str:
        coefficient, factors = expression.as_coeff_mul()
        ordered = sorted(factors, key=lambda factor: (not factor.is_Atom, self(factor) if factor != expression else ""))
        above = [factor for factor in (sp.Integer(coefficient.p), *ordered) if factor != 1]
        below = [sp.Integer(coefficient.q)] * (coefficient.q != 1) + [1 / f for f in above if _is_reciprocal(f)]
        return self.fraction([factor for factor in above if not _is_reciprocal(factor)] or [sp.S.One], below)


def _is_reciprocal(expression: Expr) -> bool:
    return bool(expression.is_Pow and expression.exp.is_negative)


python = Python()
