"""The whole decision, futility too, as one input of a prior moves. A report's sentence and figure share one scan."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..numeric.wide import Array
from ..spec import domains
from ..spec.continuous import PARAMETERS
from .stated_rules import judged_probability
from .subjects import Subject

SWEPT = {
    "borrow_weight": "prior weight of the informative part",
    "precision": "precision of the link",
    "discount": "power of the historical likelihood",
    "heterogeneity": "between-study sd",
    **{name: p.meaning.format(quantity.words) for name, (quantity, p) in PARAMETERS.items() if p.sets_borrowing},
}
"""The inputs that say how much is borrowed, in words."""
_LOG_MEANS = [name for name, (_, parameter) in PARAMETERS.items() if parameter.domain is domains.LOG_MEAN]
SOLVED = {"borrow_weight": "tipping_weight", "precision": "tipping_precision"}
"""The outputs that give, exactly, the first place where success changes."""
_POINTS, _POINTS_OF_AN_INTEGRAL = 101, 31


class Change(NamedTuple):
    """Near `place`, success or futility starts or ceases to hold."""

    place: float
    is_of_futility: bool
    holds_above: bool


def _grid(over: str, marks: list[float], count: int) -> Array:
    if over in ("borrow_weight", "discount"):
        return np.linspace(0, 1, count)
    if over == "heterogeneity":
        return np.linspace(0, max(1, 2 * marks[0]), count)
    if over in _LOG_MEANS:
        return np.linspace(max(marks[0] - 2.5, -50), min(marks[0] + 2.5, 50), count)
    marks = [mark for mark in marks if 0 < mark < math.inf] or [100.0]
    reach = 1000 if over == "precision" else 10
    return np.geomspace(max(min(marks) / reach, 1e-10), min(max(marks) * reach, 1e10), count)


class Scan:
    def __init__(self, subject: Subject, over: str) -> None:
        self.subject, self.over, self.words = subject, over, SWEPT[over]
        self.chosen = subject.setting(over)
        self.is_solved = over in SOLVED and not subject.layout.spends
        self.is_log = over not in ("borrow_weight", "discount", "heterogeneity", *_LOG_MEANS)

    @cached_property
    def solved(self) -> list[float]:
        """The exact tipping point, if there is one."""
        return list(filter(math.isfinite, self.subject.values(SOLVED[self.over]))) if self.is_solved else []

    @cached_property
    def points(self) -> Array:
        marks = [self.chosen, *self.solved]
        points = _grid(self.over, marks, _POINTS_OF_AN_INTEGRAL if self.subject.layout.continuous else _POINTS)
        return np.union1d(points, [mark for mark in marks if points[0] <= mark <= points[-1]])

    def _probabilities_at(self, points: Array) -> list[Array]:
        outputs = map(judged_probability, range(len(self.subject.rule.bars)))
        return self.subject.curves(*outputs, **{self.over: points})

    @cached_property
    def probabilities(self) -> list[Array]:
        """For each bar of the rule, along the points."""
        return self._probabilities_at(self.points)

    def _margins(self, of_futility: bool, points: Array | None = None) -> Array:
        """Above 0 where the rule for futility holds, or else where that for success does; by default at `points`."""
        rule = self.subject.rule
        if rule.futility_estimate or rule.futility_predictive if of_futility else self.subject.layout.spends:
            # There is no fixed bar to measure from, so the search bisects the decision itself.
            varied = {self.over: self.points if points is None else points}
            return self.subject.curves("futility" if of_futility else "success", **varied)[0] - 0.5
        pairs = zip(rule.bars, self.probabilities if points is None else self._probabilities_at(points), strict=True)
        excesses = [found - float(bar.probability) for bar, found in pairs if bar.is_futility == of_futility]
        return np.asarray(np.min(excesses, axis=0) * (-1 if of_futility else 1))

    def _crossing(self, ends: dict[float, float], of_futility: bool) -> float:
        """`ends` has the margin at two neighbouring points. They are kept, since rounding could turn their signs."""
        from scipy.optimize import brentq  # It takes a quarter of a second to load, and most reports do without.

        def margin(at: float) -> float:
            return ends[at] if at in ends else self._margins(of_futility, np.array([at]))[0]

        return float(brentq(margin, *ends, xtol=1e-12, rtol=1e-5))

    @cached_property
    def changes(self) -> list[Change]:
        """In order, and apart from the one that was solved for."""
        changes, rule = [], self.subject.rule
        for of_futility in [False] * bool(rule.success) + [True] * bool(rule.futility_stops):
            margins = self._margins(of_futility)
            for i in np.flatnonzero(np.diff(margins > 0)):
                ends = dict(zip(self.points[i : i + 2].tolist(), margins[i : i + 2].tolist(), strict=True))
                if of_futility or ends.keys().isdisjoint(self.solved):
                    changes.append(Change(self._crossing(ends, of_futility), of_futility, bool(margins[i + 1] > 0)))
        return sorted(changes)

    @property
    def tipping_points(self) -> list[float]:
        return [*self.solved, *(change.place for change in self.changes)]
