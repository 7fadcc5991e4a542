"""Several critical estimates in one search. Under a continuous prior, a few rows of floats cost as much as one."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..numeric.floats import has_rows
from ..numeric.ops import Num, Undecided
from ..numeric.wide import RowsDiffer
from .decisions import Criterion, critical_value
from .mixture import Mixture

_MOST_ROWS = 128
"""With more, the arithmetic outweighs the calls, and every row would wait for the slowest."""


def critical_values(prior: Mixture, asked: Sequence[tuple[Num, Criterion]]) -> list[Num]:
    """For each variance of an estimate, and its criterion."""
    if prior.is_continuous_in_floats and len(asked) > 1 and not has_rows([prior]):
        numbers = np.broadcast_arrays(*(np.asarray(x) for var, criterion in asked for x in (var, *criterion)))
        if len(asked) * numbers[0].size <= _MOST_ROWS:
            var, threshold, probability = (np.stack(numbers[first::3]) for first in range(3))
            with suppress(RowsDiffer, Undecided):  # Then each must answer for itself.
                return list(np.asarray(critical_value(prior, var, [Criterion(threshold, probability)])))
    return [critical_value(prior, var, [criterion]) for var, criterion in asked]
