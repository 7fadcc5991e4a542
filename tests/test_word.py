import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from loghr_exact.pages.word import find_pandoc, write_word

EXAMPLES = Path(__file__).parents[1] / "examples"
VALIDATE = "validate commensurate", EXAMPLES / "results.csv"
needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")


def opened(path):
    """The document, its text, and its pictures."""
    with zipfile.ZipFile(path) as file:
        document = ElementTree.fromstring(file.read("word/document.xml"))
        pictures = [file.read(name) for name in file.namelist() if name.startswith("word/media/")]
    return document, "".join(document.itertext()), pictures


@needs_pandoc
def test_a_report_has_what_its_page_has(cli, tmp_path):
    for name in ("a.html", "a.docx"):
        assert cli("report", EXAMPLES / "final.toml", "-o", tmp_path / name).status == 0
    page = BeautifulSoup((tmp_path / "a.html").read_text(encoding="utf-8"), "html.parser")
    document, text, pictures = opened(tmp_path / "a.docx")
    for ours, words in (("table", "tbl"), ("math", "oMath"), ("svg", "drawing")):
        assert len(document.findall(f".//{{*}}{words}")) == len(page.select(ours)) > 0, ours
    assert pictures and all(picture.startswith(b"\x89PNG") for picture in pictures)
    for part in page.select(".verdict, h2, figcaption, summary, td:not(:has(math))"):
        assert "".join(part.text.split()) in "".join(text.split())


@needs_pandoc
def test_a_validation_has_its_verdict_and_tolerances(cli, tmp_path):
    run = cli(*VALIDATE, "--rtol", "hr_median=1e-3", "--same-seed", "-o", tmp_path / "v.docx")
    document, text, _ = opened(tmp_path / "v.docx")
    assert run.err.splitlines()[-1] in text and document.findall(".//{*}tbl")
    assert "--atol 0 --rtol hr_median=0.001 --same-seed" in text


@needs_pandoc
def test_folded_parts_appear_and_text_stays_text(tmp_path):
    write_word(tmp_path / "a.docx", "<details><summary>Working</summary><p>&lt;img src=a.png&gt; $x$ *y*</p></details>")
    _, text, pictures = opened(tmp_path / "a.docx")
    assert "Working" in text and "<img src=a.png> $x$ *y*" in text and not pictures


@pytest.mark.parametrize("command", [VALIDATE, ("report", EXAMPLES / "final.toml")])
def test_without_pandoc_nothing_is_lost(cli, tmp_path, monkeypatch, command):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("RSTUDIO_PANDOC", raising=False)
    earlier = tmp_path / "a.docx"
    earlier.write_bytes(b"earlier")
    run = cli(*command, "-o", earlier)
    assert run.status == 2 and "pandoc.org" in run.err and earlier.read_bytes() == b"earlier"


@needs_pandoc
def test_the_pandoc_of_rstudio_is_found(tmp_path, monkeypatch):
    installed = shutil.which("pandoc")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("RSTUDIO_PANDOC", str(Path(installed).parent))
    assert find_pandoc() == installed
