from math import exp, log


def posterior(prior_mean, prior_var, trial_loghr, trial_var):
    var = 1 / (1 / prior_var + 1 / trial_var)
    mean = exp(log(var) + log(prior_mean / prior_var + trial_loghr / trial_var))
    return mean, var
