"""The value of an expression, and the expression that undoes it."""

from collections.abc import Callable, Mapping

from flint import fmpq

from ..errors import InputError, UndefinedError
from ..numeric.ops import Num, Ops
from ..recording.terms import ARITHMETIC
from .functions import ONE, TWO, ZERO, call
from .limits import LARGEST_EXPONENT
from .tree import Call, Expression, Name, Number, occurrences

_OPERATORS: dict[str, Callable[..., Num]] = {**ARITHMETIC, "positive": lambda x: x}
_SIGNS_OF_DIFFERENCE = {"less": (-1,), "less_equal": (-1, 0), "equal": (0,)}


def evaluate(expression: Expression, values: Mapping[str, Num], ops: Ops) -> Num:
    """Its value at one point. Where it has none, this raises `UndefinedError`; balls that cannot tell, `Undecided`."""
    match expression:
        case Number(value):
            return fmpq(value.numerator, value.denominator) if ops.rigorous else ops.cast(float(value))
        case Name(name):
            return values[name]
        case Call("pi"):
            return ops.pi
        case Call("where", (condition, yes, no)):
            return evaluate(yes if _holds(condition, values, ops) else no, values, ops)
    function = expression.function
    arguments = [evaluate(argument, values, ops) for argument in expression.arguments]
    if not _is_defined(function, arguments, ops):
        raise UndefinedError(f"{function} has no value at {', '.join(f'{float(each):g}' for each in arguments)}")
    if function == "power":
        return _power(arguments[0], arguments[1], ops)
    result: Num = (_OPERATORS.get(function) or getattr(ops, function))(*arguments)
    return result


def _holds(condition: Expression, values: Mapping[str, Num], ops: Ops) -> bool:
    assert isinstance(condition, Call)
    if condition.function in _SIGNS_OF_DIFFERENCE:
        left, right = (evaluate(argument, values, ops) for argument in condition.arguments)
        return ops.sign(left - right) in _SIGNS_OF_DIFFERENCE[condition.function]
    truths = (_holds(argument, values, ops) for argument in condition.arguments)
    return all(truths) if condition.function == "both" else any(truths) == (condition.function == "either")


def _is_defined(function: str, arguments: list[Num], ops: Ops) -> bool:
    match function:
        case "divide":
            return ops.sign(arguments[1]) != 0
        case "log" | "positive":
            return ops.exceeds(arguments[0], ops.zero)
        case "log1p":
            return ops.exceeds(arguments[0], -ops.one)
        case "sqrt":
            return not ops.exceeds(ops.zero, arguments[0])
        case "norm_ppf":
            return ops.exceeds(arguments[0], ops.zero) and ops.exceeds(ops.one, arguments[0])
    return function != "missing"


def _power(base: Num, exponent: Num, ops: Ops) -> Num:
    whole = round(float(exponent)) if abs(float(exponent)) <= LARGEST_EXPONENT else 0
    if exponent == whole and (whole >= 0 or ops.sign(base) != 0):
        result: Num = base**whole  # type: ignore[operator]
        return result
    if ops.exceeds(base, ops.zero):
        return ops.sqrt(base) if 2 * exponent == 1 else ops.exp(exponent * ops.log(base))
    if ops.sign(base) == 0 and ops.exceeds(exponent, ops.zero):
        return ops.zero
    if ops.sign(base) != 0:
        ops.sign(exponent - whole)  # A ball about a whole number asks for more precision here.
    raise UndefinedError(f"{float(base):g} to the power {float(exponent):g} has no value")


_INVERSES = {"exp": "log", "log": "exp", "expm1": "log1p", "log1p": "expm1", "negate": "negate", "positive": "positive"}
_INVERSES |= {"norm_cdf": "norm_ppf", "norm_ppf": "norm_cdf"}


def inverse(expression: Expression, name: str) -> Expression:
    """The expression's one name, in terms of its value, which is called `name`: 1 - w with "v" gives 1 - v.

    An even power is undone by its positive root, as suits an sd.
    """
    if len(list(occurrences(expression))) != 1:
        raise InputError(f"the expression for {name} can be undone only if it has one of our names, once")
    result: Expression = Name(name)
    while isinstance(expression, Call):
        place = next(place for place, argument in enumerate(expression.arguments) if any(occurrences(argument)))
        others = expression.arguments[:place] + expression.arguments[place + 1 :]
        undone = _undo(expression.function, place, others, result)
        if undone is None:
            raise InputError(f"the expression for {name} cannot be undone, because of its {expression.function}")
        expression, result = expression.arguments[place], undone
    return result


def _undo(function: str, place: int, others: tuple[Expression, ...], value: Expression) -> Expression | None:
    """The argument at `place`, from the other arguments and the function's value."""
    match function, place, others:
        case _, _, () if function in _INVERSES:
            return call(_INVERSES[function], value)
        case "sqrt", _, _:
            return call("power", value, TWO)
        case "add", _, (other,):
            return call("subtract", value, other)
        case "subtract", _, (other,):
            return call("subtract", other, value) if place else call("add", value, other)
        case "multiply", _, (other,) if other != ZERO:
            return call("divide", value, other)
        case "divide", _, (other,) if other != ZERO:
            return call("divide", other, value) if place else call("multiply", value, other)
        case "power", 0, (exponent,) if exponent != ZERO:
            return call("sqrt", value) if exponent == TWO else call("power", value, call("divide", ONE, exponent))
        case "power", 1, (base,) if base not in (ZERO, ONE):
            return call("divide", call("log", value), call("log", base))
    return None
