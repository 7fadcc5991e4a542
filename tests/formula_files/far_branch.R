var <- prior_var * trial_var / (prior_var + trial_var)
z <- (trial_loghr - prior_mean) / sqrt(prior_var + trial_var)
mean <- if (abs(z) > 1e6) trial_loghr else var * (prior_mean / prior_var + trial_loghr / trial_var)
