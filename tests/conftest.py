import contextlib
import io
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from loghr_exact.cli import progress
from loghr_exact.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


_SKIPPED = "loghr-exact/skipped"


def pytest_addoption(parser):
    parser.addoption(
        "--last-skipped", action="store_true", help="run only the tests that the last run skipped; none may skip again"
    )


def pytest_collection_modifyitems(config, items):
    if config.option.last_skipped:
        skipped = set(config.cache.get(_SKIPPED, []))  # Tests, or files that were skipped whole.
        items[:] = [item for item in items if any(node.nodeid in skipped for node in item.listchain())]


def pytest_sessionfinish(session):
    config = session.config
    if hasattr(config, "workerinput") or not hasattr(config, "cache"):  # With -n, one process has all the reports.
        return
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    skipped = [report.nodeid for report in reporter.stats.get("skipped", [])]
    if not config.option.last_skipped:
        config.cache.set(_SKIPPED, skipped)
    elif skipped:
        reporter.write_line(f"\nFAILED, since they were skipped again: {', '.join(skipped)}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch):
    """Run a command in this process. A string is split at spaces; any other word is passed whole."""
    monkeypatch.setattr(progress, "IN_A_LOG", (3600, 3600))  # What it says must not depend on the machine's speed.

    def run(line, *words):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                status = main([*line.split(), *map(str, words)])
            except SystemExit as stop:
                status = stop.code
        return Run(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
