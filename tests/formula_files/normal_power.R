design <- function(prior_mean, prior_sd, trial_events, true_hr, success_prob) {
  v <- 4 / trial_events # 1:1
  P <- 1 / prior_sd^2 + 1 / v
  crit <- -v * (qnorm(success_prob) * sqrt(P) + prior_mean / prior_sd^2)
  power <- pnorm((crit - log(true_hr)) / sqrt(v))
  type_1_error <- pnorm(crit, sd = sqrt(v))
  return(c(crit = crit, power = power, type_1_error = type_1_error))
}
