"""A validation from start to end."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from ..errors import InputError
from ..files.case_table import MCSE, Cases, read_cases
from ..files.storage import PathLike, checksum, read_bytes
from ..numeric.given import Given
from ..rows import Advance
from ..spec import domains
from ..spec.inputs import split_index
from ..spec.layout import find_model
from ..spec.models import Model
from ..spec.outputs import Output
from ..spec.selection import OutputNames, applicable, are_named, find_output, names_of
from . import claims as gather
from .claims import Claims
from .diagnosis import diagnose
from .judge import FLOAT_DIGITS, ILL_CONDITIONED, Judge, Tolerance
from .programs import Function, in_process, in_thread
from .reference import Reference
from .report import Report
from .vectors import Inputs, Vector, as_cases, vectors

DEFAULT_TIMEOUT = 60
_SECONDS = domains.POSITIVE._replace(allowed="a number of seconds above 0 and below a million", high=10**6)

Progress = Callable[[int, str], AbstractContextManager[Advance]]
"""(total, what is counted) -> a context that gives a function to count with."""


@contextmanager
def _silently(_total: int, _what: str) -> Iterator[Advance]:
    yield int


def validate(
    model: str,
    function: Function | str | None = None,
    *,
    file: PathLike | None = None,
    command: str | None = None,
    tier: str | None = None,
    outputs: OutputNames = None,
    rtol: Given = None,
    atol: Given = 0,
    printed: bool = False,
    rounded_inputs: bool = False,
    timeout: Given = DEFAULT_TIMEOUT,
    search: Given = None,
    without: Collection[str] = (),
    inputs: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    progress: Progress = _silently,
) -> Report:
    """Judge one of: a `function` (or "MODULE:FUNCTION"), a results `file`, or a shell `command`.

    The keywords are the options of `loghr-exact validate`. `search` is in seconds; `inputs` sets columns of the file.
    """
    declared, tolerance = find_model(model), Tolerance.read(rtol, atol, printed, rounded_inputs)
    seconds, wanted = float(_SECONDS.read("timeout", timeout)), names_of(outputs)
    asked = [find_output(name) for name in dict.fromkeys(wanted)] if are_named(wanted) else None
    if sum(source is not None for source in (function, file, command)) != 1:
        raise InputError("give exactly one of a file, a command and a function to validate")

    def judged(claims: Claims, source: str, diagnosing: bool = True) -> Report:
        with progress(claims.cases.size, "cases judged") if diagnosing else _silently(0, "") as advance:
            return _judge(declared, claims, source, tier, asked, tolerance, inputs or (), advance, diagnosing)

    if file is not None:
        if search is not None or without:
            raise InputError("--search and --without need a command or a function, not a file")
        data = read_bytes(file)
        table = read_cases(declared, data, str(file), columns, sheet)
        for name, value in (inputs or {}).items():
            table.set_for_all(name, value)
        return judged(gather.from_file(declared, table, checksum(data), tier), str(file))
    if inputs or columns or sheet or rounded_inputs:
        raise InputError(
            "name=value, --column, --sheet and --rounded-inputs are for a file: the vectors are fixed and exact"
        )

    tier = tier or "ordinary"
    chosen = vectors(model, tier, without)
    search_seconds = None if search is None else float(_SECONDS.read("search", search))
    with ExitStack() as stack:
        ask, source = _asker(declared, function, command, seconds, stack)
        with progress(len(chosen), "cases run") as advance:
            claims = ask(as_cases(declared, chosen, without), advance)
        report = judged(claims, source)
        if search_seconds is None or report.problems:
            return report

        def fails(case: Inputs) -> bool:
            alone = judged(ask(as_cases(declared, [Vector("search", "", "", case)], without), int), source, False)
            return not alone.cases.claims or any(comparison.failed for comparison in alone.comparisons)

        from .search import search as find_failure  # Loads Hypothesis.

        found, tried = find_failure(declared, without, fails, search_seconds)
        if found:
            report = judged(ask(as_cases(declared, [*chosen, Vector("search", "", "", found)], without), int), source)
            if report.passed:
                report.problems.append("the input that the search found failed once and then passed")
        pasted = " ".join(f"{name}={value!r}".removesuffix(".0") for name, value in (found or {}).items())
        report.notes.append(
            f"Search: {tried:,} inputs tried; " + (f"the smallest failing one is {pasted}" if found else "none failed.")
        )
        return report


def _asker(
    model: Model, function: Function | str | None, command: str | None, seconds: float, stack: ExitStack
) -> tuple[Callable[[Cases, Advance], Claims], str]:
    """How to get an implementation's claims on some cases, and what to call it."""
    if function is None:
        assert command is not None
        return (lambda cases, _: gather.from_command(model, cases, command, seconds)), command
    if isinstance(function, str):
        call, name = stack.enter_context(in_process(function)), function
    elif callable(function):
        call, name = in_thread(function), getattr(function, "__qualname__", type(function).__name__)
    else:
        raise InputError(f"function = {function!r}: must be callable or MODULE:FUNCTION; give a path as file=")
    return (lambda cases, advance: gather.from_function(model, cases, call, seconds, advance)), name


