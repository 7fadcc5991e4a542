"""Whether the cells of one row of a regression table fit together, allowing for how each was rounded."""

from collections.abc import Iterable
from decimal import Decimal
from statistics import NormalDist

from .cells import half_unit, own_arithmetic

Numbers = dict[str, Decimal]
"""A row's cells, by what their columns hold."""
Span = tuple[Decimal, Decimal]
_P_VALUES = "p", "some_p"
USUAL_LEVEL = Decimal("0.95")
PROFILE_MISS = Decimal("0.15")
"""By how many se an estimate may miss the midpoint of its interval, as with profile-likelihood limits."""


def rounding_range(number: Decimal) -> Span:
    """What a printed number may stand for, with room for the arithmetic of the program that printed it."""
    slack = half_unit(number) + abs(number) * Decimal("1e-6")
    return number - slack, number + slack


@own_arithmetic()
def is_log_midpoint(hr: Decimal, lower: Decimal, upper: Decimal) -> bool:
    return min(hr, lower, upper) >= 0 and _squares_to_product(rounding_range(hr), lower, upper)


def _squares_to_product(roots: Iterable[Decimal], one: Decimal, other: Decimal) -> bool:
    """Whether a number in the span of `roots` is the geometric mean of two rounded ones."""
    products = [max(x, Decimal(0)) * y for x, y in zip(rounding_range(one), rounding_range(other), strict=True)]
    return overlap([max(root, Decimal(0)) ** 2 for root in roots], products)


def overlap(one: Iterable[Decimal], other: Iterable[Decimal]) -> bool:
    one, other = list(one), list(other)
    return min(one) <= max(other) and min(other) <= max(one)


def is_square_of(se: Decimal, var: Decimal) -> bool:
    return overlap([max(end, Decimal(0)) ** 2 for end in rounding_range(se)], rounding_range(var))


def log_range(ratio: Decimal) -> Span:
    least, most = rounding_range(ratio)
    return least.ln(), most.ln()


def _z(level: Decimal) -> Decimal:
    return Decimal(NormalDist().inv_cdf(min((1 + float(level)) / 2, 1 - 1e-16)))


def _is_near_midpoint(centre: Decimal, lower: Decimal, upper: Decimal, level: Decimal = USUAL_LEVEL) -> bool:
    return abs(centre - (lower + upper) / 2) < PROFILE_MISS * (upper - lower) / (2 * _z(level))


def fits_interval(hr: Decimal, lower: Decimal, upper: Decimal, level: Decimal) -> bool:
    """Whether the hazard ratio is the log midpoint of positive limits, or as near it as in a profile interval."""
    return is_log_midpoint(hr, lower, upper) or _is_near_midpoint(hr.ln(), lower.ln(), upper.ln(), level)


def scales_of_limits(logs: Span, lower: Decimal, upper: Decimal, profile: bool) -> set[str]:
    """Of "loghr" and "hr", the readings of two limits that centre them on a log hazard ratio in that span."""
    centre = (logs[0] + logs[1]) / 2
    midpoints = [(low + high) / 2 for low, high in zip(rounding_range(lower), rounding_range(upper), strict=True)]
    fits = {"loghr": overlap(midpoints, logs) or (profile and _is_near_midpoint(centre, lower, upper))}
    if min(lower, upper) >= 0:
        is_near = profile and min(lower, upper) > 0 and _is_near_midpoint(centre, lower.ln(), upper.ln())
        fits["hr"] = is_near or _squares_to_product(_ratios(logs), lower, upper)
    return {scale for scale in fits if fits[scale]}


def _ratios(logs: Span) -> list[Decimal]:
    return [min(end, Decimal(2000)).exp() for end in logs]


def possible_scales(rows: list[Numbers], wald_first: bool = True) -> set[str]:
    """The scales of the estimates that all rows allow. With `wald_first`, profile intervals are a last resort."""
    for profile in (False, True) if wald_first else (True,):
        if scales := {scale for scale in ("loghr", "hr") if all(_allows(row, scale, profile) for row in rows)}:
            break
    return scales


