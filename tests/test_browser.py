"""The report in Chromium, on the screen and on paper.

To make docs/report.png again, run `python tests/test_browser.py`.
"""

import io
import os
import re
import shutil
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise

import pytest
from report_support import typed_final
from support import EXAMPLES, ROOT

from loghr_exact.files.analysis_file import read_analysis
from loghr_exact.pages.analysis_page import analysis_page
from loghr_exact.pages.prior_results import findings_of

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="Chromium is not installed")

LONG = "Robust commensurate prior as agreed with the agency at the end of phase II, no. "
NAMES = [f"{LONG[:78]} {j}" for j in range(1, 10)] + ["W" * 80, "_$x$ <b> & 先验分布 Приор", "Two criteria"]
ROBUST = "vague_mean = 0\nvague_sd = 10\nborrow_weight = "
PRIORS = [f'model = "commensurate"\nprecision = {10 * 2**j}\n{ROBUST}0.{j}' for j in range(1, 10)] + [
    'model = "normal"\nprior_mean = 0\nprior_sd = 100',
    'model = "normal"\nprior_mean = -0.7\nprior_sd = 0.02',
    f'model = "commensurate"\nprecision = 25\nthreshold_hr_2 = 0.7\nsuccess_prob_2 = 0.5\n{ROBUST}0.5',
]
STRESS = """format = 1
history = {hr = 0.5, se = 0.06}
looks = [{events = 200, success_prob = 0.999, futility_prob = 0.2}, {events = 400}]
settings = {true_hr = 0.7, threshold_hr = 0.9}
""" + "".join(f'[[priors]]\nname = "{name}"\n{prior}\n' for name, prior in zip(NAMES, PRIORS, strict=True))
STRESSED = {"stress-design": STRESS, "stress-final": STRESS + "[trial]\nhr = 1.6\nevents = 400\n"}
CROWD = "expert,hr,p\n" + "".join(
    f"{NAMES[j] if 8 < j < 12 else f'Expert {j}'},{hr + j / 70:.3f},{p}\n"
    for j in range(30)
    for hr, p in ((0.45, 0.05), (0.6 + j % 4 / 40, 0.5), (0.8, 0.95))
)
OF_CROWD = """trial = {hr = 0.8, events = 300}
priors = [{experts = "crowd.csv"}, {name = "Log", experts = "crowd.csv", pool = "log"}]
"""
PRINTED_WIDTH = 672
"""Of A4 between its margins, in CSS pixels. Letter is wider."""

FIGURE_FAULTS = """() => [...document.querySelectorAll("figure svg")].flatMap(svg => {
  const faults = [], frame = svg.getBoundingClientRect();
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
                      && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
  const plots = [...svg.querySelectorAll("[id*=-axes_] > [id*=-patch_]:first-child")]
    .map(background => background.getBoundingClientRect());
  const texts = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
  if (!plots.length || !texts.length) faults.push("nothing to measure");
  texts.forEach(([words, box], i) => {
    if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom)
      faults.push(`clipped: ${words}`);
    if (plots.some(plot => meet(box, plot))) faults.push(`on the plot: ${words}`);
    for (const [other, its] of texts.slice(0, i)) if (meet(box, its)) faults.push(`overlap: ${words} and ${other}`);
  });
  return faults;
})"""
TABLE_FAULTS = """() => [...document.querySelectorAll("html, .scroll, th, td")]
  .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => `too wide: ${box.innerText.slice(0, 60)}`)"""
SMALLEST_PLOT_TEXT = """() => Math.min(...[...document.querySelectorAll("figure text")]
  .map(text => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a))"""
# A link to an element makes the PDF say on which page it starts.
MARK_BLOCKS = """() => [...document.querySelectorAll("h2, h3, p, li, tr, figure, figcaption")].map((block, i) => {
  block.id = `block${i}`;
  document.body.insertAdjacentHTML("beforeend", `<a hidden href="#block${i}"></a>`);
  const table = [...document.querySelectorAll("table")].indexOf(block.closest("tbody")?.parentNode);
  const leads = block.matches("h2, h3, thead tr, tr.about, figure, .lead-in");
  return {id: block.id, leads, table: block.matches("tr") ? table : -1, words: block.textContent.trim().slice(0, 60)};
})"""


def report_of(path):
    plan = read_analysis(path)
    return analysis_page(plan, findings_of(plan))


@contextmanager
def chromium():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(
    scope="module",
    params=["design", "interim", "final", "analysis", "sequential", "experts", "crowd", "typed-final", *STRESSED],
)
def report(request, tmp_path_factory):
    folder, path = tmp_path_factory.mktemp("report"), EXAMPLES / f"{request.param}.toml"
    (folder / "crowd.csv").write_text(CROWD, encoding="utf-8")
    if text := (STRESSED | {"typed-final": typed_final(), "crowd": OF_CROWD}).get(request.param):
        (path := folder / "analysis.toml").write_text(text, encoding="utf-8")
    (folder / f"{request.param}.html").write_text(report_of(path), encoding="utf-8")
    return folder / f"{request.param}.html"


