# Written by loghr-exact @VERSION@: `loghr-exact export @MODEL@ --to r`. It needs base R and no packages.
#
# The model @MODEL@: the prior on theta, the log hazard ratio, is @PRIOR@.
#
#   source("this_file.R")
#   @FUNCTION@(cases)                    # a data frame with one case a row, under loghr-exact's input names
#   @FUNCTION@(cases, c("mean", "sd"))   # only these outputs
#
# NA is an input that is not given, or an output that does not apply or is "none". The results have about 11 digits; a
# case that doubles cannot settle is an error. Run by Rscript, the file reads cases as CSV and prints the outputs:
#
#   loghr-exact validate @MODEL@ --command "Rscript this_file.R"

# It sees base R and nothing of your workspace, so your own names cannot change a result.
@FUNCTION@ <- base::evalq(envir = base::new.env(parent = base::baseenv()), {
  dnorm <- stats::dnorm
  pnorm <- stats::pnorm
  qnorm <- stats::qnorm
  stages <- outputs <- inputs <- flags <- alternatives <- companions <- list()

  # ---- Constants. ----

@CONSTANTS@

  # ---- Formulas. Each works on one component, or on a vector of them. ----

@KERNELS@

  # ---- Stages. Each is computed when it is first needed, and is then case$<its name>. ----

@STAGES@

  # ---- Outputs. One whose name ends in _j has a value for each component, study or judgement. ----

@OUTPUTS@

  # ---- Inputs. ----

  declare <- function(allowed, low, high, takes_low = FALSE, takes_high = FALSE, smallest = 0, default = NULL,
                      words = NULL, ends_only = FALSE) {
    as.list(environment())
  }
@INPUTS@

  # ---- Plumbing. There is no formula of the model below this line. ----

  NONE <- NULL
  where <- function(condition, yes, no) ifelse(rep_len(condition, max(lengths(list(condition, yes, no)))), yes, no)
  for_each_of <- function(value, vector) rep_len(value, length(vector))
  undefined <- function(why) stop(structure(list(message = why), class = c("undefined", "error", "condition")))
  needs <- function(is_met, what) if (!is_met) undefined(paste("it needs", what))

  insist <- function(condition, message, ...) {
    if (isTRUE(all(condition))) return(invisible())
    for (value in list(...)) message <- sub("{}", format(value, digits = 15), message, fixed = TRUE)
    stop(message)
  }

  # The root of an increasing function. Its signs on either side must confirm the digits.
  find_root <- function(equation, start, scale, resolution) {
    # The search runs until doubles can do no better. The signs are then checked at the twelfth digit.
    ends <- start + c(-scale, scale)
    root <- stats::uniroot(equation, ends, extendInt = "upX", tol = 1e-17 * resolution, maxiter = 3000)$root
    step <- 1e-12 * (abs(root) + resolution)
    insist(equation(root - step) < 0 && equation(root + step) > 0, TOO_FINE)
    root
  }

  template_of <- function(names) ifelse(names %in% names(inputs), names, sub("_[1-9][0-9]*$", "_j", names))
  given <- function(case, name, j = "") paste0(name, j) %in% names(case$values)

  input <- function(case, name, j = "") {
    name <- paste0(name, j)
    value <- if (given(case, name)) case$values[[name]] else inputs[[template_of(name)]]$default
    if (is.null(value)) stop(name, " is missing")
    value
  }

  for_each_group <- function(case, read) {
    each <- lapply(case$groups, read)
    if (is.list(each[[1]])) do.call(Map, c(list(c), each)) else unlist(each)
  }

  checked <- function(name, value) {
    if (template_of(name) %in% NOT_EXPORTED) stop(name, " is not exported; use loghr-exact itself")
    rule <- inputs[[template_of(name)]]
    if (is.factor(value)) value <- as.character(value)
    x <- if (is.null(rule$words)) suppressWarnings(as.numeric(value)) else unname(rule$words[tolower(trimws(value))])
    inside <- (x > rule$low | (rule$takes_low & x == rule$low)) & (x < rule$high | (rule$takes_high & x == rule$high))
    if (rule$ends_only) inside <- x == rule$low | x == rule$high
    insist(inside & !is.logical(value), paste0(name, " = {}: must be ", rule$allowed), value)
    in_range <- x == 0 | is.infinite(x) | (abs(x) >= rule$smallest & abs(x) <= LARGEST)
    insist(in_range, paste0(name, " = {} is too extreme for doubles; use loghr-exact itself"), value)
    x
  }

  new_case <- function(row) {
    case <- new.env()
    is_absent <- vapply(row, function(x) (is.na(x) && !(is.numeric(x) && is.nan(x))) || identical(as.character(x), ""), NA)
    case$values <- Map(checked, names(row)[!is_absent], row[!is_absent])
    present <- as.character(names(case$values))
    grouped <- present[template_of(present) %in% GROUPED]
    numbers <- as.integer(sub(".*_", "", grouped))
    if (any(numbers > LAST_GROUP)) stop(grouped[numbers > LAST_GROUP][1], ": ", PAST_LAST_GROUP)
    case$groups <- paste0("_", if (length(numbers)) sort(unique(numbers)) else 1)
    for (flag in names(flags)) case[[flag]] <- any(flags[[flag]] %in% present)
    # With an estimate, the trial's events may stand beside its se, which is what the posterior takes.
    rivals <- if (case$has_estimate) setdiff(present, "trial_events") else present
    for (names in alternatives) for (j in case$groups) {
      both <- intersect(sub("_j$", j, names), rivals)
      if (length(both) > 1) stop("give ", both[1], " or ", both[2], ", not both")
    }
    for (pair in companions) for (j in case$groups) {
      names <- sub("_j$", j, pair)
      if (names[1] %in% present && !names[2] %in% present) stop(names[2], " is missing: ", names[1], " needs it")
    }
    case$components <- (if (GROUPS_ARE_COMPONENTS) length(case$groups) else 1) + case$robust
    on_demand <- function(name, make) delayedAssign(name, make(name), assign.env = case)
    Map(on_demand, setdiff(names(inputs), names(stages)), list(function(name) input(case, name)))
    Map(on_demand, names(stages), list(function(name) stages[[name]](case)))
    case
  }

  # The outputs of one case, as a named vector. One that does not apply is left out, unless it was asked for by name.
  evaluate <- function(row, wanted) {
    unlist(lapply(if (is.null(wanted)) names(outputs) else wanted, local({
      case <- new_case(row)
      function(name) {
        value <- tryCatch(suppressWarnings(outputs[[name]](case)), error = function(failure) {
          if (inherits(failure, "undefined") && is.null(wanted)) return(numeric())
          stop(name, ": ", conditionMessage(failure), call. = FALSE)
        })
        if (is.null(value)) return(stats::setNames(NA_real_, name))
        if (anyNA(value)) stop(name, ": ", TOO_FINE)
        names <- if (endsWith(name, "_j")) paste0(sub("j$", "", name), seq_along(value)) else name
        if (length(value)) stats::setNames(as.numeric(value), names)
      }
    })))
  }

  # A column that is no input passes as a label, unless it looks like a slip of the pen.
  check_label <- function(label, own_inputs) {
    words <- gsub("^_|_$", "", gsub("[^a-z0-9]+", "_", tolower(gsub("([a-z])([A-Z])", "\\1_\\2", label))))
    matches <- function(pattern) grepl(paste0("^(", pattern, ")$"), words, perl = TRUE)
    is_among <- function(names) !endsWith(label, "_j") && any(c(label, sub("_[0-9]+$", "_j", label)) %in% names)
    if (is_among(c(ALL_OUTPUTS, outer(ALL_OUTPUTS, c("_mcse", "_nsim"), paste0))) || matches(PLAIN_LABEL)) return(invisible())
    number <- if (grepl("[1-9][0-9]*$", words)) regmatches(words, regexpr("[1-9][0-9]*$", words)) else 1
    known <- sub("_j$", paste0("_", number), c(own_inputs, ALL_OUTPUTS))
    unshared <- utils::adist(words, known, costs = list(substitutions = 2))[1, ]
    likeness <- 1 - unshared / (nchar(words) + nchar(known))
    is_near <- likeness > CLOSENESS - 1e-9  # A tie counts, however it was rounded.
    if (is_among(OTHER_INPUTS) && !any(likeness[seq_along(own_inputs)] >= CLOSENESS_OF_OTHER_INPUTS)) {
      message("note: @MODEL@ does not use the column ", label)
    } else if (any(is_near) || matches(LIKE_AN_INPUT) || words %in% AMBIGUOUS) {
      meant <- c(intersect(paste0("trial_", words), known), known[is_near & likeness == max(likeness)])
      hint <- if (length(meant)) paste0(" Did you mean ", meant[1], "?")
      stop("the column ", label, " is not an input.", hint, " Rename it, or leave it out", call. = FALSE)
    }
  }

  input_columns <- function(columns) {
    own_inputs <- c(names(inputs), NOT_EXPORTED)
    is_input <- template_of(columns) %in% own_inputs & !endsWith(columns, "_j")
    for (label in columns[!is_input]) check_label(label, own_inputs)
    if (anyDuplicated(columns[is_input])) stop("an input has two columns", call. = FALSE)
    columns[is_input]
  }

  wanted_outputs <- function(names) {
    unknown <- setdiff(names, names(outputs))
    if (length(unknown)) stop(unknown[1], " is not in this file. It has ", toString(names(outputs)), call. = FALSE)
    names
  }

  function(cases, outputs = NULL) {
    cases <- as.data.frame(cases, stringsAsFactors = FALSE)
    columns <- input_columns(names(cases))
    wanted <- wanted_outputs(outputs)
    has_ids <- "id" %in% names(cases)
    rows <- lapply(seq_len(nrow(cases)), function(i) {
      tryCatch(evaluate(lapply(cases[columns], `[[`, i), wanted), error = function(failure) {
        stop(if (has_ids) cases[["id"]][i] else paste("row", i), ": ", conditionMessage(failure), call. = FALSE)
      })
    })
    result <- cases[if (has_ids) "id" else character()]
    for (name in unique(unlist(lapply(rows, names)))) {
      result[[name]] <- vapply(rows, function(row) if (name %in% names(row)) row[[name]] else NA_real_, 0)
    }
    result
  }
})

if (base::sys.nframe() == 0L && !base::interactive()) base::evalq(envir = base::new.env(parent = base::baseenv()), {
  words <- commandArgs(trailingOnly = TRUE)
  if (length(words)) stop(words[1], ": this file takes no arguments, only a CSV of cases on standard input", call. = FALSE)
  cases <- utils::read.csv(file("stdin"), colClasses = "character", check.names = FALSE)
  results <- globalenv()$@FUNCTION@(cases)
  numeric <- vapply(results, is.numeric, NA)
  results[numeric] <- lapply(results[numeric], function(x) ifelse(is.na(x), "", sprintf("%.17g", x)))
  utils::write.csv(results, stdout(), row.names = FALSE, quote = which(!numeric))
})
