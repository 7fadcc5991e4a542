"""The known mistakes with hazard ratios and their intervals: the orientation, the log and the normal quantile."""

from collections.abc import Callable, Iterator

import numpy as np

from ...engine import priors
from ...engine.mixture import Mixture
from ...engine.parts import Normal, Part
from ...numeric.ops import Num, Ops
from ...spec.analysis import Analysis
from ...spec.declaring import Compute
from ...spec.forms import HISTORY, TRIAL, EstimateForm
from .changed_steps import Change, Mistake, Slip, as_normal, each, in_shape_of, mean_to, true_output
from .of_judgements import feedback_from
from .targets import BOTH_PARTS, ELICITED, PRIOR_MEANS, has, is_elicited


def _flipped(_: Analysis, subject: Mixture | Normal) -> Mixture | Part:
    return subject.flip()


def _arithmetic_centre(a: Analysis, prior: Mixture) -> Mixture:
    low, high = (a[name] for name in (*ELICITED[:2], "prior_hr_1", "prior_hr_2") if name in a)
    return Mixture.of(_centred_between(a, prior.parts[0].typical, low, high))


def _as_published(words: str, change: Callable[[Analysis, Normal, Num, Num, Num], Normal]) -> list[Slip]:
    """For the trial and the history. `change` takes the right estimate, and the limits and level of its interval."""

    def slip(form: EstimateForm) -> Slip:
        _, *names = form.published()
        inputs = {form.centre: lambda a, normal: change(a, normal, *(a[name] for name in names))}
        return Slip(words, inputs=inputs, when=has(names[0]))

    return [slip(TRIAL), slip(HISTORY)]


def _centred_between(a: Analysis, normal: Normal, lower: Num, upper: Num, _level: Num | None = None) -> Normal:
    return Normal(a.ops, a.ops.log((lower + upper) / 2), normal.var)


def _spread_unlogged(a: Analysis, normal: Normal, lower: Num, upper: Num, level: Num) -> Normal:
    return Normal(a.ops, normal.mean, priors.from_interval(a.ops, a.ops.exp(lower), a.ops.exp(upper), level).var)


def _with_z(form: str, level: Change, probability: Change) -> Iterator[Slip]:
    """Another normal quantile than the level asks for."""
    interval, elicited = ("level",), ("prior_level", "trial_level", "hist_level", "study_level_j")
    for where, names in (
        ("the interval", interval),
        ("reading an interval", elicited),
        ("every interval", interval + elicited),
    ):
        yield Slip(f"{form} in {where}", inputs=each(names, level))
    yield Slip(f"{form} for a one-sided probability", inputs=each(("success_prob",), probability))
    yield Slip(f"{form} for a stated quantile", inputs=each(("prior_p_j",), probability))


def _z_of(form: str, choose: Callable[[Ops, Num], Num]) -> Iterator[Slip]:
    """`choose` takes (ops, the right z) to the z that is used."""

    def probability(a: Analysis, p: Num) -> Num:
        return a.ops.norm_cdf(choose(a.ops, a.ops.norm_ppf(p)))

    return _with_z(form, lambda a, level: 2 * probability(a, (1 + level) / 2) - 1, probability)


def _rounded_z(places: int) -> Callable[[Ops, Num], Num]:
    def rounded(ops: Ops, z: Num) -> Num:
        if isinstance(z, np.ndarray | np.floating):
            each_rounded: Num = np.asarray(z).round(places)
            return each_rounded
        unit: int = 10**places
        return ops.one * round(float(z) * unit) / unit

    return rounded


def rounded_quantiles() -> Iterator[Slip]:
    def literal(ops: Ops) -> Num:
        return ops.one * 196 / 100

    yield from _z_of(
        "1.96 stands for the 97.5% point", lambda ops, z: ops.where(abs(z - literal(ops)) * 10**4 < 1, literal(ops), z)
    )
    yield from _z_of("1.96 is used at every level", lambda ops, z: in_shape_of(z, literal(ops)))
    for places in (2, 3):
        yield from _z_of(f"z is rounded to {places} decimals", _rounded_z(places))


def _exp(a: Analysis, x: Num) -> Num:
    return a.ops.exp(x)


def _reported_as(**stand_ins: str) -> dict[str, Compute]:
    return {name: true_output(other) for name, other in stand_ins.items()}


