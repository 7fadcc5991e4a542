"""From the cells of a row to a claim in our units, with its rounding and its Monte Carlo error."""

import re
from decimal import Decimal

from ...errors import InputError
from ...files.cells import PLAIN, CellError, NumberReader, half_unit
from ...spec.declaring import ZERO_TO_ONE, Output
from ...tables.reading import MCSE, NSIM, Cases
from .comparison import Comparison
from .sampling import MOST_TRIALS
from .simulations import is_share

BAD_TRIALS = f"its number of trials is not a whole number from 1 to {MOST_TRIALS:,}"
NO_SUCH_VALUE = "its column's expression cannot give this number"
_BOUND = re.compile(r"[<>]=?|[≤≥]")
_LOGICAL = {"true": "1", "false": "0"}
_INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def plain_claim(numbers: NumberReader, output: Output, cell: str) -> str:
    text = numbers.read(cell)
    return _LOGICAL.get(text.lower(), text) if output.whole and output.bounds == ZERO_TO_ONE else text


def read_claim(cases: Cases, row: int, output: Output, printed: bool, absence: str = "") -> Comparison:
    column, unit = cases.columns.get(output.name), cases.units.get(output.name)
    comparison = Comparison(row, output, column[row] if column else "", note=absence)
    if absence or not column:
        comparison.note = absence or "no such column"
        return comparison
    bound = _BOUND.match(comparison.text)
    cell = comparison.text[bound.end() :] if bound else comparison.text
    try:
        text = unit.number_in(cell, cases.numbers) if unit else plain_claim(cases.numbers, output, cell)
        mcse, trials = (_beside(cases, row, output.name + suffix) for suffix in (MCSE, NSIM))
    except CellError as error:
        raise InputError(f"{cases.locate(row)}{output.name}: {error}") from None
    if trials and not is_share(output):
        raise InputError(f"{output.name}{NSIM}: {output.name} is no share of trials; give {output.name}{MCSE} instead")
    if mcse and not (PLAIN.fullmatch(mcse) and Decimal(mcse) >= 0):
        comparison.note = "its Monte Carlo error is not a finite number, 0 or more"
    elif trials and not (PLAIN.fullmatch(trials) and 1 <= float(trials) <= MOST_TRIALS and float(trials).is_integer()):
        comparison.note = BAD_TRIALS
    elif bound and not printed:
        comparison.note = "a bound, which only --printed reads"
    elif PLAIN.fullmatch(text) or _INFINITE.fullmatch(text):
        number = Decimal(text)
        comparison.claimed = unit.to_ours(number) if unit else number
        if comparison.claimed is None:
            comparison.note = NO_SUCH_VALUE
            return comparison
        comparison.trials = int(float(trials or 0))
        if mcse and not trials:
            comparison.mcse, comparison.states_error = Decimal(mcse), True
        if bound:
            comparison.bound = "<" if (bound[0][0] in "<≤") != bool(unit and unit.falls(number)) else ">"
        elif printed:
            comparison.rounding = unit.rounding(number) if unit else (half_unit(number), half_unit(number))
    elif bound or text.lower() not in ("", "nan", "-nan"):
        comparison.note = "not a number"
    return comparison


def _beside(cases: Cases, row: int, name: str) -> str:
    cell, unit = cases.columns[name][row] if name in cases.columns else "", cases.units.get(name)
    return unit.as_input(cell, cases.numbers, False) if unit else cases.numbers.read(cell)
