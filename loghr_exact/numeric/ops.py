"""What a number system offers. Kernels and the engine are written against this alone."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

from ..errors import InputError
from .given import spell

if TYPE_CHECKING:  # This loads NumPy, which closed forms do without.
    from .wide import Array, WideOps

PEAK_DENSITY = NormalDist().pdf(0)
_LARGEST_LOG_HR = 10**19
"""No result type holds the exp of more, and beyond it a ball could not even say so."""


class Condition(Protocol):
    """What a comparison gives: a bool, an array of them, or a recorded comparison."""

    def __and__(self, other: Any, /) -> "Condition": ...
    def __rand__(self, other: Any, /) -> "Condition": ...
    def __or__(self, other: Any, /) -> "Condition": ...
    def __ror__(self, other: Any, /) -> "Condition": ...


class Num(Protocol):
    """A number of whichever system is at work: a rational, a ball, a float, an array of them, or a recorded term.

    The other operand is left open, since each of these types accepts its own kind only.
    """

    def __add__(self, other: Any, /) -> "Num": ...
    def __radd__(self, other: Any, /) -> "Num": ...
    def __sub__(self, other: Any, /) -> "Num": ...
    def __rsub__(self, other: Any, /) -> "Num": ...
    def __mul__(self, other: Any, /) -> "Num": ...
    def __rmul__(self, other: Any, /) -> "Num": ...
    def __truediv__(self, other: Any, /) -> "Num": ...
    def __rtruediv__(self, other: Any, /) -> "Num": ...
    def __neg__(self) -> "Num": ...
    def __abs__(self) -> "Num": ...
    def __float__(self) -> float: ...
    def __lt__(self, other: Any, /) -> Condition: ...
    def __le__(self, other: Any, /) -> Condition: ...
    def __gt__(self, other: Any, /) -> Condition: ...
    def __ge__(self, other: Any, /) -> Condition: ...


Function: TypeAlias = Callable[[Num], Num]


class Undecided(ArithmeticError):
    """The working precision is too low to go on."""


class TooClose(Undecided):
    """The calculation went well, but its result cannot yet be told from 0 or from a tie."""


class Recording(Protocol):
    """What only the number system that records is told. The others compute these things instead.

    What it is told of integrals stands with them: `RecordsRules` and `RecordsGrids`.
    """

    def name_steps(self, kernel: str, steps: Mapping[str, Any]) -> None:
        """A kernel has run, with these arguments and steps."""

    def label(self, **steps: Num | Condition) -> None:
        """The engine's own names for steps that no kernel names."""

    def root(self, equation: Callable[[Num], tuple[Num, Num]], guess: Sequence[Num]) -> Num:
        """Where an increasing function, given with its slope, is 0."""

    def found_root(self, function: Function, found: Num) -> Num:
        """The number, which floats have found, at which a function without a known slope changes sign."""

    def least_squares(self, judgements: Sequence[Num]) -> tuple[Num, Num]:
        """The mean and sd of the normal that best fits hr_1, p_1, hr_2, p_2 and so on."""


