"""Mutants of Python source: one operator, constant or argument is changed at a time."""

import ast
import copy
from typing import NamedTuple

OTHER_OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
OTHER_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "exp": "log", "log": "exp"}


class Mutation(NamedTuple):
    kind: str
    """operator, constant or argument."""
    line: int
    before: str
    after: str
    span: tuple[int, int]
    """In the source's UTF-8 bytes."""

    def applied_to(self, source):
        data, (start, end) = source.encode(), self.span
        return (data[:start] + self.after.encode() + data[end:]).decode()

    def __str__(self):
        return f"line {self.line}: {self.before}  ->  {self.after}"


def _with(node, **fields):
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _operators(node):
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (_with(node, op=other()) for other in OTHER_OPERATORS.get(type(node.op), ()))
    elif isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            for other in OTHER_OPERATORS.get(type(operator), ()):
                yield _with(node, ops=[*node.ops[:index], other(), *node.ops[index + 1 :]])
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Call):
        field = "attr" if isinstance(node.func, ast.Attribute) else "id"
        if other := OTHER_FUNCTIONS.get(getattr(node.func, field, None)):
            yield _with(node, func=_with(node.func, **{field: other}))


def _constants(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield ast.Constant(node.value * 1.01 if isinstance(node.value, float) and node.value else node.value + 1)


def _arguments(node):
    """Two neighbours are swapped. A sole argument loses its function."""
    if not isinstance(node, ast.Call) or any(isinstance(a, ast.Starred | ast.GeneratorExp) for a in node.args):
        return
    for index in range(len(node.args) - 1):
        swapped = [*node.args[:index], node.args[index + 1], node.args[index], *node.args[index + 2 :]]
        yield _with(node, args=swapped)
    if len(node.args) == 1 and not isinstance(node.args[0], ast.Constant):
        yield node.args[0]


def _nodes(node):
    """All but annotations and f-strings, which hold no arithmetic."""
    yield node
    skipped = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child not in skipped and not isinstance(child, ast.JoinedStr):
            yield from _nodes(child)


def mutations(source):
    """Every mutation of the source, always in the same order."""
    starts = [0]
    for line in source.encode().splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    found = []
    for node in _nodes(ast.parse(source)):
        for kind, changes in (("operator", _operators), ("constant", _constants), ("argument", _arguments)):
            for changed in changes(node):
                span = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
                after = ast.unparse(changed) if isinstance(node, ast.stmt) else f"({ast.unparse(changed)})"
                found.append(Mutation(kind, node.lineno, ast.unparse(node), after, span))
    return found
