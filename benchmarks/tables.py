"""Time `eval --fast` of a big file against pandas, and `validate` against that `eval`; measure their memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import machine, print_heading, print_row, spelt

ROWS, RUNS = 10**6, 3
COMMAND = [sys.executable, "-m", "loghr_exact"]
FEW = ["--outputs", "prob_below,hr_median"]
PRIOR = ["hist_mean=-0.3", "hist_sd=0.2", "precision=100"]
PANDAS = """
import sys, numpy as np, pandas as pd
table = pd.read_csv(sys.argv[1], sep=sys.argv[2], decimal="," if sys.argv[2] == ";" else ".")
for name, values in np.load(sys.argv[3]).items():
    table[name] = values
table.to_csv(sys.stdout, index=False)
"""
"""It computes nothing: it reads the inputs, and writes them with the outputs, which it is handed as doubles."""
PEAK = """
import os, subprocess, sys
print(os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss)
"""
"""A small process of its own starts the command, since a child's peak counts its parent's memory at the fork."""


def cases(rows):
    random = np.random.default_rng(1)
    ranges = {"hist_mean": (-0.6, 0), "hist_sd": (0.05, 0.3), "precision": (1, 100)}
    ranges |= {"trial_loghr": (-0.7, 0.2), "trial_se": (0.1, 0.3)}
    return pd.DataFrame({name: random.uniform(*ends, rows) for name, ends in ranges.items()})


def as_r_saves(table, path):
    table = table.set_axis([str(row) for row in range(1, len(table) + 1)])
    table.round(6).to_csv(path, quoting=2)


def as_excel_saves(table, path):
    table = table.round(4).assign(label=[f"Scenario {row}" for row in range(len(table))])
    table.to_csv(path, index=False, sep=";", decimal=",", lineterminator="\r\n", encoding="utf-8-sig")


def with_gaps(table, path):
    table = table.round(4)
    table.loc[::3, ["trial_loghr", "trial_se"]] = np.nan
    table.to_csv(path, index=False)


def in_full(table, path):
    table.to_csv(path, index=False)


FILES = {
    "two inputs": (lambda table, path: in_full(table[["trial_loghr", "trial_se"]], path), ",", [*PRIOR, *FEW]),
    "every digit": (in_full, ",", FEW),
    "3 decimals": (lambda table, path: in_full(table.round(3), path), ",", FEW),
    "R's write.csv": (as_r_saves, ",", FEW),
    "Excel with semicolons and labels": (as_excel_saves, ";", FEW),
    "empty cells": (with_gaps, ",", FEW),
    "default outputs": (in_full, ",", []),
}


def wall_time(command, output=os.devnull):
    with open(output, "wb") as file:
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=file, stderr=subprocess.PIPE)
        return time.perf_counter() - start


def commands(folder, options):
    evaluate = [*COMMAND, "eval", "commensurate", folder / "cases.csv", *options, "--fast", "--format", "csv"]
    return evaluate, [*COMMAND, "validate", "commensurate", folder / "results.csv"]


def times(save, delimiter, options):
    """The least time of eval, pandas and validate. They take turns, so that a busy spell slows all three."""
    with tempfile.TemporaryDirectory() as name:
        folder, table = Path(name), cases(ROWS)
        save(table, folder / "cases.csv")
        evaluate, validate = commands(folder, options)
        wall_time(evaluate, folder / "results.csv")
        outputs = pd.read_csv(folder / "results.csv", usecols=lambda name: name not in [*table, "label"])
        np.savez(folder / "outputs.npz", **outputs)
        pandas = [sys.executable, "-c", PANDAS, folder / "cases.csv", delimiter, folder / "outputs.npz"]
        runs = [[wall_time(each, folder / "out") for each in (evaluate, pandas, validate)] for _ in range(RUNS)]
        return np.min(runs, axis=0).tolist()


def jobs(files=("two inputs", "every digit")):
    for file in files:
        evaluate, pandas, validate = times(*FILES[file])
        target = 3 if file == "two inputs" else 2
        yield f"`eval --fast` of a CSV of 10⁶ rows ({file}), whole process", evaluate, "pandas", pandas, target
        yield f"`validate` of its results ({file})", validate, "that `eval --fast`", evaluate, 0.7


def peak_megabytes(command):
    run = subprocess.run([sys.executable, "-c", PEAK, *command], check=True, capture_output=True)
    return f"{int(run.stdout) / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB"


def memory(rows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_full(cases(rows).round(4), folder / "cases.csv")
        evaluate, validate = commands(folder, FEW)
        wall_time(evaluate, folder / "results.csv")
        sweep = [*COMMAND, "eval", "normal", "prior_mean=-0.3", f"prior_sd=1:{rows}:1", "--fast", *FEW]
        return [peak_megabytes(command) for command in (evaluate, sweep, validate)]


if __name__ == "__main__":
    print(machine(), end="\n\n")
    print_heading("job", "ours", "peer", "its time", "ratio", "target")
    for job, ours, peer, theirs, target in jobs(FILES):
        print_row(job, spelt(ours), peer, spelt(theirs), f"{theirs / ours:.2f}×", f"{target}×")
    print()
    print_heading("peak memory at so many rows", "`eval` of a file", "a sweep", "`validate`")
    for rows in (10**5, 10**6, 4 * 10**6):
        print_row(f"{rows:,}", *memory(rows))
