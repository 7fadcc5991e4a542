data prior;
  set judgements;
  z1 = quantile('normal', prior_p_1);
  z2 = quantile('normal', prior_p_2);
  sigma = (log(prior_hr_2) - log(prior_hr_1))/(z2 - z1);
  mu = log(prior_hr_1) - z1*sigma;
run;
