"""Vectors with spending functions, observed events, and futility on the estimate, its prospects or at the last look.

Those with data come in pairs, whose estimates lie on either side of a boundary and next to it: whatever moves the
boundary changes one decision of the pair.
"""

import math
from typing import NamedTuple

from ...spec.models import Model
from .close_calls import Builder, Call, Case
from .drawing import Entries, fraction, numbered
from .ranges import Range, short

_OBRIEN_FLEMING, _POCOCK, _GAMMA = "obrien-fleming", "pocock", "hwang-shih-decani"
_SUCCESS, _FUTILITY = "current_critical_hr", "current_futility_hr"
_STEP, _DECIMALS = 2e-5, 5
"""How far from the boundary the estimates of a pair are, and how they are written."""
_RANGES = {
    "max_type_1_error": Range(0.02, 0.06),
    "look_futility_predictive": Range(0.08, 0.25, evenly=True),
    "futility_over_success_hr": Range(1.2, 1.35),
    "last_futility_prob": Range(0.55, 0.7, evenly=True),
}


class Plan(NamedTuple):
    key: str
    purpose: str
    spending: str = ""
    gamma: float | None = None
    has: str = ""
    """The optional parts of the case, as words. `_PlanBuilder` and `Builder` say what each adds."""
    planned: tuple[float, ...] = 0.4, 0.7, 1.0
    observed: tuple[float, ...] = ()
    """Of the first looks. All sizes are shares of the planned last look's."""
    data: float | None = None
    boundary: str = _SUCCESS
    """The one that the data lie next to."""
    named_look: int | None = None


_TWO, _FOUR = (0.55, 1.0), (0.35, 0.55, 0.8, 1.0)
PLANS = [
    Plan("obrien-fleming", "O'Brien-Fleming spending", _OBRIEN_FLEMING, has="plain"),
    Plan("pocock", "Pocock spending", _POCOCK, has="plain lone design-sd", planned=_FOUR),
    Plan("gamma", "Hwang-Shih-DeCani spending", _GAMMA, -4, "above by-se"),
    Plan("gamma-zero", "spending in proportion to the information", _GAMMA, 0, "plain lone", _TWO),
    Plan("gamma-positive", "early spending, with futility stops", _GAMMA, 1.5, "prob design-var futility-threshold"),
    Plan("overrun", "a last look past its plan", _OBRIEN_FLEMING, has="plain above", observed=(0.45, 0.66, 1.15)),
    Plan("underrun", "a last look short of its plan", _POCOCK, has="plain lone", planned=_TWO, observed=(0.5, 0.85)),
    Plan("all-spent", "an interim past the planned end", _GAMMA, -2, "plain lone", observed=(0.5, 1.05, 1.2)),
    Plan("observed", "looks off their plan, under a cap", has="prob cap", observed=(0.33, 0.78)),
    Plan("hr", "futility on the hazard ratio", has="hr plain lone", planned=_TWO),
    Plan("predictive", "futility on the predictive probability", has="predictive own above design-sd", planned=_TWO),
    Plan("no-go", "a no-go rule at the last look", has="prob last-prob plain futility-threshold", planned=_TWO),
    Plan("every-rule", "three futility rules at a look", _OBRIEN_FLEMING, has="prob hr predictive", planned=_TWO),
    Plan("spent-interim", "an interim off its plan", _GAMMA, -3, "design-var", observed=(0.33,), data=0.64),
    Plan("spent-final", "a final analysis short of its plan", _OBRIEN_FLEMING, None, "above", _TWO, (0.62,), 0.88),
    Plan(
        "spent-named",
        "a named look, with an se beside its events",
        _POCOCK,
        None,
        "se by-se",
        _TWO,
        (0.4,),
        0.36,
        named_look=1,
    ),
    Plan(
        "at-observed",
        "a look placed by its observed events",
        has="own cap se",
        planned=_TWO,
        observed=(0.35,),
        data=0.38,
    ),
    Plan(
        "at-final", "a final analysis past its plan", has="cap last-prob above", planned=_TWO, observed=(0.6,), data=1.1
    ),
    Plan("at-first", "a first look, with rules to come", has="own by-se se", data=0.38),
    Plan("at-second", "a second look, after one off its plan", has="own cap", observed=(0.3,), data=0.66),
    Plan(
        "at-named",
        "a named look far short of its plan",
        "",
        None,
        "cap by-se se",
        observed=(0.3,),
        data=0.45,
        named_look=2,
    ),
    Plan("futile-hr", "futility on the hazard ratio", has="hr above", observed=(0.3,), data=0.3, boundary=_FUTILITY),
    Plan("futile-prospects", "predictive futility", "", None, "predictive se", _TWO, (), 0.52, _FUTILITY),
    Plan(
        "futile-spent",
        "predictive futility under spending",
        _GAMMA,
        -1,
        "predictive",
        observed=(0.3,),
        data=0.3,
        boundary=_FUTILITY,
    ),
    Plan(
        "futile-named",
        "predictive futility at a named look",
        _POCOCK,
        None,
        "predictive above by-se se",
        _TWO,
        (),
        0.4,
        _FUTILITY,
        1,
    ),
    Plan(
        "futile-final",
        "no-go at the last look",
        "",
        None,
        "last-prob futility-threshold",
        data=0.95,
        boundary=_FUTILITY,
    ),
]


