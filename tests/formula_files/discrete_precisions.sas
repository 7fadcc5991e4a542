v1 = hist_var + 1/precision_1;
v2 = hist_var + 1/precision_2;
k1 = prior_weight_1 * pdf('NORMAL', trial_loghr, hist_mean, sqrt(v1 + trial_var));
k2 = prior_weight_2 * pdf('NORMAL', trial_loghr, hist_mean, sqrt(v2 + trial_var));
weight_1 = k1/(k1 + k2);
weight_2 = 1 - weight_1;
mean = trial_loghr + (hist_mean - trial_loghr)*trial_var*(weight_1/(v1 + trial_var) + weight_2/(v2 + trial_var));
