"""The digits that a spreadsheet shows for a number, given its cell's format."""

import operator
import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal

_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*([-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DECORATION = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|[ ()$]|^[-+]')
_DIGITS = re.compile(
    r"(?:[0#?,]*[0#?])?(?:\.(?P<always>0*)(?P<optional>[#?]*))?(?P<power>[eE][-+][0#]+)?(?P<percent>%)?"
)
_BOUND = re.compile(r"[<>≤≥]=?\s*[0-9]*\.?[0-9]+%?")
_ROUNDING = Context(MAX_PREC, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX, traps=[])


def shown(number: float, number_format: str) -> str:
    """In plain spelling: 0.599 as 0.0% is "0.599". A format that fixes no decimals, such as General, keeps them all."""
    section = _section(number, number_format)
    if _BOUND.fullmatch(words := re.sub(r'\[[^]]*\]|["\\]', "", section)):  # As in [<0.0001]"<.0001";0.0000
        return words
    pattern = _DECORATION.sub("", section).lstrip("-+")
    if not pattern or not (digits := _DIGITS.fullmatch(pattern)):
        return str(number)
    value = Decimal(f"{number:.15g}")  # A spreadsheet rounds from 15 digits.
    unit = (value.adjusted() if digits["power"] else 0) - (2 if digits["percent"] else 0)
    fewest, optional = len(digits["always"] or ""), len(digits["optional"] or "")
    roundings = [_ROUNDING.quantize(value, Decimal(f"1e{unit - fewest - more}")) for more in range(optional + 1)]
    return str(next(rounded for rounded in roundings if rounded == roundings[-1]))


def _section(number: float, number_format: str) -> str:
    """A format has sections for numbers that meet its conditions, or else for positive, negative and zero ones."""
    sections: list[str] = _SECTION.findall(number_format) or [""]
    if not _CONDITION.search(number_format):
        index = 1 if number < 0 else 2 if number == 0 else 0
        return sections[index if index < len(sections) else 0]
    for section in sections:
        condition = _CONDITION.search(section)
        if not condition or _TESTS[condition[1]](number, float(condition[2])):
            return section
    return ""
