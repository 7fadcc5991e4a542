"""A recorded calculation as one straight run of NumPy steps, for very many rows.

Against the engine itself, it computes a repeated step once, leaves out what no output needs, does at the start what all
rows share, and writes over arrays that are no longer needed. But for its Φ, it gives the engine's bits.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import LoghrError
from ..numeric.arrays import surely_resolves
from ..numeric.ops import Num, Undecided
from ..numeric.tabled_cdf import tabled_norm_cdf
from ..numeric.wide import Array
from ..spec.analysis import Analysis
from ..spec.layout import Layout
from ..spec.selection import Selection
from .recorder import Guard, Recorder
from .replay import Floating, InFloats, function_of
from .terms import BINDERS, Term, in_order

_ARITHMETIC = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "negate": np.negative,
}
"""Unlike Python's operators, these can write over an argument."""


class _RecorderOfArrays(Recorder):
    """It also records what the array system does to guard its digits."""

    def __init__(self, example: Mapping[str, float]) -> None:
        super().__init__(example)
        self.is_straight = True

    def _without_a_step(self, operation: str, first: Term, *others: Term) -> object:
        """Only a factor of 1 is dropped. In floats, adding 0 mends a -0.0, and 0 times NaN hands a failure on."""
        if operation != "multiply":
            return None
        return first if others[0] is self.one else others[0] if first is self.one else None

    def value(self, term: Term) -> float:
        self.is_straight = False  # What follows from the example's number need not hold for another row.
        return super().value(term)

    def is_nan(self, x: Num) -> Any:
        return self.apply("unequal", x, x)

    def check_resolves(self, locations: Sequence[Num], variances: Sequence[Num]) -> None:
        term = self._term("resolves", *map(self.term_of, (*locations, *variances)), detail=len(locations))
        self.guards.append(Guard(term, held=True))


class _Step(NamedTuple):
    function: Callable[..., Floating]
    arguments: list[int]
    """Each is the index of a term, as are the rest."""
    result: int
    overwrites: int | None
    last_uses: list[int]
    must_be: bool | None
    """For a guard: what it must be in every row."""


def _function(term: Term) -> Callable[..., Floating]:
    if term.operation == "resolves":
        return lambda *numbers: np.bool_(surely_resolves(numbers[: term.detail], numbers[term.detail :]))
    if term.operation == "norm_cdf":
        return tabled_norm_cdf
    return _ARITHMETIC.get(term.operation) or function_of(term.operation)


def _gives_new_floats(function: Callable[..., Floating]) -> bool:
    return isinstance(function, np.ufunc) and f"{'d' * function.nin}->d" in function.types


class StraightRun:
    def __init__(self, results: Mapping[str, Term], guards: Mapping[Term, bool], columns: Mapping[str, Array]) -> None:
        self._results = {name: term.index for name, term in results.items()}
        self._inputs: dict[int, str] = {}
        self._shared: dict[int, Floating] = {}
        for_all_rows = InFloats({name: float(column) for name, column in columns.items() if not column.ndim})
        by_row = []
        for term in in_order([*results.values(), *guards]):
            if term.operation == "input" and columns[term.detail].ndim:
                self._inputs[term.index] = term.detail
            elif term.operation != "resolves" and all(each.index in self._shared for each in term.arguments):
                self._shared[term.index] = for_all_rows(term)
            else:
                by_row.append(term)
        self._steps = _steps(by_row, guards, self._results.values())

    def fill(self, columns: Mapping[str, Array], results: Mapping[str, Array]) -> bool:
        """False if a row takes another branch than the recording did, or comes out NaN. The engine then serves."""
        values = self._shared | {index: columns[name] for index, name in self._inputs.items()}
        for function, arguments, result, overwrites, last_uses, must_be in self._steps:
            numbers = [values[index] for index in arguments]
            found = function(*numbers) if overwrites is None else function(*numbers, out=values[overwrites])
            if must_be is not None and (not found.all() if must_be else found.any()):
                return False
            values[result] = found
            for index in last_uses:
                del values[index]
        for name, index in self._results.items():
            results[name][:] = values[index]
        return not any(np.isnan(np.max(values[index])) for index in self._results.values())


def _steps(terms: Sequence[Term], guards: Mapping[Term, bool], kept: Collection[int]) -> list[_Step]:
    last_user = {argument.index: term for term in terms for argument in term.arguments}
    steps, own_floats = [], set()
    for term in terms:
        function, arguments = _function(term), [argument.index for argument in term.arguments]
        last_uses = [index for index in dict.fromkeys(arguments) if last_user[index] is term and index not in kept]
        overwrites = None
        if _gives_new_floats(function):
            overwrites = next((index for index in last_uses if index in own_floats), None)
            own_floats.add(term.index)
        steps.append(_Step(function, arguments, term.index, overwrites, last_uses, guards.get(term)))
    return steps


@np.errstate(all="ignore")
def straight_run(layout: Layout, selection: Selection, columns: Mapping[str, Array]) -> StraightRun | None:
    """Recorded at the first row. None unless every output is a closed form there."""
    if layout.continuous or any(output.is_searched(layout) for output in selection.outputs):
        return None
    recorder = _RecorderOfArrays({name: float(column.flat[0]) for name, column in columns.items()})
    analysis = Analysis(layout, recorder.inputs, recorder)
    try:
        analysis.check()
        if not selection.named:
            analysis.check_proper()
        found = {output.name: output.compute(analysis) for output in selection.outputs}
    except (LoghrError, Undecided):  # The engine will meet the same, and knows what to do about it.
        return None
    results = {name: recorder.term_of(value) for name, value in found.items() if value is not None}
    guards = dict(recorder.guards)
    searches = any(term.operation in BINDERS for term in in_order([*results.values(), *guards]))
    if searches or len(results) < len(found) or not recorder.is_straight:
        return None
    return StraightRun(results, guards, columns)
