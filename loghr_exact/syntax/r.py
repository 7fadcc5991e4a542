"""Formulas in R."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lark import Token
from lark.lark import PostLex

from . import functions as f
from .functions import LOGISTIC, NORMAL, ONE, ZERO, Folded, Known
from .limits import Unreadable, quoted, written_number
from .parsing import Node, branches, line_of, parse, words
from .statements import (
    Assign,
    Collect,
    Function,
    If,
    Record,
    Return,
    Statement,
    Stop,
    assigned_names,
    bare_program,
    constants_of,
    function_program,
)
from .tree import Expression, Name, Program, names_in

_TAILS = {"lower.tail": ONE, "log.p": ZERO}
_FUNCTIONS = {
    **f.ELEMENTARY,
    **f.ERROR_FUNCTIONS,
    "log": Known(f.logarithm, "x", {"base": f.EULER}),
    "dnorm": Known(f.normal_density, "x", {"mean": ZERO, "sd": ONE, "log": ZERO}),
    "pnorm": Known(NORMAL.tail, "q", {"mean": ZERO, "sd": ONE, **_TAILS}),
    "qnorm": Known(NORMAL.quantile, "p", {"mean": ZERO, "sd": ONE, **_TAILS}),
    "plogis": Known(LOGISTIC.tail, "q", {"location": ZERO, "scale": ONE, **_TAILS}),
    "qlogis": Known(LOGISTIC.quantile, "p", {"location": ZERO, "scale": ONE, **_TAILS}),
    "logit": Known(f.logit, "p"),
    **dict.fromkeys(["expit", "inv_logit", "inv.logit", "invlogit"], Known(f.inverse_logit)),
    **dict.fromkeys(["min", "pmin"], Folded("minimum")),
    **dict.fromkeys(["max", "pmax"], Folded("maximum")),
    **dict.fromkeys(["as.numeric", "as.double", "unname"], Known(f.as_number)),
    "sum": Folded("add"),
    "prod": Folded("multiply"),
    "ifelse": Known(f.where, "test yes no"),
}
_CONSTANTS: dict[str, Expression] = {"pi": f.PI, "TRUE": ONE, "T": ONE, "FALSE": ZERO, "F": ZERO}
_RESERVED = {"TRUE", "FALSE", "NULL", "NA", "NA_real_", "NA_integer_", "NaN", "Inf", "break", "next", "in", "..."}
_PACKAGES = {"base", "stats", "boot", "pracma", "RBesT"}
_RECORDS = {"list", "c", "data.frame"}
_WRAPPERS = {"return", "invisible", "print"}
"""Each gives its argument back."""
_DISPLAYS = {"print", "cat", "message", "warning", "library", "require", "suppressPackageStartupMessages", "options"}
_FORMATTERS = {"round", "signif", "format", "formatC", "sprintf", "paste", "paste0", "unlist", "str", "invisible"}
_HARMLESS = {*_FUNCTIONS, *_RECORDS, *_DISPLAYS, *_FORMATTERS}
_ASSIGNMENTS = ("equals", "assign", "assign_right")


class _LineEnds(PostLex):
    """Drops the line ends that R reads past: within brackets, where an expression is unfinished, and before `else`."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        opened: list[tuple[str, str]] = []  # Each open bracket, with the word in front of it.
        previous, is_complete, line_end = "", False, None
        for token in stream:
            if token == "\n":
                if is_complete and (not opened or opened[-1][0] == "{"):
                    line_end = token
                continue
            if line_end and not (token == "else" and opened):
                yield line_end
            yield token
            is_complete = token.type in ("NAME", "NUMBER", "STRING")
            if token in ("(", "[", "{"):
                opened.append((token, previous))
            elif token in (")", "]", "}") and opened:
                is_complete = opened.pop()[1] not in ("if", "function")
            previous, line_end = token, None


def read_r(source: str) -> Program:
    root = parse(source, "r.lark", _LineEnds)
    return _Reader(root).program(branches(root))


def read_r_expression(source: str) -> Expression:
    root = parse(source, "r.lark", _LineEnds)
    if len(branches(root)) != 1:
        raise Unreadable(1, "one expression is needed")
    return f.as_number(_Reader(root).value(branches(root)[0]))


def _name(node: Node) -> str:
    if node.data not in ("name", "string") or "\\" in words(node)[0]:
        raise Unreadable(line_of(node), "only a plain name is read here")
    return words(node)[0][1:-1] if words(node)[0][0] in "`'\"" else words(node)[0]


