"""Outputs that depend on the whole shape of the density: the mode, the shortest interval, the information."""

import math
from bisect import bisect_left
from itertools import pairwise

from .continuum import Continuum
from .gaussian import DOUBLE_BITS, Normal, bell, probit
from .precision import NotConverged
from .quadrature import Quadrature, nodes
from .roots import solve

ROUGH = 8  # digits of a search's first pass


def _probes(mixture):
    return [c for part in mixture.live for c in ([part] if isinstance(part, Normal) else part.probes())]


def _grid(mixture, reach, span=None):
    """Points a quarter of an sd apart within `reach` sd of each component, and the smallest sd.

    With `span`, each component is followed further, until it is as low as one with that sd would be at `reach`.
    """
    probes = sorted(_probes(mixture), key=lambda c: c.sd)
    grid = []
    for c in probes:
        steps = math.ceil(4 * math.sqrt(reach**2 + (2 * mixture.ctx.ln(span / c.sd) if span else 0)))
        for k in range(-steps, steps + 1):
            x = c.mean + c.sd * k / 4
            i = bisect_left(grid, x)
            if all(abs(x - other) > c.sd / 8 for other in grid[max(i - 1, 0) : i + 1]):
                grid.insert(i, x)
    return grid, probes[0].sd


def _lowest_best(budget, candidates):
    """Of (cost, position, ...) rows, the cheapest; on a tie the lowest."""
    best = min(row[0] for row in candidates)
    return min((row for row in candidates if row[0] - best <= 10 * budget.tolerance * abs(best)), key=lambda r: r[1])


def mode(mixture):
    """The highest mode, and the scale of its error."""
    ctx, budget = mixture.ctx, mixture.budget
    if mixture.centre is not None:
        return mixture.centre, ctx.zero
    sketch = mixture.sketch
    # At the highest mode some component is at 1/n of its own height or more, so it is within a few sd.
    grid, unit = _grid(sketch, 4)
    digits = 12 if mixture.continuous else ctx.dps - 8

    def look(x):
        return sketch.local(x, digits, tails=False, slopes=True)

    def inflection(a, b, rising):
        for _ in range(40):
            middle = (a + b) / 2
            a, b = (middle, b) if (look(middle).bend > 0) == rising else (a, middle)
        return a

    table = {x: look(x) for x in grid}
    top = max(here.density for here in table.values())
    for a, b in pairwise(grid):
        # Two modes about to merge can share a cell, but then an inflection lies between them and the antimode.
        left, right = table[a], table[b]
        shallow = min(abs(left.slope), abs(right.slope)) < (b - a) * max(abs(left.bend), abs(right.bend))
        if left.bend * right.bend < 0 and shallow and left.density > top / 2:
            x = inflection(a, b, left.bend > 0)
            table[x] = look(x)

    def descent(source):
        def fn(x, digits):
            here = source.local(x, digits + 2, tails=False, slopes=True)
            return -here.slope * width / here.density, -here.bend * width / here.density

        return fn

    candidates = []
    for a, b in pairwise(sorted(table)):
        if table[a].slope > 0 >= table[b].slope and max(table[a].density, table[b].density) > top / 2:
            width = max(unit, 4 * (b - a))
            x, slope = solve(ctx, descent(sketch), b, digits, width, a, b, ramp=False)
            if mixture.continuous:
                x, slope = solve(ctx, descent(mixture), x, budget.goal, width / 64)
            candidates.append((x, 1 / slope if mixture.continuous else width))
    if len(candidates) == 1:
        return candidates[0]
    return _lowest_best(budget, [(-mixture.density(x), x, scale) for x, scale in candidates])[1:]


def _partner(mixture, here, level, guess, unit, digits, side=1):
    """The other end, above (side 1) or below (-1), of the interval of mass `level` with one end `here`; or None."""
    ctx = mixture.ctx
    zero = ctx.zero
    limit = here._replace(whole=ctx.one if side > 0 else zero, gained=zero, lacking=zero, density=zero)
    room = mixture.excess(limit, level, here) if side > 0 else mixture.excess(here, level, limit)
    if room[0] <= 0:
        return None

    def fn(x, digits):
        return mixture.excess(mixture.local(x, digits), side * level, here)

    return solve(ctx, fn, guess, digits, unit)[0]


