B <- a0 * trial_se^2 / (a0 * trial_se^2 + hist_sd^2)
mean <- B * hist_mean + (1 - B) * trial_loghr
var <- (1 - B) * trial_se^2
