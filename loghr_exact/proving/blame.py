"""For a refuted formula: the validator's name for the mistake, and the first line that goes wrong."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, cast

from ..errors import LoghrError
from ..evaluation.exact import Case
from ..numeric.balls import Balls, ball
from ..numeric.ops import Num
from ..numeric.settle import at_first_precision
from ..recording.recorder import Recorder
from ..recording.replay import InFloats
from ..recording.terms import Term, in_order
from ..spec.analysis import Analysis
from ..validation.mistakes.changed_steps import Mistake, Slip
from ..validation.mistakes.known import MISTAKES
from .counterexamples import Counterexample, Search
from .scope import Point
from .steps import NoValue, Steps
from .values import InBalls

_CLOSE = 1e-11
_FORMS: list[Callable[[float], float]] = [lambda x: x, lambda x: 1 / x, math.sqrt]
"""A line may hold one of our steps in another form: a precision or an sd for a variance."""


def _fits(value: Any, wanted: Any, gap: float) -> bool:
    """Whether it is the wanted value, and so much nearer to it than the gap between theirs and ours."""
    miss = abs(float(value) - float(wanted))
    return math.isfinite(miss) and miss <= min(_CLOSE * (1 + abs(float(wanted))), gap / 1000)


def _gap(found: Counterexample) -> float:
    return abs(float(found.theirs) - float(found.ours))


def _witnesses(search: Search, found: Counterexample) -> list[Counterexample]:
    """One point may fit by chance, so there are others, where the formula is wrong there too."""
    others = [search.compared_at(search.typical_point()) for _ in range(1 if search.is_searched else 2)]
    return [found, *(other for other in others if other and not isinstance(other.theirs, NoValue))]


def mistake_of(search: Search, found: Counterexample) -> tuple[Mistake, Slip] | None:
    if isinstance(found.theirs, NoValue) or search.is_searched:
        return None
    scope = search.scope

    def reproduces(slip: Slip, witness: Counterexample) -> bool:
        def mistaken(analysis: Analysis) -> Num | None:
            values = InBalls(cast(Balls, analysis.ops), witness.point, search.deadline)
            values.our_output = slip.output(scope.output).compute(analysis)
            return None if values.our_output is None else cast(Num, values(search.claim.meant))

        with suppress(LoghrError, ArithmeticError):
            case = Case(scope.layout, witness.point, slip.analysis)
            value = at_first_precision(lambda ops: mistaken(case.analysis(ops)))
            return value is not None and _fits(value, witness.theirs, _gap(witness))
        return False

    with suppress(TimeoutError):
        witnesses = _witnesses(search, found)
        # Of two that fit, a slip in the last step assumes less than one in the whole calculation.
        slips = sorted(((m, slip) for m in MISTAKES for slip in m.slips), key=lambda pair: not pair[1].outputs)
        for mistake, slip in slips:
            if slip.may_change(scope.layout, scope.output) and all(reproduces(slip, one) for one in witnesses):
                return mistake, slip
    return None


def line_of(search: Search, steps: Steps, found: Counterexample) -> int | None:
    """The first line whose value, if it is replaced by a step of ours, makes the output right.

    That is always so of the output's own line, which is blamed only if every line that it reads holds a step of ours.
    """
    if isinstance(found.theirs, NoValue):
        line = found.theirs.step.detail
        return line if isinstance(line, int) else None
    needed = set(in_order([search.claim.theirs]))
    lines = {step: one.line for one, step in reversed(steps.assigned) if step in needed and step.operation != "input"}
    last = lines.pop(search.claim.theirs, None)
    if not lines or search.is_searched:
        return None if lines else last

    def first_wrong(ops: Balls) -> int | None:
        ours = list(_our_steps(search, found.point))
        values = InBalls(ops, found.point, search.deadline)
        values(search.claim.theirs)
        taken = sorted(lines.keys() & values.closed.keys(), key=lambda step: step.index)
        read_last = set(in_order([search.claim.theirs], lambda step: step not in lines)).intersection(taken)
        unknown = [step for step in read_last if not any(_fits(x, values(step), math.inf) for x in ours)]
        for step in taken:
            before = {term: value for term, value in values.closed.items() if term.index < step.index}
            if any(_repairs(search, found, ops, {**before, step: ball(x)}) for x in ours):
                return lines[step]
        return None if unknown else last

    with suppress(LoghrError, ArithmeticError, TimeoutError):
        return at_first_precision(first_wrong)
    return None


def _repairs(search: Search, found: Counterexample, ops: Balls, known: Mapping[Term, Any]) -> bool:
    values = InBalls(ops, found.point, search.deadline)
    values.closed.update(known)
    with suppress(ArithmeticError):
        return _fits(values(search.claim.theirs), found.ours, _gap(found))
    return False


def _our_steps(search: Search, point: Point) -> Iterator[float]:
    example = {name: float(value) for name, value in point.items()}
    recorder = Recorder(example)
    result = search.scope.output.compute(Analysis(search.scope.layout, recorder.inputs, recorder))
    in_floats = InFloats(example)
    numbers = {float(in_floats(term)) for term in in_order([recorder.term_of(result)]) if not term.free}
    for number in sorted(filter(math.isfinite, numbers)):
        yield from (form(number) for form in (_FORMS if number > 0 else [_FORMS[0], abs]))
