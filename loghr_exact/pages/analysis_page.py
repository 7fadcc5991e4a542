"""The report of an analysis: its findings, figures and working, put into the templates."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import partial
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.figure import Figure

from ..errors import LoghrError
from ..evaluation.exact import read_input
from ..files.analysis_file import Plan
from ..files.analysis_sources import Panel
from ..files.shell import command_line
from ..numeric.given import Given
from ..numeric.numerals import chosen, number, percent
from ..numeric.settle import at_first_precision
from ..objects.canvas import svg
from ..spec.declaring import TRUE_HR, Table
from ..spec.inputs import DEFAULTS
from ..spec.outputs import outputs_in
from . import comparisons, figures, prior_words, prose
from .elicitation import Elicitation, elicitations_of, experts_options
from .elicitation_figures import fits
from .other_cores import Job, Share, alone
from .prior_results import Finding, Judged, without
from .render import render
from .report_numbers import NOT_ESTABLISHED, Outputs, in_full, rounded_towards
from .sensitivity import scans_of, statement
from .stated_rules import null_hr, planned_rules
from .subjects import Row
from .working import working_html

_QUANTITIES = {
    "link_sd": "sd of the difference between the current and historical effects",
    "precision": "precision of the link",
    "discount": "power of the historical likelihood",
    "heterogeneity": "between-study sd",
}


class Drawing(NamedTuple):
    svg: Markup | None = None
    failure: str = ""


def _drawn(draw: Callable[..., Figure], *arguments: object) -> Drawing:
    try:
        return Drawing(Markup(svg(draw(*arguments))))
    except LoghrError as error:
        return Drawing(failure=str(error))


def _rows(findings: Sequence[Finding]) -> list[Row]:
    return [finding.subject for finding in findings]


def _with_design(findings: Sequence[Finding]) -> list[Row]:
    """A reference whose boundaries cross has no design to draw."""
    return [finding.subject for finding in findings if "critical_hr" in finding.values]


_DRAW = {
    "forest": lambda findings: _drawn(figures.forest, _rows(findings)),
    "borrowing": lambda findings: _drawn(figures.borrowing, _rows(findings)),
    "fits": lambda elicitation: _drawn(fits, elicitation),
    "tipping": lambda scan: _drawn(figures.tipping, scan),
    "sweep": lambda scan: _drawn(figures.sweep, scan),
    "boundaries": lambda findings: _drawn(figures.boundaries, _with_design(findings)),
    "characteristic": lambda findings, output: _drawn(figures.characteristic, _with_design(findings), output),
}


def _columns(table: str, true_hr: Given | None = None) -> dict[str, str]:
    """The heading of each output of that table."""
    at_true_hr = "" if true_hr is None else f" at HR {chosen(true_hr)}"
    return {
        output.name: output.column.heading + (at_true_hr if TRUE_HR in output.needs else "")
        for output in outputs_in(Table[table])
        if output.column
    }


def _working(row: Row, study_labels: Sequence[str], panel: Panel | None) -> Markup:
    try:
        return working_html(row, study_labels, panel)
    except LoghrError as error:
        return Markup('<p class="caution">The steps could not be shown: {}</p>').format(error)


def _own_parts(priors: Sequence[Finding], share: Share) -> dict[tuple[str, Finding], Job]:
    """The figures and the working that each prior has to itself, in the order of the page.

    Each starts from a copy of its row, so that the page is the same whichever process does the work.
    """
    jobs: dict[tuple[str, Finding], Job] = {}
    for finding in priors:
        if finding.plan.trial or finding.is_proper:
            jobs["densities", finding] = partial(_drawn, figures.densities, copy(finding.subject))
        if finding.is_map:
            jobs["studies", finding] = partial(_drawn, figures.studies, copy(finding.subject), finding.study_labels)
    for finding in priors:
        jobs["working", finding] = partial(_working, copy(finding.subject), finding.study_labels, finding.prior.panel)
    return dict(zip(jobs, share(list(jobs.values())), strict=True))


def _type_1_error(finding: Judged) -> str:
    cap = finding.prior.inputs.get("max_type_1_error")
    if cap is None or finding.plan.spends:  # Spending uses up just the cap, so no digit tells them apart.
        return finding.main.text("type_1_error")
    return finding.main.apart("type_1_error", cap)


def _keeps_cap(finding: Judged) -> str:
    cap = finding.prior.inputs["max_type_1_error"]
    side = finding.main.side_of("type_1_error", cap)
    return NOT_ESTABLISHED if side is None else "No" if side > 0 else "Yes"


def _calibrated(outputs: Outputs, name: str) -> str:
    """Rounded so that the printed value still keeps the cap."""
    if (value := outputs.values.get(name)) is None:
        return outputs.text(name)
    return rounded_towards(value, ROUND_FLOOR if name == "calibrated_weight" else ROUND_CEILING)


def _boundary_now(finding: Finding, name: str) -> str:
    """With the digits that show on which side of it the trial's own hazard ratio lies."""
    assert finding.plan.trial
    return finding.main.apart(name, math.exp(min(finding.plan.trial.estimate.loghr(), 690)))


