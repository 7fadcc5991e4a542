"""Estimates from the tables of R's coxph, broom, metafor, lifelines and SAS PHREG."""

import re
from collections.abc import Mapping
from decimal import Decimal

from ..errors import InputError, within
from ..lazy import lazy
from ..objects.estimate import Estimate
from .cells import MISSING, PLAIN, CellError, NumberReader
from .consistency import Numbers, is_log_midpoint, limits_fit_se, possible_scales
from .evidence import key_of, levels_of_row, refuse_other_models, study_names
from .storage import PathLike, read_bytes
from .tables import Table, read_table
from .typed import LEAST_PERCENT

# Headings in lower case, without spaces and punctuation. Of several for one role, the earlier wins.
_ROLES = {
    "term": "study slab term covariate parameter variable",
    "class": "classval0",
    "log": "coef yi loghr parameterestimate",
    "either": "estimate",
    "ratio": "expcoef hazardratio hr",
    "se": "robustse secoef stderror stderr standarderror sei se",
    "var": "vi",
    "z": "statistic z zval",
    "null": "cmpto",
    "chisq": "chisq chisquare waldchisq",
    "p": "pvalue",
    "lower": "conflow cilb lowerlimit",
    "upper": "confhigh ciub upperlimit",
    "ratio_lower": "hrlowercl hrlower",
    "ratio_upper": "hruppercl hrupper",
}
_HEADINGS = {heading: role for role, headings in _ROLES.items() for heading in headings.split()}
_RATIO_LIMIT = re.compile(r"(?:exp\(coef\)\s*)?(lower|upper)[\s.]*0?\.?([0-9]{2}(?:\.?[0-9])?)\s*%?", re.IGNORECASE)


