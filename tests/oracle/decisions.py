"""Where the posterior probability of benefit meets the bar for success."""

from functools import cache
from itertools import pairwise

from .gaussian import Normal, bell, below, probit
from .roots import solve, solve_outwards

MOST_EVENTS = 1_000_000


def _margin(prior, y, var, threshold, success, digits, with_slope=True):
    """Posterior log odds of theta < threshold, less those of `success`; and the rate at which y lowers them."""
    ctx = success.context

    def fn(c, bits):
        z = (threshold - c.mean) / c.sd
        small = below(-abs(z), bits)
        under, over = (small, 1 - small) if z < 0 else (1 - small, small)
        if not with_slope:
            return under, over
        # E[|theta - threshold|] on each side; far out the two terms cancel, and the first one of the series serves.
        if abs(z) < 1e4:
            inner = c.sd * (bell(z, bits + 30 if abs(z) > 5 else bits) - abs(z) * small)
        else:
            inner = c.sd * small / abs(z)
        outer = inner + c.sd * abs(z)
        return (under, over, inner, outer) if z < 0 else (under, over, outer, inner)

    under, over, *distances = prior.observe(y, var).integrate(fn, [(digits, 0), (digits, 1)], threshold)
    margin = ctx.ln(under * (1 - success) / (over * success))
    return margin, (distances[0] / under + distances[1] / over) / var if with_slope else None


def critical(budget, prior, var, threshold, success):
    """The estimate at which P(theta < threshold) is `success`, and the scale of its error."""
    ctx = budget.ctx
    se, z = ctx.sqrt(var), probit(success)
    if prior is None:
        return threshold - z * se, se
    if prior.single:
        c = prior.single
        return threshold + var * ((threshold - c.mean) / c.var - z * ctx.sqrt(1 / c.var + 1 / var)), se

    def fn(y, digits):
        margin, slope = _margin(prior, y, var, threshold, success, digits)
        return -margin, slope

    y, slope = solve_outwards(ctx, fn, threshold - z * se, se, budget.goal)
    return y, 1 / slope


def events_needed(budget, prior, allocation, threshold, success, truth, target):
    """Power reaches the target just when the estimate at that quantile succeeds. It need not rise with the events."""
    ctx = budget.ctx
    z_power, z_success = probit(target), probit(success)

    @cache
    def margin(events):
        var = 1 / (events * allocation * (1 - allocation))
        y = truth + z_power * ctx.sqrt(var)
        if prior is None:
            return (threshold - y) / ctx.sqrt(var) - z_success
        rough = _margin(prior, y, var, threshold, success, 3, with_slope=False)[0]
        if abs(rough) > 0.003:
            return rough
        return _margin(prior, y, var, threshold, success, budget.goal, with_slope=False)[0]

    def reached(events):
        return margin(events) > -10 * budget.tolerance

    def first(short, enough):
        while enough - short > 1:
            middle = (short + enough) // 2
            short, enough = (short, middle) if reached(middle) else (middle, enough)
        return ctx.mpf(enough)

    def summit(a, b):
        while b - a > 2:
            left, right = a + (b - a) // 3, b - (b - a) // 3
            a, b = (left, b) if margin(left) < margin(right) else (a, right)
        return max(range(a, b + 1), key=margin)

    ratio = 1.4 if prior and prior.continuous else 1.1
    grid = [1]
    while not reached(grid[-1]):
        if len(grid) > 2:
            before, middle, after = map(margin, grid[-3:])
            # A hump between grid points may clear the bar though its samples do not.
            hump = before <= middle >= after and middle + 2 * (middle - min(before, after)) > 0
            if hump and reached(top := summit(grid[-3], grid[-1])):
                return first(grid[-3], top)
        if grid[-1] == MOST_EVENTS:
            top = summit(*grid[-2:]) if margin(grid[-1]) > -0.1 else grid[-1]
            return first(grid[-2], top) if reached(top) else None
        grid.append(min(max(grid[-1] + 1, int(grid[-1] * ratio)), MOST_EVENTS))
    return first(grid[-2] if len(grid) > 1 else 0, grid[-1])


