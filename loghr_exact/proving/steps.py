"""A user's program as a graph of steps on our inputs, and which of its steps claim to be our outputs."""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple, cast

from ..errors import InputError, within
from ..numeric.given import Exact, as_fraction, spell
from ..recording.terms import ARITHMETIC, Graph, Term, in_order
from ..spec.inputs import DEFAULTS, domain_of, split_index
from ..spec.layout import check_input_name, is_input
from ..spec.models import Model
from ..spec.selection import is_output
from ..syntax.tree import Assignment, Expression, Name, Number, Program, names_in

_RECORDED_AS = {"less_equal": "at_most", "both": "and", "either": "or"}


class NoValue(ArithmeticError):
    """A step is undefined. It `is_infinite` if it has an infinite limit there, as 1 / 0 and log 0 have."""

    def __init__(self, step: Term, what: str, is_infinite: bool = False) -> None:
        super().__init__(what)
        self.step, self.is_infinite = step, is_infinite


class Claim(NamedTuple):
    """Their name for an output, and its last value. `meant` is what that should be, in terms of the output."""

    output: str
    name: str
    theirs: Term
    meant: Term


def inputs_of(step: Term) -> set[str]:
    return {term.detail for term in in_order([step]) if term.operation == "input"}


class Steps:
    """Nothing is simplified, since 0 · x has no value where x has none. A step's `detail` is its line.

    Each of `weights` is read as its share of them all, which is the same where they sum to 1.
    """

    def __init__(
        self,
        model: Model,
        program: Program,
        names: Mapping[str, Expression],
        pinned: Mapping[str, Exact],
        weights: Sequence[str] = (),
    ) -> None:
        self.model, self.pinned, self.weights = model, dict(pinned), weights
        self.names = {name.lower() if program.ignores_case else name: ours for name, ours in names.items()}
        self.inputs: dict[str, Term] = {}
        self.notes: list[str] = []
        self.assigned: list[tuple[Assignment, Term]] = []
        self._values: dict[str, Term] = {}
        self._examples: list[str] = []
        self._count = 0
        self._check_names(program)
        self._take_parameters(program.parameters or {})
        for assignment in program.assignments:
            with within(f"line {assignment.line}"):
                self._assign(assignment)
        if self._examples:
            self.notes.append(
                f"The file's own values of {', '.join(self._examples)} are taken as examples, and any other may stand "
                "in their place. To keep one, give it as name=value."
            )

    def _check_names(self, program: Program) -> None:
        present = {*(program.parameters or ())}
        present.update(name for one in program.assignments for name in (one.name, *names_in(one.value)))
        for theirs, ours in self.names.items():
            if theirs not in present:
                raise InputError(f"--name {theirs}: the file has no such name")
            outputs = [name for name in names_in(ours) if is_output(name)]
            if len(outputs) > 1:
                raise InputError(f"--name {theirs}: must stand for one output, not for {' and '.join(outputs)}")
            for name in set(names_in(ours)) - set(outputs):
                check_input_name(self.model, name)

    def _take_parameters(self, parameters: Mapping[str, Expression | None]) -> None:
        """One that is an input is given even if the function ignores it, and whatever its default."""
        for name in filter(self._is_input, parameters):
            self._read(name)
        for name, default in parameters.items():
            if default is not None and not self._is_input(name):
                self._values[name] = self._step(default, None)
                self.notes.append(f"The argument {name} is none of our inputs, so it has the function's default.")

    def _meaning(self, name: str) -> Expression:
        return self.names.get(name, Name(name))

    def _is_input(self, name: str) -> bool:
        return all(is_input(self.model, ours) for ours in names_in(self._meaning(name)))

    def _term(self, operation: str, *arguments: Term, detail: Any = None) -> Term:
        self._count += 1
        return Term(cast(Graph, None), self._count, operation, arguments, detail)

    def _ours(self, name: str) -> Term:
        if is_output(name):
            return self._term("output", detail=name)
        if name not in self.inputs:
            self.inputs[name] = self._term("input", detail=name)
            if name in self.weights:
                total = reduce(partial(self._term, "add"), [self._term("input", detail=one) for one in self.weights])
                self.inputs[name] = self._term("divide", self.inputs[name], total)
        return self.inputs[name]

    def _read(self, name: str) -> Term:
        if name not in self._values:
            if not self._is_input(name):
                try:
                    check_input_name(self.model, name)
                except InputError as error:
                    raise InputError(f'{error}. If it is your name for one, add --name "{name}=OURS"') from None
                raise InputError(f"{name} stands for an output, but is read before it is assigned")
            self._values[name] = self._step(self._meaning(name), None, in_our_names=True)
        return self._values[name]

    def _step(self, expression: Expression, line: int | None, in_our_names: bool = False) -> Term:
        if isinstance(expression, Number):
            return self._term("constant", detail=expression.value)
        if isinstance(expression, Name):
            return self._ours(expression.name) if in_our_names else self._read(expression.name)
        arguments = [self._step(argument, line, in_our_names) for argument in expression.arguments]
        return self._term(_RECORDED_AS.get(expression.function, expression.function), *arguments, detail=line)

    def _assign(self, assignment: Assignment) -> None:
        """A number given to an input that has no value yet is an example, or fixes a setting. All else is a step."""
        name, step = assignment.name, self._step(assignment.value, assignment.line)
        ours = names_in(meaning := self._meaning(name))
        is_new_input = self._is_input(name) and name not in self._values and self.pinned.keys().isdisjoint(ours)
        if is_new_input and not self.inputs.keys() >= set(ours) and not inputs_of(step):
            step, number = self._read(name), _rational(step)
            if isinstance(meaning, Name) and split_index(meaning.name)[0] in DEFAULTS and number is not None:
                self.pinned[meaning.name] = _setting(meaning.name, number)
            else:
                self._examples.append(name)
        self._values[name] = step
        self.assigned.append((assignment, step))

    def claims(self, wanted: Collection[str] | None) -> list[Claim]:
        """In the file's order. A name that --name gives to an output comes before the output's own."""
        claims: dict[str, Claim] = {}
        for name in dict.fromkeys(assignment.name for assignment, _ in self.assigned):
            for output in filter(is_output, names_in(self._meaning(name))):
                if output in claims and name in self.names and claims[output].name in self.names:
                    raise InputError(f"--name: {claims[output].name} and {name} both stand for {output}")
                if output not in claims or name in self.names:
                    meant = self._step(self._meaning(name), None, in_our_names=True)
                    if meant.operation != "output":
                        self.notes.append(
                            f"{name} is judged as the expression in {output} that --name gives, not as {output} itself."
                        )
                    claims[output] = Claim(output, name, self._values[name], meant)
        advice = 'Use our name (see loghr-exact explain), or add --name "THEIRS=OURS"'
        for output in wanted or ():
            if output not in claims:
                raise InputError(f"the file does not assign {output}. {advice}")
        if not claims:
            raise InputError(f"the file assigns none of our outputs, such as mean or prob_below. {advice}")
        return [claim for claim in claims.values() if wanted is None or claim.output in wanted]


def _setting(name: str, number: Fraction) -> Exact:
    domain = domain_of(name)
    word = next((word for word, code in domain.words if code == number), None)
    return domain.read(name, word or number)


def _rational(step: Term) -> Fraction | None:
    """Its value, if it is a short piece of arithmetic on numbers."""
    values: dict[Term, Fraction] = {}
    for term in in_order([step]):
        arguments = [values[argument] for argument in term.arguments]
        if term.is_constant:
            values[term] = term.detail
        elif term.operation in ARITHMETIC and len(values) < 12 and (term.operation != "divide" or arguments[1]):
            values[term] = ARITHMETIC[term.operation](*arguments)
        else:
            return None
    return values[step]


def shown(name: str, value: Exact) -> str:
    """An input's value as `eval` takes it: a word, a short decimal, or else a fraction."""
    if words := [word for word, code in domain_of(name).words if code == value]:
        return words[0]
    text = spell(value)
    return text if isinstance(value, float) or Fraction(text) == as_fraction(value) else str(value)
