"""Whatever the witnesses do not reach fails the audit, so a new model, output, input or kernel needs a witness."""

import cProfile
import inspect
from collections.abc import Iterable, Iterator
from itertools import product

from ..generated import kernels
from ..spec.inputs import INPUTS, split_index
from ..spec.layout import layout_of
from ..spec.models import MODELS, Model
from ..spec.outputs import OUTPUTS
from ..spec.selection import applicable
from .checks import Check, witness
from .stored import stored_cases

TOPIC = "Reach of the witnesses"
_TRIAL = {"trial_loghr", "trial_se", "true_hr"}
_ROBUST = {"borrow_weight", "vague_mean", "vague_sd"}


def _templates(names: Iterable[str]) -> set[str]:
    return {split_index(name)[0] for name in names}


def _missing(wanted: Iterable[str], reached: set[str]) -> list[str]:
    missing = [name for name in wanted if name not in reached]
    return [f"no witness reaches {', '.join(missing)}"] if missing else []


def _setting(robust: bool, trial: bool) -> str:
    return f"{'a robust' if robust else 'the plain'} prior {'with' if trial else 'without'} a trial"


def _unreached_of(model: Model) -> list[str]:
    wanted, reached = [], set()
    for robust, trial in product((False, True), repeat=2):
        if trial or model.own_inputs:  # The flat prior needs a trial.
            given = frozenset([*model.example_inputs, *(_ROBUST if robust else ()), *(_TRIAL if trial else ())])
            outputs = applicable(layout_of(model.name, given))
            wanted += [_setting(robust, trial), *sorted(_templates(output.name for output in outputs))]
    for case in stored_cases().values():
        if case.model == model.name and case.values:
            layout = layout_of(case.model, frozenset(case.inputs))
            reached |= {_setting(layout.robust, layout.has_estimate), *_templates([*case.values, *case.undefined])}
    return _missing(dict.fromkeys(wanted), reached)


def checks() -> Iterator[Check]:
    for model in MODELS.values():
        statement = f"`{model.name}` is witnessed in every output, and with and without robustification and a trial."
        yield witness(TOPIC, model.name, statement, lambda model=model: _unreached_of(model))  # type: ignore[misc]
    cases = stored_cases().values()
    inputs = _templates(name for case in cases for name in case.inputs)
    outputs = _templates(name for case in cases for name in case.values)
    yield witness(TOPIC, "inputs", "Every input is given in some case.", lambda: _missing(INPUTS, inputs))
    yield witness(TOPIC, "outputs", "Every output is stored for some case.", lambda: _missing(OUTPUTS, outputs))


class KernelWatch:
    """Notes which kernels run while checks are made."""

    def __init__(self) -> None:
        self._profile = cProfile.Profile(subcalls=False, builtins=False)

    def during(self, made: Iterator[Check]) -> Iterator[Check]:
        while check := self._profile.runcall(next, made, None):
            yield check

    def checks(self) -> Iterator[Check]:
        ran = {entry.code for entry in self._profile.getstats()}
        shipped = dict(inspect.getmembers(kernels, inspect.isfunction))
        reached = {name for name, kernel in shipped.items() if kernel.__code__ in ran}
        yield witness(TOPIC, "kernels", "Every kernel runs in some witness.", lambda: _missing(shipped, reached))
