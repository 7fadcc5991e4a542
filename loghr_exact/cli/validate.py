import argparse
import sys

from ..errors import InputError
from ..evaluation.exact import read_input
from ..files.shell import command_line
from ..files.storage import refuse_overwriting, write_whole
from ..files.writing import as_json
from ..pages.word import find_pandoc, is_word, write_word
from ..spec.layout import check_input_name, find_model, names_final_look
from ..tables.reading import NSIM
from ..validation.evidence import checksums
from ..validation.reports.json_and_junit import as_dict, as_junit
from ..validation.reports.report import Report
from ..validation.run import DEFAULT_TIMEOUT, validate
from ..validation.verdicts.tolerance import DEFAULT_RTOL, OTHERS
from .common import add_repeatable, add_sheet_option, file_and_settings, pairs, progress, say, working
from .sources import SOURCES, add_source_options, read_sources, with_settings
from .vectors import add_vector_options
from .without_pandas import without_pandas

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
        help="a table of your results, with inputs and outputs side by side; "
        "name=value gives an input one value in every case. Give a FILE, --r, --python or --command",
    )
    parser.add_argument(
        "--command",
        metavar="CMD",
        help="your program, which reads the vectors as CSV on standard input and prints CSV with id and its outputs",
    )
    parser.add_argument(
        "--python",
        metavar="MODULE:FUNCTION",
        help="your function, which takes one case as keywords and returns a dict of outputs",
    )
    parser.add_argument(
        "--r", metavar="FILE.R:FUNCTION", help="your R function, which takes one case and returns a named list"
    )
    add_repeatable(
        parser, "--name", "THEIRS=OURS", "what an argument or result of your function is, in our names; may be repeated"
    )
    parser.add_argument("--outputs", metavar="a,b", help="judge these outputs, and only these")
    for option, meaning in (
        ("--rtol", f"relative tolerance (default {DEFAULT_RTOL}; with --printed, 0)"),
        ("--atol", "absolute tolerance (default 0)"),
    ):
        add_repeatable(parser, option, "[OUTPUT=]X", f"{meaning}, of all outputs or of one; may be repeated")
    parser.add_argument(
        "--same-seed",
        action="store_true",
        help="the simulated rows share their random numbers: judge each alone, and do not pool their errors",
    )
    parser.add_argument(
        "--printed",
        action="store_true",
        help="the outputs are rounded: allow half a unit of each last digit, and read <.0001 as a bound",
    )
    parser.add_argument(
        "--rounded-inputs",
        action="store_true",
        help="the inputs are rounded: pass a value if some inputs that round to them would give it",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        default=DEFAULT_TIMEOUT,
        help="time limit for your program (default %(default)s)",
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
    parser.add_argument(
        "-o",
        "--output",
        metavar="REPORT",
        help="write the report to this file; NAME.docx is for Word, and needs pandoc",
    )
    add_source_options(parser)
    add_sheet_option(parser)


def _formatted(report: Report, form: str) -> str:
    if form == "html":
        from ..pages.validation_page import validation_page  # Loads Jinja.

        return validation_page(report)
    return as_json(as_dict(report)) if form == "json" else as_junit(report) if form == "junit" else str(report)


def _tolerances(words: list[str]) -> dict[str, str]:
    return pairs((word if "=" in word else f"{OTHERS}={word}" for word in words), "X or OUTPUT=X")


def _command(options: argparse.Namespace) -> str:
    """One that repeats this run."""
    words = ["loghr-exact", "validate", options.model, *options.words]
    for name, given in vars(options).items():
        if given and name not in ("model", "words"):
            option = f"--{name.replace('_', '-')}"
            for value in given if isinstance(given, list) else [given]:
                words += [option] if value is True else [option, str(value)]
    return command_line(words)


@without_pandas()  # A function under test has a process of its own, where it finds pandas.
def run(options: argparse.Namespace) -> int:
    if is_word(options.output):
        if options.format:
            raise InputError(f"-o {options.output} is a Word document: leave out --format {options.format}")
        find_pandoc()
    file, settings = file_and_settings(options.words)
    for name, value in settings.items():
        if not name.endswith(NSIM):
            check_input_name(find_model(options.model), name)
            if not names_final_look(name, value):
                read_input(name, value)
    sourced, columns, _ = read_sources(options, has_cases=file is not None)
    source_files = checksums(filter(None, (getattr(options, name) for name in SOURCES)))
    scripts = [target.rpartition(":")[0] for target in (options.r, options.python) if target]
    if options.output:
        refuse_overwriting(options.output, [*filter(None, [file]), *scripts, *source_files])
    # Every other option is a keyword of `validate`, under the same name.
    passed_on = vars(options).keys() - {"model", "python", "words", "column", "format", "output", "rtol", "atol"}
    passed_on -= {*SOURCES, "pool", "term", "where", "flip", "name", "sheet"}
    with working("validating"):
        report = validate(
            options.model,
            options.python,
            file=file,
            inputs=with_settings(sourced, settings),
            names=pairs(options.name, "THEIRS=OURS"),
            sheet=None if source_files and file is None else options.sheet,
            columns=columns,
            rtol=_tolerances(options.rtol),
            atol=_tolerances(options.atol),
            progress=progress,
            **{name: getattr(options, name) for name in passed_on},
        )
    report.provenance.update(command=_command(options), input_files=source_files)
    if options.output:
        refuse_overwriting(options.output, report.provenance["program_files"])
    is_page = str(options.output).lower().endswith((".html", ".htm", ".docx"))
    text = _formatted(report, options.format or ("html" if is_page else "table"))
    if options.output:
        write = write_word if is_word(options.output) else write_whole
        write(options.output, text)
        say(report.headline)
    else:
        sys.stdout.write(text)
    return int(not report.passed)
