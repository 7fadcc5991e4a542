"""Print recorded terms as R: a kernel as a call to a named function, and the sample components as one vector."""

import ast
import inspect
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from ..errors import LoghrError, UndefinedError
from ..generated import kernels
from ..numeric.ops import Num, Undecided
from ..recording.branches import TOO_FINE, Branching, Path, Requirement, Symbol
from ..recording.recorder import Call, Guard, Recorder
from ..recording.terms import CONDITIONS, Term, in_order
from .r_stages import Packed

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
_NAMES_IF_SHARED = {"sum": "total", "max": "largest", "min": "smallest", "where": "chosen"}
_INDENT = "  "


def indented(lines: Iterable[str]) -> list[str]:
    return [_INDENT + line if line else line for line in lines]


def quoted(text: str) -> str:
    return json.dumps(text)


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


class Block:
    """Lines of R, and the names that they have given so far."""

    def __init__(self, labels: Mapping[Term, str]) -> None:
        self.labels, self.names, self.taken, self.lines = labels, dict[Term, str](), {"case", "j"}, list[str]()

    def inner(self) -> "Block":
        inner = Block(self.labels)
        inner.names, inner.taken = dict(self.names), set(self.taken)
        return inner

    def ending_in(self, term: Term) -> list[str]:
        """The lines, with this as their value."""
        assignment = f"{self.names.get(term)} <- "
        if self.lines and self.lines[-1].startswith(assignment):
            return [*self.lines[:-1], self.lines[-1].removeprefix(assignment)]
        return [*self.lines, self.text(term)]

    def _fresh(self, name: str) -> str:
        fresh = next(n for n in (name, *(f"{name}_{k}" for k in range(2, len(self.taken) + 3))) if n not in self.taken)
        self.taken.add(fresh)
        return fresh

    def assign(self, term: Term, name: str, text: str) -> None:
        self.names[term] = self._fresh(name)
        self.lines.append(f"{self.names[term]} <- {text}")

    def prepare(self, results: Sequence[Term], bound: frozenset[Term] = frozenset()) -> None:
        """Give each kernel call, root and shared sum that these need a line of its own."""
        steps = in_order(results, lambda term: term not in self.names)
        uses = [argument for step in steps for argument in step.arguments]
        for step in steps:
            if step in self.names or not step.free <= bound:
                continue
            if step.operation == "call":
                self.assign(step, "_and_".join(_signature(step.detail)[1]), self.text(step))
            elif step.operation == "root":
                self._root(step, bound)
            elif step in self.labels:
                self.assign(step, self.labels[step], self.text(step))
            elif step.operation in _NAMES_IF_SHARED and sum(use is step for use in uses) > 1:
                self.assign(step, _NAMES_IF_SHARED[step.operation], self.text(step))

    def _root(self, root: Term, bound: frozenset[Term]) -> None:
        unknown, value, *guess = root.arguments
        equation, inner = self._fresh("equation"), self.inner()
        inner.names[unknown] = inner._fresh("unknown")
        inner.prepare([value], bound | {unknown})
        body = indented(inner.ending_in(value))
        self.lines += [f"{equation} <- function({inner.names[unknown]}) {{", *body, "}"]
        self.assign(root, "root", f"find_root({', '.join([equation, *map(self.text, guess)])})")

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
            return f"{left} {sign} {right}", tightness
        match operation:
            case "input":
                return term.detail.text, _ATOM
            case "pi":
                return "pi", _ATOM
            case "constant":
                return _constant(term.detail), _NEGATION if term.detail < 0 else _ATOM
            case "negate":
                return "-" + self._within(arguments[0], _ATOM), _NEGATION
            case "result":
                return f"{self.text(arguments[0])}${term.detail}", _ATOM
        listed = ", ".join(map(self.text, arguments))
        return f"{term.detail}({listed})" if operation == "call" else _FUNCTIONS[operation].format(listed), _ATOM


def _constant(number: float) -> str:
    if isinstance(number, bool):
        return str(number).upper()
    return number_text(float(number))


def number_text(number: float) -> str:
    if math.isfinite(number):
        return repr(number).removesuffix(".0")
    return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"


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
    recorder, outcome = found[0]
    for place, event in enumerate(recorder.events[start:], start + 1):
        if isinstance(event, Requirement):
            terms = [rewrite(term) for term in (event.condition, *event.values)]
            block.prepare(terms)
            parts = [block.text(terms[0]), _message(event.message), *map(block.text, terms[1:])]
            if (line := f"insist({', '.join(parts)})") not in block.lines:
                block.lines.append(line)
            continue
        block.prepare([condition := rewrite(event.condition)])
        sides = [[path for path in found if _held(path, place - 1) is held] for held in (True, False)]
        yes, no = (list(_from_event(rewrite, block.inner(), side, place)) for side in sides)
        yield from [*block.lines, *_either(block.text(condition), yes, no)]
        return
    yield from _outcome(rewrite, block, recorder, outcome)


def _either(condition: str, yes: list[str], no: list[str]) -> list[str]:
    if yes == no:
        return yes
    if yes[0].startswith(("stop(", "undefined(")):
        return [f"if ({condition}) {yes[0]}", *no]
    is_one_choice = no[0].startswith("if (") and all(line.startswith((_INDENT, "}")) for line in no[1:])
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
    if len(fields) <= 2:
        return [*block.lines, f"list({', '.join(fields)})"]
    return [*block.lines, "list(", *indented([f"{field}," for field in fields[:-1]] + fields[-1:]), ")"]
