"""The names of a model's terms, and whether a term's coefficient is the log ratio of two arms."""

import re
from collections.abc import Sequence

from ..errors import InputError
from .headings import Headings, key_of, same_name

Label = tuple[str, str]
"""A term's name, and its level if a second column has one."""
_OVER_WHAT = re.compile(r"ref|vs|versus|base|compar|contr|2$|(?:arm|group)b$")
"""In the heading of a column that names the arm in the denominator."""
_OTHER_CODING = re.compile(r"\.(?:L|Q|Linear)$|\[[SH]\.|,\s*(?:contr\.)?(?i:sum|helmert|poly)\b")
"""In the name of a polynomial, sum or Helmert contrast, as R and Python's formulas write it."""
_TIMES = re.compile(r"[:*#×✻]|[ _](?:x|X|by)[ _]|(?<=^tt)(?=\()")


def labels_of(headings: Headings, term: str | None = None) -> list[Label]:
    """If both studies and terms are named, from the column that has `term`. A lone level has the name above it."""
    roles, keys, table = headings.roles, headings.keys, headings.table
    named = [roles[role][0] for role in ("term", "study") if role in roles]
    named = named or [table.header.index("_t") if "_t" in table.header else 0]  # _t is Stata's.
    first = max(named, key=lambda i: same_name(term or "") in map(same_name, filter(None, table.columns[i])))
    if headings.holds_numbers(first):
        return [(str(row + 1), "") for row in range(len(table.row_numbers))]
    levels, second = headings.cells("class"), first + 1
    is_free = second < len(keys) and not (headings.holds_numbers(second) or _OVER_WHAT.search(keys[second]))
    if "class" not in roles and is_free and re.search("[A-Za-z]", "".join(table.columns[second])):
        levels = table.columns[second]
    names = list(table.columns[first])
    for row in range(1, len(names)):
        names[row] = names[row] or (names[row - 1] if levels[row] else "")
    return list(zip(names, levels, strict=True))


def spelt(label: Label) -> str:
    return " ".join(label).strip()


def rows_named(term: str, labels: Sequence[Label], rows: Sequence[int]) -> list[int]:
    """Those with just this name and level; else in any letter case; else with this name; else with this level."""
    parts = {row: [same_name(part) for part in (spelt(labels[row]), *labels[row])] for row in rows}
    by_part = ([row for row in rows if parts[row][at] == same_name(term)] for at in range(3))
    return [row for row in rows if spelt(labels[row]) == term] or next(filter(None, by_part), [])


def refuse_other_contrasts(labels: Sequence[Label], row: int, place: str) -> None:
    """A coefficient is the log ratio of two arms only under treatment coding, and with no interaction."""
    name, own = spelt(labels[row]), set(map(_variable, labels[row])) - {""}
    if any(map(_OTHER_CODING.search, labels[row])):
        raise InputError(
            f"{place}{name} is a contrast of an ordered factor or of sum coding, not the log hazard ratio of one level "
            "over another. Fit the arm as a plain factor, with treatment coding"
        )
    if at := re.search(r" At \w+ ?=.*", name):  # As SAS's HAZARDRATIO statement writes it.
        raise InputError(f"{place}the ratio{at[0]} comes from an interaction, and is not the overall one of two arms")
    names = dict.fromkeys(part for label in labels for part in label)
    variables = set(map(_variable, names)) - {""}
    for other in names:
        parts = set(map(_variable, _TIMES.split(other))) - {""}
        if len(parts) == 1:  # A product that was made by hand, such as arm_age or armXage.
            parts = words if (words := set(map(_variable, re.split("[_.]|(?<=[a-z])X", other)))) <= variables else parts
        if len(parts) > 1 and (parts <= variables if other in labels[row] else parts & own):
            raise InputError(
                f"{place}the model has the interaction {other}, so {name} is not the overall ratio of the two arms. "
                "Fit the model without it; or, if this coefficient is what you mean, give it and its se as numbers"
            )


def _variable(term: str) -> str:
    """Without the marks of Stata, SPSS and R: 1.arm, c.age, arm(1), I(arm * age)."""
    return key_of(re.sub(r"^I\(|^(?:[0-9]+b?|[ci])\.(?=[A-Za-z])|\([0-9]+\)$", "", term.strip()))
