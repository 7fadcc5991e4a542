"""What the report says of a prior from judgements: the feedback, and whether the decision differs by expert."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from ..errors import LoghrError
from ..files.analysis_sources import Panel
from ..files.experts import quantile_inputs
from ..numeric.given import Given
from ..numeric.numerals import chosen
from ..objects.experts import Expert, shares
from .prior_results import Finding, Judged, without
from .prose import listed
from .report_numbers import Outputs
from .subjects import Row

MOST_NAMED = 6
"""More experts than this are drawn alike, and their single judgements are folded away."""
_MOST_IN_A_SENTENCE = 3
_ONE_EXPERT = "elicit-quantiles"


class Opinion:
    """One expert's fit, or the pool, alone: without the vague part or the data."""

    is_reference = False

    def __init__(self, name: str, model: str, inputs: Mapping[str, Given], share: Fraction | None = None) -> None:
        self.name, self.share, self.subject = name, share, Row(name, model, inputs)
        self.main = Outputs(model, inputs).exactly("hr_median prob_below prob_above fitted_p_j fitted_hr_j")
        self.intervals = {
            level: Outputs(model, {**inputs, "level": Fraction(level, 100)}).exactly("hr_lower hr_upper")
            for level in (50, 90, 95)
        }

    @property
    def failures(self) -> list[str]:
        return [reason for outputs in (self.main, *self.intervals.values()) for reason in outputs.failures.values()]


def _typed_expert(finding: Finding) -> Expert:
    inputs, groups = finding.prior.inputs, finding.layout.groups
    return Expert(finding.name, [inputs["prior_hr" + j] for j in groups], [inputs["prior_p" + j] for j in groups])


def _names(rows: Sequence[Judged]) -> list[str]:
    return [row.name for row in rows] if len(rows) <= _MOST_IN_A_SENTENCE else [f"{len(rows)} experts"]


