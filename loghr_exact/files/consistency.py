"""Whether the cells of one row of a regression table fit together, allowing for how each was rounded."""

from collections.abc import Iterable
from decimal import Decimal
from statistics import NormalDist

from .cells import half_unit

Numbers = dict[str, Decimal]
"""A row's cells, by what their columns hold."""


def rounding_range(number: Decimal) -> tuple[Decimal, Decimal]:
    """What a printed number may stand for, with room for the arithmetic of the program that printed it."""
    slack = half_unit(number) + abs(number) * Decimal("1e-6")
    return number - slack, number + slack


def is_log_midpoint(hr: Decimal, lower: Decimal, upper: Decimal) -> bool:
    if min(hr, lower, upper) < 0:
        return False
    (least, most), low, high = ([max(end, Decimal(0)) for end in rounding_range(x)] for x in (hr, lower, upper))
    return low[0] * high[0] <= most * most and least * least <= low[1] * high[1]


def _overlap(one: Iterable[Decimal], other: Iterable[Decimal]) -> bool:
    one, other = list(one), list(other)
    return min(one) <= max(other) and min(other) <= max(one)


def possible_scales(numbers: Numbers) -> set[str]:
    """Of "log" and "ratio", the readings of a row's estimate that its other cells allow."""
    centre = numbers.get("log", numbers.get("either"))
    if centre is None:
        return {"log", "ratio"}
    least, most = rounding_range(centre)
    readings = {"log": (least, most)} | ({"ratio": (least.ln(), most.ln())} if centre > 0 else {})
    return {scale for scale, logs in readings.items() if _allows(numbers, centre, scale, logs)}


def _allows(numbers: Numbers, centre: Decimal, scale: str, logs: tuple[Decimal, Decimal]) -> bool:
    spans = {role: rounding_range(number) for role, number in numbers.items()}
    checks = []
    ratios = [min(end, Decimal(2000)).exp() for end in logs]
    if "ratio" in spans:
        checks.append(_overlap(ratios, spans["ratio"]))
    if "ratio_lower" in spans and "ratio_upper" in spans:
        products = [
            max(low, Decimal(0)) * high for low, high in zip(spans["ratio_lower"], spans["ratio_upper"], strict=True)
        ]
        checks.append(_overlap((ratio * ratio for ratio in ratios), products))
    if "lower" in spans and "upper" in spans:
        midpoints = [(low + high) / 2 for low, high in zip(spans["lower"], spans["upper"], strict=True)]
        is_ratio = scale == "ratio"
        checks.append(
            is_log_midpoint(centre, numbers["lower"], numbers["upper"]) if is_ratio else _overlap(midpoints, logs)
        )
    if numbers.get("se", 0) > 0 and not numbers.get("null"):
        scores = [end / se for end in logs for se in spans["se"]]
        sizes = [abs(score) for score in scores] + [Decimal(0)] * (min(scores) < 0 < max(scores))
        if "z" in spans:
            checks.append(_overlap(scores, spans["z"]))
        elif "chisq" in spans:
            checks.append(_overlap((size * size for size in sizes), spans["chisq"]))
        elif numbers.get("p", 0) > Decimal("1e-8"):
            checks.append(_overlap((Decimal(2 * NormalDist().cdf(-float(size))) for size in sizes), spans["p"]))
    return all(checks)


def limits_fit_se(lower: Decimal, upper: Decimal, level: Decimal, se: Decimal) -> bool:
    """Whether a hazard ratio's limits are as wide as that se of its log makes them. Some programs take z as 1.96."""
    (lowest, low), (high, highest), z = (
        rounding_range(lower),
        rounding_range(upper),
        Decimal(NormalDist().inv_cdf((1 + float(level)) / 2)),
    )
    widths = [(high / low).ln(), (highest / lowest).ln()]
    return _overlap(
        widths,
        (2 * z * end * Decimal(slack) for end, slack in zip(rounding_range(se), ("0.999", "1.001"), strict=True)),
    )
