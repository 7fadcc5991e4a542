"""The decision of the whole rule: the same in any order and by every way in, and the searches against brute force."""

import math
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import loghr_exact as lx

VAGUE = "vague_mean=0 vague_sd=2"
TWO_PEAKS = "mixture prior_weight_1={} prior_mean_1={} prior_sd_1=.1 prior_weight_2={} prior_mean_2={} prior_sd_2=.1"
KNOWN = [
    (
        "normal prior_mean=-0.51 prior_sd=0.25 borrow_weight=0.71 vague_mean=0 vague_sd=1 true_hr=0.67 "
        "threshold_hr_1=0.7 success_prob_1=0.5 target_power=0.734",
        "events_needed",
        311,
    ),
    ("commensurate hist_mean=-0.27 hist_sd=0.08 precision=100 true_hr=0.88", "events_needed", 951),
    # The prior alone succeeds at any size up to a million events, and the data prevail later.
    ("normal prior_mean=-0.3 prior_sd=1e-5 true_hr=1.1", "events_needed", None),
    (
        "no-borrowing trial_events=300 threshold_hr=0.8 success_prob=0.5 threshold_hr_2=1 success_prob_2=0.975",
        "type_1_error",
        0.025,
    ),
    ("no-borrowing trial_se=1e-7 trial_loghr=0 threshold_hr=1.3", "type_1_error", 0.025),
    (TWO_PEAKS.format("0.50000000000001", "0.19999999", "0.49999999999999", "0.40000001"), "mode", 0.2999225353378217),
    (
        f"elicit-interval prior_hr_lower=0.8 prior_hr_upper=1 prior_level=0.8 {VAGUE} success_prob=0.9",
        "tipping_weight",
        1,
    ),
    ("elicit-interval prior_hr_lower=0.8 prior_hr_upper=1 prior_level=0.8 success_prob=0.9", "success", 0),
    (
        f"commensurate-halfnormal hist_mean=-0.3 hist_sd=0.2 link_scale=0.5 borrow_weight=0.5 {VAGUE} success_prob=0.5",
        "tipping_weight",
        0,
    ),
    ("normal prior_mean=0 prior_sd=1 trial_loghr=0 trial_se=0.2 success_prob=0.5", "success", 0),
    ("normal prior_mean=-1e-30 prior_sd=1 trial_loghr=0 trial_se=0.2 success_prob=0.5", "success", 1),
]


def _read(line):
    model, *words = line.split()
    return model, dict(word.split("=") for word in words)


@pytest.mark.parametrize(("line", "output", "right"), KNOWN)
def test_known_values_by_every_way_in(cli, line, output, right):
    model, inputs = _read(line)
    assert lx.evaluate(model, output, **inputs)[output] == right
    close = pytest.approx(math.nan if right is None else right, rel=1e-12, abs=0, nan_ok=True)
    assert lx.evaluate_arrays(model, output, **inputs)[output] == close
    for option in ("", "--fast"):
        assert float(cli(f"eval {line} --outputs {output} {option}").out.split()[1].replace("none", "nan")) == close


@pytest.mark.parametrize(
    "studies",
    [
        "study_hr_1=0.8 study_se_1=0.3 study_hr_2=1.25 study_se_2=0.3",
        "study_hr_1=0.8 study_hr_lower_1=0.64 study_hr_upper_1=1 "
        "study_hr_2=1.25 study_hr_lower_2=1 study_hr_upper_2=1.5625",
    ],
)
def test_reciprocal_hazard_ratios_are_symmetric(studies):
    model, inputs = _read(f"map {studies} overall_mean=0 overall_sd=2 heterogeneity_scale=0.5")
    names = ["mean", "median", "mode", "effect_mean"]
    assert lx.evaluate(model, names, **inputs) == dict.fromkeys(names, 0)


