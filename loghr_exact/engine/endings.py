"""Bias, mean squared error and coverage of the posterior at the look where the trial ends. Benefit is below.

Each is a sum, over the looks, of integrals over the estimates that end the trial there. The density of such an estimate
is the usual normal one, times the chance of having got that far, which `paths` carries from look to look. Here it
matters where a trial ends, not only on which side, so the grids lie about the true effect.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from ..generated import kernels
from ..numeric import quadrature
from ..numeric.floats import has_rows
from ..numeric.grids import Grid, RecordsGrids, halvings, largest, panels
from ..numeric.ops import Num, Undecided
from ..numeric.wide import Array
from . import characteristics
from .boundaries import Boundaries
from .characteristics import LEAST_BIAS, PANEL_SES, chance_between, covering_estimates, remembered, shared_scores
from .looks import Design, Rule
from .mixture import Mixture, total
from .parts import Normal
from .paths import FARTHEST_CUT, LOOSER_VARIANCE, VANISHING, carried

_SPARE_SHARE = 1e-5
"""Estimates are first cut off where the trials beyond are this share of the tolerance."""
_PANEL_BRIDGES = 32
"""The chance of reaching a look changes within one sd of the bridge to it. A first panel this wide cannot miss that."""
_LEAST_ERROR = 1e-5
"""An error that is a smaller share of the true effect has lost its eleventh digit in floats."""
_LEAST_LEVEL = 1e-4
"""The coverage of a narrower interval is a difference of tails that loses its eleventh digit in floats."""

Region = tuple[Num | None, Num | None]
"""The lowest and the highest of some estimates. None is infinite."""


def _ending_indexes(design: Design) -> list[int]:
    last = len(design.looks) - 1
    end = next((index for index, look in design.active.items() if look.success is look.futility), last)
    return [*(index for index in design.active if index < end), end]


def ending_looks(design: Design) -> list[Boundaries]:
    """The looks at which the trial can end. The last ends it whatever the estimate, so it is given no boundaries."""
    *interims, last = (design.looks[index] for index in _ending_indexes(design))
    return [*interims, Boundaries(last.var, None, None)]


def stops_symmetrically(design: Design, rules: Sequence[Rule], centre: Num) -> bool:
    """Whether, under a prior that is symmetric about `centre`, each interim's boundaries are too."""
    ops = design.ops

    def is_symmetric(rule: Rule) -> bool:
        others = rule.futility_estimate, rule.futility_predictive, rule.boundary
        if len(rule.criteria) != 1 or not rule.futility or any(other is not None for other in others):
            return False
        both = rule.criteria[0], rule.futility
        is_about_centre = all(ops.same(criterion.threshold, centre) for criterion in both)
        return is_about_centre and ops.same(both[0].probability + both[1].probability, ops.one)

    return all(is_symmetric(rules[index]) for index in _ending_indexes(design)[:-1])


def _ending_regions(look: Boundaries) -> list[Region]:
    below: list[Region] = [] if look.success is None else [(None, look.success)]
    above: list[Region] = [] if look.futility is None else [(look.futility, None)]
    return below + above or [(None, None)]


