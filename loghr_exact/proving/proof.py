"""Show that their formula is defined and equals ours: inside the inputs' ranges and at each edge, case by case."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import NamedTuple, NoReturn

from ..audit.exact_algebra import Ratio
from ..audit.signs import SignedAlgebra
from ..errors import InputError, UndefinedError
from ..numeric.ops import Condition, Num, Undecided
from ..recording.recorder import Recorder
from ..recording.terms import Term, in_order
from ..spec.analysis import Analysis
from .algebraic import InAlgebra
from .lemmas import Lemmas
from .scope import Point, Scope
from .steps import Claim, NoValue, inputs_of, shown
from .values import COMPARISONS

MOST_CASES = 5_000
_MOST_KEPT = 400


class Unproved(Exception):
    """Why there is no proof, and where a counterexample is likeliest: at `fixed`, in the case that `algebra` is."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.fixed: Point = {}
        self.algebra: SignedAlgebra | None = None
        self.lacks_a_value = False
        """Whether their formula has no value at `fixed`, nor an infinite step that would excuse it."""


class Limit(NamedTuple):
    """An edge at which a step of theirs is infinite."""

    edge: Point
    line: int | None


def _no_closed_form(*_: object) -> NoReturn:
    raise Unproved("ours is a root, an integral or a search, which no formula can be compared with: use validate")


class _Ours(Recorder):
    """The engine's calculation in one case. Its branches are the case's, and its guards against rounding are off."""

    leeway = math.inf  # type: ignore[assignment]
    root = found_root = rule = grid = least_squares = value = _no_closed_form  # type: ignore[assignment]

    def __init__(self, values: InAlgebra) -> None:
        super().__init__({})
        self.values = values

    def label(self, **steps: Num | Condition) -> None:
        if "largest" in steps:
            self.values.unsplit.update(filter(_is_maximum, in_order([self.term_of(steps["largest"])], _is_maximum)))
        if "centred_within_tail" in steps:
            self.values.unsplit.add(self.term_of(steps["centred_within_tail"]))

    def holds(self, condition: Condition) -> bool:
        return bool(self.values(self.term_of(condition)))

    def every(self, condition: Condition) -> bool:
        """The engine asks this only for a shortcut, so an equality that is not plain needs no split."""
        term = self.term_of(condition)
        if term.operation != "equal":
            return self.holds(term)
        one, other = map(self.values, term.arguments)
        return one is other or (math.inf not in (one, other) and self.values.is_plainly_zero(one - other))

    def choose(self, condition: Condition, yes: Callable[[], Num], no: Callable[[], Num]) -> Num:
        """The engine chooses only to keep digits. log(1 - the other tail) is the log of a tail everywhere."""
        first = self.term_of(yes())
        is_log_tail = first.operation == "log1p" and first.arguments[0].operation == "negate"
        if is_log_tail:
            return first
        self.values.unsplit.add(self.term_of(condition))
        return self.where(condition, first, no())

    def require(self, condition: Condition, message: str, *values: Num) -> None:
        """Weights need not sum to 1 for the proof, which then covers more inputs than are legal."""
        is_of_weights = any(term.operation == "abs" for term in in_order([self.term_of(condition)]))
        if not (self.holds(values[0] > 0) if is_of_weights else self.holds(condition)):
            raise InputError(message)

    def check_sign(self, x: Num, noise: float, scale: Num = 1) -> None:
        pass

    def output(self, scope: Scope) -> Term | None:
        fixed = self.values.fixed
        inputs = {
            name: self.term_of(fixed[name]) if name in fixed else self._term("input", detail=name)
            for name in scope.layout.given
        }
        # The engine knows an infinite variance by its being this very float.
        analysis = Analysis(scope.layout, {**inputs, **{n: math.inf for n in fixed if fixed[n] == math.inf}}, self)
        analysis.check()
        result = scope.output.compute(analysis)
        return None if result is None else self.term_of(result)


def _is_maximum(term: Term) -> bool:
    return term.operation == "maximum"


class Shared(NamedTuple):
    """Between the outputs of one file."""

    lines: Collection[Term]
    """The steps that the file names."""
    worked_out: dict[frozenset[tuple[str, object]], tuple[_Ours, InAlgebra]]
    """By the fixed inputs, the values of a case that assumes no sign, and so holds for any output."""


