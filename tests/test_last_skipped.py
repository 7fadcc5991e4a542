"""`pytest --last-skipped`, by which CI runs each test once and lets none go unrun."""

import os
import shutil
import subprocess
import sys

from support import ROOT

ONE_SKIPS = """
import os, pytest
def test_always(): pass
def test_needs_a(): os.environ.get("HAS_A") or pytest.skip()
"""
FILE_SKIPS = """
import os, pytest
os.environ.get("HAS_B") or pytest.skip(allow_module_level=True)
def test_needs_b(): pass
"""


def test_it_runs_just_what_was_skipped_and_fails_on_a_second_skip(tmp_path, write):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    write(ONE_SKIPS, "test_a.py")
    write(FILE_SKIPS, "test_b.py")

    def outcome(*options, **installed):
        command = [sys.executable, "-m", "pytest", "-q", "-n", "1", *options]
        run = subprocess.run(command, cwd=tmp_path, env=os.environ | installed, capture_output=True, text=True)
        return run.returncode, run.stdout.splitlines()[-1].partition(" in ")[0]

    assert outcome() == (0, "1 passed, 2 skipped")
    assert outcome("--last-skipped", HAS_A="1") == (1, "1 passed, 1 skipped")
    assert outcome("--last-skipped", HAS_B="1") == (1, "1 passed, 1 skipped")
    assert outcome("--last-skipped", HAS_A="1", HAS_B="1") == (0, "2 passed")
