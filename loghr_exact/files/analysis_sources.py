"""The sources of an analysis file: estimates from `[trial]`, `[history]` and `[[studies]]`, and a prior's experts."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..numeric.given import Given
from ..objects.estimate import Estimate
from ..objects.experts import POOLS, Expert
from ..spec import domains
from ..spec.spelling import unknown_name
from .experts import read_experts
from .regression import ResultsFile
from .regression import Source as Source
from .typed import parse_estimate

Table = dict[str, Any]
"""A TOML table, whose values are checked as they are taken out."""
MOST_EXPERTS = 200
"""Of one prior. A report repeats the analysis for each."""
SIZE_KEYS = "se", "var", "events", "allocation"
_TEXT_KEYS = "label", "rationale", "text", "file", "term"
_FORMS: tuple[tuple[Callable[..., Estimate], tuple[str, ...], tuple[str, ...]], ...] = (
    (Estimate, ("loghr",), SIZE_KEYS),
    (Estimate.from_hr, ("hr",), ("lower", "upper", "level", *SIZE_KEYS)),
    (Estimate.from_logrank, ("o_minus_e", "logrank_var"), ("events", "allocation")),
    (Estimate.from_z, ("z",), SIZE_KEYS),
    (Estimate.from_logrank_p, ("logrank_p", "sign"), SIZE_KEYS),
)
"""Each way of typing an estimate: what makes it, the keys that it needs, and those that it may have."""
FILE_OPTIONS = "sheet", "columns", "where", "flip"
SOURCE_KEYS = {
    *_TEXT_KEYS,
    *FILE_OPTIONS,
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


def take_file_name(table: Table, key: str) -> str:
    if not (name := take_text(table, key)):
        raise InputError(f'{key} must name a file, as in {key} = "{key}.csv"')
    return name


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


class FileOptions(NamedTuple):
    sheet: str | None
    columns: Table
    where: Table
    flipped_names: list[str]
    flipped: bool
    """Whether the whole file has control over treatment."""

    @classmethod
    def taken_from(cls, table: Table) -> "FileOptions":
        names = [str(name) for name in table.pop("flip")] if isinstance(table.get("flip"), list) else []
        flipped, where = take_flip(table), _take_pairs(table, "where", 'Outcome = "OS"')
        columns = _take_pairs(table, "columns", '"Log HR" = "loghr"')
        return cls(take_text(table, "sheet") or None, columns, where, names, flipped)

    @property
    def wanted_values(self) -> dict[str, list[str]]:
        """What `where` asks of each heading."""
        return {heading: list(map(str, x if isinstance(x, list) else [x])) for heading, x in self.where.items()}

    def origin(self, name: str) -> str:
        return ", ".join([name, *(f"{heading} = {' or '.join(x)}" for heading, x in self.wanted_values.items())])

    def results(self, path: Path) -> ResultsFile:
        return ResultsFile(path, self.sheet, self.columns, self.where, self.flipped_names)


class Panel(NamedTuple):
    """The experts behind a prior, after any flip."""

    experts: Sequence[Expert]
    pool: str
    file: str
    options: FileOptions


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
    sheet, columns, where, named, flipped = options = FileOptions.taken_from(table)
    own_label, rationale, text, name, term = (take_text(table, key) for key in _TEXT_KEYS)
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
    rows = options.results(locate(name)).read(term or None, as_studies=all_rows)
    origin = options.origin(name) + f", term {term}" * bool(term)
    if not all_rows:
        return [Source(label, _beside(rows[0].reported, size), origin, flipped or rows[0].flipped, rationale)]
    return [
        Source(row.label, row.reported, f"{origin}, row {j}", flipped or row.flipped, rationale)
        for j, row in enumerate(rows, 1)
    ]


class Studies(NamedTuple):
    """One of the `[[studies]]`, which is several if it is a whole file."""

    sources: list[Source]
    discount: Given | None = None
    file: tuple[Path, FileOptions] | None = None

    def discounts(self) -> Sequence[Given | None]:
        """One for each source. A file's column is read only now, since most models have no use for it."""
        column = self.file[1].results(self.file[0]).discounts() if self.file else []
        if column and self.discount is not None:
            raise InputError(f"{self.sources[0].origin}: the file has a column of discounts, so leave out discount")
        return column or [self.discount] * len(self.sources)


def read_studies(value: object, label: str, locate: Callable[[str], Path]) -> Studies:
    """`value` is a table, or just the name of a file."""
    table = as_table({"file": value} if isinstance(value, str) else value, {*SOURCE_KEYS, "discount"})
    if (discount := table.pop("discount", None)) is not None:
        domains.SHARE.read("discount", discount)
    sources = read_sources(table, label, locate, all_rows=True)
    is_whole_file = table.get("file") and not table.get("term")
    return Studies(sources, discount, (locate(table["file"]), FileOptions.taken_from(table)) if is_whole_file else None)


def take_panel(table: Table, locate: Callable[[str], Path]) -> Panel:
    """From a prior's `experts`, `pool` and the options of that file."""
    name, pool = take_file_name(table, "experts"), take_text(table, "pool", "linear").lower()
    if pool not in POOLS:
        raise InputError(f'pool = "{pool}": must be "linear" or "log"')
    sheet, columns, where, named, flipped = options = FileOptions.taken_from(table)
    experts = read_experts(locate(name), sheet=sheet, columns=columns, where=where, flip=named)
    if len(experts) > MOST_EXPERTS:
        raise InputError(f"{name} has {len(experts)} experts, but a report takes at most {MOST_EXPERTS} for a prior")
    return Panel([expert.flip() for expert in experts] if flipped else experts, pool, name, options)
