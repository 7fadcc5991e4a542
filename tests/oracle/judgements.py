"""The normal whose cdf is nearest, in least squares, to judged probabilities.

The minimum is always attained. As the sd falls to 0, the cdf passes through at most one judgement and leaves each of
the others further behind. As it grows, the cdf becomes a constant, which any slight slope improves on.
"""

import math
from collections import namedtuple
from functools import lru_cache
from itertools import combinations, pairwise
from types import SimpleNamespace

from .gaussian import bell, below, probit
from .precision import Budget, NotConverged

# A normal as its z-score, z + slope x (log hr - log hr of the judgement `anchor`). It keeps the digits of a narrow fit.
Line = namedtuple("Line", "anchor z slope")
Fit = namedtuple("Fit", "mean sd squares")

DOUBLES = SimpleNamespace(
    below=lambda z: math.erfc(-z / math.sqrt(2)) / 2,
    bell=lambda z: math.exp(-z * z / 2) / math.sqrt(math.tau),
    fsum=math.fsum,
)
SLOPE_RATIO, Z_STEP, Z_REACH = 1.25, 0.25, 3  # the grid of the search
PAIR_STARTS, POLISHED = 100, 6


class Squares:
    """The sum of squares in one arithmetic. gaps[k][j] is log(hr_j / hr_k), and q is 1 - p."""

    def __init__(self, arithmetic, gaps, p, q):
        self.arithmetic, self.gaps, self.p, self.q = arithmetic, gaps, p, q

    def scores(self, line):
        return [line.z + line.slope * gap for gap in self.gaps[line.anchor]]

    def _residuals(self, line):
        """Each as a constant and a tail."""
        tail = self.arithmetic.below
        return [
            (-p, tail(z)) if z < 0 else (q, -tail(-z))
            for z, p, q in zip(self.scores(line), self.p, self.q, strict=True)
        ]

    def terms(self, line):
        """The constant of a judgement far from the fit is a term of its own, so that it cancels in a comparison."""
        terms = []
        for constant, tail in self._residuals(line):
            far = abs(tail) < abs(constant) / 2
            terms += [constant * constant, tail * (2 * constant + tail)] if far else [(constant + tail) ** 2]
        return terms

    def total(self, line):
        return self.arithmetic.fsum(self.terms(line))

    def excess(self, terms, others):
        return self.arithmetic.fsum(terms + [-term for term in others])

    def _step(self, line):
        """Newton's step in (z, slope) where the sum is convex, else Gauss and Newton's; None on a plateau."""
        rows = [
            (gap, z, constant + tail, self.arithmetic.bell(z))
            for gap, z, (constant, tail) in zip(
                self.gaps[line.anchor], self.scores(line), self._residuals(line), strict=True
            )
        ]
        by_z, by_slope = (sum(r * f * gap**k for gap, _, r, f in rows) for k in (0, 1))
        for curved in (1, 0):
            a, b, c = (sum(f * (f - curved * r * z) * gap**k for gap, z, r, f in rows) for k in (0, 1, 2))
            if a > 0 and (rest := c - b / a * b) > 0:
                slope = (b / a * by_z - by_slope) / rest
                return -(by_z + b * slope) / a, slope
        return None

    def descend(self, line, tolerance):
        """The line at the foot of the hill, and whether its last step was within the tolerance."""
        for _ in range(200):
            anchor, z = min(enumerate(self.scores(line)), key=lambda item: abs(item[1]))
            line = Line(anchor, z, line.slope)
            if not (step := self._step(line)) or not (size := abs(step[0]) + abs(step[1]) / line.slope) < math.inf:
                break
            if size < tolerance:
                return _moved(line, step, 1), True
            share, here = min(1, 0.5 / size), self.terms(line)
            while self.excess(self.terms(_moved(line, step, share)), here) >= 0:
                share /= 2
                if share * size < tolerance:
                    return line, False
            line = _moved(line, step, share)
        return line, False


def _moved(line, step, share):
    return Line(line.anchor, line.z + share * step[0], line.slope + share * step[1])


def _through_pairs(gaps, probits):
    return [
        Line(i, probits[i], (probits[j] - probits[i]) / gaps[i][j])
        for i, j in combinations(range(len(probits)), 2)
        if probits[j] > probits[i]
    ]


