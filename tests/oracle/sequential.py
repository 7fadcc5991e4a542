"""The chance of stopping at each look, from the joint normal law of the estimates.

Read backwards, the estimates are a random walk that does not involve theta: each is the next one plus independent
noise, whose variance is the difference of theirs. So the chance of having passed every earlier look, given the
estimate at this one, serves every theta and every design prior. It is log-concave, and so is each integrand here.
A sum can therefore end at the first negligible cell, and only a cell at a boundary can be both steep and important.
"""

import math
from collections import namedtuple
from functools import cached_property
from itertools import count
from operator import mul

from .gaussian import bell, below
from .quadrature import nodes

# The trial succeeds below `low` and is futile above `high`. Either may be infinite.
Look = namedtuple("Look", "var low high")
CELL = 4  # the width of a cell, in units of the narrowest normal that shapes the integrand
STEEP = 30  # bits by which an integrand may rise across the cell at a boundary
SUCCESS, FUTILITY = -1, 1


class Stage:
    """One look, which knows the last one before it that could stop the trial."""

    def __init__(self, look, before, digits):
        self.look, self.before, self.digits = look, before, digits
        self.ctx = ctx = look.var.context
        self.earlier = [*before.earlier, before.look] if before else []
        self.noise = ctx.sqrt(before.look.var - look.var) if before else ctx.inf
        self.unit = min(self.noise, ctx.sqrt(look.var))
        self.bits = math.ceil(3.33 * digits)
        self._passed, self._rules, self._kernels = {}, {}, {}

    def rule(self, width):
        """Offsets from the middle of a cell, and their weights."""
        if width not in self._rules:
            self._rules[width] = tuple(
                zip(*sorted(nodes(self.ctx, -width / 2, width / 2, self.digits + 4)), strict=True)
            )
        return self._rules[width]

    def passed(self, middle, width):
        """At each node of a cell: its weight, times the chance that no earlier look stopped, given that estimate."""
        if (middle, width) not in self._passed:
            weights = self.rule(width)[1]
            self._passed[middle, width] = (
                list(map(mul, weights, self._smooth(middle, width))) if self.before else weights
            )
        return self._passed[middle, width]

    @cached_property
    def _grid(self):
        """Cells over the earlier look's region of continuation: an origin, a width, and the range of their indices."""
        _, low, high = self.before.look
        width = CELL * min(self.noise, self.before.unit)
        if high == self.ctx.inf:
            return low, width, 0, math.inf
        if low == -self.ctx.inf:
            return high, width, -math.inf, -1
        cells = int(self.ctx.ceil((high - low) / width))
        return low, (high - low) / cells, 0, cells - 1

    def _smooth(self, middle, width):
        origin, step, first, last = self._grid
        start = min(max(int(self.ctx.floor((middle - origin) / step)), first), last)
        total = [self.ctx.zero] * len(self.rule(width)[0])
        for direction in (1, -1):
            for i in count(start if direction > 0 else start - 1, direction):
                if not first <= i <= last:
                    break
                edges = [side for side, end in ((-1, first), (1, last)) if i == end]
                part = self._from_cell(middle, width, origin + (i + 0.5) * step, step, edges)
                total = [a + b for a, b in zip(total, part, strict=True)]
                if all(self.ctx.mag(part[j]) < self.ctx.mag(total[j]) - self.bits for j in (0, -1)):
                    break
        return total

    def _kernel(self, width, step):
        if (width, step) not in self._kernels:
            targets, sources = self.rule(width)[0], self.before.rule(step)[0]
            shift = self.bits + 60
            rows = [[int(self.ctx.ldexp(bell((a - b) / self.noise, shift), shift)) for b in sources] for a in targets]
            self._kernels[width, step] = rows, shift
        return self._kernels[width, step]

    def _tilts(self, rate, offsets):
        """exp(rate x offset), for offsets that are symmetric about 0."""
        half = [self.ctx.exp(rate * offset) for offset in offsets[: (len(offsets) + 1) // 2]]
        return half + [1 / x for x in reversed(half[: len(offsets) // 2])]

    def _from_cell(self, middle, width, source, step, edges):
        """What one earlier cell adds at each node. exp(-(gap + a - b)^2 / 2) has factors in a, in b and in a - b."""
        ctx = self.ctx
        rate = (middle - source) / self.noise**2
        values = list(map(mul, self.before.passed(source, step), self._tilts(rate, self.before.rule(step)[0])))
        rise = ctx.mag(values[-1]) - ctx.mag(values[0])
        if any(side * rise > STEEP - width * step / self.noise**2 / 2 for side in edges):
            halves = [
                self._from_cell(middle, width, source + side * step / 4, step / 2, [side] * (side in edges))
                for side in (-1, 1)
            ]
            return [a + b for a, b in zip(*halves, strict=True)]
        rows, shift = self._kernel(width, step)
        scale = shift - max(map(ctx.mag, values))
        fixed = [int(ctx.ldexp(value, scale)) for value in values]
        factor = ctx.ldexp(ctx.exp(-rate * (middle - source) / 2) / self.noise, -shift - scale)
        tilts = self._tilts(-rate, self.rule(width)[0])
        return [factor * tilt * sum(map(mul, row, fixed)) for row, tilt in zip(rows, tilts, strict=True)]

    def _beyond(self, side, density, bits, cells=None):
        """The integral of density x the chance of having come this far, outwards from a boundary."""
        ctx, width = self.ctx, CELL * self.unit

        def cell(middle, width, at_edge):
            heights = [density(middle + offset) for offset in self.rule(width)[0]]
            values = list(map(mul, self.passed(middle, width), heights))
            if at_edge and side * (ctx.mag(values[0]) - ctx.mag(values[-1])) > STEEP:
                return sum(cell(middle + half * width / 4, width / 2, half != side) for half in (-1, 1))
            return ctx.fsum(values)

        total = ctx.zero
        for i in count() if cells is None else range(cells):
            part = cell(self._edge(side) + side * (i + 0.5) * width, width, i == 0)
            total += part
            if part <= ctx.ldexp(total, -min(bits, self.bits)):
                break
        return total

    def _edge(self, side):
        return self.look.low if side == SUCCESS else self.look.high

    def stop(self, side, mean, var, bits):
        """The chance of a stop here on `side`, if theta is N(mean, var)."""
        ctx, edge = self.ctx, self._edge(side)
        if ctx.isinf(edge):
            return ctx.zero
        # With no earlier boundary on this side, an estimate far enough out has surely passed every look.
        open_ended = all(ctx.isinf(look.low if side == SUCCESS else look.high) for look in self.earlier)
        sd, cells, rest = ctx.sqrt(var + self.look.var), None, 0
        if open_ended:
            reach = [
                side * ((look.high if side == SUCCESS else look.low) - edge)
                + ctx.sqrt(5 * (self.digits + 2) * (look.var - self.look.var))
                for look in self.earlier
            ]
            cells = int(ctx.ceil(max([0, *reach]) / (CELL * self.unit)))
            rest = below(side * (mean - edge) / sd - cells * CELL * self.unit / sd)
        return rest + self._beyond(side, lambda y: bell((y - mean) / sd, bits + 10), bits, cells) / sd

    def false_success(self, null, mean, var, bits):
        """The chance that theta, which is N(mean, var), is above `null` and that the trial succeeds here."""
        ctx = self.ctx
        if ctx.isinf(self.look.low):
            return ctx.zero
        sd, share = ctx.sqrt(var + self.look.var), var / (var + self.look.var)
        spread = ctx.sqrt(share * self.look.var)

        def density(y):
            return bell((y - mean) / sd, bits + 10) * below((mean - null + share * (y - mean)) / spread, bits)

        return self._beyond(SUCCESS, density, bits) / sd


def stages(looks, digits):
    found, before = [], None
    for look in looks:
        found.append(Stage(look, before, digits))
        if look.var.context.isfinite(look.low) or look.var.context.isfinite(look.high):
            before = found[-1]
    return found


def still_to_come(looks, estimate, var):
    """The later looks as a trial of their own, whose estimates come from the new information alone."""
    later = []
    for look in looks:
        added = 1 / look.var - 1 / var
        later.append(Look(1 / added, *((edge / look.var - estimate / var) / added for edge in look[1:])))
    return later
