# loghr-exact validate map --without trial --without robustification --timeout 900 --command "Rscript examples/rbest_gmap.R"
# gMAP samples, so each value comes with its Monte Carlo error.
suppressMessages(library(RBesT))
set.seed(1)

analyse <- function(case) with(case, {
  numbered <- function(name) as.vector(na.omit(unlist(case[startsWith(names(case), name)])))
  studies <- data.frame(loghr = numbered("study_loghr_"), se = numbered("study_se_"))
  studies$study <- seq_len(nrow(studies))
  fit <- gMAP(
    cbind(loghr, se) ~ 1 | study, data = studies, family = gaussian,
    tau.dist = "HalfNormal", tau.prior = heterogeneity_scale, beta.prior = cbind(overall_mean, overall_sd)
  )
  draws <- rstan::extract(fit$fit, "theta_pred", permuted = FALSE)[, , 1]
  limits <- c(1 - level, 1 + level) / 2
  value <- c(mean(draws), sd(draws), quantile(draws, limits))
  error <- c(posterior::mcse_mean(draws), posterior::mcse_sd(draws), posterior::mcse_quantile(draws, limits))
  outputs <- c("mean", "sd", "lower", "upper")
  setNames(c(value, error), c(outputs, paste0(outputs, "_mcse")))
})

cases <- read.csv(file("stdin"))
invisible(capture.output(results <- t(sapply(split(cases, seq_len(nrow(cases))), analyse))))
write.csv(data.frame(id = cases$id, results), stdout(), row.names = FALSE)
