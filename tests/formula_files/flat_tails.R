prob_above <- pnorm(log(threshold_hr), b, se, lower.tail = FALSE)
log_prob_below <- pnorm(q = log(threshold_hr), sd = se, mean = b, log.p = TRUE)
hr_mean <- exp(b + se**2 / 2)
