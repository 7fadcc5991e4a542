"""The correct program for interim looks, operating characteristics and `benefit`.

Given the estimate at one look, the earlier ones do not depend on the true effect. So the chance of having come that far
is a function of the estimate alone, and each stopping probability is its integral against the estimate's density.
"""

import re
from functools import cached_property, partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

from .careful import Careful
from .forms import events_variance
from .numerics import Mixture, rising_root

NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)
REACH = 9  # in sd: beyond this from every boundary, a path's fate is certain
BAND = 38  # in sd: beyond this a normal density underflows
NEAR = 15  # in per cent of a look's size
MIRRORED = re.compile(r"(futility_)?threshold_hr(_\d+)?|true_hr")


def panels(low, high, sd):
    """Nodes and weights for features as narrow as `sd`. The end panels are halved, for a tail falls steeply there."""
    if not low < high:
        return np.empty(0), np.empty(0)
    edges = np.linspace(low, high, int((high - low) / (2.5 * sd)) + 2)
    halves = (edges[1] - low) * 0.5 ** np.arange(1, 5)
    edges = np.unique(np.concatenate([edges, low + halves, high - halves]))
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + NODES)).ravel(), (half * WEIGHTS).ravel()


def bell(x, mean, sd):
    return np.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))


def smoothed(nodes, masses, sd, y):
    """The masses at the nodes, each spread as a normal, at each of the rising points y."""
    pieces = [np.empty(0)]
    for start in range(0, len(y), 128):
        some = y[start : start + 128]
        near = slice(*np.searchsorted(nodes, [some[0] - BAND * sd, some[-1] + BAND * sd]))
        pieces.append(bell(some[:, None], nodes[near], sd) @ masses[near])
    return np.concatenate(pieces)


def point(theta):
    return Mixture.of(1, theta, 0.0)


def stopping(variances, lows, highs, effect, null=None):
    """For each look, the probabilities of first leaving below its low and above its high boundary.

    With a `null`, the first is the joint probability of that and an effect above the null.
    """
    marks = np.concatenate([lows, highs, effect.means, [] if null is None else [null]])
    marks = marks[np.isfinite(marks)]
    least, most = marks.min() - REACH * np.sqrt(variances[0]), marks.max() + REACH * np.sqrt(variances[0])
    steps = np.sqrt(-np.diff(variances))
    came, open_below, open_above = np.ones_like, True, True
    below, above = [], []
    for k, (var, low, high) in enumerate(zip(variances, lows, highs, strict=True)):
        spread, detail = np.sqrt(effect.variances + var), min([np.sqrt(var), *steps[max(k - 1, 0) : k]])

        def mass(start, end, var=var, spread=spread, detail=detail, came=came):
            y, weights = panels(start, end, detail)
            density = effect.weights * bell(y[:, None], effect.means, spread)
            if null is not None:
                gain = effect.variances / spread**2
                density *= ndtr((effect.means + gain * (y[:, None] - effect.means) - null) / np.sqrt(gain * var))
            return (weights * came(y)) @ density.sum(axis=1)

        far_below = effect.average(ndtr((least - effect.means) / spread)) if open_below and null is None else 0
        far_above = effect.average(ndtr((effect.means - most) / spread)) if open_above else 0
        below.append(mass(least, low) + far_below if low > -np.inf else 0.0)
        above.append(mass(high, most) + far_above if high < np.inf else 0.0)
        open_below, open_above = open_below and low == -np.inf, open_above and high == np.inf
        if k < len(steps):
            nodes, weights = panels(max(low, least), min(high, most), min(detail, steps[k]))
            came = partial(came_through, nodes, weights * came(nodes), steps[k], least, most, open_below, open_above)
    return np.minimum(below, 1), np.minimum(above, 1)


def came_through(nodes, masses, step, least, most, open_below, open_above, y):
    """The chance of no stop so far, given that the next look's estimate is y."""
    beyond = open_below * ndtr((least - y) / step) + open_above * ndtr((y - most) / step)
    return smoothed(nodes, masses, step, y) + beyond


