"""The correct program for spending, observed events and the other kinds of futility, and some wrong ones."""

from functools import cached_property, partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from . import wrong
from .forms import events_variance
from .sequential import Sequential, point, stopping


class Planned(Sequential):
    """It reports the boundaries and the error rates."""

    def __init__(self, model, case):
        super().__init__(model, case)
        self.spending = case.get("spending")
        self.observed = {int(name.split("_")[-1]) - 1: x for name, x in case.items() if "observed" in name}

    def variance_of(self, events):
        return events_variance(events, self.value("trial_allocation"))

    @cached_property
    def planned(self):
        return Sequential.variances.func(self)

    @cached_property
    def before_the_data(self):
        return np.array(
            [self.variance_of(self.observed[k]) if k in self.observed else var for k, var in enumerate(self.planned)]
        )

    def sizes(self):
        """No vector has events beside its se, so information places the data as events would."""
        return 1 / self.trial_var, 1 / self.before_the_data

    @cached_property
    def variances(self):
        variances = self.before_the_data.copy()
        if (self.spending or self.observed) and self.has_trial and self.look and self.look - 1 not in self.observed:
            variances[self.look - 1] = self.trial_var
        return variances

    def times(self):
        return np.minimum([*self.planned[-1] / self.variances[:-1], 1], 1)

    def spent(self, time):
        cap, gamma = self.value("max_type_1_error"), self.case.get("spending_gamma")
        if self.spending == "obrien-fleming":
            return 2 * ndtr(ndtri(cap / 2) / np.sqrt(time))
        if self.spending == "pocock":
            return cap * np.log1p((np.e - 1) * time)
        return cap * (np.expm1(-gamma * time) / np.expm1(-gamma) if gamma else time)

    @cached_property
    def lows(self):
        if not self.spending:
            return Sequential.lows.func(self)
        lows = []
        for k, share in enumerate(np.diff(self.spent(self.times()), prepend=0)):

            def excess(low, k=k, share=share):
                ends = np.array([*lows, low]), np.full(k + 1, np.inf)
                return stopping(self.variances[: k + 1], *ends, point(self.null))[0][k] - share

            reach = self.null - 7 * np.sqrt(self.variances[k])
            lows.append(brentq(excess, reach, self.null, xtol=1e-15) if share > 0 else -np.inf)
        return np.array(lows)

    def prospect(self, k, y):
        """The chance that the last estimate is below its boundary."""
        posterior, share = self.posterior_at(k, y), self.variances[-1] / self.variances[k]
        mean = share * y + (1 - share) * posterior.means
        var = (1 - share) ** 2 * posterior.variances + (1 - share) * self.variances[-1]
        return posterior.average(ndtr((self.lows[-1] - mean) / np.sqrt(var)))

    @cached_property
    def highs(self):
        highs = Sequential.highs.func(self)
        for k in range(len(highs)):
            if limit := self.case.get(f"look_futility_hr_{k + 1}"):
                highs[k] = min(highs[k], self.sign * np.log(limit))
            if least := self.case.get(f"look_futility_predictive_{k + 1}"):
                highs[k] = min(highs[k], brentq(lambda y, k=k, p=least: self.prospect(k, y) - p, -5, 5, xtol=1e-15))
        return highs

    def required_prob(self, k):
        if not self.spending:
            return self.criteria_at(k)[0][1]
        return self.tail(self.posterior_at(k, self.lows[k]), self.null, -1) if self.lows[k] > -np.inf else 1.0

    def table(self):
        return super().table() | {
            f"required_prob_{k + 1}": partial(self.required_prob, k) for k in range(len(self.planned))
        }


WRONG_PLANS = []
BOUNDARIES = ("critical_loghr_j",)
mistake = partial(wrong.mistake, listing=WRONG_PLANS)


@mistake("observed-events-ignored", {"normal": BOUNDARIES})
class AsPlanned(Planned):
    """Every look has its planned size."""

    @property
    def variances(self):
        return self.planned


@mistake("spending-time-from-observed-end", {"no-borrowing": BOUNDARIES})
class Rescaled(Planned):
    """The spending time is a share of the events that the last look had."""

    def times(self):
        return self.variances[-1] / self.variances


@mistake("remainder-not-spent", {"no-borrowing": ("type_1_error",)})
class Underspent(Planned):
    """The last look spends only up to its own time."""

    def times(self):
        return np.minimum(self.planned[-1] / self.variances, 1)


@mistake("other-spending-function", {"normal": ("required_prob_j",)})
class AlwaysPocock(Planned):
    """Pocock's function stands in for O'Brien and Fleming's."""

    def __init__(self, model, case):
        super().__init__(model, case)
        self.spending = "pocock" if self.spending == "obrien-fleming" else self.spending


@mistake("spending-two-sided", {"no-borrowing": BOUNDARIES})
class TwoSided(Planned):
    """The cap is shared between two sides."""

    def __init__(self, model, case):
        super().__init__(model, case | {"max_type_1_error": case.get("max_type_1_error", 0) / 2})
