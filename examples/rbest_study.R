# A survival trial that borrows from one earlier study, through a robust
# commensurate prior on the log hazard ratio. Randomisation is 1:1.
library(RBesT)

# hr_hist, se_hist  the earlier hazard ratio, and the standard error of its log
# tau               sd of the new log hazard ratio around the earlier one
# w_rob             prior weight of the vague component
# hr_obs, n_events  the new trial's hazard ratio and number of events
# hr_true           the hazard ratio at which power is simulated
borrow_study <- function(hr_hist, se_hist, tau, w_rob, hr_obs, n_events, hr_true) {
  sigma <- 2 # sd of the log hazard ratio from one event
  n_sim <- 1000

  sd_link <- sqrt(se_hist^2 + tau^2)
  informative <- mixnorm(hist = c(1, log(hr_hist), sd_link), sigma = sigma)
  prior <- robustify(informative, weight = w_rob, mean = 0, n = 1, sigma = sigma)

  se_obs <- sigma / sqrt(n_events)
  post <- postmix(prior, m = log(hr_obs), se = se_obs)
  hr <- exp(qmix(post, c(0.025, 0.5, 0.975)))

  # postmix() is slow in a loop, so the simulated trials are updated directly.
  m0 <- prior["m", ]
  v0 <- prior["s", ]^2
  v1 <- 1 / (1 / v0 + 1 / se_obs^2)
  wins <- 0
  for (i in seq_len(n_sim)) {
    y <- rnorm(1, log(hr_true), se_obs)
    log_w <- log(prior["w", ]) + dnorm(y, m0, sqrt(v0 + se_obs^2), log = TRUE)
    w <- exp(log_w - max(log_w))
    m1 <- v1 * (m0 / v0 + y / se_obs^2)
    p_sim <- sum(w * pnorm(0, m1, sqrt(v1))) / sum(w)
    if (p_sim > 0.975) wins <- wins + 1
  }

  cat(sprintf("HR %.3f (95%% CrI %.3f to %.3f), power %.1f%%\n",
              hr[2], hr[1], hr[3], 100 * wins / n_sim))
  list(
    post_mean = summary(post)[["mean"]],
    hr_median = hr[[2]],
    hr_lcl = hr[[1]],
    hr_ucl = hr[[3]],
    p_benefit = pmix(post, 0),
    sim_power = wins / n_sim,
    n_sim = n_sim
  )
}

set.seed(2718)
result <- borrow_study(hr_hist = 0.70, se_hist = 0.12, tau = 0.15, w_rob = 0.2,
                       hr_obs = 0.78, n_events = 240, hr_true = 0.75)
print(unlist(result))
