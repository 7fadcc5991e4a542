"""Time each interface from small to large inputs, drawn at random so that none is tuned to."""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from timing import machine, print_heading, print_row, seconds, spelt

import loghr_exact as lx

RANDOM = np.random.default_rng(2)
TRIAL = {"trial_loghr": -0.2, "trial_se": 0.17}
SUMMARY = ["mean", "sd", "lower", "upper", "prob_below"]
ROBUST = {"borrow_weight": 0.7, "vague_mean": 0, "vague_sd": 2}


def numbered(count, **draws):
    return {f"{name}_{j + 1}": draw() for j in range(count) for name, draw in draws.items()}


def mean():
    return RANDOM.normal(-0.3, 0.3)


def sd():
    return RANDOM.uniform(0.05, 0.5)


def mixture(count):
    return numbered(count, prior_weight=lambda: 1 / count, prior_mean=mean, prior_sd=sd) | TRIAL


def studies(count):
    hyperprior = {"overall_mean": 0, "overall_sd": 2, "heterogeneity_scale": 0.5}
    return numbered(count, study_loghr=mean, study_se=sd) | hyperprior | TRIAL


def rows(count):
    centres = {name: RANDOM.normal(-0.3, 0.3, count) for name in ("hist_mean", "trial_loghr")}
    return centres | {name: RANDOM.uniform(0.05, 0.5, count) for name in ("hist_sd", "trial_se")}


def call(function, model, outputs, inputs, **options):
    return seconds(lambda _: function(model, outputs, **inputs, **options), budget=0.2)


def objects(count):
    components = [(1 / count, mean(), sd()) for _ in range(count)]

    def work(_):
        prior = lx.Mixture([(weight, lx.Normal(centre, sd=spread)) for weight, centre, spread in components])
        posterior = prior.update(lx.Estimate(-0.2, se=0.17))
        return posterior.mean(), posterior.std(), posterior.interval(), posterior.cdf(0)

    return seconds(work, budget=0.2)


def command(count, name, *options):
    columns = rows(count) | {"precision": RANDOM.uniform(1, 100, count)}
    if name == "validate":
        columns |= lx.evaluate_arrays("commensurate", ["mean", "prob_below"], **columns)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        np.savetxt(path, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")
        words = [sys.executable, "-m", "loghr_exact", name, "commensurate", path, *options]
        return seconds(lambda _: subprocess.run(words, check=True, capture_output=True), budget=0)


def spare_megabytes(count):
    inputs = rows(count)
    tracemalloc.start()
    result = lx.evaluate_arrays("commensurate", ["prob_below"], precision=25, **ROBUST, **inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - result["prob_below"].nbytes) / 1e6


def both_paths(label, model, outputs, inputs):
    yield f"`evaluate`, {label}", lambda size: call(lx.evaluate, model, outputs, inputs(size))
    yield f"arrays, {label}", lambda size: call(lx.evaluate_arrays, model, outputs, inputs(size))


CSV = "--outputs", ",".join(SUMMARY), "--format", "csv"
TABLES = {
    ("components", 1, 10, 100, 1000): [
        ("objects, summary", objects),
        *both_paths("summary", "mixture", SUMMARY, mixture),
        *both_paths("`critical_loghr`", "mixture", ["critical_loghr"], mixture),
        *both_paths("`ess_elir`", "mixture", ["ess_elir"], mixture),
        *both_paths("mode and shortest interval", "mixture", ["mode", "shortest_lower"], mixture),
    ],
    ("studies", 1, 2, 20, 200): [
        *both_paths("summary", "map", SUMMARY, studies),
        *both_paths("`critical_loghr`", "map", ["critical_loghr"], studies),
        *both_paths("`heterogeneity_median`", "map", ["heterogeneity_median"], studies),
        *both_paths("`ess_elir`", "map", ["ess_elir"], studies),
        *both_paths("mode and shortest interval", "map", ["mode", "shortest_lower"], studies),
    ],
    ("digits", 15, 50, 100, 1000): [
        (
            "`evaluate`, mixture summary",
            lambda digits: call(lx.evaluate, "mixture", SUMMARY, mixture(3), digits=digits),
        ),
        ("`evaluate`, MAP summary", lambda n: n <= 100 and call(lx.evaluate, "map", SUMMARY, studies(3), digits=n)),
    ],
    ("rows", 1, 100, 10_000, 1_000_000): [
        (
            "arrays, robust summary",
            lambda count: call(lx.evaluate_arrays, "commensurate", SUMMARY, rows(count) | ROBUST, precision=25),
        ),
        (
            "arrays, half-normal summary",
            lambda n: (
                n < 10**6 and call(lx.evaluate_arrays, "commensurate-halfnormal", SUMMARY, rows(n), link_scale=0.5)
            ),
        ),
        ("`eval FILE`", lambda count: count < 10**6 and command(count, "eval", *CSV)),
        ("`eval FILE --fast`", lambda count: command(count, "eval", "--fast", *CSV)),
        ("`validate FILE`, two outputs", lambda count: command(count, "validate")),
    ],
}

if __name__ == "__main__":
    print(machine())
    for (what, *sizes), jobs in TABLES.items():
        if what in sys.argv[1:] or not sys.argv[1:]:
            print()
            print_heading(what, *(f"{size:,}" for size in sizes))
            for label, job in jobs:
                print_row(label, *(spelt(time) if (time := job(size)) else "" for size in sizes))
    print(
        "\nMB beyond inputs and outputs:", {f"{size:,}": round(spare_megabytes(size)) for size in (10**5, 10**6, 10**7)}
    )
