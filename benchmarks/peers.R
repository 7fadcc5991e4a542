# Times the R peers that are installed. Prints job,seconds.
timed <- function(job, work, budget = 1) {
  work()
  times <- c()
  while (length(times) < 3 || sum(times) < budget) {
    start <- Sys.time()
    work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  cat(job, ",", median(times), "\n", sep = "")
}

if (requireNamespace("RBesT", quietly = TRUE)) {
  suppressMessages(library(RBesT))
  robust <- function(weight) mixnorm(c(weight, -0.4, 0.1), c(1 - weight, 0, 2), sigma = 2)
  prior <- robust(0.8)
  timed("summary", function() summary(postmix(prior, m = -0.25, se = 0.2)))
  timed("elir", function() ess(prior, "elir", sigma = 2))
  timed("sweep", function() sapply(seq(0, 1, 0.01), function(w) qmix(postmix(robust(w), m = -0.25, se = 0.2), 0.975)))
  true_effects <- log(seq(0.5, 1.1, length.out = 101))
  timed("power", function() oc1S(prior, 100, decision1S(0.975, 0), sigma = 2)(true_effects))
}

if (requireNamespace("bayesmeta", quietly = TRUE)) {
  suppressMessages(library(bayesmeta))
  timed("map", function() {
    bayesmeta(
      c(-0.6, -0.05, -0.3), c(0.1, 0.14, 0.2),
      mu.prior.mean = 0, mu.prior.sd = 2, tau.prior = function(t) dhalfnormal(t, 0.5), interval.type = "central"
    )$summary
  })
}
