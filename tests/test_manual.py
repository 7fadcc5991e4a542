"""The examples in the manual and in each --help run, and print what the manual says."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from support import EXAMPLES, ROOT

from loghr_exact.cli.main import _COMMANDS
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.outputs import OUTPUTS
from loghr_exact.validation.mistakes.known import MISTAKES
from loghr_exact.validation.mistakes.of_arithmetic import LOSSES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
def test_python_examples(page, checkout):
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


def skip_unless_it_can_run(command):
    """The examples after it are skipped too, since they may need what it writes."""
    if ("Rscript" in command or " --r " in command) and not shutil.which("Rscript"):
        pytest.skip("the rest of the examples need R")
    if ".docx" in command and not shutil.which("pandoc"):
        pytest.skip("the rest of the examples need pandoc")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_shell_examples(page, checkout):
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")).replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        skip_unless_it_can_run(command)
        run = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        run.stdout = re.sub(r"(?m)^.* \[[0-9:]+ so far.*\]\n", "", run.stdout)  # Progress, on a slow machine.
        assert doctest.OutputChecker().check_output(shown, run.stdout, doctest.ELLIPSIS), run.stdout


def test_toml_examples(cli, checkout):
    analyses = [block for page in PAGES for block in blocks(page, "toml")]
    assert analyses
    for analysis in analyses:
        Path("examples/shown.toml").write_text(analysis, encoding="utf-8")
        assert cli("report examples/shown.toml -o shown.html").status == 0


@pytest.mark.parametrize("name", _COMMANDS)
def test_help_shows_examples_that_run(cli, checkout, name):
    examples = import_module(f"loghr_exact.cli.{name}").EXAMPLES
    assert examples in cli(f"{name} --help").out
    for line in examples.strip().splitlines():
        # The audit has tests of its own, and a plain derive would write into the checkout.
        if name != "audit" and line.split()[-1] != "derive":
            skip_unless_it_can_run(line)
            run = cli("", *shlex.split(line)[1:])
            assert run.status == 0, run.out + run.err


@pytest.mark.parametrize("name", [*MODELS, *OUTPUTS])
def test_explain_gives_an_example_that_runs(cli, name):
    (example,) = re.findall(r"loghr-exact (eval .*)", cli(f"explain {name}").out)
    assert cli(example).status == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https)([\w./-]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    index = PAGES[0].read_text(encoding="utf-8").partition("## The manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []


def test_every_mistake_is_listed():
    manual = (ROOT / "docs" / "mistakes.md").read_text(encoding="utf-8")
    assert [mistake.id for mistake in [*MISTAKES, *LOSSES] if f"`{mistake.id}`" not in manual] == []
