hr_median <- exp(trial_loghr)
hr_lower <- exp(trial_loghr - 1.96 * trial_se)
hr_upper <- exp(trial_loghr + 1.96 * trial_se)