@pytest.fixture
def page(browser):
    with browser.new_page() as opened:
        yield opened


def open_whole(page, report):
    """With the parts that start closed."""
    page.goto(report.as_uri())
    for summary in page.locator("summary").all():
        summary.click()


def break_faults(page, paper):
    """Headings and the like that end a page, and rows that are alone on one. Also the pages."""
    blocks = page.evaluate(MARK_BLOCKS)
    pdf = pytest.importorskip("pypdf").PdfReader(io.BytesIO(page.pdf(format=paper)))
    starts = {name.lstrip("/"): pdf.get_destination_page_number(at) for name, at in pdf.named_destinations.items()}
    faults = [
        f"stranded: {block['words']}"
        for block, after in pairwise(blocks)
        if block["leads"] and starts[block["id"]] != starts[after["id"]]
    ]
    rows = [(block["table"], starts[block["id"]], block["words"]) for block in blocks if block["table"] >= 0]
    in_table, on_page = Counter(row[0] for row in rows), Counter(row[:2] for row in rows)
    return faults + [f"alone: {row[2]}" for row in rows if on_page[row[:2]] == 1 < in_table[row[0]]], pdf.pages


def test_the_page_loads_nothing_and_no_text_is_clipped_or_overlaps(page, report):
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on(
        "console", lambda message: messages.append(message.text)
    )  # A load that the page's policy blocks shows here.
    open_whole(page, report)
    assert requests == [report.as_uri()] and messages == []
    assert "could not be drawn" not in page.inner_text("main") and page.locator("figure svg").count() >= 5
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    for media, width in (("screen", 1280), ("print", PRINTED_WIDTH)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(FIGURE_FAULTS) + page.evaluate(TABLE_FAULTS) == [], media
    if report.stem in STRESSED:
        first = "".join(page.locator("figure svg").first.locator("text").all_text_contents()).replace(" ", "")
        assert [name for name in NAMES if name.replace(" ", "") not in first] == []


def test_the_page_fits_a_phone(page, report):
    page.set_viewport_size({"width": 390, "height": 844})
    open_whole(page, report)
    assert page.evaluate(FIGURE_FAULTS) + page.evaluate(TABLE_FAULTS) == []
    assert 10 < page.evaluate(SMALLEST_PLOT_TEXT) < 15
    for cell in page.locator("td.decision").all():
        assert cell.is_visible() and cell.evaluate("cell => getComputedStyle(cell, '::before').content") != "none"
    if report.stem == "typed-final":
        assert "is met under “Robust MAP”" in page.inner_text(".verdict")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_on_paper_nothing_is_stranded_and_pages_are_dated_and_numbered(page, report, paper):
    open_whole(page, report)
    faults, sheets = break_faults(page, paper)
    assert faults == []
    for number in (1, len(sheets)):
        text = " ".join(sheets[number - 1].extract_text().split())
        assert f"Page {number} of {len(sheets)}" in text and re.search(r"Written on \d{4}-\d\d-\d\d", text)


def test_what_is_closed_is_printed_too(page, report):
    page.goto(report.as_uri())
    closed = break_faults(page, "A4")[1]
    open_whole(page, report)
    assert [sheet.extract_text() for sheet in closed] == [sheet.extract_text() for sheet in break_faults(page, "A4")[1]]


def test_the_measures_find_faults_that_are_planted(page):
    page.set_content("""<figure><svg width="200" height="90"><g id="a-axes_1"><rect id="a-patch_1" y="60" width="90"
      height="30"/></g><text x="-9" y="20">left</text><text x="9" y="20">over</text><text x="9" y="80">in</text></svg>
      </figure><div class="scroll" style="width: 9px">wide</div><h2 style="break-after: page">last</h2>
      <table><tr style="break-after: page"><td>one<tr><td>two<tr><td>three</table>""")
    assert page.evaluate(FIGURE_FAULTS) == ["clipped: left", "overlap: over and left", "on the plot: in"]
    assert page.evaluate(TABLE_FAULTS) == ["too wide: wide"]
    assert break_faults(page, "A4")[0] == ["stranded: last", "alone: one"]


if __name__ == "__main__":
    with chromium() as launched:
        screen = launched.new_page(viewport={"width": 900, "height": 900}, device_scale_factor=1.5)
        screen.set_content(report_of(EXAMPLES / "final.toml"))
        box = screen.locator("figure").first.bounding_box()
        first_screen = {"x": 0, "y": 0, "width": 900, "height": box["y"] + box["height"] + 16}
        screen.screenshot(path=ROOT / "docs" / "report.png", clip=first_screen, full_page=True)
