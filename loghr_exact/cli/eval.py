import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import InputError, PrecisionError
from ..files.columns import Column
from ..files.storage import copy_of
from ..files.writing import given_text
from ..numeric.settle import at_first_precision, check_digits
from ..spec.inputs import declared_input
from ..spec.layout import check_input_name, find_model, layout_of
from ..spec.models import Model
from ..spec.selection import find_output, ignores_estimate, names_of
from ..tables.evaluating import FAILED, Evaluator, by_layout, exact_case
from ..tables.intervals import lopsided_intervals
from ..tables.reading import CaseFile, Cases, read_cases
from ..tables.withheld import withheld_decision
from .common import add_sheet_option, file_and_settings, progress, say, working
from .feedback import give_feedback
from .results import Results
from .sources import add_source_options, read_sources, with_settings
from .sweeps import Sweep, values_of
from .without_pandas import without_pandas

if TYPE_CHECKING:
    from ..objects.experts import Expert

EXAMPLES = """
  loghr-exact eval commensurate hist_mean=-0.3 hist_var=0.04 precision=100 trial_loghr=-0.25 trial_se=0.2
  loghr-exact eval commensurate --history "0.69 (0.59-0.81)" --trial "0.76 (0.57-1.02)" precision=1,10 --outputs sd
  loghr-exact eval mixture --experts examples/experts.csv --pool log
  loghr-exact eval normal prior_mean=0 prior_sd=2 trial_events=379 true_hr=0.6:1:0.1 --outputs power --format csv"""
_CELLS_PER_BLOCK = 1_000_000
_MOST_ROWS_PER_BLOCK, _MOST_EXACT_ROWS_PER_BLOCK = 50_000, 1000
"""An exact cell may have a thousand digits."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="`loghr-exact explain` lists the models, and `loghr-exact explain MODEL` their inputs",
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | name=value",
        help="the inputs: name=value words, or a table with one case a row (- is standard input), or both, "
        "when the words apply to every row. "
        "A list a,b,c or a range start:stop:step sweeps an input",
    )
    parser.add_argument("--outputs", metavar="a,b", help="which outputs, or `all`; by default the usual ones")
    parser.add_argument(
        "--digits", type=int, metavar="N", help="significant digits, 1 to 1000; by default the nearest double"
    )
    parser.add_argument(
        "--fast",
        action="store_true",
        help="for many cases: use ordinary floating point, which gives 12 digits, or 10 for integrals",
    )
    parser.add_argument(
        "--format",
        choices=("table", "csv", "json"),
        default="table",
        help="by default a table; results go to standard output",
    )
    add_sheet_option(parser)
    add_source_options(parser)


@dataclass
class _WithUnitSd:
    """RBesT's sigma serves in the rows where the user gives none."""

    file: CaseFile
    sigma: str

    def __iter__(self) -> Iterator[Cases]:
        for cases in self.file:
            cases.columns["unit_sd"] = Column.of(cases.columns["unit_sd"]).changed(lambda _: self.sigma, unless=bool)
            yield cases


def _sweep(model: Model, options: argparse.Namespace) -> "tuple[Sweep, list[Expert]]":
    file, settings = file_and_settings(options.words)
    sourced, renames, experts = read_sources(options, has_cases=file is not None)
    tables: Iterable[Cases]
    if file is None:
        tables, rows = [Cases(1)], 1
    else:
        with copy_of(file) as content:
            tables = found = read_cases(model, content, file, renames, options.sheet)
        rows = found.size
    table = next(iter(tables))
    if "unit_sd" in sourced and "unit_sd" in table.inputs:
        tables = _WithUnitSd(found, str(sourced.pop("unit_sd")))
    values = {}
    for name, text in with_settings(sourced, settings).items():
        check_input_name(model, name)
        if name in table.columns:
            say(f"note: {name}={text} replaces the column of that name")
        values[name] = values_of(name, given_text(text))
    if unused := [name for name in table.labels if declared_input(name.lower())]:
        say(f"note: {model.name} does not use the columns {', '.join(unused)}")
    return Sweep(tables, rows, values), experts


def _inferred_look(model: Model, sweep: Sweep) -> str | None:
    """What was inferred of the look that the data are at, if anything."""
    unnamed = (
        (layout, cases, rows[0])
        for cases in sweep.sample()
        for layout, rows in by_layout(model.name, cases).items()
        if layout.looks and layout.has_estimate and "trial_look" not in layout.given
    )
    if not (first := next(unnamed, None)):
        return None
    if sweep.size > 1:
        return "each case's look is inferred from the size of its data, as the output current_look shows"
    place = at_first_precision(lambda ops: exact_case(*first).analysis(ops).place)
    if place.look:
        return None if place.is_exact else f"by their size, the data are taken to be at look {place.look}"
    return f"by their size, the data are taken to come before look {place.passed + 1}"


@without_pandas()
def run(options: argparse.Namespace) -> int:
    model, names = find_model(options.model), names_of(options.outputs)
    check_digits(options.digits)
    if options.fast and options.digits:
        raise InputError("give --digits or --fast, not both: --fast computes in ordinary floating point")
    with working("reading the cases"):
        sweep, experts = _sweep(model, options)
    evaluator = Evaluator(model.name, sweep.sample(), names, options.digits, options.fast)
    notes, results = dict[str, str](), Results()
    most_outputs = max(len(selection.outputs) for selection in evaluator.selections.values())
    most_rows = _MOST_ROWS_PER_BLOCK if options.fast else _MOST_EXACT_ROWS_PER_BLOCK
    with progress(sweep.size, "cases evaluated" if sweep.size > 1 else "evaluating") as advance:
        for cases in sweep.blocks(_CELLS_PER_BLOCK, most_outputs, most_rows):
            found = evaluator.columns(cases, advance)
            results.add(cases, found)
            if "look" not in notes and (reason := withheld_decision(evaluator, cases, found)):
                notes["look"] = f"note: {reason}"
            notes |= lopsided_intervals(cases, notes)
    for note in notes.values():
        say(note)
    outputs = evaluator.in_order(results.outputs)
    if any({"spending", "success_prob"} <= given for given in evaluator.selections):
        say("note: spending sets each look's bar, so success_prob is not used")
    is_capped = any("max_type_1_error" in given and "spending" not in given for given in evaluator.selections)
    if is_capped and "success" in outputs:
        say("note: success is judged by success_prob, not by max_type_1_error. See calibrated_success_prob")
    needs_telling = "current_look" not in outputs and any(find_output(name).by_look for name in outputs)
    if needs_telling and "look" not in notes and (inferred := _inferred_look(model, sweep)):
        say(f"note: {inferred}. Give trial_look to name the look")
    results.print(outputs, options.format, all_digits=bool(options.digits), grouped=not evaluator.named)
    design = [name for name in outputs if ignores_estimate(find_output(name))]
    if design and evaluator.has_estimate and options.format == "table":
        is_as_run = any(layout_of(model.name, given).is_as_run for given in evaluator.selections)
        but = ", but take its size for the look that it is at" * is_as_run
        print(f"note: design outputs ignore the trial's estimate{but}: {', '.join(design)}")
    if experts or model.name == "elicit-quantiles":
        # One who types quantiles and names the outputs gets only those.
        give_feedback(experts, results.constants, options.format == "table" and bool(experts or not evaluator.named))
    if evaluator.failures:
        raise PrecisionError(
            f"{'; '.join(evaluator.failures.values())}. Such values are marked `{FAILED}`; the rest are printed"
        )
    return 0
