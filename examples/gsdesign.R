# loghr-exact validate no-borrowing --tier designs --command "Rscript examples/gsdesign.R"
suppressMessages(library(gsDesign))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "flat_design.R"))

answer_each(function(d) {
  k <- length(d$information)
  finite <- function(z) pmin(pmax(z, -20), 20)  # gsDesign's own stand-in for "no boundary"
  crossing <- function(effect, lower) {
    gsProbability(k = k, theta = effect, n.I = d$information, a = finite(lower), b = finite(d$upper))
  }
  at_truth <- crossing(d$effect, d$lower)
  at_null <- crossing(0, d$lower)
  c(
    numbered("stop_success", ifelse(is.finite(d$upper), at_truth$upper$prob, 0)),
    numbered("stop_futility", ifelse(is.finite(d$lower), at_truth$lower$prob, 0)),
    power = sum(at_truth$upper$prob),
    expected_events = at_truth$en * d$events_per_information,
    type_1_error = sum(crossing(0, rep(-Inf, k))$upper$prob),
    type_1_error_binding = sum(at_null$upper$prob)
  )
})
