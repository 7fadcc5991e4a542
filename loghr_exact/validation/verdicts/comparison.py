"""One claimed value beside the true one."""

import decimal
import math
from dataclasses import dataclass
from decimal import Decimal

from ...spec.declaring import Output
from .true_values import Truth

AGREES, INPUT_ROUNDING, WRONG, MISSING = VERDICTS = "agrees", "input-rounding", "wrong", "missing"
ILL_CONDITIONED, OUT_OF_RANGE = "ill-conditioned", "outside the output's range"
MCSE_ALLOWED = 4
DOUBLE_DIGITS = 16
ARITHMETIC = decimal.Context(60, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])


@dataclass(slots=True, eq=False)
class Comparison:
    row: int
    output: Output
    text: str
    """The claim as it was written."""
    claimed: Decimal | None = None
    bound: str = ""
    """"<" or ">" if the claim is a bound."""
    mcse: Decimal = Decimal(0)
    """As stated, or else the binomial one at the true value."""
    states_error: bool = False
    trials: int = 0
    """How many simulated trials the claim is a share of, if that is known."""
    sampling: Decimal = Decimal(0)
    """The part of `allowed` that is for Monte Carlo error."""
    rounding: tuple[Decimal, Decimal] = Decimal(0), Decimal(0)
    """With --printed, how far below and above the claim lie the values that are printed as it."""
    truth: Truth | None = None
    """None if the quantity is undefined."""
    allowed: Decimal = Decimal(0)
    error: Decimal = Decimal("Infinity")
    known_digits: int = DOUBLE_DIGITS
    verdict: str = MISSING
    note: str = ""
    cause: str = ""
    printing: Decimal = Decimal(0)
    """Half a unit of the last place that its column was written to."""

    @property
    def failed(self) -> bool:
        return self.verdict in (WRONG, MISSING)

    @property
    def is_simulated(self) -> bool:
        return bool(self.trials or self.mcse)

    @property
    def is_out_of_range(self) -> bool:
        if self.claimed is None:
            return False
        low, high = self.output.bounds
        is_fraction = self.output.whole and self.claimed != self.claimed.to_integral_value()
        return is_fraction or not Decimal(low) <= self.claimed <= Decimal(high)

    @property
    def correct_digits(self) -> float:
        """The one measure of error: -log10(error / scale), from 0 to the digits to which the truth is known."""
        if not self.error:
            return float(self.known_digits)
        relative = ARITHMETIC.divide(self.error, self.truth.scale) if self.truth else Decimal(1)
        if not relative.is_finite() or relative >= 1:
            return 0.0
        if (whole_digits := -1 - relative.adjusted()) >= self.known_digits:
            return float(self.known_digits)
        return whole_digits - math.log10(relative.scaleb(whole_digits, ARITHMETIC))
