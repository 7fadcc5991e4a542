"""Which look the data are at: the one that was named, or else the one that their size points to."""

from collections.abc import Sequence
from typing import NamedTuple

from ..engine.looks import CLOSEST_LOOKS
from ..errors import LookInDoubtError
from ..numeric.ops import Num
from .forms import Values
from .planning import look_size

NEAR_PERCENT = 15
"""Data within this of a look's planned size are taken to be at that look."""
_NOISE = 1e-12
"""A float within this of a limit may be on either side of it, and is placed exactly."""


class Place(NamedTuple):
    look: int
    """Counted from 1. It is 0 between looks, and in doubt."""
    passed: int
    """How many looks are not still to come."""
    near: tuple[int, ...] = ()
    """In doubt, the looks that the data may be at."""
    is_exact: bool = False
    """Whether the data have just the planned size of their look."""

    @property
    def doubt(self) -> str:
        """In doubt, why and how to settle it."""
        *others, last = map(str, self.near)
        return (
            f"the data are within {NEAR_PERCENT}% of looks {', '.join(others)} and {last}, which have their own "
            "rules. Name the look that they are at with trial_look (look in Python or an analysis file), "
            "or give 0 if they are between looks"
        )

    @property
    def certain_look(self) -> int:
        if self.near:
            raise LookInDoubtError(self.doubt)
        return self.look


def _is_positive(values: Values, margin: Num) -> bool:
    ops = values.ops
    ops.check_sign(margin, _NOISE)
    return ops.holds(ops.sign(margin) > 0)


def _share_of_plan(values: Values, estimate_var: Num, j: str) -> Num:
    """The size of the data over that of a look: in events if both have them, else in information."""
    size = look_size(values, j)
    if "trial_events" in values and size.events is not None:
        return values["trial_events"] / size.events
    return size.var / estimate_var


def _is_all_of_it(values: Values, share: Num) -> bool:
    """To within the least that a look may add, so that an se which was rounded to a double is at its look."""
    return not _is_positive(values, CLOSEST_LOOKS * abs(share - 1) - 1)


def is_still_to_come(values: Values, estimate_var: Num, j: str) -> bool:
    """Whether a look has more information than the data."""
    return _is_positive(values, CLOSEST_LOOKS * (estimate_var / look_size(values, j).var - 1) - 1)


def _inferred(values: Values, shares: Sequence[Num]) -> list[int]:
    """The looks that data of these shares may be at."""
    numbered = list(enumerate(shares, 1))
    if exact := [look for look, share in numbered if _is_all_of_it(values, share)]:
        return exact[-1:]
    if _is_positive(values, shares[-1] - 1):
        return [len(shares)]
    return [look for look, share in numbered if not _is_positive(values, 100 * abs(share - 1) - NEAR_PERCENT)]


def place_of(values: Values, estimate_var: Num, looks: Sequence[str]) -> Place:
    """`looks` are the suffixes of their inputs."""
    shares = [_share_of_plan(values, estimate_var, j) for j in looks]
    if "trial_look" in values:
        candidates = [look for look in range(1, len(looks) + 1) if values.ops.holds(values["trial_look"] == look)]
    else:
        candidates = _inferred(values, shares)
    if len(candidates) == 1:
        (look,) = candidates
        return Place(look, look, is_exact=_is_all_of_it(values, shares[look - 1]))
    return Place(0, sum(not is_still_to_come(values, estimate_var, j) for j in looks), tuple(candidates))


def check_named_look(values: Values, looks: Sequence[str]) -> None:
    named = values["trial_look"]
    if looks:
        values.ops.require(named <= len(looks), f"trial_look = {{}}: the design has {len(looks)} looks", named)
    else:
        message = "trial_look = {}: no looks were given (look_events_j), so the trial is its one look"
        values.ops.require(named == 1, message, named)
