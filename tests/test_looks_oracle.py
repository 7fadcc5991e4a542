"""Interim looks and operating characteristics, as a black box, against reference figures and the oracle."""

import json
import math
import random
from decimal import Decimal
from itertools import accumulate

import numpy as np
import oracle
import pytest
from scipy.special import ndtr, ndtri
from support import DESIGN_FILE, mp

import loghr_exact as lx

DESIGNS = json.loads(DESIGN_FILE.read_text())
DIGITS = 18


def read(text):
    return dict(pair.split("=") for pair in text.split())


def on_arrays(model, names, inputs):
    numbers = {name: text if name == "benefit" else np.array([float(text)]) for name, text in inputs.items()}
    return {name: column[0] for name, column in lx.evaluate_arrays(model, names, **numbers).items()}


@pytest.mark.parametrize("case", DESIGNS, ids=lambda case: case["id"])
def test_reference_design(case):
    model, inputs, names = case["model"], case["inputs"], list(case["expected"])
    expected = {name: Decimal(text) for name, text in case["expected"].items()}
    assert lx.evaluate(model, names, 12, **inputs) == expected
    assert {name: Decimal(mp.nstr(x, 12)) for name, x in oracle.evaluate(model, inputs, names, 15).items()} == expected
    doubles = {name: float(value) for name, value in expected.items()}
    assert on_arrays(model, names, inputs) == pytest.approx(doubles, rel=1e-10, abs=0)


def exact_agrees(found, true):
    """To one unit of the last digit."""
    if found is None or true is None:
        return found is true
    found = Decimal(found)
    return abs(mp.mpf(str(found)) - true) <= (mp.mpf(10) ** (found.adjusted() + 1 - DIGITS) if found else 0)


def array_agrees(name, found, true):
    """To 10 digits. A location near 0 is judged against the sd of a large trial."""
    if true is None:
        return math.isnan(found)
    floor = 0.01 if "loghr" in name or name == "bias" else 1e-300
    return abs(found - float(true)) <= 1e-10 * max(abs(float(true)), floor)


def looks(events, success="", futility=""):
    columns = {"events": events, "success_prob": success, "futility_prob": futility}
    pairs = [(f"look_{name}_{j}", x) for name, text in columns.items() for j, x in enumerate(text.split(), 1)]
    return " ".join(f"{name}={x}" for name, x in pairs if x != "-")


NORMAL = "prior_mean=-0.25 prior_sd=0.3"
VAGUE = "vague_mean=0 vague_sd=2"
ROBUST = f"hist_mean=-0.371 hist_sd=0.081 precision=25 borrow_weight=0.6 {VAGUE}"
MAP = "study_loghr_1=-0.6 study_se_1=0.2 study_loghr_2=-0.05 study_se_2=0.14 overall_mean=0 overall_sd=2"
CAUCHY = "hist_mean=-0.4 hist_sd=0.12 link_scale=0.2"
THREE = looks("100 200 300", "0.999 0.99", "0.2 0.5")
TWO = looks("150 300", "0.995", "0.3")
FUTILE = looks("100 200 300", "1 1", "0.3 0.6")
STOPS = "stop_success_2 stop_futility_2 power type_1_error type_1_error_binding expected_events"
EDGES = "critical_loghr critical_hr_1 futility_loghr_1 futility_hr_2"
AVERAGES = "assurance average_type_1_error"
INTERIM = "conditional_power predictive_success success futility"
ESTIMATION = "bias mse coverage"
CALIBRATED = "calibrated_weight calibrated_success_prob"