def _allows(numbers: Numbers, scale: str, profile: bool) -> bool:
    centre = numbers["loghr" if "loghr" in numbers else "estimate"]
    if scale == "hr" and centre <= 0:
        return False
    logs = log_range(centre) if scale == "hr" else rounding_range(centre)
    if "hr" in numbers and not overlap(_ratios(logs), rounding_range(numbers["hr"])):
        return False
    # An `estimate` that stands alone shares the scale of its limits.
    open_scales = {"loghr", "hr"} if scale == "loghr" and numbers.keys() & {"loghr", "hr"} else {scale}
    for prefix, scales in (("hr_", {"hr"}), ("", open_scales)):
        lower, upper = numbers.get(f"{prefix}lower"), numbers.get(f"{prefix}upper")
        if lower is None or upper is None:
            continue
        # Once the ratio has confirmed the scale, the se is used and a profile interval may be as lopsided as it is.
        if profile and "hr" in numbers and "se" in numbers and lower < numbers["hr"] < upper:
            continue
        if not scales & scales_of_limits(logs, lower, upper, profile):
            return False
    return numbers.get("se", 0) <= 0 or fits_statistic(numbers, logs, rounding_range(numbers["se"]))


def se_of_log(se: Decimal, ratio: Decimal) -> Span:
    """Its range, from the se of the ratio by the delta method."""
    (least, most), (smallest, largest) = rounding_range(se), rounding_range(ratio)
    return least / largest, most / smallest


def _fits_test(numbers: Numbers, logs: Span, errors: Span) -> bool:
    """Also by a p-value that need not be Wald's. To miss that proves nothing, unless another reading fits it."""
    return fits_statistic({"p": numbers.get("some_p", Decimal(0))} | numbers, logs, errors)


def is_ratio_by_its_p(numbers: Numbers) -> bool:
    """Whether a coefficient that only a p-value can confirm is a ratio by it, as where headings outlast exp()."""
    centre, se = numbers["loghr"], numbers.get("se", Decimal(0))
    if min(centre, se) <= 0 or "hr" in numbers or _fits_test(numbers, rounding_range(centre), rounding_range(se)):
        return False
    return any(_fits_test(numbers, log_range(centre), span) for span in (rounding_range(se), se_of_log(se, centre)))


def levels_by_test(numbers: Numbers, logs: Span, lows: Span, highs: Span) -> set[Decimal]:
    """The usual levels at which log limits give the row's test. A p-value may be one-sided, so 95% is tried so too."""
    # A short p-value is often a paper's log-rank one, which may fit another level by chance.
    numbers = {role: x for role, x in numbers.items() if role not in _P_VALUES or len(x.as_tuple().digits) > 2}

    def fits(level: Decimal, test: Numbers) -> bool:
        errors = (highs[0] - lows[1]) / (2 * _z(level)), (highs[1] - lows[0]) / (2 * _z(level))
        return errors[0] <= 0 or _fits_test(test, logs, errors)

    doubled = {role: 2 * number for role, number in numbers.items() if role in _P_VALUES}
    levels = {level for level in map(Decimal, ("0.8", "0.9", "0.95", "0.975", "0.99")) if fits(level, numbers)}
    return levels | ({USUAL_LEVEL} if fits(USUAL_LEVEL, numbers | doubled) else set())


def fits_statistic(numbers: Numbers, logs: Span, errors: Span) -> bool:
    """Whether the row's Wald test, if it has one, is that of this log hazard ratio and se."""
    if numbers.get("null"):
        return True
    spans = {role: rounding_range(number) for role, number in numbers.items()}
    scores = [end / se for end in logs for se in errors]
    sizes = [abs(score) for score in scores] + [Decimal(0)] * (min(scores) < 0 < max(scores))
    squares = [size * size for size in sizes]
    fits_p = numbers.get("p", 0) <= Decimal("1e-8") or overlap(
        (Decimal(2 * NormalDist().cdf(-float(size))) for size in sizes), spans["p"]
    )
    if "z" in spans:
        return overlap(scores, spans["z"])
    if "statistic" in spans:  # broom's is z, but χ² for a penalised fit.
        return overlap(scores, spans["statistic"]) or (overlap(squares, spans["statistic"]) and fits_p)
    return overlap(squares, spans["chisq"]) if "chisq" in spans else fits_p


def limits_fit_se(lower: Decimal, upper: Decimal, level: Decimal, errors: Span) -> bool:
    """Whether a hazard ratio's limits are as wide as that se of its log makes them. Some programs take z as 1.96."""
    (lowest, low), (high, highest) = rounding_range(lower), rounding_range(upper)
    widths = [(high / low).ln(), (highest / lowest).ln()]
    return overlap(
        widths, (2 * _z(level) * end * Decimal(slack) for end, slack in zip(errors, ("0.999", "1.001"), strict=True))
    )
