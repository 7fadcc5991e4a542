"""Judge each output that a user's formulas assign: proved, refuted or unproved."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Context, Decimal
from os import PathLike
from typing import Any

from flint import arb

from ..errors import InputError, LoghrError
from ..evaluation.exact import Case, read_input
from ..numeric.given import Given
from ..numeric.ops import Num, Undecided
from ..numeric.settle import at_first_precision
from ..spec.analysis import Analysis
from ..spec.forms import TRIAL
from ..spec.inputs import DEFAULTS, split_index
from ..spec.layout import check_input_name, find_model
from ..spec.selection import OutputNames, are_named, find_output, names_of, unmet_need
from ..syntax.names import TheirNames
from ..syntax.reading import read_program
from ..syntax.tree import Program
from .counterexamples import Counterexample, Search
from .proof import Proof, Shared, Unproved
from .report import ProofReport, Verdict
from .scope import Scope, completed, edges_of, scope_of, weights_among
from .steps import Claim, NoValue, Steps, inputs_of, shown

MOST_SECONDS = 60
"""For a whole file."""
PROOF_SECONDS, SEARCH_SECONDS = 15, 5
"""For one output: its proof, and each search for a counterexample or its cause."""
MOST_INPUTS = 60


def prove(
    model: str,
    path_or_function: str | PathLike[str] | Callable[..., Any],
    names: Mapping[str, str] | None = None,
    *,
    outputs: OutputNames = None,
    **pinned: Given,
) -> ProofReport:
    """Prove or refute the formulas in an R, SAS or Python file, or in a Python function. Nothing of theirs is run.

    `names` maps their names to expressions in ours. An input given as `name=value` has that value alone.
    """
    find_model(model)
    return prove_program(model, read_program(path_or_function), names or {}, outputs, pinned)


def prove_program(
    model: str, program: Program, names: Mapping[str, str], outputs: OutputNames, pinned: Mapping[str, Given]
) -> ProofReport:
    end = time.monotonic() + MOST_SECONDS
    declared, wanted = find_model(model), names_of(outputs)
    for name in pinned:
        check_input_name(declared, name)
    # A float stands for the decimal that was written, as the file's own numbers do.
    values = {name: read_input(name, str(x) if isinstance(x, float) else x) for name, x in pinned.items()}
    steps = Steps(declared, program, TheirNames(names).expressions, values)
    mentioned = frozenset([*steps.inputs, *steps.pinned])
    given = completed(declared, mentioned)
    if len(given) > MOST_INPUTS:
        raise InputError(f"{len(given)} inputs: prove takes {MOST_INPUTS} at most. Use validate")
    weights = weights_among(given)
    if len(left_out := set(weights) - mentioned) == 1:
        steps = Steps(declared, program, steps.names, values, weights)
        steps.notes.append(f"{min(left_out)} is taken to be 1 less the other weights.")
    claims = steps.claims([find_output(name).name for name in wanted] if are_named(wanted) else None)
    judge = _Judge(steps, end)
    scopes = [scope_of(declared, given, steps.pinned, find_output(c.output), inputs_of(c.theirs)) for c in claims]
    verdicts = {claim.output: judge.verdict(scope, claim) for scope, claim in zip(scopes, claims, strict=True)}
    if not any(scope.layout.has_estimate or scope.layout.looks for scope in scopes) and not TRIAL.has_spread(given):
        steps.notes.append("The file reads no trial, so its outputs describe the prior.")
    return ProofReport(
        model,
        verdicts,
        sorted({name for scope in scopes for name in scope.free}),
        {name: shown(name, value) for name, value in steps.pinned.items()},
        judge.defaults,
        steps.notes,
    )


class _Judge:
    def __init__(self, steps: Steps, end: float) -> None:
        self.steps = steps
        self.defaults: dict[str, str] = {}
        self._shared = Shared({step for _, step in steps.assigned}, {})
        self._end = end

    def _within(self, seconds: float) -> float:
        return min(time.monotonic() + seconds, self._end)

    def verdict(self, scope: Scope, claim: Claim) -> Verdict:
        if need := unmet_need(scope.output, scope.layout):
            return Verdict("unproved", claim.name, f"It needs {need}. To leave it out, name the others in --outputs.")
        if time.monotonic() > self._end:
            return Verdict("unproved", claim.name, f"The {MOST_SECONDS} s allowed for a file ran out.")
        search = Search(scope, claim, bool(self.steps.weights), self._within(SEARCH_SECONDS))
        found = search.first_look()
        if search.refusal and not search.tried and scope.pinned.keys() >= _named_in(search.refusal, scope):
            raise search.refusal
        self.defaults |= {name: DEFAULTS[split_index(name)[0]] for name in _defaults_used(search)}
        if not found:
            proof = Proof(scope, claim, self._shared, search.typical_point, self._within(PROOF_SECONDS))
            try:
                proof.run()
            except Unproved as failure:
                search.deadline = self._within(SEARCH_SECONDS)
                if not (found := search.after(failure)):
                    reason = f"No counterexample was found at {search.tried} points, but {failure}."
                    return Verdict("unproved", claim.name, reason)
            else:
                return Verdict("proved", claim.name, limits=_limits_of(proof))
        return self._as_a_limit(scope, claim, found) or self._refuted(search, found)

    def _as_a_limit(self, scope: Scope, claim: Claim, found: Counterexample) -> Verdict | None:
        """A step may be infinite at a pinned edge, as 1 / precision is at 0, if the formula is right around it."""
        if not (isinstance(found.theirs, NoValue) and found.theirs.is_infinite):
            return None
        causes = {name for name in inputs_of(found.theirs.step) if scope.pinned.get(name) in edges_of(name)}
        others = {name: value for name, value in scope.pinned.items() if name not in causes}
        around = self.verdict(scope._replace(pinned=others), claim) if causes else None
        return around if around and around.verdict == "proved" else None

    def _refuted(self, search: Search, found: Counterexample) -> Verdict:
        from .blame import line_of, mistake_of  # It loads the validator, which a proof does without.

        search.deadline = self._within(SEARCH_SECONDS)
        known = mistake_of(search, found)
        reason = f"{known[1].form}. {known[0].advice}" if known else None
        if isinstance(found.theirs, NoValue):
            reason = f"There it comes to {found.theirs}."
        elif sum(found.point[name] for name in weights_among(search.scope.layout.given)) not in (0, 1):
            reason = "Weights may miss a sum of 1 by rounding, and ours are then divided by their sum."
        inputs = {name: _for_json(shown(name, found.point[name])) for name in sorted(found.point)}
        theirs = None if isinstance(found.theirs, NoValue) else _text(found.theirs, found.digits)
        ours = _text(found.ours, found.digits)
        line = line_of(search, self.steps, found)
        return Verdict("refuted", search.claim.name, reason, inputs, theirs, ours, line, known and known[0].id)


def _named_in(error: InputError, scope: Scope) -> set[str]:
    """The inputs that a refusal is about."""
    weights = weights_among(scope.layout.given) if "prior_weight_j" in str(error) else []
    return {*weights, *(scope.layout.given & set(str(error).split()))} or set(scope.layout.given)


def _defaults_used(search: Search) -> Iterator[str]:
    scope, read = search.scope, dict[str, None]()

    class Watched(Analysis):
        def __getitem__(self, name: str) -> Num:
            read[name] = None
            return super().__getitem__(name)

        def __contains__(self, name: str) -> bool:
            if name == "benefit":
                read[name] = None
            return super().__contains__(name)

    with suppress(LoghrError, Undecided):
        case = Case(scope.layout, search.typical_point(), Watched)
        at_first_precision(lambda ops: scope.output.compute(case.analysis(ops)))
    return (name for name in read if name not in scope.layout.given)


def _limits_of(proof: Proof) -> list[str]:
    """Without those that only add further edges to one of the others."""
    edges = [set(limit.edge.items()) for limit in proof.limits]
    least = (sorted(edge) for edge in edges if not any(other < edge for other in edges))
    return list(dict.fromkeys(" and ".join(f"{name} = {shown(name, x)}" for name, x in edge) for edge in least))


def _for_json(text: str) -> float | str:
    """A word, a fraction or inf stays text, which `eval` reads too."""
    return float(text) if text[-1].isdigit() and "/" not in text else text


def _text(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return str(value)
    if isinstance(value, arb):
        return str(value.mid().str(digits, radius=False))
    return f"{Context(prec=digits).divide(Decimal(int(value.p)), Decimal(int(value.q))):g}"