@pytest.mark.parametrize("gap", ["1e-6", "1e-10", "1e-16"])
@pytest.mark.parametrize("lean", [1, -1])
def test_the_higher_of_twin_peaks_is_found_however_close_they_are(gap, lean):
    apart, extra = Fraction("0.1") + Fraction(gap), lean * Fraction(gap) ** 2
    halves = [(Fraction(1, 2) + sign * extra, lx.Normal(sign * apart, sd="0.1")) for sign in (1, -1)]
    # Just past a distance of two sd, the peaks lie √(6 sd gap) from the middle.
    assert lx.Mixture(halves).mode() == pytest.approx(lean * math.sqrt(0.6 * float(gap)), rel=0.01, abs=0)


def test_a_nearly_improper_gamma_prior_has_a_shortest_interval():
    prior = lx.commensurate(lx.Normal("-0.3", sd="0.2"), precision=lx.Gamma(shape="0.05", rate="0.001"))
    prior = prior.robustify(borrow_weight="0.8", vague=lx.Normal(0, sd=2))
    lower, upper = prior.shortest_interval()
    assert prior.cdf(lower) + prior.sf(upper) == pytest.approx(0.05, rel=1e-14, abs=0)
    assert prior.pdf(lower) == pytest.approx(prior.pdf(upper), rel=1e-14, abs=0)


def _rounded(low, high):
    return st.floats(low, high).map(lambda x: round(x, 2))


criteria = st.tuples(_rounded(0.7, 1.2), st.sampled_from([0.5, 0.7, 0.9, 0.975]))
rules = st.lists(criteria, min_size=2, max_size=3)
analyses = st.fixed_dictionaries(
    {
        "hist_mean": _rounded(-0.7, 0.1),
        "hist_sd": _rounded(0.05, 0.3),
        "precision": st.sampled_from([10.0, 100.0, 1000.0]),
        "borrow_weight": _rounded(0.1, 0.9),
        "vague_mean": st.just(0.0),
        "vague_sd": st.just(1.5),
        "trial_loghr": _rounded(-0.6, 0),
        "trial_events": st.integers(40, 400),
        "trial_allocation": st.sampled_from([0.5, 0.75]),
        "true_hr": _rounded(0.5, 0.8),
    }
)
DECIDED = ["success", "critical_hr", "type_1_error", "power", "assurance", "events_needed"]
DECIDED += ["tipping_weight", "tipping_precision"]


def _rule(pairs):
    suffixes = ["", *(f"_{j}" for j in range(2, len(pairs) + 1))]
    return {
        name + j: x
        for j, pair in zip(suffixes, pairs, strict=True)
        for name, x in zip(("threshold_hr", "success_prob"), pair, strict=True)
    }


@settings(max_examples=15)
@given(analyses, rules)
def test_no_result_depends_on_the_order_of_the_criteria(inputs, pairs):
    first, *others = (lx.evaluate("commensurate", DECIDED, **inputs, **_rule(order)) for order in permutations(pairs))
    assert others == [first] * len(others)


@settings(max_examples=25)
@given(analyses, rules)
def test_no_result_depends_on_the_way_in(inputs, pairs):
    by_name = lx.evaluate("commensurate", DECIDED, **inputs, **_rule(pairs))
    history, vague = lx.Normal(inputs["hist_mean"], sd=inputs["hist_sd"]), lx.Normal(0, sd=1.5)
    size = {"events": inputs["trial_events"], "allocation": inputs["trial_allocation"]}
    trial, robust = (
        lx.Estimate(inputs["trial_loghr"], **size),
        {"borrow_weight": inputs["borrow_weight"], "vague": vague},
    )
    informative = lx.commensurate(history, precision=inputs["precision"])
    prior = informative.robustify(**robust)
    design = lx.Design(prior, criteria=pairs, **size)
    assert by_name == {
        "success": all(prior.update(trial).hr.cdf(hr) > probability for hr, probability in pairs),
        "critical_hr": design.critical_hr(),
        "type_1_error": design.type_1_error(),
        "power": design.power(inputs["true_hr"]),
        "assurance": design.assurance(),
        "events_needed": lx.events_needed(
            prior, true_hr=inputs["true_hr"], allocation=size["allocation"], criteria=pairs
        ),
        "tipping_weight": lx.tipping_weight(informative, trial, vague=vague, criteria=pairs),
        "tipping_precision": lx.tipping_precision(history, trial, criteria=pairs, **robust),
    }
    arrays = lx.evaluate_arrays("commensurate", DECIDED, **inputs, **_rule(pairs))
    for name, value in by_name.items():
        assert arrays[name] == pytest.approx(math.nan if value is None else value, rel=1e-10, abs=0, nan_ok=True), name


