"""The decision rule of a design or an analysis, as the inputs that spec/ declares: criteria and looks."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..errors import InputError, within
from ..numeric.given import Given
from ..spec.forms import CRITERION
from ..spec.inputs import DEFAULTS
from .arguments import Inputs, one_of, read

Benefit: TypeAlias = Literal["below", "above"]
"""The side of a threshold that is good."""
Criteria: TypeAlias = Iterable[tuple[Given, Given]]
"""Pairs (threshold_hr, success_prob). Success is P(benefit beyond threshold_hr) > success_prob for every pair."""
Spending: TypeAlias = Literal["obrien-fleming", "pocock", "hwang-shih-decani"]
NamedLook: TypeAlias = int | Literal["final"] | None
"""The look that some data are at, from 1; 0 between looks. With None it is inferred from their size."""


def rule_inputs(
    benefit: Benefit, criteria: Criteria | None, threshold_hr: Given | None = None, success_prob: Given | None = None
) -> Inputs:
    """Several criteria, or one as two keywords."""
    if criteria is None:
        threshold_hr = DEFAULTS["threshold_hr"] if threshold_hr is None else threshold_hr
        success_prob = DEFAULTS["success_prob"] if success_prob is None else success_prob
        criteria = [(threshold_hr, success_prob)]
    elif threshold_hr is not None or success_prob is not None:
        raise InputError("give criteria, or threshold_hr and success_prob, not both")
    pairs = tuple(criteria)
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(f"criteria = {pairs!r}: must be one or more pairs (threshold_hr, success_prob)")
    return ("benefit", read("benefit", benefit)), *(
        (form.name if j == 1 else f"{form.name}_{j}", read(form.name, value))
        for j, pair in enumerate(pairs, 1)
        for form, value in zip(CRITERION, pair, strict=True)
    )


@dataclass(frozen=True, kw_only=True)
class Look:
    """An analysis of all data so far, at so many `events` in all or at this `se`.

    It stops for success above `success_prob`: by default that of the first criterion, and 1 for no such stop.
    It stops for futility if the probability of benefit is below `futility_prob`, if the estimate is on the bad side of
    `futility_hr`, or if the chance of success at the last look is below `futility_predictive`.
    `observed_events` are those that it really had.
    """

    events: Given | None = None
    se: Given | None = None
    success_prob: Given | None = None
    futility_prob: Given | None = None
    futility_hr: Given | None = None
    futility_predictive: Given | None = None
    observed_events: Given | None = None

    def __post_init__(self) -> None:
        one_of(events=self.events, se=self.se)
        self._inputs(1)  # Bad input is refused now.

    def _inputs(self, j: int) -> Inputs:
        given = {keyword: value for keyword, value in vars(self).items() if value is not None}
        return tuple((f"look_{keyword}_{j}", read(f"look_{keyword}_j", x, keyword)) for keyword, x in given.items())


Looks: TypeAlias = Iterable[Look | Given]
"""In order, ending with the final analysis. A number is a look at so many events."""


def look_inputs(looks: Looks) -> Inputs:
    if isinstance(looks, str) or not isinstance(looks, Iterable) or not (listed := list(looks)):
        raise InputError(f"looks = {looks!r}: must be a list of one or more Looks or numbers of events")
    inputs: Inputs = ()
    for j, look in enumerate(listed, 1):
        with within(f"look {j}"):
            inputs += (look if isinstance(look, Look) else Look(events=look))._inputs(j)
    return inputs
