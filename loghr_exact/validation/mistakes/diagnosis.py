"""Name a mistake only where evaluating it reproduces the claimed numbers."""

import decimal
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice, starmap
from typing import NamedTuple

from ...spec.declaring import Output
from ...spec.inputs import split_index
from ...spec.layout import Layout
from ...tables.evaluating import declared_order, float_batch
from ..grouping import grouped
from ..verdicts.comparison import ARITHMETIC, WRONG, Comparison
from ..verdicts.true_values import Reference, in_floats
from . import fixed_inputs, noise
from .changed_steps import Slip
from .known import MISTAKES
from .matching import STRICT, THROUGH_NOISE, Matching
from .moved_inputs import Values, with_inputs_at
from .of_arithmetic import LOSSES, note_printing

_SHARE_EXPLAINED = 0.8
"""Of an output's wrong values. A wrong program may also break down on a few hard cases."""
_SHARE_CONTRADICTED = 0.1
"""The right values that a slip may make wrong, as a share of the wrong ones that it explains."""
_LEAST_EVIDENCE, _STRONG_EVIDENCE = 1, 12
"""In digits that a slip gets right beyond the true values. Short of strong, chance could explain them, so nothing at
all may contradict the slip."""
_PROBES = 4
_OUTPUTS_FITTED = 12
_NO_SLIP = Slip("none", stages={"prior": lambda analysis, prior: prior})


class Diagnosis(NamedTuple):
    mistake: str
    form: str
    advice: str
    explained: list[Comparison]


