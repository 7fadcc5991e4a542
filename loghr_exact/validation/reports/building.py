"""From claims to a report: judge them, diagnose the failures, and say what was left out or let through."""

import decimal
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...errors import InputError
from ...spec.declaring import Output
from ...spec.inputs import split_index
from ...spec.layout import find_model
from ...spec.selection import applicable, find_output
from ...tables.evaluating import Advance
from ...tables.reading import Cases, is_claim, output_of
from ..claims import Claims, listed, no_progress
from ..grouping import grouped
from ..mistakes.diagnosis import diagnose
from ..verdicts.comparison import ARITHMETIC, ILL_CONDITIONED, INPUT_ROUNDING, Comparison
from ..verdicts.judge import Judge
from ..verdicts.screening import can_screen
from ..verdicts.sharpness import TOO_WIDE, admits_a_constant
from ..verdicts.tolerance import FLOAT_DIGITS, Tolerance
from ..verdicts.true_values import Reference
from ..whole_columns import BIASED, with_column_mistakes
from .guidance import SourceKind
from .report import Report
from .scope import Caveat, Scope, all_alike, in_other_forms, loosenings, never_varied


@dataclass(frozen=True)
class ReportBuilder:
    model: str
    tolerance: Tolerance
    tier: str | None
    asked: Sequence[Output] | None
    """The outputs to judge; by default, those claimed."""
    settings: Mapping[str, str]
    """Inputs that were set for all rows of a file."""
    trials: Mapping[str, str]
    """Numbers of simulated trials that were set for all rows, under names such as power_nsim."""
    narrowed: Sequence[Caveat] = ()
    """More lines for the report's Narrowed."""

    def can_screen(self, cases: Cases) -> bool:
        tolerances = [self.tolerance.of(output.name) for output in self.outputs(cases)]
        return not self.trials and all(can_screen(tolerance, cases) for tolerance in tolerances)

    def outputs(self, cases: Cases) -> Sequence[Output]:
        return self.asked or [find_output(name) for name in cases.claims if name == output_of(name)]

    def _with_trials(self, claims: Claims) -> Cases:
        cases = claims.cases
        for name, value in self.trials.items():
            if name in cases.columns:
                raise InputError(f"{name}={value}: the results have a column of that name already")
            if not is_claim(name) or (cases.claims and output_of(name) not in cases.claims):
                raise InputError(f"{name}={value}: the results have no output {output_of(name)}")
        trials = {name: [value] * cases.size for name, value in self.trials.items()}
        return replace(cases, columns=cases.columns | trials) if trials else cases

    def compare(self, claims: Claims, advance: Advance = no_progress) -> tuple[Judge, list[Comparison]]:
        judge = Judge(
            Reference(self.model, self._with_trials(claims)), self.tolerance, self.settings, bool(claims.aside.rows)
        )
        comparisons = judge.compare(self.outputs(claims.cases), claims.absent, advance)
        judge.skipped.update(claims.aside.skipped)
        return judge, comparisons

    def report(self, claims: Claims, source: str, source_kind: SourceKind, advance: Advance) -> Report:
        judge, comparisons = self.compare(claims, advance)
        compared, problems = {comparison.output.name for comparison in comparisons}, list(claims.problems)
        too_wide = Counter({name: count for (name, reason), count in judge.skipped.items() if reason == TOO_WIDE})
        problems += self._too_wide_to_pass(claims, comparisons, too_wide)
        if not comparisons and not problems:
            problems.append("nothing was compared: there is no column of an output that applies to these cases")
        elif unmet := [output.name for output in self.asked or () if output.name not in {*compared, *too_wide}]:
            problems.append(f"{', '.join(unmet)} was asked for but applies to none of the cases")
        leans = judge.leans()
        diagnoses = with_column_mistakes(diagnose(judge.reference, comparisons), comparisons, leans)
        problems += [
            f"{BIASED}: the errors of {lean.output.name} lean one way, in values too wide to be judged alone"
            for lean in leans
            if not any(comparison.failed for comparison in lean.values)
        ]
        return Report(
            model=self.model,
            source=source,
            source_kind=source_kind,
            checksum=claims.checksum,
            tolerance=self.tolerance,
            cases=claims.cases,
            comparisons=comparisons,
            diagnoses=diagnoses,
            problems=problems,
            not_compared=list(self._not_compared(claims, judge, compared)),
            scope=self._scope(claims, comparisons, too_wide, judge.errors_allowed),
            vectors_version=claims.version,
            tier=self.tier,
            notes=list(self._notes(comparisons, judge.errors_allowed)),
            aside=claims.aside,
        )

    def _too_wide_to_pass(self, claims: Claims, comparisons: Sequence[Comparison], too_wide: Counter[str]) -> list[str]:
        # Numbered outputs count together: weight_12 may have one value only.
        skipped = Counter(split_index(name)[0] for name in too_wide.elements())
        judged = Counter(split_index(comparison.output.name)[0] for comparison in comparisons)
        problems = [
            f"{name} could not be judged: for most of its values, {TOO_WIDE}"
            for name in skipped
            if skipped[name] > judged[name]
        ]
        with decimal.localcontext(ARITHMETIC):
            return problems + [
                f"{name} could not be judged: its errors, bounds or digits are so wide that a constant would pass"
                for name, group in grouped(comparisons, lambda comparison: comparison.output.name).items()
                if claims.cases.doubles
                and not any(comparison.failed for comparison in group)
                and admits_a_constant(group, self.tolerance.printed)
            ]

    def _scope(self, claims: Claims, comparisons: Sequence[Comparison], too_wide: Counter[str], errors: float) -> Scope:
        narrowed, compared = [*self.narrowed, *claims.narrowed], dict.fromkeys(c.output.name for c in comparisons)
        if self.asked:
            narrowed.append(Caveat.of(f"--outputs {','.join(o.name for o in self.asked)}", "no other was judged"))
        elif compared:
            judged = dict.fromkeys(split_index(name)[0] for name in compared)
            narrowed.append(Caveat(f"the only outputs judged were {', '.join(judged)}"))
        if too_wide:
            narrowed.append(Caveat.of(f"{too_wide.total():,} uncompared values of {listed(too_wide)}", TOO_WIDE))
        model = find_model(self.model)
        unvaried = never_varied(model, claims.cases, {comparison.row for comparison in comparisons})
        return Scope(
            narrowed,
            list(loosenings(self.tolerance, comparisons, errors)),
            [*claims.labels, *(name for name in claims.cases.claims if output_of(name) not in compared)],
            unvaried,
            in_other_forms(model, claims.cases, unvaried),
            all_alike(comparisons),
        )

    def _not_compared(self, claims: Claims, judge: Judge, compared: set[str]) -> Iterator[str]:
        offered = (output.name for layout in judge.reference.groups for output in applicable(layout))
        if unclaimed := dict.fromkeys(split_index(name)[0] for name in offered if name not in compared):
            yield f"the outputs {', '.join(unclaimed)}"
        skipped, too_few = defaultdict(list), dict[str, None]()
        for (name, reason), count in judge.skipped.items():
            if reason.startswith("needs at least"):  # A line for each number would make up to 50.
                too_few[split_index(name)[0]] = None
            else:
                skipped[count, reason].append(name)
        if too_few:
            yield f"{', '.join(too_few)} for a j that the case does not have"
        for (count, reason), names in skipped.items():
            yield f"{', '.join(names)} in {count:,} of the cases: {reason}"
        if claims.labels:
            yield f"the columns {', '.join(claims.labels)}, which are not outputs"
        yield from claims.not_compared

    def _notes(self, comparisons: Sequence[Comparison], errors: float) -> Iterator[str]:
        if self.settings:
            yield f"Set for all rows: {' '.join(f'{name}={value}' for name, value in self.settings.items())}."
        if self.trials:
            yield f"Simulated trials in every row: {' '.join(f'{name}={n}' for name, n in self.trials.items())}."
        if implied := dict.fromkeys(c.output.name for c in comparisons if c.trials and c.states_error):
            yield f"{listed(implied)}: judged as shares of the number of trials that their Monte Carlo errors imply."
        if sampled := [c for c in comparisons if c.sampling and not c.failed and c.error > c.allowed - c.sampling]:
            yield (
                f"{len(sampled):,} values agree only within {errors:.2g} of the Monte Carlo errors that they have; "
                f"the worst has {min(c.correct_digits for c in sampled):.1f} correct digits."
            )
        if any(comparison.verdict == INPUT_ROUNDING for comparison in comparisons):
            yield "A rounded input such as vague_sd=2 stands for 1.5 to 2.5; set it as name=value if it is exact."
        if excused := sum(comparison.note == ILL_CONDITIONED for comparison in comparisons):
            yield f"{excused:,} values agree only once the rounding of their inputs to doubles is allowed for."
        if any(comparison.known_digits == FLOAT_DIGITS for comparison in comparisons):
            yield f"Digits are counted up to {FLOAT_DIGITS} where the tolerance needs no more; lower --rtol for more."
