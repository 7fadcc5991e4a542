# The smallest use of `validate --r`: a Wald interval, which is also the credible interval under a flat prior.
wald <- function(loghr, se, level = 0.95) {
  z <- qnorm((1 + level) / 2)
  list(hr_lower = exp(loghr - z * se), hr_upper = exp(loghr + z * se))
}
