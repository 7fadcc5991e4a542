"""How the posterior mean and interval behave over repeated trials with one look."""

from .continuum import Continuum
from .decisions import critical
from .gaussian import bell, below
from .quadrature import Quadrature, nodes


def components(budget, prior, var, truth):
    """A finite mixture that gives the prior's posterior mean at every estimate that is likely enough to matter."""
    se, goal = budget.ctx.sqrt(var), budget.digits + 3
    steps = range(-12, 13, 3)

    def fn(c, bits):
        sd = budget.ctx.sqrt(c.var + var)
        return [bell((truth + k * se - c.mean) / sd, bits) / sd for k in steps]

    goals = [(max(3, goal - k * k // 8), i) for i, k in enumerate(steps)]
    parts = [c for part in prior.live for c in (part.freeze(fn, goals) if isinstance(part, Continuum) else [part])]
    return [c for c in parts if budget.ctx.isfinite(c.var)]


def bias_and_mse(budget, prior, var, truth):
    """The bias, the scale of its error, and the mean squared error."""
    ctx = budget.ctx
    if prior is None:
        return ctx.zero, ctx.zero, var
    if prior.single:
        pull = var / (var + prior.single.var)
        bias = pull * (prior.single.mean - truth)
        return bias, ctx.zero, bias**2 + (1 - pull) ** 2 * var
    se = ctx.sqrt(var)
    rows = [(c.weight, c.mean, 1 / ctx.sqrt(c.var + var)) for c in components(budget, prior, var, truth)]
    rows = [(weight * rate, (truth - mean) * rate, se * rate, var * rate) for weight, mean, rate in rows]
    floor = min(pull * step for _, _, step, pull in rows) ** 2

    def at(z, bits):
        """The estimate is truth + z se. It has no bias, so the bias is the mean of the shift from it."""
        scores = [start + z * step for _, start, step, _ in rows]
        weights = [row[0] * bell(score, bits + 10) for row, score in zip(rows, scores, strict=True)]
        shift = -ctx.fdot(weights, [row[3] * score for row, score in zip(rows, scores, strict=True)])
        shift, height = shift / ctx.fsum(weights), bell(z)
        square = (z * se + shift) ** 2
        return height * ctx.sqrt(floor + shift**2), height * shift, height * (square + var / 1e6), height * square

    def panel(a, b, n, bits):
        points, weights = zip(*nodes(ctx, a, b, n), strict=True)
        return [ctx.fdot(weights, column) for column in zip(*(at(z, bits + 10) for z in points), strict=True)]

    goals = [(1, 0), (budget.goal, 0), (1, 2), (budget.goal, 2)]
    marks = [(ctx.mpf(z), ctx.mpf(2)) for z in (-4, 0, 4)]
    scale, bias, bound, mse = Quadrature(ctx, lambda z: at(z, 60), panel, goals, marks).total()
    budget.lose(bound / mse)
    return bias, scale, mse


def coverage(budget, prior, var, truth, level):
    """The interval holds the truth while the posterior probability below it is between the two tails."""
    se = budget.ctx.sqrt(var)
    ends = [critical(budget, prior, var, truth, (1 + side * level) / 2) for side in (1, -1)]
    low, high = ((y - truth) / se for y, _ in ends)
    value = below(-low) - below(-high) if low > 0 else below(high) - below(low)
    budget.lose(sum(bell(z) * scale for z, (_, scale) in zip((low, high), ends, strict=True)) / se / value)
    return value