def _command(row: Finding | comparisons.Reference) -> str:
    panel = row.prior.panel if isinstance(row, Finding) else None
    given = without(row.main.inputs, "prior_") if panel else row.main.inputs
    inputs = [f"{name}={in_full(value)}" for name, value in given.items()]
    return command_line(["loghr-exact", "eval", row.main.model, *inputs, *(experts_options(panel) if panel else ())])


def _failures(
    findings: Sequence[Finding],
    others: Sequence[comparisons.Reference | comparisons.Size],
    elicitations: Sequence[Elicitation],
) -> list[str]:
    reasons = [f"{finding.name}: {reason}" for finding in findings for reason in finding.failures]
    reasons += [f"{row.name}: {reason}" for row in others for reason in row.main.failures.values()]
    reasons += [f"{each.finding.name}, {reason}" for each in elicitations for reason in each.failures]
    return list(dict.fromkeys(reasons))


def _true_hrs(primary: Finding) -> list[float]:
    """The null and the file's. If the file has just one, also the effect that is half way to it."""
    null = primary.subject.read(null_hr)
    given = [float(read_input("true_hr", ratio)) for ratio in primary.plan.true_hrs]
    half_way = [float(f"{math.sqrt(null * given[0]):.3g}")] if len(given) == 1 else []
    ratios = {float(f"{ratio:.15g}") for ratio in (null, *given, *half_way)}
    return sorted(ratios, reverse=not primary.plan.benefit_is_above)


def analysis_page(plan: Plan, findings: Sequence[Finding], share: Share = alone) -> str:
    settings = {**DEFAULTS, **plan.shared}
    priors = [finding for finding in findings if not finding.is_reference]
    own_parts = _own_parts(priors, share)
    is_sized = "true_hr" in settings and plan.stage != "interim"
    return render(
        "analysis.html",
        {"number": number, "chosen": chosen, "percent": percent, "flowing": prose.flowing},
        plan=plan,
        settings=settings,
        level=percent(settings["level"]),
        findings=findings,
        distinct=[finding for finding in findings if not finding.repeats_reference],
        priors=priors,
        planned_rules=at_first_precision(lambda ops: planned_rules(plan.unborrowed.analysis(ops))),
        primary=priors[0],
        references=comparisons.calibrated_references(priors[0]),
        sizes=comparisons.sizes(findings, priors[0]) if is_sized else [],
        scans=[(finding, scan) for finding in priors for scan in scans_of(finding)],
        elicitations=elicitations_of(priors),
        true_hrs=_true_hrs(priors[0]),
        statement=statement,
        report_command=command_line(["loghr-exact", "report", next(iter(plan.checksums)).name, "-o", "report.html"]),
        quantities=_QUANTITIES,
        prose=prose,
        prior_words=prior_words,
        columns_of=_columns,
        draw=_DRAW,
        boundary_now=_boundary_now,
        own=lambda part, finding: own_parts[part, finding](),
        type_1_error=_type_1_error,
        keeps_cap=_keeps_cap,
        calibrated=_calibrated,
        command=_command,
        failures_of=_failures,
    )
