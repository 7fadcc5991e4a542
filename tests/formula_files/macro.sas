%macro post(m=, v=);
  var = 1/(1/&v + 1/trial_var);
  mean = var*(&m/&v + trial_loghr/trial_var);
%mend post;
%post(m=prior_mean, v=prior_var);
