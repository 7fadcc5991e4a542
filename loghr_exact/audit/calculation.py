"""The proofs that the recorded calculation of each output is its definition."""

from collections.abc import Iterator

from .checks import Check
from .formulas import claim_checks
from .identities import identities


def checks() -> Iterator[Check]:
    return claim_checks("Calculation = definition", identities())
