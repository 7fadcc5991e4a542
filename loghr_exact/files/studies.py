"""Whether the rows of a table are studies to be pooled: each once, none a summary, all of one comparison."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from ..errors import InputError
from ..objects.estimate import Estimate
from .headings import AS_NOTE, Headings, is_blank, key_of, same_name
from .measures import printing_error

_COMPARED = re.compile(
    r"treat(?!.*duration)|trt|^arms?|arms?[0-9ab]?$|^t[12]$|compar|contrast|control|intervention|experiment|exposure|drug|regimen"
    r"|ref(?:erence)?(?:group|level|cat)|direction|outcome|endpoint|^analysis|^event(?:type)?$|^param(?:cd)?$"
)
"""In the heading of a column of arms, comparisons or outcomes, as `key_of` spells it."""
_CODED = re.compile(r"(?:treat|trt|t|arm)[12]|(?:outcome|endpoint|comparison|analysis)(?:number|no|id|group)?")
"""Under other such headings, numbers are an arm's size or events."""
_VERSUS = re.compile(r"(?i)[ _](?:vs?\.?|versus|(?<!and )(?<!or )over)[ _]")
_AMOUNTS = re.compile(r"(?i)(?:[\W0-9]|n[re]|mo(?:nths)?){3,}")
"""The two sides of 120 vs 118 or NR vs 9.5, joined. Those of 1 vs 0 name arms."""
_ENDPOINT = r"(?<![A-Za-z])(?:OS|[ir]?[PDREM]FS|[DC]SS|TTP)(?![A-Za-z])"
_ARM_OR_OUTCOME = re.compile(
    rf"{_ENDPOINT}.*|(?i:{_ENDPOINT}|control|placebo|[a-z -]*(?:(?:overall|free) survival|mortality|time to [a-z ]+))"
)
_ANSWER = re.compile(r"(?i)yes|no|[yntf]|true|false|low|high|unclear|moderate|some concerns|nr|[^a-z]*")
"""Such cells, as of a risk of bias, may change places from row to row without being arms."""
_SUMMARY_ROW = re.compile(
    r"(?:(?:sub|grand)?total|overall|pooled|combined|summary|all(?:studies|trials)|metaanalysis|predictioninterval"
    r"|(?:fixed|random|common|equal)effects?|(?:fe|re|ee)model)+(?:model|estimate|effect|result|hr)?|omitting.+"
)
_REMARK = re.compile(r"(?i)(?:[(\[,:;]|95 ?%| for |\bi.?(?:2|²|squared))(?! *[0-9]{4}).*")
"""What follows a name such as Total, unless it is a trial's year."""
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
        registered = [cells[row] for cells in table.columns if re.fullmatch("(?:NCT|ISRCTN)[0-9]{8}", cells[row])]
        bare_name = re.sub(rf"[\W_]+{_ENDPOINT}\W*$", "", names[row])
        if (first := min(first_rows.setdefault(same_name(name), row) for name in (bare_name, *registered))) != row:
            raise InputError(
                f"{table.locate(row)}study {names[row]} is also in row {table.row_numbers[first]}, and would count "
                'twice. Keep one row for each study, as with --where "HEADING=VALUE"; if these are different studies, '
                "give each its own name in a column study, and set any column of registry numbers aside as a note"
            )
    if len(endpoints := {found for row in rows for found in re.findall(_ENDPOINT, names[row])}) > 1:
        raise InputError(f"{table.source}: the studies' names mix {' and '.join(sorted(endpoints))}; keep one endpoint")
    return {row: names[row] for row in rows}


