"""The kernels that a calculation runs, with their steps as plain text."""

import ast
import inspect
import re
from typing import NamedTuple

from ..evaluation.exact import Case
from ..generated import kernels
from ..recording.recorder import Recorder
from ..spec.analysis import Analysis
from ..spec.declaring import Compute

_SYMBOLS = {"norm_cdf": "Φ", "norm_pdf": "φ", "norm_ppf": "Φ⁻¹", "norm_logcdf": "log Φ", "sqrt": "√", "pi": "π"}


class Formula(NamedTuple):
    kernel: str
    meaning: str
    steps: list[tuple[str, str]]
    """The name of each step, and how it is calculated."""


def _readable(code: str) -> str:
    return re.sub(r"ops\.(\w+)", lambda match: _SYMBOLS.get(match[1], match[1]), code).replace(" * ", " × ")


def _formula(name: str) -> Formula:
    kernel = getattr(kernels, name)
    assignments = [node for node in ast.walk(ast.parse(inspect.getsource(kernel))) if isinstance(node, ast.Assign)]
    steps = [(ast.unparse(node.targets[0]), _readable(ast.unparse(node.value))) for node in assignments]
    return Formula(name, kernel.__doc__, steps)


def formulas_used(case: Case, compute: Compute) -> list[Formula]:
    """In the order of first use. The case's own inputs choose the branches."""
    recorder = Recorder({name: float(value) for name, value in case.values.items()})
    compute(Analysis(case.layout, recorder.inputs, recorder))
    return [_formula(name) for name in dict.fromkeys(call.kernel for call in recorder.calls)]