HARD = {
    "one event apart": ("normal", f"{NORMAL} {looks('200 201 400', '', '0.3 0.4')} true_hr=0.8", f"{STOPS} assurance"),
    "one event before the end": ("no-borrowing", f"{looks('399 400', '0.99', '0.5')} true_hr=0.8", STOPS),
    "one event apart, stricter": ("no-borrowing", f"{looks('300 301', '0.9 0.999', '0.1')} true_hr=0.8", STOPS),
    "tails near 1e-15": ("normal", f"{NORMAL} {THREE} true_hr=2.2", STOPS),
    "far smaller tails": ("normal", f"{NORMAL} {THREE} true_hr=12", STOPS),
    "sure success": ("normal", f"{NORMAL} {THREE} true_hr=0.05", STOPS),
    "futility alone": ("commensurate", f"{ROBUST} {FUTILE} true_hr=0.8", f"{STOPS} {EDGES} {AVERAGES}"),
    "futility alone, far out": ("no-borrowing", f"{FUTILE} true_hr=4", STOPS),
    "a look that cannot stop": ("normal", f"{NORMAL} {looks('50 90 300', '0.99 1', '0.1 0')} true_hr=0.7", STOPS),
    "stricter later": ("no-borrowing", f"{looks('100 200 300', '0.8 0.9999 0.99999999')} true_hr=0.9", STOPS),
    "a narrow corridor": ("no-borrowing", f"{looks('100 200 300', '0.9 0.9', '0.8999 0.89')} true_hr=0.8", STOPS),
    "a tiny first look": (
        "normal",
        f"{NORMAL} {looks('1 50 20000', '', '0.1 0.1')} true_hr=0.97",
        f"{STOPS} assurance",
    ),
    "a vague design prior": ("no-borrowing", f"{THREE} design_mean=0.1 design_sd=1000", AVERAGES),
    "vague, futility alone": ("no-borrowing", f"{FUTILE} design_mean=0.1 design_sd=1000", AVERAGES),
    "a sharp design prior": ("normal", f"{NORMAL} {THREE} design_mean=-0.3 design_sd=0.01", AVERAGES),
    "a hopeless design prior": ("normal", f"{NORMAL} {THREE} design_mean=2 design_sd=0.1", AVERAGES),
    "a heavy tail": ("commensurate-halfcauchy", f"{CAUCHY} {looks('150 300', '1', '0.3')}", "assurance"),
    "map": (
        "map",
        f"{MAP} heterogeneity_scale=0.4 {TWO} true_hr=0.8 trial_loghr=-0.2 trial_events=100",
        f"power type_1_error {INTERIM}",
    ),
    "further criteria": (
        "commensurate",
        f"{ROBUST} {THREE} true_hr=0.7 threshold_hr=0.8 success_prob=0.5 threshold_hr_1=1.05 success_prob_1=0.99 "
        "futility_threshold_hr=0.9 trial_allocation=0.7",
        f"{STOPS} {EDGES} {AVERAGES}",
    ),
    "standard errors": ("normal", f"{NORMAL} look_se_1=0.2 look_se_2=0.1 trial_allocation=0.6 true_hr=0.8", STOPS),
    "just before a look": ("commensurate", f"{ROBUST} {THREE} true_hr=0.8 trial_loghr=0.02 trial_events=199", INTERIM),
    "futile at a look": ("no-borrowing", f"{THREE} true_hr=0.8 trial_loghr=0.9 trial_events=100", INTERIM),
    "benefit above": (
        "commensurate",
        f"{ROBUST.replace('-0.371', '0.3')} {THREE} benefit=above true_hr=1.3 threshold_hr=1.05 trial_loghr=0.4 "
        "trial_events=210 threshold_hr_1=1.2 success_prob_1=0.5 futility_threshold_hr=0.95",
        f"{STOPS} {EDGES} {AVERAGES} {INTERIM} tipping_weight tipping_precision",
    ),
    "benefit above, one look": (
        "commensurate",
        f"{ROBUST.replace('-0.371', '0.3')} benefit=above true_hr=1.3 trial_events=90 max_type_1_error=0.05",
        f"{ESTIMATION} {CALIBRATED} {AVERAGES} events_needed critical_hr",
    ),
    "estimation in conflict": ("commensurate", f"{ROBUST} trial_events=400 true_hr=1.5 level=0.8", ESTIMATION),
    "estimation with a heavy tail": ("commensurate-halfcauchy", f"{CAUCHY} trial_events=100 true_hr=1.4", ESTIMATION),
    "estimation without borrowing": ("no-borrowing", "trial_events=400 true_hr=1.5", ESTIMATION),
    "calibration with looks": ("commensurate", f"{ROBUST} {TWO} max_type_1_error=0.05", CALIBRATED),
    "no calibration will do": ("commensurate", f"{ROBUST} {TWO} max_type_1_error=0.001", CALIBRATED),
    "any calibration will do": (
        "commensurate",
        f"{ROBUST} {TWO} max_type_1_error=0.3 threshold_hr_1=0.8 success_prob_1=0.5",
        CALIBRATED,
    ),
}


