"""The working from the inputs as given to the posterior hazard ratio and its limits.

Each formula is printed from the recorded calculation. Sums and integrals are written with their signs, and the
posterior weights by Bayes' rule, not as the logarithms in which the engine keeps them from underflow.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..engine.continuum import Continuum
from ..engine.meta_analysis import KnownHeterogeneity
from ..engine.mixture import ABOVE, BELOW
from ..engine.parts import Flat, Normal, Part
from ..errors import PrecisionError
from ..files.analysis_sources import Panel
from ..formulas.notation import short_form
from ..formulas.printer import Latex
from ..generated import kernels
from ..numeric.numerals import chosen
from ..numeric.ops import Num
from ..numeric.settle import at_first_precision
from ..recording.recorder import Recorder
from ..spec.analysis import Analysis
from ..spec.declaring import Output
from ..spec.forms import HISTORY, OVERALL, STUDY
from ..spec.inputs import DEFAULTS
from ..spec.selection import find_output
from .stated_rules import current_rule
from .subjects import Row
from .typesetting import latex_number
from .working_elicitation import write_fit, write_pool
from .worksheet import Worksheet

_MOST_WRITTEN_OUT = 3
"""With more components or studies, the first is written out and all are tabulated."""
_BOUNDARY_NOISE = 1e-9
"""In se. The boundary may put a limit at 0, which its own rounding error then misses by less than this."""
Item = TypeVar("Item")


class _Component(NamedTuple):
    heading: str
    subscript: str
    prior: Part
    posterior: Part


class PosteriorSteps:
    """Records the calculation once, and writes its steps on `sheet`."""

    def __init__(
        self, row: Row, given: Mapping[str, object], study_labels: Sequence[str], panel: Panel | None, *, is_real: bool
    ) -> None:
        """`is_real` says that the estimate is the trial's own, and not a boundary that the array path has found."""
        case = self.case = row.case
        self.row, self.layout, self.panel, self.is_real = row, case.layout, panel, is_real
        self.is_discounted = "discount_j" in self.layout.model.inputs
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
        return self.value(find_output(name).compute, find_output(name).is_searched(self.layout))

    def value(self, compute: Callable[[Analysis], Num | None], searched: bool = False) -> float:
        """NaN where it is "none", or cannot be established; the rest of the working still stands."""
        try:
            if self.layout.continuous and not self.is_real:
                return self.row.values(Output("step", "", compute, searched=searched))[0]
            value = self.case.settle(compute, searched=searched)
        except PrecisionError:
            value = None
        return float("nan") if value is None else float(value)

    def _normal(self, heading: str, normal: Normal, centre: str, index: str) -> None:
        below = f"_{{{index}}}" if index else ""
        self.sheet.block(heading)
        for moment in (normal.mean, normal.var):  # So that all its inputs are introduced together.
            self.sheet.symbol(moment)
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
            if self.is_discounted:
                self.sheet.step("Discount", f"a_{{{j[1:]}}}", analysis["discount" + j])
        if len(studies) > _MOST_WRITTEN_OUT:
            self.sheet.block("All the studies")
            rows = [(label, [float(s.mean), float(s.var)]) for label, s in zip(self.labels, studies, strict=False)]
            for j, (_, row) in zip(self.layout.groups, rows, strict=True) if self.is_discounted else ():
                row.append(float(analysis["discount" + j]))
            self.sheet.table("In the same way", ["y_j", "v_j", *["a_j"] * self.is_discounted], rows)
        if self.layout.judgements > 2:
            write_fit(self.sheet, analysis)
        elif self.panel and not self.layout.judgements:
            write_pool(self.sheet, analysis, self.panel)

    def _discounted(self, prior: Normal) -> None:
        self.sheet.step("Prior variance", "v_{0}", prior.var, r"\left(\sum_j \frac{a_j}{v_j}\right)^{-1}")
        self.sheet.step("Prior mean", "m_{0}", prior.mean, r"v_{0}\sum_j \frac{a_j\,y_j}{v_j}")

    def _meta_analysis(self, heterogeneity: Num) -> Normal:
        """The new trial's effect, at one between-study sd."""
        sheet, analysis = self.sheet, self.analysis
        overall, studies = analysis.read(OVERALL), [analysis.read(STUDY, j) for j in self.layout.groups]
        known = KnownHeterogeneity(self.ops, overall, heterogeneity, studies)
        effect, total_var = known.meta_analysis.overall, f"v_j + {{{sheet.symbol(heterogeneity)}}}^2"
        precision, weighted = rf"\sum_j \frac{{1}}{{{total_var}}}", rf"\sum_j \frac{{y_j}}{{{total_var}}}"
        if math.isfinite(float(overall.var)):
            precision = rf"\frac{{1}}{{{sheet.symbol(overall.var)}}} + {precision}"
            weighted = rf"\frac{{{sheet.symbol(overall.mean)}}}{{{sheet.symbol(overall.var)}}} + {weighted}"
        sheet.step("Variance of the overall effect", r"\hat v", effect.var, rf"\left({precision}\right)^{{-1}}")
        sheet.step("Its mean", r"\hat\mu", effect.mean, rf"\hat v\left({weighted}\right)")
        assert known.only_normal
        return known.only_normal

    def _at_hyperparameter(self, part: Continuum) -> Normal:
        value, family = self.ops.inputs[self._hyperparameter], part.family
        self.sheet.name(Latex().letter(short_form(self._hyperparameter)[0]).text, value)
        words = "Shown at its posterior median. The results below integrate over all its values."
        self.sheet.line(
            self._hyperparameter.replace("_", " ").capitalize(),
            self.sheet.symbol(value),
            latex_number(float(value)),
            after=words,
        )
        names = [name for form in self.layout.model.forms if form is not HISTORY for name in form.names()]
        stated = [name for name in names if name in self.layout.given and not name.startswith("overall")]
        settings = "; ".join(f"{name.replace('_', ' ')} {chosen(float(self.case.values[name]), 10)}" for name in stated)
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
        names = [one.name for one in self.panel.experts] if self.panel else [f"Component {j + 1}" for j in range(count)]
        own = own or [(name, str(j)) for j, name in enumerate(names, 1)]
        named = zip(own + [("The vague part", "V")] * robust, parts, self.posterior.parts, strict=True)
        return [_Component(heading, index, prior, posterior) for (heading, index), prior, posterior in named]

    @property
    def tail_words(self) -> str:
        return f"Probability {'below' if self.side == BELOW else 'above'} the threshold"

    def _tail(self, part: Part) -> Num:
        return part.tail(self.analysis.threshold, self.side)

    def _evidence(self, prior: Normal) -> Num:
        return prior.predictive(self.trial.var).expect(kernels.normal_density, self.trial.mean)

    def _update(self, prior: Normal, index: str, of: str = "") -> None:
        """`of` is the hyperparameter in brackets, where there is one."""
        sheet, posterior = self.sheet, prior.update(self.trial)
        for moment in (prior.mean, prior.var):
            sheet.symbol(moment)
        sheet.step("Prior mean", f"m_{{{index}}}{of}", prior.mean)
        self._variance("Prior variance", f"v_{{{index}}}{of}", prior.var)
        sheet.step("Posterior mean", f"M_{{{index}}}{of}", posterior.mean)
        sheet.step("Posterior variance", f"V_{{{index}}}{of}", posterior.var)
        if of or len(self.posterior.prior.proper) > 1:
            self.evidences[index] = float(self.ops.term_of(self._evidence(prior)))
            sheet.step("Predictive density of the estimate", f"e_{{{index}}}{of}", self._evidence(prior))
        sheet.step(self.tail_words, f"P_{{{index}}}{of}", self._tail(posterior))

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
        evidence = self.evidences[index] = self.value(
            lambda a: a.ops.exp(a.informative.update(a.posterior.estimate).log_evidence)
        )
        sheet.line(
            "Predictive density, integrated",
            f"e_{index}",
            rf"\int e_{index}({unknown})\,{before}\,d{unknown}",
            latex_number(evidence),
        )
        after = rf"\frac{{e_{index}({unknown})\,{before}}}{{e_{index}}}\,d{unknown}"
        mean = self.value(lambda a: a.posterior.parts[0].mean)
        tail = self.value(lambda a: a.posterior.parts[0].tail(a.threshold, self.side))
        for words, letter, value in (("Posterior mean", "M", mean), (self.tail_words, "P", tail)):
            integral = rf"\int {letter}_{index}({unknown})\,{after}"
            sheet.line(f"{words}, integrated", f"{letter}_{index}", integral, latex_number(value))

    def updates(self, components: Sequence[_Component]) -> None:
        sheet, informative = self.sheet, len(components) - self.layout.robust
        for component in [*_written_out(components[:informative]), *components[informative:]]:
            sheet.block(component.heading)
            if isinstance(component.prior, Continuum):
                self._integrals(component)
            elif isinstance(component.prior, Normal):
                if component.subscript == "0" and self.is_discounted:
                    self._discounted(component.prior)
                elif component.subscript == "0" and self.layout.studies:
                    self._meta_analysis(self.analysis["heterogeneity"])
                self._update(component.prior, component.subscript)
            else:
                sheet.say("Prior", "Flat, so its posterior is the trial's own estimate and variance.")
                sheet.step(self.tail_words, f"P_{{{component.subscript}}}", self._tail(component.posterior))

    def weights(self, components: Sequence[_Component]) -> None:
        sheet, prior = self.sheet, self.posterior.prior
        sheet.block("The weights of the parts")
        exact = [self.value(lambda a, j=j: a.posterior.weights.values[j]) for j in range(len(components))]  # type: ignore[misc]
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
            sheet.table("In the same way", ["w_j", "M_j", "V_j", "P_j", "W_j"], rows)
            return
        masses = {
            one.subscript: rf"{latex_number(float(weight))}\times {latex_number(self.evidences[one.subscript])}"
            for one, weight in zip(components, prior.weights.values, strict=True)
            if one.subscript in self.evidences
        }
        for (heading, index, _, _), weight in zip(components, prior.weights.values, strict=True):
            sheet.step(f"{heading}, before the trial", f"w_{index}", weight)
        total = " + ".join(masses.values())
        if len(masses) > 2:  # A fraction cannot break across lines, so a long sum has a line of its own.
            pairs = zip(components, prior.weights.values, strict=True)
            summed = latex_number(sum(float(weight) * self.evidences.get(one.subscript, 0) for one, weight in pairs))
            sheet.line("Predictive density in all", r"\sum_k w_k\,e_k", total, summed)
            total = summed
        for (heading, index, part, _), weight, after in zip(components, prior.weights.values, exact, strict=True):
            sides = []
            if index in masses and len(prior.proper) > 1:
                formula = bayes.format(index).replace(f"w_{index}", sheet.symbol(weight), 1)
                sides = [formula, rf"\frac{{{masses[index]}}}{{{total}}}"]
            note = "A flat part predicts nothing." if isinstance(part, Flat) else ""
            sheet.line(f"{heading}, after it", f"W_{index}", *sides, latex_number(after), after=note)

    def result(self, components: Sequence[_Component]) -> None:
        sheet, ops, only = self.sheet, self.ops, self.posterior.only_normal
        sheet.block("The hazard ratio")
        outside = kernels.central_tail(ops, self.analysis["level"])
        sheet.step("Probability beyond each limit", "q", outside)
        if not only:
            own = r"\Phi\left(\frac{x - M_k}{\sqrt{V_k}}\right)"
            integrated = "For the continuous part, its term is integrated as above." if self.layout.continuous else ""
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
            log = self._output(name)
            if not self.is_real and abs(log) < _BOUNDARY_NOISE * float(self.trial.sd):
                log = 0
            values = rf"\exp({latex_number(log)})", latex_number(self._output(f"hr_{name}"))
            sheet.line(words, rf"\exp{Latex().bracketed(inside)}", *values)

    def to_the_hazard_ratio(self, trial_heading: str) -> None:
        self._normal(trial_heading, self.trial, "y", "")
        self.sheet.step("Threshold, as a log", r"\theta^{\ast}", self.analysis.threshold)
        self.sources()
        components = self.components()
        self.updates(components)
        if len(components) > 1:
            self.weights(components)
        self.result(components)


def _written_out(items: Sequence[Item]) -> Sequence[Item]:
    return items if len(items) <= _MOST_WRITTEN_OUT else items[:1]
