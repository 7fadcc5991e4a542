"""Adaptive Gauss-Legendre quadrature over the real line, with a search for peaks first.

Panels are dyadic, so different integrands share nodes. The search compares binary exponents, which never underflow:
a peak far narrower than the grid still shows as a local maximum of the samples.
"""

import math
from bisect import bisect_left, bisect_right
from functools import cache
from itertools import pairwise

from .precision import NotConverged

ORDERS = (2, 3, 5, 7, 10, 13, 17, 21, 26, 32, 39, 47, 56, 66, 78, 92, 108, 126)
NOTHING = -(1 << 10000)  # the exponent of 0
MARGIN = 5  # bits, because the errors of the panels add up


@cache
def _legendre_fixed(n, bits):
    one, rule = 1 << bits, []
    for i in range((n + 1) // 2):
        x = int(math.cos(math.pi * (i + 0.75) / (n + 0.5)) * 2**53) << (bits - 53)
        step = one
        while abs(step) > 1 << 16:
            previous, value = one, x
            for k in range(2, n + 1):
                previous, value = value, ((2 * k - 1) * (x * value >> bits) - (k - 1) * previous) // k
            gap = one - (x * x >> bits)
            slope = (n * (previous - (x * value >> bits)) << bits) // gap
            step = (value << bits) // slope
            x -= step
        weight = (2 << 4 * bits) // (gap * slope * slope)
        rule += [(0, weight)] if 2 * i + 1 == n else [(x, weight), (-x, weight)]
    return rule


@cache
def _legendre(ctx, n):
    bits = 256 * (ctx.prec // 256 + 1) + 64
    return [(ctx.mpf((x, -bits)), ctx.mpf((w, -bits))) for x, w in _legendre_fixed(n, bits)]


def nodes(ctx, a, b, n):
    """The (point, weight) pairs of the n-point rule on [a, b]."""
    half = (ctx.mpf(b) - a) / 2
    middle = half + a
    return [(middle + half * x, half * w) for x, w in _legendre(ctx, n)]


def _exponent(x):
    _, mantissa, exponent, length = x._mpf_
    return exponent + length if mantissa else NOTHING


def _log_width(a, b):
    width = b - a
    return math.frexp(width)[1] if isinstance(width, float) else _exponent(width)


def _middle(a, b):
    middle = (a + b) / 2
    if not a < middle < b:
        raise NotConverged("a feature of the integrand is too narrow to resolve")
    return middle


class Quadrature:
    """Integrates a vector.

    point(u) gives the integrand roughly; panel(a, b, n, bits) gives the n-point rule's sums.
    goals[i] = (digits, j) asks for entry i to `digits` relative to the integral of entry j. Entries with j == i must
    be positive, and guide the search. Entries past the end of `goals` are carried unchecked.
    marks are (position, width) pairs: panels shrink to that width there.
    """

    def __init__(self, ctx, point, panel, goals, marks, start=-math.inf, stop=math.inf):
        self.ctx, self.point, self.panel = ctx, point, panel
        self.goals = [(math.ceil(3.33 * digits) + MARGIN, j) for digits, j in goals]
        self.guides = [i for i, (_, j) in enumerate(goals) if i == j]
        self.bits = {j: max(bits for bits, k in self.goals if k == j) for j in self.guides}
        self.seen = {}
        self.accepted = []
        self.edges = self._lay_out(marks, start, stop)
        self._climb_peaks()

    def _sample(self, u):
        if u not in self.seen:
            values = self.point(u)
            self.seen[u] = {j: _exponent(values[j]) for j in self.guides}
        return self.seen[u]

    def _lay_out(self, marks, start, stop):
        unit = min(width for _, width in marks)
        reach = [position + side * width for position, width in marks for side in (-1, 1)]
        edges = [0 * unit]

        def fill(a, b):
            if b <= start or a >= stop:
                return
            if any(b - a > max(width, 2 * (a - position), 2 * (position - b)) for position, width in marks):
                middle = _middle(a, b)
                fill(a, middle)
                fill(middle, b)
                return
            inner = [a + (b - a) * k / 4 for k in (1, 2, 3)] if b - a <= unit else []
            edges.extend((a, b))
            for u in (a, b, *inner):
                self._sample(min(max(u, start), stop))

        ends = {}
        for side in (-1, 1):
            ends[side] = side * unit
            fill(*sorted((0 * unit, ends[side])))
            while side * ends[side] < max(side * u for u in reach):
                fill(*sorted((ends[side], 2 * ends[side])))
                ends[side] *= 2
        for side, limit in ((-1, start), (1, stop)):
            while side * ends[side] < side * limit and not self._died_out(side):
                if _log_width(0 * unit, abs(ends[side]) / unit) > 4000 or abs(ends[side]) == math.inf:
                    raise NotConverged("the integrand does not decay")
                fill(*sorted((ends[side], 2 * ends[side])))
                ends[side] *= 2
        return sorted({min(max(u, start), stop) for u in edges})

    def _died_out(self, side):
        points = sorted(self.seen)
        last, before = (points[-1], points[-2]) if side > 0 else points[:2]
        width = _log_width(points[0], points[-1])
        for j in self.guides:
            end = self.seen[last][j]
            top = max(sizes[j] for sizes in self.seen.values())
            if end > NOTHING and (end >= self.seen[before][j] or end + width + 20 > top - self.bits[j]):
                return False
        return True

    def _climb_peaks(self):
        """Bisect beside every local maximum until it is resolved, then bound each integral from below."""
        while True:
            self.points = points = sorted(self.seen)
            steep = set()
            for j in self.guides:
                sizes = [self.seen[u][j] for u in points]
                for i, size in enumerate(sizes):
                    beside = [k for k in (i - 1, i + 1) if 0 <= k < len(sizes)]
                    if all(sizes[k] <= size for k in beside) and any(sizes[k] < size - 8 for k in beside):
                        steep.update(min(i, k) for k in beside)
            if not steep:
                break
            if len(points) > 20000:
                raise NotConverged("the peaks of the integrand cannot be resolved")
            for i in steep:
                self._sample(_middle(points[i], points[i + 1]))
        cells = [(self.seen[a], self.seen[b], _log_width(a, b)) for a, b in pairwise(points)]
        self.floor = {j: max(min(a[j], b[j]) + width for a, b, width in cells) for j in self.guides}

    def _demand(self, a, b):
        """The bits that [a, b] must supply, and whether the integrand is too steep there for one rule."""
        inside = self.points[bisect_right(self.points, a) : bisect_left(self.points, b)]
        samples = [self._sample(u) for u in (a, b, *inside)]
        need, steep = 0, False
        for j in self.guides:
            sizes = [sample[j] for sample in samples]
            bits = max(sizes) + _log_width(a, b) - self.floor[j] + self.bits[j]
            if max(sizes) > NOTHING and bits > 0:
                need = max(need, bits)
                steep = steep or max(sizes) - min(sizes) > bits / 2 + 30
        return need, steep

    def _agree(self, coarse, fine):
        return all(
            _exponent(coarse[i] - fine[i]) <= max(self.floor[j] - bits, NOTHING)
            for i, (bits, j) in enumerate(self.goals)
        )

    def _settle(self, a, b, need):
        """The sums over [a, b], if two rules agree on them."""
        first = min(bisect_left(ORDERS, need / 5.5), len(ORDERS) - 4)
        coarse = self.panel(a, b, ORDERS[first], need + 6)
        for n in ORDERS[first + 1 : first + 4]:
            fine = self.panel(a, b, n, need + 6)
            if self._agree(coarse, fine):
                self.accepted.append((a, b, n))
                return fine
            coarse = fine
        return None

    def total(self):
        pending, sums = list(pairwise(self.edges)), []
        for _ in range(5000):
            if not pending:
                if not sums:
                    return [self.ctx.zero for _ in self.point(self.edges[0])]
                return [self.ctx.fsum(column) for column in zip(*sums, strict=True)]
            a, b = pending.pop()
            need, steep = self._demand(a, b)
            if not need:
                continue
            if not steep and (settled := self._settle(a, b, need)):
                sums.append(settled)
            else:
                middle = _middle(a, b)
                pending += [(a, middle), (middle, b)]
        raise NotConverged("the quadrature has not converged")
