"""Check the shipped kernels against the derivations, by running them on symbols.

Their text is not compared, since another version of SymPy may spell a result differently.
"""

import ast
from types import SimpleNamespace

import sympy as sp

from .emit import kernels_source
from .functions import Opaque
from .proof import Kernel

_SYMBOLIC_OPS = SimpleNamespace(
    exp=sp.exp,
    log=sp.log,
    sqrt=sp.sqrt,
    pi=sp.pi,
    recorder=None,
    **{function.__name__: function for function in Opaque.__subclasses__()},
)
_STRAIGHT_LINE = (
    *(ast.Assign, ast.Return, ast.Tuple, ast.Name, ast.Load, ast.Store, ast.Call, ast.Attribute, ast.Constant),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.UnaryOp, ast.USub),
)


def _is_straight_line(function: ast.FunctionDef) -> bool:
    """Whether a run on symbols speaks for every input: no branch, no float and no call but to `ops`."""
    *steps, naming, result = function.body
    nodes = [node for statement in (*steps[1:], result) for node in ast.walk(statement)]
    return (
        ast.get_docstring(function) is not None
        and ast.unparse(naming) == f"if ops.recorder:\n    ops.recorder.name_steps('{function.name}', locals())"
        and not function.decorator_list
        and all(isinstance(node, _STRAIGHT_LINE) for node in nodes)
        and all(type(node.value) is int for node in nodes if isinstance(node, ast.Constant))
        and all(ast.unparse(node.func).startswith("ops.") for node in nodes if isinstance(node, ast.Call))
    )


class ShippedKernels:
    def __init__(self, source: str) -> None:
        # The first two statements are the docstring and the import of the types.
        statements = ast.parse(source).body
        self.head, self.statements = statements[:2], statements[2:]

    def faults(self, kernels: list[Kernel]) -> list[str]:
        wrong = [f"`{kernel.name}` is not as derived" for kernel in kernels if not self.match(kernel)]
        return wrong if self.are_exactly(kernels) else [*wrong, "the file lacks a kernel, or holds something else"]

    def are_exactly(self, kernels: list[Kernel]) -> bool:
        """Whether the file defines these kernels and does nothing else."""
        names = [getattr(statement, "name", None) for statement in self.statements]
        head = [ast.dump(statement) for statement in ast.parse(kernels_source([])).body]
        return names == [kernel.name for kernel in kernels] and [ast.dump(statement) for statement in self.head] == head

    def match(self, kernel: Kernel) -> bool:
        function = next((f for f in self.statements if isinstance(f, ast.FunctionDef) and f.name == kernel.name), None)
        if function is None or not _is_straight_line(function):
            return False
        names: dict[str, object] = {"Num": object, "Ops": object}
        exec(compile(ast.Module([function], []), kernel.name, "exec"), names)
        results = names[kernel.name](_SYMBOLIC_OPS, *kernel.arguments)  # type: ignore[operator]
        return kernel.gives_derived(results if isinstance(results, tuple) else [results])
