"""A validation report says what was tested, how strictly, what was not, and what to do next."""

import hashlib
import os
import re
import shutil

import foreign
import pytest
from markupsafe import Markup
from support import ROOT

import loghr_exact as lx
from loghr_exact.pages.validation_page import validation_page
from loghr_exact.validation.vectors.catalogue import TIER_MEANINGS, TIERS

CHROMIUM = shutil.which("chromium")
RESULTS = ROOT / "examples" / "results.csv"
CASE = "prior_mean,prior_sd,mean\n0.25,1,"


def both_forms(report):
    return " ".join(str(report).split()), Markup(validation_page(report).replace("<td", " <td")).striptags()


def ignoring(*prefixes):
    return lambda **case: lx.evaluate(
        "normal", "mean,sd", **{n: x for n, x in case.items() if not n.startswith(prefixes)}
    )


def test_a_pass_explains_its_terms_and_its_checksum():
    report = lx.validate("commensurate", file=RESULTS, tier="ordinary")
    text, page = both_forms(report)
    for said in (text, page):
        assert "at most 1e-9 times the true value's size" in said and "3 is an error of one part in a thousand" in said
        assert "File this report" in said
    digest = hashlib.sha256(RESULTS.read_bytes()).hexdigest()
    assert f"SHA-256 of the results file {digest}" in page and f"{digest}, of the results file" in text
    tested, untested = page.split("What was not tested")
    assert "60 cases of the tier ordinary" in tested and "hard extreme inputs" in untested
    assert "inputs like those of real trials" not in untested


def test_every_tier_has_a_meaning():
    assert tuple(TIER_MEANINGS) == TIERS["everything"]


def test_a_looser_tolerance_is_stated(write):
    for said in both_forms(lx.validate("normal", file=write(CASE + "0.25"), printed=True, atol="0.01")):
        assert (
            "at most 0.01, plus half a unit of its last printed digit" in said and "Confirm that the loosened" in said
        )


@pytest.mark.parametrize(
    ("prefixes", "mistake", "step"),
    [(("borrow", "vague"), "robustification-ignored", "robustification"), (("trial",), "trial-ignored", "trial")],
)
def test_a_program_that_lacks_a_step_is_told_the_option_that_passes_it(prefixes, mistake, step):
    report = lx.validate("normal", ignoring(*prefixes))
    assert [diagnosis.mistake for diagnosis in report.diagnoses] == [mistake]
    assert all(f"--without {step}" in said for said in both_forms(report))
    assert lx.validate("normal", ignoring(*prefixes), without=[step]).passed


def test_so_is_one_that_stops_at_robustification():
    def stopping(**case):
        if "borrow_weight" in case:
            raise NotImplementedError("no vague part")
        return lx.evaluate("normal", "mean", **case)

    for said in both_forms(lx.validate("normal", stopping)):
        assert "--without robustification" in said and "The program stopped" in said


@pytest.mark.parametrize(
    ("cells", "step"),
    [
        ("0.2571", "--outputs all"),
        ("\n0.5,1,0.5", "gave no value"),
        ("NaN", "gave no value"),
        ("high", "as a plain number"),
        ("<0.3", "add --printed"),
    ],
)
def test_each_failure_has_a_next_step(write, cells, step):
    for said in both_forms(lx.validate("normal", file=write(CASE + cells))):
        assert step in said and "--without" not in said and "File this report" not in said


def test_a_users_text_stays_text(write):
    page = validation_page(lx.validate("normal", file=write(f"id,`<b>`,{CASE.replace('0.25', '<i>,1,0.25')}<u>")))
    assert not re.search("<[biu]>", page) and "&lt;b&gt;" in page and "&lt;u&gt;" in page


@pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="Chromium is not installed")
def test_in_print_a_case_stays_with_its_command():
    def wrong(**case):
        return {"mean": foreign.RIGHT["mixture"](**case)["mean"] + 0.01}

    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 680, "height": 900})
        page.set_content(validation_page(lx.validate("mixture", wrong)))
        page.emulate_media(media="print")
        blocks = page.locator(".failures tbody").all()
        assert len(blocks) == 5 and page.evaluate("document.documentElement.scrollWidth") <= 680
        for block in blocks:
            assert block.evaluate("block => getComputedStyle(block).breakInside") == "avoid"
            assert re.search(r"mixture\.ordinary.*loghr-exact eval mixture", block.inner_text(), re.DOTALL)
