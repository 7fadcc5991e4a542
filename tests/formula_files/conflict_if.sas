z = (trial_loghr - prior_mean)/sqrt(prior_var + trial_var);
if z < 0 then pval = 2*probnorm(z);
else pval = 2*(1 - probnorm(z));
