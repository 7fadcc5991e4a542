"""Every tier shows every dependence of an output on an input, and gives every output varied values.

Models, inputs and outputs come from the declarations. A new one fails here until some vector shows it, or until IDLE
says why none can.

By default a continuous prior is spared the tiers that `is_spared` names, and every model the slow pairs that
`is_put_off` names. With EVERY_DEPENDENCE=1 in the environment, nothing is spared.
"""

import os
import re
from functools import cache

import dependence
import pytest

from loghr_exact.spec.continuous import LINK_SD
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS
from loghr_exact.validation.vectors.catalogue import tiers_of

ANY = ".*"
CENTRE = "(mean|loghr|hr|o_minus_e|z|logrank_p|sign)(_j)?"
SPREAD = "(sd|se|var|hr_lower|hr_upper|level|events|allocation|logrank_var)(_j)?"
TRIAL_CENTRE, ANY_CENTRE = f"trial_{CENTRE}", f"(trial|hist|study|prior|overall|vague)_{CENTRE}"
ROBUSTIFICATION = "borrow_weight|vague_.*"
FUTILITY_RULE = "look_futility_(prob|hr|predictive)_j|futility_threshold_hr"
SUCCESS_RULE = "(look_)?success_prob(_j)?|threshold_hr_j"
ANY_RULE = f"{SUCCESS_RULE}|{FUTILITY_RULE}|threshold_hr|benefit"
BOUNDARIES, ERROR_RATES = (
    "(current_)?(critical|futility)_(log)?hr(_j)?",
    "power|assurance|stop_.*|.*type_1_error.*|calibrated_.*",
)
ESTIMATION, SIZING = "bias|mse|coverage", "events_needed|success_prob_needed"
ON_THE_LINK_SD = [name for name, model in MODELS.items() if model.quantity is LINK_SD]
IDLE = {
    "a design is the same whatever the trial's result": [
        (
            ANY,
            f"{BOUNDARIES}|{ERROR_RATES}|{ESTIMATION}|current_look|predictive_sd|expected_events|required_prob_j",
            TRIAL_CENTRE,
        )
    ],
    "futility stops bind neither success nor the type I error": [
        (ANY, "success|required_prob_j|tipping_.*|(current_)?critical_.*|type_1_error|calibrated_.*", FUTILITY_RULE)
    ],
    "a futility rule stands alone": [(ANY, "(current_)?futility.*", SUCCESS_RULE)],
    "every spending function spends the whole cap": [(ANY, "type_1_error", "spending.*")],
    "what is solved for is not taken from the case": [
        (ANY, "calibrated_success_prob", "success_prob"),
        (ANY, SIZING, "look_(events|se)_j"),
    ],
    "a part of the prior is the same whatever its weight": [
        (ANY, "mean_j|var_j|hist_weight", "borrow_weight|prior_weight_j"),
        (ANY, "(effect|shrunk|heterogeneity|link_sd|precision|discount)_.*", ROBUSTIFICATION),
    ],
    "a normal's variance does not depend on any centre": [
        (ANY, "var_j|hist_weight", ANY_CENTRE),
        ("map-fixed", "effect_sd|shrunk_sd_j", ANY_CENTRE),
    ],
    "the predictive's mean is the prior's, which only a meta-analysis weighs by spreads": [
        (ANY, "predictive_mean", "trial_.*|(vague|prior)_(sd|var)(_j)?"),
        ("elicit-interval", "predictive_mean", "prior_level"),
        (
            "commensurate.*|power-(fixed|beta)",
            "predictive_mean",
            f"hist_{SPREAD}|.*precision.*|link_.*|discount.*|prior_weight_j",
        ),
    ],
    "a moment that diverges is infinite whatever the inputs": [
        ("|".join(ON_THE_LINK_SD), "precision_mean", ANY),
        ("commensurate-halfcauchy", "predictive_sd", ANY),
    ],
    "without borrowing, the posterior is the likelihood, and the error rates are the nominal ones": [
        ("no-borrowing", "bias|coverage|weight_j|hist_weight|borrow_prob", "(?!level).*"),
        ("no-borrowing", "mse", "true_hr"),
        ("no-borrowing", "sd|var|ess_.*", ANY_CENTRE),
        ("no-borrowing", "mean|mean_j|median|mode|hr_median|hr_of_mean", f"trial_{SPREAD}"),
        ("no-borrowing", "type_1_error.*|calibrated_success_prob", f"(trial|look)_{SPREAD}|threshold_hr|benefit"),
    ],
}
"""Inputs that an output's calculation reads to no effect. By reason: patterns for model, output and input."""


