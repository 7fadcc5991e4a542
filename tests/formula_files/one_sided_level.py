from math import log

from scipy.stats import norm


def prior(prior_hr_lower, prior_hr_upper, prior_level):
    mean = 0.5 * (log(prior_hr_lower) + log(prior_hr_upper))
    sd = log(prior_hr_upper / prior_hr_lower) / (2 * norm.ppf(prior_level))
    return mean, sd
