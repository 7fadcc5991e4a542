"""Each model's prior, built of the Python objects as a user would."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import loghr_exact as lx

from ..spec.continuous import CONTINUOUS, DISCOUNT, HETEROGENEITY, Hyperprior, Quantity
from ..spec.forms import STUDY

if TYPE_CHECKING:
    from .by_objects import Objects


def _map(o: Objects, heterogeneity: Any) -> lx.Distribution:
    return lx.map_prior(
        [o.estimate("study", j) for j in o.numbered(*STUDY.parts().centres)],
        overall=lx.no_borrowing() if o.inputs.get("overall_sd") == "inf" else o.normal("overall"),
        heterogeneity=heterogeneity,
    )


def _continuous(quantity: Quantity, record: Hyperprior, o: Objects) -> lx.Distribution:
    given = {"log_precision_sd": math.sqrt(float(o.inputs.get("log_precision_var", 0))), **o.inputs}
    hyperprior = getattr(lx, record.class_name)(**{p.keyword: given[p.input_of(quantity)] for p in record.parameters})
    if quantity is HETEROGENEITY:
        return _map(o, hyperprior)
    make: Callable[..., lx.Distribution] = lx.power_prior if quantity is DISCOUNT else lx.commensurate
    return make(o.history, **{quantity.name: hyperprior})


PRIORS: dict[str, Callable[[Objects], lx.Distribution]] = {
    "no-borrowing": lambda _: lx.no_borrowing(),
    "normal": lambda o: o.normal("prior"),
    "elicit-interval": lambda o: lx.elicit_interval(o["prior_hr_lower"], o["prior_hr_upper"], level=o["prior_level"]),
    "elicit-quantiles": lambda o: lx.elicit_quantiles(
        hr=[o["prior_hr" + j] for j in o.numbered("prior_p")], p=[o["prior_p" + j] for j in o.numbered("prior_p")]
    ),
    "mixture": lambda o: lx.Mixture([(o["prior_weight" + j], o.normal("prior", j)) for j in o.numbered("prior_mean")]),
    "commensurate": lambda o: lx.commensurate(o.history, precision=o["precision"]),
    "commensurate-discrete": lambda o: lx.commensurate(
        o.history, precision={o["precision" + j]: o["prior_weight" + j] for j in o.numbered("precision")}
    ),
    "power-fixed": lambda o: lx.power_prior(o.history, discount=o["discount"]),
    "power-studies": lambda o: lx.power_prior(
        [o.estimate("study", j) for j in o.numbered("discount")],
        discount=[o["discount" + j] for j in o.numbered("discount")],
    ),
    "map-fixed": lambda o: _map(o, o["heterogeneity"]),
    **{record.model_on(quantity): partial(_continuous, quantity, record) for quantity, record in CONTINUOUS},
}