@cache
def is_idle(*names):
    return any(all(map(re.fullmatch, patterns, names)) for listed in IDLE.values() for patterns in listed)


CONSTANT = {
    # A flat prior has no bias and no weight, and beside a vague normal it has all the weight or none.
    "no-borrowing": {"bias", "hist_weight", "weight_j", "borrow_prob", "tipping_weight"},
    # These are infinite or undefined.
    **{name: {"precision_mean"} for name in ON_THE_LINK_SD},
    "commensurate-halfcauchy": {"precision_mean", "predictive_mean", "predictive_sd", "discrepancy"},
}
RETURNED_AS_STATED = ("fitted_p_j", "prior_hr_j"), ("fitted_hr_j", "prior_p_j")
IN_FULL = bool(os.environ.get("EVERY_DEPENDENCE"))
STANDS_FOR_ALL, STANDS_FOR_CONTINUOUS = "normal", "commensurate-gamma"
"""The vectors of all models are built alike. What is slow, and the same for all, is checked on these."""


def is_thorough(model):
    return IN_FULL or not MODELS[model].hyperparameters


def is_spared(model, tier):
    return not is_thorough(model) and (tier.startswith("hard") or (tier == "plans" and model != STANDS_FOR_CONTINUOUS))


def is_put_off(model, tier, has_interims, output, name=None):
    """A slow output is checked on the prior's own inputs only, and a search only if it can stick at one value."""
    declared = OUTPUTS[output]
    is_shared = name is not None and name not in MODELS[model].own_inputs
    if IN_FULL:
        return False
    if has_interims and re.fullmatch(f"{ESTIMATION}|{SIZING}", output):
        return model != STANDS_FOR_ALL or tier.startswith("hard")
    if (
        is_shared
        and (tier == "plans" or not is_thorough(model))
        and model not in (STANDS_FOR_ALL, STANDS_FOR_CONTINUOUS)
    ):
        return True
    if is_thorough(model) or not (declared.cost > 1 or declared.over_looks):
        return False
    can_stick = declared.whole or declared.may_be_none
    return is_shared or (declared.cost > 1 and (tier == "forms" or not can_stick))


@pytest.mark.parametrize(
    ("model", "tier"),
    [(model, tier) for model in MODELS for tier in tiers_of(MODELS[model]) if not is_spared(model, tier)],
)
def test_the_tier_shows_every_dependence_and_varies_every_output(model, tier):
    @cache
    def is_excused(output, name, has_interims):
        # The rules bear on estimation only by ending a trial early.
        if not has_interims and re.fullmatch(ESTIMATION, output) and re.fullmatch(ANY_RULE, name):
            return True
        # Without spending, what a look asks for is the probability that was stated.
        if output == "required_prob_j" and tier != "plans" and name not in ("success_prob", "look_success_prob_j"):
            return True
        # A normal meets two judgements exactly, so each comes back as it was stated.
        if not tier.endswith("judgements") and (output, name) in RETURNED_AS_STATED:
            return True
        return is_idle(model, output, name) or is_put_off(model, tier, has_interims, output, name)

    def is_constant(output, has_interims):
        return output in CONSTANT.get(model, ()) or is_put_off(model, tier, has_interims, output)

    try:
        unshown = dependence.unshown(model, tier, is_excused, interims_apart=is_thorough(model))
        faults = [*map(tuple, unshown), *dependence.unvaried(model, tier, is_constant)]
        assert not faults, faults
    finally:
        dependence.case_of.cache_clear()
