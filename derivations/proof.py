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


Kind = Literal["definition", "proof", "numerical check"]


class Claim(NamedTuple):
    name: str
    statement: str
    kind: Kind
    check: Callable[[], bool] | None = None
    """A definition has none: it is stated, and establishes nothing."""

    def holds(self) -> bool:
        """What cannot be decided does not hold."""
        return self.check() is True if self.check else self.kind == "definition"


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

    @property
    def results(self) -> list[Expr]:
        return [self.unfold(self.steps[name]) for name in self.derived]

    @property
    def is_rearranged(self) -> bool:
        """Whether the steps do more than name the pieces of the derived result."""
        return self.results != list(self.derived.values())

    def is_proved(self) -> bool:
        powers = [power for step in self.steps.values() for power in step.atoms(sp.Pow)]
        divisors = [power.base for power in powers if power.exp.is_negative and power.base not in self.nonzero]
        return all(positive(self.unfold(divisor)) for divisor in divisors) and self.gives_derived(self.results)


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
        """Emit `derived`, as it stands or as `steps`. Only steps that rearrange it leave something to prove."""
        kernel = Kernel(name, meaning, arguments, steps or derived, derived, nonzero)
        self.kernels.append(kernel)
        if kernel.is_rearranged:
            self.prove(f"{name}-steps", f"The steps of `{name}` give the derived result.", kernel.is_proved)

    def define(self, name: str, statement: str) -> None:
        """State a convention or a lemma that is taken as given."""
        self.claims.append(Claim(name, statement, "definition"))

    def prove(self, name: str, statement: str, check: Callable[[], bool]) -> None:
        self.claims.append(Claim(name, statement, "proof", check))

    def prove_equal(self, name: str, statement: str, left: Expr, right: Expr) -> None:
        """An identity between two expressions, which must differ in form or there is nothing to prove."""
        if left == right:
            raise ValueError(f"`{name}` compares an expression with itself: state it with `define`, or leave it out")
        self.prove(name, statement, lambda: same(left, right))

    def check_numerically(self, name: str, statement: str, check: Callable[[], bool]) -> None:
        self.claims.append(Claim(name, statement, "numerical check", check))

    def show(self) -> None:
        print(f"{self.title}\n\n{self.model}\n")
        for step in self.steps:
            print(f"{step.text}\n    {step.name} = {step.expression}\n")
        verdicts = [claim.holds() for claim in self.claims]
        for claim, holds in zip(self.claims, verdicts, strict=True):
            verdict = "stated" if claim.kind == "definition" else "holds" if holds else "FAILS"
            print(f"{verdict} ({claim.kind}): {claim.statement}")
        if not all(verdicts):
            raise SystemExit(1)
