"""What a table says beside its estimates: the kind of model, the level of its limits, and which study a row is."""

import re
from collections.abc import Collection
from decimal import Decimal

from ..errors import InputError
from .cells import PLAIN, CellError, NumberReader
from .headings import LIMITS, Headings, key_of, same_name, without_level
from .typed import LEAST_PERCENT

# All names here are as `key_of` spells them.
_TERM_HEADINGS = "", "term", "covariate", "parameter", "paramete", "variable", "param", "parm", "effect"
_OTHER_RATIOS = "timeratio", "tmratio", "accelerationfactor", "oddsratio"
_PERHAPS_OTHER_RATIO = re.compile(r"(?:log|ln|a|adjusted)?(?:or|rr|irr|shr|riskratio|relativerisk|rateratio)")
"""Beside a hazard ratio, these are another result of the same study."""
_MEASURE_HEADING = re.compile(r"sm|(?:effect|estimate|ratio|summary)?(?:measure|metric|type)")
_OTHER_RATIO_IN_WORDS = re.compile(r"(?i)\b(?:(?:odds|risk|rate|time) ratio|relative risk|logistic|sub.?distribution)")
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
_SUMMARY_ROW = re.compile(
    r"(?:(?:sub|grand)?total|overall|pooled|combined|summary|all(?:studies|trials)"
    r"|(?:fixed|random|common|equal)effects?|(?:fe|re|ee)model)+(?:model|estimate|effect|hr)?(?:[0-9]+ci|i(?:2|squared).*)?"
)


def refuse_other_models(headings: Headings, rows_with_ratio: Collection[int]) -> None:
    """A Cox model has no intercept, scale or shape. A table with one may hold log time ratios, of the opposite sign."""
    table = headings.table
    names_hazards = (
        headings.roles.keys() & {"ratio", "text"} or "log" in headings.declared or {"loghr", "lnhr"} & {*headings.keys}
    )
    if (other := _OTHER_RATIO_IN_WORDS.search(table.title)) and not (names_hazards or "hazard" in table.title.lower()):
        raise InputError(f'{table.source}: "{other[0]}" in the title shows that these are not hazard ratios')
    for column, (heading, key) in enumerate(zip(table.header, headings.keys, strict=True)):
        named = without_level(heading).removesuffix("ci")
        if named in _OTHER_RATIOS or (_PERHAPS_OTHER_RATIO.fullmatch(named) and not names_hazards):
            raise InputError(f"{table.source}: the column {heading} shows that these are not hazard ratios")
        for row, measure in enumerate(table.columns[column] if _MEASURE_HEADING.fullmatch(key) else []):
            if (kind := key_of(measure)) in (*_OTHER_RATIOS, "md", "smd", "rd") or _PERHAPS_OTHER_RATIO.fullmatch(kind):
                raise InputError(f"{table.locate(row, column)}{measure} shows that these are not hazard ratios")
        holds_terms = column == 0 or key in _TERM_HEADINGS or column in headings.roles.get("term", [])
        if column in headings.roles.get("study", []) or not holds_terms:
            continue
        for row, name in enumerate(table.columns[column]):
            parts = [key_of(part) for part in name.split(":")]  # Stata puts the equation first, as in ln_p:_cons.
            certain = name in _LIFELINES_AFT_GROUPS or any(map(_NEVER_A_COVARIATE.fullmatch, parts))
            if certain or (row not in rows_with_ratio and _PERHAPS_A_COVARIATE.fullmatch(parts[-1])):
                raise InputError(
                    f"{table.locate(row)}{name} marks a parametric fit: a Cox table has no intercept, scale or shape "
                    "row. The coefficients of such a fit may be log time ratios, which reverse benefit and harm. "
                    "Give a Cox model's table, or the log hazard ratio and its se as numbers"
                    + ("" if certain else f". If {name} is a covariate or a study, rename it")
                )


def levels_in_words(text: str) -> set[Decimal]:
    """As in a title or a note that says 90% CI."""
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
        may_be_other = _PERHAPS_LEVEL_HEADING.fullmatch(key) and column != declared
        is_usual = may_be_other or key in _ALPHA_HEADINGS or _LEVEL_HEADING.fullmatch(key)
        if column != declared and (not is_usual or column in taken):
            continue
        if re.search(r"(?i)\b(?:one|1).?sided", cell):
            raise InputError(f"{heading} = {cell}: give the level of a two-sided interval with these limits")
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
                f"{heading} = {cell} may or may not be the level of the limits. If it is not, rename that column. "
                + headings.advice("level")
            )
        levels.add(level)
    return levels


def study_names(headings: Headings) -> list[str]:
    """Each row's name, or else "Study 1" and so on. Two rows of one study, which would count twice, are refused."""
    table, names = headings.table, headings.cells("study")
    columns = dict(zip(headings.keys, table.columns, strict=True))
    if "study" not in headings.roles:
        names = columns.get("author", [] if headings.holds_numbers(0) else table.columns[0])
        if names and "year" in columns:
            names = [f"{name} {year}" for name, year in zip(names, columns["year"], strict=True)]
    first_rows: dict[str, int] = {}
    for row, name in enumerate(names if any(names) else []):
        if not name:  # As under a merged cell.
            raise InputError(f"{table.locate(row)}no study is named. Keep one row for each study, and name it")
        if _SUMMARY_ROW.fullmatch(key_of(name)):
            raise InputError(
                f"{table.locate(row)}{name} looks like a summary of other rows, which would count twice. "
                "Delete that row; if it is a study, rename it"
            )
        if (first := first_rows.setdefault(same_name(name), row)) != row:
            raise InputError(
                f"{table.locate(row)}study {name} is also in row {table.row_numbers[first]}, and would count twice. "
                "Keep one row for each study; if these are different studies, give each its own name in a column study"
            )
    return list(names) if any(names) else [f"Study {row}" for row in range(1, len(table.row_numbers) + 1)]
