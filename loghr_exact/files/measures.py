"""Signs that a table's estimates are not hazard ratios: a measure's name, a parametric fit, or the data beside them."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import combinations, permutations

from ..errors import InputError
from ..objects.estimate import Estimate
from .headings import AS_NOTE, Headings, is_blank, key_of, without_level

_OTHER_MEASURE = re.compile(
    r"(?i)(?<![a-z])(?:(?:odds|risk|rate|time|tm)[ ._-]*ratio|relative.?risk|(?:mean|risk)[ ._-]*diff[a-z]*|logistic"
    r"|log.?odds|sub.?distribution|acceleration.?factor)"
)
_MOST_OTHER_NUMBERS, _LEAST_ERROR = 14, 1e-4
# The names below are as `key_of` spells them.
_ITS_INITIALS = re.compile(r"(?:log|ln|a|adjusted|peto)?(?:or|rr|irr|shr|[sw]?md|rd|rom)|peto|zcor")
_TERM_HEADINGS = "", "param", "parm", "effect"
_NEVER_A_COVARIATE = re.compile(
    r"intercept[0-9]*|cons|const|constant|meanlog|sdlog"
    r"|(?:log|ln)(?:scale|shape|rate|sigma|sig|gamma|gam|lambda|p)[0-9]*|(?:weibull|extremevalue|ev)(?:scale|shape)"
)
_PERHAPS_A_COVARIATE = re.compile(r"(?:scale|shape|gamma)[0-9]*|rate|mu|sigma|kappa|lambda|rho")
"""Parameters of flexsurv, LIFEREG and streg. A Cox model may have a covariate of such a name."""
_LIFELINES_AFT_GROUPS = "lambda_", "rho_", "mu_", "sigma_", "alpha_"


def refuse_other_measures(headings: Headings) -> None:
    """By the name of another measure in the title, a heading or a cell."""
    table, has_hazards = headings.table, headings.names_hazards
    if (other := _OTHER_MEASURE.search(table.title)) and not (has_hazards or "hazard" in table.title.lower()):
        raise InputError(f'{table.source}: "{other[0]}" in the title shows that these are not hazard ratios')
    for column, (heading, key) in enumerate(zip(table.header, headings.keys, strict=True)):
        # Beside a hazard ratio, a column RR is another result of the same study.
        is_other = _OTHER_MEASURE.search(heading) or _ITS_INITIALS.fullmatch(without_level(heading).removesuffix("ci"))
        if is_other and (not has_hazards or re.match("odds|time|tm|acc", key)):
            raise InputError(
                f"{table.source}: the column {heading} shows that these are not hazard ratios. "
                + AS_NOTE.format(heading)
            )
        is_label = not key or column in headings.columns("study", "term", "class")
        cells = [] if is_label else table.columns[column]
        # Among other words, OR and MD may be places.
        has_initials = re.search("^sm$|measure|metric|type", key) or all(
            is_blank(cell) or re.search("(?i)hr|hazard", cell) or _ITS_INITIALS.fullmatch(key_of(cell))
            for cell in cells
        )
        for row, cell in enumerate(cells):
            if _OTHER_MEASURE.search(cell) or (has_initials and _ITS_INITIALS.fullmatch(key_of(cell))):
                raise InputError(
                    f"{table.locate(row, column)}{cell} shows that these are not hazard ratios. If only some rows "
                    f'are, keep them with --where "{heading}=VALUE". {AS_NOTE.format(heading)}'
                )


def refuse_parametric_fits(headings: Headings) -> None:
    """By a term that no Cox model has."""
    table, by_heading = headings.table, [i for i, key in enumerate(headings.keys) if key in _TERM_HEADINGS]
    for column in sorted({0, *by_heading, *headings.columns("term")} - {*headings.columns("study")}):
        for row, name in enumerate(table.columns[column]):
            parts = [key_of(part) for part in name.split(":")]  # Stata puts the equation first, as in ln_p:_cons.
            certain = name in _LIFELINES_AFT_GROUPS or any(map(_NEVER_A_COVARIATE.fullmatch, parts))
            if certain or (is_blank(headings.cells("hr")[row]) and _PERHAPS_A_COVARIATE.fullmatch(parts[-1])):
                raise InputError(
                    f"{table.locate(row)}{name} marks a parametric fit: a Cox table has no intercept, scale or shape "
                    "row. The coefficients of such a fit may be log time ratios, which reverse benefit and harm. "
                    "Give a Cox model's table, or the log hazard ratio and its se as numbers"
                    + ("" if certain else f". If {name} is a covariate or a study, rename it")
                )


def printing_error(estimate: Estimate) -> float:
    """How far rounding may have moved a log hazard ratio, by the decimals that it or its ratio has: 2, 3 or more."""
    loghr = max(-9, min(9, estimate.loghr()))
    for decimals in (2, 3):
        for value, slope in ((math.exp(loghr), math.exp(-loghr)), (loghr, 1)):
            if abs(value - round(value, decimals)) < 1e-9:
                return slope * 0.5 / 10.0**decimals
    return _LEAST_ERROR


def _of_counts(a: float, n: float, c: float, m: float) -> Iterator[tuple[str, float, float]]:
    """Measures with their variances, from each arm's events and its size, or its patients without an event."""
    for n1, n2 in ((n + a, m + c), (n, m)):
        p, q = a / n1, c / n2
        yield "odds ratio", math.log(p / (1 - p) * (1 - q) / q), 1 / (a * (1 - p)) + 1 / (c * (1 - q))
        yield "risk ratio", math.log(p / q), (1 - p) / a + (1 - q) / c
        yield "risk difference", p - q, p * (1 - p) / n1 + q * (1 - q) / n2


