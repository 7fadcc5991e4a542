"""Evaluate a model by name, exactly."""

import math
from collections.abc import Callable, Iterable, Mapping

from ..errors import PrecisionError, RangeError, UndefinedError, within
from ..numeric.given import Exact, Given
from ..numeric.ops import Num, Ops
from ..numeric.settle import Result, at_first_precision, check_digits
from ..spec.analysis import Analysis
from ..spec.declaring import Compute, Output
from ..spec.inputs import domain_of
from ..spec.layout import Layout, layout_of, with_look_number
from ..spec.selection import OutputNames, Selection, names_of, select
from .precisions import Rebuildable
from .result_types import function_gives_outputs

MakeAnalysis = Callable[[Layout, Mapping[str, Num], Ops], Analysis]


def read_input(name: str, value: object) -> Exact:
    return domain_of(name).read(name, value)


class Case(Rebuildable[Analysis]):
    """One set of inputs. Its outputs share whatever they have in common."""

    def __init__(self, layout: Layout, values: Mapping[str, Exact], kind: MakeAnalysis = Analysis) -> None:
        self.layout, self.values, self.kind = layout, values, kind
        self._built, self._searched = {}, layout.continuous
        at_first_precision(lambda ops: self.analysis(ops).check())

    @staticmethod
    def read(model: str, inputs: Mapping[str, object]) -> "Case":
        """An input of None is absent."""
        given = with_look_number({name: value for name, value in inputs.items() if value is not None})
        layout = layout_of(model, frozenset(given))
        return Case(layout, {name: read_input(name, value) for name, value in given.items()})

    def _make(self, ops: Ops) -> Analysis:
        return self.kind(self.layout, self.values, ops)

    def analysis(self, ops: Ops) -> Analysis:
        return self._build(ops)

    def settle(
        self, compute: Compute, digits: int | None = None, exact: bool = False, searched: bool = False
    ) -> Result:
        return self._value(compute, digits, exact, searched)

    def value(self, output: Output, digits: int | None = None, exact: bool = False) -> Result:
        how = output.is_searched(self.layout), output.is_nested(self.layout)
        with within(output.name):
            if output.whole:  # A count is never rounded to fewer digits.
                count = self._value(output.compute, None, False, *how)
                return None if count is None else int(count)
            return self._value(output.compute, digits, exact, *how)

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


@function_gives_outputs
def evaluate(
    model: str, outputs: OutputNames = None, digits: int | None = None, exact: bool = False, **inputs: Given | None
) -> dict[str, Result]:
    """The outputs of a model: the nearest doubles, `Decimal`s of so many `digits`, or `exact` fractions.

    Without `outputs`, the usual ones that apply and are defined. "none" is None, and a diverging moment inf.
    A count is an `int`. A `PrecisionError` has the outputs that were established in its `results`.
    """
    return _evaluate(model, outputs, digits, exact, inputs)


def _evaluate(
    model: str, outputs: OutputNames, digits: int | None, exact: bool, inputs: Mapping[str, object]
) -> dict[str, Result]:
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
    **inputs: Given | None,
) -> list[dict[str, Given | None]]:
    """`evaluate` at each value of one input. Each row starts with that value.

    A `PrecisionError` comes after the last value. Its `results` has a list for each column, with NaN where one failed.
    """
    names = names_of(outputs)
    rows: list[dict[str, Given | None]] = []
    failures: dict[str, str] = {}
    for value in values:
        try:
            found = _evaluate(model, names, digits, False, {**inputs, over: value})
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
