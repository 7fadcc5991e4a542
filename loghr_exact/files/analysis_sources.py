"""The sources of an analysis file: each `[trial]`, `[history]` or `[[studies]]` table becomes estimates."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..objects.estimate import Estimate
from ..spec.spelling import unknown_name
from .regression import read_estimate, read_studies
from .typed import parse_estimate

Table = dict[str, Any]
"""A TOML table, whose values are checked as they are taken out."""
SIZE_KEYS = "se", "var", "events", "allocation"
_TEXT_KEYS = "label", "rationale", "text", "file", "term", "sheet"
_FORMS: tuple[tuple[Callable[..., Estimate], tuple[str, ...], tuple[str, ...]], ...] = (
    (Estimate, ("loghr",), SIZE_KEYS),
    (Estimate.from_hr, ("hr",), ("lower", "upper", "level", *SIZE_KEYS)),
    (Estimate.from_logrank, ("o_minus_e", "logrank_var"), ("allocation",)),
    (Estimate.from_z, ("z",), SIZE_KEYS),
    (Estimate.from_logrank_p, ("logrank_p", "sign"), SIZE_KEYS),
)
"""Each way of typing an estimate: what makes it, the keys that it needs, and those that it may have."""
SOURCE_KEYS = {*_TEXT_KEYS, "flip", "columns", *(key for _, needed, others in _FORMS for key in needed + others)}


class Source(NamedTuple):
    label: str
    reported: Estimate
    origin: str
    flipped: bool = False
    """Whether it was reported as control over treatment."""
    rationale: str = ""

    @property
    def estimate(self) -> Estimate:
        """As treatment over control."""
        return self.reported.flip() if self.flipped else self.reported


def as_table(value: object, keys: Collection[str] | None = None) -> Table:
    if not isinstance(value, dict):
        raise InputError("is missing" if value is None else "must be a table of keys and values")
    for key in value.keys() - keys if keys else ():
        raise unknown_name("a key here", key, keys or ())
    return dict(value)


def take_text(table: Table, key: str, default: str = "") -> str:
    value = table.pop(key, default)
    if not isinstance(value, str):
        raise InputError(f"{key} = {value}: must be text in quotes")
    return value


def take_flip(table: Table) -> bool:
    value = table.pop("flip", False)
    if not isinstance(value, bool):
        raise InputError(f"flip = {value}: must be true or false, without quotes")
    return value


def _take_columns(table: Table) -> dict[str, str]:
    columns = table.pop("columns", {})
    if not isinstance(columns, dict) or not all(isinstance(ours, str) for ours in columns.values()):
        raise InputError('columns must pair each heading with what it holds, as in columns = { "Log HR" = "loghr" }')
    return columns


def _typed(numbers: Table) -> Estimate:
    for make, needed, optional in _FORMS:
        if set(needed) <= numbers.keys() <= {*needed, *optional}:
            first = [numbers.pop(key) for key in needed if key != "sign"]
            return make(*first, **numbers)
    raise InputError(
        "give loghr with se, var or events; or hr with one of those, or with lower and upper; "
        "or o_minus_e with logrank_var; "
        "or z, or logrank_p and sign, with events or se"
    )


def read_sources(value: object, label: str, locate: Callable[[str], Path], all_rows: bool = False) -> list[Source]:
    """One source; or with `all_rows`, each row of a file that has no `term`. `locate` finds a file by its name."""
    table = as_table(value, SOURCE_KEYS)
    flipped, columns = take_flip(table), _take_columns(table)
    own_label, rationale, text, name, term, sheet = (take_text(table, key) for key in _TEXT_KEYS)
    label = own_label or label
    if sum(map(bool, (text, name, table))) != 1 or ((term or sheet or columns) and not name):
        raise InputError("give one of: text; file, with its term, sheet or columns; or numbers, such as loghr and se")
    if name and all_rows and not term:
        rows = enumerate(read_studies(locate(name), sheet=sheet or None, columns=columns), 1)
        return [
            Source(study or f"{label}.{j}", estimate, f"{name}, row {j}", flipped, rationale)
            for j, (study, estimate) in rows
        ]
    if name:
        estimate = read_estimate(locate(name), term or None, sheet=sheet or None, columns=columns)
        return [Source(label, estimate, f"{name}, term {term}" if term else name, flipped, rationale)]
    return [Source(label, parse_estimate(text) if text else _typed(table), text or "typed", flipped, rationale)]
