"""The working from judgements to a prior: the fit, and the pool of several experts' fits."""

from ..engine.mixture import BELOW
from ..files.analysis_sources import Panel
from ..objects.experts import shares
from ..spec.analysis import Analysis
from .typesetting import latex_number
from .worksheet import Worksheet


def _misfit(mean: str, sd: str) -> str:
    return rf"\sum_i \left(\Phi\left(\frac{{\ln(\mathrm{{HR}}_i) - {mean}}}{{{sd}}}\right) - p_i\right)^2"


def write_fit(sheet: Worksheet, analysis: Analysis) -> None:
    """For three or more judgements. Two have a closed form, which is written with the prior's other steps."""
    normal, groups = analysis.informative.only_normal, analysis.layout.groups
    assert normal
    rows = [
        [float(x) for x in (analysis["prior_hr" + j], analysis["prior_p" + j], normal.tail(log_hr, BELOW))]
        for j in groups
        for log_hr in [analysis.log_of("prior_hr" + j)]
    ]
    sheet.block("The fit to the judgements")
    least = sum((fitted - judged) ** 2 for _, judged, fitted in rows)
    sheet.line("Sum of squares", "Q(m, s)", _misfit("m", "s"), after="A search finds the m and s at which it is least.")
    sd = sheet.recorder.term_of(normal.var).arguments[0]
    for words, symbol, value in (("Fitted mean", "m_{0}", normal.mean), ("Fitted standard deviation", "s_{0}", sd)):
        sheet.name(symbol, value)
        sheet.line(words, symbol, latex_number(float(value)))
    labelled = [(f"Judgement {j[1:]}", row) for j, row in zip(groups, rows, strict=True)]
    sheet.table("Judged and fitted", [r"\mathrm{HR}_i", "p_i", r"\hat p_i"], labelled)
    # Judgements that a normal meets exactly leave only the rounding of doubles.
    sheet.line("Least sum of squares", "Q(m_{0}, s_{0})", r"\sum_i (\hat p_i - p_i)^2", latex_number(round(least, 20)))


def write_pool(sheet: Worksheet, analysis: Analysis, panel: Panel) -> None:
    """The fits, and how they become the inputs of the model `mixture`."""
    sheet.block("The experts' fits")
    after = "It is over one expert's judgements. That expert's fitted mean and standard deviation make it least."
    sheet.line("Sum of squares", r"Q(\mu_j, \sigma_j)", _misfit(r"\mu_j", r"\sigma_j"), after=after)
    rows = [
        (expert.name, [float(share), expert.prior.mean(), expert.prior.std()])
        for expert, share in zip(panel.experts, shares(panel.experts), strict=True)
    ]
    sheet.table("Weights and fits", [r"\omega_j", r"\mu_j", r"\sigma_j"], rows)
    if panel.pool == "linear" or len(rows) == 1:
        sheet.say("The prior", "Each fitted normal is a component below, with its expert's weight.")
        return
    precision, weighted = r"\sum_j \frac{\omega_j}{\sigma_j^2}", r"\sum_j \frac{\omega_j\,\mu_j}{\sigma_j^2}"
    sheet.step("Standard deviation of the pool", "s_{0}", analysis["prior_sd_1"], rf"\left({precision}\right)^{{-1/2}}")
    sheet.step("Mean of the pool", "m_{0}", analysis["prior_mean_1"], rf"s_{{0}}^2{weighted}")
