"""What an implementation claims, gathered from a file, a command or a function and matched to its cases."""

import io
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..errors import InputError
from ..files.storage import checksum
from ..files.writing import as_csv
from ..spec.inputs import domain_of
from ..spec.layout import is_input
from ..spec.models import Model
from ..tables.evaluating import Advance
from ..tables.reading import Cases, check_label, is_claim, joined, plain_name, read_cases
from .programs import TIMED_OUT, Call, run_command
from .reports.scope import Caveat
from .vectors.catalogue import (
    OPTIONAL_COLUMNS,
    TIERS,
    VERSION,
    Vector,
    Worded,
    as_cases,
    tiers_of,
    vectors,
    vectors_in,
    version_of,
)
from .vectors.drawing import takes_judgements
from .verdicts.screening import SetAside

_MOST_LISTED = 5
_EVERY_TIER = "everything"


def no_progress(_done: int) -> None:
    """For where nobody watches a progress bar."""


@dataclass
class Claims:
    cases: Cases
    checksum: str
    """SHA-256 of what was judged: the file, or the reply."""
    absent: dict[int, str] = field(default_factory=dict)
    """Rows without an answer, and why."""
    problems: list[str] = field(default_factory=list)
    """Faults of the run as a whole. Any one fails it."""
    labels: list[str] = field(default_factory=list)
    """Columns that are neither inputs nor outputs."""
    not_compared: list[str] = field(default_factory=list)
    narrowed: list[Caveat] = field(default_factory=list)
    version: int = VERSION
    """Of the vectors."""
    aside: SetAside = field(default_factory=SetAside)
    """The rows of a big file that are not among the cases, since they agree beyond doubt."""

    def note_vectors(self, model: Model, tiers: Collection[str], without: Collection[str]) -> None:
        """Record how the vectors that were answered fall short of all there are."""
        self.narrowed += [Caveat.of(f"--without {part}", "no case had this step") for part in sorted(set(without))]
        if others := _and([tier for tier in tiers_of(model) if tier not in tiers]):
            self.not_compared.append(f"the {others} vectors; add --tier {_EVERY_TIER}")
            choice = f"--tier {_and(list(tiers))}"
            is_default = "ordinary" in tiers
            self.narrowed.append(Caveat(f"the {others} vectors were not run", "" if is_default else choice))
        if takes_judgements(model) and "prior_hr_3" not in self.cases.inputs:
            advice = "" if "judgements" in tiers else "; if the program has one, add --tier all+judgements"
            self.narrowed.append(Caveat.of("two judgements only", f"no least-squares fit was tested{advice}"))
        if self.version < VERSION:
            self.narrowed.append(Caveat(f"the vectors are of version {self.version}, not {VERSION}"))


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _doubles_of(cases: Cases, row: int) -> dict[str, float | str]:
    return {name: cell if domain_of(name).words else float(cell) for name, cell in cases.inputs_of(row).items()}


