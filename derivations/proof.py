"""The record of one derivation: its steps, the kernels it yields and the claims it proves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import sympy as sp
from sympy import Expr, Symbol

from .algebra import positive, same


class Step(NamedTuple):
    text: str
    name: str
    expression: Expr


class Claim(NamedTuple):
    name: str
    statement: str
    method: Literal["symbolic", "numeric"]
    check: Callable[[], bool]

    def holds(self) -> bool:
        try:
            return self.check() is True
        except Exception:  # What cannot be decided fails.
            return False


@dataclass(frozen=True)
class Kernel:
    """A derived result, arranged as named steps that keep their digits in floating point."""

    name: str
    meaning: str
    arguments: Sequence[Symbol]
    steps: dict[str, Expr]
    derived: dict[str, Expr]
    """The steps that are returned, each with the result that it must equal."""
    nonzero: Sequence[Expr] = ()
    """Divisors that the caller keeps from zero. Every other one is shown to be positive."""

    def unfold(self, expression: Expr) -> Expr:
        """An expression of steps, written out in the arguments."""
        for name, step in reversed(self.steps.items()):
            expression = expression.xreplace({s: step for s in expression.free_symbols if s.name == name})
        return expression

    def gives_derived(self, results: Sequence[Expr]) -> bool:
        return len(results) == len(self.derived) and all(map(same, results, self.derived.values()))

    def is_proved(self) -> bool:
        powers = [power for step in self.steps.values() for power in step.atoms(sp.Pow)]
        divisors = [power.base for power in powers if power.exp.is_negative and power.base not in self.nonzero]
        results = [self.unfold(self.steps[name]) for name in self.derived]
        return all(positive(self.unfold(divisor)) for divisor in divisors) and self.gives_derived(results)


@dataclass
class Proof:
    title: str
    model: str
    steps: list[Step] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)

    def step(self, text: str, name: str, expression: Expr) -> Expr:
        self.steps.append(Step(text, name, expression))
        return expression

    def kernel(
        self,
        name: str,
        meaning: str,
        arguments: Sequence[Symbol],
        derived: dict[str, Expr],
        steps: dict[str, Expr] | None = None,
        nonzero: Sequence[Expr] = (),
    ) -> None:
        """Emit `derived`: as it stands, or as `steps`, which are then proved equal to it."""
        kernel = Kernel(name, meaning, arguments, steps or derived, derived, nonzero)
        self.kernels.append(kernel)
        self.prove(f"{name}-steps", f"The steps of `{name}` give the derived result.", kernel.is_proved)

    def prove(self, name: str, statement: str, check: Callable[[], bool]) -> None:
        self.claims.append(Claim(name, statement, "symbolic", check))

    def check_numerically(self, name: str, statement: str, check: Callable[[], bool]) -> None:
        self.claims.append(Claim(name, statement, "numeric", check))

    def show(self) -> None:
        print(f"{self.title}\n\n{self.model}\n")
        for step in self.steps:
            print(f"{step.text}\n    {step.name} = {step.expression}\n")
        verdicts = [claim.holds() for claim in self.claims]
        for claim, holds in zip(self.claims, verdicts, strict=True):
            print(f"{'holds' if holds else 'FAILS'} ({claim.method}): {claim.statement}")
        if not all(verdicts):
            raise SystemExit(1)
