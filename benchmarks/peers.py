"""Time loghr-exact and each peer in one run.

RBesT, bayesmeta, gsDesign and rpact are used if Rscript finds them. $RSCRIPT may name another, or several as $PATH
does.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import mpmath
import nested
import numpy as np
import shared_priors
import tables
from scipy import special, stats
from timing import machine, print_heading, print_row, seconds, spelt

import loghr_exact as lx

RSCRIPTS = list(filter(None, map(shutil.which, os.environ.get("RSCRIPT", "Rscript").split(os.pathsep))))
mp = mpmath.mp.clone()
mp.dps = 50

MIXTURE = {"prior_weight_1": 0.8, "prior_mean_1": -0.4, "prior_sd_1": 0.1}
MIXTURE |= {"prior_weight_2": 0.2, "prior_mean_2": 0.0, "prior_sd_2": 2.0}
ROBUST = {"prior_mean": -0.4, "prior_sd": 0.1, "vague_mean": 0.0, "vague_sd": 2.0}
STUDIES = {"study_loghr_1": -0.6, "study_se_1": 0.1, "study_loghr_2": -0.05, "study_se_2": 0.14}
STUDIES |= {"study_loghr_3": -0.3, "study_se_3": 0.2, "overall_mean": 0, "overall_sd": 2, "heterogeneity_scale": 0.5}
SUMMARY = ["mean", "sd", "median", "lower", "upper"]
LINKED = {"hist_mean": "-0.6", "hist_var": "0.0108", "trial_loghr": "-0.05", "trial_var": "0.02", "link_scale": "0.5"}
LOOKS = {f"look_events_{j}": 100 * j for j in (1, 2, 3, 4)}
LOOKS |= {"look_success_prob_1": 0.999, "look_success_prob_2": 0.995, "look_success_prob_3": 0.99}
LOOKS |= {"look_futility_prob_1": 0.2, "look_futility_prob_2": 0.3, "look_futility_prob_3": 0.5}
SPENDING = {f"look_events_{j}": 100 * j for j in (1, 2, 3)} | {"spending": "obrien-fleming", "max_type_1_error": 0.025}
RANDOM = np.random.default_rng(1)
TRIALS = {"trial_loghr": RANDOM.normal(-0.3, 0.3, 10**6), "trial_se": RANDOM.uniform(0.1, 0.3, 10**6)}


def prior():
    return lx.Mixture([(0.8, lx.Normal(-0.4, sd=0.1)), (0.2, lx.Normal(0.0, sd=2.0))])


def summary(mixture):
    posterior = mixture.update(lx.Estimate(-0.25, se=0.2))
    return posterior.mean(), posterior.std(), posterior.ppf(0.025), posterior.ppf(0.5), posterior.ppf(0.975)


def scipy_mixture():
    return stats.Mixture([stats.Normal(mu=-0.4, sigma=0.1), stats.Normal(mu=0, sigma=2)], weights=[0.8, 0.2])


def mpmath_quantile(_):
    return mp.findroot(lambda x: 0.8 * mp.ncdf(x, -0.4, 0.1) + 0.2 * mp.ncdf(x, 0, 2) - 0.975, (0, 4), "anderson")


def mpmath_mean(_):
    mean, var, estimate, estimate_var, scale = map(mp.mpf, LINKED.values())

    def weight(sd):
        return mp.npdf(sd, 0, scale) * mp.npdf(estimate, mean, mp.sqrt(var + sd * sd + estimate_var))

    def weighted_mean(sd):
        return weight(sd) * (mean * estimate_var + estimate * (var + sd * sd)) / (var + sd * sd + estimate_var)

    return mp.quad(weighted_mean, [0, 0.5, 2, mp.inf]) / mp.quad(weight, [0, 0.5, 2, mp.inf])


def numpy_by_hand(_):
    estimate, estimate_var = TRIALS["trial_loghr"], TRIALS["trial_se"] ** 2
    below = total = 0
    for weight, mean, var in ((0.8, -0.4, 0.01), (0.2, 0.0, 4.0)):
        spread = var + estimate_var
        mass = weight * np.exp(-0.5 * (estimate - mean) ** 2 / spread) / np.sqrt(spread)
        centre = (mean * estimate_var + estimate * var) / spread
        below = below + mass * special.ndtr(-centre / np.sqrt(var * estimate_var / spread))
        total = total + mass
    return below / total


def process(*command):
    return seconds(lambda _: subprocess.run(command, check=True, capture_output=True))


def r_times():
    times = {}
    for rscript in RSCRIPTS:
        lines = subprocess.run([rscript, Path(__file__).with_suffix(".R")], check=True, capture_output=True, text=True)
        found = {}
        for job, time, *answers in (line.split(",") for line in lines.stdout.splitlines()):
            found |= {job: float(time), f"{job} answers": np.array(answers, float)}
        times |= found | ({"start": process(rscript, "-e", "library(RBesT)")} if "summary" in found else {})
    return times


def arrays(model, outputs, **inputs):
    return seconds(lambda _: lx.evaluate_arrays(model, outputs, **inputs))


def sizing(true_hr, peer_events):
    """The peers do not round their events up, and have about six digits of them."""
    events = lx.evaluate_arrays("no-borrowing", ["events_needed"], **SPENDING, true_hr=true_hr)["events_needed"]
    if peer_events is not None:
        np.testing.assert_allclose(peer_events, events - 0.5, atol=0.5, rtol=1e-6)
    return arrays("no-borrowing", ["events_needed"], **SPENDING, true_hr=true_hr)


def jobs(r):
    yield "update; mean, sd, three quantiles", seconds(summary, prior), "RBesT", r.get("summary"), 2
    icdf = seconds(lambda mixture: mixture.icdf(0.975), scipy_mixture)
    yield "one mixture quantile", seconds(lambda mixture: mixture.ppf(0.975), prior), "SciPy", icdf, 10
    ours = seconds(lambda mixture: mixture.ppf(0.975, digits=50), prior)
    yield "the same at 50 digits", ours, "mpmath", seconds(mpmath_quantile), 5
    ours = seconds(lambda _: lx.evaluate("commensurate-halfnormal", ["mean"], digits=50, **LINKED))
    yield "continuous-precision mean at 50 digits", ours, "mpmath", seconds(mpmath_mean), 5
    yield "ELIR sample size", seconds(lambda mixture: mixture.ess("elir"), prior), "RBesT", r.get("elir"), 3
    ours = seconds(lambda _: lx.evaluate("map", SUMMARY, **STUDIES))
    yield "MAP prior from 3 studies, with summary", ours, "bayesmeta", r.get("map"), 20
    yield "the same, arrays", arrays("map", SUMMARY, **STUDIES), "bayesmeta", r.get("map"), 200
    ours = arrays("normal", ["upper"], **ROBUST, borrow_weight=np.linspace(0, 1, 101), trial_loghr=-0.25, trial_se=0.2)
    yield "101-weight sweep with a quantile, arrays", ours, "RBesT", r.get("sweep"), 20
    ours = arrays("mixture", ["power"], **MIXTURE, trial_events=100, true_hr=np.linspace(0.5, 1.1, 101))
    yield "101-point power curve with set-up, arrays", ours, "RBesT", r.get("power"), 2
    ours = arrays("mixture", ["power", "expected_events"], **MIXTURE, **LOOKS, true_hr=np.linspace(0.5, 1.1, 101))
    yield "4 looks: boundaries, power and expected events at 101 effects, arrays", ours, "gsDesign", r.get("looks"), 2
    ours = sizing(0.7, r.get("size answers"))
    yield "events for 3 looks with O'Brien–Fleming spending, arrays", ours, "rpact", r.get("size"), 2
    ours = sizing(np.linspace(0.5, 0.9, 100), r.get("sizes answers"))
    yield "the same for 100 true effects", ours, "gsDesign in a loop", r.get("sizes"), 2
    ours = arrays("normal", ["prob_below"], **ROBUST, borrow_weight=0.8, **TRIALS)
    yield "10⁶ robust updates with `prob_below`, arrays", ours, "NumPy by hand", seconds(numpy_by_hand), 2
    words = [f"{name}={value}" for name, value in MIXTURE.items()]
    ours = process(sys.executable, "-m", "loghr_exact", "eval", "mixture", *words, "trial_loghr=-0.25", "trial_se=0.2")
    yield "`eval` of one case, whole process", ours, "`library(RBesT)`", r.get("start"), 10
    yield from shared_priors.jobs(r)
    yield from nested.jobs()
    yield from tables.jobs()


if __name__ == "__main__":
    print(machine(), end="\n\n")
    print_heading("job", "ours", "peer", "its time", "ratio", "target")
    for job, ours, peer, theirs, target in jobs(r_times()):
        comparison = (spelt(theirs), f"{theirs / ours:.3g}×") if theirs else ("not installed", "")
        print_row(job, spelt(ours), peer, *comparison, f"{target}×")
