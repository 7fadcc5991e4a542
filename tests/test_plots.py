"""What the figures show, against the exact path. test_browser.py measures how they look."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import loghr_exact as lx
from loghr_exact.engine.looks import Design
from loghr_exact.objects.canvas import svg
from loghr_exact.pages import figures
from loghr_exact.pages.scans import Scan
from loghr_exact.pages.subjects import Row

VAGUE, TRIAL = lx.Normal(0, sd=2), lx.Estimate(-0.25, se=0.15)
HISTORY = lx.Normal(-0.4, sd=0.1)
STUDIES = [lx.Estimate(-0.6, se=0.1), lx.Estimate(-0.05, se=0.14), lx.Estimate(-0.3, se=0.3)]
ROBUST = {"hist_mean": -0.4, "hist_sd": 0.1, "precision": 100, "borrow_weight": 0.7, "vague_mean": 0, "vague_sd": 2}
FINAL = ROBUST | {"trial_loghr": -0.25, "trial_se": 0.15}


def row(name="prior", model="commensurate", inputs=FINAL, **more):
    return Row(name, model, inputs | more)


def curve(figure, start):
    (line,) = [line for axes in figure.axes for line in axes.lines if line.get_label().startswith(start)]
    return np.asarray(line.get_xdata()), np.asarray(line.get_ydata())


def legend(figure):
    return [" ".join(text.get_text().split()) for text in figure.legends[0].get_texts()]


def marked(figure, start):
    """The places of the upright lines that have this entry's style."""
    (key,) = [k for k, x in zip(figure.legends[0].legend_handles, legend(figure), strict=True) if x.startswith(start)]
    lines = [line for line in figure.axes[0].lines if line.get_color() == key.get_color()]
    return sorted(line.get_xdata()[0] for line in lines if list(line.get_ydata()) == [0, 1])


def intervals(figure):
    return [tuple(line.get_xdata()) for line in figure.axes[0].lines if len(line.get_xdata()) == 3]


def exact_interval(distribution, level=0.95):
    lower, upper = distribution.hr.interval(level)
    return pytest.approx((lower, distribution.hr.median(), upper), rel=1e-7)


@pytest.mark.parametrize("benefit", ["below", "above"])
def test_the_judged_limit_meets_the_threshold_at_the_tipping_point(benefit):
    history, trial = (HISTORY, TRIAL) if benefit == "below" else (HISTORY.flip(), TRIAL.flip())
    threshold = 0.95 if benefit == "below" else 1.05
    rule = {"vague": VAGUE, "threshold_hr": threshold, "success_prob": 0.99, "benefit": benefit}
    figure = lx.plot_tipping(history, trial, borrow_weight=0.3, level=0.9, **rule)
    point = lx.tipping_weight(history, trial, **rule)
    assert (
        0 < point < 1
        and marked(figure, "Tipping point") == pytest.approx([point])
        and marked(figure, "Chosen") == [0.3]
    )
    weights, limit = curve(figure, f"One-sided 99% {'upper' if benefit == 'below' else 'lower'} limit")
    assert np.interp(point, weights, limit) == pytest.approx(threshold)
    posterior = history.robustify(borrow_weight=weights[20], vague=VAGUE).update(trial)
    band = figure.axes[0].collections[0].get_paths()[0].vertices
    lower, upper = np.unique(band[band[:, 0] == weights[20], 1])
    assert (lower, curve(figure, "Posterior median")[1][20], upper) == exact_interval(posterior, 0.9)


def test_a_further_criterion_can_be_the_one_that_tips():
    rule = {"vague": VAGUE, "criteria": [(1, 0.9), (0.74, 0.5)]}
    figure = lx.plot_tipping(HISTORY, TRIAL, **rule)
    (point,) = marked(figure, "Tipping point")
    assert point == pytest.approx(lx.tipping_weight(HISTORY, TRIAL, **rule))
    assert np.interp(point, *curve(figure, "One-sided 50%")) == pytest.approx(0.74)
    assert "Thresholds: HR 0.74 and 1" in legend(figure) and not any("Chosen" in words for words in legend(figure))


@pytest.mark.parametrize("heterogeneity", [0.2, lx.HalfNormal(scale=0.25)])
@pytest.mark.parametrize("trial", [None, TRIAL])
def test_the_forest_of_studies_has_their_shrinkage_and_the_prior(heterogeneity, trial):
    prior = lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=heterogeneity)
    given, alone = prior.update(trial) if trial else prior, lx.no_borrowing().update
    expected = [each for j, study in enumerate(STUDIES, 1) for each in (alone(study), given.study_effect(j))]
    expected += [alone(trial), given] if trial else []
    figure = lx.plot_studies(prior.robustify(borrow_weight=0.5, vague=VAGUE), trial, level=0.9)
    *drawn, robust = intervals(figure)
    assert drawn == [exact_interval(each, 0.9) for each in (*expected, given.overall_effect(), prior)]
    assert robust[::2] == figure.axes[0].get_xlim()  # It runs off the axis, and squeezes no other row.


