"""The known mistakes with sds, variances and precisions."""

from collections.abc import Callable, Iterator

from ...engine.parts import Normal
from ...numeric.ops import Num, Ops
from ...spec.analysis import Analysis
from ...spec.declaring import STUDIES
from .changed_steps import (
    Change,
    Mistake,
    Slip,
    each,
    evidence_from,
    hyperparameter_to,
    parts_to,
    theta_variance_to,
    true_output,
    variance_to,
)
from .targets import (
    BOTH_PARTS,
    PRECISIONS,
    PRIOR_MEANS,
    SCALES,
    has,
    has_link_sd_prior,
    has_precision_prior,
    is_elicited,
    is_finite,
)


def _root(a: Analysis, x: Num) -> Num:
    return a.ops.sqrt(x)


def _square(_: Analysis, x: Num) -> Num:
    return x * x


def _sd_for_variance() -> Iterator[Slip]:
    sources = {
        "the prior's": PRIOR_MEANS,
        "the trial's": ("trial_loghr",),
        "the vague part's": ("vague_mean",),
        "the overall or log-precision": ("overall_mean", "log_precision_mean"),
        "every prior": (*PRIOR_MEANS, "vague_mean"),
        "every estimate's": (*PRIOR_MEANS, "trial_loghr"),
        "every": (*PRIOR_MEANS, "vague_mean", "trial_loghr", "overall_mean"),
    }
    for words, change in (("sd is used as a variance", _root), ("variance is used as an sd", _square)):
        normal = variance_to(change)
        for source, names in sources.items():
            yield Slip(f"{source} {words}", inputs=each(names, normal))
        for stage, source in (("informative", "the derived prior's"), ("current", "the result's")):
            yield Slip(f"{source} {words}", stages={stage: parts_to(normal)}, when=is_finite)

        yield Slip(
            f"every {words}",
            inputs=each(("vague_mean", "trial_loghr"), normal),
            stages={"informative": parts_to(normal)},
            when=is_elicited,
        )
        yield Slip(f"the hyperprior's {words}", inputs=each((*SCALES, "log_heterogeneity_sd"), change))
        yield Slip(f"the between-study {words}", inputs={"heterogeneity": change})

        def stand_in(a: Analysis, prior: Normal, estimate: Normal, normal: Change = normal) -> tuple[Normal, Normal]:
            return normal(a, prior.predictive(estimate.var)), Normal(a.ops, estimate.mean, a.ops.zero)

        yield Slip(f"the predictive {words}", stages=each(BOTH_PARTS, evidence_from(stand_in)), when=is_finite)
    yield Slip(
        "sd and variance are reported for each other", outputs={"sd": true_output("var"), "var": true_output("sd")}
    )


def precision_as(form: str, change: Callable[[Ops, Num], Num]) -> list[Slip]:
    """`change` takes (ops, precision) to the precision that the mistake amounts to."""
    return [
        Slip(form, inputs=each(PRECISIONS, lambda a, precision: change(a.ops, precision))),
        Slip(form, stages={"informative": hyperparameter_to(change)}, when=has_precision_prior),
    ]


VARIANCE_MISTAKES = [
    Mistake(
        "precision-as-variance",
        "The link's variance is 1 / precision: invert the precision before adding it to the historical variance.",
        *precision_as("precision is used as the link variance", lambda ops, precision: 1 / precision),
    ),
    Mistake(
        "precision-as-sd",
        "The link's sd is 1 / sqrt(precision), and its variance 1 / precision.",
        *precision_as("precision is used as the link sd", lambda ops, precision: 1 / (precision * precision)),
        *precision_as("1 / precision is used as the link sd", lambda ops, precision: precision * precision),
    ),
    Mistake(
        "sd-variance-confused",
        "Square an sd or se where the formula needs a variance, and take the root where a function needs an sd.",
        *_sd_for_variance(),
        *precision_as("the link sd is used as a variance", lambda ops, precision: ops.sqrt(precision)),
        Slip(
            "the link sd is used as a variance",
            stages={"informative": hyperparameter_to(lambda ops, sd: ops.sqrt(sd))},
            when=has_link_sd_prior,
        ),
        *(
            Slip(form, stages={"informative": hyperparameter_to(change)}, when=has("log_heterogeneity_mean"))
            for form, change in (
                ("the log-normal is put on the between-study variance", lambda ops, sd: ops.sqrt(sd)),
                ("the log-normal's figures are doubled, as if for the variance", lambda _, sd: sd * sd),
            )
        ),
    ),
    Mistake(
        "historical-variance-dropped",
        "Add the historical variance to 1 / precision: the historical effect is not known exactly.",
        Slip("the historical variance is left out", inputs={"hist_mean": variance_to(lambda a, var: var / 10**40)}),
        Slip(
            "the overall effect's variance is left out",
            stages={"informative": theta_variance_to(lambda anchor_var, link_var: link_var)},
            when=STUDIES.is_met,
        ),
    ),
]
