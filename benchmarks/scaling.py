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


def discounted(count):
    return numbered(count, study_loghr=mean, study_se=sd, discount=lambda: RANDOM.uniform(0.1, 1)) | TRIAL


def judgements(count):
    ratios, chances = (np.sort(RANDOM.uniform(*ends, count)).tolist() for ends in ((0.4, 1.3), (0.02, 0.98)))
    return numbered(count, prior_hr=iter(ratios).__next__, prior_p=iter(chances).__next__) | TRIAL


def spending(count):
    events = np.cumsum(RANDOM.integers(40, 120, count)).tolist()
    rule = {"spending": "obrien-fleming", "max_type_1_error": 0.025, "true_hr": 0.75}
    return numbered(count, look_events=iter(events).__next__) | rule | {"prior_mean": mean(), "prior_sd": 0.5}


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


def approximation(count):
    words = [f"{name}={value}" for name, value in studies(3).items() if name not in TRIAL]
    return process("export", "map", *words, "--to", "rbest", "--components", str(count))


def formulas(count, name):
    """`formula` writes a mixture's formulas as R, and `prove` proves what it wrote."""
    words = ["formula", "mixture", "mean", "prob_below", "--given", ",".join(mixture(count)), "--to", "r"]
    if name == "formula":
        return process(*words)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "formulas.R")
        path.write_bytes(run(*words).stdout)
        return process("prove", "mixture", path)


def experts(count, *options):
    lines = ["expert,lower,upper,chips"]
    for expert, first in enumerate(RANDOM.integers(4, 8, count)):
        lines += [f"E{expert},{k / 10},{(k + 1) / 10},{RANDOM.integers(1, 7)}" for k in range(first, first + 6)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "experts.csv")
        path.write_text("\n".join(lines))
        return process("eval", "mixture", "--experts", path, *options)


def run(*words):
    return subprocess.run([sys.executable, "-m", "loghr_exact", *words], check=True, capture_output=True)


def process(*words):
    return seconds(lambda _: run(*words), budget=0)


def command(count, name, *options):
    columns = rows(count) | {"precision": RANDOM.uniform(1, 100, count)}
    if name == "validate":
        columns |= lx.evaluate_arrays("commensurate", ["mean", "prob_below"], **columns)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        np.savetxt(path, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")
        return process(name, "commensurate", path, *options)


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
        *both_paths("summary, each with a discount", "power-studies", SUMMARY, discounted),
    ],
    ("judgements", 2, 3, 10, 50): list(both_paths("summary", "elicit-quantiles", SUMMARY, judgements)),
    ("experts", 1, 3, 20, 200): [
        ("`eval --experts`", experts),
        ("`eval --experts --pool log`", lambda count: experts(count, "--pool", "log")),
    ],
    ("looks", 2, 3, 5, 10): list(both_paths("`power` with spending", "normal", ["power"], spending)),
    ("normals", 2, 3, 8, 20): [
        ("`export` of a MAP prior as so many", approximation),
        ("`formula` of a mixture", lambda count: formulas(count, "formula")),
        ("`prove` of those formulas", lambda count: count <= 3 and formulas(count, "prove")),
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
        (
            "`eval FILE --fast`, as JSON",
            lambda count: command(count, "eval", "--fast", "--outputs", ",".join(SUMMARY), "--format", "json"),
        ),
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
