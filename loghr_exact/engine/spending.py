"""Success boundaries that spend the type I error look by look. They do not depend on the prior."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..generated import kernels
from ..numeric.arrays import ARRAYS
from ..numeric.ops import Num, Ops
from ..numeric.scan import Bracket
from ..numeric.secant import solve_by_secant
from .boundaries import Boundaries
from .looks import Design
from .mixture import BELOW

OBRIEN_FLEMING, POCOCK, HWANG_SHIH_DECANI = 1, 2, 3
_BRACKET_ROOM = 0.01
"""In se. Where the earlier looks spend next to nothing, the two ends of a bracket would meet."""
_LEAST_SHARE = 1e-4
"""A look that adds less than this share of what is spent by then has lost four of a float's digits."""


def spent_by(ops: Ops, function: int, cap: Num, time: Num, gamma: Num) -> Num:
    """The type I error that may be spent once this share of the planned information is in."""
    if function == OBRIEN_FLEMING:
        return kernels.obrien_fleming_spent(ops, cap, time)
    if function == POCOCK:
        return kernels.pocock_spent(ops, cap, time)
    return cap * time if ops.holds(gamma == 0) else kernels.hwang_shih_decani_spent(ops, cap, time, gamma)


class _Look(NamedTuple):
    """A look whose boundary is to be found, after the earlier ones."""

    ops: Ops
    earlier: Sequence[Boundaries]
    var: Num
    null: Num
    to_spend: Num

    def converted(self, ops: Ops) -> "_Look":
        earlier = [
            Boundaries(ops.cast(var), end if end is None else ops.cast(end), None) for var, end, _ in self.earlier
        ]
        return _Look(ops, earlier, *map(ops.cast, (self.var, self.null, self.to_spend)))

    def boundary_at(self, z: Num) -> Num:
        return self.null + self.ops.sqrt(self.var) * z


def _overspending(z: Num, look: _Look) -> Num:
    """On the normal scale, where it is nearly a straight line in z."""
    ops, design = look.ops, Design(look.ops, [*look.earlier, Boundaries(look.var, look.boundary_at(z), None)])
    return ops.norm_ppf(design.stops(look.null)[len(look.earlier), BELOW]) - ops.norm_ppf(look.to_spend)


def _z(look: _Look, spent_by_then: Num) -> Num:
    """Earlier stops take at least none of the trials beyond this boundary, and at most all that they spent."""
    ops = look.ops
    if not look.earlier:
        return ops.norm_ppf(look.to_spend)
    low, high = (np.asarray(ARRAYS.cast(ops.norm_ppf(chance))) for chance in (look.to_spend, spent_by_then))
    return solve_by_secant(ops, _overspending, Bracket(low - _BRACKET_ROOM, high + _BRACKET_ROOM), look)


@np.errstate(all="ignore")
def spent_boundaries(ops: Ops, variances: Sequence[Num], spent: Sequence[Num], null: Num) -> list[Num]:
    """`spent` is the type I error by each look, and rises."""
    earlier: list[Boundaries] = []
    boundaries = []
    for var, before, by_then in zip(variances, [ops.zero, *spent], spent, strict=False):
        look = _Look(ops, tuple(earlier), var, null, by_then - before)
        ops.check_sign(look.to_spend, _LEAST_SHARE, ops.maximum(by_then, ops.tiny))
        boundaries.append(look.boundary_at(_z(look, by_then)))
        earlier.append(Boundaries(var, boundaries[-1], None))
    return boundaries
