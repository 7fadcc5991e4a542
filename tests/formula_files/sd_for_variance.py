def posterior(prior_mean, prior_sd, trial_loghr, trial_se):
    var = 1 / (1 / prior_sd + 1 / trial_se)
    mean = var * (prior_mean / prior_sd + trial_loghr / trial_se)
    return mean, var
