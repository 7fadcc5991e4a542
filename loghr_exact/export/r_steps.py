"""Print recorded terms as R: a kernel as a call to a named function, and the sample components as one vector."""

import ast
import inspect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from ..engine.decisions import DECISION_NOISE, TIPPING_NOISE
from ..engine.mixture import ABOVE, BELOW, LOST_LOG_EVIDENCE, LOWEST_LOG_EVIDENCE, RESOLUTION_SDS
from ..engine.priors import DOUBLES_LEEWAY, WEIGHT_SLACK
from ..errors import LoghrError, UndefinedError
from ..generated import kernels
from ..numeric.arrays import MOST_SD
from ..numeric.ops import Num, Undecided
from ..recording.branches import TOO_FINE, Branching, Path, Requirement, Symbol
from ..recording.recorder import Call, Guard, Recorder
from ..recording.terms import CONDITIONS, Term, in_order
from .r_stages import Packed
from .r_text import INDENT, WIDTH, indented, number_text, quoted

_OPERATORS = {
    "or": ("|", 1),
    "and": ("&", 2),
    "less": ("<", 3),
    "at_most": ("<=", 3),
    "equal": ("==", 3),
    "unequal": ("!=", 3),
    "add": ("+", 4),
    "subtract": ("-", 4),
    "multiply": ("*", 5),
    "divide": ("/", 5),
}
"""Each with how tightly it binds."""
_NEGATION, _ATOM = 6, 7
_FUNCTIONS = {
    **{
        name: name + "({})"
        for name in ("exp", "expm1", "log", "log1p", "sqrt", "abs", "sign", "where", "sum", "max", "min")
    },
    "norm_pdf": "dnorm({})",
    "norm_cdf": "pnorm({})",
    "norm_logcdf": "pnorm({}, log.p = TRUE)",
    "norm_ppf": "qnorm({})",
    "maximum": "pmax({})",
    "minimum": "pmin({})",
    "probability": "pmin({}, 1)",
    "hazard_ratio": "exp({})",
    "repeated": "for_each_of({})",
}
_OVER_COMPONENTS = {"add": "sum", "maximum": "max", "minimum": "min"}
_NAMES_IF_SHARED = {"sum": "total", "max": "largest", "min": "smallest", "where": "chosen", "probability": "chance"}
_NAMES_OF_CALLS = {
    "normal_update": "updated",
    "normal_quantile": "quantile",
    "pooling_terms": "pooling",
    "discounted_terms": "discounted",
    "elicit_quantiles": "fitted",
    "pooled_effect": "pooled",
    "shrunk_study": "shrunk",
    "tipping_weight": "tipping",
}
"""The result of any other kernel has the name that it has within the kernel."""


class Constant(NamedTuple):
    """A number that the engine brings to a formula."""

    name: str
    value: Any
    meaning: str
    beside: str | None = None
    """The operation that it must stand beside to have this name, if the same number means something else elsewhere."""


CONSTANTS = [
    Constant(
        "MOST_SDS", MOST_SD, "A location this many sd from 0 is rounded too coarsely for the digits of a tail.", "sqrt"
    ),
    Constant(
        "RESOLUTION_SDS",
        RESOLUTION_SDS,
        "A root is placed on the scale of this many sd of the narrowest component.",
        "sqrt",
    ),
    Constant(
        "FAR_LOG_EVIDENCE", LOWEST_LOG_EVIDENCE * Branching.leeway, "Below this, rounding spoils any weight but 1."
    ),
    Constant("LOST_LOG_EVIDENCE", LOST_LOG_EVIDENCE, "Below this, even a weight of 1 is in doubt."),
    Constant(
        "CLEAR_DECISION", Branching.least_share(DECISION_NOISE), "The least relative margin that settles a decision."
    ),
    Constant(
        "CLEAR_TIPPING", Branching.least_share(TIPPING_NOISE), "The least that gives a tipping weight its digits."
    ),
    Constant("WEIGHT_PARTS", WEIGHT_SLACK.denominator, "Weights may miss a sum of 1 by one part in this many.", "abs"),
    Constant(
        "PARTS_ALLOWED",
        WEIGHT_SLACK.numerator + Fraction(1, DOUBLES_LEEWAY),
        "That one part, and a little more for the rounding of doubles.",
    ),
    Constant("BELOW", BELOW, "The side of a lower tail."),
    Constant("ABOVE", ABOVE, "The side of an upper tail."),
]
_LONGEST_CODE = WIDTH - 20
"""It leaves room for an indent."""
_SIDES = {BELOW: "below", ABOVE: "above"}


