"""A planned trial: its boundaries, its operating characteristics, and its prospects at an interim."""

from numbers import Integral

from ..errors import InputError
from ..evaluation import result_types
from ..evaluation.result_types import Points, Results, gives_number, gives_number_or_array, gives_number_or_none
from ..numeric.given import Given, spell
from ..numeric.settle import Result, at_first_precision
from ..spec.forms import VAGUE
from ..spec.inputs import DEFAULTS
from ..spec.supplied import SuppliedAnalysis
from .arguments import Inputs, expect_type, named, one_of, required, setting, trial_size
from .distribution import Distribution
from .estimate import Estimate, expect_estimate
from .points import elementwise, is_fast
from .question import Question
from .rules import Benefit, Criteria, Looks, NamedLook, Spending, look_inputs, rule_inputs


class Design(Question):
    """A trial to be analysed under `prior`: once, at a given `se`, `var` or number of `events`, or at several `looks`.

    Looks count from 1. Success is stopping for success at any of them, and futility stops are obeyed.
    With `spending`, each look's bar is set so that they spend `max_type_1_error` between them.
    """

    _prior: Distribution
    _inputs: Inputs

    def __init__(
        self,
        prior: Distribution,
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        looks: Looks | None = None,
        allocation: Given | None = None,
        criteria: Criteria | None = None,
        benefit: Benefit = "below",
        futility_threshold_hr: Given | None = None,
        max_type_1_error: Given | None = None,
        spending: Spending | None = None,
        spending_gamma: Given | None = None,
    ) -> None:
        expect_type("prior", prior, Distribution, "a distribution")
        one_of(se=se, var=var, events=events, looks=looks)
        if looks is None:
            inputs = trial_size(se, var, events, allocation)
        else:
            inputs = look_inputs(looks) + named("trial_", allocation=allocation)
        inputs += rule_inputs(benefit, criteria) + named(futility_threshold_hr=futility_threshold_hr)
        inputs += named(max_type_1_error=max_type_1_error, spending=spending, spending_gamma=spending_gamma)
        super().__init__(prior, inputs)
        self.__dict__.update(_prior=prior, _inputs=inputs)
        at_first_precision(lambda ops: self._build(ops).check())

    @property
    def number_of_looks(self) -> int:
        """With the final analysis."""
        return len(at_first_precision(self._build).layout.looks) or 1

    def _ask(
        self,
        name: str,
        digits: int | None,
        inputs: Inputs = (),
        design_prior: Distribution | None = None,
        so_far: Estimate | None = None,
    ) -> Result:
        """The output of this name, given further inputs, a design prior or the data so far."""
        expect_type("design_prior", design_prior, Distribution | None, "a distribution")

        def varied(analysis: SuppliedAnalysis) -> SuppliedAnalysis:
            truth = design_prior._build(analysis.ops) if design_prior else None
            return analysis.under(dict(inputs), truth, so_far._build(analysis.ops) if so_far else None)

        return self._answer(name, digits, vary=varied, searched=bool(design_prior and design_prior._searched))

    def _over_true_hr(
        self,
        name: str,
        true_hr: Points,
        digits: int | None,
        fast: bool,
        inputs: Inputs = (),
        so_far: Estimate | None = None,
    ) -> Results:
        def one(hr: object) -> Result:
            return self._ask(name, digits, required(true_hr=hr) + inputs, None, so_far)

        if not is_fast(fast, digits):
            return elementwise(one, true_hr)
        from .fast import of_design  # Loads NumPy.

        return of_design(self._build, name, dict(inputs), so_far._build if so_far else None, one, true_hr)

    def _at_look(self, name: str, look: int | None) -> str:
        """The name of a numbered output. None is the final analysis."""
        count = self.number_of_looks
        if look is not None and (isinstance(look, bool) or not isinstance(look, Integral) or not 1 <= look <= count):
            raise InputError(f"look = {spell(look)}: must be a whole number from 1 to {count}")
        return f"{name}_{look or count}"

    def _placing(self, trial: Estimate, look: NamedLook) -> Inputs:
        """What places the data among the looks. Events must mean the same information in both."""
        expect_estimate(trial)
        planned = setting("trial_allocation", dict(self._inputs).get("trial_allocation"))
        own = setting("trial_allocation", trial.given.get("allocation"))
        if not trial.has_own_spread and "allocation" not in trial.given and own != planned:
            raise InputError(
                f"the design has allocation = {spell(planned)}, but the estimate's events assume equal arms: "
                "give the Estimate that allocation too, or its se"
            )
        return named("trial_", events=trial.given.get("events"), look=self.number_of_looks if look == "final" else look)

    def _at_data(self, name: str, trial: Estimate, look: NamedLook, digits: int | None = None) -> Result:
        """An output of the look that the data are at. A design without looks has only one that they can be at."""
        if look is None and not at_first_precision(self._build).layout.looks:
            look = 1
        return self._ask(name, digits, self._placing(trial, look), so_far=trial)

    @gives_number_or_none
    def critical_loghr(self, look: int | None = None, *, digits: int | None = None) -> Result:
        """The estimate beyond which a look, by default the last, stops for success; None if it has no such stop."""
        return self._ask(self._at_look("critical_loghr", look), digits)

    @gives_number_or_none
    def critical_hr(self, look: int | None = None, *, digits: int | None = None) -> Result:
        return self._ask(self._at_look("critical_hr", look), digits)

    @gives_number_or_none
    def futility_loghr(self, look: int, *, digits: int | None = None) -> Result:
        """The estimate beyond which a look stops for futility; None if it has no such stop."""
        return self._ask(self._at_look("futility_loghr", look), digits)

    @gives_number_or_none
    def futility_hr(self, look: int, *, digits: int | None = None) -> Result:
        return self._ask(self._at_look("futility_hr", look), digits)

    @gives_number
    def required_prob(self, look: int | None = None, *, digits: int | None = None) -> Result:
        """The posterior probability of benefit that a look, by default the last, asks for."""
        return self._ask(self._at_look("required_prob", look), digits)

    def events_needed(self, true_hr: Given, *, target_power: Given | None = None) -> int | None:
        """At the last look, with the others keeping their shares, and within the design's `max_type_1_error`."""
        events = self._ask("events_needed", None, named(true_hr=true_hr, target_power=target_power))
        return None if events is None else int(events)

    @gives_number_or_none
    def success_prob_needed(
        self, true_hr: Given, *, target_power: Given | None = None, digits: int | None = None
    ) -> Result:
        """The probability that the looks with none of their own must ask for at `events_needed`."""
        return self._ask("success_prob_needed", digits, named(true_hr=true_hr, target_power=target_power))

    @gives_number
    def type_1_error(self, *, digits: int | None = None) -> Result:
        """The probability of success at the least beneficial of the criteria's thresholds, ignoring futility stops."""
        return self._ask("type_1_error", digits)

    @gives_number
    def type_1_error_binding(self, *, digits: int | None = None) -> Result:
        """The same if every futility stop is obeyed."""
        return self._ask("type_1_error_binding", digits)

    @gives_number_or_array
    def power(self, true_hr: Points, *, digits: int | None = None, fast: bool = False) -> Results:
        """The probability of success at a hazard ratio, or at each of several: the power curve."""
        return self._over_true_hr("power", true_hr, digits, fast)

    @gives_number_or_array
    def stop_success(self, true_hr: Points, *, look: int, digits: int | None = None, fast: bool = False) -> Results:
        """The probability that the trial reaches this look and stops there for success."""
        return self._over_true_hr(self._at_look("stop_success", look), true_hr, digits, fast)

    @gives_number_or_array
    def stop_futility(self, true_hr: Points, *, look: int, digits: int | None = None, fast: bool = False) -> Results:
        """The probability that the trial reaches this look and stops there for futility."""
        return self._over_true_hr(self._at_look("stop_futility", look), true_hr, digits, fast)

    @gives_number_or_array
    def expected_events(self, true_hr: Points, *, digits: int | None = None, fast: bool = False) -> Results:
        """The mean number of events when the trial ends."""
        return self._over_true_hr("expected_events", true_hr, digits, fast)

    @gives_number
    def assurance(self, design_prior: Distribution | None = None, *, digits: int | None = None) -> Result:
        """The probability of success under `design_prior`; by default under the prior of the analysis."""
        return self._ask("assurance", digits, design_prior=design_prior)

    @gives_number
    def average_type_1_error(self, design_prior: Distribution | None = None, *, digits: int | None = None) -> Result:
        """The probability of success under `design_prior`, given that the true effect is on the null side."""
        return self._ask("average_type_1_error", digits, design_prior=design_prior)

    @gives_number_or_array
    def bias(self, true_hr: Points, *, digits: int | None = None, fast: bool = False) -> Results:
        """Of the posterior mean of the log hazard ratio, at the look where the trial ends."""
        return self._over_true_hr("bias", true_hr, digits, fast)

    @gives_number_or_array
    def mse(self, true_hr: Points, *, digits: int | None = None, fast: bool = False) -> Results:
        """The mean squared error of that posterior mean."""
        return self._over_true_hr("mse", true_hr, digits, fast)

    @gives_number_or_array
    def coverage(
        self, true_hr: Points, *, level: Given = DEFAULTS["level"], digits: int | None = None, fast: bool = False
    ) -> Results:
        """The probability that the equal-tailed interval covers `true_hr`, at the look where the trial ends."""
        return self._over_true_hr("coverage", true_hr, digits, fast, required(level=level))

    @gives_number_or_none
    def calibrated_weight(self, max_type_1_error: Given, *, digits: int | None = None) -> Result:
        """The largest `borrow_weight` for this robustified prior that keeps to the cap; None if none does."""
        informative, vague = self._prior._robust_parts()
        inputs = self._inputs + required(max_type_1_error=max_type_1_error)
        return Question(informative, inputs, {VAGUE: vague})._answer("calibrated_weight", digits)

    @gives_number_or_none
    def calibrated_success_prob(self, max_type_1_error: Given, *, digits: int | None = None) -> Result:
        """The smallest `success_prob`, at the looks that have none of their own, that keeps to the cap; or None."""
        return self._ask("calibrated_success_prob", digits, required(max_type_1_error=max_type_1_error))

    def current_look(self, trial: Estimate) -> int:
        """The look that data of this size are taken to be at, unless `look=` names it; 0 between looks."""
        return int(self._at_data("current_look", trial, None) or 0)

    def success(self, trial: Estimate, *, look: NamedLook = None) -> bool | None:
        """Whether the data meet the success criteria of the look that they are at; None between looks."""
        met = self._at_data("success", trial, look)
        return None if met is None else met == 1

    def futility(self, trial: Estimate, *, look: NamedLook = None) -> bool | None:
        """Whether the data meet the futility rule of the look that they are at; None between looks."""
        met = self._at_data("futility", trial, look)
        return None if met is None else met == 1

    @gives_number_or_none
    def current_critical_hr(self, trial: Estimate, *, look: NamedLook = None, digits: int | None = None) -> Result:
        """The success boundary of the look that the data are at, at the size that they have."""
        return self._at_data("current_critical_hr", trial, look, digits)

    @gives_number_or_none
    def current_futility_hr(self, trial: Estimate, *, look: NamedLook = None, digits: int | None = None) -> Result:
        """Its futility boundary likewise."""
        return self._at_data("current_futility_hr", trial, look, digits)

    @gives_number_or_array
    def conditional_power(
        self, true_hr: Points, *, trial: Estimate, look: NamedLook = None, digits: int | None = None, fast: bool = False
    ) -> Results:
        """The probability of success at a later look, given `trial`, the estimate from all data so far."""
        return self._over_true_hr("conditional_power", true_hr, digits, fast, self._placing(trial, look), trial)

    @gives_number
    def predictive_success(
        self,
        design_prior: Distribution | None = None,
        *,
        trial: Estimate,
        look: NamedLook = None,
        digits: int | None = None,
    ) -> Result:
        """The same under `design_prior`, by default the prior of the analysis, which is first updated by `trial`."""
        return self._ask("predictive_success", digits, self._placing(trial, look), design_prior, trial)


