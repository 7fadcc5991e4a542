"""Formulas in Python."""

import ast
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module

from . import functions as f
from . import python_library as library
from .limits import Unreadable, check_depth, quoted, too_deep, written_number
from .statements import (
    Assign,
    Collect,
    Function,
    If,
    Record,
    Return,
    Statement,
    Stop,
    bare_program,
    constants_of,
    function_program,
    resolved,
)
from .tree import Expression, Name, Program, names_in

_SIGNS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_LOGIC = {ast.And: "both", ast.BitAnd: "both", ast.Or: "either", ast.BitOr: "either"}
_IMPORTS = ast.Import | ast.ImportFrom


def parse(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes in texts, which are not read.
            return ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise Unreadable(getattr(error, "lineno", 1) or 1, f"not valid Python: {error.args[0]}") from None
    except (RecursionError, MemoryError):  # Python's parser does not say where, so take the longest line.
        lines = source.split("\n")
        raise too_deep(lines.index(max(lines, key=len)) + 1) from None


def read_python(source: str) -> Program:
    module = parse(source)
    has_imports = any(isinstance(node, _IMPORTS) for node in ast.walk(module))
    reader = Reader(source, module, library.BUILTINS | ({} if has_imports else library.USUAL_IMPORTS))
    for place, node in enumerate(module.body):
        if isinstance(node, ast.FunctionDef):
            constants = constants_of(reader.block(module.body[:place], may_import=True))
            function = reader.function(node, reader.defaults(node, constants))
            reader.pass_over_uses(module.body[place + 1 :], constants)
            local = bound_names(node)  # These hide a constant throughout the function.
            return function_program(function, {name: value for name, value in constants.items() if name not in local})
    program = bare_program(reader.block(module.body, may_import=True))
    assigned: set[str] = set()
    for step in program.assignments:
        for name in set(names_in(step.value)) & reader.imported - assigned:
            raise Unreadable(step.line, f"{quoted(name)} is both imported and assigned")
        assigned.add(step.name)
    return program


def bound_names(root: ast.AST) -> Counter[str]:
    """How often each name is assigned, defined or declared a parameter."""
    names: Counter[str] = Counter()
    for node in ast.walk(root):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                names[name] += 1
    return names


class Reader:
    def __init__(self, source: str, root: ast.AST, libraries: Mapping[str, str]) -> None:
        check_depth(root, ast.iter_child_nodes, lambda node: getattr(node, "lineno", 1))
        self.lines = source.encode().splitlines()
        self.libraries = dict(libraries)
        """The full name of what each imported or built-in name stands for."""
        self.imported: set[str] = set()
        self.variables = bound_names(root)
        """A name that is bound anywhere is nowhere taken for a library's."""
        self.function_name: str | None = None
        self.has_computed = False

    def defaults(self, node: ast.FunctionDef, constants: Mapping[str, Expression]) -> dict[str, Expression]:
        header = node.args
        pairs = [
            *zip(reversed([*header.posonlyargs, *header.args]), reversed(header.defaults), strict=False),
            *zip(header.kwonlyargs, header.kw_defaults, strict=True),
        ]
        defaults = {}
        for parameter, default in pairs:
            if default and not (isinstance(default, ast.Constant) and default.value is None):
                # Python computes a default where the function is defined, so that it cannot read a parameter.
                defaults[parameter.arg] = resolved(self.value(default), constants, default.lineno)
        return defaults

    def function(self, node: ast.FunctionDef | ast.Lambda, defaults: Mapping[str, Expression]) -> Function:
        header, line = node.args, node.lineno
        if header.vararg or header.kwarg:
            raise Unreadable(line, "parameters with * or ** are not read")
        parameters = {each.arg: defaults.get(each.arg) for each in header.posonlyargs + header.args + header.kwonlyargs}
        if isinstance(node, ast.Lambda):
            return Function("result", parameters, [Return(self._result(node.body), line)], line)
        if node.decorator_list:
            raise Unreadable(line, "a function with a decorator is not read")
        self.function_name = node.name
        return Function(node.name, parameters, self.block(node.body, may_import=True), line)

    def pass_over_uses(self, nodes: Sequence[ast.stmt], constants: Mapping[str, Expression]) -> None:
        """After the function, it may be called and its results shown."""
        for node in nodes:
            match node:
                case ast.If(test, _, []) if ast.unparse(test) == "__name__ == '__main__'":
                    self.pass_over_uses(node.body, constants)
                case ast.Assign([ast.Name() | ast.Tuple()], ast.Call(ast.Name(self.function_name))) if (
                    self._binds_only_new_names(node, constants)
                ):
                    self._pass_over(node.value)
                case ast.Expr(value):
                    self._pass_over(value)
                case ast.FunctionDef():
                    raise Unreadable(node.lineno, "only one function is read")
                case _:
                    raise Unreadable(node.lineno, f"{quoted(ast.unparse(node))}, after the function, is not read")

    def _binds_only_new_names(self, node: ast.Assign, constants: Mapping[str, Expression]) -> bool:
        targets = getattr(node.targets[0], "elts", node.targets)
        return all(isinstance(target, ast.Name) and target.id not in constants for target in targets)

    def _pass_over(self, root: ast.expr) -> None:
        """Refuse it unless it can only show values."""
        for node in ast.walk(root):
            match node:
                case ast.NamedExpr() | ast.Yield() | ast.YieldFrom() | ast.ListComp() | ast.GeneratorExp():
                    raise self._refusal(node)
                case ast.Call(ast.Name(self.function_name) | ast.Attribute(ast.Constant(str()), "format")):
                    pass
                case ast.Call(function) if self._full_name(function) not in library.HARMLESS:
                    raise self._refusal(node)

    def block(self, nodes: Sequence[ast.stmt], may_import: bool = False) -> list[Statement]:
        statements = []
        for node in nodes:
            if not (may_import and self._take_import(node)):
                statements += self._statement(node)
                self.has_computed |= bool(statements)
        return statements

    def _take_import(self, node: ast.stmt) -> bool:
        """Note what an import binds, or a standard normal that is given a name. False for any other statement."""
        match node:
            case ast.Import(aliases):
                tops = {alias.name.partition(".")[0] for alias in aliases if not alias.asname}
                names = {top: top for top in tops} | {alias.asname: alias.name for alias in aliases if alias.asname}
            case ast.ImportFrom(str(module), [ast.alias("*")], 0) if module in library.MODULES:
                members = vars(import_module(module))
                names = {name: f"{module}.{name}" for name in members.get("__all__", members)}
            case ast.ImportFrom(str(module), aliases, 0) if aliases[0].name != "*":
                names = {alias.asname or alias.name: f"{module}.{alias.name}" for alias in aliases}
            case ast.Assign([ast.Name(name)], ast.Call(kind, [], [])) if (
                self.variables[name] == 1 and self._full_name(kind) in library.FROZEN
            ):
                names = {name: f"{self._full_name(kind)}()"}
                del self.variables[name]
            case _:
                return False
        for name, full_name in names.items():
            is_late = self.function_name or self.has_computed
            if is_late and (name in self.variables or self.libraries.get(name, full_name) != full_name):
                raise Unreadable(node.lineno, f"the import gives {quoted(name)} a second meaning")
            self.libraries[name] = full_name
        self.imported |= names.keys()
        return True

    def _statement(self, node: ast.stmt) -> list[Statement]:
        line = node.lineno
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                if isinstance(node, ast.AnnAssign):
                    self._pass_over(node.annotation)
                result = self._result(value)
                return [Collect(name, result, line) if isinstance(result, list) else Assign({name: result}, line)]
            case ast.Assign(targets, value):
                return [Assign(dict(pair for target in targets for pair in self._paired(target, value)), line)]
            case ast.AugAssign(ast.Name(name), sign, value) if type(sign) in _SIGNS:
                return [Assign({name: f.operation(_SIGNS[type(sign)], Name(name), self.value(value))}, line)]
            case ast.If(test, yes, no):
                return [If(self._condition(test), self.block(yes), self.block(no), line)]
            case ast.Return(value) if self.function_name:
                return [Return(self._result(value) if value else [], line)]
            case ast.Assert(test):
                return [If(self._condition(test), [], [Stop(line)], line)]
            case ast.Raise():
                return [Stop(line)]
            case ast.Expr(value):
                self._pass_over(value)
                return []
            case ast.Pass():
                return []
        raise self._refusal(node)

    def _paired(self, target: ast.expr, value: ast.expr) -> list[tuple[str, Expression]]:
        match target, value:
            case ast.Name(name), _:
                return [(name, self.value(value))]
            case ast.Tuple(targets) | ast.List(targets), ast.Tuple(items) | ast.List(items) if len(targets) == len(
                items
            ):
                return [pair for each, item in zip(targets, items, strict=True) for pair in self._paired(each, item)]
        raise Unreadable(target.lineno, f"this assignment to {quoted(ast.unparse(target))} is not read")

    def _result(self, node: ast.expr) -> Expression | Record:
        match node:
            case ast.Tuple(items) | ast.List(items):
                return [(None, self.value(item)) for item in items]
            case ast.Dict(keys, items):
                names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
                if len(names) == len(keys):
                    return list(zip(names, map(self.value, items), strict=True))
            case ast.Call(function, []) if self._full_name(function) in ("builtins.dict", "types.SimpleNamespace"):
                return list(self._arguments(node)[1])
        return self.value(node)

    def _condition(self, node: ast.expr) -> Expression:
        if isinstance(node, ast.BoolOp):
            return f.fold(_LOGIC[type(node.op)], *map(self._condition, node.values))
        return f.as_condition(self.value(node))

    def value(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(bool(truth)):
                return f.ONE if truth else f.ZERO
            case ast.Constant(int() | float()):
                text = self.lines[node.lineno - 1][node.col_offset : node.end_col_offset]
                return written_number(text.decode(), node.lineno)
            case ast.Name() | ast.Attribute() if (full_name := self._full_name(node)) in library.CONSTANTS:
                return library.CONSTANTS[str(full_name)]
            case ast.Name(name) if name in self.variables or name not in self.imported:
                return Name(name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return f.as_number(self.value(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return f.call("negate", self.value(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return f.call("negation", self._condition(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return f.operation(_SIGNS[type(sign)], self.value(left), self.value(right))
            case ast.BinOp(_, ast.BitXor()):
                raise Unreadable(node.lineno, "^ is no power in Python; write **")
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as sign, right):
                return self._logic(_LOGIC[type(sign)], [left, right], node)
            case ast.BoolOp(joint, operands):
                return self._logic(_LOGIC[type(joint)], operands, node)
            case ast.Compare(left, signs, others) if all(type(sign) in _SIGNS for sign in signs):
                return f.chain([_SIGNS[type(sign)] for sign in signs], [self.value(each) for each in (left, *others)])
            case ast.IfExp(test, yes, no):
                return f.where(self._condition(test), self.value(yes), self.value(no))
            case ast.Call():
                return self._call(node)
        raise self._refusal(node)

    def _logic(self, function: str, nodes: Sequence[ast.expr], whole: ast.expr) -> Expression:
        """Of numbers, `a or b` is one of the two, and `a | b` works on their bits."""
        operands = [self.value(node) for node in nodes]
        if not all(map(f.is_condition, operands)):
            raise self._refusal(whole)
        return f.fold(function, *operands)

    def _call(self, node: ast.Call) -> Expression:
        name = self._full_name(node.func)
        if name in library.FUNCTIONS:
            known = library.FUNCTIONS[name]
            unnamed, named = self._arguments(node)
            if not dict(named).keys().isdisjoint(known.parameters[: len(unnamed)]):
                raise Unreadable(node.lineno, f"{name} is given one argument twice")
            return known(name, node.lineno, unnamed, named)
        match node:
            case ast.Call(ast.Attribute(owner, method), [argument], []):
                kind = self._full_name(owner.func if isinstance(owner, ast.Call) else owner) or ""
                made = f"{kind}()" if isinstance(owner, ast.Call) else kind
                if made.endswith("()") and made[:-2] in library.FROZEN:
                    parameters, methods = library.FROZEN[made[:-2]]
                    unnamed, named = self._arguments(owner) if isinstance(owner, ast.Call) else ([], [])
                    if method in methods and dict(named).keys().isdisjoint(list(parameters)[: len(unnamed)]):
                        known = f.Known(partial(methods[method], self.value(argument)), "", parameters)
                        return known(kind, node.lineno, unnamed, named)
        raise self._refusal(node)

    def _arguments(self, node: ast.Call) -> tuple[list[Expression], list[tuple[str, Expression]]]:
        if not all(keyword.arg for keyword in node.keywords):
            raise self._refusal(node)
        named = [(str(keyword.arg), self.value(keyword.value)) for keyword in node.keywords]
        return [self.value(argument) for argument in node.args], named

    def _full_name(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name) if name not in self.variables:
                return self.libraries.get(name)
            case ast.Attribute(owner, name) if full_name := self._full_name(owner):
                return f"{full_name}.{name}"
        return None

    def _refusal(self, node: ast.stmt | ast.expr) -> Unreadable:
        match node:
            case ast.For() | ast.While() | ast.ListComp() | ast.GeneratorExp():
                return Unreadable(node.lineno, "a loop is not read")
            case ast.Call(ast.Name(name)) if name in self.variables:
                return Unreadable(node.lineno, f"the file defines its own {quoted(name)}, and a call of it is not read")
            case ast.Call(ast.Name(name)) if name not in self.libraries:
                return Unreadable(node.lineno, f"the function {quoted(name)} is not imported, or is not read")
        return Unreadable(node.lineno, f"{quoted(ast.unparse(node))} is not read")