class _Trials:
    """Those whose estimates all stay within `reach` se of a span of true effects."""

    def __init__(self, prior: Mixture, looks: Sequence[Boundaries], span: tuple[Num, Num], reach: int) -> None:
        ops, wide = prior.ops, prior.ops.wide
        self.prior, self.looks, self.span, self.reach = prior, looks, span, reach
        self.left_out = 2 * len(looks) * ops.norm_cdf(ops.cast(-reach))
        """At most, the chance of any other trial."""
        self.steps = [kernels.bridge_variance(ops, one.var, other.var) for one, other in pairwise(looks)]
        self.known: dict[object, dict[object, Array]] = {}
        self.running: list[Grid] = []
        """For each interim look, the estimates that go on, weighted by the chance of having got there."""
        for place, look in enumerate(looks[:-1]):
            var = 1 / total([1 / step for step in self.steps[max(0, place - 1) : place + 1]])
            ops.check_resolves(span, [var * LOOSER_VARIANCE])
            grid = self.grid(place, (look.success, look.futility), wide.sqrt(wide.cast(var)))
            self.running.append(grid.weighted(self.reached(place, grid.nodes)) if place else grid)

    def suffice(self, allowed: Num) -> bool:
        """Whether the chance of the others is within this, or too small for the double that is asked for."""
        ops = self.prior.ops
        return (self.reach >= VANISHING and not ops.is_retry) or not ops.some(self.left_out > ops.point(allowed))

    def within_reach(self, place: int, region: Region) -> tuple[Array, Array]:
        """The ends of that part of a region, by row."""
        ops = self.prior.ops
        margin = self.reach * ops.sqrt(self.looks[place].var)
        cuts = ops.point(self.span[0] - margin), ops.point(self.span[1] + margin)
        low, high = (
            ops.wide.cast(cut if end is None else ops.maximum(cuts[0], ops.minimum(end, cuts[1])))
            for end, cut in zip(region, cuts, strict=True)
        )
        numbers = [*self.span, *(x for look in self.looks for x in look if x is not None)]
        rows = np.zeros(np.broadcast_shapes((1,), *(np.shape(np.asarray(x)) for x in numbers)), np.int64)
        return low + rows, high + rows

    def grid(self, place: int, region: Region, sd: Num) -> Grid:
        ops = self.prior.ops
        finer = halvings(ops.wide, self.reach)  # Where an integrand is any steeper, it is negligible.
        layout = *self.within_reach(place, region), sd, (finer, finer)
        if ops.recorder:
            return cast(RecordsGrids, ops.recorder).grid(f"estimate_{place + 1}", region, *layout)
        return panels(ops.wide, *layout)

    def reached(self, place: int, estimates: Array) -> Array:
        """The chance that no earlier look has stopped the trial, given each estimate at this one."""
        ops = self.prior.ops
        return carried(ops.wide, self.running[place - 1], estimates, ops.sqrt(self.steps[place - 1]), self.reach)

    def means_and_chances(self, place: int, estimates: Array) -> Array:
        """By panel, node, those two and row: the posterior mean, and the chance of having got to this look."""
        wide = self.prior.ops.wide
        means = self.prior.converted(wide).update(Normal(wide, estimates, wide.cast(self.looks[place].var))).mean
        by_node = estimates.reshape(-1, estimates.shape[-1])
        chances = self.reached(place, by_node).reshape(estimates.shape) if place else wide.one
        return np.stack(np.broadcast_arrays(np.asarray(means), np.asarray(chances)), axis=2)

    def chance_of_ending_in(self, intervals: Sequence[tuple[Num, Num]], effect: Num) -> Num:
        """That the trial ends with its estimate inside the interval of that look."""
        ops, wide, chances = self.prior.ops, self.prior.ops.wide, []
        for place, (look, (low, high)) in enumerate(zip(self.looks, intervals, strict=True)):
            for lowest, highest in _ending_regions(look):
                start = low if lowest is None else ops.maximum(low, lowest)
                end = high if highest is None else ops.minimum(high, highest)
                end = ops.maximum(start, end)
                if not place:
                    chances.append(chance_between(Normal(ops, effect, look.var), start, end))
                    continue
                grid, before = self.running[place - 1], self.looks[place - 1]
                theta, var_before, var = map(wide.cast, (effect, before.var, look.var))
                x = grid.nodes.item() if ops.recorder else grid.nodes  # An array cannot record a comparison.
                density = Normal(wide, theta, var_before).expect(kernels.normal_density, x)
                then = Normal(wide, *kernels.next_look(wide, theta, wide.zero, x, var_before, var))
                inside = chance_between(then, wide.cast(start), wide.cast(end))
                chances.append(ops.from_wide(grid.total(np.asarray(density * inside))))
        return total(chances)


