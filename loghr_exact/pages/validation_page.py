"""The page of a validation."""

from ..validation.reports.report import Report
from .render import _render

_MOST_FAILURES = 25


def validation_page(report: Report) -> str:
    return _render("validation.html", report=report, most_failures=_MOST_FAILURES)