class Elicitation:
    def __init__(self, finding: Finding, earlier: Sequence["Elicitation"]) -> None:
        self.finding, self.plan, self.panel = finding, finding.plan, finding.prior.panel
        self.experts = list(self.panel.experts) if self.panel else [_typed_expert(finding)]
        self.has_many = len(self.experts) > MOST_NAMED
        self.repeats = next((other for other in earlier if other.experts == self.experts), None)
        """An earlier prior from the same experts, under which their fits are shown."""
        threshold = {name: x for name, x in finding.prior.inputs.items() if name == "threshold_hr"}
        self.fits: list[Opinion] = (
            self.repeats.fits
            if self.repeats
            else [
                Opinion(expert.name, _ONE_EXPERT, {**quantile_inputs(expert), **threshold}, share)
                for expert, share in zip(self.experts, shares(self.experts), strict=True)
            ]
        )
        self.pool = None
        if self.panel and self.experts[1:]:
            pooled = {name: x for name, x in finding.prior.own.items() if name.startswith("prior_")}
            name = "Linear pool" if self.panel.pool == "linear" else "Logarithmic pool"
            self.pool = Opinion(name, "mixture", pooled | threshold)
        self.by_expert = [self._in_place_of_the_pool(expert) for expert in self.experts] if self.pool else []

    def _in_place_of_the_pool(self, expert: Expert) -> Judged:
        prior = self.finding.prior
        inputs = without(prior.inputs, "prior_") | quantile_inputs(expert)
        judged = Judged(self.plan, prior._replace(name=expert.name, model=_ONE_EXPERT, inputs=inputs))
        if not self.plan.trial:
            judged.main.in_floats("critical_hr type_1_error power")
            return judged
        judged.main.exactly("hr_median hr_lower hr_upper prob_below prob_above")
        if self.plan.place.look:
            judged.main.exactly("success futility")
        return judged

    @cached_property
    def warnings(self) -> list[str]:
        """A sentence for each expert whose judgements a normal fits badly."""
        try:
            return [warning for expert in self.experts if (warning := expert.warning)]
        except LoghrError as error:
            return [f"Whether a normal fits could not be established: {error}"]

    @property
    def failures(self) -> list[str]:
        rows: list[Opinion | Judged] = [*self.fits, *self.by_expert, *([self.pool] if self.pool else [])]
        return [f"{row.name}: {reason}" for row in rows for reason in row.failures]

    def _span(self, output: str, what: str) -> str:
        """From the least value to the greatest, with whose they are."""
        rows = [row for row in self.by_expert if row.values.get(output) is not None]
        if not rows:
            return f"there is no {what} to compare"
        low, high = (extreme(rows, key=lambda row: row.values[output] or 0) for extreme in (min, max))
        least, most = low.main.text(output), high.main.text(output)
        if least == most:
            return f"the {what} is {least} for {'each' if len(rows) == len(self.by_expert) else listed(_names(rows))}"
        return f"the {what} runs from {least} ({low.name}) to {most} ({high.name})"

    @cached_property
    def _over_the_cap(self) -> list[Judged]:
        cap = self.finding.prior.inputs.get("max_type_1_error")
        if cap is None or self.plan.spends or self.plan.trial:
            return []
        return [row for row in self.by_expert if row.main.side_of("type_1_error", cap) == 1]

    @property
    def differs(self) -> bool:
        """Whether some expert's fit gives another decision on the data than the pool does."""
        outcomes = {row.outcome for row in (self.finding, *self.by_expert)}
        return len(outcomes - {None}) > 1

    def _design_in_words(self) -> str:
        compared = {"critical_hr": "final HR needed", "type_1_error": "type I error", "power": "power"}
        shown = [{row.main.text(output) for row in self.by_expert} for output in compared]
        lead = f"the design {'differs' if any(len(texts) > 1 for texts in shown) else 'does not differ'} by expert"
        spans = [self._span("type_1_error", "type I error")]
        if "true_hr" in self.plan.shared:
            spans.append(self._span("power", "power"))
        else:
            spans.insert(0, self._span("critical_hr", compared["critical_hr"]))
        sentence = f"{lead}: {', and '.join(spans)}"
        if self._over_the_cap:
            cap = chosen(self.finding.prior.inputs["max_type_1_error"])
            sentence += f"; the error is above the cap of {cap} for {listed(_names(self._over_the_cap))}"
        return sentence + "."

    @property
    def by_expert_in_words(self) -> str:
        """One sentence, without its capital."""
        if not self.plan.trial:
            return self._design_in_words()
        if not self.plan.place.look:
            event = self.finding.subject.criteria[0].event
            return f"there is no decision to compare, but {self._span(self.plan.probability_of_benefit, event)}."
        pooled, groups = self.finding.decision_in_words, dict[str, list[Judged]]()
        for row in self.by_expert:
            groups.setdefault(row.decision_in_words, []).append(row)
        if list(groups) == [pooled] and self.finding.outcome:
            return f"the decision does not differ by expert: {pooled} under the pool and under each expert's own fit."
        lead = "the decision differs by expert" if len(groups) > 1 else "the pool's decision differs from the experts'"
        whose = {pooled: ["the pool", *_names(groups.pop(pooled, []))]} | {key: _names(groups[key]) for key in groups}
        clauses = "; ".join(f"{words} under {listed(names)}" for words, names in whose.items())
        return f"{lead if self.differs else 'the decisions cannot all be compared'}: {clauses}."


def elicitations_of(priors: Sequence[Finding]) -> list[Elicitation]:
    found: list[Elicitation] = []
    for finding in priors:
        if finding.prior.panel or finding.layout.judgements:
            found.append(Elicitation(finding, found))
    return found


def experts_options(panel: Panel) -> list[str]:
    """The words with which `eval` reads these experts."""
    options = panel.options
    pairs = [("--experts", panel.file), ("--pool", panel.pool)]
    pairs += [("--sheet", options.sheet)] if options.sheet else []
    pairs += [("--column", f"{heading}={role}") for heading, role in options.columns.items()]
    pairs += [("--where", f"{heading}={x}") for heading, values in options.wanted_values.items() for x in values]
    pairs += [("--flip", name) for name in (["experts"] if options.flipped else options.flipped_names)]
    return [word for pair in pairs for word in pair]
