"""Show that their formula is defined and equals ours: inside the inputs' ranges and at each edge, case by case."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple, NoReturn

from ..audit.exact_algebra import Ratio
from ..audit.signs import SignedAlgebra, check_size
from ..errors import InputError, UndefinedError
from ..numeric.given import as_fraction
from ..numeric.ops import Condition, Num, Undecided
from ..recording.recorder import Recorder
from ..recording.terms import Term, in_order
from ..spec.analysis import Analysis
from ..spec.inputs import domain_of
from .scope import Point, Scope
from .steps import Claim, NoValue, inputs_of, shown
from .values import COMPARISONS, Checked

MOST_CASES = 5_000
_ANY_SIGN = {-1, 0, 1}
_SHORT = 8
"""Terms of a ratio whose sign is quick to look for."""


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


class _InAlgebra(Checked):
    """With `splits_extremes`, a minimum or a maximum is each of its arguments in turn; else it is an unknown."""

    def __init__(self, algebra: SignedAlgebra, fixed: Point, splits_extremes: bool, deadline: float) -> None:
        super().__init__(deadline)
        self.algebra, self.fixed, self.splits_extremes = algebra, fixed, splits_extremes
        self.unsplit: set[Term] = set()
        """Maxima and conditions of ours that only guard against rounding. They cancel, so they stay unknowns."""
        self._conditions: dict[Term, Ratio] = {}
        self._signs: dict[Ratio, set[int]] = {}
        """The signs that a value may have, by how it was made. They are lost from sight once a square is expanded."""

    def compute(self, term: Term) -> Any:
        if term.operation != "where" or term.arguments[0] not in self.unsplit:
            return super().compute(term)
        condition, yes, no = term.arguments
        if condition not in self._conditions:
            self._conditions[condition] = self.algebra.condition()
        return self._conditions[condition] * (self(yes) - self(no)) + self(no)

    def input(self, name: str) -> Any:
        if name in self.fixed:
            value = self.fixed[name]
            return value if isinstance(value, float) else self.constant(as_fraction(value))
        domain = domain_of(name)
        unknown = self.algebra.function(f"input {name}", positive=domain.low is not None and domain.low >= 0)
        return self.algebra.as_share(unknown) if (domain.low, domain.high) == (0, 1) else unknown

    def constant(self, value: Fraction) -> Ratio:
        return Ratio.of(value)

    def sign(self, x: Ratio) -> int:
        if len(self._signs.get(x, _ANY_SIGN)) > 1:
            self._signs[x] = {self.algebra.sign(x)}
        return min(self._signs[x])

    def _may_be(self, x: Ratio) -> set[int]:
        if len(self._signs.get(x, _ANY_SIGN)) == 3 and len(x.above) + len(x.below) <= _SHORT:
            sign = self.algebra.known_sign(x)
            return _ANY_SIGN if sign is None else {sign}
        return self._signs.get(x, _ANY_SIGN)

    def _signs_of(self, operation: str, *arguments: Ratio) -> set[int]:
        match operation, arguments:
            case (("exp" | "norm_pdf" | "norm_cdf"), _):
                return {1}
            case (("sqrt" | "positive" | "probability"), (x,)):
                return self._may_be(x)
            case "multiply", (one, other) if one is other:
                return {sign * sign for sign in self._may_be(one)}
            case "power", (base, exponent) if self.as_rational(exponent) == 2:
                return {sign * sign for sign in self._may_be(base)}
            case (("multiply" | "divide"), (one, other)):
                return {a * b for a in self._may_be(one) for b in self._may_be(other)}
            case "add", (one, other):
                pairs = list(product(self._may_be(one), self._may_be(other)))
                return _ANY_SIGN if any(a * b < 0 for a, b in pairs) else {a or b for a, b in pairs}
        return _ANY_SIGN

    def as_rational(self, x: Ratio) -> Fraction | None:
        x = self.algebra.simplified(x)
        above, below = (int(part.leading_coefficient()) for part in (x.above, x.below))
        return None if x.indices else Fraction(above, below)

    def is_plainly_zero(self, x: Ratio) -> bool:
        return self.algebra.known_sign(x) == 0

    def whole_power(self, base: Ratio, exponent: int) -> Ratio:
        return self.algebra.power(base, Fraction(exponent))

    def function(self, name: str, *arguments: Ratio) -> Ratio:
        result: Ratio = (
            self.algebra.function("pi", positive=True) if name == "pi" else getattr(self.algebra, name)(*arguments)
        )
        return result

    def finite(self, term: Term, *arguments: Any) -> Any:
        if arguments:
            check_size(*arguments, to_add=term.operation in ("add", "subtract"))
        if term.operation in ("minimum", "maximum") and (not self.splits_extremes or term in self.unsplit):
            return (self.algebra.smaller if term.operation == "minimum" else self.algebra.larger)(*arguments)
        value = self.algebra.simplified(super().finite(term, *arguments))
        self._signs.setdefault(value, self._signs_of(term.operation, *arguments))
        return value


class _Ours(Recorder):
    """The engine's calculation in one case. Its branches are the case's, and its guards against rounding are off."""

    leeway = math.inf  # type: ignore[assignment]
    root = found_root = rule = grid = value = _no_closed_form  # type: ignore[assignment]

    def __init__(self, values: _InAlgebra) -> None:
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

    def require(self, condition: Condition, message: str, *values: Num) -> None:
        """Weights need not sum to 1 for the proof, which then covers more inputs than are legal."""
        is_of_weights = any(term.operation == "abs" for term in in_order([self.term_of(condition)]))
        if not (self.holds(values[0] > 0) if is_of_weights else self.holds(condition)):
            raise InputError(message)

    def check_sign(self, x: Num, noise: float, scale: Num = 1) -> None:
        pass

    def output(self, scope: Scope) -> Any:
        fixed = self.values.fixed
        inputs = {
            name: self.term_of(fixed[name]) if name in fixed else self._term("input", detail=name)
            for name in scope.layout.given
        }
        # The engine knows an infinite variance by its being this very float.
        analysis = Analysis(scope.layout, {**inputs, **{n: math.inf for n in fixed if fixed[n] == math.inf}}, self)
        analysis.check()
        result = scope.output.compute(analysis)
        return None if result is None else self.values(self.term_of(result))


def _is_maximum(term: Term) -> bool:
    return term.operation == "maximum"


class Proof:
    def __init__(self, scope: Scope, claim: Claim, deadline: float) -> None:
        self.scope, self.claim, self.deadline = scope, claim, deadline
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
        try:
            self._each_case(edge, fixed, splits_extremes=False)
        except Unproved as failure:
            if failure.algebra is None or all(known.kind != "smaller" for known in failure.algebra.unknowns.values()):
                raise
            self._each_case(edge, fixed, splits_extremes=True)

    def _each_case(self, edge: Point, fixed: Point, splits_extremes: bool) -> None:
        scripts: list[list[int]] = [[]]
        while scripts:
            self._cases += 1
            if self._cases > MOST_CASES:
                raise OverflowError(f"the proof needs more than {MOST_CASES:,} cases")
            algebra = SignedAlgebra(scripts.pop())
            try:
                self._one_case(edge, _InAlgebra(algebra, fixed, splits_extremes, self.deadline))
            except Unproved as failure:
                failure.fixed, failure.algebra = fixed, algebra
                raise
            scripts += algebra.other_scripts()

    def _one_case(self, edge: Point, values: _InAlgebra) -> None:
        at = " at " + ", ".join(f"{name} = {shown(name, value)}" for name, value in edge.items()) if edge else ""
        try:
            ours = _Ours(values).output(self.scope)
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
            if not edge:
                for step in self._comparisons & values.closed.keys():
                    self._outcomes[step].add(values.closed[step])
        is_finite = isinstance(theirs, Ratio) and isinstance(meant, Ratio)
        if not (values.algebra.are_equal(theirs, meant) if is_finite else theirs == meant):
            raise Unproved(f"the algebra cannot show that the two are equal{at}")
        self._judged += 1

    def _excuse(self, edge: Point, values: _InAlgebra, error: NoValue, at: str) -> None:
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

    def _branched_on(self, values: _InAlgebra) -> Iterator[str]:
        """The inputs of each comparison that goes one way inside the ranges, and may go the other way here."""
        for step, outcomes in self._outcomes.items():
            with suppress(NoValue):
                goes_both_ways = len(outcomes) == 2
                if step.operation != "equal" if goes_both_ways else values(step) in outcomes:
                    continue
            yield from inputs_of(step)
