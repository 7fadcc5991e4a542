"""A Python function that is already loaded, read from its source and never called."""

import ast
import dis
import inspect
import sys
from collections.abc import Iterator
from fractions import Fraction
from numbers import Integral
from types import CodeType, FunctionType, ModuleType

from . import python_library as library
from .limits import LARGEST_POWER_OF_TEN, MOST_BYTES, Unreadable, quoted, written_number
from .python import Reader, parse
from .statements import function_program
from .tree import Expression, Number, Program


def read_function(function: FunctionType) -> Program:
    code = function.__code__
    line = code.co_firstlineno
    try:
        source = "".join(inspect.findsource(code)[0])
    except OSError:
        raise Unreadable(line, "the function's source cannot be found; save it in a file") from None
    module = parse(source)
    nodes = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    nodes = [node for node in nodes if line in [each.lineno for each in (node, *getattr(node, "decorator_list", []))]]
    if len(nodes) > 1:
        raise Unreadable(line, "several functions start on this line")
    compiled = _nested_code(compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True))
    if not nodes or _actions(code) not in [_actions(each) for each in compiled if each.co_firstlineno == line]:
        raise Unreadable(line, "the source is not that of the loaded function; load it again")
    if len((ast.get_source_segment(source, nodes[0]) or "").encode()) > MOST_BYTES:
        raise Unreadable(line, f"larger than the limit of {MOST_BYTES:,} bytes")

    outside = inspect.getclosurevars(function)
    values = {**outside.builtins, **outside.globals, **outside.nonlocals}
    libraries = {name: full_name for name, value in values.items() if (full_name := _full_name(value))}
    constants = {name: _number(value, line) for name, value in values.items() if _is_plain_number(value)}
    defaults = {}
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        if _is_plain_number(parameter.default):
            defaults[name] = _number(parameter.default, line)
        elif parameter.default is not None and parameter.default is not parameter.empty:
            raise Unreadable(line, f"the default of {quoted(name)} is not a number")
    return function_program(Reader(source, nodes[0], libraries).function(nodes[0], defaults), constants)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _actions(code: CodeType) -> list[tuple[str, object]]:
    """Its instructions, but for what differs when a notebook compiles the same text cell by cell."""
    return [
        (step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), None if "JUMP" in step.opname else step.argval)
        for step in dis.get_instructions(code)
        if step.opname not in ("PUSH_NULL", "EXTENDED_ARG")
    ]


def _is_plain_number(value: object) -> bool:
    return isinstance(value, Integral | float | Fraction)


def _number(value: float | Fraction, line: int) -> Expression:
    """A double stands for the shortest decimal that gives it."""
    if isinstance(value, float):
        return written_number(repr(float(value)), line)
    if max(abs(value.numerator), value.denominator) > 10**LARGEST_POWER_OF_TEN:
        raise Unreadable(line, f"a constant is larger than the limit of 1e{LARGEST_POWER_OF_TEN}")
    return Number(Fraction(int(value.numerator), int(value.denominator)))


def _full_name(value: object) -> str | None:
    """By what it is, whatever the user calls it."""
    if isinstance(value, ModuleType):
        return value.__name__
    for name in (*sorted(library.HARMLESS), *library.CONSTANTS, *library.FROZEN, "types.SimpleNamespace"):
        module, _, member = name.rpartition(".")
        if getattr(sys.modules.get(module), member, ...) is value:
            return name
    return None
