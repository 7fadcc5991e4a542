"""The rules of a design's looks, read from the inputs. Thresholds come mirrored where benefit is above."""

from collections.abc import Sequence
from itertools import pairwise

from ..engine.decisions import Criterion
from ..engine.looks import CLOSEST_LOOKS, Rule
from ..generated import kernels
from ..numeric.ops import Num
from .forms import Values


def _size_name(values: Values, j: str) -> str:
    return f"look_events{j}" if f"look_events{j}" in values else f"look_se{j}"


def look_variance(values: Values, j: str) -> Num:
    name = _size_name(values, j)
    if name.startswith("look_se"):
        return values[name] * values[name]
    return kernels.events_variance(values.ops, values[name], values["trial_allocation"])


def check_looks_rise(values: Values, looks: Sequence[str]) -> None:
    for (earlier, before), (later, after) in pairwise((_size_name(values, j), look_variance(values, j)) for j in looks):
        pair, sizes = f"{earlier} = {{}} and {later} = {{}}", (values[earlier], values[later])
        rise = (
            "the looks must rise. Events are cumulative, so each look has more, and a smaller se, than the one before"
        )
        values.ops.require(after < before, f"{pair}: {rise}", *sizes)
        too_close = f"{pair}: a look must add at least one part in {CLOSEST_LOOKS:,} to the information"
        values.ops.require(CLOSEST_LOOKS * (before - after) >= before, too_close, *sizes)


def rule_of(values: Values, j: str, criteria: Sequence[Criterion], futility_threshold: Num) -> Rule:
    ops, (first, *further) = values.ops, criteria
    if (own := f"look_success_prob{j}") in values:
        criteria = [] if ops.holds(values[own] == 1) else [first._replace(probability=values[own]), *further]
    least = f"look_futility_prob{j}"
    stops = least in values and not ops.holds(values[least] == 0)
    return Rule(look_variance(values, j), criteria, Criterion(futility_threshold, values[least]) if stops else None)