def test_of_many_studies_the_most_precise_are_drawn():
    studies = [lx.Estimate(0, se=1 / j) for j in range(1, 31)]
    figure = lx.plot_studies(lx.map_prior(studies, overall=VAGUE, heterogeneity=0.1))
    texts = [" ".join(label.get_text().split()) for label in figure.axes[0].get_yticklabels()]
    assert [text[:8] for text in texts if text.startswith("Study")] == [f"Study {j}" for j in range(11, 31)]
    assert "and 10 less precise, not drawn" in texts


def test_bad_arguments_are_refused():
    for heterogeneity in (0.2, lx.HalfNormal(scale=0.25)):
        prior = lx.map_prior(STUDIES, overall=VAGUE, heterogeneity=heterogeneity)
        for wrong in (HISTORY, lx.no_borrowing(), prior.update(TRIAL), prior.overall_effect(), prior.study_effect(1)):
            with pytest.raises(lx.NotApplicableError, match="map_prior"):
                lx.plot_studies(wrong)
    for labels in ("ABC", ["A", "B"], 3):
        with pytest.raises(lx.InputError, match="3 names"):
            lx.plot_studies(prior, labels=labels)
    with pytest.raises(lx.InputError, match="borrow_weight"):
        lx.plot_tipping(HISTORY, TRIAL, vague=VAGUE, borrow_weight=2)
    with pytest.raises(lx.InputError, match="level"):
        lx.plot_forest({"a": TRIAL}, level=95)


def test_the_forest_marks_the_threshold_and_the_limit_that_the_rule_judges():
    figure = figures.forest([row(threshold_hr=0.87, success_prob=0.99)])
    posterior = lx.commensurate(HISTORY, precision=100).robustify(borrow_weight=0.7, vague=VAGUE).update(TRIAL)
    assert intervals(figure) == [exact_interval(posterior)] and marked(figure, "Threshold") == [0.87]
    (limit,) = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "|"]
    assert limit == pytest.approx(posterior.hr.interval(0.98)[1])
    assert legend(figures.forest([row()])) == ["Threshold: HR 1"]  # There the interval's own end is judged.


@pytest.mark.parametrize(("benefit", "side", "sign"), [("below", "<", 1), ("above", ">", -1)])
def test_a_sweep_marks_the_chosen_value_the_bar_and_the_tipping_point(benefit, side, sign):
    inputs = FINAL | {"hist_mean": -0.4 * sign, "trial_loghr": -0.25 * sign, "benefit": benefit}
    figure = figures.sweep(Scan(row(inputs=inputs), "precision"))
    exact = lx.evaluate("commensurate", f"tipping_precision,prob_{benefit}", **inputs)
    assert marked(figure, "Tipping point") == pytest.approx([exact["tipping_precision"]])
    assert marked(figure, "Chosen") == [100] and f"Success needs P(HR {side} 1) > 0.975" in legend(figure)
    assert np.interp(100, *curve(figure, "P(HR")) == pytest.approx(exact[f"prob_{benefit}"])
    assert figure.axes[0].get_xlabel() == "Precision of the link (log scale)"
    assert "Chosen: ∞ (off the axis)" in legend(figures.sweep(Scan(row(inputs=inputs, precision="inf"), "precision")))


def test_the_forest_marks_only_the_rule_of_the_look():
    looks = {"look_se_1": 0.15, "look_success_prob_1": 1, "look_se_2": 0.1, "success_prob": 0.99}
    assert figures.forest([row(**looks)]).legends == []
    assert legend(figures.forest([row(**looks, look_futility_prob_1=0.3, futility_threshold_hr=0.9)])) == [
        "One-sided 30% upper limit, which the rule for futility compares with 0.9",
        "Threshold: HR 0.9",
    ]


def test_a_look_is_drawn_at_the_size_that_it_had():
    looks = ROBUST | {"look_events_1": 120, "look_events_2": 240}
    figure = figures.boundaries([row(inputs=looks, trial_hr=0.8, trial_events=131)])
    events, drawn = curve(figure, "Stop for success")
    alone = [lx.evaluate("commensurate", "critical_hr", **ROBUST, trial_events=n)["critical_hr"] for n in (131, 240)]
    assert list(events) == pytest.approx([131, 240]) and list(drawn) == pytest.approx(alone)
    assert np.concatenate(curve(figure, "This trial")) == pytest.approx([131, 0.8])


def test_the_borrowing_curve_keeps_the_standard_error_of_the_trial():
    given = ROBUST | {"trial_events": 300, "trial_allocation": "2/3"}
    figure = figures.borrowing([row(inputs=given, trial_hr=0.8)])
    ratios, drawn = curve(figure, "prior")
    assert drawn[9] == pytest.approx(lx.evaluate("commensurate", trial_hr=ratios[9], **given)["borrow_prob"])
    assert marked(figure, "Observed") == pytest.approx([0.8]) and max(drawn[0], drawn[-1]) < 0.05


