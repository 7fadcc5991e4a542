# ruff: noqa: F821
hist_weight = trial_var / (prior_var + trial_var)
mean = hist_weight * prior_mean + (1 - hist_weight) * trial_loghr
var = prior_var * trial_var / (prior_var + trial_var + 1e-300)
