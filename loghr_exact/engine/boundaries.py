"""Where a trial stops at one look. Benefit is below."""

from typing import NamedTuple

from ..numeric.ops import Num
from .mixture import BELOW


class Boundaries(NamedTuple):
    """The trial stops for success if its estimate is below `success`, and for futility if it is above `futility`."""

    var: Num
    """Of the estimate at this look."""
    success: Num | None
    futility: Num | None

    def boundary(self, side: int) -> Num | None:
        return self.success if side == BELOW else self.futility


Stops = dict[tuple[int, int], Num]
"""The chance of stopping, by the index of a look and the side of its boundary."""
