"""The page of a validation, for a reader who has not seen the manual."""

from collections import Counter

from ..spec.models import MODELS
from ..validation.reports import guidance
from ..validation.reports.json_and_junit import listed_cases
from ..validation.reports.report import Report
from ..validation.vectors.catalogue import TIER_MEANINGS
from .render import render

_MOST_FAILURES = 5


def _cases_by_tier(report: Report) -> Counter[str]:
    """The cases of which some value was compared. Those that are no vector count under ""."""
    prefixes = {tier: f"{report.model}.{tier}." for tier in TIER_MEANINGS}
    names = map(report.case_name, sorted({comparison.row for comparison in report.comparisons}))
    judged = Counter(next((tier for tier, start in prefixes.items() if name.startswith(start)), "") for name in names)
    return judged + Counter({"": report.aside.compared_rows})


def validation_page(report: Report) -> str:
    return render(
        "validation.html",
        report=report,
        prior=MODELS[report.model].prior,
        tiers=TIER_MEANINGS,
        cases_by_tier=_cases_by_tier(report),
        guidance=guidance,
        listed_cases=listed_cases(report),
        most_failures=_MOST_FAILURES,
    )
