# Shared by gsdesign.R and rpact.R. Under a flat prior, a rule on the posterior probability is a boundary on z.

flat_design <- function(case) {
  given <- function(name, default = NA) if (is.null(case[[name]]) || is.na(case[[name]])) default else case[[name]]
  each_look <- function(name, k, default = NA) sapply(paste0(name, "_", seq_len(k)), given, default, USE.NAMES = FALSE)
  share <- given("trial_allocation", 0.5)
  per_event <- share * (1 - share)
  information <- c(na.omit(c(each_look("look_events", 50) * per_event, each_look("look_se", 50)^-2)))
  if (!length(information)) information <- given("trial_se", (given("trial_events") * per_event)^-0.5)^-2
  k <- length(information)

  # Effects are measured from the null, and benefit is positive.
  benefit <- function(hr) if (given("benefit", "below") == "above") log(hr) else -log(hr)
  further <- !is.na(given("threshold_hr_2"))
  null <- min(benefit(c(case$threshold_hr, if (further) case$threshold_hr_2)))
  z <- function(hr, probability) (benefit(hr) - null) * sqrt(information) + qnorm(probability)
  upper <- z(case$threshold_hr, each_look("look_success_prob", k, case$success_prob))
  if (further) upper <- pmax(upper, z(case$threshold_hr_2, case$success_prob_2))
  list(
    information = information, events_per_information = 1 / per_event, effect = benefit(case$true_hr) - null,
    upper = upper, lower = z(given("futility_threshold_hr", case$threshold_hr), each_look("look_futility_prob", k, 0))
  )
}

numbered <- function(name, values) setNames(c(values), paste0(name, "_", seq_along(values)))

answer_each <- function(analyse) {
  cases <- read.csv(file("stdin"), na.strings = "")
  answers <- lapply(seq_len(nrow(cases)), function(row) {
    tryCatch(analyse(flat_design(as.list(cases[row, ]))), error = function(e) {
      message(cases$id[row], ": ", conditionMessage(e))
      c(power = NA)
    })
  })
  outputs <- unique(unlist(lapply(answers, names)))
  results <- t(sapply(answers, function(answer) setNames(answer[outputs], outputs)))
  write.csv(data.frame(id = cases$id, results), stdout(), row.names = FALSE, na = "")
}