class Ops(ABC):
    """Every system has all of this, as tests/test_number_systems.py checks.

    The methods here suit one number at a time; the array systems replace them.
    """

    rigorous = False
    """Whether each number carries a bound on its error."""
    is_retry = False
    """Whether a try at a lower precision has failed, so that no shortcut should cost digits."""
    recorder: Recording | None = None
    gauss_order = 0
    """Above 0, a continuous prior is integrated by its own Gauss rule of so many nodes, and not by panels."""
    leeway = 1
    """How many times larger its rounding errors may be than 12 digits allow: 10 where only 11 are promised."""
    zero: Num = 0.0
    one: Num = 1.0
    pi: Num = math.pi
    nan: Num = math.nan
    epsilon: Num = 1e-14
    """The relative step at which a root search ends: about 50 roundings, which a sum of tails may have gathered."""
    tiny: Num = 1e-290
    """Below this, a product with a rounding error has begun to underflow."""
    search_steps = 200
    """Enough to step out over the range of a double, and then to halve down to its last bit."""

    # Each system binds these to its library's own functions, which spares a Python call at every step.
    cast: Function
    """Any number, as one of this system."""
    exp: Function
    expm1: Function
    log: Function
    log1p: Function
    sqrt: Function
    norm_pdf: Function
    norm_cdf: Function
    norm_logcdf: Function
    norm_ppf: Function
    log_gamma_rest: Function
    """log Γ(a) - a log a + a."""

    @property
    @abstractmethod
    def wide(self) -> "WideOps":
        """The same numbers in NumPy arrays, for quadrature nodes."""

    def from_wide(self, array: "Array") -> Num:
        return self.cast(array.item())

    def holds(self, condition: Condition) -> bool:
        """A condition to branch on. Rows of an array that disagree are evaluated apart.

        A comparison of balls is true only where it is certain, so one that is undecided is false both ways. Use this
        on exact inputs, or where either branch is right. Otherwise use `exceeds` or `sign`, which never guess.
        """
        return bool(condition)

    def exceeds(self, one: Num, other: Num) -> bool:
        """Whether one > other, where the result hangs on it. Balls that overlap ask for more precision."""
        return self.holds(self.sign(one - other) > 0 if self.rigorous else one > other)

    def some(self, condition: Condition) -> bool:
        """Whether a condition is certain, in any row."""
        return bool(condition)

    def every(self, condition: Condition) -> bool:
        """Whether a condition is certain, in every row."""
        return bool(condition)

    def same(self, one: Num, other: Num) -> bool:
        """Whether two numbers are known to be equal."""
        return one is other or self.every(one == other)

    def where(self, condition: Condition, yes: Num, no: Num) -> Num:
        return yes if condition else no

    def choose(self, condition: Condition, yes: Callable[[], Num], no: Callable[[], Num]) -> Num:
        """`where`, computing only what is needed."""
        return yes() if condition else no()

    def require(self, condition: Condition, message: str, *values: Num) -> None:
        """Refuse inputs that do not fit together. `message` has a {} for each value."""
        if not condition:
            raise InputError(message.format(*map(spell, values)))

    def check_sign(self, x: Num, noise: float, scale: Num = 1) -> None:
        """Give up on a float that is within its noise, a share of `scale`, of 0. The exact path will decide."""
        if not self.rigorous and not self.holds(abs(x) > noise * scale):
            raise Undecided

    def check_resolves(self, locations: Sequence[Num], variances: Sequence[Num]) -> None:  # noqa: B027
        """Give up on floats whose locations are so many sd from 0 that a difference of two loses its digits."""

    def maximum(self, one: Num, other: Num) -> Num:
        return other if other > one else one

    def minimum(self, one: Num, other: Num) -> Num:
        return other if other < one else one

    def sign(self, x: Num) -> Num:
        return 1 if x > 0 else -1 if x < 0 else 0

    def is_nan(self, x: Num) -> Condition:
        return x != x

    def point(self, x: Num) -> Num:
        """The number without its error bound."""
        return x

    def quotient(self, above: Num, below: Num) -> Num:
        """Division that does not raise on 0."""
        return above / below

    def probability(self, x: Num) -> Num:
        """A sum of probabilities, kept from rounding past 1."""
        return x

    def log_blend(self, share: Num, x: Num) -> Num:
        """log(1 - share + share · exp x)."""
        return self.log1p(share * self.expm1(x))

    def hazard_ratio(self, log_hr: Num) -> Num:
        """exp, with its argument held within what a result can show."""
        most = self.one * _LARGEST_LOG_HR
        return self.exp(self.maximum(-most, self.minimum(log_hr, most)))


class MadeOfNumbers(Protocol):
    def converted(self, ops: Ops) -> Self: ...


Argument: TypeAlias = Num | MadeOfNumbers


def convert(ops: Ops, value: Argument) -> Argument:
    """A number, or an object made of numbers, in another system."""
    return value.converted(ops) if hasattr(value, "converted") else ops.cast(value)
