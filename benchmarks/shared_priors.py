"""Time many rows, or many points, under one MAP prior. `peers.py` runs these jobs with its own."""

import numpy as np
from timing import seconds

import loghr_exact as lx

STUDIES = (-0.6, 0.1), (-0.05, 0.14), (-0.3, 0.2)
MAP = {"overall_mean": 0, "overall_sd": 2, "heterogeneity_scale": 0.5}
MAP |= {
    f"study_{part}_{j}": x for j, study in enumerate(STUDIES, 1) for part, x in zip(("loghr", "se"), study, strict=True)
}
ROBUST = {"borrow_weight": 0.8, "vague_mean": 0, "vague_sd": 2}
RANDOM = np.random.default_rng(1)
ESTIMATES, SES = RANDOM.normal(-0.3, 0.3, 10**5), RANDOM.uniform(0.1, 0.3, 10**5)
POINTS = {"pdf": np.linspace(-2, 1.5, 1000), "ppf": np.linspace(0.0005, 0.9995, 1000)}
EVERY = 25
"""The exact path takes its points one by one, so it is timed at one in so many, and the time is scaled up."""


def prior(hyperprior=lx.HalfNormal):
    studies = [lx.Estimate(estimate, se=se) for estimate, se in STUDIES]
    return lx.map_prior(studies, overall=lx.Normal(0, sd=2), heterogeneity=hyperprior(scale=0.5))


def robust_posterior():
    return prior().robustify(borrow_weight=0.8, vague=lx.Normal(0, sd=2)).update(lx.Estimate(-0.25, se=0.2))


PRIORS = {
    "a MAP prior": prior,
    "its robust posterior": robust_posterior,
    "a half-Cauchy MAP prior": lambda: prior(lx.HalfCauchy),
}


def trials(**inputs):
    return seconds(lambda _: lx.evaluate_arrays("map", "prob_below", **MAP, trial_loghr=ESTIMATES, **inputs))


def fast_and_exact(method, new_object):
    points = POINTS[method]
    fast = seconds(lambda distribution: getattr(distribution, method)(points, fast=True), new_object)
    few = points[EVERY // 2 :: EVERY]
    return fast, EVERY * seconds(lambda distribution: getattr(distribution, method)(few), new_object)


def jobs(r):
    peer = "RBesT", r.get("trials"), 5
    yield "10⁵ trials under one MAP prior, `prob_below`, arrays", trials(trial_se=0.2), *peer
    yield "the same, robustified, each with its own se", trials(trial_se=SES, **ROBUST), *peer
    for name, new_object in PRIORS.items():
        for method in POINTS:
            fast, exact = fast_and_exact(method, new_object)
            yield f"`{method}` of {name} at 1,000 points, `fast=True`", fast, "our exact path", exact, 100
