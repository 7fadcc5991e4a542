"""The report's figures, from its findings."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from ..objects import drawing
from .prior_results import Finding, Sweep


def forest(findings: Sequence[Finding]) -> Figure:
    rows = [(f.prior.name, f.values["hr_median"], f.values["hr_lower"], f.values["hr_upper"]) for f in findings]
    return drawing.forest_figure(rows)


def densities(finding: Finding) -> Figure:
    return drawing.density_figure(finding.shapes)


def borrowing(findings: Sequence[Finding]) -> Figure:
    curves = {finding.prior.name: finding.borrowing for finding in findings if finding.borrowing}
    observed = findings[0].values["hr_median"]
    return drawing.curve_figure(
        curves,
        "Hazard ratio that the trial might have shown (log scale)",
        "Borrowing probability",
        "hazard ratio",
        observed,
    )


def sweep(finding: Finding, swept: Sweep) -> Figure:
    scale = "linear" if swept.points[0] == 0 else "log"
    curves = {
        finding.prior.name if len(swept.curves) == 1 else criterion.probability: (swept.points, curve)
        for criterion, curve in swept.curves.items()
    }
    bars = [criterion.success_prob for criterion in swept.curves]
    return drawing.curve_figure(curves, swept.over, "Probability of benefit", scale, swept.tipping, bars)


def power(findings: Sequence[Finding], threshold_hr: float) -> Figure:
    return drawing.power_figure({finding.prior.name: finding.power for finding in findings}, threshold_hr)
