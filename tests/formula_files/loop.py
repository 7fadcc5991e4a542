def posterior(prior_var, trial_var):
    total = 0
    for v in (prior_var, trial_var):
        total += 1 / v
    var = 1 / total
    return {"var": var}