@pytest.mark.parametrize("output", ["power", "expected_events", "bias", "coverage"])
def test_characteristics_follow_the_looks(output):
    looks = {"look_events_1": 100, "look_success_prob_1": 0.999, "look_events_2": 300, "trial_allocation": "2/3"}
    ratios, drawn = curve(figures.characteristic([row(inputs=ROBUST | looks)], output), "prior")
    exact = lx.evaluate("commensurate", output, true_hr=ratios[20], **ROBUST, **looks)
    assert drawn[20] == pytest.approx(exact[output])


def test_vague_and_firm_priors_and_strong_conflict_give_sensible_axes():
    vague, firm = {"prior_mean": 0, "prior_sd": 100}, {"prior_mean": math.log(0.3), "prior_sd": 0.01}
    for trial in ({}, {"trial_hr": 2, "trial_se": 0.1}):
        low, high = figures.densities(row("", "normal", vague | trial)).axes[0].get_xlim()
        assert 0.01 < low < 1 and 2 < high < 100
    low, high = figures.densities(row("", "normal", firm | trial)).axes[0].get_xlim()
    assert 0.1 < low < 0.29 and 2.5 < high < 5
    figure = figures.boundaries([row(n, "normal", x, look_events_1=200) for n, x in (("vague", vague), ("firm", firm))])
    assert figure.axes[0].get_ylim()[1] < 2 and legend(figure) == ["vague", "firm (runs off the axis)"]


def test_twenty_lines_differ_without_colour():
    figure = lx.plot_densities({f"prior {j}": lx.Normal(j / 20, sd=0.2) for j in range(20)})
    keys = figure.legends[0].legend_handles
    assert len({(key.get_marker(), key.get_markerfacecolor() == "white") for key in keys}) == 20


@pytest.mark.parametrize("plot", [lx.plot_forest, lx.plot_densities])
@pytest.mark.parametrize(
    "name", ["$1 to $2", r"$\nonsense$", "_first", '<b id="a">&amp;', "先验 Приор", "x" * 80, "long name " * 8]
)
def test_a_name_stays_whole_and_stays_text(plot, name):
    markup = svg(plot({name: HISTORY}))
    texts = ElementTree.fromstring(markup).iterfind(".//{*}text")
    assert name.replace(" ", "") in "".join(text.text for text in texts).replace(" ", "")
    assert set(re.findall(r'(?:href="|url\()#([\w-]+)', markup)) <= set(re.findall(r' id="([\w-]+)', markup))


def test_a_sweep_may_hold_values_that_no_axis_can():
    def swept(values):
        return lx.sweep("commensurate", "precision", values, outputs="prob_below,tipping_weight", **FINAL)

    assert lx.plot_sweep(swept([0.5, 1, 10, "inf"]), log=True).axes[0].get_xlim() == (0.5, 10)
    rows = lx.sweep("commensurate", "borrow_weight", [0, 0.5, 1], outputs="mean", **FINAL)
    assert lx.plot_sweep(rows, log=True).axes[0].get_xlim() == (0.5, 1)
    assert "tipping_weight" in svg(lx.plot_sweep(swept([1])))
    with pytest.raises(lx.InputError, match="precision: no value"):
        lx.plot_sweep(swept(["inf"]))


THREE_LOOKS = {"look_events_1": 120, "look_futility_prob_1": 0.3, "look_events_2": 240, "look_events_3": 360}
TWO_STUDIES = {"study_loghr_1": -0.4, "study_se_1": 0.15, "study_loghr_2": -0.2, "study_se_2": 0.2, "overall_mean": 0}


@pytest.mark.parametrize(
    ("model", "inputs"),
    [
        ("map", TWO_STUDIES | {"overall_sd": 2, "heterogeneity_scale": 0.25, "benefit": "above"}),
        ("map-halfcauchy", TWO_STUDIES | {"overall_sd": 2, "heterogeneity_scale": 0.1}),
        ("commensurate-halfcauchy", {"hist_mean": -0.3, "hist_sd": 0.01, "link_scale": 0.001}),
    ],
)
def test_the_shortcuts_of_a_curve_keep_ten_digits(model, inputs):
    ratios, names = np.array([0.2, 0.75, 1.3]), ["power", "expected_events", "bias", "mse", "coverage"]
    found = Row("", model, inputs | THREE_LOOKS).curves(*names, true_hr=ratios)
    plain = lx.evaluate_arrays(model, names, true_hr=ratios, **inputs, **THREE_LOOKS)
    assert np.array(found) == pytest.approx(np.array([plain[name] for name in names]), rel=1e-10)


def test_a_row_finds_its_boundaries_once(monkeypatch):
    designs, real = [], Design.of
    monkeypatch.setattr(Design, "of", lambda *arguments: designs.append(arguments) or real(*arguments))
    rows = [row(inputs=ROBUST | THREE_LOOKS)]
    figures.boundaries(rows)
    for output in ("power", "bias", "coverage"):
        figures.characteristic(rows, output)
    assert len(designs) == 1
