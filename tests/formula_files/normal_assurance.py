from math import sqrt

from scipy.special import ndtr, ndtri


def design(prior_mean, prior_var, trial_var):
    critical_loghr = trial_var * (ndtri(0.025) * sqrt(1 / prior_var + 1 / trial_var) - prior_mean / prior_var)
    assurance = ndtr((critical_loghr - prior_mean) / sqrt(prior_var + trial_var))
    return critical_loghr, assurance
