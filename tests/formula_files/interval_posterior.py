# ruff: noqa: F821
import numpy as np
from scipy.stats import norm

centre = (np.log(lo) + np.log(hi)) / 2
p0 = (2 * norm.isf((1 - prior_level) / 2) / (np.log(hi) - np.log(lo))) ** 2
p = p0 + trial_se**-2
mean = (p0 * centre + trial_loghr / trial_se**2) / p
sd = 1 / np.sqrt(p)
prob_above = norm.sf(0, mean, sd)
