"""Exact algebra on ratios of polynomials, in which a recorded calculation is compared with its definition.

Each input is an unknown, and so is each new exp, log, root, Φ or integral. These rules, and no others, relate them:
exp turns sums into products and log undoes it; (√a)² = a; Φ(−z) = 1 − Φ(z) and Φ⁻¹ undoes Φ; an integral is linear;
a standard normal has mean 0 and variance 1; the larger of a and b is minus the smaller of −a and −b;
a condition is 0 or 1. So two expressions that are found equal are equal wherever both are defined.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat, fmpz, fmpz_mpoly_ctx

Polynomial: TypeAlias = Any
"""flint's polynomial with integer coefficients, which has no type stubs."""
MOST_UNKNOWNS = 128
_LONGEST_FACTORED = 60
"""Factoring only helps to recognise equal logs and roots, and a long polynomial is not worth its time."""
_RING = fmpz_mpoly_ctx.get(("u", MOST_UNKNOWNS), "lex")
_GENERATORS, _UNIT = _RING.gens(), _RING.constant(1)


def _gcd(one: Polynomial, other: Polynomial) -> Polynomial:
    return _UNIT if one.is_one() or other.is_one() else one if one == other else one.gcd(other)


def _without(polynomial: Polynomial, factor: Polynomial) -> Polynomial:
    return polynomial if factor.is_one() else polynomial / factor


class Ratio:
    """Of two polynomials, in lowest terms."""

    __slots__ = "above", "below"

    def __init__(self, above: Polynomial, below: Polynomial, may_share: Polynomial | None = None) -> None:
        """`may_share` is a factor of `below` that holds all that the two have in common. A short one saves time."""
        if below.is_zero():
            raise ZeroDivisionError("a divisor is 0 whatever the inputs")
        common = _gcd(above, below if may_share is None or above.is_zero() else may_share)
        if below.leading_coefficient() * common.leading_coefficient() < 0:
            common = -common
        self.above, self.below = _without(above, common), _without(below, common)

    @staticmethod
    def of(number: "Ratio | Fraction | int") -> "Ratio":
        if isinstance(number, Ratio):
            return number
        return Ratio(_RING.constant(number.numerator), _RING.constant(number.denominator))

    def __add__(self, number: "Ratio | int") -> "Ratio":
        other = Ratio.of(number)
        common = _gcd(self.below, other.below)
        own_share, other_share = _without(self.below, common), _without(other.below, common)
        return Ratio(self.above * other_share + other.above * own_share, self.below * other_share, common)

    def __mul__(self, number: "Ratio | Fraction | int") -> "Ratio":
        other = Ratio.of(number)
        first, second = Ratio(self.above, other.below), Ratio(other.above, self.below)
        return Ratio(first.above * second.above, first.below * second.below, _UNIT)

    def __neg__(self) -> "Ratio":
        return Ratio(-self.above, self.below, _UNIT)

    def __sub__(self, number: "Ratio | int") -> "Ratio":
        return self + -number

    def __truediv__(self, number: "Ratio | int") -> "Ratio":
        return self * Ratio.of(number) ** -1

    def __pow__(self, power: int) -> "Ratio":
        above, below = (self.above, self.below) if power >= 0 else (self.below, self.above)
        return Ratio(above ** abs(power), below ** abs(power), _UNIT)

    def at(self, index: int, value: int) -> "Ratio":
        return Ratio(self.above.subs({index: value}), self.below.subs({index: value}))

    def partial(self, index: int) -> "Ratio":
        """The derivative in one unknown, with the others held."""
        above, below = self.above, self.below
        return Ratio(above.derivative(index) * below - above * below.derivative(index), below * below)

    @property
    def indices(self) -> set[int]:
        return _indices(self.above) | _indices(self.below)


def _indices(polynomial: Polynomial) -> set[int]:
    return set() if polynomial.is_constant() else set(compress(range(MOST_UNKNOWNS), polynomial.degrees()))


def whole(polynomial: Polynomial) -> Ratio:
    return Ratio(polynomial, _UNIT)


ZERO, ONE = Ratio.of(0), Ratio.of(1)


class Unknown(NamedTuple):
    value: Ratio
    kind: str
    arguments: Sequence[Ratio]
    positive: bool
    variables: frozenset[str]
    """Those of integrals and roots that it depends on."""


