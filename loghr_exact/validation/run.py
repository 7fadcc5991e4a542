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
from ..spec.selection import OutputNames, are_named, find_output, names_of
from ..syntax.names import TheirNames
from ..tables.evaluating import Advance
from ..tables.reading import NSIM, CaseFile, Cases, joined, read_cases
from . import claims as gather
from .claims import Claims
from .evidence import Software, facts, of_command
from .fitting import Fitting
from .programs import Function, InProcess, InThread, Program
from .r_function import RFunction
from .reports.building import ReportBuilder
from .reports.guidance import SourceKind
from .reports.report import Report
from .vectors.catalogue import Vector, Worded, as_cases, tiers_of, vectors
from .verdicts.screening import SCREENED_FROM, Screen, SetAside
from .verdicts.tolerance import Stated, Tolerance
from .wiring import Wiring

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
    r: str | None = None,
    names: Mapping[str, str] | None = None,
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
    inputs: Mapping[str, Given] | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    progress: Progress = lambda _total, _what: nullcontext(gather.no_progress),
) -> Report:
    """Judge one of: a `function` (or "MODULE:FUNCTION"), an R function `r="FILE.R:FUNCTION"`, a `file` or a `command`.

    The keywords are the options of `loghr-exact validate`. `search` is in seconds; `inputs` pins inputs in every case.
    `names` maps a function's own names to ours, as --name does.
    `rtol` and `atol` may map outputs to tolerances, with "default" for the others.
    """
    declared, tolerance = find_model(model), Tolerance.read(rtol, atol, printed, rounded_inputs, same_seed)
    seconds, wanted = float(_SECONDS.read("timeout", timeout)), names_of(outputs)
    asked = [find_output(name) for name in dict.fromkeys(wanted)] if are_named(wanted) else None
    if sum(source is not None for source in (function, r, file, command)) != 1:
        raise InputError(
            "give exactly one thing to validate: a file, a command (--command) or a function (--r, --python)"
        )

    if names and function is None and r is None:
        raise InputError("--name is for --r and --python. For the headings of a file, use --column")

    trials = {name: str(value) for name, value in (inputs or {}).items() if name.endswith(NSIM)}
    inputs = {name: value for name, value in (inputs or {}).items() if name not in trials}
    settings = {name: str(value) for name, value in inputs.items() if file is not None}
    builder = ReportBuilder(model, tolerance, tier, asked, settings, trials)
    kind: SourceKind = "file" if file is not None else "command" if command is not None else "function"

    def judged(claims: Claims, source: str, software: Software) -> Report:
        with progress(claims.cases.size, "cases judged") as advance:
            report = builder.report(claims, source, kind, advance)
        report.provenance.update(facts(software))
        return report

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
        return judged(replace(gather.from_file(declared, table, digest, tier), aside=aside), str(file), Software({}))
    if columns or sheet or rounded_inputs:
        raise InputError(
            "--column, --sheet and --rounded-inputs are for a file: the vectors are fixed and exact. "
            "For the names of a function, use --name"
        )

    offered = vectors(model, tier or "ordinary", without)
    search_seconds = None if search is None else float(_SECONDS.read("search", search))
    their_names = TheirNames(names or {})
    with ExitStack() as stack:
        wiring = None
        if program := _program(function, r):
            stack.callback(program.stop)
            wiring = Wiring(declared, program, program.signature(seconds), their_names)
        if not tier and wiring and wiring.takes_list_of("prior_hr_j"):
            offered = vectors(model, tier := "ordinary+judgements", without)
        builder, tiers = replace(builder, tier=tier or "ordinary"), tiers_of(declared, tier or "ordinary")
        fitting = Fitting(declared, inputs, without, wiring)
        if not (chosen := fitting.vectors(offered)):
            raise InputError(
                f"with what is pinned and what the function needs, no case is legal: {fitting.refusals[0]}"
            )

        def claims_on(some: list[Vector], advance: Advance = gather.no_progress) -> Claims:
            cases = as_cases(declared, some, without)
            if wiring:
                claims = gather.from_function(declared, cases, wiring.call, seconds, advance)
                claims.problems += wiring.problems
            else:
                claims = gather.from_command(declared, cases, str(command), seconds)
            claims.note_vectors(declared, tiers, without)
            claims.narrowed += fitting.caveats
            return claims

        def report_on(claims: Claims) -> Report:
            if program:
                return judged(claims, program.name, program.software())
            return judged(claims, str(command), of_command(str(command)))

        with progress(len(chosen), "cases run") as advance:
            claims = claims_on(chosen, advance)
        report = report_on(claims)
        if search_seconds is None or report.problems:
            return report

        # An output that the vectors got must come for every other input too.
        searching = replace(builder, asked=[find_output(name) for name in report.outputs])

        def as_vectors(case: Worded) -> list[Vector]:
            """None, if the pins make it illegal."""
            return Fitting(declared, inputs, without, wiring).vectors([Vector("search", "", "", dict(case))])

        def fails(case: Worded) -> bool:
            if not (fitted := as_vectors(case)):
                return False
            alone = claims_on(fitted)
            return bool(alone.problems) or any(comparison.failed for comparison in searching.compare(alone)[1])

        from .search import search as find_failure  # Loads Hypothesis.

        found, tried = find_failure(declared, without, fails, search_seconds, tiers)
        if found:
            [failing] = as_vectors(found)
            report, found = report_on(claims_on([*chosen, failing])), failing.inputs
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


def _program(function: Function | str | None, r: str | None) -> Program | None:
    if r is not None:
        return RFunction(r)
    if isinstance(function, str):
        return InProcess(function)
    if function is not None and not callable(function):
        raise InputError(f"function = {function!r}: must be callable or MODULE:FUNCTION; give a path as file=")
    return None if function is None else InThread(function)


def assert_valid(model: str, function: Function | str | None = None, **options: Any) -> Report:
    """For a test suite: `validate`, raising an AssertionError that holds the report unless it passed."""
    __tracebackhide__ = True
    report = validate(model, function, **options)
    if not report.passed:
        raise AssertionError(str(report))
    return report