def _message(text: str) -> str:
    return "TOO_FINE" if text == TOO_FINE else quoted(text)


@cache
def _signature(kernel: str) -> tuple[list[str], list[str]]:
    """The names of its arguments and of its results."""
    function = getattr(kernels, kernel)
    (returned,) = (node for node in ast.walk(ast.parse(inspect.getsource(function))) if isinstance(node, ast.Return))
    results = [node.id for node in ast.walk(returned) if isinstance(node, ast.Name)]
    return list(inspect.signature(function).parameters)[1:], results


class Vectoriser:
    """Rewrites the terms of several recordings into one graph, in which equal steps are one term."""

    def __init__(self) -> None:
        self.graph = Recorder({})
        self.kernels: set[str] = set()
        self.labels: dict[Term, str] = {}
        self._rewritten: dict[Term, tuple[Term, int | None]] = {}
        self._labelled: dict[Term, str] = {}
        self._calls: dict[Term, tuple[Call, str]] = {}

    def learn(self, recorder: Branching) -> None:
        """Note which terms are the results of kernels."""
        for call in recorder.calls:
            arguments, results = _signature(call.kernel)
            latest = max(recorder.term_of(call.steps[name]).index for name in arguments)
            for name in results:
                if (term := recorder.term_of(call.steps[name])).arguments and term.index > latest:
                    self._calls.setdefault(term, (call, name))
        self._labelled |= recorder.labels

    def __call__(self, term: Term) -> Term:
        return self._rewrite(term)[0]

    def _rewrite(self, term: Term) -> tuple[Term, int | None]:
        """The new term, and which sample component the old one was of, if of one."""
        if term not in self._rewritten:
            self._rewritten[term] = self._rewrite_once(term)
            if term in self._labelled and term.arguments:
                self.labels[self._rewritten[term][0]] = self._labelled[term]
        return self._rewritten[term]

    def _rewrite_once(self, term: Term) -> tuple[Term, int | None]:
        make = self.graph._term
        if term.operation == "input":
            return make("input", detail=Symbol(term.detail.text)), term.detail.component
        if term.operation == "probability" and term.arguments[0].operation == "probability":
            return self._rewrite(term.arguments[0])
        call, result = self._calls.get(term, (None, ""))
        arguments = term.arguments
        if call:
            self.kernels.add(call.kernel)
            arguments = tuple(term.graph.term_of(call.steps[name]) for name in _signature(call.kernel)[0])
        elif term.operation == "root":  # R's search needs neither the slope nor a bracket.
            arguments = *arguments[:2], *arguments[3:6]
        rewritten = [self._rewrite(argument) for argument in arguments]
        new, components = [one for one, _ in rewritten], {component for _, component in rewritten} - {None}
        if len(components) > 1:
            return self._over_components(term.operation, *new), None
        if not call:
            return make(term.operation, *new, detail=term.detail), next(iter(components), None)
        called = make("call", *new, detail=call.kernel)
        is_alone = len(_signature(call.kernel)[1]) == 1
        return called if is_alone else make("result", called, detail=result), next(iter(components), None)

    def _over_components(self, operation: str, first: Term, second: Term) -> Term:
        """A sum, maximum or minimum of the two samples, perhaps after one other number."""
        make = self.graph._term
        whole = make(_OVER_COMPONENTS[operation], second)
        if first is second:
            return whole
        if first.operation == operation and first.arguments[1] is second:
            return make(operation, first.arguments[0], whole)
        raise ValueError(f"the components differ in how they enter this {operation}")

    def vectors(self, recorder: Branching, fields: Mapping[str, Sequence[Num]]) -> dict[str, list[Term]]:
        """The pieces of each R vector. The two samples come first, if they are there, and make one piece."""
        rewritten = {name: [self._rewrite(recorder.term_of(x)) for x in numbers] for name, numbers in fields.items()}
        pieces = {name: [term for term, _ in vector] for name, vector in rewritten.items()}
        by_component = [vector[0][0] for vector in rewritten.values() if len(vector) > 1 and vector[0][1]]
        for name, (first, *others) in pieces.items():
            if by_component and others:
                if first is not others[0]:
                    raise ValueError("the components are not calculated alike")
                # What all components share is repeated for each.
                each = first if rewritten[name][0][1] else self.graph._term("repeated", first, by_component[0])
                pieces[name] = [each, *others[1:]]
        return pieces


