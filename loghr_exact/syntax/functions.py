"""The operators and functions that the three languages share, expanded into the few that a tree has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce

from .limits import Unreadable
from .tree import CONDITIONS, Call, Expression, Number

ZERO, ONE, TWO, TEN = (Number(Fraction(value)) for value in (0, 1, 2, 10))
PI, MISSING = Call("pi"), Call("missing")
EULER = Call("exp", (ONE,))
_ROOT_TWO = Call("sqrt", (TWO,))
_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}


def is_condition(value: Expression) -> bool:
    return isinstance(value, Call) and value.function in CONDITIONS


def as_number(value: Expression) -> Expression:
    """In all three languages, true counts as 1 and false as 0."""
    return Call("where", (value, ONE, ZERO)) if is_condition(value) else value


def as_condition(value: Expression) -> Expression:
    return value if is_condition(value) else Call("negation", (Call("equal", (value, ZERO)),))


def call(function: str, *arguments: Expression) -> Expression:
    is_logical = function in ("both", "either", "negation")
    return Call(function, tuple(map(as_condition if is_logical else as_number, arguments)))


def where(condition: Expression, yes: Expression, no: Expression) -> Expression:
    if isinstance(condition, Number):
        return yes if condition.value else no
    return Call("where", (as_condition(condition), as_number(yes), as_number(no)))


def operation(sign: str, left: Expression, right: Expression) -> Expression:
    """Arithmetic or a comparison, by the sign that Python has for it."""
    if sign in _ARITHMETIC:
        return call(_ARITHMETIC[sign], left, right)
    if sign == "!=":
        return call("negation", call("equal", left, right))
    if sign in (">", ">="):
        left, right = right, left
    return call("equal" if sign == "==" else "less_equal" if "=" in sign else "less", left, right)


def chain(signs: Sequence[str], operands: Sequence[Expression]) -> Expression:
    """a < b < c, as SAS and Python read it."""
    return fold("both", *map(operation, signs, operands, operands[1:]))


def fold(function: str, *arguments: Expression) -> Expression:
    return reduce(partial(call, function), arguments)


def logit(p: Expression) -> Expression:
    return call("log", call("divide", p, call("subtract", ONE, p)))


def inverse_logit(x: Expression) -> Expression:
    return call("divide", ONE, call("add", ONE, call("exp", call("negate", x))))


def logarithm(x: Expression, base: Expression = EULER) -> Expression:
    return call("log", x) if base is EULER else call("divide", call("log", x), call("log", base))


def _standardised(x: Expression, mean: Expression, sd: Expression) -> Expression:
    return _per_sd(x if mean == ZERO else call("subtract", x, mean), sd)


def _per_sd(x: Expression, sd: Expression) -> Expression:
    return x if sd == ONE else call("divide", x, call("positive", sd))


def normal_density(x: Expression, mean: Expression, sd: Expression, log: Expression = ZERO) -> Expression:
    density = _per_sd(call("norm_pdf", _standardised(x, mean, sd)), sd)
    return where(log, call("log", density), density)


@dataclass(frozen=True)
class Symmetric:
    """A distribution that is symmetric about its location, by the cdf and quantile of its standard form."""

    standard_cdf: Callable[[Expression], Expression]
    standard_quantile: Callable[[Expression], Expression]

    def tail(
        self, x: Expression, location: Expression, scale: Expression, lower: Expression = ONE, log: Expression = ZERO
    ) -> Expression:
        z = _standardised(x, location, scale)
        probability = self.standard_cdf(where(lower, z, call("negate", z)))
        return where(log, call("log", probability), probability)

    def quantile(
        self, p: Expression, location: Expression, scale: Expression, lower: Expression = ONE, log: Expression = ZERO
    ) -> Expression:
        z = self.standard_quantile(where(log, call("exp", p), p))
        z = where(lower, z, call("negate", z))
        distance = z if scale == ONE else call("multiply", call("positive", scale), z)
        return distance if location == ZERO else call("add", location, distance)


NORMAL = Symmetric(partial(call, "norm_cdf"), partial(call, "norm_ppf"))
LOGISTIC = Symmetric(inverse_logit, logit)


def erf(x: Expression) -> Expression:
    return call("subtract", erfc(call("negate", x)), ONE)


def erfc(x: Expression) -> Expression:
    return call("multiply", TWO, call("norm_cdf", call("negate", call("multiply", _ROOT_TWO, x))))


def erfinv(y: Expression) -> Expression:
    return call("divide", call("norm_ppf", call("divide", call("add", ONE, y), TWO)), _ROOT_TWO)


def erfcinv(y: Expression) -> Expression:
    return call("negate", call("divide", call("norm_ppf", call("divide", y, TWO)), _ROOT_TWO))


class Known:
    """A function as one language spells it. Its required parameters are words; the others come with their defaults."""

    def __init__(
        self, build: Callable[..., Expression], required: str = "x", optional: Mapping[str, Expression] | None = None
    ) -> None:
        self.build, self.defaults = build, optional or {}
        self.parameters = [*required.split(), *self.defaults]

    def __call__(
        self, name: str, line: int, unnamed: Sequence[Expression], named: Sequence[tuple[str, Expression]] = ()
    ) -> Expression:
        """Named arguments are matched first, and the others fill the places that are left."""
        given = dict(named)
        places = [parameter for parameter in self.parameters if parameter not in given]
        values = {**self.defaults, **given, **dict(zip(places, unnamed, strict=False))}
        if len(given) < len(named) or len(unnamed) > len(places) or values.keys() != set(self.parameters):
            raise Unreadable(line, f"these arguments are not read: {name} takes ({', '.join(self.parameters)})")
        return self.build(*(values[parameter] for parameter in self.parameters))


class Folded(Known):
    """A function of any number of unnamed arguments, such as max."""

    def __init__(self, function: str, least: int = 1) -> None:
        super().__init__(partial(fold, function), "")
        self.least = least

    def __call__(
        self, name: str, line: int, unnamed: Sequence[Expression], named: Sequence[tuple[str, Expression]] = ()
    ) -> Expression:
        if named or len(unnamed) < self.least:
            raise Unreadable(line, f"these arguments are not read: {name} takes {self.least} or more unnamed numbers")
        return self.build(*unnamed)


ELEMENTARY = {
    **{name: Known(partial(call, name)) for name in ("exp", "expm1", "log", "log1p", "sqrt", "abs")},
    "log2": Known(partial(logarithm, base=TWO)),
    "log10": Known(partial(logarithm, base=TEN)),
}
ERROR_FUNCTIONS = {function.__name__: Known(function) for function in (erf, erfc, erfinv, erfcinv)}
