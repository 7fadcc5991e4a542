"""Tipping points of an analysis."""

from ..engine.parts import Normal
from ..evaluation.result_types import function_gives_number_or_none
from ..numeric.given import Given
from ..numeric.settle import Result
from ..spec.forms import HISTORY, TRIAL, VAGUE, Form
from .arguments import expect_type, named, read
from .distribution import Distribution, History, one_normal
from .estimate import Estimate, expect_estimate
from .question import Question
from .recipe import Recipe
from .rules import Benefit, Criteria, rule_inputs


@function_gives_number_or_none
def tipping_weight(
    informative: Distribution,
    trial: Estimate,
    *,
    vague: Distribution,
    threshold_hr: Given | None = None,
    success_prob: Given | None = None,
    criteria: Criteria | None = None,
    benefit: Benefit = "below",
    digits: int | None = None,
) -> Result:
    """The smallest `borrow_weight` at which the decision changes; None if it is the same at every weight."""
    expect_type("informative", informative, Distribution, "a distribution")
    inputs = rule_inputs(benefit, criteria, threshold_hr, success_prob)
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
    benefit: Benefit = "below",
    digits: int | None = None,
) -> Result:
    """The smallest positive commensurate precision at which the decision changes; None if it never does."""
    normals: dict[Form, Recipe[Normal]] = {HISTORY: one_normal("history", history), TRIAL: expect_estimate(trial)}
    # The model asks for a precision. The search tries them all, so any will do.
    inputs = named(precision=0) + rule_inputs(benefit, criteria, threshold_hr, success_prob)
    if borrow_weight is not None or vague is not None:
        normals[VAGUE] = one_normal("vague", vague)
        inputs += (("borrow_weight", read("borrow_weight", borrow_weight)),)
    return Question("commensurate", inputs, normals)._answer("tipping_precision", digits)
