"""Whether the rows of a table are studies to be pooled: each once, none a summary, all of one comparison."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..errors import InputError
from ..objects.estimate import Estimate
from .evidence import AS_NOTE, printing_error
from .headings import Headings, is_blank, key_of, same_name

_COMPARED = re.compile(
    r"treat|trt|^arms?|arms?[0-9ab]?$|^t[12]$|compar|contrast|control|intervention|experiment|exposure|drug|regimen"
    r"|ref(?:erence)?(?:group|level|cat)|direction|outcome|endpoint|^analysis|^event(?:type)?$"
)
"""In the heading of a column of arms, comparisons or outcomes, as `key_of` spells it."""
_CODED = re.compile(r"(?:treat|trt|t|arm)[12]|(?:outcome|endpoint|comparison|analysis)(?:number|no|id|group)?")
"""Under other such headings, numbers are an arm's size or events."""
_VERSUS = re.compile(r"(?i)[ _](?:vs?\.?|versus|over)[ _]")
_ARM_OR_OUTCOME = re.compile(r"(?i)control|placebo|os|[ir]?[pdrem]fs|[dc]ss|ttp|[a-z -]*(?:overall|free) survival")
_SUMMARY_ROW = re.compile(
    r"(?:(?:sub|grand)?total|overall|pooled|combined|summary|all(?:studies|trials)|metaanalysis"
    r"|(?:fixed|random|common|equal)effects?|(?:fe|re|ee)model)+(?:model|estimate|effect|hr)?(?:[0-9]+ci|i(?:2|squared).*)?"
)
_MOST_ROWS_TO_POOL = 200


def name_column(headings: Headings) -> int | None:
    named = [headings.keys.index(key) for key in ("author", "name") if key in headings.keys]
    return next(iter(headings.roles.get("study", named)), None if headings.holds_numbers(0) else 0)


def study_names(headings: Headings, rows: Sequence[int]) -> dict[int, str]:
    """Each row's name, or else "Study 1" and so on. Two rows of one study, which would count twice, are refused."""
    table, column = headings.table, name_column(headings)
    if column is None or not any(names := table.columns[column]):
        return {row: f"Study {j}" for j, row in enumerate(rows, 1)}
    if "study" not in headings.roles and "year" in headings.keys:
        years = table.columns[headings.keys.index("year")]
        names = [name and f"{name} {year}".strip() for name, year in zip(names, years, strict=True)]
    first_rows: dict[str, int] = {}
    for row in rows:
        if not names[row]:  # As under a merged cell.
            raise InputError(f"{table.locate(row)}no study is named. Keep one row for each study, and name it")
        if (first := first_rows.setdefault(same_name(names[row]), row)) != row:
            raise InputError(
                f"{table.locate(row)}study {names[row]} is also in row {table.row_numbers[first]}, and would count "
                'twice. Keep one row for each study, as with --where "HEADING=VALUE"; if these are different studies, '
                "give each its own name in a column study"
            )
    return {row: names[row] for row in rows}


def refuse_mixed_rows(headings: Headings, names: Mapping[int, str], flipped: Collection[int]) -> None:
    """What the columns of arms, comparisons and outcomes say must be alike, once the flipped rows are turned round."""
    table, varying = headings.table, dict[int, list[str]]()
    for column, key in enumerate(headings.keys):
        cells = [table.columns[column][row] for row in names]
        values = list({same_name(cell): cell for cell in cells if not is_blank(cell)}.values())
        by_heading = _COMPARED.search(key) and (_CODED.fullmatch(key) or sum(cell[0].isalpha() for cell in values) > 1)
        by_cells = any(_ARM_OR_OUTCOME.fullmatch(cell) or _VERSUS.search(cell) for cell in values)
        if len(values) > 1 and (by_heading or by_cells) and column not in headings.roles.get("study", []):
            varying[column] = values

    def compares(row: int) -> tuple[str, ...]:
        sides = [
            same_name(side)
            for i in varying
            for cell in _VERSUS.split(table.columns[i][row])
            for side in cell.split("/")
        ]
        return tuple(reversed(sides) if row in flipped else sides)

    first, *others = names
    for row in (row for row in others if compares(row) != compares(first)):
        heading, values = next((table.header[column], values) for column, values in varying.items())
        shown = "; ".join(f"{table.header[column]} has {', '.join(values[:5])}" for column, values in varying.items())
        raise InputError(
            f"{table.locate(row)}the rows are not one comparison on one endpoint: {shown}. Keep some rows with "
            f'--where "{heading}={values[0]}", or turn a study with its arms reversed round with --flip "{names[row]}" '
            f"(`where` and `flip` in Python and in an analysis file). {AS_NOTE.format(heading)}"
        )