class Algebra:
    def __init__(self) -> None:
        self.unknowns: dict[int, Unknown] = {}
        self._by_kind: dict[str, list[Unknown]] = defaultdict(list)
        self._relations: list[Polynomial] = []
        self._normal_cdfs: dict[str, list[tuple[Ratio, Ratio]]] = defaultdict(list)
        self._integrals: dict[tuple[str, str], list[tuple[Ratio, Ratio]]] = defaultdict(list)
        self._factored: dict[str, Any] = {}
        self._samples: dict[int, list[Any]] = defaultdict(list)

    def new(
        self, kind: str, *arguments: Ratio, positive: bool = False, variables: frozenset[str] | None = None
    ) -> Ratio:
        # A later unknown ranks higher in the ring's order, so that dividing by a relation removes its square.
        index = MOST_UNKNOWNS - 1 - len(self.unknowns)
        if index < 0:
            raise OverflowError(f"the proof needs more than {MOST_UNKNOWNS} unknowns")
        depends_on = self.variables(*arguments) if variables is None else variables
        self.unknowns[index] = unknown = Unknown(whole(_GENERATORS[index]), kind, arguments, positive, depends_on)
        self._by_kind[kind].append(unknown)
        return unknown.value

    def function(self, kind: str, *arguments: Ratio, positive: bool = False) -> Ratio:
        """An unknown that is the same for equal arguments. Nothing more is assumed of it."""
        for known in self._by_kind[kind]:
            if all(self._vanishes(one, other) for one, other in zip(known.arguments, arguments, strict=True)):
                return known.value
        return self.new(kind, *arguments, positive=positive)

    def variable(self, name: str) -> Ratio:
        known = self._by_kind[f"variable {name}"]
        return known[0].value if known else self.new(f"variable {name}", variables=frozenset([name]))

    def variables(self, *ratios: Ratio) -> frozenset[str]:
        return frozenset().union(*(self.unknowns[index].variables for ratio in ratios for index in ratio.indices))

    def condition(self) -> Ratio:
        """1 where it holds and 0 where it does not. What is proved with it holds either way."""
        holds = self.new("condition")
        self._relations.append((holds * holds - holds).above)
        return holds

    def _reduced(self, polynomial: Polynomial) -> Polynomial:
        for relation in reversed(self._relations):
            polynomial %= relation
        return polynomial

    def simplified(self, ratio: Ratio) -> Ratio:
        above, below = self._reduced(ratio.above), self._reduced(ratio.below)
        return ratio if above == ratio.above and below == ratio.below else Ratio(above, below)

    def _vanishes(self, one: Ratio, other: Ratio) -> bool:
        common = one.below.gcd(other.below)
        return bool(self._reduced(one.above * (other.below / common) - other.above * (one.below / common)).is_zero())

    def of_kind(self, kind: str, ratio: Ratio) -> list[int]:
        return sorted(index for index in ratio.indices if self.unknowns[index].kind == kind)

    def cases(self, ratio: Ratio) -> Iterator[tuple[Ratio, Ratio]]:
        """For each way that its conditions can go: 1 in just that case, and the ratio then."""
        ratio = self.simplified(ratio)
        if not (conditions := self.of_kind("condition", ratio)):
            yield ONE, ratio
            return
        holds = self.unknowns[conditions[0]].value
        for value, indicator in ((1, holds), (0, ONE - holds)):
            yield from ((indicator * rest, case) for rest, case in self.cases(ratio.at(conditions[0], value)))

    def _by_cases(self, function: Callable[[Ratio], Ratio], ratio: Ratio) -> Ratio:
        return sum((indicator * function(case) for indicator, case in self.cases(ratio)), ZERO)

    def equal(self, one: Ratio, other: Ratio) -> bool:
        """As they stand, or, where logs are left, once they are exponentiated."""
        return self._vanishes(one, other) or all(
            case.above.is_zero() or (bool(self.of_kind("log", case)) and self._vanishes(self.exp(case), ONE))
            for _, case in self.cases(one - other)
        )

    def is_positive(self, ratio: Ratio) -> bool:
        """Plainly so: every term and every unknown in it is positive."""
        least = min([*(ratio.above.coeffs() or [0]), *ratio.below.coeffs()])
        return least > 0 and all(self.unknowns[index].positive for index in ratio.indices)

    def _factors(self, ratio: Ratio) -> list[tuple[Ratio, int]]:
        """A positive ratio as powers of positive factors: those whose terms are all positive, and what is left."""
        ratio, factors, rest = self.simplified(ratio), [], ONE
        for polynomial, side in ((ratio.above, 1), (ratio.below, -1)):
            short = polynomial if len(polynomial) <= _LONGEST_FACTORED else polynomial.term_content()
            if (text := str(short)) not in self._factored:
                self._factored[text] = short.factor()
            number, parts = self._factored[text]
            rest *= whole(polynomial / short * (1 if number > 0 else -1)) ** side
            factors += [(Ratio.of(int(prime)), side * int(power)) for prime, power in fmpz(abs(number)).factor()]
            for part, power in parts:
                if self.is_positive(whole(part)):
                    factors.append((whole(part), side * int(power)))
                else:
                    rest *= whole(part) ** (side * int(power))
        return factors if rest.above == rest.below else [*factors, (rest, 1)]

    def _alone(self, ratio: Ratio) -> Unknown | None:
        """The unknown that this ratio is, if it is one."""
        indices = ratio.indices
        unknown = self.unknowns[min(indices)] if len(indices) == 1 else None
        return unknown if unknown and self._vanishes(unknown.value, ratio) else None

    def log(self, ratio: Ratio) -> Ratio:
        def of_factor(factor: Ratio) -> Ratio:
            unknown = self._alone(factor)
            if unknown and unknown.kind in ("exp", "sqrt"):
                return unknown.arguments[0] if unknown.kind == "exp" else self.log(unknown.arguments[0]) / 2
            return self.function("log", factor)

        return self._by_cases(lambda case: sum((of_factor(f) * power for f, power in self._factors(case)), ZERO), ratio)

    def sqrt(self, ratio: Ratio) -> Ratio:
        result = ONE
        for factor, power in self._factors(ratio):
            result *= factor ** (power // 2)
            if power % 2:
                count, root = len(self.unknowns), self.function("sqrt", factor, positive=True)
                # A root of a ratio has no relation with a leading coefficient of 1, and stays a plain unknown.
                if len(self.unknowns) > count and factor.below.is_one():
                    self._relations.append((root * root - factor).above)
                result *= root
        return result

    def power(self, base: Ratio, exponent: Fraction) -> Ratio:
        """Halves, quarters and so on need a positive base."""
        if exponent.denominator == 1:
            return base ** int(exponent)
        if exponent.denominator % 2:
            return self.function(f"power {exponent}", base, positive=True)
        return self.power(self.sqrt(base), 2 * exponent)

    def exp(self, ratio: Ratio) -> Ratio:
        return self._by_cases(self._exp, ratio)

    def _exp(self, exponent: Ratio) -> Ratio:
        result = ONE
        for index in self.of_kind("log", exponent):
            slope, logarithm = exponent.partial(index), self.unknowns[index]
            if slope.below.is_constant():
                share = Fraction(int(slope.above(*[0] * MOST_UNKNOWNS)), int(slope.below.leading_coefficient()))
                result *= self.power(logarithm.arguments[0], share)
                exponent -= logarithm.value * share
        if exponent.above.is_zero():
            return result
        shares = self._as_sum_of_known_exponents(exponent)
        if shares is None:
            return result * self.new("exp", exponent, positive=True)
        for known, share in shares:
            result *= self.power(known.value, share)
        return result

    def _as_sum_of_known_exponents(self, exponent: Ratio) -> list[tuple[Unknown, Fraction]] | None:
        """Values at a few points suggest the multiples, and the algebra then confirms them."""
        known = self._by_kind["exp"]
        count = len(known) + 1
        for place, unknown in enumerate(known):
            samples = self._samples[place]
            samples += [_sample(unknown.arguments[0], point) for point in range(len(samples), count)]
        rows = [[*(self._samples[place][i] for place in range(len(known))), _sample(exponent, i)] for i in range(count)]
        solved, rank = fmpq_mat(rows).rref()
        if rank != len(known):
            return None
        last = [solved[place, rank] for place in range(rank)]
        shares = [(unknown, Fraction(int(x.p), int(x.q))) for unknown, x in zip(known, last, strict=True) if x]
        total = sum((unknown.arguments[0] * share for unknown, share in shares), ZERO)
        return shares if self._vanishes(total, exponent) else None

    def _alike(self, z: Ratio) -> list[tuple[Ratio, Ratio]]:
        """The known values of Φ at points with the same square."""
        square = self.simplified(z * z)
        return self._normal_cdfs[f"{square.above} / {square.below}"]

    def norm_cdf(self, z: Ratio) -> Ratio:
        return self._by_cases(self._norm_cdf, z)

    def _norm_cdf(self, z: Ratio) -> Ratio:
        if z.above.is_zero():
            return ONE / 2
        alike = self._alike(z)
        for point, value in alike:
            if self._vanishes(point, z) or self._vanishes(point, -z):
                return value if self._vanishes(point, z) else ONE - value
        alike.append((z, self.new("norm_cdf", z, positive=True)))
        return alike[-1][1]

    def norm_ppf(self, probability: Ratio) -> Ratio:
        if self._vanishes(probability, ONE / 2):
            return ZERO
        for known in self._by_kind["norm_ppf"]:
            for sign, tail in ((1, probability), (-1, ONE - probability)):
                if self._vanishes(known.arguments[0], tail):
                    return known.value * sign
        z = self.new("norm_ppf", probability)
        self._alike(z).append((z, probability))
        return z

    def norm_pdf(self, z: Ratio) -> Ratio:
        return self.exp(z * z / -2) / self.sqrt(self.function("pi", positive=True) * 2)

    def smaller(self, one: Ratio, other: Ratio) -> Ratio:
        """In whichever order the two are given. A ratio that is plainly below a number is itself."""
        if not other.indices and self.is_positive(other - one):
            return one
        for known in self._by_kind["smaller"]:
            if all(map(self._vanishes, known.arguments, (other, one))):
                return known.value
        return self.function("smaller", one, other, positive=self.is_positive(one) and self.is_positive(other))

    def larger(self, one: Ratio, other: Ratio) -> Ratio:
        return -self.smaller(-one, -other)

    def smallest_of(self, ratio: Ratio) -> list[Ratio]:
        """The numbers of which this is the smallest: itself alone, unless `smaller` gave it."""
        unknown = self._alone(ratio)
        if unknown and unknown.kind == "smaller":
            return [part for argument in unknown.arguments for part in self.smallest_of(argument)]
        return [ratio]

    def have_same_sign(self, one: Ratio, other: Ratio) -> bool:
        """Each is the smallest of the same numbers, but for a positive unknown as a factor."""
        ones, others = self.smallest_of(one), self.smallest_of(other)
        factors = [ONE, *(unknown.value for unknown in self.unknowns.values() if unknown.positive)]
        return len(ones) == len(others) and all(
            any(self.equal(a, b * factor) for factor in factors) for a, b in zip(ones, others, strict=True)
        )

    def assume_integral(self, variable: str, integrand: Ratio, value: Ratio, over: str = "") -> None:
        self._integrals[variable, over].append((self.simplified(integrand), value))

    def integral(self, variable: str, integrand: Ratio, over: str = "") -> Ratio:
        """`over` names the range, for a variable that has more than one."""

        def of_case(case: Ratio) -> Ratio:
            return sum((self._integral(variable, part, over) for part in self._apart(variable, case)), ZERO)

        return self._by_cases(of_case, integrand)

    def _apart(self, variable: str, integrand: Ratio) -> list[Ratio]:
        """Its terms with and without each Φ of the variable, since Φ(−z) has become 1 − Φ(z)."""
        parts = [integrand]
        for index in self.of_kind("norm_cdf", integrand):
            if variable in self.unknowns[index].variables and index not in _indices(integrand.below):
                parts = [piece for part in parts for piece in (part.at(index, 0), part - part.at(index, 0))]
        return [part for part in parts if not part.above.is_zero()]

    def _integral(self, variable: str, integrand: Ratio, over: str) -> Ratio:
        for known, value in self._integrals[variable, over]:
            if variable not in self.variables(factor := self.simplified(integrand / known)):
                return factor * value
        if not over and (moments := self._by_normal_moments(variable, integrand)):
            return moments
        value = self.new("integral", integrand, variables=self.variables(integrand) - {variable})
        self.assume_integral(variable, integrand, value, over)
        return value

    def _by_normal_moments(self, variable: str, integrand: Ratio) -> Ratio | None:
        """The integral of (a + b·score + c·score²) φ(score) is a + c."""
        if variable != "score":
            return None
        score = self.variable(variable)
        (index,) = score.indices
        quadratic = self.simplified(integrand / self.norm_pdf(score))
        if any(variable in self.unknowns[other].variables for other in quadratic.indices - {index}):
            return None
        c = quadratic.partial(index).partial(index) / 2
        return None if index in c.indices else quadratic.at(index, 0) + c

    def derivative(self, ratio: Ratio, variable: str) -> Ratio:
        """By the chain rule. Through any function but exp, log, √ and Φ, it is an unknown of its own."""
        slope = ZERO
        for index in ratio.indices:
            if variable in self.unknowns[index].variables:
                slope += ratio.partial(index) * self._slope_of_unknown(index, variable)
        return slope

    def _slope_of_unknown(self, index: int, variable: str) -> Ratio:
        value, kind, arguments, _, _ = self.unknowns[index]
        if kind not in ("exp", "log", "sqrt", "norm_cdf"):
            return ONE if kind == f"variable {variable}" else self.function(f"slope of {index} in {variable}")
        (inner,) = arguments
        outer = {"exp": value, "log": ONE / inner, "sqrt": value / inner / 2}.get(kind) or self.norm_pdf(inner)
        return outer * self.derivative(inner, variable)


@cache
def _point(seed: int) -> list[fmpz]:
    return [fmpz(value) for value in random.Random(seed).sample(range(2, 9999), MOST_UNKNOWNS)]


def _sample(ratio: Ratio, point: int) -> Any:
    return fmpq(ratio.above(*_point(point)), ratio.below(*_point(point)))
