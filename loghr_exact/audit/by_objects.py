"""A case of named inputs, asked of the Python objects as a user would."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import loghr_exact as lx

from ..spec.declaring import Group
from ..spec.forms import LOOK_KEYS, TRIAL
from ..spec.inputs import split_index
from ..spec.layout import layout_of
from ..spec.selection import find_output
from .object_priors import PRIORS


class Objects:
    def __init__(self, model: str, inputs: dict[str, str]) -> None:
        self.model, self.inputs = model, inputs

    def __getitem__(self, name: str) -> str:
        return self.inputs[name]

    def keywords(self, **names: str) -> dict[str, Any]:
        """Only those that the case gives, so that the objects' own defaults are checked too."""
        return {keyword: self[name] for keyword, name in names.items() if name in self.inputs}

    def numbered(self, *stems: str) -> list[str]:
        return [f"_{j}" for j in range(1, len(self.inputs)) if any(f"{stem}_{j}" in self.inputs for stem in stems)]

    def normal(self, prefix: str, j: str = "") -> lx.Distribution:
        return lx.Normal(self[f"{prefix}_mean{j}"], **self.keywords(sd=f"{prefix}_sd{j}", var=f"{prefix}_var{j}"))

    def spread(self, prefix: str, j: str = "") -> dict[str, Any]:
        names = {part: f"{prefix}_{part}{j}" for part in ("se", "var", "events", "allocation")}
        return self.keywords(**names) | self.keywords(se=f"{prefix}_sd")

    def estimate(self, prefix: str, j: str = "") -> lx.Estimate:
        if f"{prefix}_loghr{j}" in self.inputs:
            return lx.Estimate(self[f"{prefix}_loghr{j}"], **self.spread(prefix, j))
        if test := self.keywords(o_minus_e=f"{prefix}_o_minus_e{j}", logrank_var=f"{prefix}_logrank_var{j}"):
            return lx.Estimate.from_logrank(**test, **self.spread(prefix, j))
        if test := self.keywords(logrank_p=f"{prefix}_logrank_p{j}", sign=f"{prefix}_sign{j}"):
            return lx.Estimate.from_logrank_p(**test, **self.spread(prefix, j))
        if f"{prefix}_z{j}" in self.inputs:
            return lx.Estimate.from_z(self[f"{prefix}_z{j}"], **self.spread(prefix, j))
        ends = self.keywords(lower=f"{prefix}_hr_lower{j}", upper=f"{prefix}_hr_upper{j}", level=f"{prefix}_level{j}")
        return lx.Estimate.from_hr(self[f"{prefix}_hr{j}"], **ends, **self.spread(prefix, j))

    @cached_property
    def history(self) -> lx.Distribution | lx.Estimate:
        return self.normal("hist") if "hist_mean" in self.inputs else self.estimate("hist")

    @cached_property
    def trial(self) -> lx.Estimate:
        return self.estimate("trial")

    @cached_property
    def informative(self) -> lx.Distribution:
        return PRIORS[self.model](self)

    @property
    def robustification(self) -> dict[str, Any]:
        robust = "borrow_weight" in self.inputs
        return {"borrow_weight": self["borrow_weight"], "vague": self.normal("vague")} if robust else {}

    @cached_property
    def prior(self) -> lx.Distribution:
        return self.informative.robustify(**self.robustification) if self.robustification else self.informative

    @cached_property
    def current(self) -> lx.Distribution:
        return self.prior.update(self.trial) if TRIAL.has_estimate(self.inputs) else self.prior

    @cached_property
    def predictive(self) -> lx.Distribution:
        return self.prior.predictive(**self.spread("trial"))

    @property
    def threshold_hr(self) -> str:
        return self.inputs.get("threshold_hr", "1")

    @property
    def threshold(self) -> float:
        return math.log(float(self.threshold_hr))

    @property
    def level(self) -> dict[str, Any]:
        return self.keywords(level="level")

    @property
    def criteria(self) -> dict[str, Any]:
        further = [(self["threshold_hr" + j], self["success_prob" + j]) for j in self.numbered("threshold_hr")]
        if not further and not self.keywords(hr="threshold_hr", probability="success_prob"):
            return {}
        return {"criteria": [(self.threshold_hr, self.inputs.get("success_prob", "0.975")), *further]}

    @property
    def rule(self) -> dict[str, Any]:
        return self.criteria | self.keywords(benefit="benefit")

    @property
    def tipping_rule(self) -> dict[str, Any]:
        """A tipping point also takes a single criterion as two keywords."""
        single = self.keywords(threshold_hr="threshold_hr", success_prob="success_prob", benefit="benefit")
        return self.rule if self.numbered("threshold_hr") else single

    @property
    def looks(self) -> list[lx.Look]:
        numbers = self.numbered("look_events", "look_se")
        return [lx.Look(**self.keywords(**{part: f"look_{part}{j}" for part in LOOK_KEYS})) for j in numbers]

    @cached_property
    def design(self) -> lx.Design:
        if not self.looks:
            return lx.Design(self.prior, **self.spread("trial"), **self.rule)
        settings = self.keywords(allocation="trial_allocation", futility_threshold_hr="futility_threshold_hr")
        settings |= self.keywords(**{name: name for name in ("max_type_1_error", "spending", "spending_gamma")})
        return lx.Design(self.prior, looks=self.looks, **settings, **self.rule)

    @property
    def design_prior(self) -> lx.Distribution | None:
        return self.normal("design") if "design_mean" in self.inputs else None

    @property
    def so_far(self) -> dict[str, Any]:
        """The data, and the look that they are at if the case names it."""
        return {"trial": self.trial, "look": int(self["trial_look"]) if "trial_look" in self.inputs else None}

    def needed(self, name: str) -> Any:
        """A design with looks sizes itself. Without them there is a function of the prior."""
        aim = self.keywords(true_hr="true_hr", target_power="target_power")
        if self.looks:
            return getattr(self.design, name)(**aim)
        settings = self.keywords(max_type_1_error="max_type_1_error", allocation="trial_allocation")
        return getattr(lx, name)(self.prior, **aim, **settings, **self.rule)

    @property
    def follows_the_data(self) -> bool:
        """Whether one look has the data's size, in place of the design's own."""
        layout = layout_of(self.model, frozenset(self.inputs))
        return layout.is_as_run and layout.has_estimate

    def can_ask(self, name: str) -> bool:
        template = split_index(name)[0]
        if template.startswith("tipping"):  # The functions take a trial, and no looks.
            return TRIAL.has_estimate(self.inputs) and not self.looks
        if self.follows_the_data and find_output(name).group == Group.DESIGN and not name.endswith("_needed"):
            return False  # These methods take no data.
        if template == "current_look":  # The method infers the look.
            return "trial_look" not in self.inputs
        if template.endswith("predictive_density"):  # A prior with a flat part has no predictive distribution.
            return all(value != "0" for key, value in self.inputs.items() if key.startswith(("precision", "discount")))
        return template in METHODS

    def output(self, name: str) -> Any:
        template, index = split_index(name)
        return METHODS[template](self, index) if index else METHODS[template](self)


