"""How often simulated tables fail, on the test statistics alone. `pytest -s` prints the figures of the docs."""

from bisect import bisect_left

import numpy as np
import pytest
from scipy.stats import norm

from loghr_exact.validation.verdicts import sampling


def share_failing(trials, true, drawn, runs):
    """`true` and `drawn` are chances by output and row. A row's outputs are nested events of the same trials."""
    random, errors = np.random.default_rng(0), sampling.errors_allowed(true.size)
    sizes, level = np.full(true.shape[1], trials), sampling.level_of_lean(len(true))
    failed, counts, before = np.zeros(runs, bool), np.zeros((runs, true.shape[1]), int), 0
    for chances, actual in zip(true, drawn, strict=True):
        counts = counts + random.binomial(trials - counts, (actual - before) / (1 - before))
        before = actual
        for seen, chance in ((counts, chances), (trials - counts, 1 - chances)):
            totals = range(sizes.sum() + 1)
            critical = bisect_left(totals, True, key=lambda k, p=chance: sampling.chance_of_total(k, sizes, p) < level)
            failed |= (seen > sampling.count_limit(sizes, chance, errors, 1)).any(axis=1) | (seen.sum(1) >= critical)
    return failed.mean()


def chances(rows, effects, cut_off=0.975):
    """Of success without borrowing, at effects in standard errors that grow by half over the rows."""
    return norm.cdf(np.outer(effects, np.linspace(1, 1.5, rows)) - norm.ppf(cut_off))


@pytest.mark.parametrize(
    ("rows", "effects", "trials", "runs"),
    [
        (1, [0], 1000, 100_000),
        (24, [-1.5], 1000, 100_000),
        (24, [0, 2], 1000, 100_000),
        (12, [0, 0.5, 1, 1.5, 2, 2.5], 10_000, 100_000),
        (500, [1], 10_000, 30_000),
    ],
)
def test_right_simulations_fail_less_than_once_in_a_thousand(rows, effects, trials, runs):
    true = chances(rows, effects)
    print(rows, len(effects), trials, rate := share_failing(trials, true, true, runs))
    assert rate < 1e-3


@pytest.mark.parametrize(
    ("rows", "effects", "trials", "least"),
    [(6, [0], 1000, 0.1), (24, [0], 1000, 0.85), (12, [0, 2], 1000, 0.97), (6, [0], 10_000, 0.999)],
)
def test_a_cut_off_of_97_percent_is_found(rows, effects, trials, least):
    rate = share_failing(trials, chances(rows, effects), chances(rows, effects, 0.97), 20_000)
    print(rows, len(effects), trials, rate)
    assert rate > least
