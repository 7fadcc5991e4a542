"""Evaluate a model by name, exactly."""

from collections.abc import Iterable, Mapping

from .errors import LoghrError, RangeError, UndefinedError
from .numeric.balls import Balls, FinalBalls
from .numeric.given import Exact, Given
from .numeric.settle import Result, at_first_precision, check_digits, settle
from .spec.analysis import Analysis
from .spec.inputs import domain_of
from .spec.layout import Layout, layout_of
from .spec.outputs import Compute, Output
from .spec.selection import OutputNames, Selection, names_of, select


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
        try:
            return self.settle(output.compute, digits, exact, output.searched)
        except LoghrError as error:
            raise type(error)(f"{output.name}: {error}") from None

    def results(self, selection: Selection, digits: int | None = None, exact: bool = False) -> dict[str, Result]:
        if not selection.named:
            at_first_precision(lambda ops: self.analysis(ops).check_proper())
        results = {}
        for output in selection.outputs:
            try:
                results[output.name] = self.value(output, digits, exact)
            except (UndefinedError, RangeError):
                if selection.named:
                    raise
        return results


def evaluate(
    model: str, outputs: OutputNames = None, digits: int | None = None, exact: bool = False, **inputs: Given
) -> dict[str, Result]:
    """The outputs of a model: the nearest doubles, `Decimal`s of so many `digits`, or `exact` fractions.

    Without `outputs`, the usual ones that apply and are defined. "none" is None, and a diverging moment inf.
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
    """`evaluate` at each value of one input. Each row starts with that value."""
    names = names_of(outputs)
    return [{over: value, **evaluate(model, names, digits, **{**inputs, over: value})} for value in values]
