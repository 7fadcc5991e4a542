v0 <- hist_sd^2 + precision^2
var <- 1 / (1 / v0 + 1 / trial_se^2)
mean <- var * (hist_mean / v0 + trial_loghr / trial_se^2)
