"""One case, or one block of rows, in one number system. Each stage is computed when an output first needs it."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

from ..engine import quantiles
from ..engine.boundaries import Boundaries, Stops
from ..engine.decisions import Criterion
from ..engine.looks import Design, Rule, look_of
from ..engine.mixture import Mixture, Posterior
from ..engine.parts import Normal, improper
from ..errors import NoLookLeftError
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from .forms import DESIGN_PRIOR, TRIAL, VAGUE, Form, Values
from .layout import Layout
from .placing import Place, check_named_look, is_still_to_come, place_of
from .planning import (
    Size,
    check_sizes_rise,
    look_size,
    planned_size,
    rule_of,
    size_of_data,
    spending_function,
    with_spending,
)

_LEAST_SPENT_TAIL = 1e-5
"""A bar that a float has nearer to 1 than this has lost too many digits of its tail to judge data by."""
Mirrored = TypeVar("Mirrored", Mixture, Normal)


class Analysis(Values):
    def __init__(self, layout: Layout, values: Mapping[str, Num], ops: Ops) -> None:
        super().__init__(ops, values)
        self.layout = layout

    def read(self, form: Form, j: str = "") -> Any:
        return form.read(self, j)

    def check(self) -> None:
        """Refuse inputs that do not fit together, whichever outputs are asked for."""
        _ = self.informative, self.estimate
        for size_of in (planned_size, look_size) if self.layout.is_as_run else (planned_size,):
            check_sizes_rise(self, [size_of(self, j) for j in self.layout.looks])
        if self.layout.spends:
            spending_function(self)
        self.check_look()

    def check_look(self) -> None:
        if "trial_look" in self:
            check_named_look(self, self.layout.looks)

    def check_proper(self) -> None:
        """Refuse a flat prior with no trial at all, of which the usual outputs would say next to nothing."""
        if not (self.layout.has_spread or self.layout.looks or self.prior.is_proper):
            improper()

    @lazy
    def informative(self) -> Mixture:
        model = self.layout.model
        groups = [tuple(self.read(form, j) for form in model.group) for j in self.layout.groups]
        return model.build(self.ops, *map(self.read, model.forms), *groups)

    @lazy
    def vague(self) -> Normal:
        normal: Normal = self.read(VAGUE)
        return normal

    @lazy
    def prior(self) -> Mixture:
        return self.informative.robustify(self["borrow_weight"], self.vague) if self.layout.robust else self.informative

    @lazy
    def estimate(self) -> Normal | None:
        return self.read(TRIAL) if self.layout.has_estimate else None

    @lazy
    def estimate_var(self) -> Num:
        return self.estimate.var if self.estimate else TRIAL.variance(self)

    @lazy
    def posterior(self) -> Posterior:
        assert self.estimate
        posterior = self.prior.update(self.estimate)
        posterior.check_weights()
        return posterior

    @lazy
    def current(self) -> Mixture:
        """What the outputs describe: the posterior if there is an estimate, else the prior."""
        return self.posterior if self.estimate else self.prior

    @lazy
    def predictive(self) -> Mixture:
        return self.prior.predictive(self.estimate_var)

    def log_of(self, name: str) -> Num:
        return self.ops.log(self[name])

    @lazy
    def threshold(self) -> Num:
        return self.log_of("threshold_hr")

    @property
    def at_threshold(self) -> Mixture:
        """`current`, once it is known that these numbers can place the threshold in it."""
        self.current.check_resolves(self.threshold)
        return self.current

    # The engine decides as if benefit were below. Where it is above, the stages from here on are mirror images.

    @lazy
    def is_mirrored(self) -> bool:
        return "benefit" in self and self.ops.holds(self["benefit"] < 0)

    def with_benefit_below(self, distribution: Mirrored) -> Mirrored:
        return distribution.flip() if self.is_mirrored else distribution

    def mirrored_if_above(self, effect: Num) -> Num:
        """A log hazard ratio into the mirror image, or back out of it."""
        return -effect if self.is_mirrored else effect

    @lazy
    def criteria(self) -> list[Criterion]:
        suffixes = ["", *self.layout.further_criteria]
        return [
            Criterion(self.mirrored_if_above(self.log_of("threshold_hr" + j)), self["success_prob" + j])
            for j in suffixes
        ]

    @lazy
    def _stated_rules(self) -> list[Rule]:
        """One for each look, at its planned size and before any spending. Without looks, the trial is the one look."""
        if not self.layout.looks:
            return [Rule(self.estimate_var, self.criteria)]
        own = "futility_threshold_hr"
        differs = own in self and not self.ops.same(self[own], self["threshold_hr"])
        threshold = self.mirrored_if_above(self.log_of(own)) if differs else self.criteria[0].threshold
        return [rule_of(self, j, self.criteria, threshold, self.mirrored_if_above) for j in self.layout.looks]

    def _spending(self, rules: list[Rule]) -> list[Rule]:
        if not self.layout.spends:
            return rules
        return with_spending(self, self.with_benefit_below(self.prior), rules, self._stated_rules[-1].var)

    @lazy
    def planned_rules(self) -> list[Rule]:
        return self._spending(self._stated_rules)

    @lazy
    def sizes(self) -> list[Size]:
        """Of the looks. Where the design is as it was run, the look that the data are at has their size."""
        sizes = [look_size(self, j) for j in self.layout.looks]
        if self.layout.is_as_run and self.estimate and (look := self.place.look):
            sizes[look - 1] = size_of_data(self, self.layout.looks[look - 1], self.estimate.var)
            check_sizes_rise(self, sizes)
        return sizes

    @lazy
    def rules(self) -> list[Rule]:
        """At those sizes."""
        if not self.layout.is_as_run:
            return self._stated_rules
        sized = list(zip(self._stated_rules, self.sizes, strict=True))
        if not self.ops.recorder and all(self.ops.same(rule.var, size.var) for rule, size in sized):
            return self.planned_rules
        return self._spending([rule._replace(var=size.var) for rule, size in sized])

    @lazy
    def place(self) -> Place:
        """Without looks, the trial is the one look. Without data, the prior is judged as the first look would be."""
        if not self.estimate:
            return Place(1, 0)
        return place_of(self, self.estimate.var, self.layout.looks) if self.layout.looks else Place(1, 1, is_exact=True)

    @lazy
    def rule_now(self) -> Rule | None:
        """The rule that judges the data, at their own variance. Between looks there is none."""
        var, look = self.estimate.var if self.estimate else math.inf, self.place.certain_look
        if not self.layout.looks:
            return Rule(var, self.criteria)
        if not look:
            return None
        rule = self.rules[look - 1]._replace(var=var, boundary=None)
        for criterion in rule.criteria if self.layout.spends else ():
            self.ops.check_sign(1 - criterion.probability, _LEAST_SPENT_TAIL)
        return rule

    @property
    def look_predicted(self) -> Boundaries | None:
        """The last look, if that rule stops on the chance of success there."""
        return self.design.looks[-1] if self.rule_now and self.rule_now.futility_predictive is not None else None

    @lazy
    def futility(self) -> Num | None:
        """1 if the data meet that rule for futility, else 0."""
        assert self.estimate
        if not (rule := self.rule_now):
            return None
        below = self.with_benefit_below
        return rule.is_futile(below(self.current), below(self.estimate), self.look_predicted)

    @lazy
    def look_now(self) -> Boundaries | None:
        """The boundaries of that rule."""
        prior = self.with_benefit_below(self.prior)
        return self.rule_now and look_of(prior, self.rule_now, self.place.look, self.look_predicted)

    @lazy
    def design(self) -> Design:
        """The boundaries, which are the same whatever the truth."""
        return Design.of(self.with_benefit_below(self.prior), self.rules)

    @lazy
    def design_prior(self) -> Mixture:
        """What the true effect is drawn from. It is not mirrored."""
        return Mixture.of(self.read(DESIGN_PRIOR)) if self.layout.has_design_prior else self.prior

    @lazy
    def true_effect(self) -> Num:
        return self.mirrored_if_above(self.log_of("true_hr"))

    @lazy
    def stops(self) -> Stops:
        return self.design.stops(self.true_effect)

    @lazy
    def rest_of_trial(self) -> Design:
        assert self.estimate
        passed = self.place.passed
        if passed == len(self.rules):
            raise NoLookLeftError(
                "the estimate has no look after it: the data are at the last look. For the final analysis, ask for "
                "outputs such as success. If that look is still to come, say so with trial_look"
            )
        if not is_still_to_come(self, self.estimate.var, self.layout.looks[passed]):
            raise NoLookLeftError(
                f"the data are at look {passed}, but already have as much information as is planned for look "
                f"{passed + 1}, so no data would come in between"
            )
        return self.design.after(self.with_benefit_below(self.estimate), passed)

    @lazy
    def known_means(self) -> dict[object, Any]:
        """Posterior means after the estimates that the trial may give, which are the same whatever the truth."""
        return {}

    @lazy
    def known_size(self) -> dict[str, Num | None]:
        """The events needed, once found, since the probability that goes with them starts from there."""
        return {}

    @lazy
    def bias_and_mse(self) -> tuple[Num, Num]:
        from ..engine import characteristics, endings  # They load NumPy, which closed forms do without.

        if len(self.rules) == 1:
            return characteristics.bias_and_mse(self.prior, self.rules[0].var, self.log_of("true_hr"), self.known_means)
        prior = self.with_benefit_below(self.prior)
        bias, mse = endings.bias_and_mse(prior, self.design, self.true_effect, self.known_means)
        return self.mirrored_if_above(bias), mse

    @lazy
    def median(self) -> Num:
        return quantiles.median(self.current)

    @lazy
    def lower(self) -> Num:
        return quantiles.lower(self.current, self["level"])

    @lazy
    def upper(self) -> Num:
        return quantiles.upper(self.current, self["level"])

    @lazy
    def shortest(self) -> tuple[Num, Num]:
        from ..engine.shortest import shortest_interval  # It loads NumPy, which closed forms do without.

        return shortest_interval(self.current, self["level"])
