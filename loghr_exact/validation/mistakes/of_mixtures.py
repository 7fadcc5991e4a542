"""The known mistakes in weighing, updating and summarising the parts of a prior."""

from dataclasses import replace

from ...engine.mixture import ABOVE, BELOW, Mixture
from ...engine.parts import Normal, Part
from ...generated import kernels
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from .changed_steps import (
    Change,
    Mistake,
    Slip,
    as_normal,
    averaged,
    each,
    evidence_from,
    likeliest,
    parts_to,
    patched,
    reweighted,
    true_output,
    updated_apart,
)
from .of_hazard_ratios import rounded_quantiles
from .targets import BOTH_PARTS, is_finite, is_mixture


def _without_between(a: Analysis, mixture: Mixture) -> Mixture:
    return patched(mixture, var=averaged(mixture, lambda ops, mean, sd: sd * sd))


def _quantile_average(side: int) -> Change:
    return lambda a, _: averaged(a.current, kernels.normal_quantile, kernels.central_tail(a.ops, a["level"]), side)


def _mean_log_density(a: Analysis) -> Num:
    return averaged(a.current, kernels.normal_log_density, a.threshold)


def _mean_log_evidence(a: Analysis) -> Num:
    assert a.estimate
    return averaged(a.predictive, kernels.normal_log_density, a.estimate.mean)


def _weights_reversed(_: Analysis, mixture: Mixture) -> Mixture:
    return reweighted(mixture, list(mixture.weights.values)[::-1])


def _unchanged_weights(_: Analysis, part: Part) -> Part:
    return patched(part, log_evidence=lambda *_: part.ops.zero)


_NORMAL_RESULT = Slip("the result is taken to be normal", stages={"current": as_normal}, when=is_mixture)
_LITERAL_Z = next(rounded_quantiles())


MIXTURE_MISTAKES = [
    Mistake(
        "weights-swapped",
        "borrow_weight belongs to the informative part; RBesT's weight is the vague part's, 1 - borrow_weight.",
        Slip(
            "borrow_weight goes to the vague part",
            inputs={"borrow_weight": lambda a, w: kernels.vague_weight(a.ops, w)},
        ),
        Slip(
            "the prior weights are in reverse order",
            stages={"informative": _weights_reversed},
            when=lambda layout: is_finite(layout) and layout.model.groups_are_components,
        ),
        Slip(
            "the other side's weight is reported",
            outputs={name: true_output(name, lambda w: 1 - w) for name in ("tipping_weight", "hist_weight")},
        ),
        Slip("the posterior weights are in reverse order", stages={"current": _weights_reversed}, when=is_mixture),
        Slip(
            "the vague part's probability is reported",
            outputs={"borrow_prob": lambda a: a.current.weights.values[-1]},
        ),
    ),
    Mistake(
        "robustification-ignored",
        "Give the vague normal the weight 1 - borrow_weight. If the program does not offer that, "
        "test it on the vectors made with --without robustification.",
        Slip(
            "borrow_weight and the vague normal are ignored",
            stages={"prior": lambda a, _: a.informative},
            when=lambda layout: layout.robust,
        ),
    ),
    Mistake(
        "trial-ignored",
        "Update the prior with the trial's estimate. If the program only builds priors, "
        "test it on the vectors made with --without trial.",
        Slip(
            "the prior is reported in place of the posterior",
            stages={"current": lambda a, _: a.prior},
            when=lambda layout: layout.has_estimate and layout.model.own_inputs,
        ),
    ),
    Mistake(
        "weights-not-updated",
        "Multiply each prior weight by its component's predictive density of the estimate, and rescale.",
        Slip(
            "the prior weights are kept",
            stages=each(BOTH_PARTS, parts_to(_unchanged_weights, Part)),
            when=is_mixture,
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
    ),
    Mistake(
        "predictive-omits-se",
        "The predictive variance is the prior variance plus the trial's se².",
        Slip(
            "the prior stands in for the predictive",
            stages=each(BOTH_PARTS, evidence_from(lambda a, prior, y: (prior, Normal(a.ops, y.mean, a.ops.zero)))),
            when=is_finite,
        ),
        Slip("the prior is used for the conflict check", stages={"predictive": lambda a, _: a.prior}),
    ),
    Mistake(
        "normal-interval",
        "Take quantiles and tails from the full mixture, not from a normal with its mean and sd.",
        _NORMAL_RESULT,
        replace(_NORMAL_RESULT, form=f"{_NORMAL_RESULT.form}, and {_LITERAL_Z.form}", inputs=_LITERAL_Z.inputs),
        Slip("the predictive is taken to be normal", stages={"predictive": as_normal}, when=is_mixture),
    ),
    Mistake(
        "between-variance-dropped",
        "Add the weighted spread of the component means to the weighted component variances.",
        Slip(
            "only the variance within components counts",
            stages=each(("current", "predictive"), _without_between),
            when=is_mixture,
        ),
        Slip(
            "a normal is built on the variance within components",
            stages={"current": lambda a, mixture: as_normal(a, _without_between(a, mixture))},
            when=is_mixture,
        ),
    ),
    Mistake(
        "averaged-quantiles",
        "Solve for where the weighted sum of the component probabilities is reached; quantiles do not average.",
        Slip(
            "the components' quantiles are averaged",
            stages={
                "lower": _quantile_average(BELOW),
                "upper": _quantile_average(ABOVE),
                "median": lambda a, _: a.current.mean,
            },
            when=is_mixture,
        ),
    ),
    Mistake(
        "averaged-log-density",
        "Take the log of the weighted sum of densities, not the weighted sum of their logs.",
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
            when=is_mixture,
        ),
    ),
    Mistake(
        "most-probable-component",
        "Report the whole mixture, not its most probable component.",
        Slip(
            "only the likeliest component is kept",
            stages={"current": lambda a, m: likeliest(m, m.weights.values)},
            when=is_mixture,
        ),
        Slip(
            "only the component with the largest prior weight is kept",
            stages={"current": lambda a, m: likeliest(m, list(a.prior.weights.values))},
            when=is_mixture,
        ),
    ),
]
