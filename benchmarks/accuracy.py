"""Judge the array path with the validator: every output of every model, on every tier. Exits 1 if it fails."""

import shlex
import statistics
import sys
from collections import defaultdict
from itertools import product

from timing import print_heading, print_row

import loghr_exact as lx
from loghr_exact.spec.inputs import split_index
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS

REGIONS = [(kind, tier) for kind in ("finite", "continuous") for tier in ("ordinary", "hard")]

if __name__ == "__main__":
    digits, passed, excused = defaultdict(list), True, 0
    for model, tiers in product([MODELS[name] for name in sys.argv[1:] or MODELS], ("all+forms", "all-designs")):
        kind = "continuous" if model.hyperparameters else "finite"
        rtol = "1e-10" if model.hyperparameters or tiers == "all-designs" else "1e-12"  # Looks need integrals too.
        words = [
            sys.executable,
            "-m",
            "loghr_exact",
            "eval",
            model.name,
            "-",
            "--fast",
            "--outputs=all",
            "--format=csv",
        ]
        report = lx.validate(model.name, command=shlex.join(words), tier=tiers, rtol=rtol, timeout=3000)
        print(report.headline if report.passed else report, file=sys.stderr)
        passed &= report.passed
        for comparison in report.comparisons:
            # The other forms and the designs are trial-like cases, so they count as ordinary.
            tier = "hard" if report.case_name(comparison.row).split(".")[1].startswith("hard") else "ordinary"
            digits[split_index(comparison.output.name)[0], kind, tier].append(comparison.correct_digits)
            excused += comparison.note == "ill-conditioned"
    print_heading("output", *(f"{kind}, {tier}" for kind, tier in REGIONS))
    for name in OUTPUTS:
        found = [digits[name, *region] for region in REGIONS]
        print_row(f"`{name}`", *(f"{statistics.median(d):.1f} / {min(d):.1f}" if d else "" for d in found))
    print(f"\n{sum(map(len, digits.values())):,} values; {excused} of them ill-conditioned.")
    sys.exit(not passed)
