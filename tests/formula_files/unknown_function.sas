var = 1/(1/prior_var + 1/trial_var);
mean = wtdavg(prior_mean, 1/prior_var, trial_loghr, 1/trial_var);
