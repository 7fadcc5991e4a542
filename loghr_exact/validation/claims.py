"""What an implementation claims, gathered from a file, a command or a function and matched to its cases."""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from ..errors import InputError
from ..files.case_table import Cases, check_label, is_claim, plain_name, read_cases
from ..files.storage import checksum
from ..files.writing import as_csv
from ..rows import Advance
from ..spec.layout import is_input
from ..spec.models import Model
from .programs import TIMED_OUT, Call, run_command
from .vectors import OPTIONAL_COLUMNS, Vector, as_cases, vectors

_MOST_LISTED = 5


@dataclass
class Claims:
    cases: Cases
    checksum: str
    """SHA-256 of what was judged: the file, or the reply."""
    absent: dict[int, str] = field(default_factory=dict)
    """Rows without an answer, and why."""
    problems: list[str] = field(default_factory=list)
    """Faults of the run as a whole. Any one fails it."""
    not_compared: list[str] = field(default_factory=list)


def listed(names: Collection[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(list(names)[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _duplicates(ids: list[str]) -> list[str]:
    twice = [name for name, count in Counter(ids).items() if count > 1 and name]
    return [f"duplicate rows for the id {listed(twice)}"] if twice else []


def _unjudged(names: Collection[str]) -> list[str]:
    others = [name for name in names if name not in ("id", "purpose")]
    return [f"the columns {', '.join(others)}, which are not outputs"] if others else []


def _matched(cases: Cases, reply: Cases, digest: str) -> Claims:
    """The reply's rows in the order of the cases, by id."""
    claims = Claims(cases, digest, not_compared=_unjudged(reply.labels))
    if "id" not in reply.columns:
        claims.problems.append(f"the reply has no id column; it has {listed(reply.columns)}")
        return claims
    ids = reply.columns["id"]
    rows = {name: row for row, name in enumerate(ids)}
    claims.problems += _duplicates(ids)
    if unknown := rows.keys() - cases.columns["id"]:
        claims.problems.append(f"rows with an unknown id: {listed(sorted(unknown))}")
    order = [rows.get(name) for name in cases.columns["id"]]
    claims.absent = {index: "no row with this id" for index, row in enumerate(order) if row is None}
    cases.claims, cases.numbers = reply.claims, reply.numbers
    cases.columns |= {name: ["" if row is None else reply.columns[name][row] for row in order] for name in reply.claims}
    return claims


def from_command(model: Model, cases: Cases, command: str, seconds: float) -> Claims:
    stdout, problem = run_command(command, as_csv(cases.columns, cases.inputs), seconds)
    try:
        claims = _matched(cases, read_cases(model, stdout, "the reply"), checksum(stdout))
    except InputError as error:
        garbage = f"the reply is not a table of results: {error}" if stdout.strip() else "the reply is empty"
        claims = Claims(cases, checksum(stdout), problems=[] if problem else [garbage])
    claims.problems[:0] = [problem] * bool(problem)
    return claims


def from_function(model: Model, cases: Cases, call: Call, seconds: float, advance: Advance = int) -> Claims:
    deadline, absent, others = time.monotonic() + seconds, dict[int, str](), dict[str, None]()
    for row in range(cases.size):
        if TIMED_OUT in absent.values():
            absent[row] = "not reached within the time limit"
            continue
        answer = call({name: float(cell) for name, cell in cases.inputs_of(row).items()}, deadline - time.monotonic())
        if answer.failure:
            absent[row] = answer.failure
        for key, text in answer.outputs.items():
            if is_claim(name := plain_name(key)):
                cases.columns.setdefault(name, [""] * cases.size)[row] = text
            elif not is_input(model, name):
                others[key] = None
        advance(1)
    cases.claims = [name for name in cases.columns if is_claim(name)]
    claims = Claims(cases, checksum(as_csv(cases.columns).encode()), absent, not_compared=_unjudged(others))
    for key in others:
        try:
            check_label(model, key)
        except InputError as error:
            claims.problems.append(str(error))
    for failure, count in Counter(absent.values()).most_common(3):
        claims.problems.append(
            f"on {count} of {cases.size} cases: {failure}" + (f" ({seconds:g} s; a timeout)" * (failure == TIMED_OUT))
        )
    return claims


def _vectors_named(model: Model, ids: Collection[str]) -> tuple[list[Vector], list[str]]:
    """The model's vectors in the variant that these ids name, if they name any."""
    own = [name for name in ids if name.startswith((f"{model.name}.ordinary.", f"{model.name}.hard."))]
    without = [part for part in OPTIONAL_COLUMNS if own and f".no-{part}" in own[0].split(".", 2)[2]]
    return (vectors(model.name, "all", without) if own else []), without


def from_file(model: Model, table: Cases, digest: str, tier: str | None) -> Claims:
    """A file with inputs stands alone. One with only ids, or with `tier`, must answer every vector of its tiers."""
    ids = table.columns.get("id", [])
    known, without = _vectors_named(model, ids)
    present = set(ids)
    tiers = {"ordinary", "hard"} if tier == "all" else {tier} if tier else {v.tier for v in known if v.id in present}
    expected = [vector for vector in known if vector.tier in tiers]
    if tier and not known:
        raise InputError(
            f"--tier {tier}: the file has no ids of {model.name} vectors; leave it out to judge its own cases"
        )
    if known and not table.inputs:
        return _matched(as_cases(model, expected, without), table, digest)
    claims = Claims(table, digest, problems=_duplicates(ids) if known else [], not_compared=_unjudged(table.labels))
    if lacking := [vector.id for vector in expected if vector.id not in present]:
        (claims.problems if tier else claims.not_compared).append(f"missing rows for the vectors {listed(lacking)}")
    by_id = {vector.id: vector.inputs for vector in known}
    if altered := [name for row, name in enumerate(ids) if name in by_id and not _is_vector(table, row, by_id[name])]:
        (claims.problems if tier else claims.not_compared).append(
            f"the vectors {listed(altered)}, whose inputs were changed"
        )
    table.doubles = bool(known) and not altered and present <= by_id.keys()
    return claims


def _is_vector(table: Cases, row: int, inputs: dict[str, float]) -> bool:
    try:
        return {name: float(cell) for name, cell in table.inputs_of(row).items()} == inputs
    except ValueError:
        return False
