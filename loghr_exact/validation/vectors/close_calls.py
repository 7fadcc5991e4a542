"""Vectors that are built so that every input shows in every output that depends on it.

A decision is 0 or 1, so a wrong program gets it right unless the case is a close call. Here the probability that a rule
asks for is put just below, and then just above, the one that the data give: whatever moves the posterior, or picks
another rule, changes one decision of the pair. That also puts each tipping point next to the case's own value. A cap is
the design's own type I error at a lower borrowing weight, so that both calibrations lie strictly inside their ranges.
"""

import math
from typing import Any, NamedTuple

from ...evaluation.arrays import evaluate_arrays
from ...spec import domains
from ...spec.inputs import domain_of, split_index
from ...spec.models import Model
from .drawing import Entries, drawn, fraction, numbered, own_names
from .other_forms import FORMS, InputForm
from .ranges import Range, short

Case = dict[str, Any]
"""Numbers, and the word for `benefit`."""

_CLOSE, _VERY_CLOSE = 1e-3, 1e-6
"""How far the probability asked for is from the data's, as a share of its smaller tail."""

# No range holds its input's default. Each shift is a log hazard ratio, counted towards harm.
_RANGES = {
    "level": Range(0.8, 0.93, evenly=True),
    "success_prob": Range(0.85, 0.95, evenly=True),
    "success_prob_2": Range(0.78, 0.85, evenly=True),
    "target_power": Range(0.84, 0.93, evenly=True),
    "trial_allocation": Range(0.65, 0.75, evenly=True),
    "unit_sd": Range(2.2, 3),
    "borrow_weight": Range(0.55, 0.8, evenly=True),
    "vague_sd": Range(0.4, 0.8),
    "design_sd": Range(0.15, 0.4),
    "final_events": Range(150, 300),
    "look_success_prob": Range(0.985, 0.995, evenly=True),
    "look_futility_prob": Range(0.15, 0.3, evenly=True),
    "weight_at_the_cap": Range(0.1, 0.35, evenly=True),
    "prior_centre": Range(-0.22, -0.12),
    "prior_centre_1": Range(-0.65, -0.55),
    "prior_centre_2": Range(-0.45, -0.35),
    "threshold_from_prior": Range(0.2, 0.3),
    "vague_from_threshold": Range(0.35, 0.5),
    "second_from_threshold": Range(-0.14, -0.1),
    "margin_from_threshold": Range(0.06, 0.1),
    "futility_from_threshold": Range(-0.12, -0.06),
    "truth_from_threshold": Range(-0.35, -0.28),
    "design_from_threshold": Range(-0.3, -0.1),
}
_LOOK_SHARES = 0.3, 0.6, 1.0
_STRICT, _VERY_STRICT = 0.995, 0.999
"""Success probabilities above those that are drawn."""
_FLAT_CENTRE = -0.1
"""Stands for the median of a flat prior."""
_SECOND, _OWN = "success_prob_2", "look_success_prob_1"
_FUTILE_1, _FUTILE_2 = "look_futility_prob_1", "look_futility_prob_2"


class Call(NamedTuple):
    """One close call. Each gives two vectors."""

    key: str
    purpose: str
    deciding: str = "success_prob"
    """The probability that is put next to the data's."""
    has: str = ""
    """The optional parts of the case, as words. `Builder` says what each adds."""
    share: float = 1.0
    """The data's information, as a share of the final analysis's."""
    events_share: float | None = None
    """The same for `trial_events`, if they stand beside the se."""
    named_look: int | None = None
    form: InputForm | None = None


