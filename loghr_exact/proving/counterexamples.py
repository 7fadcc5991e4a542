"""Look for short inputs at which their value and ours are certainly not the same."""

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from typing import Any, NamedTuple, cast

from flint import fmpq

from ..audit.exact_algebra import MOST_UNKNOWNS
from ..audit.signs import SignedAlgebra
from ..errors import InputError, LoghrError
from ..evaluation.exact import Case
from ..numeric.balls import Balls, ball
from ..numeric.given import Exact, exact
from ..numeric.ops import Num, Undecided
from ..recording.terms import in_order
from ..spec import domains
from ..spec.analysis import Analysis
from ..spec.inputs import domain_of, split_index
from .proof import Unproved
from .scope import Point, Scope, choices_of, edges_of, weights_among
from .steps import Claim, NoValue
from .values import InBalls, check_time

_DIGITS = 60
"""At which the two are compared, so that a constant copied from a double's 17 digits is found out."""
_SEARCHED_GAP = 1e-9
"""An integral's error is estimated, not bounded, so only a share of the value as large as this refutes."""
_USUAL_DIGITS, _MOST_DIGITS = 7, 400
_MOST_EDGES = 60
_LOCATIONS = "-0.4 -0.3 -0.2 -0.5 0.1 -0.1 0.2 -0.6 0.3"
_TYPICAL = {
    "_lower": "0.5 0.6 0.55",
    "_upper": "0.95 1.1 1.2",
    "_hr": "0.7 0.8 0.75 0.9",
    "_events": "100 200 300 150",
    "level": "0.9 0.8 0.99",
    "success_prob": "0.9 0.8 0.95",
    "precision": "4 25 10 50",
    "_logrank_var": "20 50 40",
    "_o_minus_e": "-10 -5 4",
    "vague_sd": "2 1.5 3",
    "_var": "0.04 0.09 0.01 0.16",
}
"""By the end of an input's name."""
_SIZES = "0.2 0.3 0.1 0.4 0.15 0.25 0.6 0.7"
_SPECIAL = "0 1 -1 0.5 2"
_DRAWS_OF_JUDGEMENTS = 200


class Counterexample(NamedTuple):
    point: Point
    ours: Any
    theirs: Any
    """A number, or the `NoValue` that stopped their formula."""
    digits: int = _USUAL_DIGITS
    """Enough to show that the two differ."""


def _numbers(text: str) -> list[Exact]:
    return [exact("a candidate", word) for word in text.split()]


def _typical(name: str) -> list[Exact]:
    stem = split_index(name)[0].removesuffix("_j")
    text = next((text for end, text in _TYPICAL.items() if stem.endswith(end)), None)
    return choices_of(name) or _numbers(text or (_LOCATIONS if domain_of(name).low is None else _SIZES))


def _is_inside(name: str, value: Exact) -> bool:
    return not choices_of(name) and bool(domain_of(name).contains(value)) and value not in edges_of(name)


