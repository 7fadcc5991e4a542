import numpy as np
from scipy.stats import norm


def posterior(prior_mean, prior_sd, trial_loghr, trial_se, level=0.95):
    """Move the prior towards the estimate."""
    gain = prior_sd**2 / (prior_sd**2 + trial_se**2)
    mean = prior_mean + gain * (trial_loghr - prior_mean)
    var = (1 - gain) * prior_sd**2
    upper = norm.ppf(0.5 + level / 2, loc=mean, scale=np.sqrt(var))
    return {"mean": mean, "var": var, "upper": upper}