@pytest.mark.parametrize(("model", "text", "outputs"), HARD.values(), ids=HARD)
def test_hard_design(model, text, outputs):
    inputs, names = read(text), outputs.split()
    true = oracle.evaluate(model, inputs, names, DIGITS + 2)
    exact, doubles = lx.evaluate(model, names, DIGITS, **inputs), on_arrays(model, names, inputs)
    assert not {name: (exact[name], x) for name, x in true.items() if not exact_agrees(exact[name], x)}
    assert not {name: (doubles[name], x) for name, x in true.items() if not array_agrees(name, doubles[name], x)}


def random_design(seed):
    pick = random.Random(seed).choice
    events = list(accumulate(pick([7, 60, 150, 1000]) for _ in range(pick([2, 3, 4]))))
    success = " ".join(pick(["-", "1", "0.9", "0.9999"]) for _ in events[1:])
    futility = " ".join(pick(["-", "0", "0.01", "0.5"]) for _ in events[1:])
    return (
        f"{ROBUST} {looks(' '.join(map(str, events)), success, futility)} true_hr={pick([0.5, 0.8, 1.1, 2])} "
        f"benefit={pick(['below', 'above'])} threshold_hr={pick([0.9, 1, 1.2])} trial_allocation={pick([0.5, 0.75])} "
        f"trial_loghr={pick([-0.6, -0.1, 0.4])} trial_events={pick([3, *events[:-1]])}"
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_design(seed):
    test_hard_design("commensurate", random_design(seed), f"{STOPS} {EDGES} {INTERIM} assurance")


@pytest.mark.parametrize("name", ["one event apart", "one event apart, stricter", "far smaller tails"])
def test_the_oracle_keeps_its_digits(name):
    model, text, _ = HARD[name]
    rough, fine = (oracle.evaluate(model, read(text), STOPS.split(), digits) for digits in (12, 24))
    assert all(abs(rough[name] - fine[name]) <= 1e-12 * fine[name] for name in fine)


def forward_recursion(information, low, high, truth):
    """The chances of each stop, from the density of the score among the trials still running, in doubles."""
    points, weights = np.polynomial.legendre.leggauss(300)
    scores, masses, before, found = np.zeros(1), np.ones(1), 0, {}
    for j, (total, a, b) in enumerate(zip(information, low * information, high * information, strict=True), 1):
        means, sd, before = scores + truth * (total - before), math.sqrt(total - before), total
        found[f"stop_success_{j}"] = masses @ ndtr((a - means) / sd)
        found[f"stop_futility_{j}"] = masses @ ndtr((means - b) / sd) if j < len(information) else 0
        scores = (a + b) / 2 + (b - a) / 2 * points
        kernel = np.exp(-(((scores[:, None] - means) / sd) ** 2) / 2) / (sd * math.sqrt(math.tau))
        masses = (b - a) / 2 * weights * (kernel @ masses)
    return found


def test_fifty_looks():
    events = np.arange(1, 51) * 10
    se = 2 / np.sqrt(events)
    expected = forward_recursion(events / 4, -ndtri(0.995) * se, -ndtri(0.05) * se, math.log(0.8))
    inputs = read(f"{looks(' '.join(map(str, events)), '', '0.05 ' * 49)} success_prob=0.995 true_hr=0.8")
    for found in (
        lx.evaluate("no-borrowing", list(expected), **inputs),
        on_arrays("no-borrowing", list(expected), inputs),
    ):
        assert found == pytest.approx(expected, rel=1e-10, abs=0)