class _PlanBuilder(Builder):
    def __init__(self, model: Model, plan: Plan, key: str) -> None:
        super().__init__(model, f"{key}-{plan.key}", Call(plan.key, plan.purpose, has=plan.has))
        self.plan = plan

    def value(self, name: str, j: str = "") -> float:
        return _RANGES[name].at(fraction(self.model, self.key, name + j)) if name in _RANGES else super().value(name, j)

    def sizes(self) -> Case:
        name, size = ("look_se", self.se) if "by-se" in self.has else ("look_events", self.events)
        observed = numbered("look_observed_events", list(map(self.events, self.plan.observed)))
        return numbered(name, list(map(size, self.plan.planned))) | observed

    def bars(self) -> Case:
        if not self.plan.spending:
            looks = range(len(self.plan.planned) if "own" in self.has else 0)
            own = [self.value("look_success_prob", str(look)) for look in looks]
            return numbered("look_success_prob", own[:-1] if "cap" in self.has else own)  # A cap needs a bar to raise.
        gamma = {} if self.plan.gamma is None else {"spending_gamma": float(self.plan.gamma)}
        return {"spending": self.plan.spending, **gamma, "max_type_1_error": self.value("max_type_1_error")}

    def futility_rules(self, case: Case) -> Case:
        rules, last = {}, len(self.plan.planned)
        for j in (f"_{number}" for number in range(1, last)):
            for kind in ("prob", "predictive"):
                if kind in self.has:
                    rules[f"look_futility_{kind}{j}"] = self.value(f"look_futility_{kind}", j)
        if "hr" in self.has:  # Set from the success boundaries, so that none crosses them.
            for j in (f"_{number}" for number in range(1, last + 1)):
                ratio = self.value("futility_over_success_hr", j) ** self.harm
                rules[f"look_futility_hr{j}"] = short(self.true(f"critical_hr{j}", case) * ratio)
        if "last-prob" in self.has:
            shrink = 2 if "futility-threshold" in self.has else 1
            rules[f"look_futility_prob_{last}"] = short(self.value("last_futility_prob") / shrink)
        return rules

    def design(self) -> Case:
        case = self.analysis() | self.sizes() | self.bars()
        if self.plan.spending:
            del case["success_prob"]
        return case | self.cap(case) | self.futility_rules(case)

    def pair(self, share: float) -> dict[str, Case]:
        case = self.design()
        case |= {"trial_se": self.se(share)} if "se" in self.has else {"trial_events": self.events(share)}
        if self.plan.named_look:
            case["trial_look"] = float(self.plan.named_look)
        boundary = math.log(self.true(self.plan.boundary, case | {"trial_loghr": 0.0}))
        return {
            side: case | {"trial_loghr": round(boundary + towards_harm * self.harm * _STEP, _DECIMALS) + 0.0}
            for side, towards_harm in (("good", -1), ("bad", 1))
        }


def drawn_plan(model: Model, plan: Plan, key: str) -> list[Case]:
    """Its one case, or its pair with the good side first. The key draws the numbers."""
    builder = _PlanBuilder(model, plan, key)
    return [builder.design()] if plan.data is None else list(builder.pair(plan.data).values())


def plans(model: Model) -> Entries:
    for plan in PLANS:
        cases = drawn_plan(model, plan, "plans")
        if plan.data is None:
            yield plan.key, plan.purpose, cases[0]
        else:
            for side, case in zip(("good", "bad"), cases, strict=True):
                yield f"close-{plan.key}-{side}", f"{plan.purpose}: just on the {side} side of the boundary", case
