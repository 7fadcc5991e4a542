"""What a verdict does not cover: whatever narrowed or loosened the run, and what it never judged or varied."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from ...files.cells import PLAIN
from ...spec.inputs import INPUTS, split_index
from ...spec.models import Model
from ...tables.reading import Cases
from ..grouping import grouped
from ..vectors.drawing import USUAL_GROUPS
from ..vectors.wide import wide_names
from ..verdicts.comparison import ARITHMETIC, INPUT_ROUNDING, Comparison
from ..verdicts.tolerance import DEFAULT_RTOL, Tolerance


class Caveat(NamedTuple):
    text: str
    brief: str = ""
    """For the verdict's own line. What holds for every default run has none."""

    @staticmethod
    def of(brief: str, meaning: str) -> "Caveat":
        return Caveat(f"{brief}: {meaning}", brief)


class Scope(NamedTuple):
    narrowed: list[Caveat]
    loosened: list[Caveat]
    unjudged_columns: list[str]
    never_varied: list[str]
    unvaried_forms: list[str]
    """Those of `never_varied` that a program need not offer, such as a variance in place of an sd."""
    all_alike: list[str]
    """Outputs whose true value was the same in every case."""

    @property
    def briefs(self) -> list[str]:
        parts = {
            "narrowed by": [caveat.brief for caveat in self.narrowed if caveat.brief],
            "loosened by": [caveat.brief for caveat in self.loosened],
            "columns not judged:": self.unjudged_columns,
            "shows nothing for": self.all_alike,
        }
        return [f"{words} {', '.join(items)}" for words, items in parts.items() if items]

    @property
    def lines(self) -> list[str]:
        """At most five, to stand under the verdict."""
        unvaried = [name for name in self.never_varied if name not in self.unvaried_forms]
        if self.unvaried_forms:
            unvaried.append(f"{len(self.unvaried_forms)} of the other forms of input")
        lines = {
            "Narrowed": "; ".join(caveat.text for caveat in self.narrowed),
            "Loosened": "; ".join(caveat.text for caveat in self.loosened),
            "Columns not judged": ", ".join(self.unjudged_columns),
            "Inputs never varied": ", ".join(unvaried),
            "True values all alike, so a constant would pass": ", ".join(self.all_alike),
        }
        return [f"{label}: {text}." for label, text in lines.items() if text]

    def as_dict(self) -> dict[str, list[str]]:
        return {
            "narrowed": [caveat.text for caveat in self.narrowed],
            "loosened": [caveat.text for caveat in self.loosened],
            "unjudged_columns": self.unjudged_columns,
            "never_varied": self.never_varied,
            "all_alike": self.all_alike,
        }


def loosenings(tolerance: Tolerance, comparisons: Sequence[Comparison], errors: float) -> Iterator[Caveat]:
    if tolerance.rtol > Decimal(DEFAULT_RTOL):
        yield Caveat.of(f"--rtol {tolerance.rtol:g}", f"the default relative tolerance is {DEFAULT_RTOL}")
    if tolerance.atol:
        yield Caveat.of(f"--atol {tolerance.atol:g}", "any value may be off by this much")
    for name, rtol in tolerance.rtol_by_output.items():
        if rtol > Decimal(DEFAULT_RTOL):
            yield Caveat.of(f"--rtol {name}={rtol:g}", f"the default relative tolerance is {DEFAULT_RTOL}")
    for name, atol in tolerance.atol_by_output.items():
        if atol:
            yield Caveat.of(f"--atol {name}={atol:g}", "its values may be off by this much")
    if tolerance.same_seed:
        yield Caveat.of("--same-seed", "the errors of simulated rows were not pooled, so a small bias would pass")
    if tolerance.printed:
        bounds = sum(bool(comparison.bound) for comparison in comparisons)
        meaning = "a value may be off by half a unit of its last digit"
        if bounds:
            meaning += f", and {bounds:,} of the values are only bounds"
        yield Caveat.of("--printed", meaning)
    if tolerance.rounded_inputs:
        count = sum(comparison.verdict == INPUT_ROUNDING for comparison in comparisons)
        yield Caveat.of("--rounded-inputs", f"{count:,} of the values pass only if the inputs were rounded")
    if sampled := dict.fromkeys(
        comparison.output.name for comparison in comparisons if comparison.states_error and comparison.is_simulated
    ):
        yield Caveat.of("mcse", f"{', '.join(sampled)} may be off by {errors:.2g} of the stated Monte Carlo errors")
    if shares := dict.fromkeys(c.output.name for c in comparisons if c.trials and not c.states_error):
        yield Caveat.of("nsim", f"{', '.join(shares)} may be off by what chance explains in so many trials")


def never_varied(model: Model, cases: Cases, rows: Collection[int]) -> list[str]:
    """The model's inputs that these rows never give, or give one value only."""
    varied = set()
    for name in cases.inputs:
        template, index = split_index(name)
        cells = {cases.columns[name][row] for row in rows}
        if index:  # An empty cell means fewer components here, not a default value.
            cells.discard("")
        if len({Decimal(cell) if PLAIN.fullmatch(cell) else cell for cell in cells}) > 1:
            varied.add(template)
    return [name for name in INPUTS if name in model.inputs and name not in varied]


def all_alike(comparisons: Sequence[Comparison]) -> list[str]:
    """The outputs that passed on several cases, for all of which one constant would have passed too.

    Numbered outputs count together. Values are alike within the default tolerance, and "none" is a value.
    """
    by_output = grouped(comparisons, lambda comparison: split_index(comparison.output.name)[0])

    def is_alike(group: Sequence[Comparison]) -> bool:
        truths = [comparison.truth for comparison in group if comparison.truth]
        values = [truth.value for truth in truths if truth.value is not None and truth.value.is_finite()]
        if len(values) < len(truths):
            return len({truth.value for truth in truths}) == 1
        spread = ARITHMETIC.subtract(max(values), min(values))
        return spread <= ARITHMETIC.multiply(Decimal(DEFAULT_RTOL), min(truth.scale for truth in truths))

    return [
        name
        for name, group in by_output.items()
        if len({c.row for c in group}) > 1 and not any(c.failed for c in group) and is_alike(group)
    ]


def in_other_forms(model: Model, cases: Cases, names: Sequence[str]) -> list[str]:
    """Those of the inputs that neither these cases nor the ordinary vectors have a column for."""
    columns = [*cases.inputs, *wide_names(model, USUAL_GROUPS, robust=True)]
    usual = {*columns, *(split_index(name)[0] for name in columns)}
    return [name for name in names if name not in usual]
