"""A prior, stated in a statistician's words."""

import math

from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..files.analysis_sources import Panel
from ..numeric.numerals import chosen, number
from ..objects.experts import Expert, shares
from ..spec.forms import DESIGN_PRIOR, HISTORY, VAGUE, Form
from .prior_results import Finding
from .prose import listed

_MOST_LISTED = 12


def _mean_and_sd(normal: Normal | Mixture) -> str:
    return f"mean {chosen(float(normal.mean), 4)} and sd {chosen(float(normal.sd), 4)}"


def _normal(finding: Finding, form: Form) -> str:
    return finding.subject.read(lambda analysis: _mean_and_sd(analysis.read(form)))


def _history(finding: Finding) -> str:
    def estimate(normal: Normal) -> str:
        return f"log hazard ratio {number(float(normal.mean))}, se {number(float(normal.sd))}"

    numbers = finding.subject.read(lambda analysis: estimate(analysis.read(HISTORY)))
    label = f"the estimate of {finding.prior.sources[0]}" if finding.prior.sources else "the historical estimate"
    return f"{label} ({numbers})"


def _components(finding: Finding, words: dict[str, str]) -> str:
    groups = finding.layout.groups
    if len(groups) > _MOST_LISTED:
        return f"{len(groups)} components, given in the appendix"

    def part(j: str) -> str:
        return words.get("precision" + j) or f"mean {words['prior_mean' + j]} and sd {words['prior_sd' + j]}"

    return "; ".join(f"weight {words['prior_weight' + j]} on {part(j)}" for j in groups)


def _judgements(finding: Finding, words: dict[str, str]) -> str:
    groups = sorted(finding.layout.groups, key=lambda j: finding.main.case.values["prior_hr" + j])
    if len(groups) > _MOST_LISTED:
        return f"{len(groups)} judged probabilities, given in the report's table"
    (p, hr), *others = ((words["prior_p" + j], words["prior_hr" + j]) for j in groups)
    return listed([f"probability {p} below a hazard ratio of {hr}", *(f"{p} below {hr}" for p, hr in others)])


def _studies(finding: Finding, words: dict[str, str]) -> str:
    count, sources = finding.layout.studies, finding.prior.sources
    counted = f"{count} {'study' if count == 1 else 'studies'}"
    if finding.is_map:
        return counted + (f" ({listed(sources)})" if 0 < len(sources) <= _MOST_LISTED else "")
    if count > _MOST_LISTED:
        return f"{counted}, given in the appendix"
    discounts = [words["discount" + j] for j in finding.layout.groups]
    return listed(f"{discount} for {label}" for discount, label in zip(discounts, finding.study_labels, strict=True))


def _informative(finding: Finding) -> str:
    if not finding.subject.read(lambda analysis: analysis.informative.is_proper):
        return "no information: it is flat"
    return finding.subject.read(lambda analysis: _mean_and_sd(analysis.informative))


def _fit(expert: Expert) -> str:
    return f"mean {chosen(expert.prior.mean(), 4)} and sd {chosen(expert.prior.std(), 4)}"


def _pool(finding: Finding, panel: Panel) -> str:
    experts, weights = panel.experts, shares(panel.experts)
    if len(experts) == 1:
        return f"the normal that is fitted to the judgements of one expert ({experts[0].name}), with {_fit(experts[0])}"
    if len(experts) > _MOST_LISTED:
        members = (
            f"with {'equal weights' if len(set(weights)) == 1 else 'the weights'} and the fits in the report's table"
        )
    else:
        members = "; ".join(
            f"weight {chosen(weight, 4)} on {expert.name}, with {_fit(expert)}"
            for expert, weight in zip(experts, weights, strict=True)
        )
    normals = f"the normals fitted to the judgements of {len(experts)} experts ({members})"
    if panel.pool == "linear":
        return f"the linear pool, or mixture, of {normals}"
    return f"the logarithmic pool of {normals}, which is a normal with {_informative(finding)}"


def prior_in_words(finding: Finding) -> str:
    """A noun phrase that states the whole prior on the log hazard ratio."""
    values, template = finding.main.case.values, finding.layout.model.wording
    words = {name: chosen(value, 6) for name, value in values.items()}
    if finding.prior.panel:
        template, words["pool"] = "{pool}", _pool(finding, finding.prior.panel)
    if "{judgements}" in template:
        words["judgements"] = _judgements(finding, words)
    words |= {n.replace("_var", "_sd"): chosen(math.sqrt(x), 6) for n, x in values.items() if "_var" in n}
    if "{history}" in template:
        words["history"] = _history(finding)
    if "{normal}" in template:
        words["normal"] = _informative(finding)
    if "{components}" in template:
        words["components"] = _components(finding, words)
    if "{studies}" in template:
        words["studies"] = _studies(finding, words)
    if finding.is_map:
        normal = f"a normal prior of mean {words['overall_mean']} and sd {words['overall_sd']}"
        words["overall"] = "a flat prior" if words["overall_sd"] == "∞" else normal
    phrase = template.format_map(words)
    if not finding.layout.robust:
        return phrase
    rest = chosen(1 - values["borrow_weight"], 6)
    return (
        f"a robust mixture that gives weight {rest} to a vague normal with {_normal(finding, VAGUE)}, "
        f"and weight {words['borrow_weight']} to {phrase}"
    )


def design_prior_in_words(finding: Finding) -> str:
    if finding.layout.has_design_prior:
        return f"a normal design prior for the log hazard ratio with {_normal(finding, DESIGN_PRIOR)}"
    return "each row's own prior as the design prior"