_EXPONENTIALS = {
    "mean": "hr_of_mean",
    "median": "hr_median",
    "lower": "hr_lower",
    "upper": "hr_upper",
    "critical_loghr": "critical_hr",
}
_LOGS = {ratio: log for log, ratio in _EXPONENTIALS.items()}
_RATIOS = {
    "the threshold": ("threshold_hr",),
    "the true hazard ratio": ("true_hr",),
    "an elicited or published hazard ratio": (*ELICITED, *TRIAL.published()[:3]),
    "any hazard ratio": ("threshold_hr", "true_hr", *ELICITED),
}
ORIENTATION_MISTAKE = Mistake(
    "orientation-flipped",
    "Use treatment over control throughout, so that θ < 0 is benefit and prob_below is P(θ < log threshold_hr).",
    Slip("the trial's sign is reversed", inputs={"trial_loghr": _flipped}),
    Slip("the prior's sign is reversed", stages={"informative": _flipped}),
    Slip("the robust prior's sign is reversed", stages=each(BOTH_PARTS, _flipped)),
    Slip("the historical sign is reversed", inputs=each(PRIOR_MEANS, _flipped)),
    Slip("the result's sign is reversed", stages={"current": _flipped}),
    Slip("both signs are reversed", inputs={"trial_loghr": _flipped}, stages=each(BOTH_PARTS, _flipped)),
    Slip("the threshold is inverted", inputs=each(("threshold_hr", "true_hr"), lambda a, hr: 1 / hr)),
    Slip(
        "the two tails are exchanged",
        outputs=_reported_as(
            prob_below="prob_above",
            prob_above="prob_below",
            log_prob_below="log_prob_above",
            log_prob_above="log_prob_below",
        ),
    ),
    Slip("the gap is taken the other way", outputs={"discrepancy": true_output("discrepancy", lambda gap: -gap)}),
)
HAZARD_RATIO_MISTAKES = [
    Mistake(
        "arithmetic-midpoint",
        "Centre the prior on the mean of the log bounds, the log of their geometric midpoint.",
        Slip(
            "the centre is the log of (lower + upper) / 2",
            stages={"informative": _arithmetic_centre},
            when=lambda layout: is_elicited(layout) and layout.judgements <= 2,
        ),
        *_as_published("an estimate is the log of (lower + upper) / 2", _centred_between),
    ),
    Mistake(
        "one-sided-z",
        "A central interval needs the normal quantile at (1 + level) / 2, and a one-sided probability p at p.",
        *_with_z("the other-sided z is used", lambda a, level: abs(2 * level - 1), lambda a, p: (1 + p) / 2),
    ),
    Mistake("z-1.96", "Compute the normal quantile from the level; at 95% it is 1.959964...", *rounded_quantiles()),
    Mistake(
        "hr-mean-confused",
        "hr_mean is E[exp θ], hr_of_mean is exp E[θ] and hr_median is exp of the median; they differ.",
        Slip("exp E[θ] is reported", outputs=_reported_as(hr_mean="hr_of_mean", hr_median="hr_of_mean")),
        Slip("E[exp θ] is reported", outputs=_reported_as(hr_of_mean="hr_mean", hr_median="hr_mean")),
        Slip("the median is reported", outputs=_reported_as(hr_mean="hr_median", hr_of_mean="hr_median")),
        Slip(
            "a mixture's E[exp θ] is taken as a normal's",
            outputs={"hr_mean": lambda a: as_normal(a, a.current).hr_moment(1)},
        ),
    ),
    Mistake(
        "hr-not-logged",
        "Take the natural log of every hazard ratio before the normal formulas, and exponentiate only at the end.",
        *(Slip(f"{words} is not logged", inputs=each(names, _exp)) for words, names in _RATIOS.items()),
        Slip(
            "the normal is fitted to unlogged hazard ratios",
            inputs={"prior_hr_j": _exp},
            outputs=feedback_from(lambda a: a.informative.parts[0].typical),
            when=has("prior_hr_1"),
        ),
        *_as_published("an se is taken from unlogged limits", _spread_unlogged),
        Slip("a hazard ratio is reported as its log", outputs=_reported_as(**_EXPONENTIALS)),
        Slip("the trial enters as a hazard ratio", inputs={"trial_loghr": mean_to(_exp)}),
        Slip("the prior enters as a hazard ratio", inputs=each(PRIOR_MEANS, mean_to(_exp))),
        Slip("both enter as hazard ratios", inputs=each((*PRIOR_MEANS, "trial_loghr"), mean_to(_exp))),
        Slip("a log is reported as a hazard ratio", outputs=_reported_as(**_LOGS)),
    ),
]
