import argparse
from pathlib import Path

from ..errors import InputError
from ..files.analysis_file import read_analysis
from ..files.storage import refuse_overwriting, write_whole
from .common import progress, say

EXAMPLES = """
  loghr-exact report examples/design.toml -o design.html
  loghr-exact report examples/final.toml -o final.html"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "analysis",
        metavar="ANALYSIS.toml",
        help="the analysis file, which names the trial, the history and the priors; docs/reports.md lists its keys",
    )
    parser.add_argument("-o", "--output", metavar="REPORT.html", required=True, help="the page to write")


def run(options: argparse.Namespace) -> int:
    output = Path(options.output)
    if output.suffix[1:].isalpha() and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"-o {output}: a report is an HTML page, not a {output.suffix} file. "
            f"Use -o {output.with_suffix('.html')}; a browser can print that to PDF"
        )
    plan = read_analysis(options.analysis)
    refuse_overwriting(options.output, plan.checksums)
    from ..pages.analysis_page import analysis_page  # Loads matplotlib, which a bad file should not wait for.
    from ..pages.prior_results import findings_of

    with progress(len(plan.priors), "priors") as advance:
        findings = findings_of(plan, advance)
    write_whole(options.output, analysis_page(plan, findings))
    say(f"written: {options.output}")
    return 0