def _sides(assignment: Node) -> tuple[Node, Node]:
    """The target and the value."""
    left, right = branches(assignment)
    return (right, left) if assignment.data == "assign_right" else (left, right)


def _callee(node: Node) -> str | None:
    if node.data != "call":
        return None
    function = branches(node)[0]
    if function.data == "exported":
        package, name = words(function)
        return name if package in _PACKAGES else f"{package}::{name}"
    return _name(function)


def _arguments(nodes: Sequence[Node]) -> list[tuple[str | None, Node]]:
    return [(_name(_sides(node)[0]), _sides(node)[1]) if node.data == "equals" else (None, node) for node in nodes]


def _definition(node: Node) -> tuple[str, Node] | None:
    if node.data == "function":
        return "result", node
    if node.data in _ASSIGNMENTS and _sides(node)[1].data == "function":
        return _name(_sides(node)[0]), _sides(node)[1]
    return None


class _Reader:
    def __init__(self, root: Node) -> None:
        self.function_name: str | None = None
        self.in_function = False
        self.variables: set[str] = set()
        """What is assigned anywhere, or is a parameter. Such a `pi` or `T` is not R's own."""
        for node in root.iter_subtrees():
            for child in branches(node):
                if child.data in _ASSIGNMENTS and not (child.data == "equals" and node.data in ("call", "index")):
                    self.variables.add(_name(_sides(child)[0]))
                elif node.data == "function" and child.data == "name" and child is not node.children[-1]:
                    self.variables.add(_name(child))

    def program(self, nodes: list[Node]) -> Program:
        for place, node in enumerate(nodes):
            if definition := _definition(node):
                constants = constants_of(self._block(nodes[:place]))
                function = self._function(*definition)
                for later in nodes[place + 1 :]:
                    self._pass_over_use(later, constants)
                return function_program(function, constants)
        if nodes and _callee(nodes[-1]) in _RECORDS:
            return bare_program([*self._block(nodes[:-1]), Return(self._record(nodes[-1]), line_of(nodes[-1]))])
        return bare_program(self._block(nodes))

    def _function(self, name: str, node: Node) -> Function:
        line = line_of(node)
        if name in {*_HARMLESS, *_WRAPPERS, "stop", "stopifnot", "if"} or not re.fullmatch(r"[\w.]+", name):
            raise Unreadable(line, f"the file defines its own {quoted(name)}, which hides the usual one")
        self.function_name, self.in_function = name, True
        *header, block = branches(node)
        parameters: dict[str, Expression | None] = {}
        for parameter, default in _arguments(header):
            has_default = parameter is not None and words(default) not in (["NULL"], ["NA"])
            parameters[parameter or _name(default)] = self.value(default) if has_default else None
        body = self._statement(block, is_last=True)
        # R computes a default when it is first used, and so with whatever the body has assigned by then.
        read = {name for default in parameters.values() if default for name in names_in(default)}
        for changed in sorted(read & assigned_names(body)):
            raise Unreadable(line, f"a default reads {quoted(changed)}, which the function also assigns")
        return Function(name, parameters, body, line)

    def _pass_over_use(self, node: Node, constants: Mapping[str, Expression]) -> None:
        """After the function, it may be called and its results shown."""
        if _definition(node):
            raise Unreadable(line_of(node), "only one function is read")
        if node.data in _ASSIGNMENTS:
            target, value = _sides(node)
            if _callee(value) != self.function_name or _name(target) in constants:
                raise Unreadable(line_of(node), "an assignment after the function is not read")
            node = value
        self._pass_over(node)

    def _pass_over(self, node: Node) -> None:
        """Refuse it unless it can only show values."""
        if node.data in (*_ASSIGNMENTS, "function", "loop"):
            raise self._refusal(node)
        callee = _callee(node)
        if callee is not None and callee not in _HARMLESS and callee != self.function_name:
            raise self._refusal(node)
        for part in branches(node) if callee is None else [value for _, value in _arguments(branches(node)[1:])]:
            self._pass_over(part)

    def _block(self, nodes: Sequence[Node], is_last: bool = False, line: int = 1) -> list[Statement]:
        if is_last and not nodes:
            return [Return([], line)]
        return [each for node in nodes for each in self._statement(node, is_last and node is nodes[-1])]

    def _statement(self, node: Node, is_last: bool = False) -> list[Statement]:
        """The value of the statement that `is_last` in a function is its result."""
        line, parts, callee = line_of(node), branches(node), _callee(node)
        if node.data in ("block", "brackets"):
            return self._block(parts, is_last, line)
        if node.data == "if":
            yes, no = self._block(parts[1:2], is_last), self._block(parts[2:], is_last, line)
            return [If(self.value(parts[0]), yes, no, line)]
        if node.data in _ASSIGNMENTS:
            target, value = _sides(node)
            steps = self._assignment(_name(target), value, line)
            return [*steps, Return(Name(_name(target)), line)] if is_last else steps
        if callee == "stop":
            return [Stop(line)]
        if callee == "stopifnot":
            return [If(self.value(check), [], [Stop(line)], line) for _, check in _arguments(parts[1:])]
        if self.in_function and len(parts) == 2 and (callee == "return" or (is_last and callee in _WRAPPERS)):
            return self._statement(_arguments(parts[1:])[0][1], is_last=True)
        if is_last and callee not in _DISPLAYS - _WRAPPERS:
            return [Return(self._record(node) if callee in _RECORDS else self.value(node), line)]
        self._pass_over(node)
        return [Return([], line)] if is_last else []

    def _assignment(self, name: str, value: Node, line: int) -> list[Statement]:
        if name in _RESERVED:
            raise Unreadable(line, f"{name} cannot be assigned")
        if value.data in _ASSIGNMENTS:
            inner, value = _sides(value)
            return [*self._assignment(_name(inner), value, line), Assign({name: Name(_name(inner))}, line)]
        if value.data == "if" and len(branches(value)) == 3 and any(value.find_data("block")):
            condition, yes, no = branches(value)
            return [
                If(self.value(condition), self._assignment(name, yes, line), self._assignment(name, no, line), line)
            ]
        if value.data == "block" and branches(value):
            *steps, last = branches(value)
            return [*self._block(steps), *self._assignment(name, last, line_of(last))]
        if _callee(value) in _RECORDS:
            return [Collect(name, self._record(value), line)]
        return [Assign({name: self.value(value)}, line)]

    def _record(self, node: Node) -> Record:
        return [(name, self.value(item)) for name, item in _arguments(branches(node)[1:])]

    def value(self, node: Node) -> Expression:
        line, parts = line_of(node), branches(node)
        match node.data, words(node):
            case "number", [text]:
                return written_number(text.removesuffix("L"), line)
            case "name", _:
                return self._variable(_name(node), line)
            case "brackets" | "block", _ if len(parts) == 1:
                return self.value(parts[0])
            case "operation", [sign]:
                return f.operation(sign.replace("^", "**"), self.value(parts[0]), self.value(parts[1]))
            case "sign", [sign]:
                return f.call("negate", self.value(parts[0])) if sign == "-" else self.value(parts[0])
            case "both" | "either" | "not", _:
                return f.call("negation" if node.data == "not" else str(node.data), *map(self.value, parts))
            case "if", _ if len(parts) == 3:
                return f.where(*map(self.value, parts))
            case "call", _ if (callee := _callee(node)) in _FUNCTIONS:
                return self._call(str(callee), parts[1:], line)
        raise self._refusal(node)

    def _variable(self, name: str, line: int) -> Expression:
        if name in _CONSTANTS and name not in self.variables:
            return _CONSTANTS[name]
        if name in _RESERVED:
            raise Unreadable(line, f"{name} is not read")
        return Name(name)

    def _call(self, name: str, nodes: Sequence[Node], line: int) -> Expression:
        known, arguments = _FUNCTIONS[name], _arguments(nodes)
        named = []
        for label, node in arguments:
            if label is not None:  # R accepts the start of a name, such as `lower` for `lower.tail`.
                matches = [parameter for parameter in known.parameters if parameter.startswith(label)]
                named.append((matches[0] if len(matches) == 1 else label, self.value(node)))
        return known(name, line, [self.value(node) for label, node in arguments if label is None], named)

    def _refusal(self, node: Node) -> Unreadable:
        what = {
            "loop": "a loop",
            "function": "a function within a function or an expression",
            "index": "an element of a vector or list",
            "string": "text",
            "if": "an `if` without `else`, as a value,",
            "call": f"the function {quoted(_callee(node) or '')}, in this place,",
            **dict.fromkeys(_ASSIGNMENTS, "an assignment within an expression"),
        }
        return Unreadable(line_of(node), f"{what.get(node.data, 'this expression')} is not read")
