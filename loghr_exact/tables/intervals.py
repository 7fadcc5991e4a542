"""Hazard ratios that do not sit in the middle of their intervals."""

from collections.abc import Collection, Sequence
from decimal import Decimal

from ..files.cells import PLAIN, half_unit
from ..files.columns import Column
from ..files.consistency import is_log_midpoint
from .reading import Cases

_ARRAYS_PAY_FROM = 1000


def lopsided_intervals(cases: Cases, noted: Collection[str]) -> dict[str, str]:
    """A note for each that has none yet. Legal, since it need not be a Wald interval, but more often a slip."""
    notes = {}
    for name in cases.inputs:
        names = [name.replace("_hr_lower", "_hr"), name, name.replace("_lower", "_upper")]
        if "_hr_lower" in name and name not in noted and set(names) <= cases.columns.keys():
            columns = [Column.of(cases.columns[each]) for each in names]
            rows = _doubtful(columns) if cases.size > _ARRAYS_PAY_FROM else range(cases.size)
            triples = list(zip(*(column.at(rows) for column in columns), strict=True))
            for cells in dict.fromkeys(triples):
                if all(map(PLAIN.fullmatch, cells)) and not is_log_midpoint(*map(Decimal, cells)):
                    place = cases.locate(rows[triples.index(cells)])
                    notes[name] = (
                        f"note: {place}{names[0]} = {cells[0]} is not the log midpoint of its interval, so check all "
                        "three. It is used as the centre, and the limits give only the standard error"
                    )
                    break
    return notes


def _doubtful(columns: Sequence[Column]) -> Sequence[int]:
    """Without the rows that fit even if each cell has as many decimals as the longest of its column."""
    import numpy as np

    from ..files.doubles import as_doubles

    def finest(column: Column) -> float:
        shapes = list(filter(PLAIN.fullmatch, column.shapes))
        has_exponents = "e" in "".join(shapes).lower()
        return 0 if has_exponents else float(min((half_unit(Decimal(shape)) for shape in shapes), default=0))

    values = np.array([as_doubles(column) for column in columns])
    slack = np.array([[finest(column)] for column in columns]) + 1e-7 * values
    with np.errstate(all="ignore"):
        least, most = np.log(values - slack), np.log(values + slack)
        fits = (least[1] + least[2] < 2 * most[0]) & (2 * least[0] < most[1] + most[2])
    rows: list[int] = np.flatnonzero(~fits).tolist()
    return rows