class _Diagnostician:
    def __init__(self, reference: Reference, comparisons: Sequence[Comparison]) -> None:
        self.reference = reference
        self.claims = grouped(comparisons, lambda comparison: comparison.output)
        for claims in self.claims.values():
            note_printing(claims)

    def _by_layout(self, comparisons: Sequence[Comparison]) -> dict[Layout, list[Comparison]]:
        return grouped(comparisons, lambda comparison: self.reference.layouts[comparison.row])

    def _values(self, slip: Slip, comparisons: Sequence[Comparison]) -> Iterator[tuple[Comparison, float]]:
        """What the slip gives for each comparison that it could change."""
        for layout, group in self._by_layout(comparisons).items():
            outputs = [output for output in dict.fromkeys(c.output for c in group) if slip.may_change(layout, output)]
            if outputs:
                rows = {row: index for index, row in enumerate(dict.fromkeys(c.row for c in group))}
                batch = float_batch(layout, self.reference.cases, list(rows), slip.analysis)
                batch.falls_back = False
                found = in_floats(batch, [slip.output(output) for output in outputs])
                yield from ((c, float(found[c.output.name][rows[c.row]])) for c in group if c.output in outputs)

    def _probes(self, unexplained: Sequence[Comparison]) -> list[list[Comparison]]:
        """A few wrong values of each output, the cheapest outputs first and from as few layouts as may be."""
        by_output = {o: self._by_layout(its) for o, its in grouped(unexplained, lambda c: c.output).items()}
        cheapest_first = sorted(by_output, key=lambda output: (output.cost, declared_order(output.name)))
        # An output of 50 looks shows its mistake at the first few that are wrong.
        kinds = groupby(cheapest_first, lambda output: split_index(output.name)[0])
        return [
            max(by_output[output].items(), key=lambda group: (len(group[1]), -len(group[0].looks)))[1][:_PROBES]
            for _, numbered in kinds
            for output in islice(numbered, _PROBES)
        ]

    def _beyond_rounding(self, wrong: list[Comparison], match: Matching) -> list[Comparison]:
        """Without those that the right formulas give in floats: any slip that changes nothing would fit them."""
        innocent = {c for c, value in self._values(_NO_SLIP, wrong) if match.reproduces(c, value)}
        return [comparison for comparison in wrong if comparison not in innocent]

    def _explained_by(self, values: Values, match: Matching) -> list[Comparison]:
        """The wrong values of each output that a supposed program accounts for as a whole."""
        off_outputs = [output for output, claims in self.claims.items() if any(map(match.is_off, claims))]
        matched: dict[Output, list[Comparison]] = defaultdict(list)
        spoilt: dict[Output, int] = defaultdict(int)
        for comparison, value in values([c for output in off_outputs for c in self.claims[output]]):
            if not match.is_off(comparison):
                spoilt[comparison.output] += match.refutes(comparison, value)
            elif match.reproduces(comparison, value):
                matched[comparison.output].append(comparison)
        explained = [
            comparison
            for output, found in matched.items()
            if len(found) >= _SHARE_EXPLAINED * sum(map(match.is_off, self.claims[output]))
            and spoilt[output] <= _SHARE_CONTRADICTED * len(found)
            for comparison in found
        ]
        if (evidence := match.evidence(explained)) >= _STRONG_EVIDENCE:
            return explained
        everything = [comparison for claims in self.claims.values() for comparison in claims]
        return [] if evidence < _LEAST_EVIDENCE or any(starmap(match.refutes, values(everything))) else explained

    def _formula_mistakes(self, wrong: list[Comparison], match: Matching) -> Iterator[Diagnosis]:
        # Of two that fit equally, a slip in the last step assumes less than one in the whole calculation.
        untried = sorted(
            ((mistake, slip) for mistake in MISTAKES for slip in mistake.slips), key=lambda pair: not pair[1].outputs
        )
        covered: set[Comparison] = set()
        for probes in self._probes(wrong):
            if all(comparison in covered for comparison in probes):
                continue
            for mistake, slip in list(untried):
                values = list(self._values(slip, probes))
                reproduced = [comparison for comparison, value in values if match.reproduces(comparison, value)]
                if self._beyond_rounding(reproduced, match):
                    untried.remove((mistake, slip))
                    if explained := self._explained_by(partial(self._values, slip), match):
                        covered.update(explained)
                        yield Diagnosis(mistake.id, slip.form, mistake.advice, explained)
                elif not slip.outputs and any(starmap(match.refutes, values)):
                    untried.remove((mistake, slip))  # It would show in this output too, so it is not the program's.

    def _losses(self, covered: set[Comparison]) -> Iterator[Diagnosis]:
        for loss in LOSSES:
            explained = []
            for claims in self.claims.values():
                left = [c for c in claims if c.failed and c not in covered]
                found = [comparison for comparison in left if loss.fits(self.reference, comparison)]
                # Among values that are wrong for another reason, some always happen to look rounded or lost.
                if len(found) >= _SHARE_EXPLAINED * len([c for c in left if c.verdict == WRONG]):
                    explained += found
            if explained:
                covered.update(explained)
                yield Diagnosis(loss.id, loss.form, loss.advice, explained)

    def _fixed_inputs(self, wrong: list[Comparison]) -> Iterator[Diagnosis]:
        outputs = [probes[0].output for probes in self._probes(wrong)][:_OUTPUTS_FITTED]
        # An output with a mistake of its own spoils the fit to all, so the simplest is then tried alone.
        for fitted in dict.fromkeys([tuple(outputs), tuple(outputs[:1])]):
            if fixed := fixed_inputs.proposed(self.reference, [c for c in wrong if c.output in fitted]):
                values = with_inputs_at(self.reference, fixed)
                found = {c for match in (STRICT, THROUGH_NOISE) for c in self._explained_by(values, match)}
                if explained := [comparison for comparison in wrong if comparison in found]:
                    # Where the constant is near a case's own value, the error that it makes is as small as noise.
                    near = [c for o in dict.fromkeys(c.output for c in explained) for c in self.claims[o] if c.failed]
                    explained += [
                        c
                        for c, value in values([c for c in near if c not in found and c.truth and c.error.is_finite()])
                        if THROUGH_NOISE.reproduces(c, value)
                    ]
                    yield Diagnosis(fixed_inputs.INPUT_FIXED, *fixed_inputs.described(fixed), explained)
                    return

    def _unexplained(self, named: Sequence[Diagnosis]) -> list[Comparison]:
        covered = {comparison for diagnosis in named for comparison in diagnosis.explained}
        return [c for claims in self.claims.values() for c in claims if c.failed and c not in covered]

    def _noise(self, named: Sequence[Diagnosis]) -> list[Diagnosis]:
        by_kind = grouped(self._unexplained(named), lambda comparison: split_index(comparison.output.name)[0])
        noisy = [c for failures in by_kind.values() for c in noise.noise_among(self.reference, failures)]
        return [Diagnosis(noise.NUMERICAL_NOISE, *noise.described(noisy), noisy)] if noisy else []

    def _to_the_digit(self) -> list[Diagnosis]:
        wrong = [c for claims in self.claims.values() for c in claims if STRICT.is_off(c)]
        losses = list(self._losses(set()))
        lost = {comparison for loss in losses for comparison in loss.explained}
        formulas = _covering(list(self._formula_mistakes([c for c in wrong if c not in lost], STRICT)))
        covered = {comparison for diagnosis in formulas for comparison in diagnosis.explained}
        return _covering([*formulas, *(self._losses(covered) if formulas else losses)])

    def diagnoses(self) -> list[Diagnosis]:
        """The most specific first. Each later kind is sought only in what the earlier ones leave."""
        named = self._to_the_digit()
        noisy = self._noise(named)
        settled = {comparison.output for diagnosis in noisy for comparison in diagnosis.explained}

        def left(match: Matching) -> list[Comparison]:
            return [c for c in self._unexplained(named) if match.is_off(c) and c.output not in settled]

        before = len(self._unexplained(named))
        named = _covering([*named, *self._fixed_inputs(left(STRICT))])
        named = _covering([*named, *self._formula_mistakes(left(THROUGH_NOISE), THROUGH_NOISE)])
        return named + (noisy if len(self._unexplained(named)) == before else self._noise(named))


def _covering(candidates: list[Diagnosis]) -> list[Diagnosis]:
    """Best first: each explains the most of what is left. One that adds nothing is not named."""
    named: list[Diagnosis] = []
    covered: set[Comparison] = set()

    def newly_explained(diagnosis: Diagnosis) -> list[Comparison]:
        return [comparison for comparison in diagnosis.explained if comparison not in covered]

    while candidates:
        best = max(candidates, key=lambda diagnosis: len(newly_explained(diagnosis)))
        if not (added := newly_explained(best)):
            break
        covered.update(added)
        same = next((diagnosis for diagnosis in named if diagnosis.mistake == best.mistake), None)
        if same:
            same.explained.extend(added)
        else:
            named.append(best._replace(explained=added))
    return named


def diagnose(reference: Reference, comparisons: Sequence[Comparison]) -> list[Diagnosis]:
    if not any(comparison.failed for comparison in comparisons):
        return []
    with decimal.localcontext(ARITHMETIC):
        diagnoses = _Diagnostician(reference, comparisons).diagnoses()
    for diagnosis in diagnoses:
        for comparison in diagnosis.explained:
            comparison.cause = diagnosis.mistake
    return diagnoses
