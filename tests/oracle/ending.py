"""How the posterior behaves at the look where a trial with several looks ends."""

from operator import mul

from .decisions import critical
from .estimation import components
from .gaussian import bell
from .precision import NotConverged
from .sequential import CELL


def _endings(stages):
    """Each range of estimates that ends the trial, with its stage."""
    inf = stages[0].ctx.inf
    for stage in stages[:-1]:
        yield stage, -inf, stage.look.low
        yield stage, stage.look.high, inf
    yield stages[-1], -inf, inf


def _expect(ranges, truth, fn):
    """Over the trials that end in these ranges: the mean of each entry of fn(stage, estimate), and of its size."""

    def cell(stage, middle, width):
        ctx, se = stage.ctx, stage.ctx.sqrt(stage.look.var)
        points = [middle + offset for offset in stage.rule(width)[0]]
        weights = list(map(mul, stage.passed(middle, width), (bell((y - truth) / se) / se for y in points)))
        columns = list(zip(*(fn(stage, y) for y in points), strict=True))
        return [(ctx.fdot(weights, column), ctx.fdot(weights, map(abs, column))) for column in columns]

    def added(rows):
        return [tuple(map(sum, zip(*column, strict=True))) for column in zip(*rows, strict=True)]

    def refined(stage, middle, width, whole, depth=0):
        places = [(stage, middle + side * width / 4, width / 2) for side in (-1, 1)]
        halves = [cell(*place) for place in places]
        rows = zip(added(halves), whole, rough, strict=True)
        if all(abs(new - old) * 10**stage.digits <= max(size, total) for (new, size), (old, _), (_, total) in rows):
            return added(halves)
        if depth > 40:
            raise NotConverged("the posterior turns too sharply with the estimate")
        return added([refined(*place, half, depth + 1) for place, half in zip(places, halves, strict=True)])

    places = []
    for stage, a, b in ranges:
        if a < b:
            ctx, nearest = stage.ctx, min(max(truth, a), b)
            reach = ctx.sqrt((nearest - truth) ** 2 + 5 * (stage.digits + 3) * stage.look.var)
            a, b = max(a, truth - reach), min(b, truth + reach)
            cells = int(ctx.ceil((b - a) / (CELL * stage.unit)))
            places += [(stage, a + (i + 0.5) * (b - a) / cells, (b - a) / cells) for i in range(cells)]
    wholes = [cell(*place) for place in places]
    rough = added(wholes)
    return added([refined(*place, whole) for place, whole in zip(places, wholes, strict=True)])


def bias_and_mse(budget, prior, stages, truth):
    """The bias, the scale of its error, and the mean squared error."""
    ctx, rows = budget.ctx, {}
    for stage in stages if prior else []:
        var = stage.look.var
        found = [(c, 1 / ctx.sqrt(c.var + var)) for c in components(budget, prior, var, truth)]
        rows[stage] = [(c.weight * rate, c.mean, rate, var * rate) for c, rate in found]

    def errors(stage, y):
        error = y - truth
        if prior:
            scores = [(y - mean) * rate for _, mean, rate, _ in rows[stage]]
            weights = [row[0] * bell(score) for row, score in zip(rows[stage], scores, strict=True)]
            shifts = [row[3] * score for row, score in zip(rows[stage], scores, strict=True)]
            error -= ctx.fdot(weights, shifts) / ctx.fsum(weights)
        return error, error**2

    (bias, scale), (mse, _) = _expect(_endings(stages), truth, errors)
    return bias, scale, mse


def coverage(budget, prior, stages, truth, level):
    """At each look, the interval holds the truth for one range of estimates."""
    covering = {
        stage: [critical(budget, prior, stage.look.var, truth, (1 + side * level) / 2)[0] for side in (1, -1)]
        for stage in stages
    }
    ranges = [(stage, max(a, covering[stage][0]), min(b, covering[stage][1])) for stage, a, b in _endings(stages)]
    found = _expect(ranges, truth, lambda stage, y: (1,))
    return found[0][0] if found else budget.ctx.zero
