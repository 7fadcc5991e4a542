# Loads the user's script, then answers requests: one line of R on standard input each.
# Replies go to a file, so the script may print as it likes. Each is lines of tab-separated fields, then "end".
# All of it is kept out of the global environment, which the script may clear or fill with names of base R.
local(envir = new.env(parent = baseenv()), {
  script <- Sys.getenv("LOGHR_SCRIPT")
  function_name <- Sys.getenv("LOGHR_FUNCTION")
  replies <- Sys.getenv("LOGHR_REPLIES")
  sourced <- character()

  line <- function(...) paste(gsub("[\t\r\n]+", " ", enc2utf8(c(...)), useBytes = TRUE), collapse = "\t")
  reply <- function(lines) {
    lines <- tryCatch(lines, error = function(error) line("error", conditionMessage(error)))
    connection <- file(replies, "ab")
    writeLines(c(lines, "end"), connection, useBytes = TRUE)
    close(connection)
  }

  load_script <- function() {
    note <- function(file) if (is.character(file)) sourced <<- c(sourced, normalizePath(file, mustWork = FALSE))
    suppressMessages(trace("source", bquote(if (!missing(file)) .(note)(file)), print = FALSE, where = baseenv()))
    # A script that ends with quit() has defined its functions by then.
    leave <- function(...) {
      if (is.null(findRestart("loaded"))) stop("the function called quit()") else invokeRestart("loaded")
    }
    attach(list(quit = leave, q = leave), name = "loghr-exact", warn.conflicts = FALSE)
    code <- sub("^\ufeff", "", readLines(script, warn = FALSE), useBytes = TRUE)
    withRestarts(eval(parse(text = code, keep.source = FALSE), globalenv()), loaded = function() NULL)
    target <<- get0(function_name, globalenv(), mode = "function", inherits = FALSE)
    if (is.null(target)) {
      defined <- Filter(function(name) is.function(get(name, globalenv())), ls(globalenv()))
      stop("the script defines no function ", function_name, "; it has: ", toString(defined))
    }
    defaults <- vapply(formals(target), function(default) deparse(default)[1], "")
    vapply(names(defaults), function(name) line("argument", name, defaults[[name]]), "")
  }

  software <- function() {
    packages <- sort(loadedNamespaces())
    c(
      line("interpreter", R.version.string),
      vapply(packages, function(name) line("package", name, getNamespaceVersion(name)), ""),
      vapply(unique(sourced), function(path) line("file", path), "")
    )
  }

  # One value keeps its name. The parts of a named vector or list are name.part; those of a plain one repeat the name.
  flatten <- function(value, name) {
    if (is.factor(value)) value <- as.character(value)
    if (!is.list(value) && !is.atomic(value) && !is.null(value)) return(line("text", name, class(value)[1]))
    if (length(value) == 0) return(line("text", name, ""))
    if (length(value) == 1 && !is.list(value)) {
      if (is.na(value) && !is.nan(value)) return(line("text", name, ""))
      if (is.numeric(value)) return(line("number", name, sprintf("%.17g", as.double(value))))
      return(line("text", name, as.character(value)))
    }
    parts <- if (is.null(names(value))) rep("", length(value)) else names(value)
    full <- ifelse(parts == "", name, paste(name, parts, sep = "."))
    unlist(Map(flatten, as.list(unclass(value)), full), use.names = FALSE)
  }

  answer <- function(...) {
    result <- do.call(target, list(...), envir = globalenv())
    if (is.matrix(result) && nrow(result) == 1) result <- structure(as.list(result), names = colnames(result))
    if (is.data.frame(result) && nrow(result) != 1) stop("it returned ", nrow(result), " rows, not one")
    # A lone number goes by the function's name.
    if (is.atomic(result) && length(result) == 1 && is.null(names(result))) names(result) <- function_name
    if (is.null(names(result))) stop("it returned no named list, named vector or row")
    unlist(Map(flatten, as.list(unclass(result)), names(result)), use.names = FALSE)
  }

  target <- NULL
  requests <- file("stdin", "r")
  reply(load_script())
  while (length(request <- readLines(requests, n = 1))) reply(eval(str2lang(request)))
})
