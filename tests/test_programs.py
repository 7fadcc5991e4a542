"""The three ways in, and every way in which a program can fail to answer."""

import re
import shlex
import shutil
import sys
import time
from types import SimpleNamespace

import pytest
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.files import shell
from loghr_exact.validation import programs
from loghr_exact.validation.vectors.catalogue import vectors

PROGRAM = """
import csv, sys
rows = [f"{row['id']},{float(row['trial_se']) ** 2}" for row in csv.DictReader(sys.stdin)]
head = ["id,var"]
{change}
print("\\n".join(head + rows))
"""


@pytest.fixture
def command(write):
    return lambda change: shlex.join([sys.executable, str(write(PROGRAM.replace("{change}", change), "program.py"))])


def test_rows_are_matched_by_id_in_any_order(command):
    report = lx.validate("no-borrowing", command=command("rows.reverse()"))
    assert report.passed and report.counts["agrees"] == report.cases.size
    assert "the hard, forms, designs, hard-designs and plans vectors" in str(report) and "the outputs mean, sd" in str(
        report
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("rows.pop()", "no row with this id"),
        ("rows.append(rows[0])", "duplicate rows"),
        ("rows.append('other,1')", "unknown id"),
        ("rows[3] = rows[3].split(',')[0] + ',NaN'", "missing: NaN"),
        ("rows = []", "no rows"),
        ("rows = head = []", "the reply is empty"),
        ("head = ['name,var']", "no id column"),
        ("head = ['id,varr']", "Did you mean var?"),
        ("rows[5] += ',oops'", "not a table"),
        ("sys.stdout.buffer.write(bytes(range(256)))", "not a table"),
        ("raise RuntimeError('broken')", "exit status 1: "),
        ("import atexit, os; atexit.register(lambda: (sys.stdout.flush(), os._exit(3)))", "exit status 3"),
    ],
)
def test_a_bad_reply_is_reported_for_what_it_is(cli, command, change, words):
    run = cli("validate no-borrowing --command", command(change))
    assert run.status == 1 and words in run.out


def test_a_hung_command_is_stopped_with_what_it_started(command, tmp_path):
    marker = tmp_path / "survived"
    report = lx.validate(
        "no-borrowing", command=command(f"import time; time.sleep(1); open({str(marker)!r}, 'w')") + "; :", timeout=0.3
    )
    time.sleep(1.2)
    assert not report.passed and "timed out" in str(report) and not marker.exists()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("print('chatter'); return {'var': trial_se ** 2}", "PASSED"),
        ("return 1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return 0.5", "not a mapping"),
        ("return {}", "nothing was compared"),
        ("return {'var': trial_se ** 2, 'meann': 0}", "Did you mean mean?"),
        ("return {'var': trial_se ** 2} if trial_se < 0.39 else __import__('os')._exit(0)", "crashed its process"),
        ("while True: pass", "time limit"),
    ],
)
def test_a_python_function_runs_in_its_own_process(cli, write, body, words):
    path = write(f"def f(trial_se):\n    {body}\n", "mine.py")
    run = cli("validate no-borrowing --timeout", 2 if "while" in body else 60, "--python", f"{path}:f")
    assert words in run.out and "chatter" not in run.out and run.status == (words != "PASSED")


def test_the_pytest_helper_raises_with_the_report():
    with pytest.raises(AssertionError, match="orientation-flipped"):
        lx.assert_valid("no-borrowing", lambda trial_loghr: {"mean": -trial_loghr})


def test_a_file_of_vectors(cli, write):
    header, *rows = cli("vectors mixture --answers --outputs mean,weight_3 --without trial").out.splitlines()
    part = write("\n".join([header, *rows[:5]]))
    assert "missing rows" in str(lx.assert_valid("mixture", file=part))
    assert not lx.validate("mixture", file=part, tier="ordinary").passed
    assert not lx.validate("mixture", file=write("\n".join([header, *rows, rows[0]]))).passed
    ids_only = [",".join([line.split(",")[0], *line.split(",")[-2:]]) for line in (header, *rows)]
    assert lx.validate("mixture", file=write("\n".join(ids_only))).passed
    assert lx.validate("mixture", file=write("\n".join(ids_only[:-1]))).counts["missing"] > 0