def _varying_columns(headings: Headings, rows: Collection[int]) -> dict[int, list[str]]:
    """The columns of arms, comparisons or outcomes that have several values, with those values."""
    others = [column for column in range(len(headings.keys)) if column not in headings.columns("study")]
    cells = {column: [headings.table.columns[column][row] for row in rows] for column in others}
    worded = [column for column in cells if not any(map(_ANSWER.fullmatch, cells[column]))]
    swapped = set[int]()
    for left, right in combinations(worded, 2):
        pairs = {(same_name(one), same_name(other)) for one, other in zip(cells[left], cells[right], strict=True)}
        if any(one != other and (other, one) in pairs for one, other in pairs):
            swapped |= {left, right}
    varying = {}
    for column in cells:
        key = headings.keys[column]
        values = list({same_name(cell): cell for cell in cells[column] if not is_blank(cell)}.values())
        by_heading = _COMPARED.search(key) and (_CODED.fullmatch(key) or sum(cell[0].isalpha() for cell in values) > 1)
        sides = {tuple(_VERSUS.split(cell)) for cell in values}
        pairs_of_arms = [two for two in sides if len(two) > 1 and not _AMOUNTS.fullmatch("".join(two))]
        is_reversed = any(two != two[::-1] and two[::-1] in sides for two in sides)
        # One paper's title may say versus where the others' do not.
        by_cells = is_reversed or len(pairs_of_arms) > (key == "title") or any(map(_ARM_OR_OUTCOME.fullmatch, values))
        if len(values) > 1 and (by_heading or by_cells or column in swapped):
            varying[column] = values
    return varying


def refuse_mixed_rows(headings: Headings, names: Mapping[int, str], flipped: Collection[int]) -> None:
    """What the columns of arms, comparisons and outcomes say must be alike, once the flipped rows are turned round."""
    table, varying = headings.table, _varying_columns(headings, names)

    def compares(row: int) -> tuple[str, ...]:
        cells = [_VERSUS.sub("/", table.columns[column][row]) for column in varying]
        sides = [same_name(side) for cell in cells for side in cell.split("/")]
        return tuple(reversed(sides) if row in flipped else sides)

    first, *others = names
    row = next((row for row in others if compares(row) != compares(first)), None)
    if row is not None:
        heading, values = next((table.header[column], values) for column, values in varying.items())
        shown = "; ".join(f"{table.header[column]} has {', '.join(values[:5])}" for column, values in varying.items())
        raise InputError(
            f"{table.locate(row)}the rows are not one comparison on one endpoint: {shown}. Keep some rows with "
            f'--where "{heading}={values[0]}", or turn a study with its arms reversed round with --flip "{names[row]}" '
            f"(`where` and `flip` in Python and in an analysis file). {AS_NOTE.format(heading)}"
        )


def refuse_summaries(headings: Headings, names: Mapping[int, str], estimates: Mapping[int, Estimate]) -> None:
    """A pooled row gives itself away by its name, its weight, a heterogeneity of its own, or its numbers."""
    table, column = headings.table, name_column(headings)
    found = [(row, "its name") for row, name in names.items() if _SUMMARY_ROW.fullmatch(key_of(_REMARK.sub("", name)))]
    for key, whole_column in zip(headings.keys, table.columns, strict=True):
        cells = {row: whole_column[row] for row in names}
        if "weight" in key:
            found += [(row, "its weight") for row in _rows_beyond_the_whole(cells)]
        elif key in ("tau2", "i2", "isquared", "qp") and len({*cells.values()}) > 1:
            found += [(row, "its heterogeneity") for row in cells if not is_blank(cells[row])]
    if found := found or [(row, "its estimate and se") for row in _pooled_rows(estimates)]:
        row, sign = found[0]
        heading = "HEADING" if column is None else table.header[column]
        raise InputError(
            f"{table.locate(row)}{names[row]} looks like a summary of other rows, by {sign}, and they would count "
            f'twice. Delete that row, or name each row that is a study with --where "{heading}=NAME"'
        )


def _rows_beyond_the_whole(cells: Mapping[int, str]) -> list[int]:
    """The rows with all the weight or none, where the others make up the whole; twice, if there are subtotals."""
    matches = {row: re.match(r"[0-9]+(?:[.,][0-9]+)?", cell) for row, cell in cells.items()}
    weights = {row: float(match[0].replace(",", ".")) if match else 0 for row, match in matches.items()}
    if len(weights) < 3 or len({*weights.values()}) == 1:
        return []
    total = sum(weights.values())
    wholes = [whole for whole in (1, 100) for times in (2, 3) if abs(total / whole - times) < 0.005]
    return [row for row in cells if weights[row] in wholes or (not cells[row] and abs(total - 100) < 0.5)]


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
