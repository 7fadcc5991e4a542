# ruff: noqa: F821
hist_weight = trial_var / (prior_var + trial_var)
var = prior_var * trial_var / (prior_var + trial_var + 1e-300)
