# loghr-exact validate map --without trial --without robustification --timeout 900 --command "Rscript examples/bayesmeta.R"
suppressMessages(library(bayesmeta))

analyse <- function(case) with(case, {
  numbered <- function(name) as.vector(na.omit(unlist(case[startsWith(names(case), name)])))
  fit <- bayesmeta(
    numbered("study_loghr_"), numbered("study_se_"), mu.prior.mean = overall_mean, mu.prior.sd = overall_sd,
    tau.prior = function(tau) dhalfnormal(tau, heterogeneity_scale)
  )
  central <- fit$post.interval(mu.level = level, predict = TRUE, method = "central")
  shortest <- fit$post.interval(mu.level = level, predict = TRUE, method = "shortest")
  c(
    mean = fit$summary["mean", "theta"], sd = fit$summary["sd", "theta"], mode = fit$summary["mode", "theta"],
    lower = central[[1]], upper = central[[2]], shortest_lower = shortest[[1]], shortest_upper = shortest[[2]],
    prob_below = fit$pposterior(theta = log(threshold_hr), predict = TRUE),
    effect_mean = fit$summary["mean", "mu"], effect_sd = fit$summary["sd", "mu"],
    heterogeneity_mean = fit$summary["mean", "tau"], heterogeneity_median = fit$summary["median", "tau"],
    shrunk_mean_1 = fit$theta["mean", 1], shrunk_sd_1 = fit$theta["sd", 1]
  )
})

cases <- read.csv(file("stdin"))
results <- t(sapply(split(cases, seq_len(nrow(cases))), analyse))
write.csv(data.frame(id = cases$id, results), stdout(), row.names = FALSE)
