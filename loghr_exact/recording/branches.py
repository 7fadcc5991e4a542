"""Record a calculation for every input at once: each branch is taken both ways, and each refusal is kept."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, Generic, NamedTuple, TypeVar

from ..errors import LoghrError
from ..numeric.arrays import MOST_SD
from ..numeric.ops import Condition, Num, Undecided
from .recorder import Guard, Recorder
from .replay import InFloats
from .terms import Term, in_order

T = TypeVar("T")
TOO_FINE = "doubles cannot give this case its digits; use loghr-exact itself"


class Symbol(NamedTuple):
    """An input of the recording: how the exported program spells it, and which of two sample components it is of."""

    text: str
    component: int | None = None


class Requirement(NamedTuple):
    condition: Term
    message: str
    """With a {} for each value."""
    values: Sequence[Term] = ()


class Branching(Recorder):
    """It has no example. It takes the first branches as `script` says, and after that the ones for "true"."""

    leeway = 10
    """An exported program promises 11 digits."""

    def __init__(self, script: Sequence[bool], known: Mapping[str, bool]) -> None:
        super().__init__({})
        self.script, self.events = script, list[Guard | Requirement]()
        self._decided = {self.symbol(text): held for text, held in known.items()}
        self._pinned: dict[Any, float] = {}
        """The symbols whose value a branch has settled, so that no later branch contradicts it."""
        self._signed: set[Term] = set()

    def symbol(self, text: str, component: int | None = None) -> Term:
        return self._term("input", detail=Symbol(text, component))

    def value(self, term: Term) -> float:
        return 0.0

    def holds(self, condition: Condition) -> bool:
        term = self.term_of(condition)
        if term.is_constant:
            return bool(term.detail)
        if term.operation == "equal" and self._is_never_zero(*term.arguments):
            return False
        if _symbols(term) <= self._pinned.keys():
            return bool(InFloats(self._pinned)(term))
        if term not in self._decided and len({symbol.component for symbol in _symbols(term)} - {None}) == 1:
            self.require(term == 0, "a component's precision of 0 is not exported")
            self.assume_false(term)
        if term not in self._decided:
            taken = len(self.guards)
            self._decided[term] = self.script[taken] if taken < len(self.script) else True
            self.guards.append(Guard(term, self._decided[term]))
            self.events.append(self.guards[-1])
            match term.operation, [argument.operation for argument in term.arguments]:
                case "equal", ["input", "constant"] if self._decided[term]:
                    self._pinned[term.arguments[0].detail] = float(term.arguments[1].detail)
        return self._decided[term]

    def assume_false(self, condition: Condition) -> None:
        self._decided[self.term_of(condition)] = False

    def _is_never_zero(self, sign: Term, zero: Term) -> bool:
        return zero is self.zero and sign.operation == "sign" and sign.arguments[0] in self._signed

    def every(self, condition: Condition) -> bool:
        """The engine asks this only for a shortcut. The general way is always right, as for rows that disagree."""
        term = self.term_of(condition)
        return term.is_constant and bool(term.detail)

    def require(self, condition: Condition, message: str, *values: Num) -> None:
        self.events.append(Requirement(self.term_of(condition), message, [self.term_of(value) for value in values]))

    @classmethod
    def least_share(cls, noise: float) -> Fraction:
        """The engine's `noise` allows for integrals and for a twelfth digit. An exported program has neither."""
        return Fraction(1, round(cls.leeway**2 / noise))

    def check_sign(self, x: Num, noise: float, scale: Num = 1) -> None:
        self.require(abs(x) > scale * self.least_share(noise), TOO_FINE)
        self._signed.add(self.term_of(x))

    def check_resolves(self, locations: Sequence[Num], variances: Sequence[Num]) -> None:
        size = sum(abs(self.term_of(x)) for x in locations)
        self.require(size <= MOST_SD * self.sqrt(reduce(self.minimum, variances)), TOO_FINE)


def _symbols(term: Term) -> set[Symbol]:
    return {step.detail for step in in_order([term]) if step.operation == "input"}


class Path(NamedTuple, Generic[T]):
    recorder: Branching
    outcome: T | LoghrError | Undecided
    """What the calculation gave on this path, or why it gave nothing."""


def paths(calculation: Callable[[Branching], T], known: Mapping[str, bool]) -> list[Path[T]]:
    """Every way through, depth first with "true" before "false". `known` settles some symbols beforehand."""
    found: list[Path[T]] = []
    script: list[bool] = []
    while True:
        recorder = Branching(script, known)
        try:
            found.append(Path(recorder, calculation(recorder)))
        except (LoghrError, Undecided) as refusal:
            found.append(Path(recorder, refusal))
        script = [guard.held for guard in recorder.guards]
        while script and not script[-1]:
            script.pop()
        if not script:
            return found
        script[-1] = False