def _grid_starts(squares):
    """For each slope, the dips among the means that leave some judgement within Z_REACH sd."""
    gaps = squares.gaps
    nearest = min(gaps[j][j + 1] for j in range(len(gaps) - 1))
    slope = 0.05 / gaps[0][-1]
    while slope < 4 * Z_REACH / nearest:
        row = []
        for anchor in range(len(gaps)):
            first = min(Z_REACH, squares.scores(row[-1])[anchor] - Z_STEP) if row else Z_REACH
            row += [Line(anchor, first - k * Z_STEP, slope) for k in range(int((first + Z_REACH) // Z_STEP) + 1)]
        totals = [math.inf, *map(squares.total, row), math.inf]
        yield from (line for k, line in enumerate(row) if totals[k] > totals[k + 1] <= totals[k + 2])
        slope *= SLOPE_RATIO


def _alike(squares, line, other, tolerance):
    z = squares.scores(other)[line.anchor]
    return abs(z - line.z) + abs(other.slope / line.slope - 1) < tolerance


def search(squares, probits):
    """In doubles, the feet of all the hills that were found, the lowest first."""
    pairs = sorted(_through_pairs(squares.gaps, probits), key=squares.total)[:PAIR_STARTS]
    feet = []
    for start in [*pairs, *_grid_starts(squares)]:
        line, _ = squares.descend(start, 1e-7)
        if not any(_alike(squares, line, other, 1e-4) for other in feet):
            feet.append(line)
    terms = {line: squares.terms(line) for line in feet}
    lowest = terms[min(feet, key=squares.total)]
    return sorted(feet, key=lambda line: squares.excess(terms[line], lowest))


@lru_cache(maxsize=64)
def best_fits(pairs, digits):
    """The best fit to (hr, p) in rationals, or all of them by rising mean if they tie to `digits` digits."""
    hrs, ps = zip(*sorted(pairs), strict=True)
    if ps[0] == ps[-1] or any(a[0] == b[0] or a[1] > b[1] for a, b in pairwise(sorted(pairs))):
        raise ValueError("the probabilities must rise with the hazard ratios")
    # The sum is flat at its foot, so comparing sums takes twice the digits; more when tiny or close figures decide.
    least = min(b - a for a, b in pairwise([0, *ps, 1]) if b > a)
    length = math.ceil(math.log10(least.denominator) - math.log10(least.numerator))
    budget = Budget(digits, 0, digits + 4 * length + 30)
    ctx, number = budget.ctx, budget.number
    logs = [ctx.ln(number(hr)) for hr in hrs]
    gaps = [[x - anchor for x in logs] for anchor in logs]
    p, q = [number(x) for x in ps], [number(1 - x) for x in ps]
    probits = [probit(x) for x in p]
    exact = Squares(SimpleNamespace(below=below, bell=bell, fsum=ctx.fsum), gaps, p, q)
    rough = Squares(DOUBLES, [[float(x) for x in row] for row in gaps], [*map(float, p)], [*map(float, q)])

    feet = search(rough, [*map(float, probits)])
    close = rough.total(feet[0]) * (1 + 1e-8) + 1e-28
    starts = [Line(k, ctx.mpf(z), ctx.mpf(slope)) for k, z, slope in feet if rough.total(Line(k, z, slope)) <= close]
    starts = starts[:POLISHED]
    if length > 10:  # Doubles may not see what decides.
        starts += sorted(_through_pairs(gaps, probits), key=exact.total)[:3]
    ends = [exact.descend(start, budget.tolerance) for start in starts]
    totals = [exact.total(line) for line, _ in ends]
    tied = min(totals) + (min(totals) + budget.tolerance) * budget.tolerance * number(least) ** 2
    best = []
    for (line, settled), total in zip(ends, totals, strict=True):
        if settled and total <= tied and not any(_alike(exact, line, other, 1e-10) for other in best):
            best.append(line)
    if not best:
        raise NotConverged("the fit to the judgements has not converged")
    fits = []
    for line in best:
        mean = logs[line.anchor] - line.z / line.slope
        # By symmetry a mean can be exactly 0.
        fits.append(Fit(ctx.chop(mean, budget.tolerance / line.slope), 1 / line.slope, exact.total(line)))
    return sorted(fits)
