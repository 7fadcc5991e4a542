"""Rewrite a case from any form of input into log hazard ratios with their sd or se."""

import math
import re

from scipy.special import erfinv, ndtri

DEFAULTS = {
    "level": 0.95,
    "threshold_hr": 1.0,
    "success_prob": 0.975,
    "unit_sd": 2.0,
    "target_power": 0.8,
    "trial_allocation": 0.5,
}
USUAL = {"hist": ("hist_mean", "hist_sd"), "study": ("study_loghr", "study_se"), "trial": ("trial_loghr", "trial_se")}
OTHER_SPREADS = "se", "var", "hr_lower", "logrank_var"


def events_variance(events, allocation):
    return 1 / (events * allocation * (1 - allocation))


def in_usual_form(given):
    case = DEFAULTS | given
    for name, value in given.items():
        if match := re.fullmatch(r"(\w+)_var(_\d+|)", name):
            source, j = match.groups()
            case[(USUAL[source][1] if source in USUAL else f"{source}_sd") + j] = math.sqrt(value)
        if match := re.fullmatch(r"(hist|study|trial)_hr(_\d+|)", name):
            source, j = match.groups()
            centre, spread = USUAL[source]
            case[centre + j] = math.log(value)
            if f"{source}_hr_lower{j}" in given:
                width = math.log(given[f"{source}_hr_upper{j}"] / given[f"{source}_hr_lower{j}"])
                z = math.sqrt(2) * erfinv(given.get(f"{source}_level{j}", 0.95))
                case[spread + j] = width / (2 * z)
        if match := re.fullmatch(r"(hist|study|trial)_(events|logrank_var)(_\d+|)", name):
            source, part, j = match.groups()
            if part == "events" and any(f"{source}_{other}{j}" in given for other in OTHER_SPREADS):
                continue
            var = events_variance(value, given.get(f"{source}_allocation{j}", 0.5)) if part == "events" else 1 / value
            case[USUAL[source][1] + j] = math.sqrt(var)
    for name, value in given.items():
        if match := re.fullmatch(r"(hist|study|trial)_(o_minus_e|z|logrank_p)(_\d+|)", name):
            source, part, j = match.groups()
            centre, spread = (stem + j for stem in USUAL[source])
            if part == "o_minus_e":
                case[centre] = value / given[f"{source}_logrank_var{j}"]
            else:
                z = value if part == "z" else given[f"{source}_sign{j}"] * abs(ndtri(value / 2))
                case[centre] = z * case[spread]
    return case
