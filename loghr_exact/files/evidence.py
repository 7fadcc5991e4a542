"""What a table says beside its estimates: which measure they are, and the level of their limits."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import combinations, permutations

from ..errors import InputError
from ..objects.estimate import Estimate
from .cells import PLAIN, CellError, NumberReader
from .headings import LIMITS, Headings, is_blank, key_of, without_level
from .typed import LEAST_PERCENT

AS_NOTE = 'If it has no bearing, say so with --column "{}=note" (`columns` in Python and in an analysis file)'
_OTHER_MEASURE = re.compile(
    r"(?i)(?<![a-z])(?:(?:odds|risk|rate|time|tm)[ ._-]*ratio|relative.?risk|(?:mean|risk)[ ._-]*diff[a-z]*|logistic"
    r"|sub.?distribution|acceleration.?factor)"
)
_ONE_SIDED = re.compile(r"(?i)(?<![a-z0-9])(?:one|1).?(?:sided|tailed)|(?:sides|sided|tails)\W* = (?:1|one)$")
_OF_A_TEST = re.compile(r"(?i)(?<![a-z])(?:p|pval(?:ue)?|test|log.?rank)(?![a-z])")
_MOST_OTHER_NUMBERS, _LEAST_ERROR = 14, 1e-4
# The names below are as `key_of` spells them.
_ITS_INITIALS = re.compile(r"(?:log|ln|a|adjusted|peto)?(?:or|rr|irr|shr|[sw]?md|rd|rom)|peto|zcor")
_TERM_HEADINGS = "", "term", "covariate", "parameter", "paramete", "variable", "param", "parm", "effect"
_LEVEL_IN_WORDS = re.compile(
    r"(?i)(?<![0-9.,])([0-9]{2}(?:[.,][0-9]+)?) ?(?:%|per ?cent)[ -]*(?:(?:two|2).sided |wald )?(?:ci|cl|conf|credible)"
)
_NEVER_A_COVARIATE = re.compile(
    r"intercept[0-9]*|cons|const|constant|meanlog|sdlog"
    r"|(?:log|ln)(?:scale|shape|rate|sigma|sig|gamma|gam|lambda|p)[0-9]*|(?:weibull|extremevalue|ev)(?:scale|shape)"
)
_PERHAPS_A_COVARIATE = re.compile(r"(?:scale|shape|gamma)[0-9]*|rate|mu|sigma|kappa|lambda|rho")
"""Parameters of flexsurv, LIFEREG and streg. A Cox model may have a covariate of such a name."""
_LIFELINES_AFT_GROUPS = "lambda_", "rho_", "mu_", "sigma_", "alpha_"
_LEVEL_HEADING = re.compile(r"(?:ci|cl|conf|confidence|confint|interval|hr)+(?:level|pct|percent|coverage)(?:value)?")
_PERHAPS_LEVEL_HEADING = re.compile(
    r"(?:ci|cl|conf|confidence|confint)(?:interval|limits)?|level|coverage|citype|ciwidth"
)
"""These may also head a factor's levels, or an interval as text."""
_LEAST_USUAL_LEVEL = Decimal("0.8")
"""Under such a heading, a lower number is as likely to be a dose or an age."""
_ALPHA_HEADINGS = "alpha", "significancelevel", "siglevel"


def refuse_other_measures(headings: Headings) -> None:
    """By the name of another measure in the title, a heading or a cell, or by a term that no Cox model has."""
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
        is_label = not key or any(column in headings.roles.get(role, []) for role in ("study", "term", "class"))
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
        holds_terms = column == 0 or key in _TERM_HEADINGS or column in headings.roles.get("term", [])
        if column in headings.roles.get("study", []) or not holds_terms:
            continue
        for row, name in enumerate(table.columns[column]):
            parts = [key_of(part) for part in name.split(":")]  # Stata puts the equation first, as in ln_p:_cons.
            certain = name in _LIFELINES_AFT_GROUPS or any(map(_NEVER_A_COVARIATE.fullmatch, parts))
            if certain or (is_blank(headings.cells("ratio")[row]) and _PERHAPS_A_COVARIATE.fullmatch(parts[-1])):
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
    own = {i for role in ("log", "either", "ratio", "se", "var") for i in headings.roles.get(role, [])}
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


def levels_in_words(text: str) -> set[Decimal]:
    """As in a title or a note that says 90% CI."""
    if any(
        _ONE_SIDED.search(text[max(0, level.start() - 15) : level.end()]) for level in _LEVEL_IN_WORDS.finditer(text)
    ):
        raise InputError(f"{text[:80]}: give the level of a two-sided interval with these limits")
    return {Decimal(percent.replace(",", ".")) / 100 for percent in _LEVEL_IN_WORDS.findall(text)}


def levels_of_row(headings: Headings, row: int) -> set[Decimal]:
    """The levels that a row's own cells give its limits. 90, 90%, 0.9 and an alpha of 0.1 are all 0.9."""
    table, levels, declared = headings.table, set(), headings.declared.get("level")
    # Under a heading CI that spans both limits, a lower limit of 0.64 would pass for a level.
    taken = {*headings.declared.values(), *(column for role in LIMITS for column in headings.roles.get(role, []))}
    for column, heading in enumerate(table.header):
        key, cell = key_of(heading), table.columns[column][row]
        if not re.search("[0-9]", _LEVEL_IN_WORDS.sub("", cell)):  # With other numbers, it is their level.
            levels |= levels_in_words(cell)
        if _ONE_SIDED.search(stated := f"{heading} = {cell}") and not _OF_A_TEST.search(stated):
            raise InputError(
                f"{stated}: one-sided limits are not read. Give the level of a two-sided interval with these limits, "
                f"such as 90% for two one-sided 95% limits. {AS_NOTE.format(heading)}"
            )
        may_be_other = _PERHAPS_LEVEL_HEADING.fullmatch(key) and column != declared
        is_usual = may_be_other or key in _ALPHA_HEADINGS or _LEVEL_HEADING.fullmatch(key)
        if column != declared and (not is_usual or column in taken):
            continue
        try:
            text = NumberReader(table, [column]).read(re.sub(r"(?i)(?:%|per ?cent)\s*(?:ci|cl)?$", "%", cell))
        except CellError as error:
            raise InputError(f"column {heading}: {error}") from None
        is_number = PLAIN.fullmatch(text) and abs(Decimal(text).adjusted()) < 400
        is_factor_level = not is_number or (text.isdigit() and not LEAST_PERCENT <= Decimal(text) < 100)
        if not text or (may_be_other and is_factor_level):
            continue
        number = Decimal(text if is_number else 0)
        level = 1 - number if key in _ALPHA_HEADINGS else number / 100 if number > 1 else number
        if not LEAST_PERCENT <= 100 * level < 100:
            raise InputError(f"{heading} = {cell} does not give the limits a level from {LEAST_PERCENT}% to below 100%")
        if may_be_other and level < _LEAST_USUAL_LEVEL:
            raise InputError(
                f"{heading} = {cell} may or may not be the level of the limits. {AS_NOTE.format(heading)}. "
                + headings.advice("level")
            )
        levels.add(level)
    return levels
