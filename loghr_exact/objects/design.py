"""Operating characteristics of a design, and tipping points of an analysis."""

from collections.abc import Iterable

from ..engine.parts import Normal
from ..errors import InputError
from ..evaluation.result_types import (
    Points,
    Results,
    function_gives_number_or_none,
    gives_number,
    gives_number_or_array,
)
from ..numeric.given import Given
from ..numeric.settle import Result
from ..spec.forms import CRITERION, HISTORY, TRIAL, VAGUE, Form
from ..spec.inputs import DEFAULTS
from .arguments import Inputs, expect_type, named, read, trial_size
from .distribution import Distribution, History, one_normal
from .estimate import Estimate, expect_estimate
from .question import Question
from .recipe import Recipe
from .univariate import elementwise

Criteria = Iterable[tuple[Given, Given]]
"""Pairs (threshold_hr, success_prob). Success is P(hazard ratio < threshold_hr) > success_prob for every pair."""


def _criteria(
    criteria: Criteria | None, threshold_hr: Given | None = None, success_prob: Given | None = None
) -> Inputs:
    """Several criteria, or one as two keywords."""
    if criteria is None:
        criteria = [
            (
                DEFAULTS["threshold_hr"] if threshold_hr is None else threshold_hr,
                DEFAULTS["success_prob"] if success_prob is None else success_prob,
            )
        ]
    elif threshold_hr is not None or success_prob is not None:
        raise InputError("give criteria, or threshold_hr and success_prob, not both")
    pairs = tuple(criteria)
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(f"criteria = {pairs!r}: must be one or more pairs (threshold_hr, success_prob)")
    return tuple(
        (form.name if j == 1 else f"{form.name}_{j}", read(form.name, value))
        for j, pair in enumerate(pairs, 1)
        for form, value in zip(CRITERION, pair, strict=True)
    )


def _true_hr(value: object) -> Inputs:
    return (("true_hr", read("true_hr", value)),)


class Design(Question):
    """A trial of a given `se`, `var` or number of `events`, to be analysed under `prior`."""

    def __init__(
        self,
        prior: Distribution,
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        allocation: Given | None = None,
        criteria: Criteria | None = None,
    ) -> None:
        expect_type("prior", prior, Distribution, "a distribution")
        super().__init__(prior, trial_size(se, var, events, allocation) + _criteria(criteria))

    @gives_number
    def critical_loghr(self, *, digits: int | None = None) -> Result:
        """The estimate below which the trial succeeds."""
        return self._answer("critical_loghr", digits)

    @gives_number
    def critical_hr(self, *, digits: int | None = None) -> Result:
        return self._answer("critical_hr", digits)

    @gives_number
    def type_1_error(self, *, digits: int | None = None) -> Result:
        """The probability of success at the least beneficial of the criteria's thresholds."""
        return self._answer("type_1_error", digits)

    @gives_number_or_array
    def power(self, true_hr: Points, *, digits: int | None = None) -> Results:
        """The probability of success at a hazard ratio, or at each of several: the power curve."""
        return elementwise(lambda hr: self._answer("power", digits, truth=_true_hr(hr)), true_hr)

    @gives_number
    def assurance(self, design_prior: Distribution | None = None, *, digits: int | None = None) -> Result:
        """The probability of success under `design_prior`; by default under the prior of the analysis."""
        expect_type("design_prior", design_prior, Distribution | None, "a distribution")
        return self._answer("assurance", digits, design_prior=design_prior)


def events_needed(
    prior: Distribution,
    *,
    true_hr: Given,
    target_power: Given = DEFAULTS["target_power"],
    allocation: Given | None = None,
    criteria: Criteria | None = None,
) -> int | None:
    """The fewest events from which every larger number gives `target_power`; None if that is over a million."""
    expect_type("prior", prior, Distribution, "a distribution")
    inputs = _true_hr(true_hr) + named(target_power=target_power) + named("trial_", allocation=allocation)
    events = Question(prior, inputs + _criteria(criteria))._answer("events_needed")
    return None if events is None else int(events)


@function_gives_number_or_none
def tipping_weight(
    informative: Distribution,
    trial: Estimate,
    *,
    vague: Distribution,
    threshold_hr: Given | None = None,
    success_prob: Given | None = None,
    criteria: Criteria | None = None,
    digits: int | None = None,
) -> Result:
    """The smallest `borrow_weight` at which the decision changes; None if it is the same at every weight."""
    expect_type("informative", informative, Distribution, "a distribution")
    inputs = _criteria(criteria, threshold_hr, success_prob)
    question = Question(informative, inputs, {TRIAL: expect_estimate(trial), VAGUE: one_normal("vague", vague)})
    return question._answer("tipping_weight", digits)


@function_gives_number_or_none
def tipping_precision(
    history: History,
    trial: Estimate,
    *,
    borrow_weight: Given | None = None,
    vague: Distribution | None = None,
    threshold_hr: Given | None = None,
    success_prob: Given | None = None,
    criteria: Criteria | None = None,
    digits: int | None = None,
) -> Result:
    """The smallest positive commensurate precision at which the decision changes; None if it never does."""
    normals: dict[Form, Recipe[Normal]] = {HISTORY: one_normal("history", history), TRIAL: expect_estimate(trial)}
    # The model asks for a precision. The search tries them all, so any will do.
    inputs = named(precision=0) + _criteria(criteria, threshold_hr, success_prob)
    if borrow_weight is not None or vague is not None:
        normals[VAGUE] = one_normal("vague", vague)
        inputs += (("borrow_weight", read("borrow_weight", borrow_weight)),)
    return Question("commensurate", inputs, normals)._answer("tipping_precision", digits)
