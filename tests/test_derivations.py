"""The derivations and the generator."""

import ast
import shutil
import subprocess
import sys

import pytest
import sympy as sp
from loghr_exact.derivations.algebra import complete_square, same
from loghr_exact.derivations.printing import python
from loghr_exact.derivations.proof import Claim, Kernel, Proof
from loghr_exact.derivations.shipped import ShippedKernels
from support import ROOT

from loghr_exact import derivations
from loghr_exact.audit.run import KERNELS_FILE

SOURCE = KERNELS_FILE.read_text(encoding="utf-8")
NAMES = [node.name for node in ast.parse(SOURCE).body if isinstance(node, ast.FunctionDef)]
x, y = sp.symbols("x y", positive=True)


@pytest.fixture(scope="module")
def kernels():
    return {kernel.name: kernel for topic in derivations.TOPICS for kernel in derivations.derive(topic).kernels}


def _with_fault(name, fault):
    """The kernels, with the first step of one of them changed."""
    tree = ast.parse(SOURCE)
    step = next(node for node in tree.body if getattr(node, "name", "") == name).body[1]
    step.value = ast.parse(fault.format(ast.unparse(step.value)), mode="eval").body
    return ShippedKernels(ast.unparse(tree))


@pytest.mark.parametrize("name", NAMES)
def test_a_fault_in_the_30th_digit_of_any_kernel_is_found(kernels, name):
    assert not _with_fault(name, f"({{}}) * {10**30 + 1} / {10**30}").match(kernels[name])


@pytest.mark.parametrize("fault", ["({}) + 1e-300", "({}) * 1.0", "({}) if ops else 0", "abs({})"])
def test_a_kernel_that_symbols_cannot_vouch_for_fails(kernels, fault):
    assert not _with_fault("marginal_variance", fault).match(kernels["marginal_variance"])


def test_nothing_may_be_added_to_the_kernels(kernels):
    assert ShippedKernels(SOURCE).are_exactly(list(kernels.values()))
    assert not ShippedKernels(SOURCE + "\nnormal_tail = normal_log_tail\n").are_exactly(list(kernels.values()))


@pytest.fixture
def copy(tmp_path):
    """The package as a wheel lays it out, and a way to run it."""
    shutil.copytree(ROOT / "loghr_exact", tmp_path / "loghr_exact")
    shutil.copytree(ROOT / "derivations", tmp_path / "loghr_exact" / "derivations")

    def run(*words):
        return subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True)

    return tmp_path / "loghr_exact", run


def test_deleted_kernels_are_rebuilt_the_same(copy):
    package, run = copy
    shutil.rmtree(package / "generated")
    assert run("loghr_exact", "derive").returncode == 0
    assert (package / "generated" / "kernels.py").read_text(encoding="utf-8") == SOURCE


def test_a_derivation_runs_alone(copy):
    assert "holds (proof): As precision → ∞" in copy[1]("loghr_exact.derivations.commensurate").stdout


def test_an_expression_is_not_proved_equal_to_itself():
    proof = Proof("", "")
    proof.kernel("as_derived", "", [x, y], {"z": x * (x + y)})
    proof.kernel("only_named", "", [x, y], {"z": x * (x + y)}, {"total": x + y, "z": x * sp.Symbol("total")})
    proof.kernel("rearranged", "", [x, y], {"z": x * (x + y)}, {"z": x**2 + x * y})
    assert [(claim.name, claim.kind) for claim in proof.claims] == [("rearranged-steps", "proof")]
    with pytest.raises(ValueError, match="with itself"):
        proof.prove_equal("twice-taken", "", 1 - (1 - x), x)


def test_what_cannot_be_decided_fails():
    assert not same(sp.sin(x) ** 2 + sp.cos(x) ** 2, 1)
    assert not same(sp.nan, sp.nan)
    assert not Claim("", "", "proof", lambda: None).holds()
    assert not Claim("", "", "proof").holds()
    assert not Kernel("", "", [x, y], {"one": (x**2 - y**2) / (x - y)}, {"one": x + y}).is_proved()


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        (x / (2 * y), "x / (2 * y)"),
        (x / y**2, "x / (y * y)"),
        (1 / sp.sqrt(x + y), "1 / ops.sqrt(x + y)"),
        (y - x * (x + 1), "y - x * (1 + x)"),
    ],
)
def test_the_printer_of_kernels(expression, code):
    assert python(expression) == code


@pytest.mark.parametrize("expression", [x + sp.Rational(1, 3), 0.5 * x, (x + y) ** 2])
def test_code_that_would_not_be_exact_is_refused(expression):
    with pytest.raises(ValueError, match=r"float|own"):
        python(expression)


@pytest.mark.parametrize("shape", ["x**2", "-x**4", "-x**2 / v", "-x**2 + Piecewise((x, x > 0), (0, True))"])
def test_only_a_concave_quadratic_is_read_as_a_normal(shape):
    with pytest.raises(ValueError, match="not a concave quadratic"):
        complete_square(sp.sympify(shape), sp.Symbol("x"))
