"""loghr-exact validate mixture --python examples/scipy_adapter.py:mixture"""

import numpy as np
from scipy import special, stats


def mixture(level, threshold_hr, trial_loghr=None, trial_se=None, borrow_weight=None, **case):
    weights, means, sds = (
        np.array([value for name, value in case.items() if name.startswith(f"prior_{part}_")])
        for part in ("weight", "mean", "sd")
    )
    if borrow_weight is not None:
        weights = np.append(borrow_weight * weights, 1 - borrow_weight)
        means, sds = np.append(means, case["vague_mean"]), np.append(sds, case["vague_sd"])
    if trial_loghr is not None:
        evidence = stats.norm.logpdf(trial_loghr, means, np.hypot(sds, trial_se))
        with np.errstate(divide="ignore"):
            weights = special.softmax(np.log(weights) + evidence)
        variances = 1 / (sds**-2 + trial_se**-2)
        means, sds = variances * (means / sds**2 + trial_loghr / trial_se**2), np.sqrt(variances)
    result = stats.Mixture([stats.Normal(mu=m, sigma=s) for m, s in zip(means, sds, strict=True)], weights=weights)
    return {
        "mean": result.mean(),
        "sd": result.standard_deviation(),
        "lower": result.icdf((1 - level) / 2),
        "upper": result.iccdf((1 - level) / 2),
        "prob_below": result.cdf(np.log(threshold_hr)),
        "prob_above": result.ccdf(np.log(threshold_hr)),
    }
