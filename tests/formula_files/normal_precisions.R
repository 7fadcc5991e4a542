# Conjugate update
p0 <- 1 / s0^2
p1 <- se^-2
pv <- 1 / (p0 + p1)
pm <- pv * (p0 * m0 + p1 * y)
ci_lo <- qnorm(0.025, mean = pm, sd = sqrt(pv))
ci_hi <- qnorm(0.025, pm, sqrt(pv), lower.tail = FALSE)
