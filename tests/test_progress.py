"""Work that lasts shows its progress on standard error, and quick work says nothing."""

import io
import re
import subprocess
import sys
import time
from pkgutil import resolve_name

import pytest
from support import EXAMPLES

from loghr_exact.cli import progress as display
from loghr_exact.cli.progress import progress, say, working

NORMAL = "normal prior_mean=0 prior_sd=1 trial_loghr=-0.3"
LINE = r"[a-z ]+(: [\d,]+ of [\d,]+)? \[[\d:]+ so far(, [\d:?]+ left)?\]"


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def screen(self):
        """What is left to see, once each carriage return has had its effect."""
        lines = []
        for written in self.getvalue().split("\n"):
            line = ""
            for piece in written.split("\r"):
                line = piece + line[len(piece) :]
            lines.append(line.rstrip())
        return lines


def wait_for(words):
    deadline = time.monotonic() + 20
    while words not in sys.stderr.getvalue():
        assert time.monotonic() < deadline, sys.stderr.getvalue()
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("line", "step", "words"),
    [
        (f"eval {NORMAL} trial_se=0.2", "tables.evaluating.Evaluator.columns", "evaluating ["),
        (f"eval {NORMAL} trial_se=0.1:0.5:0.1", "cli.eval.lopsided_intervals", "cases evaluated: 5 of 5 ["),
        (f"eval {NORMAL} trial_se=0.1:0.5:0.1 --fast", "cli.eval.lopsided_intervals", "cases evaluated: 5 of 5 ["),
        ("vectors normal --answers --outputs mean", "cli.vectors.answers", "vectors: 0 of "),
        (f"validate commensurate {EXAMPLES / 'results.csv'} --format json", "cli.validate.validate", "validating ["),
        ("export normal --to r --outputs mean", "export.r.r_source", "exporting ["),
        (f"prove commensurate {EXAMPLES / 'formulas.R'} --outputs sd", "cli.prove.prove_program", "proving ["),
        ("formula normal mean", "formulas.deriving.derive", "deriving ["),
    ],
)
def test_a_slow_step_shows_in_a_log_and_leaves_the_results_alone(cli, monkeypatch, line, step, words):
    quick, real = cli(line), resolve_name(f"loghr_exact.{step}")

    def slow_step(*arguments, **keywords):
        wait_for(words)
        return real(*arguments, **keywords)

    monkeypatch.setattr(f"loghr_exact.{step}", slow_step)
    monkeypatch.setattr(display, "IN_A_LOG", (0, 0.05))
    slow = cli(line)
    assert quick.out and slow.status == quick.status and "\r" not in slow.err
    assert len(slow.out.splitlines()) == len(quick.out.splitlines()) and "so far" not in slow.out
    assert words in slow.err and re.sub(f"(?m)^{LINE}\n", "", slow.err) == quick.err


@pytest.mark.parametrize(
    ("line", "step", "words"),
    [
        ("audit", "cli.audit.audit", "auditing ["),
        ("audit --fail-fast", "cli.audit.audit_until_failure", "auditing ["),
        ("derive --check", "derivations.derive", "deriving and proving the formulas ["),
        (f"report {EXAMPLES / 'final.toml'} -o r.html", "pages.prior_results._references", "priors analysed: 0 of 2 ["),
        (f"report {EXAMPLES / 'final.toml'} -o r.html", "pages.analysis_page.render", "working out the report ["),
    ],
)
def test_long_commands_show_it_until_they_are_interrupted(cli, monkeypatch, tmp_path, line, step, words):
    def slow_step(*_, **__):
        wait_for(words)
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(f"loghr_exact.{step}", slow_step)
    monkeypatch.setattr(display, "IN_A_LOG", (0, 0.05))
    run = cli(line)
    assert run.status == 130 and words in run.err and not run.out


def test_a_terminal_keeps_the_messages_and_none_of_the_progress(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(display, "ON_A_TERMINAL", (0, 0.01))
    with working("a long name for the whole"):
        with progress(2000, "cases") as advance:
            advance(1500)
            wait_for("cases: 1,500 of 2,000 [")
            say("note")
        wait_for("\ra long name for the whole [")
    assert terminal.screen() == ["note", ""]


def test_quick_work_says_nothing():
    command = [sys.executable, "-m", "loghr_exact", "eval", *NORMAL.split(), "trial_se=0.1:0.5:0.1"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert run.stdout and not run.stderr
