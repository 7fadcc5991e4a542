"""The few moves that every derivation is made of, and the test of equality that every proof ends in."""

from functools import reduce
from operator import add, mul
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Expr, Symbol

from .functions import Opaque, norm_cdf


def log_normal(x: Expr, mean: Expr, var: Expr) -> Expr:
    """The log density of N(mean, var) at x."""
    return -sp.log(2 * sp.pi * var) / 2 - (x - mean) ** 2 / (2 * var)


class Square(NamedTuple):
    """exp(quadratic) = exp(log_mass) * N(x; mean, var)."""

    mean: Expr
    var: Expr
    log_mass: Expr


def complete_square(quadratic: Expr, x: Symbol) -> Square:
    """Read a normal density off a log density that is quadratic in x.

    `log_mass` is the log of its integral over x, by the one lemma: a normal density integrates to 1.
    """
    curvature = sp.factor(sp.diff(quadratic, x, 2))
    if not quadratic.is_polynomial(x) or curvature.has(x) or not curvature.is_negative:
        raise ValueError(f"not a concave quadratic in {x}: {quadratic}. Declare each variance with positive=True")
    var = sp.factor(-1 / curvature)
    mean = sp.factor(var * sp.diff(quadratic, x).subs(x, 0))
    return Square(mean, var, (quadratic - log_normal(x, mean, var)).subs(x, mean))


def solved(equation: Expr, unknown: Symbol) -> Expr:
    """The one solution of equation = 0."""
    (solution,) = sp.solve(equation, unknown)
    return solution


def rational_limit(expression: Expr, x: Symbol, point: Expr) -> Expr:
    """A limit of a rational function. SymPy's limits of anything else cannot be relied on."""
    if not expression.is_rational_function(x):
        raise ValueError(f"not rational in {x}: {expression}")
    above, below = sp.fraction(sp.cancel(expression))
    if sp.sympify(point).is_finite and below.subs(x, point) != 0:
        return (above / below).subs(x, point)
    return sp.limit(above / below, x, point)


def _canonical(expression: Expr) -> Expr:
    """Rewrite, innermost first, so that equal logs, roots and exponentials are spelt alike."""
    if not expression.args:
        return expression
    arguments = [_canonical(argument) for argument in expression.args]
    if isinstance(expression, Opaque):
        opaque = expression.func(*map(sp.factor, arguments))
        meaning = opaque.meaning() if isinstance(opaque, Opaque) else opaque
        return meaning if meaning.has(Opaque) and not meaning.has(sp.log) else _canonical(meaning)
    if isinstance(expression, sp.log):
        return sp.expand_log(sp.log(sp.factor(arguments[0])), factor=True)
    if isinstance(expression, sp.exp):
        terms = sp.Add.make_args(sp.expand(arguments[0], log=False))
        logs = [term for term in terms if term.has(sp.log)]
        return sp.Mul(*map(sp.exp, logs)) * sp.exp(sp.factor(sp.Add(*terms) - sp.Add(*logs)))
    if expression.is_Pow and not expression.exp.is_Integer:
        return sp.expand_power_base(sp.factor(arguments[0]) ** arguments[1])
    return expression.func(*arguments)


def _is_refuted(difference: Expr) -> bool:
    """Whether it is plainly not 0 at one point. Expanding a false identity can take a minute."""
    unknowns = sorted(difference.atoms(Opaque) | difference.free_symbols, key=str)
    value = difference.xreplace(
        {unknown: sp.Float(index + 2, 80) / 37 for index, unknown in enumerate(unknowns)}
    ).evalf(80)
    return (abs(value) > sp.Float("1e-50")) is sp.true if value.is_finite else False


def _multiplies_out_to_zero(expression: Expr) -> bool:
    """flint multiplies out a hundred times as fast as SymPy, but does not know that √a · √a = a. SymPy finishes."""

    def is_arithmetic(part: Expr) -> bool:
        return bool(part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer and part.exp > 0))

    def leaves(part: Expr) -> set[Expr]:
        return set().union(*map(leaves, part.args)) if is_arithmetic(part) else set() if part.is_Rational else {part}

    unknowns = list(leaves(expression)) or [sp.Dummy()]
    ring = fmpq_mpoly_ctx.get(("u", len(unknowns)), "lex")

    def polynomial(part: Expr) -> fmpq_mpoly:
        if not is_arithmetic(part):
            return ring.constant(fmpq(part.p, part.q)) if part.is_Rational else ring.gen(unknowns.index(part))
        if part.is_Pow:
            return polynomial(part.base) ** int(part.exp)
        return reduce(add if part.is_Add else mul, map(polynomial, part.args))

    terms = [
        sp.Mul(
            sp.Rational(str(number)), *(unknown ** int(power) for unknown, power in zip(unknowns, powers, strict=True))
        )
        for powers, number in polynomial(expression).terms()
    ]
    return bool(sp.expand(sp.Add(*terms)) == 0)


def same(left: Expr, right: Expr) -> bool:
    """Whether the difference reduces to the zero polynomial. What cannot be decided is not the same.

    It says nothing of points at which either side is undefined.
    """
    left, right = sp.sympify(left), sp.sympify(right)
    if left.has(sp.Float) or right.has(sp.Float):
        return False
    difference = _canonical(left - right)
    if difference == 0:
        return True
    return not _is_refuted(difference) and _multiplies_out_to_zero(sp.numer(sp.together(difference)))


def reduced(expression: Expr) -> Expr:
    """Factored, with whatever cancels among its logs and exponentials gone."""
    return sp.factor(_canonical(expression))


def positive(expression: Expr) -> bool:
    return reduced(expression).is_positive is True


def numeric(expression: Expr, point: dict[Symbol, str]) -> Expr:
    """The value at a point, to 40 digits."""
    spelt = expression.replace(norm_cdf, lambda z: sp.erfc(-z / sp.sqrt(2), evaluate=False) / 2)
    return spelt.evalf(40, subs={symbol: sp.Rational(value) for symbol, value in point.items()})
