"""The audit; above all, that it fails when it should."""

import decimal
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import audit_cases
import pytest
from support import ROOT

from loghr_exact import evaluate
from loghr_exact.audit import by_objects, objects, reach, worked
from loghr_exact.audit.checks import Check, count
from loghr_exact.audit.stored import STORED_FILE, differences, stored_cases
from loghr_exact.spec.inputs import INPUTS
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS

STORED = json.loads(STORED_FILE.read_text())


def test_the_audit_passes(cli):
    run = cli("audit --format json")
    result = json.loads(run.out)
    assert [check for check in result["checks"] if not check["passed"]] == []
    assert (run.status, result["passed"]) == (0, True)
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


def test_the_manual_lists_the_tutorials_misprints():
    rows = [
        f"| {case['id']} | `{name}` | {case['printed'][name]} | {true} |"
        for case in worked.worked_examples()
        for name in case["misprinted"]
        for true in evaluate(case["model"], name, 8, **case["inputs"]).values()
    ]
    manual = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
    assert manual.partition("| printed | true |\n|---|---|---|---|\n")[2].split("\n\n")[0].splitlines() == rows


def test_a_statement_proved_twice_is_one_proof():
    checks = [Check("topic", name, "It holds.", kind, True) for name in "ab" for kind in ("proof", "numerical check")]
    assert (count(checks, "proof"), count(checks, "numerical check")) == (1, 2)


def test_the_callers_decimal_context_changes_nothing():
    case = stored_cases()["mixture, robust, with a trial"]
    true = decimal.Decimal(case.values["sd"])
    wrong = true + decimal.Decimal("1e-20")
    with decimal.localcontext(prec=1, Emin=-5, traps=[decimal.Inexact, decimal.FloatOperation]):
        assert all(check.passed for check in worked.checks())
        assert not differences(case, {"sd": true}, 1e-29) and differences(case, {"sd": wrong}, 1e-29)


def test_the_audits_files_are_read_from_a_zip(tmp_path):
    package = shutil.copytree(ROOT / "loghr_exact", tmp_path / "tree" / "loghr_exact")
    shutil.copytree(ROOT / "derivations", package / "derivations")
    archive = shutil.make_archive(tmp_path / "package", "zip", package.parent)
    program = """from loghr_exact.audit import formulas, reach, worked
print(worked.__file__, all(check.passed for part in (formulas, reach, worked) for check in part.checks()))"""
    environment = os.environ | {"PYTHONPATH": archive}
    found = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert found.startswith(archive) and found.endswith(" True\n")


def test_an_output_that_the_objects_are_not_asked_for_fails(monkeypatch):
    monkeypatch.delitem(by_objects.METHODS, "expected_events")
    (failed,) = (check for check in objects.checks() if not check.passed)
    assert "expected_events" in failed.detail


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