class Builder:
    def __init__(self, model: Model, key: str, call: Call) -> None:
        self.model, self.key, self.call, self.has = model, key, call, call.has.split()
        self.harm = -1 if "above" in self.has else 1

    def prior(self) -> Case:
        """A typical one. Its means are away from 0 and from each other, so that their weights and spreads tell."""
        groups = 1 if "lone" in self.has else 2
        typical = drawn(self.model, self.key, groups)
        prior = {name: typical[name] for name in own_names(self.model, groups)}
        for name in prior:
            if domain_of(name) is domains.REAL:
                index = split_index(name)[1]
                prior[name] = self.value(f"prior_centre_{index}" if index else "prior_centre")
        return prior

    def value(self, name: str, j: str = "") -> float:
        return _RANGES[name].at(fraction(self.model, self.key, name + j))

    def true(self, output: str, case: Case) -> float:
        """In floats, whose 10 digits are ample: every use rounds it to far fewer."""
        return float(evaluate_arrays(self.model.name, output, **case)[output])

    def analysis(self) -> Case:
        """The prior and the rule, with no trial yet. The prior is hopeful, and its vague part doubts."""
        centre = self.true("median", self.prior()) if self.model.own_inputs else _FLAT_CENTRE
        threshold = round(centre + self.harm * self.value("threshold_from_prior"), 2)
        threshold = threshold or self.harm * 0.02  # Never the default.

        def shifted(name: str) -> float:
            return round(threshold + self.harm * self.value(f"{name}_from_threshold"), 3) + 0.0

        def values(*names: str) -> Case:
            return {name: self.value(name) for name in names}

        case: Case = self.prior() | values("level", "success_prob", "target_power", "trial_allocation", "unit_sd")
        case |= {"threshold_hr": short(math.exp(threshold)), "true_hr": short(math.exp(shifted("truth")))}
        if "robust" in self.has or (self.model.own_inputs and "plain" not in self.has):
            case |= values("borrow_weight", "vague_sd") | {"vague_mean": shifted("vague")}
        parts: dict[str, Case] = {
            "above": {"benefit": "above"},
            "second": values("success_prob_2") | {"threshold_hr_2": short(math.exp(shifted("second")))},
            "margin": values("success_prob_2") | {"threshold_hr_2": short(math.exp(shifted("margin")))},
            "strict": {_SECOND: _VERY_STRICT},
            "futility-threshold": {"futility_threshold_hr": short(math.exp(shifted("futility")))},
            "design-sd": values("design_sd") | {"design_mean": shifted("design")},
            "design-var": {"design_mean": shifted("design"), "design_var": short(self.value("design_sd") ** 2)},
        }
        return case | {name: value for part in self.has for name, value in parts.get(part, {}).items()}

    def events(self, share: float) -> float:
        return float(round(share * self.value("final_events")))

    def se(self, share: float) -> float:
        allocation = self.value("trial_allocation")
        return short((self.events(share) * allocation * (1 - allocation)) ** -0.5, 4)

    def looks(self) -> Case:
        """As a rule the first has its own success probability. Of three, both interims may stop for futility."""
        shares = _LOOK_SHARES[-1:] if "one-look" in self.has else _LOOK_SHARES
        if "look-events" in self.has:
            looks: Case = numbered("look_events", list(map(self.events, shares)))
        elif "look-se" in self.has:
            looks = numbered("look_se", list(map(self.se, shares)))
        else:
            return {}
        looks |= numbered("look_futility_prob", [self.value("look_futility_prob", str(share)) for share in shares[:-1]])
        if "no-own" not in self.has:
            looks[_OWN] = self.value("look_success_prob")
        if "own-last" in self.has:
            looks["look_success_prob_3"] = self.value("success_prob", "_3")
        return looks

    def placement(self) -> Case:
        """What places the data among the looks, and does nothing else."""
        events, look = self.call.events_share, self.call.named_look
        placed = {} if events is None else {"trial_events": self.events(events)}
        return placed | ({} if look is None else {"trial_look": float(look)})

    def in_form(self, form: InputForm, case: Case) -> Case:
        """The form's own levels and allocations may fall next to their defaults, so they are drawn again."""
        added = form.rewrite(self.model, case)
        for name in added.keys() - case.keys():
            for word, like in (("allocation", "trial_allocation"), ("level", "level")):
                if word in name:
                    added[name] = self.value(like, name)
        return added

    def benefit(self, case: Case, threshold: float) -> float:
        return self.true("prob_above" if self.harm < 0 else "prob_below", case | {"threshold_hr": threshold})

    def close_call(self, closeness: float) -> tuple[Case, Case]:
        """The case with a deciding probability that the data just exceed, and with one that they just miss."""
        call, case, looks = self.call, self.analysis(), self.looks()
        case |= {"trial_events": self.events(call.share)} if "events" in self.has else {"trial_se": self.se(call.share)}
        threshold = case["threshold_hr_2" if call.deciding == _SECOND else "threshold_hr"]
        if call.deciding.startswith("look_futility"):
            threshold = case.get("futility_threshold_hr", threshold)

        # The estimate goes on the boundary of the deciding rule alone. Rounding it, or its form, moves it a little.
        alone = {name: value for name, value in case.items() if name not in ("threshold_hr_2", _SECOND)}
        alone |= {"threshold_hr": threshold, "success_prob": (case | looks)[call.deciding]}
        case["trial_loghr"] = round(self.true("critical_loghr", alone), 3) + 0.0
        if call.form:
            case = self.in_form(call.form, case)
        reached = self.benefit(case, threshold)
        step = closeness * min(reached, 1 - reached)
        lower, higher = (round(reached + side * step, 1 - math.floor(math.log10(step))) for side in (-1, 1))

        whole = case | looks
        if call.deciding == _SECOND:  # The first criterion must be met with room to spare, or it would decide.
            first = _OWN if looks else "success_prob"
            whole[first] = min(whole[first], round(1 - 2 * (1 - self.benefit(case, case["threshold_hr"])), 3))
        return whole | {call.deciding: lower}, whole | {call.deciding: higher}

    def cap(self, case: Case) -> Case:
        def error_with(**changes: float) -> float:
            return self.true("type_1_error", case | changes)

        if "cap" in self.has:  # The design exceeds it, but a lower weight and a higher probability would each keep it.
            cap = error_with(success_prob=_STRICT)
            if "borrow_weight" in case:
                cap = max(cap, error_with(borrow_weight=self.value("weight_at_the_cap")))
        elif "second-keeps-cap" in self.has:  # The first criterion alone would not.
            cap = math.sqrt(error_with() * error_with(success_prob_2=0.5))
        elif "slack-cap" in self.has:
            cap = (1 + error_with()) / 2
        else:
            return {}
        return {"max_type_1_error": short(cap)}


