import contextlib
import io
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from loghr_exact.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli():
    """Run a command in this process. A string is split at spaces; any other word is passed whole."""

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
