"""The options that take a model's inputs from typed results and from files."""

import argparse
import math
import re
from collections.abc import Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError, printable
from ..numeric.given import Given, exact
from ..spec.forms import HISTORY, TRIAL
from ..spec.layout import find_model
from ..spec.models import Model
from .common import add_column_option, add_repeatable, pairs, say

if TYPE_CHECKING:
    from ..files.regression import ResultsFile
    from ..objects.experts import Expert

SOURCES = "trial", "history", "studies", "mixture", "experts"
_Z = 1.959964
_FIRST_INPUTS = {"history": "hist_mean", "studies": "study_loghr_j", "mixture": "prior_mean_j"}


class Sourced(NamedTuple):
    inputs: dict[str, Given]
    spare_columns: dict[str, str]
    """What `--column` says of headings that none of these files has."""
    experts: "list[Expert]"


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
        "keep only these rows of the estimates or experts; may be repeated, also for several values of one heading",
    )
    parser.add_argument(
        "--studies",
        metavar="FILE",
        help="the studies of a map model, from a table such as metafor's; for power-studies, with a column discount",
    )
    parser.add_argument("--mixture", metavar="FILE", help="the components of the mixture model, from RBesT's JSON")
    parser.add_argument(
        "--experts",
        metavar="FILE",
        help="the prior of the mixture model, from a table of expert with hr and p, or with lower, upper and chips",
    )
    parser.add_argument(
        "--pool",
        type=str.lower,
        choices=("linear", "log"),
        help="how to pool the experts: as a mixture of their normals (linear, the default), or as one normal (log)",
    )
    add_repeatable(
        parser,
        "--flip",
        "SOURCE|NAME",
        f"this source ({', '.join(SOURCES)}), or the study or expert of this name, was reported as control over "
        "treatment; may be repeated for others",
    )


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


def _check_options(options: argparse.Namespace) -> None:
    for name in options.flip:
        if name in SOURCES and not getattr(options, name):
            raise InputError(f"--flip {name} needs --{name}: inputs given as name=value or in a table are not flipped")
        if options.flip.count(name) > 1:
            raise InputError(f"--flip {name} is given twice")
    if options.pool and not options.experts:
        raise InputError(f"--pool {options.pool} needs --experts FILE")
    if options.experts and options.mixture:
        raise InputError("give --experts or --mixture, not both: each is the whole prior")
    model = find_model(options.model)
    if options.experts and model.name not in ("mixture", "elicit-quantiles"):
        raise InputError(
            f"--experts does not apply to {model.name}: use the model mixture, or elicit-quantiles for one expert"
        )
    for name, first_input in _FIRST_INPUTS.items():
        if getattr(options, name) and first_input not in model.inputs:
            instead = [f". Use --{other} instead" for other, taken in _FIRST_INPUTS.items() if taken in model.inputs]
            raise InputError(f"--{name} does not apply. {model.what_it_takes}{''.join(instead)}")


def _discounts(file: "ResultsFile", model: Model) -> dict[str, str]:
    if "discount_j" in model.inputs:
        return {f"discount_{j}": discount for j, discount in enumerate(file.discounts(), 1)}
    if "discount" in file.headings.roles:
        say(f"note: {model.name} does not use the discounts in {file.table.source}; the model power-studies does")
    return {}


def _expert_inputs(experts: "list[Expert]", flipped: list[bool], options: argparse.Namespace) -> dict[str, str]:
    from ..files.experts import mixture_inputs, quantile_inputs
    from ..objects.experts import describe_pool

    is_pooled, how = find_model(options.model).name == "mixture", options.pool or "linear"
    if len(experts) > 1 and not is_pooled:
        raise InputError(
            f"{options.experts} has {len(experts)} experts, and elicit-quantiles takes one. Pool them with the model "
            f'mixture, or keep one with --where "expert={experts[0].name}"'
        )
    for expert, is_flipped in zip(experts, flipped, strict=True):
        _say_read(f"{options.experts}, {expert.name}", expert.prior.mean(), expert.prior.std(), is_flipped)
    say_misfits(experts)
    if len(experts) > 1:
        say(printable(f"note: the prior is the {describe_pool(experts, how)}"))
    return mixture_inputs(experts, how, getattr(options, "digits", None)) if is_pooled else quantile_inputs(experts[0])


