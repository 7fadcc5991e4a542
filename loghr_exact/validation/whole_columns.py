"""Mistakes that show in a column as a whole: percentages for probabilities, and a simulation's bias."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

from ..files.cells import half_unit
from .grouping import grouped
from .mistakes.diagnosis import Diagnosis
from .verdicts.comparison import WRONG, Comparison
from .verdicts.simulations import Lean, is_share

BIASED, PERCENT = SEEN = "simulation-biased", "percent-for-probability"
_USUAL_TRIALS = 1000
_ONLY_DESCRIBES = "numerical-noise"
"""A lean says more than this does of the same values."""
_BIAS_ADVICE = (
    "Check the rule that the simulation applies (its cut-off, threshold and sidedness), how it draws the data, and any "
    "approximation in it. If all rows use the same random numbers, their errors do lean together: give each row its "
    "own seed, or say so with --same-seed."
)


def with_column_mistakes(
    diagnoses: list[Diagnosis], comparisons: Sequence[Comparison], leans: Sequence[Lean]
) -> list[Diagnosis]:
    """Add these mistakes to the diagnoses. The values that make up a lean fail, though each may pass alone."""
    added = []
    # Each is marked before the next is looked for: percentages lean too.
    for diagnosis in chain(_percentages(comparisons), _bias(leans, set(comparisons))):
        added.append(diagnosis)
        for comparison in diagnosis.explained:
            comparison.verdict, comparison.cause = WRONG, diagnosis.mistake
    left = [d._replace(explained=[c for c in d.explained if c.cause == d.mistake]) for d in [*added, *diagnoses]]
    return [diagnosis for diagnosis in left if diagnosis.explained]


def _percentages(comparisons: Sequence[Comparison]) -> Iterator[Diagnosis]:
    columns = grouped([c for c in comparisons if is_share(c.output) and not c.bound], lambda c: c.output.name)
    if names := [name for name, column in columns.items() if _is_in_percent(column)]:
        advice = (
            f'If they are percentages, say so: --column "HEADING=100*{names[0]}" for a table, '
            f'or --name "THEIRS=100*{names[0]}" for a function.'
        )
        wrong = [c for name in names for c in columns[name] if c.verdict == WRONG]
        yield Diagnosis(PERCENT, f"every value of {', '.join(names)} is 100 times too large", advice, wrong)


def _is_in_percent(column: Sequence[Comparison]) -> bool:
    known = [
        (c, float(c.claimed), float(c.truth.value), float(half_unit(c.claimed)))
        for c in column
        if c.claimed is not None and c.truth and c.truth.value is not None
    ]
    # Above 1 there is little doubt, so the column may also be a simulation that does not say so.
    trials = _USUAL_TRIALS if any(claimed > 1 for _, claimed, _, _ in known) else math.inf
    return any(c.failed and 20 * true < claimed < 500 * true for c, claimed, true, _ in known) and all(
        abs(claimed - 100 * true) <= half + true + 500 * math.sqrt(abs(true * (1 - true)) / (c.trials or trials))
        for c, claimed, true, half in known
    )


def _bias(leans: Sequence[Lean], compared: set[Comparison]) -> Iterator[Diagnosis]:
    findings, explained = [], []
    for lean in leans:
        if any(c.cause not in ("", _ONLY_DESCRIBES) for c in lean.values):
            continue  # The run fails already, for a mistake that is named.
        errors = {c: lean.side * float((c.claimed or 0) - (c.truth.value or 0)) for c in lean.values if c.truth}
        leaning = [comparison for comparison, error in errors.items() if error > 0]
        chance = f"{lean.chance:.0e}" if lean.chance > 1e-12 else "below 1e-12"
        findings.append(
            f"{lean.output.name} is too {'high' if lean.side > 0 else 'low'} in {len(leaning):,} of {len(errors):,} "
            f"rows, by {sum(errors.values()) / len(errors):.2g} on average over all (by chance: {chance})"
        )
        explained += [comparison for comparison in leaning if comparison in compared]
    if findings:
        yield Diagnosis(BIASED, f"the simulation's errors lean one way: {'; '.join(findings)}", _BIAS_ADVICE, explained)
