"""Rewrite a case from any form of input into log hazard ratios with their sd or se."""

import math
import re

from scipy.special import erfinv

DEFAULTS = {
    "level": 0.95,
    "threshold_hr": 1.0,
    "success_prob": 0.975,
    "unit_sd": 2.0,
    "target_power": 0.8,
    "trial_allocation": 0.5,
}
USUAL = {"hist": ("hist_mean", "hist_sd"), "study": ("study_loghr", "study_se"), "trial": ("trial_loghr", "trial_se")}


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
    if "trial_events" in given:
        case["trial_se"] = math.sqrt(events_variance(case["trial_events"], case["trial_allocation"]))
    return case
