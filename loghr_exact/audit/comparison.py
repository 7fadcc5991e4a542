"""Bring a recorded calculation and its definition into one exact algebra, and compare them there."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from itertools import permutations
from operator import add, mul
from typing import Any, NamedTuple

import sympy as sp

from ..derivations import functions
from ..derivations.setting import AnyOf, HazardRatio, IsPositive, Largest, Smallest, Solves, Tuned, Using, tuned
from ..recording.replay import Replay
from ..recording.terms import ARITHMETIC, BINDERS, LEAST_SQUARES, Term
from .exact_algebra import ONE, ZERO, Algebra, Ratio

_EXTREMES = {"minimum": "smaller", "maximum": "larger"}
_UNCLIPPED = {"hazard_ratio": "exp"}
"""A hazard ratio is held at exp(±1e19), and a probability at 1, which changes no value that a result can hold."""
_OWN_FUNCTIONS = "exp", "log", "sqrt", "norm_cdf", "norm_pdf", "norm_ppf", "smaller", "larger"


class Root(NamedTuple):
    term: Term
    name: str
    unknown: Ratio
    equation: Ratio
    """It is 0 at the unknown."""
    slope: Callable[[], Ratio]


class Comparison(Replay[Ratio]):
    """Calling it gives a term's value in the algebra. `outputs` gives the recorded term of an output.

    If `mirrored`, each recorded integral over an estimate is taken over minus that estimate, which keeps its value.
    """

    def __init__(self, inputs: Callable[[Algebra, str], Ratio], outputs: Callable[[str], Term], mirrored: bool) -> None:
        super().__init__()
        self.algebra, self.inputs, self.outputs, self.mirrored = Algebra(), inputs, outputs, mirrored
        self.roots: list[Root] = []
        self._formulas: dict[Any, Ratio] = {}

    def is_opaque(self, term: Term) -> bool:
        return term.operation in (*BINDERS, "where")

    def compute(self, term: Term) -> Ratio:
        match term.operation:
            case "input":
                return self.inputs(self.algebra, term.detail)
            case "constant":
                return Ratio.of(Fraction(term.detail))
            case "where":
                return self._where(*term.arguments)
            case "root" | "found_root":
                return self._root(term)
            case "integral" | "log_integral":
                return self._integral(term)
            case "integral_between":
                return self._integral_between(term)
            case "probability":
                return self.arguments(term)[0]
            case operation if operation in ARITHMETIC:
                result: Ratio = ARITHMETIC[operation](*self.arguments(term))
                return result
        name = (_EXTREMES | _UNCLIPPED).get(term.operation, term.operation)
        return self._function(name, *self.arguments(term))

    def _function(self, name: str, *arguments: Ratio) -> Ratio:
        algebra = self.algebra
        if name in _OWN_FUNCTIONS:
            result: Ratio = getattr(algebra, name)(*arguments)
            return result
        if name in ("pi", "gamma", *LEAST_SQUARES):
            return algebra.function(name, *arguments, positive=name != "least_squares_mean")
        return self.formula(getattr(functions, name)(*map(self.symbol_for, arguments)).meaning())

    def _where(self, condition: Term, yes: Term, no: Term) -> Ratio:
        """Both branches count, unless one gives up with NaN or the condition only asks whether a number is finite."""
        if _is_not_finite(yes) or _is_not_finite(no):
            return self(no if _is_not_finite(yes) else yes)
        if condition.operation == "less" and condition.arguments[0].detail == -math.inf:
            return self(yes)
        store = self._store(condition)
        if condition not in store:
            store[condition] = self.algebra.condition()
        return store[condition] * self(yes) + (ONE - store[condition]) * self(no)

    def _integral(self, term: Term) -> Ratio:
        (variable, integrand), algebra = term.arguments, self.algebra
        if term.detail.open_ends != (True, variable.detail != "distance"):
            raise ValueError(f"the integral over {variable.detail} has another range than its definition")
        value = self.given(variable, algebra.variable(variable.detail))(integrand)
        if term.operation == "integral":
            return algebra.integral(variable.detail, value)
        return algebra.log(algebra.integral(variable.detail, algebra.exp(value)))

    def _range(self, low: Ratio | None, high: Ratio | None) -> str:
        """A name that equal ranges share. None is an infinite end."""
        ends = [end for end in (low, high) if end is not None]
        return str(self.algebra.function(f"range {low is None} {high is None}", *ends).above)

    def _integral_between(self, term: Term) -> Ratio:
        variable, integrand, *limits = term.arguments
        sign = -1 if self.mirrored else 1
        value = self.given(variable, self.algebra.variable(variable.detail) * sign)(integrand)
        ends = [None if _is_not_finite(end) else self(end) * sign for end in limits]
        return self.algebra.integral(variable.detail, value, self._range(*ends[::sign]))

    def _root(self, term: Term) -> Ratio:
        variable, equation, *rest = term.arguments
        # The root within another root's equation is solved again for the result.
        for root in self.roots:
            if root.term.free and self.algebra.equal(self.given(variable, root.unknown)(equation), root.equation):
                return root.unknown
        name = f"root {len(self.algebra.unknowns)}"
        unknown = self.algebra.variable(name)
        at_root = self.given(variable, unknown)
        self.roots.append(Root(term, name, unknown, at_root(equation), lambda: at_root(rest[0])))
        return unknown

    def symbol_for(self, value: Ratio) -> Any:
        symbol = sp.Dummy()
        self._formulas[symbol] = value
        return symbol

    def formula(self, expression: Any) -> Ratio:
        """A SymPy expression's value in the algebra."""
        if expression not in self._formulas:
            self._formulas[expression] = self._formula(expression)
        return self._formulas[expression]

    def _formula(self, expression: Any) -> Ratio:
        name, algebra = type(expression).__name__, self.algebra
        if expression.is_Rational:
            return Ratio.of(Fraction(expression.p, expression.q))
        if expression.is_Symbol:  # The inputs carry no assumptions, and the variables of integrals are real.
            return algebra.variable(expression.name) if expression.is_real else self.inputs(algebra, expression.name)
        if expression.is_Pow:
            return algebra.power(self.formula(expression.base), Fraction(expression.exp.p, expression.exp.q))
        if name == "output":
            return self(self.outputs(expression.args[0].name))
        if name == "integral":
            return algebra.integral(expression.args[0].name, self.formula(expression.args[1]))
        if name == "integral_between":
            variable, integrand, *limits = expression.args
            over = self._range(*(None if end in (sp.oo, -sp.oo) else self.formula(end) for end in limits))
            return algebra.integral(variable.name, self.formula(integrand), over)
        arguments = [self.formula(argument) for argument in expression.args]
        if expression.is_Add or expression.is_Mul:
            return reduce(add if expression.is_Add else mul, arguments)
        return self._function(name.lower(), *arguments)

    def is_defined_by(self, term: Term, definition: Any) -> bool:
        if isinstance(definition, AnyOf):
            terms = _largest_of(term)
            return len(terms) == len(definition.parts) and any(
                all(map(self.is_defined_by, terms, parts)) for parts in permutations(definition.parts)
            )
        if isinstance(definition, IsPositive):
            return (value := _tested_for_sign(term)) is not None and self._is(self(value), definition.value)
        return self._is(self(term), definition)

    def _is(self, value: Ratio, definition: Any) -> bool:
        algebra = self.algebra
        match definition:
            case Smallest(parts) | Largest(parts):
                sign = 1 if isinstance(definition, Smallest) else -1
                found = [part * sign for part in algebra.smallest_of(value * sign)]
                return len(found) == len(parts) and all(map(self._is, found, parts))
            case HazardRatio(log):
                return algebra.is_positive(value) and self._is(algebra.log(value), log)
            case Tuned(chance, target, [boundary], [margin]):
                chance, margin = (part.xreplace({tuned: self.symbol_for(value)}) for part in (chance, margin))
                return any(
                    self._is_zero(chance.xreplace({boundary: estimate}) - target)
                    and self._is_zero(margin.xreplace({boundary: estimate}))
                    for estimate in map(self.symbol_for, self._likely_boundaries(chance, target, boundary))
                )
            case Using(solutions, formula):
                return any(
                    self._is(value, formula(*map(self.symbol_for, chosen))) and all(map(self._is, chosen, solutions))
                    for chosen in permutations([root.unknown for root in self._roots_in(value)], len(solutions))
                )
            case Solves(equation, None):
                return self._is_zero(equation(self.symbol_for(value)))
            case Solves(equation, transform) if transform:
                unknowns = [self.symbol_for(root.unknown) for root in self._roots_in(value)]
                return any(self._is(value, transform(x)) and self._is_zero(equation(x)) for x in unknowns)
        return algebra.equal(value, self.formula(definition))

    def _likely_boundaries(self, chance: Any, target: Any, boundary: Any) -> list[Ratio]:
        """With one look the chance is Φ(z) or 1 − Φ(z), and z is linear in the boundary. These are only guesses."""
        algebra, unknown = self.algebra, self.algebra.variable("boundary")
        (index,) = unknown.indices
        (cdf,) = algebra.of_kind("norm_cdf", self.formula(chance.xreplace({boundary: self.symbol_for(unknown)})))
        (z,), quantile = algebra.unknowns[cdf].arguments, algebra.norm_ppf(self.formula(target))
        return [(wanted - z.at(index, 0)) / z.partial(index) for wanted in (quantile, -quantile)]

    def _roots_in(self, value: Ratio) -> list[Root]:
        names = self.algebra.variables(value)
        return [root for root in self.roots if root.name in names]

    def _is_zero(self, expression: Any) -> bool:
        """Outright, or because it is 0 exactly where the equation of a recorded root is."""
        algebra, residual = self.algebra, self.formula(expression)
        if algebra.equal(residual, ZERO):
            return True
        for root in reversed(self._roots_in(algebra.simplified(residual))):
            # In a case where the equation is a constant other than 0, there is no root to speak of.
            cases = [case for _, case in algebra.cases(root.equation) if case.indices or case.above.is_zero()]
            if cases and all(
                algebra.equal(residual, -case) or algebra.have_same_sign(residual, case) for case in cases
            ):
                return True
        return False

    def has_true_slope(self, term: Term) -> bool:
        """Whether a root's recorded slope is the derivative of its equation, on which its enclosure rests."""
        (root,) = self._roots_in(self(term))
        return self.algebra.equal(
            root.slope(), self.algebra.derivative(self.algebra.simplified(root.equation), root.name)
        )


def _is_not_finite(term: Term) -> bool:
    return term.is_constant and isinstance(term.detail, float)


def _largest_of(term: Term) -> list[Term]:
    return [part for each in term.arguments for part in _largest_of(each)] if term.operation == "maximum" else [term]


def _tested_for_sign(term: Term) -> Term | None:
    """x, if the term is: 1 where the sign of x is above 0, else 0."""
    if term.operation != "where":
        return None
    condition, yes, no = term.arguments
    if (condition.operation, yes.detail, no.detail) != ("less", 1, 0):
        return None
    zero, sign = condition.arguments
    return sign.arguments[0] if zero.detail == 0 and sign.operation == "sign" else None
