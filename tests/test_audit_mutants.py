"""The audit fails for changed code: known faults, and a falsified result of each kernel."""

import ast
import importlib
import sys

import pytest
from support import ROOT

from loghr_exact.audit.checks import KERNELS_FILE

sys.path.append(str(ROOT / "benchmarks"))
from audit_mutants import AUDIT_SECONDS, DERIVE_SECONDS, Scratch, derive, first_failure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="each mutant runs in a fork")

KNOWN_FAULTS = {
    "power takes the wrong tail": (
        "engine/looks.py",
        "estimate.tail(boundary, side)",
        "estimate.tail(boundary, -side)",
    ),
    "conflict_p lacks its factor 2": ("engine/conflict.py", "2 * ops.minimum(", "ops.minimum("),
    "no variance between components": (
        "engine/mixture.py",
        "kernels.spread_about(self.ops, part.mean, part.var, self.mean)",
        "part.var",
    ),
    "swapped arguments": (
        "engine/priors.py",
        "power_variance(ops, history.var, discount)",
        "power_variance(ops, discount, history.var)",
    ),
    "an inverted Gamma rate": (
        "engine/families.py",
        "Hyperprior(density, tails,",
        "Hyperprior((lambda ops, x, a, b: density(ops, x, a, 1 / b)) if name == 'gamma' else density, tails,",
    ),
    "the logistic for Φ": ("numeric/arrays.py", "special.ndtr,", "special.expit,"),
    "ess_moment halved in its derivation": (
        "derivations/information.py",
        '{"information": -sp.diff(log_normal(theta, mean, var), theta, 2)}',
        '{"information": -sp.diff(log_normal(theta, mean, var), theta, 2) / 2}',
    ),
}
SOURCE = KERNELS_FILE.read_text(encoding="utf-8")
KERNELS = [node.name for node in ast.parse(SOURCE).body if isinstance(node, ast.FunctionDef)]
DECIDING = [name for name in KERNELS if "tails" in name or name.endswith(("margin", "tail_variance"))]
"""They decide whether a moment is finite, so a small error in one moves no output."""


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Scratch(tmp_path_factory.mktemp("mutants"))


def assert_caught(failure):
    """By a check of its own, and not because the change stopped a stage from loading."""
    assert failure and not failure.endswith(", runs")


@pytest.mark.parametrize("fault", KNOWN_FAULTS)
def test_a_known_fault_fails_the_audit(scratch, fault):
    name, old, new = KNOWN_FAULTS[fault]
    source = (scratch.package / name).read_text(encoding="utf-8")
    assert old in source
    with scratch.changed(scratch.package / name, source.replace(old, new)):
        assert not name.startswith("derivations") or scratch.run(DERIVE_SECONDS, derive)
        assert_caught(scratch.run(AUDIT_SECONDS, first_failure))


def first_failure_but_for_the_formulas():
    """They would see that the file is not the derived one, which `derive` would mend."""
    del importlib.import_module("loghr_exact.audit.run").STAGES["formulas"]
    return first_failure()


def failing_claims_of_moments(name, place):
    proofs = importlib.import_module("loghr_exact.derivations.proof")
    emit = proofs.Proof.kernel

    def falsified(proof, kernel, meaning, arguments, derived, *rearranged, **more):
        if kernel != name:
            return emit(proof, kernel, meaning, arguments, derived, *rearranged, **more)
        result = list(derived)[place]
        return emit(proof, kernel, meaning, arguments, derived | {result: (99999 * derived[result] + 2) / 100000})

    proofs.Proof.kernel = falsified
    return [c.name for c in importlib.import_module("loghr_exact.derivations.moments").proof.claims if not c.holds()]


@pytest.mark.parametrize("name", DECIDING)
def test_every_kernel_that_decides_is_pinned_by_a_proof(scratch, name):
    for place in (0, -1) if "tails" in name else (0,):
        assert scratch.run(AUDIT_SECONDS, failing_claims_of_moments, name, place)


@pytest.mark.parametrize("name", [name for name in KERNELS if name not in DECIDING])
def test_every_kernel_is_pinned(scratch, name):
    """As if its derivation had made its first result too small by one part in 100,000."""
    tree = ast.parse(SOURCE)
    *_, naming, returned = body = next(node for node in tree.body if getattr(node, "name", "") == name).body
    result = ast.unparse(returned.value).strip("()").split(",")[0]
    body.insert(body.index(naming), ast.parse(f"{result} = {result} * 99999 / 100000").body[0])
    with scratch.changed(scratch.kernels, ast.unparse(tree)):
        assert_caught(scratch.run(AUDIT_SECONDS, first_failure_but_for_the_formulas))
