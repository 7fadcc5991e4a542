"""Run a recorded calculation again, in another number system."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from ..engine.least_squares import best_fit
from ..numeric.arrays import ARRAYS
from ..numeric.quadrature import Rule
from ..numeric.roots import Guess, solve
from .terms import ARITHMETIC, BINDERS, CONDITIONS, LEAST_SQUARES, Term, in_order

T = TypeVar("T")
Floating: TypeAlias = Any
"""A NumPy float or truth value, or an array of them. A term's operation decides which."""


class Replay(ABC, Generic[T]):
    """The value of each term, computed once. Within a root or an integral, a further replay binds its variable."""

    def __init__(self) -> None:
        self.closed: dict[Term, T] = {}
        """The values that depend on no variable."""
        self.scopes: list[tuple[Term, dict[Term, T]]] = []
        """Each bound variable, outermost first, with its value and those that depend on it."""

    def given(self, variable: Term, value: T) -> Self:
        inner = copy.copy(self)
        inner.scopes = [*self.scopes, (variable, {variable: value})]
        return inner

    def __call__(self, result: Term) -> T:
        for term in in_order([result], lambda term: term not in self._store(term) and not self.is_opaque(term)):
            if term not in (store := self._store(term)):
                store[term] = self.compute(term)
        return self._store(result)[result]

    def _store(self, term: Term) -> dict[Term, T]:
        return next(values for x, values in self.scopes[::-1] if x in term.free) if term.free else self.closed

    def is_opaque(self, term: Term) -> bool:
        """Whether `compute` replays the term's arguments itself, if at all."""
        return term.operation in BINDERS

    def arguments(self, term: Term) -> list[T]:
        return [self._store(argument)[argument] for argument in term.arguments]

    @abstractmethod
    def compute(self, term: Term) -> T: ...


class Span(NamedTuple):
    """Where an integral runs. An open end is infinite."""

    edges: tuple[float, ...]
    """Of the panels that suit the example."""
    open_ends: tuple[bool, bool]
    limits: tuple[float, float]


class InFloats(Replay[Floating]):
    def __init__(self, inputs: Mapping[str, float]) -> None:
        super().__init__()
        self.inputs = inputs

    @np.errstate(all="ignore")
    def compute(self, term: Term) -> Floating:
        operation = term.operation
        if operation in BINDERS:
            return self._bound(term)
        if operation == "input":
            return np.float64(self.inputs[term.detail])
        if operation == "constant":
            return np.bool_(term.detail) if isinstance(term.detail, bool) else np.float64(term.detail)
        if operation == "pi":
            return ARRAYS.pi
        if operation in LEAST_SQUARES:
            numbers = self.arguments(term)
            return best_fit(ARRAYS, list(zip(numbers[::2], numbers[1::2], strict=True)))[LEAST_SQUARES.index(operation)]
        function = ARITHMETIC.get(operation) or CONDITIONS.get(operation) or getattr(ARRAYS, operation)
        return function(*self.arguments(term))

    def _bound(self, term: Term) -> Floating:
        for outer in term.free:
            if np.ndim(self(outer)):  # An inner root or integral, at each node of an outer one.
                return np.vectorize(lambda x, outer=outer: self.given(outer, x)._bound(term))(self(outer))
        variable, function, *rest = term.arguments
        if term.operation == "found_root":
            return np.float64(term.detail)
        if term.operation == "integral_between":
            nodes, weights = map(np.array, term.detail)
            return (weights * self.given(variable, nodes)(function)).sum()
        if term.operation == "root":
            slope, *guess = rest

            def equation(x: Any) -> tuple[Floating, Floating]:
                at_x = self.given(variable, np.float64(x))
                return at_x(function), at_x(slope)

            return solve(ARRAYS, equation, lambda: Guess(*map(self, guess)))
        edges, open_ends, limits = term.detail
        rule = Rule(ARRAYS, np.array(edges)[:, None], lambda x: [self.given(variable, x)(function)], open_ends, limits)
        return (rule.log_integral() if term.operation == "log_integral" else rule.integral(lambda at: at[:, :, 0]))[0]
