data post;
  set inputs;
  var = 1/(1/prior_var + 1/trial_var);
  hist_weight = prior_var/(prior_var + trial_var);
  mean = hist_weight*prior_mean + (1 - hist_weight)*trial_loghr;
run;
