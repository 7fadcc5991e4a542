"""What the audit finds."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple, get_args

KERNELS_FILE = Path(__file__).parents[1] / "generated" / "kernels.py"

Kind = Literal["definition", "proof", "numerical check"]
KINDS: tuple[Kind, ...] = get_args(Kind)
NUMERICAL: Kind = "numerical check"


class Check(NamedTuple):
    topic: str
    name: str
    statement: str
    kind: Kind
    passed: bool
    detail: str = ""
    """What went wrong, if anything did."""

    @property
    def method(self) -> str:
        return "numeric" if self.kind == NUMERICAL else "symbolic"


def count(checks: Iterable[Check], kind: Kind) -> int:
    """A statement that is proved for several examples is one proof. Each numerical check has a case of its own."""
    statements = [(check.topic, check.statement) for check in checks if check.kind == kind]
    return len(statements if kind == NUMERICAL else set(statements))


def stopped_with(error: Exception) -> str:
    return f"It stopped with {type(error).__name__}: {error}"[:300]


def witness(topic: str, name: str, statement: str, faults: Callable[[], list[str]]) -> Check:
    """A numerical check, which holds if no fault is found. Altered code may fail in any way, and that is a fault."""
    try:
        found = faults()
    except Exception as error:
        found = [stopped_with(error)]
    return Check(topic, name, statement, NUMERICAL, not found, "; ".join(found[:3]))
