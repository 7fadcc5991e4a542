"""The stages of the audit, and running them."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

from .checks import KERNELS_FILE as KERNELS_FILE
from .checks import NUMERICAL, Check, stopped_with

STAGES = {
    "witnesses": "checking the code against independent values",
    "formulas": "deriving and proving the formulas",
    "calculation": "proving that the calculation gives the defined outputs",
}
"""Modules with a function `checks`, the quickest to find a fault first. Each loads late, since it may be broken."""
_MOST_FAILURES = 10
"""A stage stops after so many. Broken code can spend minutes on an integral that never settles."""


def _checks_of(stage: str) -> Iterator[Check]:
    """An altered file may fail in any way, and that is a failed check, not a crash."""
    try:
        yield from import_module(f".{stage}", __package__).checks()
    except Exception as error:
        yield Check(stage.capitalize(), "runs", "The stage runs to its end.", NUMERICAL, False, stopped_with(error))


def _until(most_failures: int, checks: Iterable[Check]) -> list[Check]:
    kept, failures = [], 0
    for check in checks:
        kept.append(check)
        failures += not check.passed
        if failures == most_failures:
            break
    return kept


def _run_stage(stage: str) -> list[Check]:
    return _until(_MOST_FAILURES, _checks_of(stage))


def audit(announce: Callable[[str], object] = str) -> list[Check]:
    """Every check. The stages run side by side, and the longest, which is the last, starts first."""
    checks = []
    with ProcessPoolExecutor(min(len(STAGES), os.cpu_count() or 1), get_context("spawn")) as pool:
        running = {stage: pool.submit(_run_stage, stage) for stage in reversed(STAGES)}
        for number, stage in enumerate(STAGES, 1):
            announce(f"[{number}/{len(STAGES)}] {STAGES[stage]}")
            checks += running[stage].result()
    return checks


def audit_until_failure() -> list[Check]:
    """The checks up to the first that fails, in this process."""
    return _until(1, (check for stage in STAGES for check in _checks_of(stage)))
