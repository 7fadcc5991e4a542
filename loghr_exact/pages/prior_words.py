"""A prior, stated in a statistician's words."""

import math

from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..numeric.numerals import chosen, number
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


def prior_in_words(finding: Finding) -> str:
    """A noun phrase that states the whole prior on the log hazard ratio."""
    values, template = finding.main.case.values, finding.layout.model.wording
    words = {name: chosen(value, 6) for name, value in values.items()}
    words |= {n.replace("_var", "_sd"): chosen(math.sqrt(x), 6) for n, x in values.items() if "_var" in n}
    if "{history}" in template:
        words["history"] = _history(finding)
    if "{normal}" in template:
        words["normal"] = finding.subject.read(lambda analysis: _mean_and_sd(analysis.informative))
    if "{components}" in template:
        words["components"] = _components(finding, words)
    if count := finding.layout.studies:
        names = f" ({listed(finding.prior.sources)})" if 0 < len(finding.prior.sources) <= _MOST_LISTED else ""
        words["studies"] = f"{count} {'study' if count == 1 else 'studies'}{names}"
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
