"""In a big file, count the rows that agree beyond doubt and set them aside. The judge gets all the others.

The screen never fails or excuses a value, and sets a row aside only if the judge would pass each of its values.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from ...evaluation.batch import Columns
from ...files.cells import CellError
from ...files.columns import Column
from ...files.doubles import as_doubles
from ...numeric.wide import Array
from ...spec.declaring import Output
from ...spec.layout import Layout
from ...spec.selection import unmet_need
from ...tables.evaluating import Advance, by_layout, float_batch, index_of
from ...tables.reading import MCSE, NSIM, Cases, joined
from .comparison import DOUBLE_DIGITS
from .reading_claims import plain_claim
from .tolerance import FLOAT_DIGITS, Tolerance
from .true_values import NONE, rough_arrays

SCREENED_FROM = 20_000
"""Values, counted as rows times outputs. Up to here the judge sees them all."""
_VALUES_KEPT = 2000
"""Of those that agree. To name a mistake, the diagnosis must see that it does not change them."""
_FLOAT_ERROR = 10.0**-FLOAT_DIGITS
_MARGIN = 0.999
"""For the rounding in the screen's own comparison."""


@dataclass
class SetAside:
    """What a report needs to know of the rows that the judge never saw."""

    blocks: Iterable[Cases] = ()
    rows: int = 0
    compared_rows: int = 0
    digits: dict[str, Counter[float]] = field(default_factory=lambda: defaultdict(Counter))
    """By output, how many values have so many correct digits."""
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)
    compared: list[Array] = field(default_factory=list)
    """For each block, a bit for each row."""

    def count_input(self, name: str, cuts: Sequence[float]) -> tuple[int, list[int], list[int]]:
        """In how many of the compared rows an input is given, is at most each cut, and is at least each cut."""
        given, at_most, at_least = 0, np.zeros(len(cuts), int), np.zeros(len(cuts), int)
        for cases, bits in zip(self.blocks, self.compared, strict=True):
            cells = Column.of(cases.columns[name]).at(np.flatnonzero(np.unpackbits(bits)))
            given += len(cells) - cells.count("")
            values = np.append(as_doubles(cells), [np.inf] * cells.count("inf"))
            values = np.sort(values[~np.isnan(values)])
            at_most += np.searchsorted(values, cuts, "right")
            at_least += len(values) - np.searchsorted(values, cuts, "left")
        return given, at_most.tolist(), at_least.tolist()


def can_screen(tolerance: Tolerance, cases: Cases) -> bool:
    """Printed digits, Monte Carlo errors and other units are the judge's to weigh, value by value."""
    is_plain = not any(name.endswith((MCSE, NSIM)) or name in cases.units for name in cases.claims)
    return tolerance.suits_floats and not tolerance.printed and is_plain


