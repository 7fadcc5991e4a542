"""Everything that the report says of each prior. Numbers in tables are exact; curves come from the array path."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..engine.continuum import Continuum
from ..engine.mixture import ABOVE, BELOW, Mixture
from ..errors import PrecisionError, UndefinedError, within
from ..evaluation.arrays import evaluate_arrays
from ..evaluation.exact import Case
from ..files.analysis_file import NO_BORROWING, POOLING, Plan, Prior
from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.given import Exact, Given
from ..numeric.ops import Ops
from ..numeric.settle import at_first_precision
from ..numeric.wide import Array
from ..objects.drawing import power_range
from ..objects.priors import no_borrowing
from ..recording.working import Worked, working
from ..spec.analysis import Analysis
from ..spec.forms import CRITERION, HISTORY, TRIAL
from ..spec.selection import applicable, find_output

_CURVE_POINTS = 101
_LEFT_OUT = (
    "log_",
    "shortest_",
    "shrunk_",
    "mode",
    "density",
    "ess_",
    "bias",
    "mse",
    "coverage",
    "average_",
    "calibrated_",
)
_SIZES = "ess_moment", "ess_elir", "ess_morita"

Curve = tuple[Array, Array]
Working = tuple[list[Worked], list[dict[str, float]], tuple[str, float] | None]


class Criterion(NamedTuple):
    threshold_hr: float
    success_prob: float
    benefit_is_above: bool

    @property
    def output(self) -> str:
        """The output that it judges."""
        return "prob_above" if self.benefit_is_above else "prob_below"

    @property
    def probability(self) -> str:
        return f"P(HR {'>' if self.benefit_is_above else '<'} {self.threshold_hr:.12g})"

    def __str__(self) -> str:
        return f"{self.probability} > {self.success_prob:.12g}"


class Sweep(NamedTuple):
    over: str
    points: Array
    curves: dict[Criterion, Array]
    """The probability that each criterion judges, at those points."""
    chosen: float
    tipping: float | None
    has_tipping: bool
    """Whether a tipping point is solved for along this input."""

    def crossings(self) -> list[float]:
        """Roughly where the decision of the whole rule changes, other than at the tipping point."""
        points = self.points
        margins = np.min([curve - criterion.success_prob for criterion, curve in self.curves.items()], axis=0)
        cells = [(points[i], points[i + 1], margins[i], margins[i + 1]) for i in np.flatnonzero(np.diff(margins > 0))]
        return [
            low + (high - low) * a / (a - b) for low, high, a, b in cells if not low <= (self.tipping or -1) <= high
        ]


@dataclass
class Finding:
    prior: Prior
    is_reference: bool
    rule: list[Criterion]
    """The criterion of the settings, then this prior's further ones."""
    unit_sd: float
    values: dict[str, Any]
    """The outputs that are defined; the sample sizes are the prior's."""
    shapes: dict[str, Mixture]
    """Prior, likelihood and posterior in floats."""
    power: Curve
    borrowing: Curve | None
    sweeps: list[Sweep]
    working: list[Worked]
    components: list[dict[str, float]]
    at_hyperparameter: tuple[str, float] | None
    """For a continuous prior: the value at which the working is shown."""

    @property
    def repeats_reference(self) -> bool:
        """Whether it is a reference again under another rule, which changes only its design outputs."""
        return self.is_reference and self.prior.name not in (NO_BORROWING, POOLING)


def _defined(case: Case, names: list[str]) -> dict[str, Any]:
    values = {}
    for name in names:
        with suppress(UndefinedError, PrecisionError):
            values[name] = case.value(find_output(name))
    return values


def _without_trial(inputs: Mapping[str, Given]) -> dict[str, Given]:
    return {name: value for name, value in inputs.items() if name not in TRIAL.names()}


def _sizes(prior: Prior) -> dict[str, Any]:
    inputs = _without_trial(prior.inputs)
    case = Case.read(prior.model, inputs)
    if not case.layout.continuous:
        return _defined(case, list(_SIZES))
    # A double integral to 16 digits would take longer than all the rest, and the page prints four.
    return _defined(case, ["ess_moment"]) | {
        "ess_elir": float(evaluate_arrays(prior.model, "ess_elir", **inputs)["ess_elir"])
    }


def _curve(prior: Prior, output: str, over: str, points: Array, inputs: Mapping[str, Given]) -> Array:
    return evaluate_arrays(prior.model, output, **{**inputs, over: points})[output]


def _sweeps(prior: Prior, case: Case, rule: list[Criterion], values: Mapping[str, Any]) -> list[Sweep]:
    sweeps = []
    for over, tipping in (
        ("borrow_weight", "tipping_weight"),
        ("precision", "tipping_precision"),
        ("discount", ""),
        ("link_scale", ""),
        ("heterogeneity_scale", ""),
        ("heterogeneity_max", ""),
        ("heterogeneity", ""),
        ("log_heterogeneity_mean", ""),
        ("precision_rate", ""),
    ):
        if over not in prior.inputs:
            continue
        chosen, point = float(case.values[over]), values.get(tipping)
        if over in ("borrow_weight", "discount"):
            points = np.linspace(0, 1, _CURVE_POINTS)
        elif over == "heterogeneity":
            points = np.linspace(0, max(1, 2 * chosen), _CURVE_POINTS)
        elif over == "log_heterogeneity_mean":
            points = np.linspace(max(chosen - 2.5, -50), min(chosen + 2.5, 50), _CURVE_POINTS)
        else:
            marks = [mark for mark in (chosen, point) if mark and math.isfinite(mark)] or [100.0]
            reach = 1000 if over == "precision" else 10
            points = np.geomspace(max(min(marks) / reach, 1e-10), min(max(marks) * reach, 1e10), _CURVE_POINTS)
        curves = {
            each: _curve(prior, each.output, over, points, prior.inputs | {"threshold_hr": each.threshold_hr})
            for each in rule
        }
        if over == "log_heterogeneity_mean":  # Readers think in the between-study sd, of which this is the median.
            sweeps.append(Sweep(f"exp({over})", np.exp(points), curves, math.exp(chosen), None, False))
        else:
            sweeps.append(Sweep(over, points, curves, chosen, point, tipping in values))
    return sweeps


