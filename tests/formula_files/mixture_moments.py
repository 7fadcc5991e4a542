# ruff: noqa: F821
from scipy import stats

t1 = prior_var_1 + trial_var
t2 = prior_var_2 + trial_var
k1 = prior_weight_1 * stats.norm.pdf(trial_loghr, prior_mean_1, t1**0.5)
k2 = prior_weight_2 * stats.norm.pdf(trial_loghr, prior_mean_2, t2**0.5)
weight_1 = k1 / (k1 + k2)
m1 = (prior_mean_1 * trial_var + trial_loghr * prior_var_1) / t1
m2 = (prior_mean_2 * trial_var + trial_loghr * prior_var_2) / t2
mean = weight_1 * m1 + (1 - weight_1) * m2
second = weight_1 * (prior_var_1 * trial_var / t1 + m1**2) + (1 - weight_1) * (prior_var_2 * trial_var / t2 + m2**2)
var = second - mean**2
