"""The known mistakes, each in its plausible forms. Of two that fit equally, the earlier is named first."""

from collections.abc import Callable, Iterator

import numpy as np

from ...engine import priors
from ...engine.mixture import ABOVE, BELOW, Mixture
from ...engine.parts import Normal, Part
from ...generated import kernels
from ...numeric.ops import Num, Ops
from ...spec.analysis import Analysis
from ...spec.declaring import Compute
from ...spec.forms import HISTORY, TRIAL, EstimateForm
from ...spec.layout import Layout
from .changed_steps import (
    Change,
    Mistake,
    Slip,
    averaged,
    each,
    evidence_from,
    hyper_mean,
    hyper_median,
    hyperparameter_to,
    hyperprior_of,
    likeliest,
    mean_to,
    parts_to,
    patched,
    plugged_in,
    reweighted,
    theta_variance_to,
    true_output,
    updated_apart,
    variance_to,
)
from .of_design import DESIGN_MISTAKES

_PRIOR = "prior_mean", "prior_mean_j", "hist_mean", "study_loghr_j"
_PRECISIONS = "precision", "precision_j"
_ELICITED = "prior_hr_lower", "prior_hr_upper", "prior_hr_1", "prior_hr_2"
_SCALES = "link_scale", "heterogeneity_scale", "heterogeneity_max"
_BOTH_PARTS = "informative", "vague"


def _finite(layout: Layout) -> bool:
    return not layout.continuous


def _continuous(layout: Layout) -> bool:
    return layout.continuous


def _mixed(layout: Layout) -> bool:
    return layout.components != 1


def _elicited(layout: Layout) -> bool:
    return not layout.given.isdisjoint(_ELICITED)


def _flipped(_: Analysis, subject: Mixture | Normal) -> Mixture | Part:
    return subject.flip()


def _root(a: Analysis, x: Num) -> Num:
    return a.ops.sqrt(x)


def _square(_: Analysis, x: Num) -> Num:
    return x * x


def _sd_for_variance() -> Iterator[Slip]:
    sources = {
        "the prior's": _PRIOR,
        "the trial's": ("trial_loghr",),
        "the vague part's": ("vague_mean",),
        "the overall or log-precision": ("overall_mean", "log_precision_mean"),
        "every prior": (*_PRIOR, "vague_mean"),
        "every estimate's": (*_PRIOR, "trial_loghr"),
        "every": (*_PRIOR, "vague_mean", "trial_loghr", "overall_mean"),
    }
    for words, change in (("sd is used as a variance", _root), ("variance is used as an sd", _square)):
        normal = variance_to(change)
        for source, names in sources.items():
            yield Slip(f"{source} {words}", inputs=each(names, normal))
        for stage, source in (("informative", "the derived prior's"), ("current", "the result's")):
            yield Slip(f"{source} {words}", stages={stage: parts_to(normal)}, when=_finite)

        yield Slip(
            f"every {words}",
            inputs=each(("vague_mean", "trial_loghr"), normal),
            stages={"informative": parts_to(normal)},
            when=_elicited,
        )
        yield Slip(f"the hyperprior's {words}", inputs=each((*_SCALES, "log_heterogeneity_sd"), change))
        yield Slip(f"the between-study {words}", inputs={"heterogeneity": change})

        def stand_in(a: Analysis, prior: Normal, estimate: Normal, normal: Change = normal) -> tuple[Normal, Normal]:
            return normal(a, prior.predictive(estimate.var)), Normal(a.ops, estimate.mean, a.ops.zero)

        yield Slip(f"the predictive {words}", stages=each(_BOTH_PARTS, evidence_from(stand_in)), when=_finite)
    yield Slip(
        "sd and variance are reported for each other", outputs={"sd": true_output("var"), "var": true_output("sd")}
    )


