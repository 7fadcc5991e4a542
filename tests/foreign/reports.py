"""The sets of outputs that typical programs print."""

from .careful import SUMMARY

EVERYTHING = None
MOMENTS = ("mean", "sd")
INTERVAL = ("median", "lower", "upper")
HAZARD_RATIO = ("hr_median", "hr_lower", "hr_upper", "prob_below")
WEIGHTS = ("weight_j", "borrow_prob")
CONFLICT = ("predictive_mean", "predictive_sd", "predictive_density", "discrepancy", "conflict_p")
DESIGN = ("critical_loghr", "type_1_error", "power")
TAILS = ("prob_below", "prob_above")
LOG_TAILS = ("log_prob_below", "log_prob_above")
DENSITIES = ("density", "log_density", "predictive_density", "log_predictive_density")
TABLE = (*SUMMARY, *HAZARD_RATIO, "median", "borrow_prob")
