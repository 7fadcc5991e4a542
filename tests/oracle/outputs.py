"""One case at one precision, and its outputs by name."""

import re
from functools import cached_property

from . import decisions, hyper, models, shape
from .gaussian import Flat, Normal, probit
from .looks import Design
from .mixture import Mixture
from .precision import Undefined
from .published import on_log_scale

SUMMARIES = "mean|var|sd|median|lower|upper"


class Analysis(Design):
    """Each get_NAME method is the output NAME."""

    def __init__(self, model, given, budget):
        given = on_log_scale(given, budget)
        self.model, self.given, self.budget, self.ctx = model, given, budget, budget.ctx
        self.threshold = self.ctx.ln(self.number("threshold_hr"))
        self.criteria = [
            (self.ctx.ln(self.number("threshold_hr" + suffix)), self.number("success_prob" + suffix))
            for suffix in ["", *(f"_{j}" for j in given.indices("threshold_hr"))]
        ]
        self.estimate, self.trial_var = self._trial()
        self._effects, self._boundaries = {}, {}

    def output(self, name):
        if re.fullmatch(SUMMARIES, name):
            return self._summary(self.current, name)
        if match := re.fullmatch(r"hr_(median|lower|upper)", name):
            return self._exp(*self.current.quantile(self._probability(match[1])))
        if match := re.fullmatch(r"(weight|mean|var)_(\d+)", name):
            value = getattr(self._components()[int(match[2]) - 1], match[1])
            return value / self.current.mass if match[1] == "weight" else value
        if match := re.fullmatch(r"(link_sd|precision|discount|heterogeneity)_(mean|median|lower|upper)", name):
            return self._hyperparameter(*match.groups())
        if match := re.fullmatch(rf"effect_({SUMMARIES})", name):
            return self._summary(self._effect(0), match[1])
        if match := re.fullmatch(rf"shrunk_({SUMMARIES})_(\d+)", name):
            return self._summary(self._effect(int(match[2])), match[1])
        if match := re.fullmatch(r"(critical|futility)_(loghr|hr)(?:_(\d+))?", name):
            return self.boundary(match[1], match[2], int(match[3] or len(self.schedule)))
        if match := re.fullmatch(r"stop_(success|futility)_(\d+)", name):
            return self.stop(match[1], int(match[2]))
        if match := re.fullmatch(r"required_prob_(\d+)", name):
            return self._criteria_at(int(match[1]))[0][1]
        if match := re.fullmatch(r"fitted_p_(\d+)", name):
            return self.informative.tail(self.ctx.ln(self.number(f"prior_hr_{match[1]}")), -1)
        if match := re.fullmatch(r"fitted_hr_(\d+)", name):
            return self._exp(*self.informative.quantile(self.number(f"prior_p_{match[1]}")))
        if not hasattr(self, "get_" + name):
            raise KeyError(name)
        return getattr(self, "get_" + name)()

    def number(self, name):
        return self.budget.number(self.given[name])

    def _trial(self):
        given, ctx = self.given, self.ctx
        estimate = None
        if "trial_loghr" in given:
            estimate = self.number("trial_loghr")
        elif "trial_hr" in given:
            estimate = ctx.ln(self.number("trial_hr"))
        var = given.variance("trial_se")
        if var is None and "trial_hr_lower" in given:
            z = probit((1 - self.number("trial_level")) / 2)
            var = (ctx.ln(self.number("trial_hr_upper") / self.number("trial_hr_lower")) / (2 * z)) ** 2
        return estimate, None if var is None else self.budget.number(var)

    # Distributions. A flat prior is None.

    def _updated(self, prior):
        if self.estimate is None:
            return self._proper(prior)
        if prior is None:
            return Mixture(self.budget, [Normal(self.ctx.one, self.estimate, self.trial_var)])
        return prior.observe(self.estimate, self.trial_var)

    @staticmethod
    def _proper(prior):
        if prior is None:
            raise Undefined("a flat prior is not a distribution")
        return prior

    @cached_property
    def informative(self):
        return models.prior(self.model, self.given, self.budget)

    @cached_property
    def vague(self):
        var = self.budget.number(self.given.variance("vague_sd"))
        return Mixture(self.budget, [Normal(self.ctx.one, self.number("vague_mean"), var)])

    @cached_property
    def prior(self):
        if "borrow_weight" not in self.given:
            return self.informative
        informative, weight = self.informative, self.given["borrow_weight"]
        if not weight and (informative is None or informative.continuous):
            return self.vague
        if informative is None:
            if weight == 1 or self.estimate is None:
                raise NotImplementedError("a flat part that no estimate takes the weight from")
            centre = self.budget.number(models.flat_centre(self.given) or 0)
            informative = Mixture(self.budget, [Flat(self.ctx.one, centre, self.ctx.inf)])
        parts = [part.scaled(self.budget.number(weight)) for part in informative.parts]
        parts.append(self.vague.single.scaled(self.budget.number(1 - weight)))
        centre = informative.centre if weight == 1 or informative.centre == self.vague.centre else None
        return Mixture(self.budget, parts, informative.finite, centre)

    @cached_property
    def analysis_prior(self):
        """The prior as an estimate meets it: beside the vague part, a flat one gets no posterior weight."""
        if "borrow_weight" in self.given and self.informative is None:
            return None if self.given["borrow_weight"] == 1 else self.vague
        return self.prior

    @cached_property
    def current(self):
        return self._updated(self.prior)

    @cached_property
    def current_informative(self):
        return self._updated(self.informative) if "borrow_weight" in self.given else self.current

    @cached_property
    def predicting(self):
        """The prior as it predicts. A precision or discount of 0 is the limit of ever wider normals."""
        if self.prior is None and (centre := models.flat_centre(self.given)) is not None:
            return Mixture(self.budget, [Flat(self.ctx.one, self.budget.number(centre), self.ctx.inf)])
        return self._proper(self.prior)

    @cached_property
    def predictive(self):
        return self.predicting.widen(self.trial_var)

    def _components(self):
        if self.model in models.CONTINUOUS:
            raise Undefined("not a finite mixture")
        return self.current.parts

    # Summaries

    def _probability(self, name):
        level = self.given["level"]
        return self.budget.number({"median": 0.5, "lower": (1 - level) / 2, "upper": (1 + level) / 2}[name])

    def _summary(self, mixture, name):
        if name == "mean":
            return self.budget.located(*mixture.mean)
        if name in ("var", "sd"):
            return mixture.var if name == "var" else self.ctx.sqrt(mixture.var)
        return self.budget.located(*mixture.quantile(self._probability(name)))

    def _exp(self, value, scale):
        self.budget.lose(max(scale, abs(value) / 10**10))
        return self.ctx.exp(value)

    def _log(self, value):
        return self.budget.located(self.ctx.ln(value), 1)

    def _log_tail(self, side):
        tail = self.current.tail(self.threshold, side)
        return self.ctx.ln(tail) if tail < 0.75 else self.ctx.log1p(-self.current.tail(self.threshold, -side))

    def get_hr_mean(self):
        return self.current.exp_mean()

    def get_hr_of_mean(self):
        return self._exp(*self.current.mean)

    def get_prob_below(self):
        return self.current.tail(self.threshold, -1)

    def get_prob_above(self):
        return self.current.tail(self.threshold, 1)

    def get_effect_prob_below(self):
        return self._effect(0).tail(self.threshold, -1)

    def get_effect_prob_above(self):
        return self._effect(0).tail(self.threshold, 1)

    def get_log_prob_below(self):
        return self._log_tail(-1)

    def get_log_prob_above(self):
        return self._log_tail(1)

    def get_density(self):
        return self.current.density(self.threshold)

    def get_log_density(self):
        return self._log(self.get_density())

    @cached_property
    def _mode(self):
        return shape.mode(self.current)

    @cached_property
    def _shortest(self):
        return shape.shortest(self.current, self.number("level"))

    def get_mode(self):
        return self.budget.located(*self._mode)

    def get_shortest_lower(self):
        return self.budget.located(self._shortest[0], self._shortest[2])

    def get_shortest_upper(self):
        return self.budget.located(self._shortest[1], self._shortest[2])

    # Borrowing and conflict

    def get_borrow_prob(self):
        if "borrow_weight" not in self.given:
            raise Undefined("the prior is not robustified")
        return self.ctx.fsum(part.mass for part in self.current.parts[:-1]) / self.current.mass

    def get_hist_weight(self):
        if self.prior is None:
            return self.ctx.zero
        if not self.prior.single:
            raise Undefined("the prior is not one normal")
        return self.trial_var / (self.trial_var + self.prior.single.var)

    def get_predictive_mean(self):
        return self._summary(self.predicting, "mean")

    def get_predictive_sd(self):
        return self.ctx.sqrt(self.predicting.var + self.trial_var)

    def get_predictive_density(self):
        return self.predictive.density(self.estimate)

    def get_log_predictive_density(self):
        return self._log(self.get_predictive_density())

    def get_discrepancy(self):
        mean, scale = self.predicting.mean
        return self.budget.located(self.estimate - mean, scale) / self.get_predictive_sd()

    def get_conflict_p(self):
        side = 1 if self.estimate > self.predictive.typical.mean else -1
        tail = self.predictive.tail(self.estimate, side)
        return 2 * (tail if tail <= 0.5 else self.predictive.tail(self.estimate, -side))

    def get_success(self):
        if self.criteria_now is None:
            return None
        if self.spends and self.estimate is not None:
            return self.ctx.mpf(int(self.estimate < self._critical_now[0]))
        if self.criteria_now[0][1] == 1:
            return self.ctx.zero
        current = self.current if self.estimate is None else self._updated(self.analysis_prior)
        return self.ctx.mpf(int(decisions.succeeds(current, self.criteria_now)))

    def get_tipping_weight(self):
        self._needs_stated_bars()
        if self.criteria_now is None or self.criteria_now[0][1] == 1:
            return None
        informative, vague = self.current_informative, self._updated(self.vague)
        if self.informative is None:
            changes = decisions.succeeds(informative, self.criteria_now) != decisions.succeeds(vague, self.criteria_now)
            return self.ctx.one if changes else None
        return decisions.tipping_weight(informative, vague, self.criteria_now)

    def get_tipping_precision(self):
        self._needs_stated_bars()
        if self.criteria_now is None or self.criteria_now[0][1] == 1:
            return None
        robust = "borrow_weight" in self.given
        history = self.number("hist_mean"), self.budget.number(self.given.variance("hist_sd"))
        weight, vague = (self.number("borrow_weight"), self._updated(self.vague)) if robust else (1, None)
        trial = self.estimate, self.trial_var
        return decisions.tipping_precision(self.budget, *history, *trial, self.criteria_now, weight, vague)

    # Effective sample size

    @cached_property
    def _unit_var(self):
        return self.budget.number(self.given.variance("unit_sd") or 4)

    def get_ess_moment(self):
        return self._unit_var / self.current.var

    def get_ess_elir(self):
        return self._unit_var * shape.information(self.current)

    def get_ess_morita(self):
        baseline = 1 / (100 * max(c.var for c in self._components() if c.weight))
        here = self.current.local(self._mode[0], self.ctx.dps, tails=False, slopes=True)
        return self._unit_var * (-here.bend / here.density - baseline)

    # Hyperparameters

    @cached_property
    def _decay(self):
        # A trial's likelihood falls like 1 / sd.
        return models.decay(self.model, self.given) + (0 if self.estimate is None else models.HALF)

    def _hyperparameter(self, name, summary):
        owners = {"discount": ("power-beta",), "heterogeneity": models.META}.get(name, models.LINKED)
        if self.model not in owners:
            raise Undefined(f"{self.model} has no continuous {name}")
        hist_var = self.budget.number(self.given.variance("hist_sd") or 0)
        if summary == "mean":
            return hyper.mean(self.current_informative, self.model, name, hist_var, self._decay)
        return hyper.quantile(self.current_informative, name, hist_var, self._probability(summary))

    def _effect(self, j):
        """Study j's own effect; the overall effect for j = 0."""
        if self.model not in (*models.META, "map-fixed"):
            raise Undefined(f"{self.model} is not a meta-analysis")
        if j not in self._effects:
            source = self.current_informative, None if self.estimate is None else (self.estimate, self.trial_var)
            if j:
                self._effects[j] = hyper.shrunk(*source, *models.studies(self.given, self.budget)[j - 1])
            else:
                self._effects[j] = hyper.effect(*source, self.given.variance("overall_sd"), self._decay)
        return self._effects[j]