def _balance(mixture, level, lower, upper, unit, goal, low=None, high=None, extra=0):
    """Slide the interval until its ends have equal density. Returns its width, its ends and their error scale.

    The lower end stays between `low` and `high`. The mass is matched to `extra` more digits than the densities.
    """
    ctx = mixture.ctx
    last = [lower, upper, 1]

    def fn(x, digits):
        start = mixture.local(x, digits + 1 + extra, slopes=True)
        guess = last[1] + (x - last[0]) * min(last[2], 4)
        other = _partner(mixture, start, level, guess, unit, digits + 1 + extra)
        if other is None:
            return ctx.inf, ctx.zero
        end = mixture.local(other, digits + 1, tails=False, slopes=True)
        ratio = start.density / end.density
        last[:] = x, other, ratio
        return ctx.ln(ratio), start.slope / start.density - ratio * end.slope / end.density

    lower, slope = solve(ctx, fn, lower, goal, unit, low, high)
    # The last Newton step can be sqrt(tolerance) long, so the upper end is solved for afresh.
    upper = _partner(mixture, mixture.local(lower, goal + extra), level, last[1] + lower - last[0], unit, goal + extra)
    return upper - lower, lower, upper, 1 / abs(slope) if slope else ctx.inf


def _steepness(sketch, lower, upper):
    """Digits by which an error in the mass grows in the density at `upper`, as on the flank of a narrow component."""
    end = sketch.local(upper, ROUGH, tails=False, slopes=True)
    return int(sketch.ctx.log10(1 + (upper - lower) * abs(end.slope) / end.density))


def shortest(mixture, level):
    """The ends of the shortest interval of mass `level`, and the scale of their error."""
    ctx, budget = mixture.ctx, mixture.budget
    if mixture.centre is not None:
        (lower, scale), (upper, _) = mixture.quantile((1 - level) / 2), mixture.quantile((1 + level) / 2)
        return lower, upper, scale
    sketch = mixture.sketch
    # An end on a narrow component lies far out on its flank, where the density has fallen to that of a broad one.
    probes = _probes(sketch)
    span = max(c.mean + c.sd for c in probes) - min(c.mean - c.sd for c in probes)
    grid, unit = _grid(sketch, 4 + int(-probit((1 - level) / 2)), span)
    digits = ROUGH + max(0, int(-ctx.log10(level)))
    # Such a flank holds very little mass. A sketch of a continuum is in doubles, which have few digits to add.
    extra = min(int(ctx.log10(span / unit)) + 3, 4 if mixture.continuous else math.inf)
    table = [sketch.local(x, digits + extra + 4) for x in grid]
    cdf = [here.whole + here.gained - here.lacking for here in table]

    # Each grid point serves as either end. The table brackets the other end, which rules most of them out.
    padded = [-ctx.inf, *grid, ctx.inf]
    options = []
    for i, x in enumerate(grid):
        cell = max(abs(x - other) for other in grid[max(i - 1, 0) : i + 2])
        for side in (1, -1):
            if 0 < cdf[i] + side * level < 1:
                j = bisect_left(cdf, cdf[i] + side * level)
                near, far = (padded[j], padded[j + 1])[::side]
                options.append((side * (near - x) - cell, side * (far - x), i, side, near, cell))
    bound = min((option[1] for option in options), default=ctx.inf)
    rows = []
    for least, _, i, side, near, cell in options:
        other = _partner(sketch, table[i], level, near, cell, digits + extra, side) if least <= bound else None
        if other is not None:
            imbalance = side * (table[i].density - sketch.local(other, digits, tails=False).density)
            rows.append((*sorted((grid[i], other)), imbalance))
    # Sorted by midpoint: on a plateau one end stands still while the other moves.
    rows.sort(key=lambda row: row[0] + row[1])
    if not rows:
        raise NotConverged("no interval of that mass was found on the grid")

    # The width falls while the lower end has the lower density, so a minimum is a change of sign.
    # Each search is held to its bracket, or it could step over a narrow component and settle in another minimum.
    starts = [(a, *sorted((a[0], b[0]))) for a, b in pairwise(rows) if a[2] < 0 <= b[2]]
    starts += [(rows[0], None, None)] * (rows[0][2] >= 0) + [(rows[-1], None, None)] * (rows[-1][2] < 0)
    found = [_balance(sketch, level, *row[:2], unit / 4, digits, low, high, extra) for row, low, high in starts]
    best = min(row[0] for row in found)
    goal = budget.goal + digits - ROUGH
    close = [(a, b) for width, a, b, _ in found if width < best * 1.001]
    found = [_balance(mixture, level, a, b, unit / 64, goal, extra=_steepness(sketch, a, b)) for a, b in close]
    _, lower, upper, scale = _lowest_best(budget, found)
    if scale > 10**budget.digits * (upper - lower + unit):
        # As between two distant copies of one component, at a level equal to their weight.
        raise NotConverged("a whole range of intervals is shortest to within the working precision")
    return lower, upper, scale


