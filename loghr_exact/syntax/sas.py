"""Formulas in SAS: assignments, bare or in one data step."""

import re
from collections.abc import Sequence
from functools import partial

from . import functions as f
from .functions import LOGISTIC, NORMAL, ONE, ZERO, Folded, Known, Symmetric
from .limits import Unreadable, quoted, written_number
from .parsing import Node, branches, line_of, parse, words
from .statements import Assign, If, Statement, bare_program
from .tree import Expression, Name, Program

_FUNCTIONS = {
    **{name: f.ELEMENTARY[name] for name in ("exp", "log", "log2", "log10", "sqrt", "abs")},
    **{name: f.ERROR_FUNCTIONS[name] for name in ("erf", "erfc")},
    "log1px": f.ELEMENTARY["log1p"],
    "probnorm": Known(NORMAL.standard_cdf),
    "probit": Known(NORMAL.standard_quantile, "p"),
    "logistic": Known(f.inverse_logit),
    "min": Folded("minimum", least=2),
    "max": Folded("maximum", least=2),
    "sum": Folded("add"),
    "ifn": Known(f.where, "condition yes no"),
}
_PLACE = {"location": ZERO, "scale": ONE}


def _tails(distribution: Symmetric) -> dict[str, Known]:
    return {
        "cdf": Known(distribution.tail, "x", _PLACE),
        "sdf": Known(partial(distribution.tail, lower=ZERO), "x", _PLACE),
        "logcdf": Known(partial(distribution.tail, log=ONE), "x", _PLACE),
        "logsdf": Known(partial(distribution.tail, lower=ZERO, log=ONE), "x", _PLACE),
        "quantile": Known(distribution.quantile, "p", _PLACE),
        "squantile": Known(partial(distribution.quantile, lower=ZERO), "p", _PLACE),
    }


_NORMAL = {
    **_tails(NORMAL),
    "pdf": Known(f.normal_density, "x", _PLACE),
    "logpdf": Known(partial(f.normal_density, log=ONE), "x", _PLACE),
}
_CHOSEN_BY_TEXT = {
    **dict.fromkeys(["normal", "norm", "gauss", "gaussian"], _NORMAL),
    "logistic": _tails(LOGISTIC),
    "pi": {"constant": Known(lambda: f.PI, "")},
    "e": {"constant": Known(lambda: f.EULER, "")},
}
"""The functions whose first argument is a text, by that text."""
_COMPARISONS = {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    **dict.fromkeys(["=", "eq"], "=="),
    **dict.fromkeys(["ne", "^=", "~=", "¬="], "!="),
}
_EXTREMES = {"<>": "maximum", "><": "minimum"}

_STAGES = ("before", "reading", "computing", "written", "after")
_STAGED = {
    # A statement, the last stage at which it may stand, and the stage that it begins.
    r"data(\s+[\w.]+(\s*\(\s*(keep|drop)\s*=[\w\s:-]*\))?)?": ("before", "reading"),
    r"set\s+[\w.]+|input[\w\s]+(@@\s*)?": ("reading", "reading"),
    r"output": ("computing", "written"),
    r"run|quit|(datalines|cards)\s*;.*|proc\s+print\b.*": ("after", "after"),
}
_DISPLAYS = r"(keep|drop|put|putlog|format|label|title\d*|options|var)\b.*|length(\s+[a-z_]\w*)+\s+8"


def read_sas(source: str) -> Program:
    """Order matters: a late `set` overwrites values, and what follows `output` or `run` never reaches the results."""
    statements: list[Statement] = []
    stage = "before"
    for node in branches(parse(source, "sas.lark")):
        if node.data == "passed":
            stages = next((stages for form, stages in _STAGED.items() if _is_form(node, form)), None)
        else:
            stages = ("computing", "computing")
        if node.data != "passed" or not stages:
            statements += _statement(node)
        if stages:
            if _STAGES.index(stage) > _STAGES.index(stages[0]):
                raise Unreadable(line_of(node), "only one data step is read, in the order data, set, formulas, run")
            stage = stages[1]
    return bare_program(statements, ignores_case=True)


def _is_form(node: Node, form: str) -> bool:
    return bool(re.fullmatch(form, words(node)[0].removesuffix(";").strip(), re.IGNORECASE | re.DOTALL))


def _block(nodes: Sequence[Node]) -> list[Statement]:
    return [statement for node in nodes for statement in _statement(node)]


def _statement(node: Node) -> list[Statement]:
    line, parts = line_of(node), branches(node)
    match node.data:
        case "assign":
            return [Assign({words(node)[0].lower(): _value(parts[0])}, line)]
        case "if":
            return [If(_value(parts[0]), _block(parts[1:2]), _block(parts[2:]), line)]
        case "do":
            return _block(parts)
        case "passed" if _is_form(node, _DISPLAYS):
            return []
    raise Unreadable(
        line, "a loop is not read" if node.data == "loop" else f"{quoted(words(node)[0])} is not read here"
    )


def _value(node: Node) -> Expression:
    line, parts = line_of(node), branches(node)
    match node.data, [word.lower() for word in words(node)]:
        case "number", [text]:
            return written_number(text, line)
        case "name", [name]:
            return Name(name)
        case "prefix", [sign]:
            operand = _value(parts[0])
            return operand if sign == "+" else f.call("negate" if sign == "-" else "negation", operand)
        case "operation", [sign] if sign in _EXTREMES:
            return f.call(_EXTREMES[sign], *map(_value, parts))
        case "operation", [sign]:
            return f.operation(sign, _value(parts[0]), _value(parts[1]))
        case "both" | "either", _:
            return f.call(str(node.data), *map(_value, parts))
        case "comparison", written:
            signs = [_COMPARISONS.get(sign, sign) for sign in written]
            if len(signs) > 1 and {"==", "!="} & set(signs):
                raise Unreadable(line, "a chain of comparisons with = or NE is not read; join them with AND")
            return f.chain(signs, [_value(part) for part in parts])
        case "call", [name]:
            known, shown = _FUNCTIONS.get(name), name
            if parts[0].data == "string":
                text = words(parts.pop(0))[0]
                known, shown = _CHOSEN_BY_TEXT.get(text[1:-1].lower(), {}).get(name), f"{name}({text})"
            if not known:
                raise Unreadable(line, f"the function {quoted(shown)} is not read")
            return known(shown, line, [_value(part) for part in parts])
    raise Unreadable(line, "text is not read")
