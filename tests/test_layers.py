"""Imports point one way, as docs/architecture.md says."""

import ast

from support import ROOT

LAYERS = [
    "__version__ errors lazy",
    "numeric",
    "generated",
    "engine",
    "spec",
    "evaluation recording",
    "objects",
    "files",
    "tables",
    "validation",
    "audit pages",
    "cli",
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def test_no_module_imports_from_a_later_layer():
    wrong = []
    for path in (ROOT / "loghr_exact").rglob("[!_]*.py"):
        parts = path.relative_to(ROOT / "loghr_exact").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                imported = (node.module or node.names[0].name).split(".")[0]
                wrong += [f"{'.'.join(parts)} imports {imported}"] * (RANK[imported] > RANK[parts[0]])
    assert wrong == []
