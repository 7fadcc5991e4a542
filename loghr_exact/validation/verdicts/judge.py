"""The verdict on each claimed value."""

import decimal
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from itertools import groupby

from ...errors import InputError, PrecisionError, UndefinedError
from ...files.cells import PLAIN, CellError, NumberReader, half_unit
from ...numeric.settle import MOST_DIGITS, MOST_SEARCHED_DIGITS
from ...spec.declaring import PROPER, ZERO_TO_ONE, Output
from ...spec.layout import Layout
from ...spec.selection import ignores_estimate, unmet_need
from ...tables.reading import MCSE
from .comparison import (
    AGREES,
    ARITHMETIC,
    DOUBLE_DIGITS,
    ILL_CONDITIONED,
    INPUT_ROUNDING,
    MCSE_ALLOWED,
    MISSING,
    OUT_OF_RANGE,
    WRONG,
    Comparison,
)
from .rounded_inputs import reachable
from .sharpness import TOO_WIDE, is_too_wide
from .tolerance import FLOAT_DIGITS, FLOAT_ERROR, Tolerance
from .true_values import Reference, Truth

_FLOATS_PAY_FROM = 2000
"""Rows from which closed forms, too, are first compared with the array path."""
_JUMP = Decimal("0.05")
_SMALLEST = Decimal("4e-324")
_SMALLEST_NORMAL, _LARGEST = Decimal.from_float(sys.float_info.min), Decimal.from_float(sys.float_info.max)
_BOUND = re.compile(r"[<>]=?|[≤≥]")
_LOGICAL = {"true": "1", "false": "0"}


def plain_claim(numbers: NumberReader, output: Output, cell: str) -> str:
    text = numbers.read(cell)
    return _LOGICAL.get(text.lower(), text) if output.whole and output.bounds == ZERO_TO_ONE else text


