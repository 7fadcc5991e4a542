import argparse

from ..pages.explanations import explain

EXAMPLES = """
  loghr-exact explain
  loghr-exact explain commensurate
  loghr-exact explain tipping_weight"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a model, an output or an input; leave it out for a list"
    )


def run(options: argparse.Namespace) -> int:
    print(explain(options.name), end="")
    return 0