def listed(names: Collection[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(list(names)[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _duplicates(ids: Sequence[str]) -> list[str]:
    twice = [name for name, count in Counter(ids).items() if count > 1 and name]
    return [f"duplicate rows for the id {listed(twice)}"] if twice else []


def _unjudged(names: Collection[str]) -> list[str]:
    return [name for name in names if name not in ("id", "purpose")]


def _matched(cases: Cases, reply: Cases, digest: str) -> Claims:
    """The reply's rows in the order of the cases, by id."""
    claims = Claims(cases, digest, labels=_unjudged(reply.labels))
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
    cases.claims, cases.numbers, cases.units = reply.claims, reply.numbers, reply.units
    cases.columns |= {name: ["" if row is None else reply.columns[name][row] for row in order] for name in reply.claims}
    return claims


def from_command(model: Model, cases: Cases, command: str, seconds: float) -> Claims:
    stdout, problem = run_command(command, as_csv(cases.columns, cases.inputs), seconds)
    try:
        claims = _matched(
            cases, joined(read_cases(model, io.BytesIO(stdout), "the reply", is_reply=True)), checksum(stdout)
        )
    except InputError as error:
        garbage = f"the reply is not a table of results: {error}" if stdout.strip() else "the reply is empty"
        claims = Claims(cases, checksum(stdout), problems=[] if problem else [garbage])
    claims.problems[:0] = [problem] * bool(problem)
    return claims


def from_function(model: Model, cases: Cases, call: Call, seconds: float, advance: Advance = no_progress) -> Claims:
    deadline, absent, others = time.monotonic() + seconds, dict[int, str](), dict[str, None]()
    answers: dict[str, list[str]] = defaultdict(lambda: [""] * cases.size)
    for row in range(cases.size):
        if TIMED_OUT in absent.values():
            absent[row] = "not reached within the time limit"
            continue
        answer = call(_doubles_of(cases, row), deadline - time.monotonic())
        if answer.failure:
            absent[row] = answer.failure
        for key, text in answer.outputs.items():
            if is_claim(name := plain_name(key)):
                answers[name][row] = text
            elif not is_input(model, name):
                others[key] = None
        advance(1)
    cases.columns |= answers
    cases.claims = [name for name in cases.columns if is_claim(name)]
    claims = Claims(cases, checksum(as_csv(cases.columns).encode()), absent, labels=_unjudged(others))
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


def _prefixes(model: Model) -> tuple[str, ...]:
    return tuple(f"{model.name}.{tier}." for tier in tiers_of(model))


def may_answer_vectors(model: Model, cases: Cases) -> bool:
    prefixes = _prefixes(model)
    return any(name.startswith(prefixes) for name in cases.columns.get("id", []))


def _vectors_named(model: Model, ids: Collection[str], tier: str | None) -> tuple[list[Vector], list[str], int]:
    """The vectors of the tiers that these ids or `tier` name, in the ids' variant and version; and those two."""
    prefixes = _prefixes(model)
    own = [name for name in ids if name.startswith(prefixes)]
    if not own:
        return [], [], VERSION
    without = [part for part in OPTIONAL_COLUMNS if f".no-{part}" in own[0].split(".", 2)[2]]
    version = version_of(model, own)
    tiers = {*(name.split(".")[1] for name in own), *TIERS.get(tier or "", ())}
    return vectors_in(model, tiers, without, version), without, version


def from_file(model: Model, table: Cases, digest: str, tier: str | None) -> Claims:
    """A file with inputs stands alone. One with only ids, or with `tier`, must answer every vector of its tiers."""
    ids = table.columns.get("id", [])
    (known, without, version), present = _vectors_named(model, ids, tier), set(ids)
    answered = dict.fromkeys(vector.tier for vector in known if vector.id in present)
    if tier and not answered:
        raise InputError(
            f"--tier {tier}: the file has no ids of {model.name} vectors; leave it out to judge its own cases"
        )
    if not answered:
        narrowed = [Caveat("the file's own cases were judged, not the vectors")]
        return Claims(table, digest, labels=_unjudged(table.labels), narrowed=narrowed)

    # Since version 2, which brought that choice, "everything" is every tier that the file's version has.
    as_of = version if tier == _EVERY_TIER and version > 1 else VERSION
    tiers = dict.fromkeys(vector.tier for vector in vectors(model.name, tier, without, as_of)) if tier else answered
    for newer in tiers.keys() - {vector.tier for vector in known}:
        raise InputError(f"--tier {tier}: the file answers vectors of version {version}, which has no tier {newer}")
    expected = [vector for vector in known if vector.tier in tiers]
    if table.inputs:
        claims = _beside_inputs(table, digest, known, expected, must_be_whole=bool(tier))
    else:
        claims = _matched(as_cases(model, expected, without), table, digest)
    claims.version = version
    claims.note_vectors(model, list(tiers), without)
    return claims


def _beside_inputs(
    table: Cases, digest: str, known: list[Vector], expected: list[Vector], must_be_whole: bool
) -> Claims:
    ids, by_id = table.columns["id"], {vector.id: vector.inputs for vector in known}
    claims, present = Claims(table, digest, problems=_duplicates(ids), labels=_unjudged(table.labels)), set(ids)
    lacking = [vector.id for vector in expected if vector.id not in present]
    altered = [name for row, name in enumerate(ids) if name in by_id and not _is_vector(table, row, by_id[name])]
    for names, kind, words in (
        (lacking, "absent", f"missing rows for the vectors {listed(lacking)}"),
        (altered, "changed", f"the vectors {listed(altered)}, whose inputs were changed"),
    ):
        if names and must_be_whole:
            claims.problems.append(words)
        elif names:
            claims.not_compared.append(words)
            claims.narrowed.append(Caveat(words, f"{len(names):,} {kind} vectors"))
    table.doubles = not altered and present <= by_id.keys()
    return claims


def _is_vector(table: Cases, row: int, inputs: Worded) -> bool:
    try:
        return _doubles_of(table, row) == inputs
    except ValueError:  # A cell such as "95%" is not how the vector was written.
        return False
