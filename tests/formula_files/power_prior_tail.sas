info = a0/hist_sd**2 + 1/trial_se**2;  /* history counts a0 times */
mean = (a0*hist_mean/hist_sd**2 + trial_loghr/trial_se**2)/info;
prob_below = cdf('Normal', log(threshold_hr), mean, 1/sqrt(info));
