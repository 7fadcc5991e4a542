predictive_mean <- prior_mean
predictive_density <- dnorm(trial_loghr, prior_mean, prior_var + trial_var)
