"""Programs that each make one named mistake. A class's docstring is its description."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from .careful import SUMMARY, Careful, implement
from .numerics import Mixture, log_normal
from .reports import (
    CONFLICT,
    DENSITIES,
    DESIGN,
    EVERYTHING,
    HAZARD_RATIO,
    INTERVAL,
    LOG_TAILS,
    MOMENTS,
    TABLE,
    TAILS,
    WEIGHTS,
)

WRONG = []
GAMMA, HALFNORMAL, DISCRETE = "commensurate-gamma", "commensurate-halfnormal", "commensurate-discrete"


def mistake(mistake_id, outputs_by_model, listing=WRONG):
    def register(program):
        for model, outputs in outputs_by_model.items():
            listing.append((mistake_id, model, program.__doc__, implement(program, model, outputs)))
        return program

    return register


class Unsquared(Careful):
    names = ()

    def variance(self, name):
        return self.value(name) if name in self.names else super().variance(name)


@mistake("sd-variance-confused", {"normal": SUMMARY, "mixture": TABLE, "commensurate": MOMENTS, "power-fixed": TABLE})
class PriorSdAsVariance(Unsquared):
    """The prior's or the history's sd is used as a variance."""

    names = ("prior_sd", "hist_sd")


@mistake("sd-variance-confused", {"no-borrowing": SUMMARY, "commensurate": EVERYTHING})
class TrialSeAsVariance(Unsquared):
    """The trial's se is used as a variance."""

    names = ("trial_se",)


@mistake("sd-variance-confused", {"normal": SUMMARY + WEIGHTS})
class VagueSdAsVariance(Unsquared):
    """The vague component's sd is used as a variance."""

    names = ("vague_sd",)


@mistake("sd-variance-confused", {"normal": TABLE, "map": SUMMARY})
class EverySdAsVariance(Unsquared):
    """Every normal's sd or se is used as a variance."""

    names = ("prior_sd", "vague_sd", "trial_se", "study_se", "overall_sd")


@mistake("sd-variance-confused", {"mixture": SUMMARY})
class PriorVarianceAsSd(Careful):
    """The prior variances are passed where sds are expected."""

    def variance(self, name):
        return super().variance(name) ** (2 if name == "prior_sd" else 1)


@mistake("sd-variance-confused", {"commensurate": ("mean", "var", "lower", "upper", "prob_below")})
class ResultVarianceAsScale(Careful):
    """The resulting variance is passed as the scale of the normal cdf and quantile function."""

    def quantile(self, mixture, p):
        return super().quantile(mixture._replace(variances=mixture.variances**2), p)

    def log_tail(self, mixture, x, side):
        return super().log_tail(mixture._replace(variances=mixture.variances**2), x, side)


@mistake("sd-variance-confused", {"power-fixed": MOMENTS})
class VarianceReportedAsSd(Careful):
    """The variance is reported as the sd."""

    def sd(self):
        return self.var()


@mistake("precision-as-variance", {"commensurate": TABLE, DISCRETE: MOMENTS + WEIGHTS, GAMMA: SUMMARY})
class PrecisionAsVariance(Careful):
    """The precision is used as the link variance."""

    def link_variance(self, precision):
        return precision


@mistake("precision-as-sd", {"commensurate": SUMMARY, DISCRETE: TABLE})
class PrecisionAsSd(Careful):
    """The precision is used as the link sd."""

    def link_variance(self, precision):
        return precision**2


@mistake("precision-as-sd", {"commensurate": EVERYTHING, DISCRETE: MOMENTS})
class InversePrecisionAsSd(Careful):
    """1/precision is used as the link sd."""

    def link_variance(self, precision):
        return precision**-2


@mistake("historical-variance-dropped", {"commensurate": TABLE, DISCRETE: SUMMARY, GAMMA: SUMMARY, HALFNORMAL: MOMENTS})
class HistoryKnownExactly(Careful):
    """The historical effect is treated as known."""

    def linked_variance(self, precision):
        return self.link_variance(precision)


@mistake("orientation-flipped", {"normal": SUMMARY, "commensurate": EVERYTHING, HALFNORMAL: SUMMARY})
class TrialFlipped(Careful):
    """The trial estimate is control over treatment."""

    @property
    def estimate(self):
        return -super().estimate


@mistake("orientation-flipped", {"elicit-interval": HAZARD_RATIO, "mixture": SUMMARY, "power-fixed": TABLE})
class PriorFlipped(Careful):
    """The informative prior is control over treatment."""

    def informative_prior(self):
        return super().informative_prior().flipped()


