"""Programs that fit a normal to any number of judgements. `Careful` itself takes only two."""

from functools import cached_property, partial
from itertools import combinations

import numpy as np
from scipy.optimize import least_squares, root
from scipy.special import ndtr, ndtri

from .careful import SUMMARY, Careful
from .numerics import Mixture
from .wrong import mistake

WRONG_JUDGEMENTS = []
FEEDBACK = ("fitted_p_j", "fitted_hr_j")
wrong_fit = partial(mistake, listing=WRONG_JUDGEMENTS)


def descend(x, p, mean, sd):
    """The sum of squares, mean and sd at the minimum that lies downhill of this normal."""
    u = (x - mean) / sd

    def misses(line):
        return ndtr(line[0] + line[1] * u) - p

    def slopes(line):
        return np.exp(-((line[0] + line[1] * u) ** 2) / 2)[:, None] * np.stack([u**0, u], 1) / np.sqrt(2 * np.pi)

    rough = least_squares(misses, [0.0, 1.0], slopes, method="lm").x
    line = root(lambda line: misses(line) @ slopes(line), rough, tol=1e-15).x
    return np.sum(misses(line) ** 2), mean - sd * line[0] / line[1], sd / line[1]


class LeastSquares(Careful):
    def starts(self, x, z):
        for i, j in combinations(range(0, len(x), 1 + len(x) // 8), 2):
            if z[i] != z[j]:
                sd = (x[j] - x[i]) / (z[j] - z[i])
                yield x[i] - sd * z[i], sd

    def fit(self, x, p):
        return min(descend(x, p, *start) for start in self.starts(x, ndtri(p)))[1:]

    @cached_property
    def fitted(self):
        return self.fit(self.log_hr("prior_hr"), self.value("prior_p"))

    def prior_elicit_quantiles(self):
        return Mixture.of(1, self.fitted[0], self.fitted[1] ** 2)

    def feedback(self):
        mean, sd = self.fitted
        return ndtr((self.log_hr("prior_hr") - mean) / sd), np.exp(mean + sd * ndtri(self.value("prior_p")))

    def report(self, outputs):
        feedback = dict(zip(("fitted_p", "fitted_hr"), self.feedback(), strict=True))
        wanted = {name: values for name, values in feedback.items() if outputs is None or f"{name}_j" in outputs}
        return super().report(outputs and [name for name in outputs if name not in FEEDBACK]) | wanted


class OneStart(LeastSquares):
    """It goes downhill from the regression line alone."""

    def starts(self, x, z):
        yield np.polyfit(z, x, 1)[::-1]


@wrong_fit("quantiles-regressed", {"elicit-quantiles": SUMMARY + FEEDBACK})
class QuantilePlot(LeastSquares):
    """lm(log(hr) ~ qnorm(p)) gives the mean and sd."""

    def fit(self, x, p):
        return np.polyfit(ndtri(p), x, 1)[::-1]


@wrong_fit("quantiles-regressed", {"elicit-quantiles": SUMMARY})
class ProbitPlot(LeastSquares):
    """lm(qnorm(p) ~ log(hr)) is solved for the mean and sd."""

    def fit(self, x, p):
        slope, intercept = np.polyfit(x, ndtri(p), 1)
        return -intercept / slope, 1 / slope


@wrong_fit("two-judgements-used", {"elicit-quantiles": SUMMARY + FEEDBACK})
class OuterTwo(LeastSquares):
    """The median and the other inner judgements are thrown away."""

    def fit(self, x, p):
        ends = [x.argmin(), x.argmax()]
        return super().fit(x[ends], p[ends])


@wrong_fit("hr-not-logged", {"elicit-quantiles": SUMMARY + FEEDBACK})
class Unlogged(LeastSquares):
    """A normal for the hazard ratio is used as one for its log."""

    @cached_property
    def on_ratios(self):
        return self.fit(self.value("prior_hr"), self.value("prior_p"))

    @property
    def fitted(self):
        return self.on_ratios

    def feedback(self):
        mean, sd = self.on_ratios
        return ndtr((self.value("prior_hr") - mean) / sd), mean + sd * ndtri(self.value("prior_p"))


@wrong_fit("fitted-on-hr-scale", {"elicit-quantiles": SUMMARY + FEEDBACK})
class DeltaMethod(Unlogged):
    """A normal for the hazard ratio goes to the log scale by the delta method."""

    @property
    def fitted(self):
        mean, sd = self.on_ratios
        return np.log(mean), sd / mean


@wrong_fit("fitted-on-hr-scale", {"elicit-quantiles": SUMMARY})
class MatchedMoments(Unlogged):
    """A normal for the hazard ratio becomes the log-normal with its mean and sd."""

    @property
    def fitted(self):
        mean, sd = self.on_ratios
        return np.log(mean**2 / np.hypot(mean, sd)), np.sqrt(np.log1p((sd / mean) ** 2))
