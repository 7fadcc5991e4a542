# A survival trial that borrows from one earlier study, through a robust
# commensurate prior on the log hazard ratio. Randomisation is 1:1.
# This is examples/rbest_study.R in base R alone.

# hr_hist, se_hist  the earlier hazard ratio, and the standard error of its log
# tau               sd of the new log hazard ratio around the earlier one
# w_rob             prior weight of the vague component
# hr_obs, n_events  the new trial's hazard ratio and number of events
# hr_true           the hazard ratio at which power is simulated
borrow_study <- function(hr_hist, se_hist, tau, w_rob, hr_obs, n_events, hr_true) {
  sigma <- 2 # sd of the log hazard ratio from one event
  n_sim <- 1000

  sd_link <- sqrt(se_hist^2 + tau^2)
  w0 <- c(1 - w_rob, w_rob)
  m0 <- c(log(hr_hist), 0)
  v0 <- c(sd_link, sigma)^2

  se_obs <- sigma / sqrt(n_events)
  update_prior <- function(y) {
    log_w <- log(w0) + dnorm(y, m0, sqrt(v0 + se_obs^2), log = TRUE)
    w <- exp(log_w - max(log_w))
    v1 <- 1 / (1 / v0 + 1 / se_obs^2)
    list(w = w / sum(w), m = v1 * (m0 / v0 + y / se_obs^2), s = sqrt(v1))
  }
  cdf <- function(mix, x) sum(mix$w * pnorm(x, mix$m, mix$s))
  quantile_of <- function(p, mix) {
    ends <- range(mix$m - 10 * mix$s, mix$m + 10 * mix$s)
    uniroot(function(x) cdf(mix, x) - p, ends, tol = 1e-12)$root
  }
  post <- update_prior(log(hr_obs))
  hr <- exp(sapply(c(0.025, 0.5, 0.975), quantile_of, mix = post))

  wins <- 0
  for (i in seq_len(n_sim)) {
    y <- rnorm(1, log(hr_true), se_obs)
    p_sim <- cdf(update_prior(y), 0)
    if (p_sim > 0.975) wins <- wins + 1
  }

  cat(sprintf("HR %.3f (95%% CrI %.3f to %.3f), power %.1f%%\n",
              hr[2], hr[1], hr[3], 100 * wins / n_sim))
  list(
    post_mean = sum(post$w * post$m),
    hr_median = hr[[2]],
    hr_lcl = hr[[1]],
    hr_ucl = hr[[3]],
    p_benefit = cdf(post, 0),
    sim_power = wins / n_sim,
    n_sim = n_sim
  )
}

set.seed(2718)
result <- borrow_study(hr_hist = 0.70, se_hist = 0.12, tau = 0.15, w_rob = 0.2,
                       hr_obs = 0.78, n_events = 240, hr_true = 0.75)
print(unlist(result))