@mistake("orientation-flipped", {"no-borrowing": HAZARD_RATIO, "commensurate": TABLE, "map": SUMMARY})
class ResultFlipped(Careful):
    """The result is reported as control over treatment."""

    @cached_property
    def result(self):
        return super().result.flipped()


@mistake("orientation-flipped", {"normal": MOMENTS + TAILS})
class TailsExchanged(Careful):
    """The probability of benefit is taken from the upper tail."""

    def log_tail(self, mixture, x, side):
        return super().log_tail(mixture, x, -side)


@mistake("weights-swapped", {"normal": TABLE, "commensurate": MOMENTS + WEIGHTS, "mixture": SUMMARY})
class BorrowWeightOnVague(Careful):
    """borrow_weight is read as the vague share."""

    def borrow_weight(self):
        return 1 - super().borrow_weight()


@mistake("weights-swapped", {"mixture": SUMMARY + WEIGHTS, DISCRETE: MOMENTS})
class PriorWeightsReversed(Careful):
    """The prior weights are paired with the components in reverse order."""

    def value(self, name):
        return super().value(name)[::-1] if name == "prior_weight" else super().value(name)


@mistake("weights-swapped", {"normal": SUMMARY})
class PosteriorWeightsReversed(Careful):
    """The posterior borrowing probability multiplies the vague component."""

    def reweighted(self, prior, y):
        right = super().reweighted(prior, y)
        return right._replace(weights=right.weights[::-1], log_weights=right.log_weights[::-1])


@mistake("weights-not-updated", {"mixture": EVERYTHING, "normal": SUMMARY, DISCRETE: TABLE, HALFNORMAL: SUMMARY})
class PriorWeightsKept(Careful):
    """The components are updated but keep their prior weights."""

    def log_evidence(self, prior, y=None):
        return np.zeros(prior.size)


@mistake("predictive-omits-se", {"normal": TABLE, "mixture": MOMENTS + WEIGHTS, DISCRETE: SUMMARY})
class WeightsFromPriorDensity(Careful):
    """The weights are updated with the prior density at the estimate."""

    def log_evidence(self, prior, y=None):
        return log_normal(self.estimate if y is None else y, prior.means, prior.variances)


@mistake("predictive-omits-se", {"commensurate": MOMENTS + CONFLICT, "power-fixed": ("discrepancy",)})
class ConflictAgainstPrior(Careful):
    """The conflict check compares the estimate with the prior itself."""

    @property
    def predictive(self):
        return self.prior


@mistake("predictive-omits-se", {"mixture": SUMMARY + WEIGHTS + CONFLICT})
class PredictiveIsPrior(WeightsFromPriorDensity, ConflictAgainstPrior):
    """The predictive variance lacks the trial's variance wherever it is used."""


@mistake("between-variance-dropped", {"mixture": ("mean", "var", "sd", "ess_moment"), "normal": TABLE, "map": SUMMARY})
class WithinVarianceOnly(Careful):
    """The variance is the average of the components' variances."""

    def var(self):
        return self.result.average(self.result.variances)


@mistake("normal-interval", {"mixture": TABLE, "normal": HAZARD_RATIO, DISCRETE: SUMMARY, GAMMA: SUMMARY})
class MeanPlusMinusSd(Careful):
    """The interval is the mean plus or minus z sds."""

    def limit(self, side):
        return self.mean() + side * self.central_z("level") * self.sd()


@mistake("normal-interval", {"mixture": (*SUMMARY, "median"), "map": SUMMARY})
class MomentMatched(Careful):
    """Quantiles and probabilities come from a normal with the mixture's mean and variance."""

    @cached_property
    def result(self):
        right = super().result
        return Mixture.of(1, right.mean(), right.var())


@mistake("averaged-quantiles", {"mixture": INTERVAL, "commensurate": TABLE, HALFNORMAL: SUMMARY})
class AveragedQuantiles(Careful):
    """A quantile is the weighted average of the components' quantiles."""

    def quantile(self, mixture, p):
        return mixture.average(mixture.means + ndtri(p) * np.sqrt(mixture.variances))


@mistake("averaged-log-density", {"mixture": DENSITIES, "normal": (*MOMENTS, "log_density")})
class AveragedLogDensity(Careful):
    """A log density is the weighted average of the components' log densities."""

    def log_density(self, mixture, x):
        return mixture.average(log_normal(x, mixture.means, mixture.variances))


