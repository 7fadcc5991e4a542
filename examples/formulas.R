# The posterior of the log hazard ratio under a robust commensurate prior.
prior_var <- hist_sd^2 + 1 / precision
trial_var <- trial_se^2

# Each component after the trial, in precisions
var_1 <- 1 / (1 / prior_var + 1 / trial_var)
var_2 <- 1 / (1 / vague_sd^2 + 1 / trial_var)
mean_1 <- var_1 * (hist_mean / prior_var + trial_loghr / trial_var)
mean_2 <- var_2 * (vague_mean / vague_sd^2 + trial_loghr / trial_var)

# How well each one predicted the estimate
fit_1 <- borrow_weight * dnorm(trial_loghr, hist_mean, sqrt(prior_var + trial_var))
fit_2 <- (1 - borrow_weight) * dnorm(trial_loghr, vague_mean, sqrt(vague_sd^2 + trial_var))
borrow_prob <- fit_1 / (fit_1 + fit_2)

mean <- borrow_prob * mean_1 + (1 - borrow_prob) * mean_2
sd <- sqrt(borrow_prob * (var_1 + mean_1^2) + (1 - borrow_prob) * (var_2 + mean_2^2) - mean^2)
prob_below <- borrow_prob * pnorm(0, mean_1, sqrt(var_1)) + (1 - borrow_prob) * pnorm(0, mean_2, sqrt(var_2))
