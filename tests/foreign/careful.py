"""The correct program, in steps small enough for a subclass to get exactly one wrong."""

import re
from functools import cached_property, partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfinv, log_expit, log_ndtr, ndtr, ndtri

from .forms import events_variance, in_usual_form
from .numerics import MAX_LOG_VARIANCE, Mixture, log_normal, log_sum, log_variance_grid, rising_root

FINITE_MODELS = (
    "no-borrowing",
    "normal",
    "elicit-interval",
    "elicit-quantiles",
    "mixture",
    "commensurate",
    "commensurate-discrete",
    "power-fixed",
    "power-studies",
)
CONTINUOUS_MODELS = ("commensurate-gamma", "commensurate-halfnormal", "map")
SUMMARY = ("mean", "sd", "prob_below", "lower", "upper")
POWER_LAW_FROM = 1e100  # beyond this, the prior tail under a Gamma precision is a power law to full precision
MOST_EVENTS = 1_000_000


def implement(program, model, outputs=None):
    """A function of one case. It returns those of `outputs` (default: all) that apply; `weight_j` means every j."""
    if outputs is None and model in CONTINUOUS_MODELS:
        outputs = SUMMARY

    def run(**case):
        with np.errstate(all="ignore"):
            return program(model, case).report(outputs)

    return run


