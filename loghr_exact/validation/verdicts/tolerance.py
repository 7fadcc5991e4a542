"""How far a claim may be from the true value, as the user has stated it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeVar, cast

from ...errors import InputError
from ...numeric.given import Given, as_fraction
from ...spec import domains
from ...spec.inputs import split_index
from ...spec.outputs import OUTPUTS
from ...spec.selection import find_output
from .comparison import ARITHMETIC

DEFAULT_RTOL = "1e-9"
FLOAT_DIGITS = 10
"""What the array path promises for every output."""
FLOAT_ERROR = Decimal(f"1e-{FLOAT_DIGITS}")
OTHERS = "default"
"""In a mapping of tolerances, this stands for every output that is not named."""
_NOT_NEGATIVE = domains.PRECISION._replace(allowed="a finite number, 0 or more", takes_infinity=False)
Scale = TypeVar("Scale")
Stated = Given | Mapping[str, Given] | None
"""One tolerance for all outputs, or some by output."""


@dataclass(frozen=True)
class Tolerance:
    rtol: Decimal
    atol: Decimal
    printed: bool
    rounded_inputs: bool
    same_seed: bool = False
    rtol_by_output: Mapping[str, Decimal] = field(default_factory=dict)
    atol_by_output: Mapping[str, Decimal] = field(default_factory=dict)

    @staticmethod
    def read(rtol: Stated, atol: Stated, printed: bool, rounded_inputs: bool, same_seed: bool = False) -> "Tolerance":
        rtols, atols = _by_output("rtol", rtol), _by_output("atol", atol)
        usual_rtol, usual_atol = (
            rtols.pop(OTHERS, Decimal(0 if printed else DEFAULT_RTOL)),
            atols.pop(OTHERS, Decimal()),
        )
        return Tolerance(usual_rtol, usual_atol, printed, rounded_inputs, same_seed, rtols, atols)

    def of(self, output: str) -> "Tolerance":
        """For one output. weight_2 takes its own, or else that of weight_j."""
        if not (self.rtol_by_output or self.atol_by_output):
            return self
        family = split_index(output)[0]
        rtol = self.rtol_by_output.get(output, self.rtol_by_output.get(family, self.rtol))
        atol = self.atol_by_output.get(output, self.atol_by_output.get(family, self.atol))
        return Tolerance(rtol, atol, self.printed, self.rounded_inputs, self.same_seed)

    def allowance(self, scale: Scale, number: Callable[[Decimal], Any] = Decimal) -> Scale:
        """How far a claim may be from a true value of this scale. For an array of scales, `number` is `float`."""
        return cast("Scale", number(self.atol) + number(self.rtol) * scale)

    @property
    def suits_floats(self) -> bool:
        return self.printed or self.rtol > 2 * FLOAT_ERROR

    @property
    def by_output_options(self) -> list[str]:
        """As they are typed, such as "--rtol power=0.001"."""
        stated = {"rtol": self.rtol_by_output, "atol": self.atol_by_output}
        return [f"--{kind} {name}={value:g}" for kind, values in stated.items() for name, value in values.items()]


def _by_output(kind: str, stated: Stated) -> dict[str, Decimal]:
    if stated is None:
        return {}
    found = {}
    for name, given in stated.items() if isinstance(stated, Mapping) else [(OTHERS, stated)]:
        if name != OTHERS and name not in OUTPUTS:
            find_output(name)
        label = kind if name == OTHERS else f"{kind} of {name}"
        # A float stands for the decimal that was typed: 1e-9, not the double nearest to it.
        finite = _NOT_NEGATIVE.read(label, repr(given) if type(given) is float else given)
        assert not isinstance(finite, float)  # Only infinity is read as a float, and it was refused.
        fraction = as_fraction(finite)
        if kind == "rtol" and fraction >= 1:
            raise InputError(f"{label} = {given}: must be below 1, or a claim of 0 would pass for any value")
        found[name] = ARITHMETIC.divide(fraction.numerator, fraction.denominator)
    return found
