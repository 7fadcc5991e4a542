"""Show the working: the kernels that a recorded calculation ran, what each was about, and the value of every step."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from ..evaluation.exact import Case
from ..generated import kernels
from ..spec.analysis import Analysis
from ..spec.inputs import split_index
from .recorder import Recorder
from .replay import InFloats
from .terms import BINDERS, Term, in_order

_SYMBOLS = {"norm_cdf": "Φ", "norm_pdf": "φ", "norm_ppf": "Φ⁻¹", "norm_logcdf": "log Φ", "sqrt": "√", "pi": "π"}
_NAME = re.compile(r"(?<![\w.])[a-z]\w*\b(?![.(])")


def on_recorder(case: Case) -> tuple[Analysis, Recorder]:
    """The case as a calculation that records itself. Its own inputs are the example that chooses the branches."""
    recorder = Recorder({name: float(value) for name, value in case.values.items()})
    return Analysis(case.layout, recorder.inputs, recorder), recorder


def _readable(code: str) -> str:
    return re.sub(r"ops\.(\w+)", lambda match: _SYMBOLS.get(match[1], match[1]), code).replace(" * ", " × ")


@cache
def _steps(name: str) -> list[tuple[str, str]]:
    (function,) = ast.parse(inspect.getsource(getattr(kernels, name))).body
    assignments = [node for node in ast.walk(function) if isinstance(node, ast.Assign)]
    return [(ast.unparse(node.targets[0]), ast.unparse(node.value)) for node in assignments]


class Worked(NamedTuple):
    """One run of a kernel."""

    kernel: str
    values: Mapping[str, float]
    about: str
    """The one component or the studies that it is about; "" if it is about the whole."""

    @property
    def meaning(self) -> str:
        return str(getattr(kernels, self.kernel).__doc__)

    def formulas(self) -> list[tuple[str, str]]:
        return [(name, _readable(code)) for name, code in _steps(self.kernel)]

    def substituted(self) -> list[tuple[str, str, str, str]]:
        """Each step's name, its formula, the formula with numbers in it, and its value."""

        def number(match: re.Match[str]) -> str:
            value = self.values[match[0]]
            return f"({value:.6g})" if value < 0 else f"{value:.6g}"

        return [
            (name, _readable(code), _readable(_NAME.sub(number, code)), f"{self.values[name]:.6g}")
            for name, code in _steps(self.kernel)
        ]


def subject_of(terms: list[Term]) -> str:
    """What these steps are about, by the inputs that they were made from."""
    steps = in_order(terms, lambda term: term.operation not in BINDERS)
    names = [split_index(term.detail) for term in steps if term.operation == "input"]
    if studies := sorted({number for name, number in names if number and name.startswith("study_")}):
        return f"study {studies[0]}" if len(studies) == 1 else f"studies {studies[0]} to {studies[-1]}"
    own = "prior_mean_j", "prior_sd_j", "prior_var_j", "precision_j"
    subjects = {f"component {number}" for name, number in names if name in own}
    subjects |= {"the vague part" for name, _ in names if name.startswith("vague_")}
    informative = "hist_", "prior_mean", "prior_sd", "prior_var", "prior_hr", "overall_"
    subjects |= {"the informative part" for name, number in names if not number and name.startswith(informative)}
    numbered = {subject for subject in subjects if subject.startswith("component")}
    subjects -= {"the informative part"} if numbered else set()
    return subjects.pop() if len(subjects) == 1 else ""


def working(case: Case, work: Callable[[Analysis], object], offset: float = 0.0) -> list[Worked]:
    """Each kernel that `work` runs, once. Within an integral the values are at `offset`; within a search, NaN."""
    analysis, recorder = on_recorder(case)
    work(analysis)
    replay: InFloats = InFloats({name: float(value) for name, value in case.values.items()})
    calls = {}
    for call in recorder.calls:
        steps = {name: recorder.term_of(step) for name, step in call.steps.items()}
        calls[call.kernel, *(term.index for term in steps.values())] = call.kernel, steps
    for variable in {variable for _, steps in calls.values() for term in steps.values() for variable in term.free}:
        replay = replay.given(variable, np.float64(offset if variable.detail == "offset" else np.nan))
    return [
        Worked(kernel, {name: float(replay(term)) for name, term in steps.items()}, subject_of(list(steps.values())))
        for kernel, steps in calls.values()
    ]
