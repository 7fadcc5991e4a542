"""From claims to a report: judge them, diagnose the failures, and say what was left out or let through."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..files.case_table import MCSE
from ..rows import Advance
from ..spec.inputs import split_index
from ..spec.outputs import Output
from ..spec.selection import applicable, find_output
from .claims import Claims
from .diagnosis import diagnose
from .judge import FLOAT_DIGITS, ILL_CONDITIONED, INPUT_ROUNDING, MCSE_ALLOWED, Comparison, Judge, Tolerance
from .reference import Reference
from .report import Report


@dataclass(frozen=True)
class Assessment:
    model: str
    tolerance: Tolerance
    tier: str | None
    asked: Sequence[Output] | None
    """The outputs to judge; by default, those claimed."""
    settings: Mapping[str, str]
    """Inputs that were set for all rows of a file."""

    def compare(self, claims: Claims, advance: Advance = int) -> tuple[Judge, list[Comparison]]:
        judge = Judge(Reference(self.model, claims.cases), self.tolerance, self.settings)
        claimed = [find_output(name) for name in claims.cases.claims if not name.endswith(MCSE)]
        return judge, judge.compare(self.asked or claimed, claims.absent, advance)

    def report(self, claims: Claims, source: str, advance: Advance) -> Report:
        judge, comparisons = self.compare(claims, advance)
        compared, problems = {comparison.output.name for comparison in comparisons}, list(claims.problems)
        if not comparisons and not problems:
            problems.append("nothing was compared: there is no column of an output that applies to these cases")
        elif unmet := [output.name for output in self.asked or () if output.name not in compared]:
            problems.append(f"{', '.join(unmet)} was asked for but applies to none of the cases")
        return Report(
            model=self.model,
            source=source,
            checksum=claims.checksum,
            tolerance=self.tolerance,
            cases=claims.cases,
            comparisons=comparisons,
            diagnoses=diagnose(judge.reference, comparisons),
            problems=problems,
            not_compared=[*self._not_compared(judge, compared), *claims.not_compared],
            tier=self.tier,
            notes=list(self._notes(comparisons)),
        )

    def _not_compared(self, judge: Judge, compared: set[str]) -> Iterator[str]:
        offered = (output.name for layout in judge.reference.groups for output in applicable(layout))
        if unclaimed := dict.fromkeys(split_index(name)[0] for name in offered if name not in compared):
            yield f"the outputs {', '.join(unclaimed)}"
        skipped = defaultdict(list)
        for (name, reason), count in judge.skipped.items():
            skipped[count, reason].append(name)
        for (count, reason), names in skipped.items():
            yield f"{', '.join(names)} in {count:,} of the cases: {reason}"
        if self.tier in ("ordinary", "hard"):
            yield f"the {'hard' if self.tier == 'ordinary' else 'ordinary'} vectors; add --tier all"

    def _notes(self, comparisons: Sequence[Comparison]) -> Iterator[str]:
        if self.settings:
            yield f"Set for all rows: {' '.join(f'{name}={value}' for name, value in self.settings.items())}."
        if sampled := [c for c in comparisons if not c.failed and c.error > c.allowed - MCSE_ALLOWED * c.mcse]:
            yield (
                f"{len(sampled):,} values agree only within {MCSE_ALLOWED} of the Monte Carlo errors that they state; "
                f"the worst has {min(c.correct_digits for c in sampled):.1f} correct digits."
            )
        if rounded := sum(comparison.verdict == INPUT_ROUNDING for comparison in comparisons):
            yield (
                f"{rounded:,} values pass only if the inputs were rounded. A whole number such as vague_sd=2 then "
                "stands for 1.5 to 2.5; set it as name=value if it is exact."
            )
        if excused := sum(comparison.note == ILL_CONDITIONED for comparison in comparisons):
            yield f"{excused:,} values agree only once the rounding of their inputs to doubles is allowed for."
        if any(comparison.known_digits == FLOAT_DIGITS for comparison in comparisons):
            yield f"Digits are counted up to {FLOAT_DIGITS} where the tolerance needs no more; lower --rtol for more."
