# loghr-exact validate mixture --tier all --command "Rscript examples/rbest.R"
suppressMessages(library(RBesT))

analyse <- function(case) with(case, {
  numbered <- function(name) na.omit(unlist(case[startsWith(names(case), name)]))
  components <- Map(c, numbered("prior_weight_"), numbered("prior_mean_"), numbered("prior_sd_"))
  prior <- do.call(mixnorm, c(unname(components), sigma = unit_sd))
  if (!is.na(borrow_weight)) {
    prior <- mixcombine(prior, mixnorm(c(1, vague_mean, vague_sd)), weight = c(borrow_weight, 1 - borrow_weight))
  }
  has_trial <- !is.na(trial_loghr)
  result <- if (has_trial) postmix(prior, m = trial_loghr, se = trial_se) else prior
  threshold <- log(threshold_hr)
  success <- decision1S(success_prob, threshold)
  n <- (unit_sd / trial_se)^2

  attempt <- function(value) tryCatch(suppressWarnings(unname(value)), error = function(e) NA)
  moments <- summary(result, probs = 0.5)
  c(
    mean = moments[["mean"]], sd = moments[["sd"]], weight_1 = result[1, 1],
    prob_below = pmix(result, threshold), prob_above = pmix(result, threshold, lower.tail = FALSE),
    density = dmix(result, threshold),
    median = attempt(qmix(result, 0.5)),
    lower = attempt(qmix(result, (1 - level) / 2)), upper = attempt(qmix(result, (1 + level) / 2)),
    ess_moment = attempt(ess(result, "moment", sigma = unit_sd)),
    ess_elir = attempt(ess(result, "elir", sigma = unit_sd)),
    ess_morita = attempt(ess(result, "morita", sigma = unit_sd)),
    critical_loghr = attempt(decision1S_boundary(prior, n, success, sigma = unit_sd)),
    type_1_error = attempt(oc1S(prior, n, success, sigma = unit_sd)(threshold)),
    power = attempt(oc1S(prior, n, success, sigma = unit_sd)(log(true_hr)))
  )
})

cases <- read.csv(file("stdin"))
results <- t(sapply(split(cases, seq_len(nrow(cases))), analyse))
write.csv(data.frame(id = cases$id, results), stdout(), row.names = FALSE)
