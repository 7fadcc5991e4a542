"""A continuum of weighted normals, indexed by u, the log of the variance added to the history's."""

import math
from functools import cached_property

from .quadrature import Quadrature, nodes

WIDTH = 4.0  # of a panel in u, where every factor of the integrand turns on a scale of about 1


def log_marks(*variances):
    return [float(v.context.ln(v)) for v in variances if v and v.context.isfinite(v)]


class Continuum:
    """`source` maps u to a Normal, or is a (parent, change) pair. `marks` are where the integrand turns."""

    def __init__(self, budget, source, marks, factor=1, mass=None):
        self.budget, self.ctx = budget, budget.ctx
        self.source, self.marks, self.factor = source, marks, factor
        self._points, self._panels = {}, {}
        if mass is not None:
            self.mass = mass

    def point(self, u):
        if u not in self._points:
            if callable(self.source):
                self._points[u] = self.source(self.ctx.mpf(u))
            else:
                parent, change = self.source
                self._points[u] = change(parent.point(u))
        return self._points[u]

    def panel(self, a, b, n):
        if (a, b, n) not in self._panels:
            if callable(self.source):
                found = [self.source(u).scaled(w) for u, w in nodes(self.ctx, a, b, n)]
            else:
                parent, change = self.source
                found = [change(c) for c in parent.panel(a, b, n)]
            self._panels[a, b, n] = [c for c in found if c.weight]
        return self._panels[a, b, n]

    def map(self, change, marks=(), keeps_mass=False):
        mass = self.mass if keeps_mass else None
        return Continuum(self.budget, (self, change), [*self.marks, *marks], self.factor, mass)

    def scaled(self, factor):
        copy = Continuum(self.budget, self.source, self.marks, self.factor * factor, self.mass * factor)
        copy._points, copy._panels = self._points, self._panels
        return copy

    def _quadrature(self, fn, goals, marks, **limits):
        def point(u):
            c = self.point(u)
            return [c.weight * value for value in fn(c, 20)] if c.weight else [c.weight] * len(goals)

        def panel(a, b, n, bits):
            found = self.panel(a, b, n)
            weights = [c.weight for c in found]
            return [self.ctx.fdot(weights, column) for column in zip(*(fn(c, bits) for c in found), strict=True)]

        marks = {(float(round(u)), WIDTH) for u in (*self.marks, *marks)}
        return Quadrature(self.ctx, point, panel, goals, marks, **limits)

    def integrate(self, fn, goals, at=None):
        """The integral of weight x fn(component, bits). `at` is the theta that fn looks at, if any."""
        marks = [] if at is None else log_marks((at - self.typical.mean) ** 2 + self.typical.var)
        return [self.factor * value for value in self._quadrature(fn, goals, marks).total()]

    def tail(self, u, side, digits):
        """The mass below (side -1) or above (side 1) u, and the density at u."""
        limit = {"stop" if side < 0 else "start": u}
        (mass,) = self._quadrature(lambda c, bits: (1,), [(digits, 0)], [u], **limit).total()
        return self.factor * mass, self.factor * self.point(u).weight

    def freeze(self, fn, goals):
        """The finite mixture that a rule good enough for fn makes of this continuum."""
        quadrature = self._quadrature(fn, goals, [])
        quadrature.total()
        return [c.scaled(self.factor) for panel in quadrature.accepted for c in self.panel(*panel)]

    @cached_property
    def mass(self):
        return self.integrate(lambda c, bits: (1,), [(self.budget.goal, 0)])[0]

    @cached_property
    def peak(self):
        points = self._quadrature(lambda c, bits: (1,), [(1, 0)], []).points
        return max(points, key=lambda u: self.point(u).weight)

    @property
    def typical(self):
        return self.point(self.peak)

    def probes(self):
        """Components that span those carrying weight or density, for laying grids over theta."""
        found = self.freeze(lambda c, bits: (1, 1 / c.sd), [(5, 0), (5, 1)])
        heaviest, tallest = max(c.weight for c in found), max(c.weight / c.sd for c in found)
        found = [c for c in found if c.weight > 1e-5 * heaviest or c.weight / c.sd > 1e-5 * tallest]
        found.sort(key=lambda c: c.sd)
        kept = []
        for c in found:
            if c.sd < 1e6 * found[0].sd and not any(c.sd < 2 * k.sd and abs(c.mean - k.mean) < k.sd for k in kept):
                kept.append(c)
        return kept


class Sketch:
    """A continuum frozen in doubles. It tells searches where to start and never supplies a result."""

    def __init__(self, part):
        self.ctx, self.mass, self.typical = part.ctx, part.mass, part.typical
        self._probes = part.probes()
        points = [c.mean + k * c.sd for c in self._probes[:: len(self._probes) // 4 + 1] for k in (-2, 1)]

        def fn(c, bits):
            bells = [math.exp(-(min(abs(float((x - c.mean) / c.sd)), 40) ** 2) / 2) for x in points]
            return 1, 1 / c.sd, *bells

        found = part.freeze(fn, [(7, 0), (7, 1)] + [(7, 0)] * len(points))
        origin = self.typical.mean
        self.rows = [(float(c.weight / self.mass), float(c.mean - origin), min(float(c.sd), 1e100)) for c in found]

    def probes(self):
        return self._probes

    def local(self, x, side):
        """The tail on `side` of x, the density, and its two derivatives."""
        x = min(max(float(x - self.typical.mean), -1e120), 1e120)
        tail = density = slope = bend = 0.0
        for weight, mean, sd in self.rows:
            z = (x - mean) / sd
            term = weight * math.exp(-z * z / 2) / sd / math.sqrt(math.tau)
            tail += weight * math.erfc(side * z / math.sqrt(2)) / 2
            density += term
            slope -= term * z / sd
            bend += term * (z * z - 1) / sd / sd
        return [self.mass * value for value in (tail + 1e-300, density + 1e-300, slope, bend)]
