import argparse
from decimal import Decimal
from tempfile import SpooledTemporaryFile

from ..errors import InputError, PrecisionError
from ..files.cells import PLAIN
from ..files.consistency import is_log_midpoint
from ..files.storage import read_bytes
from ..files.writing import given_text
from ..numeric.settle import check_digits
from ..spec.inputs import declared_input
from ..spec.layout import check_input_name, find_model
from ..spec.models import Model
from ..spec.selection import find_output, ignores_estimate, names_of
from ..tables.evaluating import FAILED, Evaluator
from ..tables.reading import Cases, read_cases
from .common import add_sheet_option, file_and_settings, progress, say
from .results import Results
from .sources import add_source_options, inputs_and_spare_columns, sourced_inputs, with_settings
from .sweeps import Sweep, values_of

EXAMPLES = """
  loghr-exact eval commensurate hist_mean=-0.3 hist_var=0.04 precision=100 trial_loghr=-0.25 trial_se=0.2
  loghr-exact eval commensurate --history "0.69 (0.59-0.81)" --trial "0.76 (0.57-1.02)" precision=1,10 --outputs sd
  loghr-exact eval normal prior_mean=0 prior_sd=2 trial_events=379 true_hr=0.6:1:0.1 --outputs power --format csv"""
_CELLS_PER_BLOCK = 500_000
_MOST_EXACT_ROWS_PER_BLOCK = 1000
"""An exact cell may have a thousand digits."""
_BYTES_KEPT_IN_MEMORY = 32_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="see `loghr-exact explain`")
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | name=value",
        help="a table with one case a row (- is standard input); inputs for all rows. "
        "A list a,b,c or a range start:stop:step sweeps an input",
    )
    parser.add_argument("--outputs", metavar="a,b", help="which outputs, or `all`; by default the usual ones")
    parser.add_argument(
        "--digits", type=int, metavar="N", help="significant digits, 1 to 1000; by default the nearest double"
    )
    parser.add_argument("--fast", action="store_true", help="float64 arrays: 12 digits, 10 for integrals")
    parser.add_argument("--format", choices=("table", "csv", "json"), default="table")
    add_sheet_option(parser)
    add_source_options(parser)


def _lopsided_intervals(cases: Cases) -> dict[str, str]:
    """A note for each. Legal, since the interval need not be a Wald interval, but more often a slip."""
    notes = {}
    for name in cases.inputs:
        names = [name.replace("_hr_lower", "_hr"), name, name.replace("_lower", "_upper")]
        if "_hr_lower" in name and set(names) <= cases.columns.keys():
            rows = list(zip(*(cases.columns[each] for each in names), strict=True))
            for cells in dict.fromkeys(rows):
                if all(map(PLAIN.fullmatch, cells)) and not is_log_midpoint(*map(Decimal, cells)):
                    place = cases.locate(rows.index(cells))
                    notes[name] = f"note: {place}{names[0]} = {cells[0]} is not the log midpoint of its interval"
                    break
    return notes


def _sweep(model: Model, options: argparse.Namespace) -> Sweep:
    file, settings = file_and_settings(options.words)
    if file is None:
        sourced, table = sourced_inputs(options), Cases(1)
    else:
        sourced, renames = inputs_and_spare_columns(options, has_cases=True)
        table = read_cases(model, read_bytes(file), file, renames, options.sheet)
    if "unit_sd" in sourced and "unit_sd" in table.inputs:  # RBesT's sigma serves where the user gives none.
        table.columns["unit_sd"] = [cell or str(sourced["unit_sd"]) for cell in table.columns["unit_sd"]]
        del sourced["unit_sd"]
    values = {}
    for name, text in with_settings(sourced, settings).items():
        check_input_name(model, name)
        if name in table.columns:
            say(f"note: {name}={text} replaces the column of that name")
        values[name] = values_of(name, given_text(text))
    if unused := [name for name in table.labels if declared_input(name.lower())]:
        say(f"note: {model.name} does not use the columns {', '.join(unused)}")
    return Sweep(table, values)


def _rows_per_block(sweep: Sweep, evaluator: Evaluator) -> int:
    width = sweep.width + max(len(selection.outputs) for selection in evaluator.selections.values())
    rows = max(1, _CELLS_PER_BLOCK // width)
    return rows if evaluator.fast else min(rows, _MOST_EXACT_ROWS_PER_BLOCK)


def run(options: argparse.Namespace) -> int:
    model, names = find_model(options.model), names_of(options.outputs)
    check_digits(options.digits)
    if options.fast and options.digits:
        raise InputError("give --digits or --fast, not both: --fast computes in float64")
    sweep = _sweep(model, options)
    evaluator = Evaluator(model.name, sweep.sample(), names, options.digits, options.fast)
    notes: dict[str, str] = {}
    with SpooledTemporaryFile(_BYTES_KEPT_IN_MEMORY) as store:
        results = Results(store)
        with progress(sweep.size, "cases") as advance:
            for cases in sweep.blocks(_rows_per_block(sweep, evaluator)):
                results.add(cases, evaluator.columns(cases, advance))
                notes = _lopsided_intervals(cases) | notes
        for note in notes.values():
            say(note)
        outputs = evaluator.in_order(results.outputs)
        results.print(outputs, options.format, all_digits=bool(options.digits))
    design = [name for name in outputs if ignores_estimate(find_output(name))]
    if design and evaluator.has_estimate and options.format == "table":
        print(f"note: design outputs ignore the trial's estimate: {', '.join(design)}")
    if evaluator.failures:
        raise PrecisionError(f"{'; '.join(evaluator.failures.values())}. All is printed but what is marked `{FAILED}`")
    return 0
