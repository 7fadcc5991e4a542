"""Imports point one way, as docs/architecture.md says."""

import ast
import shutil
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest
from support import ROOT

import loghr_exact as lx

LAYERS = [
    "__version__ errors lazy",
    "numeric derivations",
    "generated",
    "engine",
    "spec",
    "recording",
    "evaluation",
    "objects",
    "files",
    "syntax",
    "tables",
    "export formulas",
    "validation",
    "audit pages",
    "proving",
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


def statements_that_run(node):
    """Every node, within functions too, but for those that only a type checker reads."""
    yield node
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from statements_that_run(child)


def import_graph(folder):
    """The modules of a package that each of its modules imports."""
    paths = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in folder.rglob("*.py")
    }
    graph = {}
    for module, path in paths.items():
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        imported = set()
        for node in statements_that_run(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{source}.{alias.name}" for alias in node.names]
                imported |= {name if name in paths else source for name in names}
        graph[module] = imported & paths.keys()
    return graph


def test_no_imports_form_a_circle():
    graph = import_graph(ROOT / "loghr_exact")
    assert "loghr_exact.numeric.arrays" in graph["loghr_exact.numeric.floats"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("closing", ["from .a import x", "def f():\n    from . import a", "import package.a"])
def test_a_circle_would_be_found(tmp_path, closing):
    (tmp_path / "package").mkdir()
    for name, source in {"a": "from .b import x", "b": "from package import c", "c": closing}.items():
        (tmp_path / "package" / f"{name}.py").write_text(source)
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path / "package")).prepare()


def test_a_closed_form_is_evaluated_without_numpy():
    case = "eval normal prior_mean=-0.4 prior_sd=0.1 borrow_weight=0.8 vague_mean=0 vague_sd=2 trial_loghr=0 trial_se=1"
    command = [sys.executable, "-X", "importtime", "-m", "loghr_exact", *case.split()]
    imports = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stderr
    assert "flint" in imports
    assert "numpy" not in imports


def test_type_checkers_see_the_names_that_the_package_has():
    stub = ast.parse((ROOT / "loghr_exact" / "__init__.pyi").read_text(encoding="utf-8"))
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    assert {alias.asname: f".{node.module}" for node in imports for alias in node.names} == lx._HOMES


def test_the_package_works_from_a_zip(tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "zip", ROOT, "loghr_exact")
    script = f"""
import sys
sys.path.insert(0, {archive!r})
from loghr_exact import *
from loghr_exact.export import r
print(r.__file__.startswith(sys.path[0]), evaluate("normal", "sd", prior_mean=0, prior_sd=2))
print("loghr_normal <- " in r.r_source("normal", ("sd",)))
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "True {'sd': 2.0}\nTrue\n", run.stderr