class Screen:
    def __init__(self, model: str, outputs: Sequence[Output], tolerance: Tolerance) -> None:
        self.model, self.outputs, self.tolerance = model, outputs, tolerance
        self._layouts: set[Layout] = set()
        self._values: dict[str, list[float]] = defaultdict(list)
        """The first two of each input."""
        self._extremes: dict[tuple[str, int], float] = defaultdict(lambda: -np.inf)
        """By output and sign, the furthest true value so far."""

    def sift(self, blocks: Iterable[Cases], size: int, advance: Advance) -> tuple[Cases, SetAside]:
        """The rows for the judge, and the count of the others."""
        aside = SetAside(blocks)

        def kept() -> Iterator[Cases]:
            to_keep = 0.0  # How many rows that agree the judge is to get: a share of all, and one for each in doubt.
            for cases in blocks:
                digits, groups, keep = self._measure(cases)
                to_keep += keep.sum() + cases.size / size * _VALUES_KEPT / len(self.outputs)
                clear = np.flatnonzero(~keep)
                count = min(int(to_keep), len(clear))
                keep[clear[np.linspace(0, len(clear) - 1, count).astype(int)]] = True
                to_keep -= count
                self._count(aside, digits, groups, ~keep)
                advance(cases.size)
                yield cases.only(np.flatnonzero(keep).tolist())

        return joined(kept()), aside

    def _measure(self, cases: Cases) -> tuple[dict[str, Array], dict[Layout, Array], Array]:
        """Each value's correct digits, the rows of each layout, and which rows the judge must see."""
        claims = {output.name: _claimed(cases, output) for output in self.outputs}
        digits = {name: np.full(cases.size, np.nan) for name in claims}
        groups, keep = {}, np.zeros(cases.size, bool)
        for layout, rows in by_layout(self.model, cases).items():
            places = groups[layout] = index_of(rows)
            keep[rows[0]] |= layout not in self._layouts
            self._layouts.add(layout)
            if outputs := [output for output in self.outputs if not unmet_need(output, layout)]:
                batch = float_batch(layout, cases, rows)
                keep[places[self._first_to_vary(batch.columns)]] = True
                for name, (true, least) in rough_arrays(batch, outputs).items():
                    digits[name][places] = found = self._correct_digits(name, claims[name][places], true, least)
                    keep[places[np.isnan(found)]] = True
                    keep[places[self._most_extreme(name, true)]] = True
        return digits, groups, keep

    def _first_to_vary(self, columns: Columns) -> list[int]:
        """The rows that first show an input to vary. The report names the inputs that never do."""
        rows = []
        for name, column in columns.items():
            seen, values = self._values[name], np.atleast_1d(column)
            while len(seen) < 2 and len(new := np.flatnonzero(~np.isin(values, seen))):
                rows.append(int(new[0]))
                seen.append(values[new[0]])
        return rows

    def _most_extreme(self, name: str, true: Array) -> list[int]:
        """The rows with the least and the greatest true value so far. The report names the outputs that never vary."""
        rows = []
        for sign in (-1, 1):
            signed = np.where(np.isnan(true), -np.inf, sign * true)
            if signed.max() > self._extremes[name, sign]:
                self._extremes[name, sign] = signed.max()
                rows.append(int(signed.argmax()))
        return rows

    def _correct_digits(self, name: str, claimed: Array, true: Array, least_scale: Array) -> Array:
        """NaN where the claim does not agree beyond doubt."""
        with np.errstate(all="ignore"):
            error, scale = np.abs(claimed - true), np.maximum(np.abs(true), least_scale)
            allowed = _MARGIN * self.tolerance.of(name).allowance(scale, float) - _FLOAT_ERROR * scale
            is_clear = (error < allowed) & (sys.float_info.min <= scale) & (scale < np.inf)
            is_clear &= (claimed == NONE) == (true == NONE)
            is_clear &= (np.abs(true) >= sys.float_info.min) | (error == 0)  # Underflow has a rule of its own.
            digits = np.where(is_clear, np.clip(-np.log10(error / scale), 0, FLOAT_DIGITS), np.nan)
        return np.where((claimed == 0) & (scale == 0), DOUBLE_DIGITS, digits)

    def _count(self, aside: SetAside, digits: dict[str, Array], groups: dict[Layout, Array], chosen: Array) -> None:
        compared = np.zeros(len(chosen), bool)
        for name, found in digits.items():
            counted = chosen & ~np.isnan(found)
            compared |= counted
            values, counts = np.unique(found[counted].round(4), return_counts=True)
            aside.digits[name].update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        for layout, places in groups.items():
            for output in self.outputs:
                if need := unmet_need(output, layout):
                    aside.skipped[output.name, f"needs {need}"] += int(chosen[places].sum())
        aside.rows += int(chosen.sum())
        aside.compared_rows += int(compared.sum())
        aside.compared.append(np.packbits(compared))


def _claimed(cases: Cases, output: Output) -> Array:
    """The claims as doubles. NaN for one that is no plain number or may be outside the output's range."""
    if output.name not in cases.columns:
        return np.full(cases.size, np.nan)

    def read(cell: str) -> str:
        try:
            return plain_claim(cases.numbers, output, cell)
        except CellError:
            return "?"  # The judge says what is wrong with it.

    column = cases.numbers.read_column(Column.of(cases.columns[output.name]), read)
    values, (low, high) = as_doubles(column), output.bounds
    values[(values < low) | (values > high) | (values == NONE) | (output.whole & (values != values.round()))] = np.nan
    # The nearest double hides that 1.00000000000000001 is above 1, and that 1e-400 is not 0.
    edges = np.flatnonzero((values == low) | (values == high) | (values == 0) | (output.whole & ~np.isnan(values)))
    texts = column.at(edges)
    if inexact := {text for text in set(texts) if Decimal(text) != float(text)}:
        values[edges[[text in inexact for text in texts]]] = np.nan
    if output.may_be_none and "" in column.shapes:
        values[[not cell for cell in column]] = NONE
    return values
