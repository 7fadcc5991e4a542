"""The right formulas on other inputs than a case has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from ...errors import LoghrError
from ...evaluation.batch import Batch
from ...numeric.wide import Array
from ...spec.layout import Layout, layout_of
from ...tables.evaluating import float_batch
from ..grouping import grouped
from ..verdicts.comparison import Comparison
from ..verdicts.true_values import Reference, in_floats


class Sample:
    """Comparisons whose cases share a layout."""

    def __init__(self, reference: Reference, layout: Layout, comparisons: list[Comparison]) -> None:
        self.layout, self.comparisons = layout, comparisons
        self.rows = list(dict.fromkeys(comparison.row for comparison in comparisons))
        columns = float_batch(layout, reference.cases, self.rows).columns
        self.inputs = {name: np.broadcast_to(column, len(self.rows)) for name, column in columns.items()}

    def values(self, moved: Mapping[str, Array | float], variants: int = 1) -> Array:
        """By variant and comparison, NaN where there is none. A moved input is one number, or by variant and row."""
        shape, layout = (variants, len(self.rows)), self.layout
        if "borrow_weight" in moved:  # A program that fixes its robustification applies it to every case.
            with suppress(LoghrError):
                layout = layout_of(layout.model.name, layout.given.union(moved))
        inputs = {**self.inputs, **moved}
        columns = {name: np.broadcast_to(inputs[name], shape).flatten() for name in sorted(layout.given)}
        try:
            batch = Batch(layout, columns, (variants * len(self.rows),), str)
        except LoghrError:
            return np.full((variants, len(self.comparisons)), np.nan)
        batch.falls_back = False
        found = in_floats(batch, list(dict.fromkeys(comparison.output for comparison in self.comparisons)))
        place = {row: index for index, row in enumerate(self.rows)}
        return np.stack([found[c.output.name].reshape(shape)[:, place[c.row]] for c in self.comparisons], axis=1)


def samples(reference: Reference, comparisons: Sequence[Comparison]) -> list[Sample]:
    groups = grouped(comparisons, lambda comparison: reference.layouts[comparison.row])
    return [Sample(reference, layout, group) for layout, group in groups.items()]


Values = Callable[[Sequence[Comparison]], Iterator[tuple[Comparison, float]]]
"""What a supposed program gives for each of these comparisons that it could change."""


def with_inputs_at(reference: Reference, fixed: Mapping[str, float]) -> Values:
    def values(comparisons: Sequence[Comparison]) -> Iterator[tuple[Comparison, float]]:
        for sample in samples(reference, comparisons):
            yield from zip(sample.comparisons, sample.values(fixed)[0].tolist(), strict=True)

    return values
