"""The exact algebra within one case, in which every sign that matters is known.

A sign is deduced where a rule gives it. Otherwise the case is split in three: negative, zero and positive. Some of
those cases may be empty, which only leaves more to prove. A root or a log is taken of positive factors alone.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import fmpz

from .exact_algebra import ONE, ZERO, Algebra, Polynomial, Ratio, Unknown, whole

MOST_TERMS, MOST_DEGREE, MOST_BITS = 20_000, 200, 20_000
_MOST_PRODUCTS = 2_000_000
"""Of two terms, in one multiplication. Each may take about 150 bytes."""
_LONGEST_FACTORED, _HIGHEST_FACTORED = 100, 40
_TOO_LARGE = "the algebra grows past its limit of size"


def check_size(*ratios: Ratio, to_add: bool = False) -> None:
    """Refuse a ratio that is too large to keep, or two that are too large to multiply or to add."""
    parts = [part for ratio in ratios for part in (ratio.above, ratio.below)]
    products = math.prod(len(ratio.above) + len(ratio.below) for ratio in ratios)
    if to_add and products > _MOST_PRODUCTS:  # Each is multiplied only by the divisors that it lacks.
        common = ratios[0].below.gcd(ratios[1].below)
        pairs = ratios, ratios[::-1]
        products = sum((len(one.above) + len(one.below)) * len(other.below / common) for one, other in pairs)
    if (
        products > _MOST_PRODUCTS
        or max(map(len, parts)) > MOST_TERMS
        or max(part.total_degree() for part in parts) > MOST_DEGREE
        or max(number.bit_length() for part in parts for number in part.coeffs()) > MOST_BITS
    ):
        raise OverflowError(_TOO_LARGE)


class _Keyed:
    """A polynomial as the key of a cache."""

    def __init__(self, polynomial: Polynomial) -> None:
        self.polynomial = polynomial

    def __hash__(self) -> int:
        return hash(str(self.polynomial))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and self.polynomial == other.polynomial


@lru_cache(maxsize=128)  # Every case factors much the same polynomials.
def _factored(key: _Keyed) -> tuple[int, list[tuple[Polynomial, int]]]:
    """A whole number and powers of polynomials. A long one is split only as far as that is quick."""
    number, parts = key.polynomial.factor_squarefree()
    factors = []
    for part, power in parts:
        is_short = len(part) <= _LONGEST_FACTORED and 1 < part.total_degree() <= _HIGHEST_FACTORED
        unit, smaller = part.factor() if is_short else (1, [(part, 1)])
        number *= unit**power
        factors += [(factor, int(power * times)) for factor, times in smaller]
    return int(number), factors


class SignedAlgebra(Algebra):
    """At each split it takes the sign that `script` has next, and after that 1."""

    def __init__(self, script: Sequence[int] = ()) -> None:
        super().__init__()
        self.script = script
        self.splits: list[tuple[Ratio, int]] = []
        """What this case assumes: each polynomial, and its sign."""
        self._shares: set[int] = set()
        """The unknowns that lie between 0 and 1."""
        self._signs: dict[str, int] = {}
        self._signed: list[tuple[Ratio, int]] = []
        self._roots: list[tuple[Ratio, Ratio]] = []
        self._logs: list[tuple[Ratio, Ratio]] = []

    def new(
        self, kind: str, *arguments: Ratio, positive: bool = False, variables: frozenset[str] | None = None
    ) -> Ratio:
        value = super().new(kind, *arguments, positive=positive, variables=variables)
        return self.as_share(value) if kind == "norm_cdf" else value

    def in_case(self, script: Sequence[int]) -> "SignedAlgebra":
        """A copy, which shares only what never changes. This one must have made no split."""
        assert not self.splits
        other = copy.copy(self)
        vars(other).update({name: _with_own_containers(value) for name, value in vars(self).items()}, script=script)
        return other

    def as_share(self, unknown: Ratio) -> Ratio:
        self._shares |= unknown.indices
        return unknown

    def other_scripts(self) -> Iterator[list[int]]:
        """The cases that this one was the first to split off."""
        signs = [sign for _, sign in self.splits]
        return ([*signs[:place], sign] for place in range(len(self.script), len(signs)) for sign in (0, -1))

    def sign(self, ratio: Ratio) -> int:
        sign = self.known_sign(ratio)
        if sign is None:
            earlier = ((other * turn, known * turn) for other, known in self._signed[::-1] for turn in (1, -1))
            sign = next((known for other, known in earlier if self._vanishes(ratio, other)), None)
        if sign is None:
            sign = self._sign(ratio, may_split=True)
            assert sign is not None
            self._signed.append((ratio, sign))
        return sign

    def known_sign(self, ratio: Ratio) -> int | None:
        return self._sign(ratio, may_split=False)

    def _sign(self, ratio: Ratio, may_split: bool) -> int | None:
        ratio = self.simplified(ratio)
        if ratio.above.is_zero():
            return 0
        signs: list[int | None] = []
        for polynomial in (ratio.above, ratio.below):
            if plain := self._plain_sign(polynomial):
                signs.append(plain)
                continue
            number, parts = _factored(_Keyed(polynomial))
            signs.append(1 if number > 0 else -1)
            for part, power in parts:
                sign = self._sign_of_factor(part, may_split)
                if sign == 0:  # In the divisor, which is never 0, this makes the case empty. Then any answer will do.
                    return 0
                signs.append(sign and sign**power)
        return None if None in signs else math.prod(sign for sign in signs if sign)

    def _sign_of_factor(self, factor: Polynomial, may_split: bool) -> int | None:
        if (text := str(factor)) not in self._signs:
            sign = self._plain_sign(factor) or self._sign_without_roots(factor)
            if sign is None and (simpler := self._with_the_same_sign(whole(factor))):
                sign = self._sign(simpler, may_split)
            if sign is None:
                if not may_split:
                    return None
                sign = self.script[len(self.splits)] if len(self.splits) < len(self.script) else 1
                self.splits.append((whole(factor), sign))
            self._signs[text] = sign
        return self._signs[text]

    def _plain_sign(self, polynomial: Polynomial) -> int | None:
        """The sign that all its terms have, once each share is written as odds / (1 + odds)."""
        indices = whole(polynomial).indices
        if all(self.unknowns[index].positive for index in indices):
            for index in (None, *(indices & self._shares)):
                if index is not None:
                    odds, powers = self.unknowns[index].value.above, self._by_power(polynomial, index)
                    polynomial = sum(c * odds**k * (1 + odds) ** (len(powers) - 1 - k) for k, c in enumerate(powers))
                if len(signs := {1 if number > 0 else -1 for number in polynomial.coeffs()}) == 1:
                    return signs.pop()
                if len(polynomial) > MOST_TERMS:
                    break
        return None

    def _by_power(self, polynomial: Polynomial, index: int) -> list[Polynomial]:
        """Its coefficients as a polynomial in one unknown, from the constant upwards."""
        powers = []
        while not polynomial.is_zero():
            powers.append(polynomial.subs({index: 0}))
            polynomial = (polynomial - powers[-1]) / self.unknowns[index].value.above
        return powers

    def _sign_without_roots(self, factor: Polynomial) -> int | None:
        """That of a short quadratic, such as a variance plus a squared gap, whose discriminant is negative."""
        real = [index for index in whole(factor).indices if not self.unknowns[index].positive]
        if real and len(factor) <= _LONGEST_FACTORED and len(powers := self._by_power(factor, min(real))) == 3:
            c, b, a = map(whole, powers)
            if self.known_sign(b * b - a * c * 4) == -1:
                return self.known_sign(a)
        return None

    def _with_the_same_sign(self, factor: Ratio) -> Ratio | None:
        """With one function fewer, since exp, log, Φ and Φ⁻¹ all rise."""
        unknowns = {index: self.unknowns[index] for index in factor.indices}
        kinds = {unknown.kind for unknown in unknowns.values()}
        if factor.above.total_degree() == 1 and kinds == {"log"}:
            exponential = self.exp(factor) if len(factor.above) == len(unknowns) else None
            return exponential and exponential - 1
        if factor.above.total_degree() == 1 and kinds == {"norm_ppf"} and len(factor.above) == len(unknowns) <= 2:
            slopes = {index: factor.partial(index) for index in unknowns}
            if len({abs(slope.above.leading_coefficient()) for slope in slopes.values()}) == 1:
                return sum(((unknowns[i].arguments[0] - ONE / 2) * slope for i, slope in slopes.items()), ZERO)
        if len(cdfs := self.of_kind("norm_cdf", factor)) == 1 and cdfs[0] == min(unknowns):
            slope, (z,) = factor.partial(cdfs[0]), unknowns[cdfs[0]].arguments
            if not slope.indices:
                tail = -factor.at(cdfs[0], 0) / slope
                if self.known_sign(tail) == 1 == self.known_sign(ONE - tail):
                    return (z - self.norm_ppf(tail)) * slope
        if self.of_kind("exp", factor) and len(factor.above) == 2:
            one, other = (whole(factor.above.context().from_dict({power: c})) for power, c in factor.above.terms())
            if self.is_positive(one) and self.is_positive(-other):
                return self.log(one) - self.log(-other)
        return None

    def _factors(self, ratio: Ratio) -> list[tuple[Ratio, int]]:
        """A positive ratio is the product of its factors' absolute values."""
        ratio, numbers, parts, sign = self.simplified(ratio), [], [], 1
        self._signed.append((ratio, 1))
        for polynomial, side in ((ratio.above, 1), (ratio.below, -1)):
            number, powers = _factored(_Keyed(polynomial))
            numbers += [(Ratio.of(int(p)), side * int(power)) for p, power in fmpz(abs(number)).factor_smooth()]
            parts += [(part, side * power) for part, power in powers]
            sign *= 1 if number > 0 else -1
        # The odd powers multiply to a positive number, so the last whose sign is open needs no split.
        odd = [part for part, power in parts if power % 2]
        if undecided := [part for part in odd if self._sign_of_factor(part, may_split=False) is None]:
            last = max(undecided, key=len)
            others = [self._sign_of_factor(part, may_split=True) or 1 for part in odd if part is not last]
            self._signs.setdefault(str(last), sign * math.prod(others))
        # A factor of a positive number is not 0, so a case that says it is has no inputs.
        signs = [self._sign_of_factor(part, may_split=True) or 1 for part, _ in parts]
        return numbers + [(whole(part) * sign, power) for (part, power), sign in zip(parts, signs, strict=True)]

    # Beside a root, one number has several forms, which factor differently. So equal arguments are looked for first.

    def sqrt(self, ratio: Ratio) -> Ratio:
        return self._recalled(self._roots, ratio) or _kept(self._roots, ratio, super().sqrt(ratio))

    def log(self, ratio: Ratio) -> Ratio:
        return self._recalled(self._logs, ratio) or _kept(self._logs, ratio, super().log(ratio))

    def _recalled(self, known: list[tuple[Ratio, Ratio]], ratio: Ratio) -> Ratio | None:
        return next((value for argument, value in known if self._vanishes(argument, ratio)), None)

    def _as_sum_of_known_exponents(self, exponent: Ratio) -> list[tuple[Unknown, Fraction]] | None:
        for known in self._by_kind["exp"]:
            for sign in (1, -1):
                if self._vanishes(known.arguments[0] * sign, exponent):
                    return [(known, Fraction(sign))]
        return super()._as_sum_of_known_exponents(exponent)

    def _alike(self, z: Ratio) -> list[tuple[Ratio, Ratio]]:
        return self._normal_cdfs["all"]

    def norm_ppf(self, probability: Ratio) -> Ratio:
        for z, value in self._alike(probability):
            for sign, tail in ((1, value), (-1, ONE - value)):
                if self._vanishes(tail, probability):
                    return z * sign
        return super().norm_ppf(probability)

    def power(self, base: Ratio, exponent: Fraction) -> Ratio:
        if exponent.denominator > MOST_DEGREE or abs(exponent) > MOST_DEGREE:
            raise OverflowError(_TOO_LARGE)
        if exponent.denominator > 1:
            return super().power(base, exponent)
        result = ONE
        for _ in range(abs(int(exponent))):
            check_size(result, base)
            result *= base
        return result if exponent > 0 else ONE / result

    def _vanishes(self, one: Ratio, other: Ratio) -> bool:
        if one.above == other.above and one.below == other.below:
            return True
        check_size(one, other, to_add=True)
        return super()._vanishes(one, other)

    def are_equal(self, one: Ratio, other: Ratio) -> bool:
        """Outright, or by what this case takes to be 0."""
        has_zeros = any(sign == 0 for _, sign in self.splits)
        return self.equal(one, other) or (has_zeros and self.known_sign(one - other) == 0)


def _with_own_containers(value: Any) -> Any:
    own = copy.copy(value)
    if isinstance(own, dict):
        own.update({key: list(item) for key, item in value.items() if isinstance(item, list)})
    return own


def _kept(known: list[tuple[Ratio, Ratio]], argument: Ratio, value: Ratio) -> Ratio:
    known.append((argument, value))
    return value