class _Ending(NamedTuple):
    """The trials that end at one look, on one side."""

    trials: _Trials
    place: int
    region: Region
    effect: Num

    def errors(self, estimates: Array, means_and_chances: Array) -> list[Array]:
        """The error of the posterior mean, and its square, times the density of ending with each estimate."""
        wide = self.trials.prior.ops.wide
        sampling = Normal(wide, wide.cast(self.effect), wide.cast(self.trials.looks[self.place].var))
        error = means_and_chances[:, :, 0] - sampling.mean
        weighted = error * means_and_chances[:, :, 1] * sampling.expect(kernels.normal_density, estimates)
        return [weighted, error * weighted]

    @property
    def panel_width(self) -> Num:
        ops = self.trials.prior.ops
        width = PANEL_SES * ops.sqrt(self.trials.looks[self.place].var)
        return ops.minimum(width, _PANEL_BRIDGES * ops.sqrt(self.trials.steps[self.place - 1])) if self.place else width

    def rule(self) -> quadrature.Rule:
        """Over the share of the way through the region. It refines its panels where the borrowing changes quickly."""
        trials, ops = self.trials, self.trials.prior.ops
        low, high = trials.within_reach(self.place, self.region)
        known = trials.known.setdefault((self.place, self.region[0] is None), {})

        def at(shares: Array) -> Array:
            return trials.means_and_chances(self.place, low + (high - low) * shares)

        def columns(shares: Array) -> list[Array]:
            found = remembered(at, shares, known) if ops.rigorous else at(shares)
            return [column * (high - low) for column in self.errors(low + (high - low) * shares, found)]

        count = max(1, math.ceil(largest((high - low) / self.panel_width)))
        return quadrature.Rule(ops.wide, np.linspace(0, 1, count + 1)[:, None], columns, (False, False))

    def recorded(self) -> list[Array]:
        """The two integrals between the region's own ends, which a rule's fixed range could not keep."""
        grid = self.trials.grid(self.place, self.region, self.panel_width / _PANEL_BRIDGES)
        estimates = grid.nodes[None]
        columns = self.errors(estimates, self.trials.means_and_chances(self.place, estimates))
        return [grid.total(column[0]) for column in columns]


def _mean_errors(trials: _Trials, effect: Num, least_bias: Num) -> tuple[Num, Num]:
    ops = trials.prior.ops
    regions = [(place, region) for place, look in enumerate(trials.looks) for region in _ending_regions(look)]
    endings = [_Ending(trials, place, region, effect) for place, region in regions]
    if ops.recorder:
        biases, squares = zip(*(ending.recorded() for ending in endings), strict=True)
    else:
        rules = [ending.rule() for ending in endings]
        # A rare ending needs no more digits than it adds to the sum.
        rough_mse = total((rule.weights * rule.panels.columns[:, :, 1]).sum(axis=(0, 1)) for rule in rules)
        biases = tuple(rule.integral(lambda at: at[:, :, 0], ops.wide.cast(least_bias)) for rule in rules)
        squares = tuple(rule.integral(lambda at: at[:, :, 1], rough_mse) for rule in rules)
    return total(map(ops.from_wide, biases)), total(map(ops.from_wide, squares))


def _ever_more_trials(
    prior: Mixture, looks: Sequence[Boundaries], effect: Num, known: dict[object, Any]
) -> Iterator[_Trials]:
    """Each reaches twice as far as the one before. The caller stops once what is left out is negligible."""
    ops, last = prior.ops, Normal(prior.ops, effect, looks[-1].var)
    ops.check_resolves([effect], [last.var])
    numbers = [x for look in looks for x in look if x is not None]
    scores = None if has_rows(numbers) else shared_scores(prior, last)
    span = (effect, effect) if scores is None else (scores[0] * last.sd, scores[1] * last.sd)
    reach = math.ceil(math.sqrt(-2 * math.log(float(ops.wide.tolerance) * _SPARE_SHARE)))
    while reach <= FARTHEST_CUT:
        if scores is None or not ops.rigorous:
            yield _Trials(prior, looks, span, reach)
        else:  # The exact path asks for one true effect after another.
            if (scores, reach) not in known:
                known[scores, reach] = _Trials(prior, looks, span, reach)
            yield known[scores, reach]
        reach = min(2 * reach, VANISHING) if reach < VANISHING else 2 * reach


def _error_of_those_left_out(trials: _Trials, effect: Num) -> Num:
    """At most, on average: a posterior mean lies between the estimate and the prior's means."""
    prior, ops = trials.prior, trials.prior.ops
    gaps = [abs(mean - effect) for index in prior.proper for mean in prior.parts[index].extreme_means()]
    return reduce(ops.maximum, gaps, ops.zero) + 2 * trials.reach * ops.sqrt(trials.looks[0].var)


