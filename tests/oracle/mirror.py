"""A trial in which a high hazard ratio is good is one about -theta in which a low one is."""

import re

from .inputs import LOCATION, Inputs

DECISIONS = re.compile(
    r"success|futility|tipping_.*|(critical|futility)_(log)?hr(_\d+)?|stop_.*|.*type_1_error.*|.*power|assurance"
    r"|expected_events|events_needed|predictive_success|calibrated_.*|current_.*|success_prob_needed"
    r"|required_prob_\d+|bias|mse|coverage"
)


def mirrored(given):
    image = {}
    for name, value in given.items():
        if LOCATION.search(name) and not name.startswith("log_"):
            value = -value
        elif re.search(r"_hr(_|$)", name):
            name = name.replace("lower", "upper") if "lower" in name else name.replace("upper", "lower")
            value = 1 / value
        elif re.fullmatch(r"prior_p_\d+", name):
            value = 1 - value
        image[name] = value
    return Inputs(image)


def reflected(name, value):
    """An output of the mirror image, as an output about theta."""
    if name == "bias":
        return -value
    if value is None or "hr" not in name:
        return value
    return -value if "loghr" in name else 1 / value
