"""The adaptive quadrature against known integrals, each of which forces it to halve panels or to add some."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from ..numeric.arrays import ARRAYS
from ..numeric.quadrature import Rule
from ..numeric.wide import Array
from .checks import Check, witness

TOPIC = "Quadrature"
_FIRST_EDGES = (-1, 1), (-1, 0, 1), (-1, -0.7, -0.1, 0.2, 0.8, 1)
_NORMALS = {"a narrow": (0.3, 0.02), "a wide": (0.1, 9), "a far right": (5, 1.5), "a far left": (-5, 1.5)}
"""The mean and sd of each."""


def _faults(mean: float, sd: float) -> list[str]:
    def log_kernel(x: Array) -> Array:
        return -(((x - mean) / sd) ** 2) / 2

    def rule(edges: tuple[float, ...], function: Callable[[Array], Array]) -> Rule:
        return Rule(ARRAYS, np.array(edges, float)[:, None], lambda x: [function(x)])

    wrong, true = [], sd * math.sqrt(2 * math.pi)
    for edges, on_log_scale in product(_FIRST_EDGES, (False, True)):
        with np.errstate(all="ignore"):
            if on_log_scale:
                found = np.exp(rule(edges, log_kernel).log_integral())
            else:
                found = rule(edges, lambda x: np.exp(log_kernel(x))).integral(lambda columns: columns[:, :, 0])
        if not math.isclose(found.item(), true, rel_tol=1e-10):
            wrong.append(f"from the edges {edges} it is {found.item()}, not {true}")
    return wrong


def checks() -> Iterator[Check]:
    for words, normal in _NORMALS.items():
        statement = f"The integral of {words} normal curve is right to 10 digits, from panels that do not suit it."
        yield witness(TOPIC, f"{words} normal", statement, partial(_faults, *normal))
