predictive_sd <- sqrt(prior_var + trial_var)
discrepancy <- sqrt((trial_loghr - prior_mean)^2 / (prior_var + trial_var))
