import argparse

from ..engine.approximation import USUAL_COMPONENTS
from ..errors import InputError
from ..export.handed import handed
from ..export.stan import stan_source
from ..files.rbest import rbest_json
from ..files.storage import refuse_overwriting, write_whole
from ..spec.layout import find_model
from ..spec.selection import names_of
from .common import add_sheet_option, pairs, say, working
from .sources import SOURCES, add_source_options, read_sources, with_settings

EXAMPLES = """
  loghr-exact export commensurate --to r --outputs mean,lower,upper -o commensurate.R
  loghr-exact export map --studies examples/studies.csv overall_mean=0 overall_sd=2 heterogeneity_scale=0.5 --to rbest
  loghr-exact export commensurate-halfnormal --history "0.69 (0.59-0.81)" link_scale=0.25 --to stan -o prior.stan"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="see `loghr-exact explain`")
    parser.add_argument("words", nargs="*", metavar="name=value", help="the prior's inputs, for rbest and stan")
    parser.add_argument(
        "--to",
        required=True,
        type=str.lower,
        choices=("r", "rbest", "stan"),
        help="r: the calculation, as a function in base R. rbest: this prior, for read_mix_json. "
        "stan: a function for this prior's log density",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write; by default, standard output")
    parser.add_argument("--outputs", metavar="a,b", help="for r: which outputs; by default all that can be exported")
    parser.add_argument(
        "--components",
        type=int,
        metavar="N",
        help=f"for rbest and stan: approximate the prior by N normals, besides the vague one; "
        f"by default {USUAL_COMPONENTS} for a continuous prior",
    )
    add_source_options(parser)
    add_sheet_option(parser)


def _calculation(model: str, options: argparse.Namespace) -> str:
    unwanted = [
        name
        for name in (*SOURCES, "pool", "term", "where", "flip", "sheet", "components")
        if getattr(options, name) not in (None, [])
    ]
    if given := [*options.words, *(f"--{name}" for name in unwanted)]:
        raise InputError(f"{given[0]}: --to r writes a function of the model's inputs, so give their values in R")
    from ..export.r import r_source

    return r_source(model, names_of(options.outputs))


def _prior(model: str, options: argparse.Namespace) -> str:
    if options.outputs is not None:
        raise InputError(f"--outputs is for --to r: --to {options.to} writes a prior, which has no outputs")
    inputs = with_settings(read_sources(options, has_cases=False).inputs, pairs(options.words, "name=value"))
    prior = handed(model, inputs, options.components)
    say(f"note: {prior.what}")
    if options.to == "stan":
        return stan_source(prior)
    return rbest_json(prior.mixture, inputs.get("unit_sd"), f"{prior.what} Inputs: {' '.join(prior.inputs)}")


def run(options: argparse.Namespace) -> int:
    model = find_model(options.model).name
    to_file = options.output not in (None, "-")
    if to_file:
        refuse_overwriting(options.output, filter(None, (getattr(options, name) for name in SOURCES)))
    with working("exporting"):
        text = _calculation(model, options) if options.to == "r" else _prior(model, options)
    if to_file:
        write_whole(options.output, text)
    else:
        print(text, end="")
    return 0
