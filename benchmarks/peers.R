# Times the R peers that are installed. Prints job,seconds and then any answers.
timed <- function(job, work, budget = 1, answers = FALSE) {
  found <- work()
  times <- c()
  while (length(times) < 3 || sum(times) < budget) {
    start <- Sys.time()
    work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  writeLines(paste(c(job, median(times), if (answers) found), collapse = ","))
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
  fitted <- mixnorm(c(0.35, -0.33, 0.22), c(0.35, -0.32, 0.42), c(0.25, -0.31, 0.72), c(0.05, -0.29, 1.15), sigma = 2)
  estimates <- rnorm(1e5, -0.3, 0.3)
  timed("trials", function() vapply(estimates, function(m) pmix(postmix(fitted, m = m, se = 0.2), 0), 0))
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

if (requireNamespace("gsDesign", quietly = TRUE)) {
  # It is given the boundaries, as z values with benefit above 0. Ours must first find them.
  timed("looks", function() {
    gsDesign::gsProbability(
      k = 4, theta = -log(seq(0.5, 1.1, length.out = 101)), n.I = c(100, 200, 300, 400) / 4,
      a = c(-1.3, -1, -0.4, 1.6), b = c(2.1, 1.8, 1.7, 1.6)
    )
  })
  events_for <- function(hr) {
    fixed <- gsDesign::nEvents(hr, alpha = 0.025, beta = 0.2)
    gsDesign::gsDesign(k = 3, test.type = 1, alpha = 0.025, beta = 0.2, sfu = gsDesign::sfLDOF, n.fix = fixed)$n.I[3]
  }
  timed("sizes", function() sapply(seq(0.5, 0.9, length.out = 100), events_for), answers = TRUE)
}

if (requireNamespace("rpact", quietly = TRUE)) {
  # Like ours, it finds the boundaries first.
  timed("size", function() {
    design <- rpact::getDesignGroupSequential(kMax = 3, alpha = 0.025, beta = 0.2, typeOfDesign = "asOF")
    rpact::getSampleSizeSurvival(design, hazardRatio = 0.7)$maxNumberOfEvents
  }, answers = TRUE)
}
