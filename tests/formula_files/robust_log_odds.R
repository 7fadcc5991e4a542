robust <- function(w, prior_mean, prior_var, vague_mean, vague_var, trial_loghr, trial_var) {
  l1 <- dnorm(trial_loghr, prior_mean, sqrt(prior_var + trial_var), log = TRUE)
  l0 <- dnorm(trial_loghr, vague_mean, sqrt(vague_var + trial_var), log = TRUE)
  pp <- plogis(qlogis(w) + l1 - l0)
  b1 <- trial_var / (trial_var + prior_var)
  b0 <- trial_var / (trial_var + vague_var)
  est <- trial_loghr + pp * b1 * (prior_mean - trial_loghr) + (1 - pp) * b0 * (vague_mean - trial_loghr)
  list(pp = pp, est = est)
}
