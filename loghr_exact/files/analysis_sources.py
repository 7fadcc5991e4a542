"""The sources of an analysis file: each `[trial]`, `[history]` or `[[studies]]` table becomes estimates."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..objects.estimate import Estimate
from ..spec.spelling import unknown_name
from .regression import ResultsFile
from .regression import Source as Source
from .typed import parse_estimate

Table = dict[str, Any]
"""A TOML table, whose values are checked as they are taken out."""
SIZE_KEYS = "se", "var", "events", "allocation"
_TEXT_KEYS = "label", "rationale", "text", "file", "term", "sheet"
_FORMS: tuple[tuple[Callable[..., Estimate], tuple[str, ...], tuple[str, ...]], ...] = (
    (Estimate, ("loghr",), SIZE_KEYS),
    (Estimate.from_hr, ("hr",), ("lower", "upper", "level", *SIZE_KEYS)),
    (Estimate.from_logrank, ("o_minus_e", "logrank_var"), ("events", "allocation")),
    (Estimate.from_z, ("z",), SIZE_KEYS),
    (Estimate.from_logrank_p, ("logrank_p", "sign"), SIZE_KEYS),
)
"""Each way of typing an estimate: what makes it, the keys that it needs, and those that it may have."""
SOURCE_KEYS = {
    *_TEXT_KEYS,
    "flip",
    "columns",
    "where",
    *(key for _, needed, others in _FORMS for key in needed + others),
}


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


def _take_pairs(table: Table, key: str, example: str) -> Table:
    found = table.pop(key, {})
    if not isinstance(found, dict) or (key == "columns" and not all(isinstance(ours, str) for ours in found.values())):
        raise InputError(f"{key} must pair each heading with what it holds, as in {key} = {{ {example} }}")
    return found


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


def _beside(estimate: Estimate, size: Table) -> Estimate:
    """Events beside an estimate that has its own spread only place the data among the looks."""
    for key in size.keys() & estimate.given.keys():
        raise InputError(f"{key} is also in the file: give it once")
    return _typed({**estimate.given, **size}) if size else estimate


def read_sources(value: object, label: str, locate: Callable[[str], Path], all_rows: bool = False) -> list[Source]:
    """One source; or with `all_rows`, each row of a file that has no `term`. `locate` finds a file by its name."""
    table = as_table(value, SOURCE_KEYS)
    named = table.pop("flip") if isinstance(table.get("flip"), list) else []
    flipped, where = take_flip(table), _take_pairs(table, "where", 'Outcome = "OS"')
    columns = _take_pairs(table, "columns", '"Log HR" = "loghr"')
    own_label, rationale, text, name, term, sheet = (take_text(table, key) for key in _TEXT_KEYS)
    label = own_label or label
    size: Table = {key: table.pop(key) for key in table.keys() & {"events", "allocation"}} if "events" in table else {}
    if sum(map(bool, (text, name, table))) != 1 or ((term or sheet or columns or where or named) and not name):
        raise InputError(
            "give one of: text; file, with its term, sheet, columns, where or names to flip; or numbers, such as "
            "loghr and se"
        )
    if not name:
        estimate = _beside(parse_estimate(text), size) if text else _typed(table | size)
        return [Source(label, estimate, text or "typed", flipped, rationale)]
    all_rows = all_rows and not term
    if all_rows and size:
        raise InputError("events are those of one estimate: give each study's in a column of the file")
    rows = ResultsFile(locate(name), sheet or None, columns, where, named).read(term or None, as_studies=all_rows)
    chosen = [f"{heading} = {' or '.join(map(str, x)) if isinstance(x, list) else x}" for heading, x in where.items()]
    origin = ", ".join([name, *chosen, *[f"term {term}"] * bool(term)])
    if not all_rows:
        return [Source(label, _beside(rows[0].reported, size), origin, flipped or rows[0].flipped, rationale)]
    return [
        Source(row.label, row.reported, f"{origin}, row {j}", flipped or row.flipped, rationale)
        for j, row in enumerate(rows, 1)
    ]