class _Regression:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.keys = keys = [key_of(heading) for heading in table.header]
        for key in keys:
            if key in _HEADINGS and keys.count(key) > 1:
                raise InputError(f"{table.source}: column {table.header[keys.index(key)]} appears twice")
        self.roles = {role: keys.index(key) for key, role in reversed(_HEADINGS.items()) if key in keys}
        self.levels = set()
        for index, heading in enumerate(table.header):
            if limit := _RATIO_LIMIT.fullmatch(heading):
                self.roles[f"ratio_{limit[1].lower()}"] = index
                self.levels.add(Decimal("0." + limit[2].replace(".", "")))
        if "parameter" in keys and "either" in self.roles and "stderror" not in keys:  # PHREG's estimates are logs.
            self.roles["log"] = self.roles.pop("either")
        names = table.columns[self.roles.pop("term", 0)]
        ratios = table.columns[self.roles["ratio"]] if "ratio" in self.roles else []
        refuse_other_models(table, {row for row, cell in enumerate(ratios) if cell.lower() not in MISSING})
        if not self.roles.keys() & {"log", "either", "ratio"}:
            raise InputError(
                f"{table.source}: no column coef, estimate, yi or HazardRatio; it has {', '.join(table.header)}"
            )
        if 0 in self.roles.values() and names is table.columns[0]:
            names = [str(row + 1) for row in range(len(names))]
        classes = table.columns[self.roles.pop("class")] if "class" in self.roles else [""] * len(names)
        self.names, self.terms = names, [f"{name} {level}".strip() for name, level in zip(names, classes, strict=True)]
        self.reader = NumberReader(table, self.roles.values())

    def numbers(self, row: int) -> Numbers:
        found = {}
        for role, column in self.roles.items():
            try:
                text = self.reader.read(self.table.columns[column][row], percent=False)
                if PLAIN.fullmatch(text) and abs(Decimal(text).adjusted()) < 400:
                    found[role] = Decimal(text)
                elif text and role in ("log", "either", "se", "var"):
                    raise CellError(f"{text} is not a finite number")
            except CellError as error:
                raise InputError(self.table.locate(row, column) + str(error)) from None
        return found

    def row_of(self, term: str | None) -> int:
        rows = list(range(len(self.terms)))
        if term is not None:
            rows = (
                [row for row in rows if self.terms[row] == term]
                or [row for row in rows if self.terms[row].lower() == term.lower().strip()]
                or [row for row in rows if self.names[row].lower() == term.lower().strip()]
            )
        if len(rows) != 1:
            cause = "choose a term" if term is None else f"{len(rows) or 'no'} rows have the term {term}"
            raise InputError(f"{self.table.source}: {cause}; it has {', '.join(self.terms[:50])}")
        return rows[0]

    def estimate(self, row: int) -> Estimate:
        numbers = self.numbers(row)
        with within(self.table.locate(row)):
            return self._estimate(row, numbers)

    def _estimate(self, row: int, numbers: Numbers) -> Estimate:
        centre, spread = (
            numbers.get("log", numbers.get("either")),
            next((r for r in ("se", "var") if r in numbers), None),
        )
        if centre is not None and spread:
            make = Estimate if self._is_log(numbers) else Estimate.from_hr
            return make(str(centre), **{spread: str(numbers[spread])})
        lower, upper = (numbers.get(f"ratio_{end}", numbers.get(end)) for end in ("lower", "upper"))
        if "ratio" in numbers and lower is not None and upper is not None:
            return self._from_limits(row, numbers, lower, upper)
        empty = [
            self.table.header[self.roles[r]]
            for r in ("log", "either", "se", "var")
            if r in self.roles and r not in numbers
        ]
        raise InputError(
            "needs a coefficient with its standard error or variance, or a column named HazardRatio, HR or exp(coef) "
            "with its limits" + (f"; {' and '.join(empty)} is empty" if empty else "")
        )

    def _from_limits(self, row: int, numbers: Numbers, lower: Decimal, upper: Decimal) -> Estimate:
        levels = self.levels | levels_of_row(self.table, row) or {Decimal("0.95")}
        if len(levels) > 1 or 100 * (level := min(levels)) < LEAST_PERCENT:
            raise InputError("the table does not give the limits one level, as lower .95 and upper .95 do")
        estimate = Estimate.from_hr(str(numbers["ratio"]), str(lower), str(upper), str(level))
        if not is_log_midpoint(numbers["ratio"], lower, upper):
            raise InputError("the hazard ratio is not the log midpoint of its limits; give the coefficient and its se")
        if "se" in numbers and not limits_fit_se(lower, upper, level, numbers["se"]):
            raise InputError(
                f"the se does not fit limits of level {level}; are they of another level, or the se not of the log?"
            )
        return estimate

    @lazy
    def _scales_of_all_rows(self) -> set[str]:
        """broom keeps its headings when it exponentiates, so the numbers must tell."""
        return set.intersection(*(possible_scales(self.numbers(row)) for row in range(len(self.terms))))

    def _is_log(self, numbers: Numbers) -> bool:
        if "log" in numbers:
            if "log" in possible_scales(numbers):
                return True
            raise InputError(
                "the coefficient does not fit the ratio, limits or statistic beside it; is it a log hazard ratio?"
            )
        scales = self._scales_of_all_rows
        if len(scales) != 1:
            cause = "could be either a log hazard ratio or" if scales else "fits neither a log hazard ratio nor"
            raise InputError(
                f"estimate {cause} a hazard ratio, by the other columns. "
                "Keep the statistic or the interval in the table, or name the column coef if it is a log"
            )
        # Only broom is known to leave the se on the log scale; Stata and SAS transform it too.
        if scales == {"ratio"} and "stderror" not in self.keys:
            raise InputError("estimate is a hazard ratio, and its se may be of either scale; give the log and its se")
        return scales == {"log"}

    @property
    def lists_covariates(self) -> bool:
        names_studies = {"study", "slab"} & {*self.keys}
        return not names_studies and bool({"coef", "term", "covariate", "parameter", "variable"} & {*self.keys})


def _read(path: PathLike, sheet: str | None, columns: Mapping[str, str] | None) -> _Regression:
    def recognise(heading: str) -> bool:
        return key_of(heading) in _HEADINGS or _RATIO_LIMIT.fullmatch(heading) is not None

    table = read_table(read_bytes(path), str(path), recognise, sheet)
    table.header[:] = [(columns or {}).get(heading, heading) for heading in table.header]
    return _Regression(table)


def read_estimate(
    path: PathLike, term: str | None = None, *, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> Estimate:
    """One row of a regression table. `term` may be left out where there is only one."""
    regression = _read(path, sheet, columns)
    return regression.estimate(regression.row_of(term))


def read_studies(
    path: PathLike, *, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> list[tuple[str, Estimate]]:
    """Every row with its name, as for the studies of a meta-analysis."""
    regression = _read(path, sheet, columns)
    if regression.lists_covariates and len(regression.terms) > 1:
        terms = ", ".join(regression.terms[:5])
        raise InputError(
            f"{path}: its rows ({terms}) look like one model's terms. "
            "Choose one; or, if they are studies, head their column study"
        )
    names = study_names(regression.table, first_column_has_names=0 not in regression.roles.values())
    return [(name, regression.estimate(row)) for row, name in enumerate(names)]


def read_estimates(
    path: PathLike, *, sheet: str | None = None, columns: Mapping[str, str] | None = None
) -> list[Estimate]:
    """Every row, without its name."""
    return [estimate for _, estimate in read_studies(path, sheet=sheet, columns=columns)]
