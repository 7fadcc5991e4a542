w1 <- 1 / (s1^2 + tau^2)
w2 <- 1 / (s2^2 + tau^2)
W <- w1 + w2 + 1 / overall_sd^2
effect_mean <- (w1 * y1 + w2 * y2 + overall_mean / overall_sd^2) / W
mean <- effect_mean
var <- 1 / W + tau^2
