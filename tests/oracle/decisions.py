"""Where the posterior probability of benefit meets the bar for success."""

from itertools import pairwise

from .gaussian import Normal, bell, below, probit
from .mixture import Mixture
from .roots import solve, solve_outwards


def posterior_margin(prior, y, var, threshold, success, digits, with_slope=True, failure=None):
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
    margin = ctx.ln(under * (failure or 1 - success) / (over * success))
    return margin, (distances[0] / under + distances[1] / over) / var if with_slope else None


def critical(budget, prior, var, threshold, success, failure=None):
    """The estimate at which P(theta < threshold) is `success`, and the scale of its error.

    `failure` is 1 - success, for a probability too near 1 to keep its digits.
    """
    ctx = budget.ctx
    se, z = ctx.sqrt(var), -probit(failure) if failure and success > 0.5 else probit(success)
    if prior is None:
        return threshold - z * se, se
    if prior.single:
        c = prior.single
        return threshold + var * ((threshold - c.mean) / c.var - z * ctx.sqrt(1 / c.var + 1 / var)), se

    def fn(y, digits):
        margin, slope = posterior_margin(prior, y, var, threshold, success, digits, failure=failure)
        return -margin, slope

    y, slope = solve_outwards(ctx, fn, threshold - z * se, se, budget.goal)
    return y, 1 / slope


def surplus(mixture, threshold, success):
    """mass x (P(theta < threshold) - success), or exactly 0 where the two cannot be told apart."""
    budget = mixture.budget
    here = mixture.local(threshold, budget.goal)
    offset = here.whole - success
    if abs(offset) < 64 * budget.ctx.eps * success:
        offset = 0
    # A share of the mass that comes from an integral has that integral's error.
    scale = max(abs(offset), here.gained, here.lacking, min(here.whole, 1 - here.whole) * mixture.continuous)
    gap = budget.located(offset + here.gained - here.lacking, scale)
    return mixture.mass * gap if abs(gap) > 10 * budget.tolerance * scale else 0 * gap


def succeeds(mixture, criteria):
    return all(surplus(mixture, *criterion) > 0 for criterion in criteria)


def tipping_weight(informative, vague, criteria):
    """The smallest weight at which the least margin is 0. A criterion asks for w a + (1 - w) b >= 0."""
    ctx = vague.ctx
    lines = [(surplus(informative, *criterion), surplus(vague, *criterion)) for criterion in criteria]
    if any(a < 0 and b < 0 for a, b in lines):
        return None
    # As odds, weights stay distinct however near 1 they are.
    start = max((ctx.zero if not b else -b / a if a else ctx.inf for a, b in lines if b <= 0), default=None)
    end = min((-b / a if a else ctx.inf for a, b in lines if b >= 0 and (a < 0 or (b and not a))), default=None)
    if start is not None and end is not None and start > end:
        return None
    odds = end if start is None else start
    if odds is None:
        return None
    return ctx.one if odds == ctx.inf else odds / (1 + odds)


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
            if link_var > budget.tolerance * hist_var:
                found.append(1 / link_var)
    return sorted(found)


def tipping_precision(budget, mean, hist_var, y, var, criteria, weight, vague):
    """The smallest precision at which the least margin changes sign. `vague` is already updated, or None."""
    if not weight:
        return None
    rules = [(*criterion, -(1 - weight) * surplus(vague, *criterion) if vague else 0) for criterion in criteria]
    roots = sorted(root for rule in rules for root in _crossings(budget, mean, hist_var, y, var, weight, *rule))
    if not roots:
        return None

    def sign(precision):
        part = Mixture(budget, [Normal(weight, mean, hist_var + 1 / precision).observe(y, var)])
        return min(budget.ctx.sign(surplus(part, threshold, success) - needed) for threshold, success, needed in rules)

    # No margin changes sign between two roots. Roots that coincide have nothing between them.
    first = sign(roots[0] / 2)
    for root, following in pairwise([*roots, 4 * roots[-1]]):
        if following > root * (1 + 100 * budget.tolerance) and first * sign(budget.ctx.sqrt(root * following)) < 0:
            return root
    return None


def _crossings(budget, mean, hist_var, y, var, weight, threshold, success, needed):
    """Every precision at which the informative part's surplus for one criterion is `needed`."""
    ctx = budget.ctx
    plain = _plain_tipping_precisions(budget, mean, hist_var, y, var, threshold, success)
    if not needed:
        return plain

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

    def summit(sign, a, b):
        for _ in range(120):
            left, right = a + (b - a) / 3, b - (b - a) / 3
            a, b = (left, b) if sign * share(left) < sign * share(right) else (a, right)
        return a

    # Outside this range the share is monotone, and it vanishes with the precision.
    reach = (y - mean) ** 2 + (threshold - mean) ** 2 + var + hist_var
    zeros = [ctx.ln(precision) for precision in plain]
    low = min([-ctx.ln(reach * reach / var), *zeros]) - 8
    high = max([ctx.ln(reach / hist_var**2), *zeros]) + 8
    grid = [low + ctx.mpf(k) / 3 for k in range(int(3 * (high - low)) + 2)]
    grid = sorted([*grid, *(u + side * ctx.mpf(10) ** -k for u in zeros for side in (-1, 1) for k in (1, 3, 9))])
    grid.append(high + 2.3 * budget.goal)
    shares = {u: share(u) for u in grid}
    for a, b, c in zip(grid, grid[1:], grid[2:], strict=False):
        # A hump or a dip may cross 1 though its samples do not.
        sign = 1 if shares[b] < 1 else -1
        if sign * shares[a] < sign * shares[b] > sign * shares[c]:
            top = summit(sign, a, c)
            shares[top] = share(top)
    found = [root(1, None, grid[0])] if shares[grid[0]] > 1 else []
    for a, b in pairwise(sorted(shares)):
        if (shares[a] > 1) != (shares[b] > 1):
            found.append(root(1 if shares[b] > 1 else -1, a, b))
    return found