def _summarise(side: int, analysis: Analysis) -> object:
    assert analysis.estimate
    posterior = analysis.prior.update(analysis.estimate)
    return posterior.var, posterior.tail(analysis.threshold, side)


def _working(case: Case, side: int) -> Working:
    """The real calculation's kernel calls, and each component's weight, mean, spread and tail."""

    def worked(ops: Ops) -> Working:
        analysis = Analysis(case.layout, case.values, ops)
        posterior, offset, at = analysis.posterior, 0.0, None
        if isinstance(part := posterior.parts[0], Continuum):
            peak = part.converted(ARRAYS).measure.peak
            offset, at = (
                float(np.asarray(peak.offset)[0]),
                (part.family.hyperparameter, float(np.asarray(peak.value)[0])),
            )
        calls = working(case, partial(_summarise, side), offset)
        components = [
            {
                "weight": float(w),
                "mean": float(p.mean),
                "spread": float(kernels.spread_about(ops, p.mean, p.var, posterior.mean)),
                "prob": float(p.tail(analysis.threshold, side)),
            }
            for w, p in posterior.terms
        ]
        return calls, components, at

    return at_first_precision(worked)


def _finding(plan: Plan, prior: Prior, is_reference: bool) -> Finding:
    case = Case.read(prior.model, prior.inputs)
    values = _defined(case, [o.name for o in applicable(case.layout) if not o.name.startswith(_LEFT_OUT)])
    analysis = at_first_precision(case.analysis)
    estimate, se = plan.trial.estimate.loghr(), plan.trial.estimate.se()
    shapes = at_first_precision(
        lambda _: {
            name: mixture.converted(ARRAYS)
            for name, mixture in (
                ("Prior", analysis.prior),
                ("Likelihood", Mixture.of(analysis.posterior.estimate)),
                ("Posterior", analysis.posterior),
            )
            if mixture.is_proper
        }
    )
    design = _without_trial(prior.inputs) | {"trial_se": se}
    above = plan.benefit_is_above
    rule = [
        Criterion(float(analysis["threshold_hr" + j]), float(analysis["success_prob" + j]), above)
        for j in ("", *case.layout.further_criteria)
    ]
    ratios = np.geomspace(*power_range(se, [criterion.threshold_hr for criterion in rule], above), _CURVE_POINTS)
    borrowing = None
    if case.layout.robust:
        estimates = np.linspace(min(estimate, 0) - 1.2, max(estimate, 0) + 1.2, _CURVE_POINTS)
        borrowing = np.exp(estimates), _curve(prior, "borrow_prob", "trial_loghr", estimates, design)
    power = ratios, _curve(prior, "power", "true_hr", ratios, design)
    sweeps = [] if is_reference else _sweeps(prior, case, rule, values)
    values |= _sizes(prior)
    unit_sd = float(analysis["unit_sd"])
    steps = _working(case, ABOVE if above else BELOW)
    return Finding(prior, is_reference, rule, unit_sd, values, shapes, power, borrowing, sweeps, *steps)


def _references(plan: Plan) -> list[Prior]:
    shared = plan.trial.estimate.as_inputs(TRIAL) | plan.settings
    references = [Prior(NO_BORROWING, "no-borrowing", {}, shared)]
    histories: list[dict[str, Given]]
    if plan.past:
        pooled = no_borrowing()
        for source in plan.past:
            pooled = pooled.update(source.estimate)
        histories = [{"hist_mean": pooled.mean(digits=30), "hist_var": pooled.var(digits=30)}]
    else:
        histories = [own for p in plan.priors if (own := {n: p.own[n] for n in HISTORY.names() if n in p.own})]
    if histories and all(history == histories[0] for history in histories):
        own = histories[0] | {"precision": "inf"}
        references.append(Prior(POOLING, "commensurate", own, own | shared))
    return references


def _references_for_each_rule(plan: Plan) -> list[Prior]:
    """Each prior is compared with references that follow its own rule. Those of the simplest rule come first."""
    rules: dict[frozenset[tuple[Exact, ...]], tuple[str, dict[str, Given]]] = {}
    for prior in plan.priors:
        case = Case.read(prior.model, prior.inputs)
        pairs = [[form.name + j for form in CRITERION] for j in case.layout.further_criteria]
        further = frozenset(tuple(case.values[name] for name in pair) for pair in pairs)
        rules.setdefault(further, (prior.name, {name: prior.inputs[name] for pair in pairs for name in pair}))
    usual, references = _references(plan), []
    for place, further in enumerate(sorted(rules, key=len)):
        owner, criteria = rules[further]
        suffix = f", by the rule of {owner}" if place else ""
        references += [Prior(r.name + suffix, r.model, r.own | criteria, r.inputs | criteria) for r in usual]
    return references


def findings_of(plan: Plan, advance: Callable[[int], object] = int) -> list[Finding]:
    """No borrowing, pooling where there is one history, and then each of the plan's priors."""
    findings = [_finding(plan, prior, True) for prior in _references_for_each_rule(plan)]
    for prior in plan.priors:
        with within(prior.name):
            findings.append(_finding(plan, prior, False))
        advance(1)
    return findings
