"""The report's sentences: the answer and the rule, in a statistician's words."""

from collections.abc import Iterable, Mapping, Sequence

from ..files.analysis_file import Plan
from ..files.analysis_sources import Source
from ..numeric.given import Given
from ..numeric.numerals import chosen
from ..spec.domains import SPENDING
from ..spec.placing import NEAR_PERCENT
from .prior_results import Finding, Judged
from .stated_rules import Bar, StatedRule

_SPENDING = {
    "obrien-fleming": "Lan and DeMets' O'Brien–Fleming spending function",
    "pocock": "Lan and DeMets' Pocock spending function",
    "hwang-shih-decani": "Hwang, Shih and DeCani's spending function",
}
_GIVEN = {
    "loghr": "log HR",
    "var": "variance",
    "hr": "HR",
    "lower": "lower limit",
    "upper": "upper limit",
    "allocation": "share on treatment",
    "o_minus_e": "O − E",
    "logrank_var": "log-rank variance",
    "logrank_p": "two-sided log-rank p",
}


def listed(words: Iterable[object], last: str = "and") -> str:
    *first, final = map(str, words)
    return f"{', '.join(first)} {last} {final}" if first else final


def quoted(findings: Iterable[Judged]) -> str:
    return listed(f"“{finding.name}”" for finding in findings)


def flowing(text: str) -> str:
    """Users' text, whose lines break wherever the page needs them to."""
    return " ".join(text.split())


def as_given(given: Mapping[str, Given]) -> str:
    return ", ".join(f"{_GIVEN.get(name, name)} {chosen(value, 6)}" for name, value in given.items())


def own_studies(priors: Iterable[Finding]) -> list[Source]:
    """Those of the priors' own files, each once."""
    sources = [source for finding in priors for source in finding.prior.own_studies]
    return list({(source.label, source.origin, source.flipped): source for source in sources}.values())


def rule_in_words(rule: Sequence[Bar]) -> str:
    side = "above" if rule[0].benefit_is_above else "below"
    return ", and ".join(
        f"the posterior probability that the hazard ratio is {side} {chosen(bar.threshold_hr)} exceeds {bar.asked}"
        for bar in rule
    )


def look_size(plan: Plan, look: int) -> str:
    events = plan.shared.get(f"look_events_{look}")
    return f"an se of {chosen(plan.shared[f'look_se_{look}'])}" if events is None else f"{chosen(events)} events"


def size_as_run(plan: Plan, look: int) -> str:
    """The size at which the design's outputs take this look."""
    events = plan.shared.get(f"look_observed_events_{look}")
    if events is None and plan.trial and plan.unborrowed.layout.is_as_run and look == plan.place.look:
        events = plan.shared.get("trial_events")
        if events is None:
            return f"an se of {chosen(plan.trial.estimate.se(), 4)}"
    return look_size(plan, look) if events is None else f"{chosen(events)} events"


def spending_in_words(plan: Plan) -> str:
    values = plan.unborrowed.values
    name = next(word for word, code in dict(SPENDING.words).items() if code == values["spending"])
    gamma = f" with γ = {chosen(values['spending_gamma'])}" if "spending_gamma" in values else ""
    return _SPENDING[name] + gamma


def planned_size(plan: Plan) -> str:
    if plan.looks:
        return look_size(plan, len(plan.looks))
    size = {"trial_events": "{} events", "trial_se": "an se of {}", "trial_var": "a variance of {}"}
    return next(words.format(chosen(plan.shared[name])) for name, words in size.items() if name in plan.shared)


def stops_in_words(rule: StatedRule) -> str:
    stops = [f"for success if {listed(rule.success)}"] if rule.success else []
    stops += [f"for futility if {listed(rule.futility_stops, 'or')}"] if rule.futility_stops else []
    return f"stops {', and '.join(stops)}" if stops else "has no stopping rule"


