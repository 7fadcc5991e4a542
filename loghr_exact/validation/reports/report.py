"""The result of a validation, and what every form of its report says."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from ... import __version__
from ...files.cells import PLAIN
from ...files.shell import command_line
from ...files.writing import aligned, json_number, printable
from ...lazy import lazy
from ...tables.reading import Cases
from ..grouping import grouped
from ..mistakes.diagnosis import Diagnosis
from ..verdicts.comparison import (
    AGREES,
    DOUBLE_DIGITS,
    INPUT_ROUNDING,
    MISSING,
    OUT_OF_RANGE,
    VERDICTS,
    WRONG,
    Comparison,
)
from ..verdicts.screening import SetAside
from ..verdicts.tolerance import Tolerance
from ..whole_columns import SEEN
from . import guidance
from .scope import Scope

FORMAT = 1
UNEXPLAINED = "no known mistake"
_LEAST_REGION = 3
"""The fewest failing cases, and passing ones, from which to say where the failures lie."""
_SHOWN = 3
"""Failures of each cause that the text lists."""
_LONG_LIST = re.compile(r"((?:\w+, ){3}\w+)((?:, \w+){5,})")
_SAID_OF_VALUES = {
    AGREES: ("agrees", "agree"),
    INPUT_ROUNDING: ("agrees only if the inputs were rounded", "agree only if the inputs were rounded"),
    WRONG: ("is wrong", "are wrong"),
    MISSING: ("is missing", "are missing"),
}


class Cause(NamedTuple):
    name: str
    advice: str
    failures: list[Comparison]
    """Worst first."""


def _cause_of(failure: Comparison) -> str:
    if failure.cause:
        return failure.cause
    if failure.verdict == MISSING:
        return f"missing: {failure.note}"
    return OUT_OF_RANGE if failure.note == OUT_OF_RANGE else UNEXPLAINED


def _tally(counts: dict[str, int]) -> str:
    """The counts as a sentence: "380 values agree, 6 are wrong, 1 is missing"."""
    clauses: list[str] = []
    for verdict, count in counts.items():
        if count:
            of_one, of_many = _SAID_OF_VALUES[verdict]
            noun, verb = ("value", of_one) if count == 1 else ("values", of_many)
            clauses.append(f"{count:,} {verb}" if clauses else f"{count:,} {noun} {verb}")
    return ", ".join(clauses) or "nothing was compared"


def _folded(line: str) -> str:
    """With each list of more than eight names cut to its first four."""
    return _LONG_LIST.sub(lambda names: f"{names[1]} and {names[2].count(',')} more", line)


def _median(counts: Counter[float]) -> float:
    values = sorted(counts)
    ends = list(accumulate(counts[value] for value in values))
    return sum(values[bisect_right(ends, middle)] for middle in ((ends[-1] - 1) // 2, ends[-1] // 2)) / 2


@dataclass
class Report:
    model: str
    source: str
    source_kind: guidance.SourceKind
    checksum: str
    tolerance: Tolerance
    cases: Cases
    comparisons: list[Comparison]
    diagnoses: list[Diagnosis]
    problems: list[str]
    not_compared: list[str]
    scope: Scope
    vectors_version: int
    tier: str | None = None
    notes: list[str] = field(default_factory=list)
    aside: SetAside = field(default_factory=SetAside)
    """Rows of a big file that agree beyond doubt. Every count includes them; `cases` and `comparisons` do not."""
    provenance: dict[str, Any] = field(default_factory=dict)
    """What was run, and how. The report adds its own settings to what it is given; add more with `update`."""

    def __post_init__(self) -> None:
        self.provenance = self._settings() | self.provenance

    @property
    def case_count(self) -> int:
        return self.cases.size + self.aside.rows

    @lazy
    def counts(self) -> dict[str, int]:
        found = Counter(comparison.verdict for comparison in self.comparisons)
        found[AGREES] += sum(digits.total() for digits in self.aside.digits.values())
        return {verdict: found[verdict] for verdict in VERDICTS}

    @property
    def passed(self) -> bool:
        return bool(self.comparisons) and not (self.problems or self.counts[WRONG] or self.counts[MISSING])

    def __bool__(self) -> bool:
        return self.passed

    @property
    def headline(self) -> str:
        cases = "case" if self.case_count == 1 else "cases"
        verdict = f"{'PASSED' if self.passed else 'FAILED'}: {self.model}, {self.case_count:,} {cases}"
        return "; ".join([verdict, _tally(self.counts), *self.scope.briefs])

    @property
    def summary(self) -> str:
        """The verdict, with all that must be read beside it."""
        lines = [self.headline, *(f"Problem: {problem}" for problem in self.problems), *self.scope.lines, *self.notes]
        return "\n".join(map(printable, lines))

    @lazy
    def by_output(self) -> dict[str, list[Comparison]]:
        return grouped(self.comparisons, lambda comparison: comparison.output.name)

    @lazy
    def outputs(self) -> dict[str, dict[str, float | None]]:
        """By output: how many values were compared and failed, and their median and worst correct digits."""
        summary: dict[str, dict[str, float | None]] = {}
        for name, comparisons in self.by_output.items():
            aside = self.aside.digits.get(name, Counter())
            digits = aside + Counter(c.correct_digits for c in comparisons if not c.bound or c.failed)
            summary[name] = {
                "compared": len(comparisons) + aside.total(),
                "failed": sum(comparison.failed for comparison in comparisons),
                "median_digits": round(_median(digits), 1) if digits else None,
                "worst_digits": round(min(digits), 1) if digits else None,
            }
        return summary

    @lazy
    def causes(self) -> list[Cause]:
        worst_first = sorted((c for c in self.comparisons if c.failed), key=lambda c: c.correct_digits)
        groups = grouped(worst_first, _cause_of)
        advice = {
            d.mistake: f"{'Here' if d.mistake in SEEN else 'Reproduced if'} {d.form}. {d.advice}"
            for d in self.diagnoses
        }
        if OUT_OF_RANGE in groups:
            advice[OUT_OF_RANGE] = guidance.OUT_OF_RANGE_STEP
        if UNEXPLAINED in groups:
            region = self._region(groups[UNEXPLAINED])
            hints = [guidance.EVENTS_STEP] if any(c.output.name == "events_needed" for c in groups[UNEXPLAINED]) else []
            advice[UNEXPLAINED] = " ".join(
                ["No listed mistake reproduces these values.", region, *hints, guidance.UNEXPLAINED_STEP]
            )
        advice |= {name: guidance.step_for_missing(groups[name][0].note) for name in groups if name not in advice}
        return [Cause(name, words, groups[name]) for name, words in advice.items()]

    @property
    def next_steps(self) -> list[str]:
        if self.passed:
            steps = [
                "File this report with the program's version. It holds for the outputs and cases that were tested."
            ]
            if self.scope.loosened:
                steps.append("Confirm that the loosened tolerance is the one that your validation plan allows.")
            if self.scope.all_alike:
                steps.append(f"Add cases in which the true value differs for {', '.join(self.scope.all_alike)}.")
            if self.scope.unjudged_columns:
                steps.append("If a column that was not judged holds a result, give it its output's name and run again.")
            return [*steps, "If you rely on anything that was not tested, test that too."]
        steps = [self._step_for_problems()] if self.problems else []
        steps += [guidance.ROBUST_STEP] if self._fails_only_if_robust() else []
        diagnosed = {diagnosis.mistake: diagnosis for diagnosis in self.diagnoses}
        for name, _, failures in self.causes:
            values = f"{len(failures):,} of the values"
            if name in SEEN:
                steps.append(f"Mend {name}, as its section says.")
            elif found := diagnosed.get(name):
                steps.append(f"Mend {name}, which accounts for {values}: it looks as if {found.form}. {found.advice}")
            elif name == UNEXPLAINED:
                steps.append(
                    f"For {values}, no known mistake fits. Trace one case through the program, as its section says."
                )
            else:
                steps.append(f"For {values} ({name}), follow the advice in their section.")
        return [*steps, "Run the same validation again. Until it passes, do not rely on the outputs that failed."]

    def _step_for_problems(self) -> str:
        step = "Mend each problem stated under the verdict: any one fails the run, whatever the values."
        if self.comparisons or self.source_kind != "command":
            return step
        sent = f"The command is sent what `loghr-exact vectors {self.model}` prints"
        return f"{step} {sent}, and must print CSV with id and a column for each output."

    def _fails_only_if_robust(self) -> bool:
        """Whether leaving robustification out would leave some cases, and no failure."""
        weights = self.cases.columns.get("borrow_weight")
        plain = [c for c in self.comparisons if not weights[c.row]] if weights else []
        return bool(plain and self.causes) and not any(c.failed for c in plain) and not self.diagnoses

    def _region(self, failures: list[Comparison]) -> str:
        """Which outputs fail, and the condition on one input that best tells failing cases from passing ones."""
        failing = {comparison.row for comparison in failures}
        rows = {comparison.row for comparison in self.comparisons}
        outputs = ", ".join(dict.fromkeys(comparison.output.name for comparison in failures))
        total = len(rows) + self.aside.compared_rows
        where = f"They are in {outputs}, in {len(failing)} of {total} cases"
        fewer = min(len(failing), total - len(failing))
        if fewer < _LEAST_REGION:
            return where + "."
        errors, condition = min(split for name in self.cases.inputs for split in self._splits(name, rows, failing))
        if errors > fewer / 3:
            return where + ", with no one input marking them out."
        return f"{where}: {'mostly ' if errors else ''}those where {condition}."

    def _splits(self, name: str, rows: set[int], failing: set[int]) -> list[tuple[int, str]]:
        """Conditions on one input, each with the number of cases that it gets wrong."""
        cells = self.cases.columns[name]
        given = {row for row in rows if cells[row]}
        ordered = sorted(
            (float(cells[row]), row) for row in given if PLAIN.fullmatch(cells[row]) or cells[row] == "inf"
        )
        # A row that was set aside passes, so it counts against each condition that it meets.
        also_given, at_most, at_least = self.aside.count_input(name, [value for value, _ in ordered])
        splits = [
            (len(given ^ failing) + also_given, f"{name} is given"),
            (len((rows - given) ^ failing) + self.aside.compared_rows - also_given, f"{name} is absent"),
        ]
        for sign, sequence, also in (("<=", ordered, at_most), (">=", ordered[::-1], at_least[::-1])):
            errors = len(failing)
            for index, (value, row) in enumerate(sequence):
                errors += -1 if row in failing else 1
                if index + 1 == len(sequence) or sequence[index + 1][0] != value:
                    splits.append((errors + also[index], f"{name} {sign} {cells[row]}"))
        return splits

    def case_name(self, row: int) -> str:
        ids = self.cases.columns.get("id")
        return (ids[row] if ids else "") or self.cases.locate(row).removesuffix(": ")

    def describe(self, comparison: Comparison) -> dict[str, Any]:
        """A failed value as the JSON report has it."""
        inputs, truth = self.cases.inputs_of(comparison.row), comparison.truth
        words = ["loghr-exact", "eval", self.model, *(f"{name}={value}" for name, value in inputs.items())]
        if not truth:
            true = "undefined" if comparison.verdict == WRONG else "unknown"
        elif truth.value is None:
            true = "none"
        elif comparison.known_digits == DOUBLE_DIGITS or not truth.value.is_finite():
            true = repr(float(truth.value))
        else:
            true = f"{truth.value:.{comparison.known_digits}g}"
        return {
            "id": self.case_name(comparison.row),
            "output": comparison.output.name,
            "verdict": comparison.verdict,
            "claimed": comparison.text,
            "converted": f"{comparison.bound}{float(comparison.claimed)!r}"
            if comparison.claimed is not None and comparison.output.name in self.cases.units
            else None,
            "true": true,
            "correct_digits": round(comparison.correct_digits, 1),
            "cause": comparison.cause or None,
            "note": comparison.note or None,
            "inputs": inputs,
            "repeat": command_line([*words, "--outputs", comparison.output.name]),
        }

    def _settings(self) -> dict[str, object]:
        return {
            "package_version": __version__,
            "vectors_version": self.vectors_version,
            "source": self.source,
            "sha256": self.checksum,
            "sha256_of": guidance.CHECKSUM_OF[self.source_kind],
            "tier": self.tier,
            "rtol": json_number(str(self.tolerance.rtol)),
            "atol": json_number(str(self.tolerance.atol)),
            "printed": self.tolerance.printed,
            "rounded_inputs": self.tolerance.rounded_inputs,
            "same_seed": self.tolerance.same_seed,
            "rtol_by_output": {name: json_number(str(x)) for name, x in self.tolerance.rtol_by_output.items()},
            "atol_by_output": {name: json_number(str(x)) for name, x in self.tolerance.atol_by_output.items()},
        }

    @property
    def left_out(self) -> list[str]:
        """What was not compared, and the unvaried inputs that the lines beside the verdict only count."""
        forms = self.scope.unvaried_forms
        return [*self.not_compared, *([f"other values of {', '.join(forms)}"] if forms else [])] or ["nothing"]

    def __str__(self) -> str:
        text = self.summary + "\n"
        if self.outputs:
            heading = ("output", "compared", "failed", "median digits", "worst digits")
            rows = [(name, *("" if x is None else str(x) for x in row.values())) for name, row in self.outputs.items()]
            text += "\n" + aligned([heading, *rows])
            text += f"{guidance.agreement_rule(self.tolerance)}\n{guidance.DIGITS}\n"
        for name, advice, failures in self.causes:
            lines = [f"{name} ({len(failures):,} of the values)", f"  {advice}"]
            for failure in map(self.describe, failures[:_SHOWN]):
                claimed = failure["claimed"] or "nothing"
                claimed += f" (that is {failure['converted']})" if failure["converted"] else ""
                summary = f"  {failure['id']}: {failure['output']} claimed {claimed}, true {failure['true']}"
                lines += [summary, f"    {failure['repeat']}"]
            text += "\n" + "".join(printable(line) + "\n" for line in lines)
        folded = list(map(_folded, self.left_out))
        text += (
            "\nNot compared (--format json or html has every name):\n"
            if folded != self.left_out
            else "\nNot compared:\n"
        )
        text += "".join(f"  {printable(line)}\n" for line in folded)
        text += "\nNext:\n" + "".join(f"  {printable(step)}\n" for step in self.next_steps)
        ran = f"loghr-exact {__version__}, vectors of version {self.vectors_version}"
        limits = f"rtol {self.tolerance.rtol:g}, atol {self.tolerance.atol:g}"
        checked = ", ".join([ran, *([f"tier {self.tier}"] if self.tier else []), limits])
        digest = f"{self.checksum}, of {guidance.CHECKSUM_OF[self.source_kind]}"
        return text + "\n" + aligned([("checked by", checked), ("source", self.source), ("sha256", digest)])

    def __repr__(self) -> str:
        return f"<Report {self.headline}>"
