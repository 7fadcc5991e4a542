import argparse
from collections import defaultdict
from importlib.metadata import version

from .. import __version__
from ..audit.run import Audit, audit
from ..files.writing import aligned, as_json
from .common import say

EXAMPLES = """
  loghr-exact audit
  loghr-exact audit --format json"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json"), default="table", help="json lists every claim")


def _table(result: Audit, versions: dict[str, str]) -> str:
    topics = defaultdict(list)
    for check in result.checks:
        topics[check.topic].append(check)
    rows = [
        (
            topic,
            *(str(sum(c.method == method for c in checks)) for method in ("symbolic", "numeric")),
            "ok" if all(c.passed for c in checks) else "FAILED",
        )
        for topic, checks in topics.items()
    ]
    failures = [f"FAILED {c.topic}, {c.name}: {c.statement}\n" for c in result.checks if not c.passed]
    verdict = (
        f"PASSED: all {len(result.checks)} checks hold"
        if result.passed
        else f"FAILED: {len(failures)} of {len(result.checks)} checks"
    )
    return "\n".join(
        [
            verdict + "\n" + "".join(failures),
            aligned([("topic", "proved symbolically", "checked numerically", "result"), *rows]),
            "Misprints in the tutorials' worked examples, caused by rounded intermediate steps:",
            aligned([("example", "output", "printed", "true"), *result.misprints], "  "),
            ", ".join(f"{name} {number}" for name, number in versions.items()) + "\n",
        ]
    )


def run(options: argparse.Namespace) -> int:
    result = audit(say)
    versions = {"loghr-exact": __version__} | {name: version(name) for name in ("sympy", "python-flint")}
    if options.format == "json":
        lists = {name: [item._asdict() for item in items] for name, items in result._asdict().items()}
        print(as_json({"passed": result.passed, "versions": versions, **lists}), end="")
    else:
        print(_table(result, versions), end="")
    return int(not result.passed)
