vB <- VH + 1 / tau
fB <- dnorm(y, mH, sqrt(vB + s^2))
fW <- dnorm(y, mW, sqrt(vW + s^2))
w <- w0 * fB / (w0 * fB + (1 - w0) * fW)
v1 <- 1 / (1 / vB + 1 / s^2); m1 <- v1 * (mH / vB + y / s^2)
v2 <- 1 / (1 / vW + 1 / s^2); m2 <- v2 * (mW / vW + y / s^2)
post.mean <- w * m1 + (1 - w) * m2
post.var <- w * (v1 + m1^2) +
  (1 - w) * (v2 + m2^2) - post.mean^2
