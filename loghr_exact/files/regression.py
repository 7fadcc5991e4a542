"""Estimates from tables of results: a Cox model's terms, or the studies of a meta-analysis."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import NamedTuple, Protocol

from ..errors import InputError, within
from ..objects.estimate import Estimate
from ..spec import domains
from .cells import PLAIN, CellError, own_arithmetic
from .consistency import fits_interval
from .headings import ESTIMATES, Headings, columns_headed, role_of, same_name
from .measures import refuse_other_measures, refuse_parametric_fits, refuse_recomputed
from .printed import results_table
from .rows import Rows
from .storage import PathLike, read_bytes
from .studies import name_column, refuse_mixed_rows, refuse_summaries, study_names
from .tables import Table, hidden_rows
from .terms import labels_of, refuse_other_contrasts, rows_named, spelt

Columns = Mapping[str, str]
Where = Mapping[str, object]
"""For each heading, the value that a row must have, or a list of those that it may have."""


class Source(NamedTuple):
    label: str
    reported: Estimate
    origin: str
    flipped: bool = False
    """Whether it was reported as control over treatment."""
    rationale: str = ""

    @property
    def estimate(self) -> Estimate:
        """As treatment over control."""
        return self.reported.flip() if self.flipped else self.reported

    @property
    @own_arithmetic()
    def is_lopsided(self) -> bool:
        """Whether its hazard ratio is further from the middle of its limits than rounding or a profile explains."""
        cells = [str(self.reported.given.get(key)) for key in ("hr", "lower", "upper", "level")]
        return all(map(PLAIN.fullmatch, cells)) and not fits_interval(*map(Decimal, cells))


class HeadedFile(Protocol):
    table: Table
    header: list[str]


class ResultsFile:
    """A table of estimates. Of `columns` and `where`, it takes the headings that it has."""

    @own_arithmetic()
    def __init__(
        self, path: PathLike, sheet: str | None, columns: Columns | None, where: Where | None, flip: Collection[str]
    ) -> None:
        refuse_lone_flip(flip, "Study B")
        columns, where = columns or {}, where or {}
        self._named_headings, self._flip = [*columns, *where], [str(name) for name in flip]
        declared = {same_name(heading): name for heading, name in columns.items()}

        def recognise(heading: str) -> bool:
            return same_name(heading) in declared or role_of(heading) is not None

        self._data = read_bytes(path)
        whole = results_table(self._data, str(path), recognise, sheet)
        self.header = whole.header
        matching = {i: rows_matching(whole, i, where[key]) for key in where for i in columns_headed(self.header, key)}
        roles = [declared.get(same_name(heading)) or role_of(heading or "term") for heading in whole.header]
        used = [index for index, role in enumerate(roles) if role != "note"]
        # The other terms of a model, and the table's footnotes, stay: they still tell what the chosen rows are.
        rows = [
            row
            for row in range(len(whole.row_numbers))
            if _is_footnote(whole, row) or all(row in matching[i] for i in matching if roles[i] != "term")
        ]
        self._kept = [at for at, row in enumerate(rows) if all(row in found for found in matching.values())]
        if not (self._kept and used):
            raise InputError(f"{path}: nothing is left of the table by all that --where and --column ask for")
        self.table = replace(
            whole,
            header=[whole.header[column] for column in used],
            columns=[[whole.columns[column][row] for row in rows] for column in used],
            row_numbers=[whole.row_numbers[row] for row in rows],
        )
        self.headings = headings = Headings(self.table, columns)
        named = name_column(headings)
        self._names_each_study = named is not None and used[named] in matching
        refuse_other_measures(headings)
        refuse_parametric_fits(headings)
        has_test = "z" in headings.declared or headings.roles.keys() >= {"logrank_p", "sign"}
        if not (has_test or headings.roles.keys() & {*ESTIMATES}):
            raise InputError(
                f"{path}: no column coef, estimate, yi, HR or the like. {headings.advice('hr')}. If those are not "
                "its headings, save the results as a CSV table, or type the estimate"
            )
        self.rows = Rows(headings)

    def read(self, term: str | None = None, *, as_studies: bool = False) -> list[Source]:
        """The row of `term`, or each study, from a file that is read alone and so must have all that was named."""
        refuse_absent_headings(self._named_headings, [self])
        sources = self.studies() if as_studies else [self.estimate(term)]
        refuse_absent_names(self._flip, [source.label for source in sources])
        return sources

    @own_arithmetic()
    def estimate(self, term: str | None) -> Source:
        labels = labels_of(self.headings, term)
        terms, rows = list(map(spelt, labels)), self._kept if term is None else rows_named(term, labels, self._kept)
        if len(rows) != 1:
            cause = "choose a term" if term is None else f"{len(rows) or 'no'} rows have the term {term}"
            raise InputError(
                f"{self.table.source}: {cause}; it has {', '.join(terms[row] for row in self._kept[:50])}. Name the "
                'treatment\'s row with --term or --where "HEADING=VALUE" (`term` and `where` in Python and in an '
                "analysis file)"
            )
        (row,) = rows
        if "term" in self.headings.roles or "study" not in self.headings.roles:
            refuse_other_contrasts(labels, row, self.table.locate(row))
        estimate = self.rows.estimate(row)
        refuse_recomputed(self.headings, {row: estimate})
        flipped = [name for name in (terms[row], *labels[row]) if same_name(name) in map(same_name, self._flip)]
        return Source(next(iter(flipped), terms[row]), estimate, self.table.source, bool(flipped))

    @own_arithmetic()
    def studies(self) -> list[Source]:
        headings, table, rows = self.headings, self.table, self._kept
        roles, keys, labels = headings.roles, headings.keys, labels_of(headings)
        lists_terms = "term" in roles or {"coef", "hazratio", "expb"} & {*keys} or keys[0] in ("t", "model", "subgroup")
        if lists_terms and "study" not in roles and len(rows) > 1:
            raise InputError(
                f"{table.source}: its rows ({', '.join(map(spelt, labels[:5]))}) look like one model's "
                f"terms or subgroups. Choose one, unless they are studies. {headings.advice('study')}"
            )
        if not self._names_each_study:
            refuse_hidden_rows(self._data, table, rows)
        for row in rows if "term" in roles else ():
            refuse_other_contrasts(labels, row, table.locate(row))
        names = study_names(headings, rows)
        flipped = {row for row in rows if same_name(names[row]) in map(same_name, self._flip)}
        estimates = {row: self.rows.estimate(row) for row in rows}
        refuse_recomputed(headings, estimates)
        if not self._names_each_study:
            refuse_summaries(headings, names, estimates)
        refuse_mixed_rows(headings, names, flipped)
        return [Source(names[row], estimates[row], table.source, row in flipped) for row in rows]

    @own_arithmetic()
    def discounts(self) -> list[str]:
        """Each study's, in the order of `studies`; none if the table has no such column."""
        columns, discounts = self.headings.columns("discount"), []
        if len(columns) > 1:
            raise InputError(f"{self.table.source}: several columns have discounts. {self.headings.advice('discount')}")
        for column, row in product(columns, self._kept):
            with within(self.table.locate(row, column)):
                try:
                    discounts.append(self.rows.reader.read(self.table.columns[column][row]))
                except CellError as error:
                    raise InputError(str(error)) from None
                domains.SHARE.read("discount", discounts[-1])
        return discounts


