import argparse
from collections import Counter, defaultdict
from importlib.metadata import version

from .. import __version__
from ..audit.checks import KINDS, Check
from ..audit.run import Audit, audit, audit_until_failure
from ..files.writing import aligned, as_json
from .common import say

EXAMPLES = """
  loghr-exact audit
  loghr-exact audit --format json"""

_SCOPE = """\
Proved: the claims of the derivations; that the shipped kernels are the derived ones; and that the calculation of an
output is its definition, for all inputs that take the recorded branches (a root by its equation, an integral by its
integrand). Only witnessed, at chosen inputs: exp, log, Φ and the other functions; root finding, quadrature, searches
and rounding; other branches and larger mixtures; arrays and the Python objects. A definition is not counted as a check.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json"), default="table", help="json lists every claim")
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first check that fails")


def _verdict(checks: list[Check]) -> str:
    counts, failed = Counter(check.kind for check in checks), [check for check in checks if not check.passed]
    if not failed:
        return f"PASSED: {counts['proof']} proofs and {counts['numerical check']} numerical checks hold\n"
    lines = [f"FAILED: {len(failed)} of the {len(checks) - counts['definition']} checks that were made"]
    lines += [f"FAILED {c.topic}, {c.name}: {c.statement} {c.detail}".strip() for c in failed]
    return "\n".join(lines) + "\n"


def _table(result: Audit, versions: dict[str, str]) -> str:
    topics = defaultdict(list)
    for check in result.checks:
        topics[check.topic].append(check)
    rows = [
        (
            topic,
            *(str(sum(check.kind == kind for check in checks)) for kind in KINDS),
            "ok" if all(check.passed for check in checks) else "FAILED",
        )
        for topic, checks in topics.items()
    ]
    blocks = [_verdict(result.checks), aligned([("topic", *(f"{kind}s" for kind in KINDS), "result"), *rows])]
    if result.passed:
        blocks += [
            _SCOPE,
            "Misprints in the tutorials' worked examples, caused by rounded intermediate steps:",
            aligned([("example", "output", "printed", "true"), *result.misprints], "  "),
        ]
    return "\n".join([*blocks, ", ".join(f"{name} {number}" for name, number in versions.items()) + "\n"])


def run(options: argparse.Namespace) -> int:
    result = audit_until_failure() if options.fail_fast else audit(say)
    versions = {"loghr-exact": __version__} | {name: version(name) for name in ("sympy", "python-flint", "mpmath")}
    if options.format == "json":
        checks = [check._asdict() | {"method": check.method} for check in result.checks]
        misprints = [misprint._asdict() for misprint in result.misprints]
        print(
            as_json({"passed": result.passed, "versions": versions, "checks": checks, "misprints": misprints}), end=""
        )
    else:
        print(_table(result, versions), end="")
    return int(not result.passed)
