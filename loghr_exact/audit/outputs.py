"""Every model and output, on the exact path and on arrays, against the stored values."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from ..errors import UndefinedError
from ..evaluation.arrays import evaluate_arrays
from ..evaluation.exact import evaluate
from ..spec.models import MODELS
from .checks import Check, witness
from .stored import Number, StoredCase, differences, digits_of, stored_cases

EXACT, ARRAYS = "Outputs, exact path", "Outputs, array path"
_ARRAYS_ONLY = "arrays only"
"""The topic of cases that would each take the exact path over a second."""
_MANY_ROWS = 150_001
"""Enough for several blocks, and a last one that is not full."""


def _cases(continuous: bool) -> list[StoredCase]:
    return [case for case in stored_cases().values() if bool(MODELS[case.model].hyperparameters) == continuous]


def _array_digits(model: str) -> int:
    return 10 if MODELS[model].hyperparameters else 12


def _unrefused(case: StoredCase, way_in: Callable[..., object], inputs: Mapping[str, object]) -> list[str]:
    wrong = []
    for name in case.undefined:
        try:
            way_in(case.model, name, **inputs)
        except UndefinedError:
            continue
        wrong.append(f"{name} does not exist, but was not refused")
    return wrong


def _exact_faults(case: StoredCase) -> list[str]:
    digits = digits_of(case.model)
    found = evaluate(case.model, list(case.values), digits=digits, **case.inputs)
    wrong = differences(case, {name: found[name] for name in case.values}, 10.0 ** (1 - digits))
    return wrong + _unrefused(case, evaluate, case.inputs)


def exact_checks(continuous: bool) -> Iterator[Check]:
    for case in _cases(continuous):
        if case.topic == _ARRAYS_ONLY:
            continue
        statement = f"{len(case.values)} outputs of `{case.model}` are right to {digits_of(case.model)} digits."
        yield witness(EXACT, case.name, statement, partial(_exact_faults, case))


def _number(value: float) -> Number:
    return None if math.isnan(value) else float(value)


def _double(name: str, text: str) -> float | str:
    return text if name == "benefit" else float(text)


def _array_faults(cases: Sequence[StoredCase], outputs: Sequence[str], shape: tuple[int, ...]) -> list[str]:
    """The cases, repeated to fill the shape. An input that they share is passed as one number."""
    model, inputs = cases[0].model, {}
    for name in cases[0].inputs:
        texts = [case.inputs[name] for case in cases]
        inputs[name] = np.resize(np.array(texts, float), shape) if len(set(texts)) > 1 else _double(name, texts[0])
    found = {name: np.ravel(column) for name, column in evaluate_arrays(model, outputs, **inputs).items()}
    wrong = [f"{name} has the wrong size" for name in outputs if found[name].size != math.prod(shape)]
    for row, case in enumerate(cases):
        wrong += _unrefused(case, evaluate_arrays, {name: _double(name, text) for name, text in case.inputs.items()})
        for extreme in (np.min, np.max):
            values = {name: _number(extreme(found[name][row :: len(cases)])) for name in outputs}
            wrong += [f"{case.name}: {text}" for text in differences(case, values, 10.0 ** -_array_digits(model))]
    return list(dict.fromkeys(wrong))


def array_checks(continuous: bool) -> Iterator[Check]:
    """Cases of one layout are the rows of one array, so that rows take different branches."""
    blocks = defaultdict(list)
    for case in _cases(continuous):
        blocks[case.model, frozenset(case.inputs), tuple(case.values)].append(case)
    for (model, _, outputs), cases in blocks.items():
        statement = f"{len(outputs)} outputs of `{model}` are right to {_array_digits(model)} digits in each row."
        name = cases[0].name + (f", and {len(cases) - 1} more" if len(cases) > 1 else "")
        yield witness(ARRAYS, name, statement, partial(_array_faults, cases, outputs, (len(cases),)))
    if not continuous:
        cases = [case for case in _cases(continuous) if case.name.startswith("conflict at")]
        faults = partial(_array_faults, cases, ["mean", "prob_below"], (_MANY_ROWS, 1))
        yield witness(ARRAYS, "many rows", f"Each of {_MANY_ROWS:,} rows gets its own values.", faults)