class Sequential(Careful):
    """It reports decisions only. Under `benefit=above` it works on the mirror image, where below is good."""

    def __init__(self, model, case):
        super().__init__(model, case)
        self.given = case
        self.sign = -1 if case.get("benefit") == "above" else 1
        self.has_looks = any(name.startswith(("look_events", "look_se")) for name in self.case)

    def changed(self, **inputs):
        return type(self)(self.model, self.given | inputs)

    # The mirror

    def log_hr(self, name):
        return super().log_hr(name) * (self.sign if MIRRORED.fullmatch(name) else 1)

    @property
    def estimate(self):
        return self.sign * self.value("trial_loghr")

    def mirrored(self, mixture):
        return mixture._replace(means=self.sign * mixture.means)

    def informative_prior(self):
        return self.mirrored(Careful(self.model, self.given).informative_prior())

    def vague_prior(self):
        return self.mirrored(super().vague_prior())

    # Looks

    def look_events(self):
        return self.value("look_events")

    @cached_property
    def variances(self):
        if not self.has_looks:
            return np.array([self.trial_var])
        if "look_se_1" in self.case:
            return self.variance("look_se")
        # By way of the se, as the trial's is, so that data at a look have exactly that look's variance.
        return np.sqrt(events_variance(self.look_events(), self.value("trial_allocation"))) ** 2

    def criteria_at(self, k):
        (threshold, target), *further = self.planned_criteria
        return [(threshold, self.case.get(f"look_success_prob_{k + 1}", target)), *further]

    @cached_property
    def planned_criteria(self):
        return Careful.criteria.func(self)

    def sizes(self):
        """Of the data and of the looks: events if both have them, and otherwise information."""
        if "trial_events" in self.case and "look_events_1" in self.case:
            return self.value("trial_events"), self.look_events()
        return 1 / self.trial_var, 1 / self.variances

    @cached_property
    def look(self):
        """The look that the data are at, from 1. It is 0 between looks, and None if it has to be named."""
        if not (self.has_trial and self.has_looks):
            return 1
        if "trial_look" in self.case:
            return int(self.value("trial_look"))
        size, planned = self.sizes()
        exact = np.flatnonzero(abs(size - planned) <= 1e-7 * planned)
        near = np.flatnonzero(100 * abs(size - planned) <= NEAR * planned)
        if exact.size:
            return exact[0] + 1
        if size > planned[-1]:
            return len(planned)
        if near.size > 1:
            return None
        return near[0] + 1 if near.size else 0

    @cached_property
    def to_come(self):
        if self.look:
            return np.arange(len(self.variances)) >= self.look
        return self.variances < self.trial_var

    @cached_property
    def criteria(self):
        """Between looks they serve only to size a trial of one look."""
        return self.criteria_at(self.look - 1 if self.look else 0)

    def futility_at(self, k):
        name = "futility_threshold_hr" if "futility_threshold_hr" in self.case else "threshold_hr"
        return self.log_hr(name), self.case.get(f"look_futility_prob_{k + 1}", 0)

    def prior_at(self, k):
        return self.prior

    def posterior_given(self, prior, var, y):
        return Careful(self.model, {"trial_se": np.sqrt(var)}).update(prior, y)

    def posterior_at(self, k, y):
        return self.posterior_given(self.prior_at(k), self.variances[k], y)

    def crossing(self, posterior_after, var, criteria):
        def shortfall(y):
            posterior = posterior_after(y)
            return -min(self.criterion_margin(posterior, *criterion) for criterion in criteria)

        return rising_root(shortfall, criteria[0][0], np.sqrt(var), 1e-16 * np.sqrt(var))

    def boundary(self, k, criteria):
        return self.crossing(partial(self.posterior_at, k), self.variances[k], criteria)

    @cached_property
    def lows(self):
        rules = map(self.criteria_at, range(len(self.variances)))
        return np.array([-np.inf if rule[0][1] == 1 else self.boundary(k, rule) for k, rule in enumerate(rules)])

    @cached_property
    def highs(self):
        rules = map(self.futility_at, range(len(self.variances)))
        return np.array([self.boundary(k, [rule]) if rule[1] else np.inf for k, rule in enumerate(rules)])

    def stops(self, effect, highs, null=None):
        return stopping(self.variances, self.lows, highs, effect, null)

    def success_chance(self, effect, highs, null=None):
        return min(self.stops(effect, highs, null)[0].sum(), 1)

    # Error rates

    @property
    def truth(self):
        return self.log_hr("true_hr")

    @property
    def null(self):
        return max(threshold for threshold, _ in self.planned_criteria)

    @cached_property
    def at_truth(self):
        return self.stops(point(self.truth), self.highs)

    def type_1_error(self):
        return self.success_chance(point(self.null), np.full(len(self.variances), np.inf))

    def expected_events(self):
        events = events_variance(self.variances, self.value("trial_allocation"))  # the relation is its own inverse
        return events[-1] - np.sum(self.at_truth, axis=0) @ (events[-1] - events)

    @cached_property
    def design_prior(self):
        if "design_mean" not in self.case:
            return self.prior
        return self.mirrored(Mixture.of(1, self.value("design_mean"), self.variance("design_sd")))

    def average_type_1_error(self):
        joint = self.success_chance(self.design_prior, self.highs, self.null)
        return joint / self.tail(self.design_prior, self.null, 1)

    def calibrated_weight(self):
        def excess(weight):
            return self.changed(borrow_weight=weight).type_1_error() - self.value("max_type_1_error")

        grid = np.linspace(1, 0, 11)
        first = next((i for i, weight in enumerate(grid) if excess(weight) <= 0), None)
        if first is None:
            return None
        return brentq(excess, grid[first], grid[first - 1], xtol=1e-16) if first else 1.0

    def calibrated_success_prob(self):
        def excess(log_odds):
            return self.changed(success_prob=expit(log_odds)).type_1_error() - self.value("max_type_1_error")

        if excess(30) > 0:
            return None
        return expit(brentq(excess, -30, 30, xtol=1e-13)) if excess(-30) > 0 else 0.0

    # Sizing

    def at_the_cap(self, noise):
        """The estimate that a trial at the null falls below as often as the cap allows."""
        return self.null + ndtri(self.value("max_type_1_error")) * np.sqrt(noise)

    def fails(self, y, noise):
        """Raising the success probability as far as the cap needs moves the boundary to the estimate at the cap."""
        beyond_cap = "max_type_1_error" in self.case and (y > self.at_the_cap(noise)).ravel()
        return super().fails(y, noise) | beyond_cap

    def success_prob_needed(self):
        if (events := self.events_needed()) is None:
            return None
        noise = events_variance(events, self.value("trial_allocation"))
        posterior = self.posterior_given(self.prior, noise, self.at_the_cap(noise))
        threshold, planned = self.criteria[0]
        return self.tail(posterior, threshold, -1) if self.margin(posterior) > 0 else planned

    # At an interim

    def later_success(self, effect):
        """The data still to come are a trial of their own, with the boundaries moved to its estimates."""
        later = self.to_come
        variances = self.variances[later]
        fresh = variances * self.trial_var / (self.trial_var - variances)
        lows, highs = (self.estimate + (b[later] - self.estimate) * fresh / variances for b in (self.lows, self.highs))
        return min(stopping(fresh, lows, highs, effect)[0].sum(), 1)

    def is_futile(self):
        threshold, target = self.futility_at(self.look - 1)
        return target > 0 and self.criterion_margin(self.result, threshold, target) < 0

    def boundary_now(self, criteria):
        """As a hazard ratio, at the size that the data have. No estimate reaches a probability of 0 or 1."""
        if criteria[0][1] in (0, 1):
            return None
        return self.on_estimate(self.crossing(partial(self.update, self.prior), self.trial_var, criteria), np.exp)

    # Of the estimate, at one look

    def error_moment(self, power):
        se = np.sqrt(self.variances[0])
        y, weights = panels(self.truth - 10 * se, self.truth + 10 * se, se / 4)
        errors = np.array([self.posterior_at(0, value).mean() for value in y]) - self.truth
        return (weights * bell(y, self.truth, se)) @ errors**power

    def coverage(self):
        tail = self.tail_mass()
        low, high = ((self.boundary(0, [(self.truth, p)]) - self.truth) for p in (1 - tail, tail))
        low, high = np.array((-high, -low) if low > 0 else (low, high)) / np.sqrt(self.variances[0])
        return ndtr(high) - ndtr(low)

    # Reporting

    def on_estimate(self, boundary, scale=float):
        return scale(self.sign * boundary) if np.isfinite(boundary) else None

    def if_due(self, decide):
        return decide if self.look else lambda: None

    def look_outputs(self):
        table = {}
        for k in range(len(self.variances)):
            for name, scale in (("loghr", float), ("hr", np.exp)):
                table[f"critical_{name}_{k + 1}"] = lambda k=k, scale=scale: self.on_estimate(self.lows[k], scale)
                table[f"futility_{name}_{k + 1}"] = lambda k=k, scale=scale: self.on_estimate(self.highs[k], scale)
            if "true_hr" in self.case:
                table[f"stop_success_{k + 1}"] = lambda k=k: self.at_truth[0][k]
                table[f"stop_futility_{k + 1}"] = lambda k=k: self.at_truth[1][k]
                table["expected_events"] = self.expected_events
        if self.has_trial:
            table["current_look"] = lambda: self.look
            table["futility"] = self.if_due(self.is_futile)
            table["current_critical_hr"] = self.if_due(lambda: self.boundary_now(self.criteria))
            table["current_futility_hr"] = self.if_due(lambda: self.boundary_now([self.futility_at(self.look - 1)]))
        if self.has_trial and self.to_come.any() and self.trial_var > self.variances[self.to_come][0]:
            table["predictive_success"] = lambda: self.later_success(self.update(self.design_prior, self.estimate))
            if "true_hr" in self.case:
                table["conditional_power"] = lambda: self.later_success(point(self.truth))
        return table

    def decision_outputs(self):
        table = {"critical_loghr": lambda: self.on_estimate(self.lows[-1]), "type_1_error": self.type_1_error}
        table["type_1_error_binding"] = lambda: self.success_chance(point(self.null), self.highs)
        if np.isfinite(self.design_prior.variances).all():
            table["assurance"] = lambda: self.success_chance(self.design_prior, self.highs)
            table["average_type_1_error"] = self.average_type_1_error
        can_succeed = self.criteria[0][1] < 1
        if self.has_trial or np.isfinite(self.prior.variances).all() or not can_succeed:
            table["success"] = self.if_due(lambda: can_succeed and self.margin(self.result) > 0)
        if self.is_robust:
            table["tipping_weight"] = self.if_due(lambda: self.tipping_weight() if can_succeed else None)
        if self.model == "commensurate" and self.has_trial:
            table["tipping_precision"] = self.if_due(lambda: self.tipping_precision() if can_succeed else None)
        if "max_type_1_error" in self.case:
            table["calibrated_success_prob"] = self.calibrated_success_prob
        if "max_type_1_error" in self.case and self.is_robust:
            table["calibrated_weight"] = self.calibrated_weight
        if "true_hr" in self.case:
            table["power"] = lambda: min(self.at_truth[0].sum(), 1)
        if "true_hr" in self.case and len(self.variances) == 1:
            table["bias"] = lambda: self.sign * self.error_moment(1)
            table |= {
                "mse": partial(self.error_moment, 2),
                "coverage": self.coverage,
                "events_needed": self.events_needed,
            }
            if "max_type_1_error" in self.case:
                table["success_prob_needed"] = self.success_prob_needed
        return table

    def table(self):
        return self.decision_outputs() | (self.look_outputs() if self.has_looks else {})
