import argparse

from ..errors import InputError
from ..proving.run import prove_program
from ..spec.layout import find_model
from ..syntax.reading import read_program
from .common import add_repeatable, file_and_settings, pairs, working

EXAMPLES = """
  loghr-exact prove commensurate examples/formulas.R
  loghr-exact prove commensurate examples/formulas.R --outputs mean,sd vague_mean=0
  loghr-exact prove commensurate examples/formulas.R --outputs borrow_prob --format json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the model that the formulas are for")
    parser.add_argument(
        "words",
        nargs="+",
        metavar="FILE | name=value",
        help="the file of your formulas (.R, .sas or .py); name=value limits the proof to that value of an input",
    )
    add_repeatable(parser, "--name", "THEIRS=OURS", "what a name of yours stands for, in our names; may be repeated")
    parser.add_argument("--outputs", metavar="a,b", help="judge only these; by default, every output that is assigned")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="by default text")


def run(options: argparse.Namespace) -> int:
    find_model(options.model)
    file, pinned = file_and_settings(options.words)
    if file is None:
        raise InputError("FILE is missing: give the .R, .sas or .py file that has your formulas")
    names = pairs(options.name, "THEIRS=OURS")
    with working("proving"):
        report = prove_program(options.model, read_program(file), names, options.outputs, pinned)
    print(report.to_json() if options.format == "json" else report)
    return 0 if report.passed else 1