def _prefix(step: Term) -> str:
    """For a name in use: whether the step is of the vague or the overall normal alone.

    A kernel goes by its first argument too.
    """
    inputs = " ".join(term.detail.text for term in in_order([step]) if term.operation == "input")
    for part, rest in ("vague", "informative"), ("overall", "study"):
        if f"case${part}_normal" in inputs and f"case${rest}" not in inputs:
            return part + "_"
    return _prefix(step.arguments[0]) if step.operation == "call" else ""


def _constant_name(operand: Term, other: Term) -> str | None:
    if not operand.is_constant or operand.detail in _SIDES:
        return None
    named = (one.name for one in CONSTANTS if one.value == operand.detail and one.beside in (None, other.operation))
    return next(named, None)


def _fixed_side(call: Term) -> Term | None:
    """A kernel's argument `side`, if it is a constant."""
    side = dict(zip(_signature(call.detail)[0], call.arguments, strict=True)).get("side")
    return side if side is not None and side.is_constant else None


class Block:
    """Lines of R, and the names and the checks that they have so far."""

    def __init__(self, labels: Mapping[Term, str]) -> None:
        self.labels = labels
        self.lines: list[str] = []
        self.names: dict[Term, str] = {}
        self.checked: set[Term] = set()

    def inner(self) -> "Block":
        inner = Block(self.labels)
        inner.names, inner.checked = dict(self.names), set(self.checked)
        return inner

    def ending_in(self, term: Term) -> list[str]:
        """The lines, with this as their value."""
        assignment = f"{self.names.get(term)} <- "
        if self.lines and self.lines[-1].startswith(assignment):
            return [*self.lines[:-1], self.lines[-1].removeprefix(assignment)]
        return [*self.lines, self.text(term)]

    def assign(self, term: Term, name: str, text: str) -> None:
        """A term that had this name loses it, and is computed again if it is needed again."""
        self.names = {other: its_name for other, its_name in self.names.items() if its_name != name} | {term: name}
        self.lines.append(f"{name} <- {text}")

    def prepare(self, results: Sequence[Term], bound: frozenset[Term] = frozenset()) -> None:
        """Give each step that these need, and that deserves a name, a line of its own."""
        steps = in_order(results, lambda term: term not in self.names)
        uses = Counter(argument for step in steps for argument in step.arguments)
        for step in steps:
            if step in self.names or not step.free <= bound or not (name := self._name(step, uses[step] > 1)):
                continue
            while name in (self.names.get(needed) for needed in steps):
                name = "other_" + name
            self.assign(step, name, self._search(step, bound) if step.operation == "root" else self.text(step))

    def _name(self, step: Term, is_shared: bool) -> str | None:
        name: str | None
        if step in self.labels:
            name = self.labels[step]
        elif step.operation == "call":
            name = _NAMES_OF_CALLS.get(step.detail) or "_and_".join(_signature(step.detail)[1])
            if (side := _fixed_side(step)) is not None:
                name += "_" + _SIDES[side.detail]
        elif step.operation == "root":
            name = "root"
        else:
            name = _NAMES_IF_SHARED.get(step.operation) if is_shared else None
        return _prefix(step) + name if name and name in self.names.values() else name

    def _search(self, root: Term, bound: frozenset[Term]) -> str:
        """Write the root's equation, and return the call that solves it."""
        unknown, value, *guess = root.arguments
        inner = self.inner()
        inner.names[unknown] = "unknown"
        inner.prepare([value], bound | {unknown})
        self.lines += ["equation <- function(unknown) {", *indented(inner.ending_in(value)), "}"]
        return f"find_root(equation, {', '.join(map(self.text, guess))})"

    def text(self, term: Term) -> str:
        return self._text(term)[0]

    def _within(self, term: Term, tightness: int) -> str:
        text, own = self._text(term)
        return text if own >= tightness else f"({text})"

    @staticmethod
    def _is_condition(term: Term) -> bool:
        return term.operation in CONDITIONS or (term.operation == "input" and term.detail.text.startswith("case$has_"))

    def _text(self, term: Term) -> tuple[str, int]:
        """Brackets keep the recorded order of every operation, on which its digits rest."""
        operation, arguments = term.operation, term.arguments
        if term in self.names:
            return self.names[term], _ATOM
        if operation == "multiply" and arguments[0].detail == -1:
            operation, arguments = "negate", arguments[1:]
        if operation == "equal" and arguments[1].detail == 0 and self._is_condition(arguments[0]):
            return "!" + self._within(arguments[0], _ATOM), _OPERATORS["less"][1]
        if operation in _OPERATORS:
            sign, tightness = _OPERATORS[operation]
            if operation == "less" and arguments[0].is_constant:
                sign, arguments = ">", arguments[::-1]
            left, right = (
                self._within(arguments[0], tightness + (tightness == 3)),
                self._within(arguments[1], tightness + 1),
            )
            return f"{_constant_name(*arguments) or left} {sign} {_constant_name(*arguments[::-1]) or right}", tightness
        match operation:
            case "input":
                return term.detail.text, _ATOM
            case "pi":
                return "pi", _ATOM
            case "constant":
                return number_text(term.detail), _NEGATION if term.detail < 0 else _ATOM
            case "negate":
                return "-" + self._within(arguments[0], _ATOM), _NEGATION
            case "result":
                return f"{self.text(arguments[0])}${term.detail}", _ATOM
            case "call":
                side = _fixed_side(term)
                texts = [self.text(argument) for argument in arguments]
                if side is not None:
                    texts[_signature(term.detail)[0].index("side")] = _SIDES[side.detail].upper()
                return f"{term.detail}({', '.join(texts)})", _ATOM
        return _FUNCTIONS[operation].format(", ".join(map(self.text, arguments))), _ATOM


