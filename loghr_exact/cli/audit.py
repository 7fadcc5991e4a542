import argparse
from importlib.metadata import version

from .. import __version__
from ..audit.checks import KINDS, NUMERICAL, Check, count
from ..audit.run import audit, audit_until_failure
from ..files.writing import aligned, as_json
from ..validation.grouping import grouped
from .common import say, working

EXAMPLES = """
  loghr-exact audit
  loghr-exact audit --format json"""

_SCOPE = """\
Proved: the claims of the derivations, and that the calculation of an output is its definition, for all inputs that take
the recorded branches (a root by its equation, an integral by its integrand). An output is one proof, in however many
examples. Only witnessed, at chosen inputs: exp, log, Φ and the other functions; root finding, quadrature, searches and
rounding; calibration with several looks or criteria; other branches and larger mixtures; arrays and the Python objects.
A definition is not counted as a check.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json"), default="table", help="json lists every claim")
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first check that fails")


def _verdict(checks: list[Check]) -> str:
    failed = [check for check in checks if not check.passed]
    if not failed:
        return (
            f"PASSED: {count(checks, 'proof')} distinct proofs and {count(checks, NUMERICAL)} numerical checks hold\n"
        )
    lines = [f"FAILED: {len(failed)} of the {sum(c.kind != 'definition' for c in checks)} checks that were made"]
    lines += [f"FAILED {c.topic}, {c.name}: {c.statement} {c.detail}".strip() for c in failed]
    return "\n".join(lines) + "\n"


def _by_topic(checks: list[Check]) -> str:
    rows = [
        (topic, *(str(count(its, kind)) for kind in KINDS), "ok" if all(c.passed for c in its) else "FAILED")
        for topic, its in grouped(checks, lambda check: check.topic).items()
    ]
    return aligned([("topic", *(f"{kind}s" for kind in KINDS), "result"), *rows])


def run(options: argparse.Namespace) -> int:
    with working("auditing"):
        checks = audit_until_failure() if options.fail_fast else audit(say)
    passed = all(check.passed for check in checks)
    versions = {"loghr-exact": __version__} | {name: version(name) for name in ("sympy", "python-flint", "mpmath")}
    if options.format == "json":
        listed = [check._asdict() | {"method": check.method} for check in checks]
        print(as_json({"passed": passed, "versions": versions, "checks": listed}), end="")
    else:
        print(_verdict(checks), _by_topic(checks), sep="\n")
        if passed:
            print(_SCOPE)
        print(", ".join(f"{name} {number}" for name, number in versions.items()))
    return int(not passed)