def _departures(trials: _Trials, effect: Num) -> tuple[Boundaries, list[Num]]:
    """The likeliest look to end at, and what the trials that stop before it, or go on past it, add to its bias."""
    ops, wide, looks = trials.prior.ops, trials.prior.ops.wide, trials.looks
    prior, theta = trials.prior.converted(wide), wide.cast(effect)

    def density(place: int, grid: Grid) -> Array:
        return np.asarray(Normal(wide, theta, wide.cast(looks[place].var)).expect(kernels.normal_density, grid.nodes))

    def gain(place: int, grid: Grid, later: int) -> Num:
        var, later_var = wide.cast(looks[place].var), wide.cast(looks[later].var)
        expected, _ = kernels.next_look(wide, theta, wide.zero, grid.nodes, var, later_var)
        change = prior.update(Normal(wide, expected, later_var)).mean - prior.update(Normal(wide, grid.nodes, var)).mean
        return ops.from_wide(grid.total(density(place, grid) * change))

    going_on = [largest(grid.total(density(place, grid))) for place, grid in enumerate(trials.running)]
    likeliest = int(np.argmin(np.diff([1, *going_on, 0])))
    terms = [gain(place, trials.running[place], place + 1) for place in range(likeliest, len(looks) - 1)]
    for place, look in enumerate(looks[:likeliest]):
        for region in _ending_regions(look):
            grid = trials.grid(place, region, ops.sqrt(1 / (1 / look.var + 1 / trials.steps[max(0, place - 1)])))
            terms.append(-gain(place, grid.weighted(trials.reached(place, grid.nodes)) if place else grid, likeliest))
    return looks[likeliest], terms


@np.errstate(all="ignore")
def linear_bias(prior: Mixture, design: Design, effect: Num, known: dict[object, Any]) -> Num:
    """For a flat or normal prior, whose posterior mean is linear in the estimate.

    Where nearly every trial ends at one look, the bias may be far smaller than any error, and this keeps its digits.
    """
    ops = prior.ops
    for trials in _ever_more_trials(prior, ending_looks(design), effect, known):
        look, terms = _departures(trials, effect)
        terms.append(characteristics.bias_and_mse(prior, look.var, effect, known)[0])
        allowed, error = ops.wide.tolerance * total(map(abs, terms)), 2 * _error_of_those_left_out(trials, effect)
        if trials.suffice(allowed / error):
            return total(terms) + (allowed + trials.left_out * error) * ops.wide.unit_error
    raise Undecided


@np.errstate(all="ignore")
def bias_and_mse(prior: Mixture, design: Design, effect: Num, known: dict[object, Any]) -> tuple[Num, Num]:
    """Of the posterior mean. `known` has what other true effects have left, for this prior and design."""
    ops, looks = prior.ops, ending_looks(design)
    if len(looks) == 1:
        return characteristics.bias_and_mse(prior, looks[0].var, effect, known)
    tolerance, least_bias = ops.wide.tolerance, ops.cast(LEAST_BIAS) * ops.sqrt(looks[-1].var)
    for trials in _ever_more_trials(prior, looks, effect, known):
        bias, mse = _mean_errors(trials, effect, least_bias)
        if ops.recorder:  # Its integrals are not cut off.
            return bias, mse
        error = _error_of_those_left_out(trials, effect)
        lost_bias, lost_mse = trials.left_out * error, trials.left_out * error * error
        if not ops.some((lost_bias > tolerance * (abs(bias) + least_bias)) | (lost_mse > tolerance * mse)):
            ops.check_sign(mse, _LEAST_ERROR**2, effect * effect)
            unit = ops.wide.unit_error
            return bias + (lost_bias + tolerance * ops.sqrt(mse)) * unit, mse + (lost_mse + tolerance * mse) * unit
    raise Undecided


@np.errstate(all="ignore")
def coverage(prior: Mixture, design: Design, effect: Num, level: Num, known: dict[object, Any]) -> Num:
    """Of the equal-tailed interval."""
    ops, looks = prior.ops, ending_looks(design)
    if len(looks) == 1:
        return characteristics.coverage(prior, looks[0].var, effect, level)
    ops.check_sign(level, _LEAST_LEVEL)
    intervals = covering_estimates(prior, [look.var for look in looks], effect, level)
    for trials in _ever_more_trials(prior, looks, effect, known):
        chance = trials.chance_of_ending_in(intervals, effect)
        if ops.recorder:
            return chance
        allowed = ops.wide.tolerance * chance
        if trials.suffice(allowed):
            return ops.probability(chance + (trials.left_out + allowed) * ops.wide.unit_error)
    raise Undecided