def kernel_lines(kernel: str) -> list[str]:
    """Recorded as everything else is, on its own arguments."""
    arguments, results = _signature(kernel)
    function, recorder, block = getattr(kernels, kernel), Recorder(dict.fromkeys(arguments, 0.0)), Block({})
    block.names = {term: name for name, term in recorder.inputs.items()}
    function(recorder, *recorder.inputs.values())
    for name, step in recorder.calls[0].steps.items():
        if name not in arguments:
            block.assign(step, name, block.text(step))
    returned = results[0] if len(results) == 1 else f"list({', '.join(f'{name} = {name}' for name in results)})"
    head = f"{kernel} <- function({', '.join(arguments)}) {{"
    return [f"# {function.__doc__}", head, *indented([*block.lines, returned]), "}"]


def body_lines(vectoriser: Vectoriser, found: Sequence[Path[Packed]]) -> list[str]:
    for path in found:
        vectoriser.learn(path.recorder)
    return list(_from_event(vectoriser, Block(vectoriser.labels), found, 0))


def _from_event(rewrite: Vectoriser, block: Block, found: Sequence[Path[Packed]], start: int) -> Iterator[str]:
    """These paths agree up to this event."""
    recorder, outcome = max(found, key=lambda path: len(path.recorder.labels))  # A refusal ends before its labels.
    for place, event in enumerate(recorder.events[start:], start + 1):
        if isinstance(event, Requirement):
            condition, *values = (rewrite(term) for term in (event.condition, *event.values))
            if condition not in block.checked:
                block.checked.add(condition)
                block.prepare([condition, *values])
                parts = [block.text(condition), _message(event.message), *map(block.text, values)]
                block.lines.append(f"insist({', '.join(parts)})")
            continue
        block.prepare(list(set.intersection(*(_kernel_calls(rewrite, path) for path in found))))
        block.prepare([condition := rewrite(event.condition)])
        sides = [[path for path in found if _held(path, place - 1) is held] for held in (True, False)]
        yes, no = (list(_from_event(rewrite, block.inner(), side, place)) for side in sides)
        yield from [*block.lines, *_either(block.text(condition), yes, no)]
        return
    yield from _outcome(rewrite, block, recorder, outcome)


