"""A formula as named steps. The notation, the code and the SymPy expression are all made from these."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from ..derivations.functions import norm_cdf, norm_pdf, norm_ppf
from ..derivations.setting import output
from .functions import Least, Root


class Step(NamedTuple):
    name: str
    """For code. Two steps may wish for the same one."""
    meaning: str
    parameters: tuple[sp.Symbol, ...]
    """The variables of roots and integrals that it is a function of."""
    value: Expr


class Steps:
    """Each step has a key, which stands for it in later steps: as a symbol, or as a function of its parameters."""

    def __init__(self, step_of_output: Callable[[str], Expr]) -> None:
        self._step_of_output = step_of_output
        self.inputs: set[sp.Symbol] = set()
        self.by_key: dict[str, Step] = {}
        self._known: dict[tuple[str, Expr], Expr] = {}
        self._numbers = count()

    def unknown(self, name: str = "x", positive: bool = False) -> sp.Symbol:
        return sp.Symbol(f"{name}#{next(self._numbers)}", real=True, positive=positive or None)

    def variables(self, value: Expr) -> tuple[sp.Symbol, ...]:
        free = (symbol for symbol in value.free_symbols - self.inputs if symbol.name not in self.by_key)
        return tuple(sorted(free, key=str))

    def with_outputs(self, value: Expr) -> Expr:
        """A definition may mention other outputs; here each becomes its step."""
        return value.replace(output, lambda name: self._step_of_output(name.name))

    def add(self, name: str, meaning: str, value: Expr) -> Expr:
        value = self.with_outputs(value)
        if (name, value) not in self._known:
            key, parameters = f"{name}#{next(self._numbers)}", self.variables(value)
            self.by_key[key] = Step(name, meaning, parameters, value)
            self._known[name, value] = sp.Function(key)(*parameters) if parameters else sp.Symbol(key)
        return self._known[name, value]

    def shortened(self, name: str, meaning: str, value: Expr) -> Expr:
        """A step, unless the value is as short as a name would be."""
        base = value.base if value.is_Pow and value.exp == 2 else value
        return value if base.is_Atom or self.key_of(base) else self.add(name, meaning, value)

    def key_of(self, part: Expr) -> str | None:
        name = getattr(part, "name", None)
        return name if name in self.by_key else None

    def needed(self, keys: Iterable[str]) -> dict[str, Step]:
        """These steps and all that they use, each after those that it uses."""
        found = set(keys)
        for key, step in reversed(self.by_key.items()):
            if key in found:
                found |= {used for part in sp.preorder_traversal(step.value) if (used := self.key_of(part))}
        return {key: step for key, step in self.by_key.items() if key in found}

    def written_out(self, value: Expr, depending_on: sp.Symbol | None = None) -> Expr:
        """With every step put in, or only those that depend on one variable."""
        done: dict[Expr, Expr] = {}

        def put_in(part: Expr) -> Expr:
            if part not in done:
                if depending_on is not None and not part.has(depending_on):
                    done[part] = part
                elif key := self.key_of(part):
                    step = self.by_key[key]
                    done[part] = put_in(step.value.xreplace(dict(zip(step.parameters, part.args, strict=True))))
                else:
                    done[part] = part.func(*map(put_in, part.args)) if part.args else part
            return done[part]

        return put_in(value)

    def solution(self, unknown: sp.Symbol, equation: Expr, root: type[Root] = Root) -> Expr:
        """Where the equation is 0: in closed form if there is one, and else as a root."""
        closed = isolated(unknown, self.written_out(equation, unknown), sp.S.Zero)
        return root(unknown, equation) if closed is None else closed


def isolated(unknown: sp.Symbol, left: Expr, right: Expr) -> Expr | None:
    """Solve left = right by undoing one operation after another. None if the unknown is in several places."""
    while left != unknown:
        if isinstance(left, norm_cdf):
            left, right = left.args[0], sp.S.Zero if right == sp.S.Half else norm_ppf(right)
            continue
        within = [part for part in left.args if part.has(unknown)]
        others = [part for part in left.args if not part.has(unknown)]
        if left.is_Mul and right == 0:
            within = [part for part in within if not isinstance(part, norm_pdf)]  # A density is never 0.
        if len(within) != 1 or not (left.is_Add or left.is_Mul):
            return None
        left, right = within[0], right - sp.Add(*others) if left.is_Add else right / sp.Mul(*others)
    return right


class Formulas(NamedTuple):
    """Some outputs of one model."""

    model: str
    steps: Steps
    outputs: Mapping[str, str]
    """The key of each one's step."""
    conditions: list[str]
    """What was chosen by a word and not left as a symbol, such as the side of benefit."""

    def is_closed(self, output: str) -> bool:
        return not self.has(output, Root, Least, sp.Integral)

    def has(self, output: str, *kinds: type) -> bool:
        return any(step.value.has(*kinds) for step in self.steps.needed([self.outputs[output]]).values())
