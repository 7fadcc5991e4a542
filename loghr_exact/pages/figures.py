"""What each figure shows. The report and the `plot_` functions both draw these."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure

from ..engine import quantiles
from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..errors import NotApplicableError
from ..numeric.numerals import chosen, number, percent
from ..numeric.wide import Array
from ..objects import drawing
from ..objects.canvas import Guide
from ..objects.drawing import NO_EFFECT, WIDEST_LOG_HR, Curve, Interval, Panel, chart
from ..spec.analysis import Analysis
from ..spec.declaring import Output
from ..spec.outputs import of_studies, studies_of
from .prose import listed
from .scans import Scan
from .stated_rules import SPENT_BAR, Bar, judged_limit
from .subjects import Row, Subject

Pick = Callable[[Analysis], Mixture]

TRUE_HR = "True hazard ratio (log scale)"
MOST_STUDIES = 20
"""More would not fit on a page."""
_FARTHEST_BOUNDARY = 5
_POINTS, _POINTS_OF_AN_INTEGRAL = 61, 31
_CHARACTERISTICS = {
    "power": "Probability of success",
    "expected_events": "Expected events",
    "bias": "Bias, in log hazard ratio",
    "coverage": "Coverage",
}


def _marks(words: str, places: Iterable[float]) -> tuple[list[float], str]:
    distinct = sorted(set(places))
    return distinct, words + listed(chosen(place, 6) for place in distinct) if distinct else ""


def _thresholds_of(bars: Iterable[Bar]) -> Guide:
    places = {bar.threshold_hr for bar in bars}
    return Guide(*_marks(f"Threshold{'s' if len(places) > 1 else ''}: HR ", places), "threshold")


def thresholds(subjects: Iterable[Subject]) -> Guide:
    """Those of the criteria for success."""
    return _thresholds_of(bar for subject in subjects for bar in subject.criteria)


def _level(subject: Subject) -> str:
    return percent(subject.setting("level"))


def _ratios(logs: Iterable[float], count: int) -> Array:
    ends = np.clip(list(logs), -WIDEST_LOG_HR, WIDEST_LOG_HR)
    return np.exp(np.linspace(ends.min(), ends.max(), count))


def _around_history(subject: Subject, se: float, reach: float) -> list[float]:
    """Log hazard ratios so many predictive sds from the informative prior. A very wide one counts as narrower."""
    if not subject.read(lambda a: a.informative.is_proper):
        return []
    mean, sd = subject.read(lambda a: _mean_and_sd(a.informative.outline[0]))
    return [mean + side * reach * min(math.hypot(se, min(sd, 2 * se)), 1) for side in (-1, 1)]


def _mean_and_sd(normal: Normal) -> tuple[float, float]:
    return float(normal.mean), float(normal.sd)


def _judged_limits(subject: Subject) -> dict[Bar, Output]:
    return {bar: judged_limit(index) for index, bar in enumerate(subject.rule.bars)}


def _limit_in_words(bar: Bar) -> str:
    end, share = "lower" if bar.benefit_is_above else "upper", percent(float(bar.probability))
    if bar.spent_digits:
        return f"One-sided {end} limit at this look's bar, which the rule compares with {chosen(bar.threshold_hr, 6)}"
    rule = "the rule for futility" if bar.is_futility else "the rule"
    return f"One-sided {share} {end} limit, which {rule} compares with {chosen(bar.threshold_hr, 6)}"


def forest(rows: Sequence[Subject], *, marks_rule: bool = True) -> Figure:
    """Where a bar of the current rule is not that of the interval, its limit is marked: the interval would mislead."""

    def interval(row: Subject) -> Interval:
        end = (1 + row.setting("level")) / 2
        every = _judged_limits(row) if marks_rule else {}
        limits = {bar: limit for bar, limit in every.items() if not math.isclose(float(bar.probability), end)}
        median, lower, upper, *judged = row.values("hr_median", "hr_lower", "hr_upper", *limits.values())
        return Interval(median, lower, upper, marks=list(zip(map(_limit_in_words, limits), judged, strict=True)))

    heading = f"Median ({_level(rows[0])} interval)"
    guides = [_thresholds_of(bar for row in rows for bar in row.rule.bars)] if marks_rule else []
    return drawing.forest_figure([(row.name, [interval(row)]) for row in rows], heading, guides)


def densities(row: Subject) -> Figure:
    shown = {"Prior": row.in_floats(lambda a: a.prior)} if row.read(lambda a: a.prior.is_proper) else {}
    if row.layout.has_estimate:
        shown = {"Posterior": row.in_floats(lambda a: a.posterior), **shown}
        shown["Likelihood of the trial"] = row.in_floats(lambda a: Mixture.of(_estimate(a)))
    return drawing.density_figure(shown, [thresholds([row])])


def _estimate(analysis: Analysis) -> Normal:
    assert analysis.estimate
    return analysis.estimate


def borrowing(rows: Sequence[Row]) -> Figure:
    """Had the trial shown another estimate."""
    observed, se = rows[0].read(lambda a: _mean_and_sd(_estimate(a)))
    ends = [observed - min(se, 1), observed + min(se, 1), *(end for row in rows for end in _around_history(row, se, 5))]
    ratios = _ratios(ends, _POINTS)
    others = [row.without("trial_", "look_", "spending", trial_se=se, trial_hr=1) for row in rows]
    curves = [Curve(row.name, ratios, row.curves("borrow_prob", trial_hr=ratios)[0]) for row in others]
    seen = math.exp(np.clip(observed, -WIDEST_LOG_HR, WIDEST_LOG_HR))
    return chart(
        [Panel("Borrowing probability", curves, limits=(-0.02, 1.02))],
        "Hazard ratio that the trial might have shown (log scale)",
        [Guide([seen], f"Observed: HR {number(seen, 3)}", "chosen")],
    )


def _interval(subject: Subject, find: Pick, kind: drawing.IntervalKind, key: str) -> Interval:
    """Of the distribution that `find` takes from the analysis."""
    found: dict[Analysis, Mixture] = {}

    def once(analysis: Analysis) -> Mixture:
        return found.get(analysis) or found.setdefault(analysis, find(analysis))

    logs = subject.values(
        Output("median", "", lambda a: quantiles.median(once(a))),
        Output("lower", "", lambda a: quantiles.lower(once(a), a["level"])),
        Output("upper", "", lambda a: quantiles.upper(once(a), a["level"])),
    )
    with np.errstate(over="ignore"):
        median, lower, upper = np.exp(logs)
    return Interval(median, lower, upper, kind, key)


def studies(row: Subject, labels: Sequence[str], *, marks_rule: bool = True) -> Figure:
    """Each study alone and shrunken, the overall effect and the MAP prior; and the trial, if it has an estimate."""
    own, has_trial = "Estimate from its own data", row.layout.has_estimate
    shrunken = "Shrunken by all studies" + (" and the trial" if has_trial else "")

    def study(index: int) -> tuple[str, list[Interval]]:
        alone = _interval(row, lambda a: Mixture.of(studies_of(a)[index]), "estimate", own)
        return labels[index], [alone, _interval(row, lambda a: of_studies(a, index), "posterior", shrunken)]

    def summary(name: str, find: Pick) -> tuple[str, list[Interval]]:
        return name, [_interval(row, find, "summary", "")]

    variances = row.read(lambda a: [float(normal.var) for normal in studies_of(a)])
    rows = [study(index) for index in sorted(np.argsort(variances, kind="stable")[:MOST_STUDIES].tolist())]
    if len(labels) > MOST_STUDIES:
        rows.append((f"and {len(labels) - MOST_STUDIES} less precise, not drawn", []))
    if has_trial:
        alone = _interval(row, lambda a: Mixture.of(_estimate(a)), "estimate", own)
        borrowed = _interval(row, lambda a: a.informative.update(_estimate(a)), "posterior", shrunken)
        rows.append(("This trial" + (", without the vague part" if row.layout.robust else ""), [alone, borrowed]))
    rows += [
        summary("Overall effect", of_studies),
        summary("MAP prior" + (", before the trial" if has_trial else ""), lambda a: a.informative),
    ]
    if row.layout.robust:
        rows.append(summary("MAP prior with its vague part", lambda a: a.prior))
    return drawing.forest_figure(rows, f"Median ({_level(row)} interval)", [thresholds([row])] if marks_rule else [])


def _chosen(value: float) -> Guide:
    return Guide(*_marks("Chosen: ", [value]), "chosen")


def _tipping_points(scan: Scan) -> Guide:
    return Guide(scan.tipping_points, f"Tipping point{'s' if len(scan.tipping_points) > 1 else ''}", "tipping")


def tipping(scan: Scan, *, marks_chosen: bool = True) -> Figure:
    """The posterior against the weight of the informative part."""
    row, limits = scan.subject, _judged_limits(scan.subject)
    # The posterior moves fastest near the ends, so the points crowd there.
    count = _POINTS_OF_AN_INTEGRAL if row.layout.continuous else _POINTS
    weights = np.union1d(np.sin(np.linspace(0, np.pi / 2, count)) ** 2, scan.tipping_points)
    median, lower, upper, *judged = row.curves(
        "hr_median", "hr_lower", "hr_upper", *limits.values(), borrow_weight=weights
    )
    curves = [Curve("Posterior median", weights, median)]
    curves += [Curve(_limit_in_words(bar), weights, limit) for bar, limit in zip(limits, judged, strict=True)]
    band = drawing.Band(f"{_level(row)} credible interval", weights, lower, upper)
    panel = Panel(drawing.HAZARD_RATIO, curves, [NO_EFFECT, _thresholds_of(limits)], is_log=True, band=band)
    guides = [_chosen(scan.chosen), _tipping_points(scan)] if marks_chosen else [_tipping_points(scan)]
    return chart([panel], scan.words.capitalize(), guides, is_log=False)


def sweep(scan: Scan) -> Figure:
    """The probability that each bar of the rule judges, against one input of the prior."""
    rule, guides = scan.subject.rule, []
    found = {bar.event: curve for bar, curve in zip(rule.bars, scan.probabilities, strict=True)}
    if rule.success and scan.subject.layout.spends:
        found["The bar that spending sets"] = scan.subject.curves(SPENT_BAR, **{scan.over: scan.points})[0]
    elif rule.success:
        needs = f"Success needs {listed(rule.success)}"
        guides.append(Guide([float(bar.probability) for bar in rule.success], needs, "threshold"))
    if rule.futility:
        guides.append(Guide([float(rule.futility.probability)], f"Futility if {rule.futility}", "futility"))
    return chart(
        [Panel("Posterior probability", [Curve(event, scan.points, curve) for event, curve in found.items()], guides)],
        scan.words.capitalize() + (" (log scale)" if scan.is_log else ""),
        [_chosen(scan.chosen), _tipping_points(scan)],
        is_log=scan.is_log,
    )


def _limits_of_boundaries(curves: Sequence[Curve]) -> tuple[float | None, float | None]:
    """A very firm prior has absurd boundaries. They are left off the axis, unless there are no others."""
    ratios = np.concatenate([[1], *(curve.y for curve in curves)])
    seen = ratios[(ratios >= 1 / _FARTHEST_BOUNDARY) & (ratios <= _FARTHEST_BOUNDARY)]
    return (seen.min() / 1.15, seen.max() * 1.15) if 1 < len(seen) < len(ratios) else (None, None)


def boundaries(rows: Sequence[Subject]) -> Figure:
    """One design has both its boundaries in one panel. Several have a panel for success and one for futility.

    The look that the data are at is drawn at the size that it had.
    """
    if not rows:
        raise NotApplicableError("no prior has a design")
    events, now = np.array(rows[0].events), rows[0].look_now
    if now:
        events[now - 1] = rows[0].events_now
    looks = range(1, len(events) + 1)
    good, bad = ("above", "below") if rows[0].benefit_is_above else ("below", "above")
    stops = {"critical": f"Stop for success {good}", "futility": f"Stop for futility {bad}"}
    curves: dict[str, list[Curve]] = {words: [] for words in stops.values()}
    for place, row in enumerate(rows):
        names = [f"current_{stop}_hr" if j == now else f"{stop}_hr_{j}" for stop in stops for j in looks]
        found = np.reshape(row.curves(*names), (2, -1))
        for words, ratios in zip(curves, found, strict=True):
            if (drawn := np.isfinite(ratios) & (ratios > 0)).any():
                own = Curve(row.name, events[drawn], ratios[drawn], place)
                curves[words].append(own if rows[1:] else own._replace(name=words, style=None))
    if rows[0].layout.has_estimate:
        seen = np.exp(np.clip([rows[0].read(lambda a: float(_estimate(a).mean))], -WIDEST_LOG_HR, WIDEST_LOG_HR))
        for of_panel in filter(None, curves.values()):
            of_panel.append(Curve("This trial's estimate", np.array([rows[0].events_now]), seen, max(2, len(rows))))
    panels = [
        Panel(f"{words} this HR", own, [NO_EFFECT], is_log=True, limits=_limits_of_boundaries(own))
        for words, own in curves.items()
        if own
    ]
    if len(rows) == 1 or not panels:
        both = [curve for own in curves.values() for curve in own]
        panels = [Panel("Estimated hazard ratio (log scale)", both, [NO_EFFECT], is_log=True)]
    return chart(panels, "Events", is_log=False, looks=events.round(1).tolist())


def _planned(subjects: Iterable[Subject]) -> list[float]:
    return [subject.setting("true_hr") for subject in subjects if "true_hr" in subject.layout.given]


def true_ratios(subjects: Sequence[Subject], with_drift: bool = False) -> Array:
    """A range in which power rises. Drift needs both sides of the history as well."""
    ends = [math.log(ratio) for ratio in _planned(subjects)]
    for subject in subjects:
        se, towards = min(subject.final_se, 2), 1 if subject.benefit_is_above else -1
        ends += [math.log(bar.threshold_hr) + towards * se * reach for bar in subject.criteria for reach in (-2, 5.5)]
        ends += _around_history(subject, se, 4) if with_drift else []
    return _ratios(ends, _POINTS)


def against_true_hr(designs: Sequence[Subject], output: str, ratios: Array) -> Figure:
    curves = [Curve(design.name, ratios, design.curves(output, true_hr=ratios)[0]) for design in designs]
    level = Guide([designs[0].setting("level")], f"Nominal: {_level(designs[0])}")
    guides = {"bias": [Guide([0])], "coverage": [level], "power": [Guide([0, 1])]}.get(output, [])
    planned = Guide(*_marks("Planned for: HR ", _planned(designs)), "chosen")
    return chart([Panel(_CHARACTERISTICS[output], curves, guides)], TRUE_HR, [thresholds(designs), planned])


def characteristic(rows: Sequence[Row], output: str) -> Figure:
    if not rows:
        raise NotApplicableError("no prior has a design")
    ratios = true_ratios(rows, with_drift=output in ("bias", "coverage"))
    # Each point of the bias is an integral, and its curve is smooth.
    return against_true_hr(rows, output, ratios[::2] if output == "bias" else ratios)