class Judge:
    def __init__(
        self, reference: Reference, tolerance: Tolerance, exact_inputs: Collection[str] = (), is_part: bool = False
    ) -> None:
        """`is_part` says that the cases are what the screen left of a big file."""
        self.is_part = is_part
        self.reference, self.tolerance, self.exact_inputs = reference, tolerance, exact_inputs
        self.skipped: Counter[tuple[str, str]] = Counter()
        """How many values of an output were not compared, by reason."""

    def compare(
        self, outputs: Sequence[Output], absent: Mapping[int, str], advance: Callable[[int], object]
    ) -> list[Comparison]:
        """`absent` gives the reason for each row that the implementation did not answer."""
        comparisons = []
        with decimal.localcontext(ARITHMETIC):
            for layout, rows in self.reference.groups.items():
                comparisons += self._compare_group(layout, rows, outputs, absent, advance)
        return sorted(comparisons, key=lambda comparison: comparison.row)

    def _compare_group(
        self,
        layout: Layout,
        rows: Sequence[int],
        outputs: Sequence[Output],
        absent: Mapping[int, str],
        advance: Callable[[int], object],
    ) -> list[Comparison]:
        for output in outputs:
            if need := unmet_need(output, layout):
                self.skipped[output.name, f"needs {need}"] += len(rows)
        outputs = [output for output in outputs if not unmet_need(output, layout)]
        many = self.is_part or len(rows) >= _FLOATS_PAY_FROM
        slow = [o for o in outputs if many or layout.continuous or (o.over_looks and o.is_searched(layout))]
        slow = [output for output in slow if self.tolerance.of(output.name).suits_floats]
        rough = self.reference.rough(layout, slow) if slow else {}
        comparisons = []
        for index, row in enumerate(rows):
            for output in outputs:
                comparison = self._read_claim(row, output, absent.get(row, ""))
                estimate = rough[output.name][index] if output.name in rough else None
                if comparison.claimed is None and not comparison.note and _awaits_data(output, layout):
                    self.skipped[output.name, "needs a trial estimate"] += 1
                elif self._measure(comparison, estimate):
                    comparisons.append(comparison)
            advance(1)
        self._excuse(layout, [c for c in comparisons if c.verdict == WRONG and c.error.is_finite()])
        return [comparison for comparison in comparisons if self._counts(comparison)]

    def _counts(self, comparison: Comparison) -> bool:
        """No allowance covers a value outside its range, and agreement within a very wide one is no comparison."""
        if comparison.is_out_of_range:
            comparison.verdict, comparison.note = WRONG, OUT_OF_RANGE
        elif not comparison.failed and is_too_wide(comparison, self.tolerance.printed):
            self.skipped[comparison.output.name, TOO_WIDE] += 1
            return False
        return True

    def _read_claim(self, row: int, output: Output, absence: str) -> Comparison:
        cases = self.reference.cases
        column, errors = cases.columns.get(output.name), cases.columns.get(output.name + MCSE)
        comparison = Comparison(row, output, column[row] if column else "", note=absence)
        if absence or not column:
            comparison.note = absence or "no such column"
            return comparison
        try:
            bound = _BOUND.match(comparison.text)
            text = plain_claim(cases.numbers, output, comparison.text[bound.end() :] if bound else comparison.text)
            mcse = cases.numbers.read(errors[row]) if errors else ""
        except CellError as error:
            raise InputError(f"{cases.locate(row)}{output.name}: {error}") from None
        if mcse and not (PLAIN.fullmatch(mcse) and Decimal(mcse) >= 0):
            comparison.note = "its Monte Carlo error is not a finite number, 0 or more"
        elif bound and not self.tolerance.printed:
            comparison.note = "a bound, which only --printed reads"
        elif PLAIN.fullmatch(text) or re.fullmatch(r"[+-]?inf(inity)?", text, re.IGNORECASE):
            comparison.claimed, comparison.mcse = Decimal(text), Decimal(mcse or 0)
            comparison.bound = "" if not bound else "<" if bound[0][0] in "<≤" else ">"
        elif bound or text.lower() not in ("", "nan", "-nan"):
            comparison.note = "not a number"
        return comparison

    def _digits_for(self, comparison: Comparison) -> int | None:
        """None where the nearest double is truth enough."""
        claimed, tolerance = comparison.claimed, self.tolerance.of(comparison.output.name)
        if claimed is None or not claimed.is_finite():
            return None
        if tolerance.printed or not tolerance.rtol:
            needed = len(claimed.as_tuple().digits) + (3 if tolerance.printed else 20)
        else:
            needed = 2 - tolerance.rtol.adjusted()
        beyond_doubles = claimed and not _SMALLEST < abs(claimed) <= _LARGEST
        if needed <= 15 and not beyond_doubles:
            return None
        layout = self.reference.layouts[comparison.row]
        searched = layout.continuous or comparison.output.is_searched(layout)
        return min(max(needed, 20), MOST_SEARCHED_DIGITS if searched else MOST_DIGITS)

    def _measure(self, comparison: Comparison, estimate: Truth | None) -> bool:
        """Give the verdict, before any excuse. False if there is nothing to compare."""
        digits = self._digits_for(comparison)
        if estimate and not digits:
            comparison.known_digits = FLOAT_DIGITS
            self._weigh(comparison, estimate)
            if estimate.value is None or abs(comparison.error - comparison.allowed) > FLOAT_ERROR * estimate.scale:
                return True
        return self._measure_exactly(comparison)

    def _measure_exactly(self, comparison: Comparison) -> bool:
        digits = self._digits_for(comparison)
        comparison.known_digits = digits - 1 if digits else DOUBLE_DIGITS
        self.reference.case(comparison.row)  # A bad input is refused here, and ends the run.
        try:
            self._weigh(comparison, self.reference.exact(comparison.row, comparison.output, digits))
        except (UndefinedError, InputError):  # The second, for conditional power once the last look is reached.
            # A released vector keeps its inputs, so it cannot be made to name its look.
            if self.reference.cases.doubles and self.reference.is_in_doubt(comparison.row):
                self.skipped[comparison.output.name, "the data are near several looks"] += 1
                return False
            if comparison.claimed is None:
                self.skipped[comparison.output.name, "undefined"] += 1
                return False
            comparison.verdict, comparison.note = WRONG, "a number is claimed for what is undefined"
        except PrecisionError:
            comparison.verdict, comparison.note = (
                MISSING,
                "the true value could not be established, so this is unjudged",
            )
        return True

    def _weigh(self, comparison: Comparison, truth: Truth) -> None:
        comparison.truth, claimed, true = truth, comparison.claimed, truth.value
        tolerance = self.tolerance.of(comparison.output.name)
        if claimed is None:
            if true is None and not comparison.note:
                comparison.verdict, comparison.error = AGREES, Decimal(0)
            comparison.note = comparison.note or (
                "" if true is None else "NaN" if "nan" in comparison.text.lower() else "empty"
            )
            return
        if true is None or not (true.is_finite() and claimed.is_finite()):
            fits = claimed == true or (
                true is not None and comparison.bound and (true < claimed) == (comparison.bound == "<")
            )
            comparison.verdict, comparison.error = (AGREES, Decimal(0)) if fits else (WRONG, comparison.error)
            return
        comparison.error = abs(claimed - true)
        if comparison.bound and (true < claimed) == (comparison.bound == "<"):
            comparison.error = Decimal(0)
        elif abs(true) < _SMALLEST_NORMAL and (not claimed or _SMALLEST < abs(claimed) < _SMALLEST_NORMAL):
            comparison.error = Decimal(0)  # Underflow.
        comparison.allowed = tolerance.allowance(truth.scale) + MCSE_ALLOWED * comparison.mcse
        if tolerance.printed and not comparison.bound:
            # The truth's own last digit must not decide a value that sits on a rounding tie.
            comparison.allowed += half_unit(claimed) + abs(true).scaleb(1 - max(comparison.known_digits, DOUBLE_DIGITS))
        comparison.verdict = AGREES if comparison.error <= comparison.allowed else WRONG

    def _excuse(self, layout: Layout, wrong: list[Comparison]) -> None:
        """Pass what the rounding of inputs explains: to doubles always, and to their printed digits if asked."""
        if not wrong:
            return
        rows = {row: index for index, row in enumerate(dict.fromkeys(c.row for c in wrong))}
        probe = self.reference.probed(layout, list(rows), list(dict.fromkeys(c.output for c in wrong)))
        sensitive = [c for c in wrong if _could_cover(c, probe[c.output.name][rows[c.row]])]
        for row, group in groupby(sensitive, lambda comparison: comparison.row):
            doubtful, names = list(group), self.reference.rounded_inputs(row)
            each = names and self.reference.probed(layout, [row] * len(names), [c.output for c in doubtful], names)
            for comparison in doubtful:
                moved = each[comparison.output.name] if each else ()
                self._allow_for_doubles(
                    comparison, [n for n, x in zip(names, moved, strict=True) if _could_cover(comparison, x)]
                )
        for comparison in wrong if self.tolerance.rounded_inputs else ():
            if comparison.verdict == WRONG and reachable(self.reference, comparison, self.exact_inputs):
                comparison.verdict = INPUT_ROUNDING

    def _allow_for_doubles(self, comparison: Comparison, names: list[str]) -> None:
        """Add up what rounding each of these inputs can do, until that covers the error."""
        self._measure_exactly(comparison)
        truth, claimed, effects = comparison.truth, comparison.claimed, dict[str, Decimal]()
        if comparison.verdict != WRONG or not truth or truth.value is None or claimed is None:
            return
        for name, moved in self.reference.rounded(
            comparison.row, names, comparison.output, self._digits_for(comparison)
        ):
            effect = abs(moved - truth.value)
            # A mode can jump to another peak. That excuses the other peak, not the values between the two.
            if not (comparison.output.searched and effect > _JUMP * truth.scale):
                effects[name] = max(effect, effects.get(name, effect))
            if min(comparison.error - sum(effects.values()), abs(claimed - moved)) <= comparison.allowed:
                comparison.verdict, comparison.note = AGREES, ILL_CONDITIONED
                comparison.allowed = comparison.error
                return


def _awaits_data(output: Output, layout: Layout) -> bool:
    """A design under a flat prior has nothing to describe yet, so a program may leave that out, as `eval` does."""
    is_plan = bool(layout.looks) and not layout.has_estimate
    return is_plan and not PROPER.is_met(layout) and not ignores_estimate(output)


def _could_cover(comparison: Comparison, probed: float) -> bool:
    """Whether a probe, which is at least 800 times a rounding, moved the value by as much as is unexplained."""
    assert comparison.truth and comparison.truth.value is not None
    return not (
        math.isfinite(probed) and abs(Decimal(probed) - comparison.truth.value) < comparison.error - comparison.allowed
    )