def _kernel_calls(rewrite: Vectoriser, path: Path[Packed]) -> set[Term]:
    """Those that its outcome needs. What all paths need is written once, before they part."""
    vectors = path.outcome.values() if isinstance(path.outcome, dict) else [[path.outcome]]
    results = [rewrite(number) for vector in vectors for number in vector if isinstance(number, Term)]
    return {step for step in in_order(results) if step.operation == "call"}


def _either(condition: str, yes: list[str], no: list[str]) -> list[str]:
    if yes == no:
        return yes
    if yes[0].startswith(("stop(", "undefined(")):
        one_line = f"if ({condition}) {yes[0]}"
        return [one_line, *no] if len(one_line) < _LONGEST_CODE else [f"if ({condition}) {{", *indented(yes), "}", *no]
    for count in range(min(len(yes), len(no)) - 1, 0, -1):
        ending = yes[-count:]
        if ending == no[-count:] and ending[0][0].isalpha():  # Whole statements that end both are written once.
            return [*_either(condition, yes[:-count], no[:-count]), *ending]
    is_one_choice = no[0].startswith("if (") and all(line.startswith((INDENT, "}")) for line in no[1:])
    otherwise = [f"}} else {no[0]}", *no[1:]] if is_one_choice else ["} else {", *indented(no), "}"]
    return [f"if ({condition}) {{", *indented(yes), *otherwise]


def _held(path: Path[Packed], place: int) -> bool:
    event = path.recorder.events[place]
    assert isinstance(event, Guard)
    return event.held


def _outcome(rewrite: Vectoriser, block: Block, recorder: Branching, outcome: Packed | Exception) -> list[str]:
    if isinstance(outcome, LoghrError | Undecided):
        refuse = "undefined" if isinstance(outcome, UndefinedError) else "stop"
        return [*block.lines, f"{refuse}({_message(str(outcome) or TOO_FINE)})"]
    if outcome is None:
        return [*block.lines, "NONE"]
    if not isinstance(outcome, dict):
        block.prepare([term := rewrite(recorder.term_of(outcome))])
        return block.ending_in(term)
    vectors = rewrite.vectors(recorder, outcome)
    block.prepare([term for vector in vectors.values() for term in vector])
    texts = {name: ", ".join(map(block.text, vector)) for name, vector in vectors.items()}
    fields = [f"{name} = {text if len(vectors[name]) == 1 else f'c({text})'}" for name, text in texts.items()]
    if len(one_line := f"list({', '.join(fields)})") < _LONGEST_CODE:
        return [*block.lines, one_line]
    return [*block.lines, "list(", *indented([f"{field}," for field in fields[:-1]] + fields[-1:]), ")"]
