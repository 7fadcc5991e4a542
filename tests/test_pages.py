"""The HTML pages, as text and in a real browser."""

import hashlib
import os
import shutil

import numpy as np
import pytest
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.cli.main import main
from loghr_exact.files.analysis_file import read_analysis
from loghr_exact.pages.prior_results import findings_of
from loghr_exact.pages.render import analysis_page
from loghr_exact.spec.models import MODELS

HOSTILE = "_$x$ <script>document.title='run'</script> & <img src=x>"
TRIAL = '[trial]\ntext = "0.76 (0.57–1.02)"\n'
NORMAL = '[[priors]]\nmodel = "normal"\nprior_mean = 0\nprior_sd = 1\n'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    hostile = (
        f'title = "{HOSTILE}"\n{TRIAL}{NORMAL}name = "{HOSTILE}"\nborrow_weight = 0.5\nvague_mean = 0\nvague_sd = 2\n'
    )
    (folder / "hostile.toml").write_text(hostile, encoding="utf-8")
    (folder / "wrong.csv").write_text(f"id,prior_mean,prior_sd,mean\n{HOSTILE},1,1,-1\n")
    assert main(["report", str(EXAMPLES / "analysis.toml"), "-o", str(folder / "example.html")]) == 0
    assert main(["report", str(folder / "hostile.toml"), "-o", str(folder / "hostile.html")]) == 0
    assert main(["validate", "normal", str(folder / "wrong.csv"), "-o", str(folder / "validation.html")]) == 1
    return folder


def test_the_example_report_has_the_reference_numbers(pages):
    page = (pages / "example.html").read_text(encoding="utf-8")
    robust_limits, halfnormal_mean, borrow_prob, substituted = (
        "<td>0.5548</td>\n<td>0.8586</td>",
        "−0.3715",
        "0.9498",
        "0.00656629 + 0.04",
    )
    digest = hashlib.sha256((EXAMPLES / "rotterdam_coxph.csv").read_bytes()).hexdigest()
    for text in (
        robust_limits,
        halfnormal_mean,
        borrow_prob,
        substituted,
        digest,
        "The tipping point is 0.1759",
        "Pooling",
    ):
        assert text in page


@pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="Chromium is not installed")
def test_the_pages_in_a_browser(pages):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for name, figures in (("example", 8), ("validation", 0), ("hostile", 5)):
            requests.clear()
            page.goto((pages / f"{name}.html").as_uri())
            assert len(requests) == 1 and complaints == []
            assert page.locator("script, img").count() == 0
            assert [svg.bounding_box()["height"] > 80 for svg in page.locator("figure svg").all()] == [True] * figures
            for width, media in ((380, "screen"), (680, "print")):
                page.set_viewport_size({"width": width, "height": 900})
                page.emulate_media(media=media)
                assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.title() == page.inner_text("h1") == HOSTILE
        assert page.locator("svg text", has_text="_$x$ <script>").count() == 4
        assert page.pdf().startswith(b"%PDF")


def test_every_model_goes_into_a_report(cli, write, tmp_path):
    def prior(model):
        return f'[[priors]]\nmodel = "{model.name}"\n' + "".join(
            f"{n} = {x}\n" for n, x in model.example_inputs.items()
        )

    flat = '[[priors]]\nname = "flat"\nmodel = "commensurate"\nprecision = 0\n[history]\nhr = 0.7\nevents = 300\n'
    run = cli(
        "report", write(TRIAL + "".join(map(prior, MODELS.values())) + flat, "all.toml"), "-o", tmp_path / "all.html"
    )
    assert run.status == 0, run.err
    page = (tmp_path / "all.html").read_text(encoding="utf-8")
    assert all(f"<h3>{name}</h3>" in page for name in MODELS) and ">nan" not in page


@pytest.mark.parametrize(
    ("analysis", "words"),
    [
        ("= nonsense", "not valid TOML"),
        (NORMAL, "[trial]: is missing"),
        (TRIAL, "0 [[priors]]"),
        (f"format = 2\n{TRIAL}{NORMAL}", "reads format 1"),
        (f"titel = 'x'\n{TRIAL}{NORMAL}", "Did you mean title?"),
        (f"{TRIAL}{NORMAL}level = 0.9\n", "belongs in"),
        (f"{TRIAL}{NORMAL}{NORMAL}", "is taken"),
        (f"{TRIAL}{NORMAL}name = 'Pooling'", "is taken"),
        (f"{TRIAL}{NORMAL.replace('= 1', '= -1')}", "[[priors]] 1: prior_sd = -1"),
        (f"{TRIAL}[[priors]]\nmodel = 'commensurate'\nprecision = 1\n", "needs one [history]"),
        (f"[trial]\nfile = 'gone.csv'\n{NORMAL}", "gone.csv"),
    ],
)
def test_a_failed_run_leaves_the_earlier_report(cli, write, analysis, words):
    earlier = write("earlier", "report.html")
    run = cli("report", write(analysis, "analysis.toml"), "-o", earlier)
    assert run.status == 2 and words in run.err and earlier.read_text() == "earlier"


def test_a_second_tipping_point_is_mentioned(cli, write, tmp_path):
    analysis = """
        [trial]
        loghr=-0.66
        se=0.27
        [history]
        loghr=-0.11
        se=0.08
        [[priors]]
        model="commensurate"
        precision=200
        borrow_weight=0.7
        vague_mean=0
        vague_sd=2
    """
    assert cli("report", write(analysis, "twice.toml"), "-o", tmp_path / "twice.html").status == 0
    assert "smallest tipping point is 31.84. The decision also changes near 22" in (tmp_path / "twice.html").read_text(
        encoding="utf-8"
    )


