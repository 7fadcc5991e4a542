"""`evaluate_arrays`: a model by name, on arrays that broadcast."""

import math
from collections.abc import Mapping
from typing import cast

import numpy as np

from ..errors import InputError, PrecisionError
from ..numeric.given import refuse_masked
from ..numeric.wide import Array
from ..spec.inputs import domain_of
from ..spec.layout import final_look, layout_of, names_final_look
from ..spec.selection import OutputNames, names_of, select
from .batch import Batch
from .exact import read_input

MOST_RESULTS = 250_000_000
"""Cases times outputs: 2 GB of doubles."""


def _for_all_rows(value: float) -> Array:
    """A NumPy scalar, which acts as an array of no dimensions and is quicker."""
    return cast("Array", np.float64(value))


def _as_array(name: str, given: object) -> Array:
    is_word = bool(domain_of(name).words)
    if isinstance(given, float) and not is_word:
        return _for_all_rows(given)
    refuse_masked(name, given)
    if isinstance(given, str) or not hasattr(given, "__len__"):
        return _for_all_rows(float(read_input(name, given)))
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"{name} is ragged: its rows must have the same length") from None
    if is_word:
        return _from_words(name, array)
    if array.dtype.kind in "OU":
        return _from_objects(name, array)
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name} holds {array.dtype} values: it must hold real numbers")
    return array


def _from_objects(name: str, array: Array) -> Array:
    result = np.empty(array.shape)
    for position, element in np.ndenumerate(array):
        result[position] = float(domain_of(name).read(f"{name}{list(position)}", element))
    return result


def _from_words(name: str, array: Array) -> Array:
    """The number that stands for each word. A long column has few distinct words, and each is read once."""
    words = list(map(str, array.ravel().tolist()))
    numbers = {}
    for word in dict.fromkeys(words):
        position = list(map(int, np.unravel_index(words.index(word), array.shape)))
        numbers[word] = float(domain_of(name).read(f"{name}{position}", word))
    return np.array([numbers[word] for word in words], dtype=float).reshape(array.shape)


def _look_numbers(looks: object, last: str) -> object:
    """With the last look's number wherever the word is "final"."""
    cells = np.asarray(looks, dtype=object)
    if not any(is_final := [names_final_look("trial_look", cell) for cell in cells.flat]):
        return looks
    refuse_masked("trial_look", looks)
    return np.where(np.reshape(is_final, cells.shape), last, cells).tolist()


def _refuse_differing_indexes(given: Mapping[str, object]) -> None:
    """pandas pairs values by their labels and arrays by their position, so the two must agree."""
    first: dict[int, tuple[str, object]] = {}
    for name, value in given.items():
        for dimension, labels in enumerate(reversed(getattr(value, "axes", ()))):
            other, expected = first.setdefault(dimension, (name, labels))
            if not labels.equals(expected):
                raise InputError(
                    f"{other} and {name} have different indexes: align them, or pair them by position as arrays"
                )


def evaluate_arrays(model: str, outputs: OutputNames = None, **inputs: object) -> dict[str, Array]:
    """The outputs of a model as float64 arrays, in the shape that the inputs broadcast to. "none" is NaN.

    A `PrecisionError` has all the arrays in its `results`, with NaN where a value could not be established.
    """
    given = {name: value for name, value in inputs.items() if value is not None}
    layout = layout_of(model, frozenset(given))
    selection = select(layout, names_of(outputs))
    _refuse_differing_indexes(given)
    if "trial_look" in given:
        given["trial_look"] = _look_numbers(given["trial_look"], final_look(given))
    arrays = {name: _as_array(name, value) for name, value in given.items()}
    shapes = {name: array.shape for name, array in arrays.items() if array.ndim}
    try:
        shape = np.broadcast_shapes(*set(shapes.values()))
    except ValueError:
        raise InputError(f"the inputs' shapes do not broadcast: {shapes}") from None
    if math.prod(shape) * len(selection.outputs) > MOST_RESULTS:
        raise InputError(
            f"the inputs broadcast to {shape}, for {len(selection.outputs)} outputs: at most {MOST_RESULTS:,} results "
            "(cases times outputs) are allowed. Name fewer outputs, or split the cases"
        )

    def column(array: Array) -> Array:
        if array.size == 1:
            return _for_all_rows(array.item())
        spread = np.broadcast_to(array, shape)
        return spread.reshape(-1) if spread.flags.c_contiguous else spread

    def locate(row: int) -> str:
        return f"at position {list(map(int, np.unravel_index(row, shape)))}: " if shape else ""

    batch = Batch(layout, {name: column(array) for name, array in arrays.items()}, shape, locate)
    for name, value in given.items():
        if not isinstance(value, float) and (original := np.asarray(value)).dtype.kind in "OU":
            batch.as_given[name] = np.broadcast_to(original, shape).flat.__getitem__

    def shaped(results: Mapping[str, Array]) -> dict[str, Array]:
        return {name: array.reshape(shape) for name, array in results.items() if name not in batch.undefined}

    try:
        return shaped(batch.results(selection))
    except PrecisionError as error:
        error.results = shaped(error.results)
        raise
