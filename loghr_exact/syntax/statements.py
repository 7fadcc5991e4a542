"""Statements with branches and returns, as each language's reader gives them, turned into straight-line assignments."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from .functions import MISSING, ONE, ZERO, as_condition, as_number, call, where
from .limits import MOST_DEPTH, Unreadable, checked_constant, count_terms, quoted, too_deep
from .tree import Assignment, Call, Expression, Name, Program, names_in

Record: TypeAlias = list[tuple[str | None, Expression]]
"""The items of a list, vector, tuple or dict, with their names."""


@dataclass(frozen=True)
class Assign:
    """All the values are computed before any is assigned."""

    values: Mapping[str, Expression]
    line: int


@dataclass(frozen=True)
class Collect:
    """Results gathered under one name, which is read only at the end."""

    name: str
    record: Record
    line: int


@dataclass(frozen=True)
class If:
    condition: Expression
    yes: Sequence["Statement"]
    no: Sequence["Statement"]
    line: int


@dataclass(frozen=True)
class Return:
    value: Expression | Record
    line: int


@dataclass(frozen=True)
class Stop:
    """An error that the user raises. Where it is reached, there are no results."""

    line: int


Statement: TypeAlias = Assign | Collect | If | Return | Stop
_STOPPED = "stopped#"


@dataclass(frozen=True)
class Function:
    name: str
    parameters: dict[str, Expression | None]
    body: Sequence[Statement]
    line: int


def every_statement(statements: Sequence[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        if isinstance(statement, If):
            yield from every_statement([*statement.yes, *statement.no])


def assigned_names(statements: Sequence[Statement]) -> set[str]:
    return {name for each in every_statement(statements) if isinstance(each, Assign) for name in each.values}


def substituted(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, Call):
        return Call(expression.function, tuple(substituted(argument, values) for argument in expression.arguments))
    return values.get(expression.name, expression) if isinstance(expression, Name) else expression


def bare_program(statements: Sequence[Statement], ignores_case: bool = False) -> Program:
    return Program(_Straightener({}).assignments_of(statements), None, ignores_case)


def constants_of(statements: Sequence[Statement]) -> dict[str, Expression]:
    """What is assigned in front of a function, each written out in numbers."""
    constants: dict[str, Expression] = {}
    for step in bare_program(statements).assignments:
        constants[step.name] = resolved(step.value, constants, step.line)
    return constants


def function_program(function: Function, constants: Mapping[str, Expression]) -> Program:
    """A default may read the constants and the other parameters."""
    scope = {**constants, **{name: Name(name) for name in function.parameters}}
    defaults = {
        name: None if default is None else resolved(as_number(default), scope, function.line)
        for name, default in function.parameters.items()
    }
    for default in filter(None, defaults.values()):
        checked_constant(default, {}, function.line)
    body = [*function.body, Return([], function.line)]  # A branch that runs off the end returns nothing.
    return Program(_Straightener(scope, function).assignments_of(body), defaults)


def resolved(expression: Expression, scope: Mapping[str, Expression], line: int) -> Expression:
    count_terms(expression, line)
    for name in names_in(expression):
        if name not in scope:
            raise Unreadable(line, f"{quoted(name)} is no parameter of the function, and has no value here")
    result = substituted(expression, scope)
    count_terms(result, line)
    return result


class _Straightener:
    """Within a branch, each assignment goes to an invented step. After it, `where` chooses between those steps."""

    def __init__(self, scope: Mapping[str, Expression], function: Function | None = None) -> None:
        self.function = function
        self.scope = {**scope, _STOPPED: ZERO}
        """What stands for each of the user's names at this point."""
        self.inputs: dict[str, Expression] = {}
        self.assignments: list[Assignment] = []
        self.constants: dict[str, float] = {}
        """For every step so far, its rough value if it is a constant."""
        self.depth = self.terms = 0
        self.numbers = count(1)
        self.results: set[str] | None = None
        returns = [
            each.value for each in every_statement(function.body if function else ()) if isinstance(each, Return)
        ]
        self.returned_name = [value.name for value in returns if isinstance(value, Name)][-1:]
        """The last name that is returned alone, if any is."""

    def assignments_of(self, statements: Sequence[Statement]) -> tuple[Assignment, ...]:
        self._run(statements)
        if self.scope[_STOPPED] != ZERO:
            goes_on = call("equal", self.scope[_STOPPED], ZERO)
            for name, line in {step.name: step.line for step in self.assignments if "#" not in step.name}.items():
                self._emit(name, where(goes_on, Name(name), MISSING), line)
        return tuple(self.assignments)

    def _run(self, statements: Sequence[Statement]) -> None:
        for done, statement in enumerate(statements, 1):
            line = statement.line
            self.terms = count_terms(ZERO, line, self.terms)  # Every statement counts, even one that assigns nothing.
            match statement:
                case Assign(values):
                    self._assign_users(values, line)
                case Stop():
                    return self._assign({_STOPPED: ONE}, line)
                case Return(value):
                    return self._return(value, line)
                case Collect(name, record):
                    return self._collect(name, record, statements[done:], line)
                case If(condition, yes, no) if _may_end([statement]):
                    return self._branch(condition, [*yes, *statements[done:]], [*no, *statements[done:]], line)
                case If(condition, yes, no):
                    self._branch(condition, yes, no, line)
        return None

    def _collect(self, name: str, record: Record, rest: Sequence[Statement], line: int) -> None:
        is_last = bool(rest) and rest[0] == Return(Name(name), rest[0].line) if self.function else not rest
        if not is_last or name in self.scope:
            raise Unreadable(line, f"{quoted(name)} holds several values, which is read only for the final results")
        self._return(record, line)

    def _return(self, value: Expression | Record, line: int) -> None:
        """A lone value takes the function's name. Beside `return(mean)`, another branch's value is `mean` too."""
        also: dict[str, Expression] = {}
        if not isinstance(value, list):
            also = dict.fromkeys(self.returned_name, value)
            value = [(self.function.name if self.function else None, value)]
        results: dict[str, Expression] = {}
        for name, item in value:
            if name is None and not isinstance(item, Name):
                raise Unreadable(line, "a result has no name; assign it to one first")
            name = item.name if name is None and isinstance(item, Name) else str(name)
            if name in results:
                raise Unreadable(line, f"two results are named {quoted(name)}")
            results[name] = item
        if self.results not in (None, results.keys()):
            raise Unreadable(line, "the function does not return the same names in every branch")
        self.results = set(results)
        results |= {name: item for name, item in also.items() if item != Name(name)}
        self._assign_users({name: item for name, item in results.items() if not self._is_step(name, item)}, line)

    def _is_step(self, name: str, value: Expression) -> bool:
        return value == Name(name) and name in self.constants

    def _assign_users(self, values: Mapping[str, Expression], line: int) -> None:
        for name in values:
            if "#" in name or not name:
                raise Unreadable(line, f"{quoted(name)} is not read as a name")
        self._assign({name: self._read(as_number(value), line) for name, value in values.items()}, line)

    def _read(self, expression: Expression, line: int) -> Expression:
        count_terms(expression, line)
        if not self.function:
            self.inputs |= {name: Name(name) for name in names_in(expression) if name not in self.scope}
        return resolved(expression, ChainMap(self.scope, self.inputs), line)

    def _assign(self, values: Mapping[str, Expression], line: int) -> None:
        if not self.depth:  # One at a time, a later value would see the new value of an earlier name.
            read_later: set[str] = set()
            old_values: dict[str, Expression] = {}
            for name, value in reversed(list(values.items())):
                if name in read_later:
                    old_values[name] = self._emit(self._invent(name), Name(name), line)
                read_later.update(names_in(value))
            values = {name: substituted(value, old_values) for name, value in values.items()}
        for name, value in values.items():
            self.scope[name] = self._emit(self._invent(name) if self.depth else name, value, line)

    def _branch(self, condition: Expression, yes: Sequence[Statement], no: Sequence[Statement], line: int) -> None:
        condition = self._read(as_condition(condition), line)
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise too_deep(line)
        before, ends = self.scope, []
        for statements in (yes, no):
            self.scope = dict(before)
            self._run(statements)
            ends.append(self.scope)
        self.scope = before
        self.depth -= 1
        changed = [name for name in ends[0] | ends[1] if ends[0].get(name) is not ends[1].get(name)]
        merged = {
            name: where(condition, *(end.get(name) or self.inputs.get(name, MISSING) for end in ends))
            for name in changed
        }
        for value in merged.values():
            count_terms(value, line)
        self._assign(merged, line)

    def _invent(self, name: str) -> str:
        return f"{name.rstrip('#')}#{next(self.numbers)}"

    def _emit(self, name: str, value: Expression, line: int) -> Name:
        self.terms = count_terms(value, line, self.terms)
        self.constants[name] = checked_constant(value, self.constants, line)
        self.assignments.append(Assignment(name, value, line))
        return Name(name)


def _may_end(statements: Sequence[Statement]) -> bool:
    return any(isinstance(statement, Return | Collect) for statement in every_statement(statements))
