"""Outputs about the continuous hyperparameter, and about the other effects of a meta-analysis."""

import math

from .gaussian import Normal
from .mixture import Mixture, Moments
from .roots import solve_outwards

# name: (the hyperparameter as a function of the spread and the historical variance, whether it rises with u)
SCALES = {
    "link_sd": (lambda s, var: s.context.sqrt(s), True),
    "heterogeneity": (lambda s, var: s.context.sqrt(s), True),
    "precision": (lambda s, var: 1 / s, False),
    "discount": (lambda s, var: var / (var + s), False),
}


def mean(mixture, model, name, hist_var, decay):
    if SCALES[name][1] and decay <= 0.5:
        return mixture.ctx.inf
    if name == "precision" and not model.endswith(("gamma", "lognormal")):
        return mixture.ctx.inf  # the link sd has positive density at 0, with or without a trial
    return mixture.expect(lambda c, bits: SCALES[name][0](c.hyper.spread, hist_var))


def quantile(mixture, name, hist_var, p):
    ctx, budget = mixture.ctx, mixture.budget
    (part,) = mixture.parts
    transform, rising = SCALES[name]
    side = -1 if (p < 0.5) == rising else 1
    target = min(p, 1 - p) * part.mass

    def fn(u, digits):
        mass, density = part.tail(u, side, digits)
        if not mass:
            return side * ctx.inf, ctx.zero
        return -side * ctx.ln(mass / target), density / mass

    width = min(part.mass / part.factor / part.typical.weight / 2, 1)
    u, slope = solve_outwards(ctx, fn, ctx.mpf(part.peak), width, budget.goal)
    budget.lose(1 / slope)
    return transform(part.point(u).hyper.spread, hist_var)


def _recast(mixture, trial, describe, finite=None):
    """The mixture of describe(effect, between-study variance), the effect having seen the trial as one more study."""

    def change(c):
        spread, effect = c.hyper
        if trial:
            effect = effect.observe(trial[0], trial[1] + spread)
        return Normal(c.weight, *describe(effect, spread))

    return Mixture(mixture.budget, [mixture.parts[0].map(change, keeps_mass=True)], finite, mixture.centre)


def effect(mixture, trial, overall_var, decay):
    # Only under a flat prior does the effect's variance grow with the between-study variance.
    finite = Moments(decay > 0.5, decay > 1) if overall_var == math.inf else None
    return _recast(mixture, trial, lambda effect, spread: (effect.mean, effect.var), finite)


def shrunk(mixture, trial, y, var):
    def describe(effect, spread):
        # Given the overall effect, the study's own is a weighted mean of that and of its estimate.
        pull, rest = var / (var + spread), spread / (var + spread)
        return pull * effect.mean + rest * y, rest * var + pull * pull * effect.var

    return _recast(mixture, trial, describe)
