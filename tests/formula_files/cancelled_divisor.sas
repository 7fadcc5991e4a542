mean = (prior_mean*trial_var + trial_loghr*prior_var)/(prior_var + trial_var);
hist_weight = (mean - trial_loghr)/(prior_mean - trial_loghr);
