"""Estimates from tables of results: a Cox model's terms, or the studies of a meta-analysis."""

from collections.abc import Mapping, Sequence

from ..errors import InputError
from ..objects.estimate import Estimate
from .evidence import refuse_other_models, study_names
from .headings import Headings, is_blank, role_of, same_name
from .printed import printed_table
from .rows import Rows
from .storage import PathLike, read_bytes
from .tables import read_table

_NAME_THE_TERM = "Name the treatment's row with --term (`term` in Python and in an analysis file)"


class ResultsFile:
    """A table of estimates. Of `columns`, it takes the headings that it has."""

    def __init__(self, path: PathLike, sheet: str | None, columns: Mapping[str, str]) -> None:
        declared = set(map(same_name, columns))

        def recognise(heading: str) -> bool:
            return same_name(heading) in declared or role_of(heading) is not None

        data = read_bytes(path)
        self.table = printed_table(data, str(path)) or read_table(data, str(path), recognise, sheet)
        self.headings = headings = Headings(self.table, columns)
        refuse_other_models(headings, {row for row, cell in enumerate(headings.cells("ratio")) if not is_blank(cell)})
        has_test = "z" in headings.declared or headings.roles.keys() >= {"logrank_p", "sign"}
        if not (has_test or headings.roles.keys() & {"log", "either", "ratio", "text", "o_minus_e"}):
            raise InputError(f"{path}: no column coef, estimate, yi, HR or the like. {headings.advice('hr')}")
        self.rows = Rows(headings)

    def _names(self, term: str | None = None) -> Sequence[str]:
        """The column that names the rows. If both studies and terms are named, the one that has `term`."""
        named = [self.headings.cells(role) for role in ("term", "study") if role in self.headings.roles]
        if named:
            return max(named, key=lambda names: same_name(term or "") in map(same_name, filter(None, names)))
        if "_t" in self.table.header:  # Stata's.
            return self.table.columns[self.table.header.index("_t")]
        if self.headings.holds_numbers(0):
            return [str(row + 1) for row in range(len(self.table.row_numbers))]
        return self.table.columns[0]

    def estimate(self, term: str | None) -> Estimate:
        names = self._names(term)
        terms = [f"{name} {level}".strip() for name, level in zip(names, self.headings.cells("class"), strict=True)]
        rows = list(range(len(terms)))
        if term is not None:
            rows = (
                [row for row in rows if terms[row] == term]
                or [row for row in rows if terms[row].lower() == term.lower().strip()]
                or [row for row in rows if names[row].lower() == term.lower().strip()]
            )
        if len(rows) != 1:
            cause = "choose a term" if term is None else f"{len(rows) or 'no'} rows have the term {term}"
            raise InputError(f"{self.table.source}: {cause}; it has {', '.join(terms[:50])}. {_NAME_THE_TERM}")
        if terms[rows[0]].endswith(".L") and "study" not in self.headings.roles:
            raise InputError(
                f"{self.table.locate(rows[0])}{terms[rows[0]]} is R's linear contrast of an ordered factor, not the "
                "log hazard ratio of one level over another. Fit the arm as a plain factor"
            )
        return self.rows.estimate(rows[0])

    def studies(self) -> list[tuple[str, Estimate]]:
        roles, keys = self.headings.roles, self.headings.keys
        lists_terms = "term" in roles or {"coef", "hazratio", "expb"} & {*keys} or keys[0] in ("t", "model")
        if lists_terms and "study" not in roles and len(self.table.row_numbers) > 1:
            raise InputError(
                f"{self.table.source}: its rows ({', '.join(self._names()[:5])}) look like one model's terms. "
                f"Choose one, unless they are studies. {self.headings.advice('study')}"
            )
        return [(name, self.rows.estimate(row)) for row, name in enumerate(study_names(self.headings))]


def _read(path: PathLike, sheet: str | None, columns: Mapping[str, str] | None) -> ResultsFile:
    file = ResultsFile(path, sheet, columns or {})
    for heading in file.headings.unused:
        raise InputError(f"{path}: no column {heading} to rename; it has {', '.join(file.table.header)}")
    return file


def read_estimate(
    path: PathLike, term: str | None = None, *, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> Estimate:
    """One row of a regression table. `term` may be left out where there is only one.

    `columns` says what unusual headings hold, as in {"Effect": "hr"}.
    """
    return _read(path, sheet, columns).estimate(term)


def read_studies(
    path: PathLike, *, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> list[tuple[str, Estimate]]:
    """Every row with its name, as for the studies of a meta-analysis."""
    return _read(path, sheet, columns).studies()


def read_estimates(
    path: PathLike, *, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> list[Estimate]:
    """Every row, without its name."""
    return [estimate for _, estimate in read_studies(path, sheet=sheet, columns=columns)]