def _frozen(part, goal):
    """A finite mixture that matches a continuum's density wherever that adds to the information."""
    probes = part.probes()
    points = [c.mean + k * c.sd for c in probes[:: len(probes) // 4 + 1] for k in (-3, 1.5)]
    points += [probes[0].mean + probes[0].sd * 10**k for k in range(1, goal // 2)]

    def fn(c, bits):
        # A component adds information by its own precision, and dilutes the others' by its height.
        size = 1 / c.var + 1 / (c.sd * part.typical.sd)
        return size, *(size * bell(z, bits) if abs(z := (x - c.mean) / c.sd) < 50 else 0 * z for x in points)

    return part.freeze(fn, [(goal, 0)] * (1 + len(points)))


def information(mixture):
    """E[-(log p)''], which by parts is the integral of p'^2 / p."""
    ctx, budget = mixture.ctx, mixture.budget
    if mixture.single:
        return 1 / mixture.single.var
    origin, unit = mixture.typical.mean, mixture.typical.sd
    parts = [c for p in mixture.live for c in (_frozen(p, budget.goal) if isinstance(p, Continuum) else [p])]
    rows = [(c.weight * unit / c.sd / mixture.mass, (c.mean - origin) / unit, unit / c.sd) for c in parts]
    # Hundreds of nodes at hundreds of points: doubles take the terms that need few digits.
    rough = [[float(value) for value in row] for row in rows] if mixture.continuous else None

    def at(x, bits):
        exact, density, slope, bound = rows, 0.0, 0.0, 0.0
        if rough:
            t = float(x)
            scores = [(t - mean) * rate for _, mean, rate in rough]
            terms = [row[0] * math.exp(-z * z / 2) / math.sqrt(math.tau) for row, z in zip(rough, scores, strict=True)]
            small = sum(terms) * 2.0 ** (DOUBLE_BITS + 4 - bits)
            exact = []
            for row, (_, _, rate), z, term in zip(rows, rough, scores, terms, strict=True):
                if term > small:
                    exact.append(row)
                else:
                    density, slope = density + term, slope + term * z * rate
                bound += term * (1 + z * z) * rate * rate
        density, slope, bound = ctx.mpf(density), ctx.mpf(slope), ctx.mpf(bound)
        for height, mean, rate in exact:
            z = (x - mean) * rate
            term = height * bell(z, bits + 8)
            density, slope = density + term, slope + term * z * rate
            if not rough:
                bound += term * (1 + z * z) * rate * rate
        # By Cauchy-Schwarz `bound` is above the integrand, and unlike the integrand it has no zeros.
        return bound, slope * slope / density if density else density

    def panel(a, b, n, bits):
        points, weights = zip(*nodes(ctx, a, b, n), strict=True)
        return [ctx.fdot(weights, column) for column in zip(*(at(x, bits) for x in points), strict=True)]

    marks = [((c.mean - origin) / unit, ctx.ldexp(2, ctx.mag(c.sd / unit))) for c in _probes(mixture)]
    goals = [(1, 0), (budget.goal, 0)]
    half = mixture.centre is not None
    limits = {"start": ctx.zero} if half else {}
    bound, value = Quadrature(ctx, lambda x: at(x, 20), panel, goals, marks, **limits).total()
    budget.lose(bound / value)
    return (2 if half else 1) * value / unit**2
