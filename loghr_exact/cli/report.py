import argparse
import gc
from pathlib import Path

from ..errors import InputError
from ..files.analysis_file import read_analysis
from ..files.storage import refuse_overwriting, write_whole
from ..pages.other_cores import other_cores
from ..pages.word import find_pandoc, is_word, write_word
from .common import progress, say, working

EXAMPLES = """
  loghr-exact report examples/design.toml -o design.html
  loghr-exact report examples/final.toml -o final.docx"""
_OBJECTS_PER_COLLECTION = 5000
"""Finished integrals and figures hold large arrays in cycles. At the other commands' pace, a gigabyte would pile up."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "analysis",
        metavar="ANALYSIS.toml",
        help="the analysis file, which names the trial, the history and the priors; docs/reports.md lists its keys",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="REPORT.html",
        required=True,
        help="the page to write, or NAME.docx for Word, which needs pandoc",
    )


def run(options: argparse.Namespace) -> int:
    output = Path(options.output)
    if is_word(options.output):
        find_pandoc()
    elif output.suffix[1:].isalpha() and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"-o {output}: a report is an HTML page or a Word document, not a {output.suffix} file. "
            f"Use -o {output.with_suffix('.html')} or -o {output.with_suffix('.docx')}; either can be printed to PDF"
        )
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    with working("reading the analysis"):
        plan = read_analysis(options.analysis)
    refuse_overwriting(options.output, plan.checksums)
    write = write_word if is_word(options.output) else write_whole
    with working("working out the report"), other_cores(len(plan.priors)) as share:
        from ..pages.analysis_page import analysis_page  # Loads matplotlib, which a bad file should not wait for.
        from ..pages.prior_results import findings_of

        with progress(len(plan.priors), "priors analysed") as advance:
            findings = findings_of(plan, advance)
        write(options.output, analysis_page(plan, findings, share))
    say(f"written: {options.output}")
    return 0