_ONE_ANALYSIS = [
    Call("plain", "a close call", has="plain"),
    *(Call(f"lone-{number}", "a close call with one component", has="plain lone") for number in (1, 2)),
    *(Call(f"robust-{number}", "a close call under a robust prior") for number in (1, 2, 3)),
]
_FORMS = {form.key: form for form in FORMS}
_IN_OTHER_FORMS = [
    *(
        Call(key, f"a close call, {_FORMS[key].purpose}", form=_FORMS[key])
        for key in ("variances", "hr", "levels", "events", "o-minus-e", "z", "p")
    ),
    Call("robust", "a close call under a robust prior, even a flat one", has="robust"),
    Call(
        "robust-variances", "a close call under a robust prior, with variances", has="robust", form=_FORMS["variances"]
    ),
    Call("second", "a close call on a second criterion", _SECOND, "second"),
]
_DESIGNS = [
    Call("single", "one analysis", has="cap design-var"),
    Call("single-above", "one analysis where benefit is above", has="cap above events design-sd"),
    Call("single-second", "one analysis, decided by a second criterion", _SECOND, "cap second"),
    Call("single-margin", "one analysis, whose null is a second criterion's", has="cap margin"),
    Call(
        "single-strict", "one analysis, whose second criterion keeps the cap", _SECOND, "second-keeps-cap margin strict"
    ),
    Call("single-plain", "one analysis, with a cap that it keeps", has="slack-cap plain lone"),
    Call("one-look", "one look with its own probability", _OWN, "slack-cap one-look look-se plain lone", 0.9),
    Call("own", "a first look with its own probability", _OWN, "cap look-events events futility-threshold", 0.3),
    Call("own-by-se", "a first look with its own probability, planned by se", _OWN, "look-se above", 0.32),
    Call("second", "a first look, decided by a second criterion", _SECOND, "cap look-se second design-sd", 0.3),
    Call("early", "a second look, reached 10% early", has="cap look-events events above design-sd", share=0.54),
    Call("by-information", "a look placed by the se alone", has="look-events no-own design-var", share=0.54),
    Call("by-events", "a look placed by events beside the se", has="look-events", share=0.45, events_share=0.6),
    Call("by-se", "a look placed by the se, as the plan has no events", has="cap look-se", share=0.6, events_share=0.3),
    Call("named", "a named look, at the size of the one before", has="look-events", share=0.3, named_look=2),
    Call("final", "a final analysis with its own probability", "look_success_prob_3", "look-events own-last", 0.93),
    Call("futile", "futility at its own threshold", _FUTILE_1, "look-events events futility-threshold own-last", 0.27),
    Call("futile-above", "futility where benefit is above", _FUTILE_2, "look-se above", 0.63),
    Call("futile-named", "futility at a named look", _FUTILE_1, "look-se plain", 0.45, named_look=1),
    Call("futile-by-events", "futility, placed by events", _FUTILE_1, "look-events", 0.42, events_share=0.3),
    Call("between", "data between two looks", _OWN, "look-events events", 0.42),
    Call("named-between", "data near a look that are said to be at none", has="look-events", share=0.55, named_look=0),
    Call("named-final", "a final analysis far short of its plan", has="look-se plain lone", share=0.75, named_look=3),
]


CALLS = {
    "ordinary": (_ONE_ANALYSIS, _CLOSE),
    "hard": (_ONE_ANALYSIS, _VERY_CLOSE),
    "forms": (_IN_OTHER_FORMS, _VERY_CLOSE),  # A form has but one pair in which to show even its weakest input.
    "designs": (_DESIGNS, _CLOSE),
    "hard-designs": (_DESIGNS, _VERY_CLOSE),
}
"""By tier, with how close they are."""


def pairs(model: Model, tier: str, kind: type[Builder] = Builder) -> Entries:
    calls, closeness = CALLS[tier]
    for call in calls:
        key = f"close-{call.key}"
        builder = kind(model, f"{tier}-{key}", call)
        # Futility is decided in few of the pairs, and those must show even its weakest input.
        exceeded, missed = builder.close_call(_VERY_CLOSE if call.deciding in (_FUTILE_1, _FUTILE_2) else closeness)
        # One of the two is capped: a calibration takes long, and the other would give the same.
        exceeded |= builder.cap(exceeded)
        for side, case in (("over", exceeded), ("under", missed)):
            yield f"{key}-{side}", f"{call.purpose}: just {side} the bar", case | builder.placement()
