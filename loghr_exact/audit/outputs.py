"""Every model and output, on the exact path and on arrays, against the stored values."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from ..engine.sharing import GAUSS_ORDERS, fewest_rows
from ..errors import UndefinedError
from ..evaluation.arrays import evaluate_arrays
from ..evaluation.exact import evaluate
from ..spec.inputs import domain_of
from ..spec.models import MODELS
from .checks import Check, witness
from .stored import Number, StoredCase, differences, digits_of, stored_cases

EXACT, ARRAYS = "Outputs, exact path", "Outputs, array path"
_ARRAYS_ONLY = "arrays only"
"""The topic of cases that would each take the exact path over a second."""
_MANY_ROWS = 150_001
"""Enough for several blocks, and a last one that is not full."""
_SHARING_ROWS = fewest_rows(GAUSS_ORDERS[0])
_OF_EACH_TRIAL = "mean", "sd", "lower", "prob_below", "log_prob_above", "log_density", "borrow_prob", "conflict_p"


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
    return text if domain_of(name).words else float(text)


def _array_faults(cases: Sequence[StoredCase], outputs: Sequence[str], shape: tuple[int, ...]) -> list[str]:
    """The cases, repeated to fill the shape. An input that they share is passed as one number."""
    model, inputs = cases[0].model, {}
    for name in cases[0].inputs:
        column = [_double(name, case.inputs[name]) for case in cases]
        inputs[name] = np.resize(np.array(column), shape) if len(set(column)) > 1 else column[0]
    found = {name: np.ravel(column) for name, column in evaluate_arrays(model, outputs, **inputs).items()}
    wrong = [f"{name} has the wrong size" for name in outputs if found[name].size != math.prod(shape)]
    for row, case in enumerate(cases):
        wrong += _unrefused(case, evaluate_arrays, {name: _double(name, text) for name, text in case.inputs.items()})
        for extreme in (np.min, np.max):
            values = {name: _number(extreme(found[name][row :: len(cases)])) for name in outputs}
            wrong += [f"{case.name}: {text}" for text in differences(case, values, 10.0 ** -_array_digits(model))]
    return list(dict.fromkeys(wrong))


def _shared_faults(case: StoredCase) -> list[str]:
    """The case's trial in every row, as a column, so that the rows share the prior's Gauss rule."""
    inputs = {name: _double(name, text) for name, text in case.inputs.items()}
    trials = {"trial_loghr": np.full(_SHARING_ROWS, inputs["trial_loghr"])}
    found = evaluate_arrays(case.model, [name for name in _OF_EACH_TRIAL if name in case.values], **inputs | trials)
    tolerance = 10.0 ** -_array_digits(case.model)
    ends = [{name: _number(extreme(column)) for name, column in found.items()} for extreme in (np.min, np.max)]
    return [fault for values in ends for fault in differences(case, values, tolerance)]


def _hard_shared_faults() -> list[str]:
    """Trials from ordinary to absurd, under two priors in turn. Tables too short to share a rule give the truth."""
    case, count = stored_cases()["map, robust, with a trial"], 2 * _SHARING_ROWS
    inputs = {name: _double(name, text) for name, text in case.inputs.items()}
    steps, names = np.arange(count), ("mean", "prob_below", "log_predictive_density")
    is_hard = steps % 3 == 0
    columns = {
        "trial_loghr": np.sin(steps) * np.where(is_hard, np.geomspace(0.1, 20, count), 0.4),
        "trial_se": np.where(is_hard, 0.1 * 100 ** np.cos(2 * steps), 0.2),
        "heterogeneity_scale": np.resize([0.4, 0.02], count),
    }
    inputs = {name: value for name, value in inputs.items() if not name.startswith(("borrow", "vague"))}
    together, wrong = evaluate_arrays(case.model, names, **inputs | columns), set()
    for first in range(3):
        apart = evaluate_arrays(case.model, names, **inputs | {name: c[first::3] for name, c in columns.items()})
        for name in names:
            near_zero = 0 if name == "prob_below" else 1e-12
            if not np.allclose(together[name][first::3], apart[name], rtol=1e-10, atol=near_zero):
                wrong.add(f"{name} depends on the other rows of its table")
    return sorted(wrong)


def _shared_checks() -> Iterator[Check]:
    for case in _cases(continuous=True):
        if case.name == f"{case.model}, robust, with a trial":
            statement = f"Rows that share a prior of `{case.model}` have the right posterior."
            yield witness(ARRAYS, f"{case.model}, shared by many rows", statement, partial(_shared_faults, case))
    statement = "Rows that share a prior have the values that they have apart, also in conflict and in far tails."
    yield witness(ARRAYS, "hard rows that share a prior", statement, _hard_shared_faults)


def array_checks(continuous: bool) -> Iterator[Check]:
    """Cases of one layout are the rows of one array, so that rows take different branches."""
    blocks = defaultdict(list)
    for case in _cases(continuous):
        blocks[case.model, frozenset(case.inputs), tuple(case.values)].append(case)
    for (model, _, outputs), cases in blocks.items():
        statement = f"{len(outputs)} outputs of `{model}` are right to {_array_digits(model)} digits in each row."
        name = cases[0].name + (f", and {len(cases) - 1} more" if len(cases) > 1 else "")
        yield witness(ARRAYS, name, statement, partial(_array_faults, cases, outputs, (len(cases),)))
    if continuous:
        yield from _shared_checks()
    else:
        cases = [case for case in _cases(continuous) if case.name.startswith("conflict at")]
        faults = partial(_array_faults, cases, ["mean", "prob_below"], (_MANY_ROWS, 1))
        yield witness(ARRAYS, "many rows", f"Each of {_MANY_ROWS:,} rows gets its own values.", faults)
