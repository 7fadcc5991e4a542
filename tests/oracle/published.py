"""A history or a study given as a hazard ratio, with or without its interval."""

import re
from fractions import Fraction

from mpmath import libmp

from .gaussian import probit
from .inputs import Inputs

NAMES = {"hist": ("hist_mean", "hist_var"), "study": ("study_loghr", "study_var")}


def on_log_scale(given, budget):
    """The inputs, with the log of each such ratio and the variance that its interval implies, to working precision."""
    added = {}
    for name, ratio in given.items():
        if match := re.fullmatch(r"(hist|study)_hr(_\d+|)", name):
            prefix, j = match.groups()
            centre, var = NAMES[prefix]
            added[centre + j] = budget.ctx.ln(budget.number(ratio))
            if lower := given.get(f"{prefix}_hr_lower{j}"):
                width = budget.ctx.ln(budget.number(given[f"{prefix}_hr_upper{j}"] / lower))
                tail = (1 - given.get(f"{prefix}_level{j}", Fraction(95, 100))) / 2
                added[var + j] = (width / (2 * probit(budget.number(tail)))) ** 2
    return Inputs(given | {name: Fraction(*map(int, libmp.to_rational(x._mpf_))) for name, x in added.items()})
