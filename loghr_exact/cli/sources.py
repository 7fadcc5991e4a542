"""The options that take a model's inputs from typed results and from files."""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError
from ..numeric.given import Given
from ..spec.forms import HISTORY, TRIAL
from ..spec.layout import find_model
from .common import add_column_option, pairs

SOURCES = "trial", "history", "studies", "mixture"
_FIRST_INPUTS = {"history": "hist_mean", "studies": "study_loghr_j", "mixture": "prior_mean_j"}


def add_source_options(parser: argparse.ArgumentParser) -> None:
    for option, what in (("--trial", "current trial's result"), ("--history", "historical result")):
        parser.add_argument(
            option,
            metavar="TEXT|FILE",
            help=f'the {what}: a hazard ratio with its interval, as "0.76 (0.57-1.02)", or a saved table of a Cox fit',
        )
    parser.add_argument("--term", metavar="NAME", help="the row of those tables that holds the treatment effect")
    add_column_option(parser)
    parser.add_argument("--studies", metavar="FILE", help="the studies of a map model, from a table such as metafor's")
    parser.add_argument("--mixture", metavar="FILE", help="the components of the mixture model, from RBesT's JSON")
    parser.add_argument(
        "--flip",
        action="append",
        default=[],
        choices=SOURCES,
        help="this source was reported as control over treatment; may be repeated for others",
    )


def sourced_inputs(options: argparse.Namespace) -> dict[str, Given]:
    """For a run that has no table of cases."""
    inputs, spare = inputs_and_spare_columns(options, has_cases=False)
    for heading, name in spare.items():
        raise InputError(f'--column "{heading}={name}": no file that was given has a column {heading}')
    return inputs


def _is_file(source: str) -> bool:
    has_suffix = re.fullmatch(r"\.[A-Za-z][A-Za-z0-9]*", Path(source).suffix) is not None
    return source == "-" or has_suffix or (len(source.encode(errors="replace")) < 250 and Path(source).exists())


def inputs_and_spare_columns(options: argparse.Namespace, has_cases: bool) -> tuple[dict[str, Given], dict[str, str]]:
    """Each `--column` applies to the files of estimates that have its heading. The others are spare."""
    columns = pairs(options.column, "HEADING=NAME")
    for name in options.flip:
        if not getattr(options, name):
            raise InputError(f"--flip {name} needs --{name}: inputs given as name=value or in a table are not flipped")
        if options.flip.count(name) > 1:
            raise InputError(f"--flip {name} is given twice")
    if not any(getattr(options, name) for name in SOURCES):
        return {}, columns
    from ..files import headings, regression, sources, typed  # Most runs do without them.

    spare = dict(columns)
    for_estimates = {heading: name for heading, name in columns.items() if name in headings.DECLARABLE or not has_cases}

    def results(path: str) -> regression.ResultsFile:
        file = regression.ResultsFile(path, options.sheet, for_estimates)
        for heading in for_estimates.keys() - file.headings.unused:
            spare.pop(heading, None)
        return file

    model = find_model(options.model)
    for name, first_input in _FIRST_INPUTS.items():
        if getattr(options, name) and first_input not in model.inputs:
            instead = [f". Use --{other} instead" for other, taken in _FIRST_INPUTS.items() if taken in model.inputs]
            raise InputError(f"--{name} does not apply. {model.what_it_takes}{''.join(instead)}")
    inputs: dict[str, Given] = {}
    for name, form in (("trial", TRIAL), ("history", HISTORY)):
        if source := getattr(options, name):
            estimate = results(source).estimate(options.term) if _is_file(source) else typed.parse_estimate(source)
            inputs |= (estimate.flip() if name in options.flip else estimate).as_inputs(form)
    if options.studies:
        studies = results(options.studies).studies()
        inputs |= sources.study_inputs(study.flip() if "studies" in options.flip else study for _, study in studies)
    if options.mixture:
        inputs |= sources.mixture_inputs(options.mixture, "mixture" in options.flip)
    return inputs, spare


def with_settings(sourced: Mapping[str, Given], settings: Mapping[str, str]) -> dict[str, Given]:
    """Add the name=value words. The only input that one may replace is `unit_sd`, an RBesT file's `sigma`."""
    for name in (settings.keys() & sourced.keys()) - {"unit_sd"}:
        raise InputError(f"{name} is given twice: as name=value and by an option")
    return {name: value for name, value in sourced.items() if name not in settings} | dict(settings)
