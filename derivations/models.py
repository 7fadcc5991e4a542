"""What each model's prior is, in the names of its inputs."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from . import commensurate, elicitation, hyperpriors, judgements, logrank, meta_analysis, tails
from .algebra import log_normal
from .beliefs import Belief, Component, Normal
from .symbols import discount, estimate, estimate_var, hist_var, link_var, mean, theta, var, z

CENTRES = "loghr", "hr", "o_minus_e", "z", "logrank_p"
"""An estimate is given by one of these."""


class Inputs:
    """The inputs that were given, as symbols."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def __getitem__(self, name: str) -> Expr:
        if name not in self.names:
            raise KeyError(name)
        return sp.Symbol(name)

    def numbered(self, *names: str) -> list[str]:
        """The suffixes, such as _2, with which any of these names was given."""
        found = (re.fullmatch(rf"(?:{'|'.join(names)})_(\d+)", name) for name in self.names)
        return [f"_{number}" for number in sorted({int(match[1]) for match in found if match})]

    def variance(self, spread: str, j: str = "") -> Expr:
        """From an sd or se, from the variance itself, or from a number of events."""
        prefix = spread.rpartition("_")[0]
        if spread + j not in self.names and f"{prefix}_var{j}" not in self.names:
            counts = {elicitation.events: f"{prefix}_events{j}", elicitation.allocation: f"{prefix}_allocation{j}"}
            return elicitation.events_var.xreplace({symbol: self[name] for symbol, name in counts.items()})
        return self[f"{prefix}_var{j}"] if f"{prefix}_var{j}" in self.names else self[spread + j] ** 2

    def interval(self, prefix: str, j: str = "") -> Normal:
        ends = {elicitation.hr_lower: "hr_lower", elicitation.hr_upper: "hr_upper", tails.level: "level"}
        values = {symbol: self[f"{prefix}_{name}{j}"] for symbol, name in ends.items()}
        solved = elicitation.from_interval
        return Normal(solved[mean].xreplace(values), solved[elicitation.sd].xreplace(values) ** 2)

    def statistic(self, prefix: str, j: str = "") -> Expr | None:
        """z, if it was given as itself or as a two-sided p-value with a sign."""
        if f"{prefix}_logrank_p{j}" in self.names:
            return logrank.z_of_p.xreplace({s: self[f"{prefix}_{s}{j}"] for s in (logrank.logrank_p, logrank.sign)})
        return self[f"{prefix}_z{j}"] if f"{prefix}_z{j}" in self.names else None

    def normal(self, centre: str, spread: str, j: str = "") -> Normal:
        """As a log hazard ratio or a hazard ratio, with its spread or its limits; or as a log-rank test."""
        prefix = centre.rpartition("_")[0]
        if f"{prefix}_o_minus_e{j}" in self.names:
            test = {symbol: self[f"{prefix}_{symbol}{j}"] for symbol in (logrank.o_minus_e, logrank.logrank_var)}
            return Normal(logrank.peak.xreplace(test), logrank.peak_var.xreplace(test))
        if (statistic := self.statistic(prefix, j)) is not None:
            variance = self.variance(spread, j)
            return Normal(logrank.from_z.xreplace({z: statistic, var: variance}), variance)
        location = self[centre + j] if centre + j in self.names else sp.log(self[f"{prefix}_hr{j}"])
        has_limits = f"{prefix}_hr_lower{j}" in self.names
        return Normal(location, self.interval(prefix, j).var if has_limits else self.variance(spread, j))

    @property
    def history(self) -> Normal:
        return self.normal("hist_mean", "hist_sd")

    @property
    def studies(self) -> list[Normal]:
        numbers = self.numbered(*(f"study_{centre}" for centre in CENTRES))
        return [self.normal("study_loghr", "study_se", j) for j in numbers]

    @property
    def judgements(self) -> list[tuple[Expr, Expr]]:
        """Each hazard ratio, with the probability below it."""
        return [(self["prior_hr" + j], self["prior_p" + j]) for j in self.numbered("prior_p")]


class Prior(NamedTuple):
    belief: Belief
    hyperparameters: Mapping[str, Expr] = {}
    """Each as a function of the offset."""
    hyperprior: Expr | None = None
    """The density of the offset before any data, which integrates to 1."""
    overall: Normal | None = None
    """The overall effect of a meta-analysis at each offset, after the studies."""


def linked(history: Normal, link: Expr) -> Normal:
    """θ, where it is normal around an effect with the variance `link`."""
    return Normal(history.mean, commensurate.prior.var.xreplace({hist_var: history.var, link_var: link}))


def as_evidence_on_overall(study: Normal, link: Expr) -> Normal:
    return Normal(study.mean, meta_analysis.study.var.xreplace({estimate_var: study.var, link_var: link}))


def shrunk(study: Normal, overall: Normal, link: Expr) -> Normal:
    values = {meta_analysis.effect_mean: overall.mean, meta_analysis.effect_var: overall.var, link_var: link}
    values |= {estimate: study.mean, estimate_var: study.var}
    return Normal(meta_analysis.shrunk.mean.xreplace(values), meta_analysis.shrunk.var.xreplace(values))


def _discounted(history: Normal, power: Expr) -> Normal:
    return Normal(history.mean, commensurate.power.var.xreplace({hist_var: history.var, discount: power}))


