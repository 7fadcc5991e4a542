"""The true outputs of vectors."""

from dataclasses import replace

from ...errors import InputError, PrecisionError
from ...files.columns import Column
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from ...spec.declaring import Output
from ...tables.evaluating import Advance, Evaluator
from ...tables.reading import Cases


def _none_if_refused(output: Output) -> Output:
    def compute(analysis: Analysis) -> Num | None:
        try:
            return output.compute(analysis)
        except InputError:
            return None

    return replace(output, compute=compute)


def answers(
    model: str, cases: Cases, names: tuple[str, ...], digits: int | None, advance: Advance
) -> dict[str, Column]:
    """A column for each output. What `eval` would refuse, such as conditional power at the last look, is empty."""
    evaluator = Evaluator(model, [cases], names, digits, fast=False)
    for given, selection in evaluator.selections.items():
        evaluator.selections[given] = selection._replace(outputs=list(map(_none_if_refused, selection.outputs)))
    found = evaluator.columns(cases, advance)
    columns = {name: found[name] for name in evaluator.in_order(found)}
    if evaluator.failures:
        raise PrecisionError("; ".join(evaluator.failures.values()), columns, evaluator.failures)
    return columns
