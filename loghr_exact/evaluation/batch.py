"""Evaluate many rows in float64, block by block. A row that floats cannot settle is redone exactly."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from ..engine.sharing import GAUSS_ORDERS, SharingArrays, fewest_rows
from ..errors import InputError, LoghrError, PrecisionError, UndefinedError, within
from ..lazy import lazy
from ..numeric.arrays import ARRAYS, RowRefused, RowsDiffer
from ..numeric.given import Exact, Given, exact
from ..numeric.ops import Undecided
from ..numeric.settle import Result
from ..numeric.wide import Array
from ..spec.analysis import Analysis
from ..spec.declaring import ESTIMATE, TRUE_HR, TRUTH, Output
from ..spec.domains import FLOAT_RANGE, Domain
from ..spec.inputs import domain_of
from ..spec.layout import Layout
from ..spec.selection import Selection
from ..spec.sizing_outputs import SIZING
from .exact import Case, MakeAnalysis, read_input

ROWS_A_STRETCH = 2**18
"""Rows whose progress is tracked at one time, which keeps the memory flat."""
_BLOCK_POINTS = 65_536
"""Small enough that a block's arrays stay in the processor's cache."""
_NODES_PER_ROW = 512
_THREADS = min(8, os.cpu_count() or 1)
_MOST_QUEUED = 1024
_SIZING = {output.name for output in SIZING}

Columns = Mapping[str, Array]
Locate = Callable[[int], str]
"""Says where a row is, for a message."""
Rows = TypeVar("Rows", slice, Array)


def _tell_nobody(_rows_done: int) -> None:
    """In place of a progress bar."""


def _beyond_floats(domain: Domain, column: Array) -> Array:
    size = np.abs(column)
    return ((size > FLOAT_RANGE[1]) & (size < math.inf)) | ((size < domain.float_floor) & (size > 0))


class Batch:
    """Rows that share a layout. Each column has one value for all rows, or the full shape."""

    def __init__(
        self, layout: Layout, columns: Columns, shape: tuple[int, ...], locate: Locate, kind: MakeAnalysis = Analysis
    ) -> None:
        self.layout, self.columns, self.size, self.locate, self.kind = layout, columns, math.prod(shape), locate, kind
        self.undefined: set[str] = set()
        self.failed: dict[str, dict[int, str]] = {}
        """For each output, the rows where it could not be established, and why."""
        self.falls_back = True
        """Whether a row that floats cannot settle is redone exactly, or left NaN."""
        self.as_given: dict[str, Callable[[int], Given]] = {}
        """For a column that was rounded to doubles, each row's value before that. The exact path starts from it."""
        self.may_leave_floats = [name for name in columns if self.size and self._check(name)]

    def domain_of(self, name: str) -> Domain:
        return domain_of(name)

    def _check(self, name: str) -> bool:
        """Refuse a bad element. Say whether any might be too large or small for floats."""
        column, domain = self.columns[name], self.domain_of(name)
        least, most = (float(column.min()), float(column.max())) if column.ndim else (float(column),) * 2
        if domain.only or not (domain.contains(least) and domain.contains(most) and most < math.inf):
            self._refuse_bad_elements(name)
        return max(-least, most) > FLOAT_RANGE[1] or (domain.float_floor > 0 and least < domain.float_floor)

    def _refuse_bad_elements(self, name: str) -> None:
        column = self.columns[name]
        for block in slices(column.size, _BLOCK_POINTS):
            is_inside = np.asarray(self.domain_of(name).contains(_doubles_in(column, block)))
            if not is_inside.all():
                for row in (block.start + np.flatnonzero(~is_inside)).tolist():
                    with within(self.locate(row) if column.ndim else ""):
                        read_input(name, column.flat[row])  # It refuses in the exact path's words.

    @lazy
    def is_curve(self) -> bool:
        return all(name == "true_hr" or not column.ndim for name, column in self.columns.items())

    def integrates_each_row(self, output: Output) -> bool:
        # Along a power curve the prior enters only through the boundaries or the estimates, which all rows share.
        is_shared = self.is_curve and (output.over_looks or output.over_estimates or TRUE_HR not in output.needs)
        return self.layout.continuous and not is_shared

    def rows_at_a_time(self, outputs: Sequence[Output], nodes: int = _NODES_PER_ROW) -> int:
        """`nodes` is the size of the rule for a continuous prior."""

        def points_of(output: Output) -> int:
            points = output.points(self.layout)
            if not self.integrates_each_row(output):
                return points
            if output.name in _SIZING and len(self.layout.looks) > 1 and self.is_curve:
                return max(points, 4 * nodes)  # The rows share the scan, and then try a few sizes at a time.
            # At one true effect the boundaries come first and the looks after them, so their nodes do not multiply.
            at_one_effect = output.over_looks and TRUTH not in output.needs and ESTIMATE not in output.needs
            return max(points, output.cost * nodes) if at_one_effect else points * nodes

        points = max(map(points_of, outputs))
        # A block holds several arrays for each component.
        components: int = max(64, self.layout.components)
        return max(1, 64 * _BLOCK_POINTS // (components * points))

    def results(self, selection: Selection, advance: Callable[[int], object] = _tell_nobody) -> dict[str, Array]:
        """One flat array for each output. "none" is NaN; so is an undefined output, unless it was named."""
        results = self.established(selection, advance)
        if self.failed:
            failures = {name: rows[min(rows)] for name, rows in self.failed.items()}
            raise PrecisionError("; ".join(failures.values()), results, failures)
        return results

    def established(self, selection: Selection, advance: Callable[[int], object] = _tell_nobody) -> dict[str, Array]:
        """As `results`, but what cannot be established is NaN too, and is noted in `failed`."""
        self.failed = {}
        outputs = selection.outputs
        results = {output.name: np.empty(self.size) for output in outputs}

        def fill(block: slice) -> int:
            positions = range(self.size)[block]
            values, found = self.block_values(block), {name: array[block] for name, array in results.items()}
            with np.errstate(all="ignore"):
                _Block(self, positions, values, selection.named, found).fill(outputs)
            return len(positions)

        if any(map(self.integrates_each_row, outputs)) and self.size >= fewest_rows(GAUSS_ORDERS[0]):
            _Sharing(self, selection, results).fill(advance)
        else:
            _on_threads(fill, _even_slices(self.size, self.rows_at_a_time(outputs)), advance)
        return results

    def exact_results(self, row: int, selection: Selection) -> dict[str, Result]:
        return Case(self.layout, self.exact_values(row), self.kind).results(selection)

    def exact_values(self, row: int) -> dict[str, Exact]:
        return {
            name: read_input(name, self.as_given[name](row))
            if name in self.as_given
            else exact(name, column.flat[row] if column.ndim else column)
            for name, column in self.columns.items()
        }

    def block_values(self, block: slice | Array) -> dict[str, Array]:
        return {name: _doubles_in(column, block) for name, column in self.columns.items()}


def _doubles_in(column: Array, block: slice | Array) -> Array:
    if not column.ndim:
        return column
    return (column[block] if column.ndim == 1 else column.flat[block]).astype(float, copy=False)


def slices(size: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def _even_slices(size: int, most: int) -> list[slice]:
    """Of one size, and as many for each thread, so that none waits for another at the end."""
    if size <= most:
        return slices(size, most)
    return slices(size, math.ceil(size / (_THREADS * math.ceil(size / (_THREADS * most)))))


def _on_threads(
    fill: Callable[[Rows], int], blocks: Sequence[Rows], advance: Callable[[int], object] = _tell_nobody
) -> None:
    if len(blocks) <= 1:
        advance(sum(map(fill, blocks)))
        return
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for first in range(0, len(blocks), _MOST_QUEUED):
            for done in pool.map(fill, blocks[first : first + _MOST_QUEUED]):
                advance(done)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # After an error or Ctrl-C, the blocks in hand are of no use.


class _Block:
    def __init__(
        self, batch: Batch, positions: range | Array, values: Columns, named: bool, results: dict[str, Array]
    ) -> None:
        self.batch, self.positions, self.named, self.results = batch, positions, named, results
        self.count = len(positions)
        self.values = values
        self.ops = ARRAYS

    def fill(self, outputs: Sequence[Output]) -> None:
        beyond = [_beyond_floats(self.batch.domain_of(name), self.values[name]) for name in self.batch.may_leave_floats]
        if not any(mask.any() for mask in beyond):
            self._in_floats(slice(None), outputs)
            return
        exactly = np.logical_or.reduce([np.broadcast_to(mask, self.count) for mask in beyond])
        self._exactly({int(row): list(outputs) for row in np.flatnonzero(exactly)})
        if not exactly.all():
            self._in_floats(np.flatnonzero(~exactly), outputs)

    def _located(self, error: LoghrError, row: int) -> LoghrError:
        kind = InputError if isinstance(error, RowRefused) else type(error)
        return kind(self.batch.locate(int(self.positions[row])) + str(error))

    def _in_floats(self, rows: slice | Array, outputs: Sequence[Output]) -> None:
        values = {name: column[rows] if column.ndim else column for name, column in self.values.items()}
        analysis = self.batch.kind(self.batch.layout, values, self.ops)
        unsettled: dict[int, list[Output]] = {}
        done = 0
        try:
            analysis.check()
            if not self.named:
                analysis.check_proper()
            for output in outputs:
                try:
                    value = output.compute(analysis)
                except UndefinedError as error:
                    if self.named:
                        raise type(error)(f"{output.name}: {error}") from None
                    value = None
                    self.batch.undefined.add(output.name)
                except (Undecided, PrecisionError):
                    value = math.nan  # Redone exactly, row by row.
                self.results[output.name][rows] = math.nan if value is None else value
                if value is not None and np.isnan(np.max(np.asarray(value))):
                    for row in self._indices(rows)[np.isnan(self.results[output.name][rows])]:
                        unsettled.setdefault(int(row), []).append(output)
                done += 1
        except RowsDiffer as differ:
            for mask in (differ.mask, ~differ.mask):
                self._in_floats(self._indices(rows)[mask], outputs[done:])
        except Undecided:
            for row in self._indices(rows):
                unsettled.setdefault(int(row), []).extend(outputs[done:])
        except (RowRefused, UndefinedError) as error:
            raise self._located(error, self._indices(rows)[getattr(error, "row", 0)]) from None
        self._exactly(unsettled)

    def _indices(self, rows: slice | Array) -> Array:
        return np.arange(self.count)[rows]

    def _exactly(self, wanted: Mapping[int, Sequence[Output]]) -> None:
        for row, outputs in wanted.items():
            if not self.batch.falls_back:
                for output in outputs:
                    self.results[output.name][row] = math.nan
                continue
            position = int(self.positions[row])
            try:
                found = self.batch.exact_results(position, Selection(list(outputs), self.named))
            except PrecisionError as error:
                if not error.failures:
                    raise self._located(error, row) from None
                found, place = error.results | dict.fromkeys(error.failures), self.batch.locate(position)
                for name, reason in error.failures.items():
                    self.batch.failed.setdefault(name, {})[position] = place + reason
            except LoghrError as error:
                raise self._located(error, row) from None
            self.batch.undefined.update(output.name for output in outputs if output.name not in found)
            for output in outputs:
                value = found.get(output.name)
                self.results[output.name][row] = math.nan if value is None else value


class _SharingBlock(_Block):
    """It leaves NaN where the shared rule does not settle a row. A bad row is refused later, in its turn."""

    def _exactly(self, wanted: Mapping[int, Sequence[Output]]) -> None:
        pass

    def fill(self, outputs: Sequence[Output]) -> None:
        with suppress(LoghrError):
            super().fill(outputs)


class _Sharing:
    """Rows go through ever larger Gauss rules of their prior. What is still NaN after that gets panels of its own."""

    def __init__(self, batch: Batch, selection: Selection, results: dict[str, Array]) -> None:
        self.batch, self.selection, self.results = batch, selection, results

    def fill(self, advance: Callable[[int], object]) -> None:
        systems = [SharingArrays(order) for order in GAUSS_ORDERS]
        for stretch in slices(self.batch.size, ROWS_A_STRETCH):
            for array in self.results.values():
                array[stretch] = math.nan
            for ops in systems:
                for outputs, rows in self._left(stretch):
                    self._share(ops, outputs, rows)
            self._finish(stretch, advance)

    def _finish(self, stretch: slice, advance: Callable[[int], object]) -> None:
        groups = list(self._left(stretch))
        # The progress that is told is that of the largest group, which comes last.
        advance(stretch.stop - stretch.start - (len(groups[-1][1]) if groups else 0))
        for number, (outputs, rows) in enumerate(groups, 1):
            blocks = [rows[part] for part in slices(len(rows), self.batch.rows_at_a_time(outputs))]
            _on_threads(partial(self._fill, None, outputs), blocks, advance if number == len(groups) else _tell_nobody)

    def _left(self, stretch: slice) -> Iterator[tuple[list[Output], Array]]:
        """Outputs and their unsettled rows. Those with few are kept apart, so as not to be redone for the others."""
        left = {output: np.isnan(self.results[output.name][stretch]) for output in self.selection.outputs}
        for has_many in (False, True):
            if outputs := [o for o, mask in left.items() if mask.any() and (mask.mean() > 1 / 2) == has_many]:
                yield outputs, stretch.start + np.flatnonzero(reduce(np.logical_or, map(left.__getitem__, outputs)))

    def _share(self, ops: SharingArrays, outputs: Sequence[Output], rows: Array) -> None:
        outputs = [output for output in outputs if self.batch.integrates_each_row(output)]
        if not outputs or len(rows) < fewest_rows(ops.gauss_order):
            return
        blocks = [rows[part] for part in slices(len(rows), self.batch.rows_at_a_time(outputs, ops.gauss_order))]
        # One block shows which outputs this rule serves. In a sorted table, the middle one is the most typical.
        trial = blocks.pop(len(blocks) // 2)
        self._fill(ops, outputs, trial)
        if served := [output for output in outputs if np.isnan(self.results[output.name][trial]).mean() < 1 / 2]:
            _on_threads(partial(self._fill, ops, served), blocks)

    def _fill(self, ops: SharingArrays | None, outputs: Sequence[Output], rows: Array) -> int:
        found = {output.name: np.full(len(rows), math.nan) for output in outputs}
        kind = _SharingBlock if ops else _Block
        block = kind(self.batch, rows, self.batch.block_values(rows), self.selection.named, found)
        block.ops = ops or ARRAYS
        with np.errstate(all="ignore"):
            block.fill(outputs)
        for name, values in found.items():
            before = self.results[name][rows]
            self.results[name][rows] = np.where(np.isnan(before), values, before)
        return len(rows)
