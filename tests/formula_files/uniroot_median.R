half <- 0.5
median <- uniroot(function(x) prior_weight_1 * pnorm(x, prior_mean_1, prior_sd_1) + prior_weight_2 * pnorm(x, prior_mean_2, prior_sd_2) - half, c(-9, 9))$root