def _precision_as(form: str, change: Callable[[Ops, Num], Num]) -> list[Slip]:
    """`change` takes (ops, precision) to the precision that the mistake amounts to."""
    return [
        Slip(form, inputs=each(_PRECISIONS, lambda a, precision: change(a.ops, precision))),
        Slip(form, stages={"informative": hyperparameter_to(change)}, when=_has_precision_prior),
    ]


def _has_precision_prior(layout: Layout) -> bool:
    return "precision" in layout.model.hyperparameters and "link_scale" not in layout.given


def _has_link_sd_prior(layout: Layout) -> bool:
    return not layout.given.isdisjoint(_SCALES)


def _link_variance_times(words: str, above: int, below: int) -> list[Slip]:
    def scale(a: Analysis, value: Num) -> Num:
        return value * a.ops.sqrt(a.ops.one * above / below)

    form = f"the link variance is {words}"
    return [
        Slip(form, inputs=each((*_SCALES, "heterogeneity"), scale)),
        Slip(
            form,
            stages={"informative": hyperparameter_to(lambda ops, sd: sd * ops.sqrt(ops.one * above / below))},
            when=_has("log_heterogeneity_mean"),
        ),
        *_precision_as(form, lambda ops, precision: precision * below / above),
    ]


def _plug_ins() -> Iterator[Slip]:
    sources = {
        "prior": hyperprior_of,
        "posterior given the studies": lambda a, part: part,
        "posterior": lambda a, part: part.update(a.estimate) if a.estimate else part,
    }
    for source, of in sources.items():
        for summary, point in (("mean", hyper_mean), ("median", hyper_median)):
            change = plugged_in(lambda a, part, of=of, point=point: point(of(a, part)))  # type: ignore[misc]
            yield Slip(f"the {summary} of its {source} is plugged in", stages={"informative": change}, when=_continuous)
    scale = plugged_in(lambda a, part: part.family.parameters[0])
    yield Slip("the scale of its prior is plugged in", stages={"informative": scale}, when=_has_link_sd_prior)
    mode = plugged_in(lambda a, part: (a["precision_shape"] - 1) / a["precision_rate"])
    yield Slip("the mode of its prior is plugged in", stages={"informative": mode}, when=_has("precision_shape"))

    def at_mean_precision(a: Analysis, prior: Mixture) -> Mixture:
        precision = prior.average([a["precision" + a.layout.groups[index]] for index in prior.live])
        return Mixture.of(priors.commensurate(a.read(HISTORY), precision))

    yield Slip(
        "the prior mean precision is plugged in", stages={"informative": at_mean_precision}, when=_has("precision_1")
    )


def _has(name: str) -> Callable[[Layout], bool]:
    return lambda layout: name in layout.given


def _in_shape_of(rows: Num, constant: Num) -> Num:
    """The constant, once for each row."""
    return 0 * rows + constant


def _fixed(name: str, form: str, percent: int) -> Slip:
    return Slip(form, inputs={name: lambda a, given: _in_shape_of(given, a.ops.one * percent / 100)})


def _without_between(a: Analysis, mixture: Mixture) -> Mixture:
    return patched(mixture, var=averaged(mixture, lambda ops, mean, sd: sd * sd))


def _as_normal(a: Analysis, mixture: Mixture) -> Mixture:
    return Mixture.of(Normal(a.ops, mixture.mean, mixture.var))


def _quantile_average(side: int) -> Change:
    return lambda a, _: averaged(a.current, kernels.normal_quantile, kernels.central_tail(a.ops, a["level"]), side)


def _mean_log_density(a: Analysis) -> Num:
    return averaged(a.current, kernels.normal_log_density, a.threshold)


def _mean_log_evidence(a: Analysis) -> Num:
    assert a.estimate
    return averaged(a.predictive, kernels.normal_log_density, a.estimate.mean)


def _arithmetic_centre(a: Analysis, prior: Mixture) -> Mixture:
    low, high = (a[name] for name in _ELICITED if name in a)
    return Mixture.of(_centred_between(a, prior.parts[0].typical, low, high))


