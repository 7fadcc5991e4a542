"""Judge the array path with the validator: every output of every model, on every tier. Exits 1 if it fails."""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import print_heading, print_row

import loghr_exact as lx
from loghr_exact.spec.declaring import Group
from loghr_exact.spec.inputs import split_index
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS
from loghr_exact.validation.vectors.catalogue import tiers_of

REGIONS = [(kind, tier) for kind in ("finite", "continuous") for tier in ("ordinary", "hard")]
PARTS = "all+forms", "all-designs", "plans", "judgements", "hard-judgements"
DEARER = 20
"""The exact outputs of a continuous prior take seconds a case, so its vectors are sampled this much more thinly."""


def run(*words, given=None):
    command = [sys.executable, "-m", "loghr_exact", *words]
    return subprocess.run(command, input=given, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def is_refused(name, vector):
    """`eval` refuses a whole table over one row that has no look after it, or whose look is in doubt."""
    try:
        lx.evaluate_arrays(name, "current_look,conditional_power", **vector.inputs)
    except lx.LoghrError as error:
        return type(error) is lx.InputError
    return False


def judged(name, tiers, every):
    """Whether it passed, and for each value its output, region, correct digits and whether it is ill-conditioned."""
    is_continuous = bool(MODELS[name].hyperparameters)
    step = every * DEARER if is_continuous else every
    step *= 5 if tiers == "plans" else 1  # Spending takes a search for each look, and is the same for every prior.
    heading, *rows = run("vectors", name, "--tier", tiers).splitlines()
    rows = rows[list(MODELS).index(name) % step :: step]  # Each model starts elsewhere, so as to meet other cases.
    vectors = {vector.id: vector for vector in lx.vectors(name, tiers)}
    rows = [row for row in rows if not is_refused(name, vectors[row.partition(",")[0]])]
    if not rows:
        return True, []
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.csv")
        text = run("eval", name, "-", "--fast", "--outputs=all", "--format=csv", given="\n".join([heading, *rows]))
        results.write_text(text, encoding="utf-8")
        rtol = "1e-10" if is_continuous or tiers != "all+forms" else "1e-12"  # Looks and fits need searches.
        report = lx.validate(name, file=results, rtol=rtol)
    print(report.headline if report.passed else report, file=sys.stderr)
    # The other forms and the designs are trial-like cases, so they count as ordinary.
    tier_of = ["hard" if row[0].split(".")[1].startswith("hard") else "ordinary" for row in csv.reader(rows)]
    kind = "continuous" if is_continuous else "finite"
    return report.passed, [
        (split_index(one.output.name)[0], (kind, tier_of[one.row]), one.correct_digits, one.note == "ill-conditioned")
        for one in report.comparisons
    ]


def print_table(values, by_output):
    digits = defaultdict(list)
    for output, region, correct, _ in values:
        digits[output if by_output else OUTPUTS[output].group, region].append(correct)
    print_heading("output" if by_output else "kind of output", *(f"{kind}, {tier}" for kind, tier in REGIONS))
    for name in OUTPUTS if by_output else Group:
        found = [digits[name, region] for region in REGIONS]
        cells = [f"{statistics.median(d):.1f} / {min(d):.1f}" if d else "" for d in found]
        print_row(f"`{name}`" if by_output else name, *cells)
    print(f"\n{len(values):,} values; {sum(excused for *_, excused in values)} of them ill-conditioned.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--long", action="store_true", help="a row for each output, not for each kind")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one vector in N")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        jobs = [
            (model, tiers, options.every)
            for model in options.models
            for tiers in PARTS
            if tiers_of(MODELS[model], tiers)
        ]
        found = list(pool.map(judged, *zip(*jobs, strict=True)))
    print_table([value for _, values in found for value in values], options.long)
    return int(not all(passed for passed, _ in found))


if __name__ == "__main__":
    raise SystemExit(main())
