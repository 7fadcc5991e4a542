mean = (1 - w_rob)*prior_mean + w_rob*vague_mean;
var = (1 - w_rob)*prior_sd**2 + w_rob*vague_sd**2 + w_rob*(1 - w_rob)*(prior_mean - vague_mean)**2;
prob_above = (1 - w_rob)*sdf('normal', 0, prior_mean, prior_sd) + w_rob*sdf('normal', 0, vague_mean, vague_sd);