@mistake("most-probable-component", {"mixture": SUMMARY, "normal": HAZARD_RATIO, DISCRETE: MOMENTS})
class WinnerOnly(Careful):
    """Only the most probable component is summarised."""

    @cached_property
    def result(self):
        right = super().result
        winner = np.argmax(right.weights)
        return Mixture.of(1, right.means[winner], right.variances[winner])


@mistake("most-probable-component", {"normal": ("mean", "var", "sd", "borrow_prob")})
class WinnerVariance(Careful):
    """The variance is that of the most probable component."""

    def var(self):
        return self.result.variances[np.argmax(self.result.weights)]


@mistake("arithmetic-midpoint", {"elicit-interval": TABLE})
class ArithmeticMidpoint(Careful):
    """The prior is centred on the log of the bounds' arithmetic midpoint."""

    def elicited_centre(self):
        return np.log((self.value("prior_hr_lower") + self.value("prior_hr_upper")) / 2)


@mistake("one-sided-z", {"elicit-interval": SUMMARY})
class OneSidedElicitation(Careful):
    """The elicited interval is converted with the quantile at prior_level."""

    def central_z(self, name):
        return ndtri(self.value(name))


@mistake("one-sided-z", {"no-borrowing": HAZARD_RATIO, "commensurate": SUMMARY, "mixture": INTERVAL})
class OneSidedInterval(Careful):
    """Each tail of the interval holds 1 - level."""

    def tail_mass(self):
        return 1 - self.value("level")


@mistake("z-1.96", {"elicit-interval": MOMENTS})
class ElicitedWith196(Careful):
    """The elicited interval is converted with 1.96 whatever its level."""

    def central_z(self, name):
        return 1.96


@mistake("z-1.96", {"no-borrowing": SUMMARY, "commensurate": TABLE})
class IntervalWith196(Careful):
    """The interval uses z = 1.96 whatever the level."""

    def tail_mass(self):
        return ndtr(-1.96)


@mistake("z-1.96", {"elicit-interval": TABLE, "power-fixed": SUMMARY})
class TabulatedZ(Careful):
    """z is 1.96 at the 95% level and exact at the others."""

    def central_z(self, name):
        return 1.96 if self.value(name) == 0.95 else super().central_z(name)

    def tail_mass(self):
        return ndtr(-self.central_z("level"))


@mistake("hr-mean-confused", {"normal": ("mean", "hr_mean", "hr_lower", "hr_upper"), "mixture": EVERYTHING})
class ExpOfMean(Careful):
    """exp(mean) is reported as the mean hazard ratio."""

    def hr_mean(self):
        return self.hr_of_mean()


@mistake("hr-mean-confused", {"commensurate": (*MOMENTS, "hr_of_mean")})
class MeanOfExp(Careful):
    """The mean hazard ratio is reported as exp(mean)."""

    def hr_of_mean(self):
        return self.hr_mean()


@mistake("hr-mean-confused", {"mixture": HAZARD_RATIO})
class ExpOfMeanAsMedian(Careful):
    """exp(mean) is reported as the median hazard ratio of a mixture."""

    def hr_median(self):
        return self.hr_of_mean()


class Unlogged(Careful):
    names = ()

    def log_hr(self, name):
        return self.value(name) if name in self.names else super().log_hr(name)


@mistake("hr-not-logged", {"normal": SUMMARY, "mixture": TAILS})
class ThresholdNotLogged(Unlogged):
    """The log hazard ratio is compared with threshold_hr itself."""

    names = ("threshold_hr",)


@mistake("hr-not-logged", {"elicit-interval": SUMMARY, "elicit-quantiles": MOMENTS})
class ElicitedNotLogged(Unlogged):
    """The elicited hazard ratios are used as log hazard ratios."""

    names = ("prior_hr_lower", "prior_hr_upper", "prior_hr")


@mistake("hr-not-logged", {"commensurate": DESIGN})
class TruthNotLogged(Unlogged):
    """Power is evaluated at true_hr itself."""

    names = ("true_hr",)


@mistake("tail-underflow", {"normal": MOMENTS + TAILS, "commensurate": CONFLICT, "mixture": TAILS})
class OneMinusCdf(Careful):
    """The upper tail is 1 - cdf."""

    def tail(self, mixture, x, side):
        below = super().tail(mixture, x, -1)
        return below if side < 0 else 1 - below


