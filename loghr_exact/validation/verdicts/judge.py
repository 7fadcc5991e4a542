"""The verdict on each claimed value."""

import decimal
import math
import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import groupby

from ...errors import InputError, PrecisionError, UndefinedError
from ...numeric.settle import MOST_DIGITS, MOST_SEARCHED_DIGITS
from ...spec.declaring import PROPER, Output
from ...spec.layout import Layout
from ...spec.selection import ignores_estimate, unmet_need
from ...tables.reading import MCSE, NSIM
from .comparison import (
    AGREES,
    ARITHMETIC,
    DOUBLE_DIGITS,
    ILL_CONDITIONED,
    INPUT_ROUNDING,
    MISSING,
    OUT_OF_RANGE,
    WRONG,
    Comparison,
)
from .reading_claims import read_claim
from .rounded_inputs import furthest, reachable
from .sampling import errors_allowed
from .sharpness import TOO_WIDE, is_too_wide
from .simulations import Lean, allow_for_sampling, as_given, implied_trials, is_share, leans
from .tolerance import FLOAT_DIGITS, FLOAT_ERROR, Tolerance
from .true_values import Reference, Truth

_FLOATS_PAY_FROM = 2000
"""Rows from which closed forms, too, are first compared with the array path."""
_JUMP = Decimal("0.05")
_SMALLEST = Decimal("4e-324")
_SMALLEST_NORMAL, _LARGEST = Decimal.from_float(sys.float_info.min), Decimal.from_float(sys.float_info.max)
_LAST_BITS = Decimal("1e-15")


class Judge:
    def __init__(
        self, reference: Reference, tolerance: Tolerance, exact_inputs: Collection[str] = (), is_part: bool = False
    ) -> None:
        """`is_part` says that the cases are what the screen left of a big file."""
        self.is_part = is_part
        self.reference, self.tolerance, self.exact_inputs = reference, tolerance, exact_inputs
        self.skipped: Counter[tuple[str, str]] = Counter()
        """How many values of an output were not compared, by reason."""
        self.simulated: list[Comparison] = []
        """With those that are too wide to be compared alone."""
        self.errors_allowed = errors_allowed(0)
        self._implied_trials: dict[Output, dict[int, int]] = {}

    def compare(
        self, outputs: Sequence[Output], absent: Mapping[int, str], advance: Callable[[int], object]
    ) -> list[Comparison]:
        """`absent` gives the reason for each row that the implementation did not answer."""
        comparisons = []
        with decimal.localcontext(ARITHMETIC):
            self._survey_simulations(outputs)
            for layout, rows in self.reference.groups.items():
                comparisons += self._compare_group(layout, rows, outputs, absent, advance)
        return sorted(comparisons, key=lambda comparison: comparison.row)

    def _survey_simulations(self, outputs: Sequence[Output]) -> None:
        """What a simulated value is allowed depends on how many there are, and on the rest of its column."""
        cases, count = self.reference.cases, 0
        for output in outputs:
            if output.name + MCSE in cases.columns or output.name + NSIM in cases.columns:
                column = [read_claim(cases, row, output, self.tolerance.printed) for row in range(cases.size)]
                count += sum(bool(claim.trials or claim.states_error) for claim in column)
                self._implied_trials[output] = implied_trials(column) if is_share(output) else {}
        self.errors_allowed = errors_allowed(count)

    def leans(self) -> list[Lean]:
        """The outputs whose simulated values, as last compared, err to one side by more than chance explains."""
        if self.tolerance.same_seed:
            return []
        truth = partial(furthest, self.reference, self.exact_inputs) if self.tolerance.rounded_inputs else as_given
        with decimal.localcontext(ARITHMETIC):
            return list(leans(self.simulated, self.tolerance, self.errors_allowed, truth))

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
                comparison = read_claim(self.reference.cases, row, output, self.tolerance.printed, absent.get(row, ""))
                comparison.trials = comparison.trials or self._implied_trials.get(output, {}).get(row, 0)
                estimate = rough[output.name][index] if output.name in rough else None
                if comparison.claimed is None and not comparison.note and _awaits_data(output, layout):
                    self.skipped[output.name, "needs a trial estimate"] += 1
                elif self._measure(comparison, estimate):
                    comparisons.append(comparison)
            advance(1)
        self._excuse(layout, [c for c in comparisons if c.verdict == WRONG and c.error.is_finite()])
        self.simulated += [comparison for comparison in comparisons if comparison.is_simulated]
        return [comparison for comparison in comparisons if self._counts(comparison)]

    def _is_stated_rounding(self, comparison: Comparison) -> bool:
        """Whether it is off by a double's rounding, as a sum that passes 1 is, and this output's own atol allows it."""
        own = self.tolerance.atol_by_output.get(comparison.output.name)
        return own is not None and comparison.output.is_probability and comparison.error <= min(own, _LAST_BITS)

    def _counts(self, comparison: Comparison) -> bool:
        """No allowance covers a value outside its range, and agreement within a very wide one is no comparison."""
        if comparison.is_out_of_range and not self._is_stated_rounding(comparison):
            comparison.verdict, comparison.note = WRONG, OUT_OF_RANGE
        elif not comparison.failed and is_too_wide(comparison, self.tolerance.printed):
            self.skipped[comparison.output.name, TOO_WIDE] += 1
            return False
        return True

    def _digits_for(self, comparison: Comparison) -> int | None:
        """None where the nearest double is truth enough."""
        claimed, tolerance = comparison.claimed, self.tolerance.of(comparison.output.name)
        if claimed is None or not claimed.is_finite():
            return None
        if (finest := min(comparison.rounding)) and finest.is_finite():
            needed = max(claimed.adjusted() - finest.adjusted(), 1) + 3
        elif tolerance.printed or not tolerance.rtol:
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
        comparison.allowed = tolerance.allowance(truth.scale)
        if comparison.is_simulated:
            allow_for_sampling(comparison, true, comparison.allowed, self.errors_allowed)
            comparison.allowed += comparison.sampling
        if tolerance.printed and not comparison.bound:
            # The truth's own last digit must not decide a value that sits on a rounding tie.
            last_digit = abs(true).scaleb(1 - max(comparison.known_digits, DOUBLE_DIGITS))
            comparison.allowed += comparison.rounding[true > claimed] + last_digit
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
