"""Normal mixtures, roots and quadrature in double precision."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr

MAX_LOG_VARIANCE = 600.0  # leaves room for products before overflow
NEGLIGIBLE = 45.0  # in log units below an integrand's peak


def log_sum(terms):
    top = np.max(terms, initial=-np.inf)
    return top + np.log(np.sum(np.exp(terms - top))) if np.isfinite(top) else top


def log_normal(x, mean, var):
    return -0.5 * ((x - mean) ** 2 / var + np.log(2 * np.pi * var))


def rising_root(function, start, step, tolerance):
    """Zero of an increasing function; NaN where there is none."""
    direction = -1 if function(start) > 0 else 1
    while 0 < step < 1e120:
        end = start + direction * step
        value = direction * function(end)
        if np.isnan(value):
            break
        if value >= 0:
            return brentq(function, start, end, xtol=tolerance, rtol=1e-15, maxiter=1000)
        start, step = end, 4 * step
    return math.nan


def log_variance_grid(log_integrands):
    """Nodes and step of a midpoint rule that resolves every row of `log_integrands(nodes)`.

    The integrands are analytic and vanish at the ends, so halving the step squares the error.
    """
    scan = np.arange(-250, MAX_LOG_VARIANCE + 0.5)
    rows = log_integrands(scan)
    alive = np.flatnonzero(np.any([row > np.nanmax(row) - NEGLIGIBLE for row in rows], axis=0))
    low, high = scan[max(alive[0] - 1, 0)], scan[min(alive[-1] + 1, len(scan) - 1)]
    previous = np.inf
    for step in 0.5 ** np.arange(2, 16):
        nodes = np.arange(low + step / 2, high, step)
        totals = np.array([log_sum(row) for row in log_integrands(nodes)]) + np.log(step)
        # An integrand cut off at the cap converges only as step squared; the caller sums its tail.
        settled = np.abs(totals - previous) < 1e-9 + 1e-15 * np.abs(totals)
        settled |= [row[-1] > np.nanmax(row) - NEGLIGIBLE for row in rows] & np.isfinite(previous)
        if settled.all() or len(nodes) > 50_000:
            break
        previous = totals
    return nodes, step


class Mixture(NamedTuple):
    """Weights are kept twice: the logs survive underflow, the plain values keep ties exact."""

    weights: np.ndarray
    log_weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, weights, means, variances):
        weights, means, variances = np.broadcast_arrays(np.array(weights, float, ndmin=1), means, variances)
        weights = weights / math.fsum(weights)
        return cls(weights, np.log(weights), means, variances)

    @classmethod
    def of_logs(cls, log_weights, means, variances):
        log_weights, means, variances = np.broadcast_arrays(log_weights - np.max(log_weights), means, variances)
        log_weights = log_weights - log_sum(log_weights)
        return cls(np.exp(log_weights), log_weights, means, variances)

    @property
    def size(self):
        return len(self.weights)

    def select(self, keep):
        return Mixture(*(column[keep] for column in self))

    def flipped(self):
        return self._replace(means=-self.means)

    def widened(self, var):
        return self._replace(variances=self.variances + var)

    def blend(self, share, other):
        return Mixture(
            np.append(share * self.weights, (1 - share) * other.weights),
            np.append(np.log(share) + self.log_weights, np.log1p(-share) + other.log_weights),
            np.append(self.means, other.means),
            np.append(self.variances, other.variances),
        )

    def average(self, values):
        return np.sum(self.weights * values, where=self.weights != 0)

    def mean(self):
        anchor = self.means[np.argmax(self.weights)]
        return anchor + self.average(self.means - anchor)

    def var(self):
        return self.average(self.variances + (self.means - self.mean()) ** 2)

    def log_density(self, x):
        return log_sum(self.log_weights + log_normal(x, self.means, self.variances))

    def log_cdf_terms(self, x):
        return self.log_weights + log_ndtr((x - self.means) / np.sqrt(self.variances))

    def log_cdf(self, x):
        below = log_sum(self.log_cdf_terms(x))
        return below if below < -0.5 else np.log1p(-np.exp(log_sum(self.flipped().log_cdf_terms(-x))))

    def excess(self, x, p):
        """Has the sign of cdf(x) - p, even on the plateau between distant modes."""
        z = (x - self.means) / np.sqrt(self.variances)
        passed = z > 0
        plateau = math.fsum([*self.weights[passed].tolist(), -p])
        if plateau == 0:
            tails = self.log_weights + log_ndtr(-np.abs(z))
            return np.tanh(log_sum(tails[~passed]) - log_sum(tails[passed]))
        return plateau - np.sum(self.weights * np.where(passed, 1, -1) * ndtr(-np.abs(z)))

    def quantile(self, p, tolerance=None):
        live = self.select(~(self.weights < 1e-25 * p))
        step = np.sqrt(live.variances.min())
        start = live.means[np.argmax(live.weights)]
        return rising_root(lambda x: live.excess(x, p), start, step, tolerance or 1e-15 * step)
