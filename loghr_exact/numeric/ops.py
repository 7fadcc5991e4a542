"""What a number system offers. Kernels and the engine are written against this alone."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from ..errors import InputError
from .given import spell

Num: TypeAlias = Any
"""A number of whichever system is at work: a rational, a ball, a float, or an array of balls or floats."""
Function: TypeAlias = Callable[[Num], Num]


class Undecided(ArithmeticError):
    """The working precision is too low to go on."""


class TooClose(Undecided):
    """The calculation went well, but its result cannot yet be told from 0 or from a tie."""


class Recording(Protocol):
    """What only the number system that records is told. The others compute these things instead."""

    def name_steps(self, kernel: str, steps: Mapping[str, Any]) -> None:
        """A kernel has run, with these arguments and steps."""

    def root(self, equation: Callable[[Num], tuple[Num, Num]], guess: Sequence[Num]) -> Num:
        """Where an increasing function, given with its slope, is 0."""

    def rule(self, variable: str, edges: Any, columns_at: Callable[[Any], list[Any]], *reach: Any) -> Any:
        """A quadrature rule whose integrals keep their integrands."""

    def whole_root(self, function: Callable[[Num], Num], found: Num) -> Num:
        """The whole number from which a function stays at 0 or above, which a scan in floats has found."""


class Ops:
    """The methods here suit one number at a time; the array systems replace them."""

    rigorous = False
    """Whether each number carries a bound on its error."""
    recorder: Recording | None = None
    zero: Num = 0.0
    one: Num = 1.0
    pi: Num = math.pi
    nan: Num = math.nan
    epsilon: Num = 1e-14
    """The relative step at which a root search ends."""
    tiny: Num = 1e-290
    """Below this a number has begun to underflow."""
    search_steps = 200

    cast: Function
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
    log_blend: Callable[[Num, Num], Num]

    @property
    def wide(self) -> Any:
        """The same numbers in NumPy arrays, for quadrature nodes."""
        raise NotImplementedError

    def from_wide(self, array: Any) -> Num:
        return self.cast(array.item())

    def holds(self, condition: Num) -> bool:
        """A condition to branch on. Rows of an array that disagree are evaluated apart."""
        return bool(condition)

    def every(self, condition: Num) -> bool:
        return bool(condition)

    def same(self, one: Num, other: Num) -> bool:
        """Whether two numbers are known to be equal."""
        return one is other or self.every(one == other)

    def where(self, condition: Num, yes: Num, no: Num) -> Num:
        return yes if condition else no

    def choose(self, condition: Num, yes: Callable[[], Num], no: Callable[[], Num]) -> Num:
        """`where`, computing only what is needed."""
        return yes() if condition else no()

    def require(self, condition: Num, message: str, *values: Num) -> None:
        """Refuse inputs that do not fit together. `message` has a {} for each value."""
        if not condition:
            raise InputError(message.format(*map(spell, values)))

    def check_sign(self, x: Num, noise: float, scale: Num = 1) -> None:
        """Give up on a float that is within its noise, a share of `scale`, of 0. The exact path will decide."""
        if not self.rigorous and not self.holds(abs(x) > noise * scale):
            raise Undecided

    def check_resolves(self, locations: Sequence[Num], variances: Sequence[Num]) -> None:
        """Give up on floats whose locations are so many sd from 0 that a difference of two loses its digits."""

    def maximum(self, one: Num, other: Num) -> Num:
        return other if other > one else one

    def minimum(self, one: Num, other: Num) -> Num:
        return other if other < one else one

    def sign(self, x: Num) -> Num:
        return (x > 0) - (x < 0)

    def is_nan(self, x: Num) -> Num:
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

    def hazard_ratio(self, log_hr: Num) -> Num:
        """exp, held at ±1e19. No result type holds more, and beyond that a ball could not even say so."""
        most = self.one * 10**19
        return self.exp(self.maximum(-most, self.minimum(log_hr, most)))


def convert(ops: Ops, value: Any) -> Any:
    """A number, or an object made of numbers, in another system."""
    return value.converted(ops) if hasattr(value, "converted") else ops.cast(value)