def _as_published(form: EstimateForm, words: str, change: Callable[[Analysis, Normal, Num, Num, Num], Normal]) -> Slip:
    """`change` takes the right estimate, and the limits and level of its interval."""
    _, *names = form.published()
    inputs = {form.centre: lambda a, normal: change(a, normal, *(a[name] for name in names))}
    return Slip(words, inputs=inputs, when=_has(names[0]))


def _centred_between(a: Analysis, normal: Normal, lower: Num, upper: Num, _level: Num | None = None) -> Normal:
    return Normal(a.ops, a.ops.log((lower + upper) / 2), normal.var)


def _spread_unlogged(a: Analysis, normal: Normal, lower: Num, upper: Num, level: Num) -> Normal:
    return Normal(a.ops, normal.mean, priors.from_interval(a.ops, a.ops.exp(lower), a.ops.exp(upper), level).var)


def _complement(name: str) -> Compute:
    return lambda a: None if (weight := true_output(name)(a)) is None else 1 - weight


def _negated(name: str) -> Compute:
    return lambda a: None if (value := true_output(name)(a)) is None else -value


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
    yield Slip(f"{form} for a stated quantile", inputs=each(("prior_p_1", "prior_p_2"), probability))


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


def _rounded_quantiles() -> Iterator[Slip]:
    def literal(ops: Ops) -> Num:
        return ops.one * 196 / 100

    yield from _z_of(
        "1.96 stands for the 97.5% point", lambda ops, z: ops.where(abs(z - literal(ops)) * 10**4 < 1, literal(ops), z)
    )
    yield from _z_of("1.96 is used at every level", lambda ops, z: _in_shape_of(z, literal(ops)))
    for places in (2, 3):
        yield from _z_of(f"z is rounded to {places} decimals", _rounded_z(places))


def _exp(a: Analysis, x: Num) -> Num:
    return a.ops.exp(x)


def _reported_as(**stand_ins: str) -> dict[str, Compute]:
    return {name: true_output(other) for name, other in stand_ins.items()}


def _unchanged_weights(_: Analysis, part: Part) -> Part:
    return patched(part, log_evidence=lambda *_: part.ops.zero)


_NORMAL_RESULT = Slip("the result is taken to be normal", stages={"current": _as_normal}, when=_mixed)

