"""The number system that records. The unchanged engine, run on it, gives its outputs as a graph of terms.

A branch is taken as it is for one example, and noted as a guard. A root keeps its equation, and an integral its
integrand.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..numeric.arrays import ARRAYS
from ..numeric.grids import EVERY_NODE, Grid, panels
from ..numeric.ops import Condition, Num
from ..numeric.quadrature import Panels, Rule, stacked
from ..numeric.wide import Array, WideOps
from .replay import InFloats, Span
from .terms import ARITHMETIC, CONDITIONS, LEAST_SQUARES, Term, as_constant

FUNCTIONS = {
    1: "exp expm1 log log1p sqrt norm_pdf norm_cdf norm_logcdf norm_ppf log_gamma_rest sign probability hazard_ratio",
    2: "maximum minimum log_blend",
    3: "where",
}
"""The functions of a number system that are recorded under their own names, by their number of arguments."""


class Guard(NamedTuple):
    condition: Term
    held: bool


class Call(NamedTuple):
    kernel: str
    steps: dict[str, Any]
    """Its arguments and steps, by name."""


class Recorder(WideOps):
    """Its functions take terms, or arrays of them as quadrature has."""

    order, tolerance, log_range = ARRAYS.order, ARRAYS.tolerance, ARRAYS.log_range

    def __init__(self, example: Mapping[str, float]) -> None:
        self.recorder = self
        self.guards: list[Guard] = []
        self.calls: list[Call] = []
        self.labels: dict[Term, str] = {}
        self._terms: dict[tuple[object, ...], Term] = {}
        self._at_example = InFloats(example)
        self._depth = 0
        self.zero, self.one, self.nan, self.tiny = map(self.term_of, (0, 1, math.nan, 0))
        self.pi = self._term("pi")
        self.inputs = {name: self._term("input", detail=name) for name in example}
        self.cast = np.frompyfunc(self.term_of, 1, 1)
        for count, names in FUNCTIONS.items():
            for name in names.split():
                setattr(self, name, np.frompyfunc(self._applying(name), count, 1))

    def _applying(self, operation: str) -> Callable[..., Term]:
        return lambda *arguments: self.apply(operation, *arguments)

    def _term(self, operation: str, *arguments: Term, detail: Any = None) -> Term:
        """The same step, taken twice, is one term."""
        key = operation, repr(detail), *(argument.index for argument in arguments)
        if key not in self._terms:
            self._terms[key] = Term(self, len(self._terms), operation, arguments, detail)
        return self._terms[key]

    def term_of(self, number: Any) -> Term:
        plain = number.item() if isinstance(number, np.ndarray | np.generic) else number
        return plain if isinstance(plain, Term) else self._term("constant", detail=as_constant(plain))

    def apply(self, operation: str, *arguments: object) -> Term:
        terms = [self.term_of(argument) for argument in arguments]
        shorter = self._without_a_step(operation, *terms)
        return self._term(operation, *terms) if shorter is None else self.term_of(shorter)

    def _without_a_step(self, operation: str, first: Term, *others: Term) -> object:
        """The result where constants alone give it, such as x for 1 · x; else None."""
        last = others[-1] if others else first
        if first.is_constant and last.is_constant and (exact := ARITHMETIC.get(operation) or CONDITIONS.get(operation)):
            return exact(first.detail, *(other.detail for other in others))
        match operation:
            case "where" if first.is_constant:
                return others[0] if first.detail else others[1]
            case "add" | "subtract" if last is self.zero:
                return first
            case "add" if first is self.zero:
                return last
            case "multiply" if first is self.zero or last is self.zero:
                return 0
            case "multiply" | "divide" if last is self.one:
                return first
            case "multiply" if first is self.one:
                return last
            case "log" if first is self.one:
                return 0
        return None

    def value(self, term: Term) -> float:
        """At the example. Within a root, at its first guess."""
        return float(self._at_example(term))

    def holds(self, condition: Condition) -> bool:
        term = self.term_of(condition)
        held = bool(self._at_example(term))
        if not term.is_constant:
            self.guards.append(Guard(term, held))
        return held

    def every(self, condition: Condition) -> bool:
        return all(map(self.holds, np.asarray(condition, dtype=object).flat))

    def some(self, condition: Condition) -> bool:
        return self.every(condition)

    def choose(self, condition: Condition, yes: Callable[[], Num], no: Callable[[], Num]) -> Num:
        return self.where(condition, yes(), no())

    def is_nan(self, x: Num) -> bool:
        return x is self.nan

    def from_wide(self, array: Array) -> Any:
        """Within an integral, the engine goes on with the array."""
        return array if np.ndim(array) > 1 else self.term_of(array)

    def name_steps(self, kernel: str, steps: Mapping[str, Any]) -> None:
        self.calls.append(Call(kernel, {name: step for name, step in steps.items() if step is not self}))

    def label(self, **steps: Num | Condition) -> None:
        self.labels |= {self.term_of(step): name for name, step in steps.items()}

    def _function_of(self, start: float, function: Callable[[Term], Sequence[Num]]) -> list[Term]:
        """An unknown, and the results of a function of it."""
        self._depth += 1
        unknown = self._term("variable", detail=f"x{self._depth}")
        with self.example_at(unknown, start):
            results = [unknown, *map(self.term_of, function(unknown))]
        self._depth -= 1
        return results

    @contextmanager
    def example_at(self, variable: Term, value: float) -> Iterator[None]:
        """Within this, a branch that depends on the variable is taken as it is at that value."""
        outside = self._at_example
        self._at_example = outside.given(variable, np.float64(value))
        try:
            yield
        finally:
            self._at_example = outside

    def root(self, equation: Callable[[Num], tuple[Num, Num]], guess: Sequence[Num]) -> Term:
        return self._term("root", *self._function_of(float(guess[0]), equation), *map(self.term_of, guess))

    def found_root(self, function: Callable[[Num], Num], found: Num) -> Term:
        number = np.asarray(found).item()
        return self._term("found_root", *self._function_of(number, lambda x: [function(x)]), detail=number)

    def least_squares(self, judgements: Sequence[Num]) -> tuple[Term, Term]:
        mean, sd = (self._term(operation, *map(self.term_of, judgements)) for operation in LEAST_SQUARES)
        return mean, sd

    def rule(self, variable: str, edges: Array, columns_at: Callable[[Array], list[Array]], *reach: Any) -> Rule:
        return _RecordedRule(self, self._term("variable", detail=variable), edges, columns_at, *reach)

    def grid(self, variable: str, ends: tuple[Num | None, Num | None], *layout: Any) -> Grid:
        *numbers, finer = layout
        low, high, sd = (np.asarray(number, dtype=float) for number in numbers)
        at_example = tuple(tuple(column.ravel().tolist()) for column in panels(ARRAYS, low, high, sd, finer))
        limits = [
            self.term_of(side * math.inf if end is None else end) for end, side in zip(ends, (-1, 1), strict=True)
        ]
        return _RecordedGrid(self, self._term("variable", detail=variable), limits, at_example, self.one)

    def integral(self, operation: str, variable: Term, integrand: Num, *limits: Term, nodes: object) -> Term:
        return self._term(operation, variable, self.term_of(integrand), *limits, detail=nodes)


class _RecordedGrid(NamedTuple):
    """One node, which is the variable itself."""

    recorder: Recorder
    variable: Term
    limits: list[Term]
    at_example: object
    factor: Num

    @property
    def nodes(self) -> Array:
        return np.full((1, 1), self.variable)

    def weighted(self, factors: Array) -> Grid:
        return self._replace(factor=self.factor * factors.item())

    def total(self, values: Array, window: slice = EVERY_NODE) -> Array:
        integrand = self.factor * values.item()
        integral = self.recorder.integral(
            "integral_between", self.variable, integrand, *self.limits, nodes=self.at_example
        )
        return np.full(values.shape[1:], integral)


class _RecordedRule(Rule):
    """One panel of one node, which is the variable itself. Where the engine looks for a peak, it finds the origin."""

    def __init__(
        self,
        recorder: Recorder,
        variable: Term,
        edges: Array,
        columns_at: Callable[[Array], list[Array]],
        open_ends: tuple[bool, bool],
        limits: tuple[float, float],
    ) -> None:
        self._recorder, self._variable, self._edges = recorder, variable, edges
        self._span = Span(tuple(edges.ravel().tolist()), open_ends, limits)
        shape = 1, 1, *edges.shape[1:]

        def columns(x: Num) -> Array:
            return stacked([np.full(shape, recorder.term_of(column)) for column in columns_at(np.full(shape, x))])

        with recorder.example_at(variable, 0):
            self._at_variable = columns(variable)
        calls = len(recorder.calls)
        self.panels = Panels(edges[:1], edges[-1:], columns(recorder.zero))
        del recorder.calls[calls:]

    @property
    def edges(self) -> Array:
        return self._edges

    def _each(self, operation: str, integrands: Array) -> Array:
        def one(integrand: Term) -> Term:
            return self._recorder.integral(operation, self._variable, integrand, nodes=self._span)

        return np.asarray(np.frompyfunc(one, 1, 1)(integrands[0, 0]))

    def integral(self, integrand: Callable[[Array], Array], floor: Num = 0) -> Array:
        return self._each("integral", integrand(self._at_variable))

    def log_integral(self, unit: Array | None = None) -> Array:
        return self._each("log_integral", self._at_variable[:, :, 0]) - (0 if unit is None else unit)
