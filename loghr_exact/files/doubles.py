"""Columns of text to arrays of doubles and back, with the results of `float` and `repr`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..numeric.given import MOST_CHARACTERS
from ..numeric.wide import Array
from .arrow import ArrowColumn
from .cells import PLAIN
from .columns import Column


def as_doubles(cells: Sequence[str]) -> Array:
    """The double nearest to each plain number, and NaN for any other cell."""
    plain = ArrowColumn.of(cells).changed(
        lambda _: "nan", unless=lambda shape: PLAIN.fullmatch(shape) and len(shape) <= MOST_CHARACTERS
    )
    return np.array(plain.array.cast(pa.float64()))


def as_column(values: Array, whole: bool = False) -> Column:
    """The shortest text that gives each double back, as Python spells it. NaN is "", and a count has no point."""
    texts = pa.array(values, from_pandas=True).cast(pa.string()).fill_null("")
    # Arrow finds the same digits, but has its own notation for small, large and whole numbers.
    size = np.abs(values)
    is_whole = np.floor(size) == size
    differs = (size >= 1e9) if whole else (size >= 1e9) | (size < 1e-4) | is_whole
    respelt = [repr(value).removesuffix(".0" if whole else "") for value in values[differs].tolist()]
    return ArrowColumn(pc.replace_with_mask(texts, differs, pa.array(respelt, pa.string())) if respelt else texts)
