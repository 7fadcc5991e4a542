"""The options that take a model's inputs from typed results and from files."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError
from ..numeric.given import Given
from ..spec.forms import HISTORY, TRIAL

SOURCES = "trial", "history", "studies", "mixture"


def add_source_options(parser: argparse.ArgumentParser) -> None:
    for option, what in (("--trial", "current estimate"), ("--history", "historical result")):
        parser.add_argument(option, metavar="TEXT|FILE", help=f'the {what}, as "0.76 (0.57-1.02)" or as a Cox table')
    parser.add_argument("--term", help="the row of those Cox tables")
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
    for name in options.flip:
        if not getattr(options, name):
            raise InputError(f"--flip {name} needs --{name}: inputs given as name=value or in a table are not flipped")
        if options.flip.count(name) > 1:
            raise InputError(f"--flip {name} is given twice")
    if not any(getattr(options, name) for name in SOURCES):
        return {}
    from ..files import regression, sources, typed  # Most runs do without them.

    inputs: dict[str, Given] = {}
    for name, form in (("trial", TRIAL), ("history", HISTORY)):
        if source := getattr(options, name):
            is_file = (
                source == "-" or Path(source).suffix[1:].isalpha() or (len(source) < 250 and Path(source).exists())
            )
            estimate = (
                regression.read_estimate(source, options.term, sheet=options.sheet)
                if is_file
                else typed.parse_estimate(source)
            )
            inputs |= (estimate.flip() if name in options.flip else estimate).as_inputs(form)
    if options.studies:
        studies = regression.read_estimates(options.studies, sheet=options.sheet)
        inputs |= sources.study_inputs(study.flip() if "studies" in options.flip else study for study in studies)
    return inputs | (sources.mixture_inputs(options.mixture, "mixture" in options.flip) if options.mixture else {})


def with_settings(sourced: Mapping[str, Given], settings: Mapping[str, str]) -> dict[str, Given]:
    """Add the name=value words. The only input that one may replace is `unit_sd`, an RBesT file's `sigma`."""
    for name in (settings.keys() & sourced.keys()) - {"unit_sd"}:
        raise InputError(f"{name} is given twice: as name=value and by an option")
    return {name: value for name, value in sourced.items() if name not in settings} | dict(settings)
