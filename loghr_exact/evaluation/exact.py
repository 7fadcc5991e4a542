"""Evaluate a model by name, exactly."""

import math
from collections.abc import Iterable, Mapping

from ..errors import PrecisionError, RangeError, UndefinedError, within
from ..numeric.balls import Balls, FinalBalls
from ..numeric.given import Exact, Given
from ..numeric.settle import Result, at_first_precision, check_digits, settle
from ..spec.analysis import Analysis
from ..spec.inputs import domain_of
from ..spec.layout import Layout, layout_of
from ..spec.outputs import Compute, Output
from ..spec.selection import OutputNames, Selection, names_of, select


def read_input(name: str, value: Given) -> Exact:
    return domain_of(name).read(name, value)


class Case:
    """One set of inputs. Its outputs share whatever they have in common."""

    def __init__(self, layout: Layout, values: Mapping[str, Exact], kind: type[Analysis] = Analysis) -> None:
        self.layout, self.values, self.kind = layout, values, kind
        self._analyses: dict[Balls, Analysis] = {}
        at_first_precision(lambda ops: self.analysis(ops).check())

    @staticmethod
    def read(model: str, inputs: Mapping[str, Given]) -> "Case":
        """An input of None is absent."""
        given = {name: value for name, value in inputs.items() if value is not None}
        layout = layout_of(model, frozenset(given))
        return Case(layout, {name: read_input(name, value) for name, value in given.items()})

    def analysis(self, ops: Balls) -> Analysis:
        analysis = self._analyses.get(ops) or self.kind(self.layout, self.values, ops)
        if not isinstance(ops, FinalBalls):  # The last try watches each term, so it must compute them all.
            self._analyses[ops] = analysis
        return analysis

    def settle(
        self, compute: Compute, digits: int | None = None, exact: bool = False, searched: bool = False
    ) -> Result:
        return settle(lambda ops: compute(self.analysis(ops)), digits, exact, searched or self.layout.continuous)

    def value(self, output: Output, digits: int | None = None, exact: bool = False) -> Result:
        with within(output.name):
            if output.whole:  # A count is never rounded to fewer digits.
                count = self.settle(output.compute, searched=output.searched)
                return None if count is None else int(count)
            return self.settle(output.compute, digits, exact, output.searched)

    def results(self, selection: Selection, digits: int | None = None, exact: bool = False) -> dict[str, Result]:
        """An output that cannot be established raises only after the others, which the error then carries."""
        if not selection.named:
            at_first_precision(lambda ops: self.analysis(ops).check_proper())
        results, failed = {}, {}
        for output in selection.outputs:
            try:
                results[output.name] = self.value(output, digits, exact)
            except UndefinedError:
                if selection.named:
                    raise
            except PrecisionError as error:
                if selection.named or not isinstance(error, RangeError):
                    failed[output.name] = error
        if failed:
            reasons = {name: str(error) for name, error in failed.items()}
            raise type(next(iter(failed.values())))("; ".join(reasons.values()), results, reasons)
        return results


def evaluate(
    model: str, outputs: OutputNames = None, digits: int | None = None, exact: bool = False, **inputs: Given
) -> dict[str, Result]:
    """The outputs of a model: the nearest doubles, `Decimal`s of so many `digits`, or `exact` fractions.

    Without `outputs`, the usual ones that apply and are defined. "none" is None, and a diverging moment inf.
    A count is an `int`. A `PrecisionError` has the outputs that were established in its `results`.
    """
    check_digits(digits, exact)
    case = Case.read(model, inputs)
    return case.results(select(case.layout, names_of(outputs)), digits, exact)


def sweep(
    model: str,
    over: str,
    values: Iterable[Given],
    /,
    outputs: OutputNames = None,
    digits: int | None = None,
    **inputs: Given,
) -> list[dict[str, Result]]:
    """`evaluate` at each value of one input. Each row starts with that value.

    A `PrecisionError` comes after the last value. Its `results` has a list for each column, with NaN where one failed.
    """
    names, rows = names_of(outputs), []
    failures: dict[str, str] = {}
    for value in values:
        try:
            found = evaluate(model, names, digits, **{**inputs, over: value})
        except PrecisionError as error:
            if not error.failures:
                raise
            found = error.results | dict.fromkeys(error.failures, math.nan)
            failures = {name: f"{over}={value}: {reason}" for name, reason in error.failures.items()} | failures
        rows.append({over: value, **found})
    if failures:
        columns = dict.fromkeys(name for row in rows for name in row)
        results = {name: [row.get(name) for row in rows] for name in columns}
        raise PrecisionError("; ".join(failures.values()), results, failures)
    return rows
