"""True values for a table of cases, and how far rounding the inputs to doubles can move them."""

import hashlib
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq

from ...errors import LoghrError
from ...evaluation.batch import Batch
from ...evaluation.exact import Case
from ...numeric.given import exact
from ...numeric.ops import Num
from ...numeric.settle import Result, at_first_precision
from ...numeric.wide import Array
from ...spec.analysis import Analysis
from ...spec.declaring import Output
from ...spec.inputs import domain_of, split_index
from ...spec.layout import Layout
from ...spec.selection import Selection
from ...tables.evaluating import by_layout, exact_case, float_batch
from ...tables.reading import Cases

_HALF_ULP = fmpq(1, 2**53)
NONE = -1e300
"""Stands for "none" in an array, where NaN could also be a failure. No boundary is that far out."""
_SIZES = "trial_se", "look_se_j"
_PROBE = 2.0**-40
"""The largest relative change of an input in a probe: 8,000 times what rounding can make, yet still tiny."""


class Truth(NamedTuple):
    value: Decimal | None
    """None is the answer "none"."""
    scale: Decimal
    """What a relative error is relative to."""


def _as_decimal(value: Result) -> Decimal:
    assert value is not None and not isinstance(value, Fraction)  # The validator never asks for exact fractions.
    return Decimal(value)


def truth_of(value: Result, least_scale: Result) -> Truth:
    if value is None:
        return Truth(None, Decimal(0))
    true, least = _as_decimal(value), _as_decimal(least_scale)
    return Truth(true, true.copy_abs() if abs(float(true)) >= float(least) else least)


def in_floats(batch: Batch, outputs: Sequence[Output]) -> dict[str, Array]:
    """NaN wherever there is no value, for whatever reason."""
    try:
        return batch.results(Selection(list(outputs), named=False))
    except (LoghrError, ArithmeticError):
        if len(outputs) == 1:
            return {outputs[0].name: np.full(batch.size, np.nan)}
        return {name: values for output in outputs for name, values in in_floats(batch, [output]).items()}


def _with_none_marked(output: Output) -> Output:
    def compute(analysis: Analysis) -> Num:
        return NONE if (value := output.compute(analysis)) is None else value

    return replace(output, compute=compute) if output.may_be_none else output


def rough_arrays(batch: Batch, outputs: Sequence[Output]) -> dict[str, tuple[Array, Array]]:
    """Each output's values in floats, and the least scale of their errors."""
    scales = [replace(o, name=f"scale of {o.name}", compute=o.least_scale) for o in outputs if o.least_scale]
    found = in_floats(batch, [*map(_with_none_marked, outputs), *scales])
    return {o.name: (found[o.name], found.get(f"scale of {o.name}", np.zeros(batch.size))) for o in outputs}


def _is_rounded(text: str) -> bool:
    """Whether a double cannot hold the number as written. 0, 1, 0.5 and inf are held exactly."""
    number = exact("input", text)
    return not isinstance(number, float) and number != exact("input", float(number))


class Reference:
    def __init__(self, model: str, cases: Cases) -> None:
        self.cases = cases
        self.groups = by_layout(model, cases)
        self.layouts = {row: layout for layout, rows in self.groups.items() for row in rows}
        self._last: tuple[int, Case] | None = None
        self._neighbours: dict[tuple[str, int], Case] = {}

    def case(self, row: int) -> Case:
        if not self._last or self._last[0] != row:
            self._last, self._neighbours = (row, exact_case(self.layouts[row], self.cases, row)), {}
        return self._last[1]

    def exact(self, row: int, output: Output, digits: int | None) -> Truth:
        case = self.case(row)
        value = case.value(output, digits)
        return truth_of(value, case.settle(output.least_scale) if output.least_scale else 0)

    def is_in_doubt(self, row: int) -> bool:
        """Whether the data are near several looks, so that a decision is refused until one is named."""
        if not (self.layouts[row].looks and self.layouts[row].has_estimate):
            return False
        return bool(at_first_precision(lambda ops: self.case(row).analysis(ops).place.near))

    def rough(self, layout: Layout, outputs: Sequence[Output]) -> dict[str, list[Truth | None]]:
        """Each output's truth in floats, for the rows of one layout. None where floats have no finite answer."""
        found = rough_arrays(float_batch(layout, self.cases, self.groups[layout]), outputs)

        def truths(output: Output) -> Iterator[Truth | None]:
            for value, least in zip(*(array.tolist() for array in found[output.name]), strict=True):
                is_none = output.may_be_none and value == NONE
                yield truth_of(None if is_none else value, least) if math.isfinite(value + least) else None

        return {output.name: list(truths(output)) for output in outputs}

    def probed(
        self, layout: Layout, rows: Sequence[int], outputs: Sequence[Output], only: Sequence[str] = ()
    ) -> dict[str, Array]:
        """The outputs after each rounded input has changed by its own tiny share: a cheap sign of ill conditioning.

        `only` names, for each row, the one input to change.
        """
        batch, movable = float_batch(layout, self.cases, rows), [self.rounded_inputs(row) for row in rows]

        def changed(name: str) -> Array:
            share = 0.1 + 0.9 * int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) / 2**32
            rounded = np.array([name in names for names in movable])
            moves = rounded & (np.array(only) == name) if only else rounded
            return np.asarray(batch.columns[name] * (1 - _PROBE * share * moves))

        try:
            return in_floats(Batch(layout, {name: changed(name) for name in batch.columns}, (len(rows),), str), outputs)
        except LoghrError:  # An input sits on the edge of its domain.
            return {output.name: np.full(len(rows), np.nan) for output in outputs}

    def measured_inputs(self, row: int) -> dict[str, str]:
        """Those that rounding may have moved. A word has not, nor has the se of data that stand exactly at a look.

        Moving either se alone would put that look ahead or behind, and the jump would excuse any error.
        """
        texts = {name: text for name, text in self.cases.inputs_of(row).items() if not domain_of(name).words}
        sizes = {name: exact(name, text) for name, text in texts.items() if split_index(name)[0] in _SIZES}
        return {name: text for name, text in texts.items() if list(sizes.values()).count(sizes.get(name, -1)) < 2}

    def rounded_inputs(self, row: int) -> list[str]:
        return [name for name, text in self.measured_inputs(row).items() if _is_rounded(text)]

    def rounded(
        self, row: int, names: Sequence[str], output: Output, digits: int | None
    ) -> Iterator[tuple[str, Decimal]]:
        """The output after each named input has moved by half a unit in a double's last place, down and then up."""
        case = self.case(row)
        for direction, name in itertools.product((-1, 1), names):
            value = case.values[name]
            assert not isinstance(value, float)  # Only infinity is held as a float, and it is not rounded.
            try:
                if (name, direction) not in self._neighbours:
                    values = {**case.values, name: value * (1 + direction * _HALF_ULP)}
                    self._neighbours[name, direction] = Case(case.layout, values)
                moved = self._neighbours[name, direction].value(output, digits)
            except LoghrError:  # The move left the input's domain, or the output's: that earns no allowance.
                continue
            if moved is not None and _as_decimal(moved).is_finite():
                yield name, _as_decimal(moved)