def refuse_summaries(headings: Headings, names: Mapping[int, str], estimates: Mapping[int, Estimate]) -> None:
    """A pooled row gives itself away by its name, its weight or its numbers."""
    table, column = headings.table, name_column(headings)
    found = [(row, "its name") for row, name in names.items() if _SUMMARY_ROW.fullmatch(key_of(name))]
    for cells in (table.columns[index] for index, key in enumerate(headings.keys) if "weight" in key):
        matches = {row: re.match(r"[0-9]+(?:[.,][0-9]+)?", cells[row]) for row in names}
        weights = {row: float(match[0].replace(",", ".")) if match else 0 for row, match in matches.items()}
        total = sum(weights.values())
        for row, weight in weights.items():  # The others make up the whole already; twice, if there are subtotals.
            is_whole = weight in (1, 100) and any(abs(total / weight - times) < 0.005 for times in (2, 3))
            if (
                len(names) > 2
                and len({*weights.values()}) > 1
                and (is_whole or (not cells[row] and abs(total - 100) < 0.5))
            ):
                found.append((row, "its weight"))
    for row, sign in found or [(row, "its estimate and se") for row in _pooled_rows(estimates)]:
        heading = "HEADING" if column is None else table.header[column]
        raise InputError(
            f"{table.locate(row)}{names[row]} looks like a summary of other rows, by {sign}, and they would count "
            f'twice. Delete that row, or name each row that is a study with --where "{heading}=NAME"'
        )


def _pooled_rows(estimates: Mapping[int, Estimate]) -> Iterator[int]:
    """The rows that a meta-analysis gives from all the others, from those above, or from those below."""
    studies = [(estimate.loghr(), estimate.var()) for estimate in estimates.values()]
    if len(studies) < 3 or not all(abs(loghr) < 50 and 1e-20 < var < 1e20 for loghr, var in studies):
        return
    for at, (row, estimate) in enumerate(estimates.items()):
        is_at_an_end = min(at, len(studies) - 1 - at) < 2
        if len(studies) > _MOST_ROWS_TO_POOL and not is_at_an_end:
            continue
        loghr, se, slack = estimate.loghr(), estimate.se(), 1.5 * printing_error(estimate)
        above, below = studies[:at], studies[at + 1 :]
        # At two decimals, one study among many would often match some of the others by chance.
        is_precise = slack < 0.002
        parts = [part for part in (above, below) if len(part) >= (2 if is_precise else max(3, len(studies) - 2))]
        for part in (above + below, *parts):
            for tau2 in _heterogeneities(part) if is_at_an_end or is_precise else [0]:
                mean, precision = _pooled(part, tau2)
                if abs(mean - loghr) < slack and abs(precision**-0.5 - se) < slack / 1.5:
                    yield row


def _pooled(studies: list[tuple[float, float]], tau2: float) -> tuple[float, float]:
    precision = sum(1 / (var + tau2) for _, var in studies)
    return sum(loghr / (var + tau2) for loghr, var in studies) / precision, precision


def _heterogeneities(studies: list[tuple[float, float]]) -> list[float]:
    """The variances between studies that programs use: 0, DerSimonian and Laird's, and REML's."""
    mean, precision = _pooled(studies, 0)
    excess = sum((loghr - mean) ** 2 / var for loghr, var in studies) - (len(studies) - 1)
    reml = moments = max(0, excess / (precision - sum(var**-2 for _, var in studies) / precision or 1))
    for _ in range(30):
        mean, precision = _pooled(studies, reml)
        spread = sum(((loghr - mean) ** 2 - var) / (var + reml) ** 2 for loghr, var in studies)
        reml = max(0, spread / sum((var + reml) ** -2 for _, var in studies) + 1 / precision)
    return [0, moments, reml]
