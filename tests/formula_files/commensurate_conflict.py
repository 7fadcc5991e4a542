from math import erfc, log, pi, sqrt


def conflict(hist_mean: float, hist_sd: float, tau: float, trial_loghr: float, trial_se: float) -> dict:
    total = hist_sd**2 + 1 / tau + trial_se**2
    gap = trial_loghr - hist_mean
    conflict_p = erfc(abs(gap) / sqrt(2 * total))
    log_predictive_density = -0.5 * (log(2 * pi * total) + gap**2 / total)
    return {"conflict_p": conflict_p, "log_predictive_density": log_predictive_density}
