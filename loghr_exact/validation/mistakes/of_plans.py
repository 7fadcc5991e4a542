"""The known mistakes with spending functions and with the events that were really observed."""

from ...engine.looks import Rule
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from ...spec.domains import SPENDING
from ...spec.forms import Values
from ...spec.layout import Layout
from ...spec.placing import Place, place_of
from ...spec.planning import Size, planned_size, with_spending
from .changed_steps import Mistake, Slip

_FUNCTIONS = dict(SPENDING.words)


def _spends(layout: Layout) -> bool:
    return layout.spends


def _spent_with_end(a: Analysis, rules: list[Rule], last_var: Num) -> list[Rule]:
    """Spend anew. A look that had nothing left to spend may now have some, so each is given the criteria again."""
    unspent = [rule._replace(criteria=a.criteria, boundary=None) for rule in rules]
    return with_spending(a, a.with_benefit_below(a.prior), unspent, last_var)


def _timed_by_the_observed_end(a: Analysis, rules: list[Rule]) -> list[Rule]:
    return _spent_with_end(a, rules, rules[-1].var)


def _last_as_an_interim(a: Analysis, rules: list[Rule]) -> list[Rule]:
    """A last look short of its plan is treated as if the planned one were still to come."""
    planned = planned_size(a, a.layout.looks[-1]).var
    if not a.ops.exceeds(rules[-1].var, planned):
        return rules
    return _spent_with_end(a, [*rules, rules[-1]._replace(var=planned)], planned)[:-1]


def _planned_sizes(a: Analysis, _: list[Size]) -> list[Size]:
    return [planned_size(a, j) for j in a.layout.looks]


def _placed_by_the_plan(a: Analysis, place: Place) -> Place:
    plan = {name: value for name, value in a.values.items() if not name.startswith("look_observed_events")}
    return place_of(Values(a.ops, plan), a.estimate.var, a.layout.looks) if a.estimate else place


def _function_taken_for(taken: str, given: str) -> Slip:
    def code(a: Analysis, value: Num) -> Num:
        return value + (_FUNCTIONS[taken] - _FUNCTIONS[given]) if a.ops.holds(value == _FUNCTIONS[given]) else value

    return Slip(f"spending={given} is computed as {taken}", inputs={"spending": code})


PLAN_MISTAKES = [
    Mistake(
        "observed-events-ignored",
        "A look has the events that were observed, and the look that the data are at has the data's size.",
        Slip(
            "every look has its planned size",
            stages={"sizes": _planned_sizes, "place": _placed_by_the_plan},
            when=lambda layout: layout.is_as_run,
        ),
    ),
    Mistake(
        "spending-time-from-observed-end",
        "The spending time is a look's events over the planned last look's, so that earlier bars never change.",
        Slip(
            "the spending time is a share of the events that the last look really had",
            stages={"rules": _timed_by_the_observed_end},
            when=_spends,
        ),
    ),
    Mistake(
        "remainder-not-spent",
        "The last look spends all that is left of max_type_1_error, even if it is short of its planned events.",
        Slip("the last look spends only up to its own time", stages={"rules": _last_as_an_interim}, when=_spends),
    ),
    Mistake(
        "other-spending-function",
        "By time t, obrien-fleming spends 2Φ(Φ⁻¹(α/2)/√t), and pocock spends α·log(1 + (e - 1)·t).",
        _function_taken_for("pocock", "obrien-fleming"),
        _function_taken_for("obrien-fleming", "pocock"),
    ),
    Mistake(
        "spending-two-sided",
        "max_type_1_error is one-sided: all of it is spent on the side of benefit.",
        Slip("half of max_type_1_error is spent", inputs={"max_type_1_error": lambda _, cap: cap / 2}, when=_spends),
    ),
]