def test_a_report_never_replaces_its_own_input(cli, write):
    path = write(TRIAL + NORMAL, "analysis.toml")
    assert cli("report", path, "-o", path).status == 2 and path.read_text(encoding="utf-8") == TRIAL + NORMAL


def test_plots_draw_the_numbers():
    prior = lx.Normal(-0.3, sd=0.2)
    x, y = lx.plot_densities({"prior": prior, "trial": lx.Estimate(0, se=0.3)}).axes[0].lines[0].get_data()
    assert y == pytest.approx(prior.pdf(np.log(x)), rel=1e-9)
    assert list(lx.plot_forest({"prior": prior}).axes[0].lines[0].get_xdata()[::2]) == list(prior.hr.interval())
    design = lx.Design(prior, events=100)
    drawn = lx.plot_power({"design": design}, [0.7, 1]).axes[0].lines[0].get_ydata()[1]
    assert drawn == pytest.approx(design.type_1_error(), rel=1e-12, abs=0)  # The promise of the array path.
    rows = lx.sweep("normal", "prior_sd", ["1", "2"], "var", prior_mean=0)
    assert lx.plot_sweep(rows).axes[0].lines[0].get_xydata().tolist() == [[1, 1], [2, 4]]


def test_plots_take_estimates():
    trial = lx.Estimate.from_hr("0.5", "0.25", "1")
    assert lx.plot_forest({"a": trial}).axes[0].lines[0].get_xdata() == pytest.approx([0.25, 0.5, 1], rel=1e-15, abs=0)
    for draw, words in (
        (lambda: lx.plot_forest({"a": 0.5}), "must be a distribution or an Estimate"),
        (lambda: lx.plot_densities([trial]), "must be a dictionary"),
        (lambda: lx.plot_power({"a": trial}, [1]), "must be a Design"),
        (lambda: lx.plot_sweep([trial]), "what sweep returned"),
    ):
        with pytest.raises(lx.InputError, match=words):
            draw()


@pytest.mark.parametrize("name", ["report.docx", "report.PDF"])
def test_a_report_is_only_html(cli, write, tmp_path, name):
    run = cli("report", write(TRIAL + NORMAL, "analysis.toml"), "-o", tmp_path / name)
    assert run.status == 2 and "report.html" in run.err and not (tmp_path / name).exists()


@pytest.mark.parametrize("spread", ["events = 300", "se = 0.12"])
def test_a_report_keeps_the_allocation(write, spread):
    analysis = f'[trial]\nhr = 0.75\n{spread}\nallocation = "2/3"\n[settings]\ntrue_hr = 0.7\n{NORMAL}'
    assert findings_of(read_analysis(write(analysis, "analysis.toml")))[0].values["events_needed"] == 278


def test_a_row_with_its_own_rule(write):
    robust = 'model = "commensurate"\nprecision = 100\nborrow_weight = 0.5\nvague_mean = 0\nvague_sd = 2\n'
    analysis = (
        "[trial]\nloghr = -0.35\nse = 0.15\n[history]\nloghr = -0.6\nse = 0.1\n"
        f'[[priors]]\nname = "Dual"\n{robust}threshold_hr_2 = 0.65\nsuccess_prob_2 = 0.5\n{NORMAL}'
    )
    plan = read_analysis(write(analysis, "analysis.toml"))
    findings = findings_of(plan)
    rows, page = {finding.prior.name: finding for finding in findings}, analysis_page(plan, findings)
    for name in ("Dual", "No borrowing, by the rule of Dual", "Pooling, by the rule of Dual"):
        assert f"<li>{name}: success means P(HR &lt; 1) &gt; 0.975 and P(HR &lt; 0.65) &gt; 0.5.</li>" in page
    assert page.count(": success means") == 3
    assert rows["No borrowing, by the rule of Dual"].values["critical_hr"] == 0.65
    assert rows["No borrowing"].values["type_1_error"] == 0.025
    # The first criterion holds at every weight, so only the second can tip the decision.
    weights = rows["Dual"].sweeps[0]
    (crossing,) = weights._replace(tipping=None).crossings()
    at_crossing = rows["Dual"].prior.inputs | {"borrow_weight": crossing, "threshold_hr": "0.65"}
    assert lx.evaluate("commensurate", "prob_below", **at_crossing)["prob_below"] == pytest.approx(0.5, abs=1e-3)
    assert weights.tipping == pytest.approx(crossing, abs=1e-3)


@pytest.mark.parametrize(("settings", "size"), [("", 4), ("[settings]\nunit_sd = 2\n", 16)])
def test_a_report_takes_rbest_sigma_unless_told(write, settings, size):
    mixture = write('{"meta":{"class":["normMix"],"sigma":[1]},"comp":[[1],[0],[0.5]]}', "mixture.json")
    plan = read_analysis(write(f"{TRIAL}{settings}[[priors]]\nmodel = 'mixture'\nfile = '{mixture}'", "analysis.toml"))
    findings = findings_of(plan)
    assert findings[-1].values["ess_moment"] == size
    assert ("For mixture the sd is 1 instead" in analysis_page(plan, findings)) == (not settings)