def _is_footnote(table: Table, row: int) -> bool:
    return sum(bool(cells[row]) for cells in table.columns) == 1


def refuse_hidden_rows(data: bytes, table: Table, rows: Sequence[int]) -> None:
    hidden = hidden_rows(data, table.sheet) & {table.row_numbers[row] for row in rows} if table.sheet else ()
    if 0 < len(hidden) < len(rows):
        raise InputError(
            f"{table.source}: row {min(hidden)} is hidden, as by a filter, and may not be meant. Show all rows, or "
            'keep some with --where "HEADING=VALUE" (`where` in Python and in an analysis file)'
        )


def rows_matching(table: Table, column: int, wanted: object) -> set[int]:
    cells, rows = table.columns[column], set[int]()
    for value in wanted if isinstance(wanted, list | tuple | set) else [wanted]:
        found = {row for row, cell in enumerate(cells) if same_name(cell) == same_name(str(value))}
        if not found:
            values = ", ".join(list(dict.fromkeys(filter(None, cells)))[:50])
            raise InputError(f"{table.source}: no row has {table.header[column]} = {value}; it has {values}")
        rows |= found
    for row in range(1, len(cells)):
        if row - 1 in rows and row not in rows and not cells[row] and not _is_footnote(table, row):
            raise InputError(f"{table.locate(row, column)}empty, as under a merged cell; fill it in to choose by it")
    return rows


def refuse_absent_headings(headings: Iterable[str], files: Sequence[HeadedFile]) -> None:
    for heading in headings:
        if not any(columns_headed(file.header, heading) for file in files):
            found = "; ".join(f"{file.table.source} has {', '.join(file.header)}" for file in files)
            raise InputError(f"no column {heading} is in the estimates' files; {found or 'none was given'}")


def refuse_lone_flip(flip: Collection[str], example: str) -> None:
    if isinstance(flip, str | bool):
        raise InputError(f'flip = {flip!r}: must be a list of names, such as ["{example}"]')


def refuse_absent_names(flip: Iterable[str], names: Sequence[str]) -> None:
    for name in flip:
        if same_name(name) not in map(same_name, names):
            raise InputError(
                f"flip {name}: invalid choice; the rows that were read are {', '.join(names[:50]) or 'none'}"
            )


def read_estimate(
    path: PathLike,
    term: str | None = None,
    *,
    sheet: str | None = None,
    columns: Columns | None = None,
    where: Where | None = None,
    flip: Collection[str] = (),
) -> Estimate:
    """One row of a regression table. `term` may be left out where there is only one.

    `columns` says what unusual headings hold, as in {"Effect": "hr"}, or that they have no bearing: {"Drug": "note"}.
    `where` keeps some rows, as in {"Outcome": "OS"}. `flip` names the rows that are control over treatment.
    """
    return ResultsFile(path, sheet, columns, where, flip).read(term)[0].estimate


def read_estimates(
    path: PathLike,
    *,
    sheet: str | None = None,
    columns: Columns | None = None,
    where: Where | None = None,
    flip: Collection[str] = (),
) -> list[Estimate]:
    """Every row, as for the studies of a meta-analysis. The options are those of `read_estimate`."""
    return [row.estimate for row in ResultsFile(path, sheet, columns, where, flip).read(as_studies=True)]


def read_discounts(
    path: PathLike, *, sheet: str | None = None, columns: Columns | None = None, where: Where | None = None
) -> list[str]:
    """The column `discount`, with its digits as typed: one for each study of `read_estimates`, for `power_prior`."""
    file = ResultsFile(path, sheet, columns, where, ())
    refuse_absent_headings([*(columns or {}), *(where or {})], [file])
    if not (discounts := file.discounts()):
        raise InputError(f"{path}: no column discount. {file.headings.advice('discount')}")
    return discounts
