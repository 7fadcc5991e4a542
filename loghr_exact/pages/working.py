"""The working of one prior, from the inputs as given to the hazard ratio, its limits and the decision.

Each formula is printed from the recorded calculation. Sums and integrals are written with their signs, and the
posterior weights by Bayes' rule, not as the logarithms in which the engine keeps them from underflow.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from markupsafe import Markup

from ..engine.continuum import Continuum
from ..engine.decisions import falls_short, success
from ..engine.meta_analysis import KnownHeterogeneity
from ..engine.mixture import ABOVE, BELOW
from ..engine.parts import Flat, Normal, Part
from ..errors import LoghrError, PrecisionError
from ..evaluation.arrays import evaluate_arrays
from ..evaluation.exact import Case
from ..generated import kernels
from ..numeric.ops import Num
from ..numeric.settle import at_first_precision
from ..recording.recorder import Recorder
from ..spec.analysis import Analysis
from ..spec.forms import HISTORY, STUDY, TRIAL, NormalForm
from ..spec.inputs import DEFAULTS
from ..spec.placing import Place
from ..spec.selection import find_output
from .report_numbers import probability
from .stated_rules import current_criterion, current_rule, decision_in_words, judged_probability, null_hr
from .typesetting import DIGITS, bracketed, number
from .worksheet import Worksheet

WORKING_CSS = """
table.worksheet { width: 100%; table-layout: fixed; border-collapse: collapse; font-size: 0.88em; }
table.worksheet > tbody > tr > * { border: 0; padding: 0.15em 0.4em; text-align: left; vertical-align: baseline; }
table.worksheet > tbody > tr > * { white-space: normal; }
table.worksheet > tbody > tr > th { font-weight: normal; overflow-wrap: anywhere; }
table.worksheet > tbody > tr.about > th { font-weight: bold; border-bottom: 1px solid #bbb; padding-top: 0.7em; }
table.worksheet > tbody > tr { break-inside: avoid; }
table.worksheet > tbody > tr.about { break-after: avoid; }
table.worksheet col.words { width: 24%; }
table.worksheet math { margin: 0.12em 0; }
table.worksheet math { font-family: "Cambria Math", "STIX Two Math", "DejaVu Math TeX Gyre", math; }
table.worksheet i { margin-left: 0.8em; }
table.worksheet table { width: auto; font-variant-numeric: tabular-nums; }
table.worksheet table tr > * { padding: 0 0.7em 0 0; border: 0; text-align: right; font-weight: normal; }
table.worksheet table tbody th { text-align: left; overflow-wrap: anywhere; }
@media screen and (max-width: 40rem) {
  table.worksheet, table.worksheet > tbody, table.worksheet > tbody > tr { display: block; }
  table.worksheet > tbody > tr > * { display: block; padding-inline: 0; }
  table.worksheet > tbody > tr:not(.about) > th { color: #555; padding: 0.5em 0 0; }
  table.worksheet > tbody > tr > td { overflow-x: auto; }
  table.worksheet math { margin: 0.3em 0; }
}
"""
_MOST_WRITTEN_OUT = 3
"""With more components or studies, the first is written out and all are tabulated."""
_MOST_TABULATED = 40
_MOST_DECISION_DIGITS = 17
Item = TypeVar("Item")


class _Component(NamedTuple):
    heading: str
    subscript: str
    prior: Part
    posterior: Part


class _Working:
    def __init__(self, case: Case, given: Mapping[str, object], study_labels: Sequence[str]) -> None:
        self.case, self.layout = case, case.layout
        self.labels = [*study_labels, *(f"Study {j + 1}" for j in range(len(study_labels), self.layout.studies))]
        defaults = {
            name.removesuffix("_j") + j: float(text)
            for name, text in DEFAULTS.items()
            for j in (self.layout.groups if name.endswith("_j") else [""])
            if name != "benefit"
        }
        example = defaults | {name: float(value) for name, value in case.values.items()}
        if self.layout.continuous:
            example[self._hyperparameter] = self._output(f"{self._hyperparameter}_median")
        self.ops = Recorder(example)
        self.analysis, self.sheet = Analysis(self.layout, self.ops.inputs, self.ops), Worksheet(self.ops, given)
        assert self.analysis.estimate
        self.trial = self.analysis.estimate
        self.posterior = self.analysis.prior.update(self.trial)
        self.evidences: dict[str, float] = {}
        """By the subscript of each proper component."""
        self.rule = at_first_precision(lambda ops: current_rule(case.analysis(ops)))
        self.side = ABOVE if self.analysis.is_mirrored else BELOW

    @property
    def _hyperparameter(self) -> str:
        part = at_first_precision(self.case.analysis).informative.parts[0]
        assert isinstance(part, Continuum)
        return part.family.hyperparameter

    def _output(self, name: str) -> float:
        return self._exact(find_output(name).compute, find_output(name).is_searched(self.layout))

    def _exact(self, compute: Callable[[Analysis], Num | None], searched: bool = False) -> float:
        """NaN where it is "none", or cannot be established; the rest of the working still stands."""
        try:
            value = self.case.settle(compute, searched=searched)
        except PrecisionError:
            value = None
        return float("nan") if value is None else float(value)

    def _normal(self, heading: str, normal: Normal, centre: str, index: str) -> None:
        below = f"_{{{index}}}" if index else ""
        self.sheet.block(heading)
        for number_of_it in (normal.mean, normal.var):  # So that all its inputs are introduced together.
            self.sheet.symbol(number_of_it)
        self.sheet.step("Log hazard ratio", centre + below, normal.mean)
        self._variance("Variance", "v" + below, normal.var)

    def _variance(self, words: str, symbol: str, var: Num) -> None:
        term = self.ops.term_of(var)
        if term.operation == "multiply" and term.arguments[0] is term.arguments[1]:
            self.sheet.step("Standard deviation", "s" + symbol[1:], term.arguments[0])
        self.sheet.step(words, symbol, var)

    def sources(self) -> None:
        analysis = self.analysis
        if HISTORY in self.layout.model.forms:
            self._normal("The historical result", analysis.read(HISTORY), "m", "H")
        studies = [analysis.read(STUDY, j) for j in self.layout.groups] if self.layout.studies else []
        for j, label, study in zip(self.layout.groups, self.labels, _written_out(studies), strict=False):
            self._normal(label, study, "y", j[1:])
        if len(studies) > _MOST_WRITTEN_OUT:
            self.sheet.block("All the studies")
            rows = [(label, [float(s.mean), float(s.var)]) for label, s in zip(self.labels, studies, strict=False)]
            self._table(["y_j", "v_j"], rows)

    def _table(self, headings: Sequence[str], rows: Sequence[tuple[str, Sequence[float]]]) -> None:
        more = len(rows) - _MOST_TABULATED
        self.sheet.table(
            "In the same way" + f" ({more} more are not shown)" * (more > 0), headings, rows[:_MOST_TABULATED]
        )

    def _meta_analysis(self, heterogeneity: Num) -> Normal:
        """The new trial's effect, at one between-study sd."""
        sheet, analysis = self.sheet, self.analysis
        (form,) = (
            form for form in self.layout.model.forms if isinstance(form, NormalForm) and "overall" in form.centre
        )
        overall, studies = analysis.read(form), [analysis.read(STUDY, j) for j in self.layout.groups]
        known = KnownHeterogeneity(self.ops, overall, heterogeneity, studies)
        effect, tau, is_flat = (
            known.meta_analysis.overall,
            sheet.symbol(heterogeneity),
            float(overall.var) == float("inf"),
        )
        own = "" if is_flat else rf"\frac{{{{}}}}{{{sheet.symbol(overall.var)}}} + "
        weight, weighted = (own.replace("{}", above) for above in ("1", "" if is_flat else sheet.symbol(overall.mean)))
        sums = (rf"\sum_j \frac{{{above}}}{{v_j + {{{tau}}}^2}}" for above in ("1", "y_j"))
        sheet.step(
            "Variance of the overall effect", r"\hat v", effect.var, rf"\left({weight}{next(sums)}\right)^{{-1}}"
        )
        sheet.step("Its mean", r"\hat\mu", effect.mean, rf"\hat v\left({weighted}{next(sums)}\right)")
        assert known.only_normal
        return known.only_normal

    def _at_hyperparameter(self, part: Continuum) -> Normal:
        value, family = self.ops.inputs[self._hyperparameter], part.family
        self.sheet.name({"precision": r"\lambda", "discount": "a"}.get(self._hyperparameter, r"\tau"), value)
        words = "Shown at its posterior median. The results below integrate over all its values."
        self.sheet.line(
            self._hyperparameter.replace("_", " ").capitalize(),
            self.sheet.symbol(value),
            number(float(value)),
            after=words,
        )
        names = [name for form in self.layout.model.forms if form is not HISTORY for name in form.names()]
        stated = [name for name in names if name in self.layout.given and not name.startswith("overall")]
        settings = "; ".join(f"{name.replace('_', ' ')} {float(self.case.values[name]):.10g}" for name in stated)
        self.sheet.line(
            "Its prior",
            f"p({self.sheet.symbol(value)})",
            after=f"{self.layout.model.prior.rpartition('with ')[2]}: {settings}",
        )
        if family.studies:
            return self._meta_analysis(value)
        assert family.anchor
        var = family.theta_var(self.ops, family.anchor.var, value, family.link_var(self.ops, value))
        return Normal(self.ops, family.anchor.mean, var)

    def components(self) -> list[_Component]:
        parts, robust = self.posterior.prior.parts, self.layout.robust
        count = len(parts) - robust
        own = [("The informative part" if robust else "The prior", "0")] if count == 1 else []
        own = own or [(f"Component {j}", str(j)) for j in range(1, count + 1)]
        named = zip(own + [("The vague part", "V")] * robust, parts, self.posterior.parts, strict=True)
        return [_Component(heading, index, prior, posterior) for (heading, index), prior, posterior in named]

    @property
    def _tail_words(self) -> str:
        return f"Probability {'below' if self.side == BELOW else 'above'} the threshold"

    def _tail(self, part: Part) -> Num:
        return part.tail(self.analysis.threshold, self.side)

    def _evidence(self, prior: Normal) -> Num:
        return prior.predictive(self.trial.var).expect(kernels.normal_density, self.trial.mean)

    def _update(self, prior: Normal, index: str, of: str = "") -> None:
        """`of` is the hyperparameter in brackets, where there is one."""
        sheet, posterior = self.sheet, prior.update(self.trial)
        for number_of_it in (prior.mean, prior.var):
            sheet.symbol(number_of_it)
        sheet.step("Prior mean", f"m_{{{index}}}{of}", prior.mean)
        self._variance("Prior variance", f"v_{{{index}}}{of}", prior.var)
        sheet.step("Posterior mean", f"M_{{{index}}}{of}", posterior.mean)
        sheet.step("Posterior variance", f"V_{{{index}}}{of}", posterior.var)
        if of or len(self.posterior.prior.proper) > 1:
            self.evidences[index] = sheet.value(self._evidence(prior))
            sheet.step("Predictive density of the estimate", f"e_{{{index}}}{of}", self._evidence(prior))
        sheet.step(self._tail_words, f"P_{{{index}}}{of}", self._tail(posterior))

    def _integrals(self, component: _Component) -> None:
        sheet, (_, index, prior, _) = self.sheet, component
        assert isinstance(prior, Continuum)
        normal = self._at_hyperparameter(prior)
        unknown = sheet.symbol(self.ops.inputs[self._hyperparameter])
        self._update(normal, index, f"({unknown})")
        before = rf"p({unknown}\mid\text{{studies}})" if prior.family.studies else f"p({unknown})"
        if prior.family.studies:
            overall = r"\int p(\mu)\prod_j \mathcal{N}\left(y_j;\,\mu,\,v_j+\tau^2\right)d\mu"
            sheet.line("Density of τ, given the studies", rf"{before} \propto p(\tau){overall}")
        evidence = self.evidences[index] = self._exact(
            lambda a: a.ops.exp(a.informative.update(a.posterior.estimate).log_evidence)
        )
        sheet.line(
            "Predictive density, integrated",
            f"e_{index}",
            rf"\int e_{index}({unknown})\,{before}\,d{unknown}",
            number(evidence),
        )
        after = rf"\frac{{e_{index}({unknown})\,{before}}}{{e_{index}}}\,d{unknown}"
        for words, letter, value in (
            ("Posterior mean, integrated", "M", self._exact(lambda a: a.posterior.parts[0].mean)),
            (
                f"{self._tail_words}, integrated",
                "P",
                self._exact(lambda a: a.posterior.parts[0].tail(a.threshold, self.side)),
            ),
        ):
            sheet.line(words, f"{letter}_{index}", rf"\int {letter}_{index}({unknown})\,{after}", number(value))

    def updates(self, components: Sequence[_Component]) -> None:
        sheet, informative = self.sheet, len(components) - self.layout.robust
        for component in [*_written_out(components[:informative]), *components[informative:]]:
            sheet.block(component.heading)
            if isinstance(component.prior, Continuum):
                self._integrals(component)
            elif isinstance(component.prior, Normal):
                if component.subscript == "0" and self.layout.studies:
                    self._meta_analysis(self.analysis["heterogeneity"])
                self._update(component.prior, component.subscript)
            else:
                sheet.say("Prior", "Flat, so its posterior is the trial's own estimate and variance.")
                sheet.step(self._tail_words, f"P_{{{component.subscript}}}", self._tail(component.posterior))

    def weights(self, components: Sequence[_Component]) -> None:
        sheet, prior = self.sheet, self.posterior.prior
        sheet.block("The weights of the parts")
        exact = [self._exact(lambda a, j=j: a.posterior.weights.values[j]) for j in range(len(components))]  # type: ignore[misc]
        bayes = r"\frac{{w_{0}\,e_{0}}}{{\sum_k w_k\,e_k}}"
        if len(components) - self.layout.robust > _MOST_WRITTEN_OUT:
            sheet.line(
                "Posterior weight",
                "W_j",
                bayes.format("j"),
                after="where each w is the stated weight, times the weight of the informative part.",
            )
            rows = [
                (heading, [float(x) for x in (weight, posterior.mean, posterior.var, self._tail(posterior), after)])
                for (heading, _, _, posterior), weight, after in zip(
                    components, prior.weights.values, exact, strict=True
                )
            ]
            self._table(["w_j", "M_j", "V_j", "P_j", "W_j"], rows)
            return
        masses = {
            one.subscript: rf"{number(float(weight))}\times {number(self.evidences[one.subscript])}"
            for one, weight in zip(components, prior.weights.values, strict=True)
            if one.subscript in self.evidences
        }
        for (heading, index, part, _), weight, after in zip(components, prior.weights.values, exact, strict=True):
            sheet.step(f"{heading}, before the trial", f"w_{index}", weight)
            if index not in masses or len(prior.proper) < 2:
                sheet.line(
                    f"{heading}, after it",
                    f"W_{index}",
                    number(after),
                    after="A flat part predicts nothing." * isinstance(part, Flat),
                )
            else:
                formula = bayes.format(index).replace(f"w_{index}", sheet.symbol(weight), 1)
                in_numbers = rf"\frac{{{masses[index]}}}{{{' + '.join(masses.values())}}}"
                sheet.line(f"{heading}, after it", f"W_{index}", formula, in_numbers, number(after))

    def result(self, components: Sequence[_Component]) -> None:
        sheet, ops, only = self.sheet, self.ops, self.posterior.only_normal
        sheet.block("The hazard ratio")
        outside = kernels.central_tail(ops, self.analysis["level"])
        sheet.step("Probability beyond each limit", "q", outside)
        if not only:
            own = r"\Phi\left(\frac{x - M_k}{\sqrt{V_k}}\right)"
            integrated = "For the continuous part, its term is integrated as above." * self.layout.continuous
            sheet.line(
                "Distribution function of θ",
                "F(x)",
                rf"\sum_k W_k\,{own}" if len(components) > 1 else own.replace("_k", "_0"),
                after=integrated,
            )
        for words, name, share in (
            ("Median", "median", "1/2"),
            ("Lower limit", "lower", "q"),
            ("Upper limit", "upper", "1 - q"),
        ):
            inside = sheet.in_symbols(ops.term_of(getattr(self.analysis, name))) if only else f"F^{{-1}}({share})"
            values = rf"\exp({number(self._output(name))})", number(self._output(f"hr_{name}"))
            sheet.line(words, rf"\exp{bracketed(inside)}", *values)

    def _judged_probability(self, index: int) -> tuple[list[str], float]:
        """For one bar of the rule: the sides of its equation before the number, and that number."""
        threshold_hr = self.rule.bars[index].threshold_hr
        hr = number(threshold_hr)
        event = rf"P(\mathrm{{HR}} {'<' if self.side == BELOW else '>'} {hr})"
        if threshold_hr == float(self.analysis["threshold_hr"]):
            sides = [event, r"\sum_k W_k\,P_k" if len(self.posterior.parts) > 1 else "P_0"]
        elif only := self.posterior.only_normal:
            threshold = self.analysis.mirrored_if_above(current_criterion(self.analysis, index).threshold)
            sides = [event, self.sheet.symbol(only.tail(threshold, self.side))]
        else:
            sides = [event, rf"{'' if self.side == BELOW else '1 - '}F(\ln {hr})"]
        return sides, self._exact(judged_probability(index).compute)

    def _judge(self, index: int) -> bool:
        """Write the line of one bar, and say whether its criterion holds."""
        bar, (sides, value) = self.rule.bars[index], self._judged_probability(index)
        required = float(bar.probability)
        if bar.is_futility:
            holds = (
                self._exact(lambda a: falls_short(a.with_benefit_below(a.posterior), current_criterion(a, index))) == 1
            )
            words, compared, criterion = "For futility", "is below" if holds else "is not below", "rule for futility"
        else:
            holds = (
                self._exact(lambda a: success(a.with_benefit_below(a.posterior), [current_criterion(a, index)])) == 1
            )
            words, compared, criterion = self._tail_words, "exceeds" if holds else "does not exceed", "criterion"
        verdict = f"This {compared} {required:.12g}, so the {criterion} is {'met' if holds else 'not met'}."
        self.sheet.line(words, *sides, _apart(value, required), after=verdict)
        return holds

    def decision(self, place: Place) -> None:
        self.sheet.block("The decision")
        if not place.look:
            why = "until the look is named" if place.near else "between looks"
            self.sheet.say("Decision", f"There is none {why}.")
            return
        if not self.rule.success:
            self.sheet.say("Success", "This look cannot stop the trial for success.")
        met = [self._judge(index) for index in range(len(self.rule.success))]
        is_futile = bool(self.rule.futility) and self._judge(len(met))
        words = decision_in_words(place.look >= len(self.layout.looks), bool(met) and all(met), is_futile)
        self.sheet.say("Decision", f"So {words}.")

    def just_met(self) -> None:
        self.sheet.block("The rule at that boundary")
        for index, bar in enumerate(self.rule.success):
            sides, value = self._judged_probability(index)
            asked = f"The rule asks for more than {float(bar.probability):.12g}."
            self.sheet.line(self._tail_words, *sides, number(value), after=asked)

    def to_the_hazard_ratio(self, trial_heading: str) -> None:
        self._normal(trial_heading, self.trial, "y", "")
        self.sheet.step("Threshold, as a log", r"\theta^{\ast}", self.analysis.threshold)
        self.sources()
        components = self.components()
        self.updates(components)
        if len(components) > 1:
            self.weights(components)
        self.result(components)


def _apart(value: float, mark: float) -> str:
    """With the digits that tell it from the mark."""
    enough = (n for n in range(DIGITS, _MOST_DECISION_DIGITS) if number(value, n) != number(mark, n))
    return number(value, next(enough, DIGITS))


def _written_out(items: Sequence[Item]) -> Sequence[Item]:
    return items if len(items) <= _MOST_WRITTEN_OUT else items[:1]


def _chance(symbol: str, value: float) -> str:
    """As the report's tables have it, never rounded up to 1."""
    shown = probability(value) if value >= 0.999 else number(value)
    return f"{symbol} {shown}" if shown.startswith(">") else f"{symbol} = {shown}"


def _error_rates(sheet: Worksheet, case: Case, value: Callable[[str], float]) -> None:
    """Of a design. With looks, the recursion is stated, since its numbers are a grid."""
    sign = "-" if case.values.get("benefit", BELOW) == ABOVE else ""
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
        sheet.table("Each look's boundaries, found in the same way", ["c_k", "f_k"], boundaries)
        bridge = r"\mathcal{N}\left(x;\,y,\,v_k - v_{k+1}\right)"
        sheet.line(
            "Chance of reaching a look, given its estimate y",
            "g_{k+1}(y)",
            rf"\int_{{c_k}}^{{f_k}} g_k(x)\,{bridge}\,dx"
            if not sign
            else rf"\int_{{f_k}}^{{c_k}} g_k(x)\,{bridge}\,dx",
            after="The first look is always reached.",
        )
        beyond = r"\int_{c_k}^{\infty}" if sign else r"\int_{-\infty}^{c_k}"
        sheet.line(
            "At a true effect θ",
            r"\pi(\theta)",
            rf"\sum_k {beyond} g_k(y)\,\mathcal{{N}}\left(y;\,\theta,\,v_k\right)dy",
        )
    null = at_first_precision(lambda ops: null_hr(case.analysis(ops)))
    ignoring = "Futility stops are ignored." * (len(case.layout.looks) > 1)
    sheet.line("Type I error", _chance(rf"\pi(\ln {number(null)})", value("type_1_error")), after=ignoring)
    if "true_hr" in case.values:
        sheet.line("Power", _chance(rf"\pi(\ln {number(float(case.values['true_hr']))})", value("power")))


def _outlook(sheet: Worksheet, case: Case, value: Callable[[str], float]) -> None:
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
            rf"C(\ln {number(float(case.values['true_hr']))})",
            number(value("conditional_power")),
        )
    under = "The density is the design prior's, updated by these data." * case.layout.has_design_prior
    sheet.line(
        "Predictive probability",
        r"\int C(\theta)\,p(\theta \mid y)\,d\theta",
        number(value("predictive_success")),
        after=under,
    )


def working_html(model: str, inputs: Mapping[str, object], study_labels: Sequence[str] = ()) -> Markup:
    """Before the trial has a result, the working is that of the estimate at which the final analysis just succeeds."""
    case = Case.read(model, inputs)
    given = {name: x for name, x in inputs.items() if x is not None}

    def value(name: str) -> float:
        return float(evaluate_arrays(model, name, **given)[name])  # Five digits of an integral need no exact path.

    if case.layout.has_estimate:
        working = _Working(case, given, study_labels)
        place = at_first_precision(lambda ops: case.analysis(ops).place)
        goes_on = place.passed < len(case.layout.looks) and not place.near
        working.to_the_hazard_ratio("The trial so far" if goes_on else "The trial")
        working.decision(place)
        if goes_on:
            try:
                _outlook(working.sheet, case, value)
            except LoghrError as error:
                working.sheet.say("Not established", str(error))
        return working.sheet.html()
    if math.isnan(boundary := value("critical_loghr")):
        return Markup("<p>The final analysis cannot stop for success, so it has no boundary to work out.</p>")
    last = case.layout.looks[-1:]
    size = {
        f"trial_{part}": given[name] for j in last for part in ("events", "se") if (name := f"look_{part}{j}") in given
    }
    at_boundary = {name: x for name, x in given.items() if not (size and name in TRIAL.spread_names())} | size
    working = _Working(Case.read(model, at_boundary | {"trial_loghr": boundary}), at_boundary, study_labels)
    working.sheet.name("y", working.trial.mean)
    working.sheet.block("The boundary of the final analysis")
    working.sheet.line(
        "The estimate that just succeeds",
        "y",
        number(boundary),
        after="It is found by search; the steps below confirm it.",
    )
    working.to_the_hazard_ratio("The trial at its final analysis")
    working.just_met()
    _error_rates(working.sheet, case, value)
    return working.sheet.html()
