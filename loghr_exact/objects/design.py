"""Operating characteristics of a design, and tipping points of an analysis."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..engine import decisions, load
from ..engine.decisions import Criterion
from ..engine.mixture import Mixture
from ..errors import InputError
from ..numeric.given import Exact, Given
from ..numeric.ops import Num, Ops
from ..numeric.settle import Result
from ..spec import domains
from .distribution import Distribution, as_normal, expect_normal
from .estimate import Estimate, estimate_variance
from .priors import History
from .recipe import Recipe, expect_type
from .univariate import elementwise

Criteria = Iterable[tuple[Given, Given]]
"""Pairs (threshold_hr, success_prob). Success is P(hazard ratio < threshold_hr) > success_prob for every pair."""
_USUAL_CRITERIA = ((1, "0.975"),)


def _read(criteria: Criteria) -> tuple[tuple[Exact, Exact], ...]:
    pairs = tuple(criteria)
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise InputError(f"criteria = {pairs!r}: must be one or more pairs (threshold_hr, success_prob)")
    return tuple(
        (domains.HAZARD_RATIO.read("threshold_hr", hr), domains.PROBABILITY.read("success_prob", p)) for hr, p in pairs
    )


def _rule(threshold_hr: Given, success_prob: Given, criteria: Criteria | None) -> tuple[tuple[Exact, Exact], ...]:
    """Several criteria, or one as two keywords."""
    if criteria is None:
        ((usual_hr, usual_prob),) = _USUAL_CRITERIA
        hr = usual_hr if threshold_hr is None else threshold_hr
        return _read([(hr, usual_prob if success_prob is None else success_prob)])
    if threshold_hr is not None or success_prob is not None:
        raise InputError("give criteria, or threshold_hr and success_prob, not both")
    return _read(criteria)


def _criteria(ops: Ops, pairs: Iterable[tuple[Num, Num]]) -> list[Criterion]:
    return [Criterion(ops.log(hr), probability) for hr, probability in pairs]


class _Boundary(NamedTuple):
    prior: Mixture
    estimate_var: Num
    null_effect: Num
    critical: Num

    def power(self, true_effect: Num) -> Num:
        return decisions.power(self.prior.ops, self.critical, self.estimate_var, true_effect)


def _boundary(ops: Ops, prior: Mixture, estimate_var: Num, pairs: Any) -> _Boundary:
    criteria = _criteria(ops, pairs)
    return _Boundary(
        prior,
        estimate_var,
        decisions.null_effect(ops, criteria),
        decisions.critical_value(prior, estimate_var, criteria),
    )


class Design(Recipe):
    """A trial of a given `se`, `var` or number of `events`, to be analysed under `prior`."""

    def __init__(
        self,
        prior: Distribution,
        *,
        se: Given = None,
        var: Given = None,
        events: Given = None,
        allocation: Given = "0.5",
        criteria: Criteria = _USUAL_CRITERIA,
    ) -> None:
        expect_type("prior", prior, Distribution, "a distribution")
        spread = estimate_variance(se, var, events, allocation)
        self._start(_boundary, prior, spread, _read(criteria), searched=prior._searched)

    def critical_loghr(self, *, digits: int | None = None) -> Result:
        """The estimate below which the trial succeeds."""
        return self._value(lambda boundary: boundary.critical, digits, False)

    def critical_hr(self, *, digits: int | None = None) -> Result:
        return self._value(lambda boundary: boundary.prior.ops.hazard_ratio(boundary.critical), digits, False)

    def type_1_error(self, *, digits: int | None = None) -> Result:
        """The probability of success at the least beneficial of the criteria's thresholds."""
        return self._value(lambda boundary: boundary.power(boundary.null_effect), digits, False)

    def power(self, true_hr: Given, *, digits: int | None = None) -> Result:
        """The probability of success at a hazard ratio, or at each of several: the power curve."""

        def one(given: Given) -> Result:
            hr = domains.HAZARD_RATIO.read("true_hr", given)
            return self._value(lambda boundary: boundary.power(boundary.prior.ops.log(hr)), digits, False)

        return elementwise(one, true_hr)

    def assurance(self, design_prior: Distribution | None = None, *, digits: int | None = None) -> Result:
        """The probability of success under `design_prior`; by default under the prior of the analysis."""
        expect_type("design_prior", design_prior, Distribution | None, "a distribution")
        (design_prior or self._steps[0].arguments[0])._expect_prediction("assurance")

        def compute(boundary: _Boundary) -> Num:
            truth = design_prior._build(boundary.prior.ops) if design_prior else boundary.prior  # type: ignore[arg-type]
            return decisions.assurance(truth, boundary.critical, boundary.estimate_var)

        return self._value(compute, digits, False, bool(design_prior and design_prior._searched))


def events_needed(
    prior: Distribution,
    *,
    true_hr: Given,
    target_power: Given = "0.8",
    allocation: Given = "0.5",
    criteria: Criteria = _USUAL_CRITERIA,
) -> int | None:
    """The fewest events from which every larger number gives `target_power`; None if that is over a million."""
    expect_type("prior", prior, Distribution, "a distribution")
    hr, pairs = domains.HAZARD_RATIO.read("true_hr", true_hr), _read(criteria)
    shares = domains.PROBABILITY.read("target_power", target_power), domains.PROBABILITY.read("allocation", allocation)
    crossings = load("crossings")

    def compute(mixture: Mixture) -> Num:
        ops = mixture.ops
        return crossings.events_needed(crossings.Sizing(mixture, _criteria(ops, pairs), ops.log(hr), *shares))

    events = prior._value(compute, None, False, True)
    return None if events is None else int(events)


def tipping_weight(
    informative: Distribution,
    trial: Estimate,
    *,
    vague: Distribution,
    threshold_hr: Given = None,
    success_prob: Given = None,
    criteria: Criteria | None = None,
    digits: int | None = None,
) -> Result:
    """The smallest `borrow_weight` at which the decision changes; None if it is the same at every weight."""
    expect_type("informative", informative, Distribution, "a distribution")
    expect_type("trial", trial, Estimate, "an Estimate")
    expect_normal("vague", vague)
    pairs = _rule(threshold_hr, success_prob, criteria)

    def compute(prior: Any) -> Num:
        ops = prior.ops
        return decisions.tipping_weight(
            prior, as_normal("vague", vague._build(ops)), trial._build(ops), _criteria(ops, pairs)
        )

    return informative._value(compute, digits, False)


def tipping_precision(
    history: History,
    trial: Estimate,
    *,
    borrow_weight: Given = None,
    vague: Distribution | None = None,
    threshold_hr: Given = None,
    success_prob: Given = None,
    criteria: Criteria | None = None,
    digits: int | None = None,
) -> Result:
    """The smallest positive commensurate precision at which the decision changes; None if it never does."""
    expect_normal("history", history)
    expect_type("trial", trial, Estimate, "an Estimate")
    pairs, crossings = _rule(threshold_hr, success_prob, criteria), load("crossings")
    robust = borrow_weight is not None or vague is not None
    if robust:
        expect_normal("vague", vague)
        borrow_weight = domains.SHARE.read("borrow_weight", borrow_weight)

    def compute(estimate: Any) -> Num:
        ops = estimate.ops
        robustification = (borrow_weight, as_normal("vague", vague._build(ops))) if vague else ()
        normal = as_normal("history", history._build(ops))
        return crossings.tipping_precision(crossings.Linked(normal, estimate, robustification), _criteria(ops, pairs))

    return trial._value(compute, digits, False, searched=True)
