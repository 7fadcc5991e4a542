mean_1 = (prior_mean*trial_var + trial_loghr*prior_var)/(prior_var + trial_var);
mean_2 = (vague_mean*trial_var + trial_loghr*vague_var)/(vague_var + trial_var);
mean = borrow_weight*mean_1 + (1 - borrow_weight)*mean_2;
