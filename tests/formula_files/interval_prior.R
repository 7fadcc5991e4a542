m = log(L * U) / 2
sigma = log(U / L) / (2 * qnorm((1 + q) / 2))
hr_median = sqrt(L * U)
prob_below = pnorm(0, m, sigma)
