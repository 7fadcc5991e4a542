discrepancy <- (trial_loghr - prior_mean) / sqrt(prior_sd^2 + trial_se^2)
conflict_p <- 2 * min(pnorm(discrepancy), 1 - pnorm(discrepancy))
