"""Special functions, kept opaque so that SymPy cannot rewrite them into forms that lose digits.

Each is a method of the same name in every number system. `meaning` is what a proof may replace it by.
"""

import sympy as sp
from sympy import Expr


class Opaque(sp.Function):  # type: ignore[misc]
    def meaning(self) -> Expr:
        return self


class norm_pdf(Opaque):
    is_positive = True

    def meaning(self) -> Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def fdiff(self, argindex: int = 1) -> Expr:
        return -self.args[0] * self


class norm_cdf(Opaque):
    is_positive = True

    @classmethod
    def eval(cls, z: Expr) -> Expr | None:
        return z.args[0] if isinstance(z, norm_ppf) else None

    def meaning(self) -> Expr:
        z = self.args[0]
        return 1 - norm_cdf(-z) if z.could_extract_minus_sign() else self

    def fdiff(self, argindex: int = 1) -> Expr:
        return norm_pdf(self.args[0])


class norm_logcdf(Opaque):
    def meaning(self) -> Expr:
        return sp.log(norm_cdf(self.args[0]))


class norm_ppf(Opaque):
    is_real = True

    def meaning(self) -> Expr:
        # Of the pair p and 1 - p, one stands for both.
        p = sp.factor(self.args[0])
        return -norm_ppf(sp.factor(1 - p)) if sp.expand(2 * p - 1).could_extract_minus_sign() else norm_ppf(p)


class log1p(Opaque):
    def meaning(self) -> Expr:
        return sp.log(1 + self.args[0])


class expm1(Opaque):
    def meaning(self) -> Expr:
        return sp.exp(self.args[0]) - 1


class log_blend(Opaque):
    """log(1 - share + share exp(x)): exact near x = 0, and without overflow far from it."""

    def meaning(self) -> Expr:
        share, x = self.args
        return sp.log(1 - share + share * sp.exp(x))


class log_gamma_rest(Opaque):
    """What is left of log Gamma(a) without its large terms."""

    def meaning(self) -> Expr:
        a = self.args[0]
        return sp.log(sp.gamma(a)) - a * sp.log(a) + a