def surplus(mixture, threshold, success):
    """mass x (P(theta < threshold) - success), from the smaller tail."""
    budget = mixture.budget
    side, bar = (1, 1 - success) if success > 0.5 else (-1, success)
    gap = budget.located(side * (bar - mixture.tail(threshold, side)), bar)
    return mixture.mass * gap if abs(gap) > 10 * budget.tolerance * bar else 0 * gap


def tipping_weight(informative, vague, threshold, success):
    """The root of w a + (1 - w) b; the lowest if every weight is one."""
    a, b = surplus(informative, threshold, success), surplus(vague, threshold, success)
    if not b:
        return b
    return b / (b - a) if a * b <= 0 else None


def _plain_tipping_precisions(budget, mean, hist_var, y, var, threshold, success):
    """With r^2 the posterior precision, (threshold - mean) r^2 - z r + (mean - y) / var = 0."""
    ctx = budget.ctx
    a, z, c = threshold - mean, probit(success), (mean - y) / var
    if not a:
        roots = [c / z] if z else []
    elif z * z < 4 * a * c:
        roots = []
    else:
        roots = [(z + sign * ctx.sqrt(z * z - 4 * a * c)) / (2 * a) for sign in (-1, 1)]
    found = []
    for r in roots:
        prior_precision = r * r - 1 / var
        if r > 0 and prior_precision * var > budget.tolerance:
            link_var = 1 / prior_precision - hist_var
            if abs(link_var) < budget.tolerance * hist_var:
                found.append(ctx.inf)
            elif link_var > 0:
                found.append(1 / link_var)
    return sorted(found)


def tipping_precision(budget, mean, hist_var, y, var, threshold, success, weight, vague):
    """The smallest precision at which P(theta < threshold) is `success`. `vague` is already updated, or None."""
    ctx = budget.ctx
    if not weight:
        return None
    plain = _plain_tipping_precisions(budget, mean, hist_var, y, var, threshold, success)
    needed = -(1 - weight) * surplus(vague, threshold, success) if vague else 0
    if not needed:
        return plain[0] if plain else None

    def share(u):
        """The informative part's surplus at precision exp(u), over what would cancel the vague part's."""
        c = Normal(weight, mean, hist_var + ctx.exp(-u)).observe(y, var)
        return c.weight * (below((threshold - c.mean) / c.sd) - success) / needed

    def residual(u):
        return ctx.asinh(share(u)) - ctx.asinh(1)

    def root(sign, low, high):
        def fn(u, digits):
            value, step = residual(u), ctx.sqrt(ctx.eps)
            return sign * value, sign * (residual(u + step) - value) / step

        return ctx.exp(solve(ctx, fn, high, budget.goal + 5, 1, low, high, ramp=False)[0])

    def summit(a, b):
        for _ in range(120):
            left, right = a + (b - a) / 3, b - (b - a) / 3
            a, b = (left, b) if share(left) < share(right) else (a, right)
        return a

    # Outside this range the share is monotone, and it vanishes with the precision.
    reach = (y - mean) ** 2 + (threshold - mean) ** 2 + var + hist_var
    zeros = [ctx.ln(precision) for precision in plain if precision != ctx.inf]
    low = min([-ctx.ln(reach * reach / var), *zeros]) - 8
    high = max([ctx.ln(reach / hist_var**2), *zeros]) + 8
    grid = [low + ctx.mpf(k) / 3 for k in range(int(3 * (high - low)) + 2)]
    grid = sorted([*grid, *(u + side * ctx.mpf(10) ** -k for u in zeros for side in (-1, 1) for k in (1, 3, 9))])
    grid.append(high + 2.3 * budget.goal)
    shares = [share(grid[0])]
    if shares[0] >= 1:
        return root(1, None, grid[0])
    for i, (a, b) in enumerate(pairwise(grid)):
        shares.append(share(b))
        if shares[-1] >= 1:
            return root(1, a, b)
        if i and shares[-3] < shares[-2] > shares[-1] and share(top := summit(grid[i - 1], b)) >= 1:
            return root(1, grid[i - 1], top)
    return None
