"""The numerical checks of the code as it runs, cheapest first."""

from collections.abc import Iterator

from . import integrals, number_systems, objects, outputs, reach, scans, worked
from .checks import Check


def checks() -> Iterator[Check]:
    yield from worked.checks()
    yield from number_systems.checks()
    yield from integrals.checks()
    yield from scans.checks()
    yield from reach.checks()
    watch = reach.KernelWatch()
    yield from outputs.exact_checks(continuous=False)
    yield from watch.during(outputs.array_checks(continuous=False))
    yield from watch.during(outputs.array_checks(continuous=True))
    yield from watch.during(objects.checks())
    yield from outputs.exact_checks(continuous=True)
    yield from watch.checks()