@mistake("tail-underflow", {"no-borrowing": LOG_TAILS, "mixture": TAILS + LOG_TAILS})
class LogOfTail(Careful):
    """A log probability is the log of the probability."""

    def log_tail(self, mixture, x, side):
        return np.log(np.exp(super().log_tail(mixture, x, side)))


@mistake("tail-underflow", {"mixture": DENSITIES})
class LogOfDensity(Careful):
    """A log density is the log of the density."""

    def log_density(self, mixture, x):
        return np.log(np.exp(super().log_density(mixture, x)))


@mistake("rounded-output", {"normal": TABLE, "mixture": SUMMARY + WEIGHTS, "map": SUMMARY})
class FourDecimals(Careful):
    """Results are rounded to four decimals."""

    def printed(self, number):
        return round(float(number), 4)


@mistake("rounded-output", {"commensurate": EVERYTHING, "elicit-quantiles": HAZARD_RATIO})
class SixDigits(Careful):
    """Results are rounded to six significant digits."""

    def printed(self, number):
        return float(f"{number:g}")


@mistake("heterogeneity-factor-2", {HALFNORMAL: SUMMARY, "commensurate": TABLE})
class LinkDoubled(Careful):
    """The link sd is taken for a heterogeneity, so the link variance is doubled."""

    def link_variance(self, precision):
        return 2 / precision


@mistake("heterogeneity-factor-2", {"map": SUMMARY})
class HeterogeneityAsLink(Careful):
    """The heterogeneity is taken for the link sd, so the between-study variance is halved."""

    def given_spread(self, spread):
        return super().given_spread(spread / 2)


@mistake("heterogeneity-factor-2", {"map": MOMENTS})
class HeterogeneityCountedOnce(Careful):
    """The heterogeneity enters for the past studies but not for the new one."""

    def given_spread(self, spread):
        return self.meta_analysis(spread)


@mistake("rate-as-scale", {GAMMA: SUMMARY})
class RateAsScale(Careful):
    """The Gamma rate is passed as a scale."""

    def gamma_rate(self):
        return 1 / super().gamma_rate()


@mistake("precision-plugged-in", {GAMMA: SUMMARY, HALFNORMAL: SUMMARY, "map": SUMMARY})
class PriorMeanPluggedIn(Careful):
    """The precision, link sd or heterogeneity is fixed at its prior mean."""

    def fixed_spread(self):
        if self.model == GAMMA:
            return self.gamma_rate() / self.value("precision_shape")
        return 2 / np.pi * self.half_normal_scale() ** 2

    def prior_continuous(self):
        _, mean, var = self.given_spread(self.fixed_spread())
        return Mixture.of(1, mean, var)


@mistake("precision-plugged-in", {HALFNORMAL: MOMENTS, "map": SUMMARY})
class ScalePluggedIn(PriorMeanPluggedIn):
    """The link sd or heterogeneity is fixed at the scale of its prior."""

    def fixed_spread(self):
        return self.half_normal_scale() ** 2


@mistake("precision-plugged-in", {DISCRETE: SUMMARY})
class MeanPrecisionPluggedIn(Careful):
    """The listed precisions are replaced by their prior mean."""

    def prior_commensurate_discrete(self):
        return self.linked(super().prior_commensurate_discrete().average(self.value("precision")))


@mistake("discount-on-se", {"power-studies": SUMMARY})
class DiscountedErrors(Careful):
    """Each se is divided by its discount."""

    def discounts(self):
        return super().discounts() ** 2


@mistake("discount-on-se", {"power-fixed": MOMENTS})
class RootOfDiscount(Careful):
    """The variance is divided by the square root of the discount."""

    def prior_power_fixed(self):
        return Mixture.of(1, self.value("hist_mean"), self.variance("hist_sd") / np.sqrt(self.value("discount")))


@mistake("discounts-rescaled", {"power-studies": SUMMARY})
class DiscountsAsWeights(Careful):
    """The discounts are rescaled to sum to 1."""

    def discounts(self):
        return super().discounts() / super().discounts().sum()


@mistake("one-discount-for-all", {"power-studies": SUMMARY})
class MeanDiscount(Careful):
    """The studies are pooled, and the pool gets the mean discount."""

    def discounts(self):
        return super().discounts().mean()


@mistake("sd-variance-confused", {"power-studies": SUMMARY})
class UnsquaredStudies(Unsquared):
    """Each discounted study's se is used as its variance."""

    names = ("study_se",)
