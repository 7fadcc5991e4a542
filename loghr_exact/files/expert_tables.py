"""The layout of a table of experts' judgements: what each column holds, and whose each row is."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

from ..errors import InputError
from .cells import MISSING, PLAIN, CellError, NumberReader, own_arithmetic
from .headings import AS_NOTE, columns_headed, key_of, same_name
from .regression import Columns, Where, refuse_hidden_rows, rows_matching
from .storage import PathLike, read_bytes
from .tables import read_blocks

QUANTILES, BINS = ("hr", "p"), ("lower", "upper", "chips")
DECLARABLE = "expert", *QUANTILES, *BINS, "weight", "note"
"""The roles that `--column` may give a column."""
_ROLES = {
    "expert": "expert experts expertname expertid name",
    "hr": "hr hazardratio",
    "p": "p prob probability cumulativeprobability percentile",
    "lower": "lower from lowerhr hrlower binlower",
    "upper": "upper to upperhr hrupper binupper",
    "chips": "chips nchips probs",
    "weight": "weight weights wt w expertweight",
}
_HEADINGS = {heading: role for role, headings in _ROLES.items() for heading in headings.split()}
_NAMED_QUANTILES = {"lowerquartile": "0.25", "q1": "0.25", "median": "0.5", "upperquartile": "0.75", "q3": "0.75"}
_QUANTILE = re.compile(r"(?i)([0-9]{1,2}(?:[.,][0-9]+)?) ?(?:%|(?:st|nd|rd|th) percentile)|0[.,]([0-9]+)")
_STOPS = re.compile(r"\.(?![0-9])")
"""Expert A. is Expert A, but expert 1.1 is not expert 11."""
_SUMMARY = re.compile("total|sum|mean|average|overall|combined|consensus|(?:linear|log)?pool(?:ed)?")
_LAYOUTS = (
    "Give one row for each judgement, under the headings expert,hr,p (as in A,0.7,0.5) or expert,lower,upper,chips "
    "(as in A,0.6,0.7,4); or one row for each expert, under headings such as expert,5%,median,95%. "
    'Say what another heading means with --column "HEADING=hr" (`columns` in Python and in an analysis file)'
)


def _role_of(heading: str) -> str | None:
    # P(HR > x) and 1/HR are not what their letters spell.
    return None if re.search("[>≥/]", heading) else _HEADINGS.get(key_of(heading))


def _probability_of(heading: str) -> str | None:
    """Of the quantile that a heading such as 5%, 0.05 or median names."""
    if found := _QUANTILE.fullmatch(heading):
        return f"{found[1].replace(',', '.')}/100" if found[1] else f"0.{found[2]}"
    return _NAMED_QUANTILES.get(key_of(heading))


class ExpertTable:
    """Of `columns` and `where`, it takes the headings that it has."""

    @own_arithmetic()
    def __init__(self, path: PathLike, sheet: str | None, columns: Columns, where: Where) -> None:
        self._declared = {same_name(heading): role for heading, role in columns.items()}
        data, self.source = read_bytes(path), str(path)
        self.table = read_blocks(io.BytesIO(data), self.source, lambda name: bool(self._role(name)), sheet).whole()
        self.header = self.table.header
        self.roles: dict[str, int] = {}
        self.quantile_columns: dict[int, str] = {}
        """In a table with one row for each expert, the probability that each column of hazard ratios stands for."""
        self._unknown: list[int] = []
        self._assign_columns()
        self._check_layout()
        numeric = [column for role, column in self.roles.items() if role != "expert"]
        self._numbers = NumberReader(self.table, [*numeric, *self.quantile_columns])
        names = self._names()
        self.rows = self._chosen(names, where)
        refuse_hidden_rows(data, self.table, self.rows)
        self.rows_of: dict[str, list[int]] = {}
        """Each expert's rows."""
        spellings: dict[str, str] = {}
        for row in self.rows:
            name = spellings.setdefault(_STOPS.sub("", same_name(names[row])), names[row])
            self.rows_of.setdefault(name, []).append(row)
        self._refuse_summaries()
        self._refuse_several_sets()

    def _role(self, heading: str) -> str | None:
        return self._declared.get(same_name(heading)) or _role_of(heading)

    def _assign_columns(self) -> None:
        """A column that was declared wins over one with a usual heading."""
        declared = {self._declared.get(same_name(heading)) for heading in self.header}
        for column, heading in enumerate(self.header):
            role = self._role(heading)
            if role == "note" or (role and role in declared and same_name(heading) not in self._declared):
                continue
            if role is None and (probability := _probability_of(heading)):
                self.quantile_columns[column] = probability
            elif role is None:
                self._unknown.append(column)
            elif role not in DECLARABLE:
                raise InputError(f"{heading}={role}: a column of judgements is read as one of {', '.join(DECLARABLE)}")
            elif (first := self.roles.setdefault(role, column)) != column:
                raise InputError(
                    f"{self.source}: both {self.header[first]} and {heading} could be the column {role}. "
                    f'Keep one, or choose with --column "HEADING={role}" (`columns` in Python and in an analysis file)'
                )

    def _check_layout(self) -> None:
        kinds = [roles for roles in (QUANTILES, BINS) if self.roles.keys() & {*roles}]
        lacking = [role for roles in kinds for role in roles if role not in self.roles]
        if "expert" not in self.roles and (self._unknown or self.quantile_columns):
            lacking.insert(0, "expert")
        if lacking or bool(kinds) == bool(self.quantile_columns):
            cause = f"no column {' or '.join(lacking)}" if lacking else "not laid out as a table of judgements"
            raise InputError(f"{self.source}: {cause}; its headings are {', '.join(self.header[:50])}. {_LAYOUTS}")
        for column in self._unknown:
            heading = self.header[column]
            if "weight" in key_of(heading) or get_close_matches(key_of(heading), ["weight"], cutoff=0.75):
                raise InputError(
                    f'{self.source}: is {heading} the column weight? Then give --column "{heading}=weight". '
                    + AS_NOTE.format(heading)
                )
            cells = [cell for cell in self.table.columns[column] if cell.lower() not in MISSING]
            if self.quantile_columns and heading and cells and all(re.fullmatch("[0-9.,]+", cell) for cell in cells):
                raise InputError(
                    f"{self.source}: column {heading} has numbers, but its heading is no probability, such as 5%. "
                    + AS_NOTE.format(heading)
                )

    def _names(self) -> list[str]:
        """An empty cell has the name above it, as under a merged cell."""
        if "expert" not in self.roles:
            return ["(unnamed)"] * len(self.table.row_numbers)
        names = list(self.table.columns[self.roles["expert"]])
        if not names[0]:
            raise InputError(f"{self.table.locate(0, self.roles['expert'])}empty; name the expert on their first row")
        for row, name in enumerate(names):
            if name and (name.lower() in MISSING or not any(map(str.isalnum, name))):
                raise InputError(
                    f"{self.table.locate(row, self.roles['expert'])}{name} could be a name or stand for the one above. "
                    "Write the name in full, or leave the cell empty"
                )
            names[row] = name or names[row - 1]
        return names

    def _chosen(self, names: list[str], where: Where) -> list[int]:
        columns = [names if i == self.roles.get("expert") else cells for i, cells in enumerate(self.table.columns)]
        named = replace(self.table, columns=columns)
        matching = [rows_matching(named, i, where[name]) for name in where for i in columns_headed(self.header, name)]
        rows = [row for row in range(len(names)) if all(row in found for found in matching)]
        if not rows:
            raise InputError(f"{self.source}: nothing is left of the table by all that --where asks for")
        return rows

    def _refuse_summaries(self) -> None:
        for name, rows in self.rows_of.items():
            if _SUMMARY.fullmatch(key_of(name)) and len(self.rows_of) > 1:
                raise InputError(
                    f"{self.table.locate(rows[0])}{name} looks like a summary of the experts, who would then count "
                    'twice. Delete its rows, or choose with --where "expert=NAME"'
                )

    def _refuse_several_sets(self) -> None:
        """Two rounds, or two endpoints, may happen to be in order when they are taken as one."""
        for column in self._unknown:
            for name, rows in self.rows_of.items():
                sizes = Counter(same_name(self.cell(row, column)) for row in rows)
                if len(sizes) > 1 and min(sizes.values()) > 1 and not sizes.keys() & MISSING:
                    heading = self.header[column]
                    raise InputError(
                        f"{self.source}: column {heading} divides the rows of expert {name} into {len(sizes)} sets, as "
                        f'of rounds or endpoints. Keep one with --where "{heading}={self.cell(rows[-1], column)}". '
                        + AS_NOTE.format(heading)
                    )

    def refuse_mixed_weights(self) -> None:
        """50% beside 25 is a slip: taken at its word, the second would count 50 times as much as the first."""
        if (column := self.roles.get("weight")) is None:
            return
        bare = [row for row in self.rows if "%" not in self.cell(row, column)]
        for row in bare if len(bare) < len(self.rows) else ():
            if PLAIN.fullmatch(number := self.number(row, column)) and float(number) > 1:
                raise InputError(f"{self.table.locate(row, column)}{number} has no % sign, but other weights have")

    def cell(self, row: int, column: int) -> str:
        return self.table.columns[column][row]

    def number(self, row: int, column: int, percent: bool = True, start: int = 0) -> str:
        """The plain spelling of a cell, from its character `start` on; "" if it is empty."""
        try:
            return self._numbers.read(self.cell(row, column)[start:], percent)
        except CellError as error:
            raise InputError(f"{self.table.locate(row, column)}{error}") from None

    def has_any(self, row: int, roles: Iterable[str]) -> bool:
        return any(self.cell(row, self.roles[role]).lower() not in MISSING for role in roles if role in self.roles)

    def place(self, name: str, row: int, column: int | None = None) -> str:
        return f"{self.table.locate(row, column).removesuffix(': ')}, expert {name}"
