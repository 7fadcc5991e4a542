"""Estimates from the tables of R's coxph, broom, metafor, lifelines and SAS PHREG."""

import re
from collections.abc import Iterable
from decimal import Decimal
from statistics import NormalDist

from ..errors import InputError, within
from ..lazy import lazy
from ..objects.estimate import Estimate
from .cells import PLAIN, CellError, NumberReader
from .storage import PathLike, read_bytes
from .tables import Table, read_table
from .typed import is_log_midpoint, rounding_range

# Headings in lower case, without spaces and punctuation. Of several for one role, the earlier wins.
_ROLES = {
    "term": "term covariate parameter variable study slab",
    "class": "classval0",
    "log": "coef yi loghr parameterestimate",
    "either": "estimate",
    "ratio": "expcoef hazardratio hr",
    "se": "robustse secoef stderror stderr standarderror sei se",
    "var": "vi",
    "z": "statistic z zval",
    "chisq": "chisq chisquare",
    "p": "pvalue",
    "lower": "conflow cilb",
    "upper": "confhigh ciub",
    "ratio_lower": "hrlowercl hrlower",
    "ratio_upper": "hruppercl hrupper",
}
_HEADINGS = {heading: role for role, headings in _ROLES.items() for heading in headings.split()}
_RATIO_LIMIT = re.compile(r"(?:exp\(coef\)\s*)?(lower|upper)[\s.]*0?\.?([0-9]{2}(?:\.?[0-9])?)\s*%?", re.IGNORECASE)
_SAS_ERRORS = "stderr", "standarderror"

Numbers = dict[str, Decimal]


def _key(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower().replace("(-", "(minus"))


class _Regression:
    def __init__(self, table: Table) -> None:
        self.table, self.level = table, "0.95"
        keys = [_key(heading) for heading in table.header]
        for key in keys:
            if key in _HEADINGS and keys.count(key) > 1:
                raise InputError(f"{table.source}: column {table.header[keys.index(key)]} appears twice")
        self.roles = {role: keys.index(key) for key, role in reversed(_HEADINGS.items()) if key in keys}
        for index, heading in enumerate(table.header):
            if limit := _RATIO_LIMIT.fullmatch(heading):
                self.roles[f"ratio_{limit[1].lower()}"], self.level = index, "0." + limit[2].replace(".", "")
        self.is_sas = any(key in _SAS_ERRORS for key in keys)
        names = table.columns[self.roles.pop("term", 0)]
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
            return self._estimate(numbers)

    def _estimate(self, numbers: Numbers) -> Estimate:
        spread = {role: str(numbers[role]) for role in ("se", "var") if role in numbers}
        spread = dict(list(spread.items())[:1])
        centre = numbers.get("log", numbers.get("either"))
        if centre is not None and spread:
            return Estimate(str(centre), **spread) if self._is_log(numbers) else Estimate.from_hr(str(centre), **spread)
        limits = [numbers.get(f"ratio_{end}", numbers.get(end)) for end in ("lower", "upper")]
        if "ratio" in numbers and limits[0] is not None and limits[1] is not None:
            if not is_log_midpoint(numbers["ratio"], limits[0], limits[1]):
                raise InputError(
                    "the hazard ratio is not the log midpoint of its limits; give the coefficient and its se"
                )
            return Estimate.from_hr(str(numbers["ratio"]), str(limits[0]), str(limits[1]), self.level)
        raise InputError("needs a coefficient with its standard error or variance, or a hazard ratio with its limits")

    @lazy
    def _scales_of_all_rows(self) -> set[str]:
        """broom keeps its headings when it exponentiates, so the numbers must tell."""
        return set.intersection(*(_scales(self.numbers(row)) for row in range(len(self.terms))))

    def _is_log(self, numbers: Numbers) -> bool:
        if "log" in numbers or self.is_sas:
            # The name says log; a column of ratios or limits beside it may still say otherwise.
            if "log" in _scales({role: x for role, x in numbers.items() if role not in ("z", "chisq", "p")}):
                return True
            raise InputError(
                "the coefficient does not fit the hazard ratio or limits beside it; is it a log hazard ratio?"
            )
        scales = self._scales_of_all_rows
        if len(scales) != 1:
            cause = "could be either" if scales else "fits neither"
            raise InputError(
                f"estimate {cause} a log hazard ratio or a hazard ratio, by the other columns. "
                "Keep the statistic or the interval in the table, or name the column coef if it is a log"
            )
        return scales == {"log"}


def _overlap(one: Iterable[Decimal], other: Iterable[Decimal]) -> bool:
    one, other = list(one), list(other)
    return min(one) <= max(other) and min(other) <= max(one)


def _scales(numbers: Numbers) -> set[str]:
    """Of "log" and "ratio", the readings of a row's estimate that its other cells allow."""
    centre = numbers.get("log", numbers.get("either"))
    if centre is None:
        return {"log", "ratio"}
    readings = {"log": rounding_range(centre)}
    if centre > 0:
        readings["ratio"] = tuple(end.ln() for end in rounding_range(centre))  # type: ignore[assignment]
    return {scale for scale, logs in readings.items() if _allows(numbers, centre, scale, logs)}


def _allows(numbers: Numbers, centre: Decimal, scale: str, logs: tuple[Decimal, Decimal]) -> bool:
    spans = {role: rounding_range(number) for role, number in numbers.items()}
    checks = []
    if "ratio" in spans:
        checks.append(_overlap((min(end, Decimal(2000)).exp() for end in logs), spans["ratio"]))
    if "lower" in spans and "upper" in spans:
        midpoints = [(low + high) / 2 for low, high in zip(spans["lower"], spans["upper"], strict=True)]
        is_ratio = scale == "ratio"
        checks.append(
            is_log_midpoint(centre, numbers["lower"], numbers["upper"]) if is_ratio else _overlap(midpoints, logs)
        )
    if numbers.get("se", 0) > 0:
        scores = [end / se for end in logs for se in spans["se"]]
        sizes = [abs(score) for score in scores] + [Decimal(0)] * (min(scores) < 0 < max(scores))
        if "z" in spans:
            checks.append(_overlap(scores, spans["z"]))
        elif "chisq" in spans:
            checks.append(_overlap((size * size for size in sizes), spans["chisq"]))
        elif numbers.get("p", 0) > Decimal("1e-8"):
            checks.append(_overlap((Decimal(2 * NormalDist().cdf(-float(size))) for size in sizes), spans["p"]))
    return all(checks)


def _read(path: PathLike, sheet: str | None) -> _Regression:
    def recognise(heading: str) -> bool:
        return _key(heading) in _HEADINGS or _RATIO_LIMIT.fullmatch(heading) is not None

    return _Regression(read_table(read_bytes(path), str(path), recognise, sheet))


def read_estimate(path: PathLike, term: str | None = None, *, sheet: str | None = None) -> Estimate:
    """One row of a regression table. `term` may be left out where there is only one."""
    regression = _read(path, sheet)
    return regression.estimate(regression.row_of(term))


def read_estimates(path: PathLike, *, sheet: str | None = None) -> list[Estimate]:
    """Every row, as for the studies of a meta-analysis."""
    regression = _read(path, sheet)
    return [regression.estimate(row) for row in range(len(regression.terms))]
