"""Re-derive, re-prove, check the shipped kernels and recompute the worked examples."""

import json
from collections.abc import Callable, Iterator
from decimal import Context, Decimal
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..files.cells import half_unit

KERNELS_FILE = Path(__file__).parents[1] / "generated" / "kernels.py"
WORKED_FILE = Path(__file__).with_name("worked.json")
WORKED_DIGITS = 40
SHIPPED, WORKED = "Shipped kernels", "Worked examples"


class Check(NamedTuple):
    topic: str
    name: str
    statement: str
    method: str
    passed: bool


class Misprint(NamedTuple):
    """A figure in the sources that is more than half a last digit from the true value."""

    example: str
    output: str
    printed: str
    true: str


class Audit(NamedTuple):
    checks: list[Check]
    misprints: list[Misprint]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def _guarded(topic: str, checks: Iterator[Check]) -> list[Check]:
    """An altered file may fail in any way, and that is a failed check, not a crash."""
    done: list[Check] = []
    try:
        done.extend(checks)
    except Exception as error:
        done.append(Check(topic, "runs", f"It stopped with {type(error).__name__}: {error}"[:300], "symbolic", False))
    return done


def _proofs(topic: str, kernels: list[Any]) -> Iterator[Check]:
    proof = import_module("..derivations", __package__).derive(topic)
    kernels += proof.kernels
    for claim in proof.claims:
        yield Check(proof.title, claim.name, claim.statement, claim.method, claim.holds())


def shipped_checks(source: str, kernels: list[Any]) -> Iterator[Check]:
    shipped = import_module("..derivations.shipped", __package__).ShippedKernels(source)
    yield Check(
        SHIPPED,
        "complete",
        "The file holds the derived kernels and nothing else.",
        "symbolic",
        shipped.are_exactly(kernels),
    )
    for kernel in kernels:
        yield Check(
            SHIPPED,
            kernel.name,
            f"The shipped `{kernel.name}` gives the derived result.",
            "symbolic",
            shipped.match(kernel),
        )


def _shipped(kernels: list[Any]) -> Iterator[Check]:
    yield from shipped_checks(KERNELS_FILE.read_text(encoding="utf-8"), kernels)


def _worked(misprints: list[Misprint]) -> Iterator[Check]:
    from ..evaluation.exact import evaluate  # Only now, since the kernels may be broken.

    for case in json.loads(WORKED_FILE.read_text(encoding="utf-8")):
        found = evaluate(case["model"], case["expected"], WORKED_DIGITS, **case["inputs"])
        right = all(found[name] == Context(WORKED_DIGITS).plus(Decimal(x)) for name, x in case["expected"].items())
        off = {
            name: text
            for name, text in case["printed"].items()
            if abs(found[name] - Decimal(text)) > half_unit(Decimal(text))
        }
        misprints += [Misprint(case["id"], name, text, f"{found[name]:.8g}") for name, text in off.items()]
        statement = f"It has the reference's {WORKED_DIGITS} digits, and each printed figure but the misprints."
        yield Check(WORKED, case["id"], statement, "numeric", right and off.keys() == set(case["misprinted"]))


def audit(announce: Callable[[str], object] = str) -> Audit:
    checks: list[Check] = []
    kernels: list[Any] = []
    misprints: list[Misprint] = []
    stages = {topic: _proofs(topic, kernels) for topic in import_module("..derivations", __package__).TOPICS}
    stages |= {SHIPPED: _shipped(kernels), WORKED: _worked(misprints)}
    for number, (topic, stage) in enumerate(stages.items(), 1):
        announce(f"[{number}/{len(stages)}] {topic.lower().replace('_', '-')}")
        checks += _guarded(topic, stage)
    return Audit(checks, misprints)
