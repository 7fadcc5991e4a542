"""Time the commands that have a time budget, each as a whole process."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import machine, print_heading, print_row, seconds, spelt

from loghr_exact.spec.selection import is_output

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(*words):
    return subprocess.run([sys.executable, "-m", "loghr_exact", *words], capture_output=True, text=True)


def timed(label, status, *words):
    def work(_):
        assert run(*words).returncode == status

    print_row(label, spelt(seconds(work, budget=0)))


def with_answers(model, path, factor):
    """All of a model's vectors, with each answer multiplied by the factor."""
    rows = list(csv.DictReader(run("vectors", model, "--tier=all", "--answers").stdout.splitlines()))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow({name: float(x) * factor if x and is_output(name) else x for name, x in row.items()})
    return path


if __name__ == "__main__":
    print(machine(), end="\n\n")
    print_heading("command", "time")
    timed("`audit`", 0, "audit")
    with tempfile.TemporaryDirectory() as folder:
        for stage in ("design", "interim", "final"):
            timed(
                f"`report` of `{stage}.toml`",
                0,
                "report",
                EXAMPLES / f"{stage}.toml",
                "-o",
                Path(folder, "report.html"),
            )
        for model in ("commensurate", "mixture", "commensurate-gamma", "map"):
            for words, factor in (("right", 1), ("off in the 7th digit", 1.000001)):
                path = with_answers(model, Path(folder, "answers.csv"), factor)
                timed(f"`validate {model}`, both tiers, every answer {words}", factor != 1, "validate", model, path)