def _on_precision(given: Inputs, precision: Expr, density: Expr) -> Prior:
    unknowns = {"precision": precision, "link_sd": 1 / sp.sqrt(precision)}
    return Prior(Belief.of(linked(given.history, 1 / precision), density), unknowns, density)


def _on_link_sd(given: Inputs, link_sd: Expr, density: Expr) -> Prior:
    return _on_precision(given, 1 / link_sd**2, density)


def _on_discount(given: Inputs, power: Expr, density: Expr) -> Prior:
    return Prior(Belief.of(_discounted(given.history, power), density), {"discount": power}, density)


def _on_heterogeneity(given: Inputs, heterogeneity: Expr, hyperprior: Expr | None = None) -> Prior:
    """Without a hyperprior, the heterogeneity is known."""
    overall, density, link = given.normal("overall_mean", "overall_sd"), hyperprior, heterogeneity**2
    for study in given.studies:
        data = as_evidence_on_overall(study, link)
        overall, density = overall.update(data), None if density is None else density * overall.evidence(data)
    return Prior(Belief.of(linked(overall, link), density), {"heterogeneity": heterogeneity}, hyperprior, overall)


def _from_quantiles(given: Inputs) -> Normal:
    if len(stated := [number for judgement in given.judgements for number in judgement]) > 4:
        return Normal(judgements.least_squares_mean(*stated), judgements.least_squares_sd(*stated) ** 2)
    values = dict(zip((elicitation.hr_1, elicitation.p_1, elicitation.hr_2, elicitation.p_2), stated, strict=True))
    solved = elicitation.from_quantiles
    return Normal(solved[mean].xreplace(values), solved[elicitation.sd].xreplace(values) ** 2)


def _of_discounted_studies(given: Inputs) -> Normal:
    """The product of the studies' likelihoods, each raised to its discount, as a density of θ."""
    powers = [given["discount" + j] for j in given.numbered("discount")]
    log_factors = [
        power * log_normal(study.mean, theta, study.var) for study, power in zip(given.studies, powers, strict=True)
    ]
    sums = {
        meta_analysis.information: -sp.Add(*(sp.diff(factor, theta, 2) for factor in log_factors)),
        meta_analysis.score: sp.Add(*(sp.diff(factor, theta).subs(theta, 0) for factor in log_factors)),
    }
    return Normal(meta_analysis.pooled.mean.xreplace(sums), meta_analysis.pooled.var.xreplace(sums))


def _one(normal: Normal) -> Prior:
    return Prior(Belief.of(normal))


def _several(given: Inputs, normal: Callable[[str], Normal]) -> Prior:
    return Prior(Belief([Component(given["prior_weight" + j], normal(j)) for j in given.numbered("prior_weight")]))


class _Quantity(NamedTuple):
    stem: str
    """Of its models' names."""
    prefix: str
    """Of their inputs' names."""
    prior: Callable[[Inputs, Expr, Expr], Prior]


_QUANTITIES = {
    "precision": _Quantity("commensurate", "precision", _on_precision),
    "link_sd": _Quantity("commensurate", "link", _on_link_sd),
    "discount": _Quantity("power", "discount", _on_discount),
    "heterogeneity": _Quantity("map", "heterogeneity", _on_heterogeneity),
}


def _parameter(given: Inputs, prefix: str, parameter: str) -> Expr:
    if parameter == "log_sd":
        return sp.sqrt(given[f"log_{prefix}_var"]) if f"log_{prefix}_var" in given.names else given[f"log_{prefix}_sd"]
    return given[{"log_mean": f"log_{prefix}_mean", "maximum": f"{prefix}_max"}.get(parameter, f"{prefix}_{parameter}")]


def _continuous(quantity: _Quantity, hyperprior: hyperpriors.Hyperprior, given: Inputs) -> Prior:
    values = {symbol: _parameter(given, quantity.prefix, symbol.name) for symbol in hyperprior.parameters}
    density = sp.exp(hyperprior.log_density.xreplace(values), evaluate=False)
    return quantity.prior(given, hyperprior.value.xreplace(values), density)


PRIORS: dict[str, Callable[[Inputs], Prior | None]] = {
    "no-borrowing": lambda given: None,
    "normal": lambda given: _one(given.normal("prior_mean", "prior_sd")),
    "elicit-interval": lambda given: _one(given.interval("prior")),
    "elicit-quantiles": lambda given: _one(_from_quantiles(given)),
    "mixture": lambda given: _several(given, lambda j: given.normal("prior_mean", "prior_sd", j)),
    "commensurate": lambda given: _one(linked(given.history, 1 / given["precision"])),
    "commensurate-discrete": lambda given: _several(given, lambda j: linked(given.history, 1 / given["precision" + j])),
    "power-fixed": lambda given: _one(_discounted(given.history, given["discount"])),
    "power-studies": lambda given: _one(_of_discounted_studies(given)),
    "map-fixed": lambda given: _on_heterogeneity(given, given["heterogeneity"]),
    **{
        f"{_QUANTITIES[quantity].stem}-{name}": partial(_continuous, _QUANTITIES[quantity], hyperprior)
        for name, hyperprior in hyperpriors.BY_NAME.items()
        for quantity in hyperprior.on
    },
}
"""None is the flat prior."""
PRIORS["map"] = PRIORS.pop("map-halfnormal")
