"""The fewest events from which the power stays at its target."""

from functools import cache

from .decisions import posterior_margin
from .gaussian import probit

MOST_EVENTS = 1_000_000


def events_needed(budget, prior, allocation, criteria, truth, target, capped=None):
    """Power reaches the target just when the estimate at that quantile meets every criterion.

    `capped` is the CappedRule, if any. It has no more power than the stated rule, so it can only add shortfalls.
    """
    ctx, z_power = budget.ctx, probit(target)

    @cache
    def trial(events):
        var = 1 / (events * allocation * (1 - allocation))
        return truth + z_power * ctx.sqrt(var), var

    @cache
    def leader(events):
        """Which component of a finite mixture has the most posterior weight."""
        if prior is None or prior.single or prior.continuous:
            return 0
        weights = [c.observe(*trial(events)).weight for c in prior.live]
        return weights.index(max(weights))

    ratio = 1.4 if prior and prior.continuous else 1.1
    margins = [_margin_by_events(budget, prior, trial, *criterion) for criterion in criteria]
    if capped:
        margins.append(cache(lambda events: capped.margin(events, truth, target)))
    short = 0
    for margin in margins:
        if any(margin(MOST_EVENTS * 10**power) < -10 * budget.tolerance for power in range(1, 19)):
            return None  # A vast trial falls short again, as when the true effect sits on the threshold.
        short = _last_short(margin, _descent(ratio, leader), short, -10 * budget.tolerance)
    if short == MOST_EVENTS:
        return None
    if capped:
        capped.confirm(short + 1, truth, target)
    return ctx.mpf(short + 1)


def _margin_by_events(budget, prior, trial, threshold, success):
    z_success = probit(success)

    @cache
    def margin(events):
        y, var = trial(events)
        if prior is None or prior.single:
            c = prior and prior.single.observe(y, var)
            mean, var = (c.mean, c.var) if c else (y, var)
            return (threshold - mean) / budget.ctx.sqrt(var) - z_success
        rough = posterior_margin(prior, y, var, threshold, success, 3, with_slope=False)[0]
        if abs(rough) > 0.003:
            return rough
        return posterior_margin(prior, y, var, threshold, success, budget.goal, with_slope=False)[0]

    return margin


def _descent(ratio, leader):
    """Event counts from the most down to 1. They crowd where the lead changes hands, since power can jump there."""

    def down_to(low, high):
        if high - low > 1 and leader(low) != leader(high):
            middle = (low + high) // 2
            yield from down_to(middle, high)
            yield from down_to(low, middle)
        else:
            yield low

    yield (high := MOST_EVENTS)
    while high > 1:
        low = max(int(high / ratio), 1)
        yield from down_to(low, high)
        high = low


def _last_short(margin, descent, known, bar):
    """The most events whose margin is below `bar`, or `known` if that is more."""

    def edge(short, enough):
        while enough - short > 1:
            middle = (short + enough) // 2
            short, enough = (middle, enough) if margin(middle) < bar else (short, middle)
        return max(short, known)

    def trough(a, b):
        while b - a > 2:
            left, right = a + (b - a) // 3, b - (b - a) // 3
            a, b = (a, right) if margin(left) < margin(right) else (left, b)
        return min(range(a, b + 1), key=margin)

    upper = middle = next(descent)
    if known == middle or margin(middle) < bar:
        return middle
    for lower in descent:
        if upper <= known:
            break
        if margin(lower) < bar:
            return edge(lower, middle)
        # A dip between grid points may fall below the bar though its samples do not.
        least, most = sorted((margin(lower), margin(upper)))
        dips = margin(middle) <= least and margin(middle) < 4 * (most - margin(middle))
        if dips and margin(bottom := trough(lower, upper)) < bar:
            return edge(bottom, upper)
        upper, middle = middle, lower
    return known


def fewest_by_bisection(enough):
    """The edge above the largest shortfall on a coarse grid: enough(n) holds there, and enough(n - 1) does not."""
    high = MOST_EVENTS
    if not enough(high):
        return None
    while (low := high // 3) and enough(low):
        high = low
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
