import argparse

from ..errors import InputError
from ..numeric.settle import check_digits
from ..spec.layout import find_model
from ..spec.selection import ALL, UNSEARCHED, names_of
from ..validation.vectors.answers import answers
from ..validation.vectors.catalogue import OPTIONAL_COLUMNS, TIERS, VERSION, as_cases, vectors
from .common import progress
from .results import Results

EXAMPLES = """
  loghr-exact vectors commensurate
  loghr-exact vectors mixture --tier hard --purpose --answers --outputs mean,sd"""


def add_vector_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="see `loghr-exact explain`")
    parser.add_argument(
        "--tier",
        choices=TIERS,
        metavar="TIER",
        help="which test cases (vectors). ordinary (the default) is like real trials, hard has extreme inputs, and all "
        "is those two. forms has the other ways to give an input, designs and hard-designs have interim looks, plans "
        "has spending and more futility rules, and judgements and hard-judgements have three or more quantiles. "
        "These join them: all+forms, all-designs, ordinary+judgements, all+judgements and everything",
    )
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=OPTIONAL_COLUMNS,
        help="leave this step out of the vectors, for a program that lacks it; may be repeated",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_options(parser)
    parser.add_argument(
        "--vectors-version", type=int, default=VERSION, metavar="N", help="the vectors of an earlier version only"
    )
    parser.add_argument("--purpose", action="store_true", help="add a column that says what each vector is for")
    parser.add_argument("--answers", action="store_true", help="add the true outputs")
    parser.add_argument(
        "--outputs",
        metavar="a,b",
        help="which answers, or `all`; by default all but the slow searches of continuous priors",
    )
    parser.add_argument("--digits", type=int, metavar="N", help="digits of the answers; by default the nearest double")
    parser.add_argument("--format", choices=("csv", "table", "json"), default="csv", help="by default csv")


def run(options: argparse.Namespace) -> int:
    model, names = find_model(options.model), names_of(options.outputs)
    check_digits(options.digits)
    if (names or options.digits) and not options.answers:
        raise InputError("--outputs and --digits need --answers")
    chosen = vectors(model.name, options.tier or "ordinary", options.without, options.vectors_version)
    if not chosen:
        raise InputError(f"version {options.vectors_version} has no such vectors")
    cases, true = as_cases(model, chosen, options.without), {}
    if options.purpose or options.format != "csv":
        cases.columns["purpose"] = [vector.purpose for vector in chosen]
    if options.answers:
        with progress(cases.size, "vectors") as advance:
            usual = UNSEARCHED if model.hyperparameters else ALL
            true = answers(model.name, cases, names or usual, options.digits, advance)
    results = Results()
    results.add(cases, true)
    results.print(list(true), options.format, all_digits=bool(options.digits))
    return 0
