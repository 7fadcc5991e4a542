"""The outputs that size a trial. The search loads NumPy, so it is imported where it is used."""

from typing import TYPE_CHECKING, Any

from ..numeric.ops import Num
from . import declaring
from .analysis import Analysis
from .declaring import SEARCH, probability, size

if TYPE_CHECKING:
    from ..engine.sequential_sizing import SequentialSizing
    from ..engine.sizing import Sizing


def _with_looks(a: Analysis) -> "SequentialSizing | None":
    from ..engine.sequential_sizing import SequentialSizing

    if not any(rule.criteria for rule in a.planned_rules):
        return None
    cap = None if a.layout.spends else a.values.get("max_type_1_error")
    free = [f"look_success_prob{j}" not in a for j in a.layout.looks]
    settings = a.true_effect, a["target_power"], a["trial_allocation"], cap, free, a["success_prob"]
    return SequentialSizing(a.with_benefit_below(a.prior), a.planned_rules, *settings)


def _sizing(a: Analysis) -> "Sizing | SequentialSizing | None":
    """None if the trial cannot succeed."""
    from ..engine.sizing import Sizing

    if len(a.layout.looks) > 1 or a.layout.spends:
        return _with_looks(a)
    criteria = a.rules[0].criteria if a.layout.looks else a.criteria
    settings = a.true_effect, a["target_power"], a["trial_allocation"], a.values.get("max_type_1_error")
    return Sizing(a.with_benefit_below(a.prior), criteria, *settings) if criteria else None


def _events_needed(a: Analysis) -> Num | None:
    if "events" not in a.known_size:
        a.known_size["events"] = sizing.events_needed() if (sizing := _sizing(a)) else None
    return a.known_size["events"]


def _success_prob_needed(a: Analysis) -> Num | None:
    events, sizing = _events_needed(a), _sizing(a)
    return None if events is None or sizing is None else sizing.success_prob_at(events)


_SCAN: dict[str, Any] = {**SEARCH, "flipped": None, "may_be_none": True}
SIZING = [
    size(
        "events_needed",
        "the fewest events (at the last look) from which every larger number gives `target_power`, within "
        "`max_type_1_error` if that is given; none if over a million",
        _events_needed,
        needs=(declaring.TRUE_HR,),
        whole=True,
        **_SCAN,
    ),
    probability(
        "success_prob_needed",
        "`success_prob`, raised as far as `max_type_1_error` needs at `events_needed`",
        _success_prob_needed,
        needs=(declaring.TRUE_HR, declaring.CAP, declaring.STATED_BARS),
        **_SCAN,
    ),
]
