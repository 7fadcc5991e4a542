"""Prove a long formula in stages: first that some of its lines equal steps of ours, and then with those as unknowns.

Values at one point only suggest the pairs. Each is proved before it is used.
"""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from ..audit.exact_algebra import Ratio
from ..errors import LoghrError
from ..numeric.balls import Balls
from ..numeric.ops import Undecided
from ..numeric.settle import at_first_precision
from ..recording.terms import Term, in_order
from .algebraic import InAlgebra, Long, length
from .scope import Point
from .steps import NoValue
from .values import InBalls

_OUTRIGHT, _IN_STAGES = 3_000, 200_000
"""Pairs of terms in one step, past which another way is likely to be quicker."""
_KEPT = 4
"""Terms of a value that is too short to be worth an unknown."""


class Lemmas:
    def __init__(self, values: InAlgebra, lines: Collection[Term], theirs: Term, ours: Term, point: Point) -> None:
        self.values, self.lines, self.theirs, self.ours, self.point = values, lines, theirs, ours, point
        self._proved: dict[tuple[Term, Term], Any] = {}
        self._unknowns: dict[Term, Ratio] = {}

    def show_equal(self) -> bool:
        """If not, nothing is known. It raises `NoValue` if their formula plainly has none."""
        return self._quickly(self.theirs, self.ours) is not None

    @contextmanager
    def _steps_up_to(self, products: int) -> Iterator[None]:
        self.values.most_products = products
        try:
            yield
        finally:
            self.values.most_products = math.inf

    def _quickly(self, theirs: Term, ours: Term) -> Any:
        """The value that both have, outright or in stages. None if that is not shown."""
        with suppress(Long), self._steps_up_to(_OUTRIGHT):
            return _common_value(self.values, theirs, ours)
        candidates = {line for line in in_order([theirs])[:-1] if line in self._matches}
        while nearest := _nearest(theirs, candidates):
            with suppress(Long, NoValue):
                known = self._as_unknowns(nearest, ours)
                with self._steps_up_to(_IN_STAGES):
                    if (value := _common_value(self.values.starting_from(known), theirs, ours)) is not None:
                        return value
            # An unknown hides how it is related to the others, so go back to the lines before it.
            candidates.remove(nearest[-1])
        return None

    def _as_unknowns(self, lines: list[Term], ours: Term) -> dict[Term, Any]:
        line_of = {step: line for line in lines for step in self._matches[line] if step is not ours}
        known = {}
        for step in _nearest(ours, line_of):
            line = line_of[step]
            if (line, step) not in self._proved:
                value = self._quickly(line, step)
                self._proved[line, step] = _common_value(self.values, line, step) if value is None else value
            if (value := self._proved[line, step]) is not None:
                known[line] = known[step] = self._unknown_for(line, value)
        return known

    def _unknown_for(self, line: Term, value: Any) -> Any:
        if not isinstance(value, Ratio) or length(value) <= _KEPT:
            return value
        if line not in self._unknowns:
            self._unknowns[line] = self.values.algebra.new("step", positive=self.values.may_be(value) == {1})
        return self._unknowns[line]

    @cached_property
    def _matches(self) -> dict[Term, list[Term]]:
        """For each line of theirs, the steps of ours that have its value at the point."""

        def numbers(ops: Balls, result: Term) -> dict[Term, float]:
            values = InBalls(ops, self.point, self.values.deadline)
            with suppress(NoValue, Undecided):
                values(result)
            return {step: float(x) for step, x in values.closed.items() if step.arguments and not isinstance(x, bool)}

        with suppress(LoghrError, OverflowError):
            theirs, ours = at_first_precision(lambda ops: (numbers(ops, self.theirs), numbers(ops, self.ours)))
            return {
                line: steps
                for line in theirs.keys() & self.lines
                if (steps := [step for step, x in ours.items() if math.isclose(x, theirs[line], rel_tol=1e-12)])
            }
        return {}


def _nearest(result: Term, among: Collection[Term]) -> list[Term]:
    """Those that it reads other than through one of them."""
    return [step for step in in_order([result], lambda step: step not in among) if step in among]


def _common_value(values: InAlgebra, theirs: Term, ours: Term) -> Any:
    try:
        other = values(ours)  # First, since a root of ours tells the sign of an equal argument of theirs.
    except NoValue:
        return None
    one = values(theirs)
    if not (isinstance(one, Ratio) and isinstance(other, Ratio)):
        return one if one == other else None
    if not values.algebra.are_equal(one, other):
        return None
    return min(one, other, key=lambda x: len(values.may_be(x)))