class Search:
    """With `shares_weights`, the file leaves out a weight, so the weights must sum to exactly 1."""

    def __init__(self, scope: Scope, claim: Claim, shares_weights: bool, deadline: float) -> None:
        self.scope, self.claim, self.shares_weights, self.deadline = scope, claim, shares_weights, deadline
        self.is_searched = scope.output.is_searched(scope.layout)
        self.tried = 0
        self.refusal: InputError | None = None
        """Why the last point that was not legal was not."""
        self._random = random.Random(0)

    def typical_point(self, fixed: Point | None = None) -> Point:
        """Inputs differ from each other where they can, since equal ones hide mistakes."""
        point = {**self.scope.pinned, **(fixed or {})}
        point |= self._judgements(point)
        weights = [name for name in weights_among(self.scope.layout.given) if name not in point]
        for name in self.scope.free:
            if name not in point:
                unused = [value for value in _typical(name) if value not in point.values()]
                point[name] = self._random.choice(unused or _typical(name))
        if weights:
            left: Any = 1 - sum(point[name] for name in weights_among(self.scope.layout.given) if name not in weights)
            parts = 10 if len(weights) < 6 else 10 ** len(str(10 * len(weights)))
            cuts = [0, *sorted(self._random.sample(range(1, parts), len(weights) - 1)), parts]
            point |= {name: left * fmpq(cuts[j + 1] - cuts[j], parts) for j, name in enumerate(weights)}
        return point

    def _judgements(self, fixed: Point) -> Point:
        """In which the larger hazard ratio has the larger probability, if the fixed inputs allow it."""
        pairs = [(f"prior_hr_{j + 1}", f"prior_p_{j + 1}") for j in range(self.scope.layout.judgements)]
        parts = 20 if len(pairs) < 10 else 100
        point: dict[str, Any] = {}
        for _ in range(_DRAWS_OF_JUDGEMENTS):
            ratios, chances = (self._random.sample(range(1, parts), len(pairs)) for _ in range(2))
            point = {hr: fmpq(1, 2) + fmpq(count, parts) for (hr, _), count in zip(pairs, ratios, strict=True)}
            point |= {p: fmpq(count, parts) for (_, p), count in zip(pairs, chances, strict=True)} | dict(fixed)
            for partners in dict(pairs), {p: hr for hr, p in pairs}:
                free = sorted((name for name in partners if name not in fixed), key=lambda name: point[partners[name]])
                point |= zip(free, sorted(point[name] for name in free), strict=True)
            if all((point[a] - point[b]) * (point[p] - point[q]) > 0 for (a, p), (b, q) in combinations(pairs, 2)):
                break
        return point

    def first_look(self) -> Counterexample | None:
        return self._first(self.typical_point() for _ in range(2 if self.is_searched else 6))

    def after(self, failure: Unproved) -> Counterexample | None:
        """Where the proof failed, then at the edges, and then far out."""
        if self.is_searched:
            return None
        near = (self.typical_point(failure.fixed) for _ in range(6))
        is_inside = not any(failure.fixed.get(name) in edges_of(name) for name in self.scope.free)
        return (
            self._first(near, needs_a_value=is_inside or failure.lacks_a_value)
            or self._first(self._around_splits(failure), needs_a_value=is_inside)
            or self._first(map(self.typical_point, islice(self.scope.edges(), _MOST_EDGES)), needs_a_value=False)
            or self._first(self._rounded_weights())
            or self._first(self._unusual())
        )

    def _around_splits(self, failure: Unproved) -> Iterator[Point]:
        """On and beside each boundary of the failed case that can be solved for an input."""
        for _ in range(4 if failure.algebra else 0):
            assert failure.algebra
            for name, point, root in _roots(failure.algebra, self.typical_point(failure.fixed)):
                nearby = [root, *(root + (step * abs(root) or step) for step in map(fmpq, (1, -1), (2, 2)))]
                yield from (self._with(point, name, value) for value in nearby if _is_inside(name, value))

    def _with(self, point: Point, name: str, value: Exact) -> Point:
        weights = set(weights_among(self.scope.layout.given)) if domain_of(name) is domains.WEIGHT else set()
        return self.typical_point({other: point[other] for other in point.keys() - weights} | {name: value})

    def _rounded_weights(self) -> Iterator[Point]:
        if not self.shares_weights:
            for name in weights_among(frozenset(self.scope.free)):
                point = self.typical_point()
                yield {**point, name: cast(fmpq, point[name]) - fmpq(1, 1000)}

    def _unusual(self) -> Iterator[Point]:
        """One input at a time, and then several, at special values, far out, and around the file's own numbers."""
        written = {abs(step.detail) for step in in_order([self.claim.theirs]) if step.is_constant}
        sizes = [Fraction(10) ** power for power in (1, -2, 2, -3, 3, -6, 6, -12, 12, -30, 30)]
        sizes += [size * times for size in sorted(written)[-20:] for times in (1, 2, Fraction(1, 2))]
        values = _numbers(_SPECIAL)
        for size in sizes:
            with suppress(InputError):
                values += [exact("a candidate", value) for value in (size, -size, 1 - size)]
        values = list(dict.fromkeys(values))
        legal = {name: [value for value in values if _is_inside(name, value)] for name in self.scope.free}
        for value in values:
            yield from (self.typical_point({name: value}) for name in legal if value in legal[name])
        for round_ in range(300):
            few = {name: its[: 5 if round_ % 2 else None] for name, its in legal.items() if its}
            yield self.typical_point({n: self._random.choice(few[n]) for n in few if self._random.random() < 0.5})

    def _first(self, points: Iterator[Point], needs_a_value: bool = True) -> Counterexample | None:
        with suppress(TimeoutError):
            for point in points:
                found = self.compared_at(point)
                if found and (needs_a_value or not isinstance(found.theirs, NoValue)):
                    return found
        return None

    def compared_at(self, point: Point) -> Counterexample | None:
        check_time(self.deadline)
        found: list[Counterexample] = []

        def compare(analysis: Analysis) -> Num:
            values = InBalls(cast(Balls, analysis.ops), point, self.deadline)
            with suppress(Undecided):  # More precision would seldom decide it, and other points cost less.
                values.our_output = self.scope.output.compute(analysis)
                if values.our_output is not None:
                    found.extend(self._difference(values))
            return analysis.ops.zero

        weights = weights_among(self.scope.layout.given)
        if not all(domain_of(name).contains(value) for name, value in point.items()) or (
            self.shares_weights and sum(point[name] for name in weights) != 1
        ):
            return None
        try:
            Case(self.scope.layout, point).settle(
                compare, None if self.is_searched else _DIGITS, False, self.is_searched
            )
        except InputError as error:
            self.refusal = error
        except (LoghrError, Undecided, NoValue):
            pass
        return found[0] if found else None

    def _difference(self, values: InBalls) -> Iterator[Counterexample]:
        ours = values(self.claim.meant)
        if not (isinstance(ours, float) or ball(ours).is_finite()):
            return
        self.tried += 1
        try:
            theirs = values(self.claim.theirs)
        except NoValue as error:
            if not (isinstance(ours, float) and error.is_infinite):
                yield Counterexample(values.point, ours, error)
            return
        if isinstance(ours, float) or isinstance(theirs, float):
            if not (isinstance(ours, float) and isinstance(theirs, float) and ours == theirs):
                yield Counterexample(values.point, ours, theirs)
        elif (gap := abs(theirs - ours)) > (_SEARCHED_GAP * (1 + abs(ball(ours))) if self.is_searched else 0):
            shared = float((ball(abs(theirs) + abs(ours)).upper() / ball(gap).upper()).log()) / math.log(10)
            yield Counterexample(values.point, ours, theirs, max(_USUAL_DIGITS, int(min(shared + 3, _MOST_DIGITS))))


def _roots(algebra: SignedAlgebra, point: Point) -> Iterator[tuple[str, Point, fmpq]]:
    """The value of one input that makes a polynomial of the inputs 0, with the others as at the point."""
    names = {i: known.kind.removeprefix("input ") for i, known in algebra.unknowns.items() if "input " in known.kind}
    at = [point[names[index]] if index in names else fmpq(0) for index in range(MOST_UNKNOWNS)]
    for split, _ in reversed(algebra.splits):
        if split.indices <= names.keys():
            for index in split.indices:
                if index not in (slope := split.partial(index)).indices and (rise := _at(slope.above, at)):
                    yield names[index], point, at[index] - _at(split.above, at) / rise


def _at(polynomial: Any, values: list[Any]) -> Any:
    terms = polynomial.terms()
    return sum((c * math.prod(x**k for x, k in zip(values, powers, strict=True) if k) for powers, c in terms), fmpq(0))
