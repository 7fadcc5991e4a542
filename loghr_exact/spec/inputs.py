"""Every input: its name, domain, meaning, default and behaviour under a flip."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from . import domains
from .continuous import PARAMETERS
from .domains import Domain


class Input(NamedTuple):
    name: str
    """A name ending in `_j` stands for `_1`, `_2` and so on."""
    domain: Domain
    meaning: str
    default: str | None = None
    flip: Literal["keep", "negate", "invert"] = "keep"


def _normal(centre: str, spread: str, what: str, j: str = "", domain: Domain = domains.POSITIVE) -> list[Input]:
    words = "standard error of" if spread.endswith("_se") else "standard deviation that goes with"
    return [
        _signed(centre + j, f"{what}, as a log hazard ratio"),
        Input(spread + j, domain, f"{words} `{centre}{j}`"),
        Input(f"{spread[:-3]}_var{j}", domain, f"`{spread}{j}` squared: the variance, as an alternative"),
    ]


def _hazard_ratio(name: str, meaning: str, default: str | None = None) -> Input:
    return Input(name, domains.HAZARD_RATIO, meaning, default, flip="invert")


def _signed(name: str, meaning: str, domain: domains.Domain = domains.REAL) -> Input:
    return Input(name, domain, meaning, flip="negate")


def _published(prefix: str, what: str, j: str = "") -> list[Input]:
    return [
        _hazard_ratio(f"{prefix}_hr{j}", f"{what}, as a hazard ratio instead"),
        _hazard_ratio(f"{prefix}_hr_lower{j}", f"lower confidence limit of `{prefix}_hr{j}`"),
        _hazard_ratio(f"{prefix}_hr_upper{j}", f"upper confidence limit of `{prefix}_hr{j}`"),
        Input(
            f"{prefix}_level{j}",
            domains.LEVEL,
            f"confidence level of `{prefix}_hr_lower{j}` and `{prefix}_hr_upper{j}`",
            "0.95",
        ),
        Input(f"{prefix}_events{j}", domains.POSITIVE, "number of events in both arms, instead of a standard error"),
        Input(
            f"{prefix}_allocation{j}",
            domains.PROBABILITY,
            "share of patients on treatment (2/3 for 2:1), which turns events into a standard error",
            "0.5",
        ),
        _signed(f"{prefix}_o_minus_e{j}", f"{what}, as observed less expected events on treatment in a log-rank test"),
        Input(f"{prefix}_logrank_var{j}", domains.POSITIVE, f"log-rank variance of `{prefix}_o_minus_e{j}`"),
        _signed(f"{prefix}_z{j}", f"{what}, as z; below 0 is a lower hazard on treatment"),
        Input(f"{prefix}_logrank_p{j}", domains.P_VALUE, f"{what}, as a two-sided log-rank p-value"),
        _signed(f"{prefix}_sign{j}", f"sign of the log hazard ratio, to go with `{prefix}_logrank_p{j}`", domains.SIGN),
    ]


_DECLARED = [
    *_normal("prior_mean", "prior_sd", "mean of the prior"),
    _hazard_ratio("prior_hr_lower", "lower end of the prior's central interval of the hazard ratio"),
    _hazard_ratio("prior_hr_upper", "upper end of the prior's central interval of the hazard ratio"),
    Input("prior_level", domains.LEVEL, "prior probability between `prior_hr_lower` and `prior_hr_upper`"),
    _hazard_ratio("prior_hr_j", "hazard ratio of judgement j: its quantile at `prior_p_j`"),
    Input("prior_p_j", domains.PROBABILITY, "judged probability that the hazard ratio is below `prior_hr_j`"),
    Input("prior_weight_j", domains.WEIGHT, "prior weight of component j"),
    *_normal("prior_mean", "prior_sd", "mean of component j", "_j"),
    *_normal("hist_mean", "hist_sd", "the historical effect"),
    *_published("hist", "the historical effect"),
    Input(
        "precision", domains.PRECISION, "1 / variance of θ around the historical effect; inf pools, 0 borrows nothing"
    ),
    Input("precision_j", domains.PRECISION, "precision of component j"),
    *(Input(name, p.domain, p.meaning.format(quantity.words)) for name, (quantity, p) in PARAMETERS.items()),
    Input("log_precision_var", domains.LOG_VAR, "`log_precision_sd` squared: the variance, as an alternative"),
    Input("discount", domains.SHARE, "power of the historical likelihood; 1 pools, 0 borrows nothing"),
    Input("discount_j", domains.SHARE, "power of the likelihood of study j"),
    *_normal("study_loghr", "study_se", "estimate of study j", "_j"),
    *_published("study", "estimate of study j", "_j"),
    *_normal("overall_mean", "overall_sd", "prior mean of the overall effect", domain=domains.POSITIVE_OR_INFINITE),
    Input("heterogeneity", domains.NOT_NEGATIVE, "the between-study sd, if it is known; 0 pools"),
    Input("borrow_weight", domains.SHARE, "prior weight of the model's prior; the rest goes to the vague normal"),
    *_normal("vague_mean", "vague_sd", "mean of the vague normal"),
    *_normal("trial_loghr", "trial_se", "the current estimate"),
    *_published("trial", "the current estimate"),
    Input(
        "trial_events",
        domains.POSITIVE,
        "number of events in both arms, instead of an se; given with an se, they say which look the data are at",
    ),
    Input(
        "trial_look",
        domains.LOOK_NUMBER,
        "the look that the data are at, from 1, or 0 between looks; by default it is inferred from their size",
    ),
    Input("level", domains.LEVEL, "probability within a credible interval, such as `lower` to `upper`", "0.95"),
    _hazard_ratio("threshold_hr", "the hazard ratio that separates benefit from no benefit", "1"),
    Input("benefit", domains.SIDE, "the side of `threshold_hr` that is good", "below"),
    Input(
        "success_prob",
        domains.PROBABILITY,
        "the trial succeeds if the posterior probability of benefit is above this",
        "0.975",
    ),
    _hazard_ratio("threshold_hr_j", "threshold of a further success criterion, which must be met too"),
    Input(
        "success_prob_j", domains.PROBABILITY, "probability of benefit beyond `threshold_hr_j` that success requires"
    ),
    _hazard_ratio("true_hr", "the true hazard ratio that power and the other operating characteristics assume"),
    Input("target_power", domains.PROBABILITY, "the power that `events_needed` must give", "0.8"),
    Input("look_events_j", domains.POSITIVE, "cumulative events at look j; the last look is the final analysis"),
    Input("look_se_j", domains.POSITIVE, "se of the estimate at look j, instead of `look_events_j`"),
    Input(
        "look_success_prob_j",
        domains.UP_TO_CERTAINTY,
        "replaces `success_prob` at look j; with 1, that look never stops for success",
    ),
    Input(
        "look_futility_prob_j",
        domains.SHORT_OF_CERTAINTY,
        "look j stops for futility if the probability of benefit is below this",
    ),
    _hazard_ratio("look_futility_hr_j", "look j stops for futility if the estimate is on the bad side of this"),
    Input(
        "look_futility_predictive_j",
        domains.SHORT_OF_CERTAINTY,
        "interim look j stops for futility if the chance of success at the last look is below this",
    ),
    Input(
        "look_observed_events_j", domains.POSITIVE, "the events that look j really had, in place of its planned size"
    ),
    Input(
        "spending", domains.SPENDING, "the function by which the looks spend `max_type_1_error`, which sets their bars"
    ),
    Input("spending_gamma", domains.SPENDING_GAMMA, "parameter of `hwang-shih-decani`; below 0 it spends late"),
    _hazard_ratio("futility_threshold_hr", "the threshold that the futility rules use, if not `threshold_hr`"),
    *_normal("design_mean", "design_sd", "mean of a normal design prior, if not the analysis prior"),
    Input(
        "max_type_1_error",
        domains.PROBABILITY,
        "the largest type I error allowed, which the calibrations and `events_needed` keep to",
    ),
    Input(
        "unit_sd",
        domains.POSITIVE,
        "sd of one observation, for `ess_*`; with 2, they count the events of a 1:1 trial",
        "2",
    ),
]
INPUTS = {declared.name: declared for declared in _DECLARED}
DEFAULTS = {declared.name: declared.default for declared in _DECLARED if declared.default}
_NUMBERED = re.compile(r"(.+)_([1-9][0-9]{0,8})")


@lru_cache(maxsize=8192)
def split_index(name: str) -> tuple[str, int | None]:
    """`prior_sd_2` as (`prior_sd_j`, 2)."""
    match = None if name in INPUTS else _NUMBERED.fullmatch(name)
    return (f"{match[1]}_j", int(match[2])) if match else (name, None)


def declared_input(name: str) -> Input | None:
    return None if name.endswith("_j") else INPUTS.get(split_index(name)[0])


@lru_cache(maxsize=8192)
def domain_of(name: str) -> Domain:
    return INPUTS[split_index(name)[0]].domain
