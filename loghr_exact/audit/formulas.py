"""The claims of the derivations, and the check that the shipped kernels are the derived ones."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.resources import files
from typing import TYPE_CHECKING

from .checks import Check, stopped_with

if TYPE_CHECKING:
    from ..derivations.proof import Claim

SHIPPED = "Shipped kernels"


def claim_checks(topic: str, claims: "Iterable[Claim]") -> Iterator[Check]:
    for claim in claims:
        try:
            passed, detail = claim.holds(), ""
        except Exception as error:  # An altered file may fail in any way, and the other claims still count.
            passed, detail = False, stopped_with(error)
        yield Check(topic, claim.name, claim.statement, claim.kind, passed, detail)


def checks() -> Iterator[Check]:
    derivations, kernels = import_module("..derivations", __package__), []
    for topic in derivations.TOPICS:
        proof = derivations.derive(topic)
        kernels += proof.kernels
        yield from claim_checks(proof.title, proof.claims)
    source = files("loghr_exact.generated").joinpath("kernels.py").read_text("utf-8")
    faults = import_module("..derivations.shipped", __package__).ShippedKernels(source).faults(kernels)
    statement = "The shipped file holds the derived kernels and nothing else."
    yield Check(SHIPPED, "current", statement, "proof", not faults, "; ".join(faults[:3]))