def say_misfits(experts: "Iterable[Expert]") -> None:
    for expert in experts:
        if expert.warning:
            say(printable(f"note: {expert.warning}"))


def read_sources(options: argparse.Namespace, has_cases: bool) -> Sourced:
    """Each `--column` and `--where` applies to the files of estimates or experts that have its heading."""
    columns, where = pairs(options.column, "HEADING=NAME"), _where(options.where)
    _check_options(options)
    is_sourced = where or options.flip or any(getattr(options, name) for name in SOURCES)
    sourced = _from_files(options, columns, where, has_cases) if is_sourced else Sourced({}, columns, [])
    for heading, name in () if has_cases else sourced.spare_columns.items():
        raise InputError(f'--column "{heading}={name}": no file that was given has a column {heading}')
    return sourced


def _from_files(
    options: argparse.Namespace, columns: dict[str, str], where: dict[str, list[str]], has_cases: bool
) -> Sourced:
    from ..files import expert_tables, headings, regression, sources, typed  # Most runs do without them.
    from ..files.experts import experts_in

    for_experts = {heading: name for heading, name in columns.items() if name in expert_tables.DECLARABLE}
    for_estimates = {
        heading: name
        for heading, name in columns.items()
        if name in headings.DECLARABLE or not (has_cases or (options.experts and heading in for_experts))
    }
    named = [name for name in options.flip if name not in SOURCES]
    paths = {name: path for name in SOURCES[:3] if (path := getattr(options, name))}
    files = {
        name: regression.ResultsFile(path, options.sheet, for_estimates, where, named)
        for name, path in paths.items()
        if name == "studies" or _is_file(path)
    }
    panel = expert_tables.ExpertTable(options.experts, options.sheet, for_experts, where) if options.experts else None
    regression.refuse_absent_headings(where, [*files.values(), *([panel] if panel else [])])
    read = {
        name: file.studies() if name == "studies" else [file.estimate(options.term)] for name, file in files.items()
    }
    labels = [row.label for rows in read.values() for row in rows]
    regression.refuse_absent_names(named, [*labels, *(panel.rows_of if panel else ())])
    inputs: dict[str, Given] = {}
    for name, path in paths.items():
        found = [row.estimate for row in read[name]] if name in read else [typed.parse_estimate(path)]
        found = [estimate.flip() if name in options.flip else estimate for estimate in found]
        for row, estimate in zip(read.get(name, []), found, strict=False):
            _say_read(f"{path}, {row.label}", estimate.loghr(), estimate.se(), row.flipped != (name in options.flip))
        if name == "studies":
            inputs |= sources.study_inputs(found) | _discounts(files[name], find_model(options.model))
        else:
            inputs |= found[0].as_inputs(TRIAL if name == "trial" else HISTORY)
    if options.mixture:
        inputs |= sources.mixture_inputs(options.mixture, "mixture" in options.flip)
        for j in (name.removeprefix("prior_mean_") for name in inputs if name.startswith("prior_mean_")):
            mean, sd = (float(exact(name, inputs[name])) for name in (f"prior_mean_{j}", f"prior_sd_{j}"))
            _say_read(f"{options.mixture}, component {j}", mean, sd, "mixture" in options.flip)
    taken = {name for name in for_estimates for file in files.values() if headings.columns_headed(file.header, name)}
    experts = []
    if panel:
        turned = [*map(headings.same_name, named)]
        flipped = [(headings.same_name(name) in turned) != ("experts" in options.flip) for name in panel.rows_of]
        experts = experts_in(panel, [*compress(panel.rows_of, flipped)])
        inputs |= _expert_inputs(experts, flipped, options)
        taken |= {heading for heading in for_experts if headings.columns_headed(panel.header, heading)}
    return Sourced(inputs, {heading: name for heading, name in columns.items() if heading not in taken}, experts)


def with_settings(sourced: Mapping[str, Given], settings: Mapping[str, str]) -> dict[str, Given]:
    """Add the name=value words. They may replace only a study's discount, and `unit_sd`, an RBesT file's `sigma`."""
    for name in sorted((settings.keys() & sourced.keys()) - {"unit_sd"}):
        if not name.startswith("discount_"):
            raise InputError(f"{name} is given twice: as name=value and by an option")
        say(f"note: {name}={settings[name]} replaces the file's discount of {sourced[name]}")
    return {name: value for name, value in sourced.items() if name not in settings} | dict(settings)
