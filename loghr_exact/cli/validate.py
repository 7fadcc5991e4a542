import argparse
import sys

from ..evaluation.exact import read_input
from ..files.storage import refuse_overwriting, write_whole
from ..files.writing import as_json
from ..spec.layout import check_input_name, find_model
from ..validation.reports.json_and_junit import as_dict, as_junit
from ..validation.reports.report import Report
from ..validation.run import DEFAULT_TIMEOUT, validate
from ..validation.verdicts.judge import DEFAULT_RTOL
from .common import add_table_options, file_and_settings, pairs, progress, say
from .vectors import add_vector_options

EXAMPLES = """
  loghr-exact validate commensurate examples/results.csv
  loghr-exact validate mixture --python examples/scipy_adapter.py:mixture --format json
  loghr-exact validate commensurate --command "Rscript examples/base_r.R\""""
_SEARCH_SECONDS = "20"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_options(parser)
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | name=value",
        help="inputs and claimed outputs side by side; inputs for all its rows",
    )
    parser.add_argument(
        "--command", metavar="CMD", help="gets the vectors as CSV on standard input; prints CSV with id and outputs"
    )
    parser.add_argument(
        "--python", metavar="MODULE:FUNCTION", help="takes one case as keywords; returns a mapping of outputs"
    )
    parser.add_argument("--outputs", metavar="a,b", help="judge these, and only these")
    parser.add_argument("--rtol", metavar="X", help=f"relative tolerance (default {DEFAULT_RTOL}; with --printed, 0)")
    parser.add_argument("--atol", metavar="X", default="0", help="absolute tolerance (default 0)")
    parser.add_argument(
        "--printed", action="store_true", help="allow half a unit of each value's last digit; read <.0001 as a bound"
    )
    parser.add_argument(
        "--rounded-inputs", action="store_true", help="pass a value that inputs which round to the file's would give"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        default=DEFAULT_TIMEOUT,
        help="time limit for the implementation (default %(default)s)",
    )
    parser.add_argument(
        "--search",
        nargs="?",
        const=_SEARCH_SECONDS,
        metavar="SECONDS",
        help=f"also hunt for a small failing input (default {_SEARCH_SECONDS} s)",
    )
    parser.add_argument(
        "--format", choices=("table", "json", "junit", "html"), help="default: table, or html for -o NAME.html"
    )
    parser.add_argument("-o", "--output", metavar="REPORT", help="write the report to this file")
    add_table_options(parser)


def _formatted(report: Report, form: str) -> str:
    if form == "html":
        from ..pages.validation_page import validation_page  # Loads Jinja.

        return validation_page(report)
    return as_json(as_dict(report)) if form == "json" else as_junit(report) if form == "junit" else str(report)


def run(options: argparse.Namespace) -> int:
    file, settings = file_and_settings(options.words)
    for name, value in settings.items():
        check_input_name(find_model(options.model), name)
        read_input(name, value)
    if options.output:
        refuse_overwriting(options.output, [file] if file else [])
    passed_on = [
        "command",
        "tier",
        "outputs",
        "rtol",
        "atol",
        "printed",
        "rounded_inputs",
        "timeout",
        "search",
        "without",
        "sheet",
    ]
    report = validate(
        options.model,
        options.python,
        file=file,
        inputs=settings,
        columns=pairs(options.column, "HEADING=NAME"),
        progress=progress,
        **{name: getattr(options, name) for name in passed_on},
    )
    is_page = str(options.output).lower().endswith((".html", ".htm"))
    text = _formatted(report, options.format or ("html" if is_page else "table"))
    if options.output:
        write_whole(options.output, text)
        say(report.headline)
    else:
        sys.stdout.write(text)
    return int(not report.passed)