Method = Callable[..., Any]


def _summaries(pattern: str, of: Method, names: str) -> dict[str, Method]:
    methods: dict[str, Method] = {
        "mean": lambda o, *j: of(o, *j).mean(),
        "var": lambda o, *j: of(o, *j).var(),
        "sd": lambda o, *j: of(o, *j).std(),
        "median": lambda o, *j: of(o, *j).median(),
        "lower": lambda o, *j: of(o, *j).interval(**o.level)[0],
        "upper": lambda o, *j: of(o, *j).interval(**o.level)[1],
    }
    return {pattern.format(name): methods[name] for name in names.split()}


def _hyperparameter(name: str) -> dict[str, Method]:
    return _summaries(name + "_{}", lambda o: o.current.hyperparameter(name), "mean median lower upper")


def _ess(definition: str) -> Method:
    return lambda o: o.current.ess(definition, **o.keywords(unit_sd="unit_sd"))


def _success(o: Objects) -> bool | None:
    return o.design.success(**o.so_far) if o.looks else o.current.success(**o.tipping_rule)


METHODS: dict[str, Method] = {
    **_summaries("{}", lambda o: o.current, "mean var sd median lower upper"),
    **_summaries("hr_{}", lambda o: o.current.hr, "mean median lower upper"),
    **_summaries("{}_j", lambda o, j: o.current.components[j - 1], "mean var"),
    **_summaries("predictive_{}", lambda o: o.predictive, "mean sd"),
    **_summaries("effect_{}", lambda o: o.current.overall_effect(), "mean sd lower upper"),
    **_summaries("shrunk_{}_j", lambda o, j: o.current.study_effect(j), "mean sd lower upper"),
    **_hyperparameter("link_sd"),
    **_hyperparameter("precision"),
    **_hyperparameter("discount"),
    **_hyperparameter("heterogeneity"),
    **{f"ess_{definition}": _ess(definition) for definition in ("moment", "elir", "morita")},
    "prob_below": lambda o: o.current.hr.cdf(o.threshold_hr),
    "prob_above": lambda o: o.current.hr.sf(o.threshold_hr),
    "log_prob_below": lambda o: o.current.logcdf(o.threshold),
    "log_prob_above": lambda o: o.current.logsf(o.threshold),
    "density": lambda o: o.current.pdf(o.threshold),
    "log_density": lambda o: o.current.logpdf(o.threshold),
    "hr_of_mean": lambda o: math.exp(o.current.mean()),
    "predictive_density": lambda o: o.predictive.pdf(o.trial.loghr()),
    "log_predictive_density": lambda o: o.predictive.logpdf(o.trial.loghr()),
    "effect_prob_below": lambda o: o.current.overall_effect().hr.cdf(o.threshold_hr),
    "effect_prob_above": lambda o: o.current.overall_effect().hr.sf(o.threshold_hr),
    "weight_j": lambda o, j: o.current.weights()[j - 1],
    "fitted_p_j": lambda o, j: o.informative.hr.cdf(o[f"prior_hr_{j}"]),
    "fitted_hr_j": lambda o, j: o.informative.hr.ppf(o[f"prior_p_{j}"]),
    "borrow_prob": lambda o: o.current.borrow_prob(),
    "hist_weight": lambda o: o.prior.hist_weight(o.trial),
    "discrepancy": lambda o: o.prior.discrepancy(o.trial),
    "conflict_p": lambda o: o.prior.conflict_p(o.trial),
    "tipping_weight": lambda o: lx.tipping_weight(o.informative, o.trial, vague=o.normal("vague"), **o.tipping_rule),
    "tipping_precision": lambda o: lx.tipping_precision(o.history, o.trial, **o.robustification, **o.tipping_rule),
    "success": _success,
    "futility": lambda o: o.design.futility(**o.so_far),
    "current_look": lambda o: o.design.current_look(o.trial),
    "current_critical_hr": lambda o: o.design.current_critical_hr(**o.so_far),
    "current_futility_hr": lambda o: o.design.current_futility_hr(**o.so_far),
    "critical_loghr": lambda o: o.design.critical_loghr(),
    "critical_hr": lambda o: o.design.critical_hr(),
    "critical_loghr_j": lambda o, j: o.design.critical_loghr(j),
    "critical_hr_j": lambda o, j: o.design.critical_hr(j),
    "futility_loghr_j": lambda o, j: o.design.futility_loghr(j),
    "futility_hr_j": lambda o, j: o.design.futility_hr(j),
    "required_prob_j": lambda o, j: o.design.required_prob(j),
    "type_1_error": lambda o: o.design.type_1_error(),
    "type_1_error_binding": lambda o: o.design.type_1_error_binding(),
    "power": lambda o: o.design.power(o["true_hr"]),
    "stop_success_j": lambda o, j: o.design.stop_success(o["true_hr"], look=j),
    "stop_futility_j": lambda o, j: o.design.stop_futility(o["true_hr"], look=j),
    "expected_events": lambda o: o.design.expected_events(o["true_hr"]),
    "assurance": lambda o: o.design.assurance(o.design_prior),
    "average_type_1_error": lambda o: o.design.average_type_1_error(o.design_prior),
    "conditional_power": lambda o: o.design.conditional_power(o["true_hr"], **o.so_far),
    "predictive_success": lambda o: o.design.predictive_success(o.design_prior, **o.so_far),
    "bias": lambda o: o.design.bias(o["true_hr"]),
    "mse": lambda o: o.design.mse(o["true_hr"]),
    "coverage": lambda o: o.design.coverage(o["true_hr"], **o.level),
    "calibrated_weight": lambda o: o.design.calibrated_weight(o["max_type_1_error"]),
    "calibrated_success_prob": lambda o: o.design.calibrated_success_prob(o["max_type_1_error"]),
    "events_needed": lambda o: o.needed("events_needed"),
    "success_prob_needed": lambda o: o.needed("success_prob_needed"),
    "mode": lambda o: o.current.mode(),
    "shortest_lower": lambda o: o.current.shortest_interval(**o.level)[0],
    "shortest_upper": lambda o: o.current.shortest_interval(**o.level)[1],
}
"""How each output is asked for. One that is missing here fails the audit."""
