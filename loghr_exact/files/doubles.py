"""Columns of text to arrays of doubles and back, with the results of `float` and `repr` in a tenth of their time."""

import numpy as np
import orjson
from fastnumbers import try_array

from ..numeric.given import MOST_CHARACTERS
from ..numeric.wide import Array
from .cells import PLAIN
from .columns import BETWEEN, Column


def as_doubles(column: Column) -> Array:
    """The double nearest to each plain number, and NaN for any other cell."""
    plain = column.changed(
        lambda _: "", unless=lambda shape: not shape or (PLAIN.fullmatch(shape) and len(shape) <= MOST_CHARACTERS)
    )
    return try_array(plain.cells, dtype=np.float64, on_fail=np.nan)


def as_column(values: Array, whole: bool = False) -> Column:
    """The shortest text that gives each double back, as Python spells it. NaN is "", and a count has no point."""
    size = np.abs(values)
    # orjson finds the digits. It writes no inf or NaN, and chooses its own notation at these sizes.
    is_left_out = ~(size < 1e16) | ((size >= 1e-5) & (size < 1e-4))
    written = orjson.dumps(np.where(is_left_out, np.nan, values), option=orjson.OPT_SERIALIZE_NUMPY)
    text = written[1:-1].decode() + ","
    if ((size >= 1e-9) & (size < 1e-5)).any():
        for digit in "6789":
            text = text.replace(f"e-{digit},", f"e-0{digit},")
    if is_left_out.any():
        left_out = tuple(repr(value) if value == value else "" for value in values[is_left_out].tolist())
        text = text.replace("null", "%s") % left_out
    if whole:
        text = text.replace(".0,", ",")
    return Column(text[:-1].replace(",", BETWEEN), len(values))
