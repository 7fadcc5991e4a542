"""Where a slip applies: the inputs and stages that it changes, and the cases that it needs."""

from collections.abc import Callable

from ...spec.layout import Layout

PRIOR_MEANS = "prior_mean", "prior_mean_j", "hist_mean", "study_loghr_j"
PRECISIONS = "precision", "precision_j"
ELICITED = "prior_hr_lower", "prior_hr_upper", "prior_hr_1", "prior_hr_2"
SCALES = "link_scale", "link_max", "heterogeneity_scale", "heterogeneity_max"
BOTH_PARTS = "informative", "vague"


def is_finite(layout: Layout) -> bool:
    return not layout.continuous


def is_continuous(layout: Layout) -> bool:
    return layout.continuous


def is_mixture(layout: Layout) -> bool:
    return layout.components != 1


def is_elicited(layout: Layout) -> bool:
    return not layout.given.isdisjoint(ELICITED)


def has(name: str) -> Callable[[Layout], bool]:
    return lambda layout: name in layout.given


def has_precision_prior(layout: Layout) -> bool:
    return "precision" in layout.model.hyperparameters and not has_link_sd_prior(layout)


def has_link_sd_prior(layout: Layout) -> bool:
    return not layout.given.isdisjoint(SCALES)
