"""A validation from start to end."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..files.cells import own_arithmetic
from ..files.storage import PathLike, copy_of, file_checksum
from ..numeric.given import Given
from ..spec import domains
from ..spec.layout import find_model
from ..spec.models import Model
from ..spec.selection import OutputNames, are_named, find_output, names_of
from ..tables.evaluating import Advance
from ..tables.reading import NSIM, CaseFile, Cases, joined, read_cases
from . import claims as gather
from .claims import Claims
from .programs import Function, in_process, in_thread
from .reports.building import ReportBuilder
from .reports.guidance import SourceKind
from .reports.report import Report
from .vectors.catalogue import TIERS, Vector, Worded, as_cases, vectors
from .verdicts.screening import SCREENED_FROM, Screen, SetAside
from .verdicts.tolerance import Stated, Tolerance

DEFAULT_TIMEOUT = 60
_SECONDS = domains.POSITIVE._replace(allowed="a number of seconds above 0 and below a million", high=10**6)

Progress = Callable[[int, str], AbstractContextManager[Advance]]
"""(total, what is counted) -> a context that gives a function to count with."""


@own_arithmetic()
def validate(
    model: str,
    function: Function | str | None = None,
    *,
    file: PathLike | None = None,
    command: str | None = None,
    tier: str | None = None,
    outputs: OutputNames = None,
    rtol: Stated = None,
    atol: Stated = 0,
    printed: bool = False,
    rounded_inputs: bool = False,
    same_seed: bool = False,
    timeout: Given = DEFAULT_TIMEOUT,
    search: Given | None = None,
    without: Collection[str] = (),
    inputs: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    progress: Progress = lambda _total, _what: nullcontext(gather.no_progress),
) -> Report:
    """Judge one of: a `function` (or "MODULE:FUNCTION"), a results `file`, or a shell `command`.

    The keywords are the options of `loghr-exact validate`. `search` is in seconds; `inputs` sets columns of the file.
    `rtol` and `atol` may map outputs to tolerances, with "default" for the others.
    """
    declared, tolerance = find_model(model), Tolerance.read(rtol, atol, printed, rounded_inputs, same_seed)
    seconds, wanted = float(_SECONDS.read("timeout", timeout)), names_of(outputs)
    asked = [find_output(name) for name in dict.fromkeys(wanted)] if are_named(wanted) else None
    if sum(source is not None for source in (function, file, command)) != 1:
        raise InputError("give exactly one of a file, a command and a function to validate")

    if file is None:
        tier = tier or "ordinary"
    trials = {name: str(value) for name, value in (inputs or {}).items() if name.endswith(NSIM)}
    inputs = {name: value for name, value in (inputs or {}).items() if name not in trials}
    builder = ReportBuilder(model, tolerance, tier, asked, inputs, trials)
    kind: SourceKind = "file" if file is not None else "command" if command is not None else "function"

    def judged(claims: Claims, source: str) -> Report:
        with progress(claims.cases.size, "cases judged") as advance:
            return builder.report(claims, source, kind, advance)

    if file is not None:
        if search is not None or without:
            raise InputError(
                "--search and --without need a command or a function, not a file. "
                "For a file, give --without to `vectors`, and keep its input columns beside your outputs"
            )
        with copy_of(file) as content:
            case_file = read_cases(declared, content, str(file), columns, sheet, printed, rounded_inputs)
            digest = file_checksum(content)
        table, aside = _sifted(replace(case_file, settings=builder.settings), builder, progress)
        return judged(replace(gather.from_file(declared, table, digest, tier), aside=aside), str(file))
    if inputs or columns or sheet or rounded_inputs:
        raise InputError(
            "name=value, --column, --sheet and --rounded-inputs are for a file: the vectors are fixed and exact"
        )

    chosen = vectors(model, str(tier), without)
    search_seconds = None if search is None else float(_SECONDS.read("search", search))
    with ExitStack() as stack:
        ask, source = _asker(declared, function, command, seconds, stack)

        def claims_on(some: list[Vector], advance: Advance = gather.no_progress) -> Claims:
            claims = ask(as_cases(declared, some, without), advance)
            claims.note_vectors(TIERS[str(tier)], without)
            return claims

        with progress(len(chosen), "cases run") as advance:
            claims = claims_on(chosen, advance)
        report = judged(claims, source)
        if search_seconds is None or report.problems:
            return report

        # An output that the vectors got must come for every other input too.
        searching = replace(builder, asked=[find_output(name) for name in report.outputs])

        def fails(case: Worded) -> bool:
            alone = claims_on([Vector("search", "", "", dict(case))])
            return bool(alone.problems) or any(comparison.failed for comparison in searching.compare(alone)[1])

        from .search import search as find_failure  # Loads Hypothesis.

        found, tried = find_failure(declared, without, fails, search_seconds, TIERS[str(tier)])
        if found:
            report = judged(claims_on([*chosen, Vector("search", "", "", dict(found))]), source)
            if report.passed:
                report.problems.append("the input that the search found fails alone, but passes among the vectors")
        pasted = " ".join(f"{name}={value}".removesuffix(".0") for name, value in (found or {}).items())
        outcome = f"the smallest failing one is {pasted}" if found else "none failed."
        report.notes.append(f"Search: {tried:,} inputs tried; {outcome}")
        return report


def _sifted(file: CaseFile, builder: ReportBuilder, progress: Progress) -> tuple[Cases, SetAside]:
    """The rows that are to be judged one by one, and the count of the others."""
    first = next(iter(file))
    outputs = builder.outputs(first)
    if (
        file.size * len(outputs) <= SCREENED_FROM
        or not builder.can_screen(first)
        or ("id" in first.columns and any(gather.may_answer_vectors(file.model, cases) for cases in file))
    ):
        return joined(file), SetAside()
    with progress(file.size, "cases screened") as advance:
        return Screen(file.model.name, outputs, builder.tolerance).sift(file, file.size, advance)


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


def assert_valid(model: str, function: Function | str | None = None, **options: Any) -> Report:
    """For a test suite: `validate`, raising an AssertionError that holds the report unless it passed."""
    __tracebackhide__ = True
    report = validate(model, function, **options)
    if not report.passed:
        raise AssertionError(str(report))
    return report
