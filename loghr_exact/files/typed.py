"""An estimate as papers print it, such as `0.76 (0.57–1.02)`."""

import re
from decimal import Decimal

from ..errors import InputError
from ..objects.estimate import Estimate
from .consistency import is_log_midpoint

_NUMBER = r"(?:[0-9]+(?:[.·,][0-9]+)?|[.·][0-9]+)"
_LEVEL = rf"(?P<level>{_NUMBER})\s*%"
_INTERVAL = r"(?:ci|cri|c\.i\.|cl|(?:confidence|credible)\s+(?:interval|limits))(?:\s*[\[(]cr?i[\])])?"
_PUBLISHED = re.compile(
    r"(?:(?:adjusted\s+|stratified\s+)?(?:a?hr|hazard\s+ratio)(?:\s*[\[(]a?hr[\])])?\s*[,:=]?\s*)?"
    rf"(?P<hr>{_NUMBER})(?:\s*[,;(\[][\s(\[]*|\s+)"
    rf"(?:(?:{_LEVEL}\s*-?\s*(?:{_INTERVAL})?|{_INTERVAL})\s*[,:=]?\s*[(\[]?\s*)?"
    rf"(?P<lower>{_NUMBER})\s*(?:to|[-‐‑‒–—−~;,])\s*(?P<upper>{_NUMBER})[\s)\]]*"
    r"(?:[,;]?\s*p\s*[<=>≤][\s0-9.,·e-]+[\s)\]]*)?\.?",
    re.IGNORECASE,
)
_MOST_CHARACTERS = 300
LEAST_PERCENT = 50


def parse_estimate(text: str) -> Estimate:
    """A hazard ratio with its interval, at 95% unless the text gives another level."""
    text = " ".join(str(text).split())
    match = _PUBLISHED.fullmatch(text) if len(text) <= _MOST_CHARACTERS else None
    if not match:
        negative = re.search(r"(^|[(\[,;=:]|to)\s*[-−–]\s*[0-9.]", text)
        cause = (
            "a hazard ratio cannot be negative; give a log hazard ratio with its se" if negative else "not understood"
        )
        raise InputError(f"{text[:80]!r}: {cause}. Expected such as 0.76 (0.57 to 1.02) or HR 0.76; 90% CI 0.60-0.97")
    hr, lower, upper, level = (re.sub("[·,]", ".", match[part] or "95") for part in ("hr", "lower", "upper", "level"))
    if Decimal(level) < LEAST_PERCENT:
        raise InputError(f"{text!r}: a level of {level}% is not plausible; write 95% for an interval of 0.95")
    estimate = Estimate.from_hr(hr, lower, upper, str(Decimal(level) / 100))
    if not is_log_midpoint(*map(Decimal, (hr, lower, upper))):
        midpoint = (Decimal(lower) * Decimal(upper)).sqrt()
        raise InputError(
            f"{text!r}: {hr} is not the log midpoint of its interval, which is {midpoint:.3g}, "
            "even allowing for rounding. Check for a slip, or a log hazard ratio. If the interval is right but not "
            "a Wald interval, give the three numbers as inputs (Estimate.from_hr, or trial_hr and its limits)"
        )
    return estimate
