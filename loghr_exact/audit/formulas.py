"""The claims of the derivations, and the proof that the shipped kernels are the derived ones."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from .checks import KERNELS_FILE, Check, stopped_with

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
    shipped = import_module("..derivations.shipped", __package__).ShippedKernels(KERNELS_FILE.read_text("utf-8"))
    statement = "The file holds the derived kernels and nothing else."
    yield Check(SHIPPED, "complete", statement, "proof", shipped.are_exactly(kernels))
    for kernel in kernels:
        statement = f"The shipped `{kernel.name}` gives the derived result."
        yield Check(SHIPPED, kernel.name, statement, "proof", shipped.match(kernel))
