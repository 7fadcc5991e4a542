"""A mixture of normals, finite or not, and its moments, tails and quantiles."""

from collections import namedtuple
from functools import cached_property

from .continuum import Continuum, Sketch, log_marks
from .gaussian import Normal, bell, below, probit
from .precision import Undefined
from .roots import solve_outwards

# The cdf is whole + gained - lacking. Kept apart, the small terms survive on a plateau between distant components.
Local = namedtuple("Local", "whole gained lacking density slope bend")
Moments = namedtuple("Moments", "mean var exp", defaults=(True, True, True))  # which of them are finite


class Mixture:
    """The parts' masses need not sum to 1: after an update they sum to the predictive density."""

    def __init__(self, budget, parts, finite=None, centre=None):
        self.budget, self.ctx = budget, budget.ctx
        self.parts, self.finite = parts, finite or Moments()
        self.live = [p for p in parts if not isinstance(p, Normal) or p.weight]
        self.continuous = any(isinstance(p, Continuum) for p in parts)
        self.single = self.live[0] if len(self.live) == 1 and isinstance(self.live[0], Normal) else None
        if all(isinstance(p, Normal) and p.mean == self.live[0].mean for p in self.live):
            centre = self.live[0].mean
        self.centre = centre  # the mean of every component, if they share one
        self._quantiles = {}

    def observe(self, y, var):
        marks = log_marks(var) if self.continuous else []
        for part in self.live:
            if isinstance(part, Continuum):
                marks += log_marks((y - part.typical.mean) ** 2 + var)
        parts = [part.map(lambda c: c.observe(y, var), marks) for part in self.parts]
        return Mixture(self.budget, parts, centre=y if self.centre == y else None)

    def widen(self, var):
        parts = [part.map(lambda c: c.widen(var), log_marks(var), keeps_mass=True) for part in self.parts]
        return Mixture(self.budget, parts, self.finite, self.centre)

    @cached_property
    def sketch(self):
        if not self.continuous:
            return self
        return Mixture(self.budget, [Sketch(p) if isinstance(p, Continuum) else p for p in self.live])

    @cached_property
    def mass(self):
        return self.ctx.fsum(part.mass for part in self.live)

    @cached_property
    def typical(self):
        return max(self.live, key=lambda part: part.mass).typical

    def integrate(self, fn, goals, at=None):
        rows = [part.integrate(fn, goals, at) for part in self.live]
        return [self.ctx.fsum(column) for column in zip(*rows, strict=True)]

    def expect(self, fn, at=None):
        """The mean over the components of a positive fn(component, bits)."""
        return self.integrate(lambda c, bits: (fn(c, bits),), [(self.budget.goal, 0)], at)[0] / self.mass

    @cached_property
    def mean(self):
        """The mean, and the scale of its error."""
        if not self.finite.mean:
            raise Undefined("the mean is undefined: both tails diverge")
        if self.centre is not None:
            return self.centre, self.ctx.zero
        floor, goal = min(part.typical.var for part in self.live) / 256, self.budget.goal
        goals = [(2, 0), (goal, 0)]
        scale, mean = self.integrate(lambda c, bits: (self.ctx.sqrt(floor + c.mean**2), c.mean), goals)
        return mean / self.mass, scale / self.mass

    @cached_property
    def var(self):
        if not self.finite.var:
            return self.ctx.inf
        mean = self.mean[0]
        return self.expect(lambda c, bits: c.var + (c.mean - mean) ** 2)

    def exp_mean(self):
        if not self.finite.exp:
            return self.ctx.inf
        return self.expect(lambda c, bits: self.ctx.exp(c.mean + c.var / 2))

    def tail(self, x, side):
        """P(theta < x) for side -1, P(theta > x) for side 1."""
        return self.expect(lambda c, bits: below((c.mean - x if side > 0 else x - c.mean) / c.sd, bits), x)

    def density(self, x):
        return self.expect(lambda c, bits: bell((x - c.mean) / c.sd, bits) / c.sd, x)

    def local(self, x, digits, tails=True, slopes=False):
        """The cdf and density at x. Without `slopes`, the density is only good enough to steer by."""
        zero = self.ctx.zero
        whole = gained = lacking = density = slope = bend = zero
        goals = [(digits if slopes else digits // 2 + 2, 0)]
        goals += [(digits, 1)] * tails + [(digits, 1 + tails)] * 2 * slopes
        for part in self.live:
            side = 1 if x > part.typical.mean else -1

            def fn(c, bits, side=side):
                z = (x - c.mean) / c.sd
                values = [bell(z, bits) / c.sd]
                if tails:
                    values.append(below(-z if side > 0 else z, bits))
                if slopes:
                    steepness = values[0] / c.sd
                    values += [steepness, -z * steepness, (z * z - 1) * steepness / c.sd]
                return values

            if isinstance(part, Sketch):
                tail, f, df, ddf = part.local(x, side)
            else:
                values = part.integrate(fn, goals, x)
                f, tail = values[0], values[1] if tails else zero
                df, ddf = values[-2:] if slopes else (zero, zero)
            if side > 0:
                whole, lacking = whole + part.mass, lacking + tail
            else:
                gained += tail
            density, slope, bend = density + f, slope + df, bend + ddf
        return Local(*(value / self.mass for value in (whole, gained, lacking, density, slope, bend)))

    def excess(self, here, p, start=None):
        """A log ratio with the sign of cdf(here) - cdf(start) - p, and its slope in `here`."""
        offset = here.whole - p - (start.whole if start else 0)
        if abs(offset) < 64 * self.ctx.eps * abs(p):
            offset = 0
        over = max(offset, 0) + here.gained + (start.lacking if start else 0)
        under = max(-offset, 0) + here.lacking + (start.gained if start else 0)
        if not over or not under:
            return (self.ctx.inf if over else -self.ctx.inf), self.ctx.zero
        # Exact at the root, and wherever only one of the two terms moves.
        moving = over if not here.lacking else under if not here.gained else None
        if moving is None:
            share = here.gained / (here.gained + here.lacking)
            moving = share * over + (1 - share) * under
        return self.ctx.ln(over / under), here.density / moving

    def quantile(self, p):
        """The quantile, and the scale of its error."""
        if p not in self._quantiles:
            self._quantiles[p] = self._quantile(p)
        return self._quantiles[p]

    def _quantile(self, p):
        if self.centre is not None and p == 0.5:
            return self.centre, self.ctx.zero
        guess = self.typical.mean + self.typical.sd * probit(p)
        if self.single:
            return guess, self.typical.sd
        x, slope = solve_outwards(
            self.ctx, lambda x, digits: self.excess(self.local(x, digits), p), guess, self.typical.sd, self.budget.goal
        )
        return x, 1 / slope
