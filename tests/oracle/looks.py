"""The outputs of a design: its boundaries, its chances of stopping, and their calibration."""

from functools import cached_property
from itertools import pairwise

from . import decisions, ending, estimation, events, placing
from .cap import CappedRule
from .gaussian import Normal, below, probit
from .inputs import Inputs
from .mixture import Mixture
from .precision import Budget, Undefined
from .published import rational
from .roots import solve
from .sequential import FUTILITY, SUCCESS, Look, Stage, stages, still_to_come
from .spending import spent_by

ROUGH = 6  # digits of a search's first pass


class Design:
    """The part of an Analysis that concerns trials not yet finished. Benefit is below the threshold."""

    @cached_property
    def _planned(self):
        """The exact variance at each look, in order, by the number in the look's inputs. Numbers may be skipped."""
        given = self.given
        found = {j: self._var_of(given[f"look_events_{j}"]) for j in given.indices("look_events")}
        found |= {j: given.variance(f"look_se_{j}") for j in given.indices("look_se") + given.indices("look_var")}
        return dict(sorted(found.items()))

    def _var_of(self, events):
        share = self.given["trial_allocation"]
        return 1 / (events * share * (1 - share))

    @cached_property
    def _recorded(self):
        """The exact variance at each look, from its observed events if it has them."""
        observed = [self._of_look("observed_events", j) for j in range(1, len(self._planned) + 1)]
        return [self._var_of(n) if n else var for n, var in zip(observed, self._planned.values(), strict=True)]

    @property
    def spends(self):
        return "spending" in self.given

    def _needs_stated_bars(self):
        if self.spends:
            raise Undefined("spending sets the bars")

    @cached_property
    def schedule(self):
        """The variance of the estimate at each look. As run, the look that the data are at has their size."""
        found = list(self._recorded)
        as_run = self.spends or self.given.indices("look_observed_events")
        if as_run and self.estimate is not None and (j := self._place):
            size = self.given.get("trial_events") or self._of_look("observed_events", j)
            found[j - 1] = self._var_of(size) if size else self.trial_var
        found = [self.budget.number(var) for var in found] or [self.trial_var]
        if any(later >= earlier for earlier, later in pairwise(found)):
            raise Undefined("the looks do not grow")
        return found

    def _of_look(self, stem, j):
        """An input of the j-th look given, or None."""
        return self.given.get(f"look_{stem}_{list(self._planned)[j - 1]}") if self._planned else None

    def _criteria_at(self, j, default=None):
        (threshold, success), *further = self.criteria
        if self.spends:
            success = self._spent_bar(j)[0]
        elif (own := self._of_look("success_prob", j)) is not None:
            success = self.budget.number(own)
        elif default is not None:
            success = default
        return [(threshold, success), *further]

    def _futility_rule(self, j):
        if not (probability := self._of_look("futility_prob", j)):
            return None
        threshold = self.budget.number(self.given.get("futility_threshold_hr", self.given["threshold_hr"]))
        return self.ctx.ln(threshold), self.budget.number(probability)

    # Which look the data are at

    @cached_property
    def _information_shares(self):
        """The data's information over each look's."""
        if not self._planned or self.estimate is None:
            raise Undefined("this needs looks and an estimate")
        var = self.given.variance("trial_se") or rational(self.trial_var)
        return [recorded / var for recorded in self._recorded]

    @cached_property
    def _shares(self):
        """The data's size over each look's: in events if both have them, else in information."""
        shares = []
        for j, information in enumerate(self._information_shares, 1):
            data, look = (
                self.given.get("trial_events"),
                self._of_look("observed_events", j) or self._of_look("events", j),
            )
            shares.append(data / look if data and look else information)
        return shares

    @cached_property
    def _place(self):
        shares, named = self._shares, self.given.get("trial_look")
        if named is None:
            return placing.look_of(shares)
        if named not in range(len(shares) + 1):
            raise Undefined("there is no such look")
        return int(named)

    @property
    def look_now(self):
        if self._place is placing.IN_DOUBT:
            raise Undefined("the data are near several looks, and none is named")
        return self._place

    @cached_property
    def criteria_now(self):
        """None between looks, where no decision is due."""
        look = self.look_now if self._planned and self.estimate is not None else 1
        return None if look == placing.BETWEEN else self._criteria_at(look)

    def get_current_look(self):
        return self.ctx.mpf(self.look_now)

    def get_futility(self):
        if self.look_now == placing.BETWEEN:
            return None
        j, met = self.look_now, []
        if rule := self._futility_rule(j):
            met.append(decisions.surplus(self._updated(self.analysis_prior), *rule) < 0)
        if limit := self._of_look("futility_hr", j):
            met.append(self.estimate > self.ctx.ln(self.budget.number(limit)))
        if least := self._of_look("futility_predictive", j):
            met.append(self._prospects(self.estimate, self.trial_var, self.budget.goal)[0] < self.budget.number(least))
        return self.ctx.mpf(int(any(met)))

    @cached_property
    def _critical_now(self):
        """The estimate at which the look's rule is just met, given the data's own variance."""
        prior, var = self.analysis_prior, self.trial_var
        if not self.spends:
            return min(self._boundary(prior, var, *criterion) for criterion in self.criteria_now)
        success, failure = self._spent_bar(self.look_now)
        if not failure:
            return -self.ctx.inf, self.ctx.zero
        return decisions.critical(self.budget, prior, var, self.null, success, failure)

    def _as_hr(self, found):
        return None if self.ctx.isinf(found[0]) else self._exp(*found)

    def get_current_critical_hr(self):
        return None if self.look_now == placing.BETWEEN else self._as_hr(self._critical_now)

    def get_current_futility_hr(self):
        if self.look_now == placing.BETWEEN:
            return None
        return self._as_hr(self._futility_boundary(self.look_now, self.trial_var))

    # Spending

    @cached_property
    def _spent_boundaries(self):
        """Each look's boundary gives it the type I error that the function adds since the look before."""
        ctx, cap = self.ctx, self.number("max_type_1_error")
        gamma = self.budget.number(self.given.get("spending_gamma", 0))
        last = self.budget.number(list(self._planned.values())[-1])
        times = [last / var for var in self.schedule[:-1]] + [1]
        spent = [0] + [spent_by(self.given["spending"], cap, gamma, time) for time in times]
        looks = []
        for var, (before, by_now) in zip(self.schedule, pairwise(spent), strict=True):
            se, earlier = ctx.sqrt(var), {}

            def excess(z, digits, var=var, se=se, share=by_now - before, earlier=earlier):
                if digits not in earlier:
                    earlier[digits] = stages([look for look in looks if ctx.isfinite(look.low)], digits)[-1]
                stage = Stage(Look(var, self.null + z * se, ctx.inf), earlier[digits], digits)
                return ctx.ln(stage.stop(SUCCESS, self.null, 0, stage.bits) / share)

            z = -ctx.inf if by_now <= before else self._root(excess, probit(by_now)) if before else probit(by_now)
            looks.append(Look(var, self.null + z * se, ctx.inf))
        return [(look.low, ctx.sqrt(look.var)) for look in looks]

    def _posterior(self, y, var):
        if self.analysis_prior is None:
            return Mixture(self.budget, [Normal(self.ctx.one, y, var)])
        return self.analysis_prior.observe(y, var)

    def _spent_bar(self, j):
        """The posterior probabilities of benefit and of none, at the boundary that spending gives look j."""
        low, _ = self._spent_boundaries[j - 1]
        if self.ctx.isinf(low):
            return self.ctx.one, self.ctx.zero
        posterior = self._posterior(low, self.schedule[j - 1])
        return posterior.tail(self.null, -1), posterior.tail(self.null, 1)

    # Futility

    def _prospects(self, y, var, digits):
        """The chances that the last look's estimate succeeds and that it does not, after the estimate y."""
        ctx, last = self.ctx, Look(self.schedule[-1], self.efficacy[-1][0], self.ctx.inf)
        if var <= last.var:
            raise Undefined("no information is still to come")
        if ctx.isinf(last.low):
            return (ctx.zero, ctx.one) if last.low < 0 else (ctx.one, ctx.zero)
        (rest,) = still_to_come([last], y, var)

        def fn(c, bits):
            z = (rest.low - c.mean) / ctx.sqrt(c.var + rest.var)
            return below(z, bits), below(-z, bits)

        chances = self._posterior(y, var).integrate(fn, [(digits, 0), (digits, 1)], rest.low)
        return [chance / sum(chances) for chance in chances]

    def _predictive_boundary(self, var, least):
        last, se = self.efficacy[-1][0], self.ctx.sqrt(var)
        if self.ctx.isinf(last):
            return last, self.ctx.zero

        def excess(z, digits):
            succeeds, fails = self._prospects(last + z * se, var, digits)
            return self.ctx.asinh(self.ctx.ln(fails * least / (succeeds * (1 - least))))

        return last + se * self._root(excess, self.ctx.zero), se

    def _futility_boundary(self, j, var):
        """Any one rule stops the trial, so the lowest boundary counts."""
        found = [self._boundary(self.analysis_prior, var, *(self._futility_rule(j) or (0, 0)))]
        if limit := self._of_look("futility_hr", j):
            found.append((self.ctx.ln(self.budget.number(limit)), self.ctx.zero))
        if least := self._of_look("futility_predictive", j):
            found.append(self._predictive_boundary(var, self.budget.number(least)))
        return min(found)

    # Boundaries, each with the scale of its error

    def _boundary(self, prior, var, threshold, probability):
        if probability in (0, 1):
            return (-self.ctx.inf if probability else self.ctx.inf), self.ctx.zero
        key = prior, var, threshold, probability
        if key not in self._boundaries:
            self._boundaries[key] = decisions.critical(self.budget, *key)
        return self._boundaries[key]

    def _efficacy(self, prior, default=None):
        return [
            min(self._boundary(prior, var, *criterion) for criterion in self._criteria_at(j, default))
            for j, var in enumerate(self.schedule, 1)
        ]

    @cached_property
    def efficacy(self):
        return self._spent_boundaries if self.spends else self._efficacy(self.analysis_prior)

    @cached_property
    def futility(self):
        found = [self._futility_boundary(j, var) for j, var in enumerate(self.schedule, 1)]
        *interim, (last_low, last_high) = [
            (low, high) for (low, _), (high, _) in zip(self.efficacy, found, strict=True)
        ]
        if last_high < last_low or any(high <= low for low, high in interim):
            raise Undefined("the boundaries cross")
        return found

    def boundary(self, kind, scale, j):
        found = (self.efficacy if kind == "critical" else self.futility)[j - 1]
        if self.ctx.isinf(found[0]):
            return None
        return self._exp(*found) if scale == "hr" else self.budget.located(*found)

    # Chances of stopping

    @property
    def _digits(self):
        return self.budget.digits + 3

    def _ignoring_futility(self, efficacy, digits):
        looks = [Look(var, low, self.ctx.inf) for var, (low, _) in zip(self.schedule, efficacy, strict=True)]
        return stages(looks, digits)

    @cached_property
    def _looks(self):
        rows = zip(self.schedule, self.efficacy, self.futility, strict=True)
        return [Look(var, low, high) for var, (low, _), (high, _) in rows]

    @cached_property
    def _stages(self):
        return stages(self._looks, self._digits)

    @cached_property
    def _later_stages(self):
        later = placing.looks_after(self._place, self._information_shares)
        if not later:
            raise Undefined("no look is left")
        if self._information_shares[later[0] - 1] >= 1:
            raise Undefined("the data already have the information planned for a look that is still to come")
        return stages(still_to_come([self._looks[j - 1] for j in later], self.estimate, self.trial_var), self._digits)

    def _checked(self, chance, found):
        """Declare how far a chance magnifies the errors of the boundaries."""
        if chance:
            scale = max(scale for _, scale in self.efficacy)
            self.budget.lose(scale / min(stage.unit for stage in found) * self.ctx.sqrt(1 + abs(self.ctx.ln(chance))))
        return chance

    def _chance(self, found, truth, side=SUCCESS):
        return self.ctx.fsum(stage.stop(side, truth, 0, stage.bits) for stage in found)

    def _chance_at(self, found, truth, side=SUCCESS):
        return self._checked(self._chance(found, truth, side), found)

    def _chance_under(self, found, prior):
        def fn(c, bits):
            return self.ctx.fsum(stage.stop(SUCCESS, c.mean, c.var, bits) for stage in found)

        edges = [stage.look.low for stage in found if self.ctx.isfinite(stage.look.low)]
        return self._checked(prior.expect(fn, edges[-1]), found) if edges else self.ctx.zero

    @cached_property
    def truth(self):
        return self.ctx.ln(self.number("true_hr"))

    @cached_property
    def null(self):
        return max(threshold for threshold, _ in self.criteria)

    @cached_property
    def stated_design_prior(self):
        if "design_mean" not in self.given:
            return None
        var = self.budget.number(self.given.variance("design_sd"))
        return Mixture(self.budget, [Normal(self.ctx.one, self.number("design_mean"), var)])

    @cached_property
    def design_prior(self):
        if self.stated_design_prior:
            return self.stated_design_prior
        if self.given.get("borrow_weight") == 0:
            return self.vague
        if self.informative is None or any(self.ctx.isinf(part.typical.var) for part in self.prior.live):
            raise Undefined("a prior with a flat part is not a distribution")
        return self.prior

    def stop(self, kind, j):
        return self._chance_at([self._stages[j - 1]], self.truth, SUCCESS if kind == "success" else FUTILITY)

    def get_power(self):
        return self._chance_at(self._stages, self.truth)

    def get_type_1_error(self):
        return self._chance_at(self._ignoring_futility(self.efficacy, self._digits), self.null)

    def get_type_1_error_binding(self):
        return self._chance_at(self._stages, self.null)

    def get_expected_events(self):
        share = self.number("trial_allocation")
        *interim, final = (1 / (var * share * (1 - share)) for var in self.schedule)
        saved = [(final - n) * (self.stop("success", j) + self.stop("futility", j)) for j, n in enumerate(interim, 1)]
        return final - self.ctx.fsum(saved)

    def get_assurance(self):
        return self._chance_under(self._stages, self.design_prior)

    def get_conditional_power(self):
        return self._chance_at(self._later_stages, self.truth)

    def get_predictive_success(self):
        return self._chance_under(self._later_stages, self._updated(self.stated_design_prior or self.analysis_prior))

    def get_average_type_1_error(self):
        prior = self.design_prior

        def fn(c, bits):
            return self.ctx.fsum(stage.false_success(self.null, c.mean, c.var, bits) for stage in self._stages)

        return self._checked(prior.expect(fn, self.null) / prior.tail(self.null, 1), self._stages)

    # Estimation

    @cached_property
    def _errors(self):
        if len(self.schedule) > 1:
            return ending.bias_and_mse(self.budget, self.analysis_prior, self._ending_stages, self.truth)
        return estimation.bias_and_mse(self.budget, self.analysis_prior, self.schedule[0], self.truth)

    @cached_property
    def _ending_stages(self):
        """A bias may be small beside the errors that it averages, so these stages use some of the spare digits."""
        return stages(self._looks, self._digits + self.budget.spare // 4)

    def get_bias(self):
        return self.budget.located(*self._errors[:2])

    def get_mse(self):
        return self._errors[2]

    def get_coverage(self):
        prior, level = self.analysis_prior, self.number("level")
        if len(self.schedule) > 1:
            return ending.coverage(self.budget, prior, self._ending_stages, self.truth, level)
        return estimation.coverage(self.budget, prior, self.schedule[0], self.truth, level)

    # Events needed

    def _resized(self, size, base):
        """The plan alone, with `size` events at the last look. `base` lends its budget and its prior."""
        dropped = ("look_events_", "look_se_", "look_var_", "look_observed_events_", "trial_")
        given = {
            name: x for name, x in self.given.items() if name == "trial_allocation" or not name.startswith(dropped)
        }
        stretch = self._var_of(size) / list(self._planned.values())[-1]
        given |= {f"look_var_{j}": var * stretch for j, var in self._planned.items()}
        design = type(self)(self.model, Inputs(given), base.budget)
        design.analysis_prior = base.analysis_prior
        return design

    def _raised_success_prob(self):
        """`success_prob`, raised as far as a cap needs; None if no value keeps the cap."""
        stated = self.criteria[0][1]
        if self.spends or "max_type_1_error" not in self.given:
            return stated
        if self._over_cap(self._efficacy(self.analysis_prior), self._digits) <= 10 * self.budget.tolerance:
            return stated
        return self.get_calibrated_success_prob()

    def _spare_power(self):
        """The power of the raised rule, less its target. Where boundaries cross the trial ends, and success wins."""
        success, looks = self._raised_success_prob(), []
        if success is None:
            return -self.ctx.one
        self.criteria[0] = self.criteria[0][0], success
        for j, (var, (low, _)) in enumerate(zip(self.schedule, self.efficacy, strict=True), 1):
            looks.append(Look(var, low, self._futility_boundary(j, var)[0]))
            if looks[-1].high <= low:
                break
        if looks[0].low == self.ctx.inf:
            return 1 - self.number("target_power")
        return self._chance(stages(looks, self._digits), self.truth) - self.number("target_power")

    @cached_property
    def _events_with_looks(self):
        rough = type(self)(self.model, self.given, Budget(ROUGH, 2, self.ctx.dps - self.budget.goal))

        def enough(size):
            spare = self._resized(size, rough)._spare_power()
            return (spare if abs(spare) > 10.0**-ROUGH else self._resized(size, self)._spare_power()) >= 0

        return events.fewest_by_bisection(enough)

    @property
    def _sized_by_search(self):
        return self.spends or len(self._planned) > 1

    @cached_property
    def _sizing(self):
        """With one look: the events needed, and the rule that keeps the cap if there is one."""
        criteria = self._criteria_at(1)
        if criteria[0][1] == 1:
            return None, None
        design = self.budget, self.analysis_prior, self.number("trial_allocation"), criteria
        capped = CappedRule(*design, self.number("max_type_1_error")) if "max_type_1_error" in self.given else None
        return events.events_needed(*design, self.truth, self.number("target_power"), capped), capped

    def get_events_needed(self):
        if self._sized_by_search:
            return self._events_with_looks and self.ctx.mpf(self._events_with_looks)
        return self._sizing[0]

    def get_success_prob_needed(self):
        if "max_type_1_error" not in self.given:
            raise Undefined("this needs a cap on the type I error")
        self._needs_stated_bars()
        if self._sized_by_search:
            return self._events_with_looks and self._resized(self._events_with_looks, self)._raised_success_prob()
        needed, capped = self._sizing
        return None if needed is None else capped.success_prob(needed)

    # Calibration

    def _over_cap(self, efficacy, digits):
        """The log of the type I error over its cap."""
        if any(low == self.ctx.inf for low, _ in efficacy):
            return -self.ctx.ln(self.number("max_type_1_error"))
        error = self._chance(self._ignoring_futility(efficacy, digits), self.null)
        return self.ctx.ln(error / self.number("max_type_1_error"))

    def _root(self, excess, start, low=None, high=None):
        """Where an increasing excess(x, digits) is 0, by secants: first roughly, then in full."""
        x, slope = start, None
        for digits in (ROUGH, self._digits + self.budget.spare // 4):
            last = []

            def fn(x, _, digits=digits, last=last):
                nonlocal slope
                value = excess(x, digits + 2)
                if slope is None:
                    slope = (excess(x + 0.01, digits + 2) - value) * 100
                elif last and last[0] != x:
                    slope = (value - last[1]) / (x - last[0])
                last[:] = x, value
                # The solver would stop early on the strength of an exact slope, so it is asked for more digits.
                return (value if abs(value) > self.ctx.mpf(10) ** -digits else 0 * value), slope

            x, _ = solve(self.ctx, fn, x, 2 * digits, 1, low, high, ramp=False)
        return x

    def get_calibrated_success_prob(self):
        self._needs_stated_bars()

        def excess(probability, digits):
            return self._over_cap(self._efficacy(self.analysis_prior, probability), digits)

        if excess(self.ctx.zero, self._digits) <= 0:
            return self.ctx.zero
        if excess(self.ctx.one, self._digits) >= 0:
            return None
        start = probit(self.number("max_type_1_error"))
        return below(-self._root(lambda z, digits: excess(below(-z), digits), start))

    def _weighted(self, log_odds):
        weight, rest = 1 / (1 + self.ctx.exp(-log_odds)), 1 / (1 + self.ctx.exp(log_odds))
        parts = [part.scaled(weight) for part in self.informative.parts]
        return Mixture(self.budget, [*parts, self.vague.single.scaled(rest)])

    def get_calibrated_weight(self):
        self._needs_stated_bars()

        def excess(log_odds, digits):
            return self._over_cap(self._efficacy(self._weighted(self.ctx.mpf(log_odds))), digits)

        if self._over_cap(self._efficacy(self.informative), self._digits) <= 0:
            return self.ctx.one
        vague_will_do = self._over_cap(self._efficacy(self.vague), self._digits) <= 0
        if self.informative is None:
            if vague_will_do:
                raise Undefined("every weight below 1 keeps the cap, so none is the largest")
            return None
        # Each boundary moves one way with the weight. Unless all move the same way, the error may fall and rise.
        rising = {
            self._boundary(self.informative, var, *criterion)[0] > self._boundary(self.vague, var, *criterion)[0]
            for j, var in enumerate(self.schedule, 1)
            for criterion in self._criteria_at(j)
            if criterion[1] < 1
        }
        low = high = None
        if len(rising) > 1:
            for step in range(40, -41, -1):
                if excess(step / 2, ROUGH) <= 0:
                    low = self.ctx.mpf(step) / 2
                    break
                high = self.ctx.mpf(step) / 2
        if low is None and not vague_will_do:
            return None
        return 1 / (1 + self.ctx.exp(-self._root(excess, low or high or 0, low, high)))
