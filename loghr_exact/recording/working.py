"""Show the working: record which kernels a calculation really calls, with the value of every step."""

import ast
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from ..generated import kernels

_SYMBOLS = {"norm_cdf": "Φ", "norm_pdf": "φ", "norm_ppf": "Φ⁻¹", "norm_logcdf": "log Φ", "sqrt": "√", "pi": "π"}
_NAME = re.compile(r"(?<![\w.])[a-z]\w*\b(?![.(])")


def _readable(code: str) -> str:
    return re.sub(r"ops\.(\w+)", lambda match: _SYMBOLS.get(match[1], match[1]), code).replace(" * ", " × ")


@cache
def _steps(name: str) -> list[tuple[str, str]]:
    (function,) = ast.parse(inspect.getsource(getattr(kernels, name))).body
    assignments = [node for node in ast.walk(function) if isinstance(node, ast.Assign)]
    return [(ast.unparse(node.targets[0]), ast.unparse(node.value)) for node in assignments]


class Call(NamedTuple):
    kernel: str
    values: dict[str, Any]

    @property
    def meaning(self) -> str:
        return str(getattr(kernels, self.kernel).__doc__)

    def formulas(self) -> list[tuple[str, str]]:
        return [(name, _readable(code)) for name, code in _steps(self.kernel)]

    def substituted(self) -> list[tuple[str, str, str, str]]:
        """Each step's name, its formula, the formula with numbers in it, and its value."""

        def number(match: re.Match[str]) -> str:
            value = float(self.values[match[0]])
            return f"({value:.6g})" if value < 0 else f"{value:.6g}"

        return [
            (name, _readable(code), _readable(_NAME.sub(number, code)), f"{float(self.values[name]):.6g}")
            for name, code in _steps(self.kernel)
        ]


def trace(work: Callable[[], object]) -> list[Call]:
    calls, earlier = [], sys.gettrace()

    def record(frame: FrameType, event: str, result: object) -> Any:
        if event == "return" and result is not None:
            calls.append(Call(frame.f_code.co_name, dict(frame.f_locals)))
        return record if frame.f_globals is vars(kernels) else None

    sys.settrace(record)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return calls
