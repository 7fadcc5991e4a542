"""Time the reports of 20 MAP priors with three looks, and of the examples, each as a whole process.

    python benchmarks/reports.py [--priors N] [--against "COMMAND"]

COMMAND runs another installed release, such as `uvx --from loghr-exact==0.2.0 loghr-exact`. It gets the same files.
Needs Linux or macOS, which tell a process's CPU time and peak memory.
"""

import argparse
import itertools
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import machine, print_heading, print_row, spelt

EXAMPLES = Path(__file__).parents[1] / "examples"
OURS = [sys.executable, "-m", "loghr_exact"]
BYTES_OF_MAXRSS = 1 if sys.platform == "darwin" else 1024
PLAN = """format = 1
title = "MAP priors with three looks"
studies = [{ file = "studies.csv" }]
looks = [
  { events = 120, success_prob = 0.999, futility_prob = 0.3 },
  { events = 240, success_prob = 0.995, futility_prob = 0.5 },
  { events = 360 },
]
settings = { success_prob = 0.975, true_hr = 0.72 }
"""
TRIALS = {"design": "", "final": "trial = { hr = 0.8, events = 360 }\n"}
HETEROGENEITY = {
    "map": "heterogeneity_scale",
    "map-halfcauchy": "heterogeneity_scale",
    "map-uniform": "heterogeneity_max",
}
"""Each model, and the input that sets its scale."""


def many_priors(count, trial):
    """No two have the same heterogeneity prior. Every other one is robust."""
    text = PLAN + trial
    for number, model in zip(range(count), itertools.cycle(HETEROGENEITY)):
        text += f'[[priors]]\nname = "Prior {number + 1}"\nmodel = "{model}"\noverall_mean = 0\noverall_sd = 2\n'
        text += f"{HETEROGENEITY[model]} = {0.1 + number / 50:.2f}\n"
        if number % 2 == 0:
            text += f"borrow_weight = {0.9 - number / 40:.3f}\nvague_mean = 0\nvague_sd = 2\n"
    return text


def measured(command, analysis):
    """Seconds on the clock, seconds of CPU, and megabytes at the peak."""
    start = time.perf_counter()
    words = [*command, "report", analysis.name, "-o", "report.html"]
    with subprocess.Popen(words, cwd=analysis.parent, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(words)} failed:\n{said}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * BYTES_OF_MAXRSS / 1e6


def compare(label, analysis, commands, repeats):
    """The releases take turns, so that a change in the machine's load falls on both."""
    runs = [[measured(command, analysis) for command in commands] for _ in range(repeats)]
    medians = [list(map(statistics.median, zip(*own, strict=True))) for own in zip(*runs, strict=True)]
    cells = [f"{spelt(clock)}, {spelt(cpu)} of CPU, {memory:.0f} MB" for clock, cpu, memory in medians]
    for clock, cpu, memory in medians[1:]:
        ours = medians[0]
        cells += [f"{clock / ours[0]:.2f}× ({cpu / ours[1]:.2f}× in CPU)", f"{ours[2] / memory:.2f}"]
    print_row(label, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", metavar="COMMAND")
    parser.add_argument("--priors", type=int, default=20, metavar="N")
    parser.add_argument("--repeats", type=int, default=3, metavar="N")
    options = parser.parse_args()
    commands = [OURS, shlex.split(options.against)] if options.against else [OURS]
    print(machine(), end="\n\n")
    print_heading("report", "this release", *(["the other", "speed", "share of its memory"] if options.against else []))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        for stage, trial in TRIALS.items():
            (path := Path(folder, "many.toml")).write_text(many_priors(options.priors, trial), encoding="utf-8")
            compare(f"{options.priors} MAP priors, three looks, {stage}", path, commands, options.repeats)
        for stage in ("design", "interim", "final"):
            compare(f"`{stage}.toml`", Path(folder, f"{stage}.toml"), commands, options.repeats)
