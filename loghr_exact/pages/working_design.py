"""The working of the chances of success: those of a design, and those of the rest of a trial."""

from collections.abc import Callable

from ..evaluation.exact import Case
from ..numeric.numerals import probability
from ..numeric.settle import at_first_precision
from .stated_rules import null_hr
from .typesetting import latex_number
from .worksheet import Worksheet


def _chance(symbol: str, value: float) -> str:
    """As the report's tables have it, never rounded up to 1."""
    shown = probability(value) if value >= 0.999 else latex_number(value)
    return f"{symbol} {shown}" if shown.startswith(">") else f"{symbol} = {shown}"


def write_error_rates(sheet: Worksheet, case: Case, value: Callable[[str], float]) -> None:
    """Of a design. With looks, the recursion is stated, since its numbers are a grid."""
    sign = "-" if at_first_precision(case.analysis).is_mirrored else ""
    sheet.block("The chance of success")
    if len(case.layout.looks) <= 1:
        sheet.line(
            "At a true effect θ",
            r"\pi(\theta)",
            rf"\Phi\left({sign}\frac{{y - \theta}}{{\sqrt{{v}}}}\right)",
            after="where y is the boundary above.",
        )
    else:
        boundaries = [
            (f"Look {j}", [value(f"critical_loghr_{j}"), value(f"futility_loghr_{j}")])
            for j in range(1, len(case.layout.looks) + 1)
        ]
        sheet.table("Each look's boundaries for success and futility", ["c_k", "f_k"], boundaries)
        bridge = r"\mathcal{N}\left(x;\,y,\,v_k - v_{k+1}\right)"
        between = r"\int_{f_k}^{c_k}" if sign else r"\int_{c_k}^{f_k}"
        sheet.line(
            "Chance of reaching a look, given its estimate y",
            "g_{k+1}(y)",
            rf"{between} g_k(x)\,{bridge}\,dx",
            after="The first look is always reached.",
        )
        beyond = r"\int_{c_k}^{\infty}" if sign else r"\int_{-\infty}^{c_k}"
        sheet.line(
            "At a true effect θ",
            r"\pi(\theta)",
            rf"\sum_k {beyond} g_k(y)\,\mathcal{{N}}\left(y;\,\theta,\,v_k\right)dy",
        )
    null = at_first_precision(lambda ops: null_hr(case.analysis(ops)))
    ignoring = "Futility stops are ignored." if len(case.layout.looks) > 1 else ""
    sheet.line("Type I error", _chance(rf"\pi(\ln {latex_number(null)})", value("type_1_error")), after=ignoring)
    if "true_hr" in case.values:
        sheet.line("Power", _chance(rf"\pi(\ln {latex_number(float(case.values['true_hr']))})", value("power")))


def write_rest_of_trial(sheet: Worksheet, case: Case, value: Callable[[str], float]) -> None:
    sheet.block("The rest of the trial")
    sheet.line(
        "A later estimate, given these data",
        r"Y_k \sim \mathcal{N}\left(\theta + \frac{v_k}{v}(y - \theta),\; v_k\left(1 - \frac{v_k}{v}\right)\right)",
    )
    sheet.line(
        "Conditional power",
        r"C(\theta)",
        r"P(\text{success} \mid \theta, y)",
        after="It is the chance that a later estimate crosses its boundary for success before any stops for futility.",
    )
    if "true_hr" in case.values:
        sheet.line(
            "At the assumed effect",
            rf"C(\ln {latex_number(float(case.values['true_hr']))})",
            latex_number(value("conditional_power")),
        )
    under = "The density is the design prior's, updated by these data." if case.layout.has_design_prior else ""
    sheet.line(
        "Predictive probability",
        r"\int C(\theta)\,p(\theta \mid y)\,d\theta",
        latex_number(value("predictive_success")),
        after=under,
    )