class Proof:
    """`typical_point` completes some inputs to a whole set."""

    def __init__(
        self, scope: Scope, claim: Claim, shared: Shared, typical_point: Callable[[Point], Point], deadline: float
    ) -> None:
        self.scope, self.claim, self.deadline = scope, claim, deadline
        self.shared, self.typical_point = shared, typical_point
        self.limits: list[Limit] = []
        self._judged = self._cases = 0
        self._comparisons = [step for step in in_order([claim.theirs]) if step.operation in COMPARISONS]
        self._outcomes: dict[Term, set[bool]] = {step: set() for step in self._comparisons}
        """How each of their comparisons goes inside the ranges."""

    def run(self) -> None:
        """It raises `Unproved` unless the claim holds."""
        if self.scope.layout.continuous or self.scope.output.is_searched(self.scope.layout):
            _no_closed_form()
        try:
            for edge in self.scope.edges():
                for choice in self.scope.choices():
                    self._prove_at(edge, {**self.scope.pinned, **choice, **edge})
        except (OverflowError, TimeoutError) as error:
            raise Unproved(str(error)) from None
        except (RecursionError, ZeroDivisionError, Undecided):
            raise Unproved("the algebra cannot follow these formulas") from None
        if not self._judged:
            raise Unproved("ours has no value for any of these inputs")

    def _prove_at(self, edge: Point, fixed: Point) -> None:
        if earlier := self.shared.worked_out.get(frozenset(fixed.items())):
            with suppress(Unproved, OverflowError):  # The other outputs' unknowns may be in the way.
                return self._each_case(edge, *earlier)
        values = InAlgebra(SignedAlgebra(), fixed, False, self.deadline)
        try:
            return self._each_case(edge, _Ours(values), values)
        except Unproved as failure:
            if failure.algebra is None or all(known.kind != "smaller" for known in failure.algebra.unknowns.values()):
                raise
            values.splits_extremes = True
            return self._each_case(edge, _Ours(values), values)

    def _each_case(self, edge: Point, engine: _Ours, start: InAlgebra) -> None:
        """Each retraces the splits before its own, so all have the same start and the same point."""
        scripts: list[list[int]] = [[]]
        point = self.typical_point(start.fixed)
        while scripts:
            self._cases += 1
            if self._cases > MOST_CASES:
                raise OverflowError(f"the proof needs more than {MOST_CASES:,} cases")
            engine.values = values = start.in_case(scripts.pop(), self.deadline)
            try:
                self._one_case(edge, engine, point)
            except Unproved as failure:
                failure.fixed, failure.algebra = start.fixed, values.algebra
                raise
            scripts += values.algebra.other_scripts()
            key, kept = frozenset(start.fixed.items()), self.shared.worked_out
            if not (values.algebra.splits or values.splits_extremes) and (key in kept or len(kept) < _MOST_KEPT):
                kept[key] = engine, values

    def _one_case(self, edge: Point, engine: _Ours, point: Point) -> None:
        values = engine.values
        at = " at " + ", ".join(f"{name} = {shown(name, value)}" for name, value in edge.items()) if edge else ""
        try:
            result = engine.output(self.scope)
            if result is not None and self._is_settled_quickly(edge, values, result, point):
                return
            ours = None if result is None else values(result)
        except (InputError, UndefinedError):
            return
        except NoValue as error:
            # Ours has a value for every legal input. So a case that takes a variance to be negative, say, is empty.
            operand = values.arguments(error.step)[-1]
            if values.algebra.splits and isinstance(operand, Ratio) and operand.indices:
                return
            raise Unproved(f"the algebra cannot follow our own formula{at}") from error
        if ours is None:
            raise Unproved("ours is none for some inputs, which no formula can say: use validate")
        values.our_output = ours
        try:
            theirs, meant = values(self.claim.theirs), values(self.claim.meant)
        except NoValue as error:
            self._excuse(edge, values, error, at)
            return
        finally:
            self._note_outcomes(edge, values)
        is_finite = isinstance(theirs, Ratio) and isinstance(meant, Ratio)
        if not (values.algebra.are_equal(theirs, meant) if is_finite else theirs == meant):
            raise Unproved(f"the algebra cannot show that the two are equal{at}")
        self._judged += 1

    def _is_settled_quickly(self, edge: Point, values: InAlgebra, ours: Term, point: Point) -> bool:
        """Without writing out in full any step that is long."""
        if self.claim.meant.operation != "output":
            return False
        with suppress(Unproved):
            try:
                if not Lemmas(values, self.shared.lines, self.claim.theirs, ours, point).show_equal():
                    return False
                self._judged += 1
            except NoValue as error:
                self._excuse(edge, values, error, "")
            self._note_outcomes(edge, values)
            return True
        return False

    def _note_outcomes(self, edge: Point, values: InAlgebra) -> None:
        if not edge:
            for step in self._comparisons & values.closed.keys():
                self._outcomes[step].add(values.closed[step])

    def _excuse(self, edge: Point, values: InAlgebra, error: NoValue, at: str) -> None:
        """At an edge, a formula may stand for its limit, unless it has a branch of its own for that edge.

        0 / 0 is excused only where several edges meet, since there the order of the limits may matter.
        """
        causes = edge.keys() & inputs_of(error.step)
        is_limit = error.is_infinite or (len(edge) > 1 and error.step.operation == "divide")
        if not (is_limit and causes - set(self._branched_on(values))):
            place = f"line {error.step.detail}" if isinstance(error.step.detail, int) else "an expression of --name"
            failure = Unproved(f"{place} could not be shown to have a value{at}: it may be {error}")
            failure.lacks_a_value = not is_limit
            raise failure
        self.limits.append(Limit(edge, error.step.detail))

    def _branched_on(self, values: InAlgebra) -> Iterator[str]:
        """The inputs of each comparison that goes one way inside the ranges, and may go the other way here."""
        for step, outcomes in self._outcomes.items():
            with suppress(NoValue):
                goes_both_ways = len(outcomes) == 2
                if step.operation != "equal" if goes_both_ways else values(step) in outcomes:
                    continue
            yield from inputs_of(step)
