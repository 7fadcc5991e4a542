"""The standard normal, and one weighted normal component."""

import math
from functools import cached_property
from statistics import NormalDist

from mpmath import libmp

from .precision import NotConverged

DOUBLE_BITS = 40  # what a double keeps of exp(-z^2 / 2) for |z| < 26
HUGE = 2200  # beyond 2^HUGE sd even the exponent of the density is too long to work with


def _size(z):
    return z._mpf_[2] + z._mpf_[3]


def bell(z, bits=None):
    """The standard normal density, to `bits` bits or else to working precision."""
    ctx = z.context
    if _size(z) > HUGE:
        return ctx.zero
    if bits and bits <= DOUBLE_BITS and abs(x := float(z)) < 26:
        return ctx.mpf(math.exp(-x * x / 2) / math.sqrt(math.tau))
    exponent = libmp.mpf_shift(libmp.mpf_neg(libmp.mpf_mul(z._mpf_, z._mpf_)), -1)
    return ctx.make_mpf(libmp.mpf_exp(exponent, bits or ctx.prec)) / ctx.root_two_pi


def below(z, bits=None):
    """P(Z < z), right in relative terms."""
    ctx = z.context
    if bits and bits <= DOUBLE_BITS and (x := float(z)) > -26:
        return ctx.mpf(math.erfc(-x / math.sqrt(2)) / 2)
    if _size(z) > 200:  # mpmath's erfc overflows a float on the way
        if z > 0:
            return ctx.one
        term = total = ctx.one
        for k in range(1, ctx.prec // 300 + 2):
            term *= (1 - 2 * k) / (z * z)
            total += term
        return bell(z, bits) * total / -z
    return ctx.make_mpf(libmp.mpf_shift(libmp.mpf_erfc((z * -ctx.root_half)._mpf_, bits or ctx.prec), -1))


def probit(p):
    ctx = p.context
    if p >= 0.5:
        return ctx.zero if p == 0.5 else -probit(1 - p)
    z = ctx.mpf(NormalDist().inv_cdf(float(p))) if p > 1e-300 else -ctx.sqrt(-2 * ctx.ln(p))
    for _ in range(100):
        tail = below(z)
        step = ctx.ln(tail / p) * tail / bell(z)
        z -= step
        if step * step < ctx.eps:
            return z
    raise NotConverged("normal quantile")


class Normal:
    """`weight` x N(mean, var). `hyper` is the state of the hyperparameter that gave it, if any."""

    def __init__(self, weight, mean, var, hyper=None):
        self.weight, self.mean, self.var, self.hyper = weight, mean, var, hyper

    @cached_property
    def sd(self):
        return self.var.context.sqrt(self.var)

    def observe(self, y, var):
        """Multiply by N(y; theta, var) and complete the square. The weight takes the factor left over."""
        total = self.var + var
        root = total.context.sqrt(total)
        mean = y if y == self.mean else (self.mean * var + y * self.var) / total
        return Normal(self.weight * bell((y - self.mean) / root) / root, mean, self.var * var / total, self.hyper)

    def widen(self, var):
        return Normal(self.weight, self.mean, self.var + var, self.hyper)

    def scaled(self, factor):
        return Normal(self.weight * factor, self.mean, self.var, self.hyper)

    # A mixture treats a single normal and a continuum of them alike, through the members below.

    @property
    def mass(self):
        return self.weight

    @property
    def typical(self):
        return self

    def map(self, change, marks=(), keeps_mass=False):
        return change(self)

    def integrate(self, fn, goals, at=None):
        return [self.weight * value for value in fn(self, math.ceil(3.33 * max(g[0] for g in goals)) + 20)]


class Flat(Normal):
    """The limit of a normal whose variance grows. Its predictive density tends to 0, and so does its weight."""

    def observe(self, y, var):
        return Normal(0 * self.weight, y, var)

    def scaled(self, factor):
        return Flat(self.weight * factor, self.mean, self.var)
