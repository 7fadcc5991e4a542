"""Write a report, and read it as a reviewer would: by its headings and its words."""

from bs4 import BeautifulSoup
from support import EXAMPLES

from loghr_exact.cli.main import main

TRIAL = '[trial]\ntext = "0.76 (0.57–1.02)"\n'
NORMAL = '[[priors]]\nmodel = "normal"\nprior_mean = 0\nprior_sd = 1\n'
ROBUST = '[[priors]]\nmodel = "commensurate"\nprecision = 25\nborrow_weight = 0.7\nvague_mean = 0\nvague_sd = 2\n'


def example(name, *changes):
    """An example's analysis file, with the first of each old text replaced. It may be saved in any folder."""
    text = (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8")
    text = text.replace('"studies.csv"', f"'{EXAMPLES / 'studies.csv'}'")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def typed_final():
    return example("final", ("hr = 0.79\nevents = 360", 'text = "0.79 (0.64-0.97)"'))


def report(folder, analysis):
    (folder / "analysis.toml").write_text(analysis, encoding="utf-8")
    assert main(["report", str(folder / "analysis.toml"), "-o", str(folder / "report.html")]) == 0
    return BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser")


def words_of(element):
    return " ".join(element.get_text().split())


def rows_under(page, heading):
    """The first table with that heading, as {row's name: {heading: cell}}."""
    for table in page.select("table"):
        headings = [words_of(cell) for cell in table.select("thead th")]
        if heading in headings:
            rows = [[words_of(cell) for cell in row.select("th, td")] for row in table.select("tbody tr")]
            return {row[0]: dict(zip(headings, row, strict=True)) for row in rows if len(row) == len(headings)}
    raise AssertionError(f"no table has the heading {heading}")
