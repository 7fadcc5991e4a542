"""The level that a table states for its limits: in a title, a note or a column."""

import re
from decimal import Decimal

from ..errors import InputError
from .cells import PLAIN, CellError, NumberReader
from .headings import AS_NOTE, LIMITS, Headings, key_of
from .typed import LEAST_PERCENT

_ONE_SIDED = re.compile(r"(?i)(?<![a-z0-9])(?:one|1).?(?:sided|tailed)|(?:sides|sided|tails)\W* = (?:1|one)$")
_OF_A_TEST = re.compile(r"(?i)(?<![a-z])(?:p|pval(?:ue)?|test|log.?rank)(?![a-z])")
_PERCENT = r"(?<![0-9.,])([0-9]{2}(?:[.,][0-9]+)?) ?(?:%|per ?cent)"
_LEVEL_IN_WORDS = re.compile(
    rf"(?i){_PERCENT}[ -]*(?:(?:two|2).sided |wald )?(?:ci|cl|conf|credible)"
    rf"|\b(?:ci|interval|limit|confidence level)s?(?: is| are| at|:| ?=)? \(?(?=[89]){_PERCENT}(?! ?[a-z])"
)
"""As in "90% CI" or "the interval is 90%"."""
_OWN_LIMITS = re.compile(r"[0-9] *(?:[-–.,·;]|to) *[0-9]")
_LEVEL_HEADING = re.compile(
    r"(?:ci|cl|conf|confidence|confint|interval|hr)+(?:level|pct|percent|coverage)(?:value)?|levelof(?:ci|conf.*)"
)
_PERHAPS_LEVEL_HEADING = re.compile(
    r"(?:ci|cl|conf|confidence|confint)(?:interval|limits)?|level|coverage|citype|ciwidth"
)
"""These may also head a factor's levels, or an interval as text."""
_LEAST_USUAL_LEVEL = Decimal("0.8")
"""Under such a heading, a lower number is as likely to be a dose or an age."""
_ALPHA_HEADINGS = "alpha", "significancelevel", "siglevel"


def levels_in_words(text: str) -> set[Decimal]:
    """As in a title or a note that says 90% CI."""
    levels = set()
    for phrase in _LEVEL_IN_WORDS.finditer(text):
        if _ONE_SIDED.search(text[max(0, phrase.start() - 15) : phrase.end()]):
            raise InputError(f"{text[:80]}: give the level of a two-sided interval with these limits")
        levels.add(Decimal((phrase[1] or phrase[2]).replace(",", ".")) / 100)
    return levels


def levels_of_row(headings: Headings, row: int) -> set[Decimal]:
    """The levels that a row's own cells give its limits. 90, 90%, 0.9 and an alpha of 0.1 are all 0.9."""
    table, levels, declared = headings.table, set(), headings.declared.get("level")
    # Under a heading CI that spans both limits, a lower limit of 0.64 would pass for a level.
    taken = {*headings.declared.values(), *headings.columns(*LIMITS)}
    for column, heading in enumerate(table.header):
        key, cell = key_of(heading), table.columns[column][row]
        if not _OWN_LIMITS.search(_LEVEL_IN_WORDS.sub("", cell)):  # Else it is the level of those limits.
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