MISTAKES = [
    Mistake(
        "precision-as-variance",
        "The link's variance is 1 / precision: invert the precision before adding it to the historical variance.",
        _precision_as("precision is used as the link variance", lambda ops, precision: 1 / precision),
    ),
    Mistake(
        "precision-as-sd",
        "The link's sd is 1 / sqrt(precision), and its variance 1 / precision.",
        [
            *_precision_as("precision is used as the link sd", lambda ops, precision: 1 / (precision * precision)),
            *_precision_as("1 / precision is used as the link sd", lambda ops, precision: precision * precision),
        ],
    ),
    Mistake(
        "sd-variance-confused",
        "Square an sd or se where the formula needs a variance, and take the root where a function needs an sd.",
        [
            *_sd_for_variance(),
            *_precision_as("the link sd is used as a variance", lambda ops, precision: ops.sqrt(precision)),
            Slip(
                "the link sd is used as a variance",
                stages={"informative": hyperparameter_to(lambda ops, sd: ops.sqrt(sd))},
                when=_has_link_sd_prior,
            ),
            *(
                Slip(form, stages={"informative": hyperparameter_to(change)}, when=_has("log_heterogeneity_mean"))
                for form, change in (
                    ("the log-normal is put on the between-study variance", lambda ops, sd: ops.sqrt(sd)),
                    ("the log-normal's figures are doubled, as if for the variance", lambda _, sd: sd * sd),
                )
            ),
        ],
    ),
    Mistake(
        "historical-variance-dropped",
        "Add the historical variance to 1 / precision: the historical effect is not known exactly.",
        [
            Slip("the historical variance is left out", inputs={"hist_mean": variance_to(lambda a, var: var / 10**40)}),
            Slip(
                "the overall effect's variance is left out",
                stages={"informative": theta_variance_to(lambda anchor_var, link_var: link_var)},
                when=lambda layout: layout.studies,
            ),
        ],
    ),
    Mistake(
        "orientation-flipped",
        "Use treatment over control throughout, so that θ < 0 is benefit and prob_below is P(θ < log threshold_hr).",
        [
            Slip("the trial's sign is reversed", inputs={"trial_loghr": _flipped}),
            Slip("the prior's sign is reversed", stages={"informative": _flipped}),
            Slip("the robust prior's sign is reversed", stages=each(_BOTH_PARTS, _flipped)),
            Slip("the historical sign is reversed", inputs=each(_PRIOR, _flipped)),
            Slip("the result's sign is reversed", stages={"current": _flipped}),
            Slip("both signs are reversed", inputs={"trial_loghr": _flipped}, stages=each(_BOTH_PARTS, _flipped)),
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
            Slip("the gap is taken the other way", outputs={"discrepancy": _negated("discrepancy")}),
        ],
    ),
    Mistake(
        "weights-swapped",
        "borrow_weight belongs to the informative part; RBesT's weight is the vague part's, 1 - borrow_weight.",
        [
            Slip(
                "borrow_weight goes to the vague part",
                inputs={"borrow_weight": lambda a, w: kernels.vague_weight(a.ops, w)},
            ),
            Slip(
                "the prior weights are in reverse order",
                stages={"informative": lambda a, prior: reweighted(prior, list(prior.weights.values)[::-1])},
                when=lambda layout: _finite(layout) and layout.groups,
            ),
            Slip(
                "the other side's weight is reported",
                outputs={name: _complement(name) for name in ("tipping_weight", "hist_weight")},
            ),
            Slip(
                "the posterior weights are in reverse order",
                stages={"current": lambda a, result: reweighted(result, list(result.weights.values)[::-1])},
                when=_mixed,
            ),
            Slip(
                "the vague part's probability is reported",
                outputs={"borrow_prob": lambda a: a.current.weights.values[-1]},
            ),
        ],
    ),
    Mistake(
        "robustification-ignored",
        "Give the vague normal the weight 1 - borrow_weight. If the program does not offer that, "
        "test it on the vectors made with --without robustification.",
        [
            Slip(
                "borrow_weight and the vague normal are ignored",
                stages={"prior": lambda a, _: a.informative},
                when=lambda layout: layout.robust,
            )
        ],
    ),
    Mistake(
        "trial-ignored",
        "Update the prior with the trial's estimate. If the program only builds priors, "
        "test it on the vectors made with --without trial.",
        [
            Slip(
                "the prior is reported in place of the posterior",
                stages={"current": lambda a, _: a.prior},
                when=lambda layout: layout.has_estimate and layout.model.own_inputs,
            )
        ],
    ),
    Mistake(
        "weights-not-updated",
        "Multiply each prior weight by its component's predictive density of the estimate, and rescale.",
        [
            Slip(
                "the prior weights are kept", stages=each(_BOTH_PARTS, parts_to(_unchanged_weights, Part)), when=_mixed
            ),
            Slip(
                "the hyperparameter keeps its prior",
                stages={"current": lambda a, _: parts_to(updated_apart, Part)(a, a.prior)},
                when=lambda layout: layout.continuous and layout.has_estimate,
            ),
            Slip(
                "the borrowing weight is kept",
                stages={
                    "current": lambda a, _: a.informative.update(a.posterior.estimate).robustify(
                        a["borrow_weight"], a.vague.update(a.posterior.estimate)
                    )
                },
                when=lambda layout: layout.robust and layout.has_estimate,
            ),
        ],
    ),
    Mistake(
        "predictive-omits-se",
        "The predictive variance is the prior variance plus the trial's se².",
        [
            Slip(
                "the prior stands in for the predictive",
                stages=each(_BOTH_PARTS, evidence_from(lambda a, prior, y: (prior, Normal(a.ops, y.mean, a.ops.zero)))),
                when=_finite,
            ),
            Slip("the prior is used for the conflict check", stages={"predictive": lambda a, _: a.prior}),
        ],
    ),
    Mistake(
        "normal-interval",
        "Take quantiles and tails from the full mixture, not from a normal with its mean and sd.",
        [
            _NORMAL_RESULT,
            _NORMAL_RESULT + next(_rounded_quantiles()),
            Slip("the predictive is taken to be normal", stages={"predictive": _as_normal}, when=_mixed),
        ],
    ),
    Mistake(
        "between-variance-dropped",
        "Add the weighted spread of the component means to the weighted component variances.",
        [
            Slip(
                "only the variance within components counts",
                stages=each(("current", "predictive"), _without_between),
                when=_mixed,
            ),
            Slip(
                "a normal is built on the variance within components",
                stages={"current": lambda a, mixture: _as_normal(a, _without_between(a, mixture))},
                when=_mixed,
            ),
        ],
    ),
    Mistake(
        "averaged-quantiles",
        "Solve for where the weighted sum of the component probabilities is reached; quantiles do not average.",
        [
            Slip(
                "the components' quantiles are averaged",
                stages={
                    "lower": _quantile_average(BELOW),
                    "upper": _quantile_average(ABOVE),
                    "median": lambda a, _: a.current.mean,
                },
                when=_mixed,
            )
        ],
    ),
    Mistake(
        "averaged-log-density",
        "Take the log of the weighted sum of densities, not the weighted sum of their logs.",
        [
            Slip(
                "the components' logs are averaged",
                outputs={
                    "log_density": _mean_log_density,
                    "density": lambda a: a.ops.exp(_mean_log_density(a)),
                    "log_predictive_density": _mean_log_evidence,
                    "predictive_density": lambda a: a.ops.exp(_mean_log_evidence(a)),
                    "log_prob_below": lambda a: averaged(a.current, kernels.normal_log_tail, a.threshold, BELOW),
                    "log_prob_above": lambda a: averaged(a.current, kernels.normal_log_tail, a.threshold, ABOVE),
                },
                when=_mixed,
            )
        ],
    ),
    Mistake(
        "most-probable-component",
        "Report the whole mixture, not its most probable component.",
        [
            Slip(
                "only the likeliest component is kept",
                stages={"current": lambda a, m: likeliest(m, m.weights.values)},
                when=_mixed,
            ),
            Slip(
                "only the component with the largest prior weight is kept",
                stages={"current": lambda a, m: likeliest(m, list(a.prior.weights.values))},
                when=_mixed,
            ),
        ],
    ),
    Mistake(
        "arithmetic-midpoint",
        "Centre the prior on the mean of the log bounds, the log of their geometric midpoint.",
        [
            Slip(
                "the centre is the log of (lower + upper) / 2",
                stages={"informative": _arithmetic_centre},
                when=_elicited,
            ),
            *(
                _as_published(form, "an estimate is the log of (lower + upper) / 2", _centred_between)
                for form in (TRIAL, HISTORY)
            ),
        ],
    ),
    Mistake(
        "one-sided-z",
        "A central interval needs the normal quantile at (1 + level) / 2, and a one-sided probability p at p.",
        list(_with_z("the other-sided z is used", lambda a, level: abs(2 * level - 1), lambda a, p: (1 + p) / 2)),
    ),
    Mistake(
        "z-1.96", "Compute the normal quantile from the level; at 95% it is 1.959964...", list(_rounded_quantiles())
    ),
    Mistake(
        "hr-mean-confused",
        "hr_mean is E[exp θ], hr_of_mean is exp E[θ] and hr_median is exp of the median; they differ.",
        [
            Slip("exp E[θ] is reported", outputs=_reported_as(hr_mean="hr_of_mean", hr_median="hr_of_mean")),
            Slip("E[exp θ] is reported", outputs=_reported_as(hr_of_mean="hr_mean", hr_median="hr_mean")),
            Slip("the median is reported", outputs=_reported_as(hr_mean="hr_median", hr_of_mean="hr_median")),
            Slip(
                "a mixture's E[exp θ] is taken as a normal's",
                outputs={"hr_mean": lambda a: _as_normal(a, a.current).hr_moment(1)},
            ),
        ],
    ),
    Mistake(
        "hr-not-logged",
        "Take the natural log of every hazard ratio before the normal formulas, and exponentiate only at the end.",
        [
            *(
                Slip(f"{words} is not logged", inputs=each(names, _exp))
                for words, names in {
                    "the threshold": ("threshold_hr",),
                    "the true hazard ratio": ("true_hr",),
                    "an elicited or published hazard ratio": (
                        *_ELICITED,
                        "trial_hr",
                        "trial_hr_lower",
                        "trial_hr_upper",
                    ),
                    "any hazard ratio": ("threshold_hr", "true_hr", *_ELICITED),
                }.items()
            ),
            *(
                _as_published(form, "an se is taken from unlogged limits", _spread_unlogged)
                for form in (TRIAL, HISTORY)
            ),
            Slip(
                "a hazard ratio is reported as its log",
                outputs=_reported_as(
                    mean="hr_of_mean",
                    median="hr_median",
                    lower="hr_lower",
                    upper="hr_upper",
                    critical_loghr="critical_hr",
                ),
            ),
            Slip("the trial enters as a hazard ratio", inputs={"trial_loghr": mean_to(_exp)}),
            Slip("the prior enters as a hazard ratio", inputs=each(_PRIOR, mean_to(_exp))),
            Slip("both enter as hazard ratios", inputs=each((*_PRIOR, "trial_loghr"), mean_to(_exp))),
            Slip(
                "a log is reported as a hazard ratio",
                outputs=_reported_as(
                    hr_median="median",
                    hr_lower="lower",
                    hr_upper="upper",
                    hr_of_mean="mean",
                    critical_hr="critical_loghr",
                ),
            ),
        ],
    ),
    Mistake(
        "heterogeneity-factor-2",
        "One study's link variance is 1 / precision = 2 heterogeneity²: heterogeneity enters twice, precision once.",
        [
            *_link_variance_times("doubled", 2, 1),
            *_link_variance_times("halved", 1, 2),
            Slip(
                "heterogeneity enters for the past studies but not for the new one",
                stages={"informative": theta_variance_to(lambda anchor_var, link_var: anchor_var)},
                when=lambda layout: layout.studies,
            ),
        ],
    ),
    Mistake(
        "rate-as-scale",
        "precision_rate is the Gamma's rate; a function that takes a scale needs 1 / rate.",
        [Slip("the rate is used as a scale", inputs={"precision_rate": lambda a, rate: 1 / rate})],
    ),
    Mistake(
        "precision-plugged-in",
        "Average over the posterior of the precision, discount or heterogeneity instead of fixing one value.",
        list(_plug_ins()),
    ),
    Mistake(
        "target-power-ignored",
        "Size the trial for the target_power that is given, not for a fixed one.",
        [_fixed("target_power", f"the target power is always {percent}%", percent) for percent in (80, 90)],
    ),
    Mistake(
        "allocation-ignored",
        "With a share r of the patients on treatment, the variance is 1 / (events · r · (1 - r)), not 4 / events.",
        [_fixed("trial_allocation", "the allocation is always 1:1", 50)],
    ),
    *DESIGN_MISTAKES,
]
