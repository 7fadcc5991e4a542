"""`eval` and `validate` do without pandas, and leave it to the user's own code."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("pandas"), reason="needs pandas")
THEN_PANDAS = """
import sys
from loghr_exact.cli.main import main
assert main(sys.argv[1:]) == 0 and "pyarrow" in sys.modules and "pandas" not in sys.modules
import pandas
"""
IN_PANDAS = """
import pandas
def posterior(trial_loghr):
    return pandas.Series({"mean": trial_loghr})
"""


def printed_by(*words):
    return subprocess.run([sys.executable, "-c", THEN_PANDAS, *words], check=True, stdout=subprocess.PIPE).stdout


def test_a_table_is_evaluated_and_judged_without_it(write):
    sweep = "eval no-borrowing trial_loghr=-1:1:0.0001 trial_se=0.2 --fast --outputs prob_below --format csv"
    assert printed_by("validate", "no-borrowing", write(printed_by(*sweep.split()))).startswith(b"PASSED")


def test_a_function_under_test_may_use_it(write):
    function = f"{write(IN_PANDAS, 'theirs.py')}:posterior"
    words = ["validate", "no-borrowing", "--python", function, "--without", "robustification", "--search", "1"]
    assert subprocess.run([sys.executable, "-m", "loghr_exact", *words], capture_output=True).returncode == 0