def _of_means(x: float, s: float, n: float, y: float, t: float, m: float) -> Iterator[tuple[str, float, float]]:
    """The same from each arm's mean, sd and size."""
    yield "mean difference", x - y, s * s / n + t * t / m
    cohen = (x - y) / math.sqrt(((n - 1) * s * s + (m - 1) * t * t) / (n + m - 2))
    for d in (cohen, cohen * (1 - 3 / (4 * (n + m) - 9))):
        yield "standardised mean difference", d, 1 / n + 1 / m + d * d / (2 * (n + m))
    yield "ratio of means", math.log(x / y), (s / x) ** 2 / n + (t / y) ** 2 / m


def refuse_recomputed(headings: Headings, estimates: Mapping[int, Estimate]) -> None:
    """Refuse estimates that, with their se, are another measure of the counts or means beside them."""
    table, rows = headings.table, []
    own = headings.columns("loghr", "estimate", "hr", "se", "var")
    for row, estimate in estimates.items():
        cells = [(i, column[row]) for i, column in enumerate(table.columns) if i not in own]
        numbers = [
            (table.header[i], float(number.replace(",", ".")))
            for i, cell in cells
            if not re.search("[A-Za-z]", cell)
            for number in re.findall(r"-?[0-9]*[.,]?[0-9]+", cell)
        ]
        slack = printing_error(estimate)
        if headings.names_hazards and len(estimates) < 3 and slack > _LEAST_ERROR:
            return  # A row or two of hazard ratios may well round to their risk ratios.
        rows.append((numbers[:_MOST_OTHER_NUMBERS], abs(estimate.loghr()), estimate.se(), slack))

    def measures(formulas: Callable[..., Iterator[tuple[str, float, float]]], at: list[int]) -> Iterator[set[str]]:
        """For each row, those that fit. A row with a cell of 0 says nothing, since programs correct it."""
        for numbers, size, se, slack in rows:
            if len(numbers) > max(at) and all(values := [numbers[i][1] for i in at]):
                fitting = set()
                with suppress(ArithmeticError, ValueError):
                    for name, value, var in formulas(*values):
                        if abs(abs(value) - size) < slack and abs(math.sqrt(var) - se) < slack + se / 20:
                            fitting.add(name)
                yield fitting

    first = rows[0][0]
    for formulas, per_arm in ((_of_counts, 2), (_of_means, 3)):
        for chosen in combinations(range(len(first)), 2 * per_arm):
            for arms in ((chosen[:per_arm], chosen[per_arm:]), (chosen[::2], chosen[1::2])):
                for order in permutations(range(per_arm)):
                    at = [arm[i] for arm in arms for i in order]
                    if all(measures(formulas, at)) and (found := next(measures(formulas, at), None)):
                        raise InputError(
                            f"{table.source}: these are not hazard ratios, since each estimate is the {min(found)} of "
                            f"the columns {', '.join(dict.fromkeys(first[i][0] for i in chosen))}. If that is chance, "
                            f'set one of them aside with --column "{first[chosen[0]][0]}=note"'
                        )
