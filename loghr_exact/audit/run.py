"""The stages of the audit, and running them."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import NamedTuple

from .checks import KERNELS_FILE as KERNELS_FILE
from .checks import NUMERICAL, Check, Misprint, stopped_with

STAGES = {
    "witnesses": "checking the code against independent values",
    "formulas": "deriving and proving the formulas",
    "calculation": "proving that the calculation gives the defined outputs",
}
"""Modules with a function `checks`, the quickest to find a fault first. Each loads late, since it may be broken."""
_MOST_FAILURES = 10
"""A stage stops after so many. Broken code can spend minutes on an integral that never settles."""


class Audit(NamedTuple):
    checks: list[Check]
    misprints: list[Misprint]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def _findings(stage: str) -> Iterator[Check | Misprint]:
    """An altered file may fail in any way, and that is a failed check, not a crash."""
    try:
        yield from import_module(f".{stage}", __package__).checks()
    except Exception as error:
        yield Check(stage.capitalize(), "runs", "The stage runs to its end.", NUMERICAL, False, stopped_with(error))


def _until(most_failures: int, findings: Iterable[Check | Misprint]) -> list[Check | Misprint]:
    kept, failures = [], 0
    for finding in findings:
        kept.append(finding)
        failures += isinstance(finding, Check) and not finding.passed
        if failures == most_failures:
            break
    return kept


def _all_findings(stage: str) -> list[Check | Misprint]:
    return _until(_MOST_FAILURES, _findings(stage))


def _sorted_out(findings: list[Check | Misprint]) -> Audit:
    return Audit([f for f in findings if isinstance(f, Check)], [f for f in findings if isinstance(f, Misprint)])


def audit(announce: Callable[[str], object] = str) -> Audit:
    """Every check. The stages run side by side, and the longest, which is the last, starts first."""
    findings = []
    with ProcessPoolExecutor(min(len(STAGES), os.cpu_count() or 1), get_context("spawn")) as pool:
        running = {stage: pool.submit(_all_findings, stage) for stage in reversed(STAGES)}
        for number, stage in enumerate(STAGES, 1):
            announce(f"[{number}/{len(STAGES)}] {STAGES[stage]}")
            findings += running[stage].result()
    return _sorted_out(findings)


def audit_until_failure() -> Audit:
    """The checks up to the first that fails, in this process."""
    return _sorted_out(_until(1, (finding for stage in STAGES for finding in _findings(stage))))
