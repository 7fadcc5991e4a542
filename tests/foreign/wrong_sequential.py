"""Programs that each make one named mistake with looks or `benefit`. A class's docstring is its description."""

from functools import partial

import numpy as np
from scipy.special import ndtr

from . import wrong
from .careful import Careful
from .numerics import Mixture
from .sequential import Sequential, point

WRONG_DESIGNS = []
BOUNDARIES = ("critical_loghr_j", "futility_loghr_j")
RATES = ("type_1_error", "power", "expected_events")
STOPS = ("stop_success_j", "stop_futility_j")
mistake = partial(wrong.mistake, listing=WRONG_DESIGNS)


@mistake("looks-independent", {"no-borrowing": STOPS, "commensurate": RATES})
class Independent(Sequential):
    """Each look's chances are multiplied by the chances of going on at the earlier ones."""

    def stops(self, effect, highs, null=None):
        se, theta = np.sqrt(self.variances), effect.means[0]
        below, above = ndtr((self.lows - theta) / se), ndtr((theta - highs) / se)
        came = np.cumprod([1, *(1 - below - above)[:-1]])
        return came * below, came * above


@mistake("events-not-cumulative", {"normal": BOUNDARIES})
class EventsAddedUp(Sequential):
    """The cumulative events are read as each stage's own, and added up."""

    def look_events(self):
        return np.cumsum(super().look_events())


@mistake("events-not-cumulative", {"no-borrowing": BOUNDARIES})
class StageEventsOnly(Sequential):
    """A look's posterior has the variance of the events since the look before."""

    def posterior_at(self, k, y):
        information = np.diff(1 / self.variances, prepend=0)[k]
        return Sequential(self.model, {"trial_se": information**-0.5}).update(self.prior, y)


@mistake("prior-counted-again", {"normal": BOUNDARIES, "power-fixed": ("critical_loghr_j", "power")})
class PriorAtEveryLook(Sequential):
    """The prior's information is added once more at every look."""

    def prior_at(self, k):
        return Mixture(*self.prior[:3], self.prior.variances / (k + 1))


@mistake("futility-taken-as-binding", {"no-borrowing": RATES, "normal": ("type_1_error",)})
class Binding(Sequential):
    """The type I error obeys the futility stops."""

    def type_1_error(self):
        return self.success_chance(point(self.null), self.highs)


@mistake("last-look-reached", {"no-borrowing": ("current_critical_hr",), "normal": ("success", "tipping_weight")})
class LastLookReached(Sequential):
    """The data are at the last look whose information they have reached, whatever look is named."""

    @property
    def look(self):
        return max(int(np.sum(self.variances * (1 + 1e-7) >= self.trial_var)), 1) if self.has_trial else 1


@mistake("cap-ignored", {"normal": ("events_needed",)})
class Uncapped(Sequential):
    """The trial is sized at the success probability that was given, even if that exceeds the cap."""

    fails = Careful.fails


@mistake("benefit-ignored", {"no-borrowing": BOUNDARIES, "normal": ("critical_loghr", "power", "success")})
class AlwaysBelow(Sequential):
    """A low hazard ratio is always the good one."""

    def __init__(self, model, case):
        super().__init__(model, case | {"benefit": "below"})
