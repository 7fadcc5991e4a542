# loghr-exact validate no-borrowing --tier designs --command "Rscript examples/rpact.R"
suppressMessages(library(rpact))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "flat_design.R"))

answer_each(function(d) {
  k <- length(d$information)
  crossing <- function(effect, lower) {
    limits <- rbind(lower, d$upper) - rep(effect * sqrt(d$information), each = 2)
    # Its rows are the chances of reaching a look and being below the lower limit, below the upper one, and anywhere.
    p <- getGroupSequentialProbabilities(limits, d$information / d$information[k])
    list(success = p[3, ] - p[2, ], futility = p[1, ], reached = p[3, ])
  }
  at_truth <- crossing(d$effect, d$lower)
  c(
    numbered("stop_success", ifelse(is.finite(d$upper), at_truth$success, 0)),
    numbered("stop_futility", ifelse(is.finite(d$lower), at_truth$futility, 0)),
    power = sum(at_truth$success),
    expected_events = sum(at_truth$reached * diff(c(0, d$information))) * d$events_per_information,
    type_1_error = sum(crossing(0, rep(-Inf, k))$success),
    type_1_error_binding = sum(crossing(0, d$lower)$success)
  )
})
