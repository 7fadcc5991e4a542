# ruff: noqa: F821
from math import exp

info = discount / hist_var + 1 / trial_var
share = discount / hist_var / info
hr_of_mean = hr_hist**share * exp((1 - share) * trial_loghr)
ess_moment = 4 * info  # events of a 1:1 trial
