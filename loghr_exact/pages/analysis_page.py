"""The report of an analysis: its findings, figures and working, put into the templates."""

import shlex
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.figure import Figure

from ..errors import LoghrError
from ..files.analysis_file import Plan
from ..numeric.settle import at_first_precision
from ..spec.inputs import DEFAULTS
from . import figures, prose
from .prior_results import Finding, futility_rule_of, look_now, rule_of
from .render import render
from .report_numbers import NOT_ESTABLISHED, chosen, in_full, number, rounded_towards
from .sensitivity import sweeps_of
from .working import WORKING_CSS, working_html

_QUANTITIES = {
    "link_sd": "sd of the difference between the current and historical effects",
    "precision": "precision of the link",
    "discount": "power of the historical likelihood",
    "heterogeneity": "between-study sd",
}
_ON_PLAN = 0.001
"""Data within this share of a look's planned information need no remark."""


class Drawing(NamedTuple):
    svg: Markup | None
    failure: str = ""


def _row(finding: Finding) -> figures.Row:
    return figures.Row(finding.name, finding.prior.model, finding.prior.inputs)


def _row_now(finding: Finding) -> figures.Row:
    return figures.Row(finding.name, finding.prior.model, finding.inputs_now)


def _drawn(draw: Callable[[], Figure]) -> Drawing:
    try:
        return Drawing(Markup(figures.svg(draw())))
    except LoghrError as error:
        return Drawing(None, str(error))


def _with_design(findings: Sequence[Finding]) -> list[figures.Row]:
    """A reference whose boundaries cross has no design to draw."""
    return [_row(finding) for finding in findings if "critical_hr" in finding.values]


_DRAW = {
    "forest": lambda findings: _drawn(lambda: figures.forest(list(map(_row_now, findings)))),
    "borrowing": lambda findings: _drawn(lambda: figures.borrowing(list(map(_row_now, findings)))),
    "densities": lambda finding: _drawn(lambda: figures.densities(_row_now(finding))),
    "studies": lambda finding: _drawn(lambda: figures.studies(_row_now(finding), finding.study_labels)),
    "tipping": lambda finding: _drawn(lambda: figures.tipping(_row_now(finding))),
    "sweep": lambda finding, over: _drawn(lambda: figures.sweep(_row_now(finding), over)),
    "boundaries": lambda findings: _drawn(lambda: figures.boundaries(_with_design(findings))),
    "characteristic": lambda findings, output: _drawn(lambda: figures.characteristic(_with_design(findings), output)),
}


def _working(finding: Finding) -> Markup:
    try:
        return working_html(finding.prior.model, finding.prior.inputs, finding.study_labels)
    except LoghrError as error:
        return Markup('<p class="caution">The steps could not be shown: {}</p>').format(error)


def _type_1_error(finding: Finding) -> str:
    cap = finding.prior.inputs.get("max_type_1_error")
    return finding.main.text("type_1_error") if cap is None else finding.main.apart("type_1_error", cap)


def _keeps_cap(finding: Finding) -> str:
    cap = finding.prior.inputs["max_type_1_error"]
    side = finding.main.side_of("type_1_error", cap)
    return NOT_ESTABLISHED if side is None else "No" if side > 0 else "Yes"


def _calibrated(finding: Finding, name: str) -> str:
    """Rounded so that the printed value still keeps the cap."""
    if (value := finding.values.get(name)) is None:
        return finding.main.text(name)
    return rounded_towards(value, ROUND_FLOOR if name == "calibrated_weight" else ROUND_CEILING)


def _command(finding: Finding) -> str:
    inputs = [f"{name}={in_full(value)}" for name, value in finding.prior.inputs.items()]
    return shlex.join(["loghr-exact", "eval", finding.prior.model, *inputs])


def _off_plan(plan: Plan) -> str:
    """The data's share of the information that their look planned, if it is not all of it."""
    if not (plan.trial and plan.looks):
        return ""
    planned = at_first_precision(lambda ops: float(plan.unborrowed.analysis(ops).rules[look_now(plan) - 1].var))
    share = planned / plan.trial.estimate.var()
    return f"{share:.1%}" if abs(share - 1) > _ON_PLAN or (share < 1 and not plan.looks_reached) else ""


def analysis_page(plan: Plan, findings: Sequence[Finding]) -> str:
    settings = {**DEFAULTS, **plan.shared}
    priors = [finding for finding in findings if not finding.is_reference]
    return render(
        "analysis.html",
        {"number": number, "chosen": chosen},
        plan=plan,
        settings=settings,
        level=prose.percent(settings["level"]),
        look_now=look_now(plan),
        off_plan=_off_plan(plan),
        findings=findings,
        distinct=[finding for finding in findings if not finding.repeats_reference],
        priors=priors,
        sweeps=[(finding, swept) for finding in priors for swept in sweeps_of(finding)],
        report_command=shlex.join(["loghr-exact", "report", next(iter(plan.checksums)).name, "-o", "report.html"]),
        quantities=_QUANTITIES,
        working_css=Markup(WORKING_CSS),
        prose=prose,
        draw=_DRAW,
        rule_of=rule_of,
        futility_rule_of=futility_rule_of,
        working=_working,
        type_1_error=_type_1_error,
        keeps_cap=_keeps_cap,
        calibrated=_calibrated,
        command=_command,
    )
