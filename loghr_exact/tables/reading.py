"""A table of cases: which of its columns are inputs, which are claimed outputs, and which only pass through."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from itertools import chain, count
from operator import eq
from typing import IO, TYPE_CHECKING

from ..errors import InputError
from ..files.cells import MISSING, PLAIN, CellError, NumberReader
from ..files.columns import Column, Repeated
from ..files.tables import Blocks, Table, has_number_formats, read_blocks
from ..spec.inputs import declared_input, domain_of
from ..spec.layout import is_input, names_final_look, with_look_number
from ..spec.models import Model
from ..spec.outputs import OUTPUTS
from ..spec.selection import is_output
from ..spec.spelling import (
    CLOSENESS_OF_OTHER_INPUTS,
    is_ambiguous,
    is_like_an_input,
    is_plain_label,
    near_miss,
    unknown_name,
)

if TYPE_CHECKING:
    from ..numeric.wide import Array
    from .units import Unit

MCSE, NSIM = "_mcse", "_nsim"
NOTE = "note"
"""What a column is renamed to, to say that it has no bearing."""


@dataclass
class Cases:
    """Columns of text, one case a row. Inputs are in plain spelling, and "" is absent."""

    size: int
    columns: dict[str, Sequence[str]] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    claims: list[str] = field(default_factory=list)
    """Outputs, their Monte Carlo errors and their numbers of trials, as written."""
    locate: Callable[[int], str] = lambda row: ""
    numbers: NumberReader = field(default_factory=NumberReader)
    doubles: bool = False
    """Whether an input stands for the double nearest to it, as in the vectors, rather than for its digits."""
    units: Mapping[str, "Unit"] = field(default_factory=dict)
    """Of the columns that hold an expression. Inputs are already converted; claims are as written."""
    parsed: dict[str, "Array"] = field(default_factory=dict, init=False, repr=False, compare=False)
    """The inputs that have been read as doubles so far."""

    def given(self, name: str, row: int) -> str | float:
        cell = self.columns[name][row]
        if names_final_look(name, cell):
            return self.inputs_of(row)[name]
        return float(cell) if self.doubles and not domain_of(name).words else cell

    def inputs_of(self, row: int) -> dict[str, str]:
        return with_look_number({name: cell for name in self.inputs if (cell := self.columns[name][row])})

    @property
    def labels(self) -> list[str]:
        known = {*self.inputs, *self.claims}
        return [name for name in self.columns if name not in known]

    def add_input(self, name: str, value: str) -> None:
        """The same for all rows."""
        if name in self.columns:
            raise InputError(f"{name}={value}: the file has a column of that name, which its results are for")
        self.columns[name] = Repeated(value, self.size)
        self.inputs.append(name)

    def only(self, rows: Sequence[int]) -> "Cases":
        """These rows. It keeps nothing of the others alive."""
        columns: dict[str, Sequence[str]] = {name: Column.of(cells).at(rows) for name, cells in self.columns.items()}
        locate = self.locate
        return replace(self, size=len(rows), columns=columns, locate=lambda row: locate(rows[row]))


def joined(blocks: Iterable[Cases]) -> Cases:
    """Blocks of one table, one after another."""
    columns, starts, locators = dict[str, list[str]](), [0], []
    for block in blocks:
        for name, cells in block.columns.items():
            columns.setdefault(name, []).extend(cells)
        starts.append(starts[-1] + block.size)
        locators.append(block.locate)

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return locators[index](row - starts[index])

    return replace(block, size=starts[-1], columns=dict(columns), locate=locate)


def plain_name(heading: str) -> str:
    return re.sub(r"[\s_]+", "_", heading.strip().lower())


def output_of(claim: str) -> str:
    """power, for power, power_mcse and power_nsim."""
    return claim.removesuffix(MCSE if claim.endswith(MCSE) else NSIM)


def is_claim(name: str) -> bool:
    return is_output(output_of(name))


def check_label(model: Model, name: str) -> None:
    """Refuse a name that is not known but was probably meant to be."""
    known, plain = [*model.inputs, *OUTPUTS], plain_name(name)
    if is_ambiguous(plain) or (not is_plain_label(name) and near_miss(output_of(plain), known)):
        raise _not_known(model, name)


def _not_known(model: Model, name: str) -> InputError:
    error = unknown_name(f"an input or output of {model.name}", plain_name(name), [*model.inputs, *OUTPUTS])
    return InputError(str(error).split(" Allowed")[0])


@dataclass
class CaseFile:
    """The cases of a file, a block at a time."""

    model: Model
    tables: Iterable[Table]
    size: int
    names: dict[int, str]
    """Of the columns that are kept."""
    numbers: NumberReader
    settings: Mapping[str, str] = field(default_factory=dict)
    """Inputs to add, the same for all rows."""
    units: Mapping[str, "Unit"] = field(default_factory=dict)
    rounded_inputs: bool = False

    def __iter__(self) -> Iterator[Cases]:
        for table in self.tables:
            cases = Cases(len(table.row_numbers), locate=replace(table, columns=[]).locate, numbers=self.numbers)
            cases.units = self.units
            for index, name in self.names.items():
                column = Column.of(table.columns[index])
                if is_input(self.model, name):
                    cases.inputs.append(name)
                    column = self._input_column(table, index, column, name)
                elif is_claim(name):
                    cases.claims.append(name)
                cases.columns[name] = column
            for name, value in self.settings.items():
                cases.add_input(name, value)
            yield cases

    def _input_column(self, table: Table, index: int, column: Column, name: str) -> Column:
        domain, unit = domain_of(name), self.units.get(name)

        def word(cell: str) -> str:
            return "" if cell.lower() in MISSING else cell.lower()

        def number(cell: str) -> str:
            try:
                if unit:
                    return unit.as_input(cell, self.numbers, self.rounded_inputs)
                return self.numbers.read(cell, percent=domain.high is not None and domain.high < 2)
            except CellError as error:
                raise InputError(table.locate(column.index(cell), index) + str(error)) from None

        if unit:
            return column.changed(cache(number), unless=lambda shape: not shape)
        if domain.words:
            return column.changed(word, unless=lambda shape: word(shape) == shape)
        return self.numbers.read_column(column, number)


def read_cases(
    model: Model,
    file: IO[bytes],
    source: str,
    renames: Mapping[str, str] | None = None,
    sheet: str | None = None,
    printed: bool = False,
    rounded_inputs: bool = False,
    is_reply: bool = False,
) -> CaseFile:
    """`renames` maps the file's headings to names, expressions or `NOTE`; to several, if a cell has several numbers.

    With `printed`, claims have the digits that their formats show. With `rounded_inputs`, inputs keep their zeros.
    A program's reply supplies no inputs, so none can be lost under a wrong name.
    """
    mapping, units = _meanings(model, renames) if renames else ({}, {})

    def is_ours(name: str) -> bool:
        return name == "id" or _is_known(model, name)

    @cache
    def names_of(heading: str) -> list[str]:
        plain = plain_name(heading)
        if plain not in mapping:
            return [plain if is_ours(plain) else heading]
        note = f"{heading} ({NOTE})" if is_ours(plain) else heading
        return [note if name == NOTE else name for name in mapping[plain] if name != NOTE or len(mapping[plain]) == 1]

    @cache
    def recognise(heading: str) -> bool:
        return any(map(is_ours, names_of(heading)))

    table = read_blocks(file, source, recognise, sheet)
    for heading in mapping.keys() - map(plain_name, table.header):
        raise InputError(f"{source}: no column {heading} to rename; it has {', '.join(table.header)}")
    headings = [heading for heading in table.header for _ in names_of(heading)]
    names = [name for heading in table.header for name in names_of(heading)]
    counts = Counter(names)
    for heading, name in zip(headings, names, strict=True):
        if name and counts[name] > 1:
            raise InputError(f"{source}: column {name} appears twice")
        if name and not _is_known(model, name) and plain_name(heading) not in mapping:
            try:
                _check_foreign(model, name, is_reply)
            except InputError as error:
                way_on = "" if is_reply else f', or add --column "{heading}={NOTE}" if it has no bearing'
                raise InputError(f"{source}, column {heading}: {error} Rename it{way_on}") from None
    has_parts = any(len(parts) > 1 for parts in mapping.values())
    rows: Table | Blocks = _in_parts(table.whole(), mapping) if has_parts else table
    if (printed or rounded_inputs) and has_number_formats(file):
        stored = _in_parts(table.whole(), mapping)
        columns = list(stored.columns)
        as_shown = read_blocks(file, source, recognise, sheet, as_shown=True).whole()
        for index, shown in enumerate(_in_parts(as_shown, mapping).columns):
            if printed and is_claim(names[index]):
                columns[index] = shown
            elif rounded_inputs and is_input(model, names[index]):
                columns[index] = list(map(_with_shown_zeros, columns[index], shown))
        rows = replace(stored, columns=columns)
    tables: Iterable[Table] = [rows] if isinstance(rows, Table) else rows
    kept = {i: name or f"column_{i + 1}" for i, name in enumerate(names) if name or not _counts_rows(tables, i)}
    numbers = NumberReader(rows, [index for index, name in enumerate(names) if _is_known(model, name)])
    return CaseFile(model, tables, table.size, kept, numbers, units=units, rounded_inputs=rounded_inputs)


def _meanings(model: Model, renames: Mapping[str, str]) -> tuple[dict[str, list[str]], dict[str, "Unit"]]:
    """Our names for each heading, and the expressions among them."""
    from .units import Unit, parts_of

    mapping, units = dict[str, list[str]](), dict[str, Unit]()
    for heading, ours in renames.items():
        names = mapping[plain_name(heading)] = []
        for part in parts_of(ours):
            unit = None if plain_name(part).isidentifier() else Unit.read(heading, part)
            name = plain_name(unit.name if unit else part)
            if not _is_known(model, name) and (unit or name not in ("id", NOTE)):
                raise InputError(f'--column "{heading}={ours}": {_not_known(model, name)}')
            names.append(name)
            units |= {name: unit} if unit else {}
    return mapping, units


def _in_parts(table: Table, mapping: Mapping[str, list[str]]) -> Table:
    """With a column for each number of a cell such as 0.71 (0.55, 0.91), unless that number is a note."""
    from .units import split_cell

    header, columns = list[str](), list[Sequence[str]]()
    for index, (heading, cells) in enumerate(zip(table.header, table.columns, strict=True)):
        parts = [cells]
        if len(names := mapping.get(plain_name(heading), [])) > 1:
            rows = []
            for row, cell in enumerate(cells):
                try:
                    rows.append(split_cell(cell, len(names)))
                except CellError as error:
                    raise InputError(table.locate(row, index) + str(error)) from None
            parts = [[row[place] for row in rows] for place, name in enumerate(names) if name != NOTE]
        header += [heading] * len(parts)
        columns += parts
    return replace(table, header=header, columns=columns)


def _counts_rows(blocks: Iterable[Table], index: int) -> bool:
    """Whether a column is 1, 2, 3 and so on, as R's row names are."""
    cells = chain.from_iterable(table.columns[index] for table in blocks)
    return all(map(eq, cells, map(str, count(1))))


def _with_shown_zeros(stored: str, shown: str) -> str:
    """0.3 shown as 0.30 has two decimals. An input that is shown rounded keeps the value that is stored."""
    return shown if PLAIN.fullmatch(stored) and PLAIN.fullmatch(shown) and Decimal(stored) == Decimal(shown) else stored


def _is_known(model: Model, name: str) -> bool:
    return is_input(model, name) or is_claim(name)


def _check_foreign(model: Model, name: str, is_reply: bool) -> None:
    is_declared = declared_input(plain_name(name)) is not None
    if not is_declared and not is_reply and is_like_an_input(name):
        raise _not_known(model, name)
    # Another model's input passes, unless it would pass for one of ours.
    if not is_declared or near_miss(plain_name(name), model.inputs, CLOSENESS_OF_OTHER_INPUTS):
        check_label(model, name)
