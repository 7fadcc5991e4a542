"""The options that take a model's inputs from typed results and from files."""

import argparse
import math
import re
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError, printable
from ..numeric.given import Given, exact
from ..spec.forms import HISTORY, TRIAL
from ..spec.layout import find_model
from .common import add_column_option, add_repeatable, pairs, say

SOURCES = "trial", "history", "studies", "mixture"
_Z = 1.959964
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
    add_repeatable(
        parser,
        "--where",
        "HEADING=VALUE",
        "keep only these rows of the files of estimates; may be repeated, also for several values of one heading",
    )
    parser.add_argument("--studies", metavar="FILE", help="the studies of a map model, from a table such as metafor's")
    parser.add_argument("--mixture", metavar="FILE", help="the components of the mixture model, from RBesT's JSON")
    add_repeatable(
        parser,
        "--flip",
        "SOURCE|NAME",
        f"this source ({', '.join(SOURCES)}), or the study of this name, was reported as control over treatment; "
        "may be repeated for others",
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


def _say_read(place: str, loghr: float, se: float, flipped: bool) -> None:
    """Nothing in a file may show that its numbers are on another scale, but the user will see it here."""
    hr, lower, upper = (
        f"{math.exp(x) if x < 700 else math.inf:#.3g}".rstrip(".") for x in (loghr + z * se for z in (0, -_Z, _Z))
    )
    say(printable(f"read {place}: HR {hr} (95% CI {lower} to {upper}){', after flipping' * flipped}"))


def _where(items: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for item in items:
        heading, _, value = (part.strip() for part in item.partition("="))
        if not heading or not value:
            raise InputError(f"--where {item}: must be HEADING=VALUE")
        found.setdefault(heading.casefold(), []).append(value)
    return found


def inputs_and_spare_columns(options: argparse.Namespace, has_cases: bool) -> tuple[dict[str, Given], dict[str, str]]:
    """Each `--column` and `--where` applies to the files of estimates that have its heading. The rest are spare."""
    columns, where = pairs(options.column, "HEADING=NAME"), _where(options.where)
    for name in options.flip:
        if name in SOURCES and not getattr(options, name):
            raise InputError(f"--flip {name} needs --{name}: inputs given as name=value or in a table are not flipped")
        if options.flip.count(name) > 1:
            raise InputError(f"--flip {name} is given twice")
    if not (where or options.flip or any(getattr(options, name) for name in SOURCES)):
        return {}, columns
    from ..files import headings, regression, sources, typed  # Most runs do without them.

    for_estimates = {heading: name for heading, name in columns.items() if name in headings.DECLARABLE or not has_cases}
    named = [name for name in options.flip if name not in SOURCES]
    model = find_model(options.model)
    for name, first_input in _FIRST_INPUTS.items():
        if getattr(options, name) and first_input not in model.inputs:
            instead = [f". Use --{other} instead" for other, taken in _FIRST_INPUTS.items() if taken in model.inputs]
            raise InputError(f"--{name} does not apply. {model.what_it_takes}{''.join(instead)}")
    paths = {name: path for name in SOURCES[:3] if (path := getattr(options, name))}
    files = {
        name: regression.ResultsFile(path, options.sheet, for_estimates, where, named)
        for name, path in paths.items()
        if name == "studies" or _is_file(path)
    }
    regression.refuse_absent_headings(where, [*files.values()])
    read = {
        name: file.studies() if name == "studies" else [file.estimate(options.term)] for name, file in files.items()
    }
    regression.refuse_absent_names(named, [row.label for rows in read.values() for row in rows])
    inputs: dict[str, Given] = {}
    for name, path in paths.items():
        found = [row.estimate for row in read[name]] if name in read else [typed.parse_estimate(path)]
        found = [estimate.flip() if name in options.flip else estimate for estimate in found]
        for row, estimate in zip(read.get(name, []), found, strict=False):
            _say_read(f"{path}, {row.label}", estimate.loghr(), estimate.se(), row.flipped != (name in options.flip))
        if name == "studies":
            inputs |= sources.study_inputs(found)
        else:
            inputs |= found[0].as_inputs(TRIAL if name == "trial" else HISTORY)
    if options.mixture:
        inputs |= sources.mixture_inputs(options.mixture, "mixture" in options.flip)
        for j in (name.removeprefix("prior_mean_") for name in inputs if name.startswith("prior_mean_")):
            mean, sd = (float(exact(name, inputs[name])) for name in (f"prior_mean_{j}", f"prior_sd_{j}"))
            _say_read(f"{options.mixture}, component {j}", mean, sd, "mixture" in options.flip)
    taken = {name for name in for_estimates for file in files.values() if headings.columns_headed(file.header, name)}
    return inputs, {heading: name for heading, name in columns.items() if heading not in taken}


def with_settings(sourced: Mapping[str, Given], settings: Mapping[str, str]) -> dict[str, Given]:
    """Add the name=value words. The only input that one may replace is `unit_sd`, an RBesT file's `sigma`."""
    for name in (settings.keys() & sourced.keys()) - {"unit_sd"}:
        raise InputError(f"{name} is given twice: as name=value and by an option")
    return {name: value for name, value in sourced.items() if name not in settings} | dict(settings)