def test_everything_is_every_tier_of_the_files_own_version(cli, write):
    saved = cli("vectors normal --tier everything --vectors-version 2 --answers --outputs mean").out
    report = lx.assert_valid("normal", file=write(saved), tier="everything")
    assert "plans" in report.summary and "version 2, not 3" in report.summary
    without_designs = "".join(row for row in saved.splitlines(True) if ".designs." not in row)
    assert not lx.validate("normal", file=write(without_designs), tier="everything")


def test_a_file_is_judged_by_the_version_of_the_vectors_that_it_answers(write):
    def answers(chosen):
        return write("id,mean\n" + "".join(f"{v.id},{v.inputs['trial_loghr']}\n" for v in chosen))

    released = vectors("no-borrowing", version=1)
    report = lx.assert_valid("no-borrowing", file=answers(released), tier="ordinary")
    assert report.provenance["vectors_version"] == 1 and "the vectors are of version 1, not 3" in report.summary
    assert not lx.validate("no-borrowing", file=answers(released), tier="all")
    with pytest.raises(lx.InputError, match="has no tier forms"):
        lx.validate("no-borrowing", file=answers(released), tier="forms")
    assert lx.validate("no-borrowing", file=answers(vectors("no-borrowing")[:-1])).counts["missing"] == 1


def test_the_search_finds_and_shrinks_what_the_vectors_miss():
    def clipped(trial_loghr):
        return {"mean": min(trial_loghr, 2.0)}

    assert lx.validate("no-borrowing", clipped, tier="all").passed
    report = lx.validate("no-borrowing", clipped, search=20)
    # Whether it shrinks to 2.1 or to 2.01 depends on the version of Hypothesis.
    assert not report.passed and re.search(r"the smallest failing one is trial_loghr=2\.0?1 ", str(report))
    assert "none failed" in str(lx.assert_valid("no-borrowing", lambda trial_loghr: {"mean": trial_loghr}, search=0.5))


def test_the_search_finds_an_output_that_is_dropped():
    def dropping(trial_loghr, trial_se):
        return {"mean": trial_loghr} | ({"sd": trial_se} if trial_se < 5 else {})

    assert not lx.validate("no-borrowing", dropping, search=20).passed


def test_the_scipy_example_and_the_results_file():
    lx.assert_valid("mixture", f"{EXAMPLES / 'scipy_adapter.py'}:mixture")
    lx.assert_valid("commensurate", file=EXAMPLES / "results.csv", tier="ordinary")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_base_r_example():
    assert (
        lx.assert_valid("commensurate", command=shlex.join(["Rscript", str(EXAMPLES / "base_r.R")])).counts["agrees"]
        > 300
    )


def test_a_hung_function_is_stopped_with_what_it_started(write, tmp_path):
    beat = tmp_path / "beat"
    child = f"import time\nfor _ in range(300): open({str(beat)!r}, 'a').write('.'); time.sleep(0.1)"
    path = write(f"import subprocess, sys\ndef f(): subprocess.run([sys.executable, '-c', {child!r}])", "mine.py")
    assert "time limit" in str(lx.validate("no-borrowing", f"{path}:f", timeout=5))
    before = beat.read_text()
    time.sleep(0.5)
    assert beat.read_text() == before


def test_windows_is_asked_to_end_the_whole_tree(monkeypatch):
    asked = []
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(programs.subprocess, "run", lambda words, **_: asked.append(words))
    assert programs.run_command("echo 1", "", 60) == (b"1\n", "")
    assert [words[:-1] for words in asked] == [["taskkill", "/F", "/T", "/PID"]]


@pytest.mark.parametrize(
    ("platform", "line"),
    [("linux", "run level=0.9 'R&D plan.toml' 'a\\b'"), ("win32", 'run level=0.9 "R&D plan.toml" a\\b')],
)
def test_a_printed_command_is_quoted_for_the_shell_at_hand(monkeypatch, platform, line):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform=platform))
    assert shell.command_line(["run", "level=0.9", "R&D plan.toml", "a\\b"]) == line
