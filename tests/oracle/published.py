"""An estimate given as a hazard ratio or as a log-rank test, with its interval, its events or its se."""

import re
from fractions import Fraction

from mpmath import libmp

from .gaussian import probit
from .inputs import Inputs

NAMES = {"hist": ("hist_mean", "hist_sd"), "study": ("study_loghr", "study_se"), "trial": ("trial_loghr", "trial_se")}


def rational(x):
    return Fraction(*map(int, libmp.to_rational(x._mpf_)))


def _variances(given, budget):
    measured = any(f"trial_{part}" in given for part in ("se", "var", "hr_lower", "logrank_var"))
    for name, value in given.items():
        if name == "trial_events" and measured:
            continue  # They only place the data among the looks.
        # The trial's limits are read with the rest of its design.
        if match := re.fullmatch(r"(hist|study)_hr_lower(_\d+|)", name):
            prefix, j = match.groups()
            width = budget.ctx.ln(budget.number(given[f"{prefix}_hr_upper{j}"] / value))
            tail = (1 - given.get(f"{prefix}_level{j}", Fraction(95, 100))) / 2
            yield f"{prefix}_var{j}", rational((width / (2 * probit(budget.number(tail)))) ** 2)
        elif match := re.fullmatch(r"(hist|study|trial)_(events|logrank_var)(_\d+|)", name):
            prefix, part, j = match.groups()
            share = given.get(f"{prefix}_allocation{j}", Fraction(1, 2))
            yield f"{prefix}_var{j}", 1 / (value * share * (1 - share) if part == "events" else value)


def _centres(given, budget):
    for name, value in given.items():
        if match := re.fullmatch(r"(hist|study|trial)_(hr|o_minus_e|z|logrank_p)(_\d+|)", name):
            prefix, part, j = match.groups()
            centre, spread = (stem + j for stem in NAMES[prefix])
            if part == "o_minus_e":
                yield centre, value * given.variance(spread)
            elif part != "hr":
                size = budget.number(value) if part == "z" else -probit(budget.number(value / 2))
                se = budget.ctx.sqrt(budget.number(given.variance(spread)))
                yield centre, given.get(f"{prefix}_sign{j}", 1) * rational(size * se)
            elif prefix != "trial":
                yield centre, rational(budget.ctx.ln(budget.number(value)))


def on_log_scale(given, budget):
    """The inputs, with the log hazard ratio and the variance of each such estimate, to working precision."""
    given = Inputs(given | dict(_variances(given, budget)))
    return Inputs(given | dict(_centres(given, budget)))