class Careful:
    def __init__(self, model, case):
        self.model = model
        # NumPy scalars make 1/0 infinite, which is what a precision or a discount of 0 means.
        self.case = {k: np.float64(v) for k, v in in_usual_form(case).items() if isinstance(v, int | float)}
        self.has_se = "trial_se" in self.case
        self.has_trial = self.has_se and "trial_loghr" in self.case
        self.is_robust = "borrow_weight" in self.case

    # Inputs

    def value(self, name):
        """One input, or the array of its numbered columns."""
        if name in self.case:
            return self.case[name]
        numbered = [key for key in self.case if re.fullmatch(rf"{name}_\d+", key)]
        return np.array([self.case[key] for key in sorted(numbered, key=lambda key: (len(key), key))])

    def variance(self, name):
        return self.value(name) ** 2

    def log_hr(self, name):
        return np.log(self.value(name))

    def central_z(self, name):
        return np.sqrt(2) * erfinv(self.value(name))

    @property
    def estimate(self):
        return self.value("trial_loghr")

    @property
    def trial_var(self):
        return self.variance("trial_se")

    @property
    def threshold(self):
        return self.log_hr("threshold_hr")

    # Priors with finitely many components

    def prior_no_borrowing(self):
        return Mixture.of(1, 0.0, np.inf)

    def prior_normal(self):
        return Mixture.of(1, self.value("prior_mean"), self.variance("prior_sd"))

    def elicited_centre(self):
        return (self.log_hr("prior_hr_lower") + self.log_hr("prior_hr_upper")) / 2

    def prior_elicit_interval(self):
        sd = (self.log_hr("prior_hr_upper") - self.log_hr("prior_hr_lower")) / (2 * self.central_z("prior_level"))
        return Mixture.of(1, self.elicited_centre(), sd**2)

    def prior_elicit_quantiles(self):
        x, z = self.log_hr("prior_hr"), ndtri(self.value("prior_p"))
        sd = (x[1] - x[0]) / (z[1] - z[0])
        return Mixture.of(1, (x[0] * z[1] - x[1] * z[0]) / (z[1] - z[0]), sd**2)

    def prior_mixture(self):
        return Mixture.of(self.value("prior_weight"), self.value("prior_mean"), self.variance("prior_sd"))

    def link_variance(self, precision):
        return 1 / precision

    def linked_variance(self, precision):
        return self.variance("hist_sd") + self.link_variance(precision)

    def linked(self, precision, weights=1):
        return Mixture.of(weights, self.value("hist_mean"), self.linked_variance(precision))

    def prior_commensurate(self):
        return self.linked(self.value("precision"))

    def prior_commensurate_discrete(self):
        return self.linked(self.value("precision"), self.value("prior_weight"))

    def prior_power_fixed(self):
        return Mixture.of(1, self.value("hist_mean"), self.variance("hist_sd") / self.value("discount"))

    def discounts(self):
        return self.value("discount")

    def prior_power_studies(self):
        information = self.discounts() / self.variance("study_se")
        if not information.any():
            return self.prior_no_borrowing()
        return Mixture.of(1, information @ self.value("study_loghr") / information.sum(), 1 / information.sum())

    # Priors mixed over u, the log of the link variance or of the squared heterogeneity

    def gamma_rate(self):
        return self.value("precision_rate")

    def half_normal_scale(self):
        return self.value("heterogeneity_scale" if self.model == "map" else "link_scale")

    def log_hyperprior(self, u):
        if self.model == "commensurate-gamma":
            shape = self.value("precision_shape")
            centred = np.log(self.gamma_rate() / shape) - u  # avoids cancellation at large shapes
            return shape * (centred - np.expm1(centred))
        return (u - np.exp(u) / self.half_normal_scale() ** 2) / 2

    def meta_analysis(self, between):
        """Log likelihood, and the overall effect's mean and variance, for each between-study variance."""
        log_likelihood, mean, var = 0.0, self.value("overall_mean"), self.variance("overall_sd")
        if np.isinf(var):
            mean = 0.0
        for y, within in zip(self.value("study_loghr"), self.variance("study_se"), strict=True):
            if not np.isinf(var).all():
                log_likelihood = log_likelihood + log_normal(y, mean, var + within + between)
            mean, var = self.conjugate(mean, var, y, within + between)
        return log_likelihood, mean, var

    def given_spread(self, spread):
        """Log likelihood of the history, and the prior's mean and variance, at a fixed exp(u)."""
        if self.model != "map":
            return 0.0, self.value("hist_mean"), self.linked_variance(1 / spread)
        log_likelihood, mean, var = self.meta_analysis(spread)
        return log_likelihood, mean, var + spread

    def on_grid(self, u):
        log_likelihood, mean, var = self.given_spread(np.exp(u))
        log_weights, mean, var = np.broadcast_arrays(self.log_hyperprior(u) + log_likelihood, mean, var)
        return Mixture(np.exp(log_weights), log_weights, mean, var)

    def log_integrands(self, u):
        prior = result = self.on_grid(u)
        if self.has_trial:
            means, variances = self.conjugate(prior.means, prior.variances, self.estimate, self.trial_var)
            result = Mixture(prior.weights, prior.log_weights + self.log_evidence(prior), means, variances)
        second_moment = result.log_weights + np.log(result.variances)
        return prior.log_weights, result.log_weights, second_moment, result.log_cdf_terms(self.threshold)

    def prior_continuous(self):
        u, step = log_variance_grid(self.log_integrands)
        _, log_weights, means, variances = self.on_grid(u)
        log_weights = log_weights.copy()
        if self.model == "commensurate-gamma" and u[-1] + step > MAX_LOG_VARIANCE:
            # Past the cap the weights fall geometrically and the components are all as good as flat.
            log_weights[-1] -= np.log(-np.expm1(-self.value("precision_shape") * step))
        return Mixture.of_logs(log_weights, means, variances)

    def informative_prior(self):
        if self.model in CONTINUOUS_MODELS:
            return self.prior_continuous()
        return getattr(self, "prior_" + self.model.replace("-", "_"))()

    def vague_prior(self):
        return Mixture.of(1, self.value("vague_mean"), self.variance("vague_sd"))

    def borrow_weight(self):
        return self.value("borrow_weight")

    @cached_property
    def prior(self):
        prior = self.informative_prior()
        return prior.blend(self.borrow_weight(), self.vague_prior()) if self.is_robust else prior

    # Updating

    def conjugate(self, mean, var, y, noise):
        kept, gain = noise / (var + noise), 1 / (1 + noise / var)
        return np.where(kept < 0.5, y + kept * (mean - y), mean + gain * (y - mean)), noise * gain

    def log_evidence(self, prior, y=None):
        return log_normal(self.estimate if y is None else y, prior.means, prior.variances + self.trial_var)

    def reweighted(self, prior, y):
        if np.isinf(prior.variances[prior.weights > 0]).all():
            return prior
        evidence = self.log_evidence(prior, y)
        evidence = evidence - np.max(evidence[prior.log_weights > -np.inf])
        return Mixture.of_logs(prior.log_weights + evidence, prior.means, prior.variances)

    def update(self, prior, y):
        means, variances = self.conjugate(prior.means, prior.variances, y, self.trial_var)
        return (self.reweighted(prior, y) if prior.size > 1 else prior)._replace(means=means, variances=variances)

    def conditioned(self, prior):
        return self.update(prior, self.estimate) if self.has_trial else prior

    @cached_property
    def result(self):
        """The distribution that the outputs describe."""
        return self.conditioned(self.prior)

    @cached_property
    def predictive(self):
        return self.prior.widened(self.trial_var)

    # Summaries

    @property
    def heavy_tailed(self):
        """A Gamma precision leaves a prior whose moments no grid can reach."""
        borrows = not self.is_robust or self.borrow_weight() > 0
        integrated = self.prior.size > 2  # a subclass may fix the precision instead
        return self.model == "commensurate-gamma" and borrows and integrated and not self.has_trial

    def mean(self):
        return self.result.mean()

    def var(self):
        if not self.heavy_tailed:
            return self.result.var()
        link = self.gamma_rate() / max(self.value("precision_shape") - 1, 0)
        exact = self.result.variances.copy()
        exact[: -1 if self.is_robust else None] = self.linked_variance(1 / link)
        return self.result._replace(variances=exact).var()

    def sd(self):
        return np.sqrt(self.var())

    def quantile(self, mixture, p):
        if mixture.size == 1:
            return mixture.means[0] + ndtri(p) * np.sqrt(mixture.variances[0])
        if self.heavy_tailed and (beyond := np.exp(mixture.log_cdf(-POWER_LAW_FROM))) > p:
            return -POWER_LAW_FROM * (beyond / p) ** (0.5 / self.value("precision_shape"))
        return mixture.quantile(p)

    def tail_mass(self):
        return (1 - self.value("level")) / 2

    def median(self):
        return self.quantile(self.result, 0.5)

    def limit(self, side):
        """The lower (-1) or upper (+1) limit. Reflection avoids forming 1 - p."""
        return -side * self.quantile(self.result if side < 0 else self.result.flipped(), self.tail_mass())

    def hr_median(self):
        return np.exp(self.median())

    def hr_mean(self):
        return np.exp(log_sum(self.result.log_weights + self.result.means + self.result.variances / 2))

    def hr_of_mean(self):
        return np.exp(self.mean())

    def log_tail(self, mixture, x, side):
        return mixture.log_cdf(x) if side < 0 else mixture.flipped().log_cdf(-x)

    def tail(self, mixture, x, side):
        return np.exp(self.log_tail(mixture, x, side))

    def log_density(self, mixture, x):
        return mixture.log_density(x)

    def discrepancy(self):
        return (self.estimate - self.predictive.mean()) / np.sqrt(self.predictive.var())

    def conflict_p(self):
        return 2 * min(self.tail(self.predictive, self.estimate, side) for side in (-1, 1))

    # Decisions

    @cached_property
    def criteria(self):
        """Each threshold, with the probability that it requires."""
        suffixes = [name.removeprefix("threshold_hr") for name in self.case if name.startswith("threshold_hr")]
        return [(self.log_hr("threshold_hr" + j), self.value("success_prob" + j)) for j in suffixes]

    def criterion_margin(self, mixture, threshold, target):
        """prob_below - success_prob, through the smaller tail."""
        if target > 0.5:
            return (1 - target) - self.tail(mixture, threshold, 1)
        return self.tail(mixture, threshold, -1) - target

    def margin(self, mixture):
        return min(self.criterion_margin(mixture, *criterion) for criterion in self.criteria)

    def tipping_weight(self):
        """Each criterion is met from some weight on, or up to one. The rule is met where these overlap."""
        parts = self.informative_prior(), self.vague_prior()
        starts, ends = [], []
        for criterion in self.criteria:
            informative, vague = (self.criterion_margin(self.conditioned(part), *criterion) for part in parts)
            if informative <= 0 and vague <= 0:
                return None
            if informative > 0 and vague > 0:
                continue
            log_odds = np.log(abs(vague)) - np.log(abs(informative))
            if self.has_trial:
                evidence = [log_sum(part.log_weights + self.log_evidence(part)) for part in parts]
                log_odds += evidence[1] - evidence[0]
            (starts if informative > 0 else ends).append(log_odds)
        if not (starts or ends) or (starts and ends and max(starts) >= min(ends)):
            return None
        return np.exp(log_expit(max(starts) if starts else min(ends)))

    def margins(self, log_weights, means, variances, y, noise):
        """The rule's margin in many analyses at once: a row for each, and a column for each component."""
        if np.shape(variances)[-1] > 1 and np.isfinite(variances).any():
            log_weights = log_weights + log_normal(y, means, variances + noise)
        weights = np.exp(log_weights - np.max(log_weights, axis=-1, keepdims=True))
        weights = weights / np.sum(weights, axis=-1, keepdims=True)
        means, variances = self.conjugate(means, variances, y, noise)
        above = [np.sum(weights * ndtr((means - x) / np.sqrt(variances)), axis=-1) for x, _ in self.criteria]
        return np.min([(1 - target) - tail for tail, (_, target) in zip(above, self.criteria, strict=True)], axis=0)

    def tipping_precision(self):
        def margins(log_precisions):
            variances = np.tile(self.prior.variances, (len(log_precisions), 1))
            variances[:, 0] = self.linked_variance(np.exp(log_precisions))
            return self.margins(self.prior.log_weights, self.prior.means, variances, self.estimate, self.trial_var)

        grid = np.arange(-50, 30, 0.05)
        met = margins(grid) > 0
        changes = np.flatnonzero(met[1:] != met[:-1])
        if not changes.size:
            return None
        return np.exp(brentq(lambda x: margins([x])[0], grid[changes[0]], grid[changes[0] + 1], xtol=1e-14))

    def fails(self, y, noise):
        return self.margins(self.prior.log_weights, self.prior.means, self.prior.variances, y, noise) < 0

    def events_needed(self):
        """One more than the last number of events that falls short, found on ever finer grids."""

        def falls_short(events):
            noise = events_variance(events[:, None], self.value("trial_allocation"))
            # The power is reached if the estimate at that quantile still succeeds.
            y = self.log_hr("true_hr") + ndtri(self.value("target_power")) * np.sqrt(noise)
            return self.fails(y, noise)

        low, high = 1, MOST_EVENTS
        while high - low > 1:
            grid = np.unique(np.round(np.geomspace(low, high, 500)))
            short = np.flatnonzero(falls_short(grid))
            if not short.size:
                return 1
            if grid[short[-1]] == MOST_EVENTS:
                return None
            low, high = grid[short[-1]], grid[short[-1] + 1]
        return high

    @cached_property
    def critical(self):
        def shortfall(y):
            return -self.margin(self.update(self.prior, y))

        se = np.sqrt(self.trial_var)
        return rising_root(shortfall, self.threshold, se, 1e-16 * se)

    def sampling_sd(self):
        return np.sqrt(self.trial_var)

    def success_rate(self, truth):
        return np.exp(log_ndtr((self.critical - truth) / self.sampling_sd()))  # ndtr flushes subnormals to 0

    # Reporting: each table maps the outputs that apply to functions, so only the wanted ones are computed

    def distribution_outputs(self):
        result, x = self.result, self.threshold
        table = {
            "median": self.median,
            "hr_median": self.hr_median,
            "hr_mean": self.hr_mean,
            "density": lambda: np.exp(result.log_density(x)),
            "log_density": lambda: self.log_density(result, x),
        }
        if not (self.heavy_tailed and self.value("precision_shape") <= 0.5):
            table |= {"mean": self.mean, "var": self.var, "sd": self.sd, "hr_of_mean": self.hr_of_mean}
            table["ess_moment"] = lambda: self.value("unit_sd") ** 2 / self.var()
        else:
            table |= {"var": lambda: np.inf, "sd": lambda: np.inf}
        table["success"] = lambda: self.margin(result) > 0
        for side, end, direction in ((-1, "lower", "below"), (1, "upper", "above")):
            table[end] = partial(self.limit, side)
            table[f"hr_{end}"] = lambda side=side: np.exp(self.limit(side))
            table[f"prob_{direction}"] = partial(self.tail, result, x, side)
            table[f"log_prob_{direction}"] = partial(self.log_tail, result, x, side)
        return table

    def component_outputs(self):
        table = {}
        if self.model in FINITE_MODELS:
            columns = {"weight": self.result.weights, "mean": self.result.means, "var": self.result.variances}
            for name, column in columns.items():
                table |= {f"{name}_{j + 1}": partial(column.item, j) for j in range(len(column))}
        if self.is_robust:
            table |= {"borrow_prob": self.result.weights[:-1].sum, "tipping_weight": self.tipping_weight}
        if self.model == "commensurate" and self.has_trial:
            table["tipping_precision"] = self.tipping_precision
        if self.prior.size == 1 and self.has_se:
            table["hist_weight"] = lambda: self.trial_var / (self.prior.variances[0] + self.trial_var)
        return table

    def predictive_outputs(self):
        table = {"predictive_mean": self.predictive.mean, "predictive_sd": lambda: np.sqrt(self.predictive.var())}
        if self.has_trial:
            table |= {
                "predictive_density": lambda: np.exp(self.predictive.log_density(self.estimate)),
                "log_predictive_density": lambda: self.log_density(self.predictive, self.estimate),
                "discrepancy": self.discrepancy,
                "conflict_p": self.conflict_p,
            }
        return table

    def design_outputs(self):
        null = max(threshold for threshold, _ in self.criteria)
        table = {"critical_loghr": lambda: self.critical, "type_1_error": lambda: self.success_rate(null)}
        if "true_hr" in self.case:
            table["power"] = lambda: self.success_rate(self.log_hr("true_hr"))
        return table

    def printed(self, number):
        return float(number)

    def table(self):
        proper = np.isfinite(self.prior.variances[self.prior.weights > 0]).all()
        table = {}
        if proper or self.has_trial:
            table |= self.distribution_outputs() | self.component_outputs()
        if proper and self.has_se:
            table |= self.predictive_outputs()
        if self.has_se:
            table |= self.design_outputs()
        if "true_hr" in self.case:
            table["events_needed"] = self.events_needed
        return table

    def report(self, outputs):
        table = self.table()
        wanted = (name for name in table if outputs is None or re.sub(r"_\d+$", "_j", name) in outputs)
        values = {name: table[name]() for name in wanted}
        return {name: None if value is None else self.printed(value) for name, value in values.items()}
