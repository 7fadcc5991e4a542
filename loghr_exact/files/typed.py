"""An estimate as papers print it, such as `0.76 (0.57–1.02)`, alone or among words."""

import re
from decimal import Decimal

from ..errors import InputError, within
from ..objects.estimate import Estimate
from .cells import FULL_WIDTH, own_arithmetic
from .consistency import PROFILE_MISS, fits_interval

_NUMBER = r"(?:[0-9]+(?:[.·,][0-9]+)?|[.·][0-9]+)(?![.·]?[0-9])"
_DASH = "[-‐‑‒–—−]"
_TO = rf"\s*(?:to|--|{_DASH}|[~∼;,])\s*"
_PERCENT = r"\s*(?:%|per ?cent)"
_INTERVAL = (
    rf"(?:(?:wald|profile(?:{_DASH}?\s?likelihood)?|repeated|nominal|(?:two|2){_DASH}sided)\s+)?"
    r"(?:r?cis?|cri|c\.i\.?|cl|ic|(?:confidence|credible)\s+(?:intervals?|limits))(?![a-z])(?:\s*[\[(]cr?i[\])])?"
)
_LEVEL = (
    rf"(?:(?:(?:two|2){_DASH}sided|nominal|(?:multiplicity.)?adjusted)\s+)?"
    rf"(?:{_NUMBER}{_PERCENT}\s*-?\s*(?:{_INTERVAL})?|[5-9][0-9]\s*{_INTERVAL}"
    rf"|{_INTERVAL}(?:[\s_]*\(?{_NUMBER}{_PERCENT}\)?|[\s_]*[5-9][0-9](?=[\s:=(\[]))?)"
)
_ESTIMATE = re.compile(
    rf"(?<![0-9.·])(?P<hr>{_NUMBER})(?:\s*[,;(\[][\s,;(\[]*|:?\s+)(?:with\s+(?:an?\s+)?)?"
    rf"(?:(?P<level>{_LEVEL})[\])]?\s*(?:[,:;=]|of|from)?\s*[(\[]?\s*)?(?P<lower>{_NUMBER}){_TO}(?P<upper>{_NUMBER})"
    rf"(?!{_PERCENT}\s*{_INTERVAL})",  # In "at day 28, 0.76; 95% CI", 95 is no limit.
    re.IGNORECASE,
)
_LEVEL_APART = re.compile(rf"(?<![\w.·])(?=[^()\[\]]{{0,20}}?(?<![a-z]){_INTERVAL}){_LEVEL}", re.IGNORECASE)
"""As in HR (90% CI): 0.76 (0.60-0.97)."""
_LIMITS = re.compile(rf"[(\[]?\s*([-−–]?{_NUMBER}){_TO}([-−–]?{_NUMBER})\s*[)\]]?")
_HAZARD_RATIO = re.compile(
    rf"\b(?:(?:a|c|cs|u|adj)?hr(?:s|adj|os|pfs|dfs)?|hazards?(?:\s|{_DASH})ratios?)(?![a-z])", re.IGNORECASE
)
_P_VALUE = re.compile(
    rf"(?:(?:one|1){_DASH}?\s?(?:sided|tailed),?\s+(?:(?:stratified|nominal|log.?rank)\s+)*)?"
    r"\bp(?:[ _‐–-]?\(?(?:val(?:ue)?|for|int(?:eraction)?|trend|adj(?:usted)?|log.?rank|het(?:erogeneity)?"
    rf"|superiority|non.?inferiority)\)?){{0,4}}\s*(?:[<=>≤≥:]+|of)?\s*{_NUMBER}"
    rf"(?:(?:e|\s*[x×]\s*10\^?){_DASH}?[0-9]+)?(?:,?\s*\(?(?:one|1){_DASH}(?:sided|tailed)\)?(?=[\s)\].]*$))?",
    re.IGNORECASE,
)
_OTHER_MEASURE = re.compile(
    r"\b(?:(?-i:a?OR|a?RR|IRR|TR|SMR|SIR|RD|MD|IQR|SE)|s-?d?hr|sub.?(?:distribution|hazard)|relative risk|odds|"
    r"interaction(?=.*[0-9])|fine.{1,5}gray|"
    r"(?<!hazard.)(?<!hazards.)ratios?|difference|median|mean|range|prediction|reduction|efficacy)\b",
    re.IGNORECASE,
)
_TRANSFORMED = re.compile(r"\b(?:log(?!.?rank)|ln|beta|coef)|β|\b1\s*[-−–/]\s*hr|inverse|reciprocal", re.IGNORECASE)
_ONE_SIDED = re.compile(
    rf"\b(?:one|1){_DASH}?\s?(?:sided|tailed)|\b(?:upper|lower)\b.{{0,25}}\b(?:bound|limit)|∞|\binf(?:inity)?\b"
    rf"|\b(?:upper|lower) (?:\S+ )?{_INTERVAL}|{_INTERVAL}[\s,:=]*[<>≤≥]",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"[.·,][0-9]+(?![0-9]|[\s-]*(?:years?|months?|weeks?|days?|mg)\b)")
