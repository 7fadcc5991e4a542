"""The audit; above all, that it fails when it should."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import audit_cases
import pytest
from support import ROOT

from loghr_exact.audit import reach
from loghr_exact.audit.stored import STORED_FILE
from loghr_exact.spec.inputs import INPUTS
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS

STORED = json.loads(STORED_FILE.read_text())


def test_the_audit_passes_and_shows_the_six_misprints(cli):
    run = cli("audit --format json")
    result = json.loads(run.out)
    assert [check for check in result["checks"] if not check["passed"]] == []
    assert (run.status, result["passed"]) == (0, True)
    assert len(result["misprints"]) == 6
    misprint = {"example": "robust-conflict", "output": "borrow_prob", "printed": "0.1276", "true": "0.12782773"}
    assert misprint in result["misprints"]
    assert {check["kind"] for check in result["checks"]} == {"definition", "proof", "numerical check"}


def test_the_audit_exits_1_for_an_altered_kernel_or_derivation(tmp_path):
    package = shutil.copytree(ROOT / "loghr_exact", tmp_path / "loghr_exact")
    shutil.copytree(ROOT / "derivations", package / "derivations")
    for path, old, new in (
        ("generated/kernels.py", "vague_share = 1 - borrow_weight", "vague_share = borrow_weight"),
        ("derivations/information.py", "proof = Proof(", "proof = Prooof("),
    ):
        text = (package / path).read_text(encoding="utf-8")
        assert old in text
        (package / path).write_text(text.replace(old, new), encoding="utf-8")

    def failures(*options):
        command = [sys.executable, "-m", "loghr_exact", "audit", *options]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 1 and "Traceback" not in result.stderr and "Proved" not in result.stdout
        return result.stdout

    assert "NameError" in failures()
    assert failures("--fail-fast").startswith("FAILED: 1 of")


def test_the_stored_cases_are_the_declared_ones():
    declared = [case | {"values": names} for case, names in audit_cases.declared()]
    assert [case | {"values": list(case["values"])} for case in STORED] == declared, "run tests/audit_cases.py"
    assert len({case["name"] for case in STORED}) == len(STORED)


@pytest.mark.parametrize("case", STORED, ids=lambda case: case["name"])
def test_the_stored_values_are_the_oracles(case):
    assert audit_cases.oracle_values(case["model"], case["inputs"], list(case["values"])) == case["values"]


@pytest.mark.parametrize(
    ("declarations", "new", "failing"),
    [
        (MODELS, replace(MODELS["normal"], name="new"), {"new"}),
        (OUTPUTS, replace(OUTPUTS["tipping_precision"], name="new"), {"commensurate", "outputs"}),
        (INPUTS, INPUTS["level"]._replace(name="new"), {"inputs"}),
    ],
    ids=["model", "output", "input"],
)
def test_what_no_witness_reaches_fails(monkeypatch, declarations, new, failing):
    monkeypatch.setitem(declarations, "new", new)
    assert {check.name for check in reach.checks() if not check.passed} == failing


def test_a_kernel_that_never_ran_fails():
    (check,) = reach.KernelWatch().checks()
    assert not check.passed and "vague_weight" in check.detail
