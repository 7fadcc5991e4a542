import argparse

from ..files.storage import write_whole
from ..spec.selection import are_named, names_of
from .common import working

EXAMPLES = """
  loghr-exact formula commensurate mean sd prob_below
  loghr-exact formula power-fixed hr_lower hr_upper --to r
  loghr-exact formula normal power --given prior_mean,prior_sd,trial_events --to latex"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="see `loghr-exact explain`")
    parser.add_argument("outputs", nargs="*", metavar="OUTPUT", help="by default, those that `eval` gives")
    parser.add_argument(
        "--given",
        metavar="a,b,c",
        help="the names of all the inputs that you have; by default the model's usual ones, trial_loghr and trial_se. "
        "Write benefit=above or trial_look=2 with its value",
    )
    parser.add_argument(
        "--to", type=str.lower, choices=("text", "latex", "r", "sas", "python"), default="text", help="by default text"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write; by default, standard output")


def run(options: argparse.Namespace) -> int:
    from ..formulas.deriving import derive  # It loads SymPy, which --help does without.
    from ..formulas.writing import written

    names = names_of(",".join(options.outputs) or None)
    with working("deriving"):
        text = written(derive(options.model, names, options.given), options.to, are_named(names))
    if options.output:
        write_whole(options.output, text)
    else:
        print(text, end="")
    return 0
