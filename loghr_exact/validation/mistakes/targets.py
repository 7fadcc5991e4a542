"""Where a slip applies: the inputs and stages that it changes, and the cases that it needs."""

from collections.abc import Callable

from ...spec import domains
from ...spec.continuous import PARAMETERS
from ...spec.layout import Layout

PRIOR_MEANS = "prior_mean", "prior_mean_j", "hist_mean", "study_loghr_j"
PRECISIONS = "precision", "precision_j"
ELICITED = "prior_hr_lower", "prior_hr_upper", "prior_hr_j"
SCALES = [name for name, (_, parameter) in PARAMETERS.items() if parameter.domain is domains.SCALE]
BOTH_PARTS = "informative", "vague"


def is_finite(layout: Layout) -> bool:
    return not layout.continuous


def is_continuous(layout: Layout) -> bool:
    return layout.continuous


def is_mixture(layout: Layout) -> bool:
    return layout.components != 1


def has(*names: str) -> Callable[[Layout], bool]:
    """Whether any of them is given."""
    return lambda layout: not layout.given.isdisjoint(names)


is_elicited = has("prior_hr_lower", "prior_hr_1")
has_link_sd_prior = has(*SCALES)


def has_precision_prior(layout: Layout) -> bool:
    return "precision" in layout.model.hyperparameters and not has_link_sd_prior(layout)
