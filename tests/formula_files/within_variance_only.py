def moments(w, prior_mean, prior_var, vague_mean, vague_var):
    mean = w * prior_mean + (1 - w) * vague_mean
    var = w * prior_var + (1 - w) * vague_var
    return mean, var
