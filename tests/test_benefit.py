"""`benefit` is a word: in arrays, tables, sweeps and the report."""

import csv
import json

import numpy as np
import pytest

import loghr_exact as lx
from loghr_exact.files.analysis_file import read_analysis
from loghr_exact.pages.analysis_page import analysis_page
from loghr_exact.pages.prior_results import findings_of
from loghr_exact.pages.sensitivity import scans_of, statement

INPUTS = {"prior_mean": "0.1", "prior_sd": "0.5", "trial_events": "100", "true_hr": "1.2"}
EVAL = "eval normal --outputs power " + " ".join(f"{name}={value}" for name, value in INPUTS.items())
WORDS = ["above", "below", "above"]


def powers(words):
    return pytest.approx([lx.evaluate("normal", "power", benefit=word, **INPUTS)["power"] for word in words], rel=1e-12)


def in_arrays(benefit, **changes):
    return lx.evaluate_arrays("normal", "power", benefit=benefit, **INPUTS | changes)["power"]


@pytest.mark.parametrize(
    "column",
    [
        lambda: WORDS,
        lambda: np.array(WORDS),
        lambda: np.array(WORDS, dtype=object),
        lambda: pytest.importorskip("pandas").Series(WORDS),
        lambda: pytest.importorskip("pandas").Series(WORDS, dtype="category"),
        lambda: pytest.importorskip("polars").Series(WORDS),
    ],
)
def test_a_column_of_words(column):
    assert list(in_arrays(column())) == powers(WORDS)


def test_words_broadcast_and_reach_the_rows_that_are_redone_exactly():
    assert [in_arrays("above"), in_arrays(np.array("below"))] == powers(["above", "below"])
    found = in_arrays([["below"], ["above"]], prior_sd=[0.5, 1e-60])
    assert list(found[:, 0]) == powers(["below", "above"]) and list(found[:, 1]) == [0, 1]


@pytest.mark.parametrize(
    ("benefit", "place"),
    [
        (1, ""),
        (-1.0, ""),
        (True, ""),
        ([1, -1], "0"),
        (np.ones(2), "0"),
        (["above", "up"], "1"),
        (["above", None], "1"),
    ],
)
def test_arrays_refuse_what_is_not_one_of_the_words(benefit, place):
    with pytest.raises(lx.InputError, match=rf"benefit\[?{place}.*must be below or above"):
        in_arrays(benefit)


@pytest.mark.parametrize("fast", ["", "--fast"])
def test_a_sweep_in_each_format(cli, fast):
    line = f"{EVAL} benefit=above,below,above {fast} --format"
    table = [dict(zip(("benefit", "power"), row.split(), strict=True)) for row in cli(line, "table").out.splitlines()]
    for rows in (table[1:], list(csv.DictReader(cli(line, "csv").out.splitlines())), json.loads(cli(line, "json").out)):
        assert [row["benefit"] for row in rows] == WORDS
        assert [float(row["power"]) for row in rows] == powers(WORDS)


@pytest.mark.parametrize("fast", ["", "--fast"])
def test_a_column_of_a_table(cli, write, fast):
    rows = json.loads(cli(f"{EVAL} {fast} --format json", write("id;Benefit\na;Above \nb;below\nc;NA\nd;\n")).out)
    assert [row["power"] for row in rows] == powers(["above", "below", "below", "below"])
    for text, place in (("a,1\nb,-1\n", "row 2"), ("a,above\nb,higher\n", "row 3")):
        run = cli(f"{EVAL} {fast}", write(f"id,benefit\n{text}"))
        assert run.status == 2 and place in run.err and "below or above" in run.err
    assert "below or above" in cli(f"{EVAL} {fast} benefit=-1:1:2").err


def report(write, sign, benefit, power):
    def ratio(text):
        return f'"{text}"' if power == 1 else f'"1/{text}"'

    plan = read_analysis(
        write(
            f"[trial]\nloghr = {sign}0.25\nse = 0.15\n[history]\nloghr = {sign}0.4\nse = 0.1\n"
            f'[settings]\nbenefit = "{benefit}"\nthreshold_hr = {ratio("1.05")}\ntrue_hr = {ratio("1.5")}\n'
            '[[priors]]\nmodel = "commensurate"\nprecision = 25\nborrow_weight = 0.7\nvague_mean = 0\nvague_sd = 2\n'
            f"success_prob_2 = 0.5\nthreshold_hr_2 = {ratio('1.25')}\n",
            "analysis.toml",
        )
    )
    return plan, findings_of(plan)


def test_the_report_is_the_mirror_image(write):
    (plan, above), (_, below) = report(write, "", "above", 1), report(write, "-", "below", -1)
    for ours, mirror in zip(above, below, strict=True):
        for name in ("success", "power", "type_1_error", "assurance", "events_needed"):
            assert ours.values.get(name) == mirror.values.get(name)
        assert ours.values["prob_above"] == mirror.values["prob_below"]
    ours, mirror = ([statement(row, scan) for scan in scans_of(row)] for row in (above[-1], below[-1]))
    assert ours == mirror != []
    page = analysis_page(plan, above)
    assert "P(HR &gt; 1.05) &gt; 0.975 and P(HR &gt; 1.25) &gt; 0.5" in page
    assert f"<td>{above[-1].values['prob_above']:.4f}</td>" in page and "higher hazard ratio is the benefit" in page
    assert "P(HR &lt;" not in page and "prob_below" not in page


@pytest.mark.parametrize("key", ['benefit = "above"', "look_events_1 = 100", "design_mean = 0"])
def test_a_prior_cannot_change_the_rule_behind_the_reports_back(write, key):
    text = f'[trial]\nloghr = 0\nse = 1\n[[priors]]\nmodel = "normal"\nprior_mean = 0\nprior_sd = 1\n{key}\n'
    with pytest.raises(lx.InputError, match=f"{key.split()[0]} (belongs in|is not an input of a prior)"):
        read_analysis(write(text, "analysis.toml"))
