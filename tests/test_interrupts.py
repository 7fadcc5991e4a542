"""Ctrl-C ends a command within 2 s, with whatever it has started."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from support import EXAMPLES

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
BUSY = """
import time
def f(*_):
    open("started", "w").close()
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        pass
"""
PROGRAM = """
import signal
{change}
from loghr_exact.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background inherits that it is ignored.
raise SystemExit(main())
"""
BUSY_BLOCKS = "import busy; from loghr_exact.evaluation import batch; batch._Block.fill = busy.f"
BUSY_STAGES = "import busy; from loghr_exact.audit import run; run._run_stage = busy.f"
SWEEP = "eval normal prior_mean=0 prior_sd=1 look_events_1=100 look_events_2=200 true_hr=0.5:1:0.00001 --fast"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (BUSY_BLOCKS, SWEEP.split()),
        (BUSY_BLOCKS, ["report", EXAMPLES / "design.toml", "-o", "report.html"]),
        (BUSY_STAGES, ["audit"]),
        ("", ["validate", "normal", "--python", "busy:f"]),
        ("", ["validate", "normal", "--command", "touch started; sleep 60"]),
    ],
    ids=["threads", "report", "processes", "function", "command"],
)
@pytest.mark.parametrize("send", ["kill", "killpg"])  # A terminal sends it to the whole group.
def test_ctrl_c(tmp_path, change, words, send):
    (tmp_path / "busy.py").write_text(BUSY)
    command = [sys.executable, "-c", PROGRAM.format(change=change), *words]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            while not (tmp_path / "started").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            getattr(os, send)(process.pid, signal.SIGINT)
            process.communicate(timeout=2)  # This also waits for the processes that share its standard error.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 130 and not (tmp_path / "report.html").exists()