_EXPECTED = "Expected such as 0.76 (0.57 to 1.02) or HR 0.76; 90% CI 0.60-0.97"
_MOST_CHARACTERS = 300
LEAST_PERCENT = 50


def parse_estimate(text: str) -> Estimate:
    """A hazard ratio with its interval, at 95% unless the text gives another level."""
    return parse_at_level(text, None)


@own_arithmetic()
def parse_at_level(text: str, level: Decimal | None) -> Estimate:
    """The same for a cell of a table, which may state the level elsewhere."""
    text = " ".join(str(text).translate(FULL_WIDTH).split())
    with within(repr(text[:120])):
        if len(text) > _MOST_CHARACTERS:
            raise InputError(f"longer than the limit of {_MOST_CHARACTERS} characters. {_EXPECTED}")
        match = _only_estimate(_P_VALUE.sub("", text))
        level = _level(match, level)
        hr, lower, upper = (_plain(match[part]) for part in ("hr", "lower", "upper"))
        estimate = Estimate.from_hr(hr, lower, upper, str(level))
        if not fits_interval(Decimal(hr), Decimal(lower), Decimal(upper), level):
            raise InputError(
                f"{hr} is not the log midpoint of its interval, which is {(Decimal(lower) * Decimal(upper)).sqrt():.3g}"
                f", even allowing for rounding or {PROFILE_MISS} se. Check for a slip, or a log hazard ratio. If the "
                "interval is right but not a Wald interval, give the three numbers as inputs (Estimate.from_hr, or "
                "trial_hr and its limits)"
            )
        return estimate


def split_interval(cell: str) -> tuple[Decimal, Decimal] | None:
    """Two limits in one cell, such as `0.40, 0.88`."""
    match = _LIMITS.fullmatch(cell)
    return (Decimal(_plain(match[1])), Decimal(_plain(match[2]))) if match else None


def _plain(number: str) -> str:
    return re.sub("[−–]", "-", re.sub("[·,]", ".", number))


def _only_estimate(text: str) -> re.Match[str]:
    """The three numbers, once the words around them leave no doubt that they are one hazard ratio's."""
    matches = list(_ESTIMATE.finditer(text))
    if other := _OTHER_MEASURE.search(text):
        raise InputError(
            f'"{other[0]}" marks another kind of ratio or measure; give only a hazard ratio with its interval'
        )
    if _ONE_SIDED.search(text):
        raise InputError("a one-sided bound; give both limits of a two-sided interval, or the se or the events")
    if re.search(rf"(?:^|[(\[,;=:]|[a-z] )\s*{_DASH}\s*[.·]?[0-9]|[a-z]{_DASH}[0-9]*[.·][0-9]", text, re.IGNORECASE):
        raise InputError(
            "a hazard ratio cannot be negative; give a log hazard ratio with its se as numbers, not as text"
        )
    if _TRANSFORMED.search(text):
        raise InputError("not understood: give the hazard ratio itself, or a log hazard ratio with its se as numbers")
    if not matches:
        raise InputError(f"not understood. {_EXPECTED}")
    match = matches[0]
    before, after = (_LEVEL_APART.sub("", part) for part in (text[: match.start()], text[match.end() :]))
    if len(matches) > 1 or _FRACTION.search(f"{before} {after}") or _HAZARD_RATIO.search(re.sub(r"\(HR\)", "", after)):
        raise InputError("two estimates, or a further number, in one text; keep one hazard ratio with its interval")
    names = list(_HAZARD_RATIO.finditer(before))
    if names:
        between = before[names[-1].end() :]
        may_be_a_label = match["hr"].isdigit() and not match["level"] and re.search("[a-z]", between)
        is_clear = ";" not in between.rstrip("; ") and not may_be_a_label
    else:
        is_clear = not re.search(r"\w", before + after)
    if not is_clear or re.match(rf"\s*(?:%|e{_DASH}?[0-9]|{_DASH}\s*[0-9])|[\s)\]]*(?:months|years|days)", after):
        raise InputError(f"not understood: the words do not show that {match['hr']} is a hazard ratio. {_EXPECTED}")
    return match


def _level(match: re.Match[str], stated: Decimal | None) -> Decimal:
    around = f"{match.string[: match.start()]} | {match.string[match.end() :]}"
    phrases = [match["level"] or "", *_LEVEL_APART.findall(around)]
    numbers = [number for phrase in phrases for number in re.findall(rf"{_NUMBER}(?!{_DASH}sided)", phrase)]
    levels = {Decimal(_plain(number)) / 100 for number in numbers} | ({stated} if stated else set())
    loose = re.search(rf"{_PERCENT}|alpha|α|confidence|\b(?:80|90|99)\b", _LEVEL_APART.sub("", around), re.IGNORECASE)
    if len(levels) > 1 or (loose and not levels):
        raise InputError("the level of the interval is in doubt; write it once, as in HR 0.76; 90% CI 0.60-0.97")
    level = next(iter(levels), Decimal("0.95"))
    if 100 * level < LEAST_PERCENT:
        raise InputError(
            f"a level of {(100 * level).normalize():f}% is not plausible; write 95% for an interval of 0.95"
        )
    return level
