# loghr-exact validate commensurate --command "Rscript examples/base_r.R"
# A commensurate prior, robustified where the case has a borrow_weight. Put your own code in `analyse`.

analyse <- function(case) with(case, {
  robust <- !is.na(borrow_weight)
  weight <- if (robust) c(borrow_weight, 1 - borrow_weight) else 1
  centre <- c(hist_mean, if (robust) vague_mean)
  spread <- c(hist_sd^2 + 1 / precision, if (robust) vague_sd^2)

  log_joint <- log(weight) + dnorm(trial_loghr, centre, sqrt(spread + trial_se^2), log = TRUE)
  weight <- proportions(exp(log_joint - max(log_joint)))
  v <- 1 / (1 / spread + 1 / trial_se^2)
  m <- v * (centre / spread + trial_loghr / trial_se^2)

  tail <- function(x, below) sum(weight * pnorm(x, m, sqrt(v), below))
  limit <- function(below) uniroot(function(x) tail(x, below) - (1 - level) / 2, c(-20, 20), tol = 1e-14)$root
  mean <- sum(weight * m)
  c(
    mean = mean, sd = sqrt(sum(weight * (v + (m - mean)^2))), lower = limit(TRUE), upper = limit(FALSE),
    prob_below = tail(log(threshold_hr), TRUE), prob_above = tail(log(threshold_hr), FALSE),
    borrow_prob = if (robust) weight[1] else NA
  )
})

cases <- read.csv(file("stdin"))
results <- t(sapply(split(cases, seq_len(nrow(cases))), analyse))
write.csv(data.frame(id = cases$id, results), stdout(), row.names = FALSE)