def look_in_words(plan: Plan, look: int, rule: StatedRule) -> str:
    """An interim look's planned size and rule, as a sentence."""
    if plan.spends:  # Each prior has its own bars, which are stated with it.
        futility = f", and stops for futility if {listed(rule.futility_stops, 'or')}" if rule.futility_stops else ""
        return f"At look {look}, with {look_size(plan, look)}, the trial may stop for success{futility}."
    return f"At look {look}, with {look_size(plan, look)}, the trial {stops_in_words(rule)}."


def has_margin(finding: Finding) -> bool:
    """Whether the threshold lies on the harmful side of 1, as for non-inferiority."""
    first = finding.subject.criteria[0]
    return first.threshold_hr < 1 if first.benefit_is_above else first.threshold_hr > 1


def decision(finding: Judged) -> str:
    """As a cell of the first table."""
    if not finding.plan.place.look:
        return "Name the look" if finding.plan.place.near else "None due"
    if finding.outcome is None:
        return "Not established"
    succeeds, is_futile = finding.outcome
    if finding.plan.stage == "final":
        if finding.rule.futility_stops:
            return "Success" if succeeds else "Futility" if is_futile else "Neither"
        return "Met" if succeeds else "Not met"
    return "Stop for success" if succeeds else "Stop for futility" if is_futile else "Continue"


def _between_looks(plan: Plan) -> str:
    passed = plan.place.passed
    if passed == len(plan.looks):
        return "at none of the looks"
    return f"between looks {passed} and {passed + 1}" if passed else "before the first look"


def answer(priors: Sequence[Finding]) -> str:
    """The decision under the primary prior, and then under the others."""
    primary, *others = priors
    plan, place = primary.plan, primary.plan.place
    if place.near:
        choices = listed((f"look = {look}" for look in place.near), "or")
        return (
            f"Which look is this? The data are near the planned sizes of looks {listed(place.near)}, so no decision "
            f"is given. Write {choices} in [trial], or look = 0 if they are at no look, and run the report again."
        )
    if not place.look:
        return f"The data are {_between_looks(plan)}, so no decision is due."
    lead = f"{primary.decision_in_words} under {quoted([primary])}{', the primary prior' if others else ''}."
    sentences = [f"Look {place.look} of {len(plan.looks)}."] if plan.stage == "interim" else []
    sentences.append(lead)
    groups: dict[str, list[Finding]] = {}
    for finding in others:
        groups.setdefault(finding.decision_in_words, []).append(finding)
    for words in sorted(groups, key=lambda words: words != primary.decision_in_words):
        count = "all" if len(groups) == 1 else f"{len(groups[words])} of the"
        whose = quoted(groups[words]) if len(groups[words]) <= 3 else f"{count} {len(others)} other priors"
        sentences.append(f"{'the same holds' if words == primary.decision_in_words else words} under {whose}.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def how_placed(plan: Plan) -> str:
    """Whether the file named the look, or why the report took the data to be where it did."""
    place = plan.place
    if "trial_look" in plan.shared:
        return f"The file {f'names look {place.look}' if place.look else 'says that the data are at no look'}."
    if place.near:
        return "The file does not name the look, and the size of the data leaves it in doubt."
    if not place.look:
        inferred, why = _between_looks(plan), f"their size is not within {NEAR_PERCENT}% of any look's"
    else:
        inferred = f"at look {place.look}{', the final analysis' if plan.stage == 'final' else ''}"
        near = f"within {NEAR_PERCENT}% of its planned size{', or past it' if plan.stage == 'final' else ''}"
        why = "they have its planned size" if place.is_exact else f"they are {near}"
        if f"look_observed_events_{place.look}" in plan.shared:
            why = why.replace("planned", "observed")
    named = 'look = "final"' if plan.stage == "final" else f"look = {place.look or 'its number'}"
    return (
        f"The file does not name the look. The report inferred that the data are {inferred}, because {why}. "
        f"{'To say so yourself' if place.look else 'If they are at a look'}, write {named} in [trial]."
    )
