"""One row of a table of results to an estimate, from the best evidence that the row has."""

import re
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from ..errors import InputError, within
from ..lazy import lazy
from ..objects.estimate import Estimate
from .cells import PLAIN, CellError, NumberReader
from .consistency import (
    PROFILE_MISS,
    USUAL_LEVEL,
    Numbers,
    fits_interval,
    fits_statistic,
    is_ratio_by_its_p,
    is_square_of,
    levels_by_test,
    limits_fit_se,
    log_range,
    overlap,
    possible_scales,
    rounding_range,
    scales_of_limits,
    se_of_log,
)
from .headings import ESTIMATES, HR_LIMITS, LABELS, LIMITS, OPEN_LIMITS, Headings, is_blank
from .levels import levels_in_words, levels_of_row
from .typed import LEAST_PERCENT, parse_at_level, split_interval

_TESTS = "z", "statistic", "chisq", "p", "some_p"
_ONLY_CHECKS = *_TESTS, "null", "logrank_p", "sign"
_DIGITS_THAT_TELL_SCALES = 5
"""With fewer, a profile interval on one scale may be symmetric on the other by chance."""


class Rows:
    def __init__(self, headings: Headings) -> None:
        self.headings, self.table = headings, headings.table
        not_numbers = (*LABELS, "text", "interval", "allocation")
        self.columns = [(role, i) for role, found in headings.roles.items() if role not in not_numbers for i in found]
        self.reader = NumberReader(self.table, [column for _, column in self.columns])

    def numbers(self, row: int) -> Numbers:
        found: Numbers = {}
        for role, column in self.columns:
            if (number := self._number(row, role, column)) is None:
                continue
            agrees = overlap(rounding_range(found.setdefault(role, number)), rounding_range(number))
            if not agrees and role not in _ONLY_CHECKS:
                first = self.table.header[self.headings.roles[role][0]]
                name = "loghr" if role == "estimate" else role.removeprefix("hr_")
                raise InputError(
                    f"{self.table.locate(row, column)}differs from column {first}, and either could be meant. "
                    + self.headings.advice(name)
                )
        if not found.keys() & LIMITS and (limits := split_interval(self.headings.cells("interval")[row])):
            found["lower"], found["upper"] = limits
        return found

    def _number(self, row: int, role: str, column: int) -> Decimal | None:
        cell = self.table.columns[column][row]
        try:
            text = "" if is_blank(cell) else self.reader.read(cell, percent=False)
            if PLAIN.fullmatch(text) and abs(Decimal(text).adjusted()) < 400:
                return Decimal(text)
            if text and role in ("loghr", "estimate", "se", "var", "o_minus_e", "logrank_var"):
                raise CellError(f"{text} is not a finite number")
        except CellError as error:
            if role not in ("events", "some_p"):  # Counts may have thousands separators. Both seldom matter.
                raise InputError(self.table.locate(row, column) + str(error)) from None
        return None

    def estimate(self, row: int) -> Estimate:
        numbers = self.numbers(row)
        with within(self.table.locate(row)):
            return self._estimate(row, numbers)

    def _estimate(self, row: int, numbers: Numbers) -> Estimate:
        centre = numbers.get("loghr", numbers.get("estimate"))
        spread = next((role for role in ("se", "var") if role in numbers), None)
        if numbers.keys() >= {"se", "var"} and not is_square_of(numbers["se"], numbers["var"]):
            raise InputError(
                f"the variance {numbers['var']} is not the square of the standard error {numbers['se']}. "
                'Set the column that is wrong aside with --column "HEADING=note"'
            )
        limits = _limits_in(numbers)
        is_log = centre is not None and self._is_log(numbers)
        if centre is not None and spread:
            # Only broom is known to leave the se on the log scale; Stata and SAS transform it too.
            if not (is_log or "stderror" in self.headings.keys or self.headings.se_is_of_log):
                raise InputError(
                    "estimate is a hazard ratio, and its se may be of either scale; give the log and its se, or "
                    f"declare the se if it is of the log. {self.headings.advice('se')}"
                )
            return (Estimate if is_log else Estimate.from_hr)(str(centre), **{spread: str(numbers[spread])})
        ratio = numbers.get("hr", None if is_log else centre)
        if limits and centre is not None and is_log and (ratio is None or not self._are_ratios(numbers, limits)):
            return self._from_log_and_limits(row, numbers, centre, limits)
        if limits and ratio is not None:
            return self._from_limits(row, numbers, ratio, limits)
        text = self.headings.cells("text" if "text" in self.headings.roles else "hr")[row]
        if ratio is None and re.search("[0-9]", text):
            estimate = parse_at_level(text, self._level(row, "text", *limits or ()))
            for role, end in zip(limits or (), OPEN_LIMITS, strict=False):
                if not overlap(rounding_range(numbers[role]), rounding_range(Decimal(str(estimate.given[end])))):
                    raise InputError(f"{text} does not have the limit {numbers[role]} that stands beside it")
            return estimate
        if spread and ratio is not None:
            return self._from_ratio_and_spread(numbers, ratio, spread)
        if numbers.keys() >= {"o_minus_e", "logrank_var"}:
            return _from_o_minus_e(numbers, ratio)
        if "events" in numbers and (is_log or ratio is not None):
            size = self._events(row, numbers)
            return Estimate(str(centre), **size) if is_log else Estimate.from_hr(str(ratio), **size)
        # A z may be positive for benefit, or Wald's beside an estimate that could not be read, so it must be declared.
        has_z = "z" in numbers and "z" in self.headings.declared
        if (has_z or numbers.keys() >= {"logrank_p", "sign"}) and (spread or "events" in numbers):
            size = {spread: str(numbers[spread])} if spread else self._events(row, numbers)
            if has_z:
                return Estimate.from_z(str(numbers["z"]), **size)
            return Estimate.from_logrank_p(str(numbers["logrank_p"]), str(numbers["sign"]), **size)
        raise self._incomplete(row, numbers)

    def _incomplete(self, row: int, numbers: Numbers) -> InputError:
        if len(self.table.row_numbers) > 1 and self._has_no_estimate(row):
            return InputError(
                "no estimate is in this row, as in a heading, a note or a reference level. "
                'Delete it, or choose other rows with --where "HEADING=VALUE"'
            )
        unusable = [
            f"; {self.table.header[column]} is {self.table.columns[column][row] or 'empty'}"
            for role, column in self.columns
            if role not in numbers and role not in _ONLY_CHECKS
        ]
        roles = self.headings.roles
        wanted = ["lower", "upper"] if "hr" in roles else ["logrank_var" if "o_minus_e" in roles else "se"]
        return InputError(
            "needs a coefficient with its standard error or variance, a hazard ratio with both limits or its events, "
            f"or O − E with its variance{''.join(unusable)}. {self.headings.advice(*wanted)}"
        )

    def _has_no_estimate(self, row: int) -> bool:
        return all(is_blank(self.headings.cells(role)[row]) for role in (*ESTIMATES, "z", "logrank_p"))

    def _level(self, row: int, *roles: str) -> Decimal | None:
        own = levels_of_row(self.headings, row)
        levels = self.headings.levels(*roles, "interval") | (own or levels_in_words(self.table.title))
        if not own and (noted := self._levels_in_notes - (levels or {USUAL_LEVEL})):
            raise InputError(
                f"a note in the table speaks of {min(noted):%} limits; give each row its level in a column level"
            )
        if len(levels) > 1 or any(100 * level < LEAST_PERCENT for level in levels):
            raise InputError("the table does not give the limits one level, as lower .95 and upper .95 do")
        return next(iter(levels), None)

    @lazy
    def _levels_in_notes(self) -> set[Decimal]:
        """A footnote may be about any of the rows."""
        notes = filter(self._has_no_estimate, range(len(self.table.row_numbers)))
        return levels_in_words(" ".join(column[row] for row in notes for column in self.table.columns))

    def _unstated_level(self) -> Decimal:
        """95%, unless every test in the table shows another. broom, for one, does not write its conf.level."""
        if (levels := self._levels_of_tests) and USUAL_LEVEL not in levels:
            raise InputError(
                f"the table gives no level, and by its statistics or p-values the limits are {min(levels):%} limits, "
                f"not 95%. Add a column level with the right one. {self.headings.advice('level')}"
            )
        return USUAL_LEVEL

    @lazy
    def _levels_of_tests(self) -> set[Decimal]:
        """The levels that fit the test of every row that has an estimate with limits."""
        allowed: list[set[Decimal]] = []
        for row in range(len(self.table.row_numbers) if self.headings.columns(*_TESTS) else 0):
            with suppress(InputError):  # A faulty row is refused only when it is asked for.
                numbers = self.numbers(row)
                centre = numbers.get("loghr", numbers.get("estimate", numbers.get("hr")))
                if centre is None or not (limits := _limits_in(numbers)):
                    continue
                is_log = bool(numbers.keys() & {"loghr", "estimate"}) and self._is_log(numbers)
                ends = [numbers[end] for end in limits]
                if is_log and not self._are_ratios(numbers, limits):
                    allowed.append(levels_by_test(numbers, rounding_range(centre), *map(rounding_range, ends)))
                elif min(ends) > 0 and (is_log or centre > 0):
                    logs = rounding_range(centre) if is_log else log_range(centre)
                    allowed.append(levels_by_test(numbers, logs, *map(log_range, ends)))
        return set.intersection(*allowed) if allowed else set()

    def _from_limits(self, row: int, numbers: Numbers, ratio: Decimal, limits: tuple[str, ...]) -> Estimate:
        (lower, upper), stated = (numbers[end] for end in limits), self._level(row, *limits)
        level = stated or self._unstated_level()
        estimate = Estimate.from_hr(str(ratio), str(lower), str(upper), str(level))
        if not fits_interval(ratio, lower, upper, level):
            raise InputError(
                f"the hazard ratio {ratio} is not the log midpoint of its limits {lower} and {upper}, even to "
                f"{PROFILE_MISS} se. Check for a slip. If the interval is right but not a Wald interval, add columns "
                "loghr and se and fill them in for this row; or give the three numbers as inputs, such as "
                "study_hr_1, study_hr_lower_1 and study_hr_upper_1 (hr, lower and upper in an analysis file)"
            )
        if "se" in numbers:
            spans = [rounding_range(numbers["se"])]
            # An se of the ratio could pass for limits of another level, so one of the two must be known.
            if (stated or self.headings.is_stata) and not self.headings.se_is_of_log:
                spans.append(se_of_log(numbers["se"], ratio))
            if not any(limits_fit_se(lower, upper, level, span) for span in spans):
                raise InputError(
                    f"the se does not fit limits of level {level}; are they of another level, or the se not of the "
                    f"log? {self.headings.advice('level')}"
                )
        return estimate

    def _are_ratios(self, numbers: Numbers, limits: tuple[str, ...]) -> bool:
        """Whether the limits beside a log hazard ratio are those of the ratio."""
        centre = numbers["loghr" if "loghr" in numbers else "estimate"]
        scales = scales_of_limits(rounding_range(centre), numbers[limits[0]], numbers[limits[1]], profile=True)
        scales -= {"loghr"} if limits == HR_LIMITS else set()
        if len(scales) != 1:
            raise InputError(
                "the limits are not centred on the log hazard ratio, on one scale or the other; add its se"
            )
        return scales == {"hr"}

    def _from_log_and_limits(self, row: int, numbers: Numbers, loghr: Decimal, limits: tuple[str, ...]) -> Estimate:
        lower, upper = (numbers[end] for end in limits)
        if not self._are_ratios(numbers, limits):
            if max(abs(lower), abs(upper)) > 700:
                raise InputError(f"{lower} and {upper} are too large for the limits of a log hazard ratio")
            lower, upper = lower.exp(), upper.exp()
        level = self._level(row, *limits) or self._unstated_level()
        width_only = Estimate.from_hr(str((lower * upper).sqrt()), str(lower), str(upper), str(level))
        return Estimate(str(loghr), se=str(width_only.se()))

    def _from_ratio_and_spread(self, numbers: Numbers, ratio: Decimal, spread: str) -> Estimate:
        if spread == "var" or min(ratio, numbers["se"]) <= 0:  # Estimate refuses what is not positive.
            return Estimate.from_hr(str(ratio), **{spread: str(numbers[spread])})
        se = numbers["se"]
        spans = {"loghr": rounding_range(se), "hr": se_of_log(se, ratio)}
        allowed = ["loghr"] if self.headings.se_is_of_log else ["hr"] if self.headings.is_stata else spans
        scales = [scale for scale in allowed if fits_statistic(numbers, log_range(ratio), spans[scale])]
        if not scales:
            raise InputError("the hazard ratio and its se do not fit the statistic beside them")
        if len(scales) > 1:
            raise InputError(
                "the se may be that of the hazard ratio, as in Stata, or of its log. Keep the limits in the table, or "
                f"declare it if it is of the log. {self.headings.advice('se')}"
            )
        return Estimate.from_hr(str(ratio), se=str(se) if scales == ["loghr"] else Fraction(se) / Fraction(ratio))

    def _events(self, row: int, numbers: Numbers) -> dict[str, str]:
        """Events give only a rough se, so they never stand in for limits that could not be read."""
        has_limits = self.headings.roles.keys() & {*LIMITS, "interval"}
        if (has_limits and numbers.get("hr") == 1) or self._has_reference_row:
            raise InputError(
                "a hazard ratio of 1 with no limits marks a reference arm, so the events are those of one arm. "
                "Keep one row for each comparison, with the events of both arms"
            )
        if "events" not in self.headings.declared:
            better = self.headings.columns(*LIMITS, "interval")
            doubtful = self.headings.unread() + [i for i in better if not is_blank(self.table.columns[i][row])]
            if doubtful or "term" in self.headings.roles:
                names = ", ".join(self.table.header[i] for i in doubtful or self.headings.roles["term"])
                raise InputError(
                    f"the se would come from the events alone, though the table also has {names}. Declare the limits "
                    f"or the se, or else the events if they are those of both arms. {self.headings.advice('events')}"
                )
        cell = self.headings.cells("allocation")[row]
        return {"events": str(numbers["events"])} | ({} if is_blank(cell) else {"allocation": self.reader.read(cell)})

    @lazy
    def _has_reference_row(self) -> bool:
        """A study's ratio may happen to be 1."""
        cells = [] if "study" in self.headings.roles else self.headings.cells("hr")
        return len(cells) > 1 and any(re.fullmatch(r"(?i)1(?:[.,]0+)?|ref\w*\.?|[-–—]", cell) for cell in cells)

    @lazy
    def _scales_of_all_rows(self) -> set[str]:
        """broom keeps its headings when it exponentiates, so the numbers must tell."""
        rows = [numbers for row in range(len(self.table.row_numbers)) if "estimate" in (numbers := self.numbers(row))]
        digits = max(len(numbers["estimate"].as_tuple().digits) for numbers in rows)
        return possible_scales(rows, wald_first="se" in self.headings.roles or digits >= _DIGITS_THAT_TELL_SCALES)

    def _is_log(self, numbers: Numbers) -> bool:
        if "loghr" in numbers:
            if "hr" in numbers and self.headings.se_is_of_log:  # A penalised fit may test by likelihood ratio.
                numbers = {role: number for role, number in numbers.items() if role not in ("chisq", "p")}
            if "loghr" in possible_scales([numbers]) and not is_ratio_by_its_p(numbers):
                return True
            raise InputError(
                "the coefficient does not fit the ratio, limits or statistic beside it; is it a log hazard ratio?"
            )
        scales = self._scales_of_all_rows
        if len(scales) != 1:
            cause = "could be either a log hazard ratio or" if scales else "fits neither a log hazard ratio nor"
            raise InputError(
                f"estimate {cause} a hazard ratio, by the other columns. Keep the statistic in the table, or declare "
                f"the estimate as loghr or hr. {self.headings.advice('loghr')}"
            )
        return scales == {"loghr"}


def _limits_in(numbers: Numbers) -> tuple[str, ...] | None:
    return next((pair for pair in (HR_LIMITS, OPEN_LIMITS) if numbers.keys() >= {*pair}), None)


def _from_o_minus_e(numbers: Numbers, ratio: Decimal | None) -> Estimate:
    """A Cox ratio beside it differs a little from Peto's, but not by a whole se."""
    estimate = Estimate.from_logrank(str(numbers["o_minus_e"]), str(numbers["logrank_var"]))
    loghr, se = Decimal(estimate.loghr()), Decimal(estimate.se())
    if ratio is not None and not (ratio > 0 and overlap(log_range(ratio), (loghr - se, loghr + se))):
        raise InputError(
            f"(O − E) / V does not fit the hazard ratio {ratio}; O − E must be that of the treatment arm, and V the "
            "log-rank variance"
        )
    return estimate