@settings(max_examples=40)
@given(analyses, st.lists(criteria, min_size=1, max_size=2), st.sampled_from([-1e-7, 1e-7]))
def test_events_needed_matches_brute_force_with_the_target_at_a_peak_or_a_dip(inputs, pairs, nudge):
    design = {name: x for name, x in inputs.items() if name not in ("trial_loghr", "trial_events")} | _rule(pairs)
    power = lx.evaluate_arrays("commensurate", "power", trial_events=np.arange(1, 3001), **design)["power"]
    turns = power[1:-1][np.diff(np.sign(np.diff(power))) != 0]
    for target in [0.8, *(turn + nudge for turn in turns[(turns > 0.01) & (turns < 0.99)][:3])]:
        found = lx.evaluate("commensurate", "events_needed", target_power=target, **design)["events_needed"]
        if power[-1] < target:
            assert found is None or found > 3000
        elif power[-1] > 0.999:
            assert found == max(np.flatnonzero(power < target) + 2, default=1)


@settings(max_examples=40)
@given(analyses, rules)
def test_tipping_points_match_brute_force(inputs, pairs):
    grids = {"borrow_weight": np.linspace(0, 1, 4001), "precision": np.geomspace(1e-6, 1e8, 4001)}
    for (name, grid), output in zip(grids.items(), ("tipping_weight", "tipping_precision"), strict=True):
        decisions = lx.evaluate_arrays("commensurate", "success", **inputs | {name: grid}, **_rule(pairs))["success"]
        changes = np.flatnonzero(np.diff(decisions))
        found = lx.evaluate("commensurate", output, **inputs, **_rule(pairs))[output]
        if changes.size:
            assert found <= grid[changes[0] + 1]
        # A change that the grid does not show must be real: a narrow window, or one beyond its ends.
        if found is not None and found > 0 and not (changes.size and grid[changes[0]] <= found):
            below, above = (
                lx.evaluate("commensurate", "success", **inputs | {name: found * step}, **_rule(pairs))
                for step in (1 - 1e-12, 1 + 1e-12)
            )
            assert below != above


@pytest.mark.parametrize("nudge", [-1e-9, 1e-9])
def test_a_tipping_precision_at_a_peak(nudge):
    inputs = {"hist_mean": -0.1, "hist_sd": 0.05, "trial_loghr": -0.4, "trial_se": 0.25, "threshold_hr": 0.9}
    inputs |= {"borrow_weight": 0.5, "vague_mean": 0, "vague_sd": 2}
    grid = np.geomspace(0.01, 100, 200_001)
    below = lx.evaluate_arrays("commensurate", "prob_below", precision=grid, **inputs)["prob_below"]
    turn = np.flatnonzero(np.diff(np.sign(np.diff(below))))[0] + 1
    bar = below[turn] + nudge
    found = lx.evaluate("commensurate", "tipping_precision", precision=1, success_prob=bar, **inputs)[
        "tipping_precision"
    ]
    first = np.flatnonzero(np.diff(below > bar))
    assert found is None if not first.size else grid[first[0]] <= found <= grid[first[0] + 1]