def events_needed(
    prior: Distribution,
    *,
    true_hr: Given,
    target_power: Given = DEFAULTS["target_power"],
    max_type_1_error: Given | None = None,
    allocation: Given | None = None,
    criteria: Criteria | None = None,
    benefit: Benefit = "below",
) -> int | None:
    """The fewest events from which every larger number gives `target_power`; None if that is over a million.

    With `max_type_1_error`, the first criterion's probability is raised at each size as far as that cap needs.
    """
    sizing = _sizing(prior, true_hr, target_power, max_type_1_error, allocation, criteria, benefit)
    events = sizing._answer("events_needed")
    return None if events is None else int(events)


@result_types.function_gives_number_or_none
def success_prob_needed(
    prior: Distribution,
    *,
    true_hr: Given,
    max_type_1_error: Given,
    target_power: Given = DEFAULTS["target_power"],
    allocation: Given | None = None,
    criteria: Criteria | None = None,
    benefit: Benefit = "below",
    digits: int | None = None,
) -> Result:
    """The probability that the first criterion must ask for at `events_needed`."""
    sizing = _sizing(prior, true_hr, target_power, max_type_1_error, allocation, criteria, benefit)
    return sizing._answer("success_prob_needed", digits)


def _sizing(
    prior: Distribution,
    true_hr: Given,
    target_power: Given,
    cap: Given | None,
    allocation: Given | None,
    criteria: Criteria | None,
    benefit: Benefit,
) -> Question:
    expect_type("prior", prior, Distribution, "a distribution")
    inputs = required(true_hr=true_hr) + named(target_power=target_power, max_type_1_error=cap)
    return Question(prior, inputs + named("trial_", allocation=allocation) + rule_inputs(benefit, criteria))