def _judge(
    model: Model,
    claims: Claims,
    source: str,
    tier: str | None,
    asked: list[Output] | None,
    tolerance: Tolerance,
    exact_inputs: Collection[str],
    advance: Advance,
    diagnosing: bool,
) -> Report:
    cases = claims.cases
    claimed = [find_output(name) for name in cases.claims if not name.endswith(MCSE)]
    reference = Reference(model.name, cases)
    judge = Judge(reference, tolerance, exact_inputs)
    comparisons = judge.compare(asked or claimed, claims.absent, advance)
    compared = {comparison.output.name for comparison in comparisons}
    problems = list(claims.problems)
    if not comparisons and not problems:
        problems.append("nothing was compared: there is no column of an output that applies to these cases")
    elif unmet := [output.name for output in asked or () if output.name not in compared]:
        problems.append(f"{', '.join(unmet)} was asked for but applies to none of the cases")

    offered = {
        split_index(o.name)[0]: None
        for layout in reference.groups
        for o in applicable(layout)
        if o.name not in compared
    }
    skipped = defaultdict(list)
    for (name, reason), count in judge.skipped.items():
        skipped[count, reason].append(name)
    not_compared = [
        *([f"the outputs {', '.join(offered)}"] if offered else []),
        *(f"{', '.join(names)} in {count:,} of the cases: {reason}" for (count, reason), names in skipped.items()),
        *(
            [f"the {'hard' if tier == 'ordinary' else 'ordinary'} vectors; add --tier all"]
            if tier in ("ordinary", "hard")
            else []
        ),
        *claims.not_compared,
    ]
    notes = []
    if excused := sum(comparison.note == ILL_CONDITIONED for comparison in comparisons):
        notes.append(f"{excused:,} values agree only once the rounding of their inputs to doubles is allowed for.")
    if any(comparison.known_digits == FLOAT_DIGITS for comparison in comparisons):
        notes.append(
            f"Digits are counted up to {FLOAT_DIGITS} where the tolerance needs no more; a smaller --rtol counts on."
        )
    diagnoses = diagnose(reference, comparisons) if diagnosing else []
    return Report(
        model.name,
        source,
        claims.checksum,
        tolerance,
        cases,
        comparisons,
        diagnoses,
        problems,
        not_compared,
        tier,
        notes,
    )


def assert_valid(model: str, function: Function | str | None = None, **options: Any) -> Report:
    """For a test suite: `validate`, raising an AssertionError that holds the report unless it passed."""
    __tracebackhide__ = True
    report = validate(model, function, **options)
    if not report.passed:
        raise AssertionError(str(report))
    return report
