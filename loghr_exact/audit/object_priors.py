"""Each model's prior, built of the Python objects as a user would."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import loghr_exact as lx

from ..spec.forms import STUDY

if TYPE_CHECKING:
    from .by_objects import Objects

Heterogeneity = str | lx.HalfNormal | lx.HalfCauchy | lx.HalfT | lx.LogNormal | lx.Uniform


def _lognormal(o: Objects) -> lx.Distribution:
    sd = o.inputs.get("log_precision_sd") or math.sqrt(float(o["log_precision_var"]))
    return lx.commensurate(o.history, precision=lx.LogNormal(log_mean=o["log_precision_mean"], log_sd=sd))


def _map(o: Objects, heterogeneity: Heterogeneity) -> lx.Distribution:
    return lx.map_prior(
        [o.estimate("study", j) for j in o.numbered(*STUDY.parts().centres)],
        overall=lx.no_borrowing() if o.inputs.get("overall_sd") == "inf" else o.normal("overall"),
        heterogeneity=heterogeneity,
    )


PRIORS: dict[str, Callable[[Objects], lx.Distribution]] = {
    "no-borrowing": lambda _: lx.no_borrowing(),
    "normal": lambda o: o.normal("prior"),
    "elicit-interval": lambda o: lx.elicit_interval(o["prior_hr_lower"], o["prior_hr_upper"], level=o["prior_level"]),
    "elicit-quantiles": lambda o: lx.elicit_quantiles(
        hr_1=o["prior_hr_1"], p_1=o["prior_p_1"], hr_2=o["prior_hr_2"], p_2=o["prior_p_2"]
    ),
    "mixture": lambda o: lx.Mixture([(o["prior_weight" + j], o.normal("prior", j)) for j in o.numbered("prior_mean")]),
    "commensurate": lambda o: lx.commensurate(o.history, precision=o["precision"]),
    "commensurate-discrete": lambda o: lx.commensurate(
        o.history, precision={o["precision" + j]: o["prior_weight" + j] for j in o.numbered("precision")}
    ),
    "commensurate-gamma": lambda o: lx.commensurate(
        o.history, precision=lx.Gamma(shape=o["precision_shape"], rate=o["precision_rate"])
    ),
    "commensurate-lognormal": _lognormal,
    "commensurate-halfnormal": lambda o: lx.commensurate(o.history, link_sd=lx.HalfNormal(scale=o["link_scale"])),
    "commensurate-halfcauchy": lambda o: lx.commensurate(o.history, link_sd=lx.HalfCauchy(scale=o["link_scale"])),
    "power-fixed": lambda o: lx.power_prior(o.history, discount=o["discount"]),
    "power-beta": lambda o: lx.power_prior(o.history, discount=lx.Beta(o["discount_alpha"], o["discount_beta"])),
    "map": lambda o: _map(o, lx.HalfNormal(scale=o["heterogeneity_scale"])),
    "map-halfcauchy": lambda o: _map(o, lx.HalfCauchy(scale=o["heterogeneity_scale"])),
    "map-halft": lambda o: _map(o, lx.HalfT(scale=o["heterogeneity_scale"], df=o["heterogeneity_df"])),
    "map-lognormal": lambda o: _map(
        o, lx.LogNormal(log_mean=o["log_heterogeneity_mean"], log_sd=o["log_heterogeneity_sd"])
    ),
    "map-uniform": lambda o: _map(o, lx.Uniform(max=o["heterogeneity_max"])),
    "map-fixed": lambda o: _map(o, o["heterogeneity"]),
}
